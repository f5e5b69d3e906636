/* Perceptrons, against their definitions written out naively; and online learning. */
#include "support.h"

enum { MAX_FUNCTIONS = 12 };

typedef double (*kernel_fn)(const double *a, const double *b, int64_t columns);

static double linear(const double *a, const double *b, int64_t columns)
{
    double sum = 0;
    for (int64_t j = 0; j < columns; j++)
        sum += a[j] * b[j];
    return sum;
}

static double gaussian(const double *a, const double *b, int64_t columns)
{
    return exp(-(linear(a, a, columns) + linear(b, b, columns) - 2 * linear(a, b, columns)) / 8);
}

/* Every row's scores after every step are summed, or vote, as the variant says. */
typedef struct naive {
    table_t table;
    int functions;
    kernel_fn kernel;
    double *now, *sums, *votes, *mistakes;
    int epochs;
} naive_t;

static void naive_update(const naive_t *naive, int64_t row, int function, double sign)
{
    const table_t table = naive->table;
    for (int64_t i = 0; i < table.rows; i++)
        naive->now[i * naive->functions + function] +=
            sign * (table.weights ? table.weights[row] : 1) *
            (naive->kernel(table.x + row * table.columns, table.x + i * table.columns,
                           table.columns) +
             1);
}

static int best_of(const double *scores, int count, int except)
{
    int best = except == 0;
    for (int k = 0; k < count; k++)
        best = k != except && scores[k] > scores[best] ? k : best;
    return best;
}

static void naive_step(const naive_t *naive, int64_t row)
{
    const int count = naive->functions, right = (int)naive->table.y[row];
    const double *scores = naive->now + row * count;
    const int rival = count == 1 ? 0 : best_of(scores, count, right);
    if (count == 1 ? (2 * right - 1) * scores[0] <= 0 : scores[right] <= scores[rival]) {
        naive->mistakes[naive->epochs]++;
        naive_update(naive, row, rival, count == 1 ? 2 * right - 1 : -1);
        if (count > 1)
            naive_update(naive, row, right, 1);
    }
    for (int64_t i = 0; i < naive->table.rows; i++) {
        const double *now = naive->now + i * count;
        for (int k = 0; k < count; k++)
            naive->sums[i * count + k] += now[k];
        naive->votes[i * count + best_of(now, count, -1)] +=
            count == 1 ? (*now > 0) - (*now < 0) : 1;
    }
}

static naive_t run_naively(table_t table, int classes, kernel_fn kernel, int limit)
{
    const int functions = classes == 2 ? 1 : classes;
    const int64_t size = table.rows * functions;
    naive_t naive = {table,
                     functions,
                     kernel,
                     zeros(size, sizeof(double)),
                     zeros(size, sizeof(double)),
                     zeros(size, sizeof(double)),
                     zeros(limit, sizeof(double)),
                     0};
    for (; naive.epochs < limit && (naive.epochs == 0 || naive.mistakes[naive.epochs - 1] > 0);
         naive.epochs++)
        for (int64_t row = 0; row < table.rows; row++)
            naive_step(&naive, row);
    for (int64_t i = 0; i < size; i++) {
        naive.sums[i] /= (double)(naive.epochs * table.rows);
        naive.votes[i] /= (double)(naive.epochs * table.rows);
    }
    return naive;
}

static const char *const variants[] = {"plain", "averaged", "voted"};

static array_t margins_of(const lc_model_t *model, const lc_dataset_t *dataset)
{
    return output_of(model, dataset, LC_OUTPUT_MARGINS);
}

static void check_against_naive(table_t table, int classes, kernel_fn kernel)
{
    const naive_t naive = run_naively(table, classes, kernel, 3);
    double *const wanted[] = {naive.now, naive.sums, naive.votes};
    for (int v = 0; v < COUNT(variants); v++)
        for (int form = 0; form < 2; form++) {
            const lc_dataset_t *dataset = form ? sparse(table) : dense(table);
            const lc_model_t *model =
                fit(dataset, text("perceptron variant=%s shuffle=false max_iter=3 precision=f64 %s",
                                  variants[v], kernel == linear ? "" : "kernel=rbf gamma=0.125"));
            NEAR(largest_difference(margins_of(model, dataset),
                                    (array_t){table.rows, naive.functions, wanted[v]}),
                 0, 1e-9);
            NEAR(largest_difference(array_of(model, "mistakes"),
                                    (array_t){1, naive.epochs, naive.mistakes}),
                 0, 0);
        }
}

