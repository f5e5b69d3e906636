/* What the learners that can be continued share. */
#pragma once

#include "runtime/random.h"
#include "train/kind.h"

/* Starts the model's history, from that of the earlier model if there is one, and adds a batch. */
lc_status_t lc_history_begin(const lc_job_t *job, int64_t rows, double weight, lc_error_t **error);

/* A series of the model's, which starts as `initial_model`, or as zeros if that is nullptr. Failure
 * is left in the model's arena. */
lc_series_t lc_series_new(lc_model_t *model, int64_t count, const double *initial_model);

/* The most passes over the rows, by this option. `usual` is for a fit that continues no other. */
int64_t lc_pass_limit(const lc_job_t *job, lc_option_id_t option, int64_t usual);

/* A stream of random numbers that differs from batch to batch. */
lc_random_t lc_batch_random(const lc_job_t *job);

/* The batch's fraction of all the rows that the model has seen. */
double lc_get_batch_fraction(const lc_job_t *job);
