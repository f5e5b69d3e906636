/* The weights of several linear functions, for learners that take one row at a time. */
#pragma once

#include "linalg/view.h"

/* Where the weights lie. The intercept is the last column. */
typedef struct lc_weight_layout {
    int64_t columns, functions;
    int64_t column_stride, function_stride;
    const lc_simd_t *simd;
} lc_weight_layout_t;

/* The layout of a model's weights. */
static inline lc_weight_layout_t lc_make_layout_by_column(int64_t columns, int64_t functions)
{
    return (lc_weight_layout_t){columns, functions, functions, 1, lc_simd()};
}

/* Puts whichever is longer in the vector lanes: a dense row, or the functions. */
static inline lc_weight_layout_t lc_choose_weight_layout(const lc_view_t *view, int64_t functions)
{
    const int64_t long_row = 4 * functions;
    if (functions == 1 || view->form == LC_FORM_SPARSE || view->columns < long_row)
        return lc_make_layout_by_column(view->columns, functions);
    return (lc_weight_layout_t){view->columns, functions, 1,
                                lc_round_up(view->columns + 1, LC_DOUBLES_PER_LINE), lc_simd()};
}

static inline int64_t lc_get_weight_index(const lc_weight_layout_t *layout, int64_t column,
                                          int64_t function)
{
    return column * layout->column_stride + function * layout->function_stride;
}

static inline int64_t lc_get_layout_size(const lc_weight_layout_t *layout)
{
    return lc_get_weight_index(layout, layout->columns, layout->functions - 1) + 1;
}

/* Each function's value at a row of doubles, with its intercept. */
static inline void lc_layout_score_row(const lc_weight_layout_t *layout, const double *weights,
                                       const lc_row_t *row, double *scores)
{
    if (layout->function_stride == 1)
        layout->simd->row_product(row->values, row->indices, row->count, weights, layout->functions,
                                  scores);
    else
        layout->simd->row_dots(row->values, row->count, weights, layout->function_stride,
                               layout->functions, scores);
    for (int64_t k = 0; k < layout->functions; k++)
        scores[k] += weights[lc_get_weight_index(layout, layout->columns, k)];
}

/* Leaves the function's intercept alone. */
static inline void lc_layout_add_row(const lc_weight_layout_t *layout, double *weights,
                                     int64_t function, const lc_row_t *row, double amount)
{
    layout->simd->add_row(row->values, row->indices, row->count, amount,
                          weights + lc_get_weight_index(layout, 0, function),
                          layout->column_stride);
}

/* The rest leave out the intercepts. */

/* For each function, the sum of the products of its weights in a and in b. */
void lc_layout_compute_dots(const lc_weight_layout_t *layout, const double *a, const double *b,
                            double *sums);

/* out = factor x a + other x b, with the two numbers given for each function. `others` may be
 * nullptr.
 */
void lc_layout_combine(const lc_weight_layout_t *layout, double *out, const double *factors,
                       const double *a, const double *others, const double *b);

/* Writes each function as a unit vector, or as zero, and leaves in `factors` what it was multiplied
 * by. */
void lc_layout_normalise(const lc_weight_layout_t *layout, const double *weights, double *factors,
                         double *out);
