/* The design matrix as a linear solver sees it, and the map between its weights and the model's.
 *
 * An unpenalised intercept absorbs any shift of the columns. So a solver may omit the shift of the
 * model's transform, which keeps sparse rows sparse, and may shift a column that lies far from
 * zero, which avoids cancellation. Neither changes the objective. */
#pragma once

#include "train/kind.h"

/* One-vs-rest outputs that share a pass: enough to fill the vector lanes, and few enough that their
 * weights stay in cache. */
enum { LC_LINEAR_BLOCK = 16 };

/* In the order of the option's choices. */
typedef enum lc_precision { LC_PRECISION_AUTO, LC_PRECISION_F32, LC_PRECISION_F64 } lc_precision_t;

static inline lc_precision_t lc_get_precision_option(const lc_params_t *params)
{
    return (lc_precision_t)lc_params_choice(params, LC_OPTION_PRECISION);
}

typedef struct lc_design {
    lc_view_t view;
    double *shift, *scale;   /* those of the view, kept after it is packed */
    double *mean, *variance; /* of each column as the view gives it, under the rows' weights */
    double mean_square;      /* the weighted mean of |x|^2 */
    double largest_square;   /* the largest weighted mean square of one column */
    double typical_square;   /* the geometric mean of those that are not 0 */
} lc_design_t;

/* Unless `may_shift`, the rows are exactly those of the sample's view. The form is sparse or
 * float64. */
lc_status_t lc_design_init(lc_design_t *design, const lc_training_set_t *sample,
                           int64_t output_count, bool may_shift, lc_context_t *context,
                           lc_arena_t *arena, lc_error_t **error);

/* Zeroed weights for a solver. A problem that has all of the model's outputs uses the model's own.
 */
lc_status_t lc_allocate_solver_weights(const lc_problem_t *problem, const lc_model_t *model,
                                       double **w, lc_context_t *context, lc_arena_t *arena,
                                       lc_error_t **error);

/* Copy the problem's outputs between a model and w, which is (columns + 1) x outputs. */
void lc_import_weights(const lc_design_t *design, const lc_problem_t *problem,
                       const lc_model_t *model, double *w);
void lc_export_weights(const lc_design_t *design, const lc_problem_t *problem, const double *w,
                       lc_model_t *model);

/* The last step of every trainer of a linear predictor. */
lc_status_t lc_linear_finish(lc_job_t *job, lc_error_t **error);
