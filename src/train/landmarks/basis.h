/* The landmarks of one problem, and the Cholesky factor L of their Gram matrix.
 *
 * A function with the coefficients a has the weights w = L' a, and |w| is its norm in the kernel's
 * space. It is linear in the features L^-1 k(landmarks, x). */
#pragma once

#include "kernel/tile.h"
#include "train/kind.h"

typedef struct lc_basis {
    int64_t rank;
    int64_t *members; /* each landmark's row in the job's sample, rising */
    double *root;     /* L; nullptr if time ran out */
} lc_basis_t;

/* Takes those of the `drawn` rows that belong to the problem, without any that earlier ones already
 * span, such as duplicates. Takes memory from the run. */
lc_status_t lc_basis_init(lc_basis_t *basis, const lc_gram_t *gram, lc_pick_t drawn,
                          const lc_problem_t *problem, lc_context_t *context, lc_arena_t *arena,
                          lc_error_t **error);

static inline lc_pick_t lc_basis_pick(const lc_basis_t *basis)
{
    return (lc_pick_t){basis->members, 0, basis->rank};
}

/* Writes L^-1 times random signs: what errors of 1 in a row's kernel values do to its features. */
void lc_basis_probe(const lc_basis_t *basis, double *out);
