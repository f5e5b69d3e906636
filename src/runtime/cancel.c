#include "runtime/cancel.h"

#include "platform/clock.h"

static constexpr double POLL_INTERVAL_SECONDS = 0.1;

static thread_local lc_cancel_t *thread_cancel;
static thread_local double next_poll_time;

static void schedule_poll(void)
{
    next_poll_time = lc_get_monotonic_time() + POLL_INTERVAL_SECONDS;
}

lc_cancel_t *lc_set_thread_cancel(lc_cancel_t *cancel)
{
    lc_cancel_t *previous = thread_cancel;
    thread_cancel = cancel;
    if (cancel && cancel->poll)
        schedule_poll();
    return previous;
}

const lc_cancel_t *lc_get_thread_cancel(void)
{
    return thread_cancel;
}

bool lc_is_thread_cancelled(void)
{
    lc_cancel_t *cancel = thread_cancel;
    if (!cancel)
        return false;
    if (cancel->poll && !cancel->requested && lc_get_monotonic_time() >= next_poll_time) {
        schedule_poll();
        if (cancel->poll(cancel->poll_user_data) != 0)
            cancel->requested = true;
    }
    return cancel->requested;
}

lc_status_t lc_check_thread_cancellation(lc_error_t **error)
{
    return lc_is_thread_cancelled() ? LC_FAIL(error, LC_ERROR_CANCELLED, "cancelled") : LC_OK;
}
