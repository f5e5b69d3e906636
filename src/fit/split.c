#include "fit/split.h"

/* With at least this many problems for each thread, each gets one thread. With fewer, some threads
 * would idle at the end, so the problems take turns with all of them. */
enum { PROBLEMS_PER_THREAD = 3 };

/* The least work that any trainer spends on a stored value, per class. */
#define FLOPS_PER_ENTRY 500.0

typedef struct result {
    bool solved;
    lc_arena_t kept;
    lc_solver_result_t outcome;
} result_t;

typedef struct split {
    const lc_job_t *job;
    const lc_trainer_t *trainer;
    const lc_decision_t *decision;
    int64_t count;
    int64_t *by_class, *class_starts; /* for pairs: the job's rows, grouped by class */
    result_t *results;
    lc_context_t share; /* of one problem that runs beside others */
    atomic_bool failed;
} split_t;

static int64_t count_problems(const lc_decision_t *decision, const lc_trainer_t *trainer)
{
    if (decision->scheme == LC_SCHEME_OVR)
        return lc_divide_up(decision->trained_count, trainer->block);
    return decision->scheme == LC_SCHEME_OVO ? lc_decision_functions(decision) : 1;
}

static void group_by_class(split_t *split, lc_arena_t *arena)
{
    const lc_training_set_t *sample = &split->job->sample;
    const int32_t classes = split->decision->trained_count;
    split->class_starts = LC_NEW(arena, int64_t, classes + 2);
    split->by_class = LC_NEW(arena, int64_t, sample->view.rows);
    if (!arena->failed)
        lc_group_by_target(sample->targets, sample->view.rows, classes, split->by_class,
                           split->class_starts);
}

/* The rows of two classes, merged so that they keep their order. */
static void build_ovo_problem(const split_t *split, int64_t pair, lc_problem_t *problem,
                              lc_arena_t *arena)
{
    int64_t negative_class = 0, positive_class = pair + 1;
    while (positive_class >= split->decision->trained_count) {
        negative_class++;
        positive_class += negative_class + 1 - split->decision->trained_count;
    }
    const int64_t *starts = split->class_starts;
    const int64_t *a = split->by_class + starts[negative_class],
                  *a_end = split->by_class + starts[negative_class + 1];
    const int64_t *b = split->by_class + starts[positive_class],
                  *b_end = split->by_class + starts[positive_class + 1];
    const lc_training_set_t *all = &split->job->sample;
    const int64_t rows = (a_end - a) + (b_end - b);
    int64_t *subset = LC_NEW(arena, int64_t, rows), *members = LC_NEW(arena, int64_t, rows);
    double *targets = LC_NEW(arena, double, rows), *weights = LC_NEW(arena, double, rows);
    for (int64_t i = 0; !arena->failed && i < rows; i++) {
        const bool positive = a == a_end || (b < b_end && *b < *a);
        const int64_t row = positive ? *b++ : *a++;
        members[i] = row;
        subset[i] = lc_view_source(&all->view, row);
        targets[i] = positive;
        weights[i] = all->weights[row];
    }
    problem->first_function = pair;
    problem->members = members;
    problem->sample.view.rows = rows;
    problem->sample.view.subset = subset;
    problem->sample.targets = targets;
    problem->sample.weights = weights;
}

static void build_ovr_problem(const split_t *split, int64_t block, lc_problem_t *problem,
                              lc_arena_t *arena)
{
    const int32_t classes = split->decision->trained_count;
    const int64_t first = lc_get_partition_offset(classes, split->count, block),
                  rows = problem->sample.view.rows;
    problem->first_function = first;
    problem->functions =
        (int32_t)(lc_get_partition_offset(classes, split->count, block + 1) - first);
    double *targets = LC_NEW(arena, double, rows);
    for (int64_t i = 0; targets && i < rows; i++) {
        const double place = problem->sample.targets[i] - (double)first;
        targets[i] = problem->functions == 1 ? place == 0 : place;
    }
    problem->sample.targets = targets;
}

static lc_status_t solve_one(const split_t *split, int64_t index, lc_context_t context,
                             lc_error_t **error)
{
    const lc_scheme_t scheme = split->decision->scheme;
    lc_arena_t arena = {0};
    lc_problem_t problem = {.sample = split->job->sample,
                            .functions = 1,
                            .joint = scheme == LC_SCHEME_JOINT || scheme == LC_SCHEME_CHAIN,
                            .results = &split->results[index].kept};
    if (problem.joint || problem.sample.target_type == LC_TARGET_REAL)
        problem.functions = (int32_t)lc_decision_functions(split->decision);
    else if (scheme == LC_SCHEME_OVR)
        build_ovr_problem(split, index, &problem, &arena);
    else if (scheme == LC_SCHEME_OVO)
        build_ovo_problem(split, index, &problem, &arena);
    if (scheme == LC_SCHEME_OVO)
        lc_view_set_global_shape(&problem.sample.view, &context);

    context.progress_scale /= (double)split->count;
    context.progress_offset += context.progress_scale * (double)index;
    result_t *result = &split->results[index];
    const lc_status_t status = arena.failed ? LC_FAIL_MEMORY(error)
                                            : split->trainer->solve(split->job, &problem, &context,
                                                                    &result->outcome, error);
    result->solved = status == LC_OK;
    if (!result->solved)
        lc_arena_release(&result->kept);
    lc_arena_release(&arena);
    return status;
}

static void solve_problem_task(void *closure, int64_t index, int worker)
{
    (void)worker;
    split_t *split = closure;
    if (split->failed)
        return;
    const lc_status_t status = solve_one(split, index, split->share, nullptr);
    if (status != LC_OK && status != LC_ERROR_MEMORY)
        split->failed = true;
}

lc_status_t lc_solve_problems(lc_job_t *job, const lc_trainer_t *trainer, lc_error_t **error)
{
    const lc_decision_t *decision = &job->model->decision;
    const lc_context_t *context = job->context;
    if (trainer->prepare)
        LC_TRY(trainer->prepare(job, error));
    split_t split = {.job = job,
                     .trainer = trainer,
                     .decision = decision,
                     .count = count_problems(decision, trainer),
                     .share = *context};
    split.results = LC_NEW(job->arena, result_t, split.count);
    if (decision->scheme == LC_SCHEME_OVO)
        group_by_class(&split, job->arena);
    LC_TRY(lc_arena_check(job->arena, error));

    const lc_view_t *view = &job->sample.view;
    const double entries = (double)view->rows * lc_view_row_length(view);
    const int threads =
        lc_get_thread_count(context, FLOPS_PER_ENTRY * entries * decision->trained_count);
    if (!view->global_shape.is_distributed && threads > 1 &&
        split.count >= (int64_t)PROBLEMS_PER_THREAD * threads) {
        split.share.thread_count = 1;
        split.share.available_bytes /= threads;
        lc_parallel_for(context, threads, split.count, solve_problem_task, &split);
    }
    /* A problem that failed beside others runs again alone: with all the memory, and on the thread
     * that can report an error. */
    lc_status_t status = lc_check_cancellation(context, error);
    for (int64_t i = 0; i < split.count; i++) {
        if (status == LC_OK && !split.results[i].solved)
            status = solve_one(&split, i, *context, error);
        lc_solver_result_add(&job->model->outcome, &split.results[i].outcome);
        lc_arena_merge(job->arena, &split.results[i].kept);
    }
    return status;
}
