#include "data/mapping.h"

#include "data/errno_status.h"

lc_status_t lc_mapping_open(lc_mapping_t *mapping, int descriptor, int64_t size, lc_error_t **error)
{
    LC_TRY(lc_check_errno(lc_file_map(mapping, descriptor, (size_t)size),
                          "map the array into the address space", error));
    return lc_mapping_check(mapping, error);
}

lc_status_t lc_mapping_check(const lc_mapping_t *mapping, lc_error_t **error)
{
    if (!mapping->bytes)
        return LC_OK;
    bool is_modified = false;
    LC_TRY(lc_check_errno(lc_file_detect_modification(mapping, &is_modified),
                          "examine the mapped array", error));
    if (is_modified)
        return LC_FAIL(error, LC_ERROR_IO,
                       "the array's file changed while it was mapped; mmap=false reads a copy");
    return LC_OK;
}
