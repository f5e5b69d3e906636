/* Stochastic gradient descent on a risk, one epoch of shuffled minibatches at a time. */
#pragma once

#include "runtime/random.h"
#include "train/kind.h"
#include "train/linear/risk.h"

enum { LC_SGD_EPOCHS = 100 }; /* by default */

typedef struct lc_sgd {
    const lc_risk_t *risk;
    const lc_context_t *context;
    int64_t batch_size; /* the option, limited to the risk's row count */
    int64_t requested_batch_size;
    double rows_per_step;  /* the divisor of a minibatch's summed gradient */
    double elapsed_epochs; /* the position in the rate schedule at which this fit starts */
    lc_random_t random;
    int64_t *order;

    /* The minibatch at hand, as a risk of its own. */
    lc_risk_t batch;
    lc_view_t batch_view;
    int64_t *subset;
    double *targets, *weights, *by_row, *by_output, *sums;
    lc_tile_buffer_t *buffer;
} lc_sgd_t;

/* The risk's view must not be in single precision. */
lc_status_t lc_sgd_init(lc_sgd_t *sgd, const lc_risk_t *risk, int64_t batch_size,
                        lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

/* Resumes the rate schedule of `function` in the model that `job` continues. The step per row then
 * depends on the number of rows visited, and not on how they were divided into batches. */
void lc_sgd_resume(lc_sgd_t *sgd, const lc_job_t *job, int64_t function);

/* Each minibatch moves w by `rate` times its estimate of the mean gradient. */
void lc_run_sgd_epoch(lc_sgd_t *sgd, double rate, double *w);
