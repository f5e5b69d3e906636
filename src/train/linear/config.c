#include "train/linear/config.h"

#include "train/linear/solvers/sgd.h"
#include "train/online.h"

static constexpr double DEFAULT_MAX_ITERATIONS = 10000;
static constexpr double DEFAULT_BATCH_SIZE = 32;

/* A smooth objective gains digits quickly. For the others the tolerance is on the duality gap. */
static constexpr double DEFAULT_SMOOTH_TOLERANCE = 1e-6;
static constexpr double DEFAULT_NONSMOOTH_TOLERANCE = 1e-4;

lc_status_t lc_parse_penalty_options(lc_linear_config_t *config, const lc_params_t *params,
                                     lc_error_t **error)
{
    /* In the order of the option's choices. */
    enum { AUTO, L2, L1, ELASTIC_NET, NONE };
    const int penalty = lc_params_choice(params, LC_OPTION_PENALTY);
    const double implied_ratio = penalty == L1 ? 1 : penalty == ELASTIC_NET ? 0.5 : 0;
    const double l1_ratio = lc_params_number_or(params, LC_OPTION_L1_RATIO, implied_ratio);
    if (l1_ratio != implied_ratio && penalty != AUTO && penalty != ELASTIC_NET)
        return LC_FAIL(error, LC_ERROR_OPTION, "l1_ratio=%g contradicts penalty=%s", l1_ratio,
                       lc_params_text(params, LC_OPTION_PENALTY));
    const double c = lc_params_number(params, LC_OPTION_C);
    const bool is_regularized = c < INFINITY && penalty != NONE;
    config->loss_weight = is_regularized ? c : 1;
    config->l1_weight = is_regularized ? l1_ratio : 0;
    config->l2_weight = is_regularized ? 1 - l1_ratio : 0;
    return LC_OK;
}

static lc_status_t check_nonsmooth_loss(const lc_linear_config_t *config, const lc_params_t *params,
                                        lc_error_t **error)
{
    const char *name =
        config->loss->target_type == LC_TARGET_CLASS ? "hinge" : "epsilon_insensitive";
    if (config->l1_weight > 0 || config->l2_weight == 0)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "the %s loss needs penalty=l2 and a finite C; squared_%s takes any penalty",
                       name, name);
    if (lc_has_fixed_step(config))
        return LC_FAIL(error, LC_ERROR_OPTION, "solver=%s needs a smooth loss, such as squared_%s",
                       lc_params_text(params, LC_OPTION_SOLVER), name);
    return lc_params_check_applicable(
        params, LC_OPTION_PRECISION, config->precision == LC_PRECISION_F64,
        "to a smooth loss; the others are solved in double precision", error);
}

static lc_status_t check_solver_options(const lc_linear_config_t *config, const lc_params_t *params,
                                        lc_error_t **error)
{
    const bool is_sgd = config->solver == LC_SOLVER_SGD;
    if (lc_loss_is_smoothed(config->loss))
        LC_TRY(check_nonsmooth_loss(config, params, error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_SOLVER, config->l1_weight == 0,
                                      "without an L1 penalty", error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_LEARNING_RATE, lc_has_fixed_step(config),
                                      "with solver=gd or sgd", error));
    LC_TRY(
        lc_params_check_applicable(params, LC_OPTION_BATCH_SIZE, is_sgd, "with solver=sgd", error));
    return lc_params_check_applicable(params, LC_OPTION_CLASSES, is_sgd, "with solver=sgd", error);
}

static lc_status_t check_distributed_options(const lc_linear_config_t *config, lc_error_t **error)
{
    if (config->l1_weight > 0 || config->is_nonnegative || config->solver == LC_SOLVER_SGD)
        return LC_FAIL(
            error, LC_ERROR_OPTION,
            "across workers, neither an L1 penalty nor positive=true nor solver=sgd can be used");
    if (lc_loss_is_smoothed(config->loss))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "across workers, the loss must be smooth, such as the squared hinge");
    return LC_OK;
}

lc_status_t lc_parse_solver_options(lc_linear_config_t *config, const lc_job_t *job,
                                    lc_error_t **error)
{
    const lc_params_t *params = job->params;
    const lc_option_id_t max_iter = lc_params_find(params, "max_iter");
    config->has_intercept = lc_params_is(params, LC_OPTION_FIT_INTERCEPT, "true");
    config->solver = (lc_solver_option_t)lc_params_choice(params, LC_OPTION_SOLVER);
    config->precision = lc_get_precision_option(params);
    config->tolerance = lc_params_number_or(
        params, lc_params_find(params, "tol"),
        lc_loss_is_smoothed(config->loss) ? DEFAULT_NONSMOOTH_TOLERANCE : DEFAULT_SMOOTH_TOLERANCE);
    config->max_iterations =
        config->solver == LC_SOLVER_SGD
            ? lc_pass_limit(job, max_iter, LC_SGD_EPOCHS)
            : (int64_t)lc_params_number_or(params, max_iter, DEFAULT_MAX_ITERATIONS);
    config->learning_rate = lc_params_number(params, LC_OPTION_LEARNING_RATE);
    config->batch_size =
        (int64_t)lc_params_number_or(params, LC_OPTION_BATCH_SIZE, DEFAULT_BATCH_SIZE);
    config->seed = job->initial_model ? lc_batch_random(job).state
                                      : (uint64_t)lc_params_number(params, LC_OPTION_SEED);
    if (job->sample.view.global_shape.is_distributed)
        LC_TRY(check_distributed_options(config, error));
    return check_solver_options(config, params, error);
}
