/* Reads the rows of a view one at a time, in any order, with little more work than their addresses.
 */
#pragma once

#include "linalg/view.h"

/* Rows are asked for this far ahead of their turn. Past this many bytes of one, the hardware has
 * noticed that it is being read. */
enum { LC_ROWS_AHEAD = 4, LC_PREFETCH_BYTES = 4096 };

typedef struct lc_cursor {
    const lc_view_t *view;
    bool in_place; /* the matrix has the rows in the view's form */
    const lc_tile_buffer_t *buffer;
} lc_cursor_t;

/* Failure is left in the arena. */
static inline lc_cursor_t lc_cursor_open(const lc_view_t *view, lc_arena_t *arena)
{
    lc_view_t whole = *view;
    whole.subset = nullptr;
    return (lc_cursor_t){view, lc_view_is_direct(&whole), lc_tile_buffers(view, 1, 1, arena)};
}

/* Packs a view that a cursor will read many times. Dense rows that are stored whole are better
 * converted as they are read, since doubles could be twice as much to fetch. */
static inline void lc_cursor_prepare(lc_view_t *view, lc_context_t *context, lc_arena_t *arena)
{
    if (view->matrix.layout != LC_BY_ROW && view->rows > 0)
        lc_view_materialize(view, context, arena);
}

/* It lasts until the next call. */
static inline lc_row_t lc_cursor_row(const lc_cursor_t *cursor, int64_t row)
{
    if (cursor->in_place)
        return lc_tile_row(&cursor->view->matrix, lc_view_source(cursor->view, row));
    const lc_matrix_t tile = lc_view_tile(cursor->view, row, 1, cursor->buffer);
    return lc_tile_row(&tile, 0);
}

/* GCC drops a call that only prefetches, unless it is inlined. */
__attribute__((always_inline)) static inline void
lc_prefetch_array(const void *array, lc_type_t type, int64_t first, int64_t count)
{
    const char *bytes = lc_element(array, type, first);
    const int64_t size = lc_min(count * (int64_t)lc_type_size(type), LC_PREFETCH_BYTES);
    for (int64_t at = 0; at < size; at += LC_LINE_BYTES)
        __builtin_prefetch(bytes + at);
    __builtin_prefetch(bytes + size);
}

__attribute__((always_inline)) static inline void lc_prefetch_row(const lc_matrix_t *matrix,
                                                                  int64_t row)
{
    if (matrix->layout == LC_BY_ROW) {
        lc_prefetch_array(matrix->values, matrix->type, row * matrix->stride, matrix->columns);
    } else if (matrix->layout == LC_SPARSE) {
        const int64_t first = lc_row_start(matrix, row),
                      count = lc_row_start(matrix, row + 1) - first;
        lc_prefetch_array(matrix->values, matrix->type, first, count);
        lc_prefetch_array(matrix->indices, matrix->index_type, first, count);
    }
}

/* Asks for the rows that come soon after `next`, of the `left` that are listed from there. */
__attribute__((always_inline)) static inline void
lc_cursor_prefetch(const lc_cursor_t *cursor, const int64_t *next, int64_t left)
{
    const lc_matrix_t *matrix = &cursor->view->matrix;
    if (left <= 2L * LC_ROWS_AHEAD)
        return;
    if (matrix->layout == LC_SPARSE)
        __builtin_prefetch(lc_element(matrix->starts, matrix->start_type,
                                      lc_view_source(cursor->view, next[2L * LC_ROWS_AHEAD])));
    lc_prefetch_row(matrix, lc_view_source(cursor->view, next[LC_ROWS_AHEAD]));
}
