/* The model kinds, and what the pipeline hands to their trainers. */
#pragma once

#include "loss/loss.h"
#include "model/model.h"

/* Weighted, labelled rows. Every weight is positive. */
typedef struct lc_training_set {
    lc_view_t view; /* with the model's transform */
    /* For LC_TARGET_CLASS, each row's index among the classes being told apart, which is 0 when
     * detecting outliers. For LC_TARGET_REAL, rows x the model's targets. */
    const double *targets;
    const double *weights;
    lc_target_type_t target_type;
} lc_training_set_t;

/* A streamed fit, of which the one at hand has a single batch. */
typedef struct lc_stream_state {
    double rows, weight;       /* of all batches, with those of any model that it continues */
    double own_rows, epochs;   /* without them, and how often it visits each */
    double visited;            /* the rows so far, over all epochs */
    int64_t passes;            /* over this batch: one, or none to start or measure a model */
    const int64_t *class_rows; /* in all batches, for each class of a batch's labels */
} lc_stream_state_t;

/* What the fits of a path compute once. They differ only in the weight of the penalty, and run one
 * after another. A zeroed one is empty; its owner releases the arena. */
typedef struct lc_fit_cache {
    lc_arena_t arena;
    /* The arrays of the training set and its transform last as long as the cache, so that a trainer
     * may keep views of them. */
    lc_training_set_t
        training_set; /* without the transform; `weights` is nullptr until it is set */
    const double *row_weights;
    bool has_transform;
    lc_transform_t transform;
    const struct lc_column_compaction *compaction;
    double compaction_bytes;
    struct lc_prepared_problem *prepared_problem;
    struct lc_ridge_cache *ridge;
} lc_fit_cache_t;

/* What a search or a stream hands from one fit to the next. */
typedef struct lc_fit_hints {
    const lc_pairings_t *pairings; /* of the dataset's rows under this fit's scaling, or nullptr */
    bool on_path;                  /* a warm start differs only in its penalty */
    const lc_stream_state_t *stream_state; /* or nullptr */
    lc_fit_cache_t *cache;                 /* or nullptr */
    const struct lc_plan *forced_plan;     /* for a linear model; or nullptr for the planner's */
} lc_fit_hints_t;

/* One fit. */
typedef struct lc_job {
    const lc_params_t *params;
    const lc_dataset_t *dataset;
    const lc_model_t
        *initial_model; /* the model that is being continued, as wide as the new one; or nullptr */
    lc_fit_hints_t hints;
    int64_t all_rows; /* of the dataset, and of the other ranks' */
    lc_training_set_t sample;
    const double *row_weights; /* the sample's, before class weights */
    void *state;               /* the trainer's own */
    lc_model_t *model;         /* complete but for its predictor and outcome */
    lc_context_t *context;
    lc_arena_t *arena; /* lasts until the fit ends */
} lc_job_t;

/* Some of a model's functions, to be trained in one go. With one function the targets are 1 for
 * the positive rows and 0 for the others. With several, function k is for the rows of target k. */
typedef struct lc_problem {
    lc_training_set_t sample;
    int64_t first_function;
    int32_t functions;
    bool joint;
    const int64_t *members; /* each row's place in the job's sample, or nullptr for the same */
    lc_arena_t *results;    /* lasts until the fit ends */
} lc_problem_t;

static inline int64_t lc_problem_member(const lc_problem_t *problem, int64_t row)
{
    return problem->members ? problem->members[row] : row;
}

typedef struct lc_trainer {
    /* The most one-vs-rest functions that `solve` takes at once, sharing its passes over the rows.
     */
    int32_t block;

    lc_status_t (*begin)(lc_job_t *job, lc_error_t **error);

    /* Several threads may call this at once, each for its own functions. */
    lc_status_t (*solve)(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *outcome, lc_error_t **error);

    lc_status_t (*finish)(lc_job_t *job, lc_error_t **error);

    /* If it trains linear weights, it keeps nothing else for a column, and leaves an empty one at
     * 0. */
    bool zeroes_unused_columns;

    /* Runs once before the calls of `solve`, on the columns that they see. May be nullptr. */
    lc_status_t (*prepare)(lc_job_t *job, lc_error_t **error);
} lc_trainer_t;

