/* The rows of several datasets as one. */
#pragma once

#include "data/dataset.h"

/* Fills an empty dataset, which after a failure only needs destroying. */
lc_status_t lc_dataset_join(lc_dataset_t *whole, const lc_dataset_t *const *parts, int32_t count,
                            lc_error_t **error);
