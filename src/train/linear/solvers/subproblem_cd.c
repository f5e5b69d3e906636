/* Cyclic coordinate descent with Anderson acceleration (Bertrand and Massias 2021).
 *
 * A cycle is one epoch over all variables, a few over those that are not zero, and an extrapolation
 * from those iterates, which is kept if it lowers the model. */
#include "linalg/cholesky.h"
#include "linalg/vector.h"
#include "train/linear/solvers/subproblem.h"

static constexpr int CYCLE_EPOCHS = 5;
static constexpr double EXTRAPOLATION_DAMPING = 1e-10;

/* A' d for each output, and then B' d, for a step d. */
typedef double *images_t;

typedef struct descent {
    const lc_subproblem_t *subproblem;
    const lc_hessian_roots_t *roots;
    const lc_simd_t *simd;
    int64_t length; /* of one output's image */
    int64_t negative_start, image_size;
    images_t images, trial_images;
    int32_t *active;
    int64_t active_count;
    double *iterates; /* (CYCLE_EPOCHS + 1) x active_count; the last is the extrapolation */
} descent_t;

typedef struct epoch_stats {
    double squared_residual; /* scaled by the curvatures */
    double max_violation, decrease;
} epoch_stats_t;

static inline double multiply_row(const descent_t *descent, const lc_matrix_t *matrix, int64_t v,
                                  const double *image)
{
    const lc_row_t row = lc_tile_row(matrix, v);
    double product = 0;
    descent->simd->row_product(row.values, row.indices, row.count, image, 1, &product);
    return product;
}

static inline void add_to_images(const descent_t *descent, images_t images, int64_t v,
                                 double change)
{
    const lc_row_t row = lc_tile_row(&descent->roots->positive, v);
    descent->simd->add_row(row.values, row.indices, row.count, change,
                           images + descent->subproblem->members[v].output * descent->length, 1);
    if (descent->roots->negative.rows == 0)
        return;
    const lc_row_t negative = lc_tile_row(&descent->roots->negative, v);
    descent->simd->add_row(negative.values, negative.indices, negative.count, change,
                           images + descent->negative_start, 1);
}

static inline void update_variable(const descent_t *descent, int64_t v, epoch_stats_t *stats)
{
    const lc_subproblem_t *subproblem = descent->subproblem;
    lc_lasso_variable_t *variable = &subproblem->variables[v];
    double gradient =
        variable->gradient + lc_get_l2_weight(subproblem, v) * variable->step +
        multiply_row(descent, &descent->roots->positive, v,
                     descent->images + subproblem->members[v].output * descent->length);
    if (descent->roots->negative.rows > 0)
        gradient -= multiply_row(descent, &descent->roots->negative, v,
                                 descent->images + descent->negative_start);
    const double violation = lc_get_kkt_violation(variable, gradient);
    if (!(violation > 0))
        return;
    const double value = lc_get_lasso_value(variable);
    const double unpenalized = variable->curvature * value - gradient;
    const bool is_nonzero =
        (variable->is_nonnegative ? unpenalized : fabs(unpenalized)) > variable->l1_weight;
    const double change =
        is_nonzero ? -(gradient + copysign(variable->l1_weight, unpenalized)) / variable->curvature
                   : -value;
    stats->squared_residual += variable->curvature * change * change;
    stats->max_violation = violation > stats->max_violation ? violation : stats->max_violation;
    stats->decrease += variable->l1_weight * (fabs(value) - fabs(value + change)) -
                       change * (gradient + variable->curvature * change / 2);
    variable->step = is_nonzero ? variable->step + change : -variable->start;
    add_to_images(descent, descent->images, v, change);
}

static epoch_stats_t run_full_epoch(descent_t *descent)
{
    epoch_stats_t stats = {};
    descent->active_count = 0;
    for (int64_t v = 0; v < descent->subproblem->variable_count; v++) {
        update_variable(descent, v, &stats);
        descent->active[descent->active_count] = (int32_t)v;
        descent->active_count += lc_is_lasso_variable_active(&descent->subproblem->variables[v]);
    }
    return stats;
}

static epoch_stats_t run_active_epoch(const descent_t *descent)
{
    epoch_stats_t stats = {};
    for (int64_t i = 0; i < descent->active_count; i++)
        update_variable(descent, descent->active[i], &stats);
    return stats;
}

static void save_iterate(const descent_t *descent, int64_t index)
{
    for (int64_t i = 0; i < descent->active_count; i++)
        descent->iterates[index * descent->active_count + i] =
            descent->subproblem->variables[descent->active[i]].step;
}

/* The affine combination of the iterates whose differences have the least norm. */
static bool compute_mixing_weights(const descent_t *descent, const lc_context_t *context,
                                   double weights[CYCLE_EPOCHS - 1])
{
    constexpr int ORDER = CYCLE_EPOCHS - 1;
    const int64_t count = descent->active_count;
    double gram[ORDER * ORDER] = {};
    for (int64_t i = 0; i < count; i++) {
        const double curvature = descent->subproblem->variables[descent->active[i]].curvature;
        double differences[ORDER];
        for (int a = 0; a < ORDER; a++)
            differences[a] =
                descent->iterates[(a + 1) * count + i] - descent->iterates[a * count + i];
        for (int at = 0; at < ORDER * ORDER; at++)
            gram[at] += curvature * differences[at / ORDER] * differences[at % ORDER];
    }
    for (int a = 0; a < ORDER; a++) {
        gram[a * ORDER + a] *= 1 + EXTRAPOLATION_DAMPING;
        weights[a] = 1;
    }
    if (!lc_cholesky_factor(context, gram, ORDER))
        return false;
    lc_cholesky_solve(gram, ORDER, weights);
    lc_set_scaled(context, ORDER, weights, 1 / lc_sum(ORDER, weights), weights);
    return true;
}

