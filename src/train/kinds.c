#include "runtime/text.h"
#include "train/kind.h"
#include "train/landmarks/landmarks.h"
#include "train/penalty_range.h"

#define KERNEL_OPTIONS LC_OPTION_KERNEL, LC_OPTION_GAMMA, LC_OPTION_DEGREE, LC_OPTION_COEF0
#define SMO_OPTIONS LC_OPTION_SCALE, LC_OPTION_DUAL_TOL, LC_OPTION_MAX_PAIRS
#define RIDGE_OPTIONS                                                                              \
    LC_OPTION_TASK, LC_OPTION_CLASS_WEIGHT, LC_OPTION_SCALE, LC_OPTION_RIDGE_SOLVER,               \
        LC_OPTION_RIDGE_TOL, LC_OPTION_RIDGE_ITERATIONS
#define PENALTY_OPTIONS                                                                            \
    LC_OPTION_C, LC_OPTION_PENALTY, LC_OPTION_L1_RATIO, LC_OPTION_FIT_INTERCEPT,                   \
        LC_OPTION_CLASS_WEIGHT, LC_OPTION_SCALE
#define DESCENT_OPTIONS                                                                            \
    LC_OPTION_SOLVER, LC_OPTION_MAX_ITER, LC_OPTION_LEARNING_RATE, LC_OPTION_BATCH_SIZE,           \
        LC_OPTION_CLASSES
#define LIMIT_OPTIONS LC_OPTION_SEED, LC_OPTION_THREADS, LC_OPTION_TIME_LIMIT, LC_OPTION_MEMORY_MB
#define RUN_OPTIONS LIMIT_OPTIONS, LC_OPTION_PRECISION, LC_OPTION_END
#define CLASSIFIER_OPTIONS LC_OPTION_PROBABILITY, RUN_OPTIONS

static const lc_option_id_t logistic_options[] = {
    PENALTY_OPTIONS, LC_OPTION_MULTICLASS, LC_OPTION_TOL, DESCENT_OPTIONS, CLASSIFIER_OPTIONS};

static const lc_option_id_t probit_options[] = {PENALTY_OPTIONS, LC_OPTION_AGAINST_REST,
                                                LC_OPTION_TOL, DESCENT_OPTIONS, CLASSIFIER_OPTIONS};

static const lc_option_id_t linear_svm_options[] = {LC_OPTION_HINGE_LOSS,   PENALTY_OPTIONS,
                                                    LC_OPTION_HINGE_SCHEME, LC_OPTION_HINGE_TOL,
                                                    DESCENT_OPTIONS,        CLASSIFIER_OPTIONS};

static const lc_option_id_t linear_svr_options[] = {
    LC_OPTION_SVR_LOSS,          LC_OPTION_SVR_C, LC_OPTION_EPSILON,
    LC_OPTION_FIT_INTERCEPT,     LC_OPTION_SCALE, LC_OPTION_LINEAR_SVR_TOL,
    LC_OPTION_LINEAR_ITERATIONS, RUN_OPTIONS};

static const lc_option_id_t elastic_net_options[] = {LC_OPTION_ELASTIC_NET_ALPHA,
                                                     LC_OPTION_ELASTIC_NET_L1_RATIO,
                                                     LC_OPTION_POSITIVE,
                                                     LC_OPTION_FIT_INTERCEPT,
                                                     LC_OPTION_SCALE,
                                                     LC_OPTION_TOL,
                                                     LC_OPTION_LINEAR_ITERATIONS,
                                                     RUN_OPTIONS};

static const lc_option_id_t perceptron_options[] = {
    LC_OPTION_VARIANT,           LC_OPTION_EPOCHS,  LC_OPTION_SHUFFLE,    LC_OPTION_FIT_INTERCEPT,
    LC_OPTION_CLASS_WEIGHT,      LC_OPTION_CLASSES, LC_OPTION_MULTICLASS, LC_OPTION_SCALE,
    LC_OPTION_PERCEPTRON_KERNEL, LC_OPTION_GAMMA,   LC_OPTION_DEGREE,     LC_OPTION_COEF0,
    CLASSIFIER_OPTIONS};

static const lc_option_id_t tagger_options[] = {LC_OPTION_TAGGER_VARIANT, LC_OPTION_EPOCHS,
                                                LC_OPTION_SHUFFLE, LIMIT_OPTIONS, LC_OPTION_END};

