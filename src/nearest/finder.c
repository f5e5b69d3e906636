#include "nearest/finder.h"

#include "linalg/product.h"

/* A tile has enough rows to hide the packing of the points, unless its values would then leave the
 * cache. */
static constexpr int TILE_ROWS = 256;
static constexpr int FEWEST_ROWS = 16;
static constexpr int TILE_VALUES = 1 << 18;

/* Per prototype, the search itself; and a sparse or local value against one of a matrix product. */
#define SEARCH_FLOPS 20.0
#define SLOW_VALUE 8.0

/* A product's rounding error, in units of eps times the squares, is at most this plus the root of
 * its length. */
#define ERROR_FLOOR 8.0

/* An estimate is passed on only if it is this many times its error. */
#define TRUSTED 100.0

static bool scales(const lc_metric_t *metric)
{
    return metric->cosine || metric->roots;
}

/* Whether the dots are the best that is known of the distances. */
static bool trusts_dots(const lc_codebook_t *codebook)
{
    return lc_codebook_is_by_column(codebook) || lc_metric_is_local(&codebook->metric);
}

static const lc_kernel_loops_t *loops_of(const lc_codebook_t *codebook)
{
    return codebook->type == LC_F32 ? codebook->bank.simd->narrow : codebook->bank.simd->wide;
}

int64_t lc_finder_plan(const lc_codebook_t *codebook, lc_view_t *view)
{
    const lc_metric_t *metric = &codebook->metric;
    view->form =
        codebook->type == LC_F32 && !scales(metric) && !metric->omega ? LC_FORM_F32 : LC_FORM_F64;
    if (codebook->sparse && view->matrix.layout == LC_SPARSE)
        view->form = LC_FORM_SPARSE;
    const double values =
        lc_view_row_length(view) + (double)(codebook->count + lc_metric_width(metric));
    return lc_min(lc_max(view->rows, 1),
                  lc_clamp((int64_t)(TILE_VALUES / values), FEWEST_ROWS, TILE_ROWS));
}

double lc_finder_cost(const lc_codebook_t *codebook, const lc_view_t *view)
{
    const lc_metric_t *metric = &codebook->metric;
    const double length = lc_view_row_length(view),
                 searched = metric->omega ? (double)metric->rank : length;
    return 4 * length * (double)lc_metric_width(metric) +
           (double)codebook->count *
               (SEARCH_FLOPS + 2 * searched * (trusts_dots(codebook) ? SLOW_VALUE : 1));
}

static int64_t stride_of(const lc_codebook_t *codebook)
{
    return lc_codebook_is_by_column(codebook) ? codebook->count
                                              : lc_round_up(codebook->count, LC_TILE_PADDING);
}

double lc_finder_bytes(const lc_codebook_t *codebook, const lc_view_t *view, int64_t tile_rows)
{
    const int64_t values =
        2 * (lc_metric_width(&codebook->metric) + lc_tile_entries(view, 1)) + stride_of(codebook);
    return lc_tile_buffer_bytes(view, tile_rows) +
           (double)(tile_rows + 1) * (double)values * sizeof(double);
}

void lc_finder_init(lc_finder_t *finder, const lc_codebook_t *codebook, const lc_view_t *view,
                    int64_t tile_rows, lc_arena_t *arena)
{
    const lc_metric_t *metric = &codebook->metric;
    const double epsilon = codebook->type == LC_F32 ? FLT_EPSILON : DBL_EPSILON;
    const bool narrow_view = view->form == LC_FORM_F32;
    *finder = (lc_finder_t){
        .codebook = codebook,
        .view = *view,
        .stride = stride_of(codebook),
        .rounding = trusts_dots(codebook)
                        ? 0
                        : epsilon * (ERROR_FLOOR + sqrt((double)codebook->bank.columns)),
        .dots =
            lc_arena_allocate(arena, tile_rows * stride_of(codebook), lc_type_size(codebook->type)),
        .squares = LC_NEW(arena, double, tile_rows),
        .buffer = lc_tile_buffers(view, tile_rows, 1, arena)};
    if (narrow_view)
        finder->row = LC_NEW(arena, double, view->columns);
    if (scales(metric))
        finder->scaled = lc_arena_allocate_uninitialized(arena, lc_tile_entries(view, tile_rows),
                                                         sizeof(double));
    if (scales(metric) && view->form == LC_FORM_SPARSE)
        finder->starts = LC_NEW(arena, int64_t, tile_rows + 1);
    if (metric->omega)
        finder->projected = LC_NEW(arena, double, tile_rows *lc_metric_width(metric));
    if (codebook->type == LC_F32 && !narrow_view)
        finder->narrow = LC_NEW(arena, float, tile_rows * codebook->bank.columns);
}

