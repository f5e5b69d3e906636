/* An unlinked temporary file for data that does not fit in memory. Errors name its directory. */
#pragma once

#include "platform/file.h"
#include "runtime/error.h"

/* Close `*descriptor` with lc_file_close. */
lc_status_t lc_scratch_open(int *descriptor, lc_error_t **error);

lc_status_t lc_scratch_write(int descriptor, int64_t offset, const void *bytes, int64_t size,
                             lc_error_t **error);
lc_status_t lc_scratch_read(int descriptor, int64_t offset, void *bytes, int64_t size,
                            lc_error_t **error);