TEST(every_variant_equals_its_naive_definition)
{
    for (int classes = 2; classes <= MAX_FUNCTIONS; classes += 5)
        for (int dual = 0; dual < 2; dual++) {
            check_against_naive(weighted(blobs(dual ? 700 : 90, 3, classes, 1)), classes,
                                dual ? gaussian : linear);
            check_against_naive(weighted(thinned(blobs(60, 53, classes, 3), 0.15)), classes,
                                dual ? gaussian : linear);
        }
}

TEST(a_precomputed_kernel_gives_the_same_model)
{
    const table_t table = blobs(50, 3, 3, 1),
                  gram = table_of(50, 50, zeros(2500, sizeof(double)), table.y);
    for (int64_t i = 0; i < 2500; i++)
        gram.x[i] = gaussian(table.x + i / 50 * 3, table.x + i % 50 * 3, 3);
    for (int v = 0; v < COUNT(variants); v++) {
        const char *recipe = text("perceptron max_iter=4 variant=%s", variants[v]);
        NEAR(largest_difference(
                 margins_of(fit(dense(gram), text("%s kernel=precomputed", recipe)), dense(gram)),
                 margins_of(fit(dense(table), text("%s kernel=rbf gamma=0.125", recipe)),
                            dense(table))),
             0, 1e-9);
    }
}

TEST(one_vs_rest_equals_separate_perceptrons)
{
    const table_t table = blobs(80, 6, 4, 5), two = table_of(80, 6, table.x, nullptr);
    for (int v = 0; v < COUNT(variants); v++) {
        const char *recipe =
            text("perceptron multiclass=ovr max_iter=30 scale=standard variant=%s", variants[v]);
        const array_t all = margins_of(fit(dense(table), recipe), dense(table));
        for (int k = 0; k < 4; k++) {
            for (int64_t i = 0; i < 80; i++)
                two.y[i] = table.y[i] == k;
            const array_t alone = margins_of(fit(dense(two), recipe), dense(table));
            for (int64_t i = 0; i < 80; i++)
                NEAR(all.at[4 * i + k], alone.at[i], 1e-9);
        }
    }
}

static double total_of(array_t array)
{
    double sum = 0;
    for (int64_t i = 0; i < array.rows * array.columns; i++)
        sum += array.at[i];
    return sum;
}

/* The unit vector (0.6, 0, 0.8) separates the rows (x, 1) with a margin. */
TEST(mistakes_are_bounded_by_the_radius_over_the_margin_squared)
{
    const double margin = 0.1;
    const table_t table = blobs(400, 2, 1, 0);
    double radius_square = 0;
    for (int64_t i = 0; i < table.rows; i++) {
        double *x = table.x + 2 * i;
        table.y[i] = 0.6 * x[0] + 0.8 > 0;
        x[0] += (table.y[i] ? margin : -margin) / 0.6;
        radius_square = fmax(radius_square, linear(x, x, 2) + 1);
    }
    for (int trial = 0; trial < 10; trial++) {
        const lc_model_t *model =
            converge(dense(table), text("perceptron variant=plain seed=%d", trial));
        assert_true(total_of(array_of(model, "mistakes")) <= radius_square / (margin * margin));
        NEAR(metric_of(model, dense(table), "accuracy"), 1, 0);
    }
}

TEST(the_mean_and_the_vote_label_a_few_separated_rows_rightly)
{
    for (int trial = 0; trial < 100; trial++) {
        const lc_dataset_t *dataset = dense(blobs(6, 8, 2 + trial % 2, 1));
        for (int v = 1; v < COUNT(variants); v++) {
            const char *recipe =
                text("perceptron variant=%s kernel=%s", variants[v], trial % 3 ? "linear" : "rbf");
            NEAR(metric_of(converge(dataset, recipe), dataset, "accuracy"), 1, 0);
        }
    }
}

