#include "linalg/columns.h"

#include "linalg/cursor.h"

static lc_matrix_t select_dense(const lc_cursor_t *cursor, const int32_t *places, int64_t count,
                                lc_arena_t *arena)
{
    const lc_view_t *view = cursor->view;
    const lc_type_t type = lc_form_type(view->form);
    void *values = lc_arena_allocate_uninitialized(arena, view->rows * count, lc_type_size(type));
    for (int64_t i = 0; !arena->failed && i < view->rows; i++) {
        const lc_row_t row = lc_cursor_row(cursor, i);
        for (int64_t j = 0; j < view->columns; j++)
            if (places[j] >= 0)
                lc_set_real(values, type, i * count + places[j], lc_real_at(row.values, type, j));
    }
    return lc_dense_matrix(view->rows, count, values, type);
}

static lc_matrix_t select_sparse(const lc_cursor_t *cursor, const int32_t *places, int64_t count,
                                 int64_t most, lc_arena_t *arena)
{
    const int64_t rows = cursor->view->rows;
    double *values = lc_arena_allocate_uninitialized(arena, most + 1, sizeof *values);
    int32_t *indices = lc_arena_allocate_uninitialized(arena, most + 1, sizeof *indices);
    int64_t *starts = LC_NEW(arena, int64_t, rows + 1), entries = 0;
    for (int64_t i = 0; !arena->failed && i < rows; i++) {
        const lc_sparse_row_t row = lc_view_sparse_row(cursor->view, i, cursor->buffer);
        for (int64_t at = 0; at < row.count; at++) {
            indices[entries] = places[row.indices[at]];
            values[entries] = row.values[at];
            entries += indices[entries] >= 0;
        }
        starts[i + 1] = entries;
    }
    lc_matrix_t matrix = lc_sparse_matrix(rows, count, values, indices, starts);
    matrix.longest_row = lc_min(count, cursor->view->matrix.longest_row);
    return matrix;
}

bool lc_select_columns(const lc_view_t *view, const int32_t *places, int64_t count,
                       lc_view_t *selected, lc_context_t *context, lc_arena_t *arena)
{
    const bool sparse = view->form == LC_FORM_SPARSE;
    const int64_t most =
        lc_min(view->rows * count, sparse ? lc_matrix_entries(&view->matrix) : INT64_MAX);
    const size_t size = lc_type_size(lc_form_type(view->form)) + (sparse ? sizeof(int32_t) : 0);
    if (lc_reserve_memory(context,
                          (double)most * (double)size + (double)view->rows * sizeof(int64_t), "",
                          nullptr) != LC_OK)
        return false;
    const lc_cursor_t cursor = lc_cursor_open(view, arena);
    const lc_matrix_t matrix = sparse ? select_sparse(&cursor, places, count, most, arena)
                                      : select_dense(&cursor, places, count, arena);
    *selected = lc_view_of(&matrix);
    return true;
}
