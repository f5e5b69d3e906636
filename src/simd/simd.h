/* The hot loops. loops.c is compiled once per instruction set, and one table is picked at load. */
#pragma once

#include "simd/kernel_loops.h"

enum { LC_DOUBLES_PER_LINE = 8, LC_LINE_BYTES = 64 }; /* of the cache */

/* Compressed sparse rows. `starts` is of `start_type`, LC_I32 or LC_I64. */
typedef struct lc_csr {
    const double *values;
    const int32_t *indices;
    const void *starts;
    lc_type_t start_type;
    int64_t rows;
} lc_csr_t;

/* What a sparse column's stored values add up to; one vector in size. */
typedef struct lc_sparse_sums {
    double sum, squares, weight, unused;
} lc_sparse_sums_t;

/* A `void *` is an array of the type, LC_F32 or LC_F64, that follows it. */
typedef struct lc_simd {
    const char *name;

    const lc_kernel_loops_t *narrow, *wide;

    /* x = exp(x), within 2 units in the last place; 0 below -708 and capped at 709. */
    void (*exp)(double *x, int64_t count);

    bool (*all_finite)(const void *x, lc_type_t type, int64_t count);

    /* out = (x - shift) * scale * factor, worked out in double. The two arrays may both be nullptr.
     */
    void (*convert)(void *out, lc_type_t out_type, const void *x, lc_type_t type, int64_t count,
                    const double *shift, const double *scale, double factor);

    /* sums += weight (x - pivot), squares += weight (x - pivot)^2, for each row x of nonzero
     * weight. */
    void (*add_moments)(const lc_dense_t *rows, const double *weights, const double *pivot,
                        double *sums, double *squares);

    /* The same for sparse rows. */
    void (*add_sparse_moments)(const lc_csr_t *rows, const double *weights, const double *pivot,
                               lc_sparse_sums_t *sums);

    /* How many indices are no greater than the one before them; or -1 if any is outside [0, limit).
     */
    int64_t (*count_descents)(const void *indices, lc_type_t type, int64_t count, int64_t limit);

    /* w += rate (x - w). Returns the new |w|^2. */
    double (*approach)(double *w, const double *x, int64_t count, double rate);

    /* The sum of metric * (x - centre)^2. */
    double (*distance)(const void *x, lc_type_t type, int64_t count, const double *centre,
                       const double *metric);

    /* One row against w, which is columns x outputs: out = x w, and w += x' slopes. `indices` is
     * nullptr for a dense row. */
    void (*row_product)(const double *x, const int32_t *indices, int64_t count, const double *w,
                        int64_t outputs, double *out);
    void (*row_update)(const double *x, const int32_t *indices, int64_t count, const double *slopes,
                       int64_t outputs, double *w);

    /* w += amount x, where the elements of w are `stride` apart. */
    void (*add_row)(const double *x, const int32_t *indices, int64_t count, double amount,
                    double *w, int64_t stride);

    /* The products of a dense row with each of `outputs` others, which are `stride` apart. */
    void (*row_dots)(const double *x, int64_t count, const double *w, int64_t stride,
                     int64_t outputs, double *out);

    /* The first two for each of many sparse rows; `out` and `slopes` are rows x outputs. */
    void (*sparse_product)(const lc_csr_t *rows, const double *w, int64_t outputs, double *out);
    void (*sparse_update)(const lc_csr_t *rows, const double *slopes, int64_t outputs, double *w);

    /* Viterbi's forward pass. To each score after the first row it adds the most, over the labels,
     * of the row before plus the transition from there; rows of transitions are `stride` apart. */
    void (*extend_prefixes)(double *scores, int64_t length, int64_t labels,
                            const double *transitions, int64_t stride);
} lc_simd_t;

const lc_simd_t *lc_simd(void);

/* The table of each instruction set. Only the baseline exists outside x86-64. */
extern const lc_simd_t lc_simd_baseline, lc_simd_avx2, lc_simd_avx512;
