/* Under the hinge, a class that no hyperplane separates from the rest has the optimum f = -1, so
 * rounding error would choose among such classes. */
#pragma once

#include "train/linear/solver.h"

/* The part of the tolerance that breaking ties may use up. */
static constexpr double LC_TIE_BREAK_TOLERANCE_FRACTION = 0.05;

bool lc_may_have_constant_optimum(const lc_linear_solver_t *solver);

/* Gives each such class a tiny multiple of the smoothed hinge's solution, which ranks the rows. */
lc_status_t lc_break_ties(lc_linear_solver_t *solver, lc_error_t **error);
