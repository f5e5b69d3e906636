/* Regularisation paths, against separate fits and the optimality conditions of the null model. */
#include "support.h"

static constexpr int MAX_VALUES = 16;

typedef struct path {
    double values[MAX_VALUES];
    lc_model_t *models[MAX_VALUES];
} path_t;

static table_t make_table(const char *recipe, int class_count)
{
    seed(7);
    table_t table = weighted(blobs(151, 6, class_count, 1.5));
    const bool is_regression = strstr(recipe, "svr") || strstr(recipe, "elastic-net");
    return is_regression ? with_targets(table, 1) : table;
}

static table_t scale_targets(table_t table, double factor)
{
    const double *targets = table.targets;
    table.targets = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = factor * targets[i];
    return table;
}

static const char *get_path_option(const char *recipe)
{
    return lc_params_describe(params_of(recipe), "C", LC_FIELD_VALUE) ? "C" : "alpha";
}

static double get_number(const lc_params_t *params, const char *name)
{
    return strtod(lc_params_describe(params, name, LC_FIELD_VALUE), nullptr);
}

static lc_model_t *fit_at(const lc_dataset_t *dataset, const char *recipe, double value)
{
    return fit(dataset, text("%s %s=%.17g", recipe, get_path_option(recipe), value));
}

static void fit_path(path_t *path, const lc_dataset_t *dataset, const lc_params_t *params,
                     int count)
{
    OK(lc_path_fit(dataset, params, path->values, count, path->models, &error));
    for (int i = 0; i < count; i++)
        keep_model(path->models[i]);
}

static path_t get_default_path(const lc_dataset_t *dataset, const char *recipe, int count)
{
    path_t path = {};
    OK(lc_path_get_default_values(dataset, params_of(recipe), path.values, count, &error));
    return path;
}

static int64_t count_nonzero_weights(const lc_model_t *model)
{
    const array_t weights = array_of(model, "weights");
    int64_t count = 0;
    for (int64_t i = 0; i < weights.rows * weights.columns; i++)
        count += weights.at[i] != 0;
    return count;
}

TEST(path_matches_separate_fits_in_the_order_of_values)
{
    static const char *const recipes[] = {"logistic",
                                          "logistic penalty=l1 scale=standard",
                                          "logistic multiclass=ovo",
                                          "probit",
                                          "linear-svm",
                                          "linear-svm loss=hinge",
                                          "ridge",
                                          "kernel-ridge",
                                          "svm",
                                          "svr",
                                          "linear-svr",
                                          "elastic-net",
                                          "elastic-net l1_ratio=1 positive=true"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const char *recipe = text("%s tol=1e-10 precision=f64", recipes[r]);
        const table_t table = make_table(recipe, 3);
        const lc_dataset_t *dataset = r % 2 ? sparse(thinned(table, 0.6)) : dense(table);
        path_t path = {.values = {0.3, 2, 0.05, 0.3, 1}};
        fit_path(&path, dataset, params_of(recipe), 5);
        for (int i = 0; i < 5; i++) {
            const lc_model_t *expected = fit_at(dataset, recipe, path.values[i]);
            NEAR(get_number(lc_model_params(path.models[i]), get_path_option(recipe)),
                 path.values[i], 0);
            NEAR(largest_difference(output_of(path.models[i], dataset, LC_OUTPUT_MARGINS),
                                    output_of(expected, dataset, LC_OUTPUT_MARGINS)),
                 0, 2e-3);
        }
    }
}

TEST(fits_that_depend_on_their_start_equal_lc_fit)
{
    static const char *const recipes[] = {"logistic solver=sgd", "logistic max_iter=2",
                                          "svm probability=true"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const lc_dataset_t *dataset = dense(make_table(recipes[r], 2));
        path_t path = {.values = {4, 0.5}};
        fit_path(&path, dataset, params_of(recipes[r]), 2);
        for (int i = 0; i < 2; i++)
            assert_true(same_bytes(path.models[i], fit_at(dataset, recipes[r], path.values[i])));
    }
}

TEST(kernel_path_starts_from_a_model_of_other_data)
{
    const table_t table = make_table("svm", 2);
    path_t first = {.values = {1}};
    fit_path(&first, dense(table), params_of("svm"), 1);
    const lc_dataset_t *dataset = dense(blobs(table.rows, table.columns, 2, 1));
    lc_params_t *params = params_of("svm tol=1e-8");
    lc_params_borrow_warm_start(params, first.models[0]);
    path_t second = {.values = {1}};
    fit_path(&second, dataset, params, 1);
    NEAR(lc_model_objective(second.models[0]), lc_model_objective(fit(dataset, "svm tol=1e-8")),
         1e-4);
}

