/* Keeps the products K b of the active rows up to date. Only rows whose coefficient has moved need
 * their kernel row, which comes from the cache or is computed. */
#include "smo/state.h"

/* Reading one cached value costs about this much arithmetic. */
#define READ_FLOPS 25.0

/* Copying a value from its mirror image costs this much; and using symmetry at all costs this much
 * for every value of a row. */
#define MIRROR_FLOPS 300.0
#define SPREAD_FLOPS 200.0

enum { READ_COLUMNS = 2048, MIRROR_COLUMNS = 64 };

/* Computing any kernel rows takes a pass over all the data. After a batch too thin to be worth
 * that, the next few blocks are chosen among the cached rows, and the need for new ones piles up.
 */
enum { THIN_BATCH = 64, FRUGAL_ROUNDS = 4 };

typedef struct reading {
    const lc_smo_t *smo;
    int64_t count;
} reading_t;

static void add_sums(lc_smo_t *smo)
{
    for (int64_t i = 0; i < smo->active; i++)
        smo->products[smo->order[i]] += smo->sums[i];
}

static void read_columns(void *closure, int64_t task, int worker)
{
    (void)worker;
    const reading_t *job = closure;
    const lc_smo_t *smo = job->smo;
    const int64_t first = task * READ_COLUMNS;
    lc_kernel_loops(&smo->dual->gram->kernel)
        ->add_rows(lc_element(smo->cache.values, smo->cache.type, first), smo->cache.stride,
                   smo->lines, 0, smo->weights, job->count,
                   lc_min(READ_COLUMNS, smo->active - first), smo->sums + first);
}

/* Each of these takes the moves that it can serve out of the list, and returns how many are left. A
 * move is a row and the change in its coefficient. */
static int64_t read_cached(lc_smo_t *smo, lc_entry_t *moves, int64_t count)
{
    reading_t job = {smo, 0};
    int64_t left = 0;
    for (int64_t i = 0; i < count; i++) {
        smo->lines[job.count] = lc_cache_find(&smo->cache, moves[i].index);
        if (smo->lines[job.count] >= 0)
            smo->weights[job.count++] = moves[i].value;
        else
            moves[left++] = moves[i];
    }
    smo->waste += READ_FLOPS * (double)job.count;
    const int threads =
        lc_get_thread_count(smo->context, READ_FLOPS * (double)job.count * (double)smo->active);
    lc_parallel_for(smo->context, threads, job.count ? lc_divide_up(smo->active, READ_COLUMNS) : 0,
                    read_columns, &job);
    return left;
}

static int64_t compute(lc_smo_t *smo, lc_entry_t *moves, int64_t count, bool keep)
{
    lc_block_job_t job = {{smo->picked, 0, 0},
                          {smo->points, 0, smo->active},
                          .weights = smo->weights,
                          .sums = smo->sums};
    int64_t left = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = moves[i].index;
        if (keep)
            smo->lines[job.side.count] = lc_cache_claim(&smo->cache, row);
        if (keep && smo->lines[job.side.count] < 0) {
            moves[left++] = moves[i];
            continue;
        }
        smo->picked[job.side.count] = smo->dual->members[row];
        smo->weights[job.side.count++] = moves[i].value;
        smo->waste += smo->evaluated[row] ? smo->crew.cost : 0;
        smo->evaluated[row] = 1;
    }
    if (keep)
        job.store = (lc_store_t){smo->cache.values, smo->cache.stride, smo->lines};
    lc_crew_run(&smo->crew, &job);
    return left;
}

typedef struct mirroring {
    const lc_smo_t *smo;
    int64_t fresh,
        unknown; /* `picked` has the fresh rows' places, and `places` the unknown columns' */
} mirroring_t;

/* A fresh line was computed without gaps. This moves each value out to its column. */
static void spread_line(void *closure, int64_t i, int worker)
{
    (void)worker;
    const mirroring_t *job = closure;
    const lc_cache_t *cache = &job->smo->cache;
    const lc_type_t type = cache->type;
    const int64_t *places = job->smo->places;
    void *line = lc_cache_line(cache, job->smo->lines[i]);
    for (int64_t k = job->unknown - 1; k >= 0; k--)
        lc_set_real(line, type, places[k], lc_real_at(line, type, k));
}

static void mirror_columns(void *closure, int64_t task, int worker)
{
    (void)worker;
    const mirroring_t *job = closure;
    const lc_smo_t *smo = job->smo;
    const lc_type_t type = smo->cache.type;
    const int64_t *places = smo->places + job->unknown + task * MIRROR_COLUMNS;
    const int64_t count =
        lc_min(MIRROR_COLUMNS, smo->active - job->unknown - task * MIRROR_COLUMNS);
    const void *known[MIRROR_COLUMNS];
    for (int64_t k = 0; k < count; k++)
        known[k] = lc_cache_line(&smo->cache, smo->cache.line_of[smo->order[places[k]]]);
    for (int64_t i = 0; i < job->fresh; i++) {
        void *line = lc_cache_line(&smo->cache, smo->lines[i]);
        for (int64_t k = 0; k < count; k++)
            lc_set_real(line, type, places[k], lc_real_at(known[k], type, smo->picked[i]));
    }
}

