/* The line that follows a fit. */
#include "cli.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void describe(const lc_model_t *model, char *text, size_t size)
{
    const int32_t classes = lc_model_class_count(model);
    int length = classes > 0 ? snprintf(text, size, "%d classes", classes)
                             : snprintf(text, size, "regression");
    int64_t rows = 0, vectors = 0;
    double alpha = 0;
    if (lc_model_array_shape(model, "support", &rows, &vectors, nullptr) == LC_OK)
        length += snprintf(text + length, size - (size_t)length, ", %" PRId64 " support vectors",
                           vectors);
    if (lc_model_array_shape(model, "prototype_classes", &rows, &vectors, nullptr) == LC_OK)
        length +=
            snprintf(text + length, size - (size_t)length, ", %" PRId64 " prototypes", vectors);
    if (lc_model_array(model, "alpha", &alpha, 1, nullptr) == LC_OK)
        snprintf(text + length, size - (size_t)length, ", alpha %.3g", alpha);
}

static bool is_perceptron(const lc_model_t *model)
{
    int64_t rows = 0, epochs = 0;
    return lc_model_array_shape(model, "mistakes", &rows, &epochs, nullptr) == LC_OK;
}

/* A perceptron that ends at its limit is no cause for a warning: most data cannot be separated. Nor
 * is one more batch expected to converge, or a stream. */
void summarise_model(const call_t *call, const char *took)
{
    const lc_model_t *model = call->model;
    const char *stop = lc_model_stop_reason(model);
    const bool converged = strcmp(stop, "converged") == 0;
    char details[128], ending[128];
    describe(model, details, sizeof details);
    if (is_perceptron(model))
        snprintf(ending, sizeof ending,
                 "epochs; %.0f mistakes in the last, so the data was %sseparated",
                 lc_model_objective(model), converged ? "" : "not ");
    else
        snprintf(ending, sizeof ending, "iterations, objective %.8g", lc_model_objective(model));
    if (!call->flags[FLAG_QUIET])
        say("trained %s on %" PRId64 " rows x %" PRId64 " columns (%s)%s: %s after %" PRId64 " %s",
            lc_model_kind(model), call->rows, lc_model_columns(model), details, took, stop,
            lc_model_iterations(model), ending);
    const bool ran_its_epochs = call->stream && strcmp(stop, "iteration_limit") == 0;
    if (strcmp(stop, "separated") == 0)
        say("warning: a hyperplane separates the classes, so without a penalty there is no optimum "
            "and the size of the weights is arbitrary; use a penalty with a finite C, such as "
            "--penalty l2 -C 1000");
    else if (!converged && !is_perceptron(model) && !call->earlier && !ran_its_epochs)
        say(isnan(lc_model_gap(model))
                ? "warning: the fit did not finish (%s)"
                : "warning: the fit did not converge (%s); its estimated gap is %.2g",
            stop, lc_model_gap(model));
}
