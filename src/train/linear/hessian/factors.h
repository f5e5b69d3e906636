/* Cholesky factors of a risk's Hessian, estimated from a sample of its rows.
 *
 * Each output has the block X' diag(curvature) X + penalty. Softmax also couples the outputs; its
 * whole Hessian is a sum over pairs of classes, of (e_k - e_l)(e_k - e_l)' times the scatter of the
 * rows under the weights p_k p_l. Every term is positive semidefinite, so each can have its own
 * sample, and the many pairs that are never confused need almost no rows.
 *
 * With an L1 penalty the blocks are used as they are, and are not factored. */
#pragma once

#include "train/linear/hessian/incremental_hessian.h"
#include "train/linear/risk.h"

typedef enum lc_coupling {
    LC_NO_FACTORS,
    LC_PER_OUTPUT, /* one factor for each output */
    LC_ALL_OUTPUTS /* one factor for all; only for a coupled loss */
} lc_coupling_t;

typedef struct lc_factors {
    const lc_risk_t *risk;
    const lc_context_t *context;
    bool use_float32;    /* scatter matrices are summed in single precision */
    lc_coupling_t limit; /* the most that there is memory for */
    lc_coupling_t built;
    bool exact;          /* what was built is the whole Hessian, from all rows */
    bool use_all_rows;   /* set by the caller, to draw every row that has any curvature */
    int64_t sample_rows; /* per output */
    int worker_count;
    struct lc_factor_worker *workers;
    int parts; /* the row ranges of an output, if it has incremental Hessians */
    lc_incremental_hessian_t *incremental_hessians; /* outputs x parts, or nullptr */
    double *matrices, *vector;
    uint64_t builds;
} lc_factors_t;

/* Takes the memory that is available, which may be none. Sets `arena->failed` on allocation
 * failure. */
void lc_factors_init(lc_factors_t *factors, const lc_risk_t *risk, bool use_float32,
                     lc_context_t *context, lc_arena_t *arena);

/* The cost of the Hessian of all rows and its factors, in passes; and that of any work. */
double lc_get_exact_hessian_passes(const lc_risk_t *risk, bool use_float32);
double lc_convert_cost_to_passes(const lc_risk_t *risk, double cost);

/* The time to build factors, in the units of lc_get_pass_cost; and whether they would be exact. */
double lc_factors_cost(const lc_factors_t *factors, lc_coupling_t coupling);
bool lc_factors_would_be_exact(const lc_factors_t *factors, lc_coupling_t coupling);

/* The time to update the incremental Hessians and factor them; infinite if there are none. */
double lc_factors_update_cost(const lc_factors_t *factors);

/* Whether the rows that have any curvature are no more than a sample would be. */
bool lc_factors_can_use_all_rows(const lc_factors_t *factors);

/* Rows are drawn in proportion to their curvature times `leverages`. `totals` has each output's
 * sum of that product. If this fails, `built` is LC_NO_FACTORS. */
void lc_factors_build(lc_factors_t *factors, lc_coupling_t coupling,
                      const double *curvature_row_sums, const double *leverages,
                      const double *totals);

void lc_factors_solve(const lc_factors_t *factors, const double *v, double *out);