/* Caches the rows of these moves, for which there is room without evicting. K is symmetric, so a
 * column whose own row is cached is copied from there instead of being computed. */
static void cache_by_symmetry(lc_smo_t *smo, const lc_entry_t *moves, int64_t count)
{
    mirroring_t job = {smo, count, 0};
    for (int64_t i = 0, known = smo->active; i < smo->active; i++) {
        const bool cached = smo->cache.line_of[smo->order[i]] >= 0;
        smo->unknown_points[job.unknown] = smo->points[i];
        smo->places[cached ? --known : job.unknown++] = i;
    }
    for (int64_t i = 0; i < count; i++) {
        smo->lines[i] = lc_cache_claim(&smo->cache, moves[i].index);
        smo->picked[i] = smo->dual->members[moves[i].index];
        smo->evaluated[moves[i].index] = 1;
    }
    lc_crew_run(&smo->crew,
                &(lc_block_job_t){{smo->picked, 0, count},
                                  {smo->unknown_points, 0, job.unknown},
                                  .store = {smo->cache.values, smo->cache.stride, smo->lines}});
    for (int64_t i = 0; i < count; i++)
        smo->picked[i] = smo->positions[moves[i].index];
    lc_parallel_for(smo->context, smo->crew.count, count, spread_line, &job);
    lc_parallel_for(smo->context, smo->crew.count,
                    lc_divide_up(smo->active - job.unknown, MIRROR_COLUMNS), mirror_columns, &job);
}

static bool symmetry_pays(const lc_smo_t *smo, int64_t count)
{
    const lc_cache_t *cache = &smo->cache;
    return count > 0 && count <= cache->capacity - cache->used &&
           (double)cache->used * (smo->crew.cost - MIRROR_FLOPS) >
               SPREAD_FLOPS * (double)smo->active;
}

static void apply_moves(lc_smo_t *smo, lc_entry_t *moves, int64_t count)
{
    LC_ZERO(smo->sums, smo->active);
    lc_cache_tick(&smo->cache);
    count = read_cached(smo, moves, count);
    if (smo->frugal_rounds > 0)
        smo->frugal_rounds--;
    else if (count > 0 && count < THIN_BATCH && smo->cache.used > smo->block.capacity)
        smo->frugal_rounds = FRUGAL_ROUNDS;
    if (symmetry_pays(smo, count)) {
        cache_by_symmetry(smo, moves, count);
        count = read_cached(smo, moves, count);
    }
    count = compute(smo, moves, count, true);
    compute(smo, moves, count, false);
    add_sums(smo);
}

void lc_smo_start_products(lc_smo_t *smo, const double *reflected)
{
    int64_t count = 0;
    for (int64_t row = 0; row < smo->dual->rows; row++) {
        const double coefficient = lc_dual_coefficient(smo->dual, smo->variables, row);
        smo->products[row] = reflected ? smo->products[row] : 0;
        smo->saved[count] = (lc_entry_t){coefficient - (reflected ? reflected[row] : 0), row};
        count += smo->saved[count].value != 0;
    }
    apply_moves(smo, smo->saved, count);
}

/* A block that holds every active variable already has all the values that are needed. */
static void apply_within_block(lc_smo_t *smo, int64_t count)
{
    const lc_block_t *block = &smo->block;
    LC_ZERO(smo->sums, block->count);
    lc_kernel_loops(&smo->dual->gram->kernel)
        ->add_rows(block->matrix, block->stride, smo->lines, 0, smo->weights, count, block->count,
                   smo->sums);
    for (int32_t i = 0; i < block->count; i++)
        if (block->variables[i] < smo->dual->rows)
            smo->products[block->variables[i]] += smo->sums[i];
}

bool lc_smo_update_products(lc_smo_t *smo)
{
    const lc_block_t *block = &smo->block;
    int64_t count = 0;
    for (int32_t i = 0; i < block->count; i++) {
        smo->lines[count] = i;
        smo->weights[count] = smo->variables[block->variables[i]] - block->before[i];
        count += smo->weights[count] != 0;
    }
    if (block->covers_all) {
        apply_within_block(smo, count);
        return count > 0;
    }
    /* The copies of a row make one move. `picked` holds where that is, for a row that is marked. */
    lc_entry_t *moves = block->heaps;
    int64_t move_count = 0;
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = lc_smo_row(smo, block->variables[smo->lines[i]]);
        if (!smo->marks[row]) {
            smo->marks[row] = 1;
            smo->picked[row] = move_count;
            moves[move_count++] = (lc_entry_t){0, row};
        }
        moves[smo->picked[row]].value += smo->weights[i];
    }
    for (int64_t i = 0; i < move_count; i++)
        smo->marks[moves[i].index] = 0;
    apply_moves(smo, moves, move_count);
    return count > 0;
}
