/* The trainer of `ridge` and `kernel-ridge`. To classify, it fits targets of +1 and -1. */
#include "runtime/text.h"
#include "train/landmarks/landmarks.h"
#include "train/linear/plan.h"
#include "train/machine.h"
#include "train/ridge/system.h"

static_assert(1U << LC_ALGORITHM_COUNT <= LC_RIDGE_USED_CG);

static bool is_linear(const lc_params_t *params)
{
    return !lc_params_has(params, LC_OPTION_KERNEL) ||
           lc_params_is(params, LC_OPTION_KERNEL, "linear");
}

/* One alpha for each target, or NaN for auto. */
static lc_status_t parse_alphas(const lc_job_t *job, lc_arena_t *arena, double **alphas,
                                lc_error_t **error)
{
    const int64_t target_count = lc_decision_functions(&job->model->decision);
    const int64_t alpha_count = lc_params_count_values(job->params, LC_OPTION_ALPHA);
    if (alpha_count != 1 && alpha_count != target_count)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "alpha has %" PRId64
                       " values; expected one value, or one for each target (%" PRId64 ")",
                       alpha_count, target_count);
    *alphas = LC_NEW(arena, double, target_count);
    LC_TRY(lc_arena_check(arena, error));
    lc_params_get_numbers(job->params, LC_OPTION_ALPHA, target_count, *alphas);
    return LC_OK;
}

static lc_status_t check_options(const lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    double *alphas = nullptr;
    LC_TRY(parse_alphas(job, job->arena, &alphas, error));
    bool is_penalized = true;
    for (int64_t k = 0; k < lc_decision_functions(&job->model->decision); k++)
        is_penalized &= alphas[k] > 0;
    const bool uses_cg = lc_params_is(params, LC_OPTION_RIDGE_SOLVER, "cg");
    if (uses_cg && !is_penalized)
        return LC_FAIL(error, LC_ERROR_OPTION, "solver=cg needs a number above 0 for alpha");
    if (uses_cg && lc_params_is(params, LC_OPTION_KERNEL, "sigmoid"))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "solver=cg needs a positive definite kernel, which sigmoid is not");
    if (lc_has_landmarks(params) && !is_penalized)
        return LC_FAIL(error, LC_ERROR_OPTION, "landmarks need a number above 0 for alpha");
    const bool is_unconstrained = !lc_params_is(params, LC_OPTION_POSITIVE, "true");
    if (!is_unconstrained && isnan(alphas[0]))
        return LC_FAIL(error, LC_ERROR_OPTION, "positive=true needs a number for alpha, not auto");
    return lc_params_check_applicable(params, LC_OPTION_RIDGE_SOLVER, is_unconstrained,
                                      "with positive=false", error);
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    LC_TRY(check_options(job, error));
    lc_kernel_t kernel;
    if (lc_params_has(params, LC_OPTION_KERNEL))
        LC_TRY(lc_kernel_from_params(&kernel, params, error));
    if (lc_has_landmarks(params))
        return lc_landmarks_begin(job, &kernel, error);
    return is_linear(params) ? lc_linear_allocate(job->model, error)
                             : lc_machine_begin(job, &kernel, error);
}

/* The cache of the job's path, or else one in `arena`. nullptr on allocation failure. */
static lc_ridge_cache_t *get_cache(const lc_job_t *job, lc_arena_t *arena)
{
    lc_fit_cache_t *path = job->hints.cache;
    if (path && path->ridge)
        return path->ridge;
    arena = path ? &path->arena : arena;
    const lc_ridge_cache_t empty = {.arena = arena, .is_reused = path != nullptr};
    lc_ridge_cache_t *cache = LC_CLONE(arena, lc_ridge_cache_t, &empty, 1);
    if (path)
        path->ridge = cache;
    return cache;
}

/* Solves the problem's functions, which are consecutive targets of `all`. */
static lc_status_t solve_targets(const lc_ridge_t *all, const lc_job_t *job,
                                 const lc_problem_t *problem, double alpha,
                                 lc_solver_result_t *result, lc_error_t **error)
{
    lc_context_t context = *all->context;
    context.progress_scale /= all->target_count;
    context.progress_offset += context.progress_scale * (double)problem->first_function;
    context.progress_scale *= problem->functions;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    lc_ridge_t ridge = *all;
    ridge.context = &context;
    ridge.arena = &arena;
    ridge.alpha = alpha;
    LC_TRY(lc_ridge_select_targets(&ridge, (int32_t)problem->first_function, problem->functions,
                                   error));
    if (lc_has_landmarks(job->params))
        LC_TRY(lc_landmarks_ridge(&ridge, job, problem, error));
    else if (is_linear(job->params))
        LC_TRY(lc_ridge_solve_linear(&ridge, job, problem, error));
    else
        LC_TRY(lc_ridge_solve_kernel(&ridge, job, problem, error));
    if (isnan(alpha) && ridge.alpha > 0)
        job->model->alpha = ridge.alpha;
    /* A sum is bounded only if each of its terms is. */
    const bool has_gap_bound =
        ridge.result.has_gap_bound && (problem->first_function == 0 || result->has_gap_bound);
    lc_solver_result_add(result, &ridge.result);
    result->has_gap_bound = has_gap_bound;
    return LC_OK;
}

/* The number of leading values that equal the first, which may be NaN. */
static int32_t count_equal_values(const double *values, int32_t count)
{
    int32_t length = 1;
    while (length < count && !islessgreater(values[length], values[0]))
        length++;
    return length;
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *result, lc_error_t **error)
{
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {.use_huge_pages = true};
    double *alphas = nullptr;
    lc_ridge_t all;
    LC_TRY(parse_alphas(job, &arena, &alphas, error));
    LC_TRY(lc_ridge_init(&all, job, context, &arena, error));
    all.cache = get_cache(job, &arena);
    if (!all.cache)
        return LC_FAIL_MEMORY(error);
    all.cache->is_reused |= count_equal_values(alphas, all.target_count) < all.target_count;
    *result = (lc_solver_result_t){};
    lc_problem_t group = *problem;
    for (int32_t first = 0; first < all.target_count; first += group.functions) {
        group.first_function = first;
        group.functions = count_equal_values(alphas + first, all.target_count - first);
        LC_TRY(solve_targets(&all, job, &group, alphas[first], result, error));
    }
    return LC_OK;
}

/* Puts the names of ridge's own algorithms before those of the general solver. */
static lc_status_t describe_plan(lc_model_t *model, lc_error_t **error)
{
    const uint32_t algorithms = model->outcome.algorithms;
    char names[256];
    lc_format(names, sizeof names, "%s%s%s%s%s", algorithms & LC_RIDGE_USED_CG ? "+cg" : "",
              algorithms & LC_RIDGE_USED_EIGEN ? "+eigen" : "",
              algorithms & LC_RIDGE_USED_CHOLESKY ? "+cholesky" : "", model->plan ? "+" : "",
              model->plan ? model->plan : "");
    if (*names)
        model->plan = lc_arena_copy_string(&model->arena, names + 1, strlen(names + 1));
    return lc_arena_check(&model->arena, error);
}

static lc_status_t finish(lc_job_t *job, lc_error_t **error)
{
    LC_TRY(is_linear(job->params) ? lc_linear_finish(job, error) : lc_machine_finish(job, error));
    return describe_plan(job->model, error);
}

const lc_trainer_t lc_ridge_trainer = {INT32_MAX, begin, solve, finish,
                                       .zeroes_unused_columns = true};
