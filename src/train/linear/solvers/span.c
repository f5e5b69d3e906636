/* With fewer rows than columns, the optimal weights lie in the span of the rows.
 *
 * With X = U S V', the rows' coordinates in it are Z = U S. Weights u on those are
 * w = V u = X' Z S^-2 u, and have the same scores and the same length. The columns of Z are
 * orthogonal and few, so the risk on them has an exact, well-scaled Hessian however collinear the
 * rows are. The next stage verifies the answer on the rows themselves. */
#include "linalg/eigen.h"
#include "linalg/gradient_pass.h"
#include "linalg/gram.h"
#include "linalg/product.h"
#include "train/linear/solvers/solvers.h"

typedef struct span {
    lc_matrix_t coordinates;
    const double *eigenvalues; /* S^2 */
    lc_gradient_pass_t pass;   /* over X */
    double *scores;            /* rows x outputs */
} span_t;

double lc_get_span_bytes(const lc_risk_t *risk)
{
    const double row_count = (double)risk->view->rows;
    return (row_count + 1) * (row_count + 2.0 * risk->output_count + 3) * sizeof(double) +
           lc_gram_bytes(risk->view, risk->view->rows) + lc_eigen_bytes(risk->view->rows, false);
}

/* Omits the directions that are lost in rounding. */
static lc_status_t compute_coordinates(span_t *span, const lc_linear_solver_t *solver,
                                       lc_error_t **error)
{
    const lc_view_t *view = solver->risk.view;
    const int64_t order = view->rows;
    lc_arena_t *arena = solver->arena;
    double *vectors = LC_NEW(arena, double, order *order), *values = LC_NEW(arena, double, order);
    double *errors = LC_NEW(arena, double, order);
    int64_t *rows = LC_NEW(arena, int64_t, order);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < order; i++)
        rows[i] = i;
    lc_gram_of_rows(view, rows, order, vectors, order, solver->context, arena);
    LC_TRY(lc_arena_check(arena, error));
    lc_eigen_problem_t eigen = {order, vectors, values, .errors = errors};
    LC_TRY(lc_eigen_solve(solver->context, &eigen, error));
    if (!eigen.is_complete)
        return LC_OK;
    int64_t lost_count = 0;
    while (lost_count < order && !(values[lost_count] > fmax(errors[lost_count], DBL_MIN)))
        lost_count++;
    const int64_t rank = order - lost_count;
    for (int64_t i = 0; i < order; i++)
        for (int64_t j = 0; j < rank; j++)
            vectors[i * rank + j] =
                vectors[i * order + lost_count + j] * sqrt(values[lost_count + j]);
    span->coordinates = lc_dense_matrix(order, rank, vectors, LC_F64);
    span->eigenvalues = values + lost_count;
    return LC_OK;
}

static void divide_by_eigenvalues(const span_t *span, int64_t output_count, double *u)
{
    for (int64_t at = 0; at < span->coordinates.columns * output_count; at++)
        u[at] /= span->eigenvalues[at / output_count];
}

/* These two overwrite the weights that they read, and carry the intercepts over. */
static void project_weights(const span_t *span, const lc_risk_t *risk, double *w, double *u)
{
    const int64_t output_count = risk->output_count;
    double *intercepts = w + lc_count_weights(risk);
    LC_COPY(u + span->coordinates.columns * output_count, intercepts, output_count);
    LC_ZERO(intercepts, output_count);
    lc_compute_scores(&span->pass, w, span->scores);
    lc_tile_accumulate(&span->coordinates, span->scores, output_count, u);
    divide_by_eigenvalues(span, output_count, u);
}

static void expand_weights(const span_t *span, const lc_risk_t *risk, double *u, double *w)
{
    const int64_t output_count = risk->output_count;
    divide_by_eigenvalues(span, output_count, u);
    lc_tile_multiply(&span->coordinates, u, output_count, span->scores);
    lc_multiply_transposed(&span->pass, span->scores, w);
    LC_COPY(w + lc_count_weights(risk), u + span->coordinates.columns * output_count, output_count);
}

lc_status_t lc_solve_in_span(lc_linear_solver_t *solver, double, lc_error_t **error)
{
    const lc_risk_t *risk = &solver->risk;
    span_t span = {.scores = LC_NEW(solver->arena, double, lc_count_scores(risk))};
    LC_TRY(
        lc_reserve_memory(solver->context, lc_get_span_bytes(risk), "the span of the rows", error));
    LC_TRY(lc_gradient_pass_init(&span.pass, risk->view, risk->output_count, solver->context,
                                 solver->arena, error));
    LC_TRY(compute_coordinates(&span, solver, error));
    if (span.coordinates.columns == 0)
        return LC_OK;

    lc_prepared_problem_t problem;
    const lc_training_set_t sample = {lc_view_of(&span.coordinates), risk->targets, risk->weights,
                                      risk->loss->target_type};
    LC_TRY(lc_prepare_problem(&problem, &sample, risk->output_count, false, solver->context,
                              solver->arena, error));
    lc_linear_solver_t child = *solver;
    child.problem = &problem;
    child.risk.view = &problem.design.view;
    child.plan = nullptr;
    child.w = LC_NEW(solver->arena, double, lc_count_parameters(&child.risk));
    LC_TRY(lc_arena_check(solver->arena, error));
    project_weights(&span, risk, solver->w, child.w);
    LC_TRY(lc_solve_risk(&child, error));
    expand_weights(&span, risk, child.w, solver->w);
    solver->has_start = true;
    solver->risk.smoothing = child.risk.smoothing;
    solver->result = child.result;
    solver->result.has_gap_bound = false;
    return LC_OK;
}
