/* From a class problem, or a target, to a risk; and from its solution to the model. */
#include "train/linear/trainer.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/tie_breaking.h"
#include "train/linear/weight_clipping.h"
#include "train/online.h"

typedef struct state {
    lc_linear_config_t config;
    lc_prepared_problem_t *problem; /* of the job's rows; nullptr for pairs of classes */
} state_t;

/* The risk's targets are (y - offset) / scale. */
typedef struct target_scaling {
    double offset, scale;
} target_scaling_t;

static lc_status_t begin_history(lc_job_t *job, lc_error_t **error)
{
    lc_history_t *history = &job->model->history;
    const int64_t row_count = job->sample.view.rows;
    LC_TRY(lc_history_begin(job, row_count, lc_sum(row_count, job->sample.weights), error));
    history->squares =
        lc_series_new(job->model, history->steps.count,
                      job->initial_model ? job->initial_model->history.squares.values : nullptr);
    return LC_OK;
}

lc_status_t lc_linear_begin(lc_job_t *job, const lc_linear_config_t *config, lc_error_t **error)
{
    state_t *state = job->state = LC_NEW(job->arena, state_t, 1);
    LC_TRY(lc_arena_check(job->arena, error));
    state->config = *config;
    LC_TRY(lc_parse_solver_options(&state->config, job, error));
    if (state->config.solver == LC_SOLVER_SGD)
        LC_TRY(begin_history(job, error));
    return lc_linear_allocate(job->model, error);
}

/* Gradient descent takes the columns as they are. */
static bool may_shift_columns(const lc_linear_config_t *config)
{
    return config->has_intercept && !lc_has_fixed_step(config);
}

lc_status_t lc_linear_prepare(lc_job_t *job, lc_error_t **error)
{
    state_t *state = job->state;
    const lc_decision_t *decision = &job->model->decision;
    lc_fit_cache_t *cache = job->hints.cache;
    state->problem = cache ? cache->prepared_problem : nullptr;
    if (decision->scheme == LC_SCHEME_OVO || state->problem)
        return LC_OK;
    lc_arena_t *arena = cache ? &cache->arena : job->arena;
    state->problem = LC_NEW(arena, lc_prepared_problem_t, 1);
    LC_TRY(lc_arena_check(arena, error));
    const int64_t output_count =
        decision->scheme == LC_SCHEME_VALUES ? 1 : lc_decision_functions(decision);
    LC_TRY(lc_prepare_problem(state->problem, &job->sample, output_count,
                              may_shift_columns(&state->config), job->context, arena, error));
    if (cache)
        cache->prepared_problem = state->problem;
    return LC_OK;
}

/* Gives the weights a mean of 1 over all batches. Returns their mean before that. */
static double normalize_weights(lc_linear_solver_t *solver, const lc_training_set_t *sample,
                                double *weights)
{
    const lc_history_t *history = &solver->job->model->history;
    const int64_t row_count = sample->view.rows;
    const double mean =
        solver->job->initial_model
            ? history->weight / history->rows
            : lc_allreduce_sum(solver->context, lc_sum(row_count, sample->weights)) /
                  (double)lc_get_global_row_count(&sample->view);
    double min_weight = 1;
#pragma omp simd reduction(min : min_weight)
    for (int64_t i = 0; i < row_count; i++) {
        weights[i] = sample->weights[i] / mean;
        min_weight = weights[i] < min_weight ? weights[i] : min_weight;
    }
    solver->min_weight = lc_allreduce_min(solver->context, min_weight);
    return mean;
}

/* Centres the targets if there is an intercept, and scales them by a power of two to a root mean
 * square of at most 1. `given` has one target in every `stride`. */
