/* See liblinear_import.c for the format. */
#include "io/exchange/export.h"

static const char *get_regression_solver(const lc_params_t *params)
{
    const bool is_squared = !lc_params_has(params, LC_OPTION_EPSILON) ||
                            lc_params_is(params, LC_OPTION_SVR_LOSS, "squared_epsilon_insensitive");
    return is_squared ? "L2R_L2LOSS_SVR" : "L2R_L1LOSS_SVR_DUAL";
}

/* LIBLINEAR goes by the solver's name for three things: whether the model is a regression, whether
 * it has probabilities, and its number of columns. Its probabilities are normalised sigmoids, so a
 * softmax must not be named as logistic. */
static const char *get_solver(const lc_model_t *model, bool sigmoids)
{
    const lc_params_t *params = &model->params;
    const bool l1 = lc_params_is(params, LC_OPTION_PENALTY, "l1");
    if (model->decision.scheme == LC_SCHEME_VALUES)
        return get_regression_solver(params);
    if (model->decision.scheme == LC_SCHEME_JOINT)
        return "MCSVM_CS";
    if (sigmoids)
        return l1 ? "L1R_LR" : "L2R_LR";
    if (lc_params_is(params, LC_OPTION_HINGE_LOSS, "hinge") ||
        lc_params_is(params, LC_OPTION_HINGE_SCHEME, "joint") ||
        lc_params_has(params, LC_OPTION_DUAL_TOL))
        return "L2R_L1LOSS_SVC_DUAL";
    return l1 ? "L1R_L2LOSS_SVC" : "L2R_L2LOSS_SVC";
}

/* A row of the file's weights. The row after the last column is the intercepts. */
static void print_row(lc_export_t *export, int64_t column)
{
    const lc_model_t *model = export->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    const double sign = functions == 1 && export->ranks[0] == 0 ? -1 : 1;
    for (int64_t place = 0; place < functions; place++) {
        const int64_t k = functions > 1 ? export->ranks[place] : 0;
        const lc_line_t line = lc_export_line(model, k);
        const double weight = line.slope * model->linear.weights[column * functions + k];
        lc_export_print(export, "%.17g ",
                        sign * (weight + (column == model->columns ? line.offset : 0)));
    }
    lc_export_print(export, "\n");
}

static bool has_intercepts(const lc_model_t *model)
{
    const int64_t functions = lc_decision_functions(&model->decision);
    bool found = model->decision.calibration.map == LC_MAP_FITTED;
    for (int64_t k = 0; k < functions; k++)
        found |= model->linear.weights[model->columns * functions + k] != 0;
    return found;
}

lc_status_t lc_export_liblinear(lc_export_t *export, lc_error_t **error)
{
    const lc_model_t *model = export->model;
    const lc_decision_t *decision = &model->decision;
    if (!lc_export_is_linear(model))
        return LC_REFUSE(error, export, "%s", "a kernel; try the format libsvm");
    if (decision->scheme == LC_SCHEME_OVO)
        return LC_REFUSE(error, export, "%s",
                         "a function for each pair of classes; try the format libsvm, or train "
                         "with multiclass=ovr");
    if (export->base == 0)
        return LC_REFUSE(error, export, "%s",
                         "the index 0, which the training file used; try the format libsvm");

    const bool sigmoids = lc_export_has_log_odds(model) ||
                          (decision->scheme == LC_SCHEME_OVR && decision->link == LC_LINK_LOGIT);
    if (!sigmoids && lc_decision_width(decision, LC_OUTPUT_PROBABILITIES) > 0)
        export->caveat = "the file gives the model's labels, but LIBLINEAR has no form for its "
                         "probabilities";
    const bool biased = has_intercepts(model);
    lc_export_print(export, "solver_type %s\nnr_class %d\n", get_solver(model, sigmoids),
                    export->classes);
    if (decision->scheme != LC_SCHEME_VALUES)
        lc_export_labels(export);
    lc_export_print(export, "nr_feature %" PRId64 "\nbias %d\nw\n", model->columns,
                    biased ? 1 : -1);
    for (int64_t j = 0; j < model->columns + biased && !export->arena.failed; j++)
        print_row(export, j);
    return LC_OK;
}
