/* The stages of a symmetric eigendecomposition A = Q T Q', where T is tridiagonal and Q is a
 * product of Householder reflectors. Matrices are column-major, as in LAPACK.
 *
 * Each stage checks for cancellation and the deadline between short steps, and returns false if it
 * was interrupted or did not converge. Results do not depend on the thread count. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

/* The number of matrix columns in one parallel task. */
static constexpr int LC_TRIDIAGONAL_BLOCK_COLUMNS = 256;

typedef struct lc_tridiagonal {
    const lc_context_t *context;
    int thread_count;
    int order;
    double *matrix;           /* the upper triangle of A, and then the reflectors */
    double *reflector_scales; /* LAPACK's tau */
    double *diagonal;         /* of T, and then the eigenvalues */
    double *off_diagonal;
    double *vectors;     /* the eigenvectors of T, and then of A */
    int *sorted_indices; /* the 1-based indices of the eigenvalues in ascending order */

    double *work;        /* order x (order + 4) */
    int *integer_work;   /* 5 x order */
    double *thread_work; /* order x LC_TRIDIAGONAL_BLOCK_COLUMNS for each thread */
} lc_tridiagonal_t;

/* `order` must exceed LC_TRIDIAGONAL_BLOCK_COLUMNS. Sets `arena->failed` on allocation failure. */
void lc_tridiagonal_init(lc_tridiagonal_t *tridiagonal, const lc_context_t *context, double *matrix,
                         int order, lc_arena_t *arena);

/* Computes T and the reflectors. */
[[nodiscard]] bool lc_tridiagonal_reduce(const lc_tridiagonal_t *tridiagonal);

/* Computes the eigenvalues and eigenvectors of T. */
[[nodiscard]] bool lc_tridiagonal_solve(const lc_tridiagonal_t *tridiagonal);

/* Multiplies the eigenvectors by Q. */
[[nodiscard]] bool lc_tridiagonal_back_transform(const lc_tridiagonal_t *tridiagonal);

static inline double *lc_tridiagonal_get_thread_work(const lc_tridiagonal_t *tridiagonal,
                                                     int worker)
{
    return tridiagonal->thread_work +
           (int64_t)worker * tridiagonal->order * LC_TRIDIAGONAL_BLOCK_COLUMNS;
}
