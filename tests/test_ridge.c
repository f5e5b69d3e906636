/* Ridge and kernel ridge, against their optimality conditions and against refitting. */
#include "naive_kernel.h"

static array_t predictions(const lc_model_t *model, table_t table)
{
    return output_of(model, dense(table), LC_OUTPUT_PREDICTION);
}

/* At the optimum alpha a = s (y - f). What is left of that, squared, is the duality gap. */
static void check_dual(naive_kernel_t kernel, table_t table, double alpha, const lc_model_t *model,
                       double tolerance)
{
    const array_t intercepts = array_of(model, "intercepts");
    double objective = 0, gap = 0;
    for (int32_t k = 0; k < table.width; k++) {
        const double *a = coefficients_of(model, k, table.rows);
        double sum = 0;
        for (int64_t i = 0; i < table.rows; i++) {
            const double product = expansion_at(kernel, table, a, table.x + i * table.columns),
                         s = table.weights[i];
            const double miss = table.targets[i * table.width + k] - product - intercepts.at[k];
            objective += s * miss * miss + alpha * a[i] * product;
            gap += s * pow(miss - alpha * a[i] / s, 2);
            sum += a[i];
        }
        NEAR(intercepts.at[k] == 0 ? 0 : sum, 0, 1e-8);
    }
    NEAR(gap / objective, 0, tolerance);
    NEAR(lc_model_objective(model) / objective, 1, 1e-5);
}

TEST(kernel_ridge_is_optimal_by_every_route)
{
    const table_t table = weighted(with_targets(blobs(330, 6, 1, 0), 3));
    for (int k = 0; k < KERNEL_COUNT; k++)
        for (int intercept = 0; intercept < 2 && kernels[k].shape != LINEAR; intercept++) {
            const char *recipe = text("kernel-ridge alpha=0.05 fit_intercept=%d %s", intercept,
                                      kernel_options(kernels[k]));
            const lc_model_t *direct = converge(dense(table), recipe);
            check_dual(kernels[k], table, 0.05, direct, 1e-18);
            assert_int_equal(array_of(direct, "intercepts").at[0] != 0, intercept);
            if (k < DEFINITE_COUNT)
                check_dual(kernels[k], table, 0.05,
                           converge(dense(table), text("%s solver=cg", recipe)), 2e-6);
        }
}

TEST(iterations_keep_or_recompute_tiles_as_memory_allows)
{
    const table_t table = weighted(with_targets(thinned(blobs(1300, 20, 1, 0), 0.2), 1));
    const char *const options[] = {"solver=cg threads=3", "memory_mb=3", "solver=cg precision=f64"};
    for (int i = 0; i < COUNT(options); i++) {
        const char *recipe = text("kernel-ridge alpha=0.5 gamma=0.15 %s", options[i]);
        check_dual(kernels[0], table, 0.5, converge(i % 2 ? dense(table) : sparse(table), recipe),
                   2e-6);
    }
    check_dual(kernels[0], table, 1e-7,
               converge(dense(table), "kernel-ridge alpha=1e-7 gamma=0.15"), 1e-3);
    FAILS(try_fit(dense(table), "kernel-ridge alpha=auto memory_mb=30"), LC_ERROR_MEMORY,
          "leave-one-out needs memory_mb of at least");
    FAILS(try_fit(dense(table), "kernel-ridge alpha=0 memory_mb=30"), LC_ERROR_MEMORY,
          "singular needs memory_mb of at least");
    const naive_kernel_t sigmoid = kernels[KERNEL_COUNT - 1];
    check_dual(sigmoid, table, 0.05,
               converge(dense(table),
                        text("kernel-ridge alpha=0.05 memory_mb=30 %s", kernel_options(sigmoid))),
               1e-18);
}

/* At the optimum alpha w = X' s (y - f), and with an intercept s (y - f) sums to zero. */
static void check_primal(table_t table, double alpha, bool intercept, const lc_model_t *model)
{
    const array_t w = array_of(model, "weights"), f = predictions(model, table);
    double objective = 0;
    for (int32_t k = 0; k < table.width; k++)
        for (int64_t j = 0; j < table.columns + intercept; j++) {
            const double weight = j < table.columns ? w.at[k * table.columns + j] : 0;
            double slope = alpha * weight;
            objective += alpha * weight * weight;
            for (int64_t i = 0; i < table.rows; i++) {
                const double miss = table.targets[i * table.width + k] - f.at[i * table.width + k];
                slope -= table.weights[i] * miss *
                         (j < table.columns ? table.x[i * table.columns + j] : 1);
                objective += j == 0 ? table.weights[i] * miss * miss : 0;
            }
            NEAR(slope, 0, 1e-5);
        }
    NEAR(lc_model_objective(model) / objective, 1, 1e-7);
}

