#include "io/archive.h"

enum { TAG_SIZE = 4 };

static void copy_little_endian(void *to, const void *from, int64_t count, size_t size)
{
    const size_t bytes = (size_t)count * size,
                 flip = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? size - 1 : 0;
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)to)[i] = ((const unsigned char *)from)[i ^ flip];
}

bool lc_archive_require(lc_archive_t *archive, bool condition)
{
    archive->failed |= archive->source && (!condition || archive->arena->failed);
    return !archive->failed;
}

int64_t lc_archive_room(const lc_archive_t *archive, size_t size)
{
    return archive->source ? (int64_t)((archive->end - archive->position) / size) : INT64_MAX;
}

static bool has_room(lc_archive_t *archive, int64_t count, size_t size)
{
    return lc_archive_require(archive, count >= 0 && count <= lc_archive_room(archive, size));
}

static void put(lc_archive_t *archive, const void *values, int64_t count, size_t size)
{
    if (archive->target)
        copy_little_endian(archive->target + archive->position, values, count, size);
    archive->position += (size_t)count * size;
}

static void transfer(lc_archive_t *archive, void *values, int64_t count, size_t size)
{
    if (!archive->source) {
        put(archive, values, count, size);
    } else if (has_room(archive, count, size)) {
        copy_little_endian(values, archive->source + archive->position, count, size);
        archive->position += (size_t)count * size;
    }
}

int64_t lc_archive_integer(lc_archive_t *archive, int64_t value, int64_t low, int64_t high)
{
    transfer(archive, &value, 1, sizeof value);
    return lc_archive_require(archive, value >= low && value <= high) ? value : low;
}

double lc_archive_real(lc_archive_t *archive, double value)
{
    transfer(archive, &value, 1, sizeof value);
    return archive->failed ? 0 : value;
}

void *lc_archive_array(lc_archive_t *archive, const void *values, int64_t count, size_t size)
{
    if (!archive->source) {
        put(archive, values, count, size);
        return (void *)values;
    }
    if (!has_room(archive, count, size))
        return nullptr;
    /* One more element terminates a string. */
    void *read = lc_arena_allocate(archive->arena, count + 1, size);
    if (lc_archive_require(archive, read))
        transfer(archive, read, count, size);
    return read;
}

const char *lc_archive_text(lc_archive_t *archive, const char *text)
{
    const int64_t length =
        lc_archive_integer(archive, archive->source ? 0 : (int64_t)strlen(text), 0, INT64_MAX);
    text = lc_archive_array(archive, text, length, 1);
    return text && lc_archive_require(archive, (int64_t)strlen(text) == length) ? text : "";
}

bool lc_archive_next_is(const lc_archive_t *archive, const char tag[4])
{
    return archive->source && lc_archive_room(archive, 1) >= TAG_SIZE &&
           memcmp(archive->source + archive->position, tag, TAG_SIZE) == 0;
}

/* Returns where the contents start, or when reading where they must end. */
size_t lc_archive_open_section(lc_archive_t *archive, const char tag[4])
{
    if (lc_archive_require(archive, lc_archive_next_is(archive, tag)))
        put(archive, tag, TAG_SIZE, 1);
    const int64_t length = lc_archive_integer(archive, 0, 0, lc_archive_room(archive, 1));
    return archive->position + (size_t)length;
}

void lc_archive_close_section(lc_archive_t *archive, size_t opened)
{
    lc_archive_require(archive, archive->position == opened);
    const uint64_t length = archive->position - opened;
    if (archive->target)
        copy_little_endian(archive->target + opened - sizeof length, &length, 1, sizeof length);
}
