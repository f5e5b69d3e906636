/* Ridge in the coefficients, by preconditioned conjugate gradients on the exact system. */
#include "kernel/operator.h"
#include "linalg/vector.h"
#include "train/ridge/nystrom.h"

/* The preconditioner may cost this many products, and this fraction of the memory. */
static constexpr double SETUP_PRODUCTS = 6;
static constexpr double SETUP_MEMORY_FRACTION = 0.6;

/* A typical solve, the preconditioner included, costs this many products. */
static constexpr double EXPECTED_PRODUCTS = 30;

typedef struct solver {
    lc_ridge_t *ridge;
    lc_crew_t crew;
    lc_operator_t op;
    lc_nystrom_t nystrom;
    double max_products;
    bool is_interrupted; /* in a product, which was then taken as zero */

    /* The intercept is the weighted mean of y - K a. The mean of K a is updated with each step,
     * which saves a product at the end. */
    const double *solution;
    double *solution_means;
    double *direction_means;
    bool has_solution_means;
} solver_t;

/* A product of zero ends the iterations without a step. */
static void multiply(void *self, const double *v, double *out)
{
    solver_t *solver = self;
    const lc_ridge_t *ridge = solver->ridge;
    const int64_t size = ridge->row_count * ridge->target_count;
    lc_ridge_apply_weights(ridge, v, out);
    solver->is_interrupted = !lc_operator_apply(&solver->op, out, out);
    if (solver->is_interrupted || solver->crew.failed) {
        LC_ZERO(out, size);
        return;
    }
    lc_ridge_apply_weights(ridge, out, out);
    lc_ridge_project(ridge, out);
    lc_axpy(ridge->context, size, out, ridge->alpha, v);
    LC_COPY(v == solver->solution ? solver->solution_means : solver->direction_means,
            ridge->scratch, ridge->target_count);
    solver->has_solution_means = true;
}

static bool record_step(void *self, const double *steps, const lc_solver_result_t *result)
{
    const solver_t *solver = self;
    for (int32_t k = 0; k < solver->ridge->target_count; k++)
        solver->solution_means[k] += steps[k] * solver->direction_means[k];
    return (double)result->iterations <= solver->max_products;
}

static void precondition(void *self, const double *v, double *out)
{
    const solver_t *solver = self;
    lc_nystrom_apply(&solver->nystrom, v, out);
    lc_ridge_project(solver->ridge, out);
}

/* The dual objective is alpha z'(y + r), and the duality gap is exactly r'r. */
static lc_solver_result_t bound_gap(const void *self, int32_t, double decrease,
                                    double squared_residual)
{
    const solver_t *solver = self;
    return (lc_solver_result_t){.objective = solver->ridge->alpha * decrease + squared_residual,
                                .gap = squared_residual};
}

double lc_ridge_get_dual_cg_cost(const lc_ridge_t *ridge, const lc_gram_t *gram)
{
    return EXPECTED_PRODUCTS *
           lc_operator_cost(gram, ridge->target_count, ridge->context->available_bytes);
}

static lc_status_t init_solver(solver_t *solver, const lc_gram_t *gram, double budget,
                               lc_error_t **error)
{
    const lc_ridge_t *ridge = solver->ridge;
    lc_context_t *context = ridge->context;
    const double vector_bytes = (double)(ridge->row_count * ridge->target_count) * sizeof(double);
    LC_TRY(lc_reserve_memory(context, LC_CONJUGATE_VECTORS * vector_bytes, "conjugate gradients",
                             error));
    solver->solution_means = LC_NEW(ridge->arena, double, ridge->target_count);
    solver->direction_means = LC_NEW(ridge->arena, double, ridge->target_count);
    LC_TRY(lc_crew_init(&solver->crew, gram, ridge->row_count, context, ridge->arena, error));
    const double product_cost =
        lc_operator_cost(gram, ridge->target_count, context->available_bytes);
    const int64_t rank = lc_nystrom_choose_rank(gram, SETUP_PRODUCTS * product_cost,
                                                SETUP_MEMORY_FRACTION * context->available_bytes);
    solver->max_products = budget / product_cost;
    LC_TRY(lc_nystrom_init(&solver->nystrom, ridge, &solver->crew, rank, error));
    return lc_operator_init(&solver->op, &solver->crew, ridge->target_count, context, ridge->arena,
                            error);
}

lc_status_t lc_ridge_run_dual_cg(lc_ridge_t *ridge, const lc_gram_t *gram, double budget, double *a,
                                 double *intercepts, lc_error_t **error)
{
    const int64_t size = ridge->row_count * ridge->target_count;
    solver_t solver = {.ridge = ridge, .solution = a};
    LC_TRY(init_solver(&solver, gram, budget, error));
    for (int64_t i = 0; i < size; i++)
        a[i] /= ridge->roots[i / ridge->target_count];
    lc_ridge_project(ridge, a);
    lc_linear_system_t system = lc_ridge_make_cg_system(ridge, ridge->row_count, ridge->y, &solver);
    system.multiply = multiply;
    system.precondition = precondition;
    system.bound_gap = bound_gap;
    system.after_step = record_step;
    LC_TRY(lc_conjugate_gradients(&system, a, ridge->context, &ridge->result, error));
    LC_TRY(lc_crew_check(&solver.crew, error));
    if (!solver.has_solution_means) {
        LC_ZERO(a, size);
        ridge->result = lc_ridge_make_timeout_result(ridge);
    } else if (solver.is_interrupted && ridge->result.stop != LC_STOP_CONVERGED) {
        ridge->result.stop = LC_STOP_TIME_LIMIT;
    }
    ridge->result.algorithms = LC_RIDGE_USED_CG;
    lc_combine(ridge->context, ridge->target_count, intercepts, 1, ridge->means, -1,
               solver.solution_means);
    lc_ridge_apply_weights(ridge, a, a);
    if (!isfinite(ridge->result.objective))
        return LC_FAIL(error, LC_ERROR_RANGE, "the kernel gave values that are not finite");
    return LC_OK;
}
