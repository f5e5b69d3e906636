#include "linalg/gradient_pass.h"

#include "linalg/product.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "simd/simd.h"

struct lc_pass_partition {
    void *by_row;      /* a tile's scores, then its slopes, as the products want them */
    double *by_output; /* the same, as the link wants them */
    float *tile_sum;   /* single precision sums one tile, and never more */
    double *sum;       /* the first lane sums into the result instead */
    double value;
};

typedef struct job {
    const lc_gradient_pass_t *pass;
    const double *w;
    lc_loss_callback_fn callback;
    void *closure;
    double *out;
} pass_job_t;

/* Per score, a loss takes about as long as this much arithmetic. */
#define LINK_FLOPS 400.0

/* Fetching a value costs as much as multiplying it by this many outputs. */
#define FETCH_OUTPUTS 6.0

/* How much slower an operation of each form is than one of sgemm. */
static const double relative_cost[] = {[LC_FORM_F32] = 1, [LC_FORM_F64] = 2, [LC_FORM_SPARSE] = 6};

double lc_get_pass_cost(const lc_view_t *view, int64_t outputs)
{
    const double products = 4 * lc_view_row_length(view) * ((double)outputs + FETCH_OUTPUTS);
    return (double)lc_get_global_row_count(view) *
           (relative_cost[view->form] * products + LINK_FLOPS * (double)outputs);
}

lc_status_t lc_gradient_pass_init(lc_gradient_pass_t *pass, const lc_view_t *view, int64_t outputs,
                                  lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const int64_t tile_rows = lc_view_tile_rows(view, outputs),
                  size = (view->columns + 1) * outputs;
    const bool is_float32 = view->form == LC_FORM_F32;
    const double sum_bytes = (double)size * sizeof(double);
    const double partition_bytes = lc_tile_buffer_bytes(view, tile_rows) +
                                   (is_float32 ? sum_bytes : 0) +
                                   (double)(2 * tile_rows * outputs) * sizeof(double);
    LC_TRY(lc_reserve_memory(context, partition_bytes, "a pass over the rows", error));

    /* A further lane must save more than adding up its sum costs, and leave memory for others. */
    const double max_by_work =
        1 + lc_view_row_length(view) * (double)view->rows / (double)(view->columns + 1);
    const double max_by_memory = 1 + context->available_bytes / 4 / (partition_bytes + sum_bytes);
    const int partitions = (int)fmin(lc_get_thread_count(context, lc_get_pass_cost(view, outputs)),
                                     fmin(max_by_work, max_by_memory));
    context->available_bytes -= (partitions - 1) * (partition_bytes + sum_bytes);

    *pass = (lc_gradient_pass_t){.view = view,
                                 .context = context,
                                 .outputs = outputs,
                                 .tile_rows = tile_rows,
                                 .partition_count = partitions,
                                 .partitions = LC_NEW(arena, struct lc_pass_partition, partitions),
                                 .buffers = lc_tile_buffers(view, tile_rows, partitions, arena),
                                 .float32_w = is_float32 ? LC_NEW(arena, float, size) : nullptr};
    for (int i = 0; pass->partitions && i < partitions; i++)
        pass->partitions[i] = (struct lc_pass_partition){
            .by_row = LC_NEW(arena, double, tile_rows *outputs),
            .by_output = LC_NEW(arena, double, tile_rows *outputs),
            .tile_sum = is_float32 ? LC_NEW(arena, float, size) : nullptr,
            .sum = i > 0 ? LC_NEW(arena, double, size) : nullptr};
    return lc_arena_check(arena, error);
}

void lc_scores_by_output(const void *by_row, lc_type_t type, int64_t rows, int64_t outputs,
                         const double *intercepts, double *by_output)
{
    for (int64_t k = 0; k < outputs; k++) {
        const double intercept = intercepts[k];
        for (int64_t i = 0; i < rows; i++)
            by_output[k * rows + i] = lc_real_at(by_row, type, i * outputs + k) + intercept;
    }
}

void lc_slopes_by_row(const double *by_output, int64_t rows, int64_t outputs, double *sums,
                      void *by_row, lc_type_t type)
{
    /* A slope this small changes no sum, and as a denormal float it would slow the product. */
    const double negligible = type == LC_F32 ? 1e-24 : 0;
    for (int64_t k = 0; k < outputs; k++) {
        const double *slopes = by_output + k * rows;
        sums[k] += lc_sum(rows, slopes);
        for (int64_t i = 0; i < rows; i++)
            lc_set_real(by_row, type, i * outputs + k,
                        fabs(slopes[i]) < negligible ? 0 : slopes[i]);
    }
}

