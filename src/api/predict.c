/* Prediction. */
#include "api/check.h"
#include "model/apply.h"

int64_t lc_model_output_width(const lc_model_t *model, lc_output_t output)
{
    return model ? lc_output_width(model, output) : 0;
}

/* For a tagger, the rows are one sequence. */
static lc_status_t predict(const lc_model_t *model, const lc_matrix_t *matrix, lc_request_t request,
                           lc_error_t **error)
{
    LC_REQUIRE(model);
    if (!lc_model_is_tagger(model) && model->attributes.names.count == 0)
        return lc_predict_matrix(model, matrix, (lc_numbering_t){0}, &request, error);
    const lc_dataset_t one = {
        .matrix = *matrix, .sequences = 1, .sequence_starts = (int64_t[]){0, matrix->rows}};
    return lc_apply_model(model, &one, &request, error);
}

lc_status_t lc_predict(const lc_model_t *model, const lc_dataset_t *dataset, lc_output_t output,
                       int32_t threads, double *out, int64_t capacity, lc_error_t **error)
{
    LC_REQUIRE(model);
    LC_REQUIRE(dataset);
    return lc_apply_model(model, dataset, &(lc_request_t){output, threads, out, capacity}, error);
}

lc_status_t lc_tag(const lc_model_t *model, const lc_dataset_t *dataset, const int32_t *pins,
                   int32_t paths, int32_t threads, int32_t *classes, double *scores,
                   int64_t capacity, lc_error_t **error)
{
    LC_REQUIRE(model);
    LC_REQUIRE(dataset);
    return lc_apply_tagger(model, dataset,
                           &(lc_tagging_t){pins, paths, threads, classes, scores, capacity}, error);
}

lc_status_t lc_predict_dense(const lc_model_t *model, const void *values, lc_type_t type,
                             lc_order_t order, int64_t rows, int64_t columns, int64_t stride,
                             lc_output_t output, int32_t threads, double *out, int64_t capacity,
                             lc_error_t **error)
{
    lc_matrix_t matrix;
    LC_TRY(lc_matrix_dense(&matrix, values, type, order, rows, columns, stride, error));
    return predict(model, &matrix, (lc_request_t){output, threads, out, capacity}, error);
}

lc_status_t lc_predict_csr(const lc_model_t *model, const void *values, lc_type_t type,
                           const void *indices, const void *starts, lc_type_t index_type,
                           int64_t rows, int64_t columns, lc_output_t output, int32_t threads,
                           double *out, int64_t capacity, lc_error_t **error)
{
    lc_matrix_t matrix;
    LC_TRY(lc_matrix_csr(&matrix, values, type, indices, starts, index_type, rows, columns, error));
    return predict(model, &matrix, (lc_request_t){output, threads, out, capacity}, error);
}
