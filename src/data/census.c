#include "data/census.h"

/* West's weighted form of Welford's update. */
static void observe(lc_profile_t *profile, double value, double weight)
{
    const bool first = profile->count++ == 0;
    const double step = value - profile->mean;
    profile->weight += weight;
    profile->mean += step * (weight / profile->weight);
    profile->scatter += weight * step * (value - profile->mean);
    profile->low = first || value < profile->low ? value : profile->low;
    profile->high = first || value > profile->high ? value : profile->high;
}

void lc_census_add(lc_census_t *census, const lc_matrix_t *rows, int64_t row, double weight)
{
    const lc_row_t x = lc_tile_row(rows, row);
    for (int64_t i = 0; i < x.count; i++)
        observe(&census->profiles[x.indices ? x.indices[i] : i],
                lc_real_at(x.values, rows->type, i), weight);
    census->rows++;
    census->weight += weight;
}

/* Two rows can have any range, or any mean and variance, and so stand in for them all. */
lc_status_t lc_census_transform(const lc_census_t *census, const lc_params_t *params,
                                const lc_context_t *context, lc_transform_t *transform,
                                lc_arena_t *arena, lc_error_t **error)
{
    const bool standard = lc_params_is(params, LC_OPTION_SCALE, "standard");
    double *values = LC_NEW(arena, double, 2 * census->columns);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t j = 0; j < census->columns; j++) {
        lc_profile_t profile = census->profiles[j];
        if (profile.count < census->rows)
            observe(&profile, 0, fmax(census->weight - profile.weight, DBL_MIN));
        const double deviation = sqrt(profile.scatter / profile.weight);
        values[j] = standard ? profile.mean - deviation : profile.low;
        values[census->columns + j] = standard ? profile.mean + deviation : profile.high;
    }
    const lc_matrix_t pair = lc_dense_matrix(2, census->columns, values, LC_F64);
    const lc_view_t view = lc_view_of(&pair);
    return lc_transform_fit(transform, params, nullptr, &view, (const double[]){1, 1}, context,
                            arena, error);
}
