#include "fit/training_set.h"

#include "data/class_options.h"
#include "model/predict.h"
#include "runtime/communicator.h"

enum {
    MAX_CLASSES = 100000,
    MAX_PAIRED_CLASSES = 2000, /* for pairs of classes, and for transitions between them */
    /* Past this many, classes that mostly have one row are taken for a mistake. */
    MANY_CLASSES = 1000
};

lc_status_t lc_check_class_count(int32_t count, int64_t rows, lc_error_t **error)
{
    if (count > MANY_CLASSES && count > rows / 2)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "%" PRId64 " rows have %d different labels: if these are amounts, this is "
                       "data for regression",
                       rows, count);
    if (count > MAX_CLASSES)
        return LC_FAIL(error, LC_ERROR_DATA, "there are %d classes, and the limit is %d", count,
                       MAX_CLASSES);
    return LC_OK;
}

static lc_status_t choose_scheme(const lc_params_t *params, lc_task_t task, lc_decision_t *decision,
                                 lc_error_t **error)
{
    if (decision->trained_count == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "every row has weight zero");
    if (decision->trained_count == 1)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the rows%s have only one class, '%.80s'; a classifier needs two",
                       decision->classes.count > 1 ? " of positive weight" : "",
                       decision->classes.names[decision->trained[0]]);
    const lc_option_id_t option = lc_params_find(params, "multiclass");
    const bool has_prototypes = lc_kind_has(lc_get_kind(params), LC_KIND_HAS_PROTOTYPES);
    const char *name = option ? lc_params_text(params, option) : has_prototypes ? "joint" : "ovr";
    if (task == LC_TASK_TAG)
        decision->scheme = LC_SCHEME_CHAIN;
    else if (decision->trained_count == 2)
        decision->scheme = LC_SCHEME_BINARY;
    else if (strcmp(name, "joint") == 0)
        decision->scheme = LC_SCHEME_JOINT;
    else
        decision->scheme = strcmp(name, "ovr") == 0 ? LC_SCHEME_OVR : LC_SCHEME_OVO;
    if ((decision->scheme == LC_SCHEME_OVO || task == LC_TASK_TAG) &&
        decision->trained_count > MAX_PAIRED_CLASSES)
        return LC_FAIL(error, LC_ERROR_DATA, "there are %d classes, and the limit for %s is %d",
                       decision->trained_count, task == LC_TASK_TAG ? "a tagger" : "multiclass=ovo",
                       MAX_PAIRED_CLASSES);
    return LC_OK;
}

/* For each of the data's classes: its place among the model's, its rows' target, and the factor on
 * their weights. */
typedef struct class_role {
    int32_t place;
    double target, factor;
} class_role_t;

static bool declares_classes(const lc_params_t *params)
{
    return !lc_params_is(params, LC_OPTION_CLASSES, "auto");
}

/* The model's classes are those of the model that it continues, of the option, or of the data. */
static lc_status_t place_classes(lc_job_t *job, const lc_classes_t *given, class_role_t *roles,
                                 lc_error_t **error)
{
    lc_classes_t classes = job->initial_model ? job->initial_model->decision.classes : *given;
    if (!job->initial_model && declares_classes(job->params))
        LC_TRY(lc_classes_declared(job->params, given, &classes, job->arena, error));
    for (int32_t k = 0; k < given->count; k++) {
        roles[k].place = lc_classes_find(&classes, given->names[k]);
        if (roles[k].place < 0)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "the label '%.80s' is not among the model's classes%s", given->names[k],
                           lc_params_has(job->params, LC_OPTION_CLASSES)
                               ? "; name them all with "
                                 "the option classes when it is first trained"
                               : "");
    }
    job->model->decision.classes = lc_classes_copy(&classes, &job->model->arena);
    job->model->decision.trained = LC_NEW(&job->model->arena, int32_t, classes.count);
    return lc_arena_check(&job->model->arena, error);
}

static void list_trained(const lc_job_t *job, const double *totals, const double *factors)
{
    lc_decision_t *decision = &job->model->decision;
    if (job->initial_model) {
        decision->trained_count = job->initial_model->decision.trained_count;
        LC_COPY(decision->trained, job->initial_model->decision.trained, decision->trained_count);
        return;
    }
    const bool declared = declares_classes(job->params);
    for (int32_t k = 0; k < decision->classes.count; k++)
        if ((declared ? 1 : totals[k]) * factors[k] > 0)
            decision->trained[decision->trained_count++] = k;
}

