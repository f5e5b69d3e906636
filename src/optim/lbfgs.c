/* The two-loop recursion of L-BFGS, with the objective's preconditioner as the first matrix. */
#include "optim/descent.h"

void lc_lbfgs_init(lc_lbfgs_t *lbfgs, int capacity, int64_t size, lc_arena_t *arena)
{
    *lbfgs = (lc_lbfgs_t){.capacity = capacity};
    for (int i = 0; i < capacity; i++) {
        lbfgs->pairs[i].step = LC_NEW(arena, double, size);
        lbfgs->pairs[i].change = LC_NEW(arena, double, size);
    }
}

void lc_lbfgs_add_pair(lc_lbfgs_t *lbfgs, lc_descent_t *descent)
{
    if (lbfgs->count == lbfgs->capacity) {
        const struct lc_lbfgs_pair oldest = lbfgs->pairs[0];
        memmove(lbfgs->pairs, lbfgs->pairs + 1, (size_t)--lbfgs->count * sizeof oldest);
        lbfgs->pairs[lbfgs->count] = oldest;
    }
    struct lc_lbfgs_pair *pair = &lbfgs->pairs[lbfgs->count];
    lc_combine(descent->context, descent->size, pair->step, 1, descent->x, -1, descent->other_x);
    lc_combine(descent->context, descent->size, pair->change, 1, descent->gradient, -1,
               descent->other_gradient);
    pair->curvature = lc_descent_dot(descent, pair->step, pair->change);
    if (pair->curvature >= DBL_MIN)
        lbfgs->count++;
}

/* The factor that makes the preconditioner agree with the newest pair. */
static double compute_initial_scale(const lc_lbfgs_t *lbfgs, lc_descent_t *descent)
{
    if (lbfgs->count == 0)
        return 1;
    const lc_objective_t *objective = descent->objective;
    const struct lc_lbfgs_pair *newest = &lbfgs->pairs[lbfgs->count - 1];
    objective->precondition(objective->self, newest->change, descent->other_x);
    const double scale =
        newest->curvature / lc_descent_dot(descent, newest->change, descent->other_x);
    return isnormal(scale) && scale > 0 ? scale : 1;
}

void lc_compute_lbfgs_direction(const lc_lbfgs_t *lbfgs, lc_descent_t *descent)
{
    const lc_objective_t *objective = descent->objective;
    const lc_context_t *context = descent->context;
    const int64_t size = descent->size;
    double *residual = descent->other_gradient, *direction = descent->direction;
    double coefficients[LC_LBFGS_MAX_HISTORY];

    lc_set_scaled(context, size, residual, -1, descent->gradient);
    for (int i = lbfgs->count - 1; i >= 0; i--) {
        const struct lc_lbfgs_pair *pair = &lbfgs->pairs[i];
        coefficients[i] = lc_descent_dot(descent, pair->step, residual) / pair->curvature;
        lc_axpy(context, size, residual, -coefficients[i], pair->change);
    }
    lc_set_scaled(context, size, residual, compute_initial_scale(lbfgs, descent), residual);
    objective->precondition(objective->self, residual, direction);
    for (int i = 0; i < lbfgs->count; i++) {
        const struct lc_lbfgs_pair *pair = &lbfgs->pairs[i];
        const double back = lc_descent_dot(descent, pair->change, direction) / pair->curvature;
        lc_axpy(context, size, direction, coefficients[i] - back, pair->step);
    }
}
