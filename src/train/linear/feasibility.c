#include "train/linear/feasibility.h"

#include "linalg/cholesky.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"

static constexpr int MAX_BALANCING_STEPS = 30;

/* Relative to the total flow, an imbalance below this is the rounding error of the sums. */
static constexpr double MAX_IMBALANCE = 1e-13;

/* Makes a graph Laplacian positive definite. */
static constexpr double LAPLACIAN_DAMPING = 1e-10;

int64_t lc_get_feasibility_workspace_size(const lc_risk_t *risk)
{
    const int64_t class_count = lc_count_coupled_outputs(risk);
    return risk->has_intercept ? (3 * class_count + 1) * class_count : 0;
}

/* Clips one output's slopes, then scales down those of the sign whose sum is larger. */
static void repair_output(const lc_risk_t *risk, const lc_context_t *context, int64_t output,
                          double *slopes)
{
    const int64_t row_count = risk->view->rows;
    const bool is_real = risk->loss->target_type == LC_TARGET_REAL;
    const double max_slope = fmin(risk->loss->max_slope, DBL_MAX);
    double positive_sum = 0, negative_sum = 0;
#pragma omp simd reduction(+ : positive_sum, negative_sum)
    for (int64_t i = 0; i < row_count; i++) {
        const bool is_in_class = lc_is_in_class(risk, i, output);
        const double limit = max_slope * risk->weights[i];
        const double lower = (is_real | is_in_class) ? -limit : 0;
        const double upper = (is_real | !is_in_class) ? limit : 0;
        const double raised = slopes[i] > lower ? slopes[i] : lower;
        const double slope = slopes[i] = raised < upper ? raised : upper;
        positive_sum += slope > 0 ? slope : 0;
        negative_sum += slope < 0 ? -slope : 0;
    }
    if (!risk->has_intercept)
        return;
    double sums[] = {positive_sum, negative_sum};
    lc_allreduce_sum_array(context, sums, LC_COUNT(sums));
    const double positive_scale = sums[0] > sums[1] ? sums[1] / sums[0] : 1;
    const double negative_scale = sums[1] > sums[0] ? sums[0] / sums[1] : 1;
    for (int64_t i = 0; i < row_count; i++)
        slopes[i] *= slopes[i] > 0 ? positive_scale : negative_scale;
}

/* Under a coupled loss, a row's slopes for the incorrect classes are not negative and add up to at
 * most its weight, and that of its true class is minus their sum. This multiplies the former by
 * factors[true class][class], if given, and returns the largest ratio of a sum to its weight. */
static double complete_rows(const lc_risk_t *risk, const double *factors, double *slopes)
{
    const int64_t row_count = risk->view->rows, class_count = risk->output_count;
    double max_ratio = 1;
    for (int64_t i = 0; i < row_count; i++) {
        const int64_t true_class = (int64_t)risk->targets[i];
        double *row = slopes + i, sum = row[true_class * row_count] = 0;
        for (int64_t k = 0; k < class_count; k++) {
            const double slope = row[k * row_count] > 0 ? row[k * row_count] : 0;
            sum += row[k * row_count] =
                factors ? slope * factors[true_class * class_count + k] : slope;
        }
        row[true_class * row_count] = -sum;
        if (sum > max_ratio * risk->weights[i] && factors)
            max_ratio = sum / risk->weights[i];
        for (int64_t k = 0; sum > risk->weights[i] && !factors && k < class_count; k++)
            row[k * row_count] *= risk->weights[i] / sum;
    }
    return max_ratio;
}

/* flows[y][k] is the sum of the slopes for class k in the rows of class y. */
static void sum_flows(const lc_risk_t *risk, const lc_context_t *context, const double *slopes,
                      double *flows)
{
    const int64_t row_count = risk->view->rows, class_count = risk->output_count;
    LC_ZERO(flows, class_count * class_count);
    for (int64_t k = 0; k < class_count; k++) {
        for (int64_t i = 0; i < row_count; i++)
            flows[(int64_t)risk->targets[i] * class_count + k] += slopes[k * row_count + i];
        flows[k * class_count + k] = 0;
    }
    lc_allreduce_sum_array(context, flows, class_count * class_count);
}

/* Writes the Laplacian of the flows and each class's outflow minus its inflow. Returns whether
 * those are all zero. */
static bool measure_imbalance(const double *flows, int64_t class_count, double *laplacian,
                              double *imbalances)
{
    for (int64_t y = 0; y < class_count; y++) {
        double degree = 0;
        imbalances[y] = 0;
        for (int64_t k = 0; k < class_count; k++) {
            const double outflow = flows[y * class_count + k], inflow = flows[k * class_count + y];
            laplacian[y * class_count + k] = -(outflow + inflow);
            degree += outflow + inflow;
            imbalances[y] += outflow - inflow;
        }
        laplacian[y * class_count + y] = degree * (1 + LAPLACIAN_DAMPING) + DBL_MIN / DBL_EPSILON;
    }
    return lc_asum(class_count, imbalances) <=
           MAX_IMBALANCE * lc_sum(class_count * class_count, flows);
}

/* The outputs' slopes add up to zero if each class's inflow equals its outflow. Each step
 * multiplies flows[y][k] by 1 + u_k - u_y, for the potentials u that achieve this. */
static bool balance_flows(const lc_context_t *context, int64_t class_count, double *flows,
                          double *laplacian, double *potentials)
{
    lc_context_t untimed_context = *context;
    untimed_context.deadline = INFINITY;
    for (int step = 0; step < MAX_BALANCING_STEPS; step++) {
        if (measure_imbalance(flows, class_count, laplacian, potentials))
            return true;
        if (!lc_cholesky_factor(&untimed_context, laplacian, class_count))
            return false;
        lc_cholesky_solve(laplacian, class_count, potentials);
        for (int64_t y = 0; y < class_count; y++)
            for (int64_t k = 0; k < class_count; k++)
                flows[y * class_count + k] *= fmax(0, 1 + (potentials[k] - potentials[y]));
    }
    return false;
}

static bool repair_coupled_outputs(const lc_risk_t *risk, const lc_context_t *context,
                                   double *slopes, double *workspace)
{
    complete_rows(risk, nullptr, slopes);
    if (!risk->has_intercept)
        return true;
    const int64_t size = (int64_t)risk->output_count * risk->output_count;
    double *factors = workspace, *flows = factors + size, *laplacian = flows + size;
    sum_flows(risk, context, slopes, flows);
    LC_COPY(factors, flows, size);
    if (lc_allreduce_or(context, !balance_flows(context, risk->output_count, factors, laplacian,
                                                laplacian + size)))
        return false;
    for (int64_t at = 0; at < size; at++)
        factors[at] = flows[at] > 0 ? factors[at] / flows[at] : 0;
    const double max_ratio = lc_allreduce_max(context, complete_rows(risk, factors, slopes));
    if (max_ratio > 1)
        lc_set_scaled(context, lc_count_scores(risk), slopes, 1 / max_ratio, slopes);
    return true;
}

bool lc_repair_slopes(const lc_risk_t *risk, const lc_context_t *context, double *slopes,
                      double *workspace)
{
    if (risk->loss->is_multiclass_coupled)
        return repair_coupled_outputs(risk, context, slopes, workspace);
    for (int64_t k = 0; k < risk->output_count; k++)
        repair_output(risk, context, k, slopes + k * risk->view->rows);
    return true;
}
