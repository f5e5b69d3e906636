/* The mapped file that holds a dataset's values. */
#pragma once

#include "platform/file_mapping.h"
#include "runtime/error.h"

/* Maps a file of `size` bytes. Call lc_file_unmap even on failure. */
lc_status_t lc_mapping_open(lc_mapping_t *mapping, int descriptor, int64_t size,
                            lc_error_t **error);

/* Fails if the file has been modified or truncated since it was mapped. Before a pass this prevents
 * SIGBUS, and after one it rejects a result that may mix two versions. Unlinking the file, or
 * renaming another over it, is not a modification. */
lc_status_t lc_mapping_check(const lc_mapping_t *mapping, lc_error_t **error);
