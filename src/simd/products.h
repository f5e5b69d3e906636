/* One row, dense or sparse, against a matrix w of columns x outputs.
 *
 * The outputs lie in the vector lanes. They are taken a band at a time, and a band stays in
 * registers while the row's entries go by. The last vector is moved back to end at the last output,
 * overlapping the one before, so no lane is ever masked. */
#pragma once

#include "simd/ragged.h"

enum { BAND_VECTORS = 8, PREFETCH_DISTANCE = 16 };

typedef struct band {
    const double *x;
    const int32_t *indices;
    int64_t count, outputs;
    int64_t known;       /* entries whose indices may be read, which can run on into later rows */
    int64_t first, last; /* the outputs at which the first and the last vector start */
} band_t;

INLINE int64_t column_of(const int32_t *indices, int64_t entry)
{
    return indices ? indices[entry] : entry;
}

INLINE int64_t start_of(const band_t *band, int vector, int vectors)
{
    return vector == vectors - 1 ? band->last : band->first + (int64_t)vector * LANES;
}

INLINE void prefetch_band(const band_t *band, int64_t entry, int vectors, const double *w)
{
    if (!band->indices || entry + PREFETCH_DISTANCE >= band->known)
        return;
    const double *line = w + band->indices[entry + PREFETCH_DISTANCE] * band->outputs;
    for (int k = 0; k < vectors * LANES; k += LC_DOUBLES_PER_LINE)
        __builtin_prefetch(line + band->first + k);
    __builtin_prefetch(line + band->last + LANES - 1);
}

INLINE void multiply_band(int vectors, const band_t *band, const double *w, double *out)
{
    vdouble sums[BAND_VECTORS] = {{0}};
    for (int64_t i = 0; i < band->count; i++) {
        const double *line = w + column_of(band->indices, i) * band->outputs;
        prefetch_band(band, i, vectors, w);
        for (int v = 0; v < vectors; v++)
            sums[v] += band->x[i] * load(line + start_of(band, v, vectors), LANES);
    }
    for (int v = 0; v < vectors; v++)
        store(out + start_of(band, v, vectors), LANES, sums[v]);
}

/* The last vector is read before the others are written, so both give the overlap one update. */
INLINE void update_band(int vectors, const band_t *band, const double *slopes, double *w)
{
    vdouble steps[BAND_VECTORS];
    for (int v = 0; v < vectors; v++)
        steps[v] = load(slopes + start_of(band, v, vectors), LANES);
    for (int64_t i = 0; i < band->count; i++) {
        const double x = band->x[i];
        double *line = w + column_of(band->indices, i) * band->outputs;
        prefetch_band(band, i, vectors, w);
        const vdouble last = load(line + band->last, LANES) + x * steps[vectors - 1];
        for (int v = 0; v < vectors - 1; v++) {
            double *place = line + start_of(band, v, vectors);
            store(place, LANES, load(place, LANES) + x * steps[v]);
        }
        store(line + band->last, LANES, last);
    }
}

INLINE void run_band(bool update, int vectors, const band_t *band, const double *in, double *out)
{
    if (update)
        update_band(vectors, band, in, out);
    else
        multiply_band(vectors, band, in, out);
}

/* Bands are of nearly equal width, so an overlap never spans two of them. */
INLINE void run_bands(bool update, band_t band, const double *in, double *out)
{
    int64_t left = lc_divide_up(band.outputs, LANES);
    for (int64_t bands = lc_divide_up(left, BAND_VECTORS); bands > 0; bands--) {
        const int64_t vectors = bands == 1 ? left : left / bands;
        band.last = lc_min(band.first + (vectors - 1) * LANES, band.outputs - LANES);
        switch (vectors) {
#define BAND_OF(count)                                                                             \
    case count:                                                                                    \
        run_band(update, count, &band, in, out);                                                   \
        break
            BAND_OF(1);
            BAND_OF(2);
            BAND_OF(3);
            BAND_OF(4);
            BAND_OF(5);
            BAND_OF(6);
            BAND_OF(7);
#undef BAND_OF
        default:
            run_band(update, BAND_VECTORS, &band, in, out);
        }
        band.first += vectors * LANES;
        left -= vectors;
    }
}

INLINE double dense_dot(const double *x, const double *w, int64_t count)
{
    vdouble sums[4] = {{0}};
    int64_t i = 0;
    for (; i + 4L * LANES <= count; i += 4L * LANES)
        for (int64_t v = 0; v < 4; v++)
            sums[v] += load(x + i + v * LANES, LANES) * load(w + i + v * LANES, LANES);
    for (; i < count; i += LANES)
        sums[0] += load(x + i, count - i) * load(w + i, count - i);
    return sum_lanes(sums[0] + sums[1] + (sums[2] + sums[3]));
}

enum { DOTS_AT_ONCE = 5 };