TEST(primal_ridge_is_optimal_whether_tall_or_wide)
{
    const char *const recipes[] = {"ridge", "ridge solver=cg tol=1e-15", "ridge solver=cholesky",
                                   "kernel-ridge kernel=linear"};
    for (int64_t columns = 8; columns <= 200; columns *= 25) {
        const table_t table = weighted(with_targets(thinned(blobs(70, columns, 1, 0), 0.1), 2));
        for (int64_t i = 0; i < table.rows; i++)
            table.x[i * columns + 1] = 40 + normal();
        for (int r = 0; r < COUNT(recipes); r++)
            for (int intercept = 0; intercept < 2; intercept++) {
                const char *recipe = text("%s alpha=0.7 fit_intercept=%d", recipes[r], intercept);
                check_primal(table, 0.7, intercept, converge(dense(table), recipe));
                check_primal(table, 0.7, intercept, converge(sparse(table), recipe));
            }
    }
}

TEST(a_sample_preconditions_tall_data_with_rare_and_repeated_columns)
{
    const table_t table = weighted(with_targets(blobs(25000, 12, 1, 0), 2));
    for (int64_t i = 0; i < table.rows; i++) {
        double *x = table.x + 12 * i;
        x[1] = x[0] + 0.01 * x[1];
        x[2] = x[3] = i % 9000 == 5 ? 30 : 0;
        x[4] += 100;
    }
    const char *const recipes[] = {"ridge", "ridge fit_intercept=false", "ridge alpha=1e-9"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const lc_dataset_t *dataset = narrow(table);
        const lc_model_t *exact = converge(dataset, text("%s solver=cholesky", recipes[r]));
        const lc_model_t *iterated = converge(dataset, text("%s solver=cg", recipes[r]));
        NEAR(metric_of(iterated, dataset, "rmse") / metric_of(exact, dataset, "rmse"), 1, 1e-5);
        NEAR(lc_model_objective(iterated) / lc_model_objective(exact), 1, 1e-5);
        assert_true(lc_model_iterations(iterated) < 12);
    }
}

TEST(a_singular_system_gets_the_solution_of_least_norm)
{
    table_t twins = table_of(3, 2, (double[]){1, 1, 1, 1, 2, 2}, nullptr);
    twins.targets = (double[]){0, 2, 5};
    twins.width = 1;
    const char *const recipes[] = {"kernel-ridge alpha=0 fit_intercept=false",
                                   "kernel-ridge alpha=0 fit_intercept=true", "ridge alpha=0"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *model = converge(dense(twins), recipes[i]);
        NEAR(largest_difference(predictions(model, twins), (array_t){3, 1, (double[]){1, 1, 5}}), 0,
             1e-9);
        NEAR(lc_model_objective(model), 2, 1e-9);
    }
    assert_string_equal(lc_model_stop_reason(fit(dense(twins), "kernel-ridge alpha=1e-30")),
                        "stalled");
    NEAR(largest_difference(array_of(fit(dense(twins), "ridge alpha=0"), "weights"),
                            (array_t){1, 2, (double[]){2, 2}}),
         0, 1e-9);
}

TEST(one_huge_column_does_not_drown_the_others)
{
    const char *const recipes[] = {"ridge", "ridge alpha=0", "ridge alpha=auto"};
    for (int64_t columns = 6; columns <= 90; columns *= 15)
        for (int twin = 0; twin < 2; twin++) {
            const table_t table = with_targets(blobs(60, columns, 1, 0), 1);
            for (int64_t i = 0; i < table.rows; i++) {
                double *x = table.x + i * columns;
                table.targets[i] = x[2] + x[3] + x[0] + 0.01 * normal();
                x[0] *= 1e8;
                x[1] = twin ? x[0] : x[1];
            }
            for (int r = 0; r < COUNT(recipes) - (columns > 60); r++)
                NEAR(metric_of(converge(dense(table), recipes[r]), dense(table), "rmse"), 0, 0.05);
        }
}

