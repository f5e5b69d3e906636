/* Splits a job into the class problems of its scheme, for any trainer of two classes. */
#pragma once

#include "train/kind.h"

/* Solves them all, side by side if there are many, and sums their outcomes in the model. */
lc_status_t lc_solve_problems(lc_job_t *job, const lc_trainer_t *trainer, lc_error_t **error);
