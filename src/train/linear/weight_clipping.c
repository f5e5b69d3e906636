/* The curvature of very heavy rows hides that of the others in rounding error, and their
 * multipliers are too small to be read from their margins. But far less weight constrains them
 * nearly as well. So the risk is minimised again with the weights clipped, which can only lower its
 * minimum, and the solution is rescaled until no clipped row has any loss. What that adds is part
 * of the duality gap, and the limit rises until the gap is within the tolerance. */
#include "train/linear/weight_clipping.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/duality_gap.h"

/* A row is too heavy if it weighs this many times both the lightest row and the whole risk. */
static constexpr double MAX_WEIGHT_RATIO = 1e5;

/* The first limit, over the risk, is above any multiplier of the hinge. */
static constexpr double FIRST_LIMIT = 10;
static constexpr double LIMIT_GROWTH = 100;

/* The fractions of the tolerance for a clipped risk, and for clearing the margin despite rounding.
 */
static constexpr double CLIPPED_TOLERANCE_FRACTION = 0.25;
static constexpr double CLEARANCE_FRACTION = 0.05;

typedef struct continuation {
    lc_linear_solver_t *solver;
    double limit;
    double *weights;
    double *shortfalls; /* of each clipped row's margin, and 0 for the others */
    lc_gradient_pass_t pass;
} continuation_t;

/* The clipped weights are given a mean of 1 again. */
static lc_status_t solve_clipped(const continuation_t *continuation, lc_error_t **error)
{
    lc_linear_solver_t *solver = continuation->solver;
    const int64_t row_count = solver->risk.view->rows, previous_count = solver->result.iterations;
    double *weights = continuation->weights;
    for (int64_t i = 0; i < row_count; i++)
        weights[i] = fmin(solver->risk.weights[i], continuation->limit);
    const double mean = lc_allreduce_sum(solver->context, lc_sum(row_count, weights)) /
                        (double)lc_get_global_row_count(solver->risk.view);
    for (int64_t i = 0; i < row_count; i++)
        weights[i] /= mean;

    lc_linear_solver_t child = *solver;
    child.risk.weights = weights;
    child.risk.l2_weight /= mean;
    child.risk.l1_weight /= mean;
    child.objective_scale *= mean;
    child.min_weight /= mean;
    child.tolerance *= CLIPPED_TOLERANCE_FRACTION;
    child.max_iterations -= previous_count;
    child.pass_credit = 0;
    lc_reset_multipliers(&child.risk);
    LC_TRY(lc_solve_risk(&child, error));
    solver->has_start = true;
    solver->result = child.result;
    solver->result.iterations += previous_count;
    return LC_OK;
}

static double measure_shortfalls(void *closure, int64_t first, int64_t count, double *scores)
{
    const continuation_t *continuation = closure;
    const lc_risk_t *risk = &continuation->solver->risk;
    for (int64_t i = 0, row = first; i < count; i++, row++) {
        const bool is_coupled = risk->loss->is_multiclass_coupled;
        const double true_score = is_coupled ? scores[(int64_t)risk->targets[row] * count + i] : 0;
        double shortfall = 0;
        for (int64_t k = 0; risk->weights[row] > continuation->limit && k < risk->output_count;
             k++) {
            const double score = scores[k * count + i] - true_score;
            shortfall = fmax(shortfall, !lc_is_in_class(risk, row, k) ? 1 + score
                                        : is_coupled                  ? 0
                                                                      : 1 - score);
        }
        continuation->shortfalls[row] = shortfall;
    }
    return 0;
}

/* Rescales the solution if that clears the clipped rows, and records the certificate of the risk
 * itself. */
static void rescale_solution(continuation_t *continuation)
{
    lc_linear_solver_t *solver = continuation->solver;
    lc_solver_result_t *result = &solver->result;
    lc_risk_t risk = solver->risk;
    risk.smoothing = 0;
    lc_run_gradient_pass(&continuation->pass, solver->w, measure_shortfalls, continuation, nullptr);
    const double shortfall =
        lc_allreduce_max(solver->context, lc_vector_max(risk.view->rows, continuation->shortfalls));
    if (shortfall < 1)
        lc_set_scaled(solver->context, lc_count_parameters(&risk), solver->w,
                      (1 + CLEARANCE_FRACTION * solver->tolerance) / (1 - shortfall), solver->w);
    const double estimated_minimum = result->objective - result->gap;
    const lc_certifier_t certifier = {&risk, solver->context, .pass = &continuation->pass};
    lc_record_certificate(solver, lc_evaluate_primal(&certifier, solver->w, nullptr),
                          (result->objective - result->gap_bound) / solver->objective_scale);
    result->gap = fmax(0, result->objective - estimated_minimum);
}

static lc_status_t raise_limit(continuation_t *continuation, double max_weight, lc_error_t **error)
{
    lc_linear_solver_t *solver = continuation->solver;
    lc_solver_result_t *result = &solver->result;
    const int64_t row_count = solver->risk.view->rows;
    LC_TRY(lc_reserve_memory(solver->context, 2.0 * (double)row_count * sizeof(double),
                             "such uneven weights", error));
    continuation->weights = LC_NEW(solver->arena, double, row_count);
    continuation->shortfalls = LC_NEW(solver->arena, double, row_count);
    LC_TRY(lc_gradient_pass_init(&continuation->pass, solver->risk.view, solver->risk.output_count,
                                 solver->context, solver->arena, error));
    LC_ZERO(solver->w, lc_count_parameters(&solver->risk));
    solver->has_start = false;
    while (result->iterations < solver->max_iterations) {
        LC_TRY(solve_clipped(continuation, error));
        if (continuation->limit >= max_weight)
            return LC_OK;
        rescale_solution(continuation);
        if (result->stop != LC_STOP_CONVERGED || lc_has_converged(solver))
            return LC_OK;
        continuation->limit *= LIMIT_GROWTH;
    }
    result->stop = LC_STOP_ITERATION_LIMIT;
    return LC_OK;
}

lc_status_t lc_solve_with_weight_clipping(lc_linear_solver_t *solver, lc_error_t **error)
{
    const lc_risk_t *risk = &solver->risk;
    LC_TRY(lc_solve_risk(solver, error));
    if (solver->result.stop != LC_STOP_STALLED || !risk->loss->is_piecewise_quadratic ||
        risk->loss->target_type != LC_TARGET_CLASS || lc_has_fixed_step(solver->config))
        return LC_OK;
    /* A fit that stalled may owe nearly all of its risk to rounding error. */
    const double value = fmin(solver->result.objective / solver->objective_scale,
                              solver->min_weight * (double)lc_get_global_row_count(risk->view));
    const double scale = fmax(value, solver->min_weight);
    const double max_weight =
        lc_allreduce_max(solver->context, lc_vector_max(risk->view->rows, risk->weights));
    if (max_weight <= MAX_WEIGHT_RATIO * scale)
        return LC_OK;
    return raise_limit(&(continuation_t){solver, .limit = FIRST_LIMIT * scale}, max_weight, error);
}
