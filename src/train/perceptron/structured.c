#include "train/perceptron/structured.h"

#include "train/perceptron/epochs.h"
#include "train/perceptron/weights.h"

/* A failed fit leaves no model, so features go straight into the weights. */
struct lc_features {
    const lc_structure_t *structure;
    lc_epochs_t epochs;
    lc_weights_t weights;
    double sign, step;
    bool refused; /* the first feature that was, is kept below */
    int64_t refused_index;
    double refused_value;
};

void lc_features_take(lc_features_t *features, int64_t index, double value)
{
    if (index >= 0 && index < features->structure->features && isfinite(value)) {
        lc_weights_add(&features->weights, index, features->sign * value, features->step);
    } else if (!features->refused) {
        features->refused = true;
        features->refused_index = index;
        features->refused_value = value;
    }
}

static lc_status_t add_output(lc_features_t *features, int64_t example, bool truth,
                              lc_error_t **error)
{
    const lc_structure_t *structure = features->structure;
    features->sign = truth ? 1 : -1;
    if (structure->describe(structure->user, example, truth, features) != 0)
        return LC_FAIL(error, LC_ERROR_CALLBACK,
                       "the callback that describes an output failed on example %" PRId64, example);
    if (features->refused)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "example %" PRId64 " gave feature %" PRId64
                       " the value %g; an index must be from 0 to %" PRId64 ", and a value finite",
                       example, features->refused_index, features->refused_value,
                       structure->features - 1);
    return LC_OK;
}

static lc_status_t visit(void *self, int64_t first, int64_t count, lc_error_t **error)
{
    lc_features_t *features = self;
    const lc_structure_t *structure = features->structure;
    lc_rule_t *rule = features->epochs.rules;
    for (int64_t position = first; position < first + count; position++) {
        const int64_t example = features->epochs.order[position];
        int32_t wrong = 0;
        if (structure->decode(structure->user, example, features->weights.latest, &wrong) != 0)
            return LC_FAIL(error, LC_ERROR_CALLBACK,
                           "the callback that decodes failed on example %" PRId64, example);
        if (!wrong)
            continue;
        rule->mistakes++;
        features->step = rule->steps + (double)position;
        LC_TRY(add_output(features, example, true, error));
        LC_TRY(add_output(features, example, false, error));
    }
    return LC_OK;
}

static lc_status_t check_call(const lc_job_t *job, const lc_structure_t *structure,
                              lc_error_t **error)
{
    static const lc_option_id_t for_rows[] = {LC_OPTION_FIT_INTERCEPT, LC_OPTION_CLASS_WEIGHT,
                                              LC_OPTION_CLASSES,       LC_OPTION_MULTICLASS,
                                              LC_OPTION_SCALE,         LC_OPTION_PERCEPTRON_KERNEL,
                                              LC_OPTION_GAMMA,         LC_OPTION_DEGREE,
                                              LC_OPTION_COEF0,         LC_OPTION_PRECISION};
    if (!lc_params_has(job->params, LC_OPTION_VARIANT) ||
        lc_params_is(job->params, LC_OPTION_VARIANT, "voted"))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "callbacks train only a plain or an averaged perceptron");
    for (int i = 0; i < LC_COUNT(for_rows); i++)
        LC_TRY(lc_params_check_applicable(job->params, for_rows[i], false,
                                          "to a perceptron on rows", error));
    if (structure->examples < 1 || structure->examples > LC_MAX_ROWS || structure->features < 1 ||
        structure->features > LC_MAX_COLUMNS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "there must be from 1 to %" PRId64 " examples, and from 1 to %d features",
                       LC_MAX_ROWS, LC_MAX_COLUMNS);
    if (job->initial_model && (job->initial_model->decision.targets != 1 ||
                               job->initial_model->columns != structure->features))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the model to continue was not trained through callbacks with %" PRId64
                       " features",
                       structure->features);
    return LC_OK;
}

lc_status_t lc_structure_fit(lc_job_t *job, const lc_structure_t *structure, lc_error_t **error)
{
    LC_TRY(check_call(job, structure, error));
    lc_model_t *model = job->model;
    const lc_model_t *initial_model = job->initial_model;
    model->columns = structure->features;
    model->decision = (lc_decision_t){.scheme = LC_SCHEME_VALUES, .targets = 1};
    LC_TRY(lc_epochs_begin(job, structure->examples, error));
    LC_TRY(lc_linear_allocate(model, error));

    const bool averaged = lc_params_is(job->params, LC_OPTION_VARIANT, "averaged");
    const lc_problem_t problem = {.functions = 1, .results = &model->arena};
    lc_features_t features = {.structure = structure, .weights.latest = model->linear.weights};
    LC_TRY(lc_epochs_init(&features.epochs, job, &problem, structure->examples, job->context,
                          job->arena, error));
    LC_TRY(lc_weights_init(&features.weights, model->columns, averaged, job->context, job->arena,
                           error));
    for (int64_t j = 0; initial_model && j < model->columns; j++)
        lc_weights_resume(
            &features.weights, j,
            (averaged ? initial_model->history.latest.values : initial_model->linear.weights)[j],
            initial_model->linear.weights[j], features.epochs.rules->steps);

    LC_TRY(lc_epochs_run(&features.epochs, &(lc_learner_t){&features, visit, 1}, job, &problem,
                         job->context, &model->history.mistakes, &model->outcome, error));
    if (averaged)
        model->history.latest = lc_series_new(model, model->columns + 1, model->linear.weights);
    lc_weights_conclude(&features.weights, model->columns, features.epochs.rules->steps);
    return lc_linear_complete(model, error);
}
