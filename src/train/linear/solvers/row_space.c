/* L-BFGS on one coefficient for each row, for sparse data with far more columns than rows.
 *
 * With an L2 penalty the optimal weights are w = X' a. Every gradient has that form too, so the
 * minimiser can take the same steps as on w while it holds only a, provided that its inner product
 * is that of the weights: a' X X' a. Each vector therefore carries its image under X X', and for
 * the point itself that image is the scores. The weights, which would not fit any cache, are formed
 * once, at the end.
 *
 * A vector is a and its image, each (rows + 1) x outputs, and then the intercepts. The extra rows
 * are those that a pass over X' expects; in a they stay zero. With an intercept, X stands for the
 * centred rows, which removing the mean row of a and of its image achieves. */
#include "linalg/transpose.h"
#include "linalg/vector.h"
#include "train/linear/solvers/dual_start.h"
#include "train/linear/solvers/solvers.h"

typedef struct row_space {
    lc_linear_solver_t *solver;
    lc_risk_t *risk;
    const lc_context_t *context;
    lc_gradient_pass_t transposed_pass; /* over X' */
    double mean_eigenvalue;             /* of X' X / rows, among those that are not zero */
    int64_t tile_rows;
    int thread_count;
    double *tiles;                         /* for each thread */
    double *tile_sums;                     /* for each tile: each output's slopes, and the loss */
    double *curvature_row_sums, *diagonal; /* for each row */
    double *totals, *output_sums;          /* for each output */

    lc_certifier_t certifier;
    double *slopes;      /* of the last evaluation */
    double *dual_vector; /* the slopes as a vector's first part, and their image */
    double certified_value;
} row_space_t;

typedef struct pass {
    const row_space_t *space;
    const double *point;
    double *out;
} pass_t;

static int64_t get_part_size(const lc_risk_t *risk)
{
    return (risk->view->rows + 1) * risk->output_count;
}

int64_t lc_get_row_space_size(const lc_risk_t *risk)
{
    return 2 * get_part_size(risk) + risk->output_count;
}

double lc_get_row_space_bytes(const lc_risk_t *risk)
{
    return lc_transpose_bytes(risk->view) +
           3.0 * sizeof(double) * (double)(risk->view->rows + get_part_size(risk));
}

static lc_status_t init_row_space(row_space_t *space, lc_linear_solver_t *solver,
                                  const lc_view_t *transpose, lc_error_t **error)
{
    lc_risk_t *risk = &solver->risk;
    lc_context_t *context = solver->context;
    lc_arena_t *arena = solver->arena;
    LC_TRY(lc_reserve_memory(context, lc_get_row_space_bytes(risk) - lc_transpose_bytes(risk->view),
                             "the row space", error));
    const int64_t row_count = risk->view->rows, output_count = risk->output_count;
    const int64_t tile_rows = lc_view_tile_rows(risk->view, output_count);
    const int thread_count =
        lc_get_thread_count(context, lc_get_pass_cost(risk->view, output_count));
    *space = (row_space_t){
        .solver = solver,
        .risk = risk,
        .context = context,
        .mean_eigenvalue = solver->problem->design.mean_square / (double)row_count,
        .tile_rows = tile_rows,
        .thread_count = thread_count,
        .tiles = LC_NEW(arena, double, thread_count * tile_rows * output_count),
        .tile_sums = LC_NEW(arena, double, lc_divide_up(row_count, tile_rows) * (output_count + 1)),
        .curvature_row_sums = LC_NEW(arena, double, row_count),
        .diagonal = LC_NEW(arena, double, row_count),
        .totals = LC_NEW(arena, double, output_count),
        .output_sums = LC_NEW(arena, double, output_count),
        .slopes = LC_NEW(arena, double, lc_count_scores(risk)),
        .dual_vector = LC_NEW(arena, double, 2 * get_part_size(risk))};
    LC_TRY(lc_certifier_init(&space->certifier, risk, nullptr, context, arena, error));
    return lc_gradient_pass_init(&space->transposed_pass, transpose, output_count, context, arena,
                                 error);
}

static double compute_dot(void *self, const double *a, const double *b)
{
    const row_space_t *space = self;
    const int64_t size = get_part_size(space->risk);
    return lc_dot(space->context, size, a, b + size) +
           lc_dot(space->context, space->risk->output_count, a + 2 * size, b + 2 * size);
}

static void remove_mean_row(const row_space_t *space, double *part)
{
    const int64_t rows = space->risk->view->rows, output_count = space->risk->output_count;
    double *mean = space->output_sums;
    if (!space->risk->has_intercept)
        return;
    LC_ZERO(mean, output_count);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < output_count; k++)
            mean[k] += part[i * output_count + k];
    lc_set_scaled(space->context, output_count, mean, 1 / (double)rows, mean);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < output_count; k++)
            part[i * output_count + k] -= mean[k];
}

