/* The loop that all methods share, and its stopping rule.
 *
 * The gap is estimated twice, and the larger estimate counts. One is the decrease that the local
 * quadratic model predicts, which no rescaling of x changes. The other extrapolates the trend of
 * recent values, and dominates when that model is poor. Neither is a bound, so an objective that
 * can bound its gap supplies `certify`. */
#include "optim/descent.h"

static constexpr int TREND_LENGTH = 256;     /* values that are kept */
static constexpr int TREND_WINDOW_RATIO = 6; /* of the iterations so far to a window */
static constexpr int MAX_STAGNANT_STEPS = 5;

/* A trend that is not falling counts as falling at this ratio. */
static constexpr double MAX_TREND_RATIO = 0.95;

/* A certificate that falls to this fraction counts as progress, even if the value does not fall. */
static constexpr double CERTIFICATE_PROGRESS = 0.7;

/* The relative residual of a Newton step, which falls as the gap closes. */
static constexpr double MAX_FORCING = 0.3;
static constexpr double MIN_FORCING = 0.01;

typedef struct search {
    const lc_minimiser_t *minimiser;
    lc_descent_t descent;
    lc_lbfgs_t lbfgs;
    lc_proximal_t proximal;
    double *workspace[LC_NEWTON_VECTORS];
    double slope;       /* along the direction; 0 until that is computed */
    double newton_gain; /* the decrease that the last Newton step predicted, over that of M alone */
    double gap;
    double min_certificate; /* infinite until the estimate has been within the tolerance */
    int64_t iteration_count, last_progress;
    double values[TREND_LENGTH];
} search_t;

static bool keeps_pairs(const lc_minimiser_t *minimiser)
{
    return minimiser->method == LC_METHOD_LBFGS || minimiser->method == LC_METHOD_PROXIMAL;
}

static int count_workspace_vectors(const lc_minimiser_t *minimiser)
{
    return minimiser->method == LC_METHOD_NEWTON ? LC_NEWTON_VECTORS : !keeps_pairs(minimiser);
}

int lc_count_minimiser_vectors(const lc_minimiser_t *minimiser)
{
    return LC_DESCENT_VECTORS + count_workspace_vectors(minimiser) +
           (keeps_pairs(minimiser) ? 2 * minimiser->history : 0) +
           (minimiser->method == LC_METHOD_PROXIMAL ? lc_count_proximal_vectors(minimiser->history)
                                                    : 0);
}

static bool is_exact(const search_t *search)
{
    const lc_objective_t *objective = search->descent.objective;
    return objective->is_exact && objective->is_exact(objective->self);
}

static double get_past_value(const search_t *search, int64_t step_count)
{
    return search->values[(search->iteration_count - step_count) % TREND_LENGTH];
}

/* Once the value no longer falls, the remaining gradient is rounding error. */
static bool has_stagnated(const search_t *search)
{
    return search->iteration_count - search->last_progress > MAX_STAGNANT_STEPS;
}

/* The sum of the geometric series that the last two windows of decrease begin. */
static double extrapolate_gap(const search_t *search)
{
    const int64_t min_window =
        search->minimiser->method == LC_METHOD_NEWTON || is_exact(search) ? 1 : 2;
    const int64_t window =
        lc_clamp(is_exact(search) ? 0 : search->iteration_count / TREND_WINDOW_RATIO, min_window,
                 TREND_LENGTH / 2 - 1);
    if (search->iteration_count < 2 * window)
        return get_past_value(search, search->iteration_count) - get_past_value(search, 0);
    const double recent = get_past_value(search, window) - get_past_value(search, 0);
    const double previous = get_past_value(search, 2 * window) - get_past_value(search, window);
    const double ratio = recent < MAX_TREND_RATIO * previous ? recent / previous : MAX_TREND_RATIO;
    return recent > 0 ? recent * ratio / (1 - ratio) : 0;
}

static double compute_preconditioned_gap(search_t *search)
{
    lc_descent_t *descent = &search->descent;
    descent->objective->precondition(descent->objective->self, descent->gradient,
                                     search->workspace[0]);
    return lc_descent_dot(descent, descent->gradient, search->workspace[0]) / 2;
}