static target_scaling_t normalize_targets(const lc_linear_solver_t *solver, const double *given,
                                          int64_t stride, double *targets)
{
    const lc_risk_t *risk = &solver->risk;
    const lc_context_t *context = solver->context;
    const int64_t row_count = risk->view->rows;
    const double total_weight = (double)lc_get_global_row_count(risk->view);
    target_scaling_t scaling = {};
    for (int64_t i = 0; i < row_count; i++)
        targets[i] = given[i * stride];
    /* The second pass removes the rounding error of the first. */
    for (int pass = 0; risk->has_intercept && pass < 2; pass++) {
        const double mean =
            lc_allreduce_sum(context, lc_dot(context, row_count, risk->weights, targets)) /
            total_weight;
        scaling.offset += mean;
        for (int64_t i = 0; i < row_count; i++)
            targets[i] -= mean;
    }
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (int64_t i = 0; i < row_count; i++)
        square += risk->weights[i] * targets[i] * targets[i];
    square = lc_allreduce_sum(context, square) / total_weight;
    scaling.scale = square > 0 ? exp2(ceil(log2(square) / 2)) : 1;
    lc_set_scaled(context, row_count, targets, 1 / scaling.scale, targets);
    return scaling;
}

/* A batch of a continued fit carries its fraction of the penalty. */
static lc_status_t define_risk(lc_linear_solver_t *solver, const lc_problem_t *problem,
                               target_scaling_t *scaling, lc_error_t **error)
{
    const lc_linear_config_t *config = solver->config;
    const lc_training_set_t *sample = &problem->sample;
    const int64_t row_count = sample->view.rows, score_count = row_count * problem->functions;
    const bool is_real = config->loss->target_type == LC_TARGET_REAL;
    const bool is_smoothed = lc_loss_is_smoothed(config->loss);
    const int64_t value_count = (1 + is_real) * row_count + (1 + is_smoothed) * score_count;
    LC_TRY(lc_reserve_memory(solver->context, (double)value_count * sizeof(double),
                             "the scores of these rows", error));
    double *weights = LC_NEW(solver->arena, double, row_count);
    double *targets = is_real ? LC_NEW(solver->arena, double, row_count) : nullptr;
    lc_risk_t *risk = &solver->risk;
    *risk = (lc_risk_t){.loss = config->loss,
                        .view = &solver->problem->design.view,
                        .output_count = problem->functions,
                        .targets = is_real ? targets : sample->targets,
                        .weights = weights,
                        .has_intercept = config->has_intercept,
                        .is_nonnegative = config->is_nonnegative,
                        .seed = config->seed,
                        .curvature = LC_NEW(solver->arena, double, score_count),
                        .multipliers =
                            is_smoothed ? LC_NEW(solver->arena, double, score_count) : nullptr,
                        .smoothing = is_smoothed};
    LC_TRY(lc_arena_check(solver->arena, error));
    const double mean_weight = normalize_weights(solver, sample, weights);
    *scaling = is_real ? normalize_targets(solver, sample->targets,
                                           solver->job->model->decision.targets, targets)
                       : (target_scaling_t){0, 1};
    const double scale = scaling->scale;
    solver->objective_scale = config->loss_weight * mean_weight * pow(scale, config->loss->degree);
    const double factor = lc_get_batch_fraction(solver->job) / solver->objective_scale * scale;
    risk->l1_weight = config->l1_weight > 0 ? factor * config->l1_weight : 0;
    risk->l2_weight = config->l2_weight > 0 ? factor * scale * config->l2_weight : 0;
    risk->epsilon = config->epsilon / scale;
    if (!isfinite(risk->l1_weight + risk->l2_weight + solver->objective_scale))
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "the weight of the penalty is out of range for these %s",
                       is_real ? "targets and row weights" : "row weights");
    return LC_OK;
}

static void import_start(lc_linear_solver_t *solver, const lc_problem_t *problem,
                         target_scaling_t scaling)
{
    const lc_job_t *job = solver->job;
    const lc_risk_t *risk = &solver->risk;
    const lc_model_t *start = job->initial_model ? job->initial_model : job->params->warm_start;
    solver->has_start = start != nullptr;
    if (!start)
        return;
    lc_import_weights(&solver->problem->design, problem, start, solver->w);
    double *intercepts = solver->w + lc_count_weights(risk);
    for (int32_t k = 0; k < risk->output_count; k++)
        intercepts[k] = risk->has_intercept ? intercepts[k] - scaling.offset : 0;
    for (int64_t at = 0; risk->is_nonnegative && at < lc_count_weights(risk); at++)
        solver->w[at] = fmax(0, solver->w[at]);
    if (scaling.scale != 1)
        lc_set_scaled(solver->context, lc_count_parameters(risk), solver->w, 1 / scaling.scale,
                      solver->w);
}

