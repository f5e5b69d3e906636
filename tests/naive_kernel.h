/* Kernels straight from their definitions, in double precision. */
#pragma once

#include "support.h"

typedef struct naive_kernel {
    enum { GAUSSIAN, LINEAR, POLYNOMIAL, LAPLACIAN, SIGMOID } shape;
    double gamma, coef0, degree;
} naive_kernel_t;

/* One of each built-in kind; the sigmoid, which is not positive definite, is last. */
enum { KERNEL_COUNT = 5, DEFINITE_COUNT = 4 };
extern const naive_kernel_t kernels[KERNEL_COUNT];

const char *kernel_options(naive_kernel_t kernel);
double kernel_value(naive_kernel_t kernel, const double *x, const double *z, int64_t columns);

/* The values of a's rows against b's, as a table with a's labels. */
table_t gram_of(naive_kernel_t kernel, table_t a, table_t b);

/* A function's coefficient for every training row; and its value at x, from those. */
double *coefficients_of(const lc_model_t *model, int64_t function, int64_t rows);
double expansion_at(naive_kernel_t kernel, table_t table, const double *coefficients,
                    const double *x);
