/* The frame of a model file: its magic, version and checksum. */
#include "io/model_file.h"

#include "io/input.h"
#include "io/save.h"
#include "io/sections.h"

#include <stdlib.h>
#include <zlib.h>

/* As in PNG, these bytes reveal a transfer that changed line ends or dropped the high bit. */
#define MAGIC "\x89LCM\r\n\x1a\n"

enum { MAGIC_SIZE = 8, FORMAT_VERSION = 2, CHECKSUM_SIZE = 8 };

static int64_t checksum(const unsigned char *bytes, size_t size)
{
    return (int64_t)crc32_z(0, bytes, size);
}

/* The last section, which only a checkpoint has. Returns the fingerprint. */
static int64_t serialize_fingerprint(lc_archive_t *archive, int64_t fingerprint)
{
    if (!lc_has_section(archive, "CKPT", fingerprint != LC_NO_FINGERPRINT))
        return LC_NO_FINGERPRINT;
    const size_t section = lc_archive_open_section(archive, "CKPT");
    fingerprint = lc_archive_integer(archive, fingerprint, 0, INT64_MAX);
    lc_archive_close_section(archive, section);
    return fingerprint;
}

static size_t encode(const lc_model_t *model, int64_t fingerprint, unsigned char *bytes)
{
    lc_model_t copy = *model;
    lc_archive_t archive = {0};
    archive.target = bytes;
    lc_archive_array(&archive, MAGIC, MAGIC_SIZE, 1);
    lc_archive_integer(&archive, FORMAT_VERSION, 1, FORMAT_VERSION);
    lc_transfer_sections(&archive, &copy, nullptr);
    serialize_fingerprint(&archive, fingerprint);
    lc_archive_integer(&archive, bytes ? checksum(bytes, archive.position) : 0, 0, UINT32_MAX);
    return archive.position;
}

size_t lc_model_encoded_size(const lc_model_t *model)
{
    return encode(model, LC_NO_FINGERPRINT, nullptr);
}

void lc_model_encode(const lc_model_t *model, void *bytes)
{
    encode(model, LC_NO_FINGERPRINT, bytes);
}

static lc_status_t check_frame(lc_archive_t *archive, lc_error_t **error)
{
    const size_t size = archive->end;
    if (size < MAGIC_SIZE || memcmp(archive->source, MAGIC, MAGIC_SIZE) != 0)
        return LC_FAIL(error, LC_ERROR_FORMAT, "this is not a linclass model");
    lc_archive_t trailer = *archive;
    trailer.position = archive->end = size - CHECKSUM_SIZE;
    if (archive->end < MAGIC_SIZE ||
        lc_archive_integer(&trailer, 0, -1, UINT32_MAX) != checksum(archive->source, archive->end))
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the model is damaged or cut short: its checksum does not match");
    archive->position = MAGIC_SIZE;
    const int64_t version = lc_archive_integer(archive, 0, 1, INT64_MAX);
    if (version > FORMAT_VERSION)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the model has format version %" PRId64
                       ", which needs a newer linclass; this one reads up to %d",
                       version, FORMAT_VERSION);
    return LC_OK;
}

static lc_status_t decode(lc_model_t *model, const void *bytes, size_t size, int64_t *fingerprint,
                          lc_error_t **error)
{
    lc_archive_t archive = {.source = bytes, .end = size, .arena = &model->arena};
    LC_TRY(check_frame(&archive, error));
    const lc_status_t status = lc_transfer_sections(&archive, model, error);
    if (status == LC_ERROR_OPTION || status == LC_ERROR_RANGE) {
        if (error && (*error)->status == status)
            (*error)->status = LC_ERROR_FORMAT;
        return lc_error_add_context(LC_ERROR_FORMAT, error,
                                    status == LC_ERROR_OPTION ? "the model needs a newer linclass"
                                                              : "the model is malformed");
    }
    LC_TRY(status);
    LC_TRY(lc_arena_check(&model->arena, error));
    *fingerprint = serialize_fingerprint(&archive, LC_NO_FINGERPRINT);
    if (!lc_archive_require(&archive, archive.position == archive.end))
        return LC_FAIL(error, LC_ERROR_FORMAT, "the model is malformed near byte %zu",
                       archive.position);
    return LC_OK;
}

lc_status_t lc_model_decode(lc_model_t *model, const void *bytes, size_t size, lc_error_t **error)
{
    return decode(model, bytes, size, &(int64_t){0}, error);
}

lc_status_t lc_model_write_checkpoint(const lc_model_t *model, int64_t fingerprint,
                                      const char *path, lc_error_t **error)
{
    const size_t size = encode(model, fingerprint, nullptr);
    void *bytes = malloc(size);
    if (!bytes)
        return LC_FAIL_MEMORY(error);
    encode(model, fingerprint, bytes);
    const lc_status_t status = lc_save_bytes(path, bytes, size, error);
    free(bytes);
    return status;
}

lc_status_t lc_model_write_file(const lc_model_t *model, const char *path, lc_error_t **error)
{
    return lc_model_write_checkpoint(model, LC_NO_FINGERPRINT, path, error);
}

lc_status_t lc_model_read_checkpoint(lc_model_t *model, int64_t *fingerprint, const char *path,
                                     lc_error_t **error)
{
    lc_input_t input;
    lc_status_t status = lc_input_open(&input, path, error);
    if (status == LC_OK && lc_input_begins_with(&input, MAGIC, MAGIC_SIZE))
        status = lc_input_read_all(&input, error);
    if (status == LC_OK)
        status = decode(model, input.buffer.bytes, input.buffer.size, fingerprint, error);
    lc_input_close(&input);
    return lc_error_add_context(status, error, lc_input_name(path));
}

lc_status_t lc_model_read_file(lc_model_t *model, const char *path, lc_error_t **error)
{
    return lc_model_read_checkpoint(model, &(int64_t){0}, path, error);
}
