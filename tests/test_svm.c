/* Every SVM against its optimality conditions, with an independent double-precision kernel. */
#include "naive_kernel.h"

/* The default `tol`, and half as much again for single-precision kernel values. */
#define KKT 1.5e-3

typedef struct solution {
    table_t table;
    double *coefficients, *values; /* per row; a value is f(x) with its intercept */
    double sum, size, quadratic;   /* of b, of |b|, and b' K b */
} solution_t;

static solution_t examine(naive_kernel_t kernel, table_t table, const lc_model_t *model)
{
    solution_t found = {table, coefficients_of(model, 0, table.rows),
                        .values = zeros(table.rows, sizeof(double))};
    const double intercept = array_of(model, "intercepts").at[0];
    for (int64_t i = 0; i < table.rows; i++) {
        const double product =
            expansion_at(kernel, table, found.coefficients, table.x + i * table.columns);
        found.values[i] = product + intercept;
        found.sum += found.coefficients[i];
        found.size += fabs(found.coefficients[i]);
        found.quadratic += found.coefficients[i] * product;
    }
    return found;
}

static double weight_of(table_t table, int64_t row)
{
    return table.weights ? table.weights[row] : 1;
}

/* A multiplier in [0, bound] is 0 where its constraint has room, and at its bound where that fails.
 */
static void check_slackness(double multiplier, double bound, double room)
{
    assert_true(multiplier >= 0 && multiplier <= bound * (1 + 1e-9));
    if (multiplier > 0)
        NEAR(fmax(room, 0), 0, KKT);
    if (multiplier < bound * (1 - 1e-9))
        NEAR(fmin(room, 0), 0, KKT);
}

static solution_t check_classifier(naive_kernel_t kernel, table_t table, double c,
                                   const lc_model_t *model)
{
    const solution_t found = examine(kernel, table, model);
    for (int64_t i = 0; i < table.rows; i++) {
        const double sign = table.y[i] ? 1 : -1;
        check_slackness(sign * found.coefficients[i], c * weight_of(table, i),
                        sign * found.values[i] - 1);
    }
    NEAR(found.sum / found.size, 0, 1e-12);
    return found;
}

TEST(c_svc_is_optimal_with_every_kernel)
{
    for (int k = 0; k < KERNEL_COUNT; k++)
        for (int thin = 0; thin < 2; thin++) {
            const table_t table =
                weighted(thinned(blobs(thin ? 900 : 150, 20, 2, 2), thin ? 0.15 : 1));
            const lc_model_t *model =
                converge(sparse(table), text("svm C=3 %s", kernel_options(kernels[k])));
            const solution_t found = check_classifier(kernels[k], table, 3, model);
            double primal = found.quadratic / 2;
            for (int64_t i = 0; i < table.rows; i++)
                primal +=
                    3 * table.weights[i] * fmax(0, 1 - (table.y[i] ? 1 : -1) * found.values[i]);
            const double dual = found.size - found.quadratic / 2;
            NEAR(lc_model_objective(model) / dual, -1, 1e-6);
            NEAR(lc_model_gap(model), primal / dual - 1, 1e-5);
            if (k < DEFINITE_COUNT)
                NEAR(array_of(model, "margin").at[0] * sqrt(found.quadratic), 1, 1e-5);
        }
}

TEST(shrinking_and_a_small_cache_reach_the_same_optimum)
{
    const table_t low = blobs(2500, 3, 2, 1.5), high = blobs(1300, 120, 2, 3);
    const naive_kernel_t wide = {GAUSSIAN, 0.004, 0, 0};
    check_classifier(kernels[0], low, 30, converge(dense(low), "svm C=30 gamma=0.15 threads=3"));
    const char *const options[] = {"", "memory_mb=3", "memory_mb=4 precision=f64 threads=1"};
    for (int i = 0; i < COUNT(options); i++)
        check_classifier(wide, high, 5,
                         converge(narrow(high), text("svm C=5 gamma=0.004 %s", options[i])));
}

TEST(rows_that_are_mirrored_from_the_cache_reach_the_same_optimum)
{
    const table_t table = blobs(700, 400, 2, 3);
    check_classifier((naive_kernel_t){GAUSSIAN, 0.002, 0, 0}, table, 2,
                     converge(dense(table), "svm C=2 gamma=0.002"));
}

