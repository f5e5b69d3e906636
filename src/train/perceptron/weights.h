/* Weights, and their mean over all steps, kept lazily (Daume 2006).
 *
 * A change made after t of T steps is part of T - t sets of weights. So with lag = sum of t x
 * change, the mean is latest - lag / T, and a step that changes nothing costs nothing. */
#pragma once

#include "linalg/weight_layout.h"
#include "model/model.h"

typedef struct lc_weights {
    double *latest;
    double *lag; /* nullptr if no mean is wanted */
} lc_weights_t;

/* `count` zeroed weights, with memory from the run. `latest` may have been set to use the model's.
 */
lc_status_t lc_weights_init(lc_weights_t *weights, int64_t count, bool averaged,
                            lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

static inline void lc_weights_add(const lc_weights_t *weights, int64_t place, double amount,
                                  double step)
{
    weights->latest[place] += amount;
    if (weights->lag)
        weights->lag[place] += step * amount;
}

/* Adds amount x row to one function of a bank, and `amount` to its intercept if `constant`. */
void lc_weights_add_row(const lc_weights_t *weights, const lc_weight_layout_t *bank,
                        int64_t function, const lc_row_t *row, bool constant, double amount,
                        double step);

/* What predicts after `steps` steps: the mean if there is one. */
static inline double lc_weights_result(const lc_weights_t *weights, int64_t place, double steps)
{
    return weights->lag && steps > 0 ? weights->latest[place] - weights->lag[place] / steps
                                     : weights->latest[place];
}

/* The inverse of that, to go on from a model. */
static inline void lc_weights_resume(const lc_weights_t *weights, int64_t place, double latest,
                                     double result, double steps)
{
    weights->latest[place] = latest;
    if (weights->lag)
        weights->lag[place] = (latest - result) * steps;
}

/* Replaces the latest weights by the result. */
void lc_weights_conclude(const lc_weights_t *weights, int64_t count, double steps);

/* As lc_linear_complete. The weights are sums of rows, so if |w|^2 overflows, the scores did too.
 */
lc_status_t lc_weights_complete(lc_model_t *model, lc_error_t **error);
