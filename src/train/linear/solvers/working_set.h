/* The parts of the solver for an L1 penalty or non-negative weights. */
#pragma once

#include "optim/lasso_qp.h"
#include "train/linear/solver.h"

/* A weight; or an intercept, whose column is the column count. */
typedef struct lc_member {
    int32_t column, output;
} lc_member_t;

typedef struct lc_candidate {
    double score;
    lc_member_t member;
} lc_candidate_t;

/* Moves the `selected_count` candidates of highest score to the front, in any order. */
void lc_select_candidates(lc_candidate_t *candidates, int64_t count, int64_t selected_count);

/* The work that decides how subproblems are solved. It carries over from one to the next. */
typedef struct lc_subproblem_history {
    bool needs_direct_solve; /* coordinate descent spent its budget on the last one */
    double inaccurate_cost;  /* of direct solves whose Cholesky factor lost its smallest pivots */
} lc_subproblem_history_t;

/* The quadratic model of a risk in some of its weights, plus their L1 term. */
typedef struct lc_subproblem {
    const lc_risk_t *risk; /* of coupled outputs, with their curvature */
    const lc_row_t *columns;
    int64_t variable_count;
    const lc_member_t *members;
    lc_lasso_variable_t *variables; /* their curvature need not be set */

    /* It is solved until the squared residual has fallen by `forcing`; and unless the model has
     * fallen by `max_decrement`, until no violation of optimality exceeds `max_violation`. */
    double forcing, max_decrement, max_violation;
    lc_subproblem_history_t *history;
} lc_subproblem_t;

/* Sets the steps. Sets `arena->failed` on allocation failure. */
void lc_solve_subproblem(const lc_subproblem_t *subproblem, const lc_context_t *context,
                         lc_arena_t *arena);

/* One output, or all coupled ones, with only its members free to change. */
typedef struct lc_restricted_problem {
    lc_risk_t risk;
    const lc_row_t *columns; /* centred by lc_get_column_centre, and then a column of ones */
    const lc_design_t *design;
    lc_member_t *members; /* the intercepts, if any, and then at least every non-zero weight */
    int64_t member_count;
    double *w;
    int64_t stride; /* of w, from one column to the next */
    double *slopes; /* receives a dual point */
    double tolerance, max_relative_gap;
    int64_t max_iterations;
    lc_subproblem_history_t history;

    double value, decrement; /* the risk, and what the last step was predicted to gain */
    int64_t iteration_count;
} lc_restricted_problem_t;

int64_t lc_count_member_entries(const lc_restricted_problem_t *problem);

/* The memory that lc_solve_restricted_problem needs. */
double lc_get_restricted_problem_bytes(const lc_restricted_problem_t *problem);

/* By proximal Newton steps. False if there is no memory. */
bool lc_solve_restricted_problem(lc_restricted_problem_t *problem, const lc_context_t *context);
