/* The planner's thresholds. Costs are in the units of lc_get_pass_cost, or in passes over the rows.
 */
#pragma once

/* ---- Precision ---- */

/* float32 must cost less than this fraction of `tol`, and needs a `tol` of at least this. */
static constexpr double LC_FLOAT32_ERROR_FRACTION = 0.1;
static constexpr double LC_FLOAT32_MIN_TOLERANCE = 1e-8;

/* It also needs the columns' mean squares, and the penalty, to be within this factor of 1. */
static constexpr double LC_FLOAT32_RANGE = 1e16;

/* Below this cost of a pass, neither converting float64 rows nor a fit to a subsample pays. */
static constexpr double LC_MIN_PASS_COST = 2e7;

/* ---- Newton's method and L-BFGS ---- */

/* The exact Hessian is rebuilt at every iteration if it costs at most this many passes. */
static constexpr double LC_CHEAP_HESSIAN_PASSES = 3;

/* L-BFGS keeps as many pairs as it can apply in the time of one pass, within these bounds. */
static constexpr int LC_MIN_HISTORY = 3;
static constexpr int LC_MAX_HISTORY = 20;
static constexpr double LC_PAIR_COST_PER_WEIGHT = 400;

/* The initial fit takes one row in this many, if that leaves this many for each column. */
static constexpr int LC_SUBSAMPLE_INTERVAL = 16;
static constexpr int LC_SUBSAMPLE_ROWS_PER_COLUMN = 4;

/* After this many iterations, the next algorithm takes over even if it is no direct one. */
static constexpr double LC_MAX_FIRST_ORDER_ITERATIONS = 400;

/* A piecewise quadratic risk that takes more Newton steps than this is left to continuation. */
static constexpr double LC_MAX_NEWTON_ITERATIONS = 40;

/* ---- Row space ---- */

/* Its vectors must be this many times shorter. It has no preconditioner for the columns, so the
 * curvature along each must be within this factor of the penalty. */
static constexpr double LC_ROW_SPACE_MIN_SAVING = 1.5;
static constexpr double LC_ROW_SPACE_MAX_CONDITION = 1e3;
static constexpr int LC_ROW_SPACE_MIN_HISTORY = 6;

/* ---- The span of the rows ---- */

/* The cost of its eigendecomposition and of the fit that follows, per cube of the row count. */
static constexpr double LC_SPAN_COST_PER_CUBE = 40;
static constexpr int LC_SPAN_MAX_ROWS = 4000;

/* ---- Dual coordinate descent ---- */

/* It is tried on a smooth loss if factoring a Hessian costs more than this many passes. */
static constexpr double LC_DUAL_CD_MIN_FACTORIZATION_PASSES = 30;

/* Its budget: this many passes, and this many of the factorisations that the next algorithm needs.
 * Costlier factors are never built, so each counts as at most the larger of these two. */
static constexpr double LC_DUAL_CD_PASSES = 250;
static constexpr double LC_DUAL_CD_FACTORIZATIONS = 30;
static constexpr double LC_DUAL_CD_MAX_FACTORIZATION_PASSES = 100;
static constexpr double LC_DUAL_CD_MAX_FACTORIZATION_COST = 1e10;

/* Well below the default max_iter, so that the next algorithm always runs. */
static constexpr double LC_DUAL_CD_MAX_BUDGET = 4000;

/* ---- L1 penalties ---- */

/* The Gram matrix of least squares is formed if it costs at most this many passes; or on a path,
 * that many. */
static constexpr double LC_GRAM_MAX_PASSES = 20;
static constexpr double LC_GRAM_MAX_PATH_PASSES = 200;

/* Proximal quasi-Newton steps on all columns are used up to this many columns, if there are this
 * many rows for each, so that a sampled Hessian saves work. */
static constexpr int LC_PROXIMAL_MAX_COLUMNS = 1024;
static constexpr double LC_PROXIMAL_MIN_ROWS_PER_COLUMN = 10;
static constexpr double LC_PROXIMAL_ITERATIONS = 150;

/* A subproblem of the working set is never solved directly if that costs more epochs than this. */
static constexpr double LC_MAX_DIRECT_SOLVE_EPOCHS = 5000;
