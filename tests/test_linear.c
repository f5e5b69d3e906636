/* Linear SVMs, probit regression and L1 penalties, against optimality conditions and SMO. */
#include "optim/box_qp.h"
#include "support.h"

static double weight_of(table_t table, int64_t row)
{
    return table.weights ? table.weights[row] : 1;
}

static double sign_of(table_t table, int64_t row, int64_t function, int64_t functions)
{
    return table.y[row] == (functions == 1 ? 1 : function) ? 1 : -1;
}

static double half_square(const lc_model_t *model)
{
    const array_t w = array_of(model, "weights");
    double sum = 0;
    for (int64_t i = 0; i < w.rows * w.columns; i++)
        sum += w.at[i] * w.at[i] / 2;
    return sum;
}

static double hinge_objective(table_t table, double c, const lc_model_t *model)
{
    const array_t f = output_of(model, dense(table), LC_OUTPUT_MARGINS);
    double sum = half_square(model);
    for (int64_t i = 0; i < f.rows; i++)
        for (int64_t k = 0; k < f.columns; k++)
            sum += c * weight_of(table, i) *
                   fmax(0, 1 - sign_of(table, i, k, f.columns) * f.at[i * f.columns + k]);
    return sum;
}

static double joint_objective(table_t table, double c, const lc_model_t *model)
{
    const array_t f = output_of(model, dense(table), LC_OUTPUT_MARGINS);
    double sum = half_square(model);
    for (int64_t i = 0; i < f.rows; i++) {
        double loss = 0;
        for (int64_t k = 0; k < f.columns; k++)
            loss = fmax(loss, (k != table.y[i]) + f.at[i * f.columns + k] -
                                  f.at[i * f.columns + table.y[i]]);
        sum += c * weight_of(table, i) * loss;
    }
    return sum;
}

static table_t badly_scaled(table_t table)
{
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        table.x[i] = (table.x[i] + 50 * (double)(i % table.columns % 2)) *
                     pow(10, (double)(i % table.columns % 5));
    return table;
}

TEST(the_hinge_agrees_with_smo_on_a_linear_kernel)
{
    const table_t tables[] = {weighted(blobs(200, 6, 2, 1)), thinned(blobs(90, 150, 3, 4), 0.1),
                              blobs(150, 4, 4, 3)};
    const char *const solvers[] = {"auto", "newton", "lbfgs"};
    for (int t = 0; t < COUNT(tables); t++)
        for (int power = -3; power <= 1; power += 2) {
            const double c = pow(10, power);
            const double optimum = -lc_model_objective(converge(
                dense(tables[t]), text("svm kernel=linear multiclass=ovr tol=1e-9 C=%g", c)));
            for (int s = 0; s < COUNT(solvers); s++) {
                const lc_model_t *model =
                    converge(t == 1 ? sparse(tables[t]) : dense(tables[t]),
                             text("linear-svm loss=hinge C=%g solver=%s", c, solvers[s]));
                NEAR(hinge_objective(tables[t], c, model) / optimum, 1 + 5e-5, 5.1e-5);
                NEAR(lc_model_objective(model) / hinge_objective(tables[t], c, model), 1, 1e-4);
            }
        }
}

/* Along one line, only the two outer classes can be set apart from the rest. */
TEST(classes_whose_optimum_is_constant_are_still_told_apart)
{
    const table_t table = blobs(400, 1, 4, 0);
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i] = 3 * (double)table.y[i] + table.x[i] / 2;
    const array_t w = array_of(converge(dense(table), "linear-svm loss=hinge"), "weights");
    assert_true(w.at[1] < 0 && w.at[2] > 0 && w.at[2] - w.at[1] < 1e-5);
}

/* The derivative of a row's loss in each of its scores. */
static void slopes_of(const char *loss, table_t table, int64_t row, const double *f, int64_t count,
                      double *slopes)
{
    double sum = 0, top = -INFINITY;
    for (int64_t k = 0; k < count; k++)
        top = fmax(top, f[k]);
    for (int64_t k = 0; k < count; k++)
        sum += exp(f[k] - top);
    for (int64_t k = 0; k < count; k++) {
        const double y = sign_of(table, row, k, count), m = y * f[k];
        if (strcmp(loss, "linear-svm") == 0)
            slopes[k] = -2 * y * fmax(0, 1 - m);
        else if (strcmp(loss, "probit") == 0)
            slopes[k] = -y * exp(-m * m / 2) * sqrt(2 / M_PI) / erfc(-m / M_SQRT2);
        else
            slopes[k] = count == 1 ? -y / (1 + exp(m)) : exp(f[k] - top) / sum - (y > 0);
    }
}

