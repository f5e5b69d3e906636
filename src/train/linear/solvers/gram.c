/* Least squares on many rows, reduced to an equivalent problem on columns + 1 rows.
 *
 * With the centred Gram matrix X' S X = R' R and c = R^-T X' S y,
 *
 *     sum_i s_i (y_i - w x_i)^2 = |c - R w|^2 + (y' S y - |c|^2).
 *
 * R is computed once for a prepared problem, so a further fit on a path does not read the rows. */
#include "linalg/cholesky.h"
#include "linalg/gradient_pass.h"
#include "linalg/scatter.h"
#include "linalg/vector.h"
#include "train/linear/solvers/solvers.h"

/* Relative to the diagonal: what is added to it, and the error of an element including that. */
static constexpr double DAMPING = 1e-13;
static constexpr double RELATIVE_ERROR = 2e-13;

struct lc_compressed_problem {
    lc_matrix_t rows; /* R, and a row of zeros for the constant */
    lc_prepared_problem_t problem;
    double *factor;             /* R' */
    double *targets, *weights;  /* of those rows */
    int64_t output;             /* whose targets they are, or -1 */
    double max_diagonal, trace; /* of the Gram matrix before it was centred */
    bool is_factored;
};

typedef struct lc_compressed_problem compressed_t;

double lc_get_gram_bytes(const lc_risk_t *risk)
{
    const double order = (double)risk->view->columns + 2;
    return 2 * order * order * sizeof(double) + lc_scatter_bytes(risk->view);
}

/* Turns the Gram matrix of (x, 1) in `factor` into the damped one of centred x, without padding. */
static void centre_gram_matrix(compressed_t *compressed, const lc_linear_solver_t *solver)
{
    const int64_t order = solver->risk.view->columns;
    const double *mean = solver->problem->design.mean;
    double *gram = compressed->factor;
    const double total = solver->risk.has_intercept ? gram[(order + 1) * (order + 1) - 1] : 0;
    for (int64_t i = 0; i < order; i++) {
        const double diagonal = gram[i * (order + 1) + i];
        for (int64_t j = 0; j <= i; j++)
            gram[i * order + j] = gram[i * (order + 1) + j] - total * mean[i] * mean[j];
        gram[i * order + i] += DAMPING * diagonal + DBL_MIN / DBL_EPSILON;
        compressed->max_diagonal = fmax(compressed->max_diagonal, diagonal);
        compressed->trace += diagonal;
    }
}

static lc_status_t compress_rows(compressed_t *compressed, const lc_linear_solver_t *solver,
                                 lc_error_t **error)
{
    const lc_risk_t *risk = &solver->risk;
    const int64_t order = risk->view->columns;
    lc_arena_t *arena = solver->problem->arena;
    double *rows = LC_NEW(arena, double, (order + 1) * order);
    *compressed = (compressed_t){lc_dense_matrix(order + 1, order, rows, LC_F64),
                                 .factor = LC_NEW(arena, double, (order + 1) * (order + 1)),
                                 .targets = LC_NEW(arena, double, order + 1),
                                 .weights = LC_NEW(arena, double, order + 1), .output = -1};
    LC_TRY(lc_arena_check(arena, error));
    LC_TRY(lc_scatter_all(risk->view, risk->weights, false, solver->context, compressed->factor,
                          error));
    centre_gram_matrix(compressed, solver);
    if (!lc_cholesky_factor(solver->context, compressed->factor, order))
        return LC_OK;
    for (int64_t i = 0; i <= order; i++) {
        compressed->weights[i] = 1;
        for (int64_t j = i; j < order; j++)
            rows[i * order + j] = compressed->factor[j * order + i];
    }
    const lc_training_set_t sample = {lc_view_of(&compressed->rows), .weights = compressed->weights,
                                      .target_type = LC_TARGET_REAL};
    LC_TRY(
        lc_prepare_problem(&compressed->problem, &sample, 1, false, solver->context, arena, error));
    compressed->is_factored = true;
    return LC_OK;
}

/* With an intercept the targets are centred, so X' S y needs no centring. */
static lc_status_t compress_targets(compressed_t *compressed, const lc_linear_solver_t *solver,
                                    lc_error_t **error)
{
    const lc_risk_t *risk = &solver->risk;
    const int64_t row_count = risk->view->rows, order = risk->view->columns;
    lc_gradient_pass_t pass;
    LC_TRY(lc_gradient_pass_init(&pass, risk->view, 1, solver->context, solver->arena, error));
    double *weighted_targets = risk->curvature, *c = compressed->targets;
    for (int64_t i = 0; i < row_count; i++)
        weighted_targets[i] = risk->weights[i] * risk->targets[i];
    lc_multiply_transposed(&pass, weighted_targets, c);
    lc_root_solve(compressed->factor, order, false, c, 1);
    c[order] = sqrt(fmax(0, lc_dot(solver->context, row_count, weighted_targets, risk->targets) -
                                lc_dot(solver->context, order, c, c)));
    compressed->output = solver->first_output;
    return LC_OK;
}

/* Bounds the error of the reduced risk at any w whose penalty is at most `value`, as that of the
 * minimum is. The targets' mean square is at most 1. */
static double bound_rounding_error(const compressed_t *compressed, const lc_risk_t *risk,
                                   double value)
{
    const double max_score_norm = fmin(sqrt(compressed->max_diagonal) * value / risk->l1_weight,
                                       sqrt(compressed->trace * 2 * value / risk->l2_weight));
    const double norm = max_score_norm + sqrt((double)risk->view->rows);
    return RELATIVE_ERROR * norm * norm;
}

static lc_status_t solve_compressed(compressed_t *compressed, lc_linear_solver_t *solver,
                                    lc_error_t **error)
{
    const int64_t order = solver->risk.view->columns;
    lc_linear_solver_t child = *solver;
    child.problem = &compressed->problem;
    child.plan = &(lc_plan_t){{{LC_ALGORITHM_WORKING_SET, INFINITY}}, 1};
    child.risk.view = &compressed->problem.design.view;
    child.risk.targets = compressed->targets;
    child.risk.weights = compressed->weights;
    child.risk.curvature = LC_NEW(solver->arena, double, order + 1);
    child.risk.has_intercept = false;
    LC_TRY(lc_arena_check(solver->arena, error));
    solver->w[order] = 0;
    LC_TRY(lc_solve_risk(&child, error));
    if (solver->risk.has_intercept)
        solver->w[order] = -lc_dot(solver->context, order, solver->problem->design.mean, solver->w);
    solver->has_start = true;
    solver->result = child.result;
    const double rounding_error =
        solver->objective_scale *
        bound_rounding_error(compressed, &solver->risk,
                             child.result.objective / solver->objective_scale);
    solver->result.gap_bound += 2 * rounding_error;
    solver->result.gap += 2 * rounding_error;
    return LC_OK;
}

lc_status_t lc_solve_on_gram_factor(lc_linear_solver_t *solver, double, lc_error_t **error)
{
    lc_prepared_problem_t *problem = solver->problem;
    if (!problem->compressed) {
        if (!lc_reserve_problem_memory(problem, lc_get_gram_bytes(&solver->risk), solver->context))
            return LC_OK;
        problem->compressed = LC_NEW(problem->arena, compressed_t, 1);
        LC_TRY(lc_arena_check(problem->arena, error));
        LC_TRY(compress_rows(problem->compressed, solver, error));
    }
    if (!problem->compressed->is_factored)
        return LC_OK;
    if (problem->compressed->output != solver->first_output)
        LC_TRY(compress_targets(problem->compressed, solver, error));
    return solve_compressed(problem->compressed, solver, error);
}
