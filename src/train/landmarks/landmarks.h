/* Nystrom models: kernel machines whose functions are expansions over some randomly drawn rows,
 * the landmarks. In the features of basis.h they are linear models, and each function minimises
 *
 *     sum_i s_i r_i^2 + alpha |w|^2,
 *
 * where r is a residual for ridge, or how far a score falls short for an SVM. */
#pragma once

#include "train/landmarks/features.h"
#include "train/landmarks/hessian.h"
#include "train/ridge/system.h"

static inline bool lc_has_landmarks(const lc_params_t *params)
{
    return lc_params_has(params, LC_OPTION_LANDMARKS) &&
           !lc_params_is(params, LC_OPTION_LANDMARKS, "none");
}

/* In place of lc_machine_begin. lc_machine_finish makes the model. */
lc_status_t lc_landmarks_begin(lc_job_t *job, const lc_kernel_t *kernel, lc_error_t **error);

/* A problem's features in one precision. */
typedef struct lc_feature_space {
    const struct lc_landmark_solver *solver;
    const lc_context_t *context;
    lc_crew_t crew;
    lc_feature_pass_t pass;
    lc_hessian_t hessian;
    bool too_coarse; /* single precision has cost some function more than the tolerance */
    double *scratch;
} lc_feature_space_t;

typedef struct lc_landmark_solver {
    void *self;

    /* Improves w, which is (rank + 1) x functions with the intercepts last. */
    lc_status_t (*solve)(void *self, lc_feature_space_t *space, double *w,
                         lc_solver_result_t *outcome, lc_error_t **error);

    int32_t outputs; /* the functions that share a pass */
    int vectors;     /* of that many outputs, which `solve` allocates */
    bool has_intercept, has_margin;
    double alpha, tolerance;
    double total, heaviest; /* of the rows' weights */
    const double *means;    /* per function, what was taken from its targets; or nullptr */
    double size;            /* the root mean square of the targets after that */
} lc_landmark_solver_t;

/* Solves in single precision if that is accurate enough, and keeps the functions' terms.
 * `outcome` comes in as that of w = 0, which stands if time runs out before the first pass. */
lc_status_t lc_landmarks_solve(const lc_job_t *job, const lc_problem_t *problem,
                               const lc_landmark_solver_t *solver, lc_context_t *context,
                               lc_solver_result_t *outcome, lc_error_t **error);

/* What single precision costs a function whose weights are `step` apart, on the scale of the
 * formula above. The blur is the weighted sum of its scores' squared errors. The audit gives the
 * whole gap and sets `too_coarse`; a solver calls it at the end, while the Hessian is still that
 * function's. */
double lc_feature_space_blur(const lc_feature_space_t *space, const double *w, int64_t step);
double lc_feature_space_audit(lc_feature_space_t *space, const double *w, int64_t step,
                              double objective);

/* Kernel ridge, for a system that has been posed. */
lc_status_t lc_landmarks_ridge(lc_ridge_t *ridge, const lc_job_t *job, const lc_problem_t *problem,
                               lc_error_t **error);
