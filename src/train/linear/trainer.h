/* The trainer of every linear model that is a loss plus a penalty. A kind supplies only `begin`,
 * which sets the loss and the weights of a config and passes it to lc_linear_begin. */
#pragma once

#include "train/linear/config.h"

lc_status_t lc_linear_begin(lc_job_t *job, const lc_linear_config_t *config, lc_error_t **error);
lc_status_t lc_linear_prepare(lc_job_t *job, lc_error_t **error);
lc_status_t lc_linear_solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                            lc_solver_result_t *result, lc_error_t **error);

#define LC_LINEAR_TRAINER(begin_function)                                                          \
    {.block = LC_LINEAR_BLOCK,                                                                     \
     .begin = (begin_function),                                                                    \
     .prepare = lc_linear_prepare,                                                                 \
     .solve = lc_linear_solve,                                                                     \
     .finish = lc_linear_finish,                                                                   \
     .zeroes_unused_columns = true}
