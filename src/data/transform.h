/* The rescaling of columns that a model applies to every row: (x - shift) * scale. */
#pragma once

#include "data/schema.h"
#include "linalg/view.h"
#include "runtime/params.h"

typedef struct lc_transform {
    double *shift, *scale; /* both nullptr for none */
} lc_transform_t;

/* Fits the transform that the option `scale` names. A constant column keeps a scale of 1. `schema`
 * is that of a table, or nullptr. */
lc_status_t lc_transform_fit(lc_transform_t *transform, const lc_params_t *params,
                             const lc_schema_t *schema, const lc_view_t *view,
                             const double *weights, const lc_context_t *context, lc_arena_t *arena,
                             lc_error_t **error);

/* Turns weights on transformed rows into weights on rows as they are given. They are (columns + 1)
 * x count, with the intercepts last and rows `stride` apart. */
void lc_fold_transform(lc_transform_t transform, int64_t columns, int64_t count, int64_t stride,
                       double *weights);
