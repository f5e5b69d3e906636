/* Predicts one row per call, from C, so that the harness does not time Python. */
#include "one_row.h"

void each_row_of_peer(peer_fn predict, const void *model, const void *const *rows, int64_t count,
                      double *out)
{
    for (int64_t i = 0; i < count; i++)
        out[i] = predict(model, rows[i]);
}

void each_dense_row(const lc_model_t *model, const double *values, int64_t count, double *out)
{
    const int64_t columns = lc_model_columns(model);
    for (int64_t i = 0; i < count; i++)
        lc_predict_dense(model, values + i * columns, LC_F64, LC_ROW_MAJOR, 1, columns, 0,
                         LC_OUTPUT_PREDICTION, 1, out + i, 1, 0);
}

void each_sparse_row(const lc_model_t *model, const double *values, const int32_t *indices,
                     const int32_t *starts, int64_t count, double *out)
{
    const int64_t columns = lc_model_columns(model);
    for (int64_t i = 0; i < count; i++)
        lc_predict_csr(model, values, LC_F64, indices, starts + i, LC_I32, 1, columns,
                       LC_OUTPUT_PREDICTION, 1, out + i, 1, 0);
}