static const lc_option_id_t ridge_options[] = {LC_OPTION_ALPHA, LC_OPTION_POSITIVE,
                                               LC_OPTION_FIT_INTERCEPT, RIDGE_OPTIONS,
                                               CLASSIFIER_OPTIONS};

static const lc_option_id_t svm_options[] = {
    LC_OPTION_C,         LC_OPTION_NU,           KERNEL_OPTIONS,
    LC_OPTION_LANDMARKS, LC_OPTION_CLASS_WEIGHT, LC_OPTION_PAIRWISE,
    SMO_OPTIONS,         CLASSIFIER_OPTIONS};

static const lc_option_id_t svr_options[] = {
    LC_OPTION_SVR_C, LC_OPTION_EPSILON, LC_OPTION_NU,        KERNEL_OPTIONS, LC_OPTION_LANDMARKS,
    LC_OPTION_SCALE, LC_OPTION_SVR_TOL, LC_OPTION_MAX_PAIRS, RUN_OPTIONS};

static const lc_option_id_t one_class_options[] = {LC_OPTION_OUTLIER_NU, KERNEL_OPTIONS,
                                                   SMO_OPTIONS, RUN_OPTIONS};

static const lc_option_id_t kernel_ridge_options[] = {LC_OPTION_ALPHA,     KERNEL_OPTIONS,
                                                      LC_OPTION_LANDMARKS, LC_OPTION_FIT_INTERCEPT,
                                                      RIDGE_OPTIONS,       CLASSIFIER_OPTIONS};

static const lc_option_id_t lvq_options[] = {
    LC_OPTION_RULE,         LC_OPTION_PROTOTYPES, LC_OPTION_INIT,       LC_OPTION_DISTANCE,
    LC_OPTION_CLASS_WEIGHT, LC_OPTION_SCALE,      LC_OPTION_LVQ_EPOCHS, LC_OPTION_LVQ_RATE,
    LC_OPTION_SCHEDULE,     LC_OPTION_SHUFFLE,    LC_OPTION_WINDOW,     LC_OPTION_LVQ_EPSILON,
    LC_OPTION_STEEPNESS,    LC_OPTION_RANK,       LC_OPTION_LOCALITY,   LC_OPTION_LVQ_TOL,
    CLASSIFIER_OPTIONS};

