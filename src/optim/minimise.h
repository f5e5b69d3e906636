/* Minimises a smooth, non-negative function that is given by callbacks.
 *
 * The methods are limited-memory BFGS and Newton's method with conjugate gradients (Nocedal and
 * Wright, Numerical Optimization, chapters 7 and 5), both with the objective's own preconditioner;
 * a proximal form of the first, for a function with an L1 term; and a step that the objective takes
 * by itself. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

/* An estimate of the Hessian, for x that is order x output_count with the intercepts in its last
 * row. It is that of centred columns, so it couples no weight with an intercept. */
typedef struct lc_curvature {
    int64_t order, output_count;
    double *centres, *pivots; /* laid out as x is; the pivots are its diagonal */
    const double *blocks;     /* output_count x order x order, or nullptr if it is diagonal */
    bool coupled;             /* false if the function is a sum over the outputs */
    double budget;            /* the arithmetic that one step may spend on it */
} lc_curvature_t;

typedef struct lc_objective {
    int64_t size;
    void *self;

    /* Returns the value at x. The other callbacks refer to the point that was evaluated last. */
    double (*evaluate)(void *self, const double *x, double *gradient);

    /* out = Hessian x v. Only Newton's method needs it. */
    void (*multiply_hessian)(void *self, const double *v, double *out);

    /* out = M v, where M approximates the inverse Hessian. */
    void (*precondition)(void *self, const double *v, double *out);

    /* Rebuilds M if that is worth its cost, or if `force`; returns whether it did. */
    bool (*refresh)(void *self, bool force);

    /* The rest may be nullptr. Whether M is the inverse of the whole Hessian. */
    bool (*is_exact)(const void *self);

    /* Whether curvature has been lost since M was built, so that M would understate the gap. */
    bool (*is_stale)(void *self);

    /* Called once the estimated gap is within the tolerance. Returns a bound on the gap divided by
     * the largest that is acceptable; the minimisation continues until that is at most 1. */
    double (*certify)(void *self, const double *x, const double *gradient, double value);

    /* Improves a step from x before it is tried; returns whether it did. */
    bool (*refine)(void *self, const double *x, double *step);

    /* Moves x, for LC_METHOD_FIXED_STEP. */
    void (*step)(void *self, int64_t iteration, const double *gradient, double *x);

    /* The inner product in which `gradient` is the gradient, if it is not the Euclidean one. */
    double (*dot)(void *self, const double *a, const double *b);

    /* For LC_METHOD_PROXIMAL, the value has a term l1_weight |weights|_1 that the gradient leaves
     * out, and `refresh` rebuilds `curvature` instead of M. */
    double l1_weight;
    const lc_curvature_t *curvature;

    bool is_piecewise_quadratic; /* so even an exact Hessian can understate the gap */
    bool is_regularized;
    double tolerance_scale;    /* the tolerance is relative to this, if it exceeds the value */
    double max_initial_value;  /* if positive, a start with a higher value is replaced by zero */
    double absolute_tolerance; /* a value below this counts as the minimum */
    double relative_error;     /* of a value, from rounding */
    double objective_scale;    /* values are multiplied by this when they are reported */
} lc_objective_t;

typedef enum lc_method {
    LC_METHOD_LBFGS,
    LC_METHOD_NEWTON,
    LC_METHOD_PROXIMAL,
    LC_METHOD_FIXED_STEP
} lc_method_t;

typedef struct lc_minimiser {
    lc_method_t method;
    int history; /* pairs that L-BFGS keeps */
    double tolerance;
    int64_t max_iterations;
} lc_minimiser_t;

/* The vectors of the objective's size that lc_minimise allocates. */
int lc_count_minimiser_vectors(const lc_minimiser_t *minimiser);

/* Moves x towards the minimum, until the estimated gap is within `tolerance` of the value or a
 * limit is reached. Fails only for lack of memory, overflow or cancellation. */
lc_status_t lc_minimise(const lc_minimiser_t *minimiser, const lc_objective_t *objective, double *x,
                        const lc_context_t *context, lc_solver_result_t *result,
                        lc_error_t **error);
