/* The parts of the expansion predictor that other files use. */
#pragma once

#include "model/model.h"

/* Lets the cancellation of `context` end a tile early, since a tile of a large model takes seconds.
 * `scratch` is from the expansion predictor's `open`. */
void lc_expansion_set_context(void *scratch, const lc_context_t *context);

/* Writes vectors x count kernel values, through the expansion predictor's scratch memory. False if
 * a callback failed. */
bool lc_expansion_values(const lc_model_t *model, const lc_view_t *view, int64_t first,
                         int64_t count, void *scratch, double *values);
