/* The fit runs in stages. Each ends at a deadline, is saved, and is the warm start of the next. The
 * file has a fingerprint of the options and the data, so that a fit overwrites neither an ordinary
 * model nor the progress of another fit. Only rank 0 accesses the file. */
#include "meta/checkpoint.h"

#include "data/fingerprint.h"
#include "io/model_file.h"
#include "platform/clock.h"
#include "platform/file.h"
#include "runtime/communicator.h"
#include "runtime/text.h"

/* Each stage recomputes its preconditioner. So a stage lasts as long as all earlier ones together,
 * from FIRST_STAGE_SECONDS up to `checkpoint_seconds`; at least MIN_STAGE_FRACTION of the elapsed
 * time; and twice as long as one that did not decrease the objective. */
static constexpr double FIRST_STAGE_SECONDS = 2;
static constexpr double MIN_STAGE_FRACTION = 0.1;

typedef struct checkpoint {
    const char *path;
    int64_t fingerprint;
    lc_model_t model; /* the latest one saved by this fit; empty if there is none */
} checkpoint_t;

static lc_status_t check_options(const lc_fit_input_t *fit_input, const lc_params_t *params,
                                 lc_error_t **error)
{
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(params->kind_name, &kind, error));
    if (!lc_kind_has(kind, LC_KIND_CAN_CHECKPOINT) || fit_input->initial_model ||
        fit_input->structure || !lc_params_is(params, LC_OPTION_NU, "none") ||
        lc_params_is(params, LC_OPTION_SOLVER, "sgd") ||
        lc_params_is(params, LC_OPTION_PROBABILITY, "true"))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "a checkpoint needs a kind with C or alpha, and none of nu, solver=sgd and "
                       "probability");
    return LC_OK;
}

/* The options that may differ between the runs of one fit. Several options share a name. */
static bool is_run_option(lc_option_id_t option)
{
    static const char *const names[] = {"time_limit", "max_iter",  "tol",
                                        "threads",    "memory_mb", "seed"};
    for (int i = 0; i < LC_COUNT(names); i++)
        if (strcmp(lc_option(option)->name, names[i]) == 0)
            return true;
    return false;
}

/* A number is hashed by value, since each interface spells it differently. */
static uint32_t hash_options(const lc_params_t *params)
{
    uint32_t hash = lc_hash_text(0, params->kind_name);
    for (const lc_option_id_t *option = params->options; *option != LC_OPTION_END; option++) {
        if (is_run_option(*option))
            continue;
        const char *value = lc_params_text(params, *option);
        char canonical[LC_NUMBER_SIZE];
        double number = 0;
        if (lc_parse_real(value, &number)) {
            lc_format_real(canonical, number);
            value = canonical;
        }
        hash = lc_hash_text(hash, value);
    }
    return hash;
}

static lc_status_t compute_fingerprint(const lc_dataset_t *dataset, const lc_params_t *params,
                                       const lc_context_t *context, int64_t *fingerprint,
                                       lc_error_t **error)
{
    uint32_t shard_hash = 0;
    LC_TRY(lc_dataset_compute_fingerprint(dataset, &shard_hash, error));
    const uint32_t data_hash = (uint32_t)(uint64_t)lc_allreduce_sum(context, shard_hash);
    *fingerprint = (int64_t)hash_options(params) << 31 ^ data_hash;
    return lc_check_cancellation(context, error);
}

/* The checkpoint of another fit that has finished holds no progress, and is discarded. */
static lc_status_t load_checkpoint(checkpoint_t *checkpoint, lc_error_t **error)
{
    int64_t fingerprint = LC_NO_FINGERPRINT;
    LC_TRY(lc_model_read_checkpoint(&checkpoint->model, &fingerprint, checkpoint->path, error));
    if (fingerprint == checkpoint->fingerprint)
        return LC_OK;
    if (fingerprint == LC_NO_FINGERPRINT)
        return LC_FAIL(
            error, LC_ERROR_ARGUMENT,
            "%.500s is a saved model, not a checkpoint, and would be overwritten; choose "
            "another path, and give this model as a warm start to continue from it",
            checkpoint->path);
    if (checkpoint->model.outcome.stop == LC_STOP_TIME_LIMIT)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "%.500s is the checkpoint of an unfinished fit with other data or options; "
                       "remove it, or choose another path",
                       checkpoint->path);
    lc_model_clear(&checkpoint->model);
    return LC_OK;
}

