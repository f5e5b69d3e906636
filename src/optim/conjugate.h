/* Preconditioned conjugate gradients on A x = b for several right-hand sides, which share each
 * product with A. Vectors are row_count x column_count, by row. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

static constexpr int LC_CONJUGATE_VECTORS = 4;

typedef struct lc_linear_system {
    int64_t row_count;
    int32_t column_count;
    const double *right_hand_side;
    void *self;
    void (*multiply)(void *self, const double *v, double *out);
    void (*precondition)(void *self, const double *v, double *out); /* out = M v */

    /* A column's objective and a bound on its gap, given x'(b + r) and a squared norm of its
     * residual r: r'r, or with `uses_preconditioned_norm` r' M r. If this is nullptr, `tolerance`
     * applies to r' M r over its initial value, and no progress is reported. */
    lc_solver_result_t (*bound_gap)(const void *self, int32_t column, double decrease,
                                    double squared_residual);
    bool uses_preconditioned_norm;

    /* Optional. Called after each iteration with each column's step along the direction that was
     * last multiplied. If it returns false and a column is unfinished, the solver stalls. */
    bool (*after_step)(void *self, const double *steps, const lc_solver_result_t *result);

    double tolerance;
    int64_t max_iterations;
    double *workspace[LC_CONJUGATE_VECTORS]; /* those that are nullptr are allocated */
} lc_linear_system_t;

/* Improves x until each column's gap is within the tolerance of its objective. It stalls if A is
 * not positive definite. */
lc_status_t lc_conjugate_gradients(const lc_linear_system_t *system, double *x,
                                   const lc_context_t *context, lc_solver_result_t *result,
                                   lc_error_t **error);
