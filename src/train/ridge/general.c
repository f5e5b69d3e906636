/* Linear ridge by the general solver of train/linear, which takes the constraint w >= 0 and systems
 * that are too ill-conditioned for the others. It sees a regression on the selected targets. */
#include "train/linear/trainer.h"
#include "train/ridge/primal.h"

static lc_status_t gather_targets(const lc_ridge_t *ridge, lc_training_set_t *sample,
                                  const lc_job_t *job, lc_error_t **error)
{
    double *targets = LC_NEW(ridge->arena, double, ridge->row_count * ridge->target_count);
    LC_TRY(lc_arena_check(ridge->arena, error));
    for (int64_t i = 0; i < ridge->row_count; i++)
        for (int32_t k = 0; k < ridge->target_count; k++)
            targets[i * ridge->target_count + k] = lc_ridge_get_target(
                job, ridge->all_targets->target_count, i, ridge->first_target + k);
    sample->targets = targets;
    return LC_OK;
}

/* `job` is that of the regression, whose model receives the weights. */
static lc_status_t solve_regression(lc_ridge_t *ridge, lc_job_t *job, lc_error_t **error)
{
    const lc_linear_config_t config = {.loss = lc_get_loss(LC_LOSS_SQUARED_ERROR),
                                       .loss_weight = 1,
                                       .l2_weight = 2 * ridge->alpha,
                                       .is_nonnegative =
                                           lc_params_is(job->params, LC_OPTION_POSITIVE, "true")};
    const lc_problem_t problem = {.sample = job->sample, .functions = ridge->target_count};
    LC_TRY(lc_linear_begin(job, &config, error));
    LC_TRY(lc_linear_prepare(job, error));
    return lc_linear_solve(job, &problem, ridge->context, &ridge->result, error);
}

lc_status_t lc_ridge_solve_general(lc_ridge_t *ridge, const lc_job_t *job,
                                   const lc_problem_t *problem, const lc_model_t *start,
                                   lc_error_t **error)
{
    const lc_design_t untransformed = {};
    const int64_t size = (job->model->columns + 1) * ridge->target_count;
    LC_TRY(lc_reserve_memory(ridge->context, 2.0 * (double)size * sizeof(double),
                             "the solver's weights", error));
    lc_model_t model = *job->model;
    model.arena = (lc_arena_t){};
    model.decision = (lc_decision_t){.scheme = LC_SCHEME_VALUES, .targets = ridge->target_count};
    lc_model_t selected_start = model;
    selected_start.linear.weights = LC_NEW(ridge->arena, double, size);
    LC_TRY(lc_arena_check(ridge->arena, error));
    if (start)
        lc_import_weights(&untransformed, problem, start, selected_start.linear.weights);

    lc_params_t params = *job->params;
    params.warm_start = start ? &selected_start : nullptr;
    lc_job_t regression = *job;
    regression.params = &params;
    regression.model = &model;
    regression.context = ridge->context;
    regression.arena = ridge->arena;
    /* The general solver's cache identifies a target by its index. */
    if (ridge->target_count < ridge->all_targets->target_count)
        regression.hints.cache = nullptr;
    LC_TRY(gather_targets(ridge, &regression.sample, job, error));
    const lc_status_t status = solve_regression(ridge, &regression, error);
    if (status == LC_OK)
        lc_export_weights(&untransformed, problem, model.linear.weights, job->model);
    lc_arena_release(&model.arena);
    return status;
}
