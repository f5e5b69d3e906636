/* A fit that a killed process can take up again. */
#pragma once

#include "fit/fit.h"

/* As lc_fit_once, for options that name a checkpoint. */
lc_status_t lc_fit_with_checkpoints(lc_model_t *model, const lc_fit_input_t *fit_input,
                                    const lc_params_t *params, lc_context_t context,
                                    lc_error_t **error);
