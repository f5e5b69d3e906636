/* Logistic and softmax regression, against an independent Newton solution and closed forms. */
#include "reference.h"

/* The gap is an estimate, so the true one may be a small multiple of `tol`. */
#define SLACK 3e-6

static void check_optimal(table_t table, int classes, double c, double optimum,
                          const lc_model_t *model)
{
    const double objective = logistic_objective(table, classes, c, model);
    NEAR(objective / optimum, 1, SLACK);
    NEAR(lc_model_objective(model) / objective, 1, 1e-6);
}

static void check_solvers(table_t table, int classes, double c, const char *options)
{
    const double optimum =
        logistic_optimum(table, classes, c, !strstr(options, "fit_intercept=false"));
    const char *const solvers[] = {"auto", "newton", "lbfgs"};
    for (int i = 0; i < COUNT(solvers); i++) {
        const char *recipe = text("logistic C=%.17g solver=%s %s", c, solvers[i], options);
        check_optimal(table, classes, c, optimum, converge(dense(table), recipe));
        check_optimal(table, classes, c, optimum, converge(sparse(table), recipe));
    }
}

TEST(every_solver_reaches_the_optimum)
{
    for (int classes = 2; classes <= 5; classes += 3) {
        const table_t table = blobs(301, 7, classes, 1.5);
        check_solvers(table, classes, 0.01, "");
        check_solvers(table, classes, 1e4, "");
        check_solvers(table, classes, INFINITY, "");
        check_solvers(table, classes, 1, "fit_intercept=false");
        check_solvers(thinned(blobs(400, 30, classes, 6), 0.08), classes, 10, "");
    }
}

TEST(sampled_hessians_reach_the_optimum_on_correlated_columns)
{
    for (int classes = 2; classes <= 3; classes++) {
        const table_t table = blobs(6000, 12, classes, 2);
        for (int64_t i = 0; i < table.rows * table.columns; i++)
            table.x[i] = (float)(table.x[i] + (i % table.columns ? table.x[i - 1] : 0));
        const double optimum = logistic_optimum(table, classes, 1, true);
        check_optimal(table, classes, 1, optimum, converge(narrow(table), "logistic"));
        check_optimal(table, classes, 1, optimum,
                      converge(narrow(table), "logistic solver=newton threads=5"));
        check_optimal(table, classes, 1, optimum,
                      converge(dense(table), "logistic precision=f32 threads=1"));
        check_optimal(table, classes, 1, optimum,
                      converge(dense(table), "logistic precision=f64 threads=7"));
    }
}

/* So many rows start from a fit to one in sixteen of each class, which misses row 3. */
TEST(a_start_from_a_sample_survives_the_rows_that_it_missed)
{
    const table_t table = blobs(20000, 6, 3, 3);
    for (int64_t i = 0; i < table.rows; i++)
        table.y[i] = table.y[i] == 2 && i > 9 ? i % 2 : table.y[i];
    const double outliers[] = {1, 300, -300, 1e12, -1e12};
    for (int i = 0; i < COUNT(outliers); i++) {
        table.x[3 * table.columns] = outliers[i];
        NEAR(logistic_objective(table, 3, 1, converge(dense(table), "logistic")) /
                 lc_model_objective(fit(dense(table), "logistic solver=newton tol=1e-12")),
             1, SLACK);
    }
}

/* Its loss is lost in rounding error long before its curvature is gone. */
TEST(a_fill_value_among_the_rows_cannot_fake_convergence)
{
    const table_t table = blobs(300, 2, 2, 0);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[2 * i] += 2 * (double)table.y[i];
    table.x[2] = 1e6;
    const double optimum = logistic_optimum(table, 2, 1, true);
    table.x[2] = 1e12;
    check_optimal(table, 2, 1, optimum, converge(dense(table), "logistic"));
    for (int power = 18; power < 40; power += 6) {
        table.x[2] = pow(10, power);
        const lc_model_t *model = fit(dense(table), "logistic");
        const double objective = logistic_objective(table, 2, 1, model);
        const bool is_optimal = fabs(objective / optimum - 1) <= SLACK;
        assert_true(is_optimal || strcmp(lc_model_stop_reason(model), "stalled") == 0);
        /* A stalled fit still reports its true objective, and improves on zero weights. */
        NEAR(lc_model_objective(model) / objective, 1, 1e-6);
        assert_true(objective < (double)table.rows * log(2));
    }
}

