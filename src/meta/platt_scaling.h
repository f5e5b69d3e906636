/* Platt and vector scaling: affine maps that are fitted to margins whose classes are known. */
#pragma once

#include "model/calibration.h"
#include "runtime/context.h"

typedef struct lc_calibration_data {
    int64_t rows;
    int32_t outputs; /* 1 for two classes, and otherwise one per class */
    double *margins; /* outputs x rows, `stride` apart */
    int64_t stride;
    const double *targets, *weights;
} lc_calibration_data_t;

/* An affine map for each output, under which the margins are a log-odds or the inputs of a softmax.
 * No slope is negative. It overwrites the margins. */
lc_status_t lc_fit_platt_scaling(const lc_calibration_data_t *data, const lc_context_t *context,
                                 lc_line_t *maps, lc_error_t **error);

/* For margins that are log-probabilities: the positive power to raise the probabilities to. */
lc_status_t lc_fit_power(const lc_calibration_data_t *data, const lc_context_t *context,
                         double *power, lc_error_t **error);
