/* Writes a whole file without changing anything about its path but the contents. */
#pragma once

#include <stddef.h>

/* Follows symbolic links, including dangling ones. The method depends on the destination:
 *
 * - A descriptor, such as /dev/stdout or /dev/fd/3, is written at its offset. A device or a FIFO is
 *   opened and written.
 * - A regular file is replaced atomically by one with the same owner, group and mode.
 * - A regular file that a rename cannot reproduce is overwritten in place: one with several hard
 *   links, an ACL or an owner that the process cannot assign, a mount point, or one in a read-only
 *   directory.
 *
 * Returns 0 or an errno value. */
[[nodiscard]] int lc_file_save(const char *path, const void *bytes, size_t size);
