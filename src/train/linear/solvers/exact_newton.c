/* Newton's method with iterative refinement: the last resort for a smooth risk.
 *
 * On ill-conditioned rows, rounding w or the scores puts a large error into the gradient, and so
 * into the duality gap of the loss's own slopes. The slopes that the Newton step predicts,
 *
 *     slopes + curvature x (X step),
 *
 * do not have it: their gap is the Newton decrement plus the squared residual of the step. They are
 * refined with the step itself, each time from their true residual, so neither depends on the
 * accuracy of the preconditioner.
 *
 * Without a penalty, the same slopes show whether there is a minimum. A strictly positive loss has
 * one only if they keep their signs (Stiemke's lemma). */
#include "linalg/vector.h"
#include "optim/descent.h"
#include "runtime/communicator.h"
#include "train/linear/solvers/primal.h"
#include "train/linear/solvers/solvers.h"

static constexpr double FORCING = 0.01;
static constexpr int MAX_REFINEMENTS = 8;
static constexpr int MAX_STAGNANT_STEPS = 4;

/* A refinement that adds less than this fraction to the decrement has found it. */
static constexpr double MIN_REFINEMENT_GAIN = 0.01;

/* A row whose slope the step multiplies by less than this is moving towards an infinite margin. */
static constexpr double VANISHING_SLOPE_RATIO = 0.5;

typedef struct newton {
    lc_primal_t *primal;
    lc_objective_t objective;
    lc_descent_t descent;    /* its direction is the whole step */
    lc_descent_t refinement; /* its gradient is the residual of that step */
    double *workspace[LC_NEWTON_VECTORS];
    double *slopes;
    double decrement;
    atomic_bool has_vanishing_slope;
} newton_t;

static double correct_slopes(void *closure, int64_t first, int64_t count, double *scores)
{
    newton_t *newton = closure;
    lc_risk_t *risk = newton->primal->risk;
    lc_multiply_loss_hessian(risk, first, count, scores);
    bool has_vanishing_slope = false;
    for (int64_t k = 0; k < risk->output_count; k++, scores += count) {
        double *slopes = newton->slopes + k * risk->view->rows + first;
        for (int64_t i = 0; i < count; i++) {
            const double previous = slopes[i];
            scores[i] = slopes[i] += scores[i];
            has_vanishing_slope |= fabs(slopes[i]) < VANISHING_SLOPE_RATIO * fabs(previous);
        }
    }
    if (has_vanishing_slope)
        newton->has_vanishing_slope = true;
    return 0;
}

/* Solves for the residual, and returns what that adds to the decrement. */
static double refine_step(newton_t *newton)
{
    const lc_primal_t *primal = newton->primal;
    const lc_risk_t *risk = primal->risk;
    lc_descent_t *refinement = &newton->refinement;
    const int64_t weight_count = lc_count_weights(risk);
    double *step = newton->descent.direction, *residual = refinement->gradient;
    lc_compute_newton_direction(refinement, FORCING, newton->workspace);
    const double gain = -lc_get_directional_derivative(refinement) / 2;
    lc_axpy(primal->context, refinement->size, step, 1, refinement->direction);
    lc_run_gradient_pass(&primal->pass, refinement->direction, correct_slopes, newton, residual);
    lc_axpy(primal->context, weight_count, residual, risk->l2_weight, newton->descent.x);
    lc_axpy(primal->context, weight_count, residual, risk->l2_weight, step);
    if (!risk->has_intercept)
        LC_ZERO(residual + weight_count, risk->output_count);
    return gain;
}

/* Refines until the step is large enough to be worth taking as it is, or is accurate enough for a
 * duality gap of `max_gap`. */
