/* The missing numbers of a table, each of which is replaced by its column's mean.
 *
 * Dense or sparse, a table's matrix stores one value per row for each feature of the schema. */
#pragma once

#include "data/dataset.h"

/* The weighted mean of each feature over those of `values` that are not NaN, or 0 if there are
 * none. Failure is left in the arena. */
double *lc_feature_means(const lc_dataset_t *dataset, const double *values, lc_arena_t *arena);

/* Writes each feature's fill to the dataset's holes in `values`. */
void lc_fill_holes(const lc_dataset_t *dataset, const double *fills, double *values);
