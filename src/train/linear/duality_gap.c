#include "train/linear/duality_gap.h"

#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/feasibility.h"

static constexpr int TILE_ROWS = 1024;
static constexpr double FLOPS_PER_CONJUGATE = 400;

typedef struct slope_exchange {
    lc_risk_t *risk;
    double *destination;
    const double *source;
} slope_exchange_t;

lc_status_t lc_certifier_init(lc_certifier_t *certifier, lc_risk_t *risk,
                              const lc_gradient_pass_t *pass, lc_context_t *context,
                              lc_arena_t *arena, lc_error_t **error)
{
    const int64_t correlation_count = pass ? lc_count_parameters(risk) : 0;
    const int64_t workspace_size =
        lc_max(lc_get_feasibility_workspace_size(risk), 2 * (int64_t)risk->output_count);
    LC_TRY(lc_reserve_memory(context, (double)(correlation_count + workspace_size) * sizeof(double),
                             "the duality gap", error));
    *certifier =
        (lc_certifier_t){risk, context, pass,
                         lc_arena_allocate_uninitialized(arena, correlation_count, sizeof(double)),
                         lc_arena_allocate_uninitialized(arena, workspace_size, sizeof(double))};
    return lc_arena_check(arena, error);
}

static double evaluate_tile(void *closure, int64_t first, int64_t count, double *scores)
{
    const slope_exchange_t *exchange = closure;
    const lc_risk_t *risk = exchange->risk;
    const lc_loss_tile_t tile = lc_make_loss_tile(risk, first, count, scores);
    if (lc_loss_is_smoothed(risk->loss) && risk->smoothing == 0)
        return risk->loss->evaluate_unsmoothed(&tile);
    const double loss = risk->loss->evaluate(&tile);
    for (int64_t k = 0; exchange->destination && k < risk->output_count; k++)
        LC_COPY(exchange->destination + k * tile.stride + first, scores + k * count, count);
    return loss;
}

double lc_evaluate_primal(const lc_certifier_t *certifier, const double *w, double *slopes)
{
    slope_exchange_t exchange = {.risk = certifier->risk};
    exchange.destination = slopes;
    return lc_run_gradient_pass(certifier->pass, w, evaluate_tile, &exchange, nullptr) +
           lc_evaluate_penalty(certifier->risk, certifier->context, w);
}

static double read_slopes(void *closure, int64_t first, int64_t count, double *slopes)
{
    const slope_exchange_t *exchange = closure;
    for (int64_t k = 0; k < exchange->risk->output_count; k++)
        LC_COPY(slopes + k * count, exchange->source + k * exchange->risk->view->rows + first,
                count);
    return 0;
}

void lc_correlate_slopes(const lc_certifier_t *certifier, const double *slopes)
{
    lc_run_gradient_pass(certifier->pass, nullptr, read_slopes,
                         &(slope_exchange_t){certifier->risk, .source = slopes},
                         certifier->correlations);
}

bool lc_make_dual_feasible(const lc_certifier_t *certifier, double *slopes)
{
    return lc_repair_slopes(certifier->risk, certifier->context, slopes, certifier->workspace);
}

typedef struct conjugate_sum {
    const lc_risk_t *risk;
    const double *slopes;
    int partition_count;
    double sums[LC_MAX_THREADS];
} conjugate_sum_t;

/* What smoothing adds to the conjugate. */
static double sum_smoothing_terms(const lc_loss_tile_t *tile, const double *slopes)
{
    double sum = 0;
    for (int64_t at = 0; at < tile->output_count * tile->stride; at += tile->stride)
        for (int64_t i = 0; i < tile->row_count; i++)
            sum += slopes[at + i] * (slopes[at + i] / fmax(2 * tile->weights[i], DBL_MIN) -
                                     tile->multipliers[at + i]);
    return tile->smoothing * sum;
}

static void sum_partition_conjugates(void *closure, int64_t partition, int)
{
    conjugate_sum_t *job = closure;
    const lc_risk_t *risk = job->risk;
    const int64_t end =
        lc_get_partition_offset(risk->view->rows, job->partition_count, partition + 1);
    double sum = 0;
    for (int64_t first = lc_get_partition_offset(risk->view->rows, job->partition_count, partition);
         first < end; first += TILE_ROWS) {
        const lc_loss_tile_t tile =
            lc_make_loss_tile(risk, first, lc_min(TILE_ROWS, end - first), nullptr);
        sum += risk->loss->evaluate_conjugate(&tile, job->slopes + first);
        if (risk->smoothing > 0)
            sum += sum_smoothing_terms(&tile, job->slopes + first);
    }
    job->sums[partition] = sum;
}

double lc_sum_loss_conjugates(const lc_certifier_t *certifier, const double *slopes)
{
    const lc_context_t *context = certifier->context;
    conjugate_sum_t job = {
        certifier->risk, slopes,
        .partition_count = lc_get_thread_count(
            context, FLOPS_PER_CONJUGATE * (double)lc_count_scores(certifier->risk))};
    lc_parallel_for(context, job.partition_count, job.partition_count, sum_partition_conjugates,
                    &job);
    return lc_allreduce_sum(context, lc_sum(job.partition_count, job.sums));
}

