/* Cancel flags, and the flag that lc_cancel_bind has bound to the current thread. */
#pragma once

#include "runtime/error.h"

#include <stdatomic.h>

struct lc_cancel {
    atomic_bool requested;
    lc_poll_fn poll; /* may be nullptr */
    void *poll_user_data;
};

/* Binds `cancel`, which may be nullptr, and returns the flag that it replaces. */
lc_cancel_t *lc_set_thread_cancel(lc_cancel_t *cancel);
const lc_cancel_t *lc_get_thread_cancel(void);

/* Whether the bound flag is set. Calls its poll function first if the poll interval has elapsed. */
bool lc_is_thread_cancelled(void);

/* Returns LC_ERROR_CANCELLED if lc_is_thread_cancelled. */
[[nodiscard]] lc_status_t lc_check_thread_cancellation(lc_error_t **error);
