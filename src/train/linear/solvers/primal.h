/* A risk as a function of its weights, for the minimiser. */
#pragma once

#include "train/linear/duality_gap.h"
#include "train/linear/hessian/preconditioner.h"
#include "train/linear/solver.h"
#include "train/linear/solvers/exact_line_search.h"

typedef struct lc_primal {
    lc_linear_solver_t *solver;
    lc_risk_t *risk; /* the solver's, which is given `view` */
    const lc_context_t *context;
    lc_minimiser_t minimiser;
    lc_view_t view, float64_view;
    lc_gradient_pass_t pass, float64_pass; /* the second only if the first is in float32 */
    lc_preconditioner_t preconditioner;
    lc_exact_line_search_t line_search; /* zeroed unless the loss is piecewise quadratic */

    lc_certifier_t certifier;
    double prediction_scale; /* the last duality gap over its prediction */
    double certified_value;  /* of the point at which the result's certificate was recorded */

    void *step_state; /* for the `step` callback of an objective */
} lc_primal_t;

/* Unless `is_reusable`, the risk's view is not that of the prepared problem. */
lc_status_t lc_primal_init(lc_primal_t *primal, lc_linear_solver_t *solver, lc_primal_plan_t plan,
                           bool is_reusable, lc_error_t **error);

/* Its `self` is the primal. */
lc_objective_t lc_make_primal_objective(lc_primal_t *primal);

/* Minimises from the solver's weights, and replaces the solver's result. */
lc_status_t lc_minimise_primal(lc_primal_t *primal, const lc_objective_t *objective,
                               lc_error_t **error);

/* Takes exact Newton steps until the duality gap of the smooth risk is at most `max_relative_gap`,
 * and adds them to the result. `slopes` receives the last dual point. The plan must be of float64.
 */
lc_status_t lc_take_exact_newton_steps(lc_primal_t *primal, double max_relative_gap, double *slopes,
                                       lc_error_t **error);
