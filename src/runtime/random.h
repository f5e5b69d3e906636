/* SplitMix64 (Steele, Lea and Flood 2014): one word of state, and any seed is a good one. */
#pragma once

#include "runtime/common.h"

typedef struct lc_random {
    uint64_t state;
} lc_random_t;

static inline uint64_t lc_mix(uint64_t bits)
{
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* One of a seed's independent streams, so that a task draws the same numbers on any thread. */
static inline lc_random_t lc_random_stream(uint64_t seed, uint64_t stream)
{
    return (lc_random_t){lc_mix(lc_mix(seed) + stream)};
}

static inline uint64_t lc_random_bits(lc_random_t *random)
{
    return lc_mix(random->state += 0x9e3779b97f4a7c15U);
}

/* Uniform in [0, 1). */
static inline double lc_random_unit(lc_random_t *random)
{
    return (double)(lc_random_bits(random) >> 11) * 0x1p-53;
}

/* Uniform in [0, bound), with a bias of at most bound / 2^64. */
static inline int64_t lc_random_below(lc_random_t *random, int64_t bound)
{
    __extension__ typedef unsigned __int128 wide_t;
    return (int64_t)((wide_t)lc_random_bits(random) * (uint64_t)bound >> 64);
}

static inline void lc_random_shuffle(lc_random_t *random, int64_t *items, int64_t count)
{
    for (int64_t i = count - 1; i > 0; i--) {
        const int64_t j = lc_random_below(random, i + 1);
        LC_SWAP(int64_t, items[i], items[j]);
    }
}
