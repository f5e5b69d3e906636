#include "train/linear/solver.h"

#include "runtime/communicator.h"
#include "train/linear/solvers/solvers.h"

/* The duality gap of a smooth loss overstates the distance from the minimum, so it may be this many
 * times the tolerance. */
static constexpr double GAP_BOUND_FACTOR = 100;

/* For each row, at the smallest weight. */
static constexpr double NEGLIGIBLE_LOSS = 1e-16;

static const struct {
    const char *name;
    lc_status_t (*run)(lc_linear_solver_t *solver, double budget, lc_error_t **error);
} algorithms[LC_ALGORITHM_COUNT] = {
    [LC_ALGORITHM_SUBSAMPLE] = {"subsample", lc_init_from_subsample},
    [LC_ALGORITHM_DUAL_CD] = {"dual_cd", lc_run_dual_cd},
    [LC_ALGORITHM_ROW_SPACE] = {"row_space", lc_run_row_space_lbfgs},
    [LC_ALGORITHM_LBFGS] = {"lbfgs", lc_run_lbfgs},
    [LC_ALGORITHM_NEWTON] = {"newton", lc_run_newton},
    [LC_ALGORITHM_GRAM] = {"gram", lc_solve_on_gram_factor},
    [LC_ALGORITHM_PROXIMAL] = {"proximal", lc_run_proximal_lbfgs},
    [LC_ALGORITHM_WORKING_SET] = {"working_set", lc_run_working_set},
    [LC_ALGORITHM_SPAN] = {"span", lc_solve_in_span},
    [LC_ALGORITHM_MULTIPLIERS] = {"multipliers", lc_run_multipliers},
    [LC_ALGORITHM_EXACT_NEWTON] = {"exact_newton", lc_run_exact_newton},
    [LC_ALGORITHM_CONTINUATION] = {"continuation", lc_run_continuation},
    [LC_ALGORITHM_GD] = {"gd", lc_run_gradient_descent},
    [LC_ALGORITHM_SGD] = {"sgd", lc_run_gradient_descent},
};

const char *lc_get_algorithm_name(lc_algorithm_t algorithm)
{
    return algorithms[algorithm].name;
}

lc_plan_input_t lc_make_plan_input(const lc_linear_solver_t *solver)
{
    return (lc_plan_input_t){
        .config = solver->config,
        .risk = &solver->risk,
        .design = &solver->problem->design,
        .tolerance = solver->tolerance,
        .available_bytes = lc_allreduce_min(solver->context, solver->context->available_bytes),
        .has_start = solver->has_start,
        .is_on_path = solver->job->hints.cache != nullptr};
}

void lc_ensure_start(lc_linear_solver_t *solver)
{
    if (!solver->has_start)
        lc_init_intercepts(&solver->risk, solver->context,
                           solver->w + lc_count_weights(&solver->risk));
    solver->has_start = true;
}

double lc_get_max_gap_bound(const lc_linear_solver_t *solver, double value)
{
    return (lc_loss_is_smoothed(solver->risk.loss) ? 1 : GAP_BOUND_FACTOR) * solver->tolerance *
           value;
}

/* No risk is negative. */
double lc_record_certificate(lc_linear_solver_t *solver, double value, double lower_bound)
{
    const double gap = fmax(0, value - fmax(lower_bound, 0));
    solver->result.objective = solver->objective_scale * value;
    solver->result.gap_bound = solver->objective_scale * gap;
    solver->result.has_gap_bound = lc_is_regularized(&solver->risk);
    return gap == 0 ? 0 : gap / lc_get_max_gap_bound(solver, value);
}

bool lc_has_converged(const lc_linear_solver_t *solver)
{
    const lc_solver_result_t *result = &solver->result;
    if (!lc_is_regularized(&solver->risk))
        return result->gap <= solver->tolerance * result->objective ||
               result->objective <= solver->objective_scale * lc_get_negligible_risk(solver);
    return result->has_gap_bound &&
           result->gap_bound <= lc_get_max_gap_bound(solver, result->objective) &&
           fmin(result->gap, result->gap_bound) <= solver->tolerance * result->objective;
}

