/* Linear ridge: runs the stages of its plan until one is certified, and then if necessary the
 * general solver. */
#include "linalg/gradient_pass.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/plan.h"
#include "train/ridge/primal.h"
#include "train/ridge/tuning.h"

typedef lc_status_t (*stage_fn)(lc_ridge_t *ridge, const lc_ridge_plan_t *plan, double *w,
                                lc_error_t **error);

static lc_status_t measure_design(const lc_ridge_t *ridge, const lc_training_set_t *sample,
                                  lc_error_t **error)
{
    lc_ridge_cache_t *cache = ridge->cache;
    lc_context_t context = *ridge->context;
    context.available_bytes -= cache->bytes;
    const double available_bytes = context.available_bytes;
    lc_design_t design;
    LC_TRY(lc_design_init(&design, sample, ridge->all_targets->target_count, ridge->has_intercept,
                          &context, cache->arena, error));
    LC_TRY(lc_check_cancellation(&context, error));
    cache->design = design;
    cache->is_design_estimated = false;
    cache->bytes += available_bytes - context.available_bytes;
    return LC_OK;
}

/* Any shift of the columns gives the same optimum, and the certificate detects a poor one. So the
 * normal equations of dense rows need no pass for the exact statistics. */
static bool may_estimate_design(const lc_ridge_t *ridge, const lc_view_t *view)
{
    return ridge->alpha > 0 && view->matrix.layout != LC_SPARSE &&
           !view->global_shape.is_distributed &&
           view->rows > lc_max(view->columns, 4L * LC_RIDGE_SUBSAMPLE_ROWS);
}

static lc_status_t estimate_design(const lc_ridge_t *ridge, const lc_training_set_t *sample,
                                   lc_error_t **error)
{
    int64_t subset[LC_RIDGE_SUBSAMPLE_ROWS];
    double weights[LC_RIDGE_SUBSAMPLE_ROWS];
    for (int i = 0; i < LC_RIDGE_SUBSAMPLE_ROWS; i++) {
        const int64_t row = lc_get_partition_offset(sample->view.rows, LC_RIDGE_SUBSAMPLE_ROWS, i);
        subset[i] = lc_view_source(&sample->view, row);
        weights[i] = sample->weights[row];
    }
    lc_training_set_t subsample = {.view = sample->view, .weights = weights};
    subsample.view.rows = LC_RIDGE_SUBSAMPLE_ROWS;
    subsample.view.subset = subset;
    LC_TRY(measure_design(ridge, &subsample, error));
    ridge->cache->design.view.rows = sample->view.rows;
    ridge->cache->is_design_estimated = true;
    return LC_OK;
}

static lc_ridge_plan_t make_plan(const lc_ridge_t *ridge)
{
    const lc_ridge_cache_t *cache = ridge->cache;
    const double row_count = (double)lc_get_global_row_count(&cache->design.view);
    return lc_make_ridge_plan(&(lc_ridge_plan_input_t){
        .design = &cache->design,
        .target_count = ridge->target_count,
        .available_bytes =
            lc_allreduce_min(ridge->context, ridge->context->available_bytes - cache->bytes),
        .allows_cg = !lc_ridge_needs_direct_solve(ridge),
        .allows_direct = !lc_params_is(ridge->params, LC_OPTION_RIDGE_SOLVER, "cg"),
        .allows_float32 =
            lc_ridge_is_in_float32_range(ridge) &&
            lc_can_use_float32(&cache->design, lc_get_precision_option(ridge->params),
                               ridge->target_count, ridge->alpha * row_count / ridge->total_weight,
                               ridge->tolerance),
        .is_gram_reused = cache->is_reused,
        .has_normal_equations = cache->normal_equations != nullptr,
        .has_kernel_matrix = cache->kernel_matrix != nullptr});
}

/* Leaves in the cache a design that suffices for the plan. */
static lc_status_t prepare_plan(const lc_ridge_t *ridge, const lc_training_set_t *sample,
                                lc_ridge_plan_t *plan, lc_error_t **error)
{
    lc_ridge_cache_t *cache = ridge->cache;
    if (!cache->design.mean)
        LC_TRY(may_estimate_design(ridge, &sample->view) ? estimate_design(ridge, sample, error)
                                                         : measure_design(ridge, sample, error));
    /* A design keeps the row indices of a subsample or of a previous fit, which are released. */
    cache->design.view.subset = sample->view.subset;
    *plan = make_plan(ridge);
    if (!cache->is_design_estimated || (plan->iteration == LC_RIDGE_NO_CG && ridge->alpha > 0))
        return LC_OK;
    cache->normal_equations = nullptr;
    LC_TRY(measure_design(ridge, sample, error));
    *plan = make_plan(ridge);
    return LC_OK;
}

static lc_status_t solve_dual_equations(lc_ridge_t *ridge, double *w, lc_error_t **error)
{
    const lc_view_t *view = &ridge->cache->design.view;
    const lc_kernel_t kernel = {.type = LC_KERNEL_LINEAR, .gamma = 1};
    double *coefficients = LC_NEW(ridge->arena, double, ridge->row_count * ridge->target_count);
    double *intercepts = LC_NEW(ridge->arena, double, ridge->target_count);
    lc_gram_t gram;
    lc_gradient_pass_t pass;
    LC_TRY(lc_gradient_pass_init(&pass, view, ridge->target_count, ridge->context, ridge->arena,
                                 error));
    LC_TRY(lc_gram_init(&gram, &kernel, view, ridge->weights, ridge->context, ridge->arena, error));
    LC_TRY(lc_ridge_solve_dual(ridge, &gram, coefficients, intercepts, error));
    if (ridge->result.iterations == 0)
        return LC_OK;
    lc_ridge_matrix_t matrix;
    LC_TRY(lc_ridge_describe_matrix(ridge, &matrix, error));
    lc_multiply_transposed(&pass, coefficients, w);
    lc_ridge_set_intercepts(ridge, &matrix, w);
    if (ridge->alpha == 0 || ridge->result.stop == LC_STOP_TIME_LIMIT)
        return LC_OK;
    return lc_ridge_certify(ridge, &matrix, w, nullptr, error);
}

