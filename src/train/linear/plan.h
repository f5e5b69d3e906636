/* Which algorithms solve a risk, and in which order. plan.c is the only place that chooses. */
#pragma once

#include "optim/minimise.h"
#include "train/linear/config.h"
#include "train/linear/risk.h"

/* Each has a file in solvers/, and a row in the table of solver.c. */
typedef enum lc_algorithm {
    LC_ALGORITHM_SUBSAMPLE,    /* a rough fit to some rows, as a start */
    LC_ALGORITHM_DUAL_CD,      /* coordinate descent on the dual */
    LC_ALGORITHM_ROW_SPACE,    /* L-BFGS on one coefficient for each row */
    LC_ALGORITHM_LBFGS,        /* L-BFGS with a preconditioner */
    LC_ALGORITHM_NEWTON,       /* Newton's method, by Cholesky or conjugate gradients */
    LC_ALGORITHM_GRAM,         /* least squares, reduced to a factor of its Gram matrix */
    LC_ALGORITHM_PROXIMAL,     /* proximal L-BFGS on all columns */
    LC_ALGORITHM_WORKING_SET,  /* proximal Newton steps on some columns */
    LC_ALGORITHM_SPAN,         /* any of these, on an orthogonal basis of the rows' span */
    LC_ALGORITHM_MULTIPLIERS,  /* a sequence of smoothed losses */
    LC_ALGORITHM_EXACT_NEWTON, /* Newton steps with iterative refinement, in float64 */
    LC_ALGORITHM_CONTINUATION, /* the working set or exact Newton steps, under falling penalties */
    LC_ALGORITHM_GD,
    LC_ALGORITHM_SGD,
    LC_ALGORITHM_COUNT
} lc_algorithm_t;

typedef struct lc_stage {
    lc_algorithm_t algorithm;
    double budget; /* in iterations, which cost about a pass each */
} lc_stage_t;

enum { LC_MAX_STAGES = 8 };

/* A stage that ends without converging, or spends its budget, hands its weights to the next. */
typedef struct lc_plan {
    lc_stage_t stages[LC_MAX_STAGES];
    int stage_count;
} lc_plan_t;

/* The planner reads only the sizes and the summary statistics of these. */
typedef struct lc_plan_input {
    const lc_linear_config_t *config;
    const lc_risk_t *risk;
    const lc_design_t *design;
    double tolerance;
    double available_bytes;
    bool has_start;
    bool is_on_path; /* the prepared problem will serve further fits */
} lc_plan_input_t;

lc_plan_t lc_make_plan(const lc_plan_input_t *input);

/* The plan for each risk of a continuation. */
lc_plan_t lc_make_continuation_plan(const lc_risk_t *risk);

/* The settings of a minimisation over the weights. */
typedef struct lc_primal_plan {
    lc_method_t method;
    int history;
    bool use_float32, use_float32_hessian;
    bool rebuild_every_iteration;
} lc_primal_plan_t;

lc_primal_plan_t lc_make_primal_plan(const lc_plan_input_t *input);

/* Whether the working set's passes use solvers/screening.h. */
bool lc_should_screen_in_float32(const lc_plan_input_t *input);

/* The pairs that L-BFGS keeps, for vectors of this size. */
int lc_choose_history(const lc_risk_t *risk, int64_t size, double available_bytes);

/* Whether dense products may use float32; and if they do, whether sums of x x' may too. `penalty`
 * is against a loss whose row weights have mean 1, and `curvature` is its summed second derivative.
 */
bool lc_can_use_float32(const lc_design_t *design, lc_precision_t precision, int64_t output_count,
                        double penalty, double tolerance);
bool lc_can_use_float32_hessian(const lc_design_t *design, double penalty, double curvature);
