/* Some of the columns of a view, packed. */
#pragma once

#include "linalg/view.h"

/* Copies column j to column places[j] of a view in the same form, or leaves it out if that is -1.
 * It takes memory from the run, and returns false if there is not enough; other failure is left in
 * the arena. */
bool lc_select_columns(const lc_view_t *view, const int32_t *places, int64_t count,
                       lc_view_t *selected, lc_context_t *context, lc_arena_t *arena);
