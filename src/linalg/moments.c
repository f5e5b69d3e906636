#include "linalg/moments.h"

#include "runtime/communicator.h"
#include "simd/simd.h"

/* A lane holds its total weight, in a record of its own, and then one record for each column. Dense
 * rows use the same room as two plain arrays, of the sums and of the squares. */
enum { RECORD = sizeof(lc_sparse_sums_t) / sizeof(double) };

#define FLOPS_PER_ENTRY 40.0

/* Solvers multiply squares by weights and add many up, so they need some room above them. */
#define LARGEST_SQUARE 1e280

typedef struct pass {
    const lc_moments_t *moments;
    void (*visit)(const struct pass *pass, const lc_matrix_t *tile, int64_t first, double *sums);
    const double *weights, *metric;
    double *distances;
    double empty_row_distance;
} pass_t;

static int64_t lane_size(const lc_view_t *view)
{
    return RECORD * (view->columns + 1);
}

lc_status_t lc_moments_init(lc_moments_t *moments, const lc_view_t *view, lc_context_t *context,
                            lc_arena_t *arena, lc_error_t **error)
{
    const int64_t tile_rows = lc_view_tile_rows(view, 1);
    const double entries = lc_view_row_length(view) * (double)view->rows;
    const double lane_bytes =
        (double)lane_size(view) * sizeof(double) + lc_tile_buffer_bytes(view, tile_rows);
    const int lanes = (int)fmin(
        lc_get_thread_count(context, FLOPS_PER_ENTRY * entries),
        1 + fmin(entries / (double)lane_size(view), context->available_bytes / 8 / lane_bytes));
    LC_TRY(lc_reserve_memory(context,
                             lanes * lane_bytes + 2.0 * sizeof(double) * (double)view->columns,
                             "measuring the columns", error));
    *moments = (lc_moments_t){.mean = LC_NEW(arena, double, view->columns),
                              .variance = LC_NEW(arena, double, view->columns),
                              .view = view,
                              .context = context,
                              .tile_rows = tile_rows,
                              .partition_count = lanes,
                              .buffers = lc_tile_buffers(view, tile_rows, lanes, arena),
                              .sums = LC_NEW(arena, double, lanes *lane_size(view))};
    return lc_arena_check(arena, error);
}

static void visit_lane(void *closure, int64_t lane, int worker)
{
    (void)worker;
    const pass_t *pass = closure;
    const lc_moments_t *moments = pass->moments;
    const lc_view_t *view = moments->view;
    const int64_t end = lc_view_part_start(view, moments->partition_count, lane + 1);
    for (int64_t first = lc_view_part_start(view, moments->partition_count, lane);
         first < end && !lc_is_cancelled(moments->context); first += moments->tile_rows) {
        const int64_t count = lc_min(moments->tile_rows, end - first);
        const lc_matrix_t tile = lc_view_tile(view, first, count, &moments->buffers[lane]);
        pass->visit(pass, &tile, first, moments->sums + lane * lane_size(view));
    }
}

static void add_tile(const pass_t *pass, const lc_matrix_t *tile, int64_t first, double *lane)
{
    const double *pivot = pass->moments->mean, *weights = pass->weights + first;
    double *sums = lane + RECORD, total = *lane;
    /* In the order of a full column's sum, so that the two are equal. */
    for (int64_t i = 0; i < tile->rows; i++)
        total += weights[i];
    *lane = total;
    if (tile->layout == LC_SPARSE) {
        const lc_csr_t rows = lc_csr_of(tile);
        lc_simd()->add_sparse_moments(&rows, weights, pivot, (lc_sparse_sums_t *)sums);
        return;
    }
    const lc_dense_t rows = lc_dense_of(tile);
    lc_simd()->add_moments(&rows, weights, pivot, sums, sums + tile->columns);
}

/* Offsets are taken from the heaviest row. It cannot lie more than sqrt(rows) standard deviations
 * from the mean, which bounds the cancellation in the variance. */
static void choose_pivot(lc_moments_t *moments, const double *weights)
{
    lc_view_t view = *moments->view;
    int64_t heaviest = 0;
    double most = -1;
    for (int64_t i = 0; i < view.rows; i++)
        if (weights[i] > most) {
            most = weights[i];
            heaviest = i;
        }
    bool has_it = view.rows > 0;
    if (view.global_shape.is_distributed) {
        has_it &= lc_allreduce_max(moments->context, most) == most;
        has_it &= lc_exclusive_scan(moments->context, has_it) == 0;
    }
    if (has_it)
        lc_view_read_row(&view, heaviest, 1, moments->mean, LC_F64);
    else
        LC_ZERO(moments->mean, view.columns);
    if (view.global_shape.is_distributed)
        lc_allreduce_sum_array(moments->context, moments->mean, view.columns);
    if (view.form == LC_FORM_F32)
        for (int64_t j = 0; j < view.columns; j++)
            moments->mean[j] = (float)moments->mean[j];
}

