/* The options of a linear model, parsed once. The model minimises
 *
 *     loss_weight sum_i s_i loss(y_i, w x_i + b) + l2_weight / 2 |w|^2 + l1_weight |w|_1. */
#pragma once

#include "loss/loss.h"
#include "train/linear/design.h"

/* In the order of the option's choices. */
typedef enum lc_solver_option {
    LC_SOLVER_AUTO,
    LC_SOLVER_NEWTON,
    LC_SOLVER_LBFGS,
    LC_SOLVER_GD,
    LC_SOLVER_SGD
} lc_solver_option_t;

typedef struct lc_linear_config {
    const lc_loss_t *loss;
    double loss_weight, l1_weight, l2_weight;
    double epsilon;      /* of an epsilon-insensitive loss */
    bool is_nonnegative; /* the weights are constrained to w >= 0 */

    /* Set by lc_parse_solver_options. */
    bool has_intercept;
    lc_solver_option_t solver;
    lc_precision_t precision;
    double tolerance;
    int64_t max_iterations;
    double learning_rate; /* NaN to derive it from the data */
    int64_t batch_size;
    uint64_t seed;
} lc_linear_config_t;

static inline bool lc_has_fixed_step(const lc_linear_config_t *config)
{
    return config->solver == LC_SOLVER_GD || config->solver == LC_SOLVER_SGD;
}

/* Sets the three weights from the options C, penalty and l1_ratio. */
lc_status_t lc_parse_penalty_options(lc_linear_config_t *config, const lc_params_t *params,
                                     lc_error_t **error);

/* Completes a config whose loss and weights are set, and rejects what no algorithm supports. */
lc_status_t lc_parse_solver_options(lc_linear_config_t *config, const lc_job_t *job,
                                    lc_error_t **error);
