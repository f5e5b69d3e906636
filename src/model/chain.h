/* The best labellings of a sequence under a first-order chain.
 *
 * A labelling scores the sum of its rows' own scores and of the transitions between neighbours.
 * Transitions are (labels + 1) x (labels + 1), from the row's label to the column's; the last row
 * is the start of the sequence, and the last column its end. */
#pragma once

#include "runtime/context.h"

enum { LC_MAX_PATHS = 1000 };

typedef struct lc_trellis {
    const double *transitions;
    int32_t labels;
    int64_t length;              /* at least 1 */
    double *scores;              /* length x labels; minus infinity bars a label */
    const lc_context_t *context; /* may be nullptr */
} lc_trellis_t;

/* A labelling that follows path `parent` back to the row after `row`, gives that row `label`, and
 * takes the best way from there to the start. */
typedef struct lc_detour {
    double score;
    int64_t row;
    int32_t parent, label;
} lc_detour_t;

/* Viterbi's algorithm, and then the next best labellings. It overwrites the trellis's scores, and
 * writes length x count labels and `count` detours, best first. Past the last labelling, the labels
 * are -1 and the score is minus infinity. False if the run was cancelled or expired first. */
bool lc_best_paths(const lc_trellis_t *trellis, int32_t count, int32_t *paths,
                   lc_detour_t *ranking);
