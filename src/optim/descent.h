/* The state that the parts of the optimiser share. */
#pragma once

#include "linalg/vector.h"
#include "optim/minimise.h"

typedef struct lc_descent {
    const lc_objective_t *objective;
    const lc_context_t *context;
    int64_t size;
    double value, *x, *gradient, *direction;

    /* After a line search these hold the point before it. A direction may use them as scratch. */
    double *other_x, *other_gradient;
} lc_descent_t;

static constexpr int LC_DESCENT_VECTORS = 4;

/* Allocates those vectors, and sets `arena->failed` if it cannot. */
lc_descent_t lc_make_descent(const lc_objective_t *objective, double *x,
                             const lc_context_t *context, lc_arena_t *arena);

static inline double lc_descent_dot(const lc_descent_t *descent, const double *a, const double *b)
{
    const lc_objective_t *objective = descent->objective;
    return objective->dot ? objective->dot(objective->self, a, b)
                          : lc_dot(descent->context, descent->size, a, b);
}

/* The change in the value that a whole step along the direction predicts, to first order. */
double lc_get_directional_derivative(const lc_descent_t *descent);

/* Moves along the direction, on which the value falls at the rate -slope. False if no step helps.
 */
bool lc_line_search(lc_descent_t *descent, double slope);

enum { LC_LBFGS_MAX_HISTORY = 32 };

typedef struct lc_lbfgs {
    int capacity, count; /* the pairs are kept oldest first */
    struct lc_lbfgs_pair {
        double *step, *change; /* in x, and in the gradient */
        double curvature;      /* their product */
    } pairs[LC_LBFGS_MAX_HISTORY];
} lc_lbfgs_t;

void lc_lbfgs_init(lc_lbfgs_t *lbfgs, int capacity, int64_t size, lc_arena_t *arena);

/* Adds the pair of the line search that has just ended. */
void lc_lbfgs_add_pair(lc_lbfgs_t *lbfgs, lc_descent_t *descent);
void lc_compute_lbfgs_direction(const lc_lbfgs_t *lbfgs, lc_descent_t *descent);

static constexpr int LC_NEWTON_VECTORS = 2;

/* Solves Hessian x direction = -gradient until the preconditioned residual has shrunk by `forcing`.
 */
void lc_compute_newton_direction(lc_descent_t *descent, double forcing,
                                 double *workspace[LC_NEWTON_VECTORS]);

/* The workspace of the proximal step. */
typedef struct lc_proximal {
    struct lc_variable *variables;
    double *terms;
} lc_proximal_t;

void lc_proximal_init(lc_proximal_t *proximal, int history, int64_t size, lc_arena_t *arena);
int lc_count_proximal_vectors(int history);

void lc_compute_proximal_direction(const lc_proximal_t *proximal, const lc_lbfgs_t *lbfgs,
                                   lc_descent_t *descent);
