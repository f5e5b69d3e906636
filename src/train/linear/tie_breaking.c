#include "train/linear/tie_breaking.h"

#include "train/linear/solvers/primal.h"

/* That multiple, over the tolerance. The solution need not be accurate. */
static constexpr double TIE_BREAK_SCALE = 0.01;
static constexpr double TOLERANCE = 0.01;
static constexpr int MAX_ITERATIONS = 20;

bool lc_may_have_constant_optimum(const lc_linear_solver_t *solver)
{
    return solver->job->model->decision.scheme == LC_SCHEME_OVR && solver->risk.has_intercept &&
           lc_loss_is_smoothed(solver->risk.loss);
}

/* Whether f = -1 does as well as an output's function, whose `scores` are rows x outputs. */
static bool is_constant_optimum(const lc_linear_solver_t *solver, int64_t output,
                                const double *scores)
{
    const lc_risk_t *risk = &solver->risk;
    double value = 0, positive_weight = 0;
    for (int64_t at = output; at < lc_count_weights(risk); at += risk->output_count)
        value += risk->l2_weight / 2 * solver->w[at] * solver->w[at];
    for (int64_t i = 0; i < risk->view->rows; i++) {
        const bool is_positive = lc_is_in_class(risk, i, output);
        const double violation =
            1 - (is_positive ? 1 : -1) * scores[i * risk->output_count + output];
        value += violation > 0 ? risk->weights[i] * violation : 0;
        positive_weight += is_positive ? risk->weights[i] : 0;
    }
    return 2 * positive_weight <= value;
}

static lc_status_t solve_smoothed_risk(lc_linear_solver_t *child, lc_error_t **error)
{
    child->w = LC_NEW(child->arena, double, lc_count_parameters(&child->risk));
    child->has_start = false;
    child->tolerance = TOLERANCE;
    child->max_iterations = MAX_ITERATIONS;
    lc_reset_multipliers(&child->risk);
    const lc_plan_input_t input = lc_make_plan_input(child);
    lc_primal_t primal;
    LC_TRY(lc_primal_init(&primal, child, lc_make_primal_plan(&input), true, error));
    lc_ensure_start(child);
    const lc_objective_t objective = lc_make_primal_objective(&primal);
    return lc_minimise_primal(&primal, &objective, error);
}

lc_status_t lc_break_ties(lc_linear_solver_t *solver, lc_error_t **error)
{
    lc_risk_t *risk = &solver->risk;
    solver->context->available_bytes -= solver->problem->bytes;
    lc_gradient_pass_t pass;
    LC_TRY(lc_gradient_pass_init(&pass, risk->view, risk->output_count, solver->context,
                                 solver->arena, error));
    lc_compute_scores(&pass, solver->w, risk->curvature);
    bool is_constant[LC_LINEAR_BLOCK], has_tie = false;
    for (int64_t k = 0; k < risk->output_count; k++)
        has_tie |= is_constant[k] = is_constant_optimum(solver, k, risk->curvature);
    if (!has_tie)
        return LC_OK;

    lc_linear_solver_t child = *solver;
    LC_TRY(solve_smoothed_risk(&child, error));
    for (int64_t at = 0; at < lc_count_parameters(risk); at++) {
        const double constant = at < lc_count_weights(risk) ? 0 : -1;
        if (is_constant[at % risk->output_count])
            solver->w[at] =
                constant + TIE_BREAK_SCALE * solver->tolerance * (child.w[at] - constant);
    }
    risk->smoothing = 0;
    const lc_certifier_t certifier = {risk, solver->context, .pass = &pass};
    lc_record_certificate(solver, lc_evaluate_primal(&certifier, solver->w, nullptr),
                          (solver->result.objective - solver->result.gap_bound) /
                              solver->objective_scale);
    solver->result.gap = solver->result.gap_bound;
    return LC_OK;
}