static const lc_kind_t kinds[] = {
    {.name = "logistic",
     .help = "logistic regression; softmax regression for more than two classes",
     .options = logistic_options,
     .trainer = &lc_logistic_trainer,
     .task = LC_TASK_CLASSIFY,
     .link = LC_LINK_LOGIT,
     .online_method = LC_ONLINE_SGD,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE,
     .path_option = LC_OPTION_C,
     .compute_penalty_range = lc_compute_logistic_range},
    {.name = "probit",
     .help = "probit regression",
     .options = probit_options,
     .trainer = &lc_probit_trainer,
     .task = LC_TASK_CLASSIFY,
     .link = LC_LINK_PROBIT,
     .online_method = LC_ONLINE_SGD,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE,
     .path_option = LC_OPTION_C,
     .compute_penalty_range = lc_compute_probit_range},
    {.name = "linear-svm",
     .help = "linear SVM: squared hinge, hinge and Crammer-Singer",
     .options = linear_svm_options,
     .trainer = &lc_linear_svm_trainer,
     .task = LC_TASK_CLASSIFY,
     .online_method = LC_ONLINE_SGD,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE,
     .path_option = LC_OPTION_C,
     .compute_penalty_range = lc_compute_linear_svm_range},
    {.name = "perceptron",
     .help = "averaged, plain and voted perceptrons, with any kernel",
     .options = perceptron_options,
     .trainer = &lc_perceptron_trainer,
     .task = LC_TASK_CLASSIFY,
     .online_method = LC_ONLINE_PERCEPTRON,
     .capabilities = LC_KIND_HAS_KERNEL},
    {.name = "tagger",
     .help = "structured perceptron that labels the rows of sequences",
     .options = tagger_options,
     .trainer = &lc_tagger_trainer,
     .task = LC_TASK_TAG},
    {.name = "ridge",
     .help = "least squares with a penalty, for regression or classification",
     .options = ridge_options,
     .trainer = &lc_ridge_trainer,
     .task = LC_TASK_EITHER,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE | LC_KIND_PATH_WEIGHS_PENALTY,
     .path_option = LC_OPTION_ALPHA},
    {.name = "svm",
     .help = "support vector classification with a kernel: C-SVC and nu-SVC",
     .options = svm_options,
     .trainer = &lc_svm_trainer,
     .landmark_trainer = &lc_landmark_svm_trainer,
     .task = LC_TASK_CLASSIFY,
     .capabilities = LC_KIND_HAS_KERNEL | LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_WARM_START_FOLDS,
     .path_option = LC_OPTION_C},
    {.name = "svr",
     .help = "support vector regression: epsilon-SVR and nu-SVR",
     .options = svr_options,
     .trainer = &lc_svm_trainer,
     .landmark_trainer = &lc_landmark_svm_trainer,
     .task = LC_TASK_REGRESS,
     .capabilities = LC_KIND_HAS_KERNEL | LC_KIND_CAN_CHECKPOINT,
     .path_option = LC_OPTION_SVR_C},
    {.name = "one-class",
     .help = "one-class SVM, which finds outliers and needs no labels",
     .options = one_class_options,
     .trainer = &lc_svm_trainer,
     .task = LC_TASK_DETECT,
     .capabilities = LC_KIND_HAS_KERNEL},
    {.name = "kernel-ridge",
     .help = "ridge with a kernel, for regression or classification",
     .options = kernel_ridge_options,
     .trainer = &lc_ridge_trainer,
     .task = LC_TASK_EITHER,
     .capabilities = LC_KIND_HAS_KERNEL | LC_KIND_CAN_CHECKPOINT | LC_KIND_PATH_WEIGHS_PENALTY,
     .path_option = LC_OPTION_ALPHA},
    {.name = "lvq",
     .help = "learning vector quantisation: the class of the nearest prototype",
     .options = lvq_options,
     .trainer = &lc_lvq_trainer,
     .task = LC_TASK_CLASSIFY,
     .online_method = LC_ONLINE_LVQ,
     .capabilities = LC_KIND_HAS_PROTOTYPES},
    {.name = "linear-svr",
     .help = "linear support vector regression",
     .options = linear_svr_options,
     .trainer = &lc_linear_svr_trainer,
     .task = LC_TASK_REGRESS,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE,
     .path_option = LC_OPTION_SVR_C},
    {.name = "elastic-net",
     .help = "least squares with an L1 and an L2 penalty, including the lasso",
     .options = elastic_net_options,
     .trainer = &lc_elastic_net_trainer,
     .task = LC_TASK_REGRESS,
     .capabilities = LC_KIND_CAN_CHECKPOINT | LC_KIND_CAN_DISTRIBUTE | LC_KIND_PATH_WEIGHS_PENALTY,
     .path_option = LC_OPTION_ELASTIC_NET_ALPHA,
     .compute_penalty_range = lc_compute_elastic_net_range},
};

const lc_kind_t *lc_kind_at(int32_t index)
{
    return index >= 0 && index < LC_COUNT(kinds) ? &kinds[index] : nullptr;
}

const lc_trainer_t *lc_kind_trainer(const lc_kind_t *kind, const lc_params_t *params)
{
    return kind->landmark_trainer && lc_has_landmarks(params) ? kind->landmark_trainer
                                                              : kind->trainer;
}

static const lc_kind_t *find_kind(const char *name)
{
    for (int i = 0; i < LC_COUNT(kinds); i++)
        if (strcmp(kinds[i].name, name) == 0)
            return &kinds[i];
    return nullptr;
}

const lc_kind_t *lc_get_kind(const lc_params_t *params)
{
    return find_kind(params->kind_name);
}

lc_status_t lc_kind_find(const char *name, const lc_kind_t **kind, lc_error_t **error)
{
    *kind = find_kind(name);
    if (*kind)
        return LC_OK;
    lc_suggestion_t nearest = {.query = name};
    for (int i = 0; i < LC_COUNT(kinds); i++)
        lc_suggestion_update(&nearest, kinds[i].name);
    return LC_FAIL(error, LC_ERROR_OPTION, "there is no model kind '%.80s'; the nearest is '%s'",
                   name, nearest.name);
}
