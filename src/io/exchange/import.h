/* What the two formats share: a header of lines `KEY VALUE ...`, and then rows of numbers.
 *
 * No count in a header sizes an allocation. Memory follows what the file really holds. */
#pragma once

#include "io/input.h"
#include "model/model.h"

typedef enum lc_key {
    LC_KEY_SVM_TYPE,
    LC_KEY_KERNEL_TYPE,
    LC_KEY_DEGREE,
    LC_KEY_GAMMA,
    LC_KEY_COEF0,
    LC_KEY_TOTAL_SV,
    LC_KEY_NR_SV,
    LC_KEY_PROB_A,
    LC_KEY_PROB_B,
    LC_KEY_DENSITY_MARKS,
    LC_KEY_SV, /* ends LIBSVM's header */
    LC_KEY_NR_CLASS,
    LC_KEY_LABEL,
    LC_KEY_RHO,
    LC_KEY_SOLVER_TYPE,
    LC_KEY_NR_FEATURE,
    LC_KEY_BIAS,
    LC_KEY_W, /* ends LIBLINEAR's */
    LC_KEY_COUNT
} lc_key_t;

typedef struct lc_import {
    lc_input_t input;
    struct {
        const char *text; /* what follows the key, or nullptr if the header lacks it */
        int64_t line;
    } header[LC_KEY_COUNT];
    int64_t wanted_columns; /* or 0 */
    lc_model_t *model;
    lc_context_t context;
    lc_arena_t arena;
} lc_import_t;

#define LC_FAIL_AT(error, line, format, ...)                                                       \
    LC_FAIL(error, LC_ERROR_FORMAT, "line %" PRId64 ": " format, line, __VA_ARGS__)

/* Each reads a line of the header, which must be there. `words` ends with nullptr. */
lc_status_t lc_header_word(const lc_import_t *import, lc_key_t key, const char *const *words,
                           int *place, lc_error_t **error);
lc_status_t lc_header_integer(lc_import_t *import, lc_key_t key, int64_t low, int64_t high,
                              int64_t *value, lc_error_t **error);
lc_status_t lc_header_integers(lc_import_t *import, lc_key_t key, int64_t count, int64_t low,
                               int64_t high, int64_t **values, lc_error_t **error);
lc_status_t lc_header_reals(lc_import_t *import, lc_key_t key, int64_t count, double **values,
                            lc_error_t **error);

/* Reads the row after `done` of them; and checks that the file ends after the last. */
lc_status_t lc_import_row(lc_import_t *import, int64_t done, int64_t rows, const char **row,
                          lc_error_t **error);
lc_status_t lc_import_end(lc_import_t *import, int64_t rows, lc_error_t **error);

/* Appends the next `count` finite numbers of the present row, and moves past them. */
lc_status_t lc_import_reals(const lc_import_t *import, const char **at, int64_t count,
                            lc_buffer_t *values, lc_error_t **error);

/* Sets the model's kind, and its decision rule: for classes, from nr_class and label. */
lc_status_t lc_import_kind(lc_import_t *import, const char *name, lc_scheme_t multiclass,
                           lc_error_t **error);

/* Sets its width, given that the file uses `used` columns, the last of them on this line, and that
 * each will have so many weights. */
lc_status_t lc_import_columns(lc_import_t *import, int64_t used, int64_t weights, int64_t line,
                              lc_error_t **error);

lc_status_t lc_import_libsvm(lc_import_t *import, lc_error_t **error);
lc_status_t lc_import_liblinear(lc_import_t *import, lc_error_t **error);
