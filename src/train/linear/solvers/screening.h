/* The duality gap of an L1 penalty, from a pass in float32.
 *
 * The dual needs a column's correlation only if that exceeds the L1 weight; for the others a bound
 * suffices. So the pass reads half as many bytes, each result is raised by a bound on its rounding
 * error, and only the columns of the working set are recomputed in float64. */
#pragma once

#include "train/linear/duality_gap.h"
#include "train/linear/solver.h"

typedef struct lc_screening {
    const lc_prepared_problem_t *problem;
    lc_view_t view; /* in float32 */
    lc_gradient_pass_t pass;
} lc_screening_t;

lc_status_t lc_screening_init(lc_screening_t *screening, const lc_linear_solver_t *solver,
                              lc_error_t **error);

/* Like lc_evaluate_dual, but some of the correlations that it leaves are slightly too large. */
double lc_evaluate_screened_dual(const lc_screening_t *screening, const lc_certifier_t *certifier,
                                 double *slopes);
