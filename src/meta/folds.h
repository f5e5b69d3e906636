/* Folds for cross-validation, as lists of rows. No fold copies the data. */
#pragma once

#include "model/predict.h"

typedef struct lc_fold {
    lc_rows_t held_out;
    lc_rows_t training; /* with no list, every row that is not held out */
} lc_fold_t;

typedef struct lc_folds {
    lc_fold_t *each;
    int32_t count;
} lc_folds_t;

/* Assigns the rows of positive weight to `requested_count` folds, or to as many as can each get
 * some. A group or a sequence stays together. If `stratified`, each class is divided as evenly as
 * that allows. */
lc_status_t lc_assign_folds(lc_folds_t *folds, const lc_dataset_t *dataset, int32_t requested_count,
                            bool stratified, uint64_t seed, lc_arena_t *arena, lc_error_t **error);

/* A dataset that shares everything with `whole`, and must not be destroyed, in which only the
 * fold's training rows have weight. A model that is fitted to it has the same classes and row
 * numbers as one of the whole. Predict the held-out rows from its matrix too: a table's missing
 * cells are filled there as training alone would fill them. */
lc_status_t lc_build_training_fold(lc_dataset_t *training, const lc_dataset_t *whole,
                                   const lc_fold_t *fold, lc_arena_t *arena, lc_error_t **error);
