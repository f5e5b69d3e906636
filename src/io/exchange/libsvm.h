/* LIBSVM's model. It numbers the classes in the order of its line `label`, and lists the support
 * vectors class by class. The function of the classes i < j is positive for i:
 *
 *   f(x) = sum of coefficient * k(vector, x) - rho
 *
 * over the vectors of both. A vector's row has a coefficient for each class but its own, and then
 * its entries as INDEX:VALUE. With a precomputed kernel the one entry is 0:SERIAL, its row in the
 * training data from 1. With probA and probB, P(i | i or j) = 1 / (1 + exp(A f + B)).
 *
 * Regression and the one-class SVM have one function, and no classes in the file. */
#pragma once

#include "model/decision.h"

/* Where a vector of the class `own` has its coefficient against the class `other`. */
static inline int32_t lc_libsvm_slot(int32_t own, int32_t other)
{
    return other - (other > own);
}

/* One of the model's functions as the file has it. */
typedef struct lc_libsvm_pair {
    int64_t function; /* among the model's */
    double sign;      /* the file's function is the model's times this */
} lc_libsvm_pair_t;

/* For two of the file's classes, where `ranks` gives each one's place among the model's. */
static inline lc_libsvm_pair_t lc_libsvm_pair(const int32_t *ranks, int32_t count, int32_t i,
                                              int32_t j)
{
    return (lc_libsvm_pair_t){lc_pair_index(count, ranks[i], ranks[j]),
                              (i < j) == (ranks[i] > ranks[j]) ? 1 : -1};
}
