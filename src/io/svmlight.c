/* svmlight text: one row per line, as `LABEL [qid:N] INDEX:VALUE ... [# comment]`. */
#include "io/parser.h"
#include "runtime/text.h"

#include <stdlib.h>

#define SPACES " \t"
#define DIGITS "0123456789"

typedef enum label_kind { NO_LABEL, NUMBER_LABEL, TEXT_LABEL } label_kind_t;

typedef struct reader {
    lc_input_t *input;
    char *line;                    /* the next row, which has been read but not parsed */
    label_kind_t label_kind;       /* that of the first row */
    int64_t first_line, zero_line; /* of any row, and of one with index 0; or 0 */
    lc_buffer_t title; /* the first row's label, for as long as the row looks like a title */
    int32_t lowest_allowed, base;

    /* The batch at hand. */
    lc_buffer_t values, indices, starts;
    lc_buffer_t query, sequence_starts; /* the latest qid, and the rows where it changed */
    lc_label_reader_t labels;
    int64_t rows, longest_row;
    int32_t highest;
} reader_t;

typedef struct entry {
    int32_t index;
    double value;
} entry_t;

static bool ends_word(char c)
{
    return c == ' ' || c == '\t' || c == '\0' || c == '#';
}

static bool holds(const lc_buffer_t *buffer, const char *word, size_t length)
{
    return length == buffer->size && (length == 0 || memcmp(word, buffer->bytes, length) == 0);
}

/* How much of a word a message quotes. */
static int quoted_length(const char *word)
{
    return (int)lc_min((int64_t)strcspn(word, SPACES), 60);
}

static lc_status_t refuse(const reader_t *reader, const char *word, const char *cause,
                          lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_FORMAT, "line %" PRId64 ": '%.*s' %s", reader->input->line,
                   quoted_length(word), word, cause);
}

/* All rows must have the same kind of label, or a title or a mistyped number would become a class.
 */
static lc_status_t read_label(reader_t *reader, const char **at, lc_error_t **error)
{
    static const char *const kinds[] = {"no label", "a numeric label",
                                        "a label that is not a number"};
    const char *word = *at;
    const size_t length = strcspn(word, SPACES);
    if (strcspn(word, ",;") < length)
        return refuse(
            reader, word,
            "is not one label: svmlight text is LABEL INDEX:VALUE ..., with spaces between", error);
    double number = 0;
    label_kind_t kind = lc_scan_real(word, &number) == word + length ? NUMBER_LABEL : TEXT_LABEL;
    if (memchr(word, ':', length))
        kind = NO_LABEL;
    if (kind == NUMBER_LABEL && !isfinite(number))
        return refuse(reader, word, "is not a finite label", error);
    if (reader->first_line == 0) {
        reader->label_kind = kind;
        reader->first_line = reader->input->line;
        if (kind == TEXT_LABEL && !lc_buffer_append(&reader->title, word, length))
            return LC_FAIL_MEMORY(error);
    } else if (holds(&reader->title, word, length)) {
        reader->title.size = 0;
    }
    if (kind != reader->label_kind)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %s ('%.*s'), but line %" PRId64 " has %s",
                       reader->input->line, kinds[kind], quoted_length(word), word,
                       reader->first_line, kinds[reader->label_kind]);
    if (kind == NO_LABEL)
        return LC_OK;
    *at += length;
    return lc_label_reader_add(&reader->labels, word, length, error);
}

static lc_status_t read_entry(const reader_t *reader, const char **at, entry_t *entry,
                              lc_error_t **error)
{
    const char *word = *at, *colon = word;
    int64_t index = 0;
    for (; *colon >= '0' && *colon <= '9'; colon++)
        index = lc_min(index * 10 + (*colon - '0'), LC_MAX_COLUMNS);
    if (colon == word || *colon != ':')
        return refuse(reader, word, "is not INDEX:VALUE; a title or a comment must start with #",
                      error);
    *at = lc_scan_real(colon + 1, &entry->value);
    if (*at == colon + 1 || !ends_word(**at))
        return refuse(reader, word, "does not have a number such as 1.5 after its colon", error);
    if (!isfinite(entry->value))
        return refuse(reader, word, "has a value that is NaN or infinite", error);
    if (index < reader->lowest_allowed)
        return refuse(reader, word, "has index 0, but index_base is 1", error);
    if (index == LC_MAX_COLUMNS)
        return refuse(reader, word, "has an index past the limit of 2,147,483,645", error);
    entry->index = (int32_t)index;
    return LC_OK;
}

static int compare_entries(const void *a, const void *b)
{
    const int32_t x = ((const entry_t *)a)->index, y = ((const entry_t *)b)->index;
    return (x > y) - (x < y);
}

static lc_status_t sort_row(const reader_t *reader, int32_t *indices, double *values, size_t count,
                            lc_error_t **error)
{
    entry_t *entries = malloc(count * sizeof *entries);
    if (!entries)
        return LC_FAIL_MEMORY(error);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry_t){indices[i], values[i]};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        indices[i] = entries[i].index;
        values[i] = entries[i].value;
    }
    free(entries);
    for (size_t i = 1; i < count; i++)
        if (indices[i] == indices[i - 1])
            return LC_FAIL(error, LC_ERROR_FORMAT, "line %" PRId64 ": the index %d is repeated",
                           reader->input->line, indices[i]);
    return LC_OK;
}