static lc_status_t solve_directly(lc_ridge_t *ridge, const lc_ridge_plan_t *plan, double *w,
                                  lc_error_t **error)
{
    return plan->direct == LC_RIDGE_DUAL_EQUATIONS
               ? solve_dual_equations(ridge, w, error)
               : lc_ridge_solve_normal_equations(ridge, w, error);
}

/* Adds the work of `stage` to a result, and takes over its assessment of the weights. */
static void continue_result(lc_solver_result_t *result, lc_solver_result_t stage)
{
    stage.iterations += result->iterations;
    stage.algorithms |= result->algorithms;
    *result = stage;
}

/* Runs a stage in memory of its own. One that times out without iterating leaves w unchanged. */
static lc_status_t run_stage(lc_ridge_t *ridge, stage_fn solve, const lc_ridge_plan_t *plan,
                             double *w, lc_error_t **error)
{
    lc_context_t context = *ridge->context;
    context.available_bytes -= ridge->cache->bytes;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    lc_ridge_t stage = *ridge;
    stage.context = &context;
    stage.arena = &arena;
    LC_TRY(solve(&stage, plan, w, error));
    ridge->alpha = stage.alpha;
    if (stage.result.iterations == 0 && ridge->result.iterations > 0)
        ridge->result.stop = stage.result.stop;
    else
        continue_result(&ridge->result, stage.result);
    return LC_OK;
}

/* Whether a further stage should run. Sets the stop reason if a limit prevents that. */
static bool needs_next_stage(lc_ridge_t *ridge)
{
    lc_solver_result_t *result = &ridge->result;
    if (result->stop == LC_STOP_STALLED && result->iterations > 0 &&
        lc_is_deadline_exceeded(ridge->context))
        result->stop = LC_STOP_TIME_LIMIT;
    return result->stop == LC_STOP_STALLED;
}

static lc_status_t run_plan(lc_ridge_t *ridge, lc_ridge_plan_t plan, double *w, lc_error_t **error)
{
    const bool chooses_alpha = isnan(ridge->alpha);
    ridge->result = (lc_solver_result_t){.stop = LC_STOP_STALLED};
    if (plan.iteration != LC_RIDGE_NO_CG)
        LC_TRY(run_stage(ridge, lc_ridge_run_primal_cg, &plan, w, error));
    if (plan.use_float32 && ridge->result.has_gap_bound && needs_next_stage(ridge)) {
        plan.use_float32 = false;
        LC_TRY(run_stage(ridge, lc_ridge_run_primal_cg, &plan, w, error));
    }
    if (plan.direct != LC_RIDGE_NO_DIRECT && needs_next_stage(ridge))
        LC_TRY(run_stage(ridge, solve_directly, &plan, w, error));
    /* Unlike the eigendecomposition, a factor can refine the solution. */
    if (chooses_alpha && needs_next_stage(ridge))
        LC_TRY(run_stage(ridge, solve_directly, &plan, w, error));
    return LC_OK;
}

/* If the general solver lacks memory, the fit remains stalled. */
static lc_status_t finish_with_general_solver(lc_ridge_t *ridge, const lc_job_t *job,
                                              const lc_problem_t *problem, lc_error_t **error)
{
    lc_solver_result_t result = ridge->result;
    lc_error_t *failure = nullptr;
    ridge->context->available_bytes -= ridge->cache->bytes;
    const lc_status_t status = lc_ridge_solve_general(ridge, job, problem, job->model, &failure);
    if (status == LC_OK)
        continue_result(&result, ridge->result);
    ridge->result = result;
    const bool is_tolerated =
        status == LC_OK || status == LC_ERROR_MEMORY || status == LC_ERROR_RANGE;
    if (!is_tolerated)
        lc_error_copy(error, failure);
    lc_error_free(failure);
    return is_tolerated ? LC_OK : status;
}

lc_status_t lc_ridge_solve_linear(lc_ridge_t *ridge, const lc_job_t *job,
                                  const lc_problem_t *problem, lc_error_t **error)
{
    const lc_model_t *start = job->params->warm_start;
    start = start && start->linear.weights ? start : nullptr;
    if (lc_params_is(job->params, LC_OPTION_POSITIVE, "true"))
        return lc_ridge_solve_general(ridge, job, problem, start, error);

    const lc_design_t *design = &ridge->cache->design;
    lc_ridge_plan_t plan;
    double *w = nullptr;
    LC_TRY(
        lc_allocate_solver_weights(problem, job->model, &w, ridge->context, ridge->arena, error));
    LC_TRY(prepare_plan(ridge, &problem->sample, &plan, error));
    if (start && plan.iteration != LC_RIDGE_NO_CG)
        lc_import_weights(design, problem, start, w);
    LC_TRY(run_plan(ridge, plan, w, error));
    lc_axpy(ridge->context, ridge->target_count, w + design->view.columns * ridge->target_count, 1,
            ridge->means);
    lc_export_weights(design, problem, w, job->model);
    if (ridge->alpha > 0 && needs_next_stage(ridge))
        LC_TRY(finish_with_general_solver(ridge, job, problem, error));
    return lc_check_cancellation(ridge->context, error);
}
