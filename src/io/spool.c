#include "io/spool.h"

#include "io/scratch.h"

static int64_t value_size(const lc_spool_t *spool)
{
    return (int64_t)lc_type_size(spool->shape.type);
}

static int64_t index_size(const lc_spool_t *spool)
{
    return spool->shape.layout == LC_SPARSE ? sizeof(int32_t) : 0;
}

/* Where a chunk has a row's ticket, an entry's value, and its index. */
static int64_t ticket_at(const lc_chunk_t *chunk, int64_t row)
{
    return chunk->offset + row * (int64_t)sizeof(lc_ticket_t);
}

static int64_t value_at(const lc_spool_t *spool, const lc_chunk_t *chunk, int64_t entry)
{
    return ticket_at(chunk, chunk->rows) + entry * value_size(spool);
}

static int64_t index_at(const lc_spool_t *spool, const lc_chunk_t *chunk, int64_t entry)
{
    return value_at(spool, chunk, chunk->entries) + entry * index_size(spool);
}

/* Chunks of svmlight text are aligned by their indices. */
static void widen(lc_spool_t *spool, const lc_dataset_t *dataset)
{
    const lc_matrix_t *matrix = &dataset->matrix;
    if (lc_spool_chunks(spool) == 0) {
        spool->shape = (lc_matrix_t){matrix->layout == LC_SPARSE ? LC_SPARSE : LC_BY_ROW,
                                     .type = matrix->type};
        spool->numbering = dataset->numbering;
    }
    const int64_t end = lc_max(spool->shape.columns + spool->numbering.base,
                               matrix->columns + dataset->numbering.base);
    spool->numbering.base = (int32_t)lc_min(spool->numbering.base, dataset->numbering.base);
    spool->shape.columns = end - spool->numbering.base;
}

static lc_status_t write_values(const lc_spool_t *spool, const lc_chunk_t *chunk,
                                const lc_view_t *view, const lc_ticket_t *tickets,
                                lc_arena_t *arena, lc_error_t **error)
{
    const int64_t tile_rows = lc_view_tile_rows(view, 1);
    const lc_tile_buffer_t *buffer = lc_tile_buffers(view, tile_rows, 1, arena);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t first = 0; first < view->rows; first += tile_rows) {
        const lc_matrix_t tile =
            lc_view_tile(view, first, lc_min(tile_rows, view->rows - first), buffer);
        const int64_t start = tickets[first].start, entries = lc_matrix_entries(&tile);
        LC_TRY(lc_scratch_write(spool->file, value_at(spool, chunk, start), tile.values,
                                entries * value_size(spool), error));
        LC_TRY(lc_scratch_write(spool->file, index_at(spool, chunk, start), tile.indices,
                                entries * index_size(spool), error));
    }
    return LC_OK;
}

static lc_status_t write_chunk(lc_spool_t *spool, const lc_dataset_t *dataset,
                               const lc_view_t *view, const int32_t *labels, lc_arena_t *arena,
                               lc_error_t **error)
{
    lc_chunk_t chunk = {spool->size, view->rows, 0, dataset->numbering.base};
    lc_ticket_t *tickets = LC_NEW(arena, lc_ticket_t, view->rows);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < view->rows; chunk.entries += tickets[i++].count) {
        const int64_t row = view->subset[i];
        const lc_matrix_t alone = lc_matrix_slice(&view->matrix, row, 1);
        tickets[i] =
            (lc_ticket_t){chunk.entries, (int32_t)lc_matrix_entries(&alone),
                          labels[dataset->labels.codes[row]], lc_dataset_weight(dataset, row)};
    }
    LC_TRY(lc_scratch_write(spool->file, chunk.offset, tickets,
                            chunk.rows * (int64_t)sizeof *tickets, error));
    LC_TRY(write_values(spool, &chunk, view, tickets, arena, error));
    spool->size = index_at(spool, &chunk, chunk.entries);
    spool->rows += chunk.rows;
    return lc_buffer_append(&spool->chunks, &chunk, sizeof chunk) ? LC_OK : LC_FAIL_MEMORY(error);
}