static void flush_tile_sum(float *restrict tile_sum, double *restrict sum, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        sum[i] += (double)tile_sum[i];
        tile_sum[i] = 0;
    }
}

/* Without w there are no scores, and without `out` no slopes. */
static double process_tile(const pass_job_t *job, const struct lc_pass_partition *partition,
                           const lc_matrix_t *tile, int64_t first, double *sum)
{
    const lc_gradient_pass_t *pass = job->pass;
    const int64_t outputs = pass->outputs, weights = pass->view->columns * outputs;
    double value = 0;
    if (job->w)
        lc_tile_multiply(tile, pass->float32_w ? (const void *)pass->float32_w : job->w, outputs,
                         partition->by_row);
    if (job->callback) {
        if (job->w)
            lc_scores_by_output(partition->by_row, tile->type, tile->rows, outputs,
                                job->w + weights, partition->by_output);
        value = job->callback(job->closure, first, tile->rows, partition->by_output);
        if (sum)
            lc_slopes_by_row(partition->by_output, tile->rows, outputs, sum + weights,
                             partition->by_row, tile->type);
    }
    if (sum)
        lc_tile_accumulate(tile, partition->by_row, outputs,
                           partition->tile_sum ? (void *)partition->tile_sum : sum);
    if (sum && partition->tile_sum)
        flush_tile_sum(partition->tile_sum, sum, weights);
    return value;
}

static void process_partition(void *closure, int64_t index, int worker)
{
    (void)worker;
    const pass_job_t *job = closure;
    const lc_gradient_pass_t *pass = job->pass;
    const lc_view_t *view = pass->view;
    struct lc_pass_partition *partition = &pass->partitions[index];
    double *sum = index == 0 || !job->out ? job->out : partition->sum, value = 0;
    if (sum)
        LC_ZERO(sum, (view->columns + 1) * pass->outputs);
    const int64_t end = lc_view_part_start(view, pass->partition_count, index + 1);
    for (int64_t first = lc_view_part_start(view, pass->partition_count, index);
         first < end && !lc_is_cancelled(pass->context); first += pass->tile_rows) {
        const lc_matrix_t tile =
            lc_view_tile(view, first, lc_min(pass->tile_rows, end - first), &pass->buffers[index]);
        value += process_tile(job, partition, &tile, first, sum);
    }
    partition->value = value;
}

double lc_run_gradient_pass(const lc_gradient_pass_t *pass, const double *w,
                            lc_loss_callback_fn callback, void *closure, double *out)
{
    const int64_t size = (pass->view->columns + 1) * pass->outputs;
    if (w && pass->float32_w)
        lc_simd()->convert(pass->float32_w, LC_F32, w, LC_F64, size, nullptr, nullptr, 1);
    pass_job_t job = {pass, w, callback, closure, out};
    lc_parallel_for(pass->context, pass->partition_count, pass->partition_count, process_partition,
                    &job);
    double value = pass->partitions[0].value;
    for (int i = 1; i < pass->partition_count; i++) {
        value += pass->partitions[i].value;
        if (out)
            lc_axpy(pass->context, size, out, 1, pass->partitions[i].sum);
    }
    if (!pass->view->global_shape.is_distributed)
        return value;
    if (out)
        lc_allreduce_sum_array(pass->context, out, size);
    return lc_allreduce_sum(pass->context, value);
}

typedef struct exchange {
    int64_t outputs;
    const double *from;
    double *to;
} exchange_t;

static double exchange_rows(void *closure, int64_t first, int64_t count, double *scores)
{
    const exchange_t *exchange_job = closure;
    for (int64_t i = 0; i < count; i++)
        for (int64_t k = 0; k < exchange_job->outputs; k++)
            if (exchange_job->from)
                scores[k * count + i] = exchange_job->from[(first + i) * exchange_job->outputs + k];
            else
                exchange_job->to[(first + i) * exchange_job->outputs + k] = scores[k * count + i];
    return 0;
}

void lc_multiply_transposed(const lc_gradient_pass_t *pass, const double *v, double *out)
{
    lc_run_gradient_pass(pass, nullptr, exchange_rows, &(exchange_t){pass->outputs, v, nullptr},
                         out);
}

void lc_compute_scores(const lc_gradient_pass_t *pass, const double *w, double *scores)
{
    lc_run_gradient_pass(pass, w, exchange_rows, &(exchange_t){pass->outputs, nullptr, scores},
                         nullptr);
}
