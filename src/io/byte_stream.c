/* zlib's gzread is not used: it ignores whatever follows the last valid member, and fails on EINTR.
 */
#include "io/byte_stream.h"

#include "data/errno_status.h"
#include "platform/file.h"

#include <stdlib.h>
#include <zlib.h>

static constexpr unsigned char GZIP_SIGNATURE[] = {0x1f, 0x8b};
static constexpr int GZIP_WINDOW_BITS = 16 + MAX_WBITS;

typedef struct lc_inflater {
    z_stream zlib;
    bool is_between_members;
    int64_t member_offset; /* of the current member in the file */
    unsigned char buffer[64 * 1024];
} inflater_t;

static lc_status_t read_file(lc_byte_stream_t *stream, unsigned char *bytes, size_t capacity,
                             size_t *size, lc_error_t **error)
{
    *size = 0;
    if (stream->is_at_eof)
        return LC_OK;
    LC_TRY(lc_check_errno(lc_file_read(stream->descriptor, bytes, capacity, size), "read", error));
    stream->file_offset += (int64_t)*size;
    stream->is_at_eof = *size < capacity;
    return LC_OK;
}

/* Reads the file's bytes as they are stored, starting with the signature. */
static lc_status_t read_stored(lc_byte_stream_t *stream, unsigned char *bytes, size_t capacity,
                               size_t *size, lc_error_t **error)
{
    const size_t prefix_size = stream->signature_size;
    memcpy(bytes, stream->signature, prefix_size);
    stream->signature_size = 0;
    LC_TRY(read_file(stream, bytes + prefix_size, capacity - prefix_size, size, error));
    *size += prefix_size;
    return LC_OK;
}

static lc_status_t create_inflater(lc_byte_stream_t *stream, lc_error_t **error)
{
    stream->inflater = calloc(1, sizeof *stream->inflater);
    return stream->inflater && inflateInit2(&stream->inflater->zlib, GZIP_WINDOW_BITS) == Z_OK
               ? LC_OK
               : LC_FAIL_MEMORY(error);
}

lc_status_t lc_byte_stream_open(lc_byte_stream_t *stream, const char *path, lc_error_t **error)
{
    *stream = (lc_byte_stream_t){};
    const bool is_standard_input = strcmp(path, "-") == 0;
    LC_TRY(lc_check_errno(is_standard_input ? lc_file_open_standard_input(&stream->descriptor)
                                            : lc_file_open_for_reading(path, &stream->descriptor),
                          "open", error));
    stream->is_open = true;
    if (!is_standard_input)
        LC_TRY(lc_check_errno(lc_file_get_size(stream->descriptor, &stream->file_size), "examine",
                              error));
    LC_TRY(read_file(stream, stream->signature, sizeof stream->signature, &stream->signature_size,
                     error));
    return memcmp(stream->signature, GZIP_SIGNATURE, sizeof GZIP_SIGNATURE) == 0
               ? create_inflater(stream, error)
               : LC_OK;
}

void lc_byte_stream_close(lc_byte_stream_t *stream)
{
    if (stream->inflater)
        inflateEnd(&stream->inflater->zlib);
    free(stream->inflater);
    if (stream->is_open)
        lc_file_close(stream->descriptor);
}

/* Skips the zero padding that block devices and archivers add, and starts any member after it. */
static lc_status_t start_next_member(lc_byte_stream_t *stream, lc_error_t **error)
{
    inflater_t *inflater = stream->inflater;
    z_stream *zlib = &inflater->zlib;
    for (; zlib->avail_in > 0 && *zlib->next_in == 0; zlib->avail_in--)
        zlib->next_in++;
    if (zlib->avail_in == 0)
        return LC_OK;
    inflater->member_offset = stream->file_offset - zlib->avail_in;
    if (*zlib->next_in != GZIP_SIGNATURE[0])
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the gzip stream is followed at byte %" PRId64
                       " by data that is uncompressed or damaged",
                       inflater->member_offset);
    inflater->is_between_members = false;
    inflateReset(zlib);
    return LC_OK;
}

static lc_status_t inflate_member(inflater_t *inflater, lc_error_t **error)
{
    const int code = inflate(&inflater->zlib, Z_NO_FLUSH);
    inflater->is_between_members = code == Z_STREAM_END;
    if (code == Z_OK || code == Z_STREAM_END)
        return LC_OK;
    if (code == Z_MEM_ERROR)
        return LC_FAIL_MEMORY(error);
    return LC_FAIL(error, LC_ERROR_FORMAT, "the gzip stream is %s in the member at byte %" PRId64,
                   code == Z_BUF_ERROR ? "cut short" : "damaged", inflater->member_offset);
}

static lc_status_t read_compressed(lc_byte_stream_t *stream, unsigned char *bytes, size_t capacity,
                                   size_t *size, lc_error_t **error)
{
    inflater_t *inflater = stream->inflater;
    z_stream *zlib = &inflater->zlib;
    zlib->next_out = bytes;
    zlib->avail_out = (uInt)capacity;
    while (zlib->avail_out > 0) {
        if (zlib->avail_in == 0) {
            size_t count = 0;
            LC_TRY(read_stored(stream, inflater->buffer, sizeof inflater->buffer, &count, error));
            zlib->next_in = inflater->buffer;
            zlib->avail_in = (uInt)count;
        }
        if (inflater->is_between_members && zlib->avail_in == 0)
            break;
        LC_TRY(inflater->is_between_members ? start_next_member(stream, error)
                                            : inflate_member(inflater, error));
    }
    *size = capacity - zlib->avail_out;
    return LC_OK;
}

lc_status_t lc_byte_stream_read(lc_byte_stream_t *stream, void *bytes, size_t capacity,
                                size_t *size, lc_error_t **error)
{
    return stream->inflater ? read_compressed(stream, bytes, capacity, size, error)
                            : read_stored(stream, bytes, capacity, size, error);
}
