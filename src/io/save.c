#include "io/save.h"

#include "data/errno_status.h"
#include "platform/file.h"
#include "platform/file_save.h"

lc_status_t lc_save_bytes(const char *path, const void *bytes, size_t size, lc_error_t **error)
{
    const int code = lc_file_save(path, bytes, size);
    const char *action = code == 0 || lc_file_exists(path) ? "write" : "create";
    return lc_error_add_context(lc_check_errno(code, action, error), error, path);
}
