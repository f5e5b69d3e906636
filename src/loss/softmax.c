/* The cross-entropy: log sum_k exp(f_k) - f_y. */
#include "loss/coupled.h"

/* The incorrect classes are summed apart from the true one, so that a tiny loss and its slope keep
 * their relative accuracy. */
INLINE vdouble evaluate_rows(const lc_loss_tile_t *tile, const double *, int64_t first,
                             int64_t remaining)
{
    const vdouble target = load(tile->targets + first, remaining);
    const vdouble weight = load(tile->weights + first, remaining);
    double *scores = tile->scores + first, *curvature = tile->curvature + first;

    vdouble max_score = splat(-INFINITY);
    for (int64_t k = 0; k < tile->output_count; k++)
        max_score = vmax(max_score, load(scores + k * tile->row_count, remaining));

    vdouble true_score = {}, true_term = {}, other_terms = {};
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vmask is_true_class = target == (double)k;
        const vdouble score = load(scores + k * tile->row_count, remaining) - max_score;
        const vdouble term = vexp(score);
        true_score = blend(is_true_class, score, true_score);
        true_term = blend(is_true_class, term, true_term);
        other_terms += blend(is_true_class, splat(0), term);
        store(scores + k * tile->row_count, remaining, term);
    }

    const vdouble inverse_sum = 1 / (true_term + other_terms), root = vsqrt(weight) * inverse_sum;
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vdouble term = load(scores + k * tile->row_count, remaining);
        store(scores + k * tile->row_count, remaining,
              weight * inverse_sum * blend(target == (double)k, -other_terms, term));
        store(curvature + k * tile->stride, remaining, root * term);
    }
    return weight * (vlog1p(other_terms + (true_term - 1)) - true_score);
}

/* The negative entropy of the probabilities, slope + e_y. */
INLINE vdouble evaluate_conjugate_rows(const lc_loss_tile_t *tile, const double *slopes,
                                       int64_t first, int64_t remaining)
{
    const vdouble weight = load(tile->weights + first, remaining);
    const vdouble inverse_weight = 1 / vmax(weight, splat(DBL_MIN));
    vdouble sum = {}, others = {};
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vdouble p =
            vmax(splat(0), load(slopes + k * tile->stride + first, remaining) * inverse_weight);
        sum += vxlogx(p);
        others += p;
    }
    const vmask is_small = others < 0.5;
    const vdouble accurate = (1 - others) * vlog1p(-blend(is_small, others, splat(0)));
    return weight * (sum + blend(is_small, accurate, vxlogx(1 - others)));
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return sum_coupled(tile, nullptr, evaluate_rows);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_coupled(tile, slopes, evaluate_conjugate_rows);
}

static double get_log_weight(double positive_weight, double)
{
    return log(positive_weight);
}

const lc_loss_t PER_ISA(lc_softmax_loss) = {.target_type = LC_TARGET_CLASS,
                                            .max_slope = 1,
                                            .max_second_derivative = 0.5,
                                            .is_multiclass_coupled = true,
                                            .is_strictly_positive = true,
                                            .evaluate = evaluate,
                                            .evaluate_conjugate = evaluate_conjugate,
                                            .get_initial_intercept = get_log_weight};
