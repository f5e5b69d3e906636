/* The loop of every perceptron: visit the examples, epoch after epoch, until one has no mistake.
 *
 * What a visit does is the learner's: classify a row, tag a sequence, or ask the caller (Rosenblatt
 * 1958; Collins 2002). Several perceptrons may share the visits, as one-vs-rest does. Each is then
 * a rule, which stops on its own. */
#pragma once

#include "train/online.h"

typedef struct lc_rule {
    double steps;     /* before this epoch */
    int64_t mistakes; /* in this epoch */
    bool separated;
} lc_rule_t;

typedef struct lc_epochs {
    int64_t examples;
    int64_t *order; /* of the examples in this epoch */
    int32_t rule_count;
    lc_rule_t *rules;
} lc_epochs_t;

typedef struct lc_learner {
    void *self;

    /* Visits order[first] and the count - 1 after it, and adds their mistakes to the rules. */
    lc_status_t (*visit)(void *self, int64_t first, int64_t count, lc_error_t **error);

    int64_t batch; /* examples between looks at the clock */
} lc_learner_t;

/* The rules go on from the steps that the model's history has for the problem's functions. */
lc_status_t lc_epochs_init(lc_epochs_t *epochs, const lc_job_t *job, const lc_problem_t *problem,
                           int64_t examples, lc_context_t *context, lc_arena_t *arena,
                           lc_error_t **error);

/* Writes the steps back to the history, and each epoch's mistakes to the problem's results. */
lc_status_t lc_epochs_run(lc_epochs_t *epochs, const lc_learner_t *learner, const lc_job_t *job,
                          const lc_problem_t *problem, const lc_context_t *context,
                          lc_series_t *mistakes, lc_solver_result_t *outcome, lc_error_t **error);

/* The steps that a function has made, once the epochs have run. */
static inline double lc_function_steps(const lc_job_t *job, const lc_problem_t *problem,
                                       int64_t function)
{
    return job->model->history.steps.values[problem->first_function + function];
}

/* What max_iter=auto means. */
int64_t lc_usual_epochs(int64_t examples);

/* Starts the history of a perceptron, which has no optimum for a warm start to approach. */
lc_status_t lc_epochs_begin(const lc_job_t *job, int64_t rows, lc_error_t **error);