static void evaluate_tile(void *closure, int64_t tile, int worker)
{
    const pass_t *pass = closure;
    const row_space_t *space = pass->space;
    lc_risk_t *risk = space->risk;
    const int64_t output_count = risk->output_count, size = get_part_size(risk),
                  first = tile * space->tile_rows;
    const int64_t count = lc_min(space->tile_rows, risk->view->rows - first);
    double *scores = space->tiles + worker * space->tile_rows * output_count;
    double *sums = space->tile_sums + tile * (output_count + 1);
    lc_scores_by_output(pass->point + size + first * output_count, LC_F64, count, output_count,
                        pass->point + 2 * size, scores);
    LC_ZERO(sums, output_count);
    sums[output_count] = lc_evaluate_loss_gradient(risk, first, count, scores);
    for (int64_t k = 0; k < output_count; k++)
        LC_COPY(space->slopes + k * risk->view->rows + first, scores + k * count, count);
    lc_slopes_by_row(scores, count, output_count, sums, pass->out + first * output_count, LC_F64);
}

/* The gradient in w is X' (l2_weight a + slopes). */
static double evaluate(void *self, const double *point, double *gradient)
{
    const row_space_t *space = self;
    const lc_risk_t *risk = space->risk;
    const int64_t output_count = risk->output_count, size = get_part_size(risk);
    const int64_t tiles = lc_divide_up(risk->view->rows, space->tile_rows);
    pass_t pass = {space, point, gradient};
    lc_parallel_for(space->context, space->thread_count, tiles, evaluate_tile, &pass);

    double loss = 0, *intercepts = gradient + 2 * size;
    LC_ZERO(intercepts, output_count);
    for (int64_t tile = 0; tile < tiles; tile++) {
        const double *sums = space->tile_sums + tile * (output_count + 1);
        lc_axpy(space->context, output_count, intercepts, risk->has_intercept, sums);
        loss += sums[output_count];
    }
    lc_axpy(space->context, size, gradient, risk->l2_weight, point);
    remove_mean_row(space, gradient);
    lc_run_gradient_pass(&space->transposed_pass, gradient, nullptr, nullptr, gradient + size);
    remove_mean_row(space, gradient + size);
    return loss + risk->l2_weight / 2 * lc_dot(space->context, size, point, point + size);
}

static bool refresh(void *self, bool force)
{
    const row_space_t *space = self;
    const lc_risk_t *risk = space->risk;
    if (!force)
        return false;
    lc_sum_curvature_rows(risk, space->curvature_row_sums);
    for (int32_t k = 0; k < risk->output_count; k++) {
        lc_get_hessian_diagonal(risk, space->curvature_row_sums, k, space->diagonal);
        space->totals[k] = fmax(lc_sum(risk->view->rows, space->diagonal), DBL_EPSILON);
    }
    return true;
}

/* Only a multiple of the identity keeps a vector in the span of the rows. */
static void precondition(void *self, const double *v, double *out)
{
    const row_space_t *space = self;
    const lc_risk_t *risk = space->risk;
    const int64_t output_count = risk->output_count, last = 2 * get_part_size(risk);
    const double curvature =
        lc_sum(output_count, space->totals) / (double)output_count * space->mean_eigenvalue;
    lc_set_scaled(space->context, last, out, 1 / (risk->l2_weight + curvature), v);
    for (int64_t k = 0; k < output_count; k++)
        out[last + k] = v[last + k] / space->totals[k];
    if (risk->loss->is_multiclass_coupled)
        lc_remove_mean(out + last, output_count);
}

/* Writes factor x the slopes as the first part of a vector, and their image under X X'. */
static void convert_slopes(const row_space_t *space, double factor, double *vector)
{
    const lc_risk_t *risk = space->risk;
    const int64_t row_count = risk->view->rows, output_count = risk->output_count;
    for (int64_t i = 0; i < row_count; i++)
        for (int64_t k = 0; k < output_count; k++)
            vector[i * output_count + k] = factor * space->slopes[k * row_count + i];
    lc_run_gradient_pass(&space->transposed_pass, vector, nullptr, nullptr,
                         vector + get_part_size(risk));
}

