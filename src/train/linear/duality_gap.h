/* Bounds on the minimum of a risk, in float64.
 *
 * A dual point has a slope for each row and output. If the loss can have those slopes, and with an
 * intercept each output's add up to zero, then
 *
 *     -sum_i weight_i conjugate(slope_i / weight_i) - penalty_conjugate(-X' slopes)
 *
 * is at most the minimum, however ill-conditioned the rows are. Any slopes are first repaired so
 * that they qualify; the bound is tight if they are near those of the loss at the minimum. */
#pragma once

#include "linalg/gradient_pass.h"
#include "train/linear/risk.h"

typedef struct lc_certifier {
    lc_risk_t *risk;
    const lc_context_t *context;
    const lc_gradient_pass_t *pass; /* not in float32; only for the functions that read the rows */
    double *correlations; /* [X 1]' slopes, for the last dual point before it was scaled */
    double *workspace;
} lc_certifier_t;

/* Without a pass it has no correlations. */
lc_status_t lc_certifier_init(lc_certifier_t *certifier, lc_risk_t *risk,
                              const lc_gradient_pass_t *pass, lc_context_t *context,
                              lc_arena_t *arena, lc_error_t **error);

/* The risk at w, by one pass. `slopes` may be nullptr, or receives those of a differentiable loss;
 * it may be the risk's curvature, which the pass overwrites in any case. */
double lc_evaluate_primal(const lc_certifier_t *certifier, const double *w, double *slopes);

/* A lower bound on the minimum, by one pass; or minus infinity without a penalty. It modifies the
 * slopes. */
double lc_evaluate_dual(const lc_certifier_t *certifier, double *slopes);

/* Its steps, for a solver that computes X' slopes itself. The first returns false if it fails. */
bool lc_make_dual_feasible(const lc_certifier_t *certifier, double *slopes);
double lc_sum_loss_conjugates(const lc_certifier_t *certifier, const double *slopes);

/* Sets `correlations` to [X 1]' slopes. */
void lc_correlate_slopes(const lc_certifier_t *certifier, const double *slopes);

/* The lower bound of feasible slopes whose `correlations` are set. It modifies the slopes. */
double lc_evaluate_correlated_dual(const lc_certifier_t *certifier, double *slopes);

/* Predicts the duality gap of the loss's own slopes at w, without a pass. `gradient` is that of the
 * risk without its L1 term, and `column_means` are those of the design. */
double lc_predict_duality_gap(const lc_risk_t *risk, const double *column_means, const double *w,
                              const double *gradient);
