/* Labelled rows in a scratch file, from which batches are put together.
 *
 * Rows are added a chunk at a time, each in an order of the caller's. If that is random, a run of
 * rows from every chunk makes a stratified sample of the whole, in few reads. */
#pragma once

#include "data/dataset.h"

/* What the file has for a row, beside its values. */
typedef struct lc_ticket {
    int64_t start; /* among its chunk's values */
    int32_t count, label;
    double weight;
} lc_ticket_t;

/* In the file: its tickets, then its values, and then any indices. */
typedef struct lc_chunk {
    int64_t offset, rows, entries;
    int32_t base;
} lc_chunk_t;

/* A zeroed one is empty. */
typedef struct lc_spool {
    int file;
    bool is_open;
    int64_t size, rows;
    lc_buffer_t chunks;

    /* Of all chunks together. The matrix has only a layout, a type and the columns. */
    lc_matrix_t shape;
    lc_numbering_t numbering;

    /* The rows that have been taken. */
    lc_buffer_t tickets, values, indices, starts;
} lc_spool_t;

/* Adds the listed rows of a dataset as a chunk. `labels` renumbers its classes. */
lc_status_t lc_spool_add(lc_spool_t *spool, const lc_dataset_t *dataset, const int64_t *order,
                         int64_t count, const int32_t *labels, lc_error_t **error);

static inline int64_t lc_spool_chunks(const lc_spool_t *spool)
{
    return (int64_t)(spool->chunks.size / sizeof(lc_chunk_t));
}

static inline const lc_chunk_t *lc_spool_chunk(const lc_spool_t *spool, int64_t index)
{
    return (const lc_chunk_t *)spool->chunks.bytes + index;
}

lc_status_t lc_spool_read_tickets(const lc_spool_t *spool, const lc_chunk_t *chunk, int64_t first,
                                  int64_t count, lc_ticket_t *tickets, lc_error_t **error);

/* Once all chunks are in: drops the rows that were taken; takes some more; and shows them all,
 * until the next of these calls. */
void lc_spool_drop(lc_spool_t *spool);
lc_status_t lc_spool_take(lc_spool_t *spool, const lc_chunk_t *chunk, int64_t first, int64_t count,
                          lc_error_t **error);
lc_status_t lc_spool_show(lc_spool_t *spool, lc_matrix_t *matrix, const lc_ticket_t **tickets,
                          lc_error_t **error);

void lc_spool_release(lc_spool_t *spool);