static double square_of(const lc_simd_t *simd, lc_type_t type, lc_row_t row)
{
    row.indices = nullptr;
    return (type == LC_F32 ? simd->narrow : simd->wide)->pair(LC_PAIR_DOT, &row, row.values);
}

/* Sparse rows go on using the indices that they came with. */
static lc_matrix_t scale_rows(const lc_finder_t *finder, lc_matrix_t tile)
{
    const lc_metric_t *metric = &finder->codebook->metric;
    double *out = finder->scaled;
    for (int64_t i = 0; i < tile.rows; i++) {
        const lc_row_t row = lc_tile_row(&tile, i);
        const double *values = row.values,
                     square =
                         metric->cosine ? square_of(finder->codebook->bank.simd, LC_F64, row) : 1;
        const double factor = square < DBL_MIN    ? 0
                              : square < INFINITY ? 1 / sqrt(square)
                                                  : (double)NAN;
        for (int64_t at = 0; at < row.count; at++)
            out[at] = values[at] * factor *
                      (metric->roots ? metric->roots[row.indices ? row.indices[at] : at] : 1);
        out += row.count;
        if (tile.layout == LC_SPARSE)
            finder->starts[i + 1] = out - finder->scaled;
    }
    if (tile.layout != LC_SPARSE)
        return lc_dense_matrix(tile.rows, tile.columns, finder->scaled, LC_F64);
    return lc_sparse_matrix(tile.rows, tile.columns, finder->scaled,
                            lc_sparse_row(&tile, 0).indices, finder->starts);
}

static void embed(lc_finder_t *finder, lc_matrix_t tile)
{
    const lc_codebook_t *codebook = finder->codebook;
    const lc_metric_t *metric = &codebook->metric;
    finder->quick = finder->points = finder->rows =
        scales(metric) ? scale_rows(finder, tile) : tile;
    if (metric->omega) {
        lc_tile_multiply(&finder->rows, metric->omega, lc_metric_width(metric), finder->projected);
        finder->quick = finder->points =
            lc_dense_matrix(tile.rows, lc_metric_width(metric), finder->projected, LC_F64);
    }
    if (!finder->narrow)
        return;
    const int64_t width = codebook->bank.columns;
    for (int64_t i = 0; i < tile.rows; i++)
        codebook->bank.simd->convert(finder->narrow + i * width, LC_F32,
                                     lc_dense_row(&finder->points, i), LC_F64, width, nullptr,
                                     nullptr, 1);
    finder->quick = lc_dense_matrix(tile.rows, width, finder->narrow, LC_F32);
}

/* Distances under different metrics share no term, so they are summed directly and put as dots. */
static void measure_locally(const lc_finder_t *finder, int64_t i)
{
    const lc_codebook_t *codebook = finder->codebook;
    const lc_metric_t *metric = &codebook->metric;
    const double *point = lc_dense_row(&finder->points, i);
    double *dots = (double *)finder->dots + i * finder->stride;
    for (const int64_t *start = metric->starts; start < metric->starts + metric->count;
         start++, point += metric->rank)
        codebook->bank.simd->wide->pair_rows(LC_PAIR_L2, codebook->points + *start * metric->rank,
                                             start[1] - start[0], metric->rank, point,
                                             dots + *start);
    for (int64_t p = 0; p < codebook->count; p++)
        dots[p] /= -2;
}

void lc_finder_take(lc_finder_t *finder, int64_t first, int64_t count)
{
    finder->first = first;
    finder->row_in_hand = -1;
    finder->quick = lc_view_tile(&finder->view, first, count, finder->buffer);
    if (!finder->row)
        embed(finder, finder->quick);
}

