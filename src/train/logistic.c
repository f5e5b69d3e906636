/* Logistic regression; and softmax regression for more than two classes that are fitted jointly. */
#include "train/linear/trainer.h"

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const bool is_joint = job->model->decision.scheme == LC_SCHEME_JOINT;
    lc_linear_config_t config = {.loss =
                                     lc_get_loss(is_joint ? LC_LOSS_SOFTMAX : LC_LOSS_LOGISTIC)};
    LC_TRY(lc_parse_penalty_options(&config, job->params, error));
    return lc_linear_begin(job, &config, error);
}

const lc_trainer_t lc_logistic_trainer = LC_LINEAR_TRAINER(begin);