/* For the point that was evaluated last. */
static double record_certificate(row_space_t *space, double value)
{
    const int64_t size = get_part_size(space->risk);
    double lower_bound = 0;
    if (lc_make_dual_feasible(&space->certifier, space->slopes)) {
        convert_slopes(space, 1, space->dual_vector);
        lower_bound = -lc_sum_loss_conjugates(&space->certifier, space->slopes) -
                      lc_dot(space->context, size, space->dual_vector, space->dual_vector + size) /
                          (2 * space->risk->l2_weight);
    }
    space->certified_value = value;
    return lc_record_certificate(space->solver, value, lower_bound);
}

/* Computes the duality gap only when the gradient predicts that it suffices. */
static double certify(void *self, const double *, const double *gradient, double value)
{
    row_space_t *space = self;
    const int64_t size = get_part_size(space->risk);
    const double prediction =
        lc_dot(space->context, size, gradient, gradient + size) /
        (2 * space->risk->l2_weight * lc_get_max_gap_bound(space->solver, value));
    return prediction <= 1 ? record_certificate(space, value) : prediction;
}

/* Adds `sign` times the mean row's scores to the intercepts. */
static void shift_intercepts(const row_space_t *space, double sign, double *intercepts)
{
    const lc_risk_t *risk = space->risk;
    const lc_matrix_t *transpose = &space->transposed_pass.view->matrix;
    for (int64_t j = 0; risk->has_intercept && j < risk->view->columns; j++) {
        const lc_sparse_row_t column = lc_sparse_row(transpose, j);
        const double mean = lc_sum(column.count, column.values) / (double)risk->view->rows;
        lc_simd()->add_row(space->solver->w + j * risk->output_count, nullptr, risk->output_count,
                           sign * mean, intercepts, 1);
    }
}

static lc_status_t set_start(row_space_t *space, double *point, lc_error_t **error)
{
    const lc_linear_solver_t *solver = space->solver;
    lc_risk_t *risk = space->risk;
    double *intercepts = point + 2 * get_part_size(risk);
    lc_init_intercepts(risk, space->context, intercepts);
    if (!solver->has_start)
        return LC_OK;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    lc_context_t context = *solver->context;
    lc_gradient_pass_t pass;
    lc_certifier_t certifier;
    LC_TRY(lc_gradient_pass_init(&pass, risk->view, risk->output_count, &context, &arena, error));
    LC_TRY(lc_certifier_init(&certifier, risk, &pass, &context, &arena, error));
    if (!lc_estimate_dual_start(&certifier, solver->w, space->slopes))
        return LC_OK;
    convert_slopes(space, -1 / risk->l2_weight, point);
    remove_mean_row(space, point + get_part_size(risk));
    LC_COPY(intercepts, solver->w + lc_count_weights(risk), risk->output_count);
    shift_intercepts(space, 1, intercepts);
    return LC_OK;
}

static void write_weights(const row_space_t *space, const double *point)
{
    const lc_risk_t *risk = space->risk;
    double *intercepts = space->solver->w + lc_count_weights(risk);
    lc_compute_scores(&space->transposed_pass, point, space->solver->w);
    LC_COPY(intercepts, point + 2 * get_part_size(risk), risk->output_count);
    shift_intercepts(space, -1, intercepts);
    space->solver->has_start = true;
}

lc_status_t lc_run_row_space_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    const lc_view_t *transpose = lc_get_transpose(solver->problem, solver->context);
    if (!transpose)
        return LC_OK;
    row_space_t space;
    LC_TRY(init_row_space(&space, solver, transpose, error));
    const lc_objective_t objective = {.size = lc_get_row_space_size(space.risk),
                                      .self = &space,
                                      .evaluate = evaluate,
                                      .precondition = precondition,
                                      .refresh = refresh,
                                      .certify = certify,
                                      .dot = compute_dot,
                                      .is_piecewise_quadratic =
                                          space.risk->loss->is_piecewise_quadratic,
                                      .is_regularized = true,
                                      .relative_error = LC_SUMMATION_ERROR,
                                      .objective_scale = solver->objective_scale};
    const lc_minimiser_t minimiser = {
        LC_METHOD_LBFGS,
        lc_choose_history(space.risk, objective.size, solver->context->available_bytes),
        solver->tolerance, lc_get_iteration_budget(solver, budget)};
    double *point = LC_NEW(solver->arena, double, objective.size);
    LC_TRY(lc_arena_check(solver->arena, error));
    LC_TRY(set_start(&space, point, error));
    lc_solver_result_t result;
    LC_TRY(lc_minimise(&minimiser, &objective, point, solver->context, &result, error));
    if (result.objective != solver->objective_scale * space.certified_value)
        record_certificate(&space, result.objective / solver->objective_scale);
    solver->result.iterations = result.iterations;
    solver->result.gap = result.gap;
    write_weights(&space, point);
    return LC_OK;
}