TEST(a_large_mean_does_not_loosen_the_iterations)
{
    const table_t table = with_targets(blobs(700, 3, 1, 0), 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] += 1e4;
    NEAR(largest_difference(
             predictions(converge(dense(table), "kernel-ridge solver=cg"), table),
             predictions(converge(dense(table), "kernel-ridge solver=cholesky"), table)),
         0, 1e-2);
}

static double error_by_refitting(table_t table, const char *recipe, double alpha)
{
    double sum = 0;
    for (int64_t i = 0; i < table.rows; i++) {
        const double weight = table.weights[i];
        table.weights[i] = 0;
        const array_t f =
            predictions(fit(dense(table), text("%s alpha=%.17g", recipe, alpha)), table);
        table.weights[i] = weight;
        for (int32_t k = 0; k < table.width; k++)
            sum += weight * pow(table.targets[i * table.width + k] - f.at[i * table.width + k], 2);
    }
    return sum;
}

TEST(leave_one_out_picks_the_alpha_that_refitting_would)
{
    const char *const recipes[] = {"kernel-ridge gamma=0.1 fit_intercept=false",
                                   "kernel-ridge gamma=0.1 fit_intercept=true", "ridge",
                                   "ridge fit_intercept=false"};
    for (int r = 0; r < COUNT(recipes); r++)
        for (int64_t columns = 4; columns <= (r == 2 ? 40 : 4); columns *= 10) {
            const table_t table = weighted(with_targets(blobs(30, columns, 1, 0), 2));
            const lc_model_t *model = converge(dense(table), text("%s alpha=auto", recipes[r]));
            const double alpha = array_of(model, "alpha").at[0],
                         least = error_by_refitting(table, recipes[r], alpha);
            for (int step = -4; step <= 4; step++)
                assert_true(error_by_refitting(table, recipes[r], alpha * pow(10, step / 4.0)) >=
                            least * (1 - 1e-3));
            NEAR(largest_difference(
                     predictions(model, table),
                     predictions(fit(dense(table), text("%s alpha=%.17g", recipes[r], alpha)),
                                 table)),
                 0, 1e-8);
        }
}

static void check_certificate(const lc_model_t *model, const char *expected_plan)
{
    assert_string_equal(lc_model_plan(model), expected_plan);
    assert_true(lc_model_gap_bound(model) <= 1e-4);
}

TEST(tall_rows_with_an_offset_column_are_certified)
{
    const table_t table = weighted(with_targets(blobs(3000, 7, 1, 0), 3));
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * table.columns + 1] += 1e3;
    const lc_model_t *model = converge(dense(table), "ridge alpha=0.7 threads=3");
    check_primal(table, 0.7, true, model);
    check_certificate(model, "cholesky");
}

TEST(cg_falls_back_to_cholesky_on_correlated_columns)
{
    const table_t table = with_targets(blobs(1300, 1100, 1, 0), 1);
    check_certificate(converge(narrow(table), "ridge alpha=1000"), "cg");
    for (int64_t i = 0; i < table.rows; i++)
        for (int64_t j = 1; j < table.columns; j++)
            table.x[i * table.columns + j] += table.x[i * table.columns + j - 1];
    const lc_dataset_t *dataset = narrow(table);
    const lc_model_t *model = converge(dataset, "ridge");
    check_certificate(model, "cg+cholesky");
    NEAR(lc_model_objective(model) / lc_model_objective(fit(dataset, "ridge solver=cholesky")), 1,
         1e-9);
}

TEST(gap_bound_covers_the_excess_of_an_unfinished_fit)
{
    const table_t table = weighted(with_targets(blobs(200, 40, 1, 0), 2));
    const double minimum = lc_model_objective(converge(dense(table), "ridge alpha=50"));
    for (int max_iter = 1; max_iter <= 3; max_iter++) {
        const lc_model_t *model =
            fit(dense(table), text("ridge alpha=50 solver=cg max_iter=%d", max_iter));
        const double excess = 1 - minimum / lc_model_objective(model);
        assert_true(excess > 0 && excess <= lc_model_gap_bound(model));
        assert_int_equal(lc_model_iterations(model), max_iter);
    }
    check_certificate(converge(dense(table), "kernel-ridge solver=cholesky"), "cholesky");
}

