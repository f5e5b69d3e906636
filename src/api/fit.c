/* Fitting. */
#include "api/handle.h"
#include "linalg/blas.h"
#include "meta/dispatch.h"
#include "meta/stream.h"
#include "runtime/communicator.h"

/* Fails before the fit has started, and so must notify any other workers. */
static lc_status_t abort_fit(const lc_params_t *params, lc_status_t status, const char *message,
                             lc_error_t **error)
{
    if (!params || !params->sum)
        return LC_FAIL(error, status, "%s", message);
    lc_communicator_t communicator = {params->rank, params->rank_count, params->sum,
                                      .user = params->sum_user};
    return lc_communicator_abort(&communicator, status, message, error);
}

static lc_status_t fit(lc_fit_input_t fit_input, const lc_params_t *params, lc_model_t **model,
                       lc_error_t **error)
{
    /* A thread's first malloc can reserve 64 MB, so concurrent fits wait here until OpenBLAS has
     * its buffer. lc_fit_model reports a failure. */
    (void)lc_blas_reserve(nullptr);
    if (lc_start_model(model, nullptr) != LC_OK)
        return abort_fit(params, LC_ERROR_MEMORY, "out of memory", error);
    return lc_deliver_model(lc_fit_model(*model, &fit_input, params, error), model);
}

lc_status_t lc_fit(const lc_dataset_t *dataset, const lc_params_t *params, lc_model_t **model,
                   lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    if (!dataset)
        return abort_fit(params, LC_ERROR_ARGUMENT, "lc_fit: `dataset` is NULL", error);
    LC_REQUIRE(params);
    return fit((lc_fit_input_t){.dataset = dataset}, params, model, error);
}

lc_status_t lc_fit_continue(const lc_model_t *initial_model, const lc_dataset_t *batch,
                            const lc_params_t *params, lc_model_t **model, lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(initial_model);
    LC_REQUIRE(batch);
    return fit((lc_fit_input_t){batch, .initial_model = initial_model},
               params ? params : &initial_model->params, model, error);
}

lc_status_t lc_fit_stream(const lc_model_t *initial_model, lc_reader_t *reader,
                          const lc_params_t *params, lc_model_t **model, lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(reader);
    LC_REQUIRE(params || initial_model);
    return lc_fit_reader(model, initial_model, reader, params ? params : &initial_model->params,
                         error);
}

lc_status_t lc_fit_structured(const lc_model_t *initial_model, int64_t examples, int64_t features,
                              lc_decode_fn decode, lc_describe_fn describe, void *user,
                              const lc_params_t *params, lc_model_t **model, lc_error_t **error)
{
    LC_REQUIRE_RESULT(model);
    LC_REQUIRE(decode);
    LC_REQUIRE(describe);
    LC_REQUIRE(params);
    const lc_structure_t structure = {examples, features, decode, describe, user};
    return fit((lc_fit_input_t){.structure = &structure, .initial_model = initial_model}, params,
               model, error);
}

void lc_features_add(lc_features_t *features, int64_t index, double value)
{
    if (features)
        lc_features_take(features, index, value);
}
