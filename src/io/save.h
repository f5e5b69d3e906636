/* The one way in which the library writes a file. platform/file_save.h describes the method. */
#pragma once

#include "runtime/error.h"

/* The error message starts with `path`. */
lc_status_t lc_save_bytes(const char *path, const void *bytes, size_t size, lc_error_t **error);
