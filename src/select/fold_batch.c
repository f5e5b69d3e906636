#include "select/fold_batch.h"

#include "fit/training_set.h"
#include "kernel/pairings.h"

/* Pairings may take this fraction of the memory; the rest is for the fits. */
#define PAIRINGS_FRACTION 0.5

/* Whether two cells see the same rows and compare them in the same way. */
static bool have_same_pairings(const lc_params_t *a, const lc_params_t *b)
{
    static const char *const names[] = {"kernel", "scale", "class_weight", "landmarks"};
    for (int i = 0; i < LC_COUNT(names); i++) {
        const lc_option_id_t id = lc_params_find(a, names[i]);
        if (id != LC_OPTION_END && !lc_params_is(a, id, lc_params_text(b, id)))
            return false;
    }
    return true;
}

/* The first exact cell whose kernel has a last step to apply; and how many are like it. */
static const lc_params_t *choose_cell(lc_grid_t grid, int64_t *alike)
{
    const lc_params_t *chosen = nullptr;
    for (int32_t i = 0; i < grid.count; i++) {
        const lc_params_t *params = &grid.cells[i].params;
        if (!chosen && lc_kernel_takes(params, LC_OPTION_GAMMA) &&
            lc_params_is(params, LC_OPTION_LANDMARKS, "none"))
            chosen = params;
        *alike += chosen && have_same_pairings(chosen, params);
    }
    return chosen;
}

/* `common` tells whether the fold leaves the rows as they are. */
static lc_status_t measure_pairings(lc_fold_batch_t *batch, const lc_cv_config_t *config,
                                    int32_t fold, int64_t cells, lc_job_t job, bool *common,
                                    lc_error_t **error)
{
    lc_dataset_t training;
    LC_TRY(lc_build_training_fold(&training, config->dataset, &config->folds.each[fold], job.arena,
                                  error));
    job.dataset = &training;
    LC_TRY(lc_preview_training_set(&job, error));
    lc_view_t view = job.sample.view;
    view.subset = nullptr;
    view.rows = training.matrix.rows;
    *common = !view.scale && training.matrix.values == config->dataset->matrix.values;
    return lc_pairings_measure(&batch->pairings[fold - batch->first], job.params, &view,
                               *common ? cells * config->folds.count : cells, *job.context,
                               &batch->arena, error);
}

/* Whatever is wrong with a cell or a fold is left for its own fits to report. */
static lc_status_t try_measuring(lc_fold_batch_t *batch, const lc_cv_config_t *config, int32_t fold,
                                 int64_t cells, lc_context_t context, bool *common,
                                 lc_error_t **error)
{
    lc_arena_t scratch = {0};
    const lc_job_t job = {.params = batch->measured,
                          .model = lc_model_create(),
                          .context = &context,
                          .arena = &scratch};
    if (job.model)
        measure_pairings(batch, config, fold, cells, job, common, nullptr);
    lc_model_destroy(job.model);
    lc_arena_release(&scratch);
    LC_TRY(job.model ? lc_arena_check(&batch->arena, error) : LC_FAIL_MEMORY(error));
    return lc_check_cancellation(&context, error);
}

lc_status_t lc_fold_batch_init(lc_fold_batch_t *batch, const lc_cv_config_t *config, lc_grid_t grid,
                               int32_t first, lc_context_t *context, lc_error_t **error)
{
    const double bytes = lc_pairings_bytes(config->dataset->matrix.rows);
    double available_bytes = PAIRINGS_FRACTION * context->available_bytes;
    int64_t cells = 0;
    *batch = (lc_fold_batch_t){first, config->folds.count - first,
                               .measured =
                                   bytes < available_bytes ? choose_cell(grid, &cells) : nullptr};
    batch->pairings = LC_NEW(&batch->arena, lc_pairings_t, batch->count);
    LC_TRY(lc_arena_check(&batch->arena, error));
    bool common = false;
    for (int32_t i = 0; batch->measured && i < batch->count; i++) {
        if (common) {
            batch->pairings[i] = batch->pairings[i - 1];
        } else if (bytes < available_bytes) {
            LC_TRY(try_measuring(batch, config, first + i, cells, *context, &common, error));
            if (!batch->pairings[i].values)
                break;
            available_bytes -= bytes;
            context->available_bytes -= bytes;
        } else {
            batch->count = i;
        }
    }
    return LC_OK;
}

const lc_pairings_t *lc_fold_batch_get_pairings(const lc_fold_batch_t *batch,
                                                const lc_params_t *cell, int32_t fold)
{
    const lc_pairings_t *pairings = &batch->pairings[fold - batch->first];
    return pairings->values && have_same_pairings(batch->measured, cell) ? pairings : nullptr;
}