static void compute_step(newton_t *newton, double max_decrement, double max_gap)
{
    const lc_primal_t *primal = newton->primal;
    const lc_descent_t *descent = &newton->descent;
    lc_evaluate_primal(&primal->certifier, descent->x, newton->slopes);
    LC_COPY(newton->refinement.gradient, descent->gradient, descent->size);
    LC_ZERO(descent->direction, descent->size);
    newton->decrement = 0;
    newton->has_vanishing_slope = false;
    for (int round = 0; round < MAX_REFINEMENTS && !lc_is_limit_reached(primal->solver, 0);
         round++) {
        const double gain = refine_step(newton);
        newton->decrement += gain;
        const bool is_accurate =
            lc_is_regularized(primal->risk)
                ? lc_predict_duality_gap(primal->risk, primal->solver->problem->design.mean,
                                         descent->x, newton->refinement.gradient) <= max_gap / 4
                : gain <= MIN_REFINEMENT_GAIN * newton->decrement;
        if (is_accurate || !(newton->decrement <= max_decrement))
            return;
    }
}

/* Returns whether the value fell by more than rounding error. */
static bool take_step(newton_t *newton)
{
    lc_descent_t *descent = &newton->descent;
    const lc_exact_line_search_t *line_search = &newton->primal->line_search;
    const double previous_value = descent->value;
    if (line_search->risk)
        lc_exact_line_search_scale_step(line_search, descent->x, descent->direction);
    const double slope = lc_get_directional_derivative(descent);
    if (!(slope < 0 && lc_line_search(descent, slope)))
        return false;
    return descent->value < previous_value * (1 - newton->objective.relative_error);
}

static lc_status_t init_newton(newton_t *newton, lc_arena_t *arena, lc_error_t **error)
{
    const lc_linear_solver_t *solver = newton->primal->solver;
    const int64_t size = lc_count_parameters(&solver->risk);
    newton->objective = lc_make_primal_objective(newton->primal);
    newton->objective.is_exact = nullptr;
    newton->descent = lc_make_descent(&newton->objective, solver->w, solver->context, arena);
    newton->refinement = newton->descent;
    newton->refinement.gradient = LC_NEW(arena, double, size);
    newton->refinement.direction = LC_NEW(arena, double, size);
    for (int i = 0; i < LC_NEWTON_VECTORS; i++)
        newton->workspace[i] = LC_NEW(arena, double, size);
    LC_TRY(lc_arena_check(arena, error));
    newton->descent.value =
        newton->objective.evaluate(newton->primal, solver->w, newton->descent.gradient);
    return LC_OK;
}

/* One iteration, which updates the result. Returns whether it made progress. */
static bool run_iteration(newton_t *newton, double max_relative_gap, double *lower_bound)
{
    lc_primal_t *primal = newton->primal;
    lc_linear_solver_t *solver = primal->solver;
    const double value = newton->descent.value, max_decrement = primal->minimiser.tolerance * value;
    newton->refinement.other_x = newton->descent.other_x;
    newton->refinement.other_gradient = newton->descent.other_gradient;
    compute_step(newton, max_decrement, max_relative_gap * value);
    if (newton->decrement <= max_decrement && lc_is_regularized(primal->risk))
        *lower_bound = fmax(*lower_bound, lc_evaluate_dual(&primal->certifier, newton->slopes));
    const bool has_progressed = take_step(newton);
    lc_record_certificate(solver, newton->descent.value, *lower_bound);
    solver->result.gap = solver->objective_scale * fmin(fabs(newton->decrement), value);
    solver->result.iterations++;
    lc_report_progress(solver->context, 0, &solver->result);
    return has_progressed;
}

/* The duality gap is tight here, so the steps continue while they halve one that is above `tol`. */
static lc_stop_reason_t minimise_regularized(newton_t *newton, double max_relative_gap)
{
    lc_primal_t *primal = newton->primal;
    const lc_solver_result_t *result = &primal->solver->result;
    double lower_bound = 0, previous_bound = INFINITY;
    for (int stagnant_count = 0, step = 0; stagnant_count < MAX_STAGNANT_STEPS; step++) {
        lc_preconditioner_refresh(&primal->preconditioner, step == 0 || stagnant_count > 0);
        stagnant_count += !run_iteration(newton, max_relative_gap, &lower_bound);
        const double max_gap = primal->minimiser.tolerance * result->objective;
        const bool has_levelled = result->gap <= max_gap && result->gap_bound > previous_bound / 2;
        if (result->gap_bound <= max_relative_gap * result->objective &&
            (result->gap_bound <= max_gap || has_levelled))
            return LC_STOP_CONVERGED;
        if (lc_is_limit_reached(primal->solver, result->iterations))
            break;
        previous_bound = result->gap_bound;
    }
    return LC_STOP_STALLED;
}

