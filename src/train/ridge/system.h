/* Ridge regression, with or without a kernel: for each target, minimise
 *
 *     sum_i s_i (y_i - f(x_i))^2 + alpha |w|^2.
 *
 * Let S = diag(sqrt s), and let P remove the direction u = sqrt s / |sqrt s| if there is an
 * intercept. In the weights this is (X' S P S X + alpha) w = X' S P S y, the primal system. In
 * coefficients a = S z it is (P S K S P + alpha) z = P S y, the dual. */
#pragma once

#include "kernel/kernel.h"
#include "optim/conjugate.h"
#include "train/linear/design.h"

/* The bits of `algorithms` in a result. The lower ones are those of the general linear solver. */
static constexpr uint32_t LC_RIDGE_USED_CG = 1U << 29;
static constexpr uint32_t LC_RIDGE_USED_CHOLESKY = 1U << 30;
static constexpr uint32_t LC_RIDGE_USED_EIGEN = 1U << 31;

/* What does not depend on alpha. Each part is computed when it is first needed. */
typedef struct lc_ridge_cache {
    lc_arena_t *arena;
    double bytes;   /* of the arena, counted against the memory limit */
    bool is_reused; /* by further values of alpha */

    lc_design_t design;                           /* zeroed until it is computed */
    bool is_design_estimated;                     /* its statistics are those of a few rows */
    struct lc_normal_equations *normal_equations; /* for all targets; or nullptr */
    double *kernel_matrix;                        /* the lower triangle of S K S; or nullptr */
} lc_ridge_cache_t;

/* The system of consecutive targets that have the same alpha. */
typedef struct lc_ridge {
    const lc_params_t *params;
    lc_context_t *context;
    lc_arena_t *arena;
    lc_ridge_cache_t *cache;
    const struct lc_ridge *all_targets;
    int64_t row_count;
    int32_t first_target;
    int32_t target_count;
    bool has_intercept;
    double alpha;     /* NaN until leave-one-out has chosen it */
    double tolerance; /* `tol`, tightened for a target that is dominated by its mean */
    const double *weights;
    double *roots;       /* sqrt s */
    double total_weight; /* over all ranks */
    double max_weight;   /* on any rank */
    double *y;           /* P S y, rows x targets */
    double *means;       /* per target: the mean that P removed */
    double *squares;     /* per target: |P S y|^2 */
    double *scratch;     /* per target */
    lc_solver_result_t result;
} lc_ridge_t;

/* A target of the training rows. To classify, it is +1 for the rows of its class and -1 for the
 * others. */
static inline double lc_ridge_get_target(const lc_job_t *job, int32_t target_count, int64_t row,
                                         int32_t target)
{
    const double *given = job->sample.targets;
    if (job->model->decision.scheme == LC_SCHEME_VALUES)
        return given[row * target_count + target];
    return given[row] == (target_count == 1 ? 1 : target) ? 1 : -1;
}

/* Defines the system of all of the job's targets, other than its alpha and its cache. */
lc_status_t lc_ridge_init(lc_ridge_t *ridge, const lc_job_t *job, lc_context_t *context,
                          lc_arena_t *arena, lc_error_t **error);

/* Restricts a copy of the system of all targets to some of them. */
lc_status_t lc_ridge_select_targets(lc_ridge_t *ridge, int32_t first, int32_t count,
                                    lc_error_t **error);

/* Copies the columns of the selected targets from a matrix that has one for every target. */
void lc_ridge_copy_columns(const lc_ridge_t *ridge, int64_t row_count, const double *all,
                           double *selected);

/* Reserves memory that stays with the cache. */
lc_status_t lc_ridge_reserve_cache(const lc_ridge_t *ridge, double bytes, const char *purpose,
                                   lc_error_t **error);

/* out = S v, and v = P v, for rows x targets. The second leaves in `scratch` the weighted mean that
 * it removed from each column of v / S. */
void lc_ridge_apply_weights(const lc_ridge_t *ridge, const double *v, double *out);
void lc_ridge_project(const lc_ridge_t *ridge, double *v);

