/* Vectors of doubles, of any length. Long ones are shared among the run's threads. */
#pragma once

#include "runtime/context.h"

double lc_dot(const lc_context_t *context, int64_t count, const double *x, const double *y);

/* out = a x + b y. `out` may be either of them. */
void lc_combine(const lc_context_t *context, int64_t count, double *out, double a, const double *x,
                double b, const double *y);

static inline void lc_axpy(const lc_context_t *context, int64_t count, double *out, double a,
                           const double *x)
{
    lc_combine(context, count, out, a, x, 1, out);
}

static inline void lc_set_scaled(const lc_context_t *context, int64_t count, double *out, double a,
                                 const double *x)
{
    lc_combine(context, count, out, a, x, 0, x);
}

double lc_sum(int64_t count, const double *x);
double lc_asum(int64_t count, const double *x);
double lc_vector_max(int64_t count, const double *x);

/* For matrices by row: the product of each column of a with the same column of b; and out = x + y
 * times each column's factor, where `out` may be either of them. */
void lc_column_dots(int64_t rows, int64_t columns, const double *a, const double *b, double *dots);
void lc_combine_columns(int64_t rows, int64_t columns, double *out, const double *x,
                        const double *factors, const double *y);
