/* Loops along one row. They are plain enough for the compiler to vectorise; `omp simd` only lets
 * it split a sum across lanes, and needs no OpenMP library. */
#pragma once

#include "simd/ragged.h"

/* Calls `function` with a constant for its first argument, the element type. */
#define FOR_TYPE(type, function, ...)                                                              \
    ((type) == LC_F32 ? function(LC_F32, __VA_ARGS__) : function(LC_F64, __VA_ARGS__))

static bool all_finite(const void *x, lc_type_t type, int64_t count)
{
    int bad = 0;
    if (type == LC_F32)
        for (int64_t i = 0; i < count; i++)
            bad |= !(fabsf(((const float *)x)[i]) <= FLT_MAX);
    else
        for (int64_t i = 0; i < count; i++)
            bad |= !(fabs(((const double *)x)[i]) <= DBL_MAX);
    return !bad;
}

INLINE void set_element(void *x, lc_type_t type, int64_t i, double value)
{
    if (type == LC_F32)
        ((float *)x)[i] = (float)value;
    else
        ((double *)x)[i] = value;
}

/* Beside stores or several streams, the processor does not fetch far enough ahead unasked. */
INLINE void fetch_run(const void *x, lc_type_t type, int64_t first, int count)
{
    const int64_t size = type == LC_F32 ? sizeof(float) : sizeof(double);
    for (int64_t at = 0; at < count * size; at += LC_LINE_BYTES)
        __builtin_prefetch((const char *)x + first * size + at);
}

INLINE void convert_run(lc_type_t type, lc_type_t out_type, void *restrict out,
                        const void *restrict x, int64_t first, int64_t count, const double *shift,
                        const double *scale, double factor)
{
    for (int64_t i = 0; i < count; i++) {
        const double value = element(x, type, first + i);
        set_element(out, out_type, first + i,
                    (shift ? (value - shift[first + i]) * scale[first + i] : value) * factor);
    }
}

/* Rows are often short, so the last run is moved back rather than finished one value at a time. */
INLINE void convert_as(lc_type_t type, lc_type_t out_type, void *restrict out,
                       const void *restrict x, int64_t count, const double *restrict shift,
                       const double *restrict scale, double factor)
{
    enum { RUN = 2 * LANES, AHEAD = 512 };
    if (count < RUN)
        convert_run(type, out_type, out, x, 0, count, shift, scale, factor);
    for (int64_t i = 0; count >= RUN && i < count; i += RUN) {
        if (i + AHEAD < count)
            fetch_run(x, type, i + AHEAD, RUN);
        if (shift)
            convert_run(type, out_type, out, x, lc_min(i, count - RUN), RUN, shift, scale, factor);
        else
            convert_run(type, out_type, out, x, lc_min(i, count - RUN), RUN, nullptr, nullptr,
                        factor);
    }
}

static void convert(void *out, lc_type_t out_type, const void *x, lc_type_t type, int64_t count,
                    const double *shift, const double *scale, double factor)
{
    if (out_type == type && !shift && factor == 1)
        memcpy(out, x, (size_t)count * (type == LC_F32 ? sizeof(float) : sizeof(double)));
    else if (out_type == LC_F32)
        FOR_TYPE(type, convert_as, LC_F32, out, x, count, shift, scale, factor);
    else
        FOR_TYPE(type, convert_as, LC_F64, out, x, count, shift, scale, factor);
}

/* This many rows share each load and store of the sums. */
enum { MOMENT_ROWS = 8 };

/* `width` columns from `first`, of a few rows. */
INLINE void add_column_moments(lc_type_t type, int width, int64_t first, const void *const *rows,
                               const double *weights, int count, const double *pivot, double *sums,
                               double *squares)
{
    const vdouble centre = load(pivot + first, width);
    vdouble sum = load(sums + first, width), square = load(squares + first, width);
    for (int i = 0; i < count; i++) {
        vdouble offset = {0};
        for (int lane = 0; lane < width; lane++)
            offset[lane] = element(rows[i], type, first + lane);
        offset -= centre;
        sum += weights[i] * offset;
        square += weights[i] * offset * offset;
    }
    store(sums + first, width, sum);
    store(squares + first, width, square);
}

