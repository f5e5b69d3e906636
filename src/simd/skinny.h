/* Products of many dense rows with a matrix of few outputs. It is included once for each `real`, as
 * kernels.h is.
 *
 * A general matrix product spends as long packing such rows as multiplying them, or leaves most of
 * its lanes empty. Here the columns lie in the lanes, so the rows are read in place, and the small
 * matrix is transposed into one line for each output, a band of columns at a time. The last vector
 * of a row is moved back to end at the band's last column, and what it overlaps counts as zero. */

#ifndef FOR_GROUP
/* The sums of DEPTH rows or vectors, for a group of outputs, fill the registers. */
enum { DEPTH = VECTOR_BYTES == 64 ? 4 : 2, GROUP = 5 };

/* The lines stay in the first-level cache, and rows are fetched this far ahead. */
enum { LINE_VECTORS = 32 * 1024 / VECTOR_BYTES, AHEAD_BYTES = 4096 };

/* Calls `function` with a constant for its first argument, the size of a group. */
#define FOR_GROUP(size, function, ...)                                                             \
    ((size) == 1   ? function(1, __VA_ARGS__)                                                      \
     : (size) == 2 ? function(2, __VA_ARGS__)                                                      \
     : (size) == 3 ? function(3, __VA_ARGS__)                                                      \
     : (size) == 4 ? function(4, __VA_ARGS__)                                                      \
                   : function(GROUP, __VA_ARGS__))

/* The next group of so many outputs. The last two are of nearly equal size. */
INLINE int64_t group_size(int64_t outputs)
{
    return outputs <= GROUP ? outputs : lc_min(GROUP, (outputs + 1) / 2);
}

/* The first of a row's bands. All are nearly as wide, so none is narrower than a vector. */
INLINE lc_skinny_t first_band(lc_skinny_t rest, int64_t lanes)
{
    const int64_t widest = LINE_VECTORS / rest.outputs / DEPTH * DEPTH * lanes;
    rest.x.columns /= lc_divide_up(rest.x.columns, widest);
    return rest;
}

INLINE void skip_columns(lc_skinny_t *rest, int64_t count)
{
    rest->x.values = (const char *)rest->x.values + count * (rest->x.type == LC_F32 ? 4 : 8);
    rest->x.columns -= count;
}
#endif

/* Where a column stands in a line. */
INLINE int64_t TYPED(slot_of)(int64_t column, int64_t columns)
{
    const int64_t spare = -columns & (REAL_LANES - 1);
    return column < columns / REAL_LANES * REAL_LANES ? column : column + spare;
}

INLINE vreal TYPED(load_as)(lc_type_t type, const void *x, int64_t first)
{
    if (type == LC_F64 || REAL_LANES > LANES)
        return *(const vplace *)((const real *)x + first);
    vreal v;
    for (int lane = 0; lane < REAL_LANES; lane++)
        v[lane] = ((const float *)x)[first + lane];
    return v;
}

INLINE vreal TYPED(swap_lanes)(vreal v, int bit)
{
    TYPED(vbits) indices;
#pragma GCC unroll 16
    for (int lane = 0; lane < REAL_LANES; lane++)
        indices[lane] = lane ^ bit;
    return PERMUTE(v, indices);
}

/* Lanes that differ in `bit` are added: a's stand where the bit is clear, and b's where it is set.
 */
INLINE vreal TYPED(merge)(vreal a, vreal b, int bit)
{
    TYPED(vbits) set;
#pragma GCC unroll 16
    for (int lane = 0; lane < REAL_LANES; lane++)
        set[lane] = lane & bit ? -1 : 0;
    const TYPED(vbits) x = (TYPED(vbits))a, y = (TYPED(vbits))b;
    return (vreal)((x & ~set) | (y & set)) +
           TYPED(swap_lanes)((vreal)((y & ~set) | (x & set)), bit);
}

/* Lane i gets the sum of vector i. */
INLINE vreal TYPED(sum_each)(const vreal *v)
{
    vreal sums = TYPED(merge)(v[0], v[1], 1);
    if (DEPTH == 4)
        sums = TYPED(merge)(sums, TYPED(merge)(v[DEPTH - 2], v[DEPTH - 1], 1), 2);
#pragma GCC unroll 4
    for (int bit = DEPTH; bit < REAL_LANES; bit *= 2)
        sums += TYPED(swap_lanes)(sums, bit);
    return sums;
}

