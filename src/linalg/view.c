#include "linalg/view.h"

#include "linalg/cursor.h"
#include "runtime/communicator.h"
#include "simd/simd.h"

/* A tile and its scores should fit a core's second-level cache, yet be large enough to hide the
 * cost of a BLAS call, which takes a global lock. */
static constexpr int TILE_BYTES = 384 * 1024;
static constexpr int MIN_TILE_ROWS = 16;
static constexpr int MAX_TILE_ROWS = 1024;

/* What a stored entry of a sparse product costs against one of a dense product: much more with one
 * output, where it is a scalar load, than with many, which fill the vector lanes either way. */
#define SPARSE_COST_ONE_OUTPUT 3.0
#define SPARSE_COST_MANY_OUTPUTS 8.0

lc_view_t lc_view_of(const lc_matrix_t *matrix)
{
    const lc_form_t dense = matrix->type == LC_F32 ? LC_FORM_F32 : LC_FORM_F64;
    return (lc_view_t){.matrix = *matrix,
                       .rows = matrix->rows,
                       .columns = matrix->columns,
                       .form = matrix->layout == LC_SPARSE ? LC_FORM_SPARSE : dense};
}

bool lc_view_shifts(const lc_view_t *view)
{
    for (int64_t j = 0; view->shift && j < view->columns; j++)
        if (view->shift[j] != 0)
            return true;
    return false;
}

void lc_view_set_global_shape(lc_view_t *view, const lc_context_t *context)
{
    if (!context->call->communicator)
        return;
    double sizes[] = {(double)view->rows, (double)lc_matrix_entries(&view->matrix),
                      (double)view->matrix.rows};
    lc_allreduce_sum_array(context, sizes, LC_COUNT(sizes));
    view->global_shape = (lc_global_shape_t){true, (int64_t)sizes[0], sizes[1] / fmax(sizes[2], 1)};
}

static double stored_per_row(const lc_view_t *view)
{
    if (view->global_shape.is_distributed)
        return view->global_shape.stored_per_row;
    return (double)lc_matrix_entries(&view->matrix) / (double)lc_max(view->matrix.rows, 1);
}

double lc_view_row_length(const lc_view_t *view)
{
    return view->form == LC_FORM_SPARSE ? stored_per_row(view) : (double)view->columns;
}

bool lc_view_prefers_dense(const lc_view_t *view, int64_t outputs)
{
    const double cost = outputs == 1 ? SPARSE_COST_ONE_OUTPUT : SPARSE_COST_MANY_OUTPUTS;
    return view->matrix.layout != LC_SPARSE || cost * stored_per_row(view) >= (double)view->columns;
}

static double entry_bytes(const lc_view_t *view)
{
    return (double)(lc_type_size(lc_form_type(view->form)) +
                    (view->form == LC_FORM_SPARSE ? sizeof(int32_t) : 0));
}

int64_t lc_view_tile_rows(const lc_view_t *view, int64_t outputs)
{
    const double row_bytes =
        lc_view_row_length(view) * entry_bytes(view) + (double)outputs * 2 * sizeof(double);
    const int64_t rows = (int64_t)(TILE_BYTES / row_bytes) / MIN_TILE_ROWS * MIN_TILE_ROWS;
    return lc_min(lc_clamp(rows, MIN_TILE_ROWS, MAX_TILE_ROWS), lc_max(view->rows, 1));
}

