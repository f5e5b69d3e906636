/* A tagger's metrics over whole sequences and chunks. */
#pragma once

#include "select/metrics.h"

/* `predicted` has each row's class among the model's. */
void lc_measure_sequences(const lc_classes_t *classes, const lc_dataset_t *dataset,
                          const double *predicted, lc_metrics_t *metrics);
