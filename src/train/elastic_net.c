/* The lasso and the elastic net, which minimise
 *
 *     sum_i s_i (y_i - f(x_i))^2 / (2 sum_i s_i) + alpha (r |w|_1 + (1 - r) |w|^2 / 2). */
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "runtime/text.h"
#include "train/linear/trainer.h"
#include "train/penalty_range.h"

/* Replaces alpha=auto by its value in the model's options. */
static lc_status_t resolve_alpha(const lc_job_t *job, lc_error_t **error)
{
    if (!lc_params_is(job->params, LC_OPTION_ELASTIC_NET_ALPHA, "auto"))
        return LC_OK;
    double alpha = 0;
    LC_TRY(lc_compute_default_alpha(job, &alpha, error));
    char text[LC_NUMBER_SIZE];
    lc_format_real(text, alpha);
    return lc_params_assign(&job->model->params, "alpha", text, error);
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    LC_TRY(resolve_alpha(job, error));
    const double alpha = lc_model_get_option(job->model, "alpha");
    const double l1_ratio = lc_params_number(job->params, LC_OPTION_ELASTIC_NET_L1_RATIO);
    const double total_weight =
        lc_allreduce_sum(job->context, lc_sum(job->sample.view.rows, job->sample.weights));
    const lc_linear_config_t config = {.loss = lc_get_loss(LC_LOSS_SQUARED_ERROR),
                                       .loss_weight = 1 / (2 * total_weight),
                                       .l1_weight = alpha * l1_ratio,
                                       .l2_weight = alpha * (1 - l1_ratio),
                                       .is_nonnegative =
                                           lc_params_is(job->params, LC_OPTION_POSITIVE, "true")};
    return lc_linear_begin(job, &config, error);
}

const lc_trainer_t lc_elastic_net_trainer = LC_LINEAR_TRAINER(begin);
