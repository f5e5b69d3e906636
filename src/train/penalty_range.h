/* The penalties that are worth trying on given data, where an L1 penalty determines them.
 *
 * The null model has zero weights and the best intercepts. It is optimal exactly if no derivative
 * of its loss with respect to a weight exceeds the L1 weight in magnitude. */
#pragma once

#include "train/kind.h"

/* Each is the `compute_penalty_range` of a kind. All ranks must call it, and get the same result.
 */
lc_status_t lc_compute_logistic_range(const lc_job_t *job, lc_penalty_range_t *range,
                                      lc_error_t **error);
lc_status_t lc_compute_probit_range(const lc_job_t *job, lc_penalty_range_t *range,
                                    lc_error_t **error);
lc_status_t lc_compute_linear_svm_range(const lc_job_t *job, lc_penalty_range_t *range,
                                        lc_error_t **error);
lc_status_t lc_compute_elastic_net_range(const lc_job_t *job, lc_penalty_range_t *range,
                                         lc_error_t **error);

/* The value of elastic-net's alpha=auto. */
[[nodiscard]] lc_status_t lc_compute_default_alpha(const lc_job_t *job, double *alpha,
                                                   lc_error_t **error);
