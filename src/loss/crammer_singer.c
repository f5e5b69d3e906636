/* Crammer and Singer's multiclass hinge: max over k of [k != y] + f_k - f_y. Its slopes are those
 * for which slope + e_y lies in the probability simplex. */
#include "loss/coupled.h"
#include "loss/piecewise.h"

/* The threshold above which a row's values add up to 1, by Michelot's method: from a threshold that
 * is too low, recompute it from the values above it until those stay the same. The largest value is
 * 0. */
INLINE vdouble find_simplex_thresholds(const double *values, int64_t stride, int64_t output_count,
                                       int64_t remaining, vdouble *support_size)
{
    vdouble threshold = splat(-1), previous_size = splat(INFINITY);
    for (bool has_changed = true; has_changed; previous_size = *support_size) {
        vdouble sum = splat(-1);
        *support_size = splat(0);
        for (int64_t k = 0; k < output_count; k++) {
            const vdouble value = load(values + k * stride, remaining);
            sum += blend(value > threshold, value, splat(0));
            *support_size += blend(value > threshold, splat(1), splat(0));
        }
        threshold = vmax(sum / *support_size, threshold);
        const vmask has_shrunk = (*support_size < previous_size) & (*support_size > 2);
        has_changed = sum_lanes(blend(has_shrunk, splat(1), splat(0))) > 0;
    }
    return threshold;
}

/* The Hessian has the form of softmax's, with equal probabilities on the simplex's support. */
INLINE vdouble evaluate_rows(const lc_loss_tile_t *tile, const double *, int64_t first,
                             int64_t remaining)
{
    const vdouble target = load(tile->targets + first, remaining);
    const vdouble weight = load(tile->weights + first, remaining);
    const double inverse_smoothing = 1 / tile->smoothing;
    const int64_t row_count = tile->row_count;
    double *scores = tile->scores + first;

    vdouble max_value = splat(-INFINITY), true_value = {};
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vmask is_true_class = target == (double)k;
        const vdouble value = load(scores + k * row_count, remaining) * inverse_smoothing +
                              load(tile->multipliers + first + k * tile->stride, remaining) +
                              blend(is_true_class, splat(1), splat(inverse_smoothing));
        max_value = vmax(max_value, value);
        true_value = blend(is_true_class, value, true_value);
        store(scores + k * row_count, remaining, value);
    }
    for (int64_t k = 0; k < tile->output_count; k++)
        store(scores + k * row_count, remaining,
              load(scores + k * row_count, remaining) - max_value);

    vdouble support_size, squares = {};
    const vdouble threshold =
        find_simplex_thresholds(scores, row_count, tile->output_count, remaining, &support_size);
    const vdouble root =
        blend(support_size > 1, vsqrt(weight * inverse_smoothing / support_size), splat(0));
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vdouble p = vmax(splat(0), load(scores + k * row_count, remaining) - threshold);
        squares += p * p;
        store(scores + k * row_count, remaining,
              weight * (p - blend(target == (double)k, splat(1), splat(0))));
        store(tile->curvature + first + k * tile->stride, remaining, blend(p > 0, root, splat(0)));
    }
    return weight * ((max_value - true_value) + threshold + (squares + 1) / 2);
}

INLINE vdouble evaluate_unsmoothed_rows(const lc_loss_tile_t *tile, const double *, int64_t first,
                                        int64_t remaining)
{
    const vdouble target = load(tile->targets + first, remaining);
    vdouble true_score = {}, max_other_score = splat(-INFINITY);
    for (int64_t k = 0; k < tile->output_count; k++) {
        const vdouble score = load(tile->scores + k * tile->row_count + first, remaining);
        true_score = blend(target == (double)k, score, true_score);
        max_other_score = blend(target == (double)k, max_other_score, vmax(max_other_score, score));
    }
    return load(tile->weights + first, remaining) *
           vmax(splat(0), 1 + (max_other_score - true_score));
}

/* The conjugate is the true class's slope, the only negative one. */
INLINE vdouble evaluate_conjugate_rows(const lc_loss_tile_t *tile, const double *slopes,
                                       int64_t first, int64_t remaining)
{
    vdouble sum = {};
    for (int64_t k = 0; k < tile->output_count; k++)
        sum += vmin(splat(0), load(slopes + k * tile->stride + first, remaining));
    return sum;
}

static double evaluate(const lc_loss_tile_t *tile)
{
    return sum_coupled(tile, nullptr, evaluate_rows) * tile->smoothing;
}

static double evaluate_unsmoothed(const lc_loss_tile_t *tile)
{
    return sum_coupled(tile, nullptr, evaluate_unsmoothed_rows);
}

static double evaluate_conjugate(const lc_loss_tile_t *tile, const double *slopes)
{
    return sum_coupled(tile, slopes, evaluate_conjugate_rows);
}

