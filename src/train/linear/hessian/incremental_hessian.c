#include "train/linear/hessian/incremental_hessian.h"

/* Taking rows away leaves their rounding error behind. The sum is made anew once an element of its
 * diagonal has fallen by this factor. */
static constexpr double MAX_DIAGONAL_DECREASE = 16.0;

static constexpr int ROWS_PER_POLL = 1024;

typedef struct update_counts {
    double changed_count, nonzero_count;
} update_counts_t;

/* A fresh page that is read before it is written faults twice, and interrupts every thread. */
void lc_incremental_hessian_init(lc_incremental_hessian_t *hessian, const lc_view_t *view,
                                 int64_t first, int64_t end, bool use_float32, lc_arena_t *arena)
{
    *hessian = (lc_incremental_hessian_t){
        first, end - first, lc_arena_allocate_uninitialized(arena, end - first, sizeof(double)),
        .max_diagonal = LC_NEW(arena, double, view->columns + 1)};
    lc_scatter_init(&hessian->scatter, view, use_float32, arena);
    if (hessian->applied_weights)
        LC_ZERO(hessian->applied_weights, hessian->count);
}

static update_counts_t count_updates(const lc_incremental_hessian_t *hessian, const double *weights)
{
    double changed_count = 0, nonzero_count = 0;
#pragma omp simd reduction(+ : changed_count, nonzero_count)
    for (int64_t i = 0; i < hessian->count; i++) {
        changed_count += weights[hessian->first + i] != hessian->applied_weights[i] ? 1 : 0;
        nonzero_count += weights[hessian->first + i] > 0 ? 1 : 0;
    }
    return (update_counts_t){changed_count, nonzero_count};
}

double lc_incremental_hessian_count_updates(const lc_incremental_hessian_t *hessian,
                                            const double *weights)
{
    const update_counts_t update_counts = count_updates(hessian, weights);
    return fmin(update_counts.changed_count, update_counts.nonzero_count);
}

static void clear_sum(lc_incremental_hessian_t *hessian)
{
    LC_ZERO(hessian->applied_weights, hessian->count);
    LC_ZERO(hessian->max_diagonal, hessian->scatter.order);
    lc_scatter_clear(&hessian->scatter);
}

/* The rows are listed first, which takes no branch that could be mispredicted. */
static void apply_rows(lc_incremental_hessian_t *hessian, const double *weights, int64_t first,
                       int64_t end)
{
    int16_t rows[2][ROWS_PER_POLL] = {{0}};
    int counts[2] = {0};
    for (int64_t i = first; i < end; i++) {
        rows[0][counts[0]] = rows[1][counts[1]] = (int16_t)(i - first);
        counts[0] += weights[i] < hessian->applied_weights[i];
        counts[1] += weights[i] > hessian->applied_weights[i];
    }
    for (int side = 0; side < 2; side++)
        for (int at = 0; at < counts[side]; at++) {
            const int64_t i = first + rows[side][at];
            lc_scatter_add(&hessian->scatter, hessian->first + i,
                           weights[i] - hessian->applied_weights[i]);
        }
    LC_COPY(hessian->applied_weights + first, weights + first, end - first);
}

static bool apply_changes(lc_incremental_hessian_t *hessian, const double *weights,
                          const lc_context_t *context)
{
    int64_t first = 0;
    for (; first < hessian->count && !lc_is_interrupted(context); first += ROWS_PER_POLL)
        apply_rows(hessian, weights + hessian->first, first,
                   lc_min(first + ROWS_PER_POLL, hessian->count));
    lc_scatter_finish(&hessian->scatter);
    return first >= hessian->count;
}

/* Brings the peaks up to date, and says whether the diagonal has kept its digits. */
static bool is_accurate(const lc_incremental_hessian_t *hessian, double drift_threshold)
{
    const lc_scatter_t *scatter = &hessian->scatter;
    const int64_t order = scatter->order;
    bool accurate = true;
    for (int64_t j = 0; j < order; j++) {
        const double element = lc_real_at(scatter->sum, scatter->type, j * order + j);
        hessian->max_diagonal[j] = fmax(hessian->max_diagonal[j], element);
        accurate &= hessian->max_diagonal[j] <=
                    fmax(MAX_DIAGONAL_DECREASE * element, j + 1 < order ? drift_threshold : 0);
    }
    return accurate;
}

bool lc_incremental_hessian_update(lc_incremental_hessian_t *hessian, const double *weights,
                                   double drift_threshold, const lc_context_t *context)
{
    const update_counts_t update_counts = count_updates(hessian, weights);
    for (bool from_scratch = update_counts.changed_count >= update_counts.nonzero_count;;
         from_scratch = true) {
        if (from_scratch)
            clear_sum(hessian);
        const bool finished = apply_changes(hessian, weights, context);
        if (is_accurate(hessian, drift_threshold) || from_scratch || !finished)
            return finished;
    }
}