INLINE void add_moments_as(lc_type_t type, const lc_dense_t *tile, const double *weights,
                           const double *pivot, double *sums, double *squares)
{
    for (int64_t row = 0; row < tile->rows;) {
        const void *rows[MOMENT_ROWS];
        double factors[MOMENT_ROWS];
        int count = 0;
        for (; row < tile->rows && count < MOMENT_ROWS; count += weights[row++] != 0) {
            rows[count] =
                (const char *)tile->values + row * tile->stride * (type == LC_F32 ? 4 : 8);
            factors[count] = weights[row];
        }
        int64_t j = 0;
        for (; j + LANES <= tile->columns; j += LANES) {
            fetch_run(tile->values, type, (row + MOMENT_ROWS) * tile->stride + j * MOMENT_ROWS,
                      LANES * MOMENT_ROWS);
            add_column_moments(type, LANES, j, rows, factors, count, pivot, sums, squares);
        }
        for (; j < tile->columns; j++)
            add_column_moments(type, 1, j, rows, factors, count, pivot, sums, squares);
    }
}

static void add_moments(const lc_dense_t *rows, const double *weights, const double *pivot,
                        double *sums, double *squares)
{
    FOR_TYPE(rows->type, add_moments_as, rows, weights, pivot, sums, squares);
}

static double approach(double *restrict w, const double *restrict x, int64_t count, double rate)
{
    double square = 0;
#pragma omp simd reduction(+ : square)
    for (int64_t i = 0; i < count; i++) {
        w[i] += rate * (x[i] - w[i]);
        square += w[i] * w[i];
    }
    return square;
}

INLINE double distance_as(lc_type_t type, const void *x, int64_t count, const double *centre,
                          const double *metric)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++) {
        const double offset = element(x, type, i) - centre[i];
        sum += metric[i] * offset * offset;
    }
    return sum;
}

static double distance(const void *x, lc_type_t type, int64_t count, const double *centre,
                       const double *metric)
{
    return FOR_TYPE(type, distance_as, x, count, centre, metric);
}

/* A column's record takes one load and one store. */
INLINE void add_entry_moments(int64_t column, double value, double weight, const double *pivot,
                              void *sums)
{
    typedef double record_t __attribute__((vector_size(sizeof(lc_sparse_sums_t))));
    lc_sparse_sums_t *place = (lc_sparse_sums_t *)sums + column;
    const double offset = value - pivot[column], moment = weight * offset;
    record_t record;
    memcpy(&record, place, sizeof record);
    record += (record_t){moment, moment * offset, weight, 0};
    memcpy(place, &record, sizeof record);
}

static void add_sparse_moments(const lc_csr_t *rows, const double *weights, const double *pivot,
                               lc_sparse_sums_t *sums)
{
    visit_entries(rows, weights, add_entry_moments, pivot, sums);
}

#define COUNT_DESCENTS(type)                                                                       \
    for (const type *index = indices; i < count; i++) {                                            \
        descents += index[i] <= index[i - 1];                                                      \
        outside |= (index[i] < 0) | (index[i] >= (type)limit);                                     \
    }

static int64_t count_descents(const void *indices, lc_type_t type, int64_t count, int64_t limit)
{
    const int64_t first = type == LC_I32 ? *(const int32_t *)indices : *(const int64_t *)indices;
    int64_t descents = 0, i = 1;
    int outside = first < 0 || first >= limit;
    if (type == LC_I32)
        COUNT_DESCENTS(int32_t)
    else
        COUNT_DESCENTS(int64_t)
    return outside ? -1 : descents;
}
