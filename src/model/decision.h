/* From the values of a model's functions to scores, probabilities and a class. */
#pragma once

#include "data/labels.h"
#include "model/calibration.h"

/* The values of these two are stored in model files. */
typedef enum lc_scheme : uint32_t {
    LC_SCHEME_BINARY = 0, /* one function, positive for the later class */
    LC_SCHEME_JOINT = 1,  /* one per class, trained together */
    LC_SCHEME_OVR = 2,    /* one per class, against the rest */
    LC_SCHEME_OVO = 3,    /* one per pair, positive for the later class */
    LC_SCHEME_VALUES = 4, /* regression: one per target, and no classes */
    LC_SCHEME_CHAIN = 5,  /* one per class, even for two; a whole sequence is decided at once */
    LC_SCHEME_COUNT = 6
} lc_scheme_t;

typedef enum lc_link : uint32_t {
    LC_LINK_NONE = 0,   /* no probabilities */
    LC_LINK_LOGIT = 1,  /* a function's value is a log-odds */
    LC_LINK_PROBIT = 2, /* it is a quantile of the normal distribution */
    LC_LINK_COUNT = 3
} lc_link_t;

typedef struct lc_decision {
    lc_scheme_t scheme;
    lc_link_t link;
    lc_classes_t classes;

    /* The classes that had weight in training, in order. The scheme counts only these. */
    int32_t trained_count;
    int32_t *trained;

    int32_t targets; /* 0 unless the scheme is LC_SCHEME_VALUES */

    /* If it was imported: each trained class's place among the file's labels. LIBSVM's and
     * LIBLINEAR's ties then hold: a margin of 0 is for the later of two in that order, and equal
     * votes or scores are for the earliest. */
    int32_t *places;

    lc_calibration_t calibration;
} lc_decision_t;

int64_t lc_decision_functions(const lc_decision_t *decision);

/* The function of two trained classes, in either order, under LC_SCHEME_OVO. */
static inline int64_t lc_pair_index(int64_t count, int64_t a, int64_t b)
{
    const int64_t earlier = lc_min(a, b), later = lc_max(a, b);
    return earlier * (2 * count - earlier - 1) / 2 + later - earlier - 1;
}

/* Whether the link gives probabilities, with no calibration. */
bool lc_link_suffices(const lc_decision_t *decision);

/* The values per row of an output, or 0 if the rule does not give it. */
int64_t lc_decision_width(const lc_decision_t *decision, lc_output_t output);

/* The number of values that lc_decide needs as scratch. */
int64_t lc_decision_scratch(const lc_decision_t *decision);

/* Turns rows x functions margins into predictions, scores or probabilities. */
void lc_decide(const lc_decision_t *decision, lc_output_t output, int64_t rows,
               const double *margins, double *scratch, double *out);

/* The index of the highest score; of equal ones, the earliest. */
int32_t lc_first_largest(const double *scores, int32_t count);
