#include "model/apply.h"

#include "model/chain.h"

/* Sequences are scored in batches of about this many values, which stay in cache. */
enum { BATCH_SCORES = 1 << 18 };

typedef struct tagger {
    const lc_model_t *model;
    const lc_dataset_t *dataset;
    const lc_tagging_t *tagging;
    lc_matrix_t rows;
    int32_t *ranks; /* each class's place among the trained ones, or -1 */
    lc_detour_t *ranking;
    lc_arena_t arena;
} tagger_t;

static lc_status_t pin_rows(const tagger_t *tagger, int64_t first, const lc_trellis_t *trellis,
                            lc_error_t **error)
{
    for (int64_t i = 0; i < trellis->length; i++) {
        const int32_t pin = tagger->tagging->pins[first + i];
        if (pin == -1)
            continue;
        if (pin < 0 || pin >= tagger->model->decision.classes.count || tagger->ranks[pin] < 0)
            return LC_FAIL(error, LC_ERROR_ARGUMENT,
                           "row %" PRId64
                           " is pinned to %d, which is not a class that the model was trained on",
                           first + i, pin);
        for (int32_t label = 0; label < trellis->labels; label++)
            if (label != tagger->ranks[pin])
                trellis->scores[i * trellis->labels + label] = -INFINITY;
    }
    return LC_OK;
}

static lc_status_t tag_sequence(const tagger_t *tagger, int64_t index, double *scores,
                                lc_error_t **error)
{
    LC_TRY(lc_check_thread_cancellation(error));
    const lc_tagging_t *tagging = tagger->tagging;
    const lc_decision_t *decision = &tagger->model->decision;
    const int64_t *start = tagger->dataset->sequence_starts + index;
    lc_trellis_t trellis = {tagger->model->transitions, decision->trained_count,
                            .length = start[1] - start[0]};
    trellis.scores = scores;
    int32_t *labels = tagging->labels + start[0] * tagging->paths;
    if (tagging->pins)
        LC_TRY(pin_rows(tagger, start[0], &trellis, error));
    for (int32_t rank = 0; trellis.length == 0 && rank < tagging->paths; rank++)
        tagger->ranking[rank].score = rank == 0 ? 0 : -INFINITY;
    if (trellis.length > 0)
        lc_best_paths(&trellis, tagging->paths, labels, tagger->ranking);
    if (!isfinite(tagger->ranking[0].score))
        return LC_FAIL(error, LC_ERROR_RANGE, "the score of sequence %" PRId64 " overflowed",
                       index);
    for (int64_t i = 0; i < trellis.length * tagging->paths; i++)
        labels[i] = labels[i] < 0 ? -1 : decision->trained[labels[i]];
    for (int32_t rank = 0; tagging->scores && rank < tagging->paths; rank++)
        tagging->scores[index * tagging->paths + rank] = tagger->ranking[rank].score;
    return LC_OK;
}

static lc_status_t tag_batches(tagger_t *tagger, lc_error_t **error)
{
    const lc_dataset_t *dataset = tagger->dataset;
    const int64_t *starts = dataset->sequence_starts,
                  labels = tagger->model->decision.trained_count;
    int64_t room = lc_min(dataset->matrix.rows, BATCH_SCORES / labels);
    for (int64_t i = 0; i < dataset->sequences; i++)
        room = lc_max(room, starts[i + 1] - starts[i]);
    const lc_request_t request = {LC_OUTPUT_MARGINS, tagger->tagging->threads,
                                  LC_NEW(&tagger->arena, double, room *labels), room * labels};
    LC_TRY(lc_arena_check(&tagger->arena, error));
    for (int64_t first = 0, end = 0; first < dataset->sequences; first = end) {
        while (end < dataset->sequences && starts[end + 1] - starts[first] <= room)
            end++;
        const lc_matrix_t batch =
            lc_matrix_slice(&tagger->rows, starts[first], starts[end] - starts[first]);
        LC_TRY(lc_predict_matrix(tagger->model, &batch, dataset->numbering, &request, error));
        for (int64_t i = first; i < end; i++)
            LC_TRY(
                tag_sequence(tagger, i, request.out + (starts[i] - starts[first]) * labels, error));
    }
    return LC_OK;
}

static lc_status_t tag(tagger_t *tagger, lc_error_t **error)
{
    const lc_decision_t *decision = &tagger->model->decision;
    LC_TRY(lc_attributes_match(&tagger->model->attributes, &tagger->dataset->attributes,
                               &tagger->rows, &tagger->arena, error));
    tagger->ranks = LC_NEW(&tagger->arena, int32_t, decision->classes.count);
    tagger->ranking = LC_NEW(&tagger->arena, lc_detour_t, tagger->tagging->paths);
    LC_TRY(lc_arena_check(&tagger->arena, error));
    for (int32_t k = 0, rank = 0; k < decision->classes.count; k++)
        tagger->ranks[k] =
            rank < decision->trained_count && decision->trained[rank] == k ? rank++ : -1;
    return tag_batches(tagger, error);
}

lc_status_t lc_apply_tagger(const lc_model_t *model, const lc_dataset_t *dataset,
                            const lc_tagging_t *tagging, lc_error_t **error)
{
    if (!lc_model_is_tagger(model))
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "this %s model is not a tagger",
                       model->params.kind_name);
    if (tagging->paths < 1 || tagging->paths > LC_MAX_PATHS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the number of paths must be from 1 to %d, not %d",
                       LC_MAX_PATHS, tagging->paths);
    LC_TRY(lc_dataset_require_sequences(dataset, error));
    LC_TRY(lc_dataset_require_schema(dataset, model->schema, error));
    LC_TRY(lc_check_capacity(tagging->labels, tagging->capacity, dataset->matrix.rows,
                             tagging->paths, error));
    tagger_t tagger = {model, dataset, tagging, .rows = dataset->matrix};
    const lc_status_t status = tag(&tagger, error);
    lc_arena_release(&tagger.arena);
    return status;
}

static lc_status_t apply(const lc_model_t *model, const lc_dataset_t *dataset,
                         const lc_request_t *request, lc_arena_t *arena, lc_error_t **error)
{
    lc_matrix_t rows = dataset->matrix;
    LC_TRY(lc_dataset_require_schema(dataset, model->schema, error));
    if (!lc_model_is_tagger(model) || request->output != LC_OUTPUT_PREDICTION) {
        LC_TRY(lc_attributes_match(&model->attributes, &dataset->attributes, &rows, arena, error));
        return lc_predict_matrix(model, &rows, dataset->numbering, request, error);
    }
    LC_TRY(lc_check_capacity(request->out, request->capacity, rows.rows, 1, error));
    const lc_tagging_t tagging = {.paths = 1,
                                  .threads = request->threads,
                                  .labels = LC_NEW(arena, int32_t, rows.rows),
                                  .capacity = rows.rows};
    LC_TRY(lc_arena_check(arena, error));
    LC_TRY(lc_apply_tagger(model, dataset, &tagging, error));
    for (int64_t i = 0; i < rows.rows; i++)
        request->out[i] = tagging.labels[i];
    return LC_OK;
}

lc_status_t lc_apply_model(const lc_model_t *model, const lc_dataset_t *dataset,
                           const lc_request_t *request, lc_error_t **error)
{
    LC_TRY(lc_mapping_check(&dataset->mapping, error));
    lc_arena_t arena = {0};
    const lc_status_t status = apply(model, dataset, request, &arena, error);
    lc_arena_release(&arena);
    return status == LC_OK ? lc_mapping_check(&dataset->mapping, error) : status;
}
