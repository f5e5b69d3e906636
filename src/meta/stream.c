/* The file is read once, into a batch store. So the classes, the columns and the scaling are those
 * of all rows before the first step is made, a sorted file is as good as a shuffled one, a pipe can
 * serve many epochs, and no text is parsed twice. A model that has made no step is then continued
 * with one batch after another, as parts of one fit. */
#include "meta/stream.h"

#include "data/census.h"
#include "data/class_options.h"
#include "fit/continue.h"
#include "linalg/blas.h"
#include "meta/batch_store.h"
#include "meta/dispatch.h"
#include "platform/clock.h"
#include "train/linear/solvers/sgd.h"
#include "train/lvq/lvq.h"
#include "train/perceptron/epochs.h"

enum {
    SAMPLED_ROWS = 2000, /* of each class, from which LVQ starts */
    LEARNER_VALUES = 12  /* the most that a learner keeps for a row, beside its scores */
};

/* A batch takes at most this fraction of the memory, and the learner's values for its rows another.
 */
#define BATCH_FRACTION 0.25

/* Each batch makes a new model, so it should be much larger than one. More gains nothing. */
#define DEFAULT_BATCH_BYTES (32 * LC_MEGABYTE)
#define MODELS_PER_BATCH 8.0

/* Of the progress, for reading the file. */
#define READING_FRACTION 0.3

typedef struct stream {
    const lc_params_t *params;
    const lc_model_t *initial_model;
    lc_context_t context;
    lc_online_method_t method;
    lc_batch_store_t store;
    double batch_bytes; /* the bytes for a batch */
    int64_t batches;
    double *factors; /* on the weights of each of the store's classes */

    lc_stream_state_t stream_state;
    lc_params_t batch_params; /* the options for one batch, which own nothing */
    lc_model_t *model;
    lc_solver_result_t outcome;
    lc_buffer_t objectives; /* of each epoch */
    lc_arena_t arena;
} stream_t;

/* What the options lack for a streamed fit, or nullptr. */
static const char *find_unmet_requirement(lc_online_method_t method, const lc_params_t *params)
{
    switch (method) {
    case LC_ONLINE_SGD:
        return lc_params_is(params, LC_OPTION_SOLVER, "sgd")
                   ? nullptr
                   : "solver=sgd; other solvers can map a NumPy array";
    case LC_ONLINE_PERCEPTRON:
        return lc_params_is(params, LC_OPTION_VARIANT, "voted") ||
                       !lc_params_is(params, LC_OPTION_PERCEPTRON_KERNEL, "linear")
                   ? "a perceptron that is neither voted nor has a kernel, since those keep rows"
                   : nullptr;
    case LC_ONLINE_LVQ:
        return lc_params_choice(params, LC_OPTION_RULE) >= LC_GLVQ
                   ? "one of Kohonen's rules: lvq1, olvq1, lvq2 or lvq3"
                   : nullptr;
    case LC_ONLINE_NONE:
        break;
    }
    return "a perceptron, lvq, or a kind with solver=sgd; others can map a NumPy array";
}

static lc_status_t check_learner(lc_online_method_t method, const lc_params_t *params,
                                 lc_error_t **error)
{
    const char *requirement = find_unmet_requirement(method, params);
    if (requirement)
        return LC_FAIL(error, LC_ERROR_OPTION, "a streamed fit needs %s", requirement);
    if (params->sum || params->checkpoint || lc_params_is(params, LC_OPTION_PROBABILITY, "true"))
        return LC_FAIL(error, LC_ERROR_OPTION, "a streamed fit cannot have %s",
                       params->sum          ? "workers"
                       : params->checkpoint ? "a checkpoint"
                                            : "probability=true");
    return LC_OK;
}

static const lc_model_t *get_latest_model(const stream_t *stream)
{
    return stream->model ? stream->model : stream->initial_model;
}

