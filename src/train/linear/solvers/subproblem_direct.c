/* Solves a subproblem by the active-set method, on a square root of its Hessian.
 *
 * The Cholesky factor of the Gram matrix is the cheaper root, but loses the directions whose
 * curvature is below the rounding error of the largest. Once solves with such a factor have cost as
 * much as it would, the method starts from the scaled columns themselves. */
#include "linalg/cholesky.h"
#include "linalg/gram.h"
#include "train/linear/solvers/subproblem.h"

/* Relative to the diagonal: what is added to it for each root, and a pivot that counts as lost. */
static constexpr double CHOLESKY_DAMPING = 1e-13;
static constexpr double QR_DAMPING = 1e-26;
static constexpr double LOST_PIVOT = 1e-11;

/* For the factorisation and the pivots, per cube of the variable count; and for a reflection, per
 * element. */
static constexpr double COST_PER_CUBE = 6;
static constexpr double FIXED_COST = 2e5;
static constexpr double REFLECTION_COST = 30;

typedef struct direct_solve {
    const lc_subproblem_t *subproblem;
    const lc_hessian_roots_t *roots;
    int64_t *order; /* the variables, the active ones first */
    lc_lasso_qp_t qp;
} direct_solve_t;

double lc_get_direct_solve_cost(const lc_subproblem_t *subproblem, const lc_hessian_roots_t *roots,
                                const lc_context_t *context)
{
    const int64_t count = subproblem->variable_count;
    const lc_view_t view = lc_view_of(&roots->positive);
    const double order = (double)count + 1;
    if (2 * (order * order * sizeof(double) + lc_gram_bytes(&view, count)) >
        context->available_bytes)
        return INFINITY;
    return FIXED_COST + (1 + (roots->negative.rows > 0)) * lc_gram_cost(&view, count) +
           COST_PER_CUBE * order * order * order;
}

static void order_variables(const direct_solve_t *solve)
{
    const lc_lasso_variable_t *variables = solve->subproblem->variables;
    int64_t first = 0, end = solve->qp.variable_count;
    for (int64_t v = 0; v < solve->qp.variable_count; v++) {
        const int64_t position = lc_is_lasso_variable_active(&variables[v]) ? first++ : --end;
        solve->order[position] = v;
        solve->qp.variables[position] = variables[v];
    }
}

/* Writes the lower triangle of the damped Hessian. `scratch` is as large. */
static void compute_hessian(const direct_solve_t *solve, double *hessian, double *scratch,
                            const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t count = solve->qp.variable_count;
    const lc_member_t *members = solve->subproblem->members;
    const lc_view_t positive = lc_view_of(&solve->roots->positive);
    const lc_view_t negative = lc_view_of(&solve->roots->negative);
    if (positive.columns > 0)
        lc_gram_of_rows(&positive, solve->order, count, hessian, count, context, arena);
    if (negative.rows > 0)
        lc_gram_of_rows(&negative, solve->order, count, scratch, count, context, arena);
    for (int64_t i = 0; i < count; i++) {
        double *row = hessian + i * count;
        const double damping = CHOLESKY_DAMPING * row[i];
        for (int64_t j = 0; negative.rows > 0 && j < i; j++)
            row[j] =
                (members[solve->order[i]].output == members[solve->order[j]].output ? row[j] : 0) -
                scratch[i * count + j];
        row[i] = solve->qp.variables[i].curvature + damping;
    }
}

/* Returns whether the factorisation succeeded, and sets whether it kept all of its pivots. */
static bool compute_cholesky_root(direct_solve_t *solve, bool *is_accurate,
                                  const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t count = solve->qp.variable_count;
    double *factor = LC_NEW(arena, double, count *count);
    double *root = solve->qp.root = LC_NEW(arena, double, count *(count + 1));
    if (arena->failed)
        return false;
    compute_hessian(solve, factor, root, context, arena);
    if (arena->failed || !lc_cholesky_factor(context, factor, count))
        return false;
    *is_accurate = true;
    for (int64_t i = 0; i < count; i++) {
        const double pivot = factor[i * count + i];
        *is_accurate &= pivot * pivot > LOST_PIVOT * solve->qp.variables[i].curvature;
        for (int64_t j = 0; j < count; j++)
            root[i * (count + 1) + j] = j < i ? 0 : factor[j * count + i];
    }
    solve->qp.row_count = count;
    solve->qp.is_triangular = true;
    return true;
}

