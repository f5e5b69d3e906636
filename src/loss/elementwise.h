/* The loops of a loss that is a sum over the outputs, with the rows in the vector lanes. */
#pragma once

#include "loss/registry.h"

/* A vector of rows, for one output. */
typedef struct loss_input {
    vdouble target;     /* a real target, or 1 inside the class and -1 outside it */
    vdouble score;      /* for a conjugate, the slope */
    vdouble multiplier; /* of a smoothed loss */
    double epsilon, smoothing;
} loss_input_t;

/* A loss and its derivatives with respect to the score. */
typedef struct loss_terms {
    vdouble value, slope, curvature;
} loss_terms_t;

INLINE loss_input_t load_input(const lc_loss_tile_t *tile, lc_target_type_t type, int64_t output,
                               int64_t row, vdouble score)
{
    const int64_t remaining = tile->row_count - row;
    const vdouble target = load(tile->targets + row, remaining);
    const double positive_class = tile->output_count == 1 ? 1 : (double)output;
    return (loss_input_t){
        type == LC_TARGET_REAL ? target : blend(target == positive_class, splat(1), splat(-1)),
        score,
        tile->multipliers ? load(tile->multipliers + output * tile->stride + row, remaining)
                          : splat(0),
        tile->epsilon, tile->smoothing};
}

/* lc_loss_t.evaluate. */
INLINE double evaluate_elementwise(const lc_loss_tile_t *given, lc_target_type_t type,
                                   loss_terms_t (*compute_terms)(loss_input_t input))
{
    const lc_loss_tile_t tile = *given;
    vdouble total = {};
    for (int64_t k = 0; k < tile.output_count; k++) {
        double *scores = tile.scores + k * tile.row_count;
        double *curvature = tile.curvature + k * tile.stride;
        for (int64_t i = 0; i < tile.row_count; i += LANES) {
            const int64_t remaining = tile.row_count - i;
            const vdouble weight = load(tile.weights + i, remaining);
            const loss_terms_t terms =
                compute_terms(load_input(&tile, type, k, i, load(scores + i, remaining)));
            total += weight * terms.value;
            store(scores + i, remaining, weight * terms.slope);
            store(curvature + i, remaining, weight * terms.curvature);
        }
    }
    return sum_lanes(total);
}

/* The weighted sum of a function of the scores; or if `slopes` is given, of slope / weight. */
INLINE double sum_elementwise(const lc_loss_tile_t *given, const double *slopes,
                              lc_target_type_t type, vdouble (*compute_value)(loss_input_t input))
{
    const lc_loss_tile_t tile = *given;
    vdouble total = {};
    for (int64_t k = 0; k < tile.output_count; k++)
        for (int64_t i = 0; i < tile.row_count; i += LANES) {
            const int64_t remaining = tile.row_count - i;
            const vdouble weight = load(tile.weights + i, remaining);
            const vdouble argument = slopes ? load(slopes + k * tile.stride + i, remaining) /
                                                  vmax(weight, splat(DBL_MIN))
                                            : load(tile.scores + k * tile.row_count + i, remaining);
            total += weight * compute_value(load_input(&tile, type, k, i, argument));
        }
    return sum_lanes(total);
}

/* lc_loss_t.evaluate_margins. */
INLINE void evaluate_margins_with(double *margins, int64_t count,
                                  loss_terms_t (*compute_terms)(loss_input_t input))
{
    for (int64_t i = 0; i < count; i += LANES)
        store(margins + i, count - i,
              compute_terms((loss_input_t){splat(1), .score = load(margins + i, count - i)}).value);
}
