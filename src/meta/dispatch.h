/* Wraps a fit in what its options ask for: workers, checkpoints and calibration. */
#pragma once

#include "fit/fit.h"

/* Fills an empty model, which after a failure only needs destroying. */
lc_status_t lc_fit_model(lc_model_t *model, const lc_fit_input_t *fit_input,
                         const lc_params_t *given, lc_error_t **error);

/* The same as part of a longer call, which supplies the context. It applies only calibration. */
lc_status_t lc_fit_within(lc_model_t *model, const lc_fit_input_t *fit_input,
                          const lc_params_t *params, lc_context_t context, lc_error_t **error);