TEST(a_large_c_gets_double_precision)
{
    const table_t table = blobs(500, 2, 2, 2);
    check_classifier(kernels[0], table, 3000, converge(narrow(table), "svm C=3000 gamma=0.15"));
}

TEST(the_hard_margin_has_its_closed_form_or_is_refused)
{
    const table_t line = table_of(4, 1, (double[]){0, 1, 1.5, 4}, (int64_t[]){0, 0, 1, 1});
    const lc_model_t *model = converge(dense(line), "svm kernel=linear C=inf");
    NEAR(array_of(model, "margin").at[0], 0.25, 1e-3);
    NEAR(array_of(model, "weights").at[0], 4, 1e-2);
    NEAR(output_of(model, dense(line), LC_OUTPUT_DISTANCES).at[3], 2.75, 1e-2);
    assert_memory_equal(array_of(model, "support").at, ((double[]){1, 2}), 2 * sizeof(double));
    assert_memory_equal(array_of(model, "support_vectors").at, ((double[]){1, 1.5}),
                        2 * sizeof(double));

    /* The margin is a millionth of the rows' size, so rounding error exceeds `tol`. */
    const lc_dataset_t *thin = dense(table_of(
        4, 2, (double[]){-2000, 0, 2000, 0, -1000, 1e-3, 1000, 1e-3}, (int64_t[]){0, 0, 1, 1}));
    NEAR(array_of(fit(thin, "svm kernel=linear C=inf"), "margin").at[0], 5e-4, 2e-5);

    const table_t noise = blobs(400, 8, 2, 0);
    check_classifier(kernels[0], noise, INFINITY, converge(dense(noise), "svm C=inf gamma=0.15"));
    FAILS(try_fit(dense(noise), "svm C=inf kernel=linear"), LC_ERROR_DATA, "cannot be separated");
    FAILS(try_fit(dense(table_of(4, 1, (double[]){0, 0, -1, 1}, (int64_t[]){0, 1, 0, 1})),
                  "svm C=inf kernel=linear"),
          LC_ERROR_DATA, "cannot be separated");
    FAILS(try_fit(dense(table_of(2, 1, (double[]){1, 1}, (int64_t[]){0, 1})), "svm C=inf"),
          LC_ERROR_DATA, "cannot be separated");
}

TEST(nu_svc_is_c_svc_for_the_c_that_it_implies)
{
    for (int64_t rows = 100; rows <= 800; rows *= 8) {
        const table_t table = weighted(blobs(rows, 4, 2, 2));
        const lc_model_t *model = converge(dense(table), "svm nu=0.6 gamma=0.15 tol=1e-5");
        double weight = 0;
        for (int64_t i = 0; i < rows; i++)
            weight += table.weights[i];
        check_classifier(kernels[0], table, examine(kernels[0], table, model).size / (0.6 * weight),
                         model);
    }
    const table_t uneven = table_of(4, 1, (double[]){0, 1, 2, 3}, (int64_t[]){0, 0, 0, 1});
    converge(dense(uneven), "svm nu=0.5");
    FAILS(try_fit(dense(uneven), "svm nu=0.51"), LC_ERROR_OPTION, "infeasible");
    FAILS(try_fit(dense(uneven), "svm nu=0.5 C=2"), LC_ERROR_OPTION, "C applies only without nu");
    FAILS(try_fit(dense(blobs(60, 2, 2, 0)), "svm nu=0.1 kernel=linear"), LC_ERROR_DATA,
          "the margin is zero");
}

static void check_tube(solution_t found, double c, double epsilon)
{
    for (int64_t i = 0; i < found.table.rows; i++) {
        const double miss = found.table.targets[i] - found.values[i],
                     bound = c * weight_of(found.table, i);
        check_slackness(fmax(found.coefficients[i], 0), bound, epsilon - miss);
        check_slackness(fmax(-found.coefficients[i], 0), bound, epsilon + miss);
    }
    NEAR(found.sum / found.size, 0, 1e-12);
}

