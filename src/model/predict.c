#include "model/predict.h"

#include "linalg/blas.h"
#include "model/expansion.h"
#include "simd/simd.h"

/* Scratch memory for a few rows comes from the stack. */
enum { STACK_BYTES = 64 * 1024 };

/* Starting a thread costs as much as this many wake-ups of one that is running. */
#define THREAD_START_COST 8.0

typedef struct worker {
    void *scratch;
    double *margins, *scores;
} worker_t;

typedef struct prediction {
    const lc_model_t *model;
    const lc_request_t *request;
    const lc_context_t *context; /* nullptr unless this is part of a longer call */
    lc_view_t view;
    int64_t tile_rows, functions, width;
    worker_t *workers;
    atomic_bool overflowed, callback_failed;
} prediction_t;

int64_t lc_output_width(const lc_model_t *model, lc_output_t output)
{
    if (output == LC_OUTPUT_MARGINS || (output == LC_OUTPUT_DISTANCES && lc_model_margins(model)))
        return lc_decision_functions(&model->decision);
    return output > LC_OUTPUT_DISTANCES && lc_model_get_predictor(model)->own_width
               ? lc_model_get_predictor(model)->own_width(model, output)
               : lc_decision_width(&model->decision, output);
}

int64_t lc_column_offset(const lc_model_t *model, lc_numbering_t numbering)
{
    return numbering.guessed && model->numbering.open ? numbering.base - model->numbering.base : 0;
}

static void divide_by_norms(const prediction_t *job, int64_t count, double *margins)
{
    const double *widths = lc_model_margins(job->model);
    for (int64_t i = 0; i < count; i++, margins += job->functions)
        for (int64_t k = 0; k < job->functions; k++)
            margins[k] = margins[k] == 0 ? 0 : margins[k] * widths[k];
}

static void predict_tile(void *closure, int64_t tile, int worker_index)
{
    prediction_t *job = closure;
    const lc_model_t *model = job->model;
    const worker_t *worker = &job->workers[worker_index];
    const lc_output_t output = job->request->output;
    const int64_t first = tile * job->tile_rows,
                  count = lc_min(job->tile_rows, job->view.rows - first);
    double *out = job->request->out + first * job->width;
    double *margins = worker->margins ? worker->margins : out;

    if (output > LC_OUTPUT_DISTANCES) {
        lc_model_get_predictor(model)->own_output(model, output, first, count, worker->scratch,
                                                  out);
        if (!lc_simd()->all_finite(out, LC_F64, count * job->width))
            job->overflowed = true;
    } else if (job->callback_failed ||
               !lc_model_get_predictor(model)->margins(model, &job->view, first, count,
                                                       worker->scratch, margins))
        job->callback_failed = true;
    else if (!lc_simd()->all_finite(margins, LC_F64, count * job->functions))
        job->overflowed = true;
    else if (output == LC_OUTPUT_DISTANCES)
        divide_by_norms(job, count, margins);
    else if (output != LC_OUTPUT_MARGINS)
        lc_decide(&model->decision, output, count, margins, worker->scores, out);
}

static bool open_workers(prediction_t *job, int count, lc_arena_t *arena)
{
    const lc_model_t *model = job->model;
    const lc_output_t output = job->request->output;
    for (int i = 0; i < count; i++) {
        worker_t *worker = &job->workers[i];
        *worker = (worker_t){
            lc_model_get_predictor(model)->open(model, &job->view, job->tile_rows, arena), nullptr,
            nullptr};
        if (output >= LC_OUTPUT_MARGINS)
            continue;
        const int64_t margins = job->tile_rows * job->functions;
        worker->margins = LC_NEW(arena, double, margins + lc_decision_scratch(&model->decision));
        worker->scores = worker->margins ? worker->margins + margins : nullptr;
    }
    return !arena->failed;
}

