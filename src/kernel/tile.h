/* Tiles of kernel values: some rows down the side, against some across the top.
 *
 * Dense rows go through one matrix product, and the nonlinearity is applied while the tile is in
 * cache. For sparse rows, and for distances that are no product, the top rows are transposed into a
 * panel that lies in the vector lanes; it has a line only for the columns that they use. */
#pragma once

#include "kernel/kernel.h"

/* Which rows of a view: list[0..count), or without a list `count` rows from `first`. A list may
 * name a row twice, but no more. */
typedef struct lc_pick {
    const int64_t *list;
    int64_t first, count;
} lc_pick_t;

static inline int64_t lc_pick_at(lc_pick_t pick, int64_t i)
{
    return pick.list ? pick.list[pick.first + i] : pick.first + i;
}

static inline lc_pick_t lc_pick_part(lc_pick_t pick, int64_t first, int64_t most)
{
    return (lc_pick_t){pick.list, pick.first + first, lc_min(most, pick.count - first)};
}

/* Rows that are ready to be one edge of tiles. */
typedef struct lc_edge {
    const lc_kernel_t *kernel;
    lc_view_t view;
    const double *known_norms;
    const lc_pairings_t *pairings; /* if set, `sources` are rows there and nothing else is loaded */
    const int64_t *paired_rows;
    lc_matrix_t rows;
    int64_t *sources; /* their rows in the view's matrix */
    void *norms;      /* what each row adds to its distances */
    lc_tile_buffer_t *buffer;

    void *panel; /* only on a top edge that needs one; its line 0 is all zeros */
    int32_t line_count, *lines, *columns; /* each column's line, and each line's column */
} lc_edge_t;

/* The most rows for the side and the top of one tile. */
int64_t lc_tile_height(const lc_kernel_t *kernel, const lc_view_t *view);
int64_t lc_tile_width(const lc_kernel_t *kernel, const lc_view_t *view);

double lc_edge_bytes(const lc_kernel_t *kernel, const lc_view_t *view, int64_t capacity, bool top);

/* A top edge holds no more than lc_tile_width rows. Failure is left in the arena. */
void lc_edge_init(lc_edge_t *edge, const lc_gram_t *gram, int64_t capacity, bool top,
                  lc_arena_t *arena);
void lc_edge_load(lc_edge_t *edge, lc_pick_t pick);

/* The norms for lc_gram_t, if the kernel uses any and the view is settled; otherwise nullptr. */
const double *lc_kernel_norms(const lc_kernel_t *kernel, const lc_view_t *view, lc_arena_t *arena);

/* The elements from one row of a tile to the next. */
int64_t lc_tile_stride(const lc_edge_t *top);

/* Writes the values of `count` rows of the side, from `first`, in the kernel's precision. False if
 * a callback failed. */
bool lc_kernel_tile(const lc_edge_t *side, int64_t first, int64_t count, const lc_edge_t *top,
                    void *out);

/* The values of some unpadded rows against one dense row z, without BLAS. `out` has this size,
 * which is small enough for the stack. */
enum { LC_COLUMN_BYTES = 24 * 1024 };
bool lc_kernel_column(const lc_kernel_t *kernel, const lc_matrix_t *rows, const void *z, void *out);

static inline const lc_kernel_loops_t *lc_kernel_loops(const lc_kernel_t *kernel)
{
    return kernel->precision == LC_F32 ? lc_simd()->narrow : lc_simd()->wide;
}
