/* The cost of generalised LVQ (Sato and Yamada 1995; Hammer and Villmann 2002; Schneider, Biehl and
 * Hammer 2009): the sum of weight x g(mu), with mu = (d+ - d-) / (d+ + d-) for the distances to the
 * nearest right and the nearest wrong prototype. g is a sigmoid, or (1 + mu) / 2, so that it runs
 * from 0 to 1.
 *
 * Its variables are the prototypes, and then the metric: the logarithms of the relevances, or the
 * matrices. None of them is constrained. Unit vectors, sums of 1 and traces of 1 are made from them
 * as they are used. */
#pragma once

#include "train/lvq/lvq.h"

typedef struct lc_cost {
    lc_lvq_t *lvq;
    double steepness;
    int64_t prototype_size, size;

    /* Set by each evaluation: roughly the second derivative of the cost in each prototype, in units
     * of the metric; and the sum of that times the distances. */
    double *stiffness, spread;

    int partition_count;
    struct lc_cost_lane *lanes;
    double *units;                   /* the prototypes as unit vectors, for the cosine distance */
    double *factors, *sums, *others; /* per prototype */
    double *traces;                  /* per matrix: the factor that made its trace 1 */
} lc_cost_t;

/* Takes memory from the run. */
lc_status_t lc_cost_init(lc_cost_t *cost, lc_lvq_t *lvq, lc_error_t **error);

/* The variables for the present prototypes and metric; and the reverse, which also fills the
 * codebook. The second returns the prototypes. */
void lc_cost_read(const lc_cost_t *cost, double *x);
const double *lc_cost_apply(lc_cost_t *cost, const double *x);

double lc_cost_evaluate(lc_cost_t *cost, const double *x, double *gradient);
