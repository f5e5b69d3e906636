#include "meta/batch_store.h"

#include "fit/training_set.h"

enum { HEADERS_PER_READ = 1024 };

/* Numbers the chunk's classes among those of all chunks. */
static lc_status_t register_classes(lc_batch_store_t *store, const lc_classes_t *classes,
                                    int32_t *labels, lc_error_t **error)
{
    if (store->names.count > 0 && store->has_integers != (classes->integers != nullptr))
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the labels are all numbers in one part of the data but not in another, as "
                       "in '%.80s' and '%.80s'; write them all as numbers or all as words",
                       lc_string_table_get(&store->names, 0), classes->names[classes->count - 1]);
    store->has_integers = classes->integers != nullptr;
    for (int32_t k = 0; k < classes->count; k++) {
        const int32_t known = store->names.count;
        labels[k] =
            lc_string_table_add(&store->names, classes->names[k], strlen(classes->names[k]));
        if (labels[k] < 0 ||
            (labels[k] == known &&
             !lc_buffer_append(&store->totals, &(lc_class_totals_t){0}, sizeof(lc_class_totals_t))))
            return LC_FAIL_MEMORY(error);
    }
    return LC_OK;
}

static lc_status_t append_chunk(lc_batch_store_t *store, const lc_dataset_t *chunk,
                                lc_arena_t *arena, lc_error_t **error)
{
    int32_t *labels = LC_NEW(arena, int32_t, chunk->labels.classes.count);
    int64_t *order = LC_NEW(arena, int64_t, chunk->matrix.rows), count = 0;
    LC_TRY(lc_arena_check(arena, error));
    LC_TRY(register_classes(store, &chunk->labels.classes, labels, error));
    LC_TRY(lc_check_class_count(store->names.count, INT64_MAX, error));
    for (int64_t row = 0; row < chunk->matrix.rows; row++) {
        const double weight = lc_dataset_weight(chunk, row);
        lc_class_totals_t *class_totals =
            lc_batch_store_get_totals(store, labels[chunk->labels.codes[row]]);
        *class_totals =
            (lc_class_totals_t){class_totals->rows + (weight > 0), class_totals->weight + weight};
        order[count] = row;
        count += weight > 0;
    }
    if (store->shuffles)
        lc_random_shuffle(&store->random, order, count);
    return lc_spool_add(&store->spool, chunk, order, count, labels, error);
}

lc_status_t lc_batch_store_add(lc_batch_store_t *store, const lc_dataset_t *chunk,
                               lc_error_t **error)
{
    /* A table may have a stretch of rows with no label. */
    if (chunk->matrix.rows == 0 ||
        (chunk->schema && !chunk->labels.codes && !chunk->labels.targets))
        return LC_OK;
    if (!chunk->labels.codes)
        return lc_dataset_require_classes(chunk, error);
    if (!store->batch.schema)
        store->batch.schema = lc_schema_share(chunk->schema);
    lc_arena_t arena = {0};
    const lc_status_t status = append_chunk(store, chunk, &arena, error);
    lc_arena_release(&arena);
    return status;
}

lc_status_t lc_batch_store_finish(lc_batch_store_t *store, lc_error_t **error)
{
    const int32_t count = store->names.count;
    if (store->spool.rows == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "no row has both a label and a positive weight");
    LC_TRY(lc_check_class_count(count, store->spool.rows, error));
    int32_t *codes = LC_NEW(&store->batch.arena, int32_t, count);
    LC_TRY(lc_arena_check(&store->batch.arena, error));
    for (int32_t k = 0; k < count; k++)
        codes[k] = k;
    const lc_label_reader_t label_reader = {store->names,
                                            {(char *)codes, (size_t)count * sizeof *codes, 0}};
    LC_TRY(store->has_integers
               ? lc_label_reader_finish(&label_reader, &store->batch.labels, error)
               : lc_label_reader_finish_as_text(&label_reader, &store->batch.labels, error));
    store->class_indices = store->batch.labels.codes;
    store->batch.numbering = store->spool.numbering;
    return LC_OK;
}

