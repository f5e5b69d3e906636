/* A search from end to end: its folds, its metric, the best cell and the refit. */
#include "select/search.h"

#include "fit/training_set.h"
#include "linalg/blas.h"
#include "meta/dispatch.h"
#include "platform/clock.h"
#include "select/metrics.h"

/* By default a cell has this many seconds, and this many more for each stored value of each pair
 * of rows: some tens of times what an ordinary cell of a kernel machine takes. */
#define MIN_CELL_SECONDS 30.0
#define SECONDS_PER_PRODUCT 5e-10
static constexpr int VALUES_PER_SHAPE = 100;

lc_params_t lc_search_options(void)
{
    static const lc_option_id_t options[] = {LC_OPTION_FOLDS, LC_OPTION_METRIC,
                                             LC_OPTION_CELL_TIME_LIMIT, LC_OPTION_END};
    return (lc_params_t){.kind_name = "searching", .options = options};
}

static lc_folds_t given_folds(const lc_search_t *search)
{
    return (lc_folds_t){(lc_fold_t *)search->given_folds.bytes,
                        (int32_t)(search->given_folds.size / sizeof(lc_fold_t))};
}

lc_status_t lc_search_take_fold(lc_search_t *search, lc_fold_t fold, lc_error_t **error)
{
    if (given_folds(search).count == LC_MAX_FOLDS)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "a search takes at most %d folds", LC_MAX_FOLDS);
    lc_arena_t arena = {0};
    fold.held_out.list = LC_CLONE(&arena, int64_t, fold.held_out.list, fold.held_out.count);
    if (fold.training.list)
        fold.training.list = LC_CLONE(&arena, int64_t, fold.training.list, fold.training.count);
    const bool kept = !arena.failed && lc_buffer_append(&search->given_folds, &fold, sizeof fold);
    lc_arena_merge(&search->arena, &arena);
    return kept ? LC_OK : LC_FAIL_MEMORY(error);
}

static lc_status_t check_rows(lc_rows_t rows, int32_t fold, int64_t limit, lc_error_t **error)
{
    for (int64_t i = 0; rows.list && i < rows.count; i++)
        if (rows.list[i] < 0 || rows.list[i] >= limit)
            return LC_FAIL(error, LC_ERROR_ARGUMENT,
                           "fold %d names the row %" PRId64 ", but there are %" PRId64, fold,
                           rows.list[i], limit);
    return LC_OK;
}

static lc_status_t choose_folds(const lc_search_t *search, lc_cv_config_t *config, bool classifies,
                                lc_arena_t *arena, lc_error_t **error)
{
    const lc_dataset_t *dataset = config->dataset;
    lc_folds_t *folds = &config->folds;
    *folds = given_folds(search);
    for (int32_t f = 0; f < folds->count; f++) {
        LC_TRY(check_rows(folds->each[f].held_out, f, dataset->matrix.rows, error));
        LC_TRY(check_rows(folds->each[f].training, f, dataset->matrix.rows, error));
    }
    if (folds->count > 0)
        return lc_params_check_applicable(&search->options, LC_OPTION_FOLDS, false,
                                          "where no folds are given", error);
    const int32_t requested_count = (int32_t)lc_params_number(&search->options, LC_OPTION_FOLDS);
    const uint64_t seed = (uint64_t)lc_params_number(&search->base, LC_OPTION_SEED);
    LC_TRY(lc_assign_folds(folds, dataset, requested_count, classifies, seed, arena, error));
    if (folds->count < requested_count)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "%d folds need as many %s with weight, and there are %d", requested_count,
                       dataset->groups            ? "groups"
                       : dataset->sequence_starts ? "sequences"
                                                  : "rows",
                       folds->count);
    return LC_OK;
}

