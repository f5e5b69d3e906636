/* The thresholds by which ridge chooses its algorithms. They affect speed, never the optimum. */
#pragma once

/* A direct solution is worth this many times the cost of one within `tol`. */
static constexpr double LC_DIRECT_SOLVE_COST_FACTOR = 2;

/* The passes that conjugate gradients are expected to take with the diagonal preconditioner, on
 * tall and on wide rows. Both are high, because a direct solve does not depend on conditioning. */
static constexpr double LC_RIDGE_TALL_PASSES = 100;
static constexpr double LC_RIDGE_WIDE_PASSES = 40;

/* With the normal equations of a sample of this size, each pass gains about a digit. */
static constexpr int LC_RIDGE_SAMPLE_ROWS_PER_COLUMN = 12;
static constexpr int LC_RIDGE_MIN_SAMPLE_ROWS = 8000;
static constexpr double LC_RIDGE_SAMPLED_PASSES = 8;

/* A row of the dual's Gram matrix costs this fraction of a pass. */
static constexpr double LC_RIDGE_DUAL_ROW_PASSES = 1.0 / 16;

/* The dual sums the products of all columns, so it loses the typical ones if the largest mean
 * square is this many times theirs. */
static constexpr double LC_RIDGE_MAX_DUAL_SCALE_RATIO = 1e6;

/* A Gram matrix that is cached is expected to serve this many values of alpha. */
static constexpr double LC_RIDGE_PATH_LENGTH = 4;

/* The rate of conjugate gradients is extrapolated once they have spent this fraction of their
 * budget, and at least this many iterations. */
static constexpr double LC_RIDGE_PROBE_FRACTION = 1.0 / 12;
static constexpr int LC_RIDGE_MIN_PROBE_ITERATIONS = 8;

/* The rows from which the columns' shifts are estimated, for a solve that takes one pass. */
static constexpr int LC_RIDGE_SUBSAMPLE_ROWS = 256;

/* With a kernel, the direct solve may take this fraction of the memory. */
static constexpr double LC_RIDGE_KERNEL_MEMORY_FRACTION = 0.9;
