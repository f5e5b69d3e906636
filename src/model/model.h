/* A model is a column transform, one predictor and a decision rule. */
#pragma once

#include "data/dataset.h"
#include "data/transform.h"
#include "kernel/kernel.h"
#include "model/decision.h"
#include "nearest/codebook.h"
#include "runtime/params.h"

/* A fitted array that the caller can read. */
typedef struct lc_array {
    const char *name;
    lc_matrix_t matrix;
} lc_array_t;

enum { LC_MAX_ARRAYS = 16 };

/* What each predictor supplies, so that batching and threads are written once. */
typedef struct lc_predictor {
    /* Sets the form and transform of a view of new rows. Returns the rows for one tile, and sets
     * the work for one row. */
    int64_t (*plan)(const lc_model_t *model, lc_view_t *view, double *row_flops);

    /* One worker's scratch memory. Failure is left in the arena. */
    void *(*open)(const lc_model_t *model, const lc_view_t *view, int64_t tile_rows,
                  lc_arena_t *arena);

    /* Writes count x functions values. For one row it must not call BLAS. The rows have not been
     * checked: one with a value that is not finite must give a result that is not finite. False if
     * a callback failed. */
    bool (*margins)(const lc_model_t *model, const lc_view_t *view, int64_t first, int64_t count,
                    void *scratch, double *out);

    /* The width of an output that only this predictor has, or 0; and a tile of it, of which the
     * same holds as of margins. Both may be nullptr. */
    int64_t (*own_width)(const lc_model_t *model, lc_output_t output);
    void (*own_output)(const lc_model_t *model, lc_output_t output, int64_t first, int64_t count,
                       void *scratch, double *out);
} lc_predictor_t;

/* f(x) = w x + b on rows as the caller gives them: the model's transform is folded in. */
typedef struct lc_linear {
    double *weights; /* (columns + 1) x functions, with the intercepts last; or nullptr */
    double *margins; /* 1 / |w| of each function */
} lc_linear_t;

/* One function's f(x) - b at the rows that it was trained on. */
typedef struct lc_products {
    const double *values;
    int64_t count;
    lc_type_t precision; /* of the kernel values behind them */
} lc_products_t;

/* f(x) = sum_i coefficient_i k(vector_i, x) + b. With a linear or a precomputed kernel the model
 * also has linear weights, and predicts by those. */
typedef struct lc_expansion {
    lc_kernel_t kernel;
    lc_matrix_t vectors;      /* as the training data had them; none for a precomputed kernel */
    double *support;          /* their rows in the training data, rising */
    lc_matrix_t coefficients; /* functions x vectors: sparse, with rising indices */
    double *intercepts;       /* nullptr if the model has no expansion */
    double *margins;          /* 1 / |w| of each function in the kernel's space, or nullptr */
    lc_view_t ready;          /* the vectors in the kernel's form */
    const double *norms;

    /* Only within a search: where the next fit starts from; and, while the model predicts rows of
     * its own dataset, their pairings. */
    lc_products_t *products;
    const lc_pairings_t *pairings;
} lc_expansion_t;

/* The class of the nearest prototype. A class's function is (d' - d) / (d' + d), for the distances
 * d to its own nearest prototype and d' to the nearest of any other class. */
typedef struct lc_prototypes {
    double *values; /* count x columns, in the data's own units; nullptr if the model has none */
    const int64_t *starts;  /* the first of each trained class, and then the end */
    lc_codebook_t codebook; /* on rows under `origin` */

    lc_transform_t origin;
    double *classes;    /* each one's, among all the model's */
    double *relevances; /* metrics x columns, or nullptr */
    double *centre;     /* of the projected prototypes, or nullptr */
} lc_prototypes_t;

typedef struct lc_series {
    double *values;
    int64_t count;
} lc_series_t;

/* One change to a voted perceptron: `amount` times a vector was added to a function, after `step`
 * earlier steps. All are reals, so that a list of them is a matrix. */
typedef struct lc_update {
    double vector, function, amount, step;
} lc_update_t;

enum { LC_UPDATE_FIELDS = sizeof(lc_update_t) / sizeof(double) };

