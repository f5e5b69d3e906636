#include "io/read.h"

#include "runtime/text.h"

#define TABLE_OPTIONS                                                                              \
    LC_OPTION_LABEL, LC_OPTION_IGNORE, LC_OPTION_NUMBERS, LC_OPTION_CATEGORIES, LC_OPTION_WEIGHTS, \
        LC_OPTION_GROUPS, LC_OPTION_MISSING, LC_OPTION_HEADER, LC_OPTION_SEPARATOR,                \
        LC_OPTION_DECIMAL

static const lc_option_id_t table_options[] = {TABLE_OPTIONS};

typedef enum format { ARRAY, SVMLIGHT, TABLE, SEQUENCES } format_t;

static const lc_parser_t *const parsers[] = {&lc_npy_parser, &lc_svmlight_parser, &lc_table_parser,
                                             &lc_sequence_parser};

lc_params_t lc_reader_params(void)
{
    static const lc_option_id_t options[] = {
        LC_OPTION_LABELS, LC_OPTION_INDEX_BASE, LC_OPTION_FORMAT,
        LC_OPTION_FIELDS, LC_OPTION_ENCODING,   TABLE_OPTIONS,
        LC_OPTION_MMAP,   LC_OPTION_THREADS,    LC_OPTION_END};
    return (lc_params_t){.kind_name = "reading", .options = options};
}

lc_status_t lc_reader_match(lc_params_t *params, const lc_attributes_t *attributes,
                            lc_schema_t *schema, lc_error_t **error)
{
    params->schema = lc_schema_share(schema);
    if (attributes->names.count == 0)
        return LC_OK;
    if (attributes->conllu_label_field > 0) {
        char label[LC_NUMBER_SIZE];
        lc_format(label, sizeof label, "%d", attributes->conllu_label_field);
        LC_TRY(lc_params_assign(params, "label", label, error));
    }
    char fields[LC_NUMBER_SIZE];
    lc_format(fields, sizeof fields, "%d", attributes->fields);
    LC_TRY(lc_params_assign(params, "fields", attributes->fields ? fields : "auto", error));
    return lc_params_assign(params, "format", attributes->fields ? "conll" : "crfsuite", error);
}

static bool expects_table(const lc_params_t *params)
{
    bool expected = params->schema != nullptr;
    for (int i = 0; i < LC_COUNT(table_options); i++)
        expected = expected || !lc_params_is(params, table_options[i],
                                             lc_option(table_options[i])->default_value);
    return expected;
}

/* Text with neither pairs nor separators is a table only if one is expected. */
static lc_status_t tell_text(lc_input_t *input, const lc_params_t *params, format_t *format,
                             lc_error_t **error)
{
    lc_input_t head;
    const lc_status_t status = lc_input_copy_head(input, &head, error);
    const char *text = head.buffer.bytes;
    if (status == LC_OK && !params->schema && lc_has_conllu_sentences(text))
        *format = SEQUENCES;
    else if (status == LC_OK)
        *format = !lc_has_pairs(text) && (expects_table(params) || lc_guess_separator(text))
                      ? TABLE
                      : SVMLIGHT;
    lc_input_close(&head);
    return status;
}

static lc_status_t choose_format(lc_input_t *input, const lc_params_t *params, format_t *format,
                                 lc_error_t **error)
{
    const bool automatic = lc_params_is(params, LC_OPTION_FORMAT, "auto");
    if (lc_is_npy(input)) {
        *format = ARRAY;
        return automatic ? LC_OK
                         : LC_FAIL(error, LC_ERROR_FORMAT, "this is a NumPy array, not %s",
                                   lc_params_text(params, LC_OPTION_FORMAT));
    }
    LC_TRY(lc_input_decode(input, lc_params_text(params, LC_OPTION_ENCODING), error));
    if (automatic)
        return tell_text(input, params, format, error);
    if (lc_params_is(params, LC_OPTION_FORMAT, "table"))
        *format = TABLE;
    else if (lc_params_is(params, LC_OPTION_FORMAT, "svmlight") ||
             (lc_params_is(params, LC_OPTION_FORMAT, "sequences") &&
              (lc_input_contains(input, " qid:") || lc_input_contains(input, "\tqid:"))))
        *format = SVMLIGHT;
    else
        *format = SEQUENCES;
    return LC_OK;
}

static lc_status_t check_options(const lc_params_t *params, format_t format, lc_error_t **error)
{
    for (int i = 0; i < LC_COUNT(table_options); i++)
        LC_TRY(lc_params_check_applicable(
            params, table_options[i],
            format == TABLE ||
                (table_options[i] == LC_OPTION_LABEL &&
                 (format == SEQUENCES || lc_params_is(params, LC_OPTION_LABEL, "none"))),
            "to a table; format=table reads the file as one", error));
    LC_TRY(
        lc_params_check_applicable(params, LC_OPTION_ENCODING, format != ARRAY, "to text", error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_INDEX_BASE, format == SVMLIGHT,
                                      "to svmlight text", error));
    return lc_params_check_applicable(params, LC_OPTION_FIELDS, format == SEQUENCES,
                                      "to CoNLL columns", error);
}

