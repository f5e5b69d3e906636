#include "train/penalty_range.h"

#include "linalg/gradient_pass.h"
#include "linalg/moments.h"
#include "runtime/communicator.h"
#include "train/linear/config.h"

/* The weakest penalty of a range, and alpha=auto, as fractions of the one that zeroes the model. */
static constexpr double WEAKEST_FRACTION = 1e-3;
static constexpr double DEFAULT_ALPHA_FRACTION = 1e-2;

/* The strongest penalty exceeds the threshold by this factor, so that rounding leaves no weight. */
static constexpr double THRESHOLD_MARGIN = 1 + 1e-10;

/* No L2 penalty zeroes the weights. A range without L1 starts at this multiple of the curvature. */
static constexpr double STRONGEST_L2_RATIO = 100;

/* Every loss of a classifier is flat beyond this score. */
static constexpr double MAX_INTERCEPT = 64;
static constexpr int BISECTION_STEPS = 64;

/* The largest derivative at the null model, over the outputs that have been added. */
typedef struct null_gradient {
    const lc_job_t *job;
    bool has_intercept;
    bool is_nonnegative; /* a derivative counts only if its weight would become positive */
    lc_context_t context;
    lc_view_t view;
    lc_gradient_pass_t pass;
    double *slopes;   /* of the weighted loss of each row, for the output being added */
    double *gradient; /* columns + 1 */
    double norm;
    lc_arena_t arena;
} null_gradient_t;

/* A value for the positive rows of an output, and one for the negative rows. */
typedef struct by_sign {
    double positive;
    double negative;
} by_sign_t;

static lc_status_t init_gradient(null_gradient_t *gradient, const lc_job_t *job, lc_error_t **error)
{
    *gradient = (null_gradient_t){
        .job = job,
        .has_intercept = lc_params_is(job->params, LC_OPTION_FIT_INTERCEPT, "true"),
        .is_nonnegative = lc_params_is(job->params, LC_OPTION_POSITIVE, "true"),
        .context = *job->context,
        .view = job->sample.view};
    lc_view_t *view = &gradient->view;
    if (view->form == LC_FORM_F32 || lc_view_shifts(view))
        view->form = LC_FORM_F64;
    LC_TRY(lc_reserve_memory(&gradient->context,
                             (double)(view->rows + view->columns) * sizeof(double),
                             "the gradient of these rows", error));
    gradient->slopes = LC_NEW(&gradient->arena, double, view->rows);
    gradient->gradient = LC_NEW(&gradient->arena, double, view->columns + 1);
    LC_TRY(lc_arena_check(&gradient->arena, error));
    return lc_gradient_pass_init(&gradient->pass, view, 1, &gradient->context, &gradient->arena,
                                 error);
}

static void deinit_gradient(null_gradient_t *gradient)
{
    lc_arena_release(&gradient->arena);
}

/* Adds the output whose derivatives are in `slopes`. */
static lc_status_t add_output(null_gradient_t *gradient, lc_error_t **error)
{
    lc_multiply_transposed(&gradient->pass, gradient->slopes, gradient->gradient);
    LC_TRY(lc_check_cancellation(&gradient->context, error));
    for (int64_t j = 0; j < gradient->view.columns; j++) {
        const double derivative = gradient->gradient[j];
        if (!isfinite(derivative))
            return LC_FAIL(error, LC_ERROR_RANGE,
                           "the gradient of column %" PRId64 " overflows; scale the data down", j);
        gradient->norm =
            fmax(gradient->norm, gradient->is_nonnegative ? -derivative : fabs(derivative));
    }
    return LC_OK;
}

static by_sign_t compute_slopes(const lc_loss_t *loss, double score)
{
    static const double targets[] = {1, 0};
    static const double weights[] = {1, 1};
    double scores[] = {score, score};
    double curvature[2];
    loss->evaluate(&(lc_loss_tile_t){.row_count = 2,
                                     .output_count = 1,
                                     .targets = targets,
                                     .weights = weights,
                                     .scores = scores,
                                     .curvature = curvature,
                                     .stride = 2});
    return (by_sign_t){scores[0], scores[1]};
}

