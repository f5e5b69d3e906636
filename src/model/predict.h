/* Prediction for every model: matching columns, tiles, threads and the decision rule. */
#pragma once

#include "model/model.h"

typedef struct lc_request {
    lc_output_t output;
    int threads;
    double *out;
    int64_t capacity;
} lc_request_t;

/* Some rows of a matrix. */
typedef struct lc_rows {
    const int64_t *list;
    int64_t count;
} lc_rows_t;

int64_t lc_output_width(const lc_model_t *model, lc_output_t output);

lc_status_t lc_predict_matrix(const lc_model_t *model, const lc_matrix_t *matrix,
                              lc_numbering_t numbering, const lc_request_t *request,
                              lc_error_t **error);

/* The same as part of a longer call, for some rows of a matrix that has the model's own columns.
 * `out` has room for them all. */
lc_status_t lc_predict_rows(const lc_model_t *model, const lc_matrix_t *matrix, lc_rows_t rows,
                            lc_output_t output, const lc_context_t *context, double *out,
                            lc_error_t **error);

/* What to add to the columns of new rows to get the model's. */
int64_t lc_column_offset(const lc_model_t *model, lc_numbering_t numbering);

/* Refuses a buffer that is too small for rows x width values. */
lc_status_t lc_check_capacity(const void *out, int64_t capacity, int64_t rows, int64_t width,
                              lc_error_t **error);
