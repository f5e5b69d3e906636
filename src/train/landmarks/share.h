/* Landmarks in a fleet. */
#pragma once

#include "train/kind.h"

/* Replaces the job's sample by a copy that begins with all the `drawn` rows, whichever rank had
 * them, and goes on with this rank's others. Each rank has an equal share of a landmark's weight,
 * so the objective stays the same. `drawn` rises, and counts through the ranks' samples; it
 * receives the landmarks' rows in the ranks' datasets, counted likewise. */
lc_status_t lc_landmarks_share(lc_job_t *job, int64_t *drawn, int64_t count, lc_error_t **error);