/* Too wide for the reference solver. With the intercept at its optimum, half the squared gradient
 * bounds the gap. */
static double duality_gap(table_t table, double c, const lc_model_t *model,
                          const lc_dataset_t *dataset)
{
    const array_t p = output_of(model, dataset, LC_OUTPUT_PROBABILITIES),
                  w = array_of(model, "weights");
    double gap = 0;
    for (int64_t k = 0; k < w.rows; k++)
        for (int64_t j = 0; j < table.columns; j++) {
            const int64_t class = k + p.columns - w.rows;
            double slope = w.at[k * table.columns + j];
            for (int64_t i = 0; i < table.rows; i++)
                slope += c * table.x[i * table.columns + j] *
                         (p.at[i * p.columns + class] - (table.y[i] == class));
            gap += slope * slope / 2;
        }
    return gap / lc_model_objective(model);
}

TEST(wide_sparse_rows_reach_the_optimum_by_every_route)
{
    const char *const routes[] = {"", "solver=lbfgs", "solver=newton", "fit_intercept=false",
                                  "threads=3"};
    for (int classes = 2; classes <= 9; classes += 7) {
        const table_t table = thinned(blobs(150, 3000, classes, 30), 0.01);
        const lc_dataset_t *dataset = sparse(table);
        const double reference =
            lc_model_objective(converge(dense(table), "logistic C=0.5 tol=1e-10"));
        for (int i = 0; i < COUNT(routes); i++) {
            const lc_model_t *model =
                converge(dataset, text("logistic C=0.5 tol=1e-10 %s", routes[i]));
            NEAR(duality_gap(table, 0.5, model, dataset), 0, 1e-8);
            NEAR(logistic_objective(table, classes, 0.5, model) / lc_model_objective(model), 1,
                 1e-10);
            if (!strstr(routes[i], "intercept"))
                NEAR(lc_model_objective(model) / reference, 1, 1e-8);
        }
    }
}

TEST(shifting_and_stretching_columns_cannot_fake_convergence)
{
    const table_t table = blobs(100, 60, 2, 1);
    for (int64_t i = 0; i < table.rows; i++) {
        table.x[i * table.columns] += 10000;
        table.x[i * table.columns + 1] *= 10000;
    }
    const double optimum = logistic_optimum(table, 2, 1, true);
    NEAR(logistic_objective(table, 2, 1, converge(dense(table), "logistic")) / optimum, 1, 1e-6);
    check_solvers(table, 2, 1, "");
    assert_string_equal(lc_model_stop_reason(fit(dense(table), "logistic solver=gd max_iter=300")),
                        "iteration_limit");
    assert_string_equal(lc_model_stop_reason(fit(dense(table), "logistic solver=sgd")),
                        "iteration_limit");
}

TEST(a_timestamp_among_sparse_columns_keeps_its_digits)
{
    const table_t table = thinned(blobs(300, 40, 2, 3), 0.05);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * table.columns] = round(4 * (normal() + (double)table.y[i]));
    const double optimum = logistic_optimum(table, 2, 1, true);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * table.columns] += 1.7e9;
    check_optimal(table, 2, 1, optimum, converge(sparse(table), "logistic"));
}