TEST(data_that_cannot_be_separated_ends_at_the_limit)
{
    const lc_dataset_t *crossed =
        dense(table_of(4, 2, (double[]){0, 0, 1, 1, 0, 1, 1, 0}, (int64_t[]){0, 0, 1, 1}));
    const lc_model_t *model = fit(crossed, "perceptron max_iter=77");
    assert_string_equal(lc_model_stop_reason(model), "iteration_limit");
    assert_true(lc_model_iterations(model) == 77 &&
                array_of(model, "mistakes").at[76] == lc_model_objective(model));
    assert_string_equal(lc_model_stop_reason(fit(crossed, "perceptron time_limit=1e-9")),
                        "time_limit");
    NEAR(metric_of(converge(crossed, "perceptron kernel=poly degree=2 coef0=1 variant=plain"),
                   crossed, "accuracy"),
         1, 0);
}

/* By way of its bytes. */
static lc_status_t try_continue(const lc_model_t *model, const lc_dataset_t *batch,
                                const lc_params_t *params, lc_model_t **next)
{
    return lc_fit_continue(reloaded(model), batch, params, next, &error);
}

static const lc_model_t *continued(const lc_model_t *model, const lc_dataset_t *batch)
{
    lc_model_t *next = nullptr;
    OK(try_continue(model, batch, nullptr, &next));
    return keep_model(next);
}

TEST(batches_equal_one_pass_over_all_rows)
{
    const table_t table = weighted(thinned(blobs(700, 20, 4, 1), 0.3));
    const int64_t starts[] = {0, 1, 2, 30, 600, 700};
    const char *const forms[] = {"multiclass=joint", "multiclass=ovo",
                                 "multiclass=joint kernel=rbf gamma=0.1",
                                 "multiclass=ovr kernel=poly gamma=0.3 coef0=1"};
    for (int v = 0; v < COUNT(variants); v++)
        for (int f = 0; f < COUNT(forms); f++) {
            const char *recipe = text(
                "perceptron shuffle=false max_iter=1 classes=3,2,1,0 precision=f64 variant=%s %s",
                variants[v], forms[f]);
            const lc_model_t *whole = fit(dense(table), recipe),
                             *model = fit(sparse(some_rows(table, 0, 1)), recipe);
            for (int i = 1; i + 1 < COUNT(starts); i++)
                model = continued(model, (i % 2 ? sparse : dense)(some_rows(
                                             table, starts[i], starts[i + 1] - starts[i])));
            NEAR(largest_difference(margins_of(model, dense(table)),
                                    margins_of(whole, dense(table))),
                 0, 1e-8);
            if (f >= 2)
                NEAR(largest_difference(array_of(model, "support"), array_of(whole, "support")), 0,
                     0);
        }
}

TEST(the_same_batch_again_equals_another_epoch_under_scaling)
{
    const lc_dataset_t *dataset = dense(blobs(80, 14, 3, 1));
    for (int v = 0; v < COUNT(variants); v++)
        for (int dual = 0; dual < 2; dual++) {
            const char *recipe =
                text("perceptron shuffle=false scale=standard variant=%s kernel=%s", variants[v],
                     dual ? "rbf" : "linear");
            const lc_model_t *twice =
                continued(fit(dataset, text("%s max_iter=1", recipe)), dataset);
            NEAR(largest_difference(
                     margins_of(twice, dataset),
                     margins_of(fit(dataset, text("%s max_iter=2", recipe)), dataset)),
                 0, 1e-9);
        }
}

TEST(a_later_file_may_bring_new_columns)
{
    const char *first = "a 1:1\nb 2:1\n", *second = "a 1:1 5:-2\nb 5:3\n";
    const lc_dataset_t *all = read_path(file_of(text("%s%s", first, second)), "");
    for (int v = 0; v < COUNT(variants); v++) {
        const char *recipe = text("perceptron shuffle=false max_iter=1 variant=%s", variants[v]);
        const lc_model_t *model =
            continued(fit(read_path(file_of(first), ""), recipe), read_path(file_of(second), ""));
        assert_int_equal(lc_model_columns(model), 5);
        NEAR(largest_difference(margins_of(model, all), margins_of(fit(all, recipe), all)), 0,
             1e-12);
    }
}

TEST(sgd_over_small_batches_approaches_the_optimum_of_all)
{
    const table_t table = weighted(blobs(4000, 4, 3, 1.5));
    const char *const recipes[] = {"logistic C=0.002", "linear-svm multiclass=ovo C=0.002",
                                   "probit C=0.002"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const lc_model_t *model =
            fit(dense(some_rows(table, 0, 2)),
                text("%s solver=sgd batch_size=4 max_iter=1 classes=0,1,2", recipes[r]));
        for (int64_t first = 2; first + 20 < table.rows; first += 20)
            model = continued(model, dense(some_rows(table, first, 20)));
        NEAR(largest_difference(array_of(model, "weights"),
                                array_of(converge(dense(table), recipes[r]), "weights")),
             0, 0.15);
    }
}

