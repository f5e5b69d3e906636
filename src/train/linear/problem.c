#include "train/linear/problem.h"

#include "linalg/transpose.h"

/* Dense columns are copied in blocks, whose source and destination both stay in cache. */
static constexpr int BLOCK_ROWS = 32;
static constexpr int BLOCK_COLUMNS = 128;
static constexpr double FLOPS_PER_COPIED_VALUE = 200;

lc_status_t lc_prepare_problem(lc_prepared_problem_t *problem, const lc_training_set_t *sample,
                               int64_t output_count, bool may_shift, const lc_context_t *context,
                               lc_arena_t *arena, lc_error_t **error)
{
    lc_context_t child_context = *context;
    lc_training_set_t own = *sample;
    if (own.view.subset) {
        LC_TRY(lc_reserve_memory(&child_context, (double)own.view.rows * sizeof(int64_t),
                                 "this many rows", error));
        own.view.subset = LC_CLONE(arena, int64_t, own.view.subset, own.view.rows);
        LC_TRY(lc_arena_check(arena, error));
    }
    *problem = (lc_prepared_problem_t){.arena = arena};
    LC_TRY(lc_design_init(&problem->design, &own, output_count, may_shift, &child_context, arena,
                          error));
    problem->bytes = context->available_bytes - child_context.available_bytes;
    return lc_check_cancellation(context, error);
}

bool lc_reserve_problem_memory(lc_prepared_problem_t *problem, double bytes, lc_context_t *context)
{
    if (bytes > context->available_bytes)
        return false;
    context->available_bytes -= bytes;
    problem->bytes += bytes;
    return true;
}

lc_view_t lc_get_packed_rows(lc_prepared_problem_t *problem, bool use_float32,
                             lc_context_t *context)
{
    lc_view_t *packed = &problem->packed[use_float32];
    if (packed->columns == 0) {
        *packed = problem->design.view;
        packed->form = use_float32 ? LC_FORM_F32 : packed->form;
    }
    const double available_bytes = context->available_bytes;
    lc_view_materialize(packed, context, problem->arena);
    problem->bytes += available_bytes - context->available_bytes;
    return *packed;
}

const lc_view_t *lc_get_transpose(lc_prepared_problem_t *problem, lc_context_t *context)
{
    const lc_view_t *view = &problem->design.view;
    if (problem->transpose.rows > 0)
        return &problem->transpose;
    if (view->rows > LC_MAX_COLUMNS ||
        !lc_reserve_problem_memory(problem, lc_transpose_bytes(view), context))
        return nullptr;
    const lc_matrix_t transpose = lc_transpose(view, problem->arena);
    if (problem->arena->failed)
        return nullptr;
    problem->transpose = lc_view_of(&transpose);
    return &problem->transpose;
}

typedef struct column_copy {
    const lc_design_t *design;
    lc_view_t view; /* of a dense matrix */
    bool has_intercept;
    const int32_t *columns;
    int64_t column_count;
    double *values; /* column_count x rows */
} column_copy_t;

static void copy_column_block(void *closure, int64_t task, int)
{
    const column_copy_t *copy = closure;
    const lc_view_t view = copy->view;
    const int64_t column_blocks = lc_divide_up(copy->column_count, BLOCK_COLUMNS);
    const int64_t first_row = task / column_blocks * BLOCK_ROWS;
    const int64_t first_column = task % column_blocks * BLOCK_COLUMNS;
    const int64_t end_row = lc_min(first_row + BLOCK_ROWS, view.rows);
    for (int64_t at = first_column; at < lc_min(first_column + BLOCK_COLUMNS, copy->column_count);
         at++) {
        const int64_t j = copy->columns[at];
        const double shift = view.scale ? view.shift[j] : 0, scale = view.scale ? view.scale[j] : 1;
        const double centre = lc_get_column_centre(copy->design, j, copy->has_intercept);
        double *out = copy->values + at * view.rows;
        for (int64_t i = first_row; i < end_row; i++)
            out[i] =
                (lc_dense_at(&view.matrix, lc_view_source(&view, i), j) - shift) * scale - centre;
    }
}

static bool load_dense_columns(lc_prepared_problem_t *problem, const bool *is_needed,
                               bool has_intercept, lc_context_t *context)
{
    column_copy_t copy = {&problem->design, problem->design.view, .has_intercept = has_intercept};
    if (copy.view.matrix.layout == LC_SPARSE)
        copy.view = lc_get_packed_rows(problem, false, context);
    for (int64_t j = 0; j < copy.view.columns; j++)
        copy.column_count += is_needed[j] && !problem->columns[j].values;
    const int64_t row_count = copy.view.rows, value_count = copy.column_count * row_count;
    if (value_count == 0)
        return true;
    if (copy.view.matrix.layout == LC_SPARSE ||
        !lc_reserve_problem_memory(problem, (double)value_count * sizeof(double), context))
        return false;
    int32_t *columns = LC_NEW(problem->arena, int32_t, copy.column_count);
    copy.columns = columns;
    copy.values = lc_arena_allocate_uninitialized(problem->arena, value_count, sizeof(double));
    if (problem->arena->failed)
        return false;
    for (int64_t j = 0, at = 0; j < copy.view.columns; j++)
        if (is_needed[j] && !problem->columns[j].values) {
            problem->columns[j] = (lc_row_t){copy.values + at * row_count, nullptr, row_count};
            columns[at++] = (int32_t)j;
        }
    lc_parallel_for(
        context, lc_get_thread_count(context, FLOPS_PER_COPIED_VALUE * (double)value_count),
        lc_divide_up(row_count, BLOCK_ROWS) * lc_divide_up(copy.column_count, BLOCK_COLUMNS),
        copy_column_block, &copy);
    return true;
}

static bool allocate_columns(lc_prepared_problem_t *problem, lc_context_t *context)
{
    const int64_t row_count = problem->design.view.rows,
                  column_count = problem->design.view.columns;
    const double bytes =
        (double)column_count * sizeof(lc_row_t) + (double)row_count * sizeof(double);
    if (!lc_reserve_problem_memory(problem, bytes, context))
        return false;
    lc_row_t *columns = LC_NEW(problem->arena, lc_row_t, column_count + 1);
    double *ones = LC_NEW(problem->arena, double, row_count);
    if (problem->arena->failed)
        return false;
    for (int64_t i = 0; i < row_count; i++)
        ones[i] = 1;
    columns[column_count] = (lc_row_t){ones, nullptr, row_count};
    problem->columns = columns;
    return true;
}

bool lc_load_columns(lc_prepared_problem_t *problem, const bool *is_needed, bool has_intercept,
                     lc_context_t *context)
{
    const int64_t column_count = problem->design.view.columns;
    if (!problem->columns && !allocate_columns(problem, context))
        return false;
    if (problem->design.view.form != LC_FORM_SPARSE)
        return load_dense_columns(problem, is_needed, has_intercept, context);
    const lc_view_t *transpose = lc_get_transpose(problem, context);
    for (int64_t j = 0; transpose && j < column_count; j++)
        if (is_needed[j])
            problem->columns[j] = lc_tile_row(&transpose->matrix, j);
    return transpose != nullptr;
}
