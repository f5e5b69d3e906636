#include "fit/column_compaction.h"

#include "fit/split.h"
#include "linalg/columns.h"

/* Over a whole fit, a column costs as much as copying this many entries. */
static constexpr double ENTRIES_PER_COLUMN = 8;

/* Fewer unused columns than this fraction save too little to pay for finding them. */
static constexpr double MIN_UNUSED_FRACTION = 0.25;

struct lc_column_compaction {
    const int32_t *index_map; /* each column's index among the used ones, or -1; nullptr for none */
    lc_view_t view;
};

typedef struct lc_column_compaction compaction_t;

static bool is_compaction_worthwhile(const lc_view_t *view, int64_t unused_count)
{
    return (double)unused_count >= MIN_UNUSED_FRACTION * (double)view->columns &&
           ENTRIES_PER_COLUMN * (double)unused_count >
               (double)view->rows * lc_view_row_length(view);
}

/* An online learner keeps the weights that it starts with, and other ranks may use any column. */
static bool is_compaction_applicable(const lc_job_t *job, const lc_trainer_t *trainer)
{
    const lc_view_t *view = &job->sample.view;
    const lc_model_t *start = job->params->warm_start;
    return trainer->zeroes_unused_columns && job->model->linear.weights && !job->initial_model &&
           (!start || (lc_model_has_weights(start) && job->model->history.rows == 0)) &&
           !view->global_shape.is_distributed && view->form == LC_FORM_SPARSE &&
           is_compaction_worthwhile(view, view->columns);
}

/* Returns the number of used columns. */
static int64_t build_index_map(const lc_view_t *view, const lc_tile_buffer_t *buffer,
                               int32_t *index_map)
{
    for (int64_t i = 0; i < view->rows; i++) {
        const lc_sparse_row_t row = lc_view_sparse_row(view, i, buffer);
        for (int64_t at = 0; at < row.count; at++)
            index_map[row.indices[at]] = 1;
    }
    int32_t count = 0;
    for (int64_t j = 0; j < view->columns; j++) {
        count += index_map[j];
        index_map[j] = index_map[j] * count - 1;
    }
    return count;
}

/* The used rows of a matrix that has one for each column, with space for one more. */
static double *select_used_rows(const compaction_t *compaction, const double *values,
                                int64_t row_count, int64_t width, lc_arena_t *arena)
{
    double *selected =
        values ? LC_NEW(arena, double, (compaction->view.columns + 1) * width) : nullptr;
    for (int64_t j = 0; selected && j < row_count; j++)
        if (compaction->index_map[j] >= 0)
            LC_COPY(selected + compaction->index_map[j] * width, values + j * width, width);
    return selected;
}

static void compact_columns(compaction_t *compaction, const lc_view_t *view, lc_context_t *context,
                            lc_arena_t *arena)
{
    lc_view_t raw = *view;
    raw.shift = raw.scale = nullptr;
    int32_t *index_map = LC_NEW(arena, int32_t, view->columns);
    const lc_tile_buffer_t *buffer = lc_tile_buffers(&raw, 1, 1, arena);
    const int64_t used_count = arena->failed ? 0 : build_index_map(&raw, buffer, index_map);
    if (used_count == 0 || !is_compaction_worthwhile(view, view->columns - used_count) ||
        !lc_select_columns(&raw, index_map, used_count, &compaction->view, context, arena))
        return;
    compaction->index_map = index_map;
    compaction->view.shift = select_used_rows(compaction, view->shift, view->columns, 1, arena);
    compaction->view.scale = select_used_rows(compaction, view->scale, view->columns, 1, arena);
}

static lc_status_t get_compaction(lc_job_t *job, const compaction_t **compaction,
                                  lc_error_t **error)
{
    lc_fit_cache_t *cache = job->hints.cache;
    if (cache && cache->compaction) {
        *compaction = cache->compaction;
        job->context->available_bytes -= cache->compaction_bytes;
        return LC_OK;
    }
    lc_arena_t *arena = cache ? &cache->arena : job->arena;
    const double available_bytes = job->context->available_bytes;
    compaction_t *created = LC_NEW(arena, compaction_t, 1);
    if (created)
        compact_columns(created, &job->sample.view, job->context, arena);
    LC_TRY(lc_arena_check(arena, error));
    *compaction = created;
    if (cache) {
        cache->compaction = created;
        cache->compaction_bytes = available_bytes - job->context->available_bytes;
    }
    return LC_OK;
}

/* A view of the warm start that has only the used columns. */
static lc_model_t compact_warm_start(const compaction_t *compaction, const lc_model_t *start,
                                     lc_arena_t *arena)
{
    const int64_t output_count = lc_decision_functions(&start->decision);
    lc_model_t compact = *start;
    compact.columns = compaction->view.columns;
    compact.linear.weights =
        select_used_rows(compaction, start->linear.weights, start->columns, output_count, arena);
    if (compact.linear.weights)
        LC_COPY(compact.linear.weights + compact.columns * output_count,
                start->linear.weights + start->columns * output_count, output_count);
    return compact;
}

/* The solution lies at the start of the weights. No row moves towards the start, so going backwards
 * overwrites nothing that has yet to move. */
static void expand_weights(lc_model_t *model, const compaction_t *compaction)
{
    const int64_t output_count = lc_decision_functions(&model->decision);
    for (int64_t j = model->columns; j >= 0; j--) {
        const int64_t index =
            j == model->columns ? compaction->view.columns : compaction->index_map[j];
        for (int64_t k = 0; index >= 0 && k < output_count; k++)
            LC_SWAP(double, model->linear.weights[j * output_count + k],
                    model->linear.weights[index * output_count + k]);
    }
}

lc_status_t lc_solve_on_used_columns(lc_job_t *job, const lc_trainer_t *trainer, lc_error_t **error)
{
    const compaction_t *compaction = nullptr;
    if (is_compaction_applicable(job, trainer))
        LC_TRY(get_compaction(job, &compaction, error));
    if (!compaction || !compaction->index_map)
        return lc_solve_problems(job, trainer, error);

    lc_job_t compact_job = *job;
    lc_params_t params = *job->params;
    lc_model_t start;
    if (params.warm_start) {
        start = compact_warm_start(compaction, params.warm_start, job->arena);
        LC_TRY(lc_arena_check(job->arena, error));
        params.warm_start = &start;
    }
    compact_job.params = &params;
    compact_job.sample.view = compaction->view;
    job->model->columns = compaction->view.columns;
    const lc_status_t status = lc_solve_problems(&compact_job, trainer, error);
    job->model->columns = job->sample.view.columns;
    expand_weights(job->model, compaction);
    return status;
}
