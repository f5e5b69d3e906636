/* Linear ridge by preconditioned conjugate gradients on passes over the rows. */
#include "linalg/cholesky.h"
#include "linalg/gradient_pass.h"
#include "linalg/moments.h"
#include "linalg/scatter.h"
#include "linalg/vector.h"
#include "runtime/random.h"
#include "train/linear/plan.h"
#include "train/ridge/primal.h"
#include "train/ridge/tuning.h"

/* This fraction of the sample is drawn uniformly, and the rest by distance from the mean. */
static constexpr double UNIFORM_FRACTION = 0.5;

/* Added to the sample's diagonal, in units of its rounding error. */
static constexpr double DAMPING = 64;

/* The recurrence's residual drifts from the one that the certificate measures, so the iterations
 * aim at this fraction of the tolerance. */
static constexpr double TOLERANCE_FRACTION = 0.9;

/* The rate of convergence since the last checkpoint, for the decision to abandon the iterations. */
typedef struct rate_monitor {
    double next_checkpoint; /* an iteration count */
    int64_t checkpoint;
    double checkpoint_excess;
    double min_excess; /* the logarithm of the relative gap over the tolerance */
    bool is_abandoned;
} rate_monitor_t;

typedef struct solver {
    lc_ridge_t *ridge;
    const lc_ridge_plan_t *plan;
    lc_view_t view; /* in the precision of the iterations */
    lc_gradient_pass_t pass;
    lc_ridge_matrix_t matrix;
    double *variances; /* about the matrix's means */
    double *operand;   /* (columns + 1) x targets */
    double gap_factor; /* the estimated gap over the squared residual */
    rate_monitor_t monitor;
} solver_t;

/* The vectors have a last row for the pass's intercepts, which stays zero. */
static void multiply(void *self, const double *v, double *out)
{
    const solver_t *solver = self;
    lc_ridge_t *ridge = solver->ridge;
    const int64_t size = solver->view.columns * ridge->target_count;
    LC_COPY(solver->operand, v, size);
    lc_ridge_set_intercepts(ridge, &solver->matrix, solver->operand);
    lc_run_gradient_pass(&solver->pass, solver->operand, lc_ridge_weigh_scores, ridge, out);
    lc_axpy(ridge->context, size, out, ridge->alpha, v);
    LC_ZERO(out + size, ridge->target_count);
}

static void precondition(void *self, const double *v, double *out)
{
    const solver_t *solver = self;
    const lc_ridge_t *ridge = solver->ridge;
    const int64_t target_count = ridge->target_count;
    const int64_t size = solver->view.columns * target_count;
    if (solver->matrix.factor) {
        LC_COPY(out, v, size + target_count);
        lc_cholesky_solve_many(solver->matrix.factor, solver->matrix.order, out, target_count);
    } else {
        for (int64_t j = 0; j < solver->view.columns; j++) {
            const double inverse = 1 / (ridge->alpha + ridge->total_weight * solver->variances[j]);
            for (int64_t k = 0; k < target_count; k++)
                out[j * target_count + k] = inverse * v[j * target_count + k];
        }
    }
    LC_ZERO(out + size, target_count);
}

static lc_solver_result_t bound_gap(const void *self, int32_t target, double decrease,
                                    double squared_residual)
{
    const solver_t *solver = self;
    const double square = solver->ridge->squares[target];
    return (lc_solver_result_t){.objective = fmax(square - decrease, DBL_EPSILON * square),
                                .gap = solver->gap_factor * squared_residual};
}

/* The fallback: stops once the iterations have cost as much as the direct solve, or once the
 * remaining ones are predicted to. The prediction is renewed whenever their count has doubled. */
static bool is_within_budget(void *self, const double *, const lc_solver_result_t *result)
{
    solver_t *solver = self;
    rate_monitor_t *monitor = &solver->monitor;
    const double budget = solver->plan->budget;
    const double tolerance = fmax(solver->ridge->tolerance, DBL_EPSILON);
    monitor->min_excess =
        fmin(monitor->min_excess, log(result->gap / result->objective / tolerance));
    monitor->is_abandoned = (double)result->iterations >= budget;
    if ((double)result->iterations >= monitor->next_checkpoint) {
        const double rate = (monitor->checkpoint_excess - monitor->min_excess) /
                            (double)(result->iterations - monitor->checkpoint);
        monitor->is_abandoned |= monitor->min_excess > rate * budget;
        monitor->checkpoint = result->iterations;
        monitor->checkpoint_excess = monitor->min_excess;
        monitor->next_checkpoint = 2 * (double)result->iterations;
    }
    return !monitor->is_abandoned;
}

