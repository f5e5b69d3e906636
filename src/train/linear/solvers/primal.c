#include "train/linear/solvers/primal.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/solvers/solvers.h"

/* The loss's part by one pass over the rows, plus l2_weight x v for the weights. */
static double run_pass(lc_primal_t *primal, const double *v, lc_loss_callback_fn callback,
                       double *out)
{
    lc_risk_t *risk = primal->risk;
    const double loss = lc_run_gradient_pass(&primal->pass, v, callback, risk, out);
    lc_axpy(primal->context, lc_count_weights(risk), out, risk->l2_weight, v);
    if (!risk->has_intercept)
        LC_ZERO(out + lc_count_weights(risk), risk->output_count);
    primal->preconditioner.passes++;
    return loss;
}

static double evaluate(void *self, const double *w, double *gradient)
{
    lc_primal_t *primal = self;
    const double penalty = lc_evaluate_penalty(primal->risk, primal->context, w);
    primal->risk->l2_term = primal->risk->l1_weight > 0 ? 0 : 2 * penalty;
    return run_pass(primal, w, lc_evaluate_loss_gradient, gradient) + penalty;
}

static void multiply_hessian(void *self, const double *v, double *out)
{
    run_pass(self, v, lc_multiply_loss_hessian, out);
}

static void precondition(void *self, const double *v, double *out)
{
    lc_preconditioner_apply(&((lc_primal_t *)self)->preconditioner, v, out);
}

static bool refresh(void *self, bool force)
{
    return lc_preconditioner_refresh(&((lc_primal_t *)self)->preconditioner, force);
}

static bool is_exact(const void *self)
{
    const lc_preconditioner_t *preconditioner = &((const lc_primal_t *)self)->preconditioner;
    return (preconditioner->rebuild_every_iteration || preconditioner->factors.use_all_rows) &&
           preconditioner->factors.exact;
}

/* The slopes pass through the curvature's memory, which a further pass must restore. */
static double record_certificate(lc_primal_t *primal, const double *w)
{
    double *slopes = primal->risk->curvature;
    const double value = lc_evaluate_primal(&primal->certifier, w, slopes);
    return lc_record_certificate(primal->solver, value,
                                 lc_evaluate_dual(&primal->certifier, slopes));
}

/* Computes the duality gap only when it is predicted to suffice. */
static double certify(void *self, const double *w, const double *gradient, double value)
{
    lc_primal_t *primal = self;
    const double gap =
        lc_predict_duality_gap(primal->risk, primal->solver->problem->design.mean, w, gradient);
    const double prediction = gap / fmax(lc_get_max_gap_bound(primal->solver, value), DBL_MIN);
    if (!(primal->prediction_scale * prediction <= 1))
        return primal->prediction_scale * prediction;
    const double certificate = record_certificate(primal, w);
    primal->certified_value = value;
    if (certificate > 1) {
        primal->prediction_scale = certificate / fmax(prediction, DBL_EPSILON);
        lc_run_gradient_pass(&primal->pass, w, lc_evaluate_loss_gradient, primal->risk, nullptr);
    }
    return certificate;
}

/* Softmax ignores a change that is the same for all outputs, which no estimate of its Hessian by
 * outputs can represent. With an L1 penalty that change is made here. */
static void remove_softmax_offsets(const lc_risk_t *risk, const double *w, double *step)
{
    for (int64_t at = 0; at < lc_count_weights(risk); at += risk->output_count) {
        const double offset = lc_find_softmax_offset(risk, w + at, step + at);
        for (int64_t k = at; offset != 0 && k < at + risk->output_count; k++)
            step[k] = (w[k] + step[k] - offset) - w[k];
    }
    lc_remove_mean(step + lc_count_weights(risk), risk->output_count);
}

static bool refine_step(void *self, const double *w, double *step)
{
    const lc_primal_t *primal = self;
    const bool has_offsets =
        primal->risk->loss->is_multiclass_coupled && primal->risk->l1_weight > 0;
    const bool searches_exactly =
        primal->line_search.risk && lc_preconditioner_is_converging_slowly(&primal->preconditioner);
    if (has_offsets)
        remove_softmax_offsets(primal->risk, w, step);
    if (searches_exactly)
        lc_exact_line_search_scale_step(&primal->line_search, w, step);
    return has_offsets || searches_exactly;
}

static lc_status_t init_passes(lc_primal_t *primal, lc_error_t **error)
{
    const lc_linear_solver_t *solver = primal->solver;
    const int32_t output_count = primal->risk->output_count;
    const bool is_float32 = primal->view.form == LC_FORM_F32;
    LC_TRY(lc_gradient_pass_init(&primal->pass, &primal->view, output_count, solver->context,
                                 solver->arena, error));
    if (is_float32)
        LC_TRY(lc_gradient_pass_init(&primal->float64_pass, &primal->float64_view, output_count,
                                     solver->context, solver->arena, error));
    return lc_certifier_init(&primal->certifier, primal->risk,
                             is_float32 ? &primal->float64_pass : &primal->pass, solver->context,
                             solver->arena, error);
}

