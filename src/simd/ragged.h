/* Short sparse rows with one number for each.
 *
 * A loop over one row's entries ends where the processor did not expect it to, which costs as much
 * as a dozen entries. So the entries of many rows go through one loop, and a row only reads or
 * writes its stretch of a buffer, a whole run at a time. */
#pragma once

#include "simd/vector.h"

enum { BATCH_ROWS = 64, BATCH_ENTRIES = 2048, RUN_ENTRIES = 16 };

/* The end of a batch of rows from `row` on. It is `row` if that alone is too long. */
INLINE int64_t batch_end(const lc_csr_t *rows, int64_t row)
{
    const int64_t limit = row_start(rows, row) + BATCH_ENTRIES;
    int64_t count = lc_min(BATCH_ROWS, rows->rows - row);
    while (row_start(rows, row + count) > limit)
        count /= 2;
    return row + count;
}

/* It reads on to the end of a run, but no more than `known` of the values. */
INLINE double multiply_stretch(const double *terms, const double *values, int64_t count,
                               int64_t known)
{
    vmask places;
    for (int lane = 0; lane < LANES; lane++)
        places[lane] = lane;
    vdouble sums = {0};
    int64_t at = 0;
    do
        for (int v = 0; v < RUN_ENTRIES / LANES; v++, at += LANES)
            sums += blend(places + at < count,
                          load(terms + at, LANES) * load(values + at, known - at), splat(0));
    while (at < count);
    return sum_lanes(sums);
}

/* It writes on to the end of a run. */
INLINE void fill_stretch(double *terms, int64_t count, double value)
{
    int64_t at = 0;
    do
        for (int v = 0; v < RUN_ENTRIES / LANES; v++, at += LANES)
            store(terms + at, LANES, splat(value));
    while (at < count);
}

/* Writes the products with w of the rows from `row` to `end`, which fit one batch. */
INLINE void multiply_batch(const lc_csr_t *rows, int64_t row, int64_t end, const double *w,
                           double *out)
{
    double terms[BATCH_ENTRIES + RUN_ENTRIES];
    const int64_t first = row_start(rows, row), count = row_start(rows, end) - first,
                  known = row_start(rows, rows->rows) - first;
#pragma GCC unroll 4
    for (int64_t at = 0; at < count; at++)
        terms[at] = w[rows->indices[first + at]];
    LC_ZERO(terms + count, RUN_ENTRIES);
    for (int64_t at = 0, next = 0; row < end; row++, at = next) {
        next = row_start(rows, row + 1) - first;
        out[row] = multiply_stretch(terms + at, rows->values + first + at, next - at, known - at);
    }
}

typedef void (*entry_fn)(int64_t column, double value, double factor, const double *in, void *out);

/* Visits the entries in order, each with its row's factor. Rows whose factor is 0 may be skipped,
 * and are if they are the majority. */
INLINE void visit_entries(const lc_csr_t *tile, const double *factors, entry_fn visit,
                          const double *in, void *out)
{
    const lc_csr_t rows = *tile;
    int64_t idle = 0;
    for (int64_t row = 0; row < rows.rows; row++)
        idle += factors[row] == 0;
    for (int64_t row = 0; row < rows.rows;) {
        const int64_t first = row_start(&rows, row),
                      end = 2 * idle > rows.rows ? row : batch_end(&rows, row);
        if (end == row) {
            const double factor = factors[row++];
            for (int64_t at = first, last = row_start(&rows, row); factor != 0 && at < last; at++)
                visit(rows.indices[at], rows.values[at], factor, in, out);
            continue;
        }
        double terms[BATCH_ENTRIES + RUN_ENTRIES];
        for (int64_t at = 0, next = 0; row < end; row++, at = next) {
            next = row_start(&rows, row + 1) - first;
            fill_stretch(terms + at, next - at, factors[row]);
        }
        const int64_t count = row_start(&rows, end) - first;
#pragma GCC unroll 4
        for (int64_t at = 0; at < count; at++)
            visit(rows.indices[first + at], rows.values[first + at], terms[at], in, out);
    }
}
