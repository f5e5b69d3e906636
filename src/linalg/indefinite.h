/* Symmetric systems that need not be positive definite. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

/* Solves A x = right, both order x count, by the Bunch-Kaufman factorisation, which overwrites the
 * lower triangle of `matrix`. Returns false if A is singular within rounding error, if the context
 * is interrupted, or if allocation fails, which sets `arena->failed`. */
[[nodiscard]] bool lc_indefinite_solve(const lc_context_t *context, double *matrix, int64_t order,
                                       const double *right, double *x, int64_t count,
                                       lc_arena_t *arena);
