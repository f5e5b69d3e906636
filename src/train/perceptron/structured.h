/* The generalised perceptron over the caller's own outputs. */
#pragma once

#include "train/kind.h"

/* The arguments of lc_fit_structured. */
typedef struct lc_structure {
    int64_t examples, features;
    lc_decode_fn decode;
    lc_describe_fn describe;
    void *user;
} lc_structure_t;

/* Fills the job's model, which has only its options so far. */
lc_status_t lc_structure_fit(lc_job_t *job, const lc_structure_t *structure, lc_error_t **error);

void lc_features_take(lc_features_t *features, int64_t index, double value);
