/* A symmetric matrix under the sweep operator (Goodnight 1979).
 *
 * With the indices B swept and the others N, the matrix A has become
 *
 *     -inverse(A_BB)           inverse(A_BB) A_BN
 *     A_NB inverse(A_BB)       A_NN - A_NB inverse(A_BB) A_BN.
 *
 * Moving an index either way is an update of rank one. These wait until there are enough of them
 * for a matrix product. */
#pragma once

#include "runtime/arena.h"

typedef struct lc_tableau {
    int64_t order;
    double *matrix;   /* order x order, of which the lower triangle counts; without what waits */
    double *diagonal; /* up to date */
    bool *swept;
    int64_t waiting;
    double *columns, *multiples; /* waiting x order: the updates are column x multiple' */
} lc_tableau_t;

double lc_tableau_bytes(int64_t order);

/* Works on the matrix in place. Failure is left in the arena. */
void lc_tableau_init(lc_tableau_t *tableau, double *matrix, int64_t order, lc_arena_t *arena);

void lc_tableau_read(const lc_tableau_t *tableau, int64_t index, double *column);

/* Sweeps an index, or undoes that. `column` is its own, as just read. */
void lc_tableau_pivot(lc_tableau_t *tableau, int64_t index, const double *column);
