#include "data/transform.h"

#include "linalg/moments.h"
#include "runtime/communicator.h"

static double reciprocal(double spread)
{
    return spread >= DBL_MIN ? 1 / spread : 1;
}

static lc_status_t standardise(lc_transform_t *transform, const lc_view_t *view,
                               const double *weights, lc_context_t context, lc_arena_t *scratch,
                               lc_error_t **error)
{
    lc_moments_t moments;
    LC_TRY(lc_moments_init(&moments, view, &context, scratch, error));
    lc_moments_measure(&moments, weights);
    LC_TRY(lc_moments_check(&moments, error));
    for (int64_t j = 0; j < view->columns; j++) {
        transform->shift[j] = moments.mean[j];
        transform->scale[j] = reciprocal(sqrt(moments.variance[j]));
    }
    return LC_OK;
}

typedef struct ranges {
    double *low, *high;
    int64_t *stored;
} ranges_t;

static void extend(const ranges_t *ranges, int64_t column, double value)
{
    const bool first = ranges->stored[column]++ == 0;
    ranges->low[column] = first || value < ranges->low[column] ? value : ranges->low[column];
    ranges->high[column] = first || value > ranges->high[column] ? value : ranges->high[column];
}

static lc_status_t fit_ranges(lc_transform_t *transform, const lc_view_t *view, bool centred,
                              const lc_context_t *context, lc_arena_t *scratch, lc_error_t **error)
{
    const ranges_t ranges = {transform->shift, transform->scale,
                             LC_NEW(scratch, int64_t, view->columns)};
    const lc_tile_buffer_t *buffer = lc_tile_buffers(view, 1, 1, scratch);
    LC_TRY(lc_arena_check(scratch, error));
    for (int64_t i = 0; i < view->rows && !lc_is_cancelled(context); i++) {
        const lc_matrix_t tile = lc_view_tile(view, i, 1, buffer);
        if (tile.layout == LC_SPARSE) {
            const lc_sparse_row_t row = lc_sparse_row(&tile, 0);
            for (int64_t entry = 0; entry < row.count; entry++)
                extend(&ranges, row.indices[entry], row.values[entry]);
        } else {
            for (int64_t j = 0; j < tile.columns; j++)
                extend(&ranges, j, lc_real_at(tile.values, tile.type, j));
        }
    }
    for (int64_t j = 0; j < view->columns; j++) {
        if (ranges.stored[j] < view->rows)
            extend(&ranges, j, 0);
        ranges.low[j] = view->rows > 0 ? ranges.low[j] : INFINITY;
        ranges.high[j] = view->rows > 0 ? -ranges.high[j] : INFINITY;
    }
    lc_allreduce_min_array(context, ranges.low, view->columns);
    lc_allreduce_min_array(context, ranges.high, view->columns);
    LC_TRY(lc_check_cancellation(context, error));
    for (int64_t j = 0; j < view->columns; j++) {
        const double low = ranges.low[j], high = -ranges.high[j];
        transform->shift[j] = centred ? 0 : low;
        transform->scale[j] = reciprocal(centred ? fmax(-low, high) : high - low);
        if (transform->scale[j] == 0)
            return LC_FAIL(error, LC_ERROR_RANGE, "the range of column %" PRId64 " overflows", j);
    }
    return LC_OK;
}

/* Standardised, the indicator of a rare category would dwarf every other column. */
static void spare_indicators(const lc_transform_t *transform, const lc_schema_t *schema)
{
    for (const lc_column_t *column = schema->columns; column < schema->columns + schema->count;
         column++)
        for (int32_t k = 0; k < column->categories.count; k++) {
            transform->shift[column->first + k] = 0;
            transform->scale[column->first + k] = 1;
        }
}

static bool takes_scaling(const lc_params_t *params)
{
    const lc_option_id_t kernel = lc_params_find(params, "kernel");
    return lc_params_has(params, LC_OPTION_SCALE) &&
           !(kernel && lc_params_is(params, kernel, "precomputed"));
}

lc_status_t lc_transform_fit(lc_transform_t *transform, const lc_params_t *params,
                             const lc_schema_t *schema, const lc_view_t *view,
                             const double *weights, const lc_context_t *context, lc_arena_t *arena,
                             lc_error_t **error)
{
    *transform = (lc_transform_t){0};
    const bool automatic = lc_params_is(params, LC_OPTION_SCALE, "auto");
    if (automatic ? !schema || !takes_scaling(params)
                  : lc_params_is(params, LC_OPTION_SCALE, "none"))
        return LC_OK;
    lc_context_t child_context = *context;
    LC_TRY(lc_reserve_memory(&child_context, (double)view->columns * sizeof(int64_t), "scaling",
                             error));
    transform->shift = LC_NEW(arena, double, view->columns);
    transform->scale = LC_NEW(arena, double, view->columns);
    LC_TRY(lc_arena_check(arena, error));

    lc_arena_t scratch = {0};
    const bool centred = lc_params_is(params, LC_OPTION_SCALE, "maxabs");
    const lc_status_t status =
        automatic || lc_params_is(params, LC_OPTION_SCALE, "standard")
            ? standardise(transform, view, weights, child_context, &scratch, error)
            : fit_ranges(transform, view, centred, context, &scratch, error);
    lc_arena_release(&scratch);
    if (automatic)
        spare_indicators(transform, schema);
    return status;
}

void lc_fold_transform(lc_transform_t transform, int64_t columns, int64_t count, int64_t stride,
                       double *weights)
{
    for (int64_t j = 0; transform.scale && j < columns; j++)
        for (int64_t k = 0; k < count; k++) {
            weights[j * stride + k] *= transform.scale[j];
            weights[columns * stride + k] -= weights[j * stride + k] * transform.shift[j];
        }
}
