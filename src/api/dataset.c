/* Datasets. */
#include "api/handle.h"
#include "data/join.h"
#include "model/predict.h"

static lc_status_t wrap(const lc_matrix_t *matrix, lc_dataset_t **dataset, lc_error_t **error)
{
    LC_TRY(lc_matrix_check_values(matrix, error));
    LC_TRY(lc_start_dataset(dataset, error));
    (*dataset)->matrix = *matrix;
    return LC_OK;
}

static lc_status_t detach(lc_dataset_t **dataset, lc_error_t **error)
{
    return lc_deliver_dataset(lc_matrix_detach(&(*dataset)->matrix, &(*dataset)->arena, error),
                              dataset);
}

lc_status_t lc_dataset_borrow_dense(const void *values, lc_type_t type, lc_order_t order,
                                    int64_t rows, int64_t columns, int64_t stride,
                                    lc_dataset_t **dataset, lc_error_t **error)
{
    LC_REQUIRE_RESULT(dataset);
    lc_matrix_t matrix;
    LC_TRY(lc_matrix_dense(&matrix, values, type, order, rows, columns, stride, error));
    return wrap(&matrix, dataset, error);
}

lc_status_t lc_dataset_copy_dense(const void *values, lc_type_t type, lc_order_t order,
                                  int64_t rows, int64_t columns, int64_t stride,
                                  lc_dataset_t **dataset, lc_error_t **error)
{
    LC_TRY(lc_dataset_borrow_dense(values, type, order, rows, columns, stride, dataset, error));
    return detach(dataset, error);
}

lc_status_t lc_dataset_borrow_csr(const void *values, lc_type_t type, const void *indices,
                                  const void *starts, lc_type_t index_type, int64_t rows,
                                  int64_t columns, lc_dataset_t **dataset, lc_error_t **error)
{
    LC_REQUIRE_RESULT(dataset);
    lc_matrix_t matrix;
    LC_TRY(lc_matrix_csr(&matrix, values, type, indices, starts, index_type, rows, columns, error));
    return wrap(&matrix, dataset, error);
}

lc_status_t lc_dataset_copy_csr(const void *values, lc_type_t type, const void *indices,
                                const void *starts, lc_type_t index_type, int64_t rows,
                                int64_t columns, lc_dataset_t **dataset, lc_error_t **error)
{
    LC_TRY(lc_dataset_borrow_csr(values, type, indices, starts, index_type, rows, columns, dataset,
                                 error));
    return detach(dataset, error);
}

lc_status_t lc_dataset_concatenate(const lc_dataset_t *const *parts, int32_t count,
                                   lc_dataset_t **dataset, lc_error_t **error)
{
    LC_REQUIRE_RESULT(dataset);
    for (int32_t i = 0; i < count; i++)
        LC_REQUIRE(parts && parts[i]);
    LC_TRY(lc_start_dataset(dataset, error));
    return lc_deliver_dataset(lc_dataset_join(*dataset, parts, count > 0 ? count : 0, error),
                              dataset);
}

void lc_dataset_free(lc_dataset_t *dataset)
{
    lc_dataset_destroy(dataset);
}

static lc_status_t check_per_row(const lc_dataset_t *dataset, const void *values, int64_t count,
                                 const char *what, lc_error_t **error)
{
    if (!dataset || !values)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the dataset or the %s are NULL", what);
    if (count != dataset->matrix.rows)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "there are %" PRId64 " %s for %" PRId64 " rows",
                       count, what, dataset->matrix.rows);
    return LC_OK;
}

lc_status_t lc_dataset_set_integer_labels(lc_dataset_t *dataset, const int64_t *labels,
                                          int64_t count, lc_error_t **error)
{
    LC_TRY(check_per_row(dataset, labels, count, "labels", error));
    return lc_labels_from_integers(&dataset->labels, labels, count, error);
}

lc_status_t lc_dataset_set_string_labels(lc_dataset_t *dataset, const char *const *labels,
                                         int64_t count, lc_error_t **error)
{
    LC_TRY(check_per_row(dataset, labels, count, "labels", error));
    return lc_labels_from_strings(&dataset->labels, labels, count, error);
}

