/* Kernel ridge over landmarks: conjugate gradients on ([F 1]' S [F 1] + alpha) w = [F 1]' S y, for
 * the features F and the row weights S. All targets share each pass and the preconditioner. */
#include "linalg/vector.h"
#include "train/landmarks/landmarks.h"

/* The preconditioner may cost this many passes. */
#define SETUP_PASSES 2.0

/* A sample's Hessian is seldom more than this many times the true one, in any direction. */
#define SAMPLE_EXCESS 2.0

typedef struct system {
    lc_ridge_t *ridge;
    lc_feature_space_t *space;
} system_t;

/* Measures the loss. Conjugate gradients know it only as a difference, which in float32 cancels
 * when the fit is good. */
static double square_residuals(void *closure, int64_t first, int64_t count, double *scores)
{
    const lc_ridge_t *ridge = closure;
    double sum = 0;
    for (int64_t k = 0; k < ridge->target_count; k++)
        for (int64_t i = 0; i < count; i++) {
            double *residual = &scores[k * count + i];
            *residual = ridge->roots[first + i] * *residual -
                        ridge->y[(first + i) * ridge->target_count + k];
            sum += *residual * *residual;
        }
    return sum;
}

static void gather(system_t *system, const double *v, lc_loss_callback_fn link, double *out)
{
    const lc_feature_pass_t *pass = &system->space->pass;
    lc_feature_pass(pass, v, link, system->ridge, out);
    if (!system->ridge->has_intercept)
        LC_ZERO(out + pass->basis->rank * pass->outputs, pass->outputs);
}

static void multiply(void *self, const double *v, double *out)
{
    system_t *system = self;
    const lc_ridge_t *ridge = system->ridge;
    const int64_t size = system->space->pass.basis->rank * ridge->target_count;
    gather(system, v, lc_ridge_weigh_scores, out);
    lc_axpy(ridge->context, size, out, ridge->alpha, v);
    if (system->space->crew.failed)
        LC_ZERO(out, size + ridge->target_count);
}

static void precondition(void *self, const double *v, double *out)
{
    const system_t *system = self;
    lc_hessian_solve(&system->space->hessian, v, system->ridge->target_count, out);
}

/* The objective is y'S y - w'(b + r), and the gap is r' H^-1 r. */
static lc_solver_result_t bound_gap(const void *self, int32_t column, double progress,
                                    double residual)
{
    const system_t *system = self;
    const double square = system->ridge->squares[column];
    system->ridge->scratch[column] = fmax(square - progress, DBL_EPSILON * square);
    return (lc_solver_result_t){.objective = system->ridge->scratch[column],
                                .gap = (system->space->hessian.sampled ? SAMPLE_EXCESS : 1) *
                                       residual};
}

static lc_status_t solve(void *self, lc_feature_space_t *space, double *w,
                         lc_solver_result_t *outcome, lc_error_t **error)
{
    system_t system = {self, space};
    lc_ridge_t *ridge = system.ridge;
    const int64_t order = space->pass.basis->rank + 1;
    double *right = LC_NEW(ridge->arena, double, order * ridge->target_count);
    LC_TRY(lc_arena_check(ridge->arena, error));
    const double budget = lc_params_is(ridge->params, LC_OPTION_RIDGE_SOLVER, "cholesky")
                              ? INFINITY
                              : SETUP_PASSES * lc_feature_pass_cost(&space->pass);
    LC_TRY(lc_hessian_build(&space->hessian, ridge->weights, budget, error));
    if (!space->hessian.factored) {
        *outcome =
            (lc_solver_result_t){LC_STOP_TIME_LIMIT, 0, outcome->objective, .gap = outcome->gap};
        return LC_OK;
    }
    gather(&system, w, lc_ridge_weigh_targets, right);

    lc_linear_system_t equations = lc_ridge_make_cg_system(ridge, order, right, &system);
    equations.multiply = multiply;
    equations.precondition = precondition;
    equations.bound_gap = bound_gap;
    equations.uses_preconditioned_norm = true;
    LC_TRY(lc_conjugate_gradients(&equations, w, space->context, outcome, error));
    if (space->crew.gram->kernel.precision == LC_F32)
        outcome->objective =
            lc_feature_pass(&space->pass, w, square_residuals, ridge, right) +
            ridge->alpha * lc_dot(space->context, (order - 1) * ridge->target_count, w, w);
    double rounding = 0;
    for (int32_t k = 0; k < ridge->target_count; k++)
        rounding += lc_feature_space_audit(space, w + k, ridge->target_count, ridge->scratch[k]);
    outcome->gap = fmax(outcome->gap, rounding);
    return lc_crew_check(&space->crew, error);
}

lc_status_t lc_landmarks_ridge(lc_ridge_t *ridge, const lc_job_t *job, const lc_problem_t *problem,
                               lc_error_t **error)
{
    const double squares = lc_sum(ridge->target_count, ridge->squares);
    const lc_landmark_solver_t solver = {.self = ridge,
                                         .solve = solve,
                                         .outputs = ridge->target_count,
                                         .vectors = LC_CONJUGATE_VECTORS + 2,
                                         .has_intercept = ridge->has_intercept,
                                         .alpha = ridge->alpha,
                                         .tolerance = ridge->tolerance,
                                         .total = ridge->total_weight,
                                         .heaviest = ridge->max_weight,
                                         .means = ridge->means,
                                         .size = sqrt(squares / ridge->total_weight)};
    ridge->result = lc_ridge_make_timeout_result(ridge);
    LC_TRY(lc_landmarks_solve(job, problem, &solver, ridge->context, &ridge->result, error));
    ridge->result.algorithms = LC_RIDGE_USED_CG;
    return LC_OK;
}
