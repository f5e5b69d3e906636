/* Little-endian values in tagged sections. One description of a format serves to measure it, write
 * it and read it, so the three cannot disagree.
 *
 * While reading, a failure is sticky and makes every later value zero. An array is allocated only
 * after its bytes are known to be there. While writing, nothing is stored through any argument. */
#pragma once

#include "runtime/arena.h"

typedef struct lc_archive {
    const unsigned char *source; /* set to read */
    unsigned char *target;       /* set to write; with neither, `position` only counts */
    size_t position, end;
    lc_arena_t *arena; /* for what is read */
    bool failed;
} lc_archive_t;

/* Fails a reader unless `condition` holds. Returns whether it is still good. */
bool lc_archive_require(lc_archive_t *archive, bool condition);

/* Each returns the value: the one given, or when reading the one found. An integer must be from
 * `low` to `high`, and after a failure is `low`. */
int64_t lc_archive_integer(lc_archive_t *archive, int64_t value, int64_t low, int64_t high);
double lc_archive_real(lc_archive_t *archive, double value);
const char *lc_archive_text(lc_archive_t *archive, const char *text);

/* `count` elements of 4 or 8 bytes; the count itself is not stored. nullptr after a failure. */
void *lc_archive_array(lc_archive_t *archive, const void *values, int64_t count, size_t size);

/* The most elements of `size` bytes that could still follow. */
int64_t lc_archive_room(const lc_archive_t *archive, size_t size);

/* A section is a tag of four letters, its length, and its contents. */
size_t lc_archive_open_section(lc_archive_t *archive, const char tag[4]);
void lc_archive_close_section(lc_archive_t *archive, size_t opened);
bool lc_archive_next_is(const lc_archive_t *archive, const char tag[4]);
