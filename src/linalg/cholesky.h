/* Cholesky factors of symmetric matrices of doubles. A matrix is stored by row with no padding,
 * and only its lower triangle is read or written. */
#pragma once

#include "runtime/context.h"

/* Replaces the matrix by its factor. False if it is not positive definite, or the run has been
 * cancelled or has expired. */
bool lc_cholesky_factor(const lc_context_t *context, double *matrix, int64_t order);

/* Replaces x by the solution of A z = x. */
void lc_cholesky_solve(const double *factor, int64_t order, double *x);

/* The same for each column of x, which is order x count. */
void lc_cholesky_solve_many(const double *factor, int64_t order, double *x, int64_t count);

/* Its halves, for the factor L: x = L^-1 x, or if `transposed` x = L^-T x. And x = L' x. */
void lc_root_solve(const double *factor, int64_t order, bool transposed, double *x, int64_t count);
void lc_root_multiply(const double *factor, int64_t order, double *x, int64_t count);

/* Replaces `count` rows x by x factor^-T. Both have the given type. */
void lc_divide_by_root(void *rows, int64_t count, const void *factor, int64_t order,
                       lc_type_t type);
