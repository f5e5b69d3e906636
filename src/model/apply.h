/* A model on a whole dataset, which may have named columns and sequences. */
#pragma once

#include "model/predict.h"

/* The arguments of lc_tag. */
typedef struct lc_tagging {
    const int32_t *pins;
    int32_t paths;
    int threads;
    int32_t *labels;
    double *scores;
    int64_t capacity;
} lc_tagging_t;

lc_status_t lc_apply_model(const lc_model_t *model, const lc_dataset_t *dataset,
                           const lc_request_t *request, lc_error_t **error);

lc_status_t lc_apply_tagger(const lc_model_t *model, const lc_dataset_t *dataset,
                            const lc_tagging_t *tagging, lc_error_t **error);
