/* The quick way to read a decimal number, inlined for the loops that do little else. */
#pragma once

#include "runtime/common.h"

#define LC_EXACT_INTEGERS 0x1p53 /* up to here, a double holds every integer */

static inline const char *lc_scan_digits(const char *at, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (unsigned digit; (digit = (unsigned char)*at - (unsigned)'0') < 10; at++)
        sum = sum * 10 + digit;
    *digits = sum;
    return at;
}

/* Adds an exponent of a few digits, if there is one; or gives nullptr for any other. */
static inline const char *lc_scan_exponent(const char *at, ptrdiff_t *exponent)
{
    enum { MAX_DIGITS = 4 };
    if (*at != 'e' && *at != 'E')
        return at;
    const char *first = at + 1 + (at[1] == '-' || at[1] == '+');
    uint64_t digits = 0;
    const char *end = lc_scan_digits(first, &digits);
    if (end == first || end - first > MAX_DIGITS)
        return nullptr;
    *exponent += at[1] == '-' ? -(ptrdiff_t)digits : (ptrdiff_t)digits;
    return end;
}

/* Finds digits x 10^exponent, correctly rounded, if both factors are exact in a floating type: one
 * operation then rounds correctly (Clinger 1990). Rounding a long double again can only go wrong
 * from exactly halfway between two doubles. */
static inline bool lc_scale_exactly(uint64_t digits, ptrdiff_t exponent, double *size)
{
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                    1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    enum { MAX_EXPONENT = LC_COUNT(powers) - 1, MAX_EXTENDED_EXPONENT = 27 }; /* 5^27 < 2^64 */
    const ptrdiff_t steps = exponent < 0 ? -exponent : exponent;
    if (digits <= (uint64_t)LC_EXACT_INTEGERS && steps <= MAX_EXPONENT) {
        const double exact = (double)(int64_t)digits;
        *size = exponent < 0 ? exact / powers[steps] : exact * powers[steps];
        return true;
    }
    if (LDBL_MANT_DIG != 64 || steps > MAX_EXTENDED_EXPONENT)
        return false;
    const long double power = (long double)powers[steps / 2] * powers[steps - steps / 2],
                      extended = exponent < 0 ? digits / power : digits * power;
    *size = (double)extended;
    const long double mirrored = extended + (extended - *size);
    return mirrored == extended || (double)mirrored != mirrored;
}

/* Reads a number of at most 19 digits with a small exponent, as nearly all in a data file are, ten
 * times sooner than strtod does. Returns the character after it, or nullptr for any other text. A
 * `separator` of zero admits no decimals. */
static inline const char *lc_scan_decimal(const char *text, char separator, double *value)
{
    enum { MAX_DIGITS = 19 };              /* that cannot overflow */
    static const double signs[] = {1, -1}; /* a branch on the sign is often mispredicted */
    const bool negative = *text == '-';
    const char *first = text + (negative | (*text == '+'));
    uint64_t digits = 0;
    const char *point = lc_scan_digits(first, &digits);
    const char *end = separator && *point == separator ? lc_scan_digits(point + 1, &digits) : point;
    ptrdiff_t exponent = end > point ? point + 1 - end : 0, length = point - first - exponent;
    for (const char *at = first; length > MAX_DIGITS && (*at == '0' || at == point); at++)
        length -= at != point;
    end = lc_scan_exponent(end, &exponent);
    double size = 0;
    if (!end || length == 0 || length > MAX_DIGITS || !lc_scale_exactly(digits, exponent, &size))
        return nullptr;
    *value = signs[negative] * size;
    return end;
}
