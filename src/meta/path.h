/* Regularisation paths: fits that differ only in the weight of the penalty. */
#pragma once

#include "fit/fit.h"

/* Carries a solution and the prepared data from one fit to the next. A zeroed one is at the start
 * of a path. */
typedef struct lc_path_walker {
    const lc_model_t *previous; /* the latest successful fit, which the caller must keep alive */
    lc_fit_cache_t cache;
} lc_path_walker_t;

/* Fits `model`, from the previous solution if lc_get_warm_path_option allows it. Every call must
 * have the same dataset, and the same options but for that one. */
[[nodiscard]] lc_status_t lc_path_walker_fit(lc_path_walker_t *walker, lc_model_t *model,
                                             lc_fit_input_t fit_input, lc_params_t params,
                                             lc_context_t context, lc_error_t **error);
void lc_path_walker_deinit(lc_path_walker_t *walker);

/* The option along which one solution can start the next fit. LC_OPTION_END if the kind has none,
 * or if the starting point would change the result. */
lc_option_id_t lc_get_warm_path_option(const lc_params_t *params);

/* Orders two values of a path option, with the stronger penalty first. */
int lc_compare_penalties(const lc_params_t *params, double a, double b);

/* Fails unless the options have a penalty for a path to vary, and the fit has a single worker. */
[[nodiscard]] lc_status_t lc_check_path_options(const lc_params_t *params, lc_error_t **error);

/* Fills `count` empty models, which after a failure only need destroying. */
[[nodiscard]] lc_status_t lc_fit_path(lc_model_t **models, const lc_dataset_t *dataset,
                                      const lc_params_t *params, const double *values,
                                      int32_t count, lc_error_t **error);