/* The outlier is on the right side, so at the optimum it has no loss and may as well be absent. */
TEST(one_outlier_cannot_fake_convergence)
{
    for (int classes = 2; classes <= 3; classes++)
        for (int64_t rows = 200; rows <= 5000; rows *= 25) {
            table_t table = blobs(rows, 4, classes, 1);
            for (int64_t i = 0; i < rows; i++)
                table.x[i * 4] += 2.0 * (table.y[i] == table.y[rows - 1]) + 2 * normal();
            table.rows--;
            const double optimum = logistic_optimum(table, classes, 1, true);
            table.x[table.rows++ * 4] = 999999999;
            check_optimal(table, classes, 1, optimum, converge(dense(table), "logistic"));
            check_optimal(table, classes, 1, optimum,
                          converge(dense(table), "logistic solver=lbfgs"));
            check_optimal(table, classes, 1, optimum,
                          converge(dense(table), "logistic solver=newton"));
        }
}

TEST(nearly_equal_columns_get_double_precision)
{
    const table_t table = blobs(40000, 3, 2, 0);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * 3 + 1] = table.x[i * 3] + 1e-5 * (normal() + (double)table.y[i]);
    check_optimal(table, 2, 1e12, logistic_optimum(table, 2, 1e12, true),
                  converge(dense(table), "logistic C=1e12"));
}

/* Column j is a mixture of the rows' first `rank` values, plus a faint part of its own. */
static table_t nearly_collinear(int64_t rows, int64_t columns, int classes, int64_t rank)
{
    const table_t table = blobs(rows, columns, classes, 0), hidden = blobs(rows, rank, classes, 1),
                  mixture = blobs(columns, rank, 1, 0);
    for (int64_t at = 0; at < rows * columns; at++) {
        table.x[at] *= 0.01;
        for (int64_t k = 0; k < rank; k++)
            table.x[at] +=
                10 * hidden.x[at / columns * rank + k] * mixture.x[at % columns * rank + k];
    }
    return table;
}

/* The same rows on an orthonormal basis of their span, by Gram and Schmidt. */
static table_t in_own_span(table_t table)
{
    const int64_t rows = table.rows, columns = table.columns;
    const table_t rest = table_of(rows, columns, table.x, nullptr),
                  narrower = table_of(rows, rows, zeros(rows * rows, sizeof(double)), table.y);
    for (int64_t k = 0; k < rows; k++) {
        const double *axis = rest.x + k * columns;
        for (int64_t i = k; i < rows; i++) {
            double *row = rest.x + i * columns, product = 0;
            for (int64_t j = 0; j < columns; j++)
                product += row[j] * axis[j];
            const double length = i == k ? sqrt(product) : narrower.x[k * rows + k];
            narrower.x[i * rows + k] = product / length;
            for (int64_t j = 0; i > k && j < columns; j++)
                row[j] -= product / (length * length) * axis[j];
        }
    }
    return narrower;
}

TEST(rows_near_a_subspace_cannot_fake_convergence)
{
    for (int classes = 2; classes <= 3; classes++) {
        const table_t wide = nearly_collinear(50, 1500, classes, 6);
        check_optimal(wide, classes, 1, logistic_optimum(in_own_span(wide), classes, 1, true),
                      converge(dense(wide), "logistic"));
    }
    const lc_dataset_t *tall = dense(nearly_collinear(500, 400, 2, 6));
    NEAR(lc_model_objective(converge(tall, "logistic")) /
             lc_model_objective(fit(tall, "logistic solver=newton tol=1e-13")),
         1, SLACK);
}

/* A sample shows neither a subspace this large, nor one in sparse rows. */
TEST(a_subspace_that_goes_unseen_cannot_fake_convergence_either)
{
    const table_t large = nearly_collinear(700, 600, 2, 110),
                  blocks = nearly_collinear(1000, 400, 2, 2);
    for (int64_t at = 0; at < blocks.rows * blocks.columns; at++)
        blocks.x[at] *= at / blocks.columns / 200 == at % blocks.columns / 80;
    const lc_dataset_t *const datasets[] = {dense(large), sparse(blocks)};
    const char *const kinds[] = {"logistic", "linear-svm"};
    for (int d = 0; d < COUNT(datasets); d++)
        for (int k = 0; k < COUNT(kinds); k++)
            NEAR(lc_model_objective(converge(datasets[d], kinds[k])) /
                     lc_model_objective(
                         fit(datasets[d], text("%s solver=newton tol=1e-13", kinds[k]))),
                 1, 1e-4);
}

