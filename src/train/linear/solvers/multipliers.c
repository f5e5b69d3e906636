/* The method of multipliers, for a loss that has no derivative.
 *
 * Each round minimises the smoothed loss (loss/loss.h), moves the multipliers to the slopes found,
 * and reduces the smoothing. The minimisations are preconditioned, so the scale of the columns does
 * not matter. The slopes of each round are a dual point of the unsmoothed risk. */
#include "train/linear/solvers/primal.h"
#include "train/linear/solvers/solvers.h"

/* More smoothing makes a round easier, and less needs fewer rounds. */
static constexpr double SMOOTHING_DECAY = 0.4;
static constexpr double MIN_SMOOTHING = 0.02;
static constexpr double RESIDUAL_SCALE_FACTOR = 10;

/* A round is solved to this fraction of the gap. The margins need more digits than the objective,
 * so a round that does not reduce the gap to SLOW_ROUND_RATIO makes the next ten times as exact. */
static constexpr double ROUND_TOLERANCE = 0.01;
static constexpr double SLOW_ROUND_RATIO = 0.3;

static constexpr int MAX_STAGNANT_ROUNDS = 12;

typedef struct method {
    lc_primal_t primal;
    lc_linear_solver_t *solver;
    double *slopes;
    bool uses_exact_steps; /* since the duality gap was far above its estimate */
    double lower_bound;
} method_t;

/* Moves the multipliers to the slopes. Returns the constant that the previous ones added to the
 * smoothed loss. */
static double update_multipliers(const method_t *method)
{
    const lc_risk_t *risk = &method->solver->risk;
    const int64_t row_count = risk->view->rows;
    double squares = 0;
    for (int64_t at = 0; at < lc_count_scores(risk); at += row_count)
#pragma omp simd reduction(+ : squares)
        for (int64_t i = 0; i < row_count; i++) {
            const double weight = risk->weights[i], multiplier = risk->multipliers[at + i];
            squares += weight * multiplier * multiplier;
            risk->multipliers[at + i] = method->slopes[at + i] / (weight + DBL_MIN);
        }
    return risk->smoothing / 2 * squares;
}

static lc_status_t minimise_smoothed_risk(method_t *method, int64_t max_iterations,
                                          lc_error_t **error)
{
    lc_primal_t *primal = &method->primal;
    lc_linear_solver_t *solver = method->solver;
    const int64_t previous_count = solver->result.iterations;
    const lc_objective_t objective = lc_make_primal_objective(primal);
    primal->minimiser.max_iterations = max_iterations - previous_count;
    LC_TRY(lc_minimise_primal(primal, &objective, error));
    solver->result.iterations = previous_count + lc_max(1, solver->result.iterations);
    if (method->uses_exact_steps && !lc_is_limit_reached(solver, solver->result.iterations))
        return lc_take_exact_newton_steps(primal,
                                          fmax(primal->minimiser.tolerance, solver->tolerance / 10),
                                          method->slopes, error);
    lc_evaluate_primal(&primal->certifier, solver->w, method->slopes);
    return LC_OK;
}

/* The smoothed risk, less that constant, is nowhere above the risk. So its minimum estimates the
 * gap, and the duality gap is computed only once that estimate is small enough, or at the end. */
static double assess_round(method_t *method, int64_t max_iterations)
{
    lc_linear_solver_t *solver = method->solver;
    lc_solver_result_t *result = &solver->result;
    const double smoothing = solver->risk.smoothing;
    const double estimated_minimum =
        (result->objective - result->gap) / solver->objective_scale - update_multipliers(method);
    solver->risk.smoothing = 0;
    const double value = lc_evaluate_primal(&method->primal.certifier, solver->w, nullptr);
    const double estimate = fmax(0, value - estimated_minimum);
    const bool is_candidate = estimate <= solver->tolerance * value;
    if (is_candidate || method->uses_exact_steps || result->iterations >= max_iterations ||
        lc_is_limit_reached(solver, 0))
        method->lower_bound =
            fmax(method->lower_bound, lc_evaluate_dual(&method->primal.certifier, method->slopes));
    solver->risk.smoothing = smoothing;
    lc_record_certificate(solver, value, method->lower_bound);
    result->gap = result->gap_bound;
    method->uses_exact_steps |= is_candidate;
    method->primal.preconditioner.prefers_exact_hessian = method->uses_exact_steps;
    return method->uses_exact_steps ? lc_get_relative_gap(result) : estimate / value;
}

/* Smoothing is in the units of the scores. A margin is 1, but residuals may be far smaller. */
static double get_min_smoothing(const lc_linear_solver_t *solver)
{
    const lc_risk_t *risk = &solver->risk;
    const double mean_risk = solver->result.objective / solver->objective_scale /
                             (double)lc_get_global_row_count(risk->view);
    return MIN_SMOOTHING * (risk->loss->target_type == LC_TARGET_REAL
                                ? fmin(1, fmax(DBL_EPSILON, RESIDUAL_SCALE_FACTOR * mean_risk))
                                : 1);
}

static lc_status_t run_rounds(method_t *method, int64_t max_iterations, lc_error_t **error)
{
    lc_linear_solver_t *solver = method->solver;
    double *tolerance = &method->primal.minimiser.tolerance;
    double gap = INFINITY, min_gap = INFINITY;
    *tolerance = ROUND_TOLERANCE;
    for (int stagnant_count = 0; stagnant_count < MAX_STAGNANT_ROUNDS;) {
        LC_TRY(minimise_smoothed_risk(method, max_iterations, error));
        const double previous_gap = gap;
        const bool used_exact_steps = method->uses_exact_steps;
        gap = assess_round(method, max_iterations);
        if (lc_has_converged(solver) || solver->result.iterations >= max_iterations ||
            lc_is_limit_reached(solver, 0))
            break;
        if (used_exact_steps != method->uses_exact_steps)
            min_gap = INFINITY;
        stagnant_count = gap < min_gap ? 0 : stagnant_count + 1;
        min_gap = fmin(gap, min_gap);
        const bool is_slow = gap > SLOW_ROUND_RATIO * previous_gap;
        const double min_smoothing = get_min_smoothing(solver);
        if (is_slow && solver->risk.smoothing <= min_smoothing && !method->uses_exact_steps) {
            min_gap = INFINITY;
            method->uses_exact_steps = method->primal.preconditioner.prefers_exact_hessian = true;
        }
        *tolerance =
            fmax(DBL_EPSILON, fmin(ROUND_TOLERANCE * gap, *tolerance / (is_slow ? 10 : 1)));
        solver->risk.smoothing = fmin(
            solver->risk.smoothing, fmax(min_smoothing, solver->risk.smoothing * SMOOTHING_DECAY));
    }
    return LC_OK;
}

lc_status_t lc_run_multipliers(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    const lc_risk_t *risk = &solver->risk;
    const double bytes =
        (double)(lc_count_scores(risk) + 2 * lc_count_parameters(risk)) * sizeof(double);
    LC_TRY(lc_reserve_memory(solver->context, bytes, "the method of multipliers", error));
    method_t method = {.solver = solver,
                       .slopes = LC_NEW(solver->arena, double, lc_count_scores(risk))};
    const lc_plan_input_t input = lc_make_plan_input(solver);
    LC_TRY(lc_primal_init(&method.primal, solver, lc_make_primal_plan(&input), true, error));
    lc_ensure_start(solver);
    return run_rounds(&method, lc_get_iteration_budget(solver, budget), error);
}
