/* Multiplying the target, C, epsilon and tol by one factor multiplies the solution of svr by that
 * factor. The defaults are therefore multiples of the target's scale: its weighted standard
 * deviation, rounded to a power of two. */
#include "train/svr_defaults.h"

#include "runtime/communicator.h"
#include "runtime/text.h"
#include "train/landmarks/landmarks.h"

static constexpr double RELATIVE_EPSILON = 0.125;

/* LIBSVM's tolerance. With an explicit C it is absolute, within these multiples of the scale. */
static constexpr double TOLERANCE = 1e-3;
static constexpr double MIN_RELATIVE_TOLERANCE = 1e-6;
static constexpr double MAX_RELATIVE_TOLERANCE = 4e-3;

/* Outliers must not set the scale of a loss that is robust to them. Sigma clipping estimates the
 * deviation of the inliers, and the scale is at most MAX_DEVIATION_RATIO times that. */
static constexpr double CLIP_SIGMAS = 3;
static constexpr int CLIP_ITERATIONS = 8;
static constexpr double MAX_DEVIATION_RATIO = 4;

/* These keep C within its range, and its square finite. */
static constexpr double MIN_SCALE = 0x1p-300;
static constexpr double MAX_SCALE = 0x1p480;

typedef struct target_moments {
    double mean;
    double deviation;
} target_moments_t;

/* The weighted moments of the targets within `radius` of `center`. The sums are relative to
 * `center`, so they are accurate if that is near the mean. */
static target_moments_t compute_moments(const lc_job_t *job, double center, double radius)
{
    const lc_training_set_t *sample = &job->sample;
    double sums[3] = {};
    for (int64_t i = 0; i < sample->view.rows; i++) {
        const double offset = sample->targets[i] - center;
        if (fabs(offset) <= radius) {
            sums[0] += sample->weights[i];
            sums[1] += sample->weights[i] * offset;
            sums[2] += sample->weights[i] * offset * offset;
        }
    }
    lc_allreduce_sum_array(job->context, sums, LC_COUNT(sums));
    const double shift = sums[1] / sums[0];
    return (target_moments_t){center + shift, sqrt(fmax(sums[2] / sums[0] - shift * shift, 0))};
}

/* False for a deviation that is only the rounding error of equal targets. */
static bool has_variance(target_moments_t moments)
{
    return moments.deviation > DBL_EPSILON * fabs(moments.mean);
}

static double compute_target_scale(const lc_job_t *job)
{
    const double mean = compute_moments(job, 0, INFINITY).mean;
    const target_moments_t all = compute_moments(job, mean, INFINITY);
    if (!has_variance(all))
        return 1;
    target_moments_t inliers = all;
    for (int i = 0; i < CLIP_ITERATIONS && has_variance(inliers); i++)
        inliers = compute_moments(job, inliers.mean, CLIP_SIGMAS * inliers.deviation);
    const double limit = has_variance(inliers) ? MAX_DEVIATION_RATIO * inliers.deviation : INFINITY;
    return fmin(fmax(exp2(round(log2(fmin(all.deviation, limit)))), MIN_SCALE), MAX_SCALE);
}

lc_svr_defaults_t lc_svr_compute_defaults(const lc_job_t *job)
{
    const double scale = compute_target_scale(job);
    const double epsilon = RELATIVE_EPSILON * scale;
    /* A squared loss, which landmarks have too, makes C and tol dimensionless. */
    if (lc_has_landmarks(job->params) ||
        lc_params_is(job->params, LC_OPTION_SVR_LOSS, "squared_epsilon_insensitive"))
        return (lc_svr_defaults_t){1, epsilon, TOLERANCE};
    if (lc_params_is(job->params, LC_OPTION_SVR_C, "auto"))
        return (lc_svr_defaults_t){scale, epsilon, TOLERANCE * scale};
    const double tolerance =
        fmin(fmax(TOLERANCE, MIN_RELATIVE_TOLERANCE * scale), MAX_RELATIVE_TOLERANCE * scale);
    return (lc_svr_defaults_t){scale, epsilon, tolerance};
}

static lc_status_t check_options(const lc_job_t *job, bool has_nu, lc_error_t **error)
{
    /* Models saved by 1.0.0 store this epsilon for nu-SVR, so it must be accepted. */
    static constexpr double STORED_EPSILON = 0.1;
    const bool is_stored = lc_params_number(job->params, LC_OPTION_EPSILON) == STORED_EPSILON;
    LC_TRY(lc_params_check_applicable(job->params, LC_OPTION_EPSILON, !has_nu || is_stored,
                                      "without nu", error));
    if (isinf(lc_params_number(job->params, LC_OPTION_SVR_C)))
        return LC_FAIL(error, LC_ERROR_OPTION, "%s needs a finite C", job->params->kind_name);
    if (job->model->decision.targets > 1)
        return LC_FAIL(error, LC_ERROR_DATA, "%s takes one target, not %d", job->params->kind_name,
                       job->model->decision.targets);
    return LC_OK;
}

static lc_status_t replace_auto(lc_params_t *params, lc_option_id_t id, double value,
                                lc_error_t **error)
{
    if (!lc_params_is(params, id, "auto"))
        return LC_OK;
    char text[LC_NUMBER_SIZE];
    lc_format_real(text, value);
    return lc_params_assign(params, lc_option(id)->name, text, error);
}

lc_status_t lc_svr_resolve_options(const lc_job_t *job, lc_error_t **error)
{
    const bool has_nu = !lc_params_is(job->params, LC_OPTION_NU, "none");
    LC_TRY(check_options(job, has_nu, error));
    const lc_svr_defaults_t defaults = lc_svr_compute_defaults(job);
    lc_params_t *params = &job->model->params;
    LC_TRY(replace_auto(params, LC_OPTION_SVR_C, defaults.c, error));
    if (lc_params_has(params, LC_OPTION_SVR_TOL))
        LC_TRY(replace_auto(params, LC_OPTION_SVR_TOL, defaults.tolerance, error));
    return has_nu ? LC_OK : replace_auto(params, LC_OPTION_EPSILON, defaults.epsilon, error);
}