TEST(both_forms_of_svr_are_optimal)
{
    for (int k = 0; k < DEFINITE_COUNT; k++)
        for (int64_t rows = 60; rows <= 900; rows *= 15) {
            const table_t table = with_targets(blobs(rows, 3, 1, 0), 1), some = weighted(table);
            const char *options = kernel_options(kernels[k]);
            check_tube(examine(kernels[k], some,
                               converge(dense(some), text("svr C=2 epsilon=0.2 %s", options))),
                       2, 0.2);

            const solution_t found =
                examine(kernels[k], table,
                        converge(dense(table), text("svr C=2 nu=0.3 tol=1e-4 %s", options)));
            double epsilon = INFINITY;
            for (int64_t i = 0; i < rows; i++)
                if (found.coefficients[i] != 0)
                    epsilon = fmin(epsilon, fabs(table.targets[i] - found.values[i]));
            check_tube(found, 2, epsilon);
            NEAR(found.size, 2 * 0.3 * (double)rows, 1e-8);
        }
}

TEST(a_block_holds_both_copies_of_a_long_sparse_row)
{
    const table_t table = with_targets(thinned(blobs(5, 200, 1, 0), 0.01), 1);
    for (int j = 0; j < 60; j++)
        table.x[j] = 0.1;
    check_tube(
        examine(kernels[0], table, converge(sparse(table), "svr gamma=0.15 C=1 epsilon=0.1")), 1,
        0.1);
}

TEST(the_linear_kernel_does_not_mind_an_offset)
{
    const table_t table = blobs(200, 3, 2, 30), moved = table_of(200, 3, table.x, table.y);
    for (int i = 0; i < 600; i += 3)
        moved.x[i] += 1.7e9;
    const char *const recipes[] = {"svm kernel=linear tol=1e-6",
                                   "svm kernel=linear tol=1e-6 C=inf"};
    for (int i = 0; i < COUNT(recipes); i++)
        NEAR(largest_difference(scores_of(converge(dense(moved), recipes[i]), dense(moved)),
                                scores_of(converge(dense(table), recipes[i]), dense(table))),
             0, 1e-4);
}

TEST(svr_with_no_support_vector_predicts_the_middle)
{
    table_t table = blobs(3, 2, 1, 0);
    table.targets = (double[]){1, 2, 1.2};
    table.width = 1;
    const lc_model_t *model = converge(dense(table), "svr epsilon=5");
    assert_int_equal(array_of(model, "support").columns, 0);
    NEAR(output_of(model, dense(table), LC_OUTPUT_PREDICTION).at[2], 1.5, 1e-12);
}

TEST(the_one_class_svm_is_optimal_and_needs_no_labels)
{
    const table_t table = blobs(700, 3, 2, 3);
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_borrow_dense(table.x, LC_F64, LC_ROW_MAJOR, 700, 3, 0, &dataset, &error));
    const lc_model_t *model = converge(keep_dataset(dataset), "one-class nu=0.1 gamma=0.15");
    const solution_t found = examine(kernels[0], table, model);
    for (int64_t i = 0; i < table.rows; i++)
        check_slackness(found.coefficients[i], 1, found.values[i]);
    NEAR(found.sum, 70, 1e-9);
    const array_t scores =
        output_of(converge(dataset, "one-class nu=0.01 gamma=2"), dataset, LC_OUTPUT_SCORES);
    int outside = 0;
    for (int64_t i = 0; i < table.rows; i++)
        outside += scores.at[i] <= 0;
    assert_in_range(outside, 0, 7);
    const array_t far = output_of(model, dense(table_of(1, 3, (double[]){50, 50, 50}, nullptr)),
                                  LC_OUTPUT_PREDICTION);
    assert_string_equal(lc_model_class_name(model, (int32_t)far.at[0]), "-1");
    NEAR(lc_model_gap(converge(dataset, "one-class nu=1e-6")), 0, 0.05);
    assert_true(isfinite(array_of(converge(dataset, "one-class nu=1"), "intercepts").at[0]));
}

TEST(support_numbers_name_the_original_rows)
{
    table_t table = blobs(90, 2, 3, 2);
    table.weights = zeros(90, sizeof(double));
    for (int i = 0; i < 90; i++)
        table.weights[i] = i % 3 > 0 && i % 4 > 0;
    const lc_model_t *model = converge(dense(table), "svm scale=standard");
    const array_t support = array_of(model, "support"),
                  vectors = array_of(model, "support_vectors");
    for (int64_t i = 0; i < support.columns; i++) {
        assert_true(table.weights[(int)support.at[i]] > 0);
        assert_memory_equal(vectors.at + 2 * i, table.x + 2 * (int64_t)support.at[i],
                            2 * sizeof(double));
    }
}

