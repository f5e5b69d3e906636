/* The regularised risk of a linear model:
 *
 *     l2_weight / 2 |w|^2 + l1_weight |w|_1 + sum_i weight_i loss(y_i, w x_i + b)
 *
 * It is the documented objective, scaled so that the row weights have mean 1 and real targets have
 * a root mean square near 1. The slopes of the loss are then near 1, whatever the options.
 *
 * w is (columns + 1) x output_count, with the intercepts last. Arrays with a value for each row and
 * output are output_count x rows. */
#pragma once

#include "linalg/view.h"
#include "loss/loss.h"

typedef struct lc_risk {
    const lc_loss_t *loss;
    const lc_view_t *view;
    int32_t output_count;
    const double *targets, *weights;
    double l2_weight, l1_weight, epsilon;
    bool has_intercept, is_nonnegative;
    uint64_t seed;

    double *curvature; /* as the loss wrote it at the last evaluation */
    double l2_term;    /* l2_weight x |w|^2 at that point */

    /* Of a loss that has no derivative: see loss/loss.h. With no smoothing it is the loss itself.
     */
    double *multipliers, smoothing;
} lc_risk_t;

static inline int64_t lc_count_weights(const lc_risk_t *risk)
{
    return risk->view->columns * risk->output_count;
}

/* The weights and the intercepts. */
static inline int64_t lc_count_parameters(const lc_risk_t *risk)
{
    return lc_count_weights(risk) + risk->output_count;
}

static inline int64_t lc_count_scores(const lc_risk_t *risk)
{
    return risk->view->rows * risk->output_count;
}

/* The outputs that must be solved together. */
static inline int32_t lc_count_coupled_outputs(const lc_risk_t *risk)
{
    return risk->loss->is_multiclass_coupled ? risk->output_count : 1;
}

static inline bool lc_is_regularized(const lc_risk_t *risk)
{
    return risk->l1_weight + risk->l2_weight > 0;
}

static inline bool lc_is_in_class(const lc_risk_t *risk, int64_t row, int64_t output)
{
    return risk->targets[row] == (double)(risk->output_count == 1 ? 1 : output);
}

/* What a preconditioner adds to an intercept's curvature. That curvature vanishes where all rows
 * are far on their own side, and dividing by it would turn the gradient's rounding error into a
 * huge step. A piecewise quadratic's vanishes exactly, and so needs none. */
static inline double lc_get_intercept_damping(const lc_risk_t *risk)
{
    return risk->loss->is_piecewise_quadratic ? 0 : 1e-8 * risk->l2_term;
}

/* Returns a loss that has no derivative to its first, most smoothed form. */
static inline void lc_reset_multipliers(lc_risk_t *risk)
{
    if (!risk->multipliers)
        return;
    LC_ZERO(risk->multipliers, lc_count_scores(risk));
    risk->smoothing = 1;
}

/* `scores` is output_count x row_count. */
lc_loss_tile_t lc_make_loss_tile(const lc_risk_t *risk, int64_t first, int64_t row_count,
                                 double *scores);

/* Callbacks for lc_run_gradient_pass, whose closure is the risk. The first returns the loss and
 * writes its slopes; the second multiplies by the loss's Hessian. */
double lc_evaluate_loss_gradient(void *closure, int64_t first, int64_t count, double *scores);
double lc_multiply_loss_hessian(void *closure, int64_t first, int64_t count, double *scores);

double lc_evaluate_penalty(const lc_risk_t *risk, const lc_context_t *context, const double *w);

/* The second derivative of each row's loss in one of its scores. A coupled loss needs `row_sums`,
 * each row's sum of `curvature` over the outputs. */
void lc_sum_curvature_rows(const lc_risk_t *risk, double *row_sums);
void lc_get_hessian_diagonal(const lc_risk_t *risk, const double *row_sums, int32_t output,
                             double *out);

/* Good intercepts for weights that are all zero. */
void lc_init_intercepts(const lc_risk_t *risk, const lc_context_t *context, double *intercepts);

/* The amount to subtract from one column's weights in all outputs, which a coupled loss ignores, so
 * that their penalty is least. */
double lc_find_softmax_offset(const lc_risk_t *risk, const double *weights, const double *step);

void lc_remove_mean(double *values, int64_t count);