static lc_status_t fit_next_model(stream_t *stream, const lc_fit_input_t *fit_input,
                                  const lc_params_t *params, lc_context_t context,
                                  lc_error_t **error)
{
    lc_model_t *next = lc_model_create();
    const lc_status_t status =
        next ? lc_fit_within(next, fit_input, params, context, error) : LC_FAIL_MEMORY(error);
    lc_model_destroy(stream->model);
    stream->model = next;
    return status;
}

/* Rows that are all in the first chunk need no store, and get their model at once. */
static lc_status_t read_chunk(stream_t *stream, lc_reader_t *reader, lc_error_t **error)
{
    const double bytes = fmin(stream->batch_bytes, DEFAULT_BATCH_BYTES);
    const bool first = !reader->data.started;
    lc_dataset_t *chunk = nullptr;
    LC_TRY(lc_reader_batch(reader, (lc_quota_t){INT64_MAX, (int64_t)bytes}, &chunk, error));
    lc_status_t status = LC_OK;
    if (first && reader->data.ended)
        status =
            fit_next_model(stream, &(lc_fit_input_t){chunk, .initial_model = stream->initial_model},
                           stream->params, stream->context, error);
    else if (chunk)
        status = lc_batch_store_add(&stream->store, chunk, error);
    lc_dataset_destroy(chunk);
    return status;
}

static lc_status_t read_all(stream_t *stream, lc_reader_t *reader, lc_error_t **error)
{
    do {
        LC_TRY(read_chunk(stream, reader, error));
        if (stream->model)
            return LC_OK;
        lc_report_progress(&stream->context,
                           READING_FRACTION * lc_input_progress(&reader->data.input),
                           &stream->outcome);
        LC_TRY(lc_check_cancellation(&stream->context, error));
    } while (!reader->data.ended);
    return lc_batch_store_finish(&stream->store, error);
}

/* The least number of batches that have at most so many bytes, and fit the learner's memory. */
static int64_t count_batches(const stream_t *stream, double bytes)
{
    const lc_spool_t *spool = &stream->store.spool;
    const double values = (double)spool->rows * (stream->store.names.count + LEARNER_VALUES);
    return (int64_t)ceil(
        fmax((double)spool->size / bytes, values * sizeof(double) / stream->batch_bytes));
}

static void plan_batches(stream_t *stream)
{
    const lc_model_t *model = get_latest_model(stream);
    const double vectors =
        (double)lc_max(lc_decision_functions(&model->decision), model->prototypes.codebook.count);
    const double bytes = vectors * (double)stream->store.spool.shape.columns * sizeof(double);
    stream->batches = lc_batch_store_count_batches(
        &stream->store,
        count_batches(stream, fmin(stream->batch_bytes,
                                   fmax(DEFAULT_BATCH_BYTES, MODELS_PER_BATCH * bytes))));
}

/* The model that has made no step comes from a sample with every class. */
static lc_status_t create_initial_model(stream_t *stream, lc_error_t **error)
{
    lc_batch_store_t *store = &stream->store;
    const int64_t rows_per_class = stream->method == LC_ONLINE_LVQ ? SAMPLED_ROWS : 1;
    const int64_t max_rows =
        lc_divide_up(store->spool.rows, count_batches(stream, stream->batch_bytes));
    LC_TRY(lc_batch_store_load_sample(store, lc_min(max_rows, rows_per_class * store->names.count),
                                      error));
    int64_t *class_rows = LC_NEW(&stream->arena, int64_t, store->names.count);
    LC_TRY(lc_arena_check(&stream->arena, error));
    for (int32_t k = 0; k < store->names.count; k++)
        class_rows[store->class_indices[k]] = lc_batch_store_get_totals(store, k)->rows;
    const double rows = (double)store->spool.rows;
    const lc_stream_state_t empty_state = {rows, rows, rows, .epochs = 1, .class_rows = class_rows};
    lc_context_t context = stream->context;
    context.progress_scale = 0;
    LC_TRY(fit_next_model(stream,
                          &(lc_fit_input_t){&store->batch, .hints.stream_state = &empty_state},
                          stream->params, context, error));
    /* The rate of sgd must not follow the size of so few rows. */
    const lc_series_t squares = stream->model->history.squares;
    if (squares.count > 0)
        LC_ZERO(squares.values, squares.count);
    return LC_OK;
}