static lc_status_t predict_tiles(prediction_t *job, const lc_context_t *context, double row_flops,
                                 lc_arena_t *arena, lc_error_t **error)
{
    const int64_t tile_count = lc_divide_up(job->view.rows, job->tile_rows);
    const double flops = row_flops * (double)job->view.rows / THREAD_START_COST;
    const int thread_count = (int)lc_min(lc_get_thread_count(context, flops), tile_count);
    if (!open_workers(job, thread_count, arena))
        return LC_FAIL_MEMORY(error);
    if (job->model->predictor_type == LC_PREDICTOR_EXPANSION)
        for (int i = 0; i < thread_count; i++)
            lc_expansion_set_context(job->workers[i].scratch, context);
    lc_parallel_for(context, thread_count, tile_count, predict_tile, job);
    return lc_check_cancellation(context, error);
}

/* Uses the context of the enclosing call, or else a new one with the thread's cancel flag. */
static lc_status_t predict_batch(prediction_t *job, double row_flops, lc_arena_t *arena,
                                 lc_error_t **error)
{
    LC_TRY(lc_blas_reserve(error));
    if (job->context)
        return predict_tiles(job, job->context, row_flops, arena, error);
    const int thread_count = job->view.rows > job->tile_rows ? job->request->threads : 1;
    lc_call_state_t call;
    lc_context_t context = lc_blas_context_begin(&call, thread_count, INFINITY);
    lc_context_use_thread_cancel(&context);
    const lc_status_t status = predict_tiles(job, &context, row_flops, arena, error);
    lc_blas_context_end(&context);
    return status;
}

/* One row needs neither threads nor BLAS, and so no context. */
static lc_status_t predict_single_row(prediction_t *job, lc_arena_t *arena, lc_error_t **error)
{
    if (!open_workers(job, 1, arena))
        return LC_FAIL_MEMORY(error);
    predict_tile(job, 0, 0);
    return LC_OK;
}

static lc_status_t reject_output(const lc_model_t *model, lc_output_t output, lc_error_t **error)
{
    if (output == LC_OUTPUT_PROBABILITIES && model->decision.classes.count > 0 &&
        lc_params_has(&model->params, LC_OPTION_PROBABILITY))
        return LC_FAIL(
            error, LC_ERROR_ARGUMENT,
            "this %s%s model does not give probabilities: train it with probability=true",
            model->decision.scheme == LC_SCHEME_OVO ? "one-vs-one " : "", model->params.kind_name);
    static const char *const names[] = {"predictions", "scores",      "probabilities",
                                        "margins",     "distances",   "confidences",
                                        "winners",     "a projection"};
    if (output < 0 || output >= LC_COUNT(names))
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "%d is not an output", output);
    return LC_FAIL(error, LC_ERROR_ARGUMENT, "this %s model does not give %s",
                   model->params.kind_name, names[output]);
}

lc_status_t lc_check_capacity(const void *out, int64_t capacity, int64_t rows, int64_t width,
                              lc_error_t **error)
{
    const int64_t room = out ? capacity : 0;
    if ((double)room < (double)rows * (double)width)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the output has room for %" PRId64 " values, but needs %" PRId64
                       " x %" PRId64,
                       room, rows, width);
    return LC_OK;
}

static lc_status_t check_request(const prediction_t *job, bool any_width, lc_error_t **error)
{
    const lc_request_t *request = job->request;
    const lc_matrix_t *matrix = &job->view.matrix;
    if (job->width == 0)
        return reject_output(job->model, request->output, error);
    const lc_kernel_t *kernel = &job->model->expansion.kernel;
    if (kernel->type == LC_KERNEL_CALLBACK && !kernel->callback)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "this model's kernel is a callback, which is not saved: set it again "
                       "after loading");
    if (request->threads < 0)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the number of threads is negative");
    if (!any_width && matrix->columns != job->model->columns)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the rows have %" PRId64 " columns, but the model was trained on %" PRId64,
                       matrix->columns, job->model->columns);
    return lc_check_capacity(request->out, request->capacity, job->view.rows, job->width, error);
}

