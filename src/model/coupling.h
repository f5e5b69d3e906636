/* From the log-odds of each pair of classes to one probability for each class, by the second method
 * of Wu, Lin and Weng, "Probability estimates for multi-class classification by pairwise coupling"
 * (2004). With r_ab = P(a | a or b), it finds the p that sums to 1 and minimises
 *
 *   sum over pairs of (r_ba p_a - r_ab p_b)^2 = p' Q p
 *
 * Both functions overwrite `log_odds`, which favours the later class of each pair. */
#pragma once

#include "runtime/common.h"

static inline int64_t lc_coupling_scratch(int64_t count)
{
    return count * (count + 2);
}

/* Solves exactly. Every result is positive. */
void lc_couple(int32_t count, double *log_odds, double *scratch, double *p);

/* Iterates as far as LIBSVM does, which leaves errors of about 0.005 that depend on the order of
 * the classes. `places` gives each one's place in that order. */
void lc_couple_as_libsvm(int32_t count, const int32_t *places, double *log_odds, double *scratch,
                         double *p);
