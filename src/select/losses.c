/* The mean of each loss at the margins m = y f(x) of a two-class model. */
#include "loss/loss.h"
#include "model/apply.h"
#include "select/metrics.h"

static double hinge(double margin)
{
    return fmax(0, 1 - margin);
}

static double squared(double margin)
{
    return (1 - margin) * (1 - margin);
}

static double perceptron(double margin)
{
    return margin < 0 ? -margin : 0;
}

static double zero_one(double margin)
{
    return margin <= 0;
}

/* Those without a function are the ones that the trainers minimise. */
static const struct {
    const char *name;
    double (*at)(double margin);
    lc_loss_id_t id;
} losses[] = {{"logistic_loss", .id = LC_LOSS_LOGISTIC},
              {"probit_loss", .id = LC_LOSS_PROBIT},
              {"hinge_loss", .at = hinge},
              {"squared_hinge_loss", .id = LC_LOSS_SQUARED_HINGE},
              {"squared_loss", .at = squared},
              {"perceptron_loss", .at = perceptron},
              {"zero_one_loss", .at = zero_one}};

static lc_status_t find_margins(const lc_model_t *model, const lc_dataset_t *dataset, int threads,
                                double *margins, lc_error_t **error)
{
    const lc_labels_t *labels = &dataset->labels;
    const lc_classes_t *classes = &model->decision.classes;
    int32_t places[2] = {0};
    for (int32_t k = 0; k < labels->classes.count; k++) {
        const int32_t place = lc_classes_find(classes, labels->classes.names[k]);
        if (place < 0 || k >= LC_COUNT(places))
            return LC_FAIL(
                error, LC_ERROR_DATA,
                "the label '%.80s' is neither of the model's classes, '%.80s' and '%.80s'",
                labels->classes.names[k], classes->names[0], classes->names[1]);
        places[k] = place;
    }
    LC_TRY(lc_apply_model(model, dataset,
                          &(lc_request_t){LC_OUTPUT_SCORES, threads, margins, dataset->matrix.rows},
                          error));
    for (int64_t i = 0; i < dataset->matrix.rows; i++)
        margins[i] *= 2 * places[labels->codes[i]] - 1;
    return LC_OK;
}

static double mean_loss(int index, const lc_dataset_t *dataset, const double *margins,
                        double *values)
{
    const int64_t rows = dataset->matrix.rows;
    for (int64_t i = 0; i < rows; i++)
        values[i] = losses[index].at ? losses[index].at(margins[i]) : margins[i];
    if (!losses[index].at)
        lc_get_loss(losses[index].id)->evaluate_margins(values, rows);
    double sum = 0, total = 0;
    for (int64_t i = 0; i < rows; i++) {
        const double weight = lc_dataset_weight(dataset, i);
        sum += weight > 0 ? weight * values[i] : 0;
        total += weight;
    }
    return sum / total;
}

lc_status_t lc_measure_losses(const lc_model_t *model, const lc_dataset_t *dataset, int threads,
                              lc_metrics_t *metrics, lc_error_t **error)
{
    if (model->decision.classes.count != 2 || lc_model_is_tagger(model))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the losses are defined for a model that scores each row between two "
                       "classes, and this %s model does not",
                       model->params.kind_name);
    LC_TRY(lc_dataset_require_classes(dataset, error));
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {0};
    double *margins = LC_NEW(&arena, double, 2 * dataset->matrix.rows);
    LC_TRY(lc_arena_check(&arena, error));
    LC_TRY(find_margins(model, dataset, threads, margins, error));
    for (int i = 0; i < LC_COUNT(losses); i++) {
        LC_TRY(lc_check_thread_cancellation(error));
        lc_metrics_record(metrics, losses[i].name,
                          mean_loss(i, dataset, margins, margins + dataset->matrix.rows));
    }
    return LC_OK;
}
