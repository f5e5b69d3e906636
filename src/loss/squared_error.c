/* (f - y)^2. */
#include "loss/elementwise.h"

INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const vdouble residual = input.score - input.target;
    return (loss_terms_t){residual * residual, 2 * residual, splat(2)};
}

INLINE vdouble compute_conjugate(loss_input_t input)
{
    return input.score * (input.target + input.score / 4);
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_REAL, compute_terms);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_REAL, compute_conjugate);
}

const lc_loss_t PER_ISA(lc_squared_error_loss) = {.target_type = LC_TARGET_REAL,
                                                  .max_slope = INFINITY,
                                                  .max_second_derivative = 2,
                                                  .degree = 2,
                                                  .is_quadratic = true,
                                                  .evaluate = evaluate,
                                                  .evaluate_conjugate = evaluate_conjugate};
