#include "runtime/arena.h"

#include "platform/virtual_memory.h"

#include <stdlib.h>

static constexpr size_t CACHE_LINE = 64;

/* With `use_huge_pages`, blocks from this size up to a huge page are allocated from slabs of huge
 * pages. Faulting in this many bytes of small pages takes as long as one huge page. */
static constexpr size_t MIN_SLAB_BLOCK_BYTES = 128 << 10;
static constexpr size_t SLAB_BYTES = 4 * LC_HUGE_PAGE_BYTES;

struct lc_arena_block {
    struct lc_arena_block *next;
    void *adopted; /* a malloc block that is freed with this one, or nullptr */
};

static char *align_up(char *address, uintptr_t alignment)
{
    return address + (-(uintptr_t)address & (alignment - 1));
}

/* Page faults on small pages cost more than most passes over the same memory. */
static void prefer_huge_pages(char *memory, size_t bytes)
{
    if (bytes < 2 * LC_HUGE_PAGE_BYTES)
        return;
    char *first = align_up(memory, LC_HUGE_PAGE_BYTES);
    const size_t aligned_bytes =
        (size_t)(memory + bytes - first) / LC_HUGE_PAGE_BYTES * LC_HUGE_PAGE_BYTES;
    lc_advise_huge_pages(first, aligned_bytes);
}

static void *allocate_from_heap(lc_arena_t *arena, size_t bytes, bool zeroed)
{
    const size_t overhead = sizeof(struct lc_arena_block) + CACHE_LINE;
    struct lc_arena_block *block = nullptr;
    if (bytes < PTRDIFF_MAX - overhead)
        block = zeroed ? calloc(1, bytes + overhead) : malloc(bytes + overhead);
    if (!block) {
        arena->failed = true;
        return nullptr;
    }
    *block = (struct lc_arena_block){arena->newest, nullptr};
    arena->newest = block;
    char *memory = align_up((char *)(block + 1), CACHE_LINE);
    prefer_huge_pages(memory, bytes);
    return memory;
}

static void allocate_slab(lc_arena_t *arena)
{
    char *slab = allocate_from_heap(arena, SLAB_BYTES + LC_HUGE_PAGE_BYTES, false);
    arena->initial_buffer = slab ? align_up(slab, LC_HUGE_PAGE_BYTES) : nullptr;
    arena->initial_buffer_size = slab ? SLAB_BYTES : 0;
}

static void *allocate(lc_arena_t *arena, int64_t count, size_t size, bool zeroed)
{
    size_t bytes = 0;
    if (ckd_mul(&bytes, count, size))
        bytes = SIZE_MAX;
    if (arena->use_huge_pages && bytes >= MIN_SLAB_BLOCK_BYTES && bytes <= LC_HUGE_PAGE_BYTES &&
        bytes + CACHE_LINE > arena->initial_buffer_size)
        allocate_slab(arena);
    if (arena->initial_buffer_size < CACHE_LINE || bytes > arena->initial_buffer_size - CACHE_LINE)
        return allocate_from_heap(arena, bytes, zeroed);
    char *memory = align_up(arena->initial_buffer, CACHE_LINE);
    arena->initial_buffer_size -= (size_t)(memory - arena->initial_buffer) + bytes;
    arena->initial_buffer = memory + bytes;
    return zeroed ? memset(memory, 0, bytes) : memory;
}

void *lc_arena_allocate(lc_arena_t *arena, int64_t count, size_t size)
{
    return allocate(arena, count, size, true);
}

void *lc_arena_allocate_uninitialized(lc_arena_t *arena, int64_t count, size_t size)
{
    return allocate(arena, count, size, false);
}

void *lc_arena_copy(lc_arena_t *arena, const void *source, int64_t count, size_t size)
{
    void *copy = lc_arena_allocate_uninitialized(arena, count, size);
    if (copy && count > 0)
        memcpy(copy, source, (size_t)count * size);
    return copy;
}

char *lc_arena_copy_string(lc_arena_t *arena, const char *text, size_t length)
{
    char *copy = LC_NEW(arena, char, (int64_t)length + 1);
    if (copy)
        memcpy(copy, text, length);
    return copy;
}

/* Takes ownership of a block from malloc, and returns it. Frees it on failure. */
static void *adopt_block(lc_arena_t *arena, void *memory)
{
    if (!allocate_from_heap(arena, 0, false)) {
        free(memory);
        return nullptr;
    }
    arena->newest->adopted = memory;
    return memory;
}

void lc_arena_merge(lc_arena_t *arena, lc_arena_t *other)
{
    while (other->newest) {
        struct lc_arena_block *block = other->newest;
        other->newest = block->next;
        block->next = arena->newest;
        arena->newest = block;
    }
}

void lc_arena_release(lc_arena_t *arena)
{
    /* The arena may be stored in one of its own blocks. */
    struct lc_arena_block *block = arena->newest;
    *arena = (lc_arena_t){0};
    while (block) {
        struct lc_arena_block *next = block->next;
        free(block->adopted);
        free(block);
        block = next;
    }
}

bool lc_buffer_reserve(lc_buffer_t *buffer, size_t extra)
{
    if (buffer->bytes && extra <= buffer->capacity - buffer->size)
        return true;
    if (extra > PTRDIFF_MAX / 2 - buffer->size)
        return false;
    const size_t capacity = buffer->size + buffer->size / 2 + extra + CACHE_LINE;
    char *bytes = realloc(buffer->bytes, capacity);
    if (!bytes)
        return false;
    buffer->bytes = bytes;
    buffer->capacity = capacity;
    return true;
}

bool lc_buffer_append(lc_buffer_t *buffer, const void *bytes, size_t size)
{
    if (!lc_buffer_reserve(buffer, size))
        return false;
    if (size > 0)
        memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

void *lc_buffer_move_to_arena(lc_buffer_t *buffer, lc_arena_t *arena)
{
    void *bytes = buffer->bytes ? adopt_block(arena, buffer->bytes) : LC_NEW(arena, char, 0);
    *buffer = (lc_buffer_t){0};
    return bytes;
}

void lc_buffer_release(lc_buffer_t *buffer)
{
    free(buffer->bytes);
    *buffer = (lc_buffer_t){0};
}
