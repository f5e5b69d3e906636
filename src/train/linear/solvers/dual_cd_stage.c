/* Dual coordinate descent as a stage: its start, its outputs in parallel, and its certificate. */
#include "train/linear/solvers/dual_cd.h"
#include "train/linear/solvers/dual_start.h"
#include "train/linear/solvers/solvers.h"
#include "train/linear/tuning.h"

/* Weights with a larger relative gap are a worse start for the next stage than those given. */
static constexpr double MAX_USEFUL_GAP = 0.1;

/* If the duality gap exceeds the estimate, the descent continues to this much smaller a tolerance.
 */
static constexpr double TOLERANCE_DECAY = 0.3;
static constexpr int MAX_ATTEMPTS = 4;

typedef struct stage {
    lc_linear_solver_t *solver;
    lc_dual_cd_t dual;
    lc_view_t view;
    lc_gradient_pass_t pass;
    lc_certifier_t certifier;
    int task_count, thread_count;
    lc_context_t task_context;
    lc_solver_result_t *results;
    atomic_bool is_out_of_memory;
} stage_t;

static void solve_output(void *closure, int64_t output, int)
{
    stage_t *stage = closure;
    if (!lc_dual_cd_solve(&stage->dual, (int32_t)output, &stage->task_context,
                          &stage->results[output]))
        stage->is_out_of_memory = true;
}

/* Leaves `thread_count` below 1 if there is not enough memory. */
static lc_status_t init_stage(stage_t *stage, lc_error_t **error)
{
    lc_linear_solver_t *solver = stage->solver;
    lc_risk_t *risk = &solver->risk;
    lc_context_t *context = solver->context;
    const int64_t column_count = risk->view->columns;
    stage->view = *risk->view;
    risk->view = &stage->view;
    LC_TRY(lc_gradient_pass_init(&stage->pass, risk->view, risk->output_count, context,
                                 solver->arena, error));
    LC_TRY(lc_certifier_init(&stage->certifier, risk, &stage->pass, context, solver->arena, error));
    context->available_bytes -=
        lc_get_dual_cd_shared_bytes(risk) +
        (solver->has_start ? (double)lc_count_parameters(risk) * sizeof(double) : 0);
    stage->task_count = risk->output_count / lc_count_coupled_outputs(risk);
    const int max_by_work =
        lc_get_thread_count(context, LC_DUAL_CD_PASSES * lc_get_pass_cost(risk->view, 1));
    stage->thread_count = (int)fmin(fmin(stage->task_count, max_by_work),
                                    context->available_bytes / lc_get_dual_cd_bytes(risk));
    if (stage->thread_count < 1)
        return LC_OK;
    context->available_bytes -= stage->thread_count * lc_get_dual_cd_bytes(risk);
    /* Dense rows are better converted as they are read, since float64 is twice as much to fetch. */
    if (stage->view.matrix.layout != LC_BY_ROW)
        stage->view = lc_get_packed_rows(solver->problem, false, context);
    double *centre = LC_NEW(solver->arena, double, column_count + 1);
    stage->results = LC_NEW(solver->arena, lc_solver_result_t, stage->task_count);
    LC_TRY(lc_arena_check(solver->arena, error));
    if (risk->has_intercept)
        LC_COPY(centre, solver->problem->design.mean, column_count);
    stage->dual.centre = centre;
    stage->task_context = *context;
    stage->task_context.progress_scale /= stage->task_count;
    stage->task_context.available_bytes /= stage->thread_count;
    return lc_dual_cd_prepare(&stage->dual, context, solver->arena, error);
}

static void set_start(const stage_t *stage)
{
    const lc_linear_solver_t *solver = stage->solver;
    const lc_risk_t *risk = &solver->risk;
    const bool is_warm = solver->has_start && !lc_loss_is_smoothed(risk->loss) &&
                         lc_estimate_dual_start(&stage->certifier, solver->w, stage->dual.slopes);
    if (solver->has_start)
        LC_ZERO(solver->w, lc_count_weights(risk));
    if (is_warm)
        return;
    LC_ZERO(stage->dual.slopes, lc_count_scores(risk));
    lc_init_intercepts(risk, solver->context, solver->w + lc_count_weights(risk));
}

