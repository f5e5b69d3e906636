#include "linalg/stack.h"

static void stack_dense(const lc_view_t *parts, int32_t count, lc_matrix_t *stacked,
                        lc_arena_t *arena)
{
    const lc_type_t type = stacked->type;
    void *row = lc_arena_allocate(arena, stacked->rows * stacked->columns, lc_type_size(type));
    stacked->values = row;
    for (const lc_view_t *part = parts; row && part < parts + count; part++)
        for (int64_t i = 0; i < part->rows; i++, row = lc_element(row, type, stacked->columns))
            lc_view_read_row(part, i, 1, row, type);
}

static void stack_sparse(const lc_view_t *parts, int32_t count, int64_t entries,
                         lc_matrix_t *stacked, lc_arena_t *arena)
{
    double *values = LC_NEW(arena, double, entries);
    int32_t *indices = LC_NEW(arena, int32_t, entries);
    int64_t *starts = LC_NEW(arena, int64_t, stacked->rows + 1);
    *stacked = lc_sparse_matrix(stacked->rows, stacked->columns, values, indices, starts);
    stacked->longest_row = 0;
    for (const lc_view_t *part = parts; part < parts + count; part++) {
        const lc_tile_buffer_t *buffer = lc_tile_buffers(part, 1, 1, arena);
        for (int64_t i = 0; !arena->failed && i < part->rows; i++, starts++) {
            const lc_sparse_row_t row = lc_view_sparse_row(part, i, buffer);
            LC_COPY(values + *starts, row.values, row.count);
            LC_COPY(indices + *starts, row.indices, row.count);
            starts[1] = *starts + row.count;
            stacked->longest_row = lc_max(stacked->longest_row, row.count);
        }
    }
}

lc_status_t lc_stack(const lc_view_t *parts, int32_t count, lc_matrix_t *stacked,
                     lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    bool sparse = true, narrow = true;
    int64_t rows = 0, columns = 0, entries = 0;
    for (const lc_view_t *part = parts; part < parts + count; part++) {
        sparse &= part->form == LC_FORM_SPARSE;
        narrow &= part->form == LC_FORM_F32;
        rows += part->rows;
        columns = lc_max(columns, part->columns);
        entries += lc_tile_entries(part, part->rows);
    }
    *stacked = lc_dense_matrix(rows, columns, nullptr, narrow ? LC_F32 : LC_F64);
    const double bytes = sparse
                             ? (double)entries * (sizeof(double) + sizeof(int32_t))
                             : (double)rows * (double)columns * (double)lc_type_size(stacked->type);
    LC_TRY(lc_reserve_memory(context, bytes, "putting these rows together", error));
    if (sparse)
        stack_sparse(parts, count, entries, stacked, arena);
    else
        stack_dense(parts, count, stacked, arena);
    return lc_arena_check(arena, error);
}
