/* A fit to more rows than memory holds: a reader pushing batches into a continued fit. */
#pragma once

#include "io/read.h"
#include "model/model.h"

/* Makes a model, which continues `initial_model` unless that is nullptr. */
lc_status_t lc_fit_reader(lc_model_t **model, const lc_model_t *initial_model, lc_reader_t *reader,
                          const lc_params_t *params, lc_error_t **error);
