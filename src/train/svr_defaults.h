/* The defaults of svr that depend on the units of the target. */
#pragma once

#include "train/kind.h"

/* The default values of svr's options. The default grid takes multiples of them. */
typedef struct lc_svr_defaults {
    double c;
    double epsilon;
    double tolerance;
} lc_svr_defaults_t;

/* Computes them from the job's single target. All ranks must call it, and get the same result. */
lc_svr_defaults_t lc_svr_compute_defaults(const lc_job_t *job);

/* Checks the options and the target count, and replaces `auto` in C, epsilon and tol by numbers in
 * job->model->params, where the trainers read them. */
[[nodiscard]] lc_status_t lc_svr_resolve_options(const lc_job_t *job, lc_error_t **error);
