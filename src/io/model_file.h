/* The .lcm format, which docs/formats.md describes. */
#pragma once

#include "model/model.h"

size_t lc_model_encoded_size(const lc_model_t *model);
void lc_model_encode(const lc_model_t *model, void *bytes);
lc_status_t lc_model_write_file(const lc_model_t *model, const char *path, lc_error_t **error);

/* Each fills an empty model, which after a failure only needs destroying. */
lc_status_t lc_model_decode(lc_model_t *model, const void *bytes, size_t size, lc_error_t **error);
lc_status_t lc_model_read_file(lc_model_t *model, const char *path, lc_error_t **error);

/* A checkpoint is a model file that also has the non-negative fingerprint of the fit that wrote it.
 * Reading any other model file gives LC_NO_FINGERPRINT. */
static constexpr int64_t LC_NO_FINGERPRINT = -1;

lc_status_t lc_model_write_checkpoint(const lc_model_t *model, int64_t fingerprint,
                                      const char *path, lc_error_t **error);
lc_status_t lc_model_read_checkpoint(lc_model_t *model, int64_t *fingerprint, const char *path,
                                     lc_error_t **error);