/* Slopes also vanish for a while under an outlier, which holds all of a column's curvature until
 * its margin has grown. The rows are separable only if the risk never falls further afterwards. */
static lc_stop_reason_t minimise_unregularized(newton_t *newton)
{
    lc_primal_t *primal = newton->primal;
    lc_linear_solver_t *solver = primal->solver;
    const bool may_separate = primal->risk->loss->is_strictly_positive;
    const double negligible_risk = lc_get_negligible_risk(solver);
    double lower_bound = 0, value_when_vanishing = 0;
    for (int stagnant_count = 0;;) {
        lc_preconditioner_refresh(&primal->preconditioner, true);
        stagnant_count += !run_iteration(newton, 0, &lower_bound);
        const double value = newton->descent.value;
        if (value <= negligible_risk)
            return may_separate ? LC_STOP_SEPARATED : LC_STOP_CONVERGED;
        const bool is_within_tolerance = newton->decrement <= solver->tolerance * value;
        const bool is_vanishing =
            may_separate && lc_allreduce_or(solver->context, newton->has_vanishing_slope);
        if (is_within_tolerance && is_vanishing &&
            newton->decrement < 1e-3 * solver->tolerance * value)
            value_when_vanishing = value;
        const bool has_stagnated = stagnant_count >= MAX_STAGNANT_STEPS;
        if (is_within_tolerance && (!is_vanishing || has_stagnated))
            return value_when_vanishing * (1 - solver->tolerance) <= value &&
                           value_when_vanishing > 0
                       ? LC_STOP_SEPARATED
                       : LC_STOP_CONVERGED;
        if (has_stagnated || lc_is_limit_reached(solver, solver->result.iterations))
            return LC_STOP_STALLED;
    }
}

lc_status_t lc_take_exact_newton_steps(lc_primal_t *primal, double max_relative_gap, double *slopes,
                                       lc_error_t **error)
{
    lc_linear_solver_t *solver = primal->solver;
    lc_arena_t arena = {};
    newton_t newton = {.primal = primal};
    newton.slopes = slopes;
    const lc_status_t status = init_newton(&newton, &arena, error);
    if (status == LC_OK) {
        solver->result.stop = lc_is_regularized(primal->risk)
                                  ? minimise_regularized(&newton, max_relative_gap)
                                  : minimise_unregularized(&newton);
        solver->pass_credit = primal->preconditioner.passes;
        if (newton.descent.x != solver->w)
            LC_COPY(solver->w, newton.descent.x, newton.descent.size);
    }
    lc_arena_release(&arena);
    return status;
}

lc_status_t lc_run_exact_newton(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    solver->max_iterations = lc_get_iteration_budget(solver, budget);
    const lc_risk_t *risk = &solver->risk;
    const double bytes =
        (double)(lc_count_scores(risk) + 2 * lc_count_parameters(risk)) * sizeof(double);
    LC_TRY(lc_reserve_memory(solver->context, bytes, "exact Newton steps", error));
    double *slopes = LC_NEW(solver->arena, double, lc_count_scores(risk));
    lc_primal_t primal;
    LC_TRY(lc_primal_init(&primal, solver, (lc_primal_plan_t){.method = LC_METHOD_NEWTON}, true,
                          error));
    primal.preconditioner.prefers_exact_hessian = true;
    lc_ensure_start(solver);
    return lc_take_exact_newton_steps(&primal, lc_get_max_gap_bound(solver, 1), slopes, error);
}
