/* One pass over the rows for a linear model: out = [X 1]' link([X 1] w).
 *
 * Each tile is read from memory once, for both products. The rows are cut into one fixed range per
 * lane and the lanes are added in order, so the result does not depend on timing. `w` and `out`
 * are (columns + 1) x outputs, with the intercepts in the last row. */
#pragma once

#include "linalg/view.h"

/* Replaces the scores of `count` rows, which are outputs x count, by their slopes. It returns a
 * number for the sweep to add up. Several threads call it at once, for different rows. */
typedef double (*lc_loss_callback_fn)(void *closure, int64_t first, int64_t count, double *scores);

typedef struct lc_gradient_pass {
    const lc_view_t *view;
    const lc_context_t *context;
    int64_t outputs, tile_rows;
    int partition_count;
    struct lc_pass_partition *partitions;
    lc_tile_buffer_t *buffers;
    float *float32_w;
} lc_gradient_pass_t;

/* Plans for the view as it is, and takes memory from the run. The view may be settled later. */
lc_status_t lc_gradient_pass_init(lc_gradient_pass_t *pass, const lc_view_t *view, int64_t outputs,
                                  lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

/* Returns the sum of what `callback` returned. Without a link, the slopes are X w and the
 * intercepts take no part. */
double lc_run_gradient_pass(const lc_gradient_pass_t *pass, const double *w,
                            lc_loss_callback_fn callback, void *closure, double *out);

/* Its halves, with v and scores as rows x outputs: out = [X 1]' v, and scores = [X 1] w. */
void lc_multiply_transposed(const lc_gradient_pass_t *pass, const double *v, double *out);
void lc_compute_scores(const lc_gradient_pass_t *pass, const double *w, double *scores);

/* The time of one pass, in operations of a large single-precision matrix product. */
double lc_get_pass_cost(const lc_view_t *view, int64_t outputs);

/* From rows x outputs of `type` to outputs x rows of double, adding the intercepts; and back,
 * adding each output's slopes to `sums`. */
void lc_scores_by_output(const void *by_row, lc_type_t type, int64_t rows, int64_t outputs,
                         const double *intercepts, double *by_output);
void lc_slopes_by_row(const double *by_output, int64_t rows, int64_t outputs, double *sums,
                      void *by_row, lc_type_t type);
