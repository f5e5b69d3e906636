/* Interns byte strings, with ids in insertion order. A zero-initialised table is valid and empty.
 */
#pragma once

#include "runtime/arena.h"

typedef struct lc_string_table {
    lc_buffer_t keys;    /* each followed by a zero byte */
    lc_buffer_t entries; /* the hash, offset and length of each key, by id */
    int32_t *slots;      /* open addressing: a key's id plus 1, or 0 if empty */
    int64_t slot_count;
    int32_t count;
} lc_string_table_t;

/* Returns the id of `key`, inserting it if necessary; or -1 if allocation fails. */
int32_t lc_string_table_add(lc_string_table_t *table, const void *key, size_t length);

/* Returns the id of `key`, or -1 if it is absent. */
int32_t lc_string_table_find(const lc_string_table_t *table, const void *key, size_t length);

/* Returns a null-terminated key. The next insertion invalidates the pointer. */
const char *lc_string_table_get(const lc_string_table_t *table, int32_t id);

/* Like lc_string_table_get, but returns nullptr if `id` is out of range. */
static inline const char *lc_string_table_get_or_null(const lc_string_table_t *table, int64_t id)
{
    return id >= 0 && id < table->count ? lc_string_table_get(table, (int32_t)id) : nullptr;
}

void lc_string_table_release(lc_string_table_t *table);