static lc_status_t read_entries(reader_t *reader, const char *at, lc_error_t **error)
{
    const size_t most = strlen(at) / strlen("1:1 ") + 1;
    if (!lc_buffer_reserve(&reader->values, most * sizeof(double)) ||
        !lc_buffer_reserve(&reader->indices, most * sizeof(int32_t)))
        return LC_FAIL_MEMORY(error);
    double *values = (double *)(reader->values.bytes + reader->values.size);
    int32_t *indices = (int32_t *)(reader->indices.bytes + reader->indices.size);
    size_t count = 0;
    bool rising = true;
    while (*at && *at != '#') {
        if (ends_word(*at)) {
            at++;
            continue;
        }
        entry_t entry = {0};
        LC_TRY(read_entry(reader, &at, &entry, error));
        rising = rising && (count == 0 || entry.index > indices[count - 1]);
        indices[count] = entry.index;
        values[count++] = entry.value;
    }
    if (!rising)
        LC_TRY(sort_row(reader, indices, values, count, error));
    if (count > 0) {
        if (indices[0] == 0 && reader->zero_line == 0)
            reader->zero_line = reader->input->line;
        if (reader->input->line == reader->first_line)
            reader->title.size = 0;
        reader->highest = (int32_t)lc_max(reader->highest, indices[count - 1]);
    }
    reader->longest_row = lc_max(reader->longest_row, (int64_t)count);
    reader->values.size += count * sizeof(double);
    reader->indices.size += count * sizeof(int32_t);
    return LC_OK;
}

static size_t query_length(const char *word)
{
    return strncmp(word, "qid:", strlen("qid:")) == 0 ? strcspn(word, SPACES) : 0;
}

/* A run of rows with one qid is a sequence. */
static lc_status_t read_query(reader_t *reader, const char **at, lc_error_t **error)
{
    const char *word = *at;
    const size_t length = query_length(word);
    lc_buffer_t *query = &reader->query;
    *at += length;
    if (holds(query, word, length))
        return LC_OK;
    query->size = 0;
    const bool follows_rows_without = reader->rows > 0 && reader->sequence_starts.size == 0;
    if (!lc_buffer_append(query, word, length) ||
        (follows_rows_without &&
         !lc_buffer_append(&reader->sequence_starts, &(int64_t){0}, sizeof(int64_t))) ||
        !lc_buffer_append(&reader->sequence_starts, &reader->rows, sizeof reader->rows))
        return LC_FAIL_MEMORY(error);
    return LC_OK;
}

static lc_status_t fetch_row(reader_t *reader, lc_error_t **error)
{
    do
        LC_TRY(lc_input_next_line(reader->input, &reader->line, error));
    while (reader->line && *reader->line == '#');
    return LC_OK;
}

/* A batch does not end within a sequence. */
static bool is_full(const reader_t *reader, lc_quota_t quota)
{
    const size_t bytes =
        reader->values.size + reader->indices.size + reader->labels.distinct.keys.size;
    if (reader->rows < quota.rows && (int64_t)bytes + reader->rows * LC_ROW_BYTES < quota.bytes)
        return false;
    const char *word = reader->line;
    word += reader->label_kind == NO_LABEL ? 0 : strcspn(word, SPACES);
    word += strspn(word, SPACES);
    return reader->query.size == 0 || !holds(&reader->query, word, query_length(word));
}

static lc_status_t read_rows(reader_t *reader, lc_quota_t quota, lc_error_t **error)
{
    for (;; reader->rows++) {
        const int64_t start = (int64_t)(reader->values.size / sizeof(double));
        if (!lc_buffer_append(&reader->starts, &start, sizeof start))
            return LC_FAIL_MEMORY(error);
        if (!reader->line || is_full(reader, quota))
            return LC_OK;
        const char *at = reader->line;
        LC_TRY(read_label(reader, &at, error));
        at += strspn(at, SPACES);
        LC_TRY(read_query(reader, &at, error));
        LC_TRY(read_entries(reader, at, error));
        LC_TRY(fetch_row(reader, error));
    }
}

static bool has_index_zero(const char *line)
{
    const char *comment = strchrnul(line, '#');
    for (const char *colon = strchr(line, ':'); colon && colon < comment;
         colon = strchr(colon + 1, ':')) {
        const char *word = colon;
        while (word > line && word[-1] == '0')
            word--;
        if (word < colon && (word == line || ends_word(word[-1])))
            return true;
    }
    return false;
}

static lc_status_t search_lines(const lc_feed_t *feed, lc_input_t *input, int64_t *found,
                                lc_error_t **error)
{
    LC_TRY(lc_input_open(input, feed->path, error));
    LC_TRY(lc_input_decode(input, lc_params_text(feed->params, LC_OPTION_ENCODING), error));
    char *line = nullptr;
    do
        LC_TRY(lc_input_next_line(input, &line, error));
    while (line && !has_index_zero(line));
    *found = line ? input->line : 0;
    return LC_OK;
}

