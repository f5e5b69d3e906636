/* The distances, or products, of all pairs of rows. They do not depend on gamma, so the fits of a
 * search can look them up and apply only the kernel's last step. */
#pragma once

#include "kernel/kernel.h"

static inline double lc_pairings_bytes(int64_t rows)
{
    return (double)rows * (double)rows * sizeof(float);
}

/* Measures them on a view that has the model's transform, if that pays for so many fits. If not,
 * `values` is left nullptr. */
lc_status_t lc_pairings_measure(lc_pairings_t *pairings, const lc_params_t *params,
                                const lc_view_t *view, int64_t fits, lc_context_t context,
                                lc_arena_t *arena, lc_error_t **error);

/* Lets a Gram matrix on some of those rows use them, wherever it works in single precision. */
void lc_gram_use_pairings(lc_gram_t *gram, const lc_pairings_t *pairings);
