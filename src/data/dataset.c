#include "data/dataset.h"

#include <stdlib.h>

/* Leaves room to multiply by C and to sum over any number of rows. */
#define LARGEST_WEIGHT 1e100

lc_dataset_t *lc_dataset_create(void)
{
    return calloc(1, sizeof(lc_dataset_t));
}

void lc_dataset_destroy(lc_dataset_t *dataset)
{
    if (!dataset)
        return;
    lc_arena_release(&dataset->labels.arena);
    lc_arena_release(&dataset->arena);
    lc_file_unmap(&dataset->mapping);
    lc_string_table_release(&dataset->attributes.names);
    lc_string_table_release(&dataset->notes);
    lc_schema_release(dataset->schema);
    free(dataset->sequence_starts);
    free(dataset->weights);
    free(dataset->groups);
    free(dataset);
}

lc_status_t lc_dataset_assign_weights(lc_dataset_t *dataset, const double *weights,
                                      lc_error_t **error)
{
    const int64_t rows = dataset->matrix.rows;
    for (int64_t row = 0; row < rows; row++)
        if (!(weights[row] >= 0 && weights[row] <= LARGEST_WEIGHT))
            return LC_FAIL(error, LC_ERROR_DATA,
                           "the weight of row %" PRId64 " is %g, which is not in [0, %g]", row,
                           weights[row], LARGEST_WEIGHT);
    if (!dataset->weights)
        dataset->weights = calloc((size_t)rows + 1, sizeof(double));
    if (!dataset->weights)
        return LC_FAIL_MEMORY(error);
    LC_COPY(dataset->weights, weights, rows);
    return LC_OK;
}

lc_status_t lc_dataset_assign_groups(lc_dataset_t *dataset, const int64_t *groups,
                                     lc_error_t **error)
{
    if (!dataset->groups)
        dataset->groups = calloc((size_t)dataset->matrix.rows + 1, sizeof(int64_t));
    if (!dataset->groups)
        return LC_FAIL_MEMORY(error);
    LC_COPY(dataset->groups, groups, dataset->matrix.rows);
    return LC_OK;
}

lc_status_t lc_dataset_adopt_sequences(lc_dataset_t *dataset, lc_buffer_t *starts,
                                       lc_error_t **error)
{
    const int64_t count = (int64_t)(starts->size / sizeof(int64_t));
    if (!lc_buffer_append(starts, &dataset->matrix.rows, sizeof(int64_t)))
        return LC_FAIL_MEMORY(error);
    free(dataset->sequence_starts);
    dataset->sequences = count;
    dataset->sequence_starts = (int64_t *)starts->bytes;
    *starts = (lc_buffer_t){0};
    return LC_OK;
}

static lc_status_t list_starts(int64_t rows, const int64_t *lengths, int64_t count,
                               lc_buffer_t *starts, lc_error_t **error)
{
    int64_t start = 0;
    for (int64_t i = 0; i < count; start += lengths[i++]) {
        if (lengths[i] < 0 || lengths[i] > rows - start)
            return LC_FAIL(error, LC_ERROR_ARGUMENT,
                           "sequence %" PRId64 " has the length %" PRId64 ", where %" PRId64
                           " rows are left",
                           i, lengths[i], rows - start);
        if (!lc_buffer_append(starts, &start, sizeof start))
            return LC_FAIL_MEMORY(error);
    }
    if (start < rows)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "the lengths add up to %" PRId64 ", but there are %" PRId64 " rows", start,
                       rows);
    return LC_OK;
}

lc_status_t lc_dataset_assign_sequences(lc_dataset_t *dataset, const int64_t *lengths,
                                        int64_t count, lc_error_t **error)
{
    lc_buffer_t starts = {0};
    lc_status_t status = list_starts(dataset->matrix.rows, lengths, count, &starts, error);
    if (status == LC_OK)
        status = lc_dataset_adopt_sequences(dataset, &starts, error);
    lc_buffer_release(&starts);
    return status;
}

const char *lc_column_name(const lc_schema_t *schema, const lc_attributes_t *attributes,
                           int64_t index)
{
    if (!schema)
        return lc_string_table_get_or_null(&attributes->names, index);
    return index >= 0 && index < schema->width ? schema->names[index] : nullptr;
}

lc_status_t lc_dataset_require_schema(const lc_dataset_t *dataset, const lc_schema_t *schema,
                                      lc_error_t **error)
{
    if (dataset->schema && !schema)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the rows are a table, but the model was not trained on one");
    if (schema && dataset->numbering.open)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the rows are svmlight text, but the model was trained on a table");
    if (dataset->schema && !lc_schemas_agree(dataset->schema, schema, dataset->hole_count > 0))
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the table's columns, categories or fills are not the model's; read it with "
                       "the model's own reading options");
    return LC_OK;
}

lc_status_t lc_dataset_require_classes(const lc_dataset_t *dataset, lc_error_t **error)
{
    if (dataset->matrix.rows == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "the data has no rows");
    if (dataset->labels.width > 1)
        return LC_FAIL(error, LC_ERROR_DATA, "the labels have %d columns, and classes need one",
                       dataset->labels.width);
    if (dataset->labels.targets)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the labels are real numbers, not classes: this is data for regression");
    if (!dataset->labels.codes)
        return LC_FAIL(error, LC_ERROR_DATA, "the data has no labels");
    return LC_OK;
}

lc_status_t lc_dataset_require_targets(const lc_dataset_t *dataset, lc_error_t **error)
{
    if (dataset->matrix.rows > 0 && lc_labels_width(&dataset->labels) > 0)
        return LC_OK;
    LC_TRY(lc_dataset_require_classes(dataset, error));
    return LC_FAIL(error, LC_ERROR_DATA,
                   "regression needs numbers, but the labels are text, such as '%.80s'",
                   dataset->labels.classes.names[dataset->labels.classes.count - 1]);
}

lc_status_t lc_dataset_require_sequences(const lc_dataset_t *dataset, lc_error_t **error)
{
    if (!dataset->sequence_starts)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "a tagger needs sequences: set their lengths, or give each one's rows a qid "
                       "in svmlight text");
    return LC_OK;
}