lc_status_t lc_spool_add(lc_spool_t *spool, const lc_dataset_t *dataset, const int64_t *order,
                         int64_t count, const int32_t *labels, lc_error_t **error)
{
    if (!spool->is_open)
        LC_TRY(lc_scratch_open(&spool->file, error));
    spool->is_open = true;
    widen(spool, dataset);
    lc_view_t view = lc_view_of(&dataset->matrix);
    view.subset = order;
    view.rows = count;
    lc_arena_t arena = {0};
    const lc_status_t status = write_chunk(spool, dataset, &view, labels, &arena, error);
    lc_arena_release(&arena);
    return status;
}

lc_status_t lc_spool_read_tickets(const lc_spool_t *spool, const lc_chunk_t *chunk, int64_t first,
                                  int64_t count, lc_ticket_t *tickets, lc_error_t **error)
{
    return lc_scratch_read(spool->file, ticket_at(chunk, first), tickets,
                           count * (int64_t)sizeof *tickets, error);
}

void lc_spool_drop(lc_spool_t *spool)
{
    spool->tickets.size = spool->values.size = spool->indices.size = 0;
}

/* Appends `size` bytes of the file to a buffer. */
static lc_status_t fetch(const lc_spool_t *spool, int64_t offset, int64_t size, lc_buffer_t *buffer,
                         lc_error_t **error)
{
    if (!lc_buffer_reserve(buffer, (size_t)size))
        return LC_FAIL_MEMORY(error);
    LC_TRY(lc_scratch_read(spool->file, offset, buffer->bytes + buffer->size, size, error));
    buffer->size += (size_t)size;
    return LC_OK;
}

lc_status_t lc_spool_take(lc_spool_t *spool, const lc_chunk_t *chunk, int64_t first, int64_t count,
                          lc_error_t **error)
{
    if (count == 0)
        return LC_OK;
    LC_TRY(fetch(spool, ticket_at(chunk, first), count * (int64_t)sizeof(lc_ticket_t),
                 &spool->tickets, error));
    const lc_ticket_t *end = (const lc_ticket_t *)(spool->tickets.bytes + spool->tickets.size);
    const int64_t start = end[-count].start, entries = end[-1].start + end[-1].count - start;
    LC_TRY(fetch(spool, value_at(spool, chunk, start), entries * value_size(spool), &spool->values,
                 error));
    LC_TRY(fetch(spool, index_at(spool, chunk, start), entries * index_size(spool), &spool->indices,
                 error));
    int32_t *indices = (int32_t *)(spool->indices.bytes + spool->indices.size);
    for (int64_t i = -entries; chunk->base > spool->numbering.base && i < 0; i++)
        indices[i]++;
    return LC_OK;
}

lc_status_t lc_spool_show(lc_spool_t *spool, lc_matrix_t *matrix, const lc_ticket_t **tickets,
                          lc_error_t **error)
{
    const int64_t rows = (int64_t)(spool->tickets.size / sizeof(lc_ticket_t));
    *tickets = (const lc_ticket_t *)spool->tickets.bytes;
    *matrix = lc_dense_matrix(rows, spool->shape.columns, spool->values.bytes, spool->shape.type);
    if (spool->shape.layout != LC_SPARSE)
        return LC_OK;
    if (!lc_buffer_reserve(&spool->starts, (size_t)(rows + 1) * sizeof(int64_t)))
        return LC_FAIL_MEMORY(error);
    int64_t *starts = (int64_t *)spool->starts.bytes;
    *matrix = lc_sparse_matrix(rows, matrix->columns, matrix->values,
                               (const int32_t *)spool->indices.bytes, starts);
    matrix->longest_row = starts[0] = 0;
    for (int64_t i = 0; i < rows; i++) {
        starts[i + 1] = starts[i] + (*tickets)[i].count;
        matrix->longest_row = lc_max(matrix->longest_row, (*tickets)[i].count);
    }
    return LC_OK;
}

void lc_spool_release(lc_spool_t *spool)
{
    if (spool->is_open)
        lc_file_close(spool->file);
    lc_buffer_t *const buffers[] = {&spool->chunks, &spool->tickets, &spool->values,
                                    &spool->indices, &spool->starts};
    for (int i = 0; i < LC_COUNT(buffers); i++)
        lc_buffer_release(buffers[i]);
}
