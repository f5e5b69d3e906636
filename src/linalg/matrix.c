#include "linalg/matrix.h"

#include "simd/simd.h"

#include <stdlib.h>

static lc_status_t check_shape(const lc_matrix_t *matrix, lc_error_t **error)
{
    if (matrix->type != LC_F32 && matrix->type != LC_F64)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the values' type must be LC_F32 or LC_F64");
    if (matrix->rows < 0 || matrix->rows > LC_MAX_ROWS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "%" PRId64 " rows is not between 0 and 2^40",
                       matrix->rows);
    if (matrix->columns < 0 || matrix->columns > LC_MAX_COLUMNS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "%" PRId64 " columns is not between 0 and %d",
                       matrix->columns, LC_MAX_COLUMNS);
    return LC_OK;
}

/* The position of the first value that is not finite, or -1. */
static int64_t find_non_finite(const lc_matrix_t *matrix, int64_t first, int64_t count)
{
    if (lc_simd()->all_finite(lc_element(matrix->values, matrix->type, first), matrix->type, count))
        return -1;
    while (isfinite(lc_real_at(matrix->values, matrix->type, first)))
        first++;
    return first;
}

static lc_status_t refuse_value(const lc_matrix_t *matrix, int64_t position, int64_t row,
                                int64_t column, lc_error_t **error)
{
    const bool nan = isnan(lc_real_at(matrix->values, matrix->type, position));
    return LC_FAIL(error, LC_ERROR_DATA, "the value in row %" PRId64 ", column %" PRId64 " is %s",
                   row, column, nan ? "NaN" : "infinite");
}

static lc_status_t check_dense_values(const lc_matrix_t *matrix, int64_t lines, int64_t length,
                                      lc_error_t **error)
{
    if (matrix->stride == length) {
        length *= lines;
        lines = 1;
    }
    for (int64_t line = 0; line < lines; line++) {
        const int64_t at = find_non_finite(matrix, line * matrix->stride, length);
        if (at < 0)
            continue;
        const int64_t major = at / matrix->stride, minor = at % matrix->stride;
        return matrix->layout == LC_BY_ROW ? refuse_value(matrix, at, major, minor, error)
                                           : refuse_value(matrix, at, minor, major, error);
    }
    return LC_OK;
}

lc_status_t lc_matrix_dense(lc_matrix_t *matrix, const void *values, lc_type_t type,
                            lc_order_t order, int64_t rows, int64_t columns, int64_t stride,
                            lc_error_t **error)
{
    if (order != LC_ROW_MAJOR && order != LC_COLUMN_MAJOR)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the order must be LC_ROW_MAJOR or LC_COLUMN_MAJOR");
    const bool by_row = order == LC_ROW_MAJOR;
    const int64_t lines = by_row ? rows : columns, length = by_row ? columns : rows;
    *matrix = (lc_matrix_t){.layout = by_row ? LC_BY_ROW : LC_BY_COLUMN,
                            .type = type,
                            .rows = rows,
                            .columns = columns,
                            .values = values,
                            .stride = stride ? stride : length};
    LC_TRY(check_shape(matrix, error));
    int64_t size = 0;
    if (matrix->stride < length || ckd_mul(&size, lines, matrix->stride) ||
        size > PTRDIFF_MAX / (int64_t)sizeof(double))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "a stride of %" PRId64 " does not fit %" PRId64 " x %" PRId64 " values",
                       stride, rows, columns);
    if (!values && size > 0)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the values are NULL");
    return LC_OK;
}

static lc_status_t refuse_index(const lc_matrix_t *matrix, int64_t row, int64_t index,
                                lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_DATA,
                   "row %" PRId64 " has the index %" PRId64 ", but there are %" PRId64 " columns",
                   row, index, matrix->columns);
}

static lc_status_t check_row(const lc_matrix_t *matrix, int64_t row, lc_error_t **error)
{
    const int64_t first = lc_row_start(matrix, row), count = lc_row_start(matrix, row + 1) - first;
    int64_t *sorted = malloc((size_t)(count + 1) * sizeof *sorted);
    if (!sorted)
        return LC_FAIL_MEMORY(error);
    for (int64_t i = 0; i < count; i++)
        sorted[i] = lc_integer_at(matrix->indices, matrix->index_type, first + i);
    qsort(sorted, (size_t)count, sizeof *sorted, lc_compare_integers);
    lc_status_t status = LC_OK;
    for (int64_t i = 0; i < count && status == LC_OK; i++) {
        if (sorted[i] < 0 || sorted[i] >= matrix->columns)
            status = refuse_index(matrix, row, sorted[i], error);
        else if (i > 0 && sorted[i] == sorted[i - 1])
            status = LC_FAIL(error, LC_ERROR_DATA,
                             "row %" PRId64 " has the index %" PRId64 " twice", row, sorted[i]);
    }
    free(sorted);
    return status;
}

/* Nearly always each row's indices rise, so that they descend only where a row starts. */
static lc_status_t check_indices(const lc_matrix_t *matrix, lc_error_t **error)
{
    const lc_type_t type = matrix->index_type;
    const int64_t first = lc_row_start(matrix, 0);
    int64_t descents = lc_simd()->count_descents(lc_element(matrix->indices, type, first), type,
                                                 lc_matrix_entries(matrix), matrix->columns);
    for (int64_t row = 1; row < matrix->rows; row++) {
        const int64_t at = lc_row_start(matrix, row);
        if (at > first && at < lc_row_start(matrix, row + 1))
            descents -= lc_integer_at(matrix->indices, type, at) <=
                        lc_integer_at(matrix->indices, type, at - 1);
    }
    for (int64_t row = 0; descents != 0 && row < matrix->rows; row++)
        LC_TRY(check_row(matrix, row, error));
    return LC_OK;
}