TEST(a_warm_start_shortens_the_way_to_the_same_optimum)
{
    const table_t classes = blobs(600, 4, 3, 2), numbers = with_targets(classes, 1);
    const char *const pairs[][2] = {
        {"svm C=10", "svm C=10.2"},     {"svm C=10.2", "svm C=10"},
        {"svm nu=0.6", "svm nu=0.602"}, {"svr C=5", "svr C=5.1"},
        {"svr nu=0.4", "svr nu=0.402"}, {"one-class", "one-class nu=0.501"}};
    for (int i = 0; i < COUNT(pairs); i++) {
        const lc_dataset_t *dataset =
            dense(strncmp(pairs[i][0], "svr", 3) == 0 ? numbers : classes);
        lc_params_t *params = params_of(pairs[i][1]);
        const lc_model_t *cold = fit_with(dataset, params);
        lc_params_borrow_warm_start(params, converge(dataset, pairs[i][0]));
        const lc_model_t *warm = fit_with(dataset, params);
        NEAR(largest_difference(output_of(warm, dataset, LC_OUTPUT_MARGINS),
                                output_of(cold, dataset, LC_OUTPUT_MARGINS)),
             0, 1e-2);
        assert_true(lc_model_iterations(warm) < lc_model_iterations(cold));
    }
    lc_params_t *params = params_of("svm gamma=0.15");
    const table_t other = blobs(200, 4, 2, 1);
    lc_params_borrow_warm_start(params, converge(dense(blobs(300, 4, 2, 1)), "svm C=7"));
    check_classifier(kernels[0], other, 1, fit_with(dense(other), params));
}

TEST(badly_scaled_polynomials_end_honestly)
{
    const lc_dataset_t *pair =
        dense(table_of(2, 2, (double[]){1, 99999, 2, 99999}, (int64_t[]){0, 1}));
    const array_t scores = scores_of(converge(pair, "svm kernel=poly degree=2 gamma=0.5"), pair);
    NEAR(scores.at[0], -1, 1e-3);
    NEAR(scores.at[1], 1, 1e-3);

    const table_t table = blobs(150, 4, 3, 1);
    for (int i = 0; i < 600; i++)
        table.x[i] = fmin(8, fmax(0, round(10 * (4 + table.x[i])) / 10));
    const lc_model_t *model = fit(dense(table), "svm kernel=poly degree=7 gamma=4000");
    assert_true(strcmp(lc_model_stop_reason(model), "converged") != 0 ||
                metric_of(model, dense(table), "accuracy") == 1);
}

/* SMO alone does not get near these optima in its 20 million steps. */
TEST(columns_in_very_different_units_reach_the_optimum)
{
    for (int64_t rows = 100; rows <= 600; rows += 500) { /* within one block, and beyond */
        const table_t table = blobs(rows, 3, 2, 1);
        for (int64_t i = 0; i < rows; i++)
            table.x[3 * i] *= 2e4;
        const lc_model_t *model = converge(dense(table), "svm kernel=linear max_iter=1e6");
        const lc_model_t *primal = converge(dense(table), "linear-svm loss=hinge");
        NEAR(lc_model_objective(model) / lc_model_objective(primal), -1, 2e-4);
        NEAR(lc_model_gap(converge(dense(table), "svm kernel=linear nu=0.9 max_iter=1e6")), 0,
             1e-2);
        const lc_dataset_t *amounts = dense(suited(table, "svr"));
        NEAR(lc_model_gap(converge(amounts, "svr kernel=linear max_iter=1e6")), 0, 1e-3);
    }
}