TEST(default_l1_path_starts_where_the_first_weight_enters)
{
    static const char *const recipes[] = {"logistic penalty=l1",
                                          "logistic penalty=l1 fit_intercept=false",
                                          "logistic l1_ratio=0.3 scale=standard",
                                          "logistic penalty=l1 multiclass=ovr",
                                          "logistic penalty=l1 multiclass=ovo",
                                          "probit penalty=l1 class_weight=balanced",
                                          "linear-svm penalty=l1",
                                          "elastic-net",
                                          "elastic-net l1_ratio=1 fit_intercept=false",
                                          "elastic-net positive=true scale=standard"};
    lc_dataset_t *(*const layouts[])(table_t) = {dense, sparse, narrow};
    for (int r = 0; r < COUNT(recipes); r++) {
        for (int layout = 0; layout < COUNT(layouts); layout++) {
            const char *recipe = text("%s tol=1e-12", recipes[r]);
            const lc_dataset_t *dataset = layouts[layout](make_table(recipe, 2 + layout));
            path_t path = get_default_path(dataset, recipe, 4);
            const double step = path.values[1] / path.values[0];
            NEAR(path.values[3] / path.values[2], step, 1e-12 * step);
            fit_path(&path, dataset, params_of(recipe), 4);
            assert_int_equal(count_nonzero_weights(path.models[0]), 0);
            const double weaker = path.values[0] * (step > 1 ? 1.002 : 0.998);
            assert_true(count_nonzero_weights(fit_at(dataset, recipe, weaker)) > 0);
        }
    }
}

TEST(lasso_values_follow_the_closed_form)
{
    /* The centred column is (-1, 0, 1) and the target (0, 3, 9): their covariance is 3. */
    table_t table = table_of(3, 1, (double[]){1, 2, 3}, (int64_t[]){0, 3, 9});
    const path_t path = get_default_path(dense(table), "elastic-net l1_ratio=1", 4);
    for (int i = 0; i < 4; i++)
        NEAR(path.values[i], 3 * pow(10, -i), 1e-9);
    NEAR(get_default_path(dense(table), "elastic-net l1_ratio=1", 1).values[0], 3, 1e-9);
}

TEST(default_values_without_l1_span_the_default_grid)
{
    const lc_dataset_t *dataset = dense(make_table("logistic", 2));
    const path_t logistic = get_default_path(dataset, "logistic", 7);
    const path_t ridge = get_default_path(dataset, "ridge", 8);
    for (int i = 0; i < 7; i++) {
        NEAR(log10(logistic.values[i]), i - 3, 1e-12);
        NEAR(log10(ridge.values[i]), 4 - i, 1e-12);
    }
}

TEST(constant_target_has_positive_default_values)
{
    const lc_dataset_t *dataset = dense(scale_targets(make_table("elastic-net", 2), 0));
    path_t path = get_default_path(dataset, "elastic-net", 3);
    assert_true(path.values[0] > path.values[2] && path.values[2] > 0);
    fit_path(&path, dataset, params_of("elastic-net"), 3);
    assert_int_equal(count_nonzero_weights(path.models[2]), 0);
}

TEST(default_alpha_is_recorded_and_follows_the_units_of_the_target)
{
    const table_t table = make_table("elastic-net", 2);
    const double expected = metric_of(fit(dense(table), "ridge"), dense(table), "r2");
    for (int exponent = -20; exponent <= 20; exponent += 20) {
        const lc_dataset_t *dataset = dense(scale_targets(table, exp2(exponent)));
        const double first = get_default_path(dataset, "elastic-net l1_ratio=1", 2).values[0];
        const lc_model_t *lasso = fit(dataset, "elastic-net l1_ratio=1");
        NEAR(get_number(lc_model_params(lasso), "alpha") / first, 0.01, 1e-15);
        NEAR(metric_of(fit(dataset, "elastic-net"), dataset, "r2"), expected, 0.01);
    }
}

static double get_tuned_r2(const lc_dataset_t *dataset, const char *recipe)
{
    lc_search_t *search = nullptr;
    lc_model_t *model = nullptr;
    OK(lc_search_new(params_of(recipe), nullptr, &search, &error));
    OK(lc_search_run(search, dataset, &model, &error));
    lc_search_free(search);
    return metric_of(keep_model(model), dataset, "r2");
}

