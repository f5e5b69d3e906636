/* The fits of a search.
 *
 * Cells that differ only in the weight of the penalty make a path, along which each solution starts
 * the next. A task is one path on one fold, and the tasks of a batch of folds run in parallel. */
#include "meta/path.h"
#include "platform/clock.h"
#include "select/fold_batch.h"
#include "select/metrics.h"

#include <stdlib.h>

typedef struct trial {
    bool done;
    lc_stop_reason_t stop;
    double seconds;
    lc_error_t *error;
} trial_t;

typedef struct trials {
    const lc_cv_config_t *config;
    lc_cell_t **order; /* path by path */
    int64_t *starts;   /* each path's first position there, and then the end */
    int64_t paths;
    lc_fold_batch_t batch;
    trial_t *each;             /* positions x folds */
    lc_context_t task_context; /* of a task that runs beside others */
    atomic_bool halted;
} trials_t;

static int compare_paths(const lc_cell_t *a, const lc_cell_t *b)
{
    const lc_option_id_t option = lc_get_warm_path_option(&a->params),
                         other = lc_get_warm_path_option(&b->params);
    if (option != other)
        return option < other ? -1 : 1;
    return option ? lc_params_compare(&a->params, &b->params, option) : (a > b) - (a < b);
}

/* A path begins with its heaviest penalty. */
static int compare_cells(const void *x, const void *y)
{
    const lc_cell_t *a = *(lc_cell_t *const *)x, *b = *(lc_cell_t *const *)y;
    const lc_option_id_t option = lc_get_warm_path_option(&a->params);
    const int order = compare_paths(a, b);
    if (order != 0 || !option)
        return order;
    const int penalty_order =
        lc_compare_penalties(&a->params, lc_params_number_or(&a->params, option, 0),
                             lc_params_number_or(&b->params, option, 0));
    return penalty_order != 0 ? penalty_order : (a > b) - (a < b);
}

static lc_status_t group_into_paths(trials_t *trials, lc_grid_t grid, lc_arena_t *arena,
                                    lc_error_t **error)
{
    const int64_t folds = trials->config->folds.count;
    trials->order = LC_NEW(arena, lc_cell_t *, grid.count);
    trials->starts = LC_NEW(arena, int64_t, grid.count + 1);
    trials->each = LC_NEW(arena, trial_t, grid.count * folds);
    LC_TRY(lc_arena_check(arena, error));
    for (int32_t i = 0; i < grid.count; i++)
        trials->order[i] = &grid.cells[i];
    qsort(trials->order, (size_t)grid.count, sizeof(lc_cell_t *), compare_cells);
    for (int32_t i = 1; i <= grid.count; i++)
        if (i == grid.count || compare_paths(trials->order[i - 1], trials->order[i]) != 0)
            trials->starts[++trials->paths] = i;
    return LC_OK;
}

typedef struct task {
    const lc_cv_config_t *config;
    const lc_fold_batch_t *batch;
    int32_t fold;
    lc_dataset_t training;
    lc_path_walker_t walker;
    lc_model_t *previous; /* owns the walker's previous solution */
    lc_context_t context;
} task_t;

static lc_status_t fit_and_score(task_t *task, const lc_cell_t *cell, lc_model_t *model,
                                 lc_error_t **error)
{
    const lc_cv_config_t *config = task->config;
    const lc_params_t params = lc_params_merge_shallow(config->base, &cell->params);
    lc_context_t context = task->context;
    context.deadline = lc_get_monotonic_time() + config->seconds / config->folds.count;
    const lc_fit_hints_t hints = {.pairings =
                                      lc_fold_batch_get_pairings(task->batch, &params, task->fold)};
    LC_TRY(lc_path_walker_fit(&task->walker, model,
                              (lc_fit_input_t){&task->training, .hints = hints}, params, context,
                              error));
    model->expansion.pairings = hints.pairings;
    LC_TRY(lc_check_metric(model, config->metric, error));
    lc_dataset_t weighted = task->training;
    weighted.weights = config->dataset->weights;
    return lc_measure_rows(model, &weighted, config->folds.each[task->fold].held_out,
                           config->metric, &context, &cell->scores[task->fold], error);
}

static lc_status_t run_trial(task_t *task, const lc_cell_t *cell, trial_t *trial)
{
    const double start = lc_get_monotonic_time();
    lc_model_t *model = lc_model_create();
    lc_error_destroy(trial->error);
    *trial = (trial_t){0};
    const lc_status_t status =
        model ? fit_and_score(task, cell, model, &trial->error) : LC_FAIL_MEMORY(&trial->error);
    trial->seconds = lc_get_monotonic_time() - start;
    if (status == LC_OK)
        trial->stop = model->outcome.stop;
    if (model && task->walker.previous == model)
        LC_SWAP(lc_model_t *, task->previous, model);
    lc_model_destroy(model);
    return status;
}