/* Callbacks of a gradient pass, whose closure is the system. The slopes are s times the scores, and
 * S P S y. */
double lc_ridge_weigh_scores(void *closure, int64_t first, int64_t count, double *scores);
double lc_ridge_weigh_targets(void *closure, int64_t first, int64_t count, double *scores);

/* Whether the weights and targets are well within the range of float32. */
bool lc_ridge_is_in_float32_range(const lc_ridge_t *ridge);

/* Whether conjugate gradients are ruled out, by the options or because the system may not be
 * positive definite. */
bool lc_ridge_needs_direct_solve(const lc_ridge_t *ridge);

/* The largest `gap_bound` of a converged fit, relative to its objective. */
double lc_ridge_get_max_gap_bound(const lc_ridge_t *ridge);

/* The result of zero weights, for a solver that the time limit interrupted before it had any. */
lc_solver_result_t lc_ridge_make_timeout_result(const lc_ridge_t *ridge);

/* The system for conjugate gradients, without its callbacks. */
lc_linear_system_t lc_ridge_make_cg_system(const lc_ridge_t *ridge, int64_t row_count,
                                           const double *right_hand_side, void *self);

/* A system that is small enough to be stored. */
typedef struct lc_direct_system {
    int64_t order;
    const double *right_hand_side; /* order x targets */
    void *self;

    /* Writes the lower triangle, without alpha. With `definite`, a direction that P removes is
     * given some positive eigenvalue instead of 0. */
    lc_status_t (*fill)(void *self, bool definite, double *matrix, lc_error_t **error);

    /* Only for the primal: writes rows of P S X. */
    void (*read_rows)(void *self, int64_t first, int64_t count, double *out);

    const double *factor; /* out: the Cholesky factor, if that solved it; otherwise nullptr */
} lc_direct_system_t;

/* In the units of lc_get_pass_cost. */
static inline double lc_get_cholesky_cost(int64_t order)
{
    return (double)order * (double)order * (double)order;
}

static inline double lc_get_matrix_bytes(int64_t order)
{
    return (double)order * ((double)order + 2) * sizeof(double);
}

/* By a factorisation; or by eigenvalues where the system is singular or alpha is to be chosen. If
 * the time limit prevents a solution, x is zero and the result has no iterations. */
lc_status_t lc_ridge_solve_direct(lc_ridge_t *ridge, lc_direct_system_t *system, double *x,
                                  lc_error_t **error);

typedef struct lc_spectrum {
    lc_matrix_t vectors; /* V, as columns */
    double *values;
    double *errors;
    double *components;  /* V' times the right-hand side */
    double min_diagonal; /* among the positive values */
    double trace;
} lc_spectrum_t;

/* Sets alpha to the one with the least leave-one-out error. */
lc_status_t lc_ridge_choose_alpha(lc_ridge_t *ridge, const lc_direct_system_t *system,
                                  const lc_spectrum_t *spectrum, lc_error_t **error);

/* Each writes the coefficients a, rows x targets, and the intercepts. The second improves on the
 * coefficients that it is given, and stalls after about `budget` operations. */
lc_status_t lc_ridge_solve_dual(lc_ridge_t *ridge, const lc_gram_t *gram, double *a,
                                double *intercepts, lc_error_t **error);
lc_status_t lc_ridge_run_dual_cg(lc_ridge_t *ridge, const lc_gram_t *gram, double budget, double *a,
                                 double *intercepts, lc_error_t **error);
double lc_ridge_get_dual_cg_cost(const lc_ridge_t *ridge, const lc_gram_t *gram);

/* Each solves the system, and stores the problem's functions in the job. */
lc_status_t lc_ridge_solve_linear(lc_ridge_t *ridge, const lc_job_t *job,
                                  const lc_problem_t *problem, lc_error_t **error);
lc_status_t lc_ridge_solve_kernel(lc_ridge_t *ridge, const lc_job_t *job,
                                  const lc_problem_t *problem, lc_error_t **error);
