/* What the ranks of a shared fit settle before it starts: the options, the columns and the classes.
 */
#pragma once

#include "train/kind.h"

/* Gives the job's model the columns of all ranks, and replaces its dataset by one with their
 * classes. Refuses what cannot be fitted this way. */
lc_status_t lc_synchronize_metadata(lc_job_t *job, const lc_kind_t *kind, lc_error_t **error);