/* Class weights are folded into the rows', since `balanced` is a matter of all batches. A class
 * that the model lacks is left for the first batch to refuse. */
static lc_status_t compute_class_factors(stream_t *stream, lc_error_t **error)
{
    const lc_batch_store_t *store = &stream->store;
    const lc_classes_t *classes = &get_latest_model(stream)->decision.classes;
    double *totals = LC_NEW(&stream->arena, double, classes->count),
           *factors = LC_NEW(&stream->arena, double, classes->count);
    int32_t *class_indices = LC_NEW(&stream->arena, int32_t, store->names.count);
    stream->factors = LC_NEW(&stream->arena, double, store->names.count);
    LC_TRY(lc_arena_check(&stream->arena, error));
    for (int32_t k = 0; k < store->names.count; k++) {
        class_indices[k] = lc_classes_find(classes, lc_string_table_get(&store->names, k));
        if (class_indices[k] >= 0)
            totals[class_indices[k]] += lc_batch_store_get_totals(store, k)->weight;
    }
    LC_TRY(lc_class_factors(stream->params, classes, totals, factors, &stream->arena, error));
    lc_stream_state_t *stream_state = &stream->stream_state;
    for (int32_t k = 0; k < store->names.count; k++) {
        const double factor = class_indices[k] >= 0 ? factors[class_indices[k]] : 1;
        stream->factors[store->class_indices[k]] = factor;
        stream_state->own_rows +=
            factor > 0 ? (double)lc_batch_store_get_totals(store, k)->rows : 0;
        stream_state->weight += factor * lc_batch_store_get_totals(store, k)->weight;
    }
    stream_state->rows =
        stream_state->own_rows + (stream->initial_model ? stream->initial_model->history.rows : 0);
    stream_state->weight += stream->initial_model ? stream->initial_model->history.weight : 0;
    return stream_state->own_rows > 0 ? LC_OK
                                      : LC_FAIL(error, LC_ERROR_DATA, "every row has weight zero");
}

/* Replaces the sample's scaling by that of all rows. What the model has learnt so far is in the
 * data's own units. */
static lc_status_t scale_by_all_rows(stream_t *stream, lc_arena_t *arena, lc_error_t **error)
{
    const lc_dataset_t *batch = &stream->store.batch;
    lc_model_t *model = stream->model;
    lc_context_t context = stream->context;
    LC_TRY(lc_reserve_memory(&context,
                             (double)model->columns * (sizeof(lc_profile_t) + 4 * sizeof(double)),
                             "scaling", error));
    lc_census_t census = {model->columns, .profiles = LC_NEW(arena, lc_profile_t, model->columns)};
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t index = 0; index < stream->batches; index++) {
        LC_TRY(lc_batch_store_load_batch(&stream->store, 0, index, stream->batches, error));
        for (int64_t row = 0; row < batch->matrix.rows; row++)
            if (stream->factors[batch->labels.codes[row]] > 0)
                lc_census_add(&census, &batch->matrix, row, batch->weights[row]);
        LC_TRY(lc_check_cancellation(&context, error));
    }
    lc_transform_t transform;
    LC_TRY(lc_census_transform(&census, stream->params, &context, &transform, arena, error));
    LC_COPY(model->transform.shift, transform.shift, model->columns);
    LC_COPY(model->transform.scale, transform.scale, model->columns);
    return LC_OK;
}

