/* Error reporting: a function returns a status and, unless `error` is nullptr, stores a message. */
#pragma once

#include "runtime/common.h"

struct lc_error {
    lc_status_t status;
    char message[1020];
};

/* Stores a new error in *error, unless `error` is nullptr. */
void lc_error_set(lc_error_t **error, lc_status_t status, const char *format, ...) LC_PRINTF(3, 4);

/* Prepends "`prefix`: " to the message, and returns `status`. Does nothing for LC_OK, so it can
 * wrap a call. */
lc_status_t lc_error_add_context(lc_status_t status, lc_error_t **error, const char *prefix);

/* Stores a copy of `source` in *error, and returns its status. */
lc_status_t lc_error_copy(lc_error_t **error, const lc_error_t *source);

/* Whether the error is specific to one combination of options and data, so other fits may succeed.
 */
static inline bool lc_is_recoverable_error(lc_status_t status)
{
    return status == LC_ERROR_OPTION || status == LC_ERROR_DATA || status == LC_ERROR_RANGE;
}

/* Returns LC_ERROR_IO with the message "cannot `action`: " and the description of `errno`. */
lc_status_t lc_fail_system(lc_error_t **error, const char *action);

void lc_error_destroy(lc_error_t *error);

/* A macro, so that a static analyser can see the returned status. */
#define LC_FAIL(error, status, ...) (lc_error_set(error, status, __VA_ARGS__), (status))
#define LC_FAIL_MEMORY(error) LC_FAIL(error, LC_ERROR_MEMORY, "out of memory")

#define LC_TRY(call)                                                                               \
    do {                                                                                           \
        const lc_status_t status_ = (call);                                                        \
        if (status_ != LC_OK)                                                                      \
            return status_;                                                                        \
    } while (0)
