/* The loops of kernel machines and prototypes. Each exists for floats and for doubles: a `void *`
 * here is an array of that type. */
#pragma once

#include "runtime/common.h"

/* How two rows are compared: the sum of a b, of |a - b|, or of (a - b)^2. */
typedef enum lc_pairing { LC_PAIR_DOT, LC_PAIR_L1, LC_PAIR_L2 } lc_pairing_t;

typedef enum lc_shape {
    LC_SHAPE_DISTANCE, /* factor x + a + b */
    LC_SHAPE_DECAY,    /* exp(-gamma max(0, factor x + a + b)) */
    LC_SHAPE_POWER,    /* (gamma x + coef0)^degree */
    LC_SHAPE_TANH      /* tanh(gamma x + coef0) */
} lc_shape_t;

typedef struct lc_shaping {
    lc_shape_t shape;
    double gamma, coef0, factor;
    int degree;
} lc_shaping_t;

static constexpr int LC_PANEL_WIDTH = 64; /* rows that lie side by side in a transposed panel */
static constexpr int LC_TILE_PADDING =
    16; /* `shape` works on whole vectors, so rows are padded to this multiple */

/* Dense values of the loop's type; or, with `indices`, the doubles of a sparse row. Pairing a
 * sparse row with z leaves out the pairing of an empty row with z, which the caller adds. */
typedef struct lc_row {
    const void *values;
    const int32_t *indices;
    int64_t count;
} lc_row_t;

/* A working set of SMO. A bar is 0 where a variable may move that way,
 * and a huge number where it may not. */
typedef struct lc_smo_lanes {
    void *violations;
    const void *diagonal, *rise_bars, *fall_bars;
    int32_t count;
    int32_t index_mask; /* all ones, and at least count - 1 */
} lc_smo_lanes_t;

/* Dense rows, `stride` elements apart. */
typedef struct lc_dense {
    const void *values;
    lc_type_t type;
    int64_t rows, columns, stride;
} lc_dense_t;

/* Rows of at least LC_TILE_PADDING columns, against a matrix of at most LC_SKINNY_OUTPUTS. */
typedef struct lc_skinny {
    lc_dense_t x;
    int64_t outputs;
} lc_skinny_t;

enum { LC_SKINNY_OUTPUTS = 32 };

typedef struct lc_kernel_loops {
    /* Pairs a row with one dense row z. */
    double (*pair)(lc_pairing_t pairing, const lc_row_t *row, const void *z);

    /* The same for each of `count` dense rows with no padding. */
    void (*pair_rows)(lc_pairing_t pairing, const void *rows, int64_t count, int64_t columns,
                      const void *z, void *out);

    /* Pairs a row with each row of a panel, in which column j is line lines[j]. */
    void (*pair_panel)(lc_pairing_t pairing, const lc_row_t *row, const int32_t *lines,
                       const void *panel, void *out);

    /* Turns pairings into kernel values, in place. */
    void (*shape)(const lc_shaping_t *shaping, void *x, int64_t count, double a, const void *b);

    /* out += the sum of weights[i] times row lines[i] - base of a matrix, over `width` columns. */
    void (*add_rows)(const void *matrix, int64_t stride, const int32_t *lines, int32_t base,
                     const double *weights, int64_t count, int64_t width, double *out);

    /* violations -= step (up - down). Returns the variable that may rise with the largest one. */
    int32_t (*move_and_pick)(const lc_smo_lanes_t *lanes, double step, const void *up,
                             const void *down);

    /* Returns the variable whose fall gains most with the rise of `riser`, whose kernel row is
     * `row`; and sets the largest difference of violations. Curvatures count as at least `floor`.
     */
    int32_t (*pick_partner)(const lc_smo_lanes_t *lanes, int32_t riser, const void *row,
                            double floor, double *gap);

    /* Sets the least of max(0, halves - dots + offset). Returns its place if no other is within
     * `slack` of it, and otherwise -1. */
    int64_t (*sole_least)(const void *halves, const void *dots, int64_t count, double offset,
                          double slack, double *least);

    /* out = rows w, and w += rows' slopes. The rows are of the loop's type, or for the first
     * floats. */
    void (*skinny_product)(lc_skinny_t rows, const void *w, void *out);
    void (*skinny_update)(lc_skinny_t rows, const void *slopes, void *w);

} lc_kernel_loops_t;
