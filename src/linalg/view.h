/* Some rows of a matrix, with their columns shifted and scaled, handed out as tiles.
 *
 * Callers bring many layouts and types. Arithmetic is written for three forms only, and a view
 * gives each tile in the form asked for: in place where the matrix already has that form, and
 * otherwise packed into a buffer that stays in cache. */
#pragma once

#include "linalg/matrix.h"
#include "runtime/context.h"
#include "simd/simd.h"

typedef enum lc_form {
    LC_FORM_F32,   /* dense, by row */
    LC_FORM_F64,   /* dense, by row */
    LC_FORM_SPARSE /* LC_F64 values and LC_I32 indices; only a full column may be shifted */
} lc_form_t;

/* The whole, where a view's rows are one rank's part of it. Passes over such a view sum over all
 * ranks, and costs are those of the whole, so that every rank plans alike. */
typedef struct lc_global_shape {
    bool is_distributed;
    int64_t rows;
    double stored_per_row;
} lc_global_shape_t;

typedef struct lc_view {
    lc_matrix_t matrix;
    int64_t rows, columns;
    const int64_t *subset; /* the matrix's row for each of the view's, or nullptr for the same */
    const double *shift, *scale; /* (x - shift) * scale; both nullptr to leave x as it is */
    int64_t index_offset;        /* added to sparse indices; those that fall outside are dropped */
    lc_form_t form;
    bool repeats; /* the subset may name a row twice */
    lc_global_shape_t global_shape;
} lc_view_t;

/* Room for one tile. */
typedef struct lc_tile_buffer {
    void *values;
    int32_t *indices;
    int64_t *starts;
} lc_tile_buffer_t;

/* One row of a sparse tile. */
typedef struct lc_sparse_row {
    const double *values;
    const int32_t *indices;
    int64_t count;
} lc_sparse_row_t;

static inline lc_sparse_row_t lc_sparse_row(const lc_matrix_t *tile, int64_t row)
{
    const int64_t first = lc_row_start(tile, row);
    // NOLINTBEGIN(clang-analyzer-core.NullPointerArithm): a sparse tile has indices
    return (lc_sparse_row_t){(const double *)tile->values + first,
                             (const int32_t *)tile->indices + first,
                             lc_row_start(tile, row + 1) - first};
    // NOLINTEND(clang-analyzer-core.NullPointerArithm)
}

static inline lc_csr_t lc_csr_of(const lc_matrix_t *tile)
{
    return (lc_csr_t){tile->values, tile->indices, tile->starts, tile->start_type, tile->rows};
}

static inline lc_dense_t lc_dense_of(const lc_matrix_t *tile)
{
    return (lc_dense_t){tile->values, tile->type, tile->rows, tile->columns, tile->stride};
}

static inline const void *lc_dense_row(const lc_matrix_t *tile, int64_t row)
{
    return lc_element(tile->values, tile->type, row * tile->stride);
}

/* A row of a dense or a sparse tile. */
static inline lc_row_t lc_tile_row(const lc_matrix_t *tile, int64_t i)
{
    if (tile->layout != LC_SPARSE)
        return (lc_row_t){lc_dense_row(tile, i), nullptr, tile->columns};
    const lc_sparse_row_t row = lc_sparse_row(tile, i);
    return (lc_row_t){row.values, row.indices, row.count};
}

static inline int64_t lc_view_source(const lc_view_t *view, int64_t row)
{
    return view->subset ? view->subset[row] : row;
}

static inline lc_type_t lc_form_type(lc_form_t form)
{
    return form == LC_FORM_F32 ? LC_F32 : LC_F64;
}

/* The whole matrix, in the form that is nearest to its own. */
lc_view_t lc_view_of(const lc_matrix_t *matrix);

/* In a fleet, makes the view a part of the whole that the ranks have together. */
void lc_view_set_global_shape(lc_view_t *view, const lc_context_t *context);

static inline int64_t lc_get_global_row_count(const lc_view_t *view)
{
    return view->global_shape.is_distributed ? view->global_shape.rows : view->rows;
}

/* Whether its transform moves zero, and so would fill in sparse rows. */
bool lc_view_shifts(const lc_view_t *view);

/* The mean number of values in a row of a tile. */
double lc_view_row_length(const lc_view_t *view);

/* Whether products with `outputs` columns are faster on this view's rows when they are dense. */
bool lc_view_prefers_dense(const lc_view_t *view, int64_t outputs);

/* The rows in a tile that stays in cache, beside `outputs` scores for each row. */
int64_t lc_view_tile_rows(const lc_view_t *view, int64_t outputs);

/* The first row of part `index`, when the rows are cut into `parts` of nearly equal work. */
int64_t lc_view_part_start(const lc_view_t *view, int parts, int64_t index);

/* The most values that `rows` rows can have. */
int64_t lc_tile_entries(const lc_view_t *view, int64_t rows);

/* What a buffer for `rows` rows takes; and one buffer for each of `count` workers. */
double lc_tile_buffer_bytes(const lc_view_t *view, int64_t rows);
lc_tile_buffer_t *lc_tile_buffers(const lc_view_t *view, int64_t rows, int count,
                                  lc_arena_t *arena);

/* Whether tiles come straight from the matrix, so that their buffer is never touched. */
bool lc_view_is_direct(const lc_view_t *view);

lc_matrix_t lc_view_tile(const lc_view_t *view, int64_t first, int64_t count,
                         const lc_tile_buffer_t *buffer);

/* One row of a view in sparse form, through a buffer for one row. */
lc_sparse_row_t lc_view_sparse_row(const lc_view_t *view, int64_t row,
                                   const lc_tile_buffer_t *buffer);

/* Writes one row, times `factor`, as a dense array of `type`, whatever the view's form. */
void lc_view_read_row(const lc_view_t *view, int64_t row, double factor, void *out, lc_type_t type);

/* Packs all rows once, if that saves work on later passes and the run has the memory to spare. */
void lc_view_materialize(lc_view_t *view, lc_context_t *context, lc_arena_t *arena);
