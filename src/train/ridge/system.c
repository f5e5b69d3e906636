#include "train/ridge/system.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"

static constexpr double DEFAULT_MAX_ITERATIONS = 10000;
static constexpr double FLOAT32_RANGE = 1e9;

/* A bound overstates the distance from the minimum, so it may be this many times the tolerance. */
static constexpr double GAP_BOUND_FACTOR = 100;

/* Below this fraction of a target's square, its variance is lost in rounding. */
static constexpr double MIN_VARIANCE_FRACTION = 1e-14;

/* Without an intercept a target's mean can dominate its objective, and a gap that is small beside
 * that can still be large beside its variance. Returns the smallest fraction that is variance. */
static double compute_variance_fraction(const lc_ridge_t *ridge)
{
    if (ridge->has_intercept)
        return 1;
    double fraction = 1;
    double *sums = ridge->scratch;
    lc_simd()->row_product(ridge->roots, nullptr, ridge->row_count, ridge->y, ridge->target_count,
                           sums);
    lc_allreduce_sum_array(ridge->context, sums, ridge->target_count);
    for (int32_t k = 0; k < ridge->target_count; k++)
        fraction = fmin(fraction, 1 - sums[k] / ridge->total_weight * sums[k] / ridge->squares[k]);
    return fmax(fraction, MIN_VARIANCE_FRACTION);
}

static void load_targets(const lc_ridge_t *ridge, const lc_job_t *job)
{
    const int32_t target_count = ridge->target_count;
    for (int64_t i = 0; i < ridge->row_count; i++) {
        const double root = ridge->roots[i] = ridge->weights[i] == 1 ? 1 : sqrt(ridge->weights[i]);
        for (int32_t k = 0; k < target_count; k++)
            ridge->y[i * target_count + k] = root * lc_ridge_get_target(job, target_count, i, k);
    }
    lc_ridge_project(ridge, ridge->y);
    LC_COPY(ridge->means, ridge->scratch, target_count);
    lc_column_dots(ridge->row_count, target_count, ridge->y, ridge->y, ridge->squares);
    lc_allreduce_sum_array(ridge->context, ridge->squares, target_count);
}

lc_status_t lc_ridge_init(lc_ridge_t *ridge, const lc_job_t *job, lc_context_t *context,
                          lc_arena_t *arena, lc_error_t **error)
{
    const int64_t row_count = job->sample.view.rows;
    const int32_t target_count = (int32_t)lc_decision_functions(&job->model->decision);
    const double *weights = job->sample.weights;
    LC_TRY(lc_reserve_memory(context, (double)row_count * (2.0 * target_count + 1) * sizeof(double),
                             "this many targets", error));
    *ridge = (lc_ridge_t){
        .params = job->params,
        .context = context,
        .arena = arena,
        .all_targets = ridge,
        .row_count = row_count,
        .target_count = target_count,
        .has_intercept = lc_params_is(job->params, LC_OPTION_FIT_INTERCEPT, "true"),
        .weights = weights,
        .roots = lc_arena_allocate_uninitialized(arena, row_count, sizeof(double)),
        .y = lc_arena_allocate_uninitialized(arena, row_count * target_count, sizeof(double)),
        .means = LC_NEW(arena, double, target_count),
        .squares = LC_NEW(arena, double, target_count),
        .scratch = LC_NEW(arena, double, target_count)};
    LC_TRY(lc_arena_check(arena, error));
    ridge->total_weight = lc_allreduce_sum(context, lc_sum(row_count, weights));
    ridge->max_weight = lc_allreduce_max(context, lc_vector_max(row_count, weights));
    load_targets(ridge, job);
    ridge->tolerance =
        lc_params_number(job->params, LC_OPTION_RIDGE_TOL) * compute_variance_fraction(ridge);
    if (!isfinite(lc_sum(target_count, ridge->squares)))
        return LC_FAIL(error, LC_ERROR_RANGE, "the weighted squares of the targets overflow");
    return LC_OK;
}

void lc_ridge_copy_columns(const lc_ridge_t *ridge, int64_t row_count, const double *all,
                           double *selected)
{
    for (int64_t i = 0; i < row_count; i++)
        LC_COPY(selected + i * ridge->target_count,
                all + i * ridge->all_targets->target_count + ridge->first_target,
                ridge->target_count);
}