/* Draws one row in each interval on average, and weighs it by the inverse of its probability. Rows
 * that hold rare columns lie far from the mean, and a uniform sample would miss them. */
static lc_status_t draw_sample(const solver_t *solver, lc_view_t *sample, double *weights,
                               lc_error_t **error)
{
    const lc_ridge_t *ridge = solver->ridge;
    const lc_view_t *view = &solver->view;
    lc_moments_t moments;
    LC_TRY(lc_moments_init(&moments, view, ridge->context, ridge->arena, error));
    int64_t *subset = lc_arena_allocate_uninitialized(ridge->arena, view->rows, sizeof *subset);
    LC_TRY(lc_arena_check(ridge->arena, error));
    double *metric = moments.variance;
    double varying_count = 0;
    for (int64_t j = 0; j < view->columns; j++) {
        metric[j] = solver->variances[j] >= DBL_MIN ? 1 / solver->variances[j] : 0;
        varying_count += metric[j] > 0;
    }
    moments.mean = solver->matrix.means;
    lc_moments_distances(&moments, metric, weights);

    const double mean_distance =
        fmax(varying_count, 1) * ridge->total_weight / (double)lc_get_global_row_count(view);
    lc_random_t random =
        lc_random_stream((uint64_t)lc_params_number(ridge->params, LC_OPTION_SEED), 0);
    *sample = *view;
    sample->subset = subset;
    sample->rows = 0;
    for (int64_t i = 0; i < view->rows; i++) {
        const double distance = ridge->weights[i] * weights[i] / mean_distance;
        const double probability = fmin(1, (UNIFORM_FRACTION + (1 - UNIFORM_FRACTION) * distance) /
                                               (double)solver->plan->sample_interval);
        if (lc_random_unit(&random) >= probability)
            continue;
        subset[sample->rows] = lc_view_source(view, i);
        weights[sample->rows++] = ridge->weights[i] / probability;
    }
    return LC_OK;
}

/* Adds alpha and the damping, and restores the diagonal of a column that the sample has mostly
 * missed. Returns a bound on the norm of those additions other than alpha, and of the rounding
 * error, with the intercept's part attributed to the weights. */
static double regularize_sample(const solver_t *solver, double *gram, double epsilon,
                                double relative_error)
{
    const lc_ridge_t *ridge = solver->ridge;
    const int64_t column_count = solver->view.columns;
    double *sums = gram + column_count * (column_count + 1);
    double error_scale = 0;
    double max_addition = 0;
    for (int64_t j = 0; j < column_count; j++) {
        double *pivot = &gram[j * (column_count + 2)];
        const double centring = ridge->has_intercept ? sums[j] * sums[j] / sums[column_count] : 0;
        const double deficit =
            fmax(0, ridge->total_weight * solver->variances[j] / 2 - (*pivot - centring));
        const double addition = deficit + DAMPING * epsilon * (*pivot + deficit);
        *pivot += addition + ridge->alpha;
        max_addition = fmax(max_addition, addition);
        error_scale += 2 * *pivot + 4 * centring;
    }
    if (!ridge->has_intercept)
        LC_ZERO(sums, column_count);
    return max_addition + relative_error * error_scale;
}

/* Factors the sample's normal equations. With a zero right-hand side for the intercept, that solves
 * the centred system. The sample overstates A by no more than the largest factor on a row's weight,
 * and its perturbation by no more than its norm over alpha. */
static lc_status_t factor_sample(solver_t *solver, lc_error_t **error)
{
    const lc_ridge_t *ridge = solver->ridge;
    const int64_t order = solver->view.columns + 1;
    const bool use_float32 =
        solver->view.form == LC_FORM_F32 &&
        lc_can_use_float32_hessian(&ridge->cache->design, ridge->alpha, ridge->total_weight);
    LC_TRY(lc_reserve_memory(ridge->context,
                             lc_get_matrix_bytes(order) +
                                 2.0 * sizeof(double) * (double)ridge->row_count,
                             "the preconditioner", error));
    double *weights = LC_NEW(ridge->arena, double, ridge->row_count);
    double *gram = LC_NEW(ridge->arena, double, order *order);
    LC_TRY(lc_arena_check(ridge->arena, error));
    lc_view_t sample;
    LC_TRY(draw_sample(solver, &sample, weights, error));
    LC_TRY(lc_scatter_all(&sample, weights, use_float32, ridge->context, gram, error));
    const double perturbation =
        regularize_sample(solver, gram, use_float32 ? FLT_EPSILON : DBL_EPSILON,
                          lc_get_scatter_error(&sample, use_float32) + (double)order * DBL_EPSILON);
    if (!lc_cholesky_factor(ridge->context, gram, order))
        return LC_OK;
    const double max_weight_factor = (double)solver->plan->sample_interval / UNIFORM_FRACTION;
    solver->matrix.factor = gram;
    solver->matrix.order = order;
    solver->matrix.max_ratio = fmax(2 * max_weight_factor, 1 + perturbation / ridge->alpha);
    solver->gap_factor =
        fmax(max_weight_factor,
             solver->matrix.max_ratio * (ridge->tolerance / lc_ridge_get_max_gap_bound(ridge)));
    return LC_OK;
}

