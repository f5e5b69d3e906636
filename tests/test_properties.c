/* What must not change a model of any kind: the form of its data, its threads, being saved. */
#include "support.h"

/* The margins; or any probabilities, as a softmax fixes its margins only up to a constant. */
static array_t answers_of(const lc_model_t *model, const lc_dataset_t *dataset)
{
    const bool has_probabilities = lc_model_output_width(model, LC_OUTPUT_PROBABILITIES) > 0;
    return output_of(model, dataset,
                     has_probabilities ? LC_OUTPUT_PROBABILITIES : LC_OUTPUT_MARGINS);
}

/* The largest difference between two models' answers, over the largest of the second's. */
static double disagreement(array_t got, array_t wanted)
{
    double size = DBL_MIN;
    for (int64_t i = 0; i < wanted.rows * wanted.columns; i++)
        size = fmax(size, fabs(wanted.at[i]));
    return largest_difference(got, wanted) / size;
}

static int count_fault(array_t got, array_t wanted, double tolerance, const char *recipe,
                       const char *change)
{
    const double difference = disagreement(got, wanted);
    if (difference > tolerance)
        print_error("%s: %s moved the answers by %g\n", recipe, change, difference);
    return difference > tolerance;
}

static array_t own_answers(const lc_dataset_t *dataset, const char *recipe)
{
    return answers_of(fit(dataset, recipe), dataset);
}

static bool has_option(const char *recipe, const char *name)
{
    return lc_params_describe(params_of(recipe), name, LC_FIELD_VALUE);
}

static bool mentions(const char *recipe, const char *const *words, int count)
{
    for (int i = 0; i < count; i++)
        if (strstr(recipe, words[i]))
            return true;
    return false;
}

/* So that two routes to one optimum end near each other. */
static const char *closely(const char *recipe)
{
    if (strstr(recipe, "max_iter") || !has_option(recipe, "tol"))
        return recipe;
    return text("%s tol=%g", recipe, strstr(recipe, "landmarks") ? 1e-5 : 1e-9);
}

static table_t rounded_to_single(table_t table)
{
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        table.x[i] = (float)table.x[i];
    return table;
}

static lc_dataset_t *by_column_with_padding(table_t table)
{
    const int64_t stride = table.rows + 3;
    double *values = zeros(stride * table.columns, sizeof *values);
    for (int64_t j = 0; j < table.columns; j++)
        for (int64_t i = 0; i < stride; i++)
            values[j * stride + i] = i < table.rows ? table.x[i * table.columns + j] : NAN;
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_borrow_dense(values, LC_F64, LC_COLUMN_MAJOR, table.rows, table.columns, stride,
                               &dataset, &error));
    return labelled(dataset, table);
}

/* Single-precision values, 64-bit indices in falling order, and a first start that is not 0. */
static lc_dataset_t *unusual_csr(table_t table)
{
    const csr_t csr = to_csr(table);
    const int64_t count = csr.starts[table.rows] + 1;
    float *values = zeros(count, sizeof *values);
    int64_t *indices = zeros(count, sizeof *indices),
            *starts = zeros(table.rows + 1, sizeof *starts);
    for (int64_t i = 0; i <= table.rows; i++)
        starts[i] = csr.starts[i] + 1;
    for (int64_t i = 0; i < table.rows; i++)
        for (int64_t from = csr.starts[i], to = starts[i + 1] - 1; to >= starts[i]; from++, to--) {
            values[to] = (float)csr.values[from];
            indices[to] = csr.indices[from];
        }
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_copy_csr(values, LC_F32, indices, starts, LC_I64, table.rows, table.columns,
                           &dataset, &error));
    return labelled(dataset, table);
}

TEST(every_form_of_the_data_gives_the_same_model)
{
    const table_t tables[] = {rounded_to_single(thinned(blobs(90, 30, 3, 5), 0.25)),
                              rounded_to_single(weighted(blobs(70, 5, 2, 1.5)))};
    const struct {
        const char *name;
        lc_dataset_t *(*make)(table_t);
    } forms[] = {{"CSR", sparse},
                 {"f32", narrow},
                 {"columns", by_column_with_padding},
                 {"64-bit CSR", unusual_csr}};
    int faults = 0;
    for (const char *const *recipe = every_recipe; *recipe; recipe++)
        for (int i = 0; i < COUNT(tables); i++) {
            const table_t table = suited(tables[i], *recipe);
            const char *close = closely(*recipe);
            const lc_model_t *model = fit(dense(table), close);
            const array_t wanted = answers_of(model, dense(table));
            for (int f = 0; f < COUNT(forms); f++) {
                const lc_dataset_t *form = forms[f].make(table);
                faults += count_fault(own_answers(form, close), wanted, 1e-3, close, forms[f].name);
                faults += count_fault(answers_of(model, form), wanted, 1e-5, close,
                                      text("predicting from %s", forms[f].name));
            }
        }
    assert_int_equal(faults, 0);
}

