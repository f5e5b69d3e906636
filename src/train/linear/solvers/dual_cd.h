/* Coordinate descent on the dual of a risk with an L2 penalty (Hsieh et al. 2008; Keerthi et al.
 * 2008; Ho and Lin 2012), for one output or for all coupled ones.
 *
 * A step costs one row, and rows whose coefficients rest at a bound are soon left out. That makes
 * it the fastest method when few rows end on the margin, or when rows share few columns. It is slow
 * on badly scaled data, so it has a budget. */
#pragma once

#include "runtime/context.h"
#include "train/linear/risk.h"

/* What the outputs of one risk share. */
typedef struct lc_dual_cd {
    const lc_risk_t *risk; /* whose view is not in float32 */
    double objective_scale;
    double tolerance;
    double budget; /* in passes over all rows */
    int64_t max_passes;

    double *w;      /* the intercepts to start from; receives the weights and intercepts */
    double *slopes; /* the dual point to start from, which may be zero; receives the last one */

    const double *centre; /* of the rows, and a last 0; all zero without an intercept */

    /* Set by lc_dual_cd_prepare. */
    struct lc_dual_cd_row *rows;
    double centre_square;
    double intercept_penalty; /* the square of the constant column that stands for the intercept */
} lc_dual_cd_t;

/* The memory that lc_dual_cd_prepare takes, and that each call of lc_dual_cd_solve does. */
double lc_get_dual_cd_shared_bytes(const lc_risk_t *risk);
double lc_get_dual_cd_bytes(const lc_risk_t *risk);

lc_status_t lc_dual_cd_prepare(lc_dual_cd_t *dual, const lc_context_t *context, lc_arena_t *arena,
                               lc_error_t **error);

/* Sets `result->stop` to LC_STOP_STALLED as soon as the extrapolated pass count exceeds the budget.
 * The result's gap is an estimate. False if there is no memory. */
bool lc_dual_cd_solve(const lc_dual_cd_t *dual, int32_t output, const lc_context_t *context,
                      lc_solver_result_t *result);
