/* A matrix in memory that someone else owns: dense in either order, or compressed sparse rows. */
#pragma once

#include "runtime/arena.h"

/* BLAS counts in 32 bits, and solvers add a column for the intercept. */
#define LC_MAX_COLUMNS (INT32_MAX - 1)
#define LC_MAX_ROWS ((int64_t)1 << 40)

typedef enum lc_layout { LC_BY_ROW, LC_BY_COLUMN, LC_SPARSE } lc_layout_t;

typedef struct lc_matrix {
    lc_layout_t layout;
    lc_type_t type;
    int64_t rows, columns;
    const void *values;
    int64_t stride; /* dense: elements from one row, or column, to the next */

    const void *indices, *starts; /* sparse */
    lc_type_t index_type, start_type;
    int64_t longest_row; /* sparse: no row has more entries */
} lc_matrix_t;

static inline size_t lc_type_size(lc_type_t type)
{
    return type == LC_F32 || type == LC_I32 ? 4 : 8;
}

/* The address of element i. */
static inline void *lc_element(const void *array, lc_type_t type, int64_t i)
{
    return (char *)array + (size_t)i * lc_type_size(type);
}

static inline double lc_real_at(const void *array, lc_type_t type, int64_t i)
{
    return type == LC_F32 ? (double)((const float *)array)[i] : ((const double *)array)[i];
}

static inline void lc_set_real(void *array, lc_type_t type, int64_t i, double value)
{
    if (type == LC_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

static inline int64_t lc_integer_at(const void *array, lc_type_t type, int64_t i)
{
    return type == LC_I32 ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

static inline int64_t lc_row_start(const lc_matrix_t *matrix, int64_t row)
{
    return lc_integer_at(matrix->starts, matrix->start_type, row);
}

/* The number of values that are stored. */
static inline int64_t lc_matrix_entries(const lc_matrix_t *matrix)
{
    return matrix->layout == LC_SPARSE
               ? lc_row_start(matrix, matrix->rows) - lc_row_start(matrix, 0)
               : matrix->rows * matrix->columns;
}

static inline double lc_dense_at(const lc_matrix_t *matrix, int64_t row, int64_t column)
{
    const bool by_row = matrix->layout == LC_BY_ROW;
    return lc_real_at(matrix->values, matrix->type,
                      by_row ? row * matrix->stride + column : column * matrix->stride + row);
}

/* The library's own arrays as a matrix, unchecked: dense rows with no padding, or sparse rows. */
static inline lc_matrix_t lc_dense_matrix(int64_t rows, int64_t columns, const void *values,
                                          lc_type_t type)
{
    return (lc_matrix_t){LC_BY_ROW, type, rows, columns, values, .stride = columns};
}

static inline lc_matrix_t lc_sparse_matrix(int64_t rows, int64_t columns, const double *values,
                                           const int32_t *indices, const int64_t *starts)
{
    return (lc_matrix_t){LC_SPARSE, LC_F64, rows,   columns, values, 0,
                         indices,   starts, LC_I32, LC_I64,  columns};
}

static inline lc_matrix_t lc_matrix_slice(const lc_matrix_t *matrix, int64_t first, int64_t count)
{
    lc_matrix_t slice = *matrix;
    slice.rows = count;
    if (slice.layout == LC_SPARSE)
        slice.starts = lc_element(slice.starts, slice.start_type, first);
    else
        slice.values = lc_element(slice.values, slice.type,
                                  slice.layout == LC_BY_ROW ? first * slice.stride : first);
    return slice;
}

/* Describe a caller's arrays, after checking their sizes and indices. */
lc_status_t lc_matrix_dense(lc_matrix_t *matrix, const void *values, lc_type_t type,
                            lc_order_t order, int64_t rows, int64_t columns, int64_t stride,
                            lc_error_t **error);
lc_status_t lc_matrix_csr(lc_matrix_t *matrix, const void *values, lc_type_t type,
                          const void *indices, const void *starts, lc_type_t index_type,
                          int64_t rows, int64_t columns, lc_error_t **error);

/* Checks the starts and indices of sparse rows, and measures the longest. */
lc_status_t lc_matrix_check_structure(lc_matrix_t *matrix, lc_error_t **error);

/* Names the first value that is NaN or infinite. */
lc_status_t lc_matrix_check_values(const lc_matrix_t *matrix, lc_error_t **error);

/* Points the matrix at a copy of its arrays. */
lc_status_t lc_matrix_detach(lc_matrix_t *matrix, lc_arena_t *arena, lc_error_t **error);

/* Writes every stored value, as compressed sparse rows that start at 0. */
void lc_matrix_export(const lc_matrix_t *matrix, double *values, int32_t *indices, int64_t *starts);
