/* The dual program behind every support vector machine:
 *
 *     minimise 1/2 b' K b + q' b    subject to    low <= b <= high,
 *
 * with the sum of b over each group of variables held fixed. With b = y a this is C-SVC,
 * epsilon-SVR and the one-class SVM in one group, and their nu forms in two.
 *
 * It is solved by sequential minimal optimisation with second-order working set selection (Fan,
 * Chen and Lin 2005), on one block of variables at a time, with shrinking. The stopping rule is
 * LIBSVM's: over all variables, no pair of a group violates the optimality conditions by
 * `tolerance`. */
#pragma once

#include "kernel/kernel.h"

enum { LC_MAX_GROUPS = 2 };

typedef struct lc_dual {
    const lc_gram_t *gram;
    int64_t rows;
    const int64_t *members; /* the Gram matrix's row for each of these */

    /* Variable c x rows + i is copy c of row i; the copies share a kernel row. */
    int copies;
    const double *linear, *low, *high;
    const uint8_t *groups; /* each variable's group, 0 or 1; nullptr for one group */

    /* Every bound is 0 or infinite. The minimum may then be minus infinity, which is an error. */
    bool is_cone;

    double tolerance;
    int64_t max_iterations; /* of pairs */
} lc_dual_t;

typedef struct lc_dual_solution {
    double *variables; /* given a feasible start */
    double *products;  /* receives K b, one for each row */

    /* nullptr; or, for one call, the coefficients whose products are in `products` already. */
    const double *reflected;

    /* In each group, the value that -(K b + q) has at the variables between their bounds. */
    double offsets[LC_MAX_GROUPS];
    double quadratic;           /* b' K b */
    lc_solver_result_t outcome; /* its gap is the duality gap */
} lc_dual_solution_t;

/* The sum of a row's variables. */
static inline double lc_dual_coefficient(const lc_dual_t *dual, const double *variables,
                                         int64_t row)
{
    return variables[row] + (dual->copies == 2 ? variables[dual->rows + row] : 0);
}

/* Moves any variables into their bounds and then makes each group add up to its total, which must
 * be possible. */
void lc_dual_make_feasible(const lc_dual_t *dual, const double totals[LC_MAX_GROUPS],
                           double *variables);

/* Uses the rest of the run's memory as a cache. Iterations count on from the solution's. */
lc_status_t lc_smo_solve(const lc_dual_t *dual, lc_dual_solution_t *solution, lc_context_t context,
                         lc_error_t **error);