/* Makes the batch of the rows that have been taken from the spool. */
static lc_status_t build_batch(lc_batch_store_t *store, lc_error_t **error)
{
    lc_dataset_t *batch = &store->batch;
    const lc_ticket_t *headers = nullptr;
    LC_TRY(lc_spool_show(&store->spool, &batch->matrix, &headers, error));
    const int64_t rows = batch->matrix.rows;
    if (!lc_buffer_reserve(&store->codes, (size_t)rows * sizeof(int32_t)) ||
        !lc_buffer_reserve(&store->weights, (size_t)rows * sizeof(double)))
        return LC_FAIL_MEMORY(error);
    batch->labels.codes = (int32_t *)store->codes.bytes;
    batch->weights = (double *)store->weights.bytes;
    for (int64_t i = 0; i < rows; i++) {
        batch->labels.codes[i] = store->class_indices[headers[i].label];
        batch->weights[i] = headers[i].weight;
    }
    return LC_OK;
}

/* Takes each class's rows at even intervals, from its first on. `sampling_counters` starts as
 * zeros. */
static lc_status_t sample_chunk(lc_batch_store_t *store, const lc_chunk_t *chunk,
                                int64_t rows_per_class, int64_t *sampling_counters,
                                lc_error_t **error)
{
    lc_ticket_t headers[HEADERS_PER_READ];
    for (int64_t first = 0; first < chunk->rows; first += HEADERS_PER_READ) {
        const int64_t count = lc_min(HEADERS_PER_READ, chunk->rows - first);
        LC_TRY(lc_spool_read_tickets(&store->spool, chunk, first, count, headers, error));
        for (int64_t i = 0; i < count; i++) {
            const int64_t rows = lc_batch_store_get_totals(store, headers[i].label)->rows;
            int64_t *counter = &sampling_counters[headers[i].label];
            if (*counter <= 0) {
                LC_TRY(lc_spool_take(&store->spool, chunk, first + i, 1, error));
                *counter += rows;
            }
            *counter -= lc_min(rows_per_class, rows);
        }
    }
    return LC_OK;
}

lc_status_t lc_batch_store_load_sample(lc_batch_store_t *store, int64_t rows, lc_error_t **error)
{
    int64_t *sampling_counters = LC_NEW(&store->batch.arena, int64_t, store->names.count);
    LC_TRY(lc_arena_check(&store->batch.arena, error));
    lc_spool_drop(&store->spool);
    for (int64_t c = 0; c < lc_spool_chunks(&store->spool); c++)
        LC_TRY(sample_chunk(store, lc_spool_chunk(&store->spool, c),
                            lc_divide_up(rows, store->names.count), sampling_counters, error));
    return build_batch(store, error);
}

int64_t lc_batch_store_count_batches(const lc_batch_store_t *store, int64_t min_count)
{
    return store->shuffles ? min_count : lc_round_up(min_count, lc_spool_chunks(&store->spool));
}

static lc_status_t read_partition(lc_spool_t *spool, int64_t index, int64_t part, int64_t parts,
                                  lc_error_t **error)
{
    const lc_chunk_t *chunk = lc_spool_chunk(spool, index);
    const int64_t first = lc_get_partition_offset(chunk->rows, parts, part);
    return lc_spool_take(spool, chunk, first,
                         lc_get_partition_offset(chunk->rows, parts, part + 1) - first, error);
}

/* Each chunk is cut into a part for every batch, and in each epoch starts from another. */
lc_status_t lc_batch_store_load_batch(lc_batch_store_t *store, int64_t epoch, int64_t index,
                                      int64_t batches, lc_error_t **error)
{
    lc_spool_t *spool = &store->spool;
    const int64_t chunks = lc_spool_chunks(spool), parts = batches / chunks;
    lc_random_t rotation = lc_random_stream(store->random.state, (uint64_t)epoch);
    lc_spool_drop(spool);
    if (!store->shuffles)
        LC_TRY(read_partition(spool, index / parts, index % parts, parts, error));
    for (int64_t c = 0; store->shuffles && c < chunks; c++)
        LC_TRY(read_partition(spool, c, (index + lc_random_below(&rotation, batches)) % batches,
                              batches, error));
    return build_batch(store, error);
}

void lc_batch_store_deinit(lc_batch_store_t *store)
{
    lc_spool_release(&store->spool);
    lc_string_table_release(&store->names);
    lc_buffer_release(&store->totals);
    lc_buffer_release(&store->codes);
    lc_buffer_release(&store->weights);
    lc_schema_release(store->batch.schema);
    lc_arena_release(&store->batch.labels.arena);
    lc_arena_release(&store->batch.arena);
}
