/* The random choice of landmarks. */
#pragma once

#include "train/kind.h"

/* Writes `count` rows of the job's sample, rising: at most as many as it has, and at least one for
 * each class. They are drawn by weight and without replacement, but each class gets one. In a fleet
 * they count through the ranks' samples. */
lc_status_t lc_landmarks_draw(const lc_job_t *job, int64_t count, int64_t *rows,
                              lc_error_t **error);
