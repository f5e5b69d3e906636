/* The standard headers and small helpers that every file uses. */
#pragma once

#include <linclass.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdckdint.h>
#include <stddef.h>
#include <string.h>

#define LC_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define LC_PRINTF(text, first) __attribute__((format(printf, text, first)))

#define LC_SWAP(type, a, b)                                                                        \
    do {                                                                                           \
        type swapped_ = (a);                                                                       \
        (a) = (b);                                                                                 \
        (b) = swapped_;                                                                            \
    } while (0)

static inline int64_t lc_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t lc_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t lc_clamp(int64_t value, int64_t low, int64_t high)
{
    return lc_max(low, lc_min(value, high));
}

static inline int64_t lc_divide_up(int64_t a, int64_t b)
{
    return (a + b - 1) / b;
}

static inline int64_t lc_round_up(int64_t a, int64_t multiple)
{
    return lc_divide_up(a, multiple) * multiple;
}

/* Orders two int64_t, for qsort and bsearch. */
static inline int lc_compare_integers(const void *a, const void *b)
{
    const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
    return (x > y) - (x < y);
}

/* memcpy and memset that count elements. */
#define LC_COPY(to, from, count) memcpy(to, from, (size_t)(count) * sizeof *(to))
#define LC_ZERO(to, count) memset(to, 0, (size_t)(count) * sizeof *(to))
