/* Making a model or a dataset for the caller, who gets it whole or not at all. */
#pragma once

#include "api/check.h"
#include "model/model.h"

static inline lc_status_t lc_start_model(lc_model_t **model, lc_error_t **error)
{
    *model = lc_model_create();
    return *model ? LC_OK : LC_FAIL_MEMORY(error);
}

static inline lc_status_t lc_start_dataset(lc_dataset_t **dataset, lc_error_t **error)
{
    *dataset = lc_dataset_create();
    return *dataset ? LC_OK : LC_FAIL_MEMORY(error);
}

/* Each wraps the call that fills the handle, and destroys it if that failed. */
static inline lc_status_t lc_deliver_model(lc_status_t status, lc_model_t **model)
{
    if (status != LC_OK) {
        lc_model_destroy(*model);
        *model = nullptr;
    }
    return status;
}

static inline lc_status_t lc_deliver_dataset(lc_status_t status, lc_dataset_t **dataset)
{
    if (status != LC_OK) {
        lc_dataset_destroy(*dataset);
        *dataset = nullptr;
    }
    return status;
}
