/* What the writers of the two formats share. */
#pragma once

#include "model/model.h"

typedef struct lc_export {
    const lc_model_t *model;
    const char *program; /* "LIBSVM" or "LIBLINEAR" */
    int32_t classes;     /* those that were trained; 2 for regression */
    int32_t *ranks;      /* of the classes among the model's trained ones, in the file's order */
    int32_t base;        /* the index of column 0 */
    const char *caveat;
    lc_buffer_t text;
    lc_arena_t arena; /* its failure also stands for the text's */
} lc_export_t;

#define LC_REFUSE(error, export, format, ...)                                                      \
    LC_FAIL(error, LC_ERROR_ARGUMENT, "%s's format cannot hold " format, (export)->program,        \
            __VA_ARGS__)

/* Appends a few words or numbers. */
void lc_export_print(lc_export_t *export, const char *format, ...) LC_PRINTF(2, 3);

/* The line `label`. */
void lc_export_labels(lc_export_t *export);

/* Whether the model predicts by weights on its columns. */
bool lc_export_is_linear(const lc_model_t *model);

/* What is folded into a function, so that the file's labels are the calibrated ones. */
lc_line_t lc_export_line(const lc_model_t *model, int64_t function);

/* Whether its one function, after that, is a log-odds. */
bool lc_export_has_log_odds(const lc_model_t *model);

lc_status_t lc_export_libsvm(lc_export_t *export, lc_error_t **error);
lc_status_t lc_export_liblinear(lc_export_t *export, lc_error_t **error);