static lc_sparse_sums_t sums_of(const lc_moments_t *moments, int64_t column)
{
    const double *sums = moments->sums + RECORD;
    if (moments->view->form == LC_FORM_SPARSE)
        return ((const lc_sparse_sums_t *)sums)[column];
    return (lc_sparse_sums_t){sums[column], sums[moments->view->columns + column], moments->total,
                              0};
}

bool lc_moments_is_full(const lc_moments_t *moments, int64_t column)
{
    return sums_of(moments, column).weight == moments->total;
}

static void count_absences(const lc_moments_t *moments)
{
    lc_sparse_sums_t *columns = (lc_sparse_sums_t *)(moments->sums + RECORD);
    for (int64_t j = 0; moments->view->form == LC_FORM_SPARSE && j < moments->view->columns; j++)
        columns[j].weight = *moments->sums - columns[j].weight;
}

/* The weight that a column lacks is what is summed, so that a full one stays exactly full. */
static void sum_over_ranks(const lc_moments_t *moments)
{
    count_absences(moments);
    lc_allreduce_sum_array(moments->context, moments->sums, lane_size(moments->view));
    count_absences(moments);
}

void lc_moments_measure(lc_moments_t *moments, const double *weights)
{
    const int64_t columns = moments->view->columns, size = lane_size(moments->view);
    double *all = moments->sums;
    LC_ZERO(all, moments->partition_count * size);
    choose_pivot(moments, weights);
    pass_t pass = {.moments = moments, .visit = add_tile, .weights = weights};
    lc_parallel_for(moments->context, moments->partition_count, moments->partition_count,
                    visit_lane, &pass);
    for (int lane = 1; lane < moments->partition_count; lane++)
        for (int64_t i = 0; i < size; i++)
            all[i] += all[lane * size + i];

    if (moments->view->global_shape.is_distributed)
        sum_over_ranks(moments);

    moments->total = all[0];
    const double total = fmax(moments->total, DBL_MIN);
    for (int64_t j = 0; j < columns; j++) {
        const double pivot = moments->mean[j];
        const lc_sparse_sums_t stored = sums_of(moments, j);
        const double zeros = moments->total - stored.weight;
        const double offset = (stored.sum - zeros * pivot) / total;
        const double variance = (stored.squares + zeros * pivot * pivot) / total - offset * offset;
        moments->mean[j] = pivot + offset;
        moments->variance[j] = variance < 0 ? 0 : variance;
    }
}

lc_status_t lc_check_mean_square(int64_t column, double mean_square, lc_error_t **error)
{
    if (mean_square < LARGEST_SQUARE)
        return LC_OK;
    return LC_FAIL(error, LC_ERROR_RANGE,
                   "the values in column %" PRId64 " are too large: the limit is about 1e140",
                   column);
}

lc_status_t lc_moments_check(const lc_moments_t *moments, lc_error_t **error)
{
    for (int64_t j = 0; j < moments->view->columns; j++)
        LC_TRY(lc_check_mean_square(j, moments->variance[j] + moments->mean[j] * moments->mean[j],
                                    error));
    return LC_OK;
}

static void measure_tile(const pass_t *pass, const lc_matrix_t *tile, int64_t first, double *lane)
{
    (void)lane;
    const double *mean = pass->moments->mean;
    for (int64_t i = 0; i < tile->rows; i++) {
        double *distance = &pass->distances[first + i];
        if (tile->layout != LC_SPARSE) {
            *distance = lc_simd()->distance(lc_dense_row(tile, i), tile->type, tile->columns, mean,
                                            pass->metric);
            continue;
        }
        const lc_sparse_row_t row = lc_sparse_row(tile, i);
        double sum = pass->empty_row_distance;
        for (int64_t entry = 0; entry < row.count; entry++) {
            const int64_t j = row.indices[entry];
            sum += pass->metric[j] * row.values[entry] * (row.values[entry] - 2 * mean[j]);
        }
        *distance = sum > 0 ? sum : 0;
    }
}

void lc_moments_distances(const lc_moments_t *moments, const double *metric, double *distances)
{
    pass_t pass = {.moments = moments, .visit = measure_tile, .metric = metric};
    pass.distances = distances;
    for (int64_t j = 0; j < moments->view->columns; j++)
        pass.empty_row_distance += metric[j] * moments->mean[j] * moments->mean[j];
    lc_parallel_for(moments->context, moments->partition_count, moments->partition_count,
                    visit_lane, &pass);
}
