/* The columns of a sparse view, as the rows of a new sparse matrix. */
#pragma once

#include "linalg/view.h"

double lc_transpose_bytes(const lc_view_t *view);

/* The view has at most LC_MAX_COLUMNS rows. Failure is left in the arena. */
lc_matrix_t lc_transpose(const lc_view_t *view, lc_arena_t *arena);