static int64_t get_default_epochs(const stream_t *stream)
{
    if (stream->initial_model)
        return 1;
    if (stream->method == LC_ONLINE_PERCEPTRON)
        return lc_usual_epochs(stream->store.spool.rows);
    return stream->method == LC_ONLINE_LVQ ? LC_KOHONEN_EPOCHS : LC_SGD_EPOCHS;
}

static lc_status_t prepare_epochs(stream_t *stream, lc_error_t **error)
{
    LC_TRY(lc_reserve_memory(&stream->context, stream->batch_bytes, "a batch", error));
    if (!stream->initial_model)
        LC_TRY(create_initial_model(stream, error));
    plan_batches(stream);
    LC_TRY(compute_class_factors(stream, error));
    stream->stream_state.epochs =
        lc_params_number_or(stream->params, lc_params_find(stream->params, "max_iter"),
                            (double)get_default_epochs(stream));
    stream->batch_params = *stream->params;
    stream->batch_params.values[LC_OPTION_CLASS_WEIGHT] = nullptr;
    stream->batch_params.warm_start = nullptr;
    stream->batch_params.prototypes = nullptr;
    if (stream->initial_model || !stream->model->transform.scale)
        return LC_OK;
    lc_arena_t arena = {0};
    const lc_status_t status = scale_by_all_rows(stream, &arena, error);
    lc_arena_release(&arena);
    return status;
}

static lc_status_t train_on_batch(stream_t *stream, int64_t index, double *objective,
                                  lc_error_t **error)
{
    lc_dataset_t *batch = &stream->store.batch;
    lc_stream_state_t *stream_state = &stream->stream_state;
    LC_TRY(lc_batch_store_load_batch(&stream->store, stream->outcome.iterations, index,
                                     stream->batches, error));
    double rows = 0;
    for (int64_t i = 0; i < batch->matrix.rows; i++) {
        batch->weights[i] *= stream->factors[batch->labels.codes[i]];
        rows += batch->weights[i] > 0;
    }
    if (rows == 0)
        return LC_OK;
    const double progress_per_row =
        (1 - READING_FRACTION) / (stream_state->epochs * stream_state->own_rows);
    lc_context_t context = stream->context;
    context.progress_offset = fmin(1, READING_FRACTION + progress_per_row * stream_state->visited);
    context.progress_scale = fmin(1 - context.progress_offset, progress_per_row * rows);
    LC_TRY(fit_next_model(stream,
                          &(lc_fit_input_t){batch, .initial_model = get_latest_model(stream),
                                            .hints.stream_state = stream_state},
                          &stream->batch_params, context, error));
    stream_state->visited += rows;
    *objective += stream->model->outcome.objective;
    return LC_OK;
}

/* The objective is the sum of the batches'. */
static lc_status_t run_epoch(stream_t *stream, double *objective, lc_error_t **error)
{
    *objective = 0;
    for (int64_t index = 0; index < stream->batches; index++) {
        LC_TRY(train_on_batch(stream, index, objective, error));
        if (stream->stream_state.visited > 0 && lc_is_deadline_exceeded(&stream->context)) {
            stream->outcome.stop = LC_STOP_TIME_LIMIT;
            break;
        }
    }
    return LC_OK;
}