/* The dual step has one row's classes in the lanes. */
INLINE vdouble get_lane_indices(int64_t first)
{
    vdouble indices;
    for (int lane = 0; lane < LANES; lane++)
        indices[lane] = lane;
    return indices + (double)first;
}

/* The threshold above which `values` add up to `total`, from one that is too low. */
INLINE double raise_threshold(const double *values, int64_t count, double total, double threshold,
                              double *support_size)
{
    for (*support_size = INFINITY;;) {
        const double previous_size = *support_size;
        vdouble sums = {}, counts = {};
        for (int64_t k = 0; k < count; k += LANES) {
            const vdouble value = load(values + k, LANES);
            sums += blend(value > threshold, value, splat(0));
            counts += blend(value > threshold, splat(1), splat(0));
        }
        *support_size = sum_lanes(counts);
        if (*support_size >= previous_size || *support_size < 2)
            return threshold;
        threshold = (sum_lanes(sums) - total) / *support_size;
        if (*support_size == 2)
            return threshold;
    }
}

/* Projects the values in `new_coefficients` onto the simplex, and returns the largest change of a
 * coefficient. */
INLINE double project_coefficients(const lc_dual_row_t *row, double max_value)
{
    double support_size = 0;
    const double threshold = raise_threshold(row->new_coefficients, row->output_count, row->cost,
                                             max_value - row->cost, &support_size);
    vdouble changes = {};
    for (int64_t k = 0; k < row->output_count; k += LANES) {
        const vdouble value = load(row->new_coefficients + k, LANES);
        const vdouble mass = support_size < 2
                                 ? blend(value == max_value, splat(row->cost), splat(0))
                                 : vmax(value - threshold, splat(0));
        const vdouble coefficient =
            blend(get_lane_indices(k) == row->target, splat(row->cost), splat(0)) - mass;
        const vdouble change = vabs(coefficient - load(row->coefficients + k, LANES));
        changes =
            vmax(changes, blend(get_lane_indices(k) < (double)row->output_count, change, splat(0)));
        store(row->new_coefficients + k, LANES, coefficient);
    }
    return max_lanes(changes);
}

/* A row's coefficients are cost x e_y minus masses that add up to the cost. */
static lc_dual_step_t take_dual_step(const lc_dual_row_t *given)
{
    const lc_dual_row_t row = *given;
    const double true_score = row.scores[(int64_t)row.target] - 1;
    const double inverse_norm = 1 / row.squared_norm;
    vdouble max_excesses = splat(-INFINITY), max_free_excesses = max_excesses;
    vdouble max_values = max_excesses, weighted_excesses = {}, products = {};
    for (int64_t k = 0; k < row.output_count; k += LANES) {
        const vmask is_true_class = get_lane_indices(k) == row.target;
        const vmask exists = get_lane_indices(k) < (double)row.output_count;
        const vdouble coefficient = blend(exists, load(row.coefficients + k, LANES), splat(0));
        const vdouble score = blend(exists, load(row.scores + k, LANES), splat(-DBL_MAX));
        const vdouble excess = blend(is_true_class, splat(0), score - true_score);
        const vdouble mass = blend(is_true_class, splat(row.cost), splat(0)) - coefficient;
        const vdouble value = blend(exists, mass + excess * inverse_norm, splat(-INFINITY));
        max_excesses = vmax(max_excesses, excess);
        max_free_excesses =
            vmax(max_free_excesses, blend(mass == row.cost, splat(-INFINITY), excess));
        max_values = vmax(max_values, value);
        weighted_excesses += mass * excess;
        products += coefficient * score;
        store(row.new_coefficients + k, LANES, value);
    }
    const double max_excess = max_lanes(max_excesses);
    lc_dual_step_t step = {.loss = row.cost * max_excess,
                           .gap = row.cost * max_excess - sum_lanes(weighted_excesses),
                           .product = sum_lanes(products),
                           .shrinking_margin = max_excess - max_lanes(max_free_excesses)};
    if (!(step.shrinking_margin > 0))
        step.size = project_coefficients(&row, max_lanes(max_values)) * row.squared_norm;
    return step;
}

/* It has no initial intercept: any but 0 leaves the rarer classes without curvature. */
const lc_loss_t PER_ISA(lc_crammer_singer_loss) = {.target_type = LC_TARGET_CLASS,
                                                   .max_slope = 1,
                                                   .max_second_derivative = SMOOTHED_CURVATURE,
                                                   .is_multiclass_coupled = true,
                                                   .is_piecewise_quadratic = true,
                                                   .evaluate = evaluate,
                                                   .evaluate_unsmoothed = evaluate_unsmoothed,
                                                   .evaluate_conjugate = evaluate_conjugate,
                                                   .take_dual_step = take_dual_step};