static void export_solution(const lc_linear_solver_t *solver, const lc_problem_t *problem,
                            target_scaling_t scaling)
{
    const lc_risk_t *risk = &solver->risk;
    if (scaling.scale != 1)
        lc_set_scaled(solver->context, lc_count_parameters(risk), solver->w, scaling.scale,
                      solver->w);
    solver->w[lc_count_weights(risk)] += scaling.offset;
    lc_export_weights(&solver->problem->design, problem, solver->w, solver->job->model);
}

static lc_status_t solve_outputs(const lc_job_t *job, const lc_problem_t *problem,
                                 lc_prepared_problem_t *prepared, lc_context_t context,
                                 lc_solver_result_t *result, lc_error_t **error)
{
    const lc_linear_config_t *config = &((const state_t *)job->state)->config;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {.use_huge_pages = true};
    lc_linear_solver_t solver = {.job = job,
                                 .first_output = problem->first_function,
                                 .config = config,
                                 .problem = prepared,
                                 .tolerance = config->tolerance,
                                 .max_iterations = config->max_iterations,
                                 .plan = job->hints.forced_plan,
                                 .context = &context,
                                 .arena = &arena};
    target_scaling_t scaling;
    LC_TRY(define_risk(&solver, problem, &scaling, error));
    LC_TRY(lc_allocate_solver_weights(problem, job->model, &solver.w, &context, &arena, error));
    import_start(&solver, problem, scaling);
    const bool may_tie = lc_may_have_constant_optimum(&solver);
    solver.tolerance *= may_tie ? 1 - LC_TIE_BREAK_TOLERANCE_FRACTION : 1;
    LC_TRY(lc_solve_with_weight_clipping(&solver, error));
    if (may_tie && solver.result.stop == LC_STOP_CONVERGED)
        LC_TRY(lc_break_ties(&solver, error));
    export_solution(&solver, problem, scaling);
    lc_solver_result_add(result, &solver.result);
    return lc_check_cancellation(&context, error);
}

/* Each target is a risk of its own, so that one of small scale is solved as accurately. */
static lc_status_t solve_targets(const lc_job_t *job, const lc_problem_t *problem,
                                 lc_prepared_problem_t *prepared, lc_context_t context,
                                 lc_solver_result_t *result, lc_error_t **error)
{
    lc_problem_t target = *problem;
    target.functions = 1;
    context.progress_scale /= problem->functions;
    for (int32_t k = 0; k < problem->functions; k++, target.sample.targets++) {
        target.first_function = k;
        LC_TRY(solve_outputs(job, &target, prepared, context, result, error));
        context.progress_offset += context.progress_scale;
    }
    return LC_OK;
}

/* A batch may have no row of a pair of classes, whose output then stays as it was. */
static void copy_initial_weights(const lc_job_t *job, const lc_problem_t *problem)
{
    const int64_t stride = lc_decision_functions(&job->model->decision);
    for (int64_t at = problem->first_function;
         job->initial_model && at < (job->model->columns + 1) * stride; at += stride)
        job->model->linear.weights[at] = job->initial_model->linear.weights[at];
}

/* Problems may run in parallel. So unless there is only one, each adds to a prepared problem of its
 * own. */
lc_status_t lc_linear_solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                            lc_solver_result_t *result, lc_error_t **error)
{
    const state_t *state = job->state;
    *result = (lc_solver_result_t){};
    if (lc_get_global_row_count(&problem->sample.view) == 0) {
        copy_initial_weights(job, problem);
        return LC_OK;
    }
    if (job->model->decision.scheme == LC_SCHEME_VALUES)
        return solve_targets(job, problem, state->problem, *context, result, error);
    if (problem->functions == lc_decision_functions(&job->model->decision))
        return solve_outputs(job, problem, state->problem, *context, result, error);

    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    lc_prepared_problem_t prepared;
    if (state->problem)
        prepared = *state->problem;
    else
        LC_TRY(lc_prepare_problem(&prepared, &problem->sample, 1, may_shift_columns(&state->config),
                                  context, &arena, error));
    prepared.arena = &arena;
    return solve_outputs(job, problem, &prepared, *context, result, error);
}