lc_status_t lc_ridge_select_targets(lc_ridge_t *ridge, int32_t first, int32_t count,
                                    lc_error_t **error)
{
    if (count == ridge->target_count)
        return LC_OK;
    LC_TRY(lc_reserve_memory(ridge->context, (double)ridge->row_count * count * sizeof(double),
                             "this many targets", error));
    ridge->first_target = first;
    ridge->target_count = count;
    ridge->means += first;
    ridge->squares += first;
    ridge->y = LC_NEW(ridge->arena, double, ridge->row_count *count);
    LC_TRY(lc_arena_check(ridge->arena, error));
    lc_ridge_copy_columns(ridge, ridge->row_count, ridge->all_targets->y, ridge->y);
    return LC_OK;
}

lc_status_t lc_ridge_reserve_cache(const lc_ridge_t *ridge, double bytes, const char *purpose,
                                   lc_error_t **error)
{
    LC_TRY(lc_reserve_memory(ridge->context, bytes, purpose, error));
    ridge->cache->bytes += bytes;
    return LC_OK;
}

void lc_ridge_apply_weights(const lc_ridge_t *ridge, const double *v, double *out)
{
    const int64_t target_count = ridge->target_count;
    for (int64_t i = 0; i < ridge->row_count; i++)
        for (int64_t k = 0; k < target_count; k++)
            out[i * target_count + k] = ridge->roots[i] * v[i * target_count + k];
}

void lc_ridge_project(const lc_ridge_t *ridge, double *v)
{
    const int64_t target_count = ridge->target_count;
    double *means = ridge->scratch;
    LC_ZERO(means, target_count);
    if (!ridge->has_intercept)
        return;
    lc_simd()->row_product(ridge->roots, nullptr, ridge->row_count, v, target_count, means);
    lc_allreduce_sum_array(ridge->context, means, target_count);
    for (int64_t k = 0; k < target_count; k++)
        means[k] /= ridge->total_weight;
    for (int64_t i = 0; i < ridge->row_count; i++)
        for (int64_t k = 0; k < target_count; k++)
            v[i * target_count + k] -= ridge->roots[i] * means[k];
}

double lc_ridge_weigh_scores(void *closure, int64_t first, int64_t count, double *scores)
{
    const lc_ridge_t *ridge = closure;
    for (int64_t k = 0; k < ridge->target_count; k++)
        for (int64_t i = 0; i < count; i++)
            scores[k * count + i] *= ridge->weights[first + i];
    return 0;
}

double lc_ridge_weigh_targets(void *closure, int64_t first, int64_t count, double *scores)
{
    const lc_ridge_t *ridge = closure;
    for (int64_t k = 0; k < ridge->target_count; k++)
        for (int64_t i = 0; i < count; i++)
            scores[k * count + i] =
                ridge->roots[first + i] * ridge->y[(first + i) * ridge->target_count + k];
    return 0;
}

bool lc_ridge_is_in_float32_range(const lc_ridge_t *ridge)
{
    const double norm = sqrt(lc_vector_max(ridge->target_count, ridge->squares));
    return fmax(norm, ridge->max_weight) < FLOAT32_RANGE &&
           fmin(norm, ridge->max_weight) > 1 / FLOAT32_RANGE;
}

bool lc_ridge_needs_direct_solve(const lc_ridge_t *ridge)
{
    return !(ridge->alpha > 0) || lc_params_is(ridge->params, LC_OPTION_KERNEL, "sigmoid") ||
           lc_params_is(ridge->params, LC_OPTION_RIDGE_SOLVER, "cholesky");
}

double lc_ridge_get_max_gap_bound(const lc_ridge_t *ridge)
{
    return GAP_BOUND_FACTOR *
           fmax(lc_params_number(ridge->params, LC_OPTION_RIDGE_TOL), DBL_EPSILON);
}

lc_solver_result_t lc_ridge_make_timeout_result(const lc_ridge_t *ridge)
{
    const double objective = lc_sum(ridge->target_count, ridge->squares);
    return (lc_solver_result_t){LC_STOP_TIME_LIMIT, .objective = objective, .gap = objective};
}

lc_linear_system_t lc_ridge_make_cg_system(const lc_ridge_t *ridge, int64_t row_count,
                                           const double *right_hand_side, void *self)
{
    return (lc_linear_system_t){
        .row_count = row_count,
        .column_count = ridge->target_count,
        .right_hand_side = right_hand_side,
        .self = self,
        .tolerance = ridge->tolerance,
        .max_iterations = (int64_t)lc_params_number_or(ridge->params, LC_OPTION_RIDGE_ITERATIONS,
                                                       DEFAULT_MAX_ITERATIONS)};
}