/* One long step, or a start from a smaller scale, puts every row so far on its own side that the
 * loss has no curvature left. */
TEST(a_softmax_on_wide_rows_comes_back_from_where_it_is_flat)
{
    for (int classes = 3; classes <= 12; classes *= 2) {
        const table_t table = blobs(48, 1500, classes, 3);
        lc_params_t *warm = params_of("logistic");
        lc_params_borrow_warm_start(warm, converge(dense(table), "logistic"));
        for (int scale = 1; scale <= 20; scale *= 20) {
            for (int64_t at = 0; at < table.rows * table.columns; at++)
                table.x[at] *= scale;
            const double best =
                lc_model_objective(converge(dense(table), "logistic solver=newton tol=1e-10"));
            NEAR(lc_model_objective(converge(dense(table), "logistic")) / best, 1, 1e-5);
            lc_model_t *model = nullptr;
            OK(lc_fit(dense(table), warm, &model, &error));
            NEAR(lc_model_objective(keep_model(model)) / best, 1, 1e-4);
        }
    }
}

TEST(plain_descent_on_a_column_far_from_zero_does_not_claim_convergence)
{
    const table_t table = blobs(100, 1, 2, 0);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i] += 1e12 + (double)table.y[i];
    const char *const recipes[] = {"logistic solver=gd", "logistic solver=sgd batch_size=100",
                                   "logistic solver=gd penalty=none", "linear-svm solver=gd"};
    for (int r = 0; r < COUNT(recipes); r++)
        assert_string_equal(
            lc_model_stop_reason(fit(dense(table), text("%s max_iter=50", recipes[r]))),
            "iteration_limit");
}

TEST(extreme_values_give_a_finite_model_or_a_range_error)
{
    const int64_t y[] = {0, 1};
    const lc_dataset_t *dataset = dense(table_of(2, 1, (double[]){0, 1e100}, y));
    const array_t scores = scores_of(converge(dataset, "logistic"), dataset);
    assert_true(scores.at[0] < 0 && scores.at[1] > 0 && isfinite(scores.at[1]));
    FAILS(try_fit(dense(table_of(2, 1, (double[]){0, 1e200}, y)), "logistic"), LC_ERROR_RANGE,
          "column 0");
    const lc_dataset_t *tiny = dense(table_of(2, 1, (double[]){0, 1e-100}, y));
    NEAR(metric_of(fit(tiny, "logistic penalty=none"), tiny, "accuracy"), 1, 0);
}

TEST(separable_classes_end_without_a_penalty)
{
    for (int classes = 2; classes <= 3; classes++) {
        const lc_dataset_t *dataset = dense(blobs(60, 5, classes, 30));
        const lc_model_t *model = fit(dataset, "logistic penalty=none");
        assert_string_equal(lc_model_stop_reason(model), "separated");
        assert_true(lc_model_iterations(model) < 200);
        NEAR(metric_of(model, dataset, "log_loss"), 0, 1e-12);
    }
}

/* A column that is non-zero in only a few rows of one class. */
TEST(a_quasi_separating_column_is_reported)
{
    const table_t table = blobs(200, 3, 2, 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * table.columns] = i % 40 == 1;
    assert_string_equal(lc_model_stop_reason(fit(dense(table), "logistic penalty=none")),
                        "separated");
    table.x[0] = 1;
    assert_string_equal(lc_model_stop_reason(fit(dense(table), "logistic penalty=none")),
                        "converged");
}

