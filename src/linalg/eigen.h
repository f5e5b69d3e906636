/* The eigendecomposition of a symmetric matrix. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

/* LAPACK indexes its workspace with 32 bits. */
static constexpr int LC_MAX_EIGEN_ORDER = 32000;

typedef struct lc_eigen_problem {
    int64_t order;
    double *matrix;   /* row-major; in: the lower triangle; out: the eigenvectors as columns */
    double *values;   /* out: the eigenvalues */
    double *errors;   /* out: a bound on the error of each */
    bool is_complete; /* out: false if cancellation or the deadline left the outputs undefined */
} lc_eigen_problem_t;

/* The size of the workspace, excluding the matrix. */
double lc_eigen_bytes(int64_t order, bool graded);

/* The rounding error of an eigenvalue or a pivot, relative to the norm of the matrix. */
static inline double lc_rounding_share(int64_t order)
{
    return 4 * DBL_EPSILON * (double)order;
}

/* Solves `problem` on the context's threads, with the eigenvalues in ascending order. An
 * interruption is not an error: see `is_complete`. */
[[nodiscard]] lc_status_t lc_eigen_solve(const lc_context_t *context, lc_eigen_problem_t *problem,
                                         lc_error_t **error);

/* The same for a positive semidefinite matrix whose rows differ greatly in scale, with the
 * eigenvalues in descending order. lc_eigen_solve loses those below eps times the largest; this
 * keeps those near `shift`, so (A + t)^-1 is accurate for t within many decades of `shift`. */
[[nodiscard]] lc_status_t lc_eigen_solve_graded(const lc_context_t *context,
                                                lc_eigen_problem_t *problem, double shift,
                                                lc_error_t **error);