/* At the optimum, zero is in the subgradient. Returns the number of weights that are exactly zero.
 */
static int check_optimality(const char *loss, table_t table, double c, double ratio,
                            const lc_model_t *model)
{
    const array_t f = output_of(model, dense(table), LC_OUTPUT_MARGINS),
                  w = array_of(model, "weights");
    double *slopes = zeros(f.rows * f.columns, sizeof *slopes);
    for (int64_t i = 0; i < f.rows; i++)
        slopes_of(loss, table, i, f.at + i * f.columns, f.columns, slopes + i * f.columns);
    int count = 0;
    for (int64_t k = 0; k < w.rows; k++)
        for (int64_t j = 0; j <= w.columns; j++) {
            const double weight = j < w.columns ? w.at[k * w.columns + j] : 0,
                         l1 = j < w.columns ? ratio : 0;
            double gradient = (1 - ratio) * weight, size = 1;
            for (int64_t i = 0; i < f.rows; i++) {
                const double term = c * weight_of(table, i) * slopes[i * f.columns + k] *
                                    (j < w.columns ? table.x[i * w.columns + j] : 1);
                gradient += term;
                size += fabs(term);
            }
            NEAR(gradient, weight == 0 ? 0 : -copysign(l1, weight),
                 1e-4 * size + (weight == 0 ? l1 : 0));
            count += j < w.columns && weight == 0;
        }
    return count;
}

static const char *const losses[] = {"logistic", "probit", "linear-svm"};

TEST(smooth_losses_meet_their_optimality_conditions)
{
    const table_t tables[] = {weighted(blobs(120, 5, 2, 1)), thinned(blobs(80, 400, 3, 5), 0.05),
                              badly_scaled(blobs(200, 7, 3, 1))};
    for (int l = 0; l < COUNT(losses); l++)
        for (int t = 0; t < COUNT(tables); t++)
            check_optimality(losses[l], tables[t], 2, 0,
                             converge(t == 1 ? sparse(tables[t]) : dense(tables[t]),
                                      text("%s C=2 tol=1e-12", losses[l])));
}

TEST(sparse_rows_of_every_length_are_summed_right)
{
    const table_t table = blobs(700, 1300, 2, 8);
    for (int64_t i = 0; i < table.rows; i++)
        for (int64_t j = i % 350 == 9 ? table.columns : i % 41; j < table.columns; j++)
            table.x[i * table.columns + (j + i) % table.columns] = 0;
    for (int l = 0; l < COUNT(losses); l++)
        check_optimality(
            losses[l], table, 0.2, 0.5,
            converge(sparse(table), text("%s C=0.2 penalty=elasticnet tol=1e-12", losses[l])));
}

TEST(an_l1_penalty_gives_exact_zeros_at_the_optimum)
{
    const table_t tables[] = {weighted(blobs(120, 30, 2, 2)), blobs(150, 20, 4, 3),
                              thinned(blobs(90, 1500, 3, 30), 0.05), blobs(40, 1100, 2, 10)};
    for (int l = 0; l < COUNT(losses); l++)
        for (int t = 0; t < COUNT(tables); t++)
            for (int halves = 1; halves <= 2; halves++) {
                const char *recipe =
                    text("%s C=0.2 penalty=%s", losses[l], halves == 2 ? "l1" : "elasticnet");
                const lc_dataset_t *dataset = t == 2 ? sparse(tables[t]) : dense(tables[t]);
                const lc_model_t *exact = converge(dataset, text("%s tol=1e-12", recipe));
                assert_true(check_optimality(losses[l], tables[t], 0.2, halves / 2.0, exact) > 0);
                NEAR(lc_model_objective(converge(dataset, recipe)) / lc_model_objective(exact), 1,
                     1e-5);
            }
}