/* The rate at which a weight at zero could lower the loss. */
static double get_descent_rate(const lc_risk_t *risk, double correlation)
{
    return risk->is_nonnegative ? -correlation : fabs(correlation);
}

static double evaluate_penalty_conjugate(const lc_certifier_t *certifier)
{
    const lc_risk_t *risk = certifier->risk;
    const int64_t count = lc_count_weights(risk);
    const double root = sqrt(2 * risk->l2_weight), inverse_root = 1 / root;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t at = 0; at < count; at++) {
        const double excess =
            (get_descent_rate(risk, certifier->correlations[at]) - risk->l1_weight) * inverse_root;
        sum += excess <= 0 ? 0 : excess * excess;
    }
    return sum;
}

/* Scales each output's slopes until no correlation exceeds the L1 weight. */
static void scale_into_l1_ball(const lc_certifier_t *certifier, double *slopes)
{
    const lc_risk_t *risk = certifier->risk;
    const int64_t output_count = risk->output_count, row_count = risk->view->rows;
    double *max_rates = certifier->workspace;
    LC_ZERO(max_rates, output_count);
    for (int64_t at = 0; at < lc_count_weights(risk); at += output_count)
        for (int64_t k = 0; k < output_count; k++) {
            const double rate = get_descent_rate(risk, certifier->correlations[at + k]);
            max_rates[k] = rate > max_rates[k] ? rate : max_rates[k];
        }
    const double common_rate =
        risk->loss->is_multiclass_coupled ? lc_vector_max(output_count, max_rates) : 0;
    for (int64_t k = 0; k < output_count; k++)
        lc_set_scaled(certifier->context, row_count, slopes + k * row_count,
                      fmin(1, risk->l1_weight / fmax(max_rates[k], common_rate)),
                      slopes + k * row_count);
}

double lc_evaluate_correlated_dual(const lc_certifier_t *certifier, double *slopes)
{
    const lc_risk_t *risk = certifier->risk;
    double bound = -INFINITY;
    if (!lc_simd()->all_finite(certifier->correlations, LC_F64, lc_count_weights(risk)))
        return bound;
    if (risk->l2_weight > 0)
        bound = -lc_sum_loss_conjugates(certifier, slopes) - evaluate_penalty_conjugate(certifier);
    if (risk->l1_weight > 0) {
        scale_into_l1_ball(certifier, slopes);
        bound = fmax(bound, -lc_sum_loss_conjugates(certifier, slopes));
    }
    return bound;
}

double lc_evaluate_dual(const lc_certifier_t *certifier, double *slopes)
{
    const bool is_feasible = lc_make_dual_feasible(certifier, slopes);
    lc_correlate_slopes(certifier, slopes);
    return is_feasible ? lc_evaluate_correlated_dual(certifier, slopes) : -INFINITY;
}

/* Under a pure L1 penalty, for the coupled outputs that begin at `first_output`. */
static double predict_l1_gap(const lc_risk_t *risk, const double *column_means, const double *w,
                             const double *gradient, int64_t first_output)
{
    const double *intercept_gradient = gradient + lc_count_weights(risk);
    const int64_t end_output = first_output + lc_count_coupled_outputs(risk);
    double max_rate = risk->l1_weight, norm = 0, product = 0;
    for (int64_t j = 0; j < risk->view->columns; j++)
        for (int64_t k = first_output; k < end_output; k++) {
            const int64_t at = j * risk->output_count + k;
            const double slope = gradient[at] - column_means[j] * intercept_gradient[k];
            max_rate = fabs(slope) > max_rate ? fabs(slope) : max_rate;
            norm += fabs(w[at]);
            product += slope * w[at];
        }
    return risk->l1_weight * (norm + product / max_rate);
}

/* The gradient of centred columns stands for that of slopes which add up to zero. */
double lc_predict_duality_gap(const lc_risk_t *risk, const double *column_means, const double *w,
                              const double *gradient)
{
    double sum = 0;
    if (risk->l2_weight == 0) {
        for (int64_t k = 0; k < risk->output_count; k += lc_count_coupled_outputs(risk))
            sum += predict_l1_gap(risk, column_means, w, gradient, k);
        return sum;
    }
    const double *intercept_gradient = gradient + lc_count_weights(risk);
    for (int64_t j = 0, at = 0; j < risk->view->columns; j++)
        for (int64_t k = 0; k < risk->output_count; k++, at++) {
            const double slope = gradient[at] - column_means[j] * intercept_gradient[k];
            const double violation = w[at] == 0 ? fabs(slope) - risk->l1_weight
                                                : fabs(slope + copysign(risk->l1_weight, w[at]));
            sum += violation > 0 ? violation * violation : 0;
        }
    return sum / (2 * risk->l2_weight);
}
