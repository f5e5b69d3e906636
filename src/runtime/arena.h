/* An allocator whose blocks are all freed together. A zero-initialised arena is valid and empty.
 *
 * `failed` stays set after any allocation fails, so a function can check once after the last. */
#pragma once

#include "runtime/error.h"

typedef struct lc_arena {
    struct lc_arena_block *newest;
    bool failed;
    bool use_huge_pages;  /* for short-lived arenas: rounds allocations up to huge pages */
    char *initial_buffer; /* optional memory, such as a stack array, to use before the heap */
    size_t initial_buffer_size;
} lc_arena_t;

/* Each returns `count` elements aligned to a cache line, or sets `failed` and returns nullptr. The
 * first zeroes them, without touching fresh pages. */
void *lc_arena_allocate(lc_arena_t *arena, int64_t count, size_t size);
void *lc_arena_allocate_uninitialized(lc_arena_t *arena, int64_t count, size_t size);
void *lc_arena_copy(lc_arena_t *arena, const void *source, int64_t count, size_t size);

/* A null-terminated copy of `length` bytes. */
char *lc_arena_copy_string(lc_arena_t *arena, const char *text, size_t length);

/* Transfers ownership of all blocks from `other` to `arena`. */
void lc_arena_merge(lc_arena_t *arena, lc_arena_t *other);

void lc_arena_release(lc_arena_t *arena);

#define LC_NEW(arena, type, count) ((type *)lc_arena_allocate(arena, count, sizeof(type)))
#define LC_CLONE(arena, type, source, count)                                                       \
    ((type *)lc_arena_copy(arena, source, count, sizeof(type)))

static inline lc_status_t lc_arena_check(const lc_arena_t *arena, lc_error_t **error)
{
    return arena->failed ? LC_FAIL_MEMORY(error) : LC_OK;
}

/* A growable byte array. */
typedef struct lc_buffer {
    char *bytes;
    size_t size;
    size_t capacity;
} lc_buffer_t;

/* Ensures capacity for `extra` bytes after `size`. Returns false if allocation fails. */
bool lc_buffer_reserve(lc_buffer_t *buffer, size_t extra);
bool lc_buffer_append(lc_buffer_t *buffer, const void *bytes, size_t size);

/* Transfers ownership of the bytes to `arena`, resets `buffer`, and returns the bytes. */
void *lc_buffer_move_to_arena(lc_buffer_t *buffer, lc_arena_t *arena);
void lc_buffer_release(lc_buffer_t *buffer);
