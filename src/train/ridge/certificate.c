/* Bounds the distance of a linear ridge objective from its minimum, including rounding error.
 *
 * With half the gradient g, that distance is the square of the norm sqrt(g' A^-1 g). The computed g
 * has two errors: that of the residuals, whose norm bounds its effect, and that of the sums over
 * the rows, which is at most a fraction of each column's norm times the residuals' norm. */
#include "linalg/cholesky.h"
#include "linalg/gradient_pass.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/ridge/primal.h"

typedef struct evaluation {
    const lc_ridge_t *ridge;
    double *residuals; /* S (f - y), targets x rows */
    double *gradient;  /* g, and in its last row the sums of s (f - y) */
    double *step;

    /* For each target. */
    double *losses;
    double *squared_weights;    /* |w|^2 */
    double *squared_gradients;  /* |g|^2 */
    double *squared_decrements; /* g' M^-1 g */
} evaluation_t;

lc_status_t lc_ridge_describe_matrix(const lc_ridge_t *ridge, lc_ridge_matrix_t *matrix,
                                     lc_error_t **error)
{
    const lc_design_t *design = &ridge->cache->design;
    const int64_t column_count = design->view.columns;
    *matrix = (lc_ridge_matrix_t){
        .means = ridge->has_intercept ? design->mean : LC_NEW(ridge->arena, double, column_count),
        .norms = lc_arena_allocate_uninitialized(ridge->arena, column_count, sizeof(double)),
        .sensitivity = ridge->total_weight * design->mean_square / ridge->alpha,
        .max_ratio = INFINITY};
    LC_TRY(lc_arena_check(ridge->arena, error));
    for (int64_t j = 0; j < column_count; j++)
        matrix->norms[j] =
            sqrt(ridge->total_weight * (design->variance[j] + design->mean[j] * design->mean[j]));
    return LC_OK;
}

void lc_ridge_set_intercepts(const lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix, double *w)
{
    const int64_t column_count = ridge->cache->design.view.columns;
    double *intercepts = w + column_count * ridge->target_count;
    lc_simd()->row_product(matrix->means, nullptr, column_count, w, ridge->target_count,
                           intercepts);
    for (int32_t k = 0; k < ridge->target_count; k++)
        intercepts[k] = 0 - intercepts[k];
}

double lc_ridge_get_residual_scale(const lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix,
                                   const double *w, int32_t target)
{
    double scale = sqrt(ridge->squares[target]);
    for (int64_t j = 0; j < ridge->cache->design.view.columns; j++)
        scale += matrix->norms[j] * fabs(w[j * ridge->target_count + target]);
    return scale;
}

static double store_residuals(void *closure, int64_t first, int64_t count, double *scores)
{
    const evaluation_t *evaluation = closure;
    const lc_ridge_t *ridge = evaluation->ridge;
    const double *roots = ridge->roots + first;
    for (int64_t k = 0; k < ridge->target_count; k++, scores += count) {
        double *residuals = evaluation->residuals + k * ridge->row_count + first;
        for (int64_t i = 0; i < count; i++) {
            residuals[i] = roots[i] * scores[i] - ridge->y[(first + i) * ridge->target_count + k];
            scores[i] = roots[i] * residuals[i];
        }
    }
    return 0;
}

static lc_status_t evaluate_gradient(evaluation_t *evaluation, const lc_ridge_matrix_t *matrix,
                                     const double *w, lc_context_t *context, lc_arena_t *arena,
                                     lc_error_t **error)
{
    const lc_ridge_t *ridge = evaluation->ridge;
    const lc_view_t *view = &ridge->cache->design.view;
    const int64_t target_count = ridge->target_count;
    double *gradient = evaluation->gradient;
    lc_gradient_pass_t pass;
    LC_TRY(lc_gradient_pass_init(&pass, view, target_count, context, arena, error));
    lc_run_gradient_pass(&pass, w, store_residuals, evaluation, gradient);
    const double *sums = gradient + view->columns * target_count;
    for (int64_t j = 0, at = 0; j < view->columns; j++)
        for (int64_t k = 0; k < target_count; k++, at++)
            gradient[at] += ridge->alpha * w[at] - matrix->means[j] * sums[k];
    for (int64_t k = 0; k < target_count; k++) {
        const double *residuals = evaluation->residuals + k * ridge->row_count;
        evaluation->losses[k] = lc_dot(context, ridge->row_count, residuals, residuals);
    }
    lc_allreduce_sum_array(context, evaluation->losses, target_count);
    lc_column_dots(view->columns, target_count, w, w, evaluation->squared_weights);
    lc_column_dots(view->columns, target_count, gradient, gradient, evaluation->squared_gradients);
    return lc_check_cancellation(context, error);
}