/* Four columns in five are empty, which a linear fit of sparse rows leaves out. */
TEST(empty_columns_of_sparse_rows_change_nothing)
{
    const table_t packed = thinned(blobs(60, 30, 3, 5), 0.2);
    table_t table = packed;
    table.columns *= 5;
    table.x = zeros(table.rows * table.columns, sizeof *table.x);
    for (int64_t at = 0; at < packed.rows * packed.columns; at++)
        table.x[5 * at + 3] = packed.x[at];
    int faults = 0;
    for (const char *const *recipe = every_recipe; *recipe; recipe++)
        for (int scaled = 0; scaled < 2 && !strstr(*recipe, "tagger"); scaled++) {
            const table_t own = suited(table, *recipe);
            const char *close = text("%s%s", closely(*recipe), scaled ? " scale=maxabs" : "");
            faults += count_fault(own_answers(sparse(own), close), own_answers(dense(own), close),
                                  1e-3, close, "storing no zeros");
        }
    assert_int_equal(faults, 0);
}

/* These draw rows or folds at random, or heed their order. */
static bool counts_rows(const char *recipe)
{
    const char *const words[] = {"perceptron", "tagger",      "lvq",       "sgd",
                                 "landmarks",  "probability", "alpha=auto"};
    return mentions(recipe, words, COUNT(words));
}

TEST(integer_weights_equal_repeated_rows)
{
    table_t table = blobs(45, 4, 3, 1.5), repeated = blobs(45L * 9, 4, 1, 0);
    table.weights = zeros(45, sizeof(double));
    repeated.rows = 0;
    for (int64_t i = 0; i < 45; i++) {
        table.weights[i] = floor(10 * uniform());
        for (int copy = 0; copy < table.weights[i]; copy++) {
            memcpy(repeated.x + 4 * repeated.rows, table.x + 4 * i, 4 * sizeof(double));
            repeated.y[repeated.rows++] = table.y[i];
        }
    }
    int faults = 0;
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        if (counts_rows(*recipe))
            continue;
        const table_t own = suited(table, *recipe);
        const char *close = text(
            "%s%s", closely(*recipe),
            !own.targets && has_option(*recipe, "class_weight") ? " class_weight=balanced" : "");
        faults += count_fault(answers_of(fit(dense(suited(repeated, close)), close), dense(own)),
                              own_answers(dense(own), close), 1e-4, close, "repeating rows");
    }
    assert_int_equal(faults, 0);
}

/* Without a penalty, no shift or stretch of a column can move the optimum. */
TEST(columns_in_other_units_cannot_fake_convergence)
{
    const char *const recipes[] = {"logistic C=inf",
                                   "logistic C=inf solver=lbfgs",
                                   "logistic C=inf solver=gd max_iter=300",
                                   "logistic C=inf solver=sgd",
                                   "probit C=inf",
                                   "linear-svm C=inf",
                                   "linear-svm C=inf solver=lbfgs",
                                   "ridge alpha=0",
                                   "ridge alpha=1e-20 solver=cg",
                                   "ridge alpha=0 task=regress",
                                   "kernel-ridge alpha=0 kernel=linear fit_intercept=true"};
    const table_t plain = blobs(400, 12, 3, 1), odd = table_of(400, 12, plain.x, plain.y);
    for (int64_t i = 0; i < odd.rows; i++) {
        odd.x[12 * i] += 1e4;
        odd.x[12 * i + 1] *= 1e4;
        odd.x[12 * i + 2] /= 1e4;
    }
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *model = fit(dense(suited(odd, recipes[i])), recipes[i]);
        if (strstr(recipes[i], "gd") && strcmp(lc_model_stop_reason(model), "converged") != 0)
            continue;
        const double optimum =
            lc_model_objective(fit(dense(suited(plain, recipes[i])), closely(recipes[i])));
        if (fabs(lc_model_objective(model) / optimum - 1) > 2e-6)
            fail_msg("%s: %s at %.9g, not %.9g", recipes[i], lc_model_stop_reason(model),
                     lc_model_objective(model), optimum);
    }
}