/* DEPTH rows from `first`, of which those past the end repeat the last. */
INLINE void TYPED(score_group)(int size, int64_t output, lc_type_t type, const lc_skinny_t *band,
                               int64_t first, const vreal *lines, real *out)
{
    const int64_t vectors = lc_divide_up(band->x.columns, REAL_LANES),
                  bytes = type == LC_F32 ? 4 : 8,
                  ahead = lc_max(AHEAD_BYTES, 2L * DEPTH * band->x.stride * bytes);
    const char *rows[DEPTH];
    for (int i = 0; i < DEPTH; i++)
        rows[i] = (const char *)band->x.values +
                  lc_min(first + i, band->x.rows - 1) * band->x.stride * bytes;
    vreal sums[GROUP][DEPTH] = {{{0}}};
    for (int64_t v = 0; v < vectors; v++) {
        const int64_t column = lc_min(v * REAL_LANES, band->x.columns - REAL_LANES);
        vreal x[DEPTH];
        for (int i = 0; i < DEPTH; i++) {
            x[i] = TYPED(load_as)(type, rows[i], column);
            __builtin_prefetch(rows[i] + column * bytes + ahead, 0, 2);
        }
        for (int k = 0; k < size; k++)
            for (int i = 0; i < DEPTH; i++)
                sums[k][i] += x[i] * lines[(output + k) * vectors + v];
    }
#pragma GCC unroll 5
    for (int k = 0; k < size; k++) {
        const vreal scores = TYPED(sum_each)(sums[k]);
        for (int i = 0; i < DEPTH; i++)
            if (first + i < band->x.rows)
                out[(first + i) * band->outputs + output + k] += scores[i];
    }
}

INLINE void TYPED(score_band)(lc_type_t type, lc_skinny_t band, const vreal *lines, real *out)
{
    for (int64_t first = 0; first < band.x.rows; first += DEPTH)
        for (int64_t k = 0, size = 0; k < band.outputs; k += size) {
            size = group_size(band.outputs - k);
            FOR_GROUP(size, TYPED(score_group), k, type, &band, first, lines, out);
        }
}

static void TYPED(skinny_product)(lc_skinny_t rest, const void *weights, void *out)
{
    vreal lines[LINE_VECTORS];
    const real *w = weights;
    memset(out, 0, (size_t)(rest.x.rows * rest.outputs) * sizeof(real));
    while (rest.x.columns > 0) {
        const lc_skinny_t band = first_band(rest, REAL_LANES);
        const int64_t vectors = lc_divide_up(band.x.columns, REAL_LANES);
        for (int64_t k = 0; k < band.outputs; k++) {
            lines[(k + 1) * vectors - 1] = (vreal){0};
            real *line = (real *)(lines + k * vectors);
            for (int64_t j = 0; j < band.x.columns; j++)
                line[TYPED(slot_of)(j, band.x.columns)] = w[j * band.outputs + k];
        }
        if (band.x.type == LC_F32 || REAL_LANES > LANES)
            TYPED(score_band)(LC_F32, band, lines, out);
        else
            TYPED(score_band)(LC_F64, band, lines, out);
        w += band.x.columns * band.outputs;
        skip_columns(&rest, band.x.columns);
    }
}

/* DEPTH vectors from `first` of all rows, into lines of `vectors` each. */
INLINE void TYPED(gather_group)(int size, int64_t output, const lc_skinny_t *band, int64_t first,
                                const real *slopes, vreal *lines, int64_t vectors)
{
    int64_t columns[DEPTH];
    for (int v = 0; v < DEPTH; v++)
        columns[v] = lc_min((first + v) * REAL_LANES, band->x.columns - REAL_LANES);
    vreal sums[GROUP][DEPTH] = {{{0}}};
    const real *row = band->x.values;
    for (int64_t i = 0; i < band->x.rows; i++, row += band->x.stride) {
        vreal x[DEPTH];
        for (int v = 0; v < DEPTH; v++)
            x[v] = *(const vplace *)(row + columns[v]);
        for (int k = 0; k < size; k++)
            for (int v = 0; v < DEPTH; v++)
                sums[k][v] += x[v] * slopes[i * band->outputs + output + k];
    }
    for (int k = 0; k < size; k++)
        for (int v = 0; v < DEPTH; v++)
            lines[(output + k) * vectors + first + v] = sums[k][v];
}

static void TYPED(skinny_update)(lc_skinny_t rest, const void *slopes, void *weights)
{
    vreal lines[LINE_VECTORS];
    real *w = weights;
    while (rest.x.columns > 0) {
        const lc_skinny_t band = first_band(rest, REAL_LANES);
        const int64_t vectors = lc_round_up(lc_divide_up(band.x.columns, REAL_LANES), DEPTH);
        for (int64_t first = 0; first < vectors; first += DEPTH)
            for (int64_t k = 0, size = 0; k < band.outputs; k += size) {
                size = group_size(band.outputs - k);
                FOR_GROUP(size, TYPED(gather_group), k, &band, first, slopes, lines, vectors);
            }
        for (int64_t k = 0; k < band.outputs; k++) {
            const real *line = (const real *)(lines + k * vectors);
            for (int64_t j = 0; j < band.x.columns; j++)
                w[j * band.outputs + k] += line[TYPED(slot_of)(j, band.x.columns)];
        }
        w += band.x.columns * band.outputs;
        skip_columns(&rest, band.x.columns);
    }
}
