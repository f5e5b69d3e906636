/* Coordinate descent is cheapest when the columns are far from collinear. Once it has cost as much
 * as the direct method would, that takes over. */
#include "train/linear/solvers/subproblem.h"

#include "linalg/gradient_pass.h"
#include "linalg/vector.h"
#include "train/linear/tuning.h"

static constexpr double MAX_EPOCHS = 1000;

/* The fraction of a variable's curvature that survives the cancellation in a Schur complement. */
static constexpr double MIN_REDUCED_CURVATURE = 1e-12;

/* After a direct solve, coordinate descent gets only this fraction of its budget. */
static constexpr double RETRY_BUDGET_FRACTION = 0.25;

/* Each variable's column, times its output's `factors`, without the rows where that is zero. */
static lc_matrix_t scale_sparse_columns(const lc_subproblem_t *subproblem, const double *factors,
                                        lc_arena_t *arena)
{
    const int64_t row_count = subproblem->risk->view->rows, count = subproblem->variable_count;
    int64_t capacity = 1;
    for (int64_t v = 0; v < count; v++)
        capacity += subproblem->columns[subproblem->members[v].column].count;
    double *values = lc_arena_allocate_uninitialized(arena, capacity, sizeof *values);
    int32_t *indices = lc_arena_allocate_uninitialized(arena, capacity, sizeof *indices);
    int64_t *starts = LC_NEW(arena, int64_t, count + 1), end = 0;
    for (int64_t v = 0; !arena->failed && v < count; v++) {
        const lc_row_t column = subproblem->columns[subproblem->members[v].column];
        const double *own_factors = factors + subproblem->members[v].output * row_count;
        for (int64_t at = 0; at < column.count; at++) {
            const int32_t row = indices[end] = column.indices ? column.indices[at] : (int32_t)at;
            values[end] = own_factors[row] * ((const double *)column.values)[at];
            end += own_factors[row] != 0;
        }
        starts[v + 1] = end;
    }
    return lc_sparse_matrix(count, row_count, values, indices, starts);
}

/* The same for dense columns. Rows can be left out only if there is one output. */
static lc_matrix_t scale_dense_columns(const lc_subproblem_t *subproblem, const double *factors,
                                       lc_arena_t *arena)
{
    const int64_t row_count = subproblem->risk->view->rows, count = subproblem->variable_count;
    int32_t *rows = lc_arena_allocate_uninitialized(arena, row_count, sizeof *rows);
    int64_t length = 0;
    for (int64_t i = 0; rows && i < row_count; i++) {
        rows[length] = (int32_t)i;
        length += factors[i] != 0 || subproblem->risk->output_count > 1;
    }
    double *values = lc_arena_allocate_uninitialized(arena, count * length, sizeof *values);
    for (int64_t v = 0; !arena->failed && v < count; v++) {
        const double *column = subproblem->columns[subproblem->members[v].column].values;
        const double *own_factors = factors + subproblem->members[v].output * row_count;
        double *out = values + v * length;
        for (int64_t i = 0; length == row_count && i < length; i++)
            out[i] = own_factors[i] * column[i];
        for (int64_t i = 0; length < row_count && i < length; i++)
            out[i] = own_factors[rows[i]] * column[rows[i]];
    }
    return lc_dense_matrix(count, length, values, LC_F64);
}

static lc_hessian_roots_t compute_roots(const lc_subproblem_t *subproblem, lc_arena_t *arena)
{
    const lc_risk_t *risk = subproblem->risk;
    const int64_t row_count = risk->view->rows;
    const bool is_coupled = risk->loss->is_multiclass_coupled;
    auto scale_columns =
        risk->view->form == LC_FORM_SPARSE ? scale_sparse_columns : scale_dense_columns;
    double *factors = lc_arena_allocate_uninitialized(arena, lc_count_scores(risk), sizeof(double));
    double *row_sums = is_coupled ? LC_NEW(arena, double, row_count) : nullptr;
    lc_hessian_roots_t roots = {};
    if (arena->failed)
        return roots;
    if (is_coupled) {
        lc_sum_curvature_rows(risk, row_sums);
        roots.negative = scale_columns(subproblem, risk->curvature, arena);
    }
    for (int64_t at = 0; at < lc_count_scores(risk); at += row_count)
        for (int64_t i = 0; i < row_count; i++)
            factors[at + i] = sqrt(risk->curvature[at + i] * (is_coupled ? row_sums[i] : 1));
    roots.positive = scale_columns(subproblem, factors, arena);
    return roots;
}

