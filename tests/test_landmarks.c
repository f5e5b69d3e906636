/* Nystrom models, against Newton's method on their coefficients with kernels from the definition.
 */
#include "naive_kernel.h"

#include <lapacke.h>
#include <stdatomic.h>

/* A function minimises sum s r^2 + alpha |w|^2, where r is how far f(x) is from [low, high]. */
typedef struct goal {
    table_t table;
    double *low, *high, *weights;
    double alpha;
    bool has_intercept;
} goal_t;

static goal_t goal_of(table_t table, double alpha, bool has_intercept)
{
    const goal_t goal = {table,
                         zeros(table.rows, sizeof(double)),
                         zeros(table.rows, sizeof(double)),
                         zeros(table.rows, sizeof(double)),
                         alpha,
                         has_intercept};
    for (int64_t i = 0; i < table.rows; i++)
        goal.weights[i] = table.weights ? table.weights[i] : 1;
    return goal;
}

static goal_t regression(table_t table, int32_t target, double epsilon, double alpha,
                         bool has_intercept)
{
    const goal_t goal = goal_of(table, alpha, has_intercept);
    for (int64_t i = 0; i < table.rows; i++) {
        goal.low[i] = table.targets[i * table.width + target] - epsilon;
        goal.high[i] = table.targets[i * table.width + target] + epsilon;
    }
    return goal;
}

/* A negative class of -1 is all the rest. */
static goal_t separation(table_t table, int positive, int negative, double c)
{
    const goal_t goal = goal_of(table, 1 / (2 * c), true);
    for (int64_t i = 0; i < table.rows; i++) {
        goal.low[i] = table.y[i] == positive ? 1 : -INFINITY;
        goal.high[i] = table.y[i] == positive ? INFINITY : -1;
        if (negative >= 0 && table.y[i] != positive && table.y[i] != negative)
            goal.weights[i] = 0;
    }
    return goal;
}

/* The model's vectors that take part in a goal, and their values against every row. */
typedef struct span {
    int64_t order; /* the vectors, and then the intercept */
    int64_t *rows;
    double *values; /* rows x order */
} span_t;

