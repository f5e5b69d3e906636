/* Weighted scatter matrices: the sum of weight (x, 1)(x, 1)' over chosen rows of a view. */
#pragma once

#include "linalg/view.h"

/* One worker's accumulator. */
typedef struct lc_scatter {
    const lc_view_t *view;
    lc_type_t type;
    int64_t order;   /* columns + 1 */
    int64_t pending; /* dense rows that wait in the tile for the next rank update */
    bool subtracts;  /* those rows */
    void *tile, *sum;
    lc_tile_buffer_t *row_buffer;
} lc_scatter_t;

/* With `narrow`, dense rows are multiplied and summed in single precision. */
double lc_scatter_bytes(const lc_view_t *view);
void lc_scatter_init(lc_scatter_t *scatter, const lc_view_t *view, bool narrow, lc_arena_t *arena);

/* The time to add one row, in the units of lc_get_pass_cost. */
double lc_scatter_cost(const lc_view_t *view, bool narrow);

/* A bound on the rounding error of element (i, j) of lc_scatter_all, relative to the geometric mean
 * of diagonal elements i and j. */
double lc_get_scatter_error(const lc_view_t *view, bool use_float32);

/* A weight may be negative. Dense rows are quickest when the sign seldom changes. */
void lc_scatter_add(lc_scatter_t *scatter, int64_t row, double weight);

void lc_scatter_clear(lc_scatter_t *scatter);

/* Completes the lower triangle of the sum, to which more rows may then be added. */
void lc_scatter_finish(lc_scatter_t *scatter);

/* Adds a finished sum to the lower triangle of `out`, which is order x order. */
void lc_scatter_read(const lc_scatter_t *scatter, double *out);

/* Adds the scatter of all rows to `out`, on as many threads as the run has memory for. If
 * ranks share the view, `out` must start at zero. */
lc_status_t lc_scatter_all(const lc_view_t *view, const double *weights, bool narrow,
                           const lc_context_t *context, double *out, lc_error_t **error);

typedef struct lc_scatter_targets {
    const double *values; /* rows x count, each times the square root of its row's weight */
    int64_t count;
    double *products; /* (columns + 1) x count */
} lc_scatter_targets_t;

/* lc_scatter_all for dense rows in float64. In the same pass it adds the weighted products of (x,
 * 1) with the targets to `products`, which like `out` must start at zero if ranks share the view.
 */
lc_status_t lc_scatter_with_targets(const lc_view_t *view, const double *weights,
                                    lc_scatter_targets_t targets, const lc_context_t *context,
                                    double *out, lc_error_t **error);