static lc_status_t define_classes(lc_job_t *job, lc_task_t task, class_role_t **result,
                                  lc_error_t **error)
{
    const lc_dataset_t *dataset = job->dataset;
    const lc_classes_t *given = &dataset->labels.classes;
    lc_decision_t *decision = &job->model->decision;
    if (dataset->matrix.rows > 0)
        LC_TRY(lc_dataset_require_classes(dataset, error));
    if (!job->hints.stream_state) /* which has checked them against all its rows */
        LC_TRY(lc_check_class_count(given->count, job->all_rows, error));
    class_role_t *roles = *result = LC_NEW(job->arena, class_role_t, given->count);
    LC_TRY(lc_arena_check(job->arena, error));
    LC_TRY(place_classes(job, given, roles, error));
    const int32_t count = decision->classes.count;
    double *totals = LC_NEW(job->arena, double, count),
           *factors = LC_NEW(job->arena, double, count);
    int32_t *ranks = LC_NEW(job->arena, int32_t, count);
    LC_TRY(lc_arena_check(job->arena, error));

    for (int64_t row = 0; row < dataset->matrix.rows; row++)
        totals[roles[dataset->labels.codes[row]].place] += lc_dataset_weight(dataset, row);
    lc_allreduce_sum_array(job->context, totals, count);
    LC_TRY(lc_class_factors(job->params, &decision->classes, totals, factors, job->arena, error));
    list_trained(job, totals, factors);
    for (int32_t k = 0; k < decision->trained_count; k++)
        ranks[decision->trained[k]] = k + 1;
    for (int32_t k = 0; k < given->count; k++) {
        const int32_t place = roles[k].place;
        roles[k] = (class_role_t){place, ranks[place] - 1, factors[place]};
        if (ranks[place] == 0 && totals[place] * factors[place] > 0)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "the class '%.80s' had no weight when the model was first trained; name "
                           "it with the option classes then",
                           given->names[k]);
    }
    return choose_scheme(job->params, task, decision, error);
}

static lc_status_t select_weighted_rows(lc_job_t *job, const class_role_t *roles, lc_arena_t *arena,
                                        lc_error_t **error)
{
    const lc_dataset_t *dataset = job->dataset;
    const int64_t rows = dataset->matrix.rows;
    const int32_t numbers = job->model->decision.targets, width = (int32_t)lc_max(numbers, 1);
    int64_t *subset = LC_NEW(arena, int64_t, rows), count = 0;
    double *targets = LC_NEW(arena, double, rows *width);
    double *weights = LC_NEW(arena, double, rows), *row_weights = LC_NEW(arena, double, rows);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t row = 0; row < rows; row++) {
        weights[count] = row_weights[count] = lc_dataset_weight(dataset, row);
        if (roles) {
            targets[count] = roles[dataset->labels.codes[row]].target;
            weights[count] *= roles[dataset->labels.codes[row]].factor;
        }
        for (int32_t k = 0; k < numbers; k++)
            targets[count * width + k] = lc_labels_target(&dataset->labels, row, k);
        subset[count] = row;
        count += weights[count] > 0;
    }
    job->sample = (lc_training_set_t){lc_view_of(&dataset->matrix), targets, weights,
                                      numbers > 0 ? LC_TARGET_REAL : LC_TARGET_CLASS};
    job->sample.view.rows = count;
    job->sample.view.subset = count < rows ? subset : nullptr;
    job->row_weights = row_weights;
    lc_view_set_global_shape(&job->sample.view, job->context);
    return lc_get_global_row_count(&job->sample.view) > 0
               ? LC_OK
               : LC_FAIL(error, LC_ERROR_DATA, "every row has weight zero");
}

static lc_status_t get_weighted_rows(lc_job_t *job, const class_role_t *roles, lc_error_t **error)
{
    const double values_per_row = 3.0 + (double)lc_max(job->model->decision.targets, 1);
    LC_TRY(lc_reserve_memory(job->context,
                             values_per_row * sizeof(double) * (double)job->dataset->matrix.rows,
                             "this many rows", error));
    lc_fit_cache_t *cache = job->hints.cache;
    if (!cache)
        return select_weighted_rows(job, roles, job->arena, error);
    if (!cache->training_set.weights) {
        LC_TRY(select_weighted_rows(job, roles, &cache->arena, error));
        cache->training_set = job->sample;
        cache->row_weights = job->row_weights;
    }
    job->sample = cache->training_set;
    job->row_weights = cache->row_weights;
    return LC_OK;
}

