/* Linear support vector regression, with the epsilon-insensitive loss or its square. */
#include "train/linear/trainer.h"
#include "train/svr_defaults.h"

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    LC_TRY(lc_svr_resolve_options(job, error));
    const bool is_squared =
        lc_params_is(job->params, LC_OPTION_SVR_LOSS, "squared_epsilon_insensitive");
    const lc_linear_config_t config = {.loss = lc_get_loss(is_squared
                                                               ? LC_LOSS_SQUARED_EPSILON_INSENSITIVE
                                                               : LC_LOSS_EPSILON_INSENSITIVE),
                                       .loss_weight = lc_model_get_option(job->model, "C"),
                                       .l2_weight = 1,
                                       .epsilon = lc_model_get_option(job->model, "epsilon")};
    return lc_linear_begin(job, &config, error);
}

const lc_trainer_t lc_linear_svr_trainer = LC_LINEAR_TRAINER(begin);
