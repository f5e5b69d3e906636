/* Minimises under a falling sequence of penalties, each from the solution under the previous one.
 *
 * Near a hard margin, a Newton step from far away meets rows that had no curvature, and so is cut
 * short again and again. Along this sequence the same rows stay just inside the margin, and each
 * risk takes a few steps. */
#include "train/linear/solvers/solvers.h"

static constexpr double PENALTY_RATIO = 8;

/* The iterations that a risk before the last may take, and its tolerance. */
static constexpr int INTERMEDIATE_ITERATIONS = 200;
static constexpr double INTERMEDIATE_TOLERANCE = 1e-4;

/* Once a step raises the lower bound by less than this fraction, the full tolerance applies. */
static constexpr double LEVELLING_GROWTH = 0.01;

/* The factor on the penalty above which the weights are negligible: it exceeds either the gradient
 * at zero or the curvature. */
static double get_max_penalty_factor(const lc_linear_solver_t *solver)
{
    const lc_risk_t *risk = &solver->risk;
    const double row_count = (double)lc_get_global_row_count(risk->view);
    const double square = solver->problem->design.largest_square;
    return row_count * fmin(sqrt(square) / risk->l1_weight, square / risk->l2_weight);
}

typedef struct continuation {
    lc_linear_solver_t *solver;

    /* A risk whose penalty is multiplied by a factor above 1, divided by that factor, is nowhere
     * above the risk itself. Near a hard margin its bound is tight, and unlike the risk's own is
     * not lost in the rounding error of the margins. */
    double lower_bound;
    bool is_bound_levelling;
} continuation_t;

static lc_status_t solve_with_factor(continuation_t *continuation, double factor,
                                     lc_error_t **error)
{
    lc_linear_solver_t *solver = continuation->solver;
    const lc_plan_t plan = lc_make_continuation_plan(&solver->risk);
    lc_linear_solver_t child = *solver;
    child.plan = &plan;
    child.risk.l1_weight *= factor;
    child.risk.l2_weight *= factor;
    child.max_iterations -= solver->result.iterations;
    if (factor > 1) {
        if (!continuation->is_bound_levelling)
            child.tolerance = fmax(child.tolerance, INTERMEDIATE_TOLERANCE);
        child.max_iterations = lc_min(child.max_iterations - 1, INTERMEDIATE_ITERATIONS);
    }
    LC_TRY(lc_solve_risk(&child, error));
    if (child.result.has_gap_bound) {
        const double bound = (child.result.objective - child.result.gap_bound) / factor;
        continuation->is_bound_levelling =
            bound < (1 + LEVELLING_GROWTH) * continuation->lower_bound;
        continuation->lower_bound = fmax(continuation->lower_bound, bound);
    }
    child.result.iterations += solver->result.iterations;
    solver->result = child.result;
    solver->has_start = true;
    solver->pass_credit = child.pass_credit;
    return LC_OK;
}

/* It starts from zero, and keeps the weights that it was given unless it finds better ones. */
lc_status_t lc_run_continuation(lc_linear_solver_t *solver, double, lc_error_t **error)
{
    const int64_t size = lc_count_parameters(&solver->risk);
    const lc_solver_result_t previous = solver->result;
    LC_TRY(
        lc_reserve_memory(solver->context, (double)size * sizeof(double), "continuation", error));
    const double *previous_w = LC_CLONE(solver->arena, double, solver->w, size);
    LC_TRY(lc_arena_check(solver->arena, error));
    /* The stages that this runs subtract the problem's memory themselves. */
    solver->context->available_bytes += solver->problem->bytes;
    LC_ZERO(solver->w, size);
    solver->has_start = false;
    const double max_factor = fmin(get_max_penalty_factor(solver), DBL_MAX);
    continuation_t continuation = {.solver = solver};
    /* One iteration is reserved for the risk itself. */
    for (int step = (int)fmax(0, log(max_factor) / log(PENALTY_RATIO) - 1);
         step > 0 && !lc_is_limit_reached(solver, solver->result.iterations + 1); step--)
        LC_TRY(solve_with_factor(&continuation, pow(PENALTY_RATIO, step), error));
    LC_TRY(solve_with_factor(&continuation, 1, error));
    if (!lc_has_converged(solver) && previous.objective < solver->result.objective) {
        const int64_t iteration_count = solver->result.iterations;
        LC_COPY(solver->w, previous_w, size);
        solver->result = previous;
        solver->result.iterations = iteration_count;
    }
    if (previous.has_gap_bound)
        continuation.lower_bound =
            fmax(continuation.lower_bound, previous.objective - previous.gap_bound);
    lc_record_certificate(solver, solver->result.objective / solver->objective_scale,
                          continuation.lower_bound / solver->objective_scale);
    return LC_OK;
}