/* Trains on rows 0 to 99, continues in batches of `batch_rows` up to row 3099, and tests on the
 * rest. */
static double measure_continued_accuracy(table_t table, const char *recipe, int64_t batch_rows)
{
    static constexpr int64_t FIRST_BATCH_ROWS = 100;
    static constexpr int64_t TRAINING_ROWS = 3100;
    const lc_model_t *model = fit(dense(some_rows(table, 0, FIRST_BATCH_ROWS)), recipe);
    for (int64_t first = FIRST_BATCH_ROWS; first < TRAINING_ROWS; first += batch_rows)
        model = continued(model, dense(some_rows(table, first, batch_rows)));
    return metric_of(model, dense(some_rows(table, TRAINING_ROWS, table.rows - TRAINING_ROWS)),
                     "accuracy");
}

TEST(sgd_learns_as_much_from_small_batches_as_from_one)
{
    const char *const kinds[] = {"logistic", "probit", "linear-svm"};
    for (int noisy = 0; noisy < 2; noisy++) {
        const table_t table = blobs(6000, 12, 8, 3);
        /* A large uninformative column makes the safe rate small, so an early decay underfits. */
        for (int64_t i = 0; i < table.rows; i++) {
            table.x[i * table.columns] = 6 * normal();
            if (noisy && i < 3100 && uniform() < 0.2)
                table.y[i] = (int64_t)(8 * uniform());
        }
        for (int k = 0; k < COUNT(kinds); k++) {
            const char *recipe = text("%s solver=sgd max_iter=1", kinds[k]);
            const double expected = measure_continued_accuracy(table, recipe, 3000);
            assert_true(measure_continued_accuracy(table, recipe, 100) > expected - 0.02);
            assert_true(measure_continued_accuracy(table, recipe, 10) > expected - 0.02);
        }
    }
}

TEST(what_cannot_be_continued_is_refused)
{
    const table_t table = blobs(30, 2, 3, 2);
    const lc_dataset_t *dataset = dense(table);
    const lc_model_t *model = fit(dataset, "perceptron");
    lc_model_t *next = nullptr;
    FAILS(try_continue(fit(dataset, "logistic"), dataset, nullptr, &next), LC_ERROR_ARGUMENT,
          "cannot be continued");
    FAILS(try_continue(model, dataset, params_of("perceptron variant=plain"), &next),
          LC_ERROR_OPTION, "variant cannot change");
    FAILS(try_continue(model, dataset, params_of("logistic"), &next), LC_ERROR_OPTION,
          "of the kind perceptron");
    FAILS(try_continue(model, dataset, params_of("perceptron class_weight=balanced"), &next),
          LC_ERROR_OPTION, "from batch to batch");
    FAILS(try_continue(model, dense(blobs(30, 2, 4, 2)), nullptr, &next), LC_ERROR_DATA,
          "'3' is not among the model's classes");
    FAILS(try_continue(model, dense(blobs(30, 3, 3, 2)), nullptr, &next), LC_ERROR_DATA,
          "has 3 columns");
    FAILS(try_fit(dataset, "logistic classes=0,1,2"), LC_ERROR_OPTION, "only with solver=sgd");
    assert_null(next);
}

/* Choosing one of each example's candidates, whose features are given. */
static constexpr int EXAMPLES = 60;
static constexpr int CANDIDATES = 6;
static constexpr int FEATURES = 4;

typedef struct choice {
    double phi[EXAMPLES][CANDIDATES][FEATURES];
    int truth[EXAMPLES], decoded;
    int calls, failing_call;
    int64_t index_offset;
} choice_t;

static int32_t decode(void *user, int64_t example, const double *weights, int32_t *wrong)
{
    choice_t *choice = user;
    double scores[CANDIDATES];
    for (int y = 0; y < CANDIDATES; y++)
        scores[y] = linear(choice->phi[example][y], weights, FEATURES);
    choice->decoded = best_of(scores, CANDIDATES, -1);
    *wrong = choice->decoded != choice->truth[example];
    return ++choice->calls == choice->failing_call;
}

