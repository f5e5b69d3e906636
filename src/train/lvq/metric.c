/* Where a learned metric starts, and the form in which it is kept. */
#include "linalg/eigen.h"
#include "linalg/product.h"
#include "linalg/vector.h"
#include "train/lvq/lvq.h"

/* A start of limited rank is found from this many rows, in this many rounds of subspace iteration.
 */
enum { SAMPLE_ROWS = 2000, TILE_ROWS = 64, ROUNDS = 3 };

/* One matrix of a metric, columns x rank, with its rows `stride` apart. */
typedef struct block {
    double *values;
    int64_t columns, rank, stride;
} block_t;

static block_t block_of(const lc_lvq_t *lvq, int64_t index)
{
    const lc_metric_t *metric = &lvq->codebook.metric;
    return (block_t){lvq->metric + index * metric->rank, lvq->codebook.columns, metric->rank,
                     lc_metric_width(metric)};
}

/* Turns the block's directions until they are orthogonal, the longest first, which leaves its
 * metric as it is. With `evens`, they are then given one length. The scratch has room for rank x
 * (rank + 3) values. An interruption leaves the block unchanged. */
static lc_status_t rotate(const lc_context_t *context, block_t block, bool evens, double *scratch,
                          lc_error_t **error)
{
    const lc_simd_t *simd = lc_simd();
    const int64_t rank = block.rank;
    double *turn = scratch, *values = turn + rank * rank, *errors = values + rank,
           *row = errors + rank;
    LC_ZERO(turn, rank * rank);
    for (const double *line = block.values; line < block.values + block.columns * block.stride;
         line += block.stride)
        simd->row_update(line, nullptr, rank, line, rank, turn);
    lc_eigen_problem_t problem = {rank, turn, values, .errors = errors};
    LC_TRY(lc_eigen_solve(context, &problem, error));
    for (int64_t j = 0; problem.is_complete && j < block.columns; j++) {
        simd->row_product(block.values + j * block.stride, nullptr, rank, turn, rank, row);
        for (int64_t r = 0; r < rank; r++)
            block.values[j * block.stride + rank - 1 - r] =
                !evens                  ? row[r]
                : values[r] > errors[r] ? row[r] / sqrt(values[r] * (double)rank)
                                        : 0;
    }
    return LC_OK;
}

static double *new_scratch(const lc_lvq_t *lvq, lc_arena_t *arena)
{
    return LC_NEW(arena, double, lvq->codebook.metric.rank *(lvq->codebook.metric.rank + 3));
}

lc_status_t lc_lvq_align_metric(const lc_lvq_t *lvq, lc_error_t **error)
{
    lc_arena_t arena = {0};
    double *scratch = new_scratch(lvq, &arena);
    lc_status_t status = lc_arena_check(&arena, error);
    for (int64_t m = 0; status == LC_OK && m < lvq->codebook.metric.count; m++)
        status = rotate(lvq->context, block_of(lvq, m), false, scratch, error);
    lc_arena_release(&arena);
    return status;
}

/* out = the covariance of the view's rows, times the block, up to a factor. */
static void multiply_by_covariance(const lc_view_t *view, block_t block,
                                   const lc_tile_buffer_t *buffer, double *scores, double *out)
{
    const int64_t rank = block.rank;
    double *mean = scores + view->rows * rank;
    LC_ZERO(out, block.columns * rank);
    LC_ZERO(mean, rank);
    for (int back = 0; back < 2; back++) {
        for (int64_t first = 0; first < view->rows; first += TILE_ROWS) {
            const lc_matrix_t tile =
                lc_view_tile(view, first, lc_min(TILE_ROWS, view->rows - first), buffer);
            if (back)
                lc_tile_accumulate(&tile, scores + first * rank, rank, out);
            else
                lc_tile_multiply(&tile, block.values, rank, scores + first * rank);
        }
        for (int64_t at = 0; !back && at < view->rows * rank; at++)
            mean[at % rank] += scores[at] / (double)view->rows;
        for (int64_t at = 0; !back && at < view->rows * rank; at++)
            scores[at] -= mean[at % rank];
    }
}

/* The leading principal directions keep as much of the Euclidean distances as any of that rank can.
 */
