/* Nystrom's features: a row's kernel values against some landmarks, divided by the Cholesky factor
 * of the landmarks' own Gram matrix. Their dot products approximate the kernel. */
#pragma once

#include "kernel/crew.h"

/* Writes rows x landmarks features, on all of the crew's threads. Both they and `root`, the factor,
 * have the kernel's precision. */
void lc_whiten(lc_crew_t *crew, lc_pick_t rows, lc_pick_t landmarks, const void *root, void *out);
