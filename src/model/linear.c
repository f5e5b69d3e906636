/* The linear predictor. It works in double precision whatever the rows' type. */
#include "linalg/gradient_pass.h"
#include "linalg/product.h"
#include "linalg/vector.h"
#include "model/model.h"
#include "platform/resources.h"
#include "simd/simd.h"

static int64_t plan(const lc_model_t *model, lc_view_t *view, double *row_flops)
{
    const int64_t functions = lc_decision_functions(&model->decision);
    if (view->form != LC_FORM_SPARSE && !lc_product_is_skinny(view->rows, view->columns, functions))
        view->form = LC_FORM_F64;
    if (view->rows <= 1)
        return 1;
    *row_flops = lc_get_pass_cost(view, functions) / 2 / (double)view->rows;
    return lc_view_tile_rows(view, functions);
}

static void *open_scratch(const lc_model_t *model, const lc_view_t *view, int64_t tile_rows,
                          lc_arena_t *arena)
{
    (void)model;
    return lc_view_is_direct(view) ? nullptr : lc_tile_buffers(view, tile_rows, 1, arena);
}

static bool margins(const lc_model_t *model, const lc_view_t *view, int64_t first, int64_t count,
                    void *scratch, double *out)
{
    const int64_t functions = lc_decision_functions(&model->decision);
    const double *intercepts = model->linear.weights + model->columns * functions;
    const lc_matrix_t tile = lc_view_tile(view, first, count, scratch);
    lc_tile_multiply_wide(&tile, model->linear.weights, functions, out);
    for (int64_t k = 0; k < functions; k++) {
        const double intercept = intercepts[k];
        for (int64_t i = 0; i < count; i++)
            out[i * functions + k] += intercept;
    }
    return true;
}

const lc_predictor_t lc_linear_predictor = {plan, open_scratch, .margins = margins};

lc_status_t lc_linear_allocate(lc_model_t *model, lc_error_t **error)
{
    const int64_t functions = lc_decision_functions(&model->decision);
    const double bytes = (double)(model->columns + 1) * (double)functions * sizeof(double);
    if (bytes > lc_get_memory_limit())
        return LC_FAIL(error, LC_ERROR_MEMORY,
                       "the weights of %" PRId64 " columns x %" PRId64
                       " functions take %.0f MB, which is more than this process may use",
                       model->columns, functions, bytes / LC_MEGABYTE);
    model->linear.weights = LC_NEW(&model->arena, double, (model->columns + 1) * functions);
    return lc_arena_check(&model->arena, error);
}

lc_status_t lc_linear_complete(lc_model_t *model, lc_error_t **error)
{
    const int64_t functions = lc_decision_functions(&model->decision);
    const double *weights = model->linear.weights;
    if (!lc_simd()->all_finite(weights, LC_F64, (model->columns + 1) * functions))
        return LC_FAIL(error, LC_ERROR_RANGE, "the weights are not finite");
    double *norms = LC_NEW(&model->arena, double, functions);
    LC_TRY(lc_arena_check(&model->arena, error));
    lc_column_dots(model->columns, functions, weights, weights, norms);
    for (int64_t k = 0; k < functions; k++)
        norms[k] = 1 / sqrt(norms[k]);
    model->linear.margins = norms;
    model->predictor_type =
        model->decision.scheme == LC_SCHEME_CHAIN ? LC_PREDICTOR_CHAIN : LC_PREDICTOR_LINEAR;
    return LC_OK;
}
