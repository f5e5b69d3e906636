/* The plans. A stage in brackets is included only where it applies and is expected to pay.
 *
 *   solver=gd or sgd   gd | sgd
 *   L1, or w >= 0      [gram | [subsample] proximal] working_set [continuation] [proximal]
 *   no derivative      [dual_cd] [multipliers span] multipliers
 *   otherwise          [dual_cd] (row_space | [subsample] (lbfgs | newton)) [span]
 *                      exact_newton [continuation]
 *
 * A warm start removes only the subsample, which it replaces. */
#include "train/linear/plan.h"

#include "linalg/gradient_pass.h"
#include "linalg/gram.h"
#include "linalg/scatter.h"
#include "train/linear/hessian/factors.h"
#include "train/linear/solvers/solvers.h"
#include "train/linear/tuning.h"

/* Rounding x to float32 puts an error of about eps |x| in each row's gradient. At worst only the
 * penalty resists it, which moves the objective by the fraction eps^2 |x|^2 / penalty. */
bool lc_can_use_float32(const lc_design_t *design, lc_precision_t precision, int64_t output_count,
                        double penalty, double tolerance)
{
    if (design->view.form == LC_FORM_SPARSE)
        return false;
    if (precision != LC_PRECISION_AUTO)
        return precision == LC_PRECISION_F32;
    const bool is_faster = design->view.matrix.type == LC_F32 ||
                           lc_get_pass_cost(&design->view, output_count) > LC_MIN_PASS_COST;
    return is_faster && tolerance >= LC_FLOAT32_MIN_TOLERANCE && penalty < LC_FLOAT32_RANGE &&
           penalty > 1 / LC_FLOAT32_RANGE && design->mean_square < LC_FLOAT32_RANGE &&
           (double)FLT_EPSILON * FLT_EPSILON * design->mean_square <
               LC_FLOAT32_ERROR_FRACTION * tolerance * penalty;
}

/* The rounding error of the largest sum must be below the penalty. */
bool lc_can_use_float32_hessian(const lc_design_t *design, double penalty, double curvature)
{
    return FLT_EPSILON * curvature * design->largest_square < penalty;
}

static double get_pass_cost(const lc_risk_t *risk)
{
    return lc_get_pass_cost(risk->view, risk->output_count);
}

/* Converting float64 rows takes several passes, which only a path recovers. */
bool lc_should_screen_in_float32(const lc_plan_input_t *input)
{
    const lc_risk_t *risk = input->risk;
    const lc_view_t *view = risk->view;
    return view->rows < view->columns && (input->is_on_path || view->matrix.type == LC_F32) &&
           input->config->precision != LC_PRECISION_F64 &&
           4.0 * (double)view->rows * (double)view->columns * sizeof(float) <
               input->available_bytes &&
           lc_can_use_float32(input->design, LC_PRECISION_AUTO, risk->output_count, risk->l1_weight,
                              INFINITY);
}

/* A bound on the summed second derivative of an average output. */
static double get_max_curvature(const lc_risk_t *risk)
{
    return risk->loss->max_second_derivative * (double)lc_get_global_row_count(risk->view) /
           risk->output_count;
}

int lc_choose_history(const lc_risk_t *risk, int64_t size, double available_bytes)
{
    const double max_by_time =
        fmax(get_pass_cost(risk), LC_MIN_PASS_COST) / (LC_PAIR_COST_PER_WEIGHT * (double)size);
    const double pair_bytes = (risk->l1_weight > 0 ? 4.0 : 2.0) * sizeof(double) * (double)size;
    const double max_by_memory = available_bytes / 2 / pair_bytes;
    return (int)fmax(LC_MIN_HISTORY, fmin(LC_MAX_HISTORY, fmin(max_by_time, max_by_memory)));
}

static bool has_memory_for_lbfgs(int history, int64_t size, double available_bytes)
{
    const lc_minimiser_t minimiser = {.method = LC_METHOD_LBFGS, .history = history};
    return (2.0 + lc_count_minimiser_vectors(&minimiser)) * (double)size * sizeof(double) <=
           available_bytes;
}

