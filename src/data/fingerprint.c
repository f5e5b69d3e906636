#include "data/fingerprint.h"

#include <zlib.h>

uint32_t lc_hash_text(uint32_t seed, const char *text)
{
    return (uint32_t)crc32_z(seed, (const Bytef *)text, strlen(text) + 1);
}

/* One step of a multiplicative hash. A zero leaves it unchanged, as a sparse row omits zeros. */
static uint64_t mix_real(uint64_t hash, double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t product = (hash ^ bits) * 0x9e3779b97f4a7c15U;
    return value == 0 ? hash : product ^ product >> 32;
}

static uint64_t hash_label(const lc_labels_t *labels, int64_t row)
{
    const int32_t width = lc_labels_width(labels);
    if (width == 0 && labels->codes)
        return lc_hash_text(0, labels->classes.names[labels->codes[row]]);
    uint64_t hash = 1;
    for (int32_t k = 0; k < width; k++)
        hash = mix_real(hash, lc_labels_target(labels, row, k));
    return hash;
}

static uint32_t hash_tile(const lc_dataset_t *dataset, const lc_matrix_t *tile, int64_t first_row)
{
    uint32_t sum = 0;
    for (int64_t i = 0; i < tile->rows; i++) {
        const lc_row_t row = lc_tile_row(tile, i);
        uint64_t hash = mix_real(hash_label(&dataset->labels, first_row + i),
                                 lc_dataset_weight(dataset, first_row + i));
        for (int64_t j = 0; j < row.count; j++)
            hash = mix_real(hash, lc_real_at(row.values, tile->type, j));
        sum += (uint32_t)hash;
    }
    return sum;
}

lc_status_t lc_dataset_compute_fingerprint(const lc_dataset_t *dataset, uint32_t *fingerprint,
                                           lc_error_t **error)
{
    *fingerprint = 0;
    if (dataset->matrix.rows == 0)
        return LC_OK;
    LC_TRY(lc_mapping_check(&dataset->mapping, error));
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    const lc_view_t view = lc_view_of(&dataset->matrix);
    const int64_t tile_row_count = lc_view_tile_rows(&view, 1);
    const lc_tile_buffer_t *buffer = lc_tile_buffers(&view, tile_row_count, 1, &arena);
    LC_TRY(lc_arena_check(&arena, error));
    for (int64_t first = 0; first < view.rows; first += tile_row_count) {
        const lc_matrix_t tile =
            lc_view_tile(&view, first, lc_min(tile_row_count, view.rows - first), buffer);
        *fingerprint += hash_tile(dataset, &tile, first);
    }
    return LC_OK;
}
