/* Minimises one risk: runs the stages of its plan, and decides when it has converged. */
#pragma once

#include "train/linear/plan.h"
#include "train/linear/problem.h"

typedef struct lc_linear_solver {
    const lc_job_t *job;
    int64_t first_output; /* in the model */
    const lc_linear_config_t *config;
    lc_prepared_problem_t *problem;
    lc_risk_t risk;
    double objective_scale; /* the documented objective over the risk */
    double min_weight;      /* of the risk's rows, on any rank */
    double tolerance;
    int64_t max_iterations;
    const lc_plan_t *plan; /* or nullptr to make one */

    double *w;
    bool has_start;     /* otherwise w is zero */
    double pass_credit; /* the passes that the start is worth to a preconditioner's budget */

    /* In units of the documented objective. A stage counts only its own iterations. */
    lc_solver_result_t result;

    /* A stage has its own, which end with it. The context does not count the problem's memory. */
    lc_context_t *context;
    lc_arena_t *arena;
} lc_linear_solver_t;

/* Sets w and the result. */
lc_status_t lc_solve_risk(lc_linear_solver_t *solver, lc_error_t **error);

const char *lc_get_algorithm_name(lc_algorithm_t algorithm);

/* The rest is for the algorithms. */

lc_plan_input_t lc_make_plan_input(const lc_linear_solver_t *solver);

/* The relative rounding error of a long sum of doubles. */
static constexpr double LC_SUMMATION_ERROR = 16 * DBL_EPSILON;

static inline int64_t lc_get_iteration_budget(const lc_linear_solver_t *solver, double budget)
{
    return (int64_t)fmin((double)solver->max_iterations, ceil(budget));
}

/* Sets the intercepts of a solver that has no start. */
void lc_ensure_start(lc_linear_solver_t *solver);

/* The largest duality gap that counts as converged, for a risk of this value. */
double lc_get_max_gap_bound(const lc_linear_solver_t *solver, double value);

/* Records the risk at w and a lower bound on its minimum. Returns their difference divided by
 * lc_get_max_gap_bound. */
double lc_record_certificate(lc_linear_solver_t *solver, double value, double lower_bound);

/* Whether the result has an estimated gap within the tolerance, and with a penalty a duality gap
 * within lc_get_max_gap_bound. */
bool lc_has_converged(const lc_linear_solver_t *solver);

/* Whether the fit is cancelled, or out of time or of iterations. */
bool lc_is_limit_reached(const lc_linear_solver_t *solver, int64_t iteration_count);

/* Without a penalty, a risk below this counts as zero. */
double lc_get_negligible_risk(const lc_linear_solver_t *solver);
