/* The expansion predictor: f(x) = sum_i coefficient_i k(vector_i, x) + b, for every function.
 *
 * Each kernel value is computed once, over the union of all functions' vectors, and each function
 * then adds up only the rows of the tile that it uses. */
#include "model/expansion.h"

#include "kernel/tile.h"
#include "linalg/product.h"

/* The most sums, functions x rows, that a tile keeps. */
enum { TILE_SUMS = 1 << 18 };

typedef struct scratch {
    lc_gram_t vectors, rows;
    lc_edge_t side, top;
    int64_t height;
    void *tile, *row;
    int64_t *cursors; /* per function: its first coefficient that has not been used */
    double *sums;
    const lc_context_t *context; /* nullptr if the prediction cannot be cancelled */
} scratch_t;

static int64_t plan(const lc_model_t *model, lc_view_t *view, double *row_flops)
{
    const lc_expansion_t *expansion = &model->expansion;
    const lc_kernel_t *kernel = &expansion->kernel;
    lc_kernel_adapt(kernel, view);
    if (view->rows <= 1)
        return 1;
    *row_flops = (double)expansion->ready.rows * lc_kernel_cost(kernel, &expansion->ready);
    /* A small batch is cut finer, so that it can still be shared among threads. */
    const int64_t rows =
        lc_min(TILE_SUMS / expansion->coefficients.rows, lc_divide_up(view->rows, 8));
    return lc_min(lc_min(lc_round_up(rows + 1, LC_PANEL_WIDTH), lc_tile_width(kernel, view)),
                  view->rows);
}

static void use_pairings(const lc_expansion_t *expansion, scratch_t *scratch, lc_arena_t *arena)
{
    int64_t *support = LC_NEW(arena, int64_t, expansion->ready.rows);
    for (int64_t i = 0; support && i < expansion->ready.rows; i++)
        support[i] = (int64_t)expansion->support[i];
    scratch->vectors.pairings = scratch->rows.pairings = expansion->pairings;
    scratch->vectors.paired_rows = support;
    scratch->rows.paired_rows = scratch->rows.view.subset;
}

static void *open_scratch(const lc_model_t *model, const lc_view_t *view, int64_t tile_rows,
                          lc_arena_t *arena)
{
    const lc_expansion_t *expansion = &model->expansion;
    const lc_kernel_t *kernel = &expansion->kernel;
    const size_t size = lc_type_size(kernel->precision);
    const int64_t functions = expansion->coefficients.rows;
    scratch_t *scratch = LC_NEW(arena, scratch_t, 1);
    if (!scratch)
        return nullptr;
    scratch->cursors = LC_NEW(arena, int64_t, functions);
    if (tile_rows == 1) {
        scratch->height = LC_COLUMN_BYTES / (int64_t)size;
        scratch->tile = lc_arena_allocate_uninitialized(arena, scratch->height, size);
        scratch->row = lc_arena_allocate(arena, model->columns, size);
        return scratch;
    }
    scratch->height = lc_clamp(expansion->ready.rows, 1, lc_tile_height(kernel, &expansion->ready));
    scratch->tile =
        lc_arena_allocate(arena, scratch->height * lc_round_up(tile_rows, LC_PANEL_WIDTH), size);
    scratch->sums = LC_NEW(arena, double, functions *tile_rows);
    scratch->vectors = (lc_gram_t){*kernel, expansion->ready, .norms = expansion->norms};
    scratch->rows = (lc_gram_t){*kernel, .view = *view};
    if (expansion->pairings)
        use_pairings(expansion, scratch, arena);
    lc_edge_init(&scratch->side, &scratch->vectors, scratch->height, false, arena);
    lc_edge_init(&scratch->top, &scratch->rows, tile_rows, true, arena);
    return scratch;
}