/* The constant score with the least loss on rows of these total weights. */
static double find_best_intercept(const lc_loss_t *loss, by_sign_t weights)
{
    double low = -MAX_INTERCEPT;
    double high = MAX_INTERCEPT;
    for (int step = 0; step < BISECTION_STEPS; step++) {
        const double middle = (low + high) / 2;
        const by_sign_t slopes = compute_slopes(loss, middle);
        if (weights.positive * slopes.positive + weights.negative * slopes.negative > 0)
            high = middle;
        else
            low = middle;
    }
    return (low + high) / 2;
}

/* Adds the output for the class `positive`, against the class `negative` or for -1 the others. */
static lc_status_t add_class_output(null_gradient_t *gradient, const lc_loss_t *loss,
                                    int32_t positive, int32_t negative, lc_error_t **error)
{
    const lc_training_set_t *sample = &gradient->job->sample;
    const lc_decision_t *decision = &gradient->job->model->decision;
    double totals[2] = {};
    for (int64_t i = 0; i < sample->view.rows; i++) {
        const bool is_positive = sample->targets[i] == positive;
        const bool is_member = is_positive || negative < 0 || sample->targets[i] == negative;
        gradient->slopes[i] = is_member ? sample->weights[i] : 0;
        totals[!is_positive] += gradient->slopes[i];
    }
    lc_allreduce_sum_array(&gradient->context, totals, LC_COUNT(totals));
    /* A softmax output has the slopes of a logistic one at the log-odds of its class. */
    const double zero_score =
        decision->scheme == LC_SCHEME_JOINT ? -log(decision->trained_count - 1) : 0;
    const by_sign_t slopes = compute_slopes(
        loss, gradient->has_intercept ? find_best_intercept(loss, (by_sign_t){totals[0], totals[1]})
                                      : zero_score);
    for (int64_t i = 0; i < sample->view.rows; i++)
        gradient->slopes[i] *= sample->targets[i] == positive ? slopes.positive : slopes.negative;
    return add_output(gradient, error);
}

static lc_status_t add_class_outputs(null_gradient_t *gradient, const lc_loss_t *loss,
                                     lc_error_t **error)
{
    const lc_decision_t *decision = &gradient->job->model->decision;
    const bool is_pairwise =
        decision->scheme == LC_SCHEME_OVO || decision->scheme == LC_SCHEME_BINARY;
    for (int32_t positive = 0; positive < decision->trained_count; positive++)
        for (int32_t negative = is_pairwise ? 0 : -1; negative < (is_pairwise ? positive : 0);
             negative++)
            LC_TRY(add_class_output(gradient, loss, positive, negative, error));
    return LC_OK;
}

static double clamp_value(double value)
{
    return fmin(fmax(value, 1e-100), 1e100);
}

static lc_status_t compute_c_range(const lc_job_t *job, lc_loss_id_t loss,
                                   lc_penalty_range_t *range, lc_error_t **error)
{
    /* The range does not depend on the value of C, which may be infinite. */
    lc_params_t params = *job->params;
    params.values[LC_OPTION_C] = nullptr;
    lc_linear_config_t config = {};
    LC_TRY(lc_parse_penalty_options(&config, &params, error));
    *range = (lc_penalty_range_t){};
    if (config.l1_weight == 0)
        return LC_OK;
    [[gnu::cleanup(deinit_gradient)]] null_gradient_t gradient = {};
    LC_TRY(init_gradient(&gradient, job, error));
    LC_TRY(add_class_outputs(&gradient, lc_get_loss(loss), error));
    if (gradient.norm > 0) {
        const double c = config.l1_weight / (THRESHOLD_MARGIN * gradient.norm);
        *range = (lc_penalty_range_t){clamp_value(c), clamp_value(c / WEAKEST_FRACTION)};
    }
    return LC_OK;
}

lc_status_t lc_compute_logistic_range(const lc_job_t *job, lc_penalty_range_t *range,
                                      lc_error_t **error)
{
    return compute_c_range(job, LC_LOSS_LOGISTIC, range, error);
}

lc_status_t lc_compute_probit_range(const lc_job_t *job, lc_penalty_range_t *range,
                                    lc_error_t **error)
{
    return compute_c_range(job, LC_LOSS_PROBIT, range, error);
}

