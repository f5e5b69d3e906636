#include "train/linear/solvers/sgd.h"

#include "linalg/gradient_pass.h"
#include "linalg/product.h"
#include "linalg/vector.h"

/* The penalty shrinks all weights at every step. That is kept as one factor beside them, so that a
 * step on sparse rows costs only their entries. It is multiplied in when it gets this small. */
static constexpr double MIN_SCALE_FACTOR = 1e-6;

/* Minibatches between looks at the clock. */
static constexpr int BATCHES_PER_POLL = 16;

/* A continued fit does not know the size of its data set. Its schedule counts at least this many
 * times batch_size^2 rows as one epoch, so that small batches do not make the rate decay early.
 * The square makes the asymptotic step per row, and so the noise, independent of batch_size. */
static constexpr double MIN_EPOCH_FACTOR = 40;

lc_status_t lc_sgd_init(lc_sgd_t *sgd, const lc_risk_t *risk, int64_t batch_size,
                        lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const int64_t rows = risk->view->rows, size = lc_min(batch_size, rows),
                  scores = size * risk->output_count;
    *sgd = (lc_sgd_t){.risk = risk,
                      .context = context,
                      .batch_size = size,
                      .requested_batch_size = batch_size,
                      .rows_per_step = (double)size,
                      .random = lc_random_stream(risk->seed, 0),
                      .batch = *risk,
                      .batch_view = *risk->view};
    sgd->batch_view.subset = sgd->subset = LC_NEW(arena, int64_t, size);
    LC_TRY(lc_arena_check(arena, error));
    LC_TRY(lc_reserve_memory(context,
                             lc_tile_buffer_bytes(&sgd->batch_view, size) +
                                 (double)(rows + 3 * (size + scores)) * sizeof(double),
                             "this batch_size", error));
    sgd->order = LC_NEW(arena, int64_t, rows);
    sgd->batch.view = &sgd->batch_view;
    sgd->batch.targets = sgd->targets = LC_NEW(arena, double, size);
    sgd->batch.weights = sgd->weights = LC_NEW(arena, double, size);
    sgd->batch.curvature = LC_NEW(arena, double, scores);
    sgd->by_row = LC_NEW(arena, double, scores);
    sgd->by_output = LC_NEW(arena, double, scores);
    sgd->sums = LC_NEW(arena, double, risk->output_count);
    sgd->buffer = lc_tile_buffers(&sgd->batch_view, size, 1, arena);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < rows; i++)
        sgd->order[i] = i;
    return LC_OK;
}

void lc_sgd_resume(lc_sgd_t *sgd, const lc_job_t *job, int64_t function)
{
    const double total_rows = job->model->history.rows;
    const double batch_rows = (double)sgd->risk->view->rows;
    const double batch_size = (double)sgd->requested_batch_size;
    /* An epoch of a streamed fit covers all of its batches. */
    const double epoch_rows = job->hints.stream_state
                                  ? total_rows * batch_rows / (double)job->sample.view.rows
                                  : fmax(batch_rows, MIN_EPOCH_FACTOR * batch_size * batch_size);
    sgd->elapsed_epochs = job->initial_model->history.steps.values[function] / epoch_rows;
    sgd->rows_per_step = fmin(batch_size, total_rows);
}

static lc_matrix_t load_batch(lc_sgd_t *sgd, int64_t first)
{
    const lc_risk_t *risk = sgd->risk;
    const int64_t count = lc_min(sgd->batch_size, risk->view->rows - first);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = sgd->order[first + i];
        sgd->subset[i] = lc_view_source(risk->view, row);
        sgd->targets[i] = risk->targets[row];
        sgd->weights[i] = risk->weights[row];
    }
    sgd->batch_view = *risk->view;
    sgd->batch_view.subset = sgd->subset;
    sgd->batch_view.rows = count;
    return lc_view_tile(&sgd->batch_view, 0, count, sgd->buffer);
}

void lc_run_sgd_epoch(lc_sgd_t *sgd, double rate, double *w)
{
    const lc_risk_t *risk = sgd->risk;
    const lc_context_t *context = sgd->context;
    const int64_t rows = risk->view->rows, output_count = risk->output_count,
                  weights = risk->view->columns * output_count;
    /* A short last batch takes a short step, so that every row counts the same. */
    const double row_rate = rate / sgd->rows_per_step;
    double *intercepts = w + weights, factor = 1;

    lc_random_shuffle(&sgd->random, sgd->order, rows);
    for (int64_t first = 0, step = 1; first < rows; first += sgd->batch_size, step++) {
        const lc_matrix_t tile = load_batch(sgd, first);
        const int64_t scores = tile.rows * output_count;
        lc_tile_multiply(&tile, w, output_count, sgd->by_row);
        lc_set_scaled(context, scores, sgd->by_row, factor, sgd->by_row);
        lc_scores_by_output(sgd->by_row, LC_F64, tile.rows, output_count, intercepts,
                            sgd->by_output);
        lc_evaluate_loss_gradient(&sgd->batch, 0, tile.rows, sgd->by_output);
        LC_ZERO(sgd->sums, output_count);
        lc_slopes_by_row(sgd->by_output, tile.rows, output_count, sgd->sums, sgd->by_row, LC_F64);

        factor *= 1 - row_rate * risk->l2_weight * (double)tile.rows / (double)rows;
        if (fabs(factor) < MIN_SCALE_FACTOR) {
            lc_set_scaled(context, weights, w, factor, w);
            factor = 1;
        }
        lc_set_scaled(context, scores, sgd->by_row, -row_rate / factor, sgd->by_row);
        lc_tile_accumulate(&tile, sgd->by_row, output_count, w);
        if (risk->has_intercept)
            lc_axpy(context, output_count, intercepts, -row_rate, sgd->sums);
        if (step % BATCHES_PER_POLL == 0 && (lc_is_interrupted(context)))
            break;
    }
    lc_set_scaled(context, weights, w, factor, w);
}