/* Adds the tile of the vectors from `first` up to `end` to each function's `width` sums. */
static void add_tile(const lc_expansion_t *expansion, const scratch_t *scratch, int64_t first,
                     int64_t end, int64_t stride, int64_t width, double *sums)
{
    const lc_matrix_t *coefficients = &expansion->coefficients;
    const int32_t *vectors = coefficients->indices;
    const lc_kernel_loops_t *loops = lc_kernel_loops(&expansion->kernel);
    for (int64_t k = 0; k < coefficients->rows; k++) {
        const int64_t start = first == 0 ? lc_row_start(coefficients, k) : scratch->cursors[k];
        const int64_t last = lc_row_start(coefficients, k + 1);
        if (start == last || vectors[start] >= end) {
            scratch->cursors[k] = start;
            continue;
        }
        int64_t stop = start + 1;
        for (int64_t span = lc_min(last - start, end - first); span > 1; span -= span / 2)
            stop += vectors[stop + span / 2 - 1] < end ? span / 2 : 0;
        scratch->cursors[k] = stop;
        loops->add_rows(scratch->tile, stride, vectors + start, (int32_t)first,
                        (const double *)coefficients->values + start, stop - start, width,
                        sums + k * width);
    }
}

/* Keeps the tile's kernel values instead, `width` for each vector. */
static void keep_tile(const lc_expansion_t *expansion, const scratch_t *scratch, int64_t first,
                      int64_t end, int64_t stride, int64_t width, double *values)
{
    const lc_type_t type = expansion->kernel.precision;
    for (int64_t i = first; i < end; i++)
        lc_simd()->convert(values + i * width, LC_F64,
                           lc_element(scratch->tile, type, (i - first) * stride), type, width,
                           nullptr, nullptr, 1);
}

typedef void (*tile_fn)(const lc_expansion_t *, const scratch_t *, int64_t first, int64_t end,
                        int64_t stride, int64_t width, double *out);

static bool walk_tiles(const lc_expansion_t *expansion, const lc_view_t *view, lc_pick_t rows,
                       scratch_t *scratch, tile_fn use, double *out)
{
    const lc_pick_t all = {nullptr, 0, expansion->ready.rows};
    if (scratch->row)
        lc_view_read_row(view, rows.first, 1, scratch->row, expansion->kernel.precision);
    else
        lc_edge_load(&scratch->top, rows);
    for (int64_t first = 0; first < all.count; first += scratch->height) {
        if (scratch->context && lc_is_cancelled(scratch->context))
            return false;
        const lc_pick_t part = lc_pick_part(all, first, scratch->height);
        if (scratch->row) {
            const lc_matrix_t vectors =
                lc_matrix_slice(&expansion->ready.matrix, first, part.count);
            if (!lc_kernel_column(&expansion->kernel, &vectors, scratch->row, scratch->tile))
                return false;
        } else {
            lc_edge_load(&scratch->side, part);
            if (!lc_kernel_tile(&scratch->side, 0, part.count, &scratch->top, scratch->tile))
                return false;
        }
        use(expansion, scratch, first, first + part.count,
            scratch->row ? 1 : lc_tile_stride(&scratch->top), rows.count, out);
    }
    return true;
}

/* A column that the model never saw adds the same to a row's distance from every vector, so it is a
 * factor on the whole sum. That factor is NaN for a row with a value that is not finite. */
static double row_factor(const lc_kernel_t *kernel, const lc_view_t *view, int64_t row)
{
    const lc_matrix_t one = lc_matrix_slice(&view->matrix, lc_view_source(view, row), 1);
    if (lc_matrix_check_values(&one, nullptr) != LC_OK)
        return NAN;
    if (one.layout != LC_SPARSE || !lc_kernel_is_of_distances(kernel))
        return 1;
    double distance = 0;
    for (int64_t at = lc_row_start(&one, 0); at < lc_row_start(&one, 1); at++) {
        const int64_t column = lc_integer_at(one.indices, one.index_type, at) + view->index_offset;
        const double value = lc_real_at(one.values, one.type, at);
        if (column < 0 || column >= view->columns)
            distance += kernel->type == LC_KERNEL_RBF ? value * value : fabs(value);
    }
    return distance > 0 ? exp(-kernel->gamma * distance) : 1;
}

static bool margins(const lc_model_t *model, const lc_view_t *view, int64_t first, int64_t count,
                    void *memory, double *out)
{
    const lc_expansion_t *expansion = &model->expansion;
    const int64_t functions = expansion->coefficients.rows;
    scratch_t *scratch = memory;
    double *sums = scratch->row ? out : scratch->sums;
    LC_ZERO(sums, functions * count);
    if (!walk_tiles(expansion, view, (lc_pick_t){nullptr, first, count}, scratch, add_tile, sums))
        return false;
    for (int64_t i = 0; i < count; i++) {
        const double factor = row_factor(&expansion->kernel, view, first + i);
        for (int64_t k = 0; k < functions; k++)
            out[i * functions + k] = factor * sums[k * count + i] + expansion->intercepts[k];
    }
    return true;
}

