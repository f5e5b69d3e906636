/* Tables: CSV and its relatives. */
#include "io/table/table.h"

lc_source_t *lc_table_source(const lc_table_t *table, lc_role_t role)
{
    for (int32_t j = 0; j < table->count; j++)
        if (table->sources[j].role == role)
            return &table->sources[j];
    return nullptr;
}

static lc_status_t open_table(lc_table_t *table, lc_feed_t *feed, lc_error_t **error)
{
    *table = (lc_table_t){feed, &feed->input, feed->params, .known = feed->params->schema};
    LC_TRY(lc_table_set_notation(table, error));
    LC_TRY(lc_table_find_layout(table, error));
    LC_TRY(lc_table_assign_roles(table, error));
    LC_TRY(lc_arena_check(&table->arena, error));
    LC_SWAP(lc_arena_t, table->arena, table->layout);
    return LC_OK;
}

static void clear_batch(lc_table_t *table)
{
    for (int32_t j = 0; j < table->count; j++) {
        lc_source_t *source = &table->sources[j];
        lc_string_table_release(&source->texts);
        lc_buffer_release(&source->counts);
        source->missing = 0;
        source->has_zero_padded_labels = false;
        source->as_text = lc_role_starts_as_text(source->role);
    }
    table->rows = 0;
    lc_buffer_release(&table->cells);
    lc_buffer_release(&table->lines);
    lc_arena_release(&table->arena);
}

static lc_status_t next(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error)
{
    lc_table_t *table = feed->state;
    if (feed->started)
        clear_batch(table);
    else
        LC_TRY(open_table(table, feed, error));
    table->dataset = batch;
    const int64_t row_bytes = table->slots * (int64_t)(sizeof(double) + sizeof(int32_t));
    quota.rows = lc_quota_rows(quota, row_bytes);
    LC_TRY(lc_table_read_rows(table, quota, error));
    if (!table->known && !feed->ended)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "a table can be read in batches only with a model's columns and categories; "
                       "train a model on a random sample of its rows, and continue that one");
    LC_TRY(lc_table_settle_types(table, error));
    LC_TRY(lc_table_check_marks(table, error));
    if (table->known)
        batch->schema = lc_schema_share(table->params->schema);
    else
        LC_TRY(lc_table_learn_schema(table, error));
    LC_TRY(lc_table_encode(table, error));
    return lc_arena_check(&table->arena, error);
}

static void release(void *state)
{
    lc_table_t *table = state;
    clear_batch(table);
    lc_string_table_release(&table->missing_words);
    lc_buffer_release(&table->missing_numbers);
    lc_arena_release(&table->layout);
}

const lc_parser_t lc_table_parser = {sizeof(lc_table_t), next, release};
