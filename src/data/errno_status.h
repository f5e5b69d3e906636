/* Converts the errno values that platform/ returns to statuses. */
#pragma once

#include "runtime/error.h"

#include <errno.h>

/* Returns LC_OK if `code` is 0, and otherwise fails with "cannot ACTION: CAUSE". */
[[nodiscard]] static inline lc_status_t lc_check_errno(int code, const char *action,
                                                       lc_error_t **error)
{
    if (code == 0)
        return LC_OK;
    errno = code;
    return lc_fail_system(error, action);
}
