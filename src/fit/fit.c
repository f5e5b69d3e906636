#include "fit/fit.h"

#include "fit/column_compaction.h"
#include "fit/continue.h"
#include "fit/distributed_setup.h"
#include "fit/training_set.h"
#include "linalg/blas.h"
#include "platform/clock.h"

static bool same_trained_classes(const lc_decision_t *a, const lc_decision_t *b)
{
    bool same = a->trained_count == b->trained_count;
    for (int32_t k = 0; same && k < a->trained_count; k++)
        same = strcmp(a->classes.names[a->trained[k]], b->classes.names[b->trained[k]]) == 0;
    return same;
}

static lc_status_t check_warm_start(const lc_job_t *job, lc_error_t **error)
{
    const lc_model_t *model = job->model, *start = job->params->warm_start;
    const char *difference = nullptr;
    if (strcmp(start->params.kind_name, model->params.kind_name) != 0)
        difference = "kind";
    else if (start->schema && model->schema &&
             !lc_schemas_agree(start->schema, model->schema, false))
        difference = "set of columns or categories";
    else if (start->columns != model->columns)
        difference = "number of columns";
    else if (!same_trained_classes(&start->decision, &model->decision))
        difference = "set of classes";
    else if (lc_decision_functions(&start->decision) != lc_decision_functions(&model->decision) ||
             start->decision.scheme != model->decision.scheme)
        difference = "multiclass scheme";
    return difference
               ? LC_FAIL(error, LC_ERROR_ARGUMENT, "the warm start has another %s", difference)
               : LC_OK;
}

static lc_status_t fit_rows(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    const lc_dataset_t *dataset = job->dataset;
    const lc_kind_t *kind = lc_get_kind(job->params);
    model->columns = dataset->matrix.columns;
    model->numbering = dataset->numbering;
    model->decision.link = kind->link;
    model->schema =
        lc_schema_share(job->initial_model ? job->initial_model->schema : dataset->schema);
    LC_TRY(lc_dataset_require_schema(dataset, model->schema, error));
    if (job->params->prototypes && job->params->prototypes->schema)
        LC_TRY(lc_error_add_context(
            lc_dataset_require_schema(job->params->prototypes, model->schema, error), error,
            "the prototypes"));
    job->all_rows = dataset->matrix.rows;
    if (job->context->call->communicator)
        LC_TRY(lc_synchronize_metadata(job, kind, error));
    if (job->initial_model)
        LC_TRY(lc_inherit(job, error));

    LC_TRY(lc_prepare_training_set(job, kind->task, error));
    if (job->params->warm_start)
        LC_TRY(check_warm_start(job, error));
    const lc_trainer_t *trainer = lc_kind_trainer(kind, job->params);
    LC_TRY(trainer->begin(job, error));
    LC_TRY(lc_solve_on_used_columns(job, trainer, error));
    LC_TRY(trainer->finish(job, error));
    return lc_model_is_tagger(model)
               ? LC_OK
               : lc_attributes_keep(&model->attributes, &dataset->attributes, nullptr, error);
}

static lc_status_t fit_unchanged_rows(lc_job_t *job, lc_error_t **error)
{
    const lc_mapping_t *mapping = &job->dataset->mapping;
    LC_TRY(lc_mapping_check(mapping, error));
    LC_TRY(fit_rows(job, error));
    return lc_mapping_check(mapping, error);
}

static lc_status_t run_job(lc_job_t *job, const lc_structure_t *structure, lc_error_t **error)
{
    LC_TRY(lc_blas_reserve(error));
    LC_TRY(lc_params_copy(&job->model->params, job->params, error));

    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(job->params->kind_name, &kind, error));
    if (job->params->prototypes && !lc_kind_has(kind, LC_KIND_HAS_PROTOTYPES))
        return LC_FAIL(error, LC_ERROR_OPTION, "only lvq starts from prototypes");
    if (job->initial_model)
        LC_TRY(lc_check_continuation(job->initial_model, job->params, error));
    LC_TRY(structure ? lc_structure_fit(job, structure, error) : fit_unchanged_rows(job, error));
    lc_report_progress(job->context, 1, &job->model->outcome);
    return lc_check_cancellation(job->context, error);
}

lc_context_t lc_fit_context_begin(lc_call_state_t *call, const lc_params_t *params)
{
    const lc_context_t context =
        lc_blas_context_begin(call, (int)lc_params_number_or(params, LC_OPTION_THREADS, 0),
                              lc_params_number_or(params, LC_OPTION_MEMORY_MB, 0) * LC_MEGABYTE);
    call->progress = params->progress;
    call->user = params->user;
    call->cancel = params->cancel;
    call->progress_interval = params->progress_interval;
    call->next_progress_time = lc_get_monotonic_time() + params->progress_interval;
    return context;
}

void lc_apply_time_limit(lc_context_t *context, const lc_params_t *params)
{
    const double time_limit = lc_params_number(params, LC_OPTION_TIME_LIMIT);
    context->deadline = fmin(context->deadline, lc_get_monotonic_time() + time_limit);
}

lc_status_t lc_fit_once(lc_model_t *model, const lc_fit_input_t *fit_input,
                        const lc_params_t *params, lc_context_t context, lc_error_t **error)
{
    lc_apply_time_limit(&context, params);
    lc_arena_t arena = {.use_huge_pages = true};
    lc_job_t job = {.params = params,
                    .dataset = fit_input->dataset,
                    .initial_model = fit_input->initial_model,
                    .hints = fit_input->hints,
                    .model = model,
                    .context = &context,
                    .arena = &arena};
    const lc_status_t status = run_job(&job, fit_input->structure, error);
    lc_arena_release(&arena);
    return status;
}