TEST(threads_and_precision_move_a_model_only_within_its_tolerance)
{
    const table_t plain = rounded_to_single(blobs(900, 24, 3, 2));
    int faults = 0;
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const table_t table = suited(plain, *recipe);
        const bool has_choice = has_option(*recipe, "precision");
        const array_t wanted = own_answers(
            dense(table), text("%s threads=1 %s", *recipe, has_choice ? "precision=f64" : ""));
        faults += count_fault(own_answers(dense(table), text("%s threads=3", *recipe)), wanted,
                              0.02, *recipe, "threads=3");
        faults +=
            count_fault(own_answers(narrow(table), text("%s threads=8 memory_mb=4000", *recipe)),
                        wanted, 0.02, *recipe, "f32 on threads=8");
    }
    assert_int_equal(faults, 0);
}

TEST(a_loaded_model_gives_every_output_and_array_bit_for_bit)
{
    const table_t tables[] = {blobs(40, 3, 3, 2), thinned(blobs(40, 30, 2, 3), 0.1)};
    for (const char *const *recipe = every_recipe; *recipe; recipe++)
        for (int i = 0; i < COUNT(tables); i++) {
            const lc_dataset_t *dataset = (i ? sparse : dense)(suited(tables[i], *recipe));
            const lc_model_t *model = fit(dataset, *recipe), *loaded = reloaded(model);
            assert_true(same_bytes(model, loaded));
            for (lc_output_t output = 0; output <= LC_OUTPUT_PROJECTION; output++)
                if (lc_model_output_width(model, output) > 0)
                    NEAR(largest_difference(output_of(model, dataset, output),
                                            output_of(loaded, dataset, output)),
                         0, 0);
            const char *name = nullptr;
            for (int32_t a = 0; (name = lc_model_array_name(model, a)); a++)
                NEAR(largest_difference(array_of(model, name), array_of(loaded, name)), 0, 0);
        }
}

/* Distances ignore a shift, and so does an intercept that is not penalised. */
static bool ignores_a_shift(const char *recipe)
{
    const char *const exceptions[] = {"poly", "cosine",           "maxabs",
                                      "sgd",  "voted multiclass", "tagger"};
    return !mentions(recipe, exceptions, COUNT(exceptions));
}

TEST(shifting_the_rows_does_not_move_a_model)
{
    const double shifts[] = {500, 1e8};
    const table_t plain = blobs(120, 4, 3, 2);
    int faults = 0;
    for (int s = 0; s < COUNT(shifts); s++) {
        const table_t far = table_of(plain.rows, plain.columns, plain.x, plain.y);
        for (int64_t i = 0; i < plain.rows * plain.columns; i++)
            far.x[i] += shifts[s];
        for (const char *const *recipe = every_recipe; *recipe; recipe++) {
            if (!ignores_a_shift(*recipe))
                continue;
            const char *close = closely(*recipe), *change = text("a shift of %g", shifts[s]);
            const array_t wanted = own_answers(dense(suited(plain, close)), close);
            faults += count_fault(own_answers(dense(suited(far, close)), close), wanted, 1e-3,
                                  close, change);
            faults += count_fault(own_answers(sparse(suited(far, close)), close), wanted, 1e-3,
                                  close, text("%s in CSR", change));
        }
    }
    assert_int_equal(faults, 0);
}

static array_t answers_on_a_line(double offset, double gap, const char *recipe)
{
    const table_t table = blobs(513, 1, 2, 0);
    for (int64_t i = 0; i < table.rows; i++) {
        table.x[i] = offset + (double)i / 512 + gap * (double)(i % 2);
        table.y[i] = i > 150 && i < 400;
    }
    return own_answers(dense(suited(table, recipe)), recipe);
}

/* One mean cannot centre two clusters that lie far apart. */
TEST(distances_do_not_cancel_in_any_kernel_machine)
{
    int faults = 0;
    for (const char *const *machine = kernel_machines; *machine; machine++) {
        const char *recipe = text("%s kernel=rbf gamma=8", closely(*machine));
        faults += count_fault(answers_on_a_line(1e8, 0, recipe), answers_on_a_line(0, 0, recipe),
                              5e-3, recipe, "an offset");
        faults += count_fault(answers_on_a_line(0, 1e8, recipe), answers_on_a_line(0, 128, recipe),
                              5e-3, recipe, "a gap");
    }
    assert_int_equal(faults, 0);
}

