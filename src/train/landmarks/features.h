/* One pass over a problem's rows, as linalg/gradient_pass.h makes for a linear model: out = [F 1]'
 * link([F 1] w), where F holds their features.
 *
 * F is never formed. The weights become coefficients before the pass and the sums are divided by
 * the root after it, so a row costs only its kernel values. Those come in tiles of all landmarks
 * against a band of rows. As many as fit are kept from the first pass, and the others are computed
 * again each time. */
#pragma once

#include "kernel/crew.h"
#include "linalg/gradient_pass.h"
#include "train/landmarks/basis.h"

typedef struct lc_feature_pass {
    lc_crew_t *crew;
    const lc_basis_t *basis;
    lc_pick_t all, rows; /* the problem's, and those that a pass visits */
    int32_t outputs;
    int64_t width, bands;    /* the rows in a band, and their number */
    int64_t tile_size, kept; /* the room for one tile, and the tiles that there is room for */
    lc_edge_t landmarks;
    lc_matrix_t *tiles; /* those that are kept; without rows until they are filled */
    void *store;
    double *coefficients;
    void *rounded;     /* the same in the kernel's precision */
    int32_t *sequence; /* 0, 1, 2, ...: the lines of a tile */
    struct lc_feature_lane *lanes;
} lc_feature_pass_t;

/* Takes memory from the run; and keeps tiles in all the rest but `spared` bytes. */
lc_status_t lc_feature_pass_init(lc_feature_pass_t *pass, lc_crew_t *crew, const lc_basis_t *basis,
                                 lc_pick_t rows, int32_t outputs, double spared,
                                 lc_context_t *context, lc_arena_t *arena, lc_error_t **error);

/* Later passes visit only these of the problem's rows, and `link` counts among them. Their tiles
 * are kept from the far end of the store, so as to displace the fewest of the whole set's. */
void lc_feature_pass_select(lc_feature_pass_t *pass, lc_pick_t rows);

/* Returns the sum of what `link` returned. `w` and `out` are (rank + 1) x outputs, with the
 * intercepts last. A callback's failure is left in the crew. */
double lc_feature_pass(const lc_feature_pass_t *pass, const double *w, lc_loss_callback_fn link,
                       void *closure, double *out);

/* Its time once the tiles are kept, in the units of lc_get_pass_cost and on all ranks. */
double lc_feature_pass_cost(const lc_feature_pass_t *pass);