TEST(default_grids_follow_the_units_of_the_target)
{
    static const char *const recipes[] = {"elastic-net", "elastic-net l1_ratio=1",
                                          "elastic-net l1_ratio=0", "linear-svr",
                                          "linear-svr loss=squared_epsilon_insensitive"};
    const table_t table = make_table("elastic-net", 2);
    const double expected = metric_of(fit(dense(table), "ridge"), dense(table), "r2");
    for (int r = 0; r < COUNT(recipes); r++)
        for (int exponent = -20; exponent <= 20; exponent += 20)
            NEAR(get_tuned_r2(dense(scale_targets(table, exp2(exponent))), recipes[r]), expected,
                 0.05);
}

typedef struct progress_log {
    double fraction;
    double cancel_fraction;
    int decrease_count;
} progress_log_t;

static int32_t log_progress(void *user_data, double fraction, int64_t, double, double)
{
    progress_log_t *progress = user_data;
    progress->decrease_count += fraction < progress->fraction;
    progress->fraction = fraction;
    return fraction >= progress->cancel_fraction;
}

TEST(progress_and_cancellation_cover_the_whole_path)
{
    const lc_dataset_t *dataset = dense(make_table("logistic", 2));
    lc_params_t *params = params_of("logistic");
    progress_log_t progress = {.cancel_fraction = 2};
    lc_params_set_progress(params, log_progress, &progress);
    path_t path = get_default_path(dataset, "logistic", 7);
    fit_path(&path, dataset, params, 7);
    NEAR(progress.fraction, 1, 0);
    assert_int_equal(progress.decrease_count, 0);

    progress = (progress_log_t){.cancel_fraction = 0.5};
    FAILS(lc_path_fit(dataset, params, path.values, 7, path.models, &error), LC_ERROR_CANCELLED,
          "cancelled");
    assert_true(progress.fraction < 0.6);
    for (int i = 0; i < 7; i++)
        assert_null(path.models[i]);
}

TEST(expired_time_limit_stops_every_fit)
{
    const lc_dataset_t *dataset = dense(make_table("logistic", 3));
    path_t path = {.values = {1, 10, 100}};
    fit_path(&path, dataset, params_of("logistic time_limit=1e-9"), 3);
    for (int i = 0; i < 3; i++)
        assert_string_equal(lc_model_stop_reason(path.models[i]), "time_limit");
}

TEST(invalid_arguments_name_the_cause)
{
    const lc_dataset_t *dataset = dense(make_table("logistic", 2));
    path_t path = {.values = {1, -2, NAN}};
    static const char *const cases[][2] = {{"perceptron", "neither C nor alpha"},
                                           {"svm nu=0.3", "which nu replaces"},
                                           {"logistic penalty=none", "penalty=none"}};
    for (int i = 0; i < COUNT(cases); i++) {
        const lc_params_t *params = params_of(cases[i][0]);
        FAILS(lc_path_fit(dataset, params, path.values, 1, path.models, &error), LC_ERROR_OPTION,
              cases[i][1]);
        FAILS(lc_path_get_default_values(dataset, params, path.values, 1, &error), LC_ERROR_OPTION,
              cases[i][1]);
    }
    lc_params_t *params = params_of("logistic");
    FAILS(lc_path_fit(dataset, params, path.values, 2, path.models, &error), LC_ERROR_OPTION,
          "not '-2'");
    FAILS(lc_path_fit(dataset, params, path.values + 2, 1, path.models, &error), LC_ERROR_OPTION,
          "C must be a number");
    FAILS(lc_path_fit(dataset, params, path.values, 0, path.models, &error), LC_ERROR_ARGUMENT,
          "count must be >= 1; got 0");
    FAILS(lc_path_fit(dataset, params, nullptr, 1, path.models, &error), LC_ERROR_ARGUMENT,
          "`values` is NULL");
    lc_params_borrow_checkpoint(params, scratch_path("checkpoint"), 0);
    FAILS(lc_path_fit(dataset, params, path.values, 1, path.models, &error), LC_ERROR_ARGUMENT,
          "checkpoint");
    assert_null(path.models[0]);
}

RUN(CASE(path_matches_separate_fits_in_the_order_of_values),
    CASE(fits_that_depend_on_their_start_equal_lc_fit),
    CASE(kernel_path_starts_from_a_model_of_other_data),
    CASE(default_l1_path_starts_where_the_first_weight_enters),
    CASE(lasso_values_follow_the_closed_form),
    CASE(default_values_without_l1_span_the_default_grid),
    CASE(constant_target_has_positive_default_values),
    CASE(default_alpha_is_recorded_and_follows_the_units_of_the_target),
    CASE(default_grids_follow_the_units_of_the_target),
    CASE(progress_and_cancellation_cover_the_whole_path), CASE(expired_time_limit_stops_every_fit),
    CASE(invalid_arguments_name_the_cause))