bool lc_is_limit_reached(const lc_linear_solver_t *solver, int64_t iteration_count)
{
    return iteration_count >= solver->max_iterations || lc_is_interrupted(solver->context);
}

double lc_get_negligible_risk(const lc_linear_solver_t *solver)
{
    return NEGLIGIBLE_LOSS * solver->min_weight *
           (double)lc_get_global_row_count(solver->risk.view);
}

/* Runs a stage on a copy of the solver, and keeps only what it found. */
static lc_status_t run_stage(lc_linear_solver_t *solver, lc_stage_t stage, lc_error_t **error)
{
    lc_context_t context = *solver->context;
    context.available_bytes -= solver->problem->bytes;
    lc_arena_t arena = {.use_huge_pages = true};
    lc_linear_solver_t child = *solver;
    child.context = &context;
    child.arena = &arena;
    child.max_iterations -= solver->result.iterations;
    child.result.iterations = 0;
    const lc_status_t status = algorithms[stage.algorithm].run(&child, stage.budget, error);
    lc_arena_release(&arena);
    child.result.iterations += solver->result.iterations;
    child.result.algorithms |= solver->result.algorithms | 1U << stage.algorithm;
    solver->result = child.result;
    solver->has_start = child.has_start;
    solver->pass_credit = child.pass_credit;
    solver->risk.smoothing = child.risk.smoothing;
    LC_TRY(status);
    LC_TRY(lc_arena_check(solver->problem->arena, error));
    return lc_check_cancellation(solver->context, error);
}

/* Without a penalty there is no certificate, and only the last stage's estimate is trusted. */
static lc_stop_reason_t get_stop_reason(const lc_linear_solver_t *solver, bool is_last_stage)
{
    if (solver->result.stop == LC_STOP_SEPARATED)
        return LC_STOP_SEPARATED;
    if (lc_has_converged(solver) && (lc_is_regularized(&solver->risk) ||
                                     (is_last_stage && solver->result.stop == LC_STOP_CONVERGED)))
        return LC_STOP_CONVERGED;
    if (lc_is_deadline_exceeded(solver->context))
        return LC_STOP_TIME_LIMIT;
    return solver->result.iterations >= solver->max_iterations ? LC_STOP_ITERATION_LIMIT
                                                               : LC_STOP_STALLED;
}

static lc_plan_t get_plan(const lc_linear_solver_t *solver)
{
    if (solver->plan)
        return *solver->plan;
    lc_plan_input_t input = lc_make_plan_input(solver);
    input.available_bytes -= lc_allreduce_max(solver->context, solver->problem->bytes);
    return lc_make_plan(&input);
}

lc_status_t lc_solve_risk(lc_linear_solver_t *solver, lc_error_t **error)
{
    const lc_plan_t plan = get_plan(solver);
    lc_solver_result_t *result = &solver->result;
    *result = (lc_solver_result_t){LC_STOP_STALLED, .objective = NAN, .gap = NAN};
    for (int i = 0; i < plan.stage_count; i++) {
        LC_TRY(run_stage(solver, plan.stages[i], error));
        result->stop = get_stop_reason(solver, i + 1 == plan.stage_count);
        /* Even at a limit, some stage must have evaluated the weights. */
        if (result->stop != LC_STOP_STALLED && !isnan(result->objective))
            break;
    }
    if (isnan(result->objective))
        return LC_FAIL(error, LC_ERROR_MEMORY, "the solver needs a memory_mb above %.0f",
                       solver->context->memory_limit_bytes / LC_MEGABYTE);
    if (result->has_gap_bound)
        result->gap = fmin(result->gap, result->gap_bound);
    return LC_OK;
}
