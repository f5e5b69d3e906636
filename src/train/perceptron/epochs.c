#include "train/perceptron/epochs.h"

/* Small data gets more epochs by default: they cost little, and it may well be separable. */
enum { DEFAULT_STEPS = 100000, FEWEST_EPOCHS = 10, MOST_EPOCHS = 1000 };

/* Epochs after the data is separated would change no weight, and only give the last weights more of
 * the mean or the vote. They are counted, though not run, until they make this many visits to rows.
 * In fewer the first guesses would outweigh what was learnt, and more would undo the averaging. */
#define FEWEST_VISITS 1000.0

lc_status_t lc_epochs_begin(const lc_job_t *job, int64_t rows, lc_error_t **error)
{
    if (job->params->warm_start)
        return LC_FAIL(
            error, LC_ERROR_ARGUMENT, "a %s takes no warm start%s", job->params->kind_name,
            lc_params_has(job->params, LC_OPTION_VARIANT) ? "; continue the model instead" : "");
    return lc_history_begin(job, rows, (double)rows, error);
}

lc_status_t lc_epochs_init(lc_epochs_t *epochs, const lc_job_t *job, const lc_problem_t *problem,
                           int64_t examples, lc_context_t *context, lc_arena_t *arena,
                           lc_error_t **error)
{
    LC_TRY(lc_reserve_memory(context, (double)examples * sizeof(int64_t),
                             "the order of the examples", error));
    const int32_t count = problem->joint ? 1 : problem->functions;
    *epochs = (lc_epochs_t){examples, LC_NEW(arena, int64_t, examples), count,
                            LC_NEW(arena, lc_rule_t, count)};
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < examples; i++)
        epochs->order[i] = i;
    for (int32_t k = 0; job->initial_model && k < count; k++)
        epochs->rules[k].steps =
            job->initial_model->history.steps.values[problem->first_function + k];
    return LC_OK;
}

int64_t lc_usual_epochs(int64_t examples)
{
    return lc_clamp(DEFAULT_STEPS / lc_max(examples, 1), FEWEST_EPOCHS, MOST_EPOCHS);
}

/* A time limit may cut it short. */
static lc_status_t run_epoch(const lc_epochs_t *epochs, const lc_learner_t *learner,
                             const lc_context_t *context, lc_solver_result_t *outcome,
                             lc_error_t **error)
{
    int64_t done = 0;
    while (done < epochs->examples && (done == 0 || !lc_is_deadline_exceeded(context))) {
        const int64_t count = lc_min(learner->batch, epochs->examples - done);
        LC_TRY(learner->visit(learner->self, done, count, error));
        LC_TRY(lc_check_cancellation(context, error));
        done += count;
    }
    outcome->iterations++;
    outcome->objective = 0;
    for (lc_rule_t *rule = epochs->rules; rule < epochs->rules + epochs->rule_count; rule++) {
        outcome->objective += (double)rule->mistakes;
        if (!rule->separated)
            *rule = (lc_rule_t){rule->steps + (double)done, 0, rule->mistakes == 0};
    }
    if (done == epochs->examples && outcome->objective == 0)
        outcome->stop = LC_STOP_CONVERGED;
    else if (lc_is_deadline_exceeded(context))
        outcome->stop = LC_STOP_TIME_LIMIT;
    return LC_OK;
}

lc_status_t lc_epochs_run(lc_epochs_t *epochs, const lc_learner_t *learner, const lc_job_t *job,
                          const lc_problem_t *problem, const lc_context_t *context,
                          lc_series_t *mistakes, lc_solver_result_t *outcome, lc_error_t **error)
{
    const int64_t limit = lc_pass_limit(job, LC_OPTION_EPOCHS, lc_usual_epochs(epochs->examples));
    const bool shuffles = lc_params_is(job->params, LC_OPTION_SHUFFLE, "true");
    lc_random_t random = lc_batch_random(job);
    *mistakes = (lc_series_t){0};
    *outcome = (lc_solver_result_t){.stop = LC_STOP_ITERATION_LIMIT, .gap = NAN};
    for (int64_t room = 0;
         outcome->stop == LC_STOP_ITERATION_LIMIT && outcome->iterations < limit;) {
        if (mistakes->count == room) {
            room = lc_max(FEWEST_EPOCHS, 4 * room);
            double *longer = LC_NEW(problem->results, double, room);
            LC_TRY(lc_arena_check(problem->results, error));
            if (mistakes->values)
                LC_COPY(longer, mistakes->values, mistakes->count);
            mistakes->values = longer;
        }
        if (shuffles)
            lc_random_shuffle(&random, epochs->order, epochs->examples);
        LC_TRY(run_epoch(epochs, learner, context, outcome, error));
        mistakes->values[mistakes->count++] = outcome->objective;
        lc_report_progress(context, (double)outcome->iterations / (double)limit, outcome);
    }
    const double length = fmax(1, (double)problem->sample.view.rows / (double)epochs->examples),
                 fewest =
                     fmin(ceil(FEWEST_VISITS / length), (double)limit * (double)epochs->examples);
    for (lc_rule_t *rule = epochs->rules; rule < epochs->rules + epochs->rule_count; rule++)
        rule->steps = rule->separated ? fmax(rule->steps, fewest) : rule->steps;
    for (int32_t k = 0; k < problem->functions; k++)
        job->model->history.steps.values[problem->first_function + k] =
            epochs->rules[problem->joint ? 0 : k].steps;
    return LC_OK;
}