static lc_status_t init_solver(solver_t *solver, lc_error_t **error)
{
    const lc_ridge_t *ridge = solver->ridge;
    const lc_design_t *design = &ridge->cache->design;
    const int64_t column_count = design->view.columns;
    solver->view = design->view;
    solver->view.form = solver->plan->use_float32 ? LC_FORM_F32 : design->view.form;
    solver->gap_factor = 1 / ridge->alpha;
    const double probe_iterations =
        fmax(LC_RIDGE_MIN_PROBE_ITERATIONS, LC_RIDGE_PROBE_FRACTION * solver->plan->budget);
    solver->monitor = (rate_monitor_t){.next_checkpoint = probe_iterations / 2,
                                       .checkpoint_excess = INFINITY,
                                       .min_excess = INFINITY};
    LC_TRY(lc_ridge_describe_matrix(ridge, &solver->matrix, error));
    solver->variances =
        ridge->has_intercept ? design->variance : LC_NEW(ridge->arena, double, column_count);
    LC_TRY(lc_arena_check(ridge->arena, error));
    for (int64_t j = 0; !ridge->has_intercept && j < column_count; j++)
        solver->variances[j] = design->variance[j] + design->mean[j] * design->mean[j];
    return solver->plan->iteration == LC_RIDGE_SAMPLED_CG ? factor_sample(solver, error) : LC_OK;
}

static lc_status_t run_iterations(solver_t *solver, double *w, lc_error_t **error)
{
    lc_ridge_t *ridge = solver->ridge;
    const int64_t weight_count = solver->view.columns * ridge->target_count;
    const int64_t size = weight_count + ridge->target_count;
    lc_context_t context = *ridge->context;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    LC_TRY(lc_reserve_memory(&context, (LC_CONJUGATE_VECTORS + 2.0) * (double)size * sizeof(double),
                             "conjugate gradients", error));
    LC_TRY(lc_gradient_pass_init(&solver->pass, &solver->view, ridge->target_count, &context,
                                 &arena, error));
    double *right_hand_side = LC_NEW(&arena, double, size);
    solver->operand = LC_NEW(&arena, double, size);
    lc_view_materialize(&solver->view, &context, &arena);
    LC_TRY(lc_arena_check(&arena, error));
    lc_run_gradient_pass(&solver->pass, nullptr, lc_ridge_weigh_targets, ridge, right_hand_side);
    LC_ZERO(right_hand_side + weight_count, ridge->target_count);
    LC_ZERO(w + weight_count, ridge->target_count);

    lc_linear_system_t system =
        lc_ridge_make_cg_system(ridge, solver->view.columns + 1, right_hand_side, solver);
    system.multiply = multiply;
    system.precondition = precondition;
    system.bound_gap = bound_gap;
    system.after_step = is_within_budget;
    system.uses_preconditioned_norm = solver->matrix.factor != nullptr;
    system.tolerance *= TOLERANCE_FRACTION;
    system.max_iterations -= ridge->result.iterations;
    return lc_conjugate_gradients(&system, w, &context, &ridge->result, error);
}

lc_status_t lc_ridge_run_primal_cg(lc_ridge_t *ridge, const lc_ridge_plan_t *plan, double *w,
                                   lc_error_t **error)
{
    solver_t solver = {.ridge = ridge, .plan = plan};
    lc_solver_result_t *result = &ridge->result;
    LC_TRY(init_solver(&solver, error));
    LC_TRY(run_iterations(&solver, w, error));
    lc_ridge_set_intercepts(ridge, &solver.matrix, w);
    result->algorithms = LC_RIDGE_USED_CG;
    result->gap = fmin(result->gap, result->objective);
    const lc_stop_reason_t stop = result->stop;
    if (stop == LC_STOP_STALLED && solver.monitor.is_abandoned)
        return LC_OK;
    LC_TRY(lc_ridge_certify(ridge, &solver.matrix, w, nullptr, error));
    if (result->stop != LC_STOP_CONVERGED && stop > LC_STOP_STALLED)
        result->stop = stop;
    return LC_OK;
}
