#include "train/online.h"

lc_series_t lc_series_new(lc_model_t *model, int64_t count, const double *initial_model)
{
    return (lc_series_t){initial_model ? LC_CLONE(&model->arena, double, initial_model, count)
                                       : LC_NEW(&model->arena, double, count),
                         count};
}

lc_status_t lc_history_begin(const lc_job_t *job, int64_t rows, double weight, lc_error_t **error)
{
    const lc_history_t before =
        job->initial_model ? job->initial_model->history : (lc_history_t){0};
    const lc_stream_state_t *stream_state = job->hints.stream_state;
    lc_model_t *model = job->model;
    model->history =
        (lc_history_t){.rows = stream_state ? stream_state->rows : before.rows + (double)rows,
                       .weight = stream_state ? stream_state->weight : before.weight + weight,
                       .steps = lc_series_new(model, lc_decision_functions(&model->decision),
                                              before.steps.values)};
    return lc_arena_check(&model->arena, error);
}

double lc_get_batch_fraction(const lc_job_t *job)
{
    return job->initial_model ? (double)job->sample.view.rows / job->model->history.rows : 1;
}

int64_t lc_pass_limit(const lc_job_t *job, lc_option_id_t option, int64_t usual)
{
    if (job->hints.stream_state)
        return job->hints.stream_state->passes;
    return (int64_t)lc_params_number_or(job->params, option,
                                        job->initial_model ? 1 : (double)usual);
}

lc_random_t lc_batch_random(const lc_job_t *job)
{
    const double visited = job->hints.stream_state ? job->hints.stream_state->visited : 0;
    return lc_random_stream(
        (uint64_t)lc_params_number(job->params, LC_OPTION_SEED),
        job->initial_model ? (uint64_t)(job->initial_model->history.rows + visited) : 0);
}