typedef enum lc_task {
    LC_TASK_CLASSIFY,
    LC_TASK_REGRESS,
    LC_TASK_EITHER, /* by the option `task` */
    LC_TASK_DETECT, /* tells rows like these from outliers, without labels */
    LC_TASK_TAG     /* classifies the rows of a sequence together */
} lc_task_t;

/* Two values of a kind's path option. Both are 0 if the data does not determine a range. */
typedef struct lc_penalty_range {
    double strongest;
    double weakest;
} lc_penalty_range_t;

typedef enum lc_capability : uint32_t {
    /* The path option multiplies the penalty, as alpha does, and not the loss, as C does. */
    LC_KIND_PATH_WEIGHS_PENALTY = 1 << 0,
    /* A warm start leads to the same optimum, so a fit can resume from a saved model. */
    LC_KIND_CAN_CHECKPOINT = 1 << 1,
    /* Workers can share a fit. One that uses landmarks needs no such flag. */
    LC_KIND_CAN_DISTRIBUTE = 1 << 2,
    /* The folds of a calibration may start from the model of all rows. */
    LC_KIND_CAN_WARM_START_FOLDS = 1 << 3,
    /* Its models may be kernel expansions. */
    LC_KIND_HAS_KERNEL = 1 << 4,
    /* Its models are prototypes, which are trained for all classes jointly. */
    LC_KIND_HAS_PROTOTYPES = 1 << 5
} lc_capability_t;

/* How a kind learns from one batch after another, in a continued or a streamed fit. */
typedef enum lc_online_method {
    LC_ONLINE_NONE,
    LC_ONLINE_SGD, /* only with solver=sgd */
    LC_ONLINE_PERCEPTRON,
    LC_ONLINE_LVQ
} lc_online_method_t;

typedef struct lc_kind {
    const char *name;
    const char *help;
    const lc_option_id_t *options;
    const lc_trainer_t *trainer;
    const lc_trainer_t *landmark_trainer; /* replaces `trainer` with landmarks, unless nullptr */
    lc_task_t task;
    lc_link_t link;
    lc_online_method_t online_method;
    uint32_t capabilities; /* a set of lc_capability_t */

    /* The option that a regularisation path varies, or LC_OPTION_END. */
    lc_option_id_t path_option;

    /* Measures the range of that option on a job's training set. May be nullptr. */
    lc_status_t (*compute_penalty_range)(const lc_job_t *job, lc_penalty_range_t *range,
                                         lc_error_t **error);
} lc_kind_t;

static inline bool lc_kind_has(const lc_kind_t *kind, lc_capability_t capability)
{
    return (kind->capabilities & capability) != 0;
}

/* nullptr past the last. */
const lc_kind_t *lc_kind_at(int32_t index);
lc_status_t lc_kind_find(const char *name, const lc_kind_t **kind, lc_error_t **error);

/* The kind of a model's options; or nullptr for those of a reader or a search. */
const lc_kind_t *lc_get_kind(const lc_params_t *params);

/* The kind's own, unless the options call for another. */
const lc_trainer_t *lc_kind_trainer(const lc_kind_t *kind, const lc_params_t *params);

extern const lc_trainer_t lc_logistic_trainer, lc_probit_trainer, lc_linear_svm_trainer,
    lc_linear_svr_trainer, lc_elastic_net_trainer, lc_perceptron_trainer, lc_tagger_trainer,
    lc_svm_trainer, lc_landmark_svm_trainer, lc_ridge_trainer, lc_lvq_trainer;
