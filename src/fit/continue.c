#include "fit/continue.h"

#include "model/predict.h"

static bool have_same_value(const lc_params_t *a, const lc_params_t *b, lc_option_id_t id)
{
    return lc_params_is(a, id, lc_params_text(b, id)) ||
           lc_params_number(a, id) == lc_params_number(b, id);
}

static int64_t count_latest(const lc_model_t *model, int64_t functions)
{
    if (!lc_params_is(&model->params, LC_OPTION_VARIANT, "averaged"))
        return 0;
    return lc_model_has_expansion(model)
               ? lc_matrix_entries(&model->expansion.coefficients) + functions
               : (model->columns + 1) * functions;
}

static bool has_perceptron_state(const lc_model_t *model, int64_t functions)
{
    const bool is_dual = !lc_params_is(&model->params, LC_OPTION_PERCEPTRON_KERNEL, "linear") ||
                         lc_params_is(&model->params, LC_OPTION_VARIANT, "voted");
    return model->history.steps.count == functions && model->history.squares.count == 0 &&
           model->history.latest.count == count_latest(model, functions) &&
           is_dual == lc_model_has_expansion(model);
}

/* Whether the model has the state that its kind needs to continue. A well-formed file may not. */
static bool has_online_state(const lc_model_t *model)
{
    const lc_history_t *history = &model->history;
    const int64_t functions = lc_decision_functions(&model->decision);
    switch (lc_get_kind(&model->params)->online_method) {
    case LC_ONLINE_SGD:
        return history->steps.count == functions && history->squares.count == functions &&
               history->latest.count == 0;
    case LC_ONLINE_PERCEPTRON:
        return has_perceptron_state(model, functions);
    case LC_ONLINE_LVQ:
        return history->latest.count == model->prototypes.codebook.count + 1;
    case LC_ONLINE_NONE:
        break;
    }
    return false;
}

lc_status_t lc_check_continuation(const lc_model_t *initial_model, const lc_params_t *params,
                                  lc_error_t **error)
{
    static const char *const fixed[] = {
        "variant",       "kernel", "gamma",   "degree",  "coef0", "multiclass",           "scale",
        "fit_intercept", "solver", "loss",    "classes", "rule",  "prototypes_per_class", "init",
        "distance",      "rank",   "locality"};
    if (!has_online_state(initial_model))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "this %s model cannot be continued: only a perceptron or an LVQ model can, "
                       "or one from solver=sgd",
                       initial_model->params.kind_name);
    if (strcmp(params->kind_name, initial_model->params.kind_name) != 0)
        return LC_FAIL(error, LC_ERROR_OPTION, "the model to continue is of the kind %s, not %s",
                       initial_model->params.kind_name, params->kind_name);
    for (int i = 0; i < LC_COUNT(fixed); i++) {
        const lc_option_id_t id = lc_params_find(params, fixed[i]);
        if (id != LC_OPTION_END && !have_same_value(params, &initial_model->params, id))
            return LC_FAIL(error, LC_ERROR_OPTION,
                           "%s cannot change when a model is continued; it is %.80s", fixed[i],
                           lc_params_text(&initial_model->params, id));
    }
    if (lc_params_is(params, LC_OPTION_CLASS_WEIGHT, "balanced"))
        return LC_FAIL(
            error, LC_ERROR_OPTION,
            "class_weight=balanced would differ from batch to batch; give each class its factor");
    if (lc_params_is(params, LC_OPTION_PERCEPTRON_KERNEL, "precomputed"))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "a model with a precomputed kernel cannot be continued");
    return params->warm_start
               ? LC_FAIL(error, LC_ERROR_ARGUMENT, "a model that is continued takes no warm start")
               : LC_OK;
}

/* The columns that the batch needs, in the model's numbering. */
static lc_status_t count_columns(const lc_model_t *initial_model, const lc_dataset_t *batch,
                                 int64_t *columns, lc_error_t **error)
{
    if (initial_model->decision.scheme == LC_SCHEME_VALUES)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "this model was trained on a structure, and can be continued only on one");
    if (initial_model->attributes.names.count > 0 || batch->attributes.names.count > 0)
        return LC_FAIL(error, LC_ERROR_DATA, "a model cannot be continued on named attributes");
    const int64_t offset = lc_column_offset(initial_model, batch->numbering);
    if (offset < 0)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the batch uses index 0, but the model's indices start at 1; train the "
                       "first batch with index_base=0");
    *columns = lc_max(initial_model->columns, batch->matrix.columns + offset);
    if (!batch->numbering.open && batch->matrix.columns != initial_model->columns)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the batch has %" PRId64 " columns, but the model was trained on %" PRId64,
                       batch->matrix.columns, initial_model->columns);
    return LC_OK;
}

/* The intercepts stay last. */
static double *widen_weights(const lc_model_t *initial_model, const double *weights,
                             int64_t columns, lc_arena_t *arena)
{
    const int64_t functions = lc_decision_functions(&initial_model->decision);
    double *wide = LC_NEW(arena, double, (columns + 1) * functions);
    if (wide) {
        LC_COPY(wide, weights, initial_model->columns * functions);
        LC_COPY(wide + columns * functions, weights + initial_model->columns * functions,
                functions);
    }
    return wide;
}

static lc_status_t widen(lc_job_t *job, lc_error_t **error)
{
    const lc_model_t *initial_model = job->initial_model;
    lc_model_t *wide = LC_CLONE(job->arena, lc_model_t, initial_model, 1);
    LC_TRY(lc_arena_check(job->arena, error));
    wide->columns = job->model->columns;
    if (initial_model->predictor_type == LC_PREDICTOR_LINEAR) {
        wide->linear.weights =
            widen_weights(initial_model, initial_model->linear.weights, wide->columns, job->arena);
        if (initial_model->history.latest.count > 0)
            wide->history.latest.values = widen_weights(
                initial_model, initial_model->history.latest.values, wide->columns, job->arena);
    }
    job->initial_model = wide;
    return lc_arena_check(job->arena, error);
}

lc_status_t lc_inherit(lc_job_t *job, lc_error_t **error)
{
    const lc_model_t *initial_model = job->initial_model;
    lc_model_t *model = job->model;
    LC_TRY(count_columns(initial_model, job->dataset, &model->columns, error));
    model->numbering = initial_model->numbering;
    if (initial_model->transform.scale) {
        const lc_transform_t transform = {LC_NEW(&model->arena, double, model->columns),
                                          LC_NEW(&model->arena, double, model->columns)};
        LC_TRY(lc_arena_check(&model->arena, error));
        for (int64_t j = 0; j < model->columns; j++) {
            transform.shift[j] = j < initial_model->columns ? initial_model->transform.shift[j] : 0;
            transform.scale[j] = j < initial_model->columns ? initial_model->transform.scale[j] : 1;
        }
        model->transform = transform;
    }
    return model->columns > initial_model->columns ? widen(job, error) : LC_OK;
}
