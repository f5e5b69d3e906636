/* Minimises  gradient . d + |B d|^2 / 2 + sum_j l1_weight_j |start_j + d_j|  over the step d.
 *
 * It is an active-set method on an orthogonal factorisation (Lawson and Hanson 1974; Osborne,
 * Presnell and Turlach 2000). It ends after about as many pivots as variables change sign, however
 * ill-conditioned B is, and it loses only cond(B) of the precision, not the square of that. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

typedef struct lc_lasso_variable {
    double start, step; /* kept apart, so that a step below the rounding of the start is accurate */
    double gradient;    /* at the start */
    double l1_weight;
    double curvature; /* the diagonal of B'B */
    bool is_nonnegative;
} lc_lasso_variable_t;

static inline double lc_get_lasso_value(const lc_lasso_variable_t *variable)
{
    return variable->start + variable->step;
}

/* Whether the objective is differentiable in this variable, at its value. */
static inline bool lc_is_lasso_variable_active(const lc_lasso_variable_t *variable)
{
    return lc_get_lasso_value(variable) != 0 ||
           (variable->l1_weight == 0 && !variable->is_nonnegative);
}

/* The distance from 0 to the subdifferential, given the gradient of the smooth part. For a variable
 * at zero that is optimal, it is negative. */
static inline double lc_get_kkt_violation(const lc_lasso_variable_t *variable, double gradient)
{
    if (lc_get_lasso_value(variable) != 0)
        return fabs(gradient + copysign(variable->l1_weight, lc_get_lasso_value(variable)));
    return (variable->is_nonnegative ? -gradient : fabs(gradient)) - variable->l1_weight;
}

typedef struct lc_lasso_qp {
    int64_t variable_count;
    lc_lasso_variable_t *variables; /* the active ones come first */

    /* B, of full column rank, by row. Each row has one more element, which is workspace. */
    double *root;
    int64_t row_count;
    bool is_triangular; /* B is square and upper triangular */
} lc_lasso_qp_t;

/* Improves the steps and overwrites the root. Sets `arena->failed` on allocation failure. */
void lc_solve_lasso_qp(const lc_lasso_qp_t *qp, const lc_context_t *context, lc_arena_t *arena);