static double compute_squared_norm(const lc_matrix_t *matrix, int64_t index)
{
    double square = 0;
    if (matrix->rows > 0) {
        const lc_row_t row = lc_tile_row(matrix, index);
        lc_simd()->row_product(row.values, nullptr, row.count, row.values, 1, &square);
    }
    return square;
}

/* Sparse columns are not centred, so each is correlated with the intercept, which slows coordinate
 * descent. This eliminates the intercept, the first variable. Its Schur complement subtracts a term
 * of rank one from the Hessian. */
static bool run_cd_without_intercept(const lc_subproblem_t *subproblem,
                                     const lc_hessian_roots_t *roots, double max_epochs,
                                     const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t count = subproblem->variable_count - 1;
    lc_lasso_variable_t *intercept = subproblem->variables;
    lc_subproblem_t reduced = *subproblem;
    reduced.variable_count = count;
    reduced.members++;
    reduced.variables = LC_CLONE(arena, lc_lasso_variable_t, intercept + 1, count);
    double *couplings = LC_NEW(arena, double, count);
    double *unit_root = LC_NEW(arena, double, roots->positive.columns);
    if (arena->failed)
        return false;
    lc_hessian_roots_t reduced_roots = {roots->positive,
                                        lc_dense_matrix(count, 1, couplings, LC_F64)};
    reduced_roots.positive.rows = count;
    reduced_roots.positive.starts = (const int64_t *)roots->positive.starts + 1;
    const double inverse_norm = 1 / sqrt(intercept->curvature);
    const lc_row_t root = lc_tile_row(&roots->positive, 0);
    lc_simd()->add_row(root.values, root.indices, root.count, inverse_norm, unit_root, 1);
    for (int64_t v = 0; v < count; v++) {
        lc_lasso_variable_t *variable = &reduced.variables[v];
        const lc_row_t row = lc_tile_row(&reduced_roots.positive, v);
        lc_simd()->row_product(row.values, row.indices, row.count, unit_root, 1, &couplings[v]);
        variable->gradient -= couplings[v] * inverse_norm * intercept->gradient;
        variable->curvature = fmax(variable->curvature - couplings[v] * couplings[v],
                                   MIN_REDUCED_CURVATURE * variable->curvature);
    }
    const bool is_solved =
        lc_run_subproblem_cd(&reduced, &reduced_roots, max_epochs, context, arena);
    intercept->step = -intercept->gradient / intercept->curvature;
    for (int64_t v = 0; v < count; v++) {
        subproblem->variables[v + 1].step = reduced.variables[v].step;
        intercept->step -= couplings[v] * inverse_norm * reduced.variables[v].step;
    }
    return is_solved;
}

void lc_solve_subproblem(const lc_subproblem_t *subproblem, const lc_context_t *context,
                         lc_arena_t *arena)
{
    const lc_hessian_roots_t roots = compute_roots(subproblem, arena);
    if (arena->failed)
        return;
    for (int64_t v = 0; v < subproblem->variable_count; v++) {
        const double positive = compute_squared_norm(&roots.positive, v);
        subproblem->variables[v].curvature =
            fmax(positive - compute_squared_norm(&roots.negative, v), DBL_EPSILON * positive) +
            lc_get_l2_weight(subproblem, v) + DBL_MIN / DBL_EPSILON;
    }
    lc_subproblem_history_t *history = subproblem->history;
    const lc_view_t view = lc_view_of(&roots.positive);
    const double direct_cost = lc_get_direct_solve_cost(subproblem, &roots, context);
    const double budget = direct_cost / (lc_get_pass_cost(&view, 1) / 2) *
                          (history->needs_direct_solve ? RETRY_BUDGET_FRACTION : 1);
    const lc_risk_t *risk = subproblem->risk;
    auto run_cd =
        risk->view->form == LC_FORM_SPARSE && risk->has_intercept && risk->output_count == 1
            ? run_cd_without_intercept
            : lc_run_subproblem_cd;
    history->needs_direct_solve =
        !run_cd(subproblem, &roots, fmin(budget, MAX_EPOCHS), context, arena) &&
        budget <= LC_MAX_DIRECT_SOLVE_EPOCHS;
    if (history->needs_direct_solve && !arena->failed)
        lc_solve_subproblem_directly(subproblem, &roots, context, arena);
}
