/* The preconditioner: a Cholesky factor of alpha I + sum c (f, 1)(f, 1)', over the features f of
 * rows with the curvature c. The intercept is not penalised.
 *
 * A row costs rank^2 here and only rank in a pass, so the sum is estimated from a sample. FALKON
 * (Rudi, Carratino and Rosasco 2017) takes the landmarks themselves as the sample. With r times as
 * many rows, each iteration divides the gap by about r. */
#pragma once

#include "kernel/crew.h"
#include "train/landmarks/basis.h"

typedef struct lc_hessian {
    lc_crew_t *crew;
    const lc_basis_t *basis;
    lc_pick_t rows;
    double alpha;
    bool has_intercept;
    uint64_t seed;

    bool factored; /* false if time ran out */
    bool sampled;  /* false if it has every row with curvature */
    double cost;   /* of the last build, in the units of lc_get_pass_cost */
    double *factor, *diagonal;

    const void *root; /* in the kernel's precision */
    int64_t capacity; /* of a batch of rows, which has these: */
    int64_t *members;
    double *weights;
    void *features;
} lc_hessian_t;

/* Completes one whose first group of fields is set. Takes memory from the run. */
lc_status_t lc_hessian_init(lc_hessian_t *hessian, lc_context_t *context, lc_arena_t *arena,
                            lc_error_t **error);

/* The memory that the run must still have for a build. */
double lc_hessian_scratch_bytes(const lc_hessian_t *hessian);

/* The sample is as large as `budget` operations allow, but has several rows for each landmark. */
lc_status_t lc_hessian_build(lc_hessian_t *hessian, const double *curvatures, double budget,
                             lc_error_t **error);

/* out = H^-1 v, both (rank + 1) x outputs; or zero if there is no factor. */
void lc_hessian_solve(const lc_hessian_t *hessian, const double *v, int32_t outputs, double *out);
