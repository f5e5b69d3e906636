/* How well a model does on labelled rows. */
#pragma once

#include "model/predict.h"

enum { LC_MAX_METRICS = 16, LC_MAX_CONFUSED_CLASSES = 2000 };

/* The weight of the rows that are of a class, that were given it, and both. */
typedef struct lc_tally {
    double actual, predicted, right;
} lc_tally_t;

struct lc_metrics {
    int count;
    const char *names[LC_MAX_METRICS];
    double values[LC_MAX_METRICS];

    int32_t classes; /* the model's, and after them the labels that it does not know */
    const char **class_names;
    lc_tally_t *tallies;
    double *confusion; /* actual x predicted, or nullptr if there are too many classes */
    lc_arena_t arena;
};

/* A metric that came out as 0/0 is not defined for these rows, and is left out. */
void lc_metrics_record(lc_metrics_t *metrics, const char *name, double value);

/* NaN if it was left out, or if there is none of that name. */
double lc_metrics_find(const lc_metrics_t *metrics, const char *name);
double lc_tally_value(lc_tally_t tally, const char *name);

bool lc_metric_is_a_loss(const char *name);

/* Refuses a metric that this model has on no rows. */
lc_status_t lc_check_metric(const lc_model_t *model, const char *name, lc_error_t **error);

/* Each adds to `metrics`, whose arena needs releasing even after a failure. */
lc_status_t lc_measure_model(const lc_model_t *model, const lc_dataset_t *dataset, int threads,
                             lc_metrics_t *metrics, lc_error_t **error);
lc_status_t lc_measure_losses(const lc_model_t *model, const lc_dataset_t *dataset, int threads,
                              lc_metrics_t *metrics, lc_error_t **error);

/* One metric, or NaN, on some rows of the dataset that a fold's model was fitted to. */
lc_status_t lc_measure_rows(const lc_model_t *model, const lc_dataset_t *dataset, lc_rows_t rows,
                            const char *name, const lc_context_t *context, double *value,
                            lc_error_t **error);
