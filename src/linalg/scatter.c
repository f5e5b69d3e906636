#include "linalg/scatter.h"

#include "linalg/cursor.h"
#include "linalg/gated_blas.h"
#include "linalg/product.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"

static constexpr int TILE_ROWS = 256;
static constexpr int LINES_AT_ONCE = 4;

/* Gathering a row costs this much, and this much more for each of its values. */
#define ROW_FLOPS 2000.0
#define VALUE_FLOPS 60.0

/* One scalar update of the matrix, against one operation of syrk. */
#define SPARSE_SLOWNESS 50.0

double lc_scatter_bytes(const lc_view_t *view)
{
    const double order = (double)view->columns + 1;
    return (order + TILE_ROWS) * order * sizeof(double) + lc_tile_buffer_bytes(view, 1);
}

double lc_scatter_cost(const lc_view_t *view, bool narrow)
{
    const double length = lc_view_row_length(view) + 1;
    const double slowness = view->form == LC_FORM_SPARSE ? SPARSE_SLOWNESS : narrow ? 1 : 2;
    return ROW_FLOPS + VALUE_FLOPS * length + slowness * length * length;
}

/* Dense rows are summed within a tile, and then over the tiles and the threads. */
double lc_get_scatter_error(const lc_view_t *view, bool use_float32)
{
    constexpr double ROUNDINGS_PER_TERM = 12;
    const bool is_sparse = view->form == LC_FORM_SPARSE;
    const double row_count = (double)lc_get_global_row_count(view);
    const double depth =
        is_sparse ? row_count : fmin(row_count, TILE_ROWS + row_count / TILE_ROWS + LC_MAX_THREADS);
    return (depth + ROUNDINGS_PER_TERM) * (use_float32 && !is_sparse ? FLT_EPSILON : DBL_EPSILON) /
           2;
}

void lc_scatter_init(lc_scatter_t *scatter, const lc_view_t *view, bool narrow, lc_arena_t *arena)
{
    const bool sparse = view->form == LC_FORM_SPARSE;
    const lc_type_t type = narrow && !sparse ? LC_F32 : LC_F64;
    const int64_t order = view->columns + 1;
    *scatter = (lc_scatter_t){
        .view = view,
        .type = type,
        .order = order,
        .tile = sparse ? nullptr : lc_arena_allocate(arena, TILE_ROWS * order, lc_type_size(type)),
        .sum = lc_arena_allocate(arena, order * order, lc_type_size(type)),
        .row_buffer = sparse ? lc_tile_buffers(view, 1, 1, arena) : nullptr};
}

static void add_pending(lc_scatter_t *scatter)
{
    const int order = (int)scatter->order, count = (int)scatter->pending;
    const float sign = scatter->subtracts ? -1 : 1;
    if (scatter->type == LC_F32)
        cblas_ssyrk(CblasRowMajor, CblasLower, CblasTrans, order, count, sign, scatter->tile, order,
                    1, scatter->sum, order);
    else
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, order, count, sign, scatter->tile, order,
                    1, scatter->sum, order);
    scatter->pending = 0;
}

/* Adds the products of a row's entries from `first` on, for `count` lines, with all before them. */
__attribute__((always_inline)) static inline void add_lines(const lc_scatter_t *scatter,
                                                            const lc_sparse_row_t *row,
                                                            double weight, int64_t first, int count)
{
    double *sum = scatter->sum, *last = sum + (scatter->order - 1) * scatter->order;
    double *lines[LINES_AT_ONCE], scaled[LINES_AT_ONCE];
    for (int a = 0; a < count; a++) {
        lines[a] = sum + row->indices[first + a] * scatter->order;
        scaled[a] = weight * row->values[first + a];
    }
    for (int64_t b = 0; b < first; b++) {
        const double value = row->values[b];
        for (int a = 0; a < count; a++)
            lines[a][row->indices[b]] += scaled[a] * value;
    }
    for (int a = 0; a < count; a++) {
        for (int b = 0; b <= a; b++)
            lines[a][row->indices[first + b]] += scaled[a] * row->values[first + b];
        last[row->indices[first + a]] += scaled[a];
    }
}

/* Each pair of entries is added once. It lands above the diagonal if its indices are unsorted. */
static void add_sparse_row(lc_scatter_t *scatter, int64_t index, double weight)
{
    const lc_sparse_row_t row = lc_view_sparse_row(scatter->view, index, scatter->row_buffer);
    if (row.count & 1)
        add_lines(scatter, &row, weight, 0, 1);
    if (row.count & 2)
        add_lines(scatter, &row, weight, row.count & 1, 2);
    for (int64_t first = row.count % LINES_AT_ONCE; first < row.count; first += LINES_AT_ONCE)
        add_lines(scatter, &row, weight, first, LINES_AT_ONCE);
    ((double *)scatter->sum)[scatter->order * scatter->order - 1] += weight;
}

void lc_scatter_add(lc_scatter_t *scatter, int64_t row, double weight)
{
    if (!scatter->tile) {
        add_sparse_row(scatter, row, weight);
        return;
    }
    if (scatter->pending > 0 && scatter->subtracts != (weight < 0))
        add_pending(scatter);
    scatter->subtracts = weight < 0;
    void *line = lc_element(scatter->tile, scatter->type, scatter->pending * scatter->order);
    const double root = sqrt(fabs(weight));
    lc_view_read_row(scatter->view, row, root, line, scatter->type);
    lc_set_real(line, scatter->type, scatter->order - 1, root);
    if (++scatter->pending == TILE_ROWS)
        add_pending(scatter);
}