static span_t span_of(naive_kernel_t kernel, const goal_t *goal, const lc_model_t *model)
{
    const table_t table = goal->table;
    const array_t support = array_of(model, "support");
    span_t span = {0, zeros(support.columns, sizeof(int64_t)), nullptr};
    for (int64_t j = 0; j < support.columns; j++)
        if (goal->weights[(int64_t)support.at[j]] > 0)
            span.rows[span.order++] = (int64_t)support.at[j];
    span.values = zeros(table.rows * ++span.order, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        for (int64_t j = 0; j < span.order; j++)
            span.values[i * span.order + j] =
                j == span.order - 1
                    ? goal->has_intercept
                    : kernel_value(kernel, table.x + i * table.columns,
                                   table.x + span.rows[j] * table.columns, table.columns);
    return span;
}

/* The objective; and half of its gradient and of its Hessian's lower triangle, if asked. */
static double objective_at(const goal_t *goal, const span_t *span, const double *a,
                           double *gradient, double *hessian)
{
    const int64_t order = span->order;
    double sum = 0;
    for (int64_t j = 0; j < order - 1; j++)
        for (int64_t l = 0; l < order - 1; l++) {
            const double penalty = goal->alpha * span->values[span->rows[j] * order + l];
            sum += a[j] * penalty * a[l];
            if (hessian) {
                gradient[j] += penalty * a[l];
                hessian[j * order + l] = penalty;
            }
        }
    for (int64_t i = 0; i < goal->table.rows; i++) {
        const double *k = span->values + i * order;
        double f = 0;
        for (int64_t j = 0; j < order; j++)
            f += k[j] * a[j];
        const double r = f - fmin(fmax(f, goal->low[i]), goal->high[i]);
        sum += goal->weights[i] * r * r;
        for (int64_t j = 0; hessian && r != 0 && j < order; j++) {
            gradient[j] += goal->weights[i] * r * k[j];
            for (int64_t l = 0; l <= j; l++)
                hessian[j * order + l] += goal->weights[i] * k[j] * k[l];
        }
    }
    return sum;
}

/* Moves `a` by a damped Newton step. */
static void improve(const goal_t *goal, const span_t *span, double *a)
{
    const int order = (int)span->order;
    double *step = zeros(order, sizeof *step), *trial = zeros(order, sizeof *trial),
           *hessian = zeros((int64_t)order * order, sizeof *hessian);
    const double before = objective_at(goal, span, a, step, hessian);
    for (int j = 0; j < order; j++)
        hessian[j * order + j] += 1e-13 * hessian[j * order + j] + 1e-300;
    assert_int_equal(LAPACKE_dposv(LAPACK_ROW_MAJOR, 'L', order, 1, hessian, order, step, 1), 0);
    for (int halvings = 0; halvings < 20; halvings++) {
        for (int j = 0; j < order; j++)
            trial[j] = a[j] - ldexp(step[j], -halvings);
        if (objective_at(goal, span, trial, nullptr, nullptr) < before) {
            memcpy(a, trial, (size_t)order * sizeof *a);
            return;
        }
    }
}

/* Requires a function to be within `gap` of its optimum, and returns its objective. */
static double check_function(naive_kernel_t kernel, goal_t goal, const lc_model_t *model,
                             int64_t function, double gap)
{
    const span_t span = span_of(kernel, &goal, model);
    const double *all = coefficients_of(model, function, goal.table.rows);
    double *a = zeros(span.order, sizeof *a);
    for (int64_t j = 0; j < span.order - 1; j++)
        a[j] = all[span.rows[j]];
    a[span.order - 1] = array_of(model, "intercepts").at[function];
    for (int64_t i = 0; i < goal.table.rows; i++)
        assert_true(all[i] == 0 || goal.weights[i] > 0);
    assert_true(goal.has_intercept || a[span.order - 1] == 0);
    const double objective = objective_at(&goal, &span, a, nullptr, nullptr);
    for (int step = 0; step < 4; step++)
        improve(&goal, &span, a);
    NEAR(objective_at(&goal, &span, a, nullptr, nullptr) / objective, 1, gap);
    return objective;
}

static void check_ridge(naive_kernel_t kernel, table_t table, double alpha, bool has_intercept,
                        const lc_model_t *model)
{
    double objective = 0;
    for (int32_t k = 0; k < table.width; k++)
        objective +=
            check_function(kernel, regression(table, k, 0, alpha, has_intercept), model, k, 2e-6);
    NEAR(lc_model_objective(model) / objective, 1, 1e-5);
}

static void check_svm(naive_kernel_t kernel, table_t table, double c, const lc_model_t *model)
{
    const double objective = check_function(kernel, separation(table, 1, 0, c), model, 0, 5e-6);
    NEAR(lc_model_objective(model) / (c * objective), 1, 1e-5);
}

static int64_t vectors_of(const lc_model_t *model)
{
    return array_of(model, "support").columns;
}

TEST(each_kind_is_optimal_with_each_kernel_and_layout)
{
    const table_t classes = weighted(thinned(blobs(1100, 40, 2, 4), 0.08)),
                  targets = with_targets(classes, 3), target = with_targets(classes, 1);
    for (int k = 0; k < DEFINITE_COUNT; k++)
        for (int layout = 0; layout < 2 && kernels[k].shape != LINEAR; layout++) {
            lc_dataset_t *(*const make)(table_t) = layout ? sparse : dense;
            const char *options = text("landmarks=30 %s", kernel_options(kernels[k]));
            check_ridge(kernels[k], targets, 0.05, layout,
                        converge(make(targets), text("kernel-ridge alpha=0.05 fit_intercept=%d %s",
                                                     layout, options)));
            check_svm(kernels[k], classes, 5, converge(make(classes), text("svm C=5 %s", options)));
            const lc_model_t *svr = converge(make(target), text("svr C=2 epsilon=0.3 %s", options));
            const double objective =
                check_function(kernels[k], regression(target, 0, 0.3, 0.25, true), svr, 0, 5e-6);
            NEAR(lc_model_objective(svr) / (2 * objective), 1, 1e-5);
        }
}

TEST(pairs_use_their_own_landmarks_and_the_rest_use_all)
{
    table_t table = weighted(blobs(900, 6, 3, 2));
    const lc_dataset_t *dataset = dense(table);
    const char *recipe = "svm landmarks=45 gamma=0.15 C=3 class_weight=2:4";
    const lc_model_t *pairs = converge(dataset, recipe),
                     *rest = converge(dataset, text("%s multiclass=ovr", recipe));
    for (int64_t i = 0; i < table.rows; i++)
        table.weights[i] *= table.y[i] == 2 ? 4 : 1;
    const int later[] = {1, 2, 2}, earlier[] = {0, 0, 1};
    for (int k = 0; k < 3; k++) {
        check_function(kernels[0], separation(table, later[k], earlier[k], 3), pairs, k, 5e-6);
        check_function(kernels[0], separation(table, k, -1, 3), rest, k, 5e-6);
    }
    assert_int_equal(vectors_of(pairs), 45);
    assert_int_equal(vectors_of(rest), 45);
}

TEST(tiles_are_kept_or_computed_again_as_memory_allows)
{
    const table_t classes = blobs(6000, 50, 2, 1), targets = with_targets(classes, 2);
    const naive_kernel_t kernel = {GAUSSIAN, 0.02, 0, 0};
    const char *const options[] = {"threads=3", "memory_mb=2", "memory_mb=4 precision=f64"};
    for (int i = 0; i < COUNT(options); i++) {
        const char *common = text("landmarks=60 gamma=0.02 %s", options[i]);
        check_svm(kernel, classes, 1, converge(dense(classes), text("svm %s", common)));
        check_ridge(kernel, targets, 1, true,
                    converge(dense(targets), text("kernel-ridge %s", common)));
    }
    FAILS(try_fit(dense(classes), "svm landmarks=1000 memory_mb=20"), LC_ERROR_MEMORY,
          "this many landmarks needs memory_mb of at least");
}

/* Few rows stay near the margin, so most of the passes leave the others out. */
TEST(rows_that_are_set_aside_still_count)
{
    const table_t table = weighted(blobs(5000, 6, 3, 4)), target = with_targets(table, 1);
    const char *const options[] = {"threads=3", "memory_mb=2"};
    for (int i = 0; i < COUNT(options); i++) {
        const char *common = text("landmarks=70 gamma=0.15 C=300 %s", options[i]);
        const lc_model_t *model = converge(dense(table), text("svm multiclass=ovr %s", common));
        double objective = 0;
        for (int k = 0; k < 3; k++)
            objective += check_function(kernels[0], separation(table, k, -1, 300), model, k, 1e-5);
        NEAR(lc_model_objective(model) / (300 * objective), 1, 1e-5);
        check_function(kernels[0], regression(target, 0, 2, 1.0 / 600, true),
                       converge(dense(target), text("svr epsilon=2 %s", common)), 0, 1e-5);
    }
}

TEST(with_every_row_a_landmark_ridge_is_exact)
{
    const table_t table = weighted(with_targets(blobs(200, 5, 1, 0), 2));
    const lc_dataset_t *probe = dense(blobs(50, 5, 1, 0));
    const char *recipe = "kernel-ridge alpha=0.1 fit_intercept=true scale=standard";
    const array_t wanted = output_of(converge(dense(table), recipe), probe, LC_OUTPUT_PREDICTION);
    const char *const options[] = {"landmarks=200", "landmarks=1000000000 solver=cholesky"};
    for (int i = 0; i < COUNT(options); i++) {
        const lc_model_t *model = converge(dense(table), text("%s %s", recipe, options[i]));
        NEAR(largest_difference(output_of(model, probe, LC_OUTPUT_PREDICTION), wanted), 0, 1e-7);
    }
}

TEST(spanned_landmarks_are_dropped)
{
    table_t table = blobs(800, 4, 2, 1);
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        table.x[i] = table.x[i % (25 * table.columns)];
    const lc_model_t *model = converge(dense(table), "svm landmarks=400 gamma=0.15");
    assert_int_equal(vectors_of(model), 25);
    check_svm(kernels[0], table, 1, model);

    /* Two equal rows with the targets 0 and 2; and rows at the origin of the kernel's space. */
    table = table_of(2, 1, (double[]){3, 3}, (int64_t[]){0, 1});
    table.targets = (double[]){0, 2};
    table.width = 1;
    model = converge(dense(table), "kernel-ridge landmarks=2 alpha=1e-12");
    NEAR(output_of(model, dense(table), LC_OUTPUT_PREDICTION).at[0], 1, 1e-9);
    table.x[0] = table.x[1] = 0;
    model = converge(dense(table), "kernel-ridge landmarks=2 kernel=poly fit_intercept=true");
    NEAR(output_of(model, dense(table), LC_OUTPUT_PREDICTION).at[0], 1, 1e-9);
}

/* On a line, the kernel's numerical rank is far below the number of landmarks. */
TEST(a_nearly_singular_gram_matrix_still_gives_the_exact_answer)
{
    const table_t table = with_targets(blobs(700, 1, 1, 0), 1);
    const char *recipe = "kernel-ridge alpha=0.01 gamma=0.5";
    const lc_model_t *exact = converge(dense(table), text("%s solver=cholesky", recipe)),
                     *model = converge(dense(table), text("%s landmarks=350", recipe));
    assert_true(vectors_of(model) < 100);
    NEAR(lc_model_objective(model) / lc_model_objective(exact), 1, 1e-4);
    NEAR(metric_of(model, dense(table), "rmse"), metric_of(exact, dense(table), "rmse"), 1e-4);
}

TEST(single_precision_gives_way_where_it_is_too_coarse)
{
    table_t table = blobs(1500, 3, 1, 0);
    table = with_targets(table, 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = sin(table.x[3 * i]) * table.x[3 * i + 1];
    const char *recipe = "kernel-ridge landmarks=80 gamma=0.15 alpha=1e-4 fit_intercept=false";
    check_ridge(kernels[0], table, 1e-4, false, converge(dense(table), recipe));
    assert_string_equal(lc_model_stop_reason(fit(dense(table), text("%s precision=f32", recipe))),
                        "stalled");
}

TEST(targets_of_any_size_or_offset_give_the_same_fit)
{
    const table_t table = with_targets(blobs(900, 5, 1, 0), 1);
    const char *const kinds[] = {"svr epsilon=0", "kernel-ridge fit_intercept=true"};
    const double factors[] = {1e60, 1e-60, 1}, offsets[] = {0, 0, 1e8};
    for (int k = 0; k < COUNT(kinds); k++)
        for (int i = 0; i < COUNT(factors); i++) {
            table_t moved = table;
            moved.targets = zeros(table.rows, sizeof(double));
            for (int64_t row = 0; row < table.rows; row++)
                moved.targets[row] = factors[i] * table.targets[row] + offsets[i];
            const char *recipe = text("%s landmarks=40", kinds[k]);
            NEAR(metric_of(converge(dense(moved), recipe), dense(moved), "r2"),
                 metric_of(converge(dense(table), recipe), dense(table), "r2"), 1e-4);
        }
}

TEST(landmarks_follow_the_seed_the_weights_and_the_classes)
{
    table_t table = weighted(blobs(2000, 8, 2, 2));
    for (int64_t i = 0; i < table.rows; i++)
        table.weights[i] = i % 4 == 0 ? 0 : i < 1000 ? 1 : 9;
    table.y[1] = 2;
    table.weights[1] = 1e-9;
    const lc_dataset_t *dataset = dense(table);
    const char *recipe = "kernel-ridge landmarks=200 fit_intercept=false";
    const lc_model_t *model = converge(dataset, recipe);
    const array_t support = array_of(model, "support");
    int light = 0;
    for (int64_t j = 0; j < support.columns; j++) {
        assert_true(table.weights[(int64_t)support.at[j]] > 0);
        light += support.at[j] < 1000;
    }
    assert_int_equal(support.columns, 200);
    assert_in_range(light, 10, 40);
    NEAR(support.at[0], 1, 0);
    assert_true(same_bytes(model, converge(dataset, recipe)));
    const array_t other = array_of(converge(dataset, text("%s seed=1", recipe)), "support");
    assert_true(largest_difference(support, other) > 0);
}

TEST(a_saved_model_predicts_the_same_and_shortens_a_warm_start)
{
    const lc_dataset_t *dataset = dense(blobs(1500, 6, 2, 1));
    const char *const recipes[] = {"svm landmarks=50 C=10 scale=minmax",
                                   "kernel-ridge landmarks=50 fit_intercept=true"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *cold = converge(dataset, recipes[i]);
        lc_model_t *loaded = nullptr;
        OK(lc_model_from_bytes(bytes_of(cold), lc_model_byte_count(cold), &loaded, &error));
        keep_model(loaded);
        NEAR(largest_difference(scores_of(loaded, dataset), scores_of(cold, dataset)), 0, 0);
        lc_params_t *params = params_of(recipes[i]);
        lc_params_borrow_warm_start(params, loaded);
        const lc_model_t *warm = fit_with(dataset, params);
        NEAR(lc_model_objective(warm) / lc_model_objective(cold), 1, 3e-6);
        assert_true(lc_model_iterations(warm) < lc_model_iterations(cold));
    }
}

/* Fails once `user`, a count of calls, has run down. */
static int32_t gaussian(void *user, const double *a, int64_t a_rows, const double *b,
                        int64_t b_rows, int64_t columns, double *out)
{
    for (int64_t i = 0; i < a_rows * b_rows; i++)
        out[i] =
            kernel_value(kernels[0], a + i / b_rows * columns, b + i % b_rows * columns, columns);
    return (*(atomic_int *)user)-- <= 0;
}

TEST(precomputed_and_callback_kernels_serve_and_fail_cleanly)
{
    const table_t table = blobs(300, 5, 2, 1);
    const char *const kinds[] = {"svm landmarks=20 tol=3e-7",
                                 "kernel-ridge landmarks=20 tol=1e-14"};
    for (int i = 0; i < COUNT(kinds); i++) {
        const lc_model_t *built_in = converge(dense(table), text("%s gamma=0.15", kinds[i]));
        const array_t wanted = scores_of(built_in, dense(table));
        const lc_dataset_t *gram = dense(gram_of(kernels[0], table, table));
        const lc_model_t *looked_up = converge(gram, text("%s kernel=precomputed", kinds[i]));
        NEAR(largest_difference(scores_of(looked_up, gram), wanted), 0, 1e-5);

        atomic_int calls = 1000;
        lc_params_t *params = params_of(text("%s kernel=callback", kinds[i]));
        lc_params_set_kernel(params, gaussian, &calls);
        lc_model_t *model = fit_with(dense(table), params);
        const int made = 1000 - calls;
        NEAR(largest_difference(scores_of(model, dense(table)), wanted), 0, 1e-5);
        for (int allowed = 0; allowed < made; allowed++) {
            calls = allowed;
            FAILS(lc_fit(dense(table), params, &model, &error), LC_ERROR_CALLBACK, "callback");
        }
    }
}

static int32_t cancel(void *user, double fraction, int64_t iteration, double objective, double gap)
{
    (void)user, (void)fraction, (void)objective, (void)gap;
    return iteration > 0;
}

TEST(limits_end_a_fit_and_say_so)
{
    const lc_dataset_t *dataset = dense(blobs(3000, 6, 3, 1));
    const char *const kinds[] = {"svm", "svm multiclass=ovr", "kernel-ridge"};
    for (int i = 0; i < COUNT(kinds); i++) {
        const char *recipe = text("%s landmarks=60", kinds[i]);
        const double best = lc_model_objective(converge(dataset, recipe));
        const lc_model_t *short_of_steps = fit(dataset, text("%s max_iter=1", recipe)),
                         *short_of_time = fit(dataset, text("%s time_limit=1e-9", recipe));
        assert_string_equal(lc_model_stop_reason(short_of_steps), "iteration_limit");
        assert_string_equal(lc_model_stop_reason(short_of_time), "time_limit");
        assert_true(lc_model_objective(short_of_steps) > best);
        NEAR(lc_model_gap(short_of_time), 1, 0);
        NEAR(metric_of(short_of_time, dataset, "accuracy"), 1.0 / 3, 1e-12);

        lc_params_t *params = params_of(recipe);
        lc_params_set_progress(params, cancel, nullptr);
        lc_model_t *model = nullptr;
        FAILS(lc_fit(dataset, params, &model, &error), LC_ERROR_CANCELLED, "");
    }
}

TEST(what_landmarks_cannot_do_is_refused)
{
    const table_t table = blobs(60, 4, 3, 1);
    const char *const cases[][2] = {
        {"svm landmarks=2", "each of the 3 classes needs a landmark"},
        {"svm landmarks=9 nu=0.5", "nu applies only without landmarks"},
        {"svm landmarks=9 C=inf", "a finite C"},
        {"svm landmarks=9 kernel=sigmoid", "which sigmoid is not"},
        {"kernel-ridge landmarks=9 kernel=linear", "needs no landmarks"},
        {"kernel-ridge landmarks=9 alpha=0", "above 0 for alpha"},
        {"kernel-ridge landmarks=9 alpha=auto", "above 0 for alpha"}};
    for (int i = 0; i < COUNT(cases); i++)
        FAILS(try_fit(dense(table), cases[i][0]), LC_ERROR_OPTION, cases[i][1]);
    FAILS(try_fit(dense(table), "svm landmarks=30 kernel=poly coef0=-1"), LC_ERROR_DATA,
          "positive semidefinite");
    FAILS(try_fit(dense(with_targets(table, 2)), "svr landmarks=9"), LC_ERROR_DATA, "one target");
}

RUN(CASE(each_kind_is_optimal_with_each_kernel_and_layout),
    CASE(pairs_use_their_own_landmarks_and_the_rest_use_all),
    CASE(tiles_are_kept_or_computed_again_as_memory_allows),
    CASE(rows_that_are_set_aside_still_count), CASE(with_every_row_a_landmark_ridge_is_exact),
    CASE(spanned_landmarks_are_dropped),
    CASE(a_nearly_singular_gram_matrix_still_gives_the_exact_answer),
    CASE(single_precision_gives_way_where_it_is_too_coarse),
    CASE(targets_of_any_size_or_offset_give_the_same_fit),
    CASE(landmarks_follow_the_seed_the_weights_and_the_classes),
    CASE(a_saved_model_predicts_the_same_and_shortens_a_warm_start),
    CASE(precomputed_and_callback_kernels_serve_and_fail_cleanly),
    CASE(limits_end_a_fit_and_say_so), CASE(what_landmarks_cannot_do_is_refused))
