#include "io/scratch.h"

#include "data/errno_status.h"
#include "runtime/text.h"

static lc_status_t check_scratch_errno(int code, const char *verb, lc_error_t **error)
{
    if (code == 0)
        return LC_OK;
    char action[400];
    lc_format(action, sizeof action, "%s a scratch file in %.300s (TMPDIR sets the directory)",
              verb, lc_get_temp_directory());
    return lc_check_errno(code, action, error);
}

lc_status_t lc_scratch_open(int *descriptor, lc_error_t **error)
{
    return check_scratch_errno(lc_file_create_scratch(descriptor), "create", error);
}

lc_status_t lc_scratch_write(int descriptor, int64_t offset, const void *bytes, int64_t size,
                             lc_error_t **error)
{
    return check_scratch_errno(lc_file_write_at(descriptor, offset, bytes, size), "write", error);
}

lc_status_t lc_scratch_read(int descriptor, int64_t offset, void *bytes, int64_t size,
                            lc_error_t **error)
{
    return check_scratch_errno(lc_file_read_at(descriptor, offset, bytes, size), "read", error);
}
