/* An approximate inverse of a risk's Hessian.
 *
 * There are three, each stronger and costlier than the last: the diagonal after centring the
 * columns, a factor per output, and one factor for all outputs. A rebuild takes the strongest that
 * costs no more than the fit has spent so far. So an easy problem never pays for a large factor,
 * and a hard one pays at most a constant times what the best choice would have. */
#pragma once

#include "linalg/moments.h"
#include "optim/minimise.h"
#include "train/linear/hessian/factors.h"

typedef struct lc_preconditioner {
    const lc_risk_t *risk;
    const lc_context_t *context;
    lc_factors_t factors;
    lc_moments_t moments; /* of the columns, under the curvature summed over the outputs */

    double *curvature_row_sums, *diagonal, *leverages; /* per row */
    double *total_row_curvature;      /* and its curvature over all outputs, at the last rebuild */
    double *totals, *sampling_totals; /* per output */
    double *centre, *variance, *metric; /* per column, at the last rebuild */
    double total;
    bool has_column_moments,
        has_leverages; /* whether those of the columns, and any leverages, are computed */
    lc_curvature_t
        curvature; /* with an L1 penalty, the estimate itself is needed, not its inverse */

    double passes, next_rebuild;  /* the caller counts its passes over the rows here */
    bool rebuild_every_iteration; /* rebuild at every chance */
    bool updates_incrementally;   /* and so is exact at every iteration */
    bool prefers_exact_hessian;   /* take all rows, once the fit has cost as much as that would */
} lc_preconditioner_t;

/* With `use_float32`, single precision is enough for the Hessian. */
lc_status_t lc_preconditioner_init(lc_preconditioner_t *preconditioner, const lc_risk_t *risk,
                                   bool use_float32, lc_context_t *context, lc_arena_t *arena,
                                   lc_error_t **error);

/* For a start near the optimum, where the curvature changes slowly. `pass_count` is what previous
 * stages have spent. */
void lc_preconditioner_set_initial_pass_count(lc_preconditioner_t *preconditioner,
                                              double pass_count);

/* Whether the fit has taken so long that costlier iterations are worth trying. */
bool lc_preconditioner_is_converging_slowly(const lc_preconditioner_t *preconditioner);

/* Computes the centres and variances of the last rebuild, which may have done without them. */
void lc_preconditioner_measure_columns(lc_preconditioner_t *preconditioner);

/* These are the callbacks of lc_objective_t. */
bool lc_preconditioner_refresh(lc_preconditioner_t *preconditioner, bool force);
void lc_preconditioner_apply(const lc_preconditioner_t *preconditioner, const double *v,
                             double *out);
