/* The bytes of a file or of standard input, decompressed if they are gzip. */
#pragma once

#include "runtime/error.h"

typedef struct lc_byte_stream {
    bool is_open;
    int descriptor;
    int64_t file_size;   /* of a regular file that was opened by path; otherwise 0 */
    int64_t file_offset; /* the bytes that have been read from `descriptor` */
    bool is_at_eof;      /* of `descriptor` */

    unsigned char signature[2];   /* the first bytes, which identify gzip */
    size_t signature_size;        /* those that have not been delivered */
    struct lc_inflater *inflater; /* nullptr unless the file is gzip */
} lc_byte_stream_t;

/* The path "-" is standard input. Close `stream` even on failure. */
lc_status_t lc_byte_stream_open(lc_byte_stream_t *stream, const char *path, lc_error_t **error);
void lc_byte_stream_close(lc_byte_stream_t *stream);

/* Reads `capacity` bytes, or fewer at the end, and sets `*size` to their count. `capacity` is below
 * 4 GiB, and at least 2 in the first call. */
lc_status_t lc_byte_stream_read(lc_byte_stream_t *stream, void *bytes, size_t capacity,
                                size_t *size, lc_error_t **error);
