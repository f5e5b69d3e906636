/* The best length for a step, found on the rows' scores.
 *
 * Near a hard margin, a Newton step for a kinked loss runs into rows that it knew nothing of, and
 * backtracking stops short of them again and again. The exact minimum along the step takes them in
 * (Keerthi and DeCoste 2005). Outputs that are not coupled each get their own. */
#pragma once

#include "linalg/gradient_pass.h"
#include "train/linear/risk.h"

typedef struct lc_exact_line_search {
    const lc_risk_t *risk;
    const lc_gradient_pass_t *pass;
    double *scores, *changes; /* rows x outputs: at the point, and along the step */
    double *tile, *curvature;
    struct lc_line_search_bracket *brackets;
} lc_exact_line_search_t;

/* Leaves it zeroed if the run has no memory to spare. Other failure is left in the arena. */
void lc_exact_line_search_init(lc_exact_line_search_t *search, const lc_risk_t *risk,
                               const lc_gradient_pass_t *pass, lc_context_t *context,
                               lc_arena_t *arena);

/* Scales a step from w, in which the risk falls. With an L1 penalty it is never lengthened. */
void lc_exact_line_search_scale_step(const lc_exact_line_search_t *search, const double *w,
                                     double *step);
