/* LIBLINEAR's model: a row of weights for each feature, with a column for each label in the file's
 * order. Two classes have one column, which is positive for the first label. With a bias of 0 or
 * more, a last row is the weight of a feature that always has that value. */
#include "io/exchange/import.h"

typedef struct solver {
    const char *name, *kind;
    const char *option, *value; /* what tells it from others of the kind */
} solver_t;

static const solver_t solvers[] = {
    {"L2R_LR", "logistic", "penalty", "l2"},
    {"L2R_LR_DUAL", "logistic", "penalty", "l2"},
    {"L1R_LR", "logistic", "penalty", "l1"},
    {"L2R_L2LOSS_SVC", "linear-svm", "loss", "squared_hinge"},
    {"L2R_L2LOSS_SVC_DUAL", "linear-svm", "loss", "squared_hinge"},
    {"L2R_L1LOSS_SVC_DUAL", "linear-svm", "loss", "hinge"},
    {"L1R_L2LOSS_SVC", "linear-svm", "penalty", "l1"},
    {"MCSVM_CS", "linear-svm", "multiclass", "joint"},
    {"L2R_L2LOSS_SVR", "linear-svr", "loss", "squared_epsilon_insensitive"},
    {"L2R_L2LOSS_SVR_DUAL", "linear-svr", "loss", "squared_epsilon_insensitive"},
    {"L2R_L1LOSS_SVR_DUAL", "linear-svr", "loss", "epsilon_insensitive"},
    {"ONECLASS_SVM", "one-class", "kernel", "linear"},
};

typedef struct layout {
    int64_t features, width;
    double bias, rho;
} layout_t;

static lc_status_t read_solver(lc_import_t *import, layout_t *layout, lc_error_t **error)
{
    const char *names[LC_COUNT(solvers) + 1] = {0};
    for (int i = 0; i < LC_COUNT(solvers); i++)
        names[i] = solvers[i].name;
    int place = 0;
    LC_TRY(lc_header_word(import, LC_KEY_SOLVER_TYPE, names, &place, error));
    const solver_t *solver = &solvers[place];
    const bool joint = strcmp(solver->value, "joint") == 0;
    lc_model_t *model = import->model;
    LC_TRY(lc_import_kind(import, solver->kind, joint ? LC_SCHEME_JOINT : LC_SCHEME_OVR, error));
    if (model->decision.classes.count > 2)
        LC_TRY(lc_params_assign(&model->params, "multiclass", "ovr", error));
    LC_TRY(lc_params_assign(&model->params, solver->option, solver->value, error));

    /* Crammer and Singer's has a second column for two classes, but the first decides. */
    layout->width = joint ? model->decision.classes.count : lc_decision_functions(&model->decision);
    if (strcmp(solver->kind, "one-class") != 0)
        return LC_OK;
    double *rho = nullptr;
    LC_TRY(lc_header_reals(import, LC_KEY_RHO, 1, &rho, error));
    layout->rho = *rho;
    return LC_OK;
}

static lc_status_t read_weights(lc_import_t *import, const layout_t *layout, lc_buffer_t *values,
                                lc_error_t **error)
{
    const int64_t rows = layout->features + (layout->bias >= 0);
    for (int64_t j = 0; j < rows; j++) {
        const char *at = nullptr;
        LC_TRY(lc_import_row(import, j, rows, &at, error));
        LC_TRY(lc_import_reals(import, &at, layout->width, values, error));
        if (*at)
            return LC_FAIL_AT(error, import->input.line,
                              "the row has more than its %" PRId64 " weights", layout->width);
    }
    return lc_import_end(import, rows, error);
}

static void arrange(lc_model_t *model, const layout_t *layout, const double *given)
{
    const lc_decision_t *decision = &model->decision;
    const int64_t functions = lc_decision_functions(decision);
    const double sign = decision->scheme == LC_SCHEME_BINARY && decision->places[0] == 0 ? -1 : 1;
    for (int64_t k = 0; k < functions; k++) {
        const int64_t place = functions > 1 ? decision->places[k] : 0;
        for (int64_t j = 0; j < layout->features; j++)
            model->linear.weights[j * functions + k] = sign * given[j * layout->width + place];
        const double intercept =
            layout->bias >= 0 ? layout->bias * given[layout->features * layout->width + place] : 0;
        model->linear.weights[model->columns * functions + k] = sign * intercept - layout->rho;
    }
}

lc_status_t lc_import_liblinear(lc_import_t *import, lc_error_t **error)
{
    lc_model_t *model = import->model;
    layout_t layout = {0};
    double *bias = nullptr;
    LC_TRY(read_solver(import, &layout, error));
    LC_TRY(
        lc_header_integer(import, LC_KEY_NR_FEATURE, 0, LC_MAX_COLUMNS, &layout.features, error));
    LC_TRY(lc_header_reals(import, LC_KEY_BIAS, 1, &bias, error));
    layout.bias = *bias;
    if (layout.bias <= 0 && lc_params_has(&model->params, LC_OPTION_FIT_INTERCEPT))
        LC_TRY(lc_params_assign(&model->params, "fit_intercept", "false", error));

    lc_buffer_t values = {0};
    const lc_status_t status = read_weights(import, &layout, &values, error);
    const double *given = lc_buffer_move_to_arena(&values, &import->arena);
    LC_TRY(status);
    LC_TRY(lc_arena_check(&import->arena, error));
    LC_TRY(lc_import_columns(import, layout.features, layout.width,
                             import->header[LC_KEY_NR_FEATURE].line, error));
    LC_TRY(lc_linear_allocate(model, error));
    arrange(model, &layout, given);
    return lc_linear_complete(model, error);
}
