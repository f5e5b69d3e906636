/* What a model holds. */
#include "api/handle.h"
#include "model/predict.h"
#include "runtime/text.h"

void lc_model_free(lc_model_t *model)
{
    lc_model_destroy(model);
}

lc_status_t lc_model_set_kernel(lc_model_t *model, lc_kernel_fn kernel, void *user,
                                lc_error_t **error)
{
    LC_REQUIRE(model);
    if (model->expansion.kernel.type != LC_KERNEL_CALLBACK)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "this model was not trained with kernel=callback");
    model->expansion.kernel.callback = kernel;
    model->expansion.kernel.user = user;
    return LC_OK;
}

const char *lc_model_kind(const lc_model_t *model)
{
    return model ? model->params.kind_name : nullptr;
}

const lc_params_t *lc_model_params(const lc_model_t *model)
{
    return model ? &model->params : nullptr;
}

int64_t lc_model_columns(const lc_model_t *model)
{
    return model ? model->columns : 0;
}

int32_t lc_model_class_count(const lc_model_t *model)
{
    return model ? model->decision.classes.count : 0;
}

const char *lc_model_class_name(const lc_model_t *model, int32_t index)
{
    return index >= 0 && index < lc_model_class_count(model) ? model->decision.classes.names[index]
                                                             : nullptr;
}

int32_t lc_model_class_index(const lc_model_t *model, const char *label)
{
    return label && lc_model_class_count(model) > 0
               ? lc_classes_find(&model->decision.classes, label)
               : -1;
}

int32_t lc_model_index_base(const lc_model_t *model)
{
    return model ? model->numbering.base : 0;
}

const char *lc_model_column_name(const lc_model_t *model, int64_t index)
{
    return model ? lc_column_name(model->schema, &model->attributes, index) : nullptr;
}

const char *lc_model_table_column(const lc_model_t *model, int32_t index)
{
    return model && model->schema && index >= 0 && index < model->schema->count
               ? model->schema->columns[index].name
               : nullptr;
}

const char *lc_model_table_role(const lc_model_t *model, int32_t index)
{
    return lc_model_table_column(model, index) ? lc_role_name(model->schema->columns[index].role)
                                               : nullptr;
}

const int64_t *lc_model_class_integers(const lc_model_t *model)
{
    return model ? model->decision.classes.integers : nullptr;
}

const char *lc_model_stop_reason(const lc_model_t *model)
{
    return model ? lc_get_stop_reason_name(model->outcome.stop) : nullptr;
}

double lc_model_objective(const lc_model_t *model)
{
    return model ? model->outcome.objective : (double)NAN;
}

double lc_model_gap(const lc_model_t *model)
{
    return model ? lc_get_relative_gap(&model->outcome) : (double)NAN;
}

double lc_model_gap_bound(const lc_model_t *model)
{
    if (!model || !model->outcome.has_gap_bound)
        return NAN;
    return lc_get_relative_gap(&(lc_solver_result_t){.objective = model->outcome.objective,
                                                     .gap = model->outcome.gap_bound});
}

const char *lc_model_plan(const lc_model_t *model)
{
    return model ? model->plan : nullptr;
}

int64_t lc_model_iterations(const lc_model_t *model)
{
    return model ? model->outcome.iterations : 0;
}

const char *lc_model_array_name(const lc_model_t *model, int32_t index)
{
    lc_array_t arrays[LC_MAX_ARRAYS];
    return model && index >= 0 && index < lc_model_list_arrays(model, arrays) ? arrays[index].name
                                                                              : nullptr;
}

static lc_status_t find_array(const lc_model_t *model, const char *name, lc_array_t *array,
                              lc_error_t **error)
{
    if (!model || !name)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the model or the array's name is NULL");
    lc_array_t arrays[LC_MAX_ARRAYS];
    lc_suggestion_t nearest = {.query = name};
    for (int i = lc_model_list_arrays(model, arrays) - 1; i >= 0; i--) {
        *array = arrays[i];
        if (strcmp(array->name, name) == 0)
            return LC_OK;
        lc_suggestion_update(&nearest, array->name);
    }
    return LC_FAIL(error, LC_ERROR_ARGUMENT, "this model has no array '%.80s'; the nearest is '%s'",
                   name, nearest.name);
}

lc_status_t lc_model_array_shape(const lc_model_t *model, const char *name, int64_t *rows,
                                 int64_t *columns, lc_error_t **error)
{
    LC_REQUIRE(rows);
    LC_REQUIRE(columns);
    lc_array_t array;
    LC_TRY(find_array(model, name, &array, error));
    *rows = array.matrix.rows;
    *columns = array.matrix.columns;
    return LC_OK;
}

lc_status_t lc_model_array(const lc_model_t *model, const char *name, double *values,
                           int64_t capacity, lc_error_t **error)
{
    lc_array_t array;
    LC_TRY(find_array(model, name, &array, error));
    const lc_view_t view = lc_view_of(&array.matrix);
    LC_TRY(lc_check_capacity(values, capacity, view.rows, view.columns, error));
    for (int64_t i = 0; i < view.rows; i++)
        lc_view_read_row(&view, i, 1, values + i * view.columns, LC_F64);
    return LC_OK;
}

lc_status_t lc_model_borrow_array(const lc_model_t *model, const char *name, lc_dataset_t **dataset,
                                  lc_error_t **error)
{
    LC_REQUIRE_RESULT(dataset);
    lc_array_t array;
    LC_TRY(find_array(model, name, &array, error));
    LC_TRY(lc_start_dataset(dataset, error));
    (*dataset)->matrix = array.matrix;
    return LC_OK;
}
