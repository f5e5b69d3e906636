/* The model files of LIBSVM and LIBLINEAR. */
#pragma once

#include "model/model.h"

/* Fills an empty model, which after a failure only needs destroying. `columns` may be 0. */
lc_status_t lc_import_file(lc_model_t *model, const char *path, int64_t columns,
                           lc_error_t **error);

/* The arguments are those of lc_model_export. */
lc_status_t lc_export_file(const lc_model_t *model, const char *format, const char *path,
                           const char **caveat, lc_error_t **error);

/* The trained classes in the order of a file's labels: as they were imported, or else sorted. But a
 * lone function is positive for the first label, so of two the later leads, as it would in
 * regression. nullptr if there is no memory. */
int32_t *lc_file_order(const lc_decision_t *decision, lc_arena_t *arena);