TEST(constant_and_repeated_columns_are_harmless)
{
    const table_t table = blobs(90, 5, 3, 1);
    for (int64_t i = 0; i < table.rows; i++) {
        table.x[i * 5] = 0;
        table.x[i * 5 + 1] = 7;
        table.x[i * 5 + 2] = table.x[i * 5 + 3];
    }
    check_solvers(table, 3, 1, "");
    const double optimum = logistic_optimum(table, 3, 1e10, true) / 1e10;
    check_optimal(table, 3, INFINITY, optimum, converge(dense(table), "logistic penalty=none"));
}

TEST(the_intercept_is_not_shrunk)
{
    const table_t table = blobs(10, 2, 2, 1);
    for (int i = 0; i < 10; i++)
        table.y[i] = i < 7;
    const lc_model_t *model = converge(dense(table), "logistic C=1e-7");
    NEAR(array_of(model, "intercepts").at[0], log(7.0 / 3), 1e-6);
    assert_true(array_of(model, "weights").at[0] != 0);
}

TEST(one_step_of_gradient_descent_is_the_mean_gradient)
{
    const table_t table = table_of(3, 2, (double[]){1, 2, 3, -1, 100, 0}, (int64_t[]){1, 0, 1});
    const char *const solvers[] = {"gd", "sgd"};
    for (int i = 0; i < COUNT(solvers); i++) {
        const lc_model_t *model = fit(
            dense(table), text("logistic solver=%s C=5 learning_rate=0.3 max_iter=1", solvers[i]));
        NEAR(array_of(model, "weights").at[0], 0.3 * (1 - 3 + 100) / 2 / 3, 1e-14);
        NEAR(array_of(model, "weights").at[1], 0.3 * (2 + 1) / 2 / 3, 1e-14);
        NEAR(array_of(model, "intercepts").at[0], 0.3 / 2 / 3, 1e-14);
        assert_string_equal(lc_model_stop_reason(model), "iteration_limit");
    }
}

TEST(plain_descent_gets_there_at_its_default_rate)
{
    for (int classes = 2; classes <= 3; classes++) {
        const table_t table = thinned(blobs(500, 20, classes, 3), 0.1);
        const double optimum = logistic_optimum(table, classes, 0.3, true);
        check_optimal(table, classes, 0.3, optimum,
                      converge(dense(table), "logistic C=0.3 solver=gd"));
        const lc_model_t *model = fit(sparse(table), "logistic C=0.3 solver=sgd");
        NEAR(logistic_objective(table, classes, 0.3, model) / optimum, 1, 3e-3);
        assert_true(lc_model_gap(model) > (lc_model_objective(model) / optimum - 1) / 2);
        NEAR(
            largest_difference(array_of(model, "weights"),
                               array_of(fit(dense(table), "logistic C=0.3 solver=sgd"), "weights")),
            0, 1e-9);
        assert_false(same_bytes(model, fit(sparse(table), "logistic C=0.3 solver=sgd seed=1")));
    }
    FAILS(try_fit(dense(blobs(20, 2, 2, 1)), "logistic solver=gd learning_rate=1e6"),
          LC_ERROR_RANGE, "learning rate");
}

TEST(a_warm_start_shortens_the_way_to_the_same_optimum)
{
    const table_t table = blobs(200, 6, 3, 3);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * 6] = 100 + 5 * table.x[i * 6];
    const lc_dataset_t *dataset = dense(table);
    const char *const recipes[] = {"logistic", "logistic scale=standard",
                                   "logistic multiclass=ovo"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *cold = converge(dataset, text("%s C=12", recipes[i]));
        lc_params_t *params = params_of(text("%s C=12", recipes[i]));
        lc_params_borrow_warm_start(params, converge(dataset, text("%s C=10", recipes[i])));
        const lc_model_t *warm = fit_with(dataset, params);
        NEAR(lc_model_objective(warm) / lc_model_objective(cold), 1, SLACK);
        assert_true(lc_model_iterations(warm) < lc_model_iterations(cold));
    }
    lc_params_t *params = params_of("logistic");
    lc_model_t *model = nullptr;
    lc_params_borrow_warm_start(params, converge(dense(blobs(30, 6, 2, 1)), "logistic"));
    FAILS(lc_fit(dataset, params, &model, &error), LC_ERROR_ARGUMENT, "another set of classes");
    FAILS(lc_fit(dense(blobs(30, 5, 2, 1)), params, &model, &error), LC_ERROR_ARGUMENT,
          "another number of columns");
}

