/* An exact scatter matrix that is kept up to date by the rows whose weights have changed.
 *
 * Under a kinked loss a row has all of its curvature or none, and after the first steps few rows
 * change sides. The exact Hessian then costs less than a sample, and saves far more steps: the one
 * row that a sample leaves out may be all that holds a direction. */
#pragma once

#include "linalg/scatter.h"

typedef struct lc_incremental_hessian {
    int64_t first, count;    /* its rows */
    double *applied_weights; /* the weights that the sum has them with */
    double *max_diagonal;    /* the most that each element of the diagonal has been */
    lc_scatter_t scatter;
} lc_incremental_hessian_t;

/* Sets `arena->failed` on allocation failure. */
void lc_incremental_hessian_init(lc_incremental_hessian_t *hessian, const lc_view_t *view,
                                 int64_t first, int64_t end, bool use_float32, lc_arena_t *arena);

/* The rows that an update to these weights, of all the view's rows, would add or take away. */
double lc_incremental_hessian_count_updates(const lc_incremental_hessian_t *hessian,
                                            const double *weights);

/* Leaves the scatter finished. An element that has fallen from no more than `drift_threshold` has
 * no rounding error worth mending. False if the run ended first; a later update makes that good. */
bool lc_incremental_hessian_update(lc_incremental_hessian_t *hessian, const double *weights,
                                   double drift_threshold, const lc_context_t *context);
