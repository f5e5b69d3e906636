/* What the trainers of kernel machines share: the Gram matrix, and the way from each function's
 * coefficients to one expansion. */
#pragma once

#include "kernel/kernel.h"
#include "train/kind.h"

/* One function, over the rows of the job's sample, in rising order. */
typedef struct lc_terms {
    int64_t count;
    int64_t *rows;
    double *coefficients;
    double intercept;
    double margin; /* 1 / |w| in the kernel's space, or 0 if that is not known */
    bool needs_double;
    lc_products_t products; /* wanted only on a path */
} lc_terms_t;

typedef struct lc_machine {
    lc_gram_t exact, quick; /* on the job's sample; the first is in double precision */
    lc_terms_t *terms;      /* per function */
    int32_t *numbers;       /* once finished: the vector that each row became, if it did */
    const int64_t *origins; /* where the sample's matrix is a copy: its vectors' rows in the data */
} lc_machine_t;

static inline int64_t lc_machine_origin(const lc_machine_t *machine, int64_t source)
{
    return machine->origins ? machine->origins[source] : source;
}

/* Makes a machine the job's state. `quick` is left for the caller to set. */
lc_status_t lc_machine_begin(lc_job_t *job, const lc_kernel_t *kernel, lc_error_t **error);

/* Keeps the coefficients that are not zero: one for each of the problem's rows, `step` apart. */
lc_status_t lc_terms_keep(lc_terms_t *terms, const lc_problem_t *problem,
                          const double *coefficients, int64_t step, lc_error_t **error);

lc_status_t lc_machine_finish(lc_job_t *job, lc_error_t **error);

/* The coefficients that a warm start has for one function, on the problem's rows and `step` apart.
 * Without one, they are left alone. */
void lc_machine_recall(const lc_job_t *job, const lc_problem_t *problem, int64_t function,
                       double *coefficients, int64_t step);