TEST(outputs_follow_from_the_weights)
{
    const table_t table = blobs(40, 3, 2, 1);
    const lc_dataset_t *dataset = dense(table);
    const lc_model_t *model = converge(dataset, "logistic scale=standard");
    const double *w = array_of(model, "weights").at, b = array_of(model, "intercepts").at[0];
    const array_t scores = scores_of(model, dataset),
                  p = output_of(model, dataset, LC_OUTPUT_PROBABILITIES);
    const array_t distances = output_of(model, dataset, LC_OUTPUT_DISTANCES);
    for (int64_t i = 0; i < table.rows; i++) {
        const double *x = table.x + 3 * i, f = w[0] * x[0] + w[1] * x[1] + w[2] * x[2] + b;
        NEAR(scores.at[i], f, 1e-14);
        NEAR(p.at[2 * i], 1 / (1 + exp(f)), 1e-14);
        NEAR(p.at[2 * i + 1], 1 / (1 + exp(-f)), 1e-14);
        NEAR(distances.at[i], f / hypot(w[0], hypot(w[1], w[2])), 1e-13);
    }
}

TEST(a_small_memory_budget_takes_a_slower_route_or_names_its_need)
{
    const table_t table = blobs(1500, 300, 3, 2);
    const double roomy = lc_model_objective(converge(dense(table), "logistic scale=standard"));
    NEAR(lc_model_objective(converge(dense(table), "logistic scale=standard memory_mb=2")) / roomy,
         1, SLACK);
    converge(read_path(file_of("0 1:1\n1 3000000:1\n"), ""), "logistic memory_mb=10");
    FAILS(try_fit(dense(blobs(2, 50000, 2, 2)), "logistic memory_mb=1"), LC_ERROR_MEMORY,
          "needs memory_mb of at least");
}

RUN(CASE(every_solver_reaches_the_optimum),
    CASE(sampled_hessians_reach_the_optimum_on_correlated_columns),
    CASE(wide_sparse_rows_reach_the_optimum_by_every_route),
    CASE(shifting_and_stretching_columns_cannot_fake_convergence),
    CASE(a_timestamp_among_sparse_columns_keeps_its_digits),
    CASE(one_outlier_cannot_fake_convergence), CASE(nearly_equal_columns_get_double_precision),
    CASE(a_start_from_a_sample_survives_the_rows_that_it_missed),
    CASE(a_fill_value_among_the_rows_cannot_fake_convergence),
    CASE(rows_near_a_subspace_cannot_fake_convergence),
    CASE(a_subspace_that_goes_unseen_cannot_fake_convergence_either),
    CASE(a_softmax_on_wide_rows_comes_back_from_where_it_is_flat),
    CASE(plain_descent_on_a_column_far_from_zero_does_not_claim_convergence),
    CASE(extreme_values_give_a_finite_model_or_a_range_error),
    CASE(separable_classes_end_without_a_penalty), CASE(a_quasi_separating_column_is_reported),
    CASE(constant_and_repeated_columns_are_harmless), CASE(the_intercept_is_not_shrunk),
    CASE(one_step_of_gradient_descent_is_the_mean_gradient),
    CASE(plain_descent_gets_there_at_its_default_rate),
    CASE(a_warm_start_shortens_the_way_to_the_same_optimum), CASE(outputs_follow_from_the_weights),
    CASE(a_small_memory_budget_takes_a_slower_route_or_names_its_need))
