/* The loops of lc_kernel_loops_t. This file is included twice, with `real` as float and as double;
 * `real_bits` is the integer of the same size, and TYPED gives each name a suffix. */

#define vreal TYPED(vreal)
#define vplace TYPED(vplace)
#define REAL_LANES ((int64_t)(VECTOR_BYTES / sizeof(real)))
#define PANEL_VECTORS (LC_PANEL_WIDTH / REAL_LANES < 8 ? LC_PANEL_WIDTH / REAL_LANES : 8)

// NOLINTBEGIN(readability-redundant-casting): a cast to `real` is needed where it is float
typedef real vreal __attribute__((vector_size(VECTOR_BYTES)));
typedef vreal vplace __attribute__((aligned(sizeof(real)), may_alias)); /* within an array */
typedef real_bits TYPED(vbits) __attribute__((vector_size(VECTOR_BYTES)));

INLINE real TYPED(term)(lc_pairing_t pairing, real a, real b)
{
    return pairing == LC_PAIR_DOT ? a * b : pairing == LC_PAIR_L1 ? ABS(a - b) : (a - b) * (a - b);
}

INLINE vreal TYPED(vterm)(lc_pairing_t pairing, vreal a, vreal b)
{
    const vreal size = (vreal)((TYPED(vbits))(a - b) & MAGNITUDE_BITS);
    return pairing == LC_PAIR_DOT ? a * b : pairing == LC_PAIR_L1 ? size : (a - b) * (a - b);
}

INLINE double TYPED(pair_as)(lc_pairing_t pairing, const lc_row_t *row, const real *z)
{
    real sum = 0;
    if (row->indices) {
        for (int64_t i = 0; i < row->count; i++) {
            const real b = z[row->indices[i]];
            sum += TYPED(term)(pairing, (real)((const double *)row->values)[i], b) -
                   (pairing == LC_PAIR_DOT ? 0 : TYPED(term)(pairing, 0, b));
        }
        return sum;
    }
    const real *x = row->values;
    const int64_t vectors = row->count / REAL_LANES;
    const vplace *a = row->values, *b = (const vplace *)z;
    vreal sums[4] = {{0}};
    int64_t i = 0;
    for (; i + 4 <= vectors; i += 4)
        for (int v = 0; v < 4; v++)
            sums[v] += TYPED(vterm)(pairing, a[i + v], b[i + v]);
    for (; i < vectors; i++)
        sums[0] += TYPED(vterm)(pairing, a[i], b[i]);
    sums[0] += sums[1] + (sums[2] + sums[3]);
#pragma omp simd reduction(+ : sum)
    for (int64_t lane = 0; lane < REAL_LANES; lane++)
        sum += sums[0][lane];
    i *= REAL_LANES;
    for (; i < row->count; i++)
        sum += TYPED(term)(pairing, x[i], z[i]);
    return sum;
}

static double TYPED(pair)(lc_pairing_t pairing, const lc_row_t *row, const void *z)
{
    return FOR_PAIRING(pairing, TYPED(pair_as), row, z);
}

INLINE void TYPED(pair_rows_as)(lc_pairing_t pairing, const real *rows, int64_t count,
                                int64_t columns, const real *z, real *out)
{
    for (int64_t i = 0; i < count; i++)
        out[i] =
            (real)TYPED(pair_as)(pairing, &(lc_row_t){rows + i * columns, nullptr, columns}, z);
}

static void TYPED(pair_rows)(lc_pairing_t pairing, const void *rows, int64_t count, int64_t columns,
                             const void *z, void *out)
{
    FOR_PAIRING(pairing, TYPED(pair_rows_as), rows, count, columns, z, out);
}

INLINE void TYPED(pair_panel_as)(lc_pairing_t pairing, bool sparse, const lc_row_t *row,
                                 const int32_t *lines, const real *panel, real *out)
{
    for (int64_t band = 0; band < LC_PANEL_WIDTH; band += PANEL_VECTORS * REAL_LANES) {
        vreal sums[PANEL_VECTORS] = {{0}};
        for (int64_t i = 0; i < row->count; i++) {
            const real value =
                sparse ? (real)((const double *)row->values)[i] : ((const real *)row->values)[i];
            const vreal zero = {0}, a = value - zero;
            const int64_t line = lines[sparse ? row->indices[i] : i];
            const vplace *b = (const vplace *)(panel + line * LC_PANEL_WIDTH + band);
            for (int v = 0; v < PANEL_VECTORS; v++)
                if (sparse && pairing != LC_PAIR_DOT)
                    sums[v] += TYPED(vterm)(pairing, a, b[v]) - TYPED(vterm)(pairing, zero, b[v]);
                else
                    sums[v] += TYPED(vterm)(pairing, a, b[v]);
        }
        for (int v = 0; v < PANEL_VECTORS; v++)
            ((vplace *)(out + band))[v] = sums[v];
    }
}

