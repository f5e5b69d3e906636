/* SMO on one block, whose kernel values are all at hand.
 *
 * The block's violations are a working copy in the kernel's precision, centred and in units of the
 * gap, so their rounding error shrinks with it. They only choose the steps: the variables are moved
 * in double, and the products are updated from the variables. */
#include "smo/state.h"

/* Far above any violation that matters, yet small enough to square in single precision. */
#define BAR 1e15
#define LARGEST_VIOLATION 1e9

/* Fetching or mirroring one value costs about this much arithmetic. */
#define MOVE_FLOPS 100.0

enum { BAND = 16 };

static void *matrix_row(const lc_smo_t *smo, int32_t i)
{
    return lc_element(smo->block.matrix, smo->cache.type, i * smo->block.stride);
}

/* A band of the lower triangle, from the cache; `picked` has each variable's place in a line. */
static void gather_band(void *closure, int64_t task, int worker)
{
    (void)worker;
    const lc_smo_t *smo = closure;
    const lc_block_t *block = &smo->block;
    const lc_type_t type = smo->cache.type;
    const int32_t end = block->count - (int32_t)task * BAND;
    for (int32_t i = (int32_t)lc_max(end - BAND, block->uncached); i < end; i++) {
        const void *from =
            lc_cache_line(&smo->cache, smo->cache.line_of[lc_smo_row(smo, block->variables[i])]);
        void *to = matrix_row(smo, i);
        for (int32_t j = 0; j <= i; j++)
            lc_set_real(to, type, j, lc_real_at(from, type, smo->picked[j]));
    }
}

static void mirror_band(void *closure, int64_t task, int worker)
{
    (void)worker;
    const lc_smo_t *smo = closure;
    const lc_type_t type = smo->cache.type;
    const int64_t first = task * BAND, stride = smo->block.stride, count = smo->block.count;
    void *matrix = smo->block.matrix;
    for (int64_t corner = first; corner < count; corner += BAND)
        for (int64_t i = first; i < lc_min(first + BAND, count); i++)
            for (int64_t j = lc_max(corner, i + 1); j < lc_min(corner + BAND, count); j++)
                lc_set_real(matrix, type, i * stride + j, lc_real_at(matrix, type, j * stride + i));
}

/* Where values are dear, only the lower triangle is computed or fetched, and then mirrored. */
static void fill_matrix(lc_smo_t *smo)
{
    const lc_block_t *block = &smo->block;
    const bool by_halves = block->uncached < block->count || smo->crew.cost > 2 * MOVE_FLOPS;
    for (int32_t i = 0; i < block->uncached; i++)
        smo->picked[i] = smo->dual->members[lc_smo_row(smo, block->variables[i])];
    const lc_pick_t pick = {smo->picked, 0, block->uncached};
    lc_crew_run(&smo->crew,
                &(lc_block_job_t){pick, pick, .store = {block->matrix, block->stride, nullptr},
                                  .lower = by_halves});
    if (!by_halves)
        return;
    for (int32_t i = 0; i < block->count; i++)
        smo->picked[i] = smo->positions[lc_smo_row(smo, block->variables[i])];
    const int threads =
        lc_get_thread_count(smo->context, MOVE_FLOPS * block->count * block->count / 2);
    lc_parallel_for(smo->context, threads, lc_divide_up(block->count - block->uncached, BAND),
                    gather_band, smo);
    lc_parallel_for(smo->context, threads, lc_divide_up(block->count, BAND), mirror_band, smo);
}

void lc_block_build(lc_smo_t *smo)
{
    lc_block_t *block = &smo->block;
    if (block->is_current)
        return;
    block->is_current = true;
    /* An odd number of cache lines, so that a column does not fall into one cache set. */
    block->stride = lc_round_up(block->count, LC_TILE_PADDING) | LC_TILE_PADDING;
    fill_matrix(smo);
    for (int32_t i = 0; i < block->count; i++) {
        const double own = lc_real_at(matrix_row(smo, i), smo->cache.type, i);
        lc_set_real(block->diagonal, smo->cache.type, i, own);
        smo->diagonals[lc_smo_row(smo, block->variables[i])] = fabs(own);
    }
}

