/* Which algorithms solve a linear ridge system. plan.c is the only place that chooses. */
#pragma once

#include "train/linear/design.h"

typedef enum lc_ridge_iteration {
    LC_RIDGE_NO_CG,
    LC_RIDGE_DIAGONAL_CG, /* preconditioned by the diagonal */
    LC_RIDGE_SAMPLED_CG   /* preconditioned by the normal equations of a sample of the rows */
} lc_ridge_iteration_t;

typedef enum lc_ridge_direct {
    LC_RIDGE_NO_DIRECT,
    LC_RIDGE_NORMAL_EQUATIONS,
    LC_RIDGE_DUAL_EQUATIONS
} lc_ridge_direct_t;

/* Conjugate gradients run first. The direct solve follows if they stall or exceed their budget. */
typedef struct lc_ridge_plan {
    lc_ridge_iteration_t iteration;
    bool use_float32;        /* for the iterations */
    int64_t sample_interval; /* the sample has one row in about this many */
    double budget;           /* the iterations that cost as much as the direct solve, or infinity */
    lc_ridge_direct_t direct;
} lc_ridge_plan_t;

/* The planner reads only the sizes and the summary statistics of the design. */
typedef struct lc_ridge_plan_input {
    const lc_design_t *design;
    int32_t target_count;
    double available_bytes;
    bool allows_cg;
    bool allows_direct;
    bool allows_float32;
    bool is_gram_reused;       /* by further values of alpha */
    bool has_normal_equations; /* from a previous one */
    bool has_kernel_matrix;
} lc_ridge_plan_input_t;

lc_ridge_plan_t lc_make_ridge_plan(const lc_ridge_plan_input_t *input);
