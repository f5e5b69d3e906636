#include "runtime/string_table.h"

#include "runtime/random.h"

#include <stdlib.h>

typedef struct entry {
    uint64_t hash;
    size_t offset;
    size_t length;
} entry_t;

static const entry_t *get_entry(const lc_string_table_t *table, int32_t id)
{
    return (const entry_t *)table->entries.bytes + id;
}

static uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = length, word = 0;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = lc_mix(hash ^ word);
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)bytes[length - 1];
    return lc_mix(hash ^ word);
}

/* Returns the slot that contains `key`, or else the empty slot at which to insert it. */
static int32_t *find_slot(const lc_string_table_t *table, const void *key, size_t length,
                          uint64_t hash)
{
    for (uint64_t probe = hash;; probe++) {
        int32_t *slot = &table->slots[probe & (uint64_t)(table->slot_count - 1)];
        if (*slot == 0)
            return slot;
        const entry_t *entry = get_entry(table, *slot - 1);
        if (entry->hash == hash && entry->length == length &&
            memcmp(table->keys.bytes + entry->offset, key, length) == 0)
            return slot;
    }
}

static bool grow_slots(lc_string_table_t *table)
{
    const int64_t slot_count = lc_max(64, 2 * table->slot_count);
    int32_t *slots = slot_count <= INT32_MAX ? calloc((size_t)slot_count, sizeof *slots) : nullptr;
    if (!slots)
        return false;
    free(table->slots);
    table->slots = slots;
    table->slot_count = slot_count;
    for (int32_t id = 0; id < table->count; id++) {
        const entry_t *entry = get_entry(table, id);
        *find_slot(table, lc_string_table_get(table, id), entry->length, entry->hash) = id + 1;
    }
    return true;
}

int32_t lc_string_table_add(lc_string_table_t *table, const void *key, size_t length)
{
    if (table->count >= table->slot_count / 2 && !grow_slots(table))
        return -1;
    const entry_t entry = {hash_bytes(key, length), table->keys.size, length};
    int32_t *slot = find_slot(table, key, length, entry.hash);
    if (*slot == 0) {
        if (!lc_buffer_append(&table->keys, key, length) ||
            !lc_buffer_append(&table->keys, "", 1) ||
            !lc_buffer_append(&table->entries, &entry, sizeof entry))
            return -1;
        *slot = ++table->count;
    }
    return *slot - 1;
}

int32_t lc_string_table_find(const lc_string_table_t *table, const void *key, size_t length)
{
    return table->count ? *find_slot(table, key, length, hash_bytes(key, length)) - 1 : -1;
}

const char *lc_string_table_get(const lc_string_table_t *table, int32_t id)
{
    return table->keys.bytes + get_entry(table, id)->offset;
}

void lc_string_table_release(lc_string_table_t *table)
{
    lc_buffer_release(&table->keys);
    lc_buffer_release(&table->entries);
    free(table->slots);
    *table = (lc_string_table_t){0};
}
