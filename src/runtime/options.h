/* Every option, declared once. Validation, introspection, the command's help and the options page
 * all come from this table. Two rows may share a name when kinds give it different meanings. */
#pragma once

#include "runtime/common.h"

typedef enum lc_option_id {
    LC_OPTION_END, /* closes a list of options */
    LC_OPTION_C,
    LC_OPTION_PENALTY,
    LC_OPTION_L1_RATIO,
    LC_OPTION_FIT_INTERCEPT,
    LC_OPTION_CLASS_WEIGHT,
    LC_OPTION_MULTICLASS,
    LC_OPTION_SCALE,
    LC_OPTION_SOLVER,
    LC_OPTION_TOL,
    LC_OPTION_MAX_ITER,
    LC_OPTION_LEARNING_RATE,
    LC_OPTION_BATCH_SIZE,
    LC_OPTION_CLASSES,
    LC_OPTION_AGAINST_REST,
    LC_OPTION_HINGE_LOSS,
    LC_OPTION_HINGE_SCHEME,
    LC_OPTION_HINGE_TOL,
    LC_OPTION_VARIANT,
    LC_OPTION_TAGGER_VARIANT,
    LC_OPTION_PERCEPTRON_KERNEL,
    LC_OPTION_EPOCHS,
    LC_OPTION_SHUFFLE,
    LC_OPTION_RULE,
    LC_OPTION_PROTOTYPES,
    LC_OPTION_INIT,
    LC_OPTION_DISTANCE,
    LC_OPTION_LVQ_EPOCHS,
    LC_OPTION_LVQ_RATE,
    LC_OPTION_SCHEDULE,
    LC_OPTION_WINDOW,
    LC_OPTION_LVQ_EPSILON,
    LC_OPTION_STEEPNESS,
    LC_OPTION_RANK,
    LC_OPTION_LOCALITY,
    LC_OPTION_LVQ_TOL,
    LC_OPTION_KERNEL,
    LC_OPTION_GAMMA,
    LC_OPTION_DEGREE,
    LC_OPTION_COEF0,
    LC_OPTION_LANDMARKS,
    LC_OPTION_NU,
    LC_OPTION_OUTLIER_NU,
    LC_OPTION_SVR_C,
    LC_OPTION_EPSILON,
    LC_OPTION_SVR_TOL,
    LC_OPTION_PAIRWISE,
    LC_OPTION_DUAL_TOL,
    LC_OPTION_MAX_PAIRS,
    LC_OPTION_SVR_LOSS,
    LC_OPTION_LINEAR_SVR_TOL,
    LC_OPTION_LINEAR_ITERATIONS,
    LC_OPTION_ELASTIC_NET_ALPHA,
    LC_OPTION_ELASTIC_NET_L1_RATIO,
    LC_OPTION_POSITIVE,
    LC_OPTION_ALPHA,
    LC_OPTION_TASK,
    LC_OPTION_RIDGE_SOLVER,
    LC_OPTION_RIDGE_TOL,
    LC_OPTION_RIDGE_ITERATIONS,
    LC_OPTION_PROBABILITY,
    LC_OPTION_SEED,
    LC_OPTION_THREADS,
    LC_OPTION_TIME_LIMIT,
    LC_OPTION_MEMORY_MB,
    LC_OPTION_PRECISION,
    LC_OPTION_FOLDS, /* from here on, those of a search */
    LC_OPTION_METRIC,
    LC_OPTION_CELL_TIME_LIMIT,
    LC_OPTION_LABELS, /* and from here on, those of a reader */
    LC_OPTION_INDEX_BASE,
    LC_OPTION_FORMAT,
    LC_OPTION_FIELDS,
    LC_OPTION_ENCODING,
    LC_OPTION_LABEL,
    LC_OPTION_IGNORE,
    LC_OPTION_NUMBERS,
    LC_OPTION_CATEGORIES,
    LC_OPTION_WEIGHTS,
    LC_OPTION_GROUPS,
    LC_OPTION_MISSING,
    LC_OPTION_HEADER,
    LC_OPTION_SEPARATOR,
    LC_OPTION_DECIMAL,
    LC_OPTION_MMAP,
    LC_OPTION_COUNT
} lc_option_id_t;

typedef enum lc_option_type {
    LC_BOOLEAN,
    LC_INTEGER,
    LC_REAL,
    LC_REAL_LIST, /* one real, or several joined by commas */
    LC_CHOICE,
    LC_TEXT
} lc_option_type_t;

typedef struct lc_option {
    const char *name;
    lc_option_type_t type;
    const char *default_value;
    const char *choices; /* joined by '|'; a number option may take words too, such as "auto" */
    const char *range;   /* an interval, such as "(0, inf]"; empty if it takes no numbers */
    const char *help;
} lc_option_t;

const lc_option_t *lc_option(lc_option_id_t id);
const char *lc_option_type_name(lc_option_type_t type);
