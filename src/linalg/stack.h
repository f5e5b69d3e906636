/* The rows of several views, one under another. */
#pragma once

#include "linalg/view.h"

/* Narrow ones are padded with zeros. The result is sparse if they all are, or in single precision
 * if they all are, and its memory is taken from the run. */
lc_status_t lc_stack(const lc_view_t *parts, int32_t count, lc_matrix_t *stacked,
                     lc_context_t *context, lc_arena_t *arena, lc_error_t **error);
