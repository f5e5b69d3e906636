/* Elementary functions on vectors. Inlined polynomials run twice as fast as calls into SLEEF. */
#pragma once

#include "simd/vector.h"

/* ln 2 in two parts; the first is short enough that its product with an exponent is exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

/* Adding this rounds to an integer, which then stands in the low bits. */
#define ROUNDER 0x1.8p52
#define NARROW_ROUNDER 0x1.8p23F

enum { MANTISSA_BITS = 52 };

/* `coefficients` run from the highest power down. */
INLINE vdouble polynomial(vdouble x, const double *coefficients, int count)
{
    vdouble sum = splat(coefficients[0]);
#pragma GCC unroll 16
    for (int i = 1; i < count; i++)
        sum = sum * x + coefficients[i];
    return sum;
}

/* exp(x) = 2^k exp(r) with |r| <= ln(2) / 2, where Taylor's series to r^13 is exact to 2^-57. */
INLINE vdouble vexp(vdouble x)
{
    static const double series[] = {1. / 6227020800,
                                    1. / 479001600,
                                    1. / 39916800,
                                    1. / 3628800,
                                    1. / 362880,
                                    1. / 40320,
                                    1. / 5040,
                                    1. / 720,
                                    1. / 120,
                                    1. / 24,
                                    1. / 6,
                                    1. / 2,
                                    1,
                                    1};
    const vdouble capped = vmin(splat(709), vmax(splat(-708), x));
    const vdouble rounded = capped * M_LOG2E + ROUNDER, k = rounded - ROUNDER;
    const vdouble r = capped - k * LN2_HIGH - k * LN2_LOW;
    const vdouble power = (vdouble)(((vbits)rounded << MANTISSA_BITS) + (vbits)splat(1));
    return blend(x < -708, splat(0), polynomial(r, series, LC_COUNT(series)) * power);
}

/* 2^-t for each of `count` vectors of floats, with t held between 0 and 86 so that no later product
 * is denormal; a NaN, from a distance that overflowed, counts as 86. The vectors go through each
 * step together, which hides the steps' latency. The polynomial is Chebyshev's interpolant of 2^-r
 * on [-1/2, 1/2]; its error is 3e-9. */
INLINE void vdecay_narrow(vfloat *t, int count)
{
    static const float series[] = {0.000154614449F,
                                   -0.0013400428F,
                                   0.00961805694F,
                                   -0.0555032715F,
                                   0.240226507F,
                                   -0.693147182F,
                                   1};
    vfloat rounded[4], r[4];
    for (int v = 0; v < count; v++) {
        vfloat capped;
        for (int lane = 0; lane < 2 * LANES; lane++)
            capped[lane] = t[v][lane] < 86 ? t[v][lane] : 86;
        const vfloat_bits bits = (vfloat_bits)capped & ~((vfloat_bits)capped >> 31);
        rounded[v] = (vfloat)bits + NARROW_ROUNDER;
        r[v] = (vfloat)bits - (rounded[v] - NARROW_ROUNDER);
        t[v] = series[0] * r[v] + series[1];
    }
    for (int i = 2; i < LC_COUNT(series); i++)
        for (int v = 0; v < count; v++)
            t[v] = t[v] * r[v] + series[i];
    for (int v = 0; v < count; v++)
        t[v] =
            (vfloat)((vfloat_bits)t[v] - (((vfloat_bits)rounded[v] & 0xff) << (FLT_MANT_DIG - 1)));
}

INLINE void vdecay_wide(vdouble *t, int count)
{
    for (int v = 0; v < count; v++)
        t[v] = vexp(-M_LN2 * vmax(splat(0), t[v]));
}

/* log(x) + correction, for a positive normal x. With x = 2^k m and m in [sqrt(1/2), sqrt(2)), log m
 * is 2 atanh(s) for s = (m - 1) / (m + 1). */
INLINE vdouble vlog_corrected(vdouble x, vdouble correction)
{
    static const double series[] = {2. / 21, 2. / 19, 2. / 17, 2. / 15, 2. / 13, 2. / 11,
                                    2. / 9,  2. / 7,  2. / 5,  2. / 3,  2};
    const vbits above = ((vbits)x - (vbits)splat(M_SQRT1_2) + (vbits)splat(1)) >> MANTISSA_BITS;
    const vdouble m = (vdouble)((vbits)x - (above << MANTISSA_BITS) + (vbits)splat(1));
    const vdouble k = (vdouble)(above + (vbits)splat(ROUNDER)) - (ROUNDER + (DBL_MAX_EXP - 1));
    const vdouble s = (m - 1) / (m + 1);
    const vdouble log_m = s * polynomial(s * s, series, LC_COUNT(series));
    return k * LN2_HIGH + (log_m + (k * LN2_LOW + correction));
}

INLINE vdouble vlog(vdouble x)
{
    return vlog_corrected(x, splat(0));
}

/* log(1 + x) for finite x >= -1/2. The correction restores what rounding 1 + x lost. */
INLINE vdouble vlog1p(vdouble x)
{
    const vdouble u = 1 + x;
    return vlog_corrected(u, (x - (u - 1)) / u);
}

/* x log x, and 0 for an x that is not positive. */
INLINE vdouble vxlogx(vdouble x)
{
    return vmax(x, splat(0)) * vlog(vmax(x, splat(DBL_MIN)));
}

/* exp(z^2) erfc(z) for finite z >= 0. Times 1 + 2z it is smooth in t = (z - 3.75) / (z + 3.75)
 * (Shepherd and Laframboise 1981); this is its Chebyshev interpolant, with an error of 2e-16. */
INLINE vdouble verfcx(vdouble z)
{
    static const double series[] = {
        -2.7293941332594082e-09, -1.9527901629790167e-09, 3.256499083801622e-08,
        1.8778501156489736e-08,  -2.499653803741214e-07,  -5.081691181174304e-08,
        1.7438577411360041e-06,  -9.792975290997694e-07,  -1.1439615260076016e-05,
        2.238759272534765e-05,   5.164737123871841e-05,   -0.0002901553656394713,
        0.0002937140877722768,   0.0017556261692276722,   -0.00974657962081509,
        0.028362277371370044,    -0.058693398584491845,   0.09230432116435616,
        -0.10880393014193915,    0.08227673848999159,     0.0035854154854663067,
        -0.14024059858554522,    1.2375126308378275};
    return polynomial((z - 3.75) / (z + 3.75), series, LC_COUNT(series)) / (1 + 2 * z);
}