static lc_status_t plan(lc_search_t *search, lc_cv_config_t *config, const lc_context_t *context,
                        lc_arena_t *arena, lc_error_t **error)
{
    const lc_dataset_t *dataset = config->dataset;
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(search->base.kind_name, &kind, error));
    const bool classifies = lc_classifies(
        search->grid.count ? &search->grid.cells->params : &search->base, dataset, kind->task);
    LC_TRY(classifies ? lc_dataset_require_classes(dataset, error)
                      : lc_dataset_require_targets(dataset, error));
    LC_TRY(choose_folds(search, config, classifies, arena, error));

    config->metric = lc_params_text(&search->options, LC_OPTION_METRIC);
    if (strcmp(config->metric, "auto") == 0)
        config->metric = classifies ? "accuracy" : "rmse";
    const double rows = (double)dataset->matrix.rows,
                 values = (double)lc_matrix_entries(&dataset->matrix) + VALUES_PER_SHAPE * rows;
    config->seconds = lc_params_number_or(&search->options, LC_OPTION_CELL_TIME_LIMIT,
                                          MIN_CELL_SECONDS + SECONDS_PER_PRODUCT * rows * values);
    if (search->grid.count == 0)
        LC_TRY(lc_build_default_grid(&search->grid, &search->base, dataset, context, error));
    lc_grid_prune(&search->grid);
    double *scores =
        LC_NEW(&search->arena, double, (int64_t)search->grid.count * config->folds.count);
    LC_TRY(lc_arena_check(&search->arena, error));
    for (int64_t i = 0; i < search->grid.count; i++)
        search->grid.cells[i].scores = scores + i * config->folds.count;
    return LC_OK;
}

/* A cell that ran out of time would do so again on all rows, so any other goes before it. */
static bool is_better(const lc_cell_t *cell, const lc_cell_t *other, const char *metric)
{
    if (isnan(cell->mean) || isnan(other->mean))
        return isnan(other->mean) && !isnan(cell->mean);
    if ((cell->stop == LC_STOP_TIME_LIMIT) != (other->stop == LC_STOP_TIME_LIMIT))
        return other->stop == LC_STOP_TIME_LIMIT;
    return lc_metric_is_a_loss(metric) ? cell->mean < other->mean : cell->mean > other->mean;
}

static lc_status_t choose_best(lc_search_t *search, const char *metric, lc_error_t **error)
{
    const lc_cell_t *cells = search->grid.cells, *best = cells;
    for (const lc_cell_t *cell = cells; cell < cells + search->grid.count; cell++)
        best = is_better(cell, best, metric) ? cell : best;
    search->best = (int32_t)(best - cells);
    if (best->error)
        return lc_error_copy(error, best->error);
    if (isnan(best->mean))
        return LC_FAIL(error, LC_ERROR_DATA, "%s is not defined on the rows of any fold", metric);
    return LC_OK;
}

static lc_status_t search_and_refit(lc_search_t *search, const lc_dataset_t *dataset,
                                    lc_model_t *model, lc_context_t context, lc_arena_t *arena,
                                    lc_error_t **error)
{
    lc_cv_config_t config = {.base = &search->base, .dataset = dataset};
    LC_TRY(plan(search, &config, &context, arena, error));
    const double fits = (double)search->grid.count * config.folds.count;
    context.progress_scale = model ? fits / (fits + 1) : 1;
    LC_TRY(lc_run_trials(&config, search->grid, &context, error));
    LC_TRY(choose_best(search, config.metric, error));
    if (model) {
        const lc_cell_t *best = &search->grid.cells[search->best];
        const lc_params_t params = lc_params_merge_shallow(&search->base, &best->params);
        context.progress_offset = context.progress_scale;
        context.progress_scale = 1 - context.progress_offset;
        if (best->stop == LC_STOP_TIME_LIMIT)
            context.deadline = lc_get_monotonic_time() + config.seconds;
        LC_TRY(
            lc_fit_within(model, &(lc_fit_input_t){.dataset = dataset}, &params, context, error));
    }
    search->metric = config.metric;
    search->folds = config.folds.count;
    return LC_OK;
}

lc_status_t lc_search_dataset(lc_search_t *search, const lc_dataset_t *dataset, lc_model_t *model,
                              lc_error_t **error)
{
    if (search->base.warm_start)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "a search takes no warm start, which may have seen the held-out rows");
    if (search->base.sum || search->base.checkpoint)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "a search takes neither workers nor a checkpoint");
    LC_TRY(lc_blas_reserve(error));
    const bool is_default_grid = search->grid.count == 0;
    lc_call_state_t call;
    lc_context_t context = lc_fit_context_begin(&call, &search->base);
    lc_arena_t arena = {0};
    search->arena.failed = false;
    const lc_status_t status = search_and_refit(search, dataset, model, context, &arena, error);
    lc_arena_release(&arena);
    lc_blas_context_end(&context);
    if (status != LC_OK && is_default_grid)
        lc_grid_release(&search->grid);
    return status;
}

void lc_search_release(lc_search_t *search)
{
    lc_params_release(&search->options);
    lc_params_release(&search->base);
    lc_grid_release(&search->grid);
    lc_buffer_release(&search->given_folds);
    lc_arena_release(&search->arena);
}
