/* Weighted means and variances of the columns of a view, and each row's distance from them. */
#pragma once

#include "linalg/view.h"

typedef struct lc_moments {
    double total; /* the sum of the weights */
    double *mean, *variance;

    const lc_view_t *view;
    const lc_context_t *context;
    int64_t tile_rows;
    int partition_count;
    lc_tile_buffer_t *buffers;
    double *sums;
} lc_moments_t;

/* Takes memory from the run. The view may be settled later. */
lc_status_t lc_moments_init(lc_moments_t *moments, const lc_view_t *view, lc_context_t *context,
                            lc_arena_t *arena, lc_error_t **error);

/* One pass. A constant column gets a variance of exactly 0, however large its mean. */
void lc_moments_measure(lc_moments_t *moments, const double *weights);

/* Whether every row of positive weight stores this column. */
bool lc_moments_is_full(const lc_moments_t *moments, int64_t column);

/* Return LC_ERROR_RANGE if the squares of a column, or of any column, could overflow a solver. */
lc_status_t lc_check_mean_square(int64_t column, double mean_square, lc_error_t **error);
lc_status_t lc_moments_check(const lc_moments_t *moments, lc_error_t **error);

/* For each row, the sum of metric * (x - mean)^2. */
void lc_moments_distances(const lc_moments_t *moments, const double *metric, double *distances);
