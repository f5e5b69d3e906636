/* A run's threads at work on one Gram matrix, each with its own edges and tile. */
#pragma once

#include "kernel/tile.h"

typedef struct lc_hand {
    lc_edge_t side, top;
    void *tile;
} lc_hand_t;

typedef struct lc_crew {
    const lc_gram_t *gram;
    const lc_context_t *context;
    int64_t height, width; /* of a tile */
    double cost;           /* of one value */
    int count;
    lc_hand_t *hands;
    int32_t *sequence; /* 0, 1, 2, ...: the lines of a tile */
    double *direction; /* for the linear kernel, one weight per column */
    atomic_bool failed;
} lc_crew_t;

/* For blocks of at most `rows` rows each way. Takes memory from the run. */
lc_status_t lc_crew_init(lc_crew_t *crew, const lc_gram_t *gram, int64_t rows,
                         lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

/* Fails if a callback did, or if the run was cancelled. */
lc_status_t lc_crew_check(const lc_crew_t *crew, lc_error_t **error);

/* Where values go: that of side row i and top row j is at lines[i] x stride + j, or without `lines`
 * at i x stride + j. They have the kernel's precision. */
typedef struct lc_store {
    void *values;
    int64_t stride;
    const int32_t *lines;
} lc_store_t;

/* The block of `side` against `top`. If `store` is set it is kept there. If `weights` is set, one
 * for each side row, their products with it are added to `sums`, one for each top row. With
 * `lower`, most of the values above the diagonal are left out. */
typedef struct lc_block_job {
    lc_pick_t side, top;
    lc_store_t store;
    const double *weights;
    double *sums;
    bool lower;
} lc_block_job_t;

/* On all threads; and on one worker's. */
void lc_crew_run(lc_crew_t *crew, const lc_block_job_t *job);
void lc_crew_run_alone(lc_crew_t *crew, int worker, const lc_block_job_t *job);