static int64_t count_root_rows(const direct_solve_t *solve)
{
    return solve->subproblem->risk->output_count * solve->roots->positive.columns +
           solve->qp.variable_count;
}

/* A coupled row's Hessian is (A - u u' A)' (A - u u' A), where u is the unit vector of the roots of
 * its curvature. This subtracts u u' A, in which u' A is that row's part of B. */
static void subtract_coupling(const direct_solve_t *solve, int64_t position, const double *row_sums)
{
    const lc_risk_t *risk = solve->subproblem->risk;
    const int64_t row_count = risk->view->rows, width = solve->qp.variable_count + 1;
    const lc_row_t row = lc_tile_row(&solve->roots->negative, solve->order[position]);
    for (int64_t at = 0; at < row.count; at++) {
        const int64_t i = row.indices ? row.indices[at] : at;
        for (int64_t score = i; score < lc_count_scores(risk); score += row_count)
            solve->qp.root[score * width + position] -=
                sqrt(risk->curvature[score] / (row_sums[i] + DBL_MIN)) *
                ((const double *)row.values)[at];
    }
}

/* The scaled columns, above the roots of the L2 weight. */
static void copy_columns_as_root(direct_solve_t *solve, lc_arena_t *arena)
{
    const lc_subproblem_t *subproblem = solve->subproblem;
    const int64_t count = solve->qp.variable_count, width = count + 1;
    const int64_t length = solve->roots->positive.columns, row_count = count_root_rows(solve);
    const bool is_coupled = solve->roots->negative.rows > 0;
    double *root = solve->qp.root = LC_NEW(arena, double, row_count *width);
    double *row_sums = LC_NEW(arena, double, length);
    if (arena->failed)
        return;
    if (is_coupled)
        lc_sum_curvature_rows(subproblem->risk, row_sums);
    for (int64_t position = 0; position < count; position++) {
        const int64_t v = solve->order[position];
        const lc_row_t row = lc_tile_row(&solve->roots->positive, v);
        lc_simd()->add_row(row.values, row.indices, row.count, 1,
                           root + subproblem->members[v].output * length * width + position, width);
        if (is_coupled)
            subtract_coupling(solve, position, row_sums);
        root[(row_count - count + position) * width + position] =
            sqrt(lc_get_l2_weight(subproblem, v) + DBL_MIN / DBL_EPSILON +
                 QR_DAMPING * subproblem->variables[v].curvature);
    }
    solve->qp.row_count = row_count;
    solve->qp.is_triangular = false;
}

void lc_solve_subproblem_directly(const lc_subproblem_t *subproblem,
                                  const lc_hessian_roots_t *roots, const lc_context_t *context,
                                  lc_arena_t *arena)
{
    const int64_t count = subproblem->variable_count;
    direct_solve_t solve = {subproblem, roots, LC_NEW(arena, int64_t, count),
                            .qp = {count, .variables = LC_NEW(arena, lc_lasso_variable_t, count)}};
    if (arena->failed)
        return;
    order_variables(&solve);
    bool is_accurate = false;
    const bool is_factored = compute_cholesky_root(&solve, &is_accurate, context, arena);
    const double element_count = (double)count_root_rows(&solve) * (double)(count + 1);
    if (!is_accurate)
        subproblem->history->inaccurate_cost +=
            lc_get_direct_solve_cost(subproblem, roots, context);
    if (!is_accurate && 2 * element_count * sizeof(double) < context->available_bytes &&
        subproblem->history->inaccurate_cost > REFLECTION_COST * element_count * (double)count)
        copy_columns_as_root(&solve, arena);
    else if (!is_factored)
        return;
    if (!arena->failed)
        lc_solve_lasso_qp(&solve.qp, context, arena);
    for (int64_t position = 0; position < count; position++)
        subproblem->variables[solve.order[position]].step = solve.qp.variables[position].step;
}
