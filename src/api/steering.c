/* Callbacks, cancel flags, borrowed handles and workers. */
#include "api/check.h"
#include "runtime/communicator.h"
#include "runtime/params.h"

#include <stdlib.h>

static constexpr double DEFAULT_CHECKPOINT_SECONDS = 60;

void lc_params_set_progress(lc_params_t *params, lc_progress_fn progress, void *user)
{
    if (params) {
        params->progress = progress;
        params->user = user;
    }
}

void lc_params_set_progress_interval(lc_params_t *params, double seconds)
{
    if (params)
        params->progress_interval = fmax(0, seconds);
}

void lc_params_set_kernel(lc_params_t *params, lc_kernel_fn kernel, void *user)
{
    if (params) {
        params->kernel = kernel;
        params->kernel_user = user;
    }
}

void lc_params_borrow_prototypes(lc_params_t *params, const lc_dataset_t *prototypes)
{
    if (params)
        params->prototypes = prototypes;
}

void lc_params_borrow_warm_start(lc_params_t *params, const lc_model_t *model)
{
    if (params)
        params->warm_start = model;
}

void lc_params_borrow_checkpoint(lc_params_t *params, const char *path, double seconds)
{
    if (params) {
        params->checkpoint = path;
        params->checkpoint_seconds = seconds > 0 ? seconds : DEFAULT_CHECKPOINT_SECONDS;
    }
}

static lc_status_t check_rank(int32_t rank, int32_t size, lc_error_t **error)
{
    if (rank < 0 || rank >= size || size > LC_MAX_RANKS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "there is no worker %d of %d: expected 0 <= rank < size <= %d", rank, size,
                       LC_MAX_RANKS);
    return LC_OK;
}

lc_status_t lc_workers_abort(int32_t rank, int32_t size, lc_sum_fn sum, void *user,
                             lc_status_t status, const char *message, lc_error_t **error)
{
    LC_REQUIRE(sum);
    LC_REQUIRE(message);
    LC_TRY(check_rank(rank, size, error));
    if (status == LC_OK)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "status is LC_OK; expected an error status");
    return lc_communicator_abort(&(lc_communicator_t){rank, size, sum, .user = user}, status,
                                 message, error);
}

lc_status_t lc_params_set_workers(lc_params_t *params, int32_t rank, int32_t size, lc_sum_fn sum,
                                  void *user, lc_error_t **error)
{
    LC_REQUIRE(params);
    if (sum)
        LC_TRY(check_rank(rank, size, error));
    params->sum = sum;
    params->sum_user = user;
    params->rank = rank;
    params->rank_count = size;
    return LC_OK;
}

void lc_params_borrow_cancel(lc_params_t *params, const lc_cancel_t *cancel)
{
    if (params)
        params->cancel = cancel;
}

lc_status_t lc_cancel_new(lc_cancel_t **cancel, lc_error_t **error)
{
    LC_REQUIRE_RESULT(cancel);
    *cancel = calloc(1, sizeof **cancel);
    return *cancel ? LC_OK : LC_FAIL_MEMORY(error);
}

void lc_cancel_request(lc_cancel_t *cancel)
{
    if (cancel)
        cancel->requested = true;
}

lc_cancel_t *lc_cancel_bind(lc_cancel_t *cancel)
{
    return lc_set_thread_cancel(cancel);
}

void lc_cancel_set_poll(lc_cancel_t *cancel, lc_poll_fn poll, void *user)
{
    if (cancel) {
        cancel->poll = poll;
        cancel->poll_user_data = user;
    }
}

void lc_cancel_free(lc_cancel_t *cancel)
{
    free(cancel);
}