static void set_bars(const lc_smo_t *smo, int32_t i)
{
    const lc_block_t *block = &smo->block;
    const int64_t variable = block->variables[i];
    for (int group = 0; group < lc_smo_group_count(smo); group++) {
        const bool member = group == lc_smo_group(smo, variable);
        lc_set_real(block->rise_bars[group], smo->cache.type, i,
                    member && lc_smo_may_rise(smo, variable) ? 0 : BAR);
        lc_set_real(block->fall_bars[group], smo->cache.type, i,
                    member && lc_smo_may_fall(smo, variable) ? 0 : BAR);
    }
}

/* Returns the least curvature that rounding error lets a pair have. */
static double load_block(const lc_smo_t *smo)
{
    const lc_block_t *block = &smo->block;
    const lc_survey_t *survey = &smo->survey;
    const lc_type_t type = smo->cache.type;
    double smallest = INFINITY;
    for (int32_t i = 0; i < block->count; i++) {
        const int64_t variable = block->variables[i];
        const int group = lc_smo_group(smo, variable);
        const double centre =
            isfinite(survey->top[group]) ? survey->top[group] : survey->bottom[group];
        const double violation = (lc_smo_violation(smo, variable) - centre) / survey->gap + 0.5;
        lc_set_real(block->violations, type, i,
                    fmax(-LARGEST_VIOLATION, fmin(violation, LARGEST_VIOLATION)));
        set_bars(smo, i);
        block->before[i] = smo->variables[variable];
        const double own = smo->diagonals[lc_smo_row(smo, variable)];
        smallest = own > 0 && own < smallest ? own : smallest;
    }
    return (type == LC_F32 ? FLT_EPSILON : DBL_EPSILON) * (isfinite(smallest) ? smallest : 1);
}

typedef struct pair {
    int32_t riser, faller;
    double gap;
} pair_t;

/* Takes the Newton step along the pair, as far as the bounds allow, and returns its length. A bound
 * that is reached is met exactly. */
static double move_pair(const lc_smo_t *smo, pair_t pair, double floor)
{
    const lc_block_t *block = &smo->block;
    const lc_type_t type = smo->cache.type;
    const int64_t up = block->variables[pair.riser], down = block->variables[pair.faller];
    const double difference = lc_real_at(block->violations, type, pair.riser) -
                              lc_real_at(block->violations, type, pair.faller);
    const double curvature = lc_real_at(block->diagonal, type, pair.riser) +
                             lc_real_at(block->diagonal, type, pair.faller) -
                             2 * lc_real_at(matrix_row(smo, pair.riser), type, pair.faller);
    const double high = smo->dual->high[up], low = smo->dual->low[down];
    const double above = high - smo->variables[up], below = smo->variables[down] - low;
    double step = difference * smo->survey.gap / (curvature > floor ? curvature : floor);
    step = step < above ? step : above;
    step = step < below ? step : below;
    if (!(step > 0))
        return 0;
    smo->variables[up] = step == above ? high : smo->variables[up] + step;
    smo->variables[down] = step == below ? low : smo->variables[down] - step;
    set_bars(smo, pair.riser);
    set_bars(smo, pair.faller);
    return step;
}

int64_t lc_block_solve(lc_smo_t *smo, double tolerance, int64_t max_iterations)
{
    const lc_block_t *block = &smo->block;
    const lc_kernel_loops_t *loops = lc_kernel_loops(&smo->dual->gram->kernel);
    const double floor = load_block(smo), unit = smo->survey.gap;
    lc_smo_lanes_t lanes = {block->violations, block->diagonal, .count = block->count,
                            .index_mask = 1};
    while (lanes.index_mask < block->count - 1)
        lanes.index_mask = 2 * lanes.index_mask + 1;

    pair_t pair = {0};
    double step = 0;
    for (int64_t iteration = 0;; iteration++) {
        const void *up = matrix_row(smo, pair.riser), *down = matrix_row(smo, pair.faller);
        pair.gap = 0;
        for (int group = 0; group < lc_smo_group_count(smo); group++) {
            lanes.rise_bars = block->rise_bars[group];
            lanes.fall_bars = block->fall_bars[group];
            pair_t found = {
                .riser = loops->move_and_pick(&lanes, group == 0 ? step / unit : 0, up, down)};
            found.faller = loops->pick_partner(&lanes, found.riser, matrix_row(smo, found.riser),
                                               floor, &found.gap);
            if (found.gap > pair.gap &&
                lc_real_at(lanes.rise_bars, smo->cache.type, found.riser) == 0)
                pair = found;
        }
        if (!(pair.gap * unit > tolerance) || iteration == max_iterations)
            return iteration;
        step = move_pair(smo, pair, floor);
        if (step == 0)
            return iteration;
    }
}
