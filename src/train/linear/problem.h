/* The prepared problem: what the algorithms derive from the rows and their weights alone. Each part
 * is built when first needed, and then serves every target and every penalty of a path. */
#pragma once

#include "train/linear/design.h"

typedef struct lc_prepared_problem {
    lc_design_t design;
    lc_arena_t *arena;
    double bytes; /* of the arena, counted against the memory limit */

    lc_view_t packed[2]; /* the design's rows in its own form, and in float32; or zeroed */
    lc_view_t transpose; /* of sparse rows; or zeroed */
    lc_row_t *columns;   /* then one of ones; `values` is nullptr until a column is loaded */

    double *correlations; /* X' slopes at the last solution on a working set; or nullptr */
    struct lc_compressed_problem *compressed; /* see solvers/gram.c */
} lc_prepared_problem_t;

/* Keeps no pointer to the sample's arrays, other than those of its matrix. */
lc_status_t lc_prepare_problem(lc_prepared_problem_t *problem, const lc_training_set_t *sample,
                               int64_t output_count, bool may_shift, const lc_context_t *context,
                               lc_arena_t *arena, lc_error_t **error);

/* Takes memory that stays with the problem. False if the context does not have it. */
bool lc_reserve_problem_memory(lc_prepared_problem_t *problem, double bytes, lc_context_t *context);

/* The rest set `problem->arena->failed` on allocation failure. */

/* The design's rows: packed if that speeds up passes and the context has the memory. */
lc_view_t lc_get_packed_rows(lc_prepared_problem_t *problem, bool use_float32,
                             lc_context_t *context);

/* The columns of a sparse design, as rows; or nullptr if the context lacks the memory. */
const lc_view_t *lc_get_transpose(lc_prepared_problem_t *problem, lc_context_t *context);

/* Loads the columns for which `is_needed` is set, each minus its lc_get_column_centre. False if the
 * context lacks the memory. */
bool lc_load_columns(lc_prepared_problem_t *problem, const bool *is_needed, bool has_intercept,
                     lc_context_t *context);

/* Positive, and proportional to the length of the centred column. */
static inline double lc_get_column_scale(const lc_design_t *design, int64_t column)
{
    return sqrt(design->variance[column] +
                DBL_EPSILON * design->mean[column] * design->mean[column] + DBL_MIN);
}

static inline double lc_get_column_centre(const lc_design_t *design, int64_t column,
                                          bool has_intercept)
{
    return has_intercept && design->view.form != LC_FORM_SPARSE ? design->mean[column] : 0;
}