TEST(a_strong_l1_penalty_leaves_only_the_intercept)
{
    const table_t table = blobs(10, 1200, 1, 0);
    for (int64_t i = 0; i < 7; i++)
        table.y[i] = 1;
    const double wanted[] = {log(7.0 / 3), 0.5244005127080407, 0.4};
    for (int l = 0; l < COUNT(losses); l++) {
        const lc_model_t *model = converge(dense(table), text("%s C=1e-7 penalty=l1", losses[l]));
        NEAR(half_square(model), 0, 0);
        NEAR(array_of(model, "intercepts").at[0], wanted[l], 1e-9);
        NEAR(array_of(converge(dense(table), text("%s C=1e-12", losses[l])), "intercepts").at[0],
             wanted[l], 1e-6);
    }
    NEAR(array_of(converge(dense(table), "linear-svm loss=hinge C=1e-12"), "intercepts").at[0], 1,
         1e-3);
}

/* Classes at the corners of a simplex: w_k = t (e_k - 1/K), where t is C until the margin t
 * reaches 1. */
TEST(the_joint_hinge_has_its_closed_form_on_a_simplex)
{
    const table_t table =
        table_of(3, 3, (double[]){1, 0, 0, 0, 1, 0, 0, 0, 1}, (int64_t[]){0, 1, 2});
    for (int power = -2; power <= 1; power++) {
        const double c = pow(10, power), t = fmin(1.5 * c, 1);
        for (int direct = 0; direct < 2; direct++) {
            const lc_model_t *model =
                converge(dense(table), text("linear-svm multiclass=joint tol=1e-9 C=%g solver=%s",
                                            c, direct ? "newton" : "auto"));
            NEAR(lc_model_objective(model), t * t + 3 * c * (1 - t), 1e-8);
        }
    }
}

TEST(both_ways_to_the_joint_hinge_agree)
{
    const table_t tables[] = {weighted(blobs(200, 5, 11, 2)), thinned(blobs(90, 60, 4, 4), 0.1),
                              blobs(90, 40, 3, 1)};
    for (int t = 0; t < COUNT(tables); t++) {
        const double optimum = joint_objective(
            tables[t], 1,
            converge(dense(tables[t]), "linear-svm multiclass=joint solver=newton tol=1e-8"));
        const lc_model_t *model = converge(sparse(tables[t]), "linear-svm multiclass=joint");
        NEAR(joint_objective(tables[t], 1, model) / optimum, 1 + 5e-5, 5.1e-5);
        NEAR(lc_model_objective(model) / joint_objective(tables[t], 1, model), 1, 1e-9);
    }
    const table_t with_empty_rows = thinned(blobs(60, 30, 3, 9), 0.1);
    memset(with_empty_rows.x, 0, 90 * sizeof(double));
    const char *recipe = "linear-svm multiclass=joint fit_intercept=false C=100";
    NEAR(lc_model_objective(converge(sparse(with_empty_rows), recipe)) /
             lc_model_objective(converge(dense(with_empty_rows), text("%s solver=newton", recipe))),
         1, 1e-4);
    const table_t two = blobs(60, 3, 2, 1);
    NEAR(2 * lc_model_objective(converge(dense(two), "linear-svm multiclass=joint")) /
             -lc_model_objective(converge(dense(two), "svm kernel=linear C=2 tol=1e-9")),
         1, 1e-4);
}

TEST(badly_scaled_data_converges_at_default_options)
{
    const char *const recipes[] = {"linear-svm", "linear-svm loss=hinge",
                                   "linear-svm multiclass=joint", "linear-svm penalty=l1",
                                   "linear-svm loss=hinge multiclass=ovo fit_intercept=false"};
    for (int distance = 1; distance < 10; distance += 7) {
        const lc_dataset_t *dataset = dense(badly_scaled(blobs(300, 10, 3, distance)));
        for (int r = 0; r < COUNT(recipes); r++)
            NEAR(lc_model_objective(converge(dataset, recipes[r])) /
                     lc_model_objective(fit(dataset, text("%s tol=1e-9", recipes[r]))),
                 1, 1.5e-4);
    }
}

