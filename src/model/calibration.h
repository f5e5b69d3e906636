/* A map from the values of a model's functions to probabilities, beside or in place of its link. */
#pragma once

#include "runtime/common.h"

/* These values are stored in model files. */
typedef enum lc_map : uint32_t {
    LC_MAP_NONE = 0,

    /* A line for each function, and then a power. The line gives a log-odds for two classes or for
     * a pair, and otherwise the input of a softmax. Pairs are coupled, and the result is raised to
     * the power and normalised. This map also decides the scores and the label. */
    LC_MAP_FITTED = 1,

    /* The rest come from LIBSVM, and leave the scores and the label alone. */
    LC_MAP_LIBSVM = 2,  /* a line for each pair, which gives its log-odds */
    LC_MAP_MARKS = 3,   /* the ten rising values at which an inlier's probability steps up */
    LC_MAP_LAPLACE = 4, /* the scale of a regression's errors, which gives no output */
    LC_MAP_COUNT = 5
} lc_map_t;

typedef struct lc_line {
    double slope, offset;
} lc_line_t;

typedef struct lc_calibration {
    lc_map_t map;
    double *values;
} lc_calibration_t;

/* The number of values that a map has. */
int64_t lc_map_size(lc_map_t map, int64_t functions);

static inline lc_line_t *lc_calibration_lines(const lc_calibration_t *calibration)
{
    return (lc_line_t *)calibration->values;
}

static inline double *lc_calibration_power(const lc_calibration_t *calibration, int64_t functions)
{
    return calibration->values + 2 * functions;
}

/* Each margin under its line. The results are finite, and so are their differences. */
void lc_apply_lines(const lc_calibration_t *calibration, int64_t functions, const double *margins,
                    double *out);

/* The probability of an inlier, under LC_MAP_MARKS. */
double lc_apply_marks(const lc_calibration_t *calibration, double margin);
