#include "meta/path.h"

#include "linalg/blas.h"
#include "meta/dispatch.h"
#include "runtime/text.h"

#include <stdlib.h>

/* One fit of a path. */
typedef struct path_point {
    const lc_params_t *params;
    double value;
    int32_t index; /* in the caller's order */
} path_point_t;

lc_option_id_t lc_get_warm_path_option(const lc_params_t *params)
{
    if (lc_params_is(params, LC_OPTION_SOLVER, "sgd") ||
        lc_params_is(params, LC_OPTION_SOLVER, "gd") ||
        lc_params_is(params, LC_OPTION_PROBABILITY, "true") ||
        params->values[lc_params_find(params, "max_iter")])
        return LC_OPTION_END;
    return lc_get_kind(params)->path_option;
}

int lc_compare_penalties(const lc_params_t *params, double a, double b)
{
    const int order = (a > b) - (a < b);
    return lc_kind_has(lc_get_kind(params), LC_KIND_PATH_WEIGHS_PENALTY) ? -order : order;
}

lc_status_t lc_path_walker_fit(lc_path_walker_t *walker, lc_model_t *model,
                               lc_fit_input_t fit_input, lc_params_t params, lc_context_t context,
                               lc_error_t **error)
{
    if (lc_get_warm_path_option(&params) != LC_OPTION_END) {
        params.warm_start = walker->previous ? walker->previous : params.warm_start;
        fit_input.hints.on_path = true;
        fit_input.hints.cache = &walker->cache;
    }
    LC_TRY(lc_fit_within(model, &fit_input, &params, context, error));
    walker->previous = model;
    return LC_OK;
}

void lc_path_walker_deinit(lc_path_walker_t *walker)
{
    lc_arena_release(&walker->cache.arena);
    *walker = (lc_path_walker_t){};
}

lc_status_t lc_check_path_options(const lc_params_t *params, lc_error_t **error)
{
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(params->kind_name, &kind, error));
    if (kind->path_option == LC_OPTION_END)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "%s has no regularisation path, since it has neither C nor alpha",
                       kind->name);
    if (lc_params_is(params, LC_OPTION_PENALTY, "none"))
        return LC_FAIL(error, LC_ERROR_OPTION, "a path varies C, which penalty=none ignores");
    if (kind->path_option == LC_OPTION_C && !lc_params_is(params, LC_OPTION_NU, "none"))
        return LC_FAIL(error, LC_ERROR_OPTION, "a path varies C, which nu replaces");
    if (params->sum || params->checkpoint)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "a path takes neither workers nor a checkpoint");
    return LC_OK;
}

static lc_status_t set_path_value(lc_params_t *params, double value, lc_error_t **error)
{
    char text[LC_NUMBER_SIZE];
    lc_format_real(text, value);
    return lc_params_assign(params, lc_option(lc_get_kind(params)->path_option)->name, text, error);
}

static int compare_points(const void *x, const void *y)
{
    const path_point_t *a = x;
    const path_point_t *b = y;
    const int order = lc_compare_penalties(a->params, a->value, b->value);
    return order != 0 ? order : a->index - b->index;
}

/* Checks every value before the first fit starts, and sorts them from the strongest penalty. */
static lc_status_t sort_points(path_point_t *points, lc_params_t *options, const double *values,
                               int32_t count, lc_error_t **error)
{
    for (int32_t i = 0; i < count; i++) {
        LC_TRY(set_path_value(options, values[i], error));
        points[i] = (path_point_t){options, values[i], i};
    }
    qsort(points, (size_t)count, sizeof *points, compare_points);
    return LC_OK;
}

static lc_status_t fit_points(lc_model_t **models, const lc_dataset_t *dataset,
                              const lc_params_t *params, const double *values, int32_t count,
                              lc_context_t context, lc_error_t **error)
{
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    [[gnu::cleanup(lc_params_release)]] lc_params_t options = {};
    [[gnu::cleanup(lc_path_walker_deinit)]] lc_path_walker_t walker = {};
    path_point_t *points = LC_NEW(&arena, path_point_t, count);
    LC_TRY(lc_arena_check(&arena, error));
    LC_TRY(lc_params_copy(&options, params, error));
    LC_TRY(sort_points(points, &options, values, count, error));
    for (int32_t i = 0; i < count; i++) {
        context.progress_offset = (double)i / count;
        context.progress_scale = (double)(i + 1) / count - context.progress_offset;
        LC_TRY(set_path_value(&options, points[i].value, error));
        LC_TRY(lc_path_walker_fit(&walker, models[points[i].index],
                                  (lc_fit_input_t){.dataset = dataset},
                                  lc_params_merge_shallow(params, &options), context, error));
    }
    /* The products belong to this dataset, and must not start a path on another. */
    for (int32_t i = 0; i < count; i++)
        models[i]->expansion.products = nullptr;
    return LC_OK;
}

lc_status_t lc_fit_path(lc_model_t **models, const lc_dataset_t *dataset, const lc_params_t *params,
                        const double *values, int32_t count, lc_error_t **error)
{
    LC_TRY(lc_check_path_options(params, error));
    lc_call_state_t call;
    lc_context_t context = lc_fit_context_begin(&call, params);
    lc_apply_time_limit(&context, params);
    const lc_status_t status = fit_points(models, dataset, params, values, count, context, error);
    lc_blas_context_end(&context);
    return status;
}
