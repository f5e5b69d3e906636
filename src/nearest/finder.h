/* The one search for nearest prototypes.
 *
 * A tile of rows is multiplied by all the points at once, often in single precision, which gives
 * each distance up to a known error. Only where that leaves more than one candidate are their
 * distances worked out in double precision from the differences. So the winners are those of a
 * naive search. */
#pragma once

#include "nearest/codebook.h"

/* One worker's. */
typedef struct lc_finder {
    const lc_codebook_t *codebook;
    lc_view_t view;  /* its subset may be changed between tiles */
    double rounding; /* of an estimate, relative to the squares */

    /* Of the tile at hand. */
    int64_t first;
    lc_matrix_t rows;   /* before the metric; this and the next are unset if the view is narrow */
    lc_matrix_t points; /* embedded */
    lc_matrix_t quick;  /* the same in the codebook's type */
    void *dots;         /* rows x prototypes, with the rows `stride` apart */
    int64_t stride;
    double *squares;

    lc_tile_buffer_t *buffer;
    double *scaled, *projected, *row;
    float *narrow;
    int64_t *starts;
    int64_t row_in_hand; /* the row that `row` holds */
} lc_finder_t;

typedef struct lc_match {
    int64_t prototype;
    double distance; /* within lc_finder_error */
} lc_match_t;

/* Gives a view the form in which a codebook takes its rows. Returns the rows for a tile. */
int64_t lc_finder_plan(const lc_codebook_t *codebook, lc_view_t *view);

/* The time for one row, in the units of lc_get_pass_cost; and a finder's memory. */
double lc_finder_cost(const lc_codebook_t *codebook, const lc_view_t *view);
double lc_finder_bytes(const lc_codebook_t *codebook, const lc_view_t *view, int64_t tile_rows);

/* Failure is left in the arena. */
void lc_finder_init(lc_finder_t *finder, const lc_codebook_t *codebook, const lc_view_t *view,
                    int64_t tile_rows, lc_arena_t *arena);

/* Takes a tile of rows and compares them with the codebook as it is now. One row needs no BLAS. */
void lc_finder_load(lc_finder_t *finder, int64_t first, int64_t count);

/* Its two halves. The second is for some rows of the tile, and several threads may share it out. */
void lc_finder_take(lc_finder_t *finder, int64_t first, int64_t count);
void lc_finder_compare(const lc_finder_t *finder, int64_t first, int64_t count);

/* Row i of the tile in double precision, embedded for the sake of a prototype. It lasts until the
 * next call of any function here. */
lc_row_t lc_finder_point(lc_finder_t *finder, int64_t i, int64_t prototype);

/* The distance from row i to one prototype; and how far the estimates of its distances may be off.
 */
double lc_finder_distance(lc_finder_t *finder, int64_t i, int64_t prototype);
double lc_finder_error(const lc_finder_t *finder, int64_t i);

/* The nearest of the prototypes from `first` up to `end`, and the nearest of all the others. Of
 * equally near ones, the earliest. */
lc_match_t lc_finder_nearest(lc_finder_t *finder, int64_t i, int64_t first, int64_t end);
lc_match_t lc_finder_nearest_outside(lc_finder_t *finder, int64_t i, int64_t first, int64_t end);
