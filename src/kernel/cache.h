/* Keeps the kernel rows that were used most recently. Each is a line of equally many values. */
#pragma once

#include "linalg/matrix.h"

typedef struct lc_cache {
    lc_type_t type;
    void *values;
    int64_t size;   /* in values */
    int64_t stride; /* values in a line */
    int32_t capacity, used, hand;
    int64_t rows;
    int32_t *line_of; /* per row: its line, or -1 */
    int64_t *row_of;  /* per line */
    int64_t *stamps;  /* per line: when it was last used */
    int64_t now;
} lc_cache_t;

/* Uses about `bytes`, which may be 0. Failure is left in the arena. */
void lc_cache_init(lc_cache_t *cache, lc_type_t type, int64_t rows, double bytes,
                   lc_arena_t *arena);

/* Forgets everything, and makes lines of this length. */
void lc_cache_reset(lc_cache_t *cache, int64_t length);

/* Starts a new round. A line that is found or claimed stays until the next. */
void lc_cache_tick(lc_cache_t *cache);

/* A row's line, or -1; and a line for a row that has none, or -1 if all are in use. */
int32_t lc_cache_find(lc_cache_t *cache, int64_t row);
int32_t lc_cache_claim(lc_cache_t *cache, int64_t row);

static inline void *lc_cache_line(const lc_cache_t *cache, int32_t line)
{
    return lc_element(cache->values, cache->type, line * cache->stride);
}

/* Keeps only the values at `places`, which rise, and only the rows whose `positions` are below
 * `count`. That makes room for more lines. */
void lc_cache_narrow(lc_cache_t *cache, const int64_t *places, int64_t count,
                     const int64_t *positions);