lc_primal_plan_t lc_make_primal_plan(const lc_plan_input_t *input)
{
    const lc_solver_option_t solver = input->config->solver;
    const double penalty = input->risk->l1_weight + input->risk->l2_weight;
    lc_risk_t risk = *input->risk;
    lc_view_t view = *risk.view;
    risk.view = &view;

    lc_primal_plan_t plan = {};
    plan.use_float32 = solver != LC_SOLVER_SGD && !lc_loss_is_smoothed(risk.loss) &&
                       lc_can_use_float32(input->design, input->config->precision,
                                          risk.output_count, penalty, input->tolerance);
    view.form = plan.use_float32 ? LC_FORM_F32 : view.form;
    plan.use_float32_hessian =
        plan.use_float32 &&
        lc_can_use_float32_hessian(input->design, penalty, get_max_curvature(&risk));
    plan.history = lc_choose_history(&risk, lc_count_parameters(&risk), input->available_bytes);
    plan.rebuild_every_iteration =
        (solver == LC_SOLVER_AUTO || solver == LC_SOLVER_NEWTON) &&
        lc_get_exact_hessian_passes(&risk, plan.use_float32_hessian) <= LC_CHEAP_HESSIAN_PASSES;
    if (lc_has_fixed_step(input->config))
        plan.method = LC_METHOD_FIXED_STEP;
    else if (risk.l1_weight > 0)
        plan.method = LC_METHOD_PROXIMAL;
    else if (solver == LC_SOLVER_NEWTON || plan.rebuild_every_iteration ||
             (solver == LC_SOLVER_AUTO &&
              !has_memory_for_lbfgs(plan.history, lc_count_parameters(&risk),
                                    input->available_bytes)))
        plan.method = LC_METHOD_NEWTON;
    else
        plan.method = LC_METHOD_LBFGS;
    return plan;
}

/* Whether the algorithm is the planner's to choose, and one process has all the rows. */
static bool is_unconstrained(const lc_plan_input_t *input)
{
    return input->config->solver == LC_SOLVER_AUTO &&
           !input->risk->view->global_shape.is_distributed && lc_is_regularized(input->risk);
}

static bool is_subsample_applicable(const lc_plan_input_t *input)
{
    const lc_view_t *view = input->risk->view;
    return is_unconstrained(input) && !input->has_start &&
           view->rows / LC_SUBSAMPLE_INTERVAL > LC_SUBSAMPLE_ROWS_PER_COLUMN * view->columns &&
           get_pass_cost(input->risk) > LC_MIN_PASS_COST;
}

/* The cost of factoring a whole Hessian, in passes. */
static double get_factorization_passes(const lc_risk_t *risk)
{
    const int64_t output_count = lc_count_coupled_outputs(risk);
    const double order = (double)(risk->view->columns * output_count);
    return order * order * order / 3 / lc_get_pass_cost(risk->view, output_count);
}

static bool is_dual_cd_applicable(const lc_plan_input_t *input)
{
    const lc_risk_t *risk = input->risk;
    return is_unconstrained(input) && risk->loss->take_dual_step &&
           (lc_loss_is_smoothed(risk->loss) ||
            get_factorization_passes(risk) > LC_DUAL_CD_MIN_FACTORIZATION_PASSES);
}

static double get_dual_cd_budget(const lc_risk_t *risk)
{
    const double max_passes = fmax(LC_DUAL_CD_MAX_FACTORIZATION_PASSES,
                                   LC_DUAL_CD_MAX_FACTORIZATION_COST / get_pass_cost(risk));
    return fmin(LC_DUAL_CD_MAX_BUDGET,
                LC_DUAL_CD_PASSES +
                    LC_DUAL_CD_FACTORIZATIONS * fmin(get_factorization_passes(risk), max_passes));
}

static bool is_row_space_applicable(const lc_plan_input_t *input)
{
    const lc_risk_t *risk = input->risk;
    const int64_t size = lc_get_row_space_size(risk);
    return is_unconstrained(input) && risk->view->form == LC_FORM_SPARSE &&
           LC_ROW_SPACE_MIN_SAVING * (double)size < (double)lc_count_weights(risk) &&
           get_max_curvature(risk) * input->design->largest_square <
               LC_ROW_SPACE_MAX_CONDITION * risk->l2_weight &&
           has_memory_for_lbfgs(LC_ROW_SPACE_MIN_HISTORY, size,
                                input->available_bytes - lc_get_row_space_bytes(risk));
}

/* The cost of solving in the span of the rows, in passes; infinite if that is not applicable. */
static double get_span_passes(const lc_plan_input_t *input)
{
    const lc_view_t *view = input->risk->view;
    if (input->config->solver != LC_SOLVER_AUTO || view->global_shape.is_distributed ||
        view->rows >= view->columns || view->rows > LC_SPAN_MAX_ROWS ||
        2 * lc_get_span_bytes(input->risk) > input->available_bytes)
        return INFINITY;
    return (lc_gram_cost(view, view->rows) + LC_SPAN_COST_PER_CUBE * pow((double)view->rows, 3)) /
           get_pass_cost(input->risk);
}

static bool is_gram_applicable(const lc_plan_input_t *input)
{
    const lc_view_t *view = input->risk->view;
    const double cost =
        (double)view->rows * lc_scatter_cost(view, false) + pow((double)view->columns, 3);
    return input->risk->loss->is_quadratic && lc_is_regularized(input->risk) &&
           view->rows > 2 * (view->columns + 1) &&
           cost <= (input->is_on_path ? LC_GRAM_MAX_PATH_PASSES : LC_GRAM_MAX_PASSES) *
                       get_pass_cost(input->risk) &&
           2 * lc_get_gram_bytes(input->risk) <= input->available_bytes;
}