/* The change in half the squared norm of a range of the images, if the trial images were added. */
static double evaluate_image_change(const descent_t *descent, const lc_context_t *context,
                                    int64_t start, int64_t end)
{
    const double *trial = descent->trial_images + start;
    return lc_dot(context, end - start, trial, descent->images + start) +
           lc_dot(context, end - start, trial, trial) / 2;
}

/* The change in the model if the active variables took `steps`. Writes that move's images. */
static double evaluate_move(const descent_t *descent, const lc_context_t *context,
                            const double *steps)
{
    const lc_subproblem_t *subproblem = descent->subproblem;
    double change = 0;
    LC_ZERO(descent->trial_images, descent->image_size);
    for (int64_t i = 0; i < descent->active_count; i++) {
        const int64_t v = descent->active[i];
        const lc_lasso_variable_t *variable = &subproblem->variables[v];
        const double move = steps[i] - variable->step;
        change += variable->l1_weight *
                      (fabs(variable->start + steps[i]) - fabs(lc_get_lasso_value(variable))) +
                  move * (variable->gradient +
                          lc_get_l2_weight(subproblem, v) * (variable->step + move / 2));
        if (move != 0)
            add_to_images(descent, descent->trial_images, v, move);
    }
    return change + evaluate_image_change(descent, context, 0, descent->negative_start) -
           evaluate_image_change(descent, context, descent->negative_start, descent->image_size);
}

/* Returns the decrease. A variable does not cross zero, and stays there once it has reached it. */
static double extrapolate(const descent_t *descent, const lc_context_t *context)
{
    const int64_t count = descent->active_count;
    double weights[CYCLE_EPOCHS - 1], *steps = descent->iterates + CYCLE_EPOCHS * count;
    if (!compute_mixing_weights(descent, context, weights))
        return 0;
    for (int64_t i = 0; i < count; i++) {
        const lc_lasso_variable_t *variable = &descent->subproblem->variables[descent->active[i]];
        double step = 0;
        for (int a = 0; a < CYCLE_EPOCHS - 1; a++)
            step += weights[a] * descent->iterates[(a + 1) * count + i];
        const bool has_kink = variable->l1_weight > 0 || variable->is_nonnegative;
        const bool keeps_sign = (variable->start + step) * lc_get_lasso_value(variable) > 0;
        steps[i] = has_kink && !keeps_sign ? -variable->start : step;
    }
    const double change = evaluate_move(descent, context, steps);
    if (!(change < 0))
        return 0;
    for (int64_t i = 0; i < count; i++)
        descent->subproblem->variables[descent->active[i]].step = steps[i];
    lc_axpy(context, descent->image_size, descent->images, 1, descent->trial_images);
    return -change;
}

static bool is_solved(const lc_subproblem_t *subproblem, epoch_stats_t stats, double max_residual,
                      double decrease)
{
    if (decrease > subproblem->max_decrement)
        return stats.squared_residual <= max_residual;
    return stats.max_violation <= subproblem->max_violation;
}

static bool run_cycles(descent_t *descent, double max_epochs, const lc_context_t *context)
{
    const lc_subproblem_t *subproblem = descent->subproblem;
    double max_residual = 0, decrease = 0;
    for (int64_t epoch_count = 0;;) {
        epoch_stats_t stats = run_full_epoch(descent);
        if (epoch_count++ == 0)
            max_residual = subproblem->forcing * stats.squared_residual;
        decrease += stats.decrease;
        if (is_solved(subproblem, stats, max_residual, decrease))
            return true;
        if ((double)(epoch_count + CYCLE_EPOCHS) > max_epochs || lc_is_interrupted(context))
            return false;
        save_iterate(descent, 0);
        int iterate_count = 1;
        for (;
             iterate_count < CYCLE_EPOCHS && !is_solved(subproblem, stats, max_residual, decrease);
             iterate_count++, epoch_count++) {
            stats = run_active_epoch(descent);
            decrease += stats.decrease;
            save_iterate(descent, iterate_count);
        }
        if (iterate_count == CYCLE_EPOCHS)
            decrease += extrapolate(descent, context);
    }
}

bool lc_run_subproblem_cd(const lc_subproblem_t *subproblem, const lc_hessian_roots_t *roots,
                          double max_epochs, const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t count = subproblem->variable_count, length = roots->positive.columns;
    const int64_t negative_start = subproblem->risk->output_count * length;
    const int64_t image_size = negative_start + roots->negative.columns;
    descent_t descent = {
        .subproblem = subproblem,
        .roots = roots,
        .simd = lc_simd(),
        .length = length,
        .negative_start = negative_start,
        .image_size = image_size,
        .images = LC_NEW(arena, double, image_size),
        .trial_images = lc_arena_allocate_uninitialized(arena, image_size, sizeof(double)),
        .active = lc_arena_allocate_uninitialized(arena, count, sizeof(int32_t)),
        .iterates =
            lc_arena_allocate_uninitialized(arena, (CYCLE_EPOCHS + 1) * count, sizeof(double))};
    return !arena->failed && run_cycles(&descent, max_epochs, context);
}