static void compute_step(const evaluation_t *evaluation, const lc_ridge_matrix_t *matrix)
{
    const int64_t column_count = evaluation->ridge->cache->design.view.columns;
    const int64_t target_count = evaluation->ridge->target_count;
    LC_COPY(evaluation->step, evaluation->gradient, column_count * target_count);
    LC_ZERO(evaluation->step + column_count * target_count, target_count);
    lc_cholesky_solve_many(matrix->factor, matrix->order, evaluation->step, target_count);
    lc_column_dots(column_count, target_count, evaluation->gradient, evaluation->step,
                   evaluation->squared_decrements);
}

static lc_solver_result_t assess_target(const evaluation_t *evaluation,
                                        const lc_ridge_matrix_t *matrix, const double *w, int32_t k)
{
    const lc_ridge_t *ridge = evaluation->ridge;
    const lc_view_t *view = &ridge->cache->design.view;
    const double loss = evaluation->losses[k];
    const double objective = loss + ridge->alpha * evaluation->squared_weights[k];
    const double decrement = matrix->factor ? fabs(evaluation->squared_decrements[k]) : INFINITY;
    const double computed_gap =
        fmin(evaluation->squared_gradients[k] / ridge->alpha, matrix->max_ratio * decrement);
    const double sum =
        ridge->has_intercept ? evaluation->gradient[view->columns * ridge->target_count + k] : 0;
    const double intercept_gap = sum / ridge->total_weight * sum;
    const double residual_error = (double)(view->columns + 4) * DBL_EPSILON *
                                  lc_ridge_get_residual_scale(ridge, matrix, w, k);
    const double summation_error = (double)(lc_get_global_row_count(view) + 4) * DBL_EPSILON *
                                   sqrt(objective * (matrix->sensitivity + 1));
    const double norm = sqrt(computed_gap + intercept_gap) + residual_error + summation_error;
    const double bound = fmin(norm * norm, objective);
    const double gap = fmin(bound, fmin(computed_gap, decrement) + intercept_gap);
    const double max_bound = lc_ridge_get_max_gap_bound(ridge) * objective;
    const bool has_converged =
        bound <= max_bound && gap <= fmax(ridge->tolerance, DBL_EPSILON) * objective;
    return (lc_solver_result_t){has_converged ? LC_STOP_CONVERGED : LC_STOP_STALLED,
                                .objective = objective, .gap = gap, .has_gap_bound = true,
                                .gap_bound = bound};
}

lc_status_t lc_ridge_certify(lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix, const double *w,
                             double *step, lc_error_t **error)
{
    const int32_t target_count = ridge->target_count;
    const int64_t size = (ridge->cache->design.view.columns + 1) * target_count;
    const int64_t residual_count = ridge->row_count * target_count;
    lc_context_t context = *ridge->context;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {.use_huge_pages = true};
    const bool needs_step = matrix->factor && !step;
    LC_TRY(lc_reserve_memory(&context, (double)((1 + needs_step) * size) * sizeof(double),
                             "this many targets", error));
    evaluation_t evaluation = {
        .ridge = ridge,
        .residuals = lc_arena_allocate_uninitialized(&arena, residual_count, sizeof(double)),
        .gradient = lc_arena_allocate_uninitialized(&arena, size, sizeof(double)),
        .step = needs_step ? LC_NEW(&arena, double, size) : step,
        .losses = LC_NEW(&arena, double, target_count),
        .squared_weights = LC_NEW(&arena, double, target_count),
        .squared_gradients = LC_NEW(&arena, double, target_count),
        .squared_decrements = LC_NEW(&arena, double, target_count)};
    LC_TRY(lc_arena_check(&arena, error));
    LC_TRY(evaluate_gradient(&evaluation, matrix, w, &context, &arena, error));
    if (matrix->factor)
        compute_step(&evaluation, matrix);
    ridge->result = (lc_solver_result_t){.iterations = ridge->result.iterations,
                                         .algorithms = ridge->result.algorithms};
    for (int32_t k = 0; k < target_count; k++) {
        const lc_solver_result_t result = assess_target(&evaluation, matrix, w, k);
        lc_solver_result_add(&ridge->result, &result);
    }
    return LC_OK;
}