/* The Hessian is the Gram matrix of random vectors, some of them twice, in too few dimensions. */
TEST(the_active_set_method_meets_the_optimality_conditions)
{
    enum { SIZE = 130, RANK = 40 };
    const table_t table = blobs(SIZE, RANK, 2, 1);
    memcpy(table.x, table.x + 60L * RANK, 20 * sizeof(double[RANK]));
    for (int has_sum_constraint = 0; has_sum_constraint < 2; has_sum_constraint++) {
        lc_box_variable_t variables[SIZE + 1];
        lc_box_qp_t box = {SIZE,
                           variables,
                           zeros((SIZE + 1L) * (SIZE + 1), sizeof(double)),
                           has_sum_constraint,
                           .excess = -0.5,
                           .gap_tolerance = 1e-10};
        for (int i = 0; i < SIZE; i++) {
            const double y = sign_of(table, i, 0, 1);
            variables[i] = (lc_box_variable_t){0, fmin(0, y), fmax(0, y), -y};
            for (int at = 0; at < (i + 1) * RANK; at++)
                box.matrix[i * (SIZE + 1) + at / RANK] +=
                    table.x[i * RANK + at % RANK] * table.x[at];
        }
        lc_call_state_t call;
        lc_context_t context = lc_context_begin(&call, 1, 0);
        lc_arena_t arena = {0};
        lc_solve_box_qp(&box, &context, &arena);
        lc_arena_release(&arena);
        lc_context_end(&context);

        double w[RANK] = {0}, sum = 0;
        for (int at = 0; at < SIZE * RANK; at++)
            w[at % RANK] += variables[at / RANK].value * table.x[at];
        for (int i = 0; i < SIZE; i++) {
            const lc_box_variable_t v = variables[i];
            double gradient = box.multiplier - sign_of(table, i, 0, 1);
            for (int j = 0; j < RANK; j++)
                gradient += w[j] * table.x[i * RANK + j];
            assert_true(v.lower <= v.value && v.value <= v.upper);
            NEAR(gradient * (v.value - (gradient > 0 ? v.lower : v.upper)), 0, 1e-8);
            sum += v.value;
        }
        NEAR(has_sum_constraint ? sum - 0.5 : box.multiplier, 0, 1e-9);
    }
}

/* Coordinate ascent ends with that method when nearly as many rows are on the margin as there are
 * columns. */
TEST(a_crowded_margin_is_solved_exactly)
{
    const table_t tables[] = {blobs(400, 60, 2, 2.5), weighted(thinned(blobs(400, 90, 2, 9), 0.2))};
    for (int t = 0; t < COUNT(tables); t++) {
        const lc_model_t *model =
            converge(t ? sparse(tables[t]) : dense(tables[t]), "linear-svm loss=hinge tol=1e-9");
        const lc_model_t *smo =
            converge(dense(tables[t]), "svm kernel=linear precision=f64 tol=1e-11");
        NEAR(hinge_objective(tables[t], 1, model) / -lc_model_objective(smo), 1, 1e-8);
    }
}

/* The outlier holds nearly all of a column's curvature at first, and none at the end. */
TEST(rows_that_leave_the_margin_leave_no_trace_in_the_hessian)
{
    const table_t tables[] = {weighted(blobs(3000, 12, 3, 3)), thinned(blobs(4000, 60, 2, 9), 0.1)};
    for (int t = 0; t < COUNT(tables); t++)
        for (int outlier = 0; outlier < 2; outlier++) {
            tables[t].x[0] = outlier ? 1e9 : 1;
            const lc_model_t *model = converge(t ? sparse(tables[t]) : dense(tables[t]),
                                               "linear-svm tol=1e-12 threads=3");
            check_optimality("linear-svm", tables[t], 1, 0, model);
            assert_in_range(lc_model_iterations(model), 1, outlier ? 40 : 15);
        }
}

/* Past a weight of 10^6 or so the heavy class is a constraint, and the optimum hardly changes. */
TEST(a_class_of_any_weight_is_fitted)
{
    const char *const recipes[] = {"linear-svm", "linear-svm penalty=l1", "linear-svm loss=hinge",
                                   "linear-svm multiclass=joint"};
    const table_t table = blobs(150, 8, 3, 2.5);
    for (int r = 0; r < COUNT(recipes); r++) {
        const double limit =
            lc_model_objective(converge(dense(table), text("%s class_weight=1:3e6", recipes[r])));
        for (int power = 12; power <= 44; power += 8)
            NEAR(lc_model_objective(
                     converge(dense(table), text("%s class_weight=1:1e%d", recipes[r], power))) /
                     limit,
                 1, 2e-4);
    }
    table_t heavy = weighted(table);
    for (int64_t i = 0; i < heavy.rows; i++)
        heavy.weights[i] *= heavy.y[i] ? 1 : 1e20;
    const lc_model_t *model = converge(dense(heavy), "linear-svm loss=hinge");
    NEAR(hinge_objective(heavy, 1, model) / lc_model_objective(model), 1, 1e-9);
}