void lc_finder_compare(const lc_finder_t *finder, int64_t first, int64_t count)
{
    const lc_codebook_t *codebook = finder->codebook;
    if (lc_metric_is_local(&codebook->metric)) {
        for (int64_t i = first; i < first + count; i++)
            measure_locally(finder, i);
        return;
    }
    for (int64_t i = first; i < first + count; i++)
        finder->squares[i] =
            square_of(codebook->bank.simd, codebook->type, lc_tile_row(&finder->quick, i));
    const lc_matrix_t rows = lc_matrix_slice(&finder->quick, first, count);
    const lc_matrix_t points =
        lc_dense_matrix(codebook->count, codebook->bank.columns, codebook->quick, codebook->type);
    void *dots = lc_element(finder->dots, codebook->type, first * finder->stride);
    if (lc_codebook_is_by_column(codebook))
        lc_tile_multiply(&rows, codebook->points, codebook->count, dots);
    else if (count == 1)
        loops_of(codebook)->pair_rows(LC_PAIR_DOT, points.values, points.rows, points.columns,
                                      rows.values, dots);
    else
        lc_tile_products(&rows, &points, dots, finder->stride);
}

void lc_finder_load(lc_finder_t *finder, int64_t first, int64_t count)
{
    lc_finder_take(finder, first, count);
    lc_finder_compare(finder, 0, count);
}

lc_row_t lc_finder_point(lc_finder_t *finder, int64_t i, int64_t prototype)
{
    const lc_metric_t *metric = &finder->codebook->metric;
    if (metric->omega)
        return (lc_row_t){(const double *)lc_dense_row(&finder->points, i) +
                              lc_metric_of(metric, prototype) * metric->rank,
                          nullptr, metric->rank};
    if (!finder->row)
        return lc_tile_row(&finder->points, i);
    if (finder->row_in_hand != i)
        lc_view_read_row(&finder->view, finder->first + i, 1, finder->row, LC_F64);
    finder->row_in_hand = i;
    return (lc_row_t){finder->row, nullptr, finder->view.columns};
}

static double estimate(const lc_finder_t *finder, int64_t i, int64_t prototype)
{
    const lc_codebook_t *codebook = finder->codebook;
    return finder->squares[i] +
           2 * (lc_real_at(codebook->halves, codebook->type, prototype) -
                lc_real_at(finder->dots, codebook->type, i * finder->stride + prototype));
}

double lc_finder_distance(lc_finder_t *finder, int64_t i, int64_t prototype)
{
    const lc_codebook_t *codebook = finder->codebook;
    if (trusts_dots(codebook)) {
        const double distance = estimate(finder, i, prototype);
        return distance < 0 ? 0 : distance;
    }
    const lc_row_t point = lc_finder_point(finder, i, prototype);
    return codebook->bank.simd->wide->pair(LC_PAIR_L2, &point,
                                           codebook->points + prototype * point.count);
}

double lc_finder_error(const lc_finder_t *finder, int64_t i)
{

    return finder->rounding * (finder->squares[i] + finder->codebook->reach);
}

/* Rows too large for single precision have an error that is not finite, which keeps every
 * candidate. */
lc_match_t lc_finder_nearest(lc_finder_t *finder, int64_t i, int64_t first, int64_t end)
{
    const lc_codebook_t *codebook = finder->codebook;
    const double error = lc_finder_error(finder, i);
    double half = 0;
    const int64_t place = loops_of(codebook)->sole_least(
        lc_element(codebook->halves, codebook->type, first),
        lc_element(finder->dots, codebook->type, i * finder->stride + first), end - first,
        finder->squares[i] / 2, error, &half);
    if (place >= 0 && half > TRUSTED * error)
        return (lc_match_t){first + place, 2 * half};

    lc_match_t best = {first, NAN};
    for (int64_t p = first; p < end; p++) {
        if (error > 0 && estimate(finder, i, p) > 2 * half + 4 * error)
            continue;
        const double distance = lc_finder_distance(finder, i, p);
        best = distance < best.distance || isnan(best.distance) ? (lc_match_t){p, distance} : best;
    }
    return best;
}

static lc_match_t choose(lc_finder_t *finder, int64_t i, lc_match_t earlier, lc_match_t later)
{
    if (fabs(earlier.distance - later.distance) <= 2 * lc_finder_error(finder, i)) {
        earlier.distance = lc_finder_distance(finder, i, earlier.prototype);
        later.distance = lc_finder_distance(finder, i, later.prototype);
    }
    return later.distance < earlier.distance ? later : earlier;
}

lc_match_t lc_finder_nearest_outside(lc_finder_t *finder, int64_t i, int64_t first, int64_t end)
{
    const int64_t count = finder->codebook->count;
    if (first == 0 || end == count)
        return first == 0 ? lc_finder_nearest(finder, i, end, count)
                          : lc_finder_nearest(finder, i, 0, first);
    const lc_match_t before = lc_finder_nearest(finder, i, 0, first);
    return choose(finder, i, before, lc_finder_nearest(finder, i, end, count));
}
