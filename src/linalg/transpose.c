#include "linalg/transpose.h"

double lc_transpose_bytes(const lc_view_t *view)
{
    return lc_view_row_length(view) * (double)view->rows * (sizeof(double) + sizeof(int32_t)) +
           (double)view->columns * sizeof(int64_t);
}

/* A counting sort. Each start is kept one index late, where it serves as its row's cursor. */
lc_matrix_t lc_transpose(const lc_view_t *view, lc_arena_t *arena)
{
    lc_matrix_t out = lc_sparse_matrix(view->columns, view->rows, nullptr, nullptr, nullptr);
    int64_t *starts = LC_NEW(arena, int64_t, view->columns + 2);
    const lc_tile_buffer_t *buffer = lc_tile_buffers(view, 1, 1, arena);
    if (arena->failed)
        return out;
    for (int64_t i = 0; i < view->rows; i++) {
        const lc_sparse_row_t row = lc_view_sparse_row(view, i, buffer);
        for (int64_t entry = 0; entry < row.count; entry++)
            starts[(int64_t)row.indices[entry] + 2]++;
    }
    for (int64_t j = 0; j < view->columns; j++)
        starts[j + 2] += starts[j + 1];
    const int64_t entry_count = starts[view->columns + 1];
    double *values = lc_arena_allocate_uninitialized(arena, entry_count, sizeof *values);
    int32_t *indices = lc_arena_allocate_uninitialized(arena, entry_count, sizeof *indices);
    for (int64_t i = 0; !arena->failed && i < view->rows; i++) {
        const lc_sparse_row_t row = lc_view_sparse_row(view, i, buffer);
        for (int64_t entry = 0; entry < row.count; entry++) {
            const int64_t index = starts[row.indices[entry] + 1]++;
            values[index] = row.values[entry];
            indices[index] = (int32_t)i;
        }
    }
    out.values = values;
    out.indices = indices;
    out.starts = starts;
    return out;
}
