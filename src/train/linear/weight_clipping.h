/* Rows so heavy that under a hinge they are constraints, as in a class of weight 10^20. */
#pragma once

#include "train/linear/solver.h"

/* lc_solve_risk, repeated with clipped weights if some rows are too heavy for it. */
lc_status_t lc_solve_with_weight_clipping(lc_linear_solver_t *solver, lc_error_t **error);