lc_status_t lc_compute_linear_svm_range(const lc_job_t *job, lc_penalty_range_t *range,
                                        lc_error_t **error)
{
    return compute_c_range(job, LC_LOSS_SQUARED_HINGE, range, error);
}

/* Adds the output for one target, whose loss is half the mean squared error. */
static lc_status_t add_target_output(null_gradient_t *gradient, int32_t target, lc_error_t **error)
{
    const lc_training_set_t *sample = &gradient->job->sample;
    const int64_t stride = gradient->job->model->decision.targets;
    const double *targets = sample->targets + target;
    double sums[2] = {};
    for (int64_t i = 0; i < sample->view.rows; i++) {
        sums[0] += sample->weights[i];
        sums[1] += sample->weights[i] * targets[i * stride];
    }
    lc_allreduce_sum_array(&gradient->context, sums, LC_COUNT(sums));
    const double intercept = gradient->has_intercept ? sums[1] / sums[0] : 0;
    for (int64_t i = 0; i < sample->view.rows; i++)
        gradient->slopes[i] = sample->weights[i] / sums[0] * (intercept - targets[i * stride]);
    return add_output(gradient, error);
}

/* The largest second derivative of that loss with respect to a weight. */
static lc_status_t compute_max_curvature(null_gradient_t *gradient, double *curvature,
                                         lc_error_t **error)
{
    lc_moments_t moments;
    LC_TRY(lc_moments_init(&moments, &gradient->view, &gradient->context, &gradient->arena, error));
    lc_moments_measure(&moments, gradient->job->sample.weights);
    LC_TRY(lc_check_cancellation(&gradient->context, error));
    LC_TRY(lc_moments_check(&moments, error));
    *curvature = 0;
    for (int64_t j = 0; j < gradient->view.columns; j++) {
        const double mean = gradient->has_intercept ? 0 : moments.mean[j];
        *curvature = fmax(*curvature, moments.variance[j] + mean * mean);
    }
    return LC_OK;
}

/* Sets the alpha at which a range starts, and the one that weaker penalties are fractions of.
 *
 * The two are the same for the lasso. The L2 term does not grow with the target as the threshold
 * does, so `reference` is at most the alpha at which that term equals the curvature of the loss.
 * Otherwise a target in small units would have its weights shrunk to nearly zero. */
static lc_status_t measure_alphas(const lc_job_t *job, double *strongest, double *reference,
                                  lc_error_t **error)
{
    const double l1_ratio = lc_params_number(job->params, LC_OPTION_ELASTIC_NET_L1_RATIO);
    [[gnu::cleanup(deinit_gradient)]] null_gradient_t gradient = {};
    LC_TRY(init_gradient(&gradient, job, error));
    for (int32_t k = 0; l1_ratio > 0 && k < job->model->decision.targets; k++)
        LC_TRY(add_target_output(&gradient, k, error));
    double curvature = INFINITY;
    if (l1_ratio < 1)
        LC_TRY(compute_max_curvature(&gradient, &curvature, error));
    *strongest =
        l1_ratio > 0 ? THRESHOLD_MARGIN * gradient.norm / l1_ratio : STRONGEST_L2_RATIO * curvature;
    *reference = fmin(*strongest, curvature / (1 - l1_ratio));
    if (*reference == 0) /* the weights are zero with any alpha */
        *strongest = *reference = 1;
    return LC_OK;
}

lc_status_t lc_compute_elastic_net_range(const lc_job_t *job, lc_penalty_range_t *range,
                                         lc_error_t **error)
{
    double strongest = 0;
    double reference = 0;
    LC_TRY(measure_alphas(job, &strongest, &reference, error));
    *range =
        (lc_penalty_range_t){clamp_value(strongest), clamp_value(WEAKEST_FRACTION * reference)};
    return LC_OK;
}

lc_status_t lc_compute_default_alpha(const lc_job_t *job, double *alpha, lc_error_t **error)
{
    double strongest = 0;
    double reference = 0;
    LC_TRY(measure_alphas(job, &strongest, &reference, error));
    *alpha = clamp_value(DEFAULT_ALPHA_FRACTION * reference);
    return LC_OK;
}
