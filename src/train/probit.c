/* Probit regression. */
#include "train/linear/trainer.h"

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    lc_linear_config_t config = {.loss = lc_get_loss(LC_LOSS_PROBIT)};
    LC_TRY(lc_parse_penalty_options(&config, job->params, error));
    return lc_linear_begin(job, &config, error);
}

const lc_trainer_t lc_probit_trainer = LC_LINEAR_TRAINER(begin);
