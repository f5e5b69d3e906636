#include "meta/dispatch.h"

#include "linalg/blas.h"
#include "meta/calibrate.h"
#include "meta/checkpoint.h"
#include "runtime/communicator.h"

lc_status_t lc_fit_within(lc_model_t *model, const lc_fit_input_t *fit_input,
                          const lc_params_t *params, lc_context_t context, lc_error_t **error)
{
    return lc_params_is(params, LC_OPTION_PROBABILITY, "true")
               ? lc_fit_calibrated(model, fit_input, params, context, error)
               : lc_fit_once(model, fit_input, params, context, error);
}

static lc_status_t fit_with_any_checkpoints(lc_model_t *model, const lc_fit_input_t *fit_input,
                                            const lc_params_t *params, lc_context_t context,
                                            lc_error_t **error)
{
    return params->checkpoint ? lc_fit_with_checkpoints(model, fit_input, params, context, error)
                              : lc_fit_within(model, fit_input, params, context, error);
}

static lc_status_t fit_distributed(lc_model_t *model, const lc_fit_input_t *fit_input,
                                   const lc_params_t *params, lc_context_t context,
                                   lc_error_t **error)
{
    lc_communicator_t communicator = {params->rank, params->rank_count, params->sum,
                                      .user = params->sum_user};
    context.call->communicator = &communicator;
    lc_error_t *own = nullptr;
    lc_status_t status =
        fit_input->structure || lc_params_is(params, LC_OPTION_PROBABILITY, "true")
            ? LC_FAIL(&own, LC_ERROR_OPTION, "across workers, %s cannot be used",
                      fit_input->structure ? "callbacks for a structure" : "probability=true")
            : fit_with_any_checkpoints(model, fit_input, params, context, &own);
    status = lc_communicator_finalize(&context, status == LC_OK ? nullptr : own, error);
    lc_error_destroy(own);
    context.call->communicator = nullptr;
    return status;
}

lc_status_t lc_fit_model(lc_model_t *model, const lc_fit_input_t *fit_input,
                         const lc_params_t *given, lc_error_t **error)
{
    const lc_model_t *initial_model = fit_input->initial_model;
    lc_params_t params = *given;
    if (initial_model && !params.kernel) {
        params.kernel = initial_model->expansion.kernel.callback;
        params.kernel_user = initial_model->expansion.kernel.user;
    }
    lc_call_state_t call;
    lc_context_t context = lc_fit_context_begin(&call, &params);
    const lc_status_t status =
        params.sum ? fit_distributed(model, fit_input, &params, context, error)
                   : fit_with_any_checkpoints(model, fit_input, &params, context, error);
    lc_blas_context_end(&context);
    return status;
}
