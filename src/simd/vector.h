/* The widest vectors of the instruction set being compiled, through the compiler's extensions. */
#pragma once

#include "simd/simd.h"

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* Inlining also specialises a loop for each constant argument, such as an element type. */
#define INLINE static inline __attribute__((always_inline))

/* The name of a symbol in the instruction set being compiled, which the build gives as LC_ISA. */
#define CONCATENATE_(name, isa) name##_##isa
#define CONCATENATE(name, isa) CONCATENATE_(name, isa)
#define PER_ISA(name) CONCATENATE(name, LC_ISA)

/* PERMUTE(v, indices) has v[indices[i]] in lane i. */
#ifdef __clang__
#define PERMUTE __builtin_shufflevector
#else
#define PERMUTE __builtin_shuffle
#endif

enum { LANES = VECTOR_BYTES / sizeof(double) };

typedef double vdouble __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t vmask __attribute__((vector_size(VECTOR_BYTES)));
typedef float vfloat __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vfloat_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t vbits __attribute__((vector_size(VECTOR_BYTES)));

INLINE vdouble splat(double x)
{
    return x - (vdouble){0};
}

/* `left` is how many elements the array still has. Lanes past them read as 0 and are not stored. */
INLINE vdouble load(const double *from, int64_t left)
{
    vdouble v = {0};
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(&v, from, sizeof v);
        return v;
    }
    for (int lane = 0; lane < LANES; lane++)
        v[lane] = lane < left ? from[lane] : 0;
    return v;
}

INLINE void store(double *to, int64_t left, vdouble v)
{
    if (__builtin_expect(left >= LANES, 1)) {
        memcpy(to, &v, sizeof v);
        return;
    }
    for (int lane = 0; lane < LANES; lane++)
        if (lane < left)
            to[lane] = v[lane];
}

INLINE double element(const void *x, lc_type_t type, int64_t i)
{
    return type == LC_F32 ? (double)((const float *)x)[i] : ((const double *)x)[i];
}

INLINE int64_t row_start(const lc_csr_t *rows, int64_t row)
{
    return rows->start_type == LC_I32 ? ((const int32_t *)rows->starts)[row]
                                      : ((const int64_t *)rows->starts)[row];
}

INLINE vdouble blend(vmask mask, vdouble yes, vdouble no)
{
    return (vdouble)((mask & (vmask)yes) | (~mask & (vmask)no));
}

/* These give `b` where either is NaN. */
INLINE vdouble vmax(vdouble a, vdouble b)
{
    return blend(a > b, a, b);
}

INLINE vdouble vmin(vdouble a, vdouble b)
{
    return blend(a < b, a, b);
}

INLINE vdouble vabs(vdouble x)
{
    return (vdouble)((vmask)x & INT64_MAX);
}

INLINE vdouble vsqrt(vdouble x)
{
    for (int lane = 0; lane < LANES; lane++)
        x[lane] = sqrt(x[lane]);
    return x;
}

INLINE vdouble fold(vdouble v, int half)
{
    vmask indices;
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++)
        indices[lane] = lane ^ half;
    return PERMUTE(v, indices);
}

/* These two fold the vector in half again and again, which is a shorter chain than lane by lane. */
INLINE double sum_lanes(vdouble v)
{
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
        v += fold(v, half);
    return v[0];
}

INLINE double max_lanes(vdouble v)
{
#pragma GCC unroll 4
    for (int half = LANES / 2; half > 0; half /= 2)
        v = vmax(v, fold(v, half));
    return v[0];
}