lc_status_t lc_primal_init(lc_primal_t *primal, lc_linear_solver_t *solver, lc_primal_plan_t plan,
                           bool is_reusable, lc_error_t **error)
{
    lc_risk_t *risk = &solver->risk;
    lc_context_t *context = solver->context;
    *primal = (lc_primal_t){
        .solver = solver,
        .risk = risk,
        .context = context,
        .minimiser = {plan.method, plan.history, solver->tolerance, solver->max_iterations},
        .view = *risk->view,
        .float64_view = *risk->view,
        .prediction_scale = 1};
    primal->view.form = plan.use_float32 ? LC_FORM_F32 : primal->view.form;
    risk->view = &primal->view;
    context->available_bytes = lc_allreduce_min(context, context->available_bytes);
    LC_TRY(lc_reserve_memory(context,
                             lc_count_minimiser_vectors(&primal->minimiser) *
                                 (double)lc_count_parameters(risk) * sizeof(double),
                             "the solver", error));
    LC_TRY(init_passes(primal, error));
    LC_TRY(lc_preconditioner_init(&primal->preconditioner, risk, plan.use_float32_hessian, context,
                                  solver->arena, error));
    primal->preconditioner.rebuild_every_iteration = plan.rebuild_every_iteration;
    if (solver->has_start && plan.method != LC_METHOD_FIXED_STEP)
        lc_preconditioner_set_initial_pass_count(&primal->preconditioner, solver->pass_credit);
    if (risk->loss->is_piecewise_quadratic)
        lc_exact_line_search_init(&primal->line_search, risk, &primal->pass, context,
                                  solver->arena);
    if (is_reusable)
        primal->view = lc_get_packed_rows(solver->problem, plan.use_float32, context);
    else
        lc_view_materialize(&primal->view, context, solver->arena);
    LC_TRY(lc_arena_check(solver->problem->arena, error));
    return lc_arena_check(solver->arena, error);
}

lc_objective_t lc_make_primal_objective(lc_primal_t *primal)
{
    const lc_risk_t *risk = primal->risk;
    const bool is_regularized = lc_is_regularized(risk);
    const bool is_smoothed = lc_loss_is_smoothed(risk->loss);
    return (lc_objective_t){
        .size = lc_count_parameters(risk),
        .self = primal,
        .evaluate = evaluate,
        .multiply_hessian = multiply_hessian,
        .precondition = precondition,
        .refresh = refresh,
        .is_exact = is_exact,
        .certify = is_regularized && !is_smoothed ? certify : nullptr,
        .refine = refine_step,
        .l1_weight = risk->l1_weight,
        .curvature = &primal->preconditioner.curvature,
        .is_piecewise_quadratic = risk->loss->is_piecewise_quadratic,
        .is_regularized = is_regularized,
        /* No smooth loss exceeds 1 for each output at w = 0. */
        .max_initial_value = is_smoothed || primal->minimiser.method == LC_METHOD_FIXED_STEP
                                 ? 0
                                 : (double)lc_get_global_row_count(risk->view) * risk->output_count,
        .absolute_tolerance = is_regularized ? 0 : lc_get_negligible_risk(primal->solver),
        .relative_error = risk->view->form == LC_FORM_F32 ? FLT_EPSILON : LC_SUMMATION_ERROR,
        .objective_scale = primal->solver->objective_scale};
}

lc_status_t lc_minimise_primal(lc_primal_t *primal, const lc_objective_t *objective,
                               lc_error_t **error)
{
    lc_linear_solver_t *solver = primal->solver;
    lc_solver_result_t result;
    primal->certified_value = NAN;
    LC_TRY(lc_minimise(&primal->minimiser, objective, solver->w, primal->context, &result, error));
    solver->pass_credit = primal->preconditioner.passes;
    const bool is_certified = result.objective == solver->objective_scale * primal->certified_value;
    if (!is_certified &&
        (objective->certify != certify || solver->config->solver == LC_SOLVER_SGD)) {
        solver->result = result;
        return LC_OK;
    }
    if (!is_certified)
        record_certificate(primal, solver->w);
    solver->result.stop = result.stop;
    solver->result.iterations = result.iterations;
    solver->result.gap = result.gap;
    return LC_OK;
}

static lc_status_t run_method(lc_linear_solver_t *solver, lc_method_t method, double budget,
                              lc_error_t **error)
{
    const lc_plan_input_t input = lc_make_plan_input(solver);
    lc_primal_plan_t plan = lc_make_primal_plan(&input);
    plan.method = method;
    lc_primal_t primal;
    LC_TRY(lc_primal_init(&primal, solver, plan, true, error));
    primal.minimiser.max_iterations = lc_get_iteration_budget(solver, budget);
    lc_ensure_start(solver);
    const lc_objective_t objective = lc_make_primal_objective(&primal);
    return lc_minimise_primal(&primal, &objective, error);
}

lc_status_t lc_run_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    return run_method(solver, LC_METHOD_LBFGS, budget, error);
}

lc_status_t lc_run_newton(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    return run_method(solver, LC_METHOD_NEWTON, budget, error);
}

lc_status_t lc_run_proximal_lbfgs(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    return run_method(solver, LC_METHOD_PROXIMAL, budget, error);
}