lc_status_t lc_dataset_set_targets(lc_dataset_t *dataset, const double *targets, int64_t count,
                                   int32_t width, lc_error_t **error)
{
    LC_TRY(check_per_row(dataset, targets, count, "targets", error));
    if (width < 1)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "there must be at least one target per row");
    return lc_labels_from_targets(&dataset->labels, targets, count, width, error);
}

lc_status_t lc_dataset_set_weights(lc_dataset_t *dataset, const double *weights, int64_t count,
                                   lc_error_t **error)
{
    LC_TRY(check_per_row(dataset, weights, count, "weights", error));
    return lc_dataset_assign_weights(dataset, weights, error);
}

lc_status_t lc_dataset_set_groups(lc_dataset_t *dataset, const int64_t *groups, int64_t count,
                                  lc_error_t **error)
{
    LC_TRY(check_per_row(dataset, groups, count, "groups", error));
    return lc_dataset_assign_groups(dataset, groups, error);
}

int64_t lc_dataset_rows(const lc_dataset_t *dataset)
{
    return dataset ? dataset->matrix.rows : 0;
}

int64_t lc_dataset_columns(const lc_dataset_t *dataset)
{
    return dataset ? dataset->matrix.columns : 0;
}

lc_status_t lc_dataset_set_sequences(lc_dataset_t *dataset, const int64_t *lengths, int64_t count,
                                     lc_error_t **error)
{
    LC_REQUIRE(dataset);
    LC_REQUIRE(lengths);
    return lc_dataset_assign_sequences(dataset, lengths, count, error);
}

int64_t lc_dataset_sequences(const lc_dataset_t *dataset)
{
    return dataset ? dataset->sequences : 0;
}

int64_t lc_dataset_sequence_length(const lc_dataset_t *dataset, int64_t index)
{
    if (index < 0 || index >= lc_dataset_sequences(dataset))
        return -1;
    return dataset->sequence_starts[index + 1] - dataset->sequence_starts[index];
}

const char *lc_dataset_label(const lc_dataset_t *dataset, int64_t row)
{
    if (row < 0 || row >= lc_dataset_rows(dataset) || !dataset->labels.codes ||
        lc_label_is_absent(&dataset->labels, row))
        return nullptr;
    return dataset->labels.classes.names[dataset->labels.codes[row]];
}

const char *lc_dataset_column_name(const lc_dataset_t *dataset, int64_t index)
{
    return dataset ? lc_column_name(dataset->schema, &dataset->attributes, index) : nullptr;
}

const char *lc_dataset_note(const lc_dataset_t *dataset, int32_t index)
{
    return dataset ? lc_string_table_get_or_null(&dataset->notes, index) : nullptr;
}

int64_t lc_dataset_entries(const lc_dataset_t *dataset)
{
    return dataset ? lc_matrix_entries(&dataset->matrix) : 0;
}

lc_status_t lc_dataset_export_csr(const lc_dataset_t *dataset, double *values, int32_t *indices,
                                  int64_t *starts, int64_t capacity, lc_error_t **error)
{
    LC_REQUIRE(dataset);
    LC_REQUIRE(indices);
    LC_REQUIRE(starts);
    LC_TRY(lc_check_capacity(values, capacity, lc_dataset_entries(dataset), 1, error));
    lc_matrix_export(&dataset->matrix, values, indices, starts);
    return LC_OK;
}

int32_t lc_dataset_target_width(const lc_dataset_t *dataset)
{
    return dataset ? lc_labels_width(&dataset->labels) : 0;
}

lc_status_t lc_dataset_export_targets(const lc_dataset_t *dataset, double *targets,
                                      int64_t capacity, lc_error_t **error)
{
    LC_REQUIRE(dataset);
    LC_TRY(lc_dataset_require_targets(dataset, error));
    const int32_t width = lc_labels_width(&dataset->labels);
    LC_TRY(lc_check_capacity(targets, capacity, dataset->matrix.rows, width, error));
    for (int64_t at = 0; at < dataset->matrix.rows * width; at++)
        targets[at] = lc_label_is_absent(&dataset->labels, at / width)
                          ? NAN
                          : lc_labels_target(&dataset->labels, at / width, (int32_t)(at % width));
    return LC_OK;
}