/* Batches may differ in their base, as files may, unless a model takes their columns by position.
 * Then the first needs to know whether any row has index 0, which a second reading can tell. */
static lc_status_t guess_base(const lc_feed_t *feed, reader_t *reader, lc_error_t **error)
{
    const bool fixed = feed->params->by_position;
    if (fixed && feed->started && reader->base == 1 && reader->zero_line > 0)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "line %" PRId64 " has index 0, but the rows before its batch were taken to "
                       "start at 1; set index_base to 0",
                       reader->zero_line);
    if (fixed && !feed->started && !feed->ended && reader->zero_line == 0 &&
        feed->input.stream.file_size > 0) {
        lc_input_t again;
        const lc_status_t status = search_lines(feed, &again, &reader->zero_line, error);
        lc_input_close(&again);
        LC_TRY(status);
    }
    reader->base = reader->zero_line == 0;
    return LC_OK;
}

static lc_status_t build_dataset(reader_t *reader, bool guessed, lc_dataset_t *dataset,
                                 lc_error_t **error)
{
    const int32_t base = reader->base;
    int32_t *indices = (int32_t *)reader->indices.bytes;
    for (size_t i = 0; i < reader->indices.size / sizeof *indices; i++)
        indices[i] -= base;
    dataset->numbering = (lc_numbering_t){.open = true, .guessed = guessed, .base = base};
    dataset->matrix = lc_sparse_matrix(reader->rows, lc_max(0, (int64_t)reader->highest + 1 - base),
                                       lc_buffer_move_to_arena(&reader->values, &dataset->arena),
                                       lc_buffer_move_to_arena(&reader->indices, &dataset->arena),
                                       lc_buffer_move_to_arena(&reader->starts, &dataset->arena));
    dataset->matrix.longest_row = reader->longest_row;
    LC_TRY(lc_arena_check(&dataset->arena, error));
    if (reader->sequence_starts.size > 0)
        LC_TRY(lc_dataset_adopt_sequences(dataset, &reader->sequence_starts, error));
    return reader->label_kind == NO_LABEL
               ? LC_OK
               : lc_label_reader_finish(&reader->labels, &dataset->labels, error);
}

/* Loosely, so that a mistyped pair is refused as one. But a date and a time are no row. */
static bool starts_with_pairs(const char *line)
{
    const size_t first = strcspn(line, SPACES "\r\n"), digits = strspn(line, DIGITS);
    if (digits > 0 && (line[digits] == '-' || line[digits] == '/'))
        return false;
    const char *word = line[digits] == ':' ? line : line + first + strspn(line + first, SPACES);
    if (strncmp(word, "qid:", strlen("qid:")) == 0)
        return true;
    int pairs = 0;
    for (; pairs < 2 && !strchr("#\r\n", *word); pairs++) {
        const char *colon = word + strspn(word, DIGITS),
                   *end = word + strcspn(word, SPACES "#\r\n");
        if (colon == word || *colon != ':' || colon + 1 + strspn(colon + 1, DIGITS "+-.,eE") != end)
            return false;
        word = end + strspn(end, SPACES);
    }
    return pairs > 0;
}

bool lc_has_pairs(const char *text)
{
    int lead = 0;
    while (*(text += strspn(text, SPACES "\r\n"))) {
        const size_t length = strcspn(text, "\r\n");
        if (*text != '#')
            lead += starts_with_pairs(text) ? 1 : -(strcspn(text, ",;|\t") < length);
        text += length;
    }
    return lead > 0;
}

static void clear_batch(reader_t *reader)
{
    lc_buffer_release(&reader->values);
    lc_buffer_release(&reader->indices);
    lc_buffer_release(&reader->starts);
    lc_buffer_release(&reader->query);
    lc_buffer_release(&reader->sequence_starts);
    lc_label_reader_release(&reader->labels);
    reader->rows = reader->longest_row = 0;
    reader->highest = -1;
}

static lc_status_t next(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error)
{
    reader_t *reader = feed->state;
    const bool guessed = lc_params_is(feed->params, LC_OPTION_INDEX_BASE, "auto");
    if (!feed->started) {
        reader->input = &feed->input;
        reader->base = reader->lowest_allowed =
            lc_params_number(feed->params, LC_OPTION_INDEX_BASE) == 1;
        LC_TRY(fetch_row(reader, error));
    }
    clear_batch(reader);
    LC_TRY(read_rows(reader, quota, error));
    feed->ended = !reader->line;
    /* Among text labels, a title of one word would pass for a row of zeros in a class of its own.
     */
    if (feed->ended && reader->title.size > 0 && feed->rows + reader->rows > 1)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " looks like a title, which must start with #",
                       reader->first_line);
    if (guessed)
        LC_TRY(guess_base(feed, reader, error));
    return build_dataset(reader, guessed, batch, error);
}

static void release(void *state)
{
    reader_t *reader = state;
    clear_batch(reader);
    lc_buffer_release(&reader->title);
}

const lc_parser_t lc_svmlight_parser = {sizeof(reader_t), next, release};
