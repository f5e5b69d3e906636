/* Kernel ridge: conjugate gradients if they are expected to be cheaper, and the direct solve once
 * they have cost as much as it would. */
#include "train/machine.h"
#include "train/ridge/system.h"
#include "train/ridge/tuning.h"

/* Errors e in the kernel's values leave a residual of about e sqrt(rows) / alpha times that of the
 * fit, whose square is the relative gap. The bound on e is this many times its typical size. */
static constexpr double FLOAT32_ERROR_SLACK = 4;

static double get_max_kernel_error(const lc_ridge_t *ridge)
{
    if (!lc_ridge_is_in_float32_range(ridge))
        return 0;
    return FLOAT32_ERROR_SLACK * sqrt(ridge->tolerance / (double)ridge->row_count) * ridge->alpha /
           ridge->max_weight;
}

/* Infinite if the options or the memory rule out the direct solve. */
static double get_direct_cost(const lc_ridge_t *ridge, const lc_gram_t *gram)
{
    if (!lc_params_is(ridge->params, LC_OPTION_RIDGE_SOLVER, "auto") ||
        lc_get_matrix_bytes(ridge->row_count) >=
            LC_RIDGE_KERNEL_MEMORY_FRACTION * ridge->context->available_bytes)
        return INFINITY;
    const double value_count = (double)ridge->row_count * (double)ridge->row_count / 2;
    return lc_get_cholesky_cost(ridge->row_count) +
           value_count * lc_kernel_cost(&gram->kernel, &gram->view);
}

/* Sets `is_final` if the direct solve need not follow. */
static lc_status_t try_conjugate_gradients(lc_ridge_t *ridge, lc_machine_t *machine, double *a,
                                           double *intercepts, bool *is_final, lc_error_t **error)
{
    lc_context_t context = *ridge->context;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    lc_ridge_t stage = *ridge;
    stage.context = &context;
    stage.arena = &arena;
    const double budget = get_direct_cost(ridge, &machine->exact);
    const lc_gram_t gram = lc_gram_quicken(&machine->exact, ridge->params,
                                           get_max_kernel_error(ridge), &context, &arena);
    LC_TRY(lc_arena_check(&arena, error));
    if (budget < LC_DIRECT_SOLVE_COST_FACTOR * lc_ridge_get_dual_cg_cost(&stage, &gram))
        return LC_OK;
    LC_TRY(lc_ridge_run_dual_cg(&stage, &gram, budget, a, intercepts, error));
    ridge->result = stage.result;
    *is_final = isinf(budget) || stage.result.stop != LC_STOP_STALLED;
    if (*is_final)
        machine->quick.kernel = gram.kernel;
    return LC_OK;
}

lc_status_t lc_ridge_solve_kernel(lc_ridge_t *ridge, const lc_job_t *job,
                                  const lc_problem_t *problem, lc_error_t **error)
{
    lc_machine_t *machine = job->state;
    const int32_t target_count = ridge->target_count;
    double *a = LC_NEW(ridge->arena, double, ridge->row_count *target_count);
    double *intercepts = LC_NEW(ridge->arena, double, target_count);
    LC_TRY(lc_arena_check(ridge->arena, error));
    for (int32_t k = 0; k < target_count; k++)
        lc_machine_recall(job, problem, ridge->first_target + k, a + k, target_count);

    bool is_final = false;
    machine->quick = machine->exact;
    ridge->context->available_bytes -= ridge->cache->bytes;
    if (!lc_ridge_needs_direct_solve(ridge))
        LC_TRY(try_conjugate_gradients(ridge, machine, a, intercepts, &is_final, error));
    const uint32_t algorithms = ridge->result.algorithms;
    if (!is_final)
        LC_TRY(lc_ridge_solve_dual(ridge, &machine->exact, a, intercepts, error));
    ridge->result.algorithms |= algorithms;
    for (int32_t k = 0; k < target_count; k++) {
        lc_terms_t *terms = &machine->terms[ridge->first_target + k];
        terms->intercept = intercepts[k];
        terms->needs_double = machine->quick.kernel.precision == LC_F64;
        LC_TRY(lc_terms_keep(terms, problem, a + k, target_count, error));
    }
    return LC_OK;
}
