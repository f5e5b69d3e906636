/* Minimises a convex quadratic of a few variables, each between two bounds, with their sum given.
 *
 * It is an active-set method: one variable moves at a time, and those that have reached their
 * optimum move with it so as to stay there. So it ends after about as many steps as there are
 * variables, however ill-conditioned the matrix is, which may even be singular. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

typedef struct lc_box_variable {
    double value, lower, upper;
    double gradient;
} lc_box_variable_t;

typedef struct lc_box_qp {
    int64_t count;
    lc_box_variable_t *variables; /* with room for one more */
    double *matrix;               /* of order count + 1: the Hessian in its lower triangle */
    bool has_sum_constraint;
    double excess;        /* of the sum over what it should be */
    double gap_tolerance; /* for the duality gap */

    /* The results, which start at zero. At the optimum, a variable between its bounds has the
     * gradient -multiplier. */
    double multiplier;
    int64_t pivots;
} lc_box_qp_t;

/* With the matrix. */
double lc_get_box_qp_bytes(int64_t count);

/* Moves the values, and spoils the matrix and the gradients. It may stop short of the goal, but
 * never leaves the bounds. Failure is left in the arena. */
void lc_solve_box_qp(lc_box_qp_t *box, const lc_context_t *context, lc_arena_t *arena);
