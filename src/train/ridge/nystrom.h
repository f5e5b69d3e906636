/* A preconditioner for the dual ridge system: the inverse of L L' + shift, where L L' is the
 * Nystrom approximation of S K S from randomly chosen rows. It takes out the large eigenvalues,
 * which are what slows conjugate gradients down (Frangella, Tropp and Udell 2023). */
#pragma once

#include "kernel/crew.h"
#include "linalg/gradient_pass.h"
#include "train/ridge/system.h"

typedef struct lc_nystrom {
    const lc_ridge_t *ridge;
    int64_t rank;     /* 0 if there is no approximation, and then it is the identity */
    lc_view_t factor; /* L, rows x rank, in the kernel's precision */
    lc_gradient_pass_t pass;
    double *inner;   /* the Cholesky factor of L' L + shift */
    double *reduced; /* (rank + 1) x targets */
} lc_nystrom_t;

/* The rank whose set-up takes about `flops`, within `bytes`. */
int64_t lc_nystrom_choose_rank(const lc_gram_t *gram, double flops, double bytes);

lc_status_t lc_nystrom_init(lc_nystrom_t *nystrom, const lc_ridge_t *ridge, lc_crew_t *crew,
                            int64_t rank, lc_error_t **error);

/* out = the preconditioner times v, up to a constant factor. */
void lc_nystrom_apply(const lc_nystrom_t *nystrom, const double *v, double *out);