TEST(rows_of_no_weight_change_nothing_however_wild)
{
    enum { ROWS = 60, COLUMNS = 4, KEPT = 45 };
    table_t all = blobs(ROWS, COLUMNS, 3, 2);
    const table_t kept = some_rows(all, ROWS - KEPT, KEPT);
    all.weights = zeros(ROWS, sizeof(double));
    for (int64_t i = 0; i < ROWS; i++) {
        all.weights[i] = i >= ROWS - KEPT;
        all.x[i * COLUMNS] *= i >= ROWS - KEPT ? 1 : 1e200;
    }
    int faults = 0;
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const char *close = closely(*recipe);
        const lc_dataset_t *probe = dense(suited(kept, close));
        const lc_model_t *model = fit(dense(suited(all, close)), close);
        faults += count_fault(answers_of(model, probe), own_answers(probe, close), 1e-3, close,
                              "rows of no weight");
        int64_t count = 0;
        if (lc_model_array_shape(model, "support", &count, &count, nullptr) != LC_OK)
            continue;
        const array_t support = array_of(model, "support"),
                      vectors = array_of(model, "support_vectors");
        for (int64_t i = 0; i < support.columns; i++)
            assert_true(support.at[i] >= ROWS - KEPT &&
                        vectors.at[i * COLUMNS] == all.x[(int64_t)support.at[i] * COLUMNS]);
    }
    assert_int_equal(faults, 0);
}

/* The training file counts from 0 and has five columns. The others do not use index 0, and end at
 * index 2, or go on to 7 with a zero there. */
TEST(a_file_of_another_width_or_first_index_stays_aligned)
{
    const char *rows = "1 qid:1 0:1 1:2 4:1\n2 qid:1 1:-1 2:1\n1 qid:2 0:2 1:1\n2 qid:2 2:2 3:-1\n";
    const lc_dataset_t *training = read_path(file_of(rows), ""),
                       *probe = dense(table_of(1, 5, (double[]){0, 0.5, -1, 0, 0}, nullptr)),
                       *files[] = {read_path(file_of("1 1:0.5 2:-1\n"), ""),
                                   read_path(file_of("1 1:0.5 2:-1 7:0\n"), "")};
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_model_t *model = reloaded(fit(training, *recipe));
        for (int i = 0; i < COUNT(files); i++)
            NEAR(largest_difference(answers_of(model, files[i]), answers_of(model, probe)), 0,
                 1e-6);
        double out[8];
        FAILS(lc_predict(model, dense(blobs(1, 4, 1, 0)), LC_OUTPUT_MARGINS, 0, out, 8, &error),
              LC_ERROR_DATA, "4 columns, but the model was trained on 5");
    }
}

TEST(new_columns_count_in_the_distances_of_any_kernel_machine)
{
    const char *rows = "1 1:1 2:2\n2 1:-1 3:1\n1 1:2 2:1\n2 2:-2 3:1";
    const lc_dataset_t *probe = read_path(file_of("1 1:0.5 2:1 7:1.5\n"), "");
    for (const char *const *machine = kernel_machines; *machine; machine++) {
        const char *recipe = text("%s kernel=rbf gamma=0.25", closely(*machine));
        const lc_model_t *narrower = fit(read_path(file_of(rows), ""), recipe),
                         *wider = fit(read_path(file_of(text("%s 7:0", rows)), ""), recipe);
        NEAR(largest_difference(answers_of(narrower, probe), answers_of(wider, probe)), 0, 1e-6);
    }
}

RUN(CASE(every_form_of_the_data_gives_the_same_model), CASE(integer_weights_equal_repeated_rows),
    CASE(empty_columns_of_sparse_rows_change_nothing),
    CASE(columns_in_other_units_cannot_fake_convergence),
    CASE(distances_do_not_cancel_in_any_kernel_machine),
    CASE(new_columns_count_in_the_distances_of_any_kernel_machine),
    CASE(threads_and_precision_move_a_model_only_within_its_tolerance),
    CASE(a_loaded_model_gives_every_output_and_array_bit_for_bit),
    CASE(shifting_the_rows_does_not_move_a_model),
    CASE(rows_of_no_weight_change_nothing_however_wild),
    CASE(a_file_of_another_width_or_first_index_stays_aligned))
