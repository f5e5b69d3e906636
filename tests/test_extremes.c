/* Every kind, on degenerate data and at the ends of each option's range. A fit must end, and give
 * either an error that says why or a model that predicts finite values and can be saved. */
#include "support.h"

enum { ROWS = 18, COLUMNS = 3, CLASSES = 3 };

/* With the kinds themselves, these bring every option into play. */
static const char *const routes[] = {"logistic solver=gd",
                                     "logistic solver=sgd",
                                     "logistic solver=lbfgs",
                                     "logistic penalty=l1",
                                     "linear-svm penalty=l1",
                                     "linear-svm loss=hinge",
                                     "linear-svm multiclass=joint",
                                     "perceptron kernel=poly variant=voted",
                                     "ridge solver=cg",
                                     "ridge task=regress alpha=auto",
                                     "svm kernel=poly",
                                     "svm kernel=linear",
                                     "svm kernel=sigmoid",
                                     "svm nu=0.5",
                                     "svm landmarks=9",
                                     "svm probability=true",
                                     "svr nu=0.5",
                                     "one-class kernel=poly",
                                     "perceptron kernel=rbf multiclass=ovo probability=true",
                                     "svr landmarks=9",
                                     "kernel-ridge solver=cg kernel=poly",
                                     "kernel-ridge landmarks=9",
                                     "lvq rule=lvq1",
                                     "lvq rule=olvq1",
                                     "lvq rule=lvq2",
                                     "lvq rule=lvq3",
                                     "lvq rule=grlvq distance=cosine",
                                     "lvq rule=gmlvq rank=1",
                                     "lvq rule=lgmlvq probability=true"};

static const char *recipe_at(int32_t index)
{
    return index < COUNT(routes) ? routes[index] : lc_kind_name(index - COUNT(routes));
}

static bool predicts_finite_values(const lc_model_t *model, const lc_dataset_t *dataset)
{
    for (lc_output_t output = LC_OUTPUT_PREDICTION; output <= LC_OUTPUT_PROJECTION; output++) {
        const int64_t count = lc_dataset_rows(dataset) * lc_model_output_width(model, output);
        /* With w = 0 there is no hyperplane to be at a distance from. */
        if (count == 0 || output == LC_OUTPUT_DISTANCES)
            continue;
        double *out = zeros(count, sizeof *out);
        if (lc_predict(model, dataset, output, 1, out, count, nullptr) != LC_OK)
            return false;
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(out[i]))
                return false;
    }
    return true;
}

static bool is_sound(const lc_model_t *model, const lc_dataset_t *dataset)
{
    lc_model_t *loaded = nullptr;
    if (lc_model_from_bytes(bytes_of(model), lc_model_byte_count(model), &loaded, nullptr) != LC_OK)
        return false;
    return predicts_finite_values(keep_model(loaded), dataset);
}

/* Reports a fault and returns 1, so that one run lists them all. */
static int count_fault(const lc_dataset_t *dataset, const char *recipe, const char *data,
                       bool may_refuse)
{
    lc_model_t *model = nullptr;
    lc_error_t *refusal = nullptr;
    const lc_status_t status = lc_fit(dataset, params_of(recipe), &model, &refusal);
    const bool right = status == LC_OK
                           ? is_sound(keep_model(model), dataset)
                           : may_refuse && (status == LC_ERROR_OPTION || status == LC_ERROR_DATA ||
                                            status == LC_ERROR_RANGE || status == LC_ERROR_MEMORY);
    if (!right)
        print_error("%s on %s: %s\n", recipe, data,
                    model ? "the model is not sound" : lc_error_message(refusal));
    lc_error_free(refusal);
    return !right;
}

/* The outermost number that a range such as "(0, inf]" takes, at its lower or its upper end. */
static double end_of(const char *range, bool upper)
{
    const double low = strtod(range + 1, nullptr), high = strtod(strchr(range, ',') + 1, nullptr);
    if (upper)
        return strchr(range, ']') ? high : nextafter(high, low);
    return strchr(range, '[') ? low : nextafter(low, high);
}

/* These do as many epochs as they are asked for. */
static bool counts_epochs(const char *recipe)
{
    return strstr(recipe, "perceptron") || strstr(recipe, "tagger") || strstr(recipe, "lvq") ||
           strstr(recipe, "gd");
}

