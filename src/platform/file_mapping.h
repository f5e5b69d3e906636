/* A read-only memory mapping of a file. A function that returns `int` returns 0 or an errno value.
 */
#pragma once

#include <stddef.h>
#include <time.h>

/* A zeroed one maps nothing. */
typedef struct lc_mapping {
    unsigned char *bytes;
    size_t size;
    int descriptor;
    struct timespec modification_time;
} lc_mapping_t;

/* Maps `size` bytes, and keeps a duplicate of `descriptor`. Call lc_file_unmap even on failure. */
[[nodiscard]] int lc_file_map(lc_mapping_t *mapping, int descriptor, size_t size);
void lc_file_unmap(lc_mapping_t *mapping);

/* Sets `*is_modified` if the file's size or modification time differs from the mapping's. */
[[nodiscard]] int lc_file_detect_modification(const lc_mapping_t *mapping, bool *is_modified);