/* Each vector of x is loaded once for several rows of w. */
INLINE void several_dots(int rows, const double *x, int64_t count, const double *w, int64_t stride,
                         double *out)
{
    vdouble sums[DOTS_AT_ONCE][2] = {{{0}}};
    int64_t i = 0;
    for (; i + 2L * LANES <= count; i += 2L * LANES)
        for (int k = 0; k < rows; k++)
            for (int64_t v = 0; v < 2; v++)
                sums[k][v] +=
                    load(x + i + v * LANES, LANES) * load(w + k * stride + i + v * LANES, LANES);
    for (int k = 0; k < rows; k++) {
        out[k] = sum_lanes(sums[k][0] + sums[k][1]);
        for (int64_t j = i; j < count; j++)
            out[k] += x[j] * w[k * stride + j];
    }
}

static void row_dots(const double *x, int64_t count, const double *w, int64_t stride,
                     int64_t outputs, double *out)
{
    int64_t k = 0;
    for (; k + DOTS_AT_ONCE <= outputs; k += DOTS_AT_ONCE)
        several_dots(DOTS_AT_ONCE, x, count, w + k * stride, stride, out + k);
    for (; k < outputs; k++)
        out[k] = dense_dot(x, w + k * stride, count);
}

/* With one output, or too few to fill a vector. */
INLINE double strided_dot(const double *x, const int32_t *indices, int64_t count, const double *w,
                          int64_t step)
{
    double even = count % 2 ? x[0] * w[column_of(indices, 0) * step] : 0, odd = 0;
    for (int64_t i = count % 2; i < count; i += 2) {
        even += x[i] * w[column_of(indices, i) * step];
        odd += x[i + 1] * w[column_of(indices, i + 1) * step];
    }
    return even + odd;
}

INLINE void strided_update(const double *x, const int32_t *indices, int64_t count, double slope,
                           double *w, int64_t step)
{
    if (slope == 0)
        return;
#pragma GCC unroll 2
    for (int64_t i = 0; i < count; i++)
        w[column_of(indices, i) * step] += x[i] * slope;
}

static void add_row(const double *x, const int32_t *indices, int64_t count, double amount,
                    double *w, int64_t stride)
{
    int64_t i = 0;
    for (; !indices && stride == 1 && i + LANES <= count; i += LANES)
        store(w + i, LANES, load(w + i, LANES) + amount * load(x + i, LANES));
    for (; i < count; i++)
        w[column_of(indices, i) * stride] += amount * x[i];
}

static void row_product(const double *x, const int32_t *indices, int64_t count, const double *w,
                        int64_t outputs, double *out)
{
    if (outputs == 1)
        *out = indices ? strided_dot(x, indices, count, w, 1) : dense_dot(x, w, count);
    else if (outputs < LANES)
        for (int64_t k = 0; k < outputs; k++)
            out[k] = strided_dot(x, indices, count, w + k, outputs);
    else
        run_bands(false, (band_t){x, indices, count, outputs, count, 0, 0}, w, out);
}

static void row_update(const double *x, const int32_t *indices, int64_t count, const double *slopes,
                       int64_t outputs, double *w)
{
    if (outputs >= LANES) {
        run_bands(true, (band_t){x, indices, count, outputs, count, 0, 0}, slopes, w);
        return;
    }
    for (int64_t k = 0; k < outputs; k++)
        strided_update(x, indices, count, slopes[k], w + k, outputs);
}

static void sparse_product(const lc_csr_t *tile, const double *w, int64_t outputs, double *out)
{
    const lc_csr_t rows = *tile;
    for (int64_t i = 0, end = 0; i < rows.rows; i = lc_max(i + 1, end)) {
        const int64_t first = row_start(&rows, i), count = row_start(&rows, i + 1) - first;
        end = outputs == 1 ? batch_end(&rows, i) : i;
        if (end > i)
            multiply_batch(&rows, i, end, w, out);
        else if (outputs >= LANES)
            run_bands(false,
                      (band_t){rows.values + first, rows.indices + first, count, outputs,
                               row_start(&rows, rows.rows) - first, 0, 0},
                      w, out + i * outputs);
        else
            row_product(rows.values + first, rows.indices + first, count, w, outputs,
                        out + i * outputs);
    }
}

INLINE void update_entry(int64_t column, double value, double slope, const double *unused, void *w)
{
    (void)unused;
    ((double *)w)[column] += value * slope;
}

static void sparse_update(const lc_csr_t *tile, const double *slopes, int64_t outputs, double *w)
{
    const lc_csr_t rows = *tile;
    if (outputs == 1) {
        visit_entries(&rows, slopes, update_entry, nullptr, w);
        return;
    }
    for (int64_t i = 0; i < rows.rows; i++) {
        const int64_t first = row_start(&rows, i), count = row_start(&rows, i + 1) - first;
        row_update(rows.values + first, rows.indices + first, count, slopes + i * outputs, outputs,
                   w);
    }
}
