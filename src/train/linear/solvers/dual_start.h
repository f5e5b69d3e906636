/* Turns weights into a start for the algorithms that have a coefficient for each row. */
#pragma once

#include "train/linear/duality_gap.h"

/* Writes slopes for which -X' slopes / l2_weight is near w: those of the loss at w, rescaled. That
 * succeeds if w minimises the same loss under another L2 weight; otherwise it returns false. */
bool lc_estimate_dual_start(const lc_certifier_t *certifier, const double *w, double *slopes);