/* Copies rank 0's model, if it has one, to the other ranks. */
static lc_status_t broadcast_model(lc_model_t *model, const lc_context_t *context,
                                   lc_error_t **error)
{
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    const bool is_sender = lc_model_is_complete(model);
    int64_t size = is_sender ? (int64_t)lc_model_encoded_size(model) : 0;
    void *encoded = LC_NEW(&arena, char, size);
    LC_TRY(lc_arena_check(&arena, error));
    if (is_sender)
        lc_model_encode(model, encoded);
    const void *bytes = encoded;
    LC_TRY(lc_allgather(context, &bytes, &size, &arena, error));
    return is_sender || size == 0 ? LC_OK : lc_model_decode(model, bytes, (size_t)size, error);
}

static lc_status_t resume_fit(checkpoint_t *checkpoint, const lc_context_t *context,
                              lc_error_t **error)
{
    if (lc_get_rank(context) == 0 && lc_file_exists(checkpoint->path))
        LC_TRY(load_checkpoint(checkpoint, error));
    return lc_get_rank_count(context) > 1 ? broadcast_model(&checkpoint->model, context, error)
                                          : LC_OK;
}

/* The final model replaces any earlier stage, which marks the checkpoint as finished. */
static lc_status_t run_stages(lc_model_t *model, checkpoint_t *checkpoint,
                              const lc_fit_input_t *fit_input, lc_params_t params,
                              lc_context_t context, lc_error_t **error)
{
    lc_model_t *saved = &checkpoint->model;
    const double start = lc_get_monotonic_time();
    const double end = start + lc_params_number(&params, LC_OPTION_TIME_LIMIT);
    for (double seconds = fmin(FIRST_STAGE_SECONDS, params.checkpoint_seconds);;) {
        const bool is_resumed = lc_model_is_complete(saved);
        params.warm_start = is_resumed ? saved : params.warm_start;
        context.deadline = fmin(end, lc_get_monotonic_time() + seconds);
        LC_TRY(lc_fit_once(model, fit_input, &params, context, error));
        model->outcome.iterations += saved->outcome.iterations;
        const bool is_finished = model->outcome.stop != LC_STOP_TIME_LIMIT;
        if (lc_get_rank(&context) == 0 && (is_resumed || !is_finished))
            LC_TRY(
                lc_model_write_checkpoint(model, checkpoint->fingerprint, checkpoint->path, error));
        if (is_finished || lc_allreduce_or(&context, lc_get_monotonic_time() >= end))
            return LC_OK;
        seconds *= is_resumed && !(model->outcome.objective < saved->outcome.objective) ? 2 : 1;
        const double elapsed = lc_get_monotonic_time() - start;
        seconds = fmax(
            seconds, fmax(fmin(elapsed, params.checkpoint_seconds), MIN_STAGE_FRACTION * elapsed));
        lc_model_clear(saved);
        LC_SWAP(lc_model_t, *saved, *model);
    }
}

lc_status_t lc_fit_with_checkpoints(lc_model_t *model, const lc_fit_input_t *fit_input,
                                    const lc_params_t *params, lc_context_t context,
                                    lc_error_t **error)
{
    LC_TRY(check_options(fit_input, params, error));
    checkpoint_t checkpoint = {.path = params->checkpoint};
    LC_TRY(
        compute_fingerprint(fit_input->dataset, params, &context, &checkpoint.fingerprint, error));
    lc_status_t status = resume_fit(&checkpoint, &context, error);
    if (status == LC_OK)
        status = run_stages(model, &checkpoint, fit_input, *params, context, error);
    lc_model_clear(&checkpoint.model);
    return status;
}