static lc_status_t open_data(lc_feed_t *feed, lc_error_t **error)
{
    LC_TRY(lc_input_open(&feed->input, feed->path, error));
    if (lc_input_begins_with(&feed->input, "PK\3\4", 4))
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "this is a zip archive, such as .npz or .xlsx; give one data file");
    format_t format = SVMLIGHT;
    LC_TRY(choose_format(&feed->input, feed->params, &format, error));
    feed->parser = parsers[format];
    return check_options(feed->params, format, error);
}

static lc_status_t parse(lc_reader_t *reader, lc_feed_t *feed, lc_quota_t quota,
                         lc_dataset_t *batch, lc_error_t **error)
{
    if (!feed->state)
        feed->state = lc_arena_allocate(&reader->arena, 1, feed->parser->state_size);
    LC_TRY(lc_arena_check(&reader->arena, error));
    LC_TRY(feed->parser->next(feed, quota, batch, error));
    feed->rows += batch->matrix.rows;
    feed->started = true;
    return LC_OK;
}

/* The last batch takes all the labels that are left, so that a surplus shows. */
static lc_status_t read_labels(lc_reader_t *reader, lc_dataset_t *batch, lc_error_t **error)
{
    lc_feed_t *feed = &reader->labels;
    const lc_feed_t *data = &reader->data;
    if (!feed->parser) {
        LC_TRY(lc_input_open(&feed->input, feed->path, error));
        feed->parser = lc_is_npy(&feed->input) ? &lc_npy_label_parser : &lc_text_label_parser;
    }
    lc_dataset_t part = {0};
    const lc_quota_t quota = {data->ended ? INT64_MAX : batch->matrix.rows, INT64_MAX};
    const lc_status_t status = parse(reader, feed, quota, &part, error);
    lc_arena_release(&batch->labels.arena);
    batch->labels = part.labels;
    if (status != LC_OK || feed->rows == data->rows)
        return status;
    return LC_FAIL(error, LC_ERROR_DATA, "there are %" PRId64 " labels for %s%" PRId64 " rows%s",
                   feed->rows, data->ended ? "" : "at least ", data->rows,
                   feed->rows == data->rows + 1 ? "; is the first a header?" : "");
}

lc_status_t lc_reader_begin(lc_reader_t *reader, const char *path, const lc_params_t *params,
                            lc_error_t **error)
{
    *reader = (lc_reader_t){.data.params = &reader->params, .labels.params = &reader->params};
    LC_TRY(lc_params_copy(&reader->params, params, error));
    reader->params.schema = lc_schema_share(params->schema);
    reader->params.by_position = params->by_position;
    reader->data.path = lc_arena_copy_string(&reader->arena, path, strlen(path));
    reader->labels.path = lc_params_text(&reader->params, LC_OPTION_LABELS);
    LC_TRY(lc_arena_check(&reader->arena, error));
    return lc_error_add_context(open_data(&reader->data, error), error, lc_input_name(path));
}

static void close_feed(lc_feed_t *feed)
{
    if (feed->state && feed->parser->release)
        feed->parser->release(feed->state);
    lc_input_close(&feed->input);
    lc_string_table_release(&feed->notes);
}

void lc_reader_end(lc_reader_t *reader)
{
    close_feed(&reader->data);
    close_feed(&reader->labels);
    lc_schema_release(reader->params.schema);
    lc_params_release(&reader->params);
    lc_arena_release(&reader->arena);
}

static lc_status_t fill_batch(lc_reader_t *reader, lc_quota_t quota, lc_dataset_t *batch,
                              lc_error_t **error)
{
    LC_TRY(lc_error_add_context(parse(reader, &reader->data, quota, batch, error), error,
                                lc_input_name(reader->data.path)));
    if (*reader->labels.path)
        LC_TRY(lc_error_add_context(read_labels(reader, batch, error), error,
                                    lc_input_name(reader->labels.path)));
    const bool are_declared =
        !*reader->labels.path && batch->schema && batch->schema->has_declared_labels;
    batch->labels.guessed = !are_declared;
    return LC_OK;
}

lc_status_t lc_reader_batch(lc_reader_t *reader, lc_quota_t quota, lc_dataset_t **batch,
                            lc_error_t **error)
{
    *batch = nullptr;
    if (reader->failed)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "a reader cannot go on after a failure");
    if (reader->data.ended)
        return LC_OK;
    lc_dataset_t *fresh = lc_dataset_create();
    const lc_status_t status =
        fresh ? fill_batch(reader, quota, fresh, error) : LC_FAIL_MEMORY(error);
    reader->failed = status != LC_OK;
    if (reader->failed)
        lc_dataset_destroy(fresh);
    else
        *batch = fresh;
    return status;
}

lc_status_t lc_read_dataset(const char *path, const lc_params_t *params, lc_dataset_t **dataset,
                            lc_error_t **error)
{
    lc_reader_t reader;
    lc_status_t status = lc_reader_begin(&reader, path, params, error);
    if (status == LC_OK)
        status = lc_reader_batch(&reader, LC_WHOLE_FILE, dataset, error);
    if (*dataset)
        LC_SWAP(lc_string_table_t, (*dataset)->notes, reader.data.notes);
    lc_reader_end(&reader);
    return status;
}