/* Runs the trials of a task that are not done yet. */
static lc_status_t walk_path(const trials_t *trials, int64_t index, lc_context_t context,
                             lc_error_t **error)
{
    const lc_cv_config_t *config = trials->config;
    const lc_fold_batch_t *batch = &trials->batch;
    const int64_t folds = config->folds.count, tasks = trials->paths * batch->count,
                  *start = trials->starts + index / batch->count;
    task_t task = {config, batch, batch->first + (int32_t)(index % batch->count),
                   .context = context};
    if (trials->each[(start[1] - 1) * folds + task.fold].done)
        return LC_OK;
    task.context.progress_scale /= (double)(tasks * (start[1] - start[0]));
    task.context.progress_offset += context.progress_scale * (double)index / (double)tasks;

    lc_arena_t arena = {0};
    lc_status_t status = lc_build_training_fold(&task.training, config->dataset,
                                                &config->folds.each[task.fold], &arena, error);
    for (int64_t position = start[0]; status == LC_OK && position < start[1]; position++) {
        trial_t *trial = &trials->each[position * folds + task.fold];
        status = run_trial(&task, trials->order[position], trial);
        trial->done = status == LC_OK || lc_is_recoverable_error(status);
        status = trial->done ? LC_OK : lc_error_copy(error, trial->error);
        task.context.progress_offset += task.context.progress_scale;
    }
    lc_path_walker_deinit(&task.walker);
    lc_model_destroy(task.previous);
    lc_arena_release(&arena);
    return status;
}

static void walk_path_task(void *closure, int64_t index, int worker)
{
    (void)worker;
    trials_t *trials = closure;
    if (!trials->halted && walk_path(trials, index, trials->task_context, nullptr) != LC_OK)
        trials->halted = true;
}

/* A metric that a fold's rows leave undefined is averaged over the other folds. */
static void aggregate_scores(lc_cell_t *cell, trial_t *trials, int32_t folds)
{
    double sum = 0, count = 0;
    lc_error_destroy(cell->error);
    *cell = (lc_cell_t){.params = cell->params, .scores = cell->scores};
    for (int32_t f = 0; f < folds; f++) {
        if (trials[f].error)
            cell->scores[f] = NAN;
        if (!cell->error)
            LC_SWAP(lc_error_t *, cell->error, trials[f].error);
        lc_error_destroy(trials[f].error);
        cell->stop = trials[f].stop > cell->stop ? trials[f].stop : cell->stop;
        cell->seconds += trials[f].seconds;
        sum += isnan(cell->scores[f]) ? 0 : cell->scores[f];
        count += !isnan(cell->scores[f]);
    }
    cell->mean = cell->error ? (double)NAN : sum / count;
}

static lc_status_t run_tasks(trials_t *trials, const lc_context_t *context, lc_error_t **error)
{
    const int64_t tasks = trials->paths * trials->batch.count;
    const int threads = (int)lc_min(context->thread_count, tasks);
    if (2 * threads > context->thread_count && threads > 1) {
        trials->task_context = *context;
        trials->task_context.thread_count = 1;
        trials->task_context.available_bytes /= threads;
        /* A last round that would leave half of the threads idle is left for below. */
        const int64_t remainder = tasks % threads;
        lc_parallel_for(context, threads, tasks - (2 * remainder <= threads ? remainder : 0),
                        walk_path_task, trials);
    }
    /* What is left runs alone: with all the memory, and on the thread that can report an error. */
    LC_TRY(lc_check_cancellation(context, error));
    for (int64_t index = 0; index < tasks; index++)
        LC_TRY(walk_path(trials, index, *context, error));
    return LC_OK;
}

static lc_status_t run_fold_batches(trials_t *trials, lc_grid_t grid, const lc_context_t *context,
                                    lc_error_t **error)
{
    const int32_t folds = trials->config->folds.count;
    lc_status_t status = LC_OK;
    for (int32_t first = 0; status == LC_OK && first < folds; first += trials->batch.count) {
        lc_context_t child_context = *context;
        status =
            lc_fold_batch_init(&trials->batch, trials->config, grid, first, &child_context, error);
        child_context.progress_offset += context->progress_scale * first / folds;
        child_context.progress_scale *= (double)trials->batch.count / folds;
        if (status == LC_OK)
            status = run_tasks(trials, &child_context, error);
        lc_arena_release(&trials->batch.arena);
    }
    return status;
}

lc_status_t lc_run_trials(const lc_cv_config_t *config, lc_grid_t grid, const lc_context_t *context,
                          lc_error_t **error)
{
    trials_t trials = {.config = config};
    lc_arena_t arena = {0};
    lc_status_t status = group_into_paths(&trials, grid, &arena, error);
    if (status == LC_OK) {
        status = run_fold_batches(&trials, grid, context, error);
        for (int64_t position = 0; position < grid.count; position++)
            aggregate_scores(trials.order[position], trials.each + position * config->folds.count,
                             config->folds.count);
    }
    lc_arena_release(&arena);
    return status;
}