TEST(each_target_takes_its_own_alpha)
{
    const char *const recipes[] = {
        "ridge",        "ridge solver=cg tol=1e-14",        "ridge positive=true tol=1e-14",
        "kernel-ridge", "kernel-ridge solver=cg tol=1e-14", "kernel-ridge landmarks=20 tol=1e-14"};
    const double alphas[] = {0.1, 30, 30, 2};
    for (int64_t columns = 5; columns <= 100; columns *= 20) {
        const table_t table = weighted(with_targets(blobs(60, columns, 1, 0), COUNT(alphas)));
        for (int r = 0; r < COUNT(recipes); r++) {
            const array_t actual =
                predictions(fit(dense(table), text("%s alpha=0.1,30,30,2", recipes[r])), table);
            for (int k = 0; k < COUNT(alphas); k++) {
                const array_t expected = predictions(
                    fit(dense(table), text("%s alpha=%g", recipes[r], alphas[k])), table);
                for (int64_t at = k; at < table.rows * table.width; at += table.width)
                    NEAR(actual.at[at], expected.at[at], 1e-5);
            }
        }
        FAILS(try_fit(dense(table), "ridge alpha=1,2"), LC_ERROR_OPTION,
              "alpha has 2 values; expected one value, or one for each target (4)");
    }
}

/* At the optimum the gradient is zero for a positive weight, and at least zero for the others. */
TEST(positive_weights_satisfy_the_kkt_conditions)
{
    const table_t table = weighted(with_targets(blobs(80, 12, 1, 0), 2));
    for (int alpha = 0; alpha < 2; alpha++) {
        const lc_model_t *model =
            converge(dense(table), text("ridge positive=true tol=1e-12 alpha=%d", alpha));
        const array_t w = array_of(model, "weights");
        const array_t f = predictions(model, table);
        int zero_count = 0;
        for (int64_t at = 0; at < table.width * table.columns; at++) {
            double gradient = alpha * w.at[at];
            for (int64_t i = 0; i < table.rows; i++) {
                const int64_t cell = i * table.width + at / table.columns;
                gradient += table.weights[i] * (f.at[cell] - table.targets[cell]) *
                            table.x[i * table.columns + at % table.columns];
            }
            NEAR(fmin(w.at[at], gradient), 0, 1e-4);
            assert_true(w.at[at] >= 0);
            zero_count += w.at[at] == 0;
        }
        assert_true(zero_count > 0);
    }
    FAILS(try_fit(dense(table), "ridge positive=true alpha=auto"), LC_ERROR_OPTION, "not auto");
}

TEST(classifying_is_regression_on_plus_and_minus_one)
{
    const table_t classes = blobs(60, 3, 3, 2);
    table_t numbers = with_targets(classes, 3);
    for (int64_t i = 0; i < 180; i++)
        numbers.targets[i] = classes.y[i / 3] == i % 3 ? 1 : -1;
    const char *const kinds[] = {"ridge", "ridge positive=true", "kernel-ridge"};
    for (int i = 0; i < COUNT(kinds); i++)
        NEAR(largest_difference(scores_of(fit(dense(classes), kinds[i]), dense(classes)),
                                predictions(fit(dense(numbers), kinds[i]), numbers)),
             0, 0);
}

TEST(integers_in_a_file_are_classes_only_if_there_are_two)
{
    const lc_dataset_t *two = read_path(file_of("-1 1:1\n1 1:2\n"), ""),
                       *amounts = read_path(file_of("10 1:1\n25 1:2\n31 1:3\n"), "");
    assert_int_equal(lc_model_class_count(fit(two, "ridge")), 2);
    assert_int_equal(lc_model_class_count(fit(two, "ridge task=regress")), 0);
    assert_int_equal(lc_model_class_count(fit(amounts, "ridge")), 0);
    assert_int_equal(lc_model_class_count(fit(amounts, "ridge task=classify")), 3);
    FAILS(try_fit(amounts, "ridge class_weight=balanced"), LC_ERROR_OPTION,
          "only to classification");
    FAILS(try_fit(read_path(file_of("a 1:1\nb 1:2\n"), ""), "svr"), LC_ERROR_DATA,
          "regression needs numbers");
}