/* The fast path for one row and a linear model, which takes less time than planning. Returns false
 * if the general path must handle the row, or report its error. */
static bool try_predict_linear_row(const lc_model_t *model, const lc_matrix_t *matrix,
                                   const lc_request_t *request)
{
    enum { FEW = 128, SCRATCH = 4 * FEW };
    const bool plain =
        matrix->type == LC_F64 &&
        (matrix->layout == LC_SPARSE ? matrix->index_type == LC_I32 : matrix->layout == LC_BY_ROW);
    const int64_t functions = lc_decision_functions(&model->decision),
                  width = lc_decision_width(&model->decision, request->output);
    if (!plain || !lc_model_has_weights(model) || matrix->columns != model->columns ||
        functions > FEW || lc_decision_scratch(&model->decision) > SCRATCH || width == 0 ||
        width > request->capacity || !request->out || request->threads < 0)
        return false;
    double margins[FEW], scratch[SCRATCH], check = 0;
    const lc_row_t row = lc_tile_row(matrix, 0);
    lc_simd()->row_product(row.values, row.indices, row.count, model->linear.weights, functions,
                           margins);
    for (int64_t k = 0; k < functions; k++) {
        margins[k] += model->linear.weights[model->columns * functions + k];
        check += margins[k];
    }
    if (!isfinite(check))
        return false;
    lc_decide(&model->decision, request->output, 1, margins, scratch, request->out);
    return true;
}

static lc_status_t predict_view(const lc_model_t *model, lc_view_t view, bool any_width,
                                const lc_request_t *request, const lc_context_t *context,
                                lc_error_t **error)
{
    worker_t workers[LC_MAX_THREADS];
    prediction_t job = {.model = model,
                        .request = request,
                        .context = context,
                        .view = view,
                        .functions = lc_decision_functions(&model->decision),
                        .width = lc_output_width(model, request->output),
                        .workers = workers};
    LC_TRY(check_request(&job, any_width, error));
    job.view.columns = model->columns;
    double row_flops = 0;
    job.tile_rows = lc_model_get_predictor(model)->plan(model, &job.view, &row_flops);

    char stack[STACK_BYTES];
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {.initial_buffer = stack,
                                                           .initial_buffer_size = sizeof stack};
    if (view.rows > 1)
        LC_TRY(predict_batch(&job, row_flops, &arena, error));
    else if (view.rows == 1)
        LC_TRY(predict_single_row(&job, &arena, error));
    if (job.callback_failed)
        return LC_FAIL(error, LC_ERROR_CALLBACK, "the kernel callback failed");
    if (!job.overflowed)
        return LC_OK;
    LC_TRY(lc_matrix_check_values(&view.matrix, error));
    return LC_FAIL(error, LC_ERROR_RANGE,
                   "a score overflowed: the rows' values are too large for this model");
}

lc_status_t lc_predict_matrix(const lc_model_t *model, const lc_matrix_t *matrix,
                              lc_numbering_t numbering, const lc_request_t *request,
                              lc_error_t **error)
{
    if (matrix->rows == 1 && !numbering.open && try_predict_linear_row(model, matrix, request))
        return LC_OK;
    lc_view_t view = lc_view_of(matrix);
    view.index_offset = lc_column_offset(model, numbering);
    return predict_view(model, view, numbering.open, request, nullptr, error);
}

lc_status_t lc_predict_rows(const lc_model_t *model, const lc_matrix_t *matrix, lc_rows_t rows,
                            lc_output_t output, const lc_context_t *context, double *out,
                            lc_error_t **error)
{
    lc_view_t view = lc_view_of(matrix);
    view.subset = rows.list;
    view.rows = rows.count;
    LC_TRY(predict_view(model, view, false, &(lc_request_t){output, 0, out, INT64_MAX}, context,
                        error));
    return lc_check_cancellation(context, error);
}
