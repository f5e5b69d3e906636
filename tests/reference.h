/* Logistic and softmax regression written the slow and obvious way, in long double. */
#pragma once

#include "support.h"

/* The documented objective at a model's weights. An infinite C leaves only the loss. */
double logistic_objective(table_t table, int classes, double c, const lc_model_t *model);

/* Its minimum, by Newton's method with Gaussian elimination. */
double logistic_optimum(table_t table, int classes, double c, bool intercept);
