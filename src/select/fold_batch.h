/* Folds that are worked on together, because the pairings of their rows fit in memory at once. */
#pragma once

#include "select/search.h"

typedef struct lc_fold_batch {
    int32_t first, count;
    const lc_params_t
        *measured;           /* a cell that the pairings are for, or nullptr if there are none */
    lc_pairings_t *pairings; /* per fold; without scaling, they all have the same */
    lc_arena_t arena;
} lc_fold_batch_t;

/* The batch that begins at a fold. It takes memory from the context, and its arena needs releasing
 * even after a failure. */
lc_status_t lc_fold_batch_init(lc_fold_batch_t *batch, const lc_cv_config_t *config, lc_grid_t grid,
                               int32_t first, lc_context_t *context, lc_error_t **error);

/* Those that serve a cell on a fold, or nullptr. */
const lc_pairings_t *lc_fold_batch_get_pairings(const lc_fold_batch_t *batch,
                                                const lc_params_t *cell, int32_t fold);
