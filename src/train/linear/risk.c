#include "train/linear/risk.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"

lc_loss_tile_t lc_make_loss_tile(const lc_risk_t *risk, int64_t first, int64_t row_count,
                                 double *scores)
{
    return (lc_loss_tile_t){.row_count = row_count,
                            .output_count = risk->output_count,
                            .targets = risk->targets + first,
                            .weights = risk->weights + first,
                            .scores = scores,
                            .curvature = risk->curvature + first,
                            .stride = risk->view->rows,
                            .epsilon = risk->epsilon,
                            .multipliers = risk->multipliers ? risk->multipliers + first : nullptr,
                            .smoothing = risk->smoothing};
}

double lc_evaluate_loss_gradient(void *closure, int64_t first, int64_t count, double *scores)
{
    const lc_risk_t *risk = closure;
    const lc_loss_tile_t tile = lc_make_loss_tile(risk, first, count, scores);
    return risk->loss->evaluate(&tile);
}

double lc_evaluate_penalty(const lc_risk_t *risk, const lc_context_t *context, const double *w)
{
    const int64_t count = lc_count_weights(risk);
    return (risk->l1_weight > 0 ? risk->l1_weight * lc_asum(count, w) : 0) +
           (risk->l2_weight > 0 ? risk->l2_weight / 2 * lc_dot(context, count, w, w) : 0);
}

/* With q = sqrt(weight) p, a row's softmax Hessian is sum(q) diag(q) - q q'. */
static void subtract_coupling(const lc_risk_t *risk, int64_t first, int64_t count, double *scores)
{
    const int64_t rows = risk->view->rows;
    for (int64_t i = 0; i < count; i++) {
        const double *q = risk->curvature + first + i;
        double mass = 0, mean = 0;
        for (int64_t k = 0; k < risk->output_count; k++) {
            mass += q[k * rows];
            mean += q[k * rows] * scores[k * count + i];
        }
        for (int64_t k = 0; k < risk->output_count; k++)
            scores[k * count + i] = mass * scores[k * count + i] - mean;
    }
}

double lc_multiply_loss_hessian(void *closure, int64_t first, int64_t count, double *scores)
{
    const lc_risk_t *risk = closure;
    if (risk->loss->is_multiclass_coupled)
        subtract_coupling(risk, first, count, scores);
    for (int64_t k = 0; k < risk->output_count; k++) {
        const double *curvature = risk->curvature + k * risk->view->rows + first;
        for (int64_t i = 0; i < count; i++)
            scores[k * count + i] *= curvature[i];
    }
    return 0;
}

void lc_sum_curvature_rows(const lc_risk_t *risk, double *row_sums)
{
    const int64_t rows = risk->view->rows;
    LC_ZERO(row_sums, rows);
    for (int64_t k = 0; k < risk->output_count; k++)
        for (int64_t i = 0; i < rows; i++)
            row_sums[i] += risk->curvature[k * rows + i];
}

void lc_get_hessian_diagonal(const lc_risk_t *risk, const double *row_sums, int32_t output,
                             double *out)
{
    const int64_t rows = risk->view->rows;
    const double *curvature = risk->curvature + output * rows;
    if (!risk->loss->is_multiclass_coupled) {
        LC_COPY(out, curvature, rows);
        return;
    }
    for (int64_t i = 0; i < rows; i++)
        out[i] = curvature[i] * (row_sums[i] - curvature[i]);
}

void lc_init_intercepts(const lc_risk_t *risk, const lc_context_t *context, double *intercepts)
{
    LC_ZERO(intercepts, risk->output_count);
    if (!risk->has_intercept || !risk->loss->get_initial_intercept)
        return;
    for (int32_t k = 0; k < risk->output_count; k++) {
        double inside = DBL_MIN, outside = DBL_MIN;
#pragma omp simd reduction(+ : inside, outside)
        for (int64_t i = 0; i < risk->view->rows; i++) {
            const double weight = risk->weights[i];
            inside += lc_is_in_class(risk, i, k) ? weight : 0;
            outside += lc_is_in_class(risk, i, k) ? 0 : weight;
        }
        inside = lc_allreduce_sum(context, inside);
        outside = lc_allreduce_sum(context, outside);
        intercepts[k] = risk->loss->get_initial_intercept(inside, outside);
    }
    if (risk->loss->is_multiclass_coupled)
        lc_remove_mean(intercepts, risk->output_count);
}

/* Moves the offset from zero across the sorted weights, while the penalty falls. */
double lc_find_softmax_offset(const lc_risk_t *risk, const double *weights, const double *step)
{
    for (double offset = 0;;) {
        double sum = 0, sign_sum = 0, zero_count = 0, above = INFINITY, below = -INFINITY;
        for (int64_t k = 0; k < risk->output_count; k++) {
            const double weight = weights[k] + step[k];
            sum += weight - offset;
            sign_sum += (weight > offset) - (weight < offset);
            zero_count += weight == offset;
            above = weight > offset && weight < above ? weight : above;
            below = weight < offset && weight > below ? weight : below;
        }
        const double descent = risk->l1_weight * sign_sum + risk->l2_weight * sum;
        const double excess = fabs(descent) - risk->l1_weight * zero_count;
        const double breakpoint = descent > 0 ? above : below;
        const double distance_to_minimum = excess / (risk->l2_weight * risk->output_count);
        if (!(excess > 0) || descent * offset < 0 || isinf(breakpoint))
            return offset;
        if (distance_to_minimum < fabs(breakpoint - offset))
            return offset + copysign(distance_to_minimum, descent);
        offset = breakpoint;
    }
}

void lc_remove_mean(double *values, int64_t count)
{
    const double mean = lc_sum(count, values) / (double)count;
    for (int64_t k = 0; k < count; k++)
        values[k] -= mean;
}
