/* The Hessian of a subproblem, and the two methods that solve it. */
#pragma once

#include "train/linear/solvers/working_set.h"

/* The Hessian of the loss is A A' - B B', where each variable has a row of A and of B. A row of A
 * is its column times the root of its output's curvature, and is orthogonal to those of other
 * outputs. B is that of a coupled loss, or of an eliminated intercept, or has no rows. */
typedef struct lc_hessian_roots {
    lc_matrix_t positive, negative;
} lc_hessian_roots_t;

/* The L2 weight does not apply to an intercept. */
static inline double lc_get_l2_weight(const lc_subproblem_t *subproblem, int64_t variable)
{
    const lc_risk_t *risk = subproblem->risk;
    return subproblem->members[variable].column < risk->view->columns ? risk->l2_weight : 0;
}

/* Returns whether the subproblem's tolerances were met within `max_epochs`. */
bool lc_run_subproblem_cd(const lc_subproblem_t *subproblem, const lc_hessian_roots_t *roots,
                          double max_epochs, const lc_context_t *context, lc_arena_t *arena);

/* The cost of the direct method, in the units of lc_get_pass_cost; infinite without the memory. */
double lc_get_direct_solve_cost(const lc_subproblem_t *subproblem, const lc_hessian_roots_t *roots,
                                const lc_context_t *context);

void lc_solve_subproblem_directly(const lc_subproblem_t *subproblem,
                                  const lc_hessian_roots_t *roots, const lc_context_t *context,
                                  lc_arena_t *arena);
