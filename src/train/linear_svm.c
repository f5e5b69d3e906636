/* The linear SVM, with the hinge or its square; and Crammer and Singer's multiclass SVM. */
#include "train/linear/trainer.h"

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    const bool is_joint = lc_params_is(params, LC_OPTION_HINGE_SCHEME, "joint");
    if (is_joint && lc_params_is(params, LC_OPTION_HINGE_LOSS, "squared_hinge"))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "multiclass=joint has the hinge loss, not squared_hinge");
    const bool has_hinge = is_joint || lc_params_is(params, LC_OPTION_HINGE_LOSS, "hinge");
    lc_linear_config_t config = {
        .loss = lc_get_loss(has_hinge ? LC_LOSS_HINGE : LC_LOSS_SQUARED_HINGE)};
    LC_TRY(lc_parse_penalty_options(&config, params, error));
    if (job->model->decision.scheme == LC_SCHEME_JOINT)
        config.loss = lc_get_loss(LC_LOSS_CRAMMER_SINGER);
    else if (is_joint) /* the two classes' weights are -w / 2 and w / 2 */
        config.l2_weight /= 2;
    return lc_linear_begin(job, &config, error);
}

const lc_trainer_t lc_linear_svm_trainer = LC_LINEAR_TRAINER(begin);
