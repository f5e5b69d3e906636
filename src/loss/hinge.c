/* max(0, 1 - y f). */
#include "loss/piecewise.h"

/* The slope is -y alpha, with alpha in [0, 1]. */
INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const double inverse_smoothing = 1 / input.smoothing;
    const vdouble unclipped =
        (1 - input.target * input.score) * inverse_smoothing - input.target * input.multiplier;
    const vdouble alpha = vmin(splat(1), vmax(splat(0), unclipped));
    return (loss_terms_t){.value = input.smoothing * alpha * (unclipped - alpha / 2),
                          .slope = -input.target * alpha,
                          .curvature =
                              blend(alpha == unclipped, splat(inverse_smoothing), splat(0))};
}

INLINE vdouble compute_unsmoothed(loss_input_t input)
{
    return vmax(splat(0), 1 - input.target * input.score);
}

INLINE vdouble compute_conjugate(loss_input_t input)
{
    return input.target * input.score;
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_CLASS, compute_terms);
}

static double evaluate_unsmoothed(const lc_loss_tile_t *tile)
{
    return sum_elementwise(tile, nullptr, LC_TARGET_CLASS, compute_unsmoothed);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_CLASS, compute_conjugate);
}

static lc_dual_step_t take_dual_step(const lc_dual_row_t *row)
{
    return take_one_sided_step(row, row->target, 0, false);
}

const lc_loss_t PER_ISA(lc_hinge_loss) = {.target_type = LC_TARGET_CLASS,
                                          .max_slope = 1,
                                          .max_second_derivative = SMOOTHED_CURVATURE,
                                          .is_piecewise_quadratic = true,
                                          .evaluate = evaluate,
                                          .evaluate_unsmoothed = evaluate_unsmoothed,
                                          .evaluate_conjugate = evaluate_conjugate,
                                          .take_dual_step = take_dual_step,
                                          .get_initial_intercept = get_mean_label};
