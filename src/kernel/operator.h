/* Products with a whole Gram matrix, in bounded memory.
 *
 * Only the tiles on and below the diagonal are used, each for both of its places. As many as fit
 * are kept from the first product, and the others are computed again each time. */
#pragma once

#include "kernel/crew.h"

typedef struct lc_operator {
    lc_crew_t *crew;
    int64_t rows, side, bands;
    int32_t columns;
    int64_t kept; /* tiles, counted along the rows of the triangle */
    bool filled;
    void *tiles, *input;
    struct lc_operator_lane *lanes;
} lc_operator_t;

/* The time for one product with `columns` vectors, when `bytes` are there to keep tiles in. */
double lc_operator_cost(const lc_gram_t *gram, int32_t columns, double bytes);

/* Uses the rest of the run's memory. */
lc_status_t lc_operator_init(lc_operator_t *op, lc_crew_t *crew, int32_t columns,
                             lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

/* out = K v, both rows x columns. They may be the same. Returns false, without writing `out`, if
 * the fit is cancelled or its deadline has passed. */
[[nodiscard]] bool lc_operator_apply(lc_operator_t *op, const double *v, double *out);
