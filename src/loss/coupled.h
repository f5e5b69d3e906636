/* The loops of a loss of all outputs together, with the rows in the vector lanes. */
#pragma once

#include "loss/registry.h"

/* Sums a function of one vector of rows. Whole vectors get a copy of it without masked loads. */
INLINE double sum_coupled(const lc_loss_tile_t *given, const double *slopes,
                          vdouble (*evaluate_rows)(const lc_loss_tile_t *tile, const double *slopes,
                                                   int64_t first, int64_t remaining))
{
    const lc_loss_tile_t tile = *given;
    vdouble total = {};
    int64_t i = 0;
    for (; i + LANES <= tile.row_count; i += LANES)
        total += evaluate_rows(&tile, slopes, i, LANES);
    if (i < tile.row_count)
        total += evaluate_rows(&tile, slopes, i, tile.row_count - i);
    return sum_lanes(total);
}