static int count_faults_of_option(const lc_dataset_t *dataset, const char *recipe, const char *name)
{
    const lc_params_t *params = params_of(recipe);
    const char *range = lc_params_describe(params, name, LC_FIELD_RANGE);
    int faults = 0;
    for (int upper = 0; *range && upper < 2; upper++) {
        const bool endless = upper && strcmp(name, "max_iter") == 0 && counts_epochs(recipe);
        const char *setting = text("%s %s=%.17g%s", recipe, name, end_of(range, upper),
                                   endless ? " time_limit=0.01" : "");
        faults += count_fault(dataset, setting, "plain rows", true);
    }
    for (const char *word = lc_params_describe(params, name, LC_FIELD_WORDS); *word;) {
        const int length = (int)strcspn(word, "|");
        if (strncmp(word, "callback", (size_t)length) != 0)
            faults += count_fault(dataset, text("%s %s=%.*s", recipe, name, length, word),
                                  "plain rows", true);
        word += length + (word[length] == '|');
    }
    return faults;
}

TEST(each_word_and_both_ends_of_each_range_are_safe)
{
    int faults = 0;
    for (int32_t r = 0; recipe_at(r); r++) {
        const char *recipe = recipe_at(r);
        const lc_dataset_t *dataset = dense(suited(blobs(ROWS, COLUMNS, CLASSES, 1.5), recipe));
        faults += count_fault(dataset, recipe, "plain rows", false);
        const lc_params_t *params = params_of(recipe);
        for (int32_t i = 0; lc_params_name(params, i); i++)
            faults += count_faults_of_option(dataset, recipe, lc_params_name(params, i));
        release_everything(nullptr);
    }
    assert_int_equal(faults, 0);
}

/* Plain rows, changed. A field that is 0 changes nothing. */
typedef struct oddity {
    const char *name;
    bool extreme; /* so that any kind may refuse it */
    bool blank;
    int64_t rows, columns;
    int64_t distinct_rows, distinct_columns; /* the others repeat these */
    double unit, offset, column_unit, outlier;
    double weight, class_weight, row_weight;
} oddity_t;

static const oddity_t oddities[] = {
    {"two rows", .rows = 2},
    {"one row a class", .rows = CLASSES},
    {"one column", .columns = 1},
    {"far more columns than rows", .rows = 6, .columns = 60},
    {"zeros", .blank = true},
    {"equal rows", .distinct_rows = 1},
    {"two rows with every label", .distinct_rows = 2},
    {"one point a class", .distinct_rows = CLASSES},
    {"equal columns", .distinct_columns = 1},
    {"a large offset", true, .offset = 1e12},
    {"a large column", true, .column_unit = 1e12},
    {"a small column", .column_unit = 1e-200},
    {"an outlier", true, .outlier = 1e30},
    {"the largest number", true, .outlier = DBL_MAX},
    {"values of 1e100", true, .unit = 1e100},
    {"values of 1e300", true, .unit = 1e300},
    {"values of 1e-100", true, .unit = 1e-100},
    {"values of 1e-160", true, .unit = 1e-160},
    {"subnormal values", true, .unit = 1e-320},
    {"large weights", true, .weight = 1e100},
    {"small weights", true, .weight = 1e-100},
    {"subnormal weights", true, .weight = 1e-320},
    {"a heavy class", true, .class_weight = 1e20},
    {"a light class", true, .class_weight = 1e-20},
    {"a heavy row", true, .row_weight = 1e100},
};

static double or_else(double value, double otherwise)
{
    return value != 0 ? value : otherwise;
}

static table_t odd_table(const oddity_t *odd)
{
    const int64_t rows = odd->rows ? odd->rows : ROWS,
                  columns = odd->columns ? odd->columns : COLUMNS;
    const table_t plain = blobs(rows, columns, CLASSES, 1.5);
    table_t table = table_of(rows, columns, plain.x, plain.y);
    table.weights = zeros(rows, sizeof(double));
    for (int64_t i = 0; i < rows; i++) {
        const double *x = plain.x + (odd->distinct_rows ? i % odd->distinct_rows : i) * columns;
        for (int64_t j = 0; j < columns; j++) {
            const double value = x[odd->distinct_columns ? j % odd->distinct_columns : j] *
                                 or_else(odd->unit, 1) * (j ? 1 : or_else(odd->column_unit, 1));
            table.x[i * columns + j] = odd->blank ? 0 : value + odd->offset;
        }
        table.weights[i] =
            or_else(odd->weight, 1) * (table.y[i] ? 1 : or_else(odd->class_weight, 1));
    }
    table.x[0] = or_else(odd->outlier, table.x[0]);
    table.weights[0] = or_else(odd->row_weight, table.weights[0]);
    return table;
}

