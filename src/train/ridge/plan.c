#include "train/ridge/plan.h"

#include "linalg/gradient_pass.h"
#include "linalg/scatter.h"
#include "train/ridge/system.h"
#include "train/ridge/tuning.h"

static bool is_dual_applicable(const lc_design_t *design)
{
    const lc_view_t *view = &design->view;
    return !view->global_shape.is_distributed && view->rows < view->columns &&
           design->largest_square <= LC_RIDGE_MAX_DUAL_SCALE_RATIO * design->typical_square;
}

static bool has_memory_for_normal_equations(const lc_ridge_plan_input_t *input)
{
    const lc_view_t *view = &input->design->view;
    const double matrix_bytes = lc_get_matrix_bytes(view->columns + 1);
    const double gram_bytes =
        input->has_normal_equations ? 0 : matrix_bytes + lc_scatter_bytes(view);
    return matrix_bytes + gram_bytes <= input->available_bytes;
}

static double amortize_gram_cost(const lc_ridge_plan_input_t *input, double cost, bool is_cached)
{
    return is_cached ? 0 : cost / (input->is_gram_reused ? LC_RIDGE_PATH_LENGTH : 1);
}

/* A cost is infinite if the algorithm cannot run. */
static double get_normal_equations_cost(const lc_ridge_plan_input_t *input)
{
    const lc_view_t *view = &input->design->view;
    if (!input->allows_direct || !has_memory_for_normal_equations(input))
        return INFINITY;
    const double gram_cost = (double)lc_get_global_row_count(view) * lc_scatter_cost(view, false);
    return amortize_gram_cost(input, gram_cost, input->has_normal_equations) +
           lc_get_cholesky_cost(view->columns);
}

static double get_dual_cost(const lc_ridge_plan_input_t *input)
{
    const lc_view_t *view = &input->design->view;
    if (!input->allows_direct || !is_dual_applicable(input->design) ||
        2 * lc_get_matrix_bytes(view->rows) >= input->available_bytes)
        return INFINITY;
    const double gram_cost =
        (double)view->rows * LC_RIDGE_DUAL_ROW_PASSES * lc_get_pass_cost(view, 1);
    return amortize_gram_cost(input, gram_cost, input->has_kernel_matrix) +
           lc_get_cholesky_cost(view->rows);
}

static double get_sampled_cg_cost(const lc_ridge_plan_input_t *input, int64_t interval,
                                  double pass_cost)
{
    const lc_view_t *view = &input->design->view;
    if (interval < 2 || !has_memory_for_normal_equations(input))
        return INFINITY;
    const double sample_rows = (double)lc_get_global_row_count(view) / (double)interval;
    return sample_rows * lc_scatter_cost(view, input->allows_float32) +
           lc_get_cholesky_cost(view->columns) + LC_RIDGE_SAMPLED_PASSES * pass_cost;
}

lc_ridge_plan_t lc_make_ridge_plan(const lc_ridge_plan_input_t *input)
{
    if (!input->allows_cg)
        return (lc_ridge_plan_t){.direct = is_dual_applicable(input->design)
                                               ? LC_RIDGE_DUAL_EQUATIONS
                                               : LC_RIDGE_NORMAL_EQUATIONS};
    lc_view_t view = input->design->view;
    const double dual_cost = get_dual_cost(input);
    if (dual_cost < LC_RIDGE_WIDE_PASSES * lc_get_pass_cost(&view, input->target_count))
        return (lc_ridge_plan_t){.direct = LC_RIDGE_DUAL_EQUATIONS};

    view.form = input->allows_float32 ? LC_FORM_F32 : view.form;
    const int64_t interval =
        lc_get_global_row_count(&view) /
        lc_max(LC_RIDGE_MIN_SAMPLE_ROWS, LC_RIDGE_SAMPLE_ROWS_PER_COLUMN * view.columns);
    const double pass_cost = lc_get_pass_cost(&view, input->target_count);
    const double diagonal_cost = LC_RIDGE_TALL_PASSES * pass_cost;
    const double sampled_cost = get_sampled_cg_cost(input, interval, pass_cost);
    const double primal_cost = get_normal_equations_cost(input);
    const double direct_cost = fmin(primal_cost, dual_cost);
    const lc_ridge_direct_t direct = isinf(direct_cost)        ? LC_RIDGE_NO_DIRECT
                                     : dual_cost < primal_cost ? LC_RIDGE_DUAL_EQUATIONS
                                                               : LC_RIDGE_NORMAL_EQUATIONS;
    if (primal_cost < fmin(LC_DIRECT_SOLVE_COST_FACTOR * sampled_cost, diagonal_cost))
        return (lc_ridge_plan_t){.direct = direct};
    return (lc_ridge_plan_t){.iteration = sampled_cost < diagonal_cost ? LC_RIDGE_SAMPLED_CG
                                                                       : LC_RIDGE_DIAGONAL_CG,
                             .use_float32 = input->allows_float32,
                             .sample_interval = interval,
                             .budget = direct_cost / pass_cost,
                             .direct = direct};
}