static lc_status_t find_directions(const lc_lvq_t *lvq, block_t *block, lc_arena_t *arena,
                                   lc_error_t **error)
{
    const int64_t size = block->columns * block->rank;
    lc_view_t view = lvq->view;
    view.form = view.form == LC_FORM_SPARSE ? LC_FORM_SPARSE : LC_FORM_F64;
    view.rows = lc_min(view.rows, SAMPLE_ROWS);
    int64_t *subset = LC_NEW(arena, int64_t, view.rows);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < view.rows; i++)
        subset[i] = lc_get_partition_offset(lvq->view.rows, view.rows, i);
    view.rows = lc_lvq_set_outliers_aside(lvq->view, subset, view.rows, arena);
    for (int64_t i = 0; i < view.rows; i++)
        subset[i] = lc_view_source(&lvq->view, subset[i]);
    view.subset = subset;
    const lc_tile_buffer_t *buffer = lc_tile_buffers(&view, TILE_ROWS, 1, arena);
    double *other = LC_NEW(arena, double, size),
           *scores = LC_NEW(arena, double, (view.rows + 1) * block->rank),
           *scratch = new_scratch(lvq, arena);
    LC_TRY(lc_arena_check(arena, error));
    lc_random_t random =
        lc_random_stream((uint64_t)lc_params_number(lvq->job->params, LC_OPTION_SEED), 2);
    for (int64_t at = 0; at < size; at++)
        block->values[at] = lc_random_unit(&random) - 0.5;
    for (int round = 0;
         round < ROUNDS && !lc_is_cancelled(lvq->context) && !lc_is_deadline_exceeded(lvq->context);
         round++) {
        multiply_by_covariance(&view, *block, buffer, scores, other);
        const double largest = lc_asum(size, other);
        if (!isnormal(largest))
            break;
        lc_set_scaled(lvq->context, size, block->values, 1 / largest, other);
        LC_TRY(rotate(lvq->context, *block, true, scratch, error));
    }
    return LC_OK;
}

static lc_status_t start_matrices(const lc_lvq_t *lvq, const bool *constant, lc_arena_t *arena,
                                  lc_error_t **error)
{
    const lc_metric_t *metric = &lvq->codebook.metric;
    const int64_t columns = lvq->codebook.columns, rank = metric->rank;
    block_t start = {LC_NEW(arena, double, columns *rank), columns, rank, rank};
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t j = 0; rank == columns && j < columns; j++)
        start.values[j * rank + j] = 1;
    if (rank < columns)
        LC_TRY(find_directions(lvq, &start, arena, error));
    for (int64_t j = 0; j < columns; j++)
        for (int64_t m = 0; !constant[j] && m < metric->count; m++)
            LC_COPY(lvq->metric + (j * metric->count + m) * rank, start.values + j * rank, rank);
    return LC_OK;
}

/* What keeps a column's part in the distances, when a metric moves from one model's scaling to
 * another's. */
static double rescaling(const lc_model_t *from, const lc_model_t *to, int64_t column)
{
    return (from->transform.scale ? from->transform.scale[column] : 1) /
           (to->transform.scale ? to->transform.scale[column] : 1);
}

/* A forerunner's metric is taken over if it has this shape. A column that it lacks starts with no
 * weight in a matrix. A relevance could not grow from zero, so it starts at the mean. */
lc_status_t lc_lvq_start_metric(lc_lvq_t *lvq, const bool *constant, lc_error_t **error)
{
    const lc_metric_t *metric = &lvq->codebook.metric;
    const lc_model_t *forerunner = lc_lvq_forerunner(lvq->job);
    const lc_codebook_t *before = forerunner ? &forerunner->prototypes.codebook : nullptr;
    const int64_t columns = lvq->codebook.columns,
                  width = metric->roots ? 1 : lc_metric_width(metric);
    const double *values = nullptr;
    if (before && before->metric.count == metric->count && before->metric.rank == metric->rank)
        values = metric->roots ? before->metric.roots : before->metric.omega;
    for (int64_t at = 0; values && at < before->columns * width; at++)
        lvq->metric[at] = values[at] * rescaling(forerunner, lvq->job->model, at / width);
    for (int64_t j = 0; metric->roots && j < columns; j++)
        if (!constant[j] && lvq->metric[j] < sqrt(DBL_MIN))
            lvq->metric[j] = 1 / sqrt((double)columns);
    if (metric->roots || values)
        return LC_OK;
    lc_arena_t arena = {0};
    const lc_status_t status = start_matrices(lvq, constant, &arena, error);
    lc_arena_release(&arena);
    return status;
}
