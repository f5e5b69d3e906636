/* The loops that the Python harness calls through ctypes. */
#pragma once

#include <linclass.h>

typedef double (*peer_fn)(const void *model, const void *row);

LC_API void each_row_of_peer(peer_fn predict, const void *model, const void *const *rows,
                             int64_t count, double *out);
LC_API void each_dense_row(const lc_model_t *model, const double *values, int64_t count,
                           double *out);
LC_API void each_sparse_row(const lc_model_t *model, const double *values, const int32_t *indices,
                            const int32_t *starts, int64_t count, double *out);
