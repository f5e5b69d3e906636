/* max(0, |f - y| - epsilon). */
#include "loss/piecewise.h"

INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const double inverse_smoothing = 1 / input.smoothing;
    const vdouble shifted = (input.score - input.target) * inverse_smoothing + input.multiplier;
    const vdouble unclipped = vabs(shifted) - input.epsilon * inverse_smoothing;
    const vdouble alpha = vmin(splat(1), vmax(splat(0), unclipped));
    return (loss_terms_t){.value = input.smoothing * alpha * (unclipped - alpha / 2),
                          .slope = blend(shifted < 0, -alpha, alpha),
                          .curvature =
                              blend(alpha == unclipped, splat(inverse_smoothing), splat(0))};
}

INLINE vdouble compute_unsmoothed(loss_input_t input)
{
    return vmax(splat(0), vabs(input.score - input.target) - input.epsilon);
}

INLINE vdouble compute_conjugate(loss_input_t input)
{
    return input.target * input.score + input.epsilon * vabs(input.score);
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_REAL, compute_terms);
}

static double evaluate_unsmoothed(const lc_loss_tile_t *tile)
{
    return sum_elementwise(tile, nullptr, LC_TARGET_REAL, compute_unsmoothed);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_REAL, compute_conjugate);
}

static lc_dual_step_t take_dual_step(const lc_dual_row_t *row)
{
    return take_two_sided_step(row, false);
}

const lc_loss_t PER_ISA(lc_epsilon_insensitive_loss) = {.target_type = LC_TARGET_REAL,
                                                        .max_slope = 1,
                                                        .max_second_derivative = SMOOTHED_CURVATURE,
                                                        .degree = 1,
                                                        .is_piecewise_quadratic = true,
                                                        .evaluate = evaluate,
                                                        .evaluate_unsmoothed = evaluate_unsmoothed,
                                                        .evaluate_conjugate = evaluate_conjugate,
                                                        .take_dual_step = take_dual_step};
