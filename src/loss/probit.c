/* -log Phi(y f). */
#include "loss/elementwise.h"

static constexpr int MAX_NEWTON_STEPS = 8;
static constexpr double NORMAL_DENSITY_AT_ZERO = M_2_SQRTPI * M_SQRT1_2 / 2;

/* Uses the tail Phi(-|m|) = exp(-z^2) erfcx(z) / 2, with m = y f and z = |m| / sqrt 2. The slope is
 * -y times the ratio r of the density to Phi. The curvature r (r + m) cancels for very negative m,
 * where it equals 1 to within rounding. */
INLINE loss_terms_t compute_terms(loss_input_t input)
{
    const vdouble margin = input.target * input.score;
    const vmask is_negative = margin < 0;
    const vdouble z = vabs(margin) * M_SQRT1_2, half = verfcx(z) / 2;
    const vdouble decay = vexp(-margin * margin / 2), tail = decay * half;
    const vdouble inverse = 1 / blend(is_negative, half, 1 - tail);
    const vdouble ratio = NORMAL_DENSITY_AT_ZERO * blend(is_negative, inverse, decay * inverse);
    return (loss_terms_t){.value = vlog1p(blend(is_negative, inverse - 1, tail * inverse)) +
                                   blend(is_negative, z * z, splat(0)),
                          .slope = -input.target * ratio,
                          .curvature = blend(margin < -1e4, splat(1), ratio * (ratio + margin))};
}

/* The maximum over m of -|slope| m - loss(m). Newton's method solves log r(m) = log |slope|, which
 * is concave, from an asymptotic estimate. The gain that the last step predicts is added with a
 * margin of a fifth, so that the result is never too low. */
INLINE vdouble compute_conjugate(loss_input_t input)
{
    constexpr double STEP_TOLERANCE = 2e-6;
    constexpr double MIN_RATIO = 1e-290;
    const vdouble ratio = vmax(vabs(input.score), splat(MIN_RATIO));
    const vdouble tail_square = -2 * vlog(ratio / (1 + ratio) / NORMAL_DENSITY_AT_ZERO);
    vdouble margin =
        blend(ratio < 0.4, vsqrt(vmax(tail_square, splat(0))), 1.2 / (0.7 + ratio) - ratio);
    for (int iteration = 1;; iteration++) {
        const loss_terms_t terms = compute_terms((loss_input_t){splat(1), .score = margin});
        const vdouble step = vlog(-terms.slope / ratio) * -terms.slope / terms.curvature;
        if (iteration == MAX_NEWTON_STEPS || max_lanes(vabs(step)) < STEP_TOLERANCE)
            return (-terms.slope - ratio) * step * 0.6 - ratio * margin - terms.value;
        margin += step;
    }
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

/* The normal quantile of the positive fraction. Newton's method on the concave log Phi approaches
 * the smaller tail from below. */
static double get_normal_quantile(double positive_weight, double negative_weight)
{
    const double fraction =
        fmin(positive_weight, negative_weight) / (positive_weight + negative_weight);
    const double log_fraction = log(fmax(fraction, DBL_EPSILON));
    double x = -sqrt(-2 * log_fraction);
    for (int step = 0; step < MAX_NEWTON_STEPS; step++) {
        const double tail = erfc(-x * M_SQRT1_2) / 2;
        x += (log_fraction - log(tail)) * tail / (NORMAL_DENSITY_AT_ZERO * exp(-x * x / 2));
    }
    return positive_weight < negative_weight ? x : -x;
}

const lc_loss_t PER_ISA(lc_probit_loss) = {.target_type = LC_TARGET_CLASS,
                                           .max_slope = INFINITY,
                                           .max_second_derivative = 1,
                                           .is_strictly_positive = true,
                                           .evaluate = evaluate,
                                           .evaluate_conjugate = evaluate_conjugate,
                                           .get_initial_intercept = get_normal_quantile,
                                           .evaluate_margins = evaluate_margins};
