/* From a dataset to what a trainer is given: a decision rule, a transform and weighted rows. */
#pragma once

#include "train/kind.h"

lc_status_t lc_prepare_training_set(lc_job_t *job, lc_task_t task, lc_error_t **error);

/* The same for a look at the rows, with no fit. The job's model is an empty one. */
lc_status_t lc_preview_training_set(lc_job_t *job, lc_error_t **error);

/* The rule of task=auto: text, labels set by a program, and a file's integers if they have exactly
 * two distinct values, are classes. */
bool lc_are_class_labels(const lc_labels_t *labels);

/* Whether the dataset's labels are taken for classes. */
bool lc_classifies(const lc_params_t *params, const lc_dataset_t *dataset, lc_task_t task);

/* Refuses more classes than the limit, or so many that the labels look like amounts. */
lc_status_t lc_check_class_count(int32_t count, int64_t rows, lc_error_t **error);