static void compute_direction(search_t *search)
{
    lc_descent_t *descent = &search->descent;
    const bool is_newton = search->minimiser->method == LC_METHOD_NEWTON;
    if (search->minimiser->method == LC_METHOD_PROXIMAL) {
        lc_compute_proximal_direction(&search->proximal, &search->lbfgs, descent);
    } else if (is_newton) {
        const double forcing = sqrt(sqrt(search->gap / descent->value));
        lc_compute_newton_direction(descent, fmax(MIN_FORCING, fmin(forcing, MAX_FORCING)),
                                    search->workspace);
    } else {
        lc_compute_lbfgs_direction(&search->lbfgs, descent);
    }
    search->slope = lc_get_directional_derivative(descent);
    if (is_newton)
        search->newton_gain =
            is_exact(search) ? 1 : -search->slope / 2 / compute_preconditioned_gap(search);
}

static void estimate_gap(search_t *search)
{
    const lc_objective_t *objective = search->descent.objective;
    search->slope = 0;
    if (keeps_pairs(search->minimiser))
        compute_direction(search);
    double gap = keeps_pairs(search->minimiser)
                     ? fabs(search->slope) / 2
                     : fmax(1, search->newton_gain) * compute_preconditioned_gap(search);
    const bool is_model_accurate = search->minimiser->method != LC_METHOD_FIXED_STEP &&
                                   !objective->is_piecewise_quadratic && is_exact(search);
    if (!is_model_accurate && !has_stagnated(search))
        gap = fmax(gap, extrapolate_gap(search));
    search->gap = fmin(gap, search->descent.value);
}

/* One iteration. False if no step lowers the value. */
static bool take_step(search_t *search)
{
    lc_descent_t *descent = &search->descent;
    const lc_objective_t *objective = descent->objective;
    if (search->minimiser->method == LC_METHOD_FIXED_STEP) {
        objective->step(objective->self, search->iteration_count, descent->gradient, descent->x);
        descent->value = objective->evaluate(objective->self, descent->x, descent->gradient);
        search->last_progress = search->iteration_count;
        return true;
    }
    if (search->slope == 0)
        compute_direction(search);
    const double previous_value = descent->value;
    if (!(search->slope < 0))
        return false;
    const bool is_refined =
        objective->refine && objective->refine(objective->self, descent->x, descent->direction);
    if (!lc_line_search(descent,
                        is_refined ? lc_get_directional_derivative(descent) : search->slope))
        return false;
    if (descent->value < previous_value)
        search->last_progress = search->iteration_count;
    if (keeps_pairs(search->minimiser) && !is_exact(search))
        lc_lbfgs_add_pair(&search->lbfgs, descent);
    return true;
}

static lc_solver_result_t make_result(const search_t *search, lc_stop_reason_t stop)
{
    const double scale = search->descent.objective->objective_scale;
    return (lc_solver_result_t){stop, search->iteration_count, scale * search->descent.value,
                                .gap = scale * search->gap};
}

static void report_progress(const search_t *search)
{
    const lc_minimiser_t *minimiser = search->minimiser;
    const lc_solver_result_t result = make_result(search, LC_STOP_CONVERGED);
    const double by_gap = log(lc_get_relative_gap(&result)) / log(minimiser->tolerance);
    const double by_count = (double)search->iteration_count / (double)minimiser->max_iterations;
    lc_report_progress(search->descent.context, fmax(by_gap, by_count), &result);
}

static bool is_within_tolerance(const search_t *search)
{
    const lc_descent_t *descent = &search->descent;
    return descent->value <= descent->objective->absolute_tolerance ||
           search->gap <= search->minimiser->tolerance *
                              fmax(descent->value, descent->objective->tolerance_scale);
}

static bool is_certified(search_t *search)
{
    const lc_descent_t *descent = &search->descent;
    const lc_objective_t *objective = descent->objective;
    if (!objective->certify)
        return true;
    const double certificate =
        objective->certify(objective->self, descent->x, descent->gradient, descent->value);
    if (certificate < CERTIFICATE_PROGRESS * search->min_certificate) {
        search->min_certificate = certificate;
        search->last_progress = search->iteration_count;
    }
    return certificate <= 1;
}

static bool has_converged(search_t *search, bool *is_stale)
{
    const lc_objective_t *objective = search->descent.objective;
    *is_stale = false;
    if (!is_within_tolerance(search))
        return false;
    *is_stale = objective->is_stale && objective->is_stale(objective->self);
    if (*is_stale)
        search->lbfgs.count = 0;
    return !*is_stale && is_certified(search);
}

static lc_stop_reason_t get_final_stop_reason(search_t *search)
{
    return is_within_tolerance(search) && is_certified(search) ? LC_STOP_CONVERGED
                                                               : LC_STOP_STALLED;
}