TEST(the_linear_kernel_stalls_if_rounding_hides_the_small_columns)
{
    const table_t table = blobs(100, 3, 2, 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[3 * i] *= 1e8;
    assert_string_equal(lc_model_stop_reason(fit(dense(table), "svm kernel=linear")), "stalled");
    assert_string_equal(lc_model_stop_reason(fit(dense(suited(table, "svr")), "svr kernel=linear")),
                        "stalled");
}

static table_t transform_targets(table_t table, double factor, double offset)
{
    const double *targets = table.targets;
    table.targets = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = factor * (targets[i] + offset);
    return table;
}

static double get_option(const lc_model_t *model, const char *name)
{
    return strtod(lc_params_describe(lc_model_params(model), name, LC_FIELD_VALUE), nullptr);
}

TEST(svr_defaults_do_not_depend_on_the_units_of_the_target)
{
    const table_t table = weighted(with_targets(blobs(300, 3, 1, 0), 1));
    const char *const recipes[] = {"svr", "svr nu=0.5", "svr landmarks=60"};
    const double factors[] = {1e-6, 1e9};
    for (int r = 0; r < COUNT(recipes); r++) {
        const double expected = metric_of(converge(dense(table), recipes[r]), dense(table), "r2");
        assert_true(expected > 0.7);
        for (int f = 0; f < COUNT(factors); f++) {
            const lc_dataset_t *scaled = dense(transform_targets(table, factors[f], 1000));
            NEAR(metric_of(converge(scaled, recipes[r]), scaled, "r2"), expected, 0.01);
        }
    }
}

TEST(the_default_svr_tolerance_suits_an_explicit_c_in_any_units)
{
    const table_t table = with_targets(blobs(300, 3, 1, 0), 1);
    const double optimum =
        lc_model_objective(converge(dense(table), "svr C=4 epsilon=0.1 tol=1e-9"));
    const double factors[] = {1e-6, 1e9, 1e15};
    for (int f = 0; f < COUNT(factors); f++) {
        const double factor = factors[f];
        const lc_model_t *model = converge(dense(transform_targets(table, factor, 0)),
                                           text("svr C=%g epsilon=%g", 4 * factor, 0.1 * factor));
        NEAR(lc_model_objective(model) / (factor * factor * optimum), 1, 1e-4);
    }
}

TEST(svr_records_the_values_that_it_used)
{
    table_t table = blobs(40, 2, 2, 3);
    table.width = 1;
    table.targets = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = table.y[i] ? 6000 : 4000; /* a standard deviation of 1,000 */
    const lc_model_t *model = reloaded(converge(dense(table), "svr"));
    NEAR(get_option(model, "C"), 1024, 0);
    NEAR(get_option(model, "epsilon"), 128, 0);
    NEAR(get_option(model, "tol"), 1.024, 1e-15);
    assert_true(same_bytes(fit_with(dense(table), lc_model_params(model)), model));
    NEAR(get_option(converge(dense(table), "svr C=3"), "C"), 3, 0);
    NEAR(get_option(converge(dense(table), "svr landmarks=9"), "C"), 1, 0);
    NEAR(get_option(converge(dense(transform_targets(table, 0, 0)), "svr"), "C"), 1, 0);
    OK(try_fit(dense(table), "svr nu=0.5 epsilon=0.1"));
    FAILS(try_fit(dense(table), "svr nu=0.5 epsilon=0.2"), LC_ERROR_OPTION, "without nu");
}

TEST(outliers_do_not_set_the_scale_of_svr)
{
    const table_t clean = with_targets(blobs(300, 3, 1, 0), 1);
    const table_t corrupted = transform_targets(clean, 1, 0);
    for (int64_t i = 0; i < corrupted.rows; i += 30)
        corrupted.targets[i] = i % 60 ? 1e3 : -1e6;
    assert_true(metric_of(converge(dense(corrupted), "svr"), dense(clean), "r2") > 0.7);
}

RUN(CASE(columns_in_very_different_units_reach_the_optimum),
    CASE(the_linear_kernel_stalls_if_rounding_hides_the_small_columns),
    CASE(c_svc_is_optimal_with_every_kernel),
    CASE(shrinking_and_a_small_cache_reach_the_same_optimum),
    CASE(rows_that_are_mirrored_from_the_cache_reach_the_same_optimum),
    CASE(a_large_c_gets_double_precision), CASE(the_hard_margin_has_its_closed_form_or_is_refused),
    CASE(nu_svc_is_c_svc_for_the_c_that_it_implies), CASE(both_forms_of_svr_are_optimal),
    CASE(a_block_holds_both_copies_of_a_long_sparse_row),
    CASE(the_linear_kernel_does_not_mind_an_offset),
    CASE(svr_with_no_support_vector_predicts_the_middle),
    CASE(the_one_class_svm_is_optimal_and_needs_no_labels),
    CASE(support_numbers_name_the_original_rows),
    CASE(a_warm_start_shortens_the_way_to_the_same_optimum),
    CASE(badly_scaled_polynomials_end_honestly),
    CASE(svr_defaults_do_not_depend_on_the_units_of_the_target),
    CASE(the_default_svr_tolerance_suits_an_explicit_c_in_any_units),
    CASE(svr_records_the_values_that_it_used), CASE(outliers_do_not_set_the_scale_of_svr))