/* All of `starts` is checked before any entry is read through it. */
static lc_status_t check_starts(lc_matrix_t *matrix, lc_error_t **error)
{
    if (!matrix->starts || lc_row_start(matrix, 0) < 0)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the row starts are NULL or negative");
    int64_t longest = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t first = lc_row_start(matrix, row), end = lc_row_start(matrix, row + 1);
        if (end < first || end - first > matrix->columns)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "row %" PRId64 " runs from entry %" PRId64 " to entry %" PRId64
                           ", which %" PRId64 " columns do not allow",
                           row, first, end, matrix->columns);
        longest = lc_max(longest, end - first);
    }
    matrix->longest_row = longest;
    return LC_OK;
}

lc_status_t lc_matrix_csr(lc_matrix_t *matrix, const void *values, lc_type_t type,
                          const void *indices, const void *starts, lc_type_t index_type,
                          int64_t rows, int64_t columns, lc_error_t **error)
{
    *matrix = (lc_matrix_t){.layout = LC_SPARSE,
                            .type = type,
                            .rows = rows,
                            .columns = columns,
                            .values = values,
                            .indices = indices,
                            .starts = starts,
                            .index_type = index_type,
                            .start_type = index_type};
    LC_TRY(check_shape(matrix, error));
    if (index_type != LC_I32 && index_type != LC_I64)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the indices' type must be LC_I32 or LC_I64");
    return lc_matrix_check_structure(matrix, error);
}

lc_status_t lc_matrix_check_structure(lc_matrix_t *matrix, lc_error_t **error)
{
    LC_TRY(check_starts(matrix, error));
    if (matrix->longest_row == 0)
        return LC_OK;
    if (!matrix->values || !matrix->indices)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the values or the indices are NULL");
    return check_indices(matrix, error);
}

lc_status_t lc_matrix_check_values(const lc_matrix_t *matrix, lc_error_t **error)
{
    if (lc_matrix_entries(matrix) == 0)
        return LC_OK;
    if (matrix->layout == LC_BY_ROW)
        return check_dense_values(matrix, matrix->rows, matrix->columns, error);
    if (matrix->layout == LC_BY_COLUMN)
        return check_dense_values(matrix, matrix->columns, matrix->rows, error);
    const int64_t at = find_non_finite(matrix, lc_row_start(matrix, 0), lc_matrix_entries(matrix));
    if (at < 0)
        return LC_OK;
    int64_t row = 0;
    while (lc_row_start(matrix, row + 1) <= at)
        row++;
    return refuse_value(matrix, at, row, lc_integer_at(matrix->indices, matrix->index_type, at),
                        error);
}

static void detach_sparse(lc_matrix_t *matrix, lc_arena_t *arena)
{
    const int64_t first = lc_row_start(matrix, 0), count = lc_matrix_entries(matrix);
    int64_t *starts = LC_NEW(arena, int64_t, matrix->rows + 1);
    for (int64_t row = 0; starts && row <= matrix->rows; row++)
        starts[row] = lc_row_start(matrix, row) - first;
    matrix->starts = starts;
    matrix->start_type = LC_I64;
    matrix->values = lc_arena_copy(arena, lc_element(matrix->values, matrix->type, first), count,
                                   lc_type_size(matrix->type));
    matrix->indices = lc_arena_copy(arena, lc_element(matrix->indices, matrix->index_type, first),
                                    count, lc_type_size(matrix->index_type));
}

static void detach_dense(lc_matrix_t *matrix, lc_arena_t *arena)
{
    const int64_t lines = matrix->layout == LC_BY_ROW ? matrix->rows : matrix->columns;
    const int64_t length = matrix->layout == LC_BY_ROW ? matrix->columns : matrix->rows;
    const size_t size = lc_type_size(matrix->type);
    void *copy = lc_arena_allocate(arena, lines * length, size);
    for (int64_t line = 0; copy && length > 0 && line < lines; line++)
        memcpy(lc_element(copy, matrix->type, line * length),
               lc_element(matrix->values, matrix->type, line * matrix->stride),
               (size_t)length * size);
    matrix->values = copy;
    matrix->stride = length;
}

lc_status_t lc_matrix_detach(lc_matrix_t *matrix, lc_arena_t *arena, lc_error_t **error)
{
    if (matrix->layout == LC_SPARSE)
        detach_sparse(matrix, arena);
    else
        detach_dense(matrix, arena);
    return lc_arena_check(arena, error);
}

void lc_matrix_export(const lc_matrix_t *matrix, double *values, int32_t *indices, int64_t *starts)
{
    const bool sparse = matrix->layout == LC_SPARSE;
    starts[0] = 0;
    for (int64_t row = 0; row < matrix->rows; row++) {
        const int64_t first = sparse ? lc_row_start(matrix, row) : 0,
                      end = sparse ? lc_row_start(matrix, row + 1) : matrix->columns;
        for (int64_t at = first; at < end; at++) {
            *values++ = sparse ? lc_real_at(matrix->values, matrix->type, at)
                               : lc_dense_at(matrix, row, at);
            *indices++ =
                (int32_t)(sparse ? lc_integer_at(matrix->indices, matrix->index_type, at) : at);
        }
        starts[row + 1] = starts[row] + end - first;
    }
}