TEST(the_joint_hinge_is_not_held_up_by_classes_of_unequal_size)
{
    const table_t table = blobs(3000, 12, 26, 2);
    for (int64_t i = 0; i < table.rows; i += 23)
        table.y[i] /= 2;
    assert_in_range(lc_model_iterations(
                        converge(dense(table), "linear-svm multiclass=joint solver=lbfgs C=100")),
                    1, 90);
}

TEST(probit_probabilities_are_accurate_in_the_tails)
{
    const lc_model_t *model = converge(dense(blobs(80, 1, 2, 1)), "probit");
    const double w = array_of(model, "weights").at[0], b = array_of(model, "intercepts").at[0];
    for (int margin = -36; margin <= 36; margin += 3) {
        const lc_dataset_t *row = dense(table_of(1, 1, (double[]){(margin - b) / w}, nullptr));
        const array_t p = output_of(model, row, LC_OUTPUT_PROBABILITIES);
        NEAR(p.at[1] / (erfc(-margin / M_SQRT2) / 2), 1, 1e-11);
        NEAR(p.at[0] / (erfc(margin / M_SQRT2) / 2), 1, 1e-11);
    }
    const array_t far = output_of(model, dense(table_of(1, 1, (double[]){1e200 / w}, nullptr)),
                                  LC_OUTPUT_PROBABILITIES);
    assert_true(far.at[0] == 0 && far.at[1] == 1);
}

TEST(options_that_do_not_go_together_are_refused)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 3, 2));
    FAILS(try_fit(dataset, "linear-svm loss=hinge penalty=l1"), LC_ERROR_OPTION,
          "needs penalty=l2");
    FAILS(try_fit(dataset, "linear-svm loss=hinge C=inf"), LC_ERROR_OPTION, "a finite C");
    FAILS(try_fit(dataset, "linear-svm loss=hinge solver=sgd"), LC_ERROR_OPTION,
          "needs a smooth loss");
    FAILS(try_fit(dataset, "linear-svm loss=squared_hinge multiclass=joint"), LC_ERROR_OPTION,
          "has the hinge loss");
    FAILS(try_fit(dataset, "logistic penalty=l1 l1_ratio=0.5"), LC_ERROR_OPTION, "contradicts");
    FAILS(try_fit(dataset, "logistic l1_ratio=0.5 solver=gd"), LC_ERROR_OPTION,
          "without an L1 penalty");
}

TEST(a_limit_ends_each_route_and_is_named)
{
    const lc_dataset_t *dataset = dense(blobs(300, 1100, 3, 2));
    const char *const recipes[] = {
        "linear-svm loss=hinge", "linear-svm multiclass=joint solver=lbfgs", "logistic penalty=l1"};
    for (int r = 0; r < COUNT(recipes); r++) {
        assert_string_equal(lc_model_stop_reason(fit(dataset, text("%s max_iter=1", recipes[r]))),
                            "iteration_limit");
        assert_string_equal(
            lc_model_stop_reason(fit(dataset, text("%s time_limit=1e-9", recipes[r]))),
            "time_limit");
    }
}

RUN(CASE(the_hinge_agrees_with_smo_on_a_linear_kernel),
    CASE(classes_whose_optimum_is_constant_are_still_told_apart),
    CASE(smooth_losses_meet_their_optimality_conditions),
    CASE(sparse_rows_of_every_length_are_summed_right),
    CASE(an_l1_penalty_gives_exact_zeros_at_the_optimum),
    CASE(a_strong_l1_penalty_leaves_only_the_intercept),
    CASE(the_joint_hinge_has_its_closed_form_on_a_simplex),
    CASE(both_ways_to_the_joint_hinge_agree), CASE(badly_scaled_data_converges_at_default_options),
    CASE(the_active_set_method_meets_the_optimality_conditions),
    CASE(a_crowded_margin_is_solved_exactly),
    CASE(rows_that_leave_the_margin_leave_no_trace_in_the_hessian),
    CASE(a_class_of_any_weight_is_fitted),
    CASE(the_joint_hinge_is_not_held_up_by_classes_of_unequal_size),
    CASE(probit_probabilities_are_accurate_in_the_tails),
    CASE(options_that_do_not_go_together_are_refused), CASE(a_limit_ends_each_route_and_is_named))
