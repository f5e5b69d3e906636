#include "fit/distributed_setup.h"

#include "fit/training_set.h"
#include "linalg/blas.h"
#include "model/predict.h"
#include "runtime/communicator.h"
#include "train/landmarks/landmarks.h"

#include <zlib.h>

static const char *get_unsupported_reason(const lc_job_t *job, const lc_kind_t *kind)
{
    const lc_params_t *params = job->params;
    if (job->initial_model)
        return "a model cannot be continued";
    if (!lc_kind_has(kind, LC_KIND_CAN_DISTRIBUTE) && !lc_has_landmarks(params))
        return "only linear models with a loss and a penalty, and models with landmarks, can be "
               "fitted";
    if (lc_params_is(params, LC_OPTION_ALPHA, "auto"))
        return "alpha must be a number";
    return lc_params_is(params, LC_OPTION_KERNEL, "precomputed")
               ? "a precomputed kernel cannot be used"
               : nullptr;
}

/* Sets *value to that of the ranks which have a say, and returns whether they all have it. */
static bool is_common(const lc_context_t *context, bool participates, double *value)
{
    double ends[] = {participates ? *value : INFINITY, participates ? -*value : INFINITY};
    lc_allreduce_min_array(context, ends, 2);
    *value = ends[0];
    return ends[0] == -ends[1] || lc_is_cancelled(context);
}

static uLong digest(uLong sum, const char *text)
{
    return crc32(sum, (const Bytef *)text, (uInt)strlen(text) + 1);
}

/* The limits may differ: the ranks keep to the tightest. Unlike arithmetic would round unlike. */
static lc_status_t agree_on_options(const lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    uLong options = digest(params->warm_start != nullptr, params->kind_name);
    for (const lc_option_id_t *id = params->options; *id; id++)
        if (*id != LC_OPTION_THREADS && *id != LC_OPTION_MEMORY_MB && *id != LC_OPTION_TIME_LIMIT)
            options = digest(options, lc_params_text(params, *id));
    const uLong machine =
        digest(digest(digest(0, LC_VERSION), lc_simd()->name), lc_blas_core_name());
    if (!is_common(job->context, true, &(double){(double)options}))
        return LC_FAIL(error, LC_ERROR_OPTION, "the workers were given different options");
    if (!is_common(job->context, true, &(double){(double)machine}))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the workers differ in their release, vector loops or OpenBLAS core; set "
                       "LINCLASS_ISA and OPENBLAS_CORETYPE to what all of them can run");
    job->context->thread_count = (int)lc_allreduce_min(job->context, job->context->thread_count);
    return LC_OK;
}

/* A rank without rows takes the others' layout. */
static lc_status_t agree_on_columns(lc_job_t *job, lc_dataset_t *own, lc_error_t **error)
{
    static const int64_t no_starts[1];
    const lc_context_t *context = job->context;
    lc_matrix_t *matrix = &own->matrix;
    const bool has_rows = matrix->rows > 0;
    double sparse = matrix->layout == LC_SPARSE, type = matrix->type, open = own->numbering.open;
    if (!is_common(context, has_rows, &sparse) || !is_common(context, has_rows, &type) ||
        !is_common(context, has_rows, &open))
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the workers' rows differ in their format or their precision");
    LC_TRY(lc_check_cancellation(context, error));

    lc_model_t *model = job->model;
    const double base = lc_allreduce_min(context, has_rows ? own->numbering.base : 1);
    model->numbering = (lc_numbering_t){open > 0, own->numbering.guessed, (int32_t)base};
    own->numbering.guessed = true;
    double columns = (double)(matrix->columns + lc_column_offset(model, own->numbering));
    if (model->numbering.open)
        columns = lc_allreduce_max(context, has_rows ? columns : 0);
    else if (!is_common(context, has_rows, &columns))
        return LC_FAIL(error, LC_ERROR_DATA, "the workers' rows differ in their number of columns");
    LC_TRY(lc_check_cancellation(context, error));
    model->columns = (int64_t)columns;
    if (!has_rows) {
        *matrix = sparse > 0 ? lc_sparse_matrix(0, model->columns, nullptr, nullptr, no_starts)
                             : lc_dense_matrix(0, model->columns, nullptr, LC_F64);
        matrix->type = (lc_type_t)type;
        own->numbering = model->numbering;
    }
    return LC_OK;
}

static lc_status_t gather_names(const lc_job_t *job, const lc_classes_t *own, lc_buffer_t *names,
                                lc_label_reader_t *reader, lc_error_t **error)
{
    for (int32_t k = 0; k < own->count; k++)
        if (!lc_buffer_append(names, own->names[k], strlen(own->names[k]) + 1))
            return LC_FAIL_MEMORY(error);
    const void *all = names->bytes;
    int64_t size = (int64_t)names->size;
    LC_TRY(lc_allgather(job->context, &all, &size, job->arena, error));
    for (const char *name = all; name < (const char *)all + size; name += strlen(name) + 1)
        LC_TRY(lc_label_reader_add(reader, name, strlen(name), error));
    return LC_OK;
}