/* A sparse row counts as its entries and one more. */
int64_t lc_view_part_start(const lc_view_t *view, int parts, int64_t index)
{
    if (view->form != LC_FORM_SPARSE || view->subset)
        return lc_get_partition_offset(view->rows, parts, index);
    const lc_matrix_t *matrix = &view->matrix;
    const int64_t goal =
        lc_row_start(matrix, 0) +
        lc_get_partition_offset(lc_matrix_entries(matrix) + view->rows, parts, index);
    int64_t low = 0, high = view->rows;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (lc_row_start(matrix, middle) + middle < goal)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t lc_tile_entries(const lc_view_t *view, int64_t rows)
{
    if (view->form != LC_FORM_SPARSE)
        return rows * view->columns;
    return lc_min(rows * view->matrix.longest_row,
                  (1 + view->repeats) * lc_matrix_entries(&view->matrix));
}

double lc_tile_buffer_bytes(const lc_view_t *view, int64_t rows)
{
    if (lc_view_is_direct(view))
        return 0;
    return (double)lc_tile_entries(view, rows) * entry_bytes(view) +
           (view->form == LC_FORM_SPARSE ? (double)(rows + 1) * sizeof(int64_t) : 0);
}

lc_tile_buffer_t *lc_tile_buffers(const lc_view_t *view, int64_t rows, int count, lc_arena_t *arena)
{
    lc_tile_buffer_t *buffers = LC_NEW(arena, lc_tile_buffer_t, count);
    for (int i = 0; buffers && !lc_view_is_direct(view) && i < count; i++) {
        const int64_t entries = lc_tile_entries(view, rows);
        buffers[i].values =
            lc_arena_allocate_uninitialized(arena, entries, lc_type_size(lc_form_type(view->form)));
        if (view->form == LC_FORM_SPARSE) {
            buffers[i].indices = lc_arena_allocate_uninitialized(arena, entries, sizeof(int32_t));
            buffers[i].starts = LC_NEW(arena, int64_t, rows + 1);
        }
    }
    return buffers;
}

bool lc_view_is_direct(const lc_view_t *view)
{
    const lc_matrix_t *matrix = &view->matrix;
    if (view->subset || view->scale || view->index_offset || matrix->columns > view->columns ||
        matrix->type != lc_form_type(view->form))
        return false;
    if (view->form == LC_FORM_SPARSE)
        return matrix->index_type == LC_I32;
    return matrix->layout == LC_BY_ROW && matrix->stride <= INT32_MAX;
}

static double transformed(const lc_view_t *view, int64_t column, double value)
{
    return view->scale ? (value - view->shift[column]) * view->scale[column] : value;
}

/* The view's column for a stored entry, or -1 if it has none. */
static int64_t column_of(const lc_view_t *view, int64_t entry)
{
    const lc_matrix_t *matrix = &view->matrix;
    const int64_t column =
        lc_integer_at(matrix->indices, matrix->index_type, entry) + view->index_offset;
    return column >= 0 && column < view->columns ? column : -1;
}

static void expand_sparse_row(const lc_view_t *view, int64_t source, double factor, void *out,
                              lc_type_t type)
{
    const lc_matrix_t *matrix = &view->matrix;
    if (view->scale)
        for (int64_t j = 0; j < view->columns; j++)
            lc_set_real(out, type, j, transformed(view, j, 0) * factor);
    else
        memset(out, 0, (size_t)view->columns * lc_type_size(type));
    const int64_t end = lc_row_start(matrix, source + 1);
    for (int64_t entry = lc_row_start(matrix, source); entry < end; entry++) {
        const int64_t j = column_of(view, entry);
        const double value = lc_real_at(matrix->values, matrix->type, entry);
        if (j >= 0)
            lc_set_real(out, type, j, transformed(view, j, value) * factor);
    }
}

void lc_view_read_row(const lc_view_t *view, int64_t row, double factor, void *out, lc_type_t type)
{
    const lc_matrix_t *matrix = &view->matrix;
    const int64_t source = lc_view_source(view, row);
    if (matrix->layout == LC_SPARSE) {
        expand_sparse_row(view, source, factor, out, type);
    } else if (matrix->layout == LC_BY_ROW) {
        lc_simd()->convert(out, type, lc_dense_row(matrix, source), matrix->type, view->columns,
                           view->shift, view->scale, factor);
    } else {
        for (int64_t j = 0; j < view->columns; j++) {
            const double value = lc_dense_at(matrix, source, j);
            lc_set_real(out, type, j, transformed(view, j, value) * factor);
        }
    }
}

static lc_matrix_t pack_sparse(const lc_view_t *view, int64_t first, int64_t count,
                               const lc_tile_buffer_t *buffer)
{
    const lc_matrix_t *matrix = &view->matrix;
    double *values = buffer->values;
    const bool as_stored = !view->scale && !view->index_offset &&
                           matrix->columns <= view->columns && matrix->type == LC_F64 &&
                           matrix->index_type == LC_I32;
    int64_t packed = 0;
    for (int64_t i = 0; i < count; i++) {
        buffer->starts[i] = packed;
        const int64_t source = lc_view_source(view, first + i),
                      end = lc_row_start(matrix, source + 1);
        if (as_stored && matrix->longest_row > 0) {
            const lc_sparse_row_t row = lc_sparse_row(matrix, source);
            LC_COPY(values + packed, row.values, row.count);
            LC_COPY(buffer->indices + packed, row.indices, row.count);
            packed += row.count;
            continue;
        }
        for (int64_t entry = lc_row_start(matrix, source); entry < end; entry++) {
            const int64_t j = column_of(view, entry);
            if (j < 0)
                continue;
            const double value = lc_real_at(matrix->values, matrix->type, entry);
            buffer->indices[packed] = (int32_t)j;
            values[packed++] = transformed(view, j, value);
        }
    }
    buffer->starts[count] = packed;
    lc_matrix_t tile =
        lc_sparse_matrix(count, view->columns, values, buffer->indices, buffer->starts);
    tile.longest_row = matrix->longest_row;
    return tile;
}

static void pack_dense(const lc_view_t *view, int64_t first, int64_t count, void *out)
{
    const lc_matrix_t *matrix = &view->matrix;
    const lc_type_t type = lc_form_type(view->form);
    if (matrix->layout == LC_BY_ROW && matrix->stride == view->columns && !view->subset &&
        !view->scale) {
        lc_simd()->convert(out, type, lc_dense_row(matrix, first), matrix->type,
                           count * view->columns, nullptr, nullptr, 1);
        return;
    }
    for (int64_t i = 0; i < count; i++) {
        if (i + LC_ROWS_AHEAD < count)
            lc_prefetch_row(matrix, lc_view_source(view, first + i + LC_ROWS_AHEAD));
        lc_view_read_row(view, first + i, 1, lc_element(out, type, i * view->columns), type);
    }
}

lc_matrix_t lc_view_tile(const lc_view_t *view, int64_t first, int64_t count,
                         const lc_tile_buffer_t *buffer)
{
    if (lc_view_is_direct(view))
        return lc_matrix_slice(&view->matrix, first, count);
    if (view->form == LC_FORM_SPARSE)
        return pack_sparse(view, first, count, buffer);
    pack_dense(view, first, count, buffer->values);
    return lc_dense_matrix(count, view->columns, buffer->values, lc_form_type(view->form));
}

lc_sparse_row_t lc_view_sparse_row(const lc_view_t *view, int64_t row,
                                   const lc_tile_buffer_t *buffer)
{
    if (lc_view_is_direct(view))
        return lc_sparse_row(&view->matrix, row);
    const lc_matrix_t tile = pack_sparse(view, row, 1, buffer);
    return lc_sparse_row(&tile, 0);
}

typedef struct settling {
    const lc_view_t *view;
    void *values;
} materialization_t;

static void materialize_rows(void *closure, int64_t task, int worker)
{
    (void)worker;
    const materialization_t *job = closure;
    const lc_view_t *view = job->view;
    const int64_t first = task * MAX_TILE_ROWS;
    pack_dense(view, first, lc_min(MAX_TILE_ROWS, view->rows - first),
               lc_element(job->values, lc_form_type(view->form), first * view->columns));
}

void lc_view_materialize(lc_view_t *view, lc_context_t *context, lc_arena_t *arena)
{
    if (lc_view_is_direct(view) ||
        lc_reserve_memory(context, lc_tile_buffer_bytes(view, view->rows), "", nullptr) != LC_OK)
        return;
    const lc_tile_buffer_t *buffer = lc_tile_buffers(view, view->rows, 1, arena);
    if (arena->failed)
        return;
    lc_matrix_t packed;
    if (view->form == LC_FORM_SPARSE) {
        packed = pack_sparse(view, 0, view->rows, buffer);
    } else {
        materialization_t job = {view, buffer->values};
        const int threads =
            lc_get_thread_count(context, 8 * (double)view->rows * (double)view->columns);
        lc_parallel_for(context, threads, lc_divide_up(view->rows, MAX_TILE_ROWS), materialize_rows,
                        &job);
        packed =
            lc_dense_matrix(view->rows, view->columns, buffer->values, lc_form_type(view->form));
    }
    const lc_global_shape_t global_shape = view->global_shape;
    *view = lc_view_of(&packed);
    view->global_shape = global_shape;
}