static void TYPED(pair_panel)(lc_pairing_t pairing, const lc_row_t *row, const int32_t *lines,
                              const void *panel, void *out)
{
    if (row->indices)
        FOR_PAIRING(pairing, TYPED(pair_panel_as), true, row, lines, panel, out);
    else
        FOR_PAIRING(pairing, TYPED(pair_panel_as), false, row, lines, panel, out);
}

/* 2^-(rate (slope x + offset + b)), for `count` vectors. */
INLINE void TYPED(decay)(vplace *x, const vplace *b, int count, real slope, real offset, real rate)
{
    vreal t[4];
    for (int v = 0; v < count; v++)
        t[v] = rate * (slope * x[v] + (offset + b[v]));
    TYPED(vdecay)(t, count);
    for (int v = 0; v < count; v++)
        x[v] = t[v];
}

/* tanh u = (1 - e) / (1 + e) with e = exp(-2 |u|), and the sign of u. */
INLINE vreal TYPED(vtanh)(vreal u)
{
    vreal e = (real)(2 * M_LOG2E) * (vreal)((TYPED(vbits))u & MAGNITUDE_BITS);
    TYPED(vdecay)(&e, 1);
    return (vreal)((TYPED(vbits))((1 - e) / (1 + e)) | ((TYPED(vbits))u & ~MAGNITUDE_BITS));
}

static void TYPED(shape)(const lc_shaping_t *shaping, void *values, int64_t count, double a,
                         const void *b)
{
    const real gamma = (real)shaping->gamma, coef0 = (real)shaping->coef0,
               factor = (real)shaping->factor;
    const int64_t vectors = lc_divide_up(count, REAL_LANES);
    const int degree = shaping->degree;
    vplace *x = values;
    if (shaping->shape == LC_SHAPE_DECAY) {
        const real rate = (real)(shaping->gamma * M_LOG2E);
        int64_t i = 0;
        for (; i + 4 <= vectors; i += 4)
            TYPED(decay)(x + i, (const vplace *)b + i, 4, factor, (real)a, rate);
        for (; i < vectors; i++)
            TYPED(decay)(x + i, (const vplace *)b + i, 1, factor, (real)a, rate);
    } else if (shaping->shape == LC_SHAPE_DISTANCE) {
        for (int64_t i = 0; i < vectors; i++)
            x[i] = factor * x[i] + ((real)a + ((const vplace *)b)[i]);
    } else if (shaping->shape == LC_SHAPE_TANH) {
        for (int64_t i = 0; i < vectors; i++)
            x[i] = TYPED(vtanh)(gamma * x[i] + coef0);
    } else {
        for (int64_t i = 0; i < vectors; i++) {
            vreal square = gamma * x[i] + coef0, power = degree % 2 ? square : 1 + 0 * square;
            for (int left = degree / 2; left > 0; left /= 2) {
                square *= square;
                power = left % 2 ? power * square : power;
            }
            x[i] = power;
        }
    }
}

static void TYPED(add_rows)(const void *matrix, int64_t stride, const int32_t *lines, int32_t base,
                            const double *weights, int64_t count, int64_t width,
                            double *restrict out)
{
    const real *rows = matrix;
    int64_t i = 0;
    if (width == 1) {
        double sums[4] = {0};
        for (; i + 4 <= count; i += 4)
            for (int v = 0; v < 4; v++)
                sums[v] += weights[i + v] * rows[(lines[i + v] - base) * stride];
        *out += sums[0] + sums[1] + (sums[2] + sums[3]);
    }
    for (; i + 4 <= count; i += 4) {
        const real *a = rows + (lines[i] - base) * stride,
                   *b = rows + (lines[i + 1] - base) * stride;
        const real *c = rows + (lines[i + 2] - base) * stride,
                   *d = rows + (lines[i + 3] - base) * stride;
        for (int64_t j = 0; j < width; j++)
            out[j] += weights[i] * a[j] + weights[i + 1] * b[j] +
                      (weights[i + 2] * c[j] + weights[i + 3] * d[j]);
    }
    for (; i < count; i++)
        for (int64_t j = 0; j < width; j++)
            out[j] += weights[i] * rows[(lines[i] - base) * stride + j];
}

