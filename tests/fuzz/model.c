/* The model loader. An input is a model file; its checksum is made right here, or no mutation
 * would get past it. */
#include "fuzz.h"

#include <zlib.h>

enum { CHECKSUM_SIZE = 8, HEAD_SIZE = 16, TAG_SIZE = 4, SECTION_HEAD_SIZE = 12, MOST_SECTIONS = 8 };

/* Where a file's section number `index` starts, or else its last. */
static size_t section_start(const uint8_t *bytes, size_t size, unsigned index)
{
    size_t start = size < HEAD_SIZE ? size : HEAD_SIZE;
    for (; index > 0 && size - start >= SECTION_HEAD_SIZE; index--) {
        uint64_t length = 0;
        memcpy(&length, bytes + start + TAG_SIZE, sizeof length);
        if (length > size - start - SECTION_HEAD_SIZE)
            break;
        start += SECTION_HEAD_SIZE + length;
    }
    return start;
}

/* One model's first sections and another's last: each is well formed, but they need not agree. */
size_t LLVMFuzzerCustomCrossOver(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size,
                                 uint8_t *out, size_t room, unsigned seed)
{
    const size_t head = section_start(a, a_size, seed % MOST_SECTIONS),
                 tail = b_size - section_start(b, b_size, seed / MOST_SECTIONS % MOST_SECTIONS);
    if (head + tail > room)
        return 0;
    memcpy(mempcpy(out, a, head), b + b_size - tail, tail);
    return head + tail;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size < CHECKSUM_SIZE)
        return 0;
    uint8_t *repaired = memcpy(malloc(size), bytes, size);
    const uint64_t sum = crc32_z(0, bytes, size - CHECKSUM_SIZE);
    for (size_t i = 0; i < CHECKSUM_SIZE; i++)
        repaired[size - CHECKSUM_SIZE + i] = (uint8_t)(sum >> (8 * i));
    lc_model_t *model = nullptr;
    lc_error_t *error = nullptr;
    const lc_status_t status = lc_model_from_bytes(repaired, (int64_t)size, &model, &error);
    free(repaired);
    REQUIRE(status == (model ? LC_OK : LC_ERROR_FORMAT));
    use_model(model);
    lc_model_free(model);
    lc_error_free(error);
    return 0;
}
