/* Evaluation. */
#include "select/metrics.h"
#include "api/check.h"

#include <stdlib.h>

typedef lc_status_t (*measure_fn)(const lc_model_t *, const lc_dataset_t *, int, lc_metrics_t *,
                                  lc_error_t **);

static lc_status_t evaluate(measure_fn measure, const lc_model_t *model,
                            const lc_dataset_t *dataset, int32_t threads, lc_metrics_t **metrics,
                            lc_error_t **error)
{
    LC_REQUIRE_RESULT(metrics);
    LC_REQUIRE(model);
    LC_REQUIRE(dataset);
    *metrics = calloc(1, sizeof **metrics);
    if (!*metrics)
        return LC_FAIL_MEMORY(error);
    const lc_status_t status = measure(model, dataset, threads, *metrics, error);
    if (status != LC_OK) {
        lc_metrics_free(*metrics);
        *metrics = nullptr;
    }
    return status;
}

lc_status_t lc_evaluate(const lc_model_t *model, const lc_dataset_t *dataset, int32_t threads,
                        lc_metrics_t **metrics, lc_error_t **error)
{
    return evaluate(lc_measure_model, model, dataset, threads, metrics, error);
}

lc_status_t lc_evaluate_losses(const lc_model_t *model, const lc_dataset_t *dataset,
                               int32_t threads, lc_metrics_t **metrics, lc_error_t **error)
{
    return evaluate(lc_measure_losses, model, dataset, threads, metrics, error);
}

const char *lc_metrics_name(const lc_metrics_t *metrics, int32_t index)
{
    return metrics && index >= 0 && index < metrics->count ? metrics->names[index] : nullptr;
}

double lc_metrics_value(const lc_metrics_t *metrics, const char *name)
{
    return metrics && name ? lc_metrics_find(metrics, name) : (double)NAN;
}

static bool has_class(const lc_metrics_t *metrics, int32_t index)
{
    return metrics && index >= 0 && index < metrics->classes;
}

const char *lc_metrics_class_name(const lc_metrics_t *metrics, int32_t index)
{
    return has_class(metrics, index) ? metrics->class_names[index] : nullptr;
}

double lc_metrics_class_value(const lc_metrics_t *metrics, int32_t index, const char *name)
{
    return has_class(metrics, index) && name ? lc_tally_value(metrics->tallies[index], name)
                                             : (double)NAN;
}

const double *lc_metrics_confusion(const lc_metrics_t *metrics)
{
    return metrics ? metrics->confusion : nullptr;
}

void lc_metrics_free(lc_metrics_t *metrics)
{
    if (metrics)
        lc_arena_release(&metrics->arena);
    free(metrics);
}
