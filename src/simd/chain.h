/* Viterbi's forward pass, with the next row's labels in the vector lanes. */
#pragma once

#include "simd/vector.h"

/* The most of before[from] + transitions[from][to], for one vector of labels `to`. Two running
 * maxima hide each other's latency. */
INLINE vdouble best_arrivals(const double *before, int64_t labels, const double *transitions,
                             int64_t stride, int64_t left)
{
    vdouble best[2] = {before[0] + load(transitions, left), splat(-INFINITY)};
    for (int64_t from = labels % 2; from < labels; from += 2)
        for (int v = 0; v < 2; v++)
            best[v] =
                vmax(before[from + v] + load(transitions + (from + v) * stride, left), best[v]);
    return vmax(best[0], best[1]);
}

/* The last vector is moved back to overlap the one before, and is read before that is written. */
static void extend_prefixes(double *scores, int64_t length, int64_t labels,
                            const double *transitions, int64_t stride)
{
    const int64_t last = labels - LANES;
    for (double *row = scores + labels; row < scores + length * labels; row += labels) {
        const double *before = row - labels;
        if (last < 0) {
            store(row, labels,
                  load(row, labels) + best_arrivals(before, labels, transitions, stride, labels));
            continue;
        }
        const vdouble end = load(row + last, LANES) +
                            best_arrivals(before, labels, transitions + last, stride, LANES);
        for (int64_t to = 0; to < last; to += LANES)
            store(row + to, LANES,
                  load(row + to, LANES) +
                      best_arrivals(before, labels, transitions + to, stride, LANES));
        store(row + last, LANES, end);
    }
}
