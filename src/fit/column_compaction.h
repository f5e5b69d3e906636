/* Leaves the columns that no row uses out of a linear fit to sparse rows. */
#pragma once

#include "train/kind.h"

/* lc_solve_problems, on the used columns alone where that saves work. */
lc_status_t lc_solve_on_used_columns(lc_job_t *job, const lc_trainer_t *trainer,
                                     lc_error_t **error);
