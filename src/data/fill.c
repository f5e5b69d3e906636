#include "data/fill.h"

/* Sums are taken about a value of the column, so that a constant column stays exactly constant. */
double *lc_feature_means(const lc_dataset_t *dataset, const double *values, lc_arena_t *arena)
{
    const int32_t features = dataset->schema->features;
    double *means = LC_NEW(arena, double, features), *sums = LC_NEW(arena, double, features),
           *totals = LC_NEW(arena, double, features);
    if (arena->failed)
        return nullptr;
    for (int64_t row = 0; row < dataset->matrix.rows; row++, values += features) {
        const double weight = lc_dataset_weight(dataset, row);
        if (weight == 0)
            continue;
#pragma omp simd
        for (int32_t j = 0; j < features; j++) {
            const double value = values[j], origin = totals[j] > 0 ? means[j] : value;
            means[j] = isnan(origin) ? 0 : origin;
            sums[j] += isnan(value) ? 0 : weight * (value - origin);
            totals[j] += isnan(value) ? 0 : weight;
        }
    }
    for (int32_t j = 0; j < features; j++)
        means[j] += totals[j] > 0 ? sums[j] / totals[j] : 0;
    return means;
}

void lc_fill_holes(const lc_dataset_t *dataset, const double *fills, double *values)
{
    for (int64_t i = 0; i < dataset->hole_count; i++)
        values[dataset->holes[i]] = fills[dataset->holes[i] % dataset->schema->features];
}

lc_status_t lc_dataset_refill(lc_dataset_t *fold, lc_arena_t *arena, lc_error_t **error)
{
    if (fold->hole_count == 0)
        return LC_OK;
    double *values = LC_CLONE(arena, double, fold->matrix.values, lc_matrix_entries(&fold->matrix));
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < fold->hole_count; i++)
        values[fold->holes[i]] = NAN;
    const double *means = lc_feature_means(fold, values, arena);
    LC_TRY(lc_arena_check(arena, error));
    lc_fill_holes(fold, means, values);
    fold->matrix.values = values;
    return LC_OK;
}