/* What an online learner has been through, and needs in order to go on. Empty for other models. */
typedef struct lc_history {
    double rows, weight; /* of all batches together */
    lc_series_t steps;   /* per function: the rows that a perceptron or sgd has visited */
    lc_series_t squares; /* for sgd, each function's mean of |x|^2; for LVQ, see lvq.h */
    /* If averaged: the last weights, or the last coefficients and intercepts. For LVQ: each
     * prototype's rate, or its stiffness and then the metric's. */
    lc_series_t latest;

    lc_series_t updates;  /* if voted: each function's, in order */
    lc_series_t mistakes; /* of a perceptron, in each epoch of its last batch */
} lc_history_t;

/* Which of a model's parts are set, and how it predicts from them. */
typedef enum lc_predictor_type {
    LC_PREDICTOR_NONE,      /* the model is empty, or is still being filled in */
    LC_PREDICTOR_LINEAR,    /* `linear` */
    LC_PREDICTOR_CHAIN,     /* `linear` and `transitions` */
    LC_PREDICTOR_EXPANSION, /* `expansion` */
    LC_PREDICTOR_COLLAPSED, /* `expansion`, and its sum in `linear`, by which it predicts */
    LC_PREDICTOR_VOTED,     /* `expansion` and `history.updates` */
    LC_PREDICTOR_PROTOTYPES /* `prototypes` */
} lc_predictor_type_t;

extern const lc_predictor_t lc_linear_predictor, lc_expansion_predictor, lc_voted_predictor,
    lc_prototype_predictor;

struct lc_model {
    lc_params_t params; /* its owner is the kind */
    lc_solver_result_t outcome;
    const char *plan; /* the names of the algorithms that ran, or nullptr */
    int64_t columns;
    lc_numbering_t numbering;
    lc_attributes_t attributes;
    lc_schema_t *schema; /* of the training table, or nullptr */
    lc_transform_t transform;
    lc_decision_t decision;

    lc_predictor_type_t predictor_type;
    lc_linear_t linear;
    lc_expansion_t expansion;
    lc_prototypes_t prototypes;
    double *transitions; /* of a tagger, beside its linear part: see model/chain.h */
    double alpha;        /* the penalty that leave-one-out chose, or 0 */
    lc_history_t history;

    lc_arena_t arena;
};

static inline bool lc_model_is_complete(const lc_model_t *model)
{
    return model->predictor_type != LC_PREDICTOR_NONE;
}

static inline bool lc_model_is_tagger(const lc_model_t *model)
{
    return model->predictor_type == LC_PREDICTOR_CHAIN;
}

static inline bool lc_model_has_weights(const lc_model_t *model)
{
    return model->predictor_type == LC_PREDICTOR_LINEAR ||
           model->predictor_type == LC_PREDICTOR_CHAIN ||
           model->predictor_type == LC_PREDICTOR_COLLAPSED;
}

static inline bool lc_model_has_expansion(const lc_model_t *model)
{
    return model->predictor_type == LC_PREDICTOR_EXPANSION ||
           model->predictor_type == LC_PREDICTOR_COLLAPSED ||
           model->predictor_type == LC_PREDICTOR_VOTED;
}

/* The functions that compute the decision values of a complete model. */
const lc_predictor_t *lc_model_get_predictor(const lc_model_t *model);

/* An empty model, or nullptr. */
lc_model_t *lc_model_create(void);
void lc_model_destroy(lc_model_t *model);

/* Makes it empty again. */
void lc_model_clear(lc_model_t *model);

/* The numeric option of this name that the model is trained with. NaN if it is set to a word, or
 * if the model's kind has no such option. */
double lc_model_get_option(const lc_model_t *model, const char *name);

int lc_model_list_arrays(const lc_model_t *model, lc_array_t arrays[LC_MAX_ARRAYS]);

/* Zeroed weights for `linear`. */
lc_status_t lc_linear_allocate(lc_model_t *model, lc_error_t **error);

/* Each makes its part, once that is filled in, the model's predictor, and sets `predictor_type`. */
lc_status_t lc_linear_complete(lc_model_t *model, lc_error_t **error);
lc_status_t lc_expansion_complete(lc_model_t *model, lc_error_t **error);
lc_status_t lc_prototypes_complete(lc_model_t *model, lc_error_t **error);

/* The transform under which a codebook sees rows. Euclidean distances ignore a shift, so sparse
 * rows get none, and dense ones are brought near the origin if `examples` of them lie far from it.
 * Failure is left in the arena. */
lc_transform_t lc_choose_origin(const lc_model_t *model, const lc_view_t *examples,
                                lc_arena_t *arena);

/* What turns each function's values into distances, or nullptr if they have none. */
const double *lc_model_margins(const lc_model_t *model);
