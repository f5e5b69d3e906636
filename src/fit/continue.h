/* What a fit takes over from the model that it continues. */
#pragma once

#include "train/kind.h"

/* Refuses a model that cannot be continued, and options that would make it another model. */
lc_status_t lc_check_continuation(const lc_model_t *initial_model, const lc_params_t *params,
                                  lc_error_t **error);

/* Gives the job's model the earlier one's columns and transform. A batch of svmlight text may bring
 * new columns; the job's earlier model is then replaced by a copy that has them, at weight zero. */
lc_status_t lc_inherit(lc_job_t *job, lc_error_t **error);
