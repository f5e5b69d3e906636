/* max(0, 1 - y f)^2. */
#include "loss/piecewise.h"

INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const vdouble violation = vmax(splat(0), 1 - input.target * input.score);
    return (loss_terms_t){.value = violation * violation,
                          .slope = -2 * input.target * violation,
                          .curvature = blend(violation > 0, splat(2), splat(0))};
}

INLINE vdouble compute_conjugate(loss_input_t input)
{
    return input.score * (input.target + input.score / 4);
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_CLASS, compute_terms);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_CLASS, compute_conjugate);
}

static lc_dual_step_t take_dual_step(const lc_dual_row_t *row)
{
    return take_one_sided_step(row, row->target, 0, true);
}

static void evaluate_margins(double *margins, int64_t count)
{
    evaluate_margins_with(margins, count, compute_terms);
}

const lc_loss_t PER_ISA(lc_squared_hinge_loss) = {.target_type = LC_TARGET_CLASS,
                                                  .max_slope = INFINITY,
                                                  .max_second_derivative = 2,
                                                  .is_piecewise_quadratic = true,
                                                  .evaluate = evaluate,
                                                  .evaluate_conjugate = evaluate_conjugate,
                                                  .take_dual_step = take_dual_step,
                                                  .get_initial_intercept = get_mean_label,
                                                  .evaluate_margins = evaluate_margins};
