/* Linear ridge in the weights. A = X' S P S X + alpha is the matrix of the primal system.
 *
 * The weights w are (columns + 1) x targets, in the coordinates of the design. Their last row holds
 * the intercepts of the centred targets. */
#pragma once

#include "train/ridge/plan.h"
#include "train/ridge/system.h"

/* What is known about A. The excess of the objective at a gradient of 2 g is g' A^-1 g. */
typedef struct lc_ridge_matrix {
    double *means; /* of the columns; zero without an intercept */
    double *norms; /* of the columns of S X */

    /* At least e' A^-1 e, for any e whose elements are at most the norms. */
    double sensitivity;

    /* The Cholesky factor of an approximation M of A, or nullptr. Its order is the column count, or
     * one more if it includes the intercept. */
    const double *factor;
    int64_t order;
    double max_ratio; /* g' A^-1 g is at most this times g' M^-1 g; infinite if that is unknown */
} lc_ridge_matrix_t;

/* Describes A by the statistics of the cached design, without a factor. */
lc_status_t lc_ridge_describe_matrix(const lc_ridge_t *ridge, lc_ridge_matrix_t *matrix,
                                     lc_error_t **error);

/* Sets the intercepts that centre the scores. */
void lc_ridge_set_intercepts(const lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix, double *w);

/* sum_j norm_j |w_j| + |P S y| for one target. Rounding errors in its residuals are relative to
 * this. */
double lc_ridge_get_residual_scale(const lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix,
                                   const double *w, int32_t target);

/* Sets the result's objective, gap and gap bound by one pass in float64, and its stop reason to
 * converged or stalled. With a factor, `step` receives M^-1 g, which has the shape of w; it may be
 * nullptr. Requires alpha > 0. */
lc_status_t lc_ridge_certify(lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix, const double *w,
                             double *step, lc_error_t **error);

/* Improves w. If it stalls because the budget is insufficient, the result has no gap bound. */
lc_status_t lc_ridge_run_primal_cg(lc_ridge_t *ridge, const lc_ridge_plan_t *plan, double *w,
                                   lc_error_t **error);

/* Leaves w unchanged if the result has no iterations. */
lc_status_t lc_ridge_solve_normal_equations(lc_ridge_t *ridge, double *w, lc_error_t **error);

/* Solves by the general linear solver, and stores the problem's weights in the job's model. `start`
 * has the shape of that model, or is nullptr. */
lc_status_t lc_ridge_solve_general(lc_ridge_t *ridge, const lc_job_t *job,
                                   const lc_problem_t *problem, const lc_model_t *start,
                                   lc_error_t **error);
