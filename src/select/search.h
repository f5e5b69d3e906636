/* Cross-validation over a grid of options. */
#pragma once

#include "meta/folds.h"

enum { LC_MAX_CELLS = 10000, LC_MAX_FOLDS = 1000 };

/* One setting of the options, and how it did. */
typedef struct lc_cell {
    lc_params_t params;
    double *scores; /* per fold */
    double mean, seconds;
    lc_stop_reason_t stop; /* the most severe of its folds' */
    lc_error_t *error;     /* of the first fold that failed, or nullptr */
} lc_cell_t;

typedef struct lc_grid {
    lc_cell_t *cells; /* from malloc */
    int32_t count;
} lc_grid_t;

struct lc_search {
    lc_params_t options; /* the search's own */
    lc_params_t base;    /* the model's, with the callbacks and whatever else they borrow */
    lc_grid_t grid;      /* empty until it is given or the search is run */
    lc_buffer_t given_folds;
    lc_arena_t arena;

    const char *metric; /* nullptr until the search has run */
    int32_t folds, best;
};

/* search.c */
lc_params_t lc_search_options(void);
lc_status_t lc_search_take_fold(lc_search_t *search, lc_fold_t fold, lc_error_t **error);

/* Scores every cell, and fits the best to all rows if there is a model to fill. */
lc_status_t lc_search_dataset(lc_search_t *search, const lc_dataset_t *dataset, lc_model_t *model,
                              lc_error_t **error);
void lc_search_release(lc_search_t *search);

/* grid.c. A grid is left as it was by a failure. An empty one is multiplied as if it held `base`.
 */
lc_status_t lc_grid_add(lc_grid_t *grid, const lc_params_t *params, lc_error_t **error);
lc_status_t lc_grid_multiply(lc_grid_t *grid, const lc_params_t *base, const char *name,
                             const char *const *values, int32_t count, lc_error_t **error);
void lc_grid_release(lc_grid_t *grid);

/* Where only some cells' kernels take an option, the others go without it, and so may merge. */
void lc_grid_prune(lc_grid_t *grid);

/* default_grid.c: fills an empty grid with values for the options that `base` leaves unset. */
lc_status_t lc_build_default_grid(lc_grid_t *grid, const lc_params_t *base,
                                  const lc_dataset_t *dataset, const lc_context_t *context,
                                  lc_error_t **error);

/* A geometric sequence for the path option of `params`, from the strongest penalty. The options
 * must have passed lc_check_path_options. */
[[nodiscard]] lc_status_t lc_build_default_path(double *values, int32_t count,
                                                const lc_params_t *params,
                                                const lc_dataset_t *dataset, lc_context_t context,
                                                lc_error_t **error);

/* trials.c: fits and scores each cell on each fold. A cell that fails keeps its error. */
typedef struct lc_cv_config {
    const lc_params_t *base;
    const lc_dataset_t *dataset;
    lc_folds_t folds;
    const char *metric;
    double seconds; /* for one cell */
} lc_cv_config_t;

lc_status_t lc_run_trials(const lc_cv_config_t *config, lc_grid_t grid, const lc_context_t *context,
                          lc_error_t **error);
