#include "kernel/cache.h"

/* A line is evicted by looking at this many, in turn, for the one that was used longest ago. */
enum { EVICTION_CANDIDATES = 16 };

void lc_cache_init(lc_cache_t *cache, lc_type_t type, int64_t rows, double bytes, lc_arena_t *arena)
{
    const int64_t size =
        (int64_t)fmax(0, fmin(bytes / (double)lc_type_size(type), (double)rows * (double)rows));
    *cache =
        (lc_cache_t){.type = type,
                     .values = lc_arena_allocate_uninitialized(arena, size, lc_type_size(type)),
                     .size = size,
                     .rows = rows,
                     .line_of = LC_NEW(arena, int32_t, rows),
                     .row_of = LC_NEW(arena, int64_t, size ? rows : 0),
                     .stamps = LC_NEW(arena, int64_t, size ? rows : 0)};
    if (!arena->failed)
        lc_cache_reset(cache, rows);
}

static void set_length(lc_cache_t *cache, int64_t length)
{
    cache->stride = length;
    cache->capacity =
        (int32_t)lc_min(lc_min(cache->size / lc_max(length, 1), cache->rows), INT32_MAX);
    cache->hand = 0;
}

void lc_cache_reset(lc_cache_t *cache, int64_t length)
{
    for (int64_t row = 0; row < cache->rows; row++)
        cache->line_of[row] = -1;
    cache->used = 0;
    set_length(cache, length);
}

void lc_cache_tick(lc_cache_t *cache)
{
    cache->now++;
}

int32_t lc_cache_find(lc_cache_t *cache, int64_t row)
{
    const int32_t line = cache->line_of[row];
    if (line >= 0)
        cache->stamps[line] = cache->now;
    return line;
}

static int32_t evict(lc_cache_t *cache)
{
    int32_t oldest = -1;
    for (int i = 0; i < lc_min(EVICTION_CANDIDATES, cache->capacity); i++) {
        cache->hand = (cache->hand + 1) % cache->capacity;
        if (cache->stamps[cache->hand] < (oldest < 0 ? cache->now : cache->stamps[oldest]))
            oldest = cache->hand;
    }
    if (oldest >= 0)
        cache->line_of[cache->row_of[oldest]] = -1;
    return oldest;
}

int32_t lc_cache_claim(lc_cache_t *cache, int64_t row)
{
    const int32_t line = cache->used < cache->capacity ? cache->used++ : evict(cache);
    if (line >= 0) {
        cache->line_of[row] = line;
        cache->row_of[line] = row;
        cache->stamps[line] = cache->now;
    }
    return line;
}

/* Every value moves towards the front, so this can be done in place. */
void lc_cache_narrow(lc_cache_t *cache, const int64_t *places, int64_t count,
                     const int64_t *positions)
{
    int32_t kept = 0;
    for (int32_t line = 0; line < cache->used; line++) {
        const int64_t row = cache->row_of[line];
        cache->line_of[row] = positions[row] < count ? kept : -1;
        if (positions[row] >= count)
            continue;
        const void *from = lc_cache_line(cache, line);
        void *to = lc_element(cache->values, cache->type, kept * count);
        for (int64_t i = 0; i < count; i++)
            lc_set_real(to, cache->type, i, lc_real_at(from, cache->type, places[i]));
        cache->row_of[kept] = row;
        cache->stamps[kept++] = cache->stamps[line];
    }
    cache->used = kept;
    set_length(cache, count);
}