void lc_scatter_clear(lc_scatter_t *scatter)
{
    scatter->pending = 0;
    memset(scatter->sum, 0,
           (size_t)(scatter->order * scatter->order) * lc_type_size(scatter->type));
}

void lc_scatter_finish(lc_scatter_t *scatter)
{
    const int64_t order = scatter->order;
    double *sum = scatter->sum;
    if (scatter->pending > 0)
        add_pending(scatter);
    for (int64_t i = 0; !scatter->tile && i < order; i++)
        for (int64_t j = i + 1; j < order; j++)
            if (sum[i * order + j] != 0) {
                sum[j * order + i] += sum[i * order + j];
                sum[i * order + j] = 0;
            }
}

void lc_scatter_read(const lc_scatter_t *scatter, double *out)
{
    const int64_t order = scatter->order;
    for (int64_t i = 0; i < order; i++)
        for (int64_t j = 0; j <= i; j++)
            out[i * order + j] += lc_real_at(scatter->sum, scatter->type, i * order + j);
}

typedef struct partition {
    lc_scatter_t scatter;
    double *products;      /* with the targets */
    double *tile_products; /* summed apart, which limits the rounding error */
} partition_t;

typedef struct scatter_job {
    const lc_context_t *context;
    const double *weights;
    lc_scatter_targets_t targets;
    int partition_count;
    partition_t partitions[LC_MAX_THREADS];
} scatter_job_t;

/* The tile still holds the `count` rows that were added last. */
static void add_target_products(const scatter_job_t *job, const partition_t *partition,
                                int64_t first, int64_t count)
{
    const lc_scatter_t *scatter = &partition->scatter;
    const int64_t size = scatter->order * job->targets.count;
    const lc_matrix_t tile = lc_dense_matrix(count, scatter->order, scatter->tile, LC_F64);
    LC_ZERO(partition->tile_products, size);
    lc_tile_accumulate(&tile, job->targets.values + first * job->targets.count, job->targets.count,
                       partition->tile_products);
    for (int64_t at = 0; at < size; at++)
        partition->products[at] += partition->tile_products[at];
}

static void scatter_partition(void *closure, int64_t index, int)
{
    const scatter_job_t *job = closure;
    partition_t partition = job->partitions[index];
    const lc_view_t *view = partition.scatter.view;
    const int64_t end = lc_view_part_start(view, job->partition_count, index + 1);
    for (int64_t first = lc_view_part_start(view, job->partition_count, index);
         first < end && !lc_is_cancelled(job->context); first += TILE_ROWS) {
        const int64_t count = lc_min(TILE_ROWS, end - first);
        for (int64_t i = first; i < first + count; i++) {
            if (i + 2L * LC_ROWS_AHEAD < end)
                lc_prefetch_row(&view->matrix, lc_view_source(view, i + 2L * LC_ROWS_AHEAD));
            lc_scatter_add(&partition.scatter, i, job->weights[i]);
        }
        if (job->targets.count > 0)
            add_target_products(job, &partition, first, count);
    }
    lc_scatter_finish(&partition.scatter);
}

static lc_status_t run_scatter_job(scatter_job_t *job, const lc_view_t *view, bool use_float32,
                                   double *out, lc_error_t **error)
{
    const lc_context_t *context = job->context;
    const int64_t product_count = (view->columns + 1) * job->targets.count;
    const double bytes = lc_scatter_bytes(view) + 2.0 * (double)product_count * sizeof(double);
    const int thread_count =
        lc_get_thread_count(context, (double)view->rows * lc_scatter_cost(view, use_float32));
    job->partition_count = (int)fmax(1, fmin(thread_count, context->available_bytes / bytes));
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    for (int i = 0; i < job->partition_count; i++) {
        lc_scatter_init(&job->partitions[i].scatter, view, use_float32, &arena);
        job->partitions[i].products = LC_NEW(&arena, double, product_count);
        job->partitions[i].tile_products = LC_NEW(&arena, double, product_count);
    }
    LC_TRY(lc_arena_check(&arena, error));
    lc_parallel_for(context, job->partition_count, job->partition_count, scatter_partition, job);
    for (int i = 0; i < job->partition_count; i++) {
        lc_scatter_read(&job->partitions[i].scatter, out);
        if (product_count > 0)
            lc_axpy(context, product_count, job->targets.products, 1, job->partitions[i].products);
    }
    if (view->global_shape.is_distributed)
        lc_allreduce_sum_lower(context, out, view->columns + 1);
    if (view->global_shape.is_distributed && product_count > 0)
        lc_allreduce_sum_array(context, job->targets.products, product_count);
    return LC_OK;
}

lc_status_t lc_scatter_all(const lc_view_t *view, const double *weights, bool narrow,
                           const lc_context_t *context, double *out, lc_error_t **error)
{
    return run_scatter_job(&(scatter_job_t){context, .weights = weights}, view, narrow, out, error);
}

lc_status_t lc_scatter_with_targets(const lc_view_t *view, const double *weights,
                                    lc_scatter_targets_t targets, const lc_context_t *context,
                                    double *out, lc_error_t **error)
{
    return run_scatter_job(&(scatter_job_t){context, weights, .targets = targets}, view, false, out,
                           error);
}