static bool is_proximal_applicable(const lc_plan_input_t *input)
{
    const lc_view_t *view = input->risk->view;
    return view->columns <= LC_PROXIMAL_MAX_COLUMNS &&
           (double)view->rows >= LC_PROXIMAL_MIN_ROWS_PER_COLUMN * (double)view->columns;
}

static void add_stage(lc_plan_t *plan, lc_algorithm_t algorithm, double budget)
{
    plan->stages[plan->stage_count++] = (lc_stage_t){algorithm, budget};
}

static void add_newton_stages(lc_plan_t *plan, const lc_plan_input_t *input,
                              lc_algorithm_t algorithm)
{
    const bool has_continuation =
        input->risk->loss->is_piecewise_quadratic && lc_is_regularized(input->risk);
    add_stage(plan, algorithm, has_continuation ? LC_MAX_NEWTON_ITERATIONS : INFINITY);
    if (has_continuation)
        add_stage(plan, LC_ALGORITHM_CONTINUATION, INFINITY);
}

/* The last stage is for a working set that does not fit in memory. */
static void add_l1_stages(lc_plan_t *plan, const lc_plan_input_t *input)
{
    const bool has_proximal_step = !input->risk->is_nonnegative;
    if (is_gram_applicable(input)) {
        add_stage(plan, LC_ALGORITHM_GRAM, INFINITY);
    } else if (has_proximal_step && is_proximal_applicable(input)) {
        if (is_subsample_applicable(input))
            add_stage(plan, LC_ALGORITHM_SUBSAMPLE, INFINITY);
        add_stage(plan, LC_ALGORITHM_PROXIMAL, LC_PROXIMAL_ITERATIONS);
    }
    add_newton_stages(plan, input, LC_ALGORITHM_WORKING_SET);
    if (has_proximal_step)
        add_stage(plan, LC_ALGORITHM_PROXIMAL, INFINITY);
}

static void add_smooth_stages(lc_plan_t *plan, const lc_plan_input_t *input, double span_passes)
{
    const double budget = input->config->solver != LC_SOLVER_AUTO ? INFINITY
                          : isfinite(span_passes)                 ? span_passes
                                                                  : LC_MAX_FIRST_ORDER_ITERATIONS;
    if (is_row_space_applicable(input)) {
        add_stage(plan, LC_ALGORITHM_ROW_SPACE, span_passes);
        return;
    }
    if (is_subsample_applicable(input))
        add_stage(plan, LC_ALGORITHM_SUBSAMPLE, INFINITY);
    add_stage(plan,
              lc_make_primal_plan(input).method == LC_METHOD_NEWTON ? LC_ALGORITHM_NEWTON
                                                                    : LC_ALGORITHM_LBFGS,
              budget);
}

lc_plan_t lc_make_plan(const lc_plan_input_t *input)
{
    const lc_risk_t *risk = input->risk;
    lc_plan_t plan = {};
    if (lc_has_fixed_step(input->config)) {
        add_stage(&plan, input->config->solver == LC_SOLVER_GD ? LC_ALGORITHM_GD : LC_ALGORITHM_SGD,
                  INFINITY);
        return plan;
    }
    if (risk->l1_weight > 0 || risk->is_nonnegative) {
        add_l1_stages(&plan, input);
        return plan;
    }
    const bool is_smoothed = lc_loss_is_smoothed(risk->loss);
    const double span_passes = get_span_passes(input);
    if (is_dual_cd_applicable(input))
        add_stage(&plan, LC_ALGORITHM_DUAL_CD, get_dual_cd_budget(risk));
    if (!is_smoothed)
        add_smooth_stages(&plan, input, span_passes);
    else if (isfinite(span_passes))
        add_stage(&plan, LC_ALGORITHM_MULTIPLIERS, span_passes);
    if (isfinite(span_passes))
        add_stage(&plan, LC_ALGORITHM_SPAN, INFINITY);
    if (is_smoothed)
        add_stage(&plan, LC_ALGORITHM_MULTIPLIERS, INFINITY);
    else
        add_newton_stages(&plan, input, LC_ALGORITHM_EXACT_NEWTON);
    return plan;
}

lc_plan_t lc_make_continuation_plan(const lc_risk_t *risk)
{
    lc_plan_t plan = {};
    add_stage(&plan, risk->l1_weight > 0 ? LC_ALGORITHM_WORKING_SET : LC_ALGORITHM_EXACT_NEWTON,
              INFINITY);
    if (risk->l1_weight > 0)
        add_stage(&plan, LC_ALGORITHM_PROXIMAL, INFINITY);
    return plan;
}