/* Returns the estimated result of all outputs. */
static lc_solver_result_t run_attempt(stage_t *stage)
{
    lc_linear_solver_t *solver = stage->solver;
    stage->dual.max_passes = solver->max_iterations - solver->result.iterations;
    lc_parallel_for(solver->context, stage->thread_count, stage->task_count, solve_output, stage);
    lc_solver_result_t total = {};
    int64_t max_iteration_count = 0;
    for (int k = 0; k < stage->task_count; k++) {
        lc_solver_result_add(&total, &stage->results[k]);
        max_iteration_count = lc_max(max_iteration_count, stage->results[k].iterations);
    }
    solver->result.iterations += max_iteration_count;
    solver->result.gap = total.gap;
    const double value = lc_evaluate_primal(&stage->certifier, solver->w, nullptr);
    lc_record_certificate(solver, value, lc_evaluate_dual(&stage->certifier, stage->dual.slopes));
    return total;
}

static void divide_by_row_weights(const lc_risk_t *risk, double *slopes)
{
    for (int64_t k = 0; k < risk->output_count; k++, slopes += risk->view->rows)
        for (int64_t i = 0; i < risk->view->rows; i++)
            slopes[i] /= risk->weights[i] + DBL_MIN;
}

/* Hands the next stage the weights and the multipliers, or else the start that this one had. */
static void keep_better_start(const stage_t *stage, const lc_solver_result_t *estimate,
                              const double *start)
{
    lc_linear_solver_t *solver = stage->solver;
    const lc_risk_t *risk = &solver->risk;
    if (lc_has_converged(solver) || lc_get_relative_gap(estimate) < MAX_USEFUL_GAP ||
        (!start && lc_is_limit_reached(solver, solver->result.iterations))) {
        solver->has_start = true;
        if (risk->multipliers)
            divide_by_row_weights(risk, risk->multipliers);
        return;
    }
    if (start)
        LC_COPY(solver->w, start, lc_count_parameters(risk));
    else
        LC_ZERO(solver->w, lc_count_parameters(risk));
    LC_ZERO(stage->dual.slopes, lc_count_scores(risk));
    const double value = lc_evaluate_primal(&stage->certifier, solver->w, nullptr);
    lc_record_certificate(solver, value, 0);
    solver->result.gap = solver->result.objective;
}

lc_status_t lc_run_dual_cd(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    lc_risk_t *risk = &solver->risk;
    const double smoothing = risk->smoothing;
    double *slopes = risk->multipliers;
    if (!slopes &&
        lc_reserve_memory(solver->context, (double)lc_count_scores(risk) * sizeof(double), "",
                          nullptr) != LC_OK)
        return LC_OK;
    slopes = slopes ? slopes : LC_NEW(solver->arena, double, lc_count_scores(risk));
    stage_t stage = {solver, .dual = {risk, solver->objective_scale, solver->tolerance, budget,
                                      .w = solver->w, .slopes = slopes}};
    LC_TRY(init_stage(&stage, error));
    if (stage.thread_count < 1)
        return LC_OK;
    const double *start =
        solver->has_start ? LC_CLONE(solver->arena, double, solver->w, lc_count_parameters(risk))
                          : nullptr;
    LC_TRY(lc_arena_check(solver->arena, error));
    risk->smoothing = 0;
    set_start(&stage);
    lc_solver_result_t estimate = run_attempt(&stage);
    for (int attempt = 1;
         attempt < MAX_ATTEMPTS && estimate.stop == LC_STOP_CONVERGED &&
         !lc_has_converged(solver) && !lc_is_limit_reached(solver, solver->result.iterations);
         attempt++) {
        stage.dual.tolerance =
            TOLERANCE_DECAY * fmin(stage.dual.tolerance, lc_get_relative_gap(&estimate));
        LC_ZERO(solver->w, lc_count_weights(risk));
        estimate = run_attempt(&stage);
    }
    keep_better_start(&stage, &estimate, start);
    risk->smoothing = smoothing;
    return stage.is_out_of_memory ? LC_FAIL_MEMORY(error) : LC_OK;
}
