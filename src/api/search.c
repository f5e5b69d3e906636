/* Search and cross-validation. */
#include "select/search.h"
#include "api/handle.h"
#include "train/kind.h"

#include <stdlib.h>

static lc_status_t copy_options(lc_search_t *search, const lc_params_t *params,
                                const lc_params_t *options, lc_error_t **error)
{
    const lc_params_t defaults = lc_search_options();
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(params->kind_name, &kind, error));
    if (options && options->options != defaults.options)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "these are the options of %s, not of a search",
                       options->kind_name);
    LC_TRY(lc_params_copy(&search->options, options ? options : &defaults, error));
    LC_TRY(lc_params_copy(&search->base, params, error));
    search->base = lc_params_merge_shallow(params, &search->base);
    return LC_OK;
}

lc_status_t lc_search_new(const lc_params_t *params, const lc_params_t *options,
                          lc_search_t **search, lc_error_t **error)
{
    LC_REQUIRE_RESULT(search);
    LC_REQUIRE(params);
    *search = calloc(1, sizeof **search);
    if (!*search)
        return LC_FAIL_MEMORY(error);
    const lc_status_t status = copy_options(*search, params, options, error);
    if (status != LC_OK) {
        lc_search_free(*search);
        *search = nullptr;
    }
    return status;
}

void lc_search_free(lc_search_t *search)
{
    if (search)
        lc_search_release(search);
    free(search);
}

static lc_status_t check_unrun(const lc_search_t *search, lc_error_t **error)
{
    if (!search || search->metric)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the search %s",
                       search ? "has been run already" : "is NULL");
    return LC_OK;
}

lc_status_t lc_search_add_axis(lc_search_t *search, const char *name, const char *const *values,
                               int32_t count, lc_error_t **error)
{
    LC_TRY(check_unrun(search, error));
    LC_REQUIRE(name);
    LC_REQUIRE(values);
    for (int32_t i = 0; i < count; i++)
        LC_REQUIRE(values[i]);
    if (count < 1)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "there is no value to try for %.80s", name);
    return lc_grid_multiply(&search->grid, &search->base, name, values, count, error);
}

lc_status_t lc_search_add_cell(lc_search_t *search, const lc_params_t *params, lc_error_t **error)
{
    LC_TRY(check_unrun(search, error));
    LC_REQUIRE(params);
    if (params->options != search->base.options)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the search is of the kind %s, not %s",
                       search->base.kind_name, params->kind_name);
    return lc_grid_add(&search->grid, params, error);
}

lc_status_t lc_search_add_fold(lc_search_t *search, const int64_t *held_out, int64_t held_out_count,
                               const int64_t *training, int64_t training_count, lc_error_t **error)
{
    LC_TRY(check_unrun(search, error));
    LC_REQUIRE(held_out);
    if (held_out_count < 1 || (training && training_count < 1))
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "a fold needs rows to %s",
                       held_out_count < 1 ? "hold out" : "train on");
    return lc_search_take_fold(
        search, (lc_fold_t){{held_out, held_out_count}, {training, training_count}}, error);
}

lc_status_t lc_search_run(lc_search_t *search, const lc_dataset_t *dataset, lc_model_t **model,
                          lc_error_t **error)
{
    if (model)
        *model = nullptr;
    LC_TRY(check_unrun(search, error));
    LC_REQUIRE(dataset);
    if (!model)
        return lc_search_dataset(search, dataset, nullptr, error);
    LC_TRY(lc_start_model(model, error));
    return lc_deliver_model(lc_search_dataset(search, dataset, *model, error), model);
}

const char *lc_search_metric(const lc_search_t *search)
{
    return search ? search->metric : nullptr;
}

int32_t lc_search_folds(const lc_search_t *search)
{
    return search ? search->folds : 0;
}

int32_t lc_search_cells(const lc_search_t *search)
{
    return lc_search_metric(search) ? search->grid.count : 0;
}

int32_t lc_search_best(const lc_search_t *search)
{
    return lc_search_metric(search) ? search->best : -1;
}

static const lc_cell_t *cell_at(const lc_search_t *search, int32_t index)
{
    return index >= 0 && index < lc_search_cells(search) ? &search->grid.cells[index] : nullptr;
}

const lc_params_t *lc_search_cell_params(const lc_search_t *search, int32_t cell)
{
    return cell_at(search, cell) ? &cell_at(search, cell)->params : nullptr;
}

double lc_search_score(const lc_search_t *search, int32_t cell, int32_t fold)
{
    return cell_at(search, cell) && fold >= 0 && fold < search->folds
               ? cell_at(search, cell)->scores[fold]
               : (double)NAN;
}

double lc_search_mean(const lc_search_t *search, int32_t cell)
{
    return cell_at(search, cell) ? cell_at(search, cell)->mean : (double)NAN;
}

double lc_search_seconds(const lc_search_t *search, int32_t cell)
{
    return cell_at(search, cell) ? cell_at(search, cell)->seconds : (double)NAN;
}

const char *lc_search_stop_reason(const lc_search_t *search, int32_t cell)
{
    const lc_cell_t *found = cell_at(search, cell);
    return found && !found->error ? lc_get_stop_reason_name(found->stop) : nullptr;
}

const char *lc_search_failure(const lc_search_t *search, int32_t cell)
{
    const lc_cell_t *found = cell_at(search, cell);
    return found && found->error ? found->error->message : nullptr;
}
