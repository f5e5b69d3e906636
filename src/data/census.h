/* What scaling needs to know of each column, gathered from batches of rows. */
#pragma once

#include "data/transform.h"

/* Of the values that are stored. `scatter` is their weighted sum of squares about the mean. */
typedef struct lc_profile {
    double weight, mean, scatter, low, high;
    int64_t count;
} lc_profile_t;

typedef struct lc_census {
    int64_t columns, rows;
    double weight;
    lc_profile_t *profiles; /* zeros at first */
} lc_census_t;

/* The rows are dense by row, or sparse in the library's own types. The weight is positive. */
void lc_census_add(lc_census_t *census, const lc_matrix_t *rows, int64_t row, double weight);

/* The transform that lc_transform_fit would find for all those rows. */
lc_status_t lc_census_transform(const lc_census_t *census, const lc_params_t *params,
                                const lc_context_t *context, lc_transform_t *transform,
                                lc_arena_t *arena, lc_error_t **error);
