/* max(0, |f - y| - epsilon)^2. */
#include "loss/piecewise.h"

INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const vdouble residual = input.score - input.target, excess = vabs(residual) - input.epsilon;
    const vdouble distance = vmax(splat(0), excess);
    return (loss_terms_t){.value = distance * distance,
                          .slope = 2 * blend(residual < 0, -distance, distance),
                          .curvature = blend(excess >= 0, splat(2), splat(0))};
}

INLINE vdouble compute_conjugate(loss_input_t input)
{
    return input.score * (input.target + input.score / 4) + input.epsilon * vabs(input.score);
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_REAL, compute_terms);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_REAL, compute_conjugate);
}

static lc_dual_step_t take_dual_step(const lc_dual_row_t *row)
{
    return take_two_sided_step(row, true);
}

const lc_loss_t PER_ISA(lc_squared_epsilon_insensitive_loss) = {
    .target_type = LC_TARGET_REAL,
    .max_slope = INFINITY,
    .max_second_derivative = 2,
    .degree = 2,
    .is_piecewise_quadratic = true,
    .evaluate = evaluate,
    .evaluate_conjugate = evaluate_conjugate,
    .take_dual_step = take_dual_step};
