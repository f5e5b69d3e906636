/* probability=true: a fit, and then a map from its margins to probabilities. */
#pragma once

#include "fit/fit.h"

/* Calls lc_fit_once for all rows and for each fold. */
lc_status_t lc_fit_calibrated(lc_model_t *model, const lc_fit_input_t *fit_input,
                              const lc_params_t *params, lc_context_t context, lc_error_t **error);