/* Regression and outlier detection have no classes to tell apart. */
static lc_status_t define_values(lc_job_t *job, const lc_dataset_t *dataset, lc_error_t **error)
{
    if (dataset->matrix.rows > 0)
        LC_TRY(lc_dataset_require_targets(dataset, error));
    job->model->decision.scheme = LC_SCHEME_VALUES;
    job->model->decision.targets = lc_labels_width(&dataset->labels);
    return lc_params_check_applicable(job->params, LC_OPTION_CLASS_WEIGHT, false,
                                      "to classification; set task=classify", error);
}

static lc_status_t define_outliers(lc_model_t *model, lc_error_t **error)
{
    static const int64_t labels[] = {-1, 1};
    static const int32_t trained[] = {0, 1};
    lc_decision_t *decision = &model->decision;
    decision->classes = (lc_classes_t){2, nullptr, LC_CLONE(&model->arena, int64_t, labels, 2)};
    decision->trained = LC_CLONE(&model->arena, int32_t, trained, 2);
    decision->trained_count = 2;
    lc_classes_name_integers(&decision->classes, &model->arena);
    return lc_arena_check(&model->arena, error);
}

bool lc_are_class_labels(const lc_labels_t *labels)
{
    const bool are_file_numbers = labels->guessed && labels->classes.integers;
    return labels->codes && (!are_file_numbers || labels->classes.count == 2);
}

bool lc_classifies(const lc_params_t *params, const lc_dataset_t *dataset, lc_task_t task)
{
    if (task != LC_TASK_EITHER)
        return task != LC_TASK_REGRESS;
    if (lc_params_is(params, LC_OPTION_TASK, "auto"))
        return lc_are_class_labels(&dataset->labels);
    return lc_params_is(params, LC_OPTION_TASK, "classify");
}

static lc_status_t fit_transform(const lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    lc_fit_cache_t *cache = job->hints.cache;
    if (!cache || !cache->has_transform)
        LC_TRY(lc_transform_fit(cache ? &cache->transform : &model->transform, job->params,
                                job->dataset->schema, &job->sample.view, job->row_weights,
                                job->context, cache ? &cache->arena : &model->arena, error));
    if (!cache)
        return LC_OK;
    cache->has_transform = true;
    if (cache->transform.scale)
        model->transform = (lc_transform_t){
            LC_CLONE(&model->arena, double, cache->transform.shift, model->columns),
            LC_CLONE(&model->arena, double, cache->transform.scale, model->columns)};
    return lc_arena_check(&model->arena, error);
}

lc_status_t lc_prepare_training_set(lc_job_t *job, lc_task_t task, lc_error_t **error)
{
    const lc_dataset_t *dataset = job->dataset;
    lc_model_t *model = job->model;
    if (job->all_rows == 0 || model->columns == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "the data has no %s",
                       job->all_rows ? "columns" : "rows");
    class_role_t *roles = nullptr;
    if (task == LC_TASK_DETECT)
        LC_TRY(define_outliers(job->model, error));
    else if (lc_classifies(job->params, dataset, task))
        LC_TRY(define_classes(job, task, &roles, error));
    else
        LC_TRY(define_values(job, dataset, error));
    LC_TRY(get_weighted_rows(job, roles, error));

    lc_view_t *view = &job->sample.view;
    view->columns = model->columns;
    view->index_offset = lc_column_offset(model, dataset->numbering);
    if (!job->initial_model)
        LC_TRY(fit_transform(job, error));
    const lc_fit_cache_t *cache = job->hints.cache;
    const lc_transform_t *transform = cache ? &cache->transform : &model->transform;
    view->shift = transform->shift;
    view->scale = transform->scale;
    return lc_check_cancellation(job->context, error);
}

lc_status_t lc_preview_training_set(lc_job_t *job, lc_error_t **error)
{
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(job->params->kind_name, &kind, error));
    job->model->columns = job->dataset->matrix.columns;
    job->all_rows = job->dataset->matrix.rows;
    return lc_prepare_training_set(job, kind->task, error);
}