/* Returns whether the preconditioner was rebuilt. */
static bool refresh_preconditioner(search_t *search, bool force)
{
    const lc_objective_t *objective = search->descent.objective;
    if (!objective->refresh(objective->self, force))
        return false;
    search->slope = 0;
    if (is_exact(search))
        search->lbfgs.count = 0;
    return true;
}

/* Always takes one step: under a strong penalty the start is already within the tolerance, but
 * only the weights can rank the rows. */
static lc_stop_reason_t run_iterations(search_t *search)
{
    lc_descent_t *descent = &search->descent;
    bool force = true;
    while (isfinite(descent->value) && !lc_is_cancelled(descent->context)) {
        search->values[search->iteration_count % TREND_LENGTH] = descent->value;
        const bool is_rebuilt = refresh_preconditioner(search, force);
        if (!take_step(search)) {
            if (lc_is_deadline_exceeded(descent->context))
                return LC_STOP_TIME_LIMIT;
            if (is_rebuilt && search->lbfgs.count == 0) {
                search->gap = fmin(descent->value, fabs(search->slope) / 2);
                return get_final_stop_reason(search);
            }
            search->lbfgs.count = 0;
            force = true;
            continue;
        }
        search->values[++search->iteration_count % TREND_LENGTH] = descent->value;
        estimate_gap(search);
        report_progress(search);

        if (has_converged(search, &force))
            return LC_STOP_CONVERGED;
        if (has_stagnated(search))
            return get_final_stop_reason(search);
        if (search->iteration_count >= search->minimiser->max_iterations)
            return LC_STOP_ITERATION_LIMIT;
        if (lc_is_deadline_exceeded(descent->context))
            return LC_STOP_TIME_LIMIT;
    }
    return LC_STOP_STALLED;
}

static lc_status_t run_search(search_t *search, double *x, lc_solver_result_t *result,
                              lc_error_t **error)
{
    lc_descent_t *descent = &search->descent;
    const lc_objective_t *objective = descent->objective;
    const bool has_fixed_step = search->minimiser->method == LC_METHOD_FIXED_STEP;
    descent->value = objective->evaluate(objective->self, x, descent->gradient);
    if (objective->max_initial_value > 0 && !(descent->value <= objective->max_initial_value)) {
        LC_ZERO(x, descent->size);
        descent->value = objective->evaluate(objective->self, x, descent->gradient);
    }
    search->gap = descent->value;
    const lc_stop_reason_t stop = has_fixed_step && search->minimiser->max_iterations == 0
                                      ? LC_STOP_ITERATION_LIMIT
                                      : run_iterations(search);
    LC_TRY(lc_check_cancellation(descent->context, error));
    *result = make_result(search, stop);
    if (!isfinite(result->objective))
        return LC_FAIL(error, LC_ERROR_RANGE, "the objective overflowed at iteration %" PRId64 "%s",
                       search->iteration_count,
                       has_fixed_step ? ": the learning rate is too large" : "");
    if (descent->x != x)
        LC_COPY(x, descent->x, descent->size);
    return LC_OK;
}

lc_descent_t lc_make_descent(const lc_objective_t *objective, double *x,
                             const lc_context_t *context, lc_arena_t *arena)
{
    return (lc_descent_t){.objective = objective,
                          .context = context,
                          .size = objective->size,
                          .x = x,
                          .gradient = LC_NEW(arena, double, objective->size),
                          .direction = LC_NEW(arena, double, objective->size),
                          .other_x = LC_NEW(arena, double, objective->size),
                          .other_gradient = LC_NEW(arena, double, objective->size)};
}

lc_status_t lc_minimise(const lc_minimiser_t *minimiser, const lc_objective_t *objective, double *x,
                        const lc_context_t *context, lc_solver_result_t *result, lc_error_t **error)
{
    lc_arena_t arena = {};
    search_t search = {.minimiser = minimiser,
                       .descent = lc_make_descent(objective, x, context, &arena),
                       .min_certificate = INFINITY};
    if (minimiser->method == LC_METHOD_PROXIMAL)
        lc_proximal_init(&search.proximal, minimiser->history, objective->size, &arena);
    if (keeps_pairs(minimiser))
        lc_lbfgs_init(&search.lbfgs, minimiser->history, objective->size, &arena);
    for (int i = 0; i < count_workspace_vectors(minimiser); i++)
        search.workspace[i] = LC_NEW(&arena, double, objective->size);
    const lc_status_t status =
        arena.failed ? LC_FAIL_MEMORY(error) : run_search(&search, x, result, error);
    lc_arena_release(&arena);
    return status;
}