/* Gives `all` the classes of every rank, and this rank's rows their places among them. */
static lc_status_t unite_classes(const lc_job_t *job, const lc_dataset_t *own, lc_labels_t *all,
                                 lc_error_t **error)
{
    const lc_classes_t *classes = &own->labels.classes;
    const bool text = lc_allreduce_or(job->context, classes->count > 0 && !classes->integers);
    lc_buffer_t names = {0};
    lc_label_reader_t reader = {0};
    lc_status_t status = gather_names(job, classes, &names, &reader, error);
    if (status == LC_OK)
        status = text ? lc_label_reader_finish_as_text(&reader, all, error)
                      : lc_label_reader_finish(&reader, all, error);
    lc_label_reader_release(&reader);
    lc_buffer_release(&names);
    lc_arena_merge(job->arena, &all->arena);
    LC_TRY(status);

    int32_t *places = LC_NEW(job->arena, int32_t, classes->count);
    all->codes = LC_NEW(job->arena, int32_t, own->matrix.rows);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int32_t k = 0; k < classes->count; k++)
        places[k] = lc_classes_find(&all->classes, classes->names[k]);
    for (int64_t row = 0; row < own->matrix.rows; row++)
        all->codes[row] = places[own->labels.codes[row]];
    return LC_OK;
}

static lc_status_t make_targets(const lc_job_t *job, lc_dataset_t *own, lc_error_t **error)
{
    const int64_t rows = own->matrix.rows;
    if (rows > 0)
        LC_TRY(lc_dataset_require_targets(own, error));
    double width = lc_labels_width(&own->labels);
    if (!is_common(job->context, rows > 0, &width))
        return LC_FAIL(error, LC_ERROR_DATA, "the workers' rows differ in their number of targets");
    LC_TRY(lc_check_cancellation(job->context, error));
    double *targets = own->labels.targets ? own->labels.targets : LC_NEW(job->arena, double, rows);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int64_t row = 0; !own->labels.targets && row < rows; row++)
        targets[row] = lc_labels_target(&own->labels, row, 0);
    own->labels = (lc_labels_t){.targets = targets, .width = (int32_t)width};
    return LC_OK;
}

/* Whether whole numbers are classes can only be told from all of them. Afterwards the labels leave
 * no doubt. */
static lc_status_t agree_on_labels(const lc_job_t *job, lc_task_t task, lc_dataset_t *own,
                                   lc_error_t **error)
{
    const bool has_rows = own->matrix.rows > 0;
    const bool open = task == LC_TASK_EITHER && lc_params_is(job->params, LC_OPTION_TASK, "auto");
    if (!has_rows)
        own->labels = (lc_labels_t){0};
    if (task == LC_TASK_REGRESS || lc_params_is(job->params, LC_OPTION_TASK, "regress") ||
        (open && lc_allreduce_or(job->context, own->labels.targets)))
        return make_targets(job, own, error);
    if (has_rows)
        LC_TRY(lc_dataset_require_classes(own, error));
    lc_labels_t all = {0};
    LC_TRY(unite_classes(job, own, &all, error));
    all.guessed = lc_allreduce_or(job->context, own->labels.guessed);
    if (open && !lc_are_class_labels(&all))
        return make_targets(job, own, error);
    own->labels = (lc_labels_t){all.classes, .codes = all.codes};
    return LC_OK;
}

lc_status_t lc_synchronize_metadata(lc_job_t *job, const lc_kind_t *kind, lc_error_t **error)
{
    if (get_unsupported_reason(job, kind))
        return LC_FAIL(error, LC_ERROR_OPTION, "across workers, %s",
                       get_unsupported_reason(job, kind));
    if (job->dataset->schema || job->dataset->attributes.names.count > 0)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "across workers, each would encode its table in its own way; give them "
                       "svmlight text or arrays");
    lc_dataset_t *own = LC_CLONE(job->arena, lc_dataset_t, job->dataset, 1);
    LC_TRY(lc_arena_check(job->arena, error));
    job->dataset = own;
    LC_TRY(agree_on_options(job, error));
    job->all_rows = (int64_t)lc_allreduce_sum(job->context, (double)own->matrix.rows);
    LC_TRY(lc_check_cancellation(job->context, error));
    if (job->all_rows == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "the data has no rows");
    LC_TRY(agree_on_columns(job, own, error));
    LC_TRY(agree_on_labels(job, kind->task, own, error));
    return lc_check_cancellation(job->context, error);
}