const lc_predictor_t lc_expansion_predictor = {plan, open_scratch, .margins = margins};

void lc_expansion_set_context(void *scratch, const lc_context_t *context)
{
    ((scratch_t *)scratch)->context = context;
}

bool lc_expansion_values(const lc_model_t *model, const lc_view_t *view, int64_t first,
                         int64_t count, void *scratch, double *values)
{
    const lc_expansion_t *expansion = &model->expansion;
    if (!walk_tiles(expansion, view, (lc_pick_t){nullptr, first, count}, scratch, keep_tile,
                    values))
        return false;
    for (int64_t i = 0; i < count; i++) {
        const double factor = row_factor(&expansion->kernel, view, first + i);
        for (int64_t vector = 0; factor != 1 && vector < expansion->ready.rows; vector++)
            values[vector * count + i] *= factor;
    }
    return true;
}

/* A precomputed kernel's rows are the kernel values themselves, so its coefficients are weights on
 * their columns. A linear kernel's weights are the sum of its vectors. */
static void collapse(const lc_model_t *model, double *row, double *weights)
{
    const lc_expansion_t *expansion = &model->expansion;
    const int64_t functions = expansion->coefficients.rows, columns = model->columns;
    const lc_view_t *vectors = &expansion->ready;
    for (int64_t k = 0; k < functions; k++) {
        const lc_sparse_row_t terms = lc_sparse_row(&expansion->coefficients, k);
        LC_ZERO(row, columns);
        for (int64_t i = 0; i < terms.count; i++) {
            if (expansion->kernel.type == LC_KERNEL_PRECOMPUTED) {
                row[(int64_t)expansion->support[terms.indices[i]]] = terms.values[i];
                continue;
            }
            const lc_row_t vector = lc_tile_row(&vectors->matrix, terms.indices[i]);
            lc_simd()->row_update(vector.values, vector.indices, vector.count, &terms.values[i], 1,
                                  row);
        }
        weights[columns * functions + k] = expansion->intercepts[k];
        for (int64_t j = 0; j < columns; j++) {
            const double weight =
                expansion->kernel.scale ? row[j] * expansion->kernel.scale[j] : row[j];
            weights[j * functions + k] = weight;
            weights[columns * functions + k] -=
                expansion->kernel.shift ? weight * expansion->kernel.shift[j] : 0;
        }
    }
}

lc_status_t lc_expansion_complete(lc_model_t *model, lc_error_t **error)
{
    lc_expansion_t *expansion = &model->expansion;
    const lc_kernel_type_t type = expansion->kernel.type;
    const bool votes = model->history.updates.count > 0;
    model->predictor_type = votes ? LC_PREDICTOR_VOTED : LC_PREDICTOR_EXPANSION;
    expansion->ready = lc_view_of(&expansion->vectors);
    if (type != LC_KERNEL_PRECOMPUTED) {
        lc_call_state_t call;
        lc_context_t context = lc_context_begin(&call, 1, INFINITY);
        lc_kernel_adapt(&expansion->kernel, &expansion->ready);
        lc_view_materialize(&expansion->ready, &context, &model->arena);
        lc_context_end(&context);
        LC_TRY(lc_arena_check(&model->arena, error));
        expansion->norms = lc_kernel_norms(&expansion->kernel, &expansion->ready, &model->arena);
    }
    if (votes || (type != LC_KERNEL_LINEAR && type != LC_KERNEL_PRECOMPUTED))
        return lc_arena_check(&model->arena, error);

    LC_TRY(lc_linear_allocate(model, error));
    double *row = LC_NEW(&model->arena, double, model->columns);
    LC_TRY(lc_arena_check(&model->arena, error));
    collapse(model, row, model->linear.weights);
    LC_TRY(lc_linear_complete(model, error));
    model->predictor_type = LC_PREDICTOR_COLLAPSED;
    return LC_OK;
}
