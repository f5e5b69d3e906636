#include "model/model.h"

#include <stdlib.h>

lc_model_t *lc_model_create(void)
{
    return calloc(1, sizeof(lc_model_t));
}

void lc_model_clear(lc_model_t *model)
{
    lc_params_release(&model->params);
    lc_string_table_release(&model->attributes.names);
    lc_schema_release(model->schema);
    lc_arena_release(&model->arena);
    *model = (lc_model_t){0};
}

void lc_model_destroy(lc_model_t *model)
{
    if (model)
        lc_model_clear(model);
    free(model);
}

const lc_predictor_t *lc_model_get_predictor(const lc_model_t *model)
{
    static const lc_predictor_t *const predictors[] = {
        [LC_PREDICTOR_LINEAR] = &lc_linear_predictor,
        [LC_PREDICTOR_CHAIN] = &lc_linear_predictor,
        [LC_PREDICTOR_EXPANSION] = &lc_expansion_predictor,
        [LC_PREDICTOR_COLLAPSED] = &lc_linear_predictor,
        [LC_PREDICTOR_VOTED] = &lc_voted_predictor,
        [LC_PREDICTOR_PROTOTYPES] = &lc_prototype_predictor};
    return predictors[model->predictor_type];
}

double lc_model_get_option(const lc_model_t *model, const char *name)
{
    const lc_option_id_t id = lc_params_find(&model->params, name);
    return id == LC_OPTION_END ? NAN : lc_params_number(&model->params, id);
}

const double *lc_model_margins(const lc_model_t *model)
{
    if (model->decision.scheme == LC_SCHEME_VALUES || model->decision.scheme == LC_SCHEME_CHAIN)
        return nullptr;
    return lc_model_has_expansion(model) ? model->expansion.margins : model->linear.margins;
}

/* Adds an array of one row, if the model has it. */
static void list_row(lc_array_t **next, const char *name, int64_t count, const double *values)
{
    if (values)
        *(*next)++ = (lc_array_t){name, lc_dense_matrix(1, count, values, LC_F64)};
}

static void list_prototypes(lc_array_t **next, const lc_prototypes_t *prototypes)
{
    const lc_codebook_t *codebook = &prototypes->codebook;
    const lc_metric_t *metric = &codebook->metric;
    const int64_t columns = codebook->columns, width = lc_metric_width(metric);
    *(*next)++ = (lc_array_t){
        "prototypes", lc_dense_matrix(codebook->count, columns, prototypes->values, LC_F64)};
    list_row(next, "prototype_classes", codebook->count, prototypes->classes);
    if (prototypes->relevances)
        *(*next)++ = (lc_array_t){"relevances", lc_dense_matrix(lc_max(1, metric->count), columns,
                                                                prototypes->relevances, LC_F64)};
    if (metric->omega)
        *(*next)++ = (lc_array_t){
            "omega", {LC_BY_COLUMN, LC_F64, width, columns, metric->omega, .stride = width}};
}

int lc_model_list_arrays(const lc_model_t *model, lc_array_t arrays[LC_MAX_ARRAYS])
{
    const int64_t functions = lc_decision_functions(&model->decision), columns = model->columns;
    const lc_expansion_t *expansion = &model->expansion;
    const double *weights = model->linear.weights;
    const bool precomputed =
        lc_model_has_expansion(model) && expansion->kernel.type == LC_KERNEL_PRECOMPUTED;
    lc_array_t *next = arrays;
    if (lc_model_has_weights(model) && !precomputed)
        *next++ = (lc_array_t){
            "weights", {LC_BY_COLUMN, LC_F64, functions, columns, weights, .stride = functions}};
    list_row(&next, "intercepts", functions,
             lc_model_has_weights(model) ? weights + columns * functions : expansion->intercepts);
    list_row(&next, "margin", functions, lc_model_margins(model));
    if (lc_model_has_expansion(model)) {
        list_row(&next, "support", expansion->coefficients.columns, expansion->support);
        *next++ = (lc_array_t){"dual_coef", expansion->coefficients};
        if (!precomputed)
            *next++ = (lc_array_t){"support_vectors", expansion->vectors};
        list_row(&next, "gamma", 1,
                 lc_kernel_has_gamma(&expansion->kernel) ? &expansion->kernel.gamma : nullptr);
    }
    if (model->predictor_type == LC_PREDICTOR_PROTOTYPES)
        list_prototypes(&next, &model->prototypes);
    if (lc_model_is_tagger(model))
        *next++ = (lc_array_t){"transitions", lc_dense_matrix(functions + 1, functions + 1,
                                                              model->transitions, LC_F64)};
    const lc_series_t updates = model->history.updates, mistakes = model->history.mistakes;
    if (updates.count > 0)
        *next++ =
            (lc_array_t){"updates", lc_dense_matrix(updates.count / LC_UPDATE_FIELDS,
                                                    LC_UPDATE_FIELDS, updates.values, LC_F64)};
    list_row(&next, "mistakes", mistakes.count, mistakes.count > 0 ? mistakes.values : nullptr);
    const lc_calibration_t calibration = model->decision.calibration;
    if (calibration.map == LC_MAP_FITTED || calibration.map == LC_MAP_LIBSVM)
        *next++ =
            (lc_array_t){"calibration", lc_dense_matrix(functions, 2, calibration.values, LC_F64)};
    list_row(&next, "alpha", 1, model->alpha > 0 ? &model->alpha : nullptr);
    list_row(&next, "shift", columns, model->transform.shift);
    list_row(&next, "scale", columns, model->transform.scale);
    return (int)(next - arrays);
}