TEST(degenerate_data_is_fitted_and_extreme_data_is_fitted_or_refused)
{
    int faults = 0;
    for (const oddity_t *odd = oddities; odd < oddities + COUNT(oddities); odd++) {
        const table_t table = odd_table(odd);
        for (int32_t r = 0; recipe_at(r); r++) {
            const char *recipe = recipe_at(r);
            /* The nu form has no solution where the classes coincide. */
            const bool may_refuse = odd->extreme || strstr(recipe, "svm nu");
            faults += count_fault(dense(suited(table, recipe)), recipe, odd->name, may_refuse);
            faults += count_fault(sparse(suited(table, recipe)), recipe,
                                  text("%s, sparse", odd->name), may_refuse);
        }
        release_everything(nullptr);
    }
    assert_int_equal(faults, 0);
}

TEST(stiff_polynomials_end_for_every_kernel_machine)
{
    const table_t pair = table_of(2, 2, (double[]){1, 99999, 2, 99999}, (int64_t[]){0, 1}),
                  crowd = blobs(150, 4, 3, 1);
    for (int64_t i = 0; i < crowd.rows * crowd.columns; i++)
        crowd.x[i] = fmin(8, fmax(0, round(10 * (4 + crowd.x[i])) / 10));
    int faults = 0;
    for (int i = 0; kernel_machines[i]; i++) {
        const char *machine = kernel_machines[i];
        faults +=
            count_fault(dense(suited(pair, machine)),
                        text("%s kernel=poly degree=2 gamma=0.5", machine), "a close pair", true);
        faults += count_fault(dense(suited(crowd, machine)),
                              text("%s kernel=poly degree=7 gamma=4000", machine), "a crowd", true);
    }
    assert_int_equal(faults, 0);
}

TEST(the_rows_0_and_1e100_are_told_apart_or_refused)
{
    const lc_dataset_t *dataset = dense(table_of(2, 1, (double[]){0, 1e100}, (int64_t[]){0, 1}));
    for (const char *const *recipe = learners; *recipe; recipe++) {
        lc_model_t *model = nullptr;
        const lc_status_t status = lc_fit(dataset, params_of(*recipe), &model, nullptr);
        assert_true(status == LC_OK || status == LC_ERROR_RANGE);
        if (model && strcmp(lc_model_stop_reason(keep_model(model)), "converged") == 0 &&
            metric_of(model, dataset, "accuracy") < 1)
            fail_msg("%s converged without telling them apart", *recipe);
    }
}

/* Iterations and landmarks need some penalty. */
TEST(equal_rows_without_a_penalty_get_the_mean_of_their_targets)
{
    const char *const recipes[] = {"ridge alpha=0",
                                   "ridge alpha=1e-9 solver=cg",
                                   "kernel-ridge alpha=0",
                                   "kernel-ridge alpha=1e-9 solver=cg",
                                   "kernel-ridge alpha=0 kernel=poly coef0=1",
                                   "kernel-ridge alpha=1e-9 landmarks=3 fit_intercept=true"};
    table_t table = table_of(3, 1, (double[]){1, 1, 2}, (int64_t[]){0, 1, 1});
    const lc_dataset_t *classes = dense(table);
    table.targets = (double[]){0, 2, 5};
    table.width = 1;
    for (int i = 0; i < COUNT(recipes); i++) {
        NEAR(output_of(fit(dense(table), recipes[i]), dense(table), LC_OUTPUT_PREDICTION).at[0], 1,
             1e-6);
        NEAR(scores_of(fit(classes, recipes[i]), classes).at[0], 0, 1e-6);
    }
}

TEST(a_label_for_each_row_is_refused_by_every_kind_that_classifies)
{
    const char *const recipes[] = {"tagger", "ridge task=classify", "kernel-ridge task=classify",
                                   "svm probability=true"};
    const table_t table = blobs(47000, 1, 47000, 1);
    for (int i = 0; i < COUNT(recipes); i++)
        FAILS(try_fit(dense(suited(table, recipes[i])), recipes[i]), LC_ERROR_DATA, "regression");
}

RUN(CASE(equal_rows_without_a_penalty_get_the_mean_of_their_targets),
    CASE(a_label_for_each_row_is_refused_by_every_kind_that_classifies),
    CASE(stiff_polynomials_end_for_every_kernel_machine),
    CASE(the_rows_0_and_1e100_are_told_apart_or_refused),
    CASE(each_word_and_both_ends_of_each_range_are_safe),
    CASE(degenerate_data_is_fitted_and_extreme_data_is_fitted_or_refused))
