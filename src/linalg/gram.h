/* The products of a few rows of a view with each other, whatever its form. */
#pragma once

#include "linalg/view.h"

/* The scratch memory, and the time in the units of lc_get_pass_cost. */
double lc_gram_bytes(const lc_view_t *view, int64_t count);
double lc_gram_cost(const lc_view_t *view, int64_t count);

/* Writes the lower triangle of `out`, whose rows are `stride` apart. No row may be listed twice,
 * and the view must not be in single precision. Failure is left in the arena. */
void lc_gram_of_rows(const lc_view_t *view, const int64_t *rows, int64_t count, double *out,
                     int64_t stride, const lc_context_t *context, lc_arena_t *arena);
