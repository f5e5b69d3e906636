/* The forward pass leaves the best score of every prefix. Any labelling but the best then has a
 * last row where it leaves a better one, so the next best is always one detour from a labelling
 * that is already known (Soong and Huang 1991). */
#include "model/chain.h"

#include "simd/simd.h"

/* Pairs of labels between looks at the clock. */
enum { STEPS_PER_LOOK = 1 << 24 };

static double transition(const lc_trellis_t *trellis, int64_t from, int64_t to)
{
    return trellis->transitions[from * (trellis->labels + 1) + to];
}

/* The best score up to a row with this label, and on to the label `next`. */
static double reach(const lc_trellis_t *trellis, int64_t row, int32_t label, int32_t next)
{
    return trellis->scores[row * trellis->labels + label] + transition(trellis, label, next);
}

static int32_t best_before(const lc_trellis_t *trellis, int64_t row, int32_t next)
{
    int32_t best = 0;
    double top = reach(trellis, row, 0, next);
    for (int32_t label = 1; label < trellis->labels; label++) {
        const double score = reach(trellis, row, label, next);
        best = score > top ? label : best;
        top = score > top ? score : top;
    }
    return best;
}

static bool run_forward(const lc_trellis_t *trellis)
{
    const int32_t labels = trellis->labels;
    for (int32_t label = 0; label < labels; label++)
        trellis->scores[label] += transition(trellis, labels, label);
    const int64_t stretch = 1 + STEPS_PER_LOOK / ((int64_t)labels * labels);
    for (int64_t row = 0; row + 1 < trellis->length; row += stretch) {
        if (row > 0 && trellis->context &&
            (lc_is_cancelled(trellis->context) || lc_is_deadline_exceeded(trellis->context)))
            return false;
        lc_simd()->extend_prefixes(trellis->scores + row * labels,
                                   lc_min(stretch + 1, trellis->length - row), labels,
                                   trellis->transitions, labels + 1);
    }
    return true;
}

static void follow(const lc_trellis_t *trellis, lc_detour_t detour, int32_t count, int32_t rank,
                   int32_t *paths)
{
    int32_t *path = paths + rank;
    for (int64_t row = trellis->length - 1; row >= 0; row--)
        if (detour.label < 0 || row == detour.row)
            path[row * count] = detour.label;
        else if (row > detour.row)
            path[row * count] = paths[row * count + detour.parent];
        else
            path[row * count] = best_before(trellis, row, path[(row + 1) * count]);
}

/* Ranks the detours from path `rank` at the rows before `end`. */
static void rank_detours(const lc_trellis_t *trellis, const int32_t *paths, int32_t count,
                         int32_t rank, int64_t end, lc_detour_t *ranking)
{
    for (int64_t row = 0; row < end; row++) {
        const int32_t own = paths[row * count + rank];
        const int32_t next =
            row + 1 < trellis->length ? paths[(row + 1) * count + rank] : trellis->labels;
        for (int32_t label = 0; label < trellis->labels; label++) {
            const double score = ranking[rank].score - (reach(trellis, row, own, next) -
                                                        reach(trellis, row, label, next));
            if (label == own || !(score > ranking[count - 1].score))
                continue;
            int32_t place = count - 1;
            for (; place > rank + 1 && score > ranking[place - 1].score; place--)
                ranking[place] = ranking[place - 1];
            ranking[place] = (lc_detour_t){score, row, rank, label};
        }
    }
}

bool lc_best_paths(const lc_trellis_t *trellis, int32_t count, int32_t *paths, lc_detour_t *ranking)
{
    if (!run_forward(trellis))
        return false;
    const int64_t last = trellis->length - 1;
    const int32_t label = best_before(trellis, last, trellis->labels);
    ranking[0] = (lc_detour_t){reach(trellis, last, label, trellis->labels), last, 0, label};
    for (int32_t rank = 1; rank < count; rank++)
        ranking[rank] = (lc_detour_t){.score = -INFINITY, .label = -1};
    for (int32_t rank = 0; rank < count; rank++) {
        follow(trellis, ranking[rank], count, rank, paths);
        if (rank + 1 < count && ranking[rank].label >= 0)
            rank_detours(trellis, paths, count, rank,
                         rank == 0 ? trellis->length : ranking[rank].row, ranking);
    }
    return true;
}
