/* log(1 + exp(-y f)). */
#include "loss/elementwise.h"

/* Uses exp(-|y f|), so that neither tail overflows or cancels. */
INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const vdouble margin = input.target * input.score;
    const vdouble e = vexp(-vabs(margin)), larger = 1 / (1 + e), smaller = e * larger;
    return (loss_terms_t){.value = vlog1p(e) + vmax(splat(0), -margin),
                          .slope = -input.target * blend(margin < 0, larger, smaller),
                          .curvature = larger * smaller};
}

/* The negative entropy of the probability |slope|. */
INLINE vdouble compute_conjugate(loss_input_t input)
{
    const vdouble p = vmin(vabs(input.score), 1 - vabs(input.score));
    return vxlogx(p) + (1 - p) * vlog1p(-p);
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return evaluate_elementwise(tile, LC_TARGET_CLASS, compute_terms);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_elementwise(tile, slopes, LC_TARGET_CLASS, compute_conjugate);
}

static void evaluate_margins(double *margins, int64_t count)
{
    evaluate_margins_with(margins, count, compute_terms);
}

static double get_log_odds(double positive_weight, double negative_weight)
{
    return log(positive_weight) - log(negative_weight);
}

const lc_loss_t PER_ISA(lc_logistic_loss) = {.target_type = LC_TARGET_CLASS,
                                             .max_slope = 1,
                                             .max_second_derivative = 0.25,
                                             .is_strictly_positive = true,
                                             .evaluate = evaluate,
                                             .evaluate_conjugate = evaluate_conjugate,
                                             .get_initial_intercept = get_log_odds,
                                             .evaluate_margins = evaluate_margins};
