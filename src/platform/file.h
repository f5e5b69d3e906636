/* File descriptors. A function that returns `int` returns 0 or an errno value, and retries a system
 * call that a signal handler interrupts. Every descriptor is close-on-exec. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* `flags` and `mode` are those of open(2). On failure `*descriptor` is -1. */
[[nodiscard]] int lc_file_open(const char *path, int flags, mode_t mode, int *descriptor);
[[nodiscard]] int lc_file_open_for_reading(const char *path, int *descriptor);
[[nodiscard]] int lc_file_open_standard_input(int *descriptor);

/* Does nothing for a negative descriptor. */
int lc_file_close(int descriptor);

bool lc_file_exists(const char *path);

/* Sets `*size` to the size of a regular file, and to 0 for any other type. */
[[nodiscard]] int lc_file_get_size(int descriptor, int64_t *size);

/* Reads `capacity` bytes, or fewer at the end of the file, and sets `*size` to their count. */
[[nodiscard]] int lc_file_read(int descriptor, void *bytes, size_t capacity, size_t *size);
[[nodiscard]] int lc_file_write(int descriptor, const void *bytes, size_t size);

/* Transfer exactly `size` bytes at `offset`. Reading past the end gives EIO. */
[[nodiscard]] int lc_file_read_at(int descriptor, int64_t offset, void *bytes, int64_t size);
[[nodiscard]] int lc_file_write_at(int descriptor, int64_t offset, const void *bytes, int64_t size);

/* $TMPDIR, or else /var/tmp, because /tmp is often in memory. */
const char *lc_get_temp_directory(void);

/* Creates an unlinked file in that directory. On failure `*descriptor` is -1. */
[[nodiscard]] int lc_file_create_scratch(int *descriptor);
