/* The one pipeline: weigh the rows, fit the transform, split into class problems, and train. */
#pragma once

#include "train/perceptron/structured.h"

/* What a fit learns from: rows or the caller's own structure; and the model that it continues. */
typedef struct lc_fit_input {
    const lc_dataset_t *dataset;
    const lc_structure_t *structure;
    const lc_model_t *initial_model;
    lc_fit_hints_t hints;
} lc_fit_input_t;

/* Fills an empty model, which after a failure only needs destroying. It ignores `probability` and
 * the checkpoint. Inside a parallel task, `context` must have one thread. */
lc_status_t lc_fit_once(lc_model_t *model, const lc_fit_input_t *fit_input,
                        const lc_params_t *params, lc_context_t context, lc_error_t **error);

/* A context with the threads, memory and callbacks of the options. lc_blas_context_end ends it. */
lc_context_t lc_fit_context_begin(lc_call_state_t *call, const lc_params_t *params);

/* Moves the deadline to `time_limit` from now, if that is earlier. */
void lc_apply_time_limit(lc_context_t *context, const lc_params_t *params);