/* The two picks turn a number into an integer of the same order, with an index in place of its
 * lowest bits. One integer maximum then finds both, and the compiler can vectorise that. */
INLINE real_bits TYPED(bits_of)(real value)
{
    const union {
        real value;
        real_bits bits;
    } number = {value};
    return number.bits;
}

INLINE real TYPED(value_of)(real_bits bits)
{
    const union {
        real_bits bits;
        real value;
    } number = {bits};
    return number.value;
}

static int32_t TYPED(move_and_pick)(const lc_smo_lanes_t *lanes, double step, const void *up,
                                    const void *down)
{
    real *restrict violations = lanes->violations;
    const real *bars = lanes->rise_bars, *a = up, *b = down;
    const real_bits mask = lanes->index_mask, end = lanes->count;
    real_bits best = ~MAGNITUDE_BITS;
    for (real_bits i = 0; i < end; i++) {
        violations[i] -= (real)step * (a[i] - b[i]);
        const real_bits bits = TYPED(bits_of)(violations[i] - bars[i]);
        const real_bits key = ((bits < 0 ? bits ^ MAGNITUDE_BITS : bits) & ~mask) | i;
        best = key > best ? key : best;
    }
    return (int32_t)(best & mask);
}

/* The gain of a pair is difference^2 / curvature. It keeps the difference's sign, which makes its
 * bits negative for a pair that does not violate. */
static int32_t TYPED(pick_partner)(const lc_smo_lanes_t *lanes, int32_t riser, const void *row,
                                   double floor, double *gap)
{
    const real *violations = lanes->violations, *bars = lanes->fall_bars,
               *diagonal = lanes->diagonal, *k = row;
    const real top = violations[riser], own = diagonal[riser], least = (real)floor;
    const real_bits mask = lanes->index_mask, end = lanes->count;
    real_bits best = riser, widest = 0;
    for (real_bits i = 0; i < end; i++) {
        const real difference = top - violations[i] - bars[i],
                   curvature = own + diagonal[i] - 2 * k[i];
        const real gain = difference * ABS(difference) / (curvature > least ? curvature : least);
        const real_bits key = (TYPED(bits_of)(gain) & ~mask) | i,
                        width = TYPED(bits_of)(difference);
        best = key > best ? key : best;
        widest = width > widest ? width : widest;
    }
    *gap = TYPED(value_of)(widest);
    return (int32_t)(best & mask);
}

/* Numbers that are not negative are in the order of their bits. */
INLINE real_bits TYPED(key_of)(real half, real dot, real offset)
{
    const real_bits bits = TYPED(bits_of)(half - dot + offset);
    return bits > 0 ? bits : 0;
}

static int64_t TYPED(sole_least)(const void *halves, const void *dots, int64_t count, double offset,
                                 double slack, double *least)
{
    const real *a = halves, *b = dots, base = (real)offset;
    real_bits smallest = MAGNITUDE_BITS, near = 0, place = 0;
    for (int64_t i = 0; i < count; i++) {
        const real_bits key = TYPED(key_of)(a[i], b[i], base);
        smallest = key < smallest ? key : smallest;
    }
    *least = TYPED(value_of)(smallest);
    const real_bits bound = TYPED(bits_of)((real)(*least + slack));
    for (real_bits i = 0; i < (real_bits)count; i++) {
        const real_bits is_near = TYPED(key_of)(a[i], b[i], base) <= bound;
        near += is_near;
        place |= -is_near & i;
    }
    return near == 1 ? place : -1;
}

#include "simd/skinny.h"

static const lc_kernel_loops_t TYPED(kernel_loops) = {
    TYPED(pair),           TYPED(pair_rows),     TYPED(pair_panel),   TYPED(shape),
    TYPED(add_rows),       TYPED(move_and_pick), TYPED(pick_partner), TYPED(sole_least),
    TYPED(skinny_product), TYPED(skinny_update)};

#undef vreal
#undef vplace
#undef REAL_LANES
#undef PANEL_VECTORS
#undef real
#undef real_bits
#undef MAGNITUDE_BITS
#undef ABS
#undef TYPED
// NOLINTEND(readability-redundant-casting)