static lc_status_t run_epochs(stream_t *stream, lc_error_t **error)
{
    const lc_params_t *params = stream->params;
    const bool perceptron = stream->method == LC_ONLINE_PERCEPTRON;
    const bool sgd = stream->method == LC_ONLINE_SGD;
    lc_solver_result_t *outcome = &stream->outcome;
    stream->context.deadline =
        lc_get_monotonic_time() + lc_params_number(params, LC_OPTION_TIME_LIMIT);
    stream->stream_state.passes = 1;
    while (outcome->stop == LC_STOP_ITERATION_LIMIT &&
           (double)outcome->iterations < stream->stream_state.epochs) {
        double objective = 0;
        LC_TRY(run_epoch(stream, &objective, error));
        if (!lc_buffer_append(&stream->objectives, &objective, sizeof objective))
            return LC_FAIL_MEMORY(error);
        outcome->iterations++;
        outcome->objective = objective;
        if (perceptron && objective == 0 && outcome->stop != LC_STOP_TIME_LIMIT)
            outcome->stop = LC_STOP_CONVERGED;
    }
    /* Each batch's loss was that of other weights, so a pass with no steps finds the model's. */
    stream->stream_state.passes = 0;
    if (sgd && outcome->stop != LC_STOP_TIME_LIMIT)
        LC_TRY(run_epoch(stream, &outcome->objective, error));
    if (!perceptron && outcome->stop == LC_STOP_TIME_LIMIT)
        outcome->objective = NAN;
    else if (!perceptron && !sgd) /* as in memory, Kohonen's rules are done after their epochs */
        outcome->stop = LC_STOP_CONVERGED;
    return LC_OK;
}

/* The last batch's model becomes that of the whole fit. */
static lc_status_t finish_model(stream_t *stream, lc_error_t **error)
{
    lc_model_t *model = stream->model;
    model->outcome = stream->outcome;
    if (stream->method == LC_ONLINE_PERCEPTRON)
        model->history.mistakes = lc_series_new(model, stream->outcome.iterations,
                                                (const double *)stream->objectives.bytes);
    LC_TRY(lc_arena_check(&model->arena, error));
    lc_params_release(&model->params);
    return lc_params_copy(&model->params, stream->params, error);
}

/* A batch knows nothing of the epochs, so while the store has rows, reports those of the whole fit.
 */
static int32_t forward_progress(void *user, double fraction, int64_t iteration, double objective,
                                double gap)
{
    const stream_t *stream = user;
    const lc_params_t *params = stream->params;
    if (stream->store.spool.rows == 0)
        return params->progress(params->user, fraction, iteration, objective, gap);
    return params->progress(params->user, fraction, stream->outcome.iterations,
                            stream->outcome.objective, NAN);
}

static lc_status_t fit_stream(stream_t *stream, lc_reader_t *reader, lc_error_t **error)
{
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(stream->params->kind_name, &kind, error));
    stream->method = kind->online_method;
    LC_TRY(check_learner(stream->method, stream->params, error));
    if (stream->initial_model)
        LC_TRY(lc_check_continuation(stream->initial_model, stream->params, error));
    LC_TRY(read_all(stream, reader, error));
    if (stream->model)
        return LC_OK;
    LC_TRY(prepare_epochs(stream, error));
    LC_TRY(run_epochs(stream, error));
    LC_TRY(finish_model(stream, error));
    lc_report_progress(&stream->context, 1, &stream->outcome);
    return lc_check_cancellation(&stream->context, error);
}

lc_status_t lc_fit_reader(lc_model_t **model, const lc_model_t *initial_model, lc_reader_t *reader,
                          const lc_params_t *params, lc_error_t **error)
{
    const uint64_t seed = (uint64_t)lc_params_number(params, LC_OPTION_SEED);
    lc_call_state_t call;
    stream_t stream = {
        params, initial_model, lc_fit_context_begin(&call, params),
        .store = {lc_params_is(params, LC_OPTION_SHUFFLE, "true"), .random = {lc_mix(seed)}},
        .outcome = {.stop = LC_STOP_ITERATION_LIMIT, .objective = NAN, .gap = NAN}};
    stream.batch_bytes = BATCH_FRACTION * stream.context.available_bytes;
    call.progress = params->progress ? forward_progress : nullptr;
    call.user = &stream;
    const lc_status_t status = fit_stream(&stream, reader, error);
    if (status == LC_OK)
        *model = stream.model;
    else
        lc_model_destroy(stream.model);
    lc_batch_store_deinit(&stream.store);
    lc_buffer_release(&stream.objectives);
    lc_arena_release(&stream.arena);
    lc_blas_context_end(&stream.context);
    return status;
}