TEST(regression_metrics_match_a_worked_example)
{
    const lc_model_t *identity = fit(read_path(file_of("0.5 1:0.5\n2 1:2\n"), ""), "ridge alpha=0");
    const lc_dataset_t *dataset = read_path(file_of("1 1:1\n2 1:3\n6 1:4\n"), "");
    NEAR(metric_of(identity, dataset, "rmse"), sqrt(5.0 / 3), 1e-12);
    NEAR(metric_of(identity, dataset, "mae"), 1, 1e-12);
    NEAR(metric_of(identity, dataset, "r2"), 1 - 5.0 / 14, 1e-12);
}

TEST(consecutive_integers_are_regressed_in_a_file_and_classified_as_labels)
{
    const table_t table = blobs(200, 1, 5, 0);
    const char *path = scratch_path("grades.svm");
    FILE *file = create_file(path);
    for (int64_t i = 0; i < table.rows; i++)
        fprintf(file, "%d 1:%d\n", 18 + (int)table.y[i], (int)table.y[i]);
    fclose(file);
    const lc_dataset_t *dataset = read_path(path, "");
    const char *const kinds[] = {"ridge", "kernel-ridge"};
    for (int i = 0; i < COUNT(kinds); i++) {
        assert_true(metric_of(fit(dataset, kinds[i]), dataset, "r2") > 0.99);
        assert_int_equal(lc_model_class_count(fit(dataset, text("%s task=classify", kinds[i]))), 5);
        assert_int_equal(lc_model_class_count(fit(dense(table), kinds[i])), 5);
    }
}

static table_t make_linear_gram(table_t table)
{
    table_t gram = table;
    gram.columns = table.rows;
    gram.x = zeros(table.rows * table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        for (int64_t k = 0; k < table.rows; k++)
            for (int64_t j = 0; j < table.columns; j++)
                gram.x[i * table.rows + k] +=
                    table.x[i * table.columns + j] * table.x[k * table.columns + j];
    return gram;
}

TEST(an_offset_in_the_target_shifts_kernel_ridge_predictions_by_default)
{
    static constexpr double OFFSET = 1013;
    const char *const options[] = {"",
                                   "solver=cg",
                                   "alpha=auto",
                                   "alpha=0",
                                   "landmarks=30",
                                   "kernel=linear",
                                   "kernel=sigmoid",
                                   "kernel=sigmoid alpha=auto",
                                   "kernel=precomputed",
                                   "kernel=precomputed alpha=auto"};
    for (int i = 0; i < COUNT(options); i++) {
        table_t table = weighted(with_targets(blobs(80, 4, 1, 0), 1));
        if (strstr(options[i], "precomputed"))
            table = make_linear_gram(table);
        const char *recipe = text("kernel-ridge %s", options[i]);
        const array_t expected = predictions(converge(dense(table), recipe), table);
        for (int64_t row = 0; row < table.rows; row++) {
            table.targets[row] += OFFSET;
            expected.at[row] += OFFSET;
        }
        NEAR(largest_difference(predictions(converge(dense(table), recipe), table), expected), 0,
             1e-4);
    }
}

RUN(CASE(kernel_ridge_is_optimal_by_every_route),
    CASE(iterations_keep_or_recompute_tiles_as_memory_allows),
    CASE(primal_ridge_is_optimal_whether_tall_or_wide),
    CASE(a_sample_preconditions_tall_data_with_rare_and_repeated_columns),
    CASE(a_singular_system_gets_the_solution_of_least_norm),
    CASE(one_huge_column_does_not_drown_the_others),
    CASE(a_large_mean_does_not_loosen_the_iterations),
    CASE(leave_one_out_picks_the_alpha_that_refitting_would),
    CASE(tall_rows_with_an_offset_column_are_certified),
    CASE(cg_falls_back_to_cholesky_on_correlated_columns),
    CASE(gap_bound_covers_the_excess_of_an_unfinished_fit), CASE(each_target_takes_its_own_alpha),
    CASE(positive_weights_satisfy_the_kkt_conditions),
    CASE(classifying_is_regression_on_plus_and_minus_one),
    CASE(integers_in_a_file_are_classes_only_if_there_are_two),
    CASE(regression_metrics_match_a_worked_example),
    CASE(consecutive_integers_are_regressed_in_a_file_and_classified_as_labels),
    CASE(an_offset_in_the_target_shifts_kernel_ridge_predictions_by_default))