static int32_t describe(void *user, int64_t example, int32_t truth, lc_features_t *phi)
{
    choice_t *choice = user;
    for (int j = 0; j < FEATURES; j++)
        lc_features_add(phi, j + choice->index_offset,
                        choice->phi[example][truth ? choice->truth[example] : choice->decoded][j]);
    return ++choice->calls == choice->failing_call;
}

/* The true candidate leads every other by 1/4 in feature 0. */
static choice_t *make_choices(void)
{
    choice_t *choice = zeros(1, sizeof *choice);
    for (int i = 0; i < EXAMPLES; i++) {
        choice->truth[i] = (i + 1) % CANDIDATES;
        for (int at = 0; at < CANDIDATES * FEATURES; at++)
            choice->phi[i][at / FEATURES][at % FEATURES] = uniform();
        choice->phi[i][choice->truth[i]][0] = 1.25;
    }
    return choice;
}

static lc_status_t try_choices(choice_t *choice, const char *recipe, const lc_model_t *earlier,
                               lc_model_t **model)
{
    const lc_status_t status = lc_fit_structured(earlier, EXAMPLES, FEATURES, decode, describe,
                                                 choice, params_of(recipe), model, &error);
    assert_true((status == LC_OK) == (*model && keep_model(*model)));
    return status;
}

TEST(the_generalised_perceptron_keeps_the_mistake_bound)
{
    choice_t *choice = make_choices();
    lc_model_t *model = nullptr, *first = nullptr, *both = nullptr;
    OK(try_choices(choice, "perceptron variant=plain", nullptr, &model));
    assert_string_equal(lc_model_stop_reason(model), "converged");
    const double mistakes = total_of(array_of(model, "mistakes"));
    assert_true(mistakes > 0 && mistakes <= (1.25 * 1.25 + FEATURES - 1) / (0.25 * 0.25));
    for (int i = 0; i < EXAMPLES; i++) {
        int32_t wrong = 1;
        decode(choice, i, array_of(model, "weights").at, &wrong);
        assert_false(wrong);
    }
    OK(try_choices(choice, "perceptron shuffle=false max_iter=1", nullptr, &first));
    OK(try_choices(choice, "perceptron shuffle=false", first, &model));
    OK(try_choices(choice, "perceptron shuffle=false max_iter=2", nullptr, &both));
    NEAR(largest_difference(array_of(model, "weights"), array_of(both, "weights")), 0, 1e-12);
}

TEST(a_failing_callback_ends_the_fit)
{
    choice_t *choice = make_choices();
    lc_model_t *model = nullptr;
    for (choice->failing_call = 1; choice->failing_call < 9; choice->failing_call++) {
        choice->calls = 0;
        FAILS(try_choices(choice, "perceptron shuffle=false", nullptr, &model), LC_ERROR_CALLBACK,
              "failed on example");
        assert_int_equal(choice->calls, choice->failing_call);
    }
    choice->failing_call = 0;
    choice->index_offset = 1;
    FAILS(try_choices(choice, "perceptron", nullptr, &model), LC_ERROR_DATA, "gave feature 4");
    FAILS(try_choices(choice, "perceptron variant=voted", nullptr, &model), LC_ERROR_OPTION,
          "plain or an averaged");
    FAILS(try_choices(choice, "perceptron kernel=rbf", nullptr, &model), LC_ERROR_OPTION,
          "kernel applies only");
}

RUN(CASE(every_variant_equals_its_naive_definition),
    CASE(a_precomputed_kernel_gives_the_same_model), CASE(one_vs_rest_equals_separate_perceptrons),
    CASE(mistakes_are_bounded_by_the_radius_over_the_margin_squared),
    CASE(the_mean_and_the_vote_label_a_few_separated_rows_rightly),
    CASE(data_that_cannot_be_separated_ends_at_the_limit),
    CASE(batches_equal_one_pass_over_all_rows),
    CASE(the_same_batch_again_equals_another_epoch_under_scaling),
    CASE(a_later_file_may_bring_new_columns),
    CASE(sgd_over_small_batches_approaches_the_optimum_of_all),
    CASE(sgd_learns_as_much_from_small_batches_as_from_one),
    CASE(what_cannot_be_continued_is_refused),
    CASE(the_generalised_perceptron_keeps_the_mistake_bound), CASE(a_failing_callback_ends_the_fit))
