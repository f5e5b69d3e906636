/* Products of a tile with a matrix of few columns. The other operands are dense, by row, and have
 * the tile's element type. */
#pragma once

#include "linalg/view.h"

/* scores = tile w, where w is columns x outputs. One row is multiplied without BLAS. */
void lc_tile_multiply(const lc_matrix_t *tile, const void *w, int64_t outputs, void *scores);

/* Whether dense rows are read in place by our own loop, which beats BLAS with few outputs. */
bool lc_product_is_skinny(int64_t rows, int64_t columns, int64_t outputs);

/* lc_tile_multiply in double precision. The rows may be floats if they are part of a skinny
 * product. */
void lc_tile_multiply_wide(const lc_matrix_t *tile, const double *w, int64_t outputs,
                           double *scores);

/* w += tile' slopes, where slopes is rows x outputs. */
void lc_tile_accumulate(const lc_matrix_t *tile, const void *slopes, int64_t outputs, void *w);

/* out = a b', for dense tiles of one type; the rows of `out` are `stride` elements apart. */
void lc_tile_products(const lc_matrix_t *a, const lc_matrix_t *b, void *out, int64_t stride);
