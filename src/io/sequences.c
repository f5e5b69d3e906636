/* What the files of sequences share: cutting lines into fields, and telling the formats apart. */
#include "io/tokens.h"

/* A file of this many rows is large enough for its layout to be judged. */
enum { MANY_ROWS = 50 };

typedef struct reader {
    lc_tokens_t tokens;
    lc_buffer_t fields, rows;
    bool has_tabs;
    lc_collector_t collector;
} reader_t;

void lc_collect_row(lc_collector_t *collector, bool opens, const char *label)
{
    collector->row_start = collector->entries;
    collector->failed |=
        !lc_buffer_append(&collector->starts, &collector->entries, sizeof(int64_t)) ||
        (opens &&
         !lc_buffer_append(&collector->sequence_starts, &collector->rows, sizeof(int64_t))) ||
        (label && lc_label_reader_add(&collector->labels, label, strlen(label), nullptr) != LC_OK);
    collector->rows++;
}

void lc_collect_attribute(lc_collector_t *collector, const char *name, size_t length, double value)
{
    const int32_t index = lc_string_table_add(&collector->dataset->attributes.names, name, length);
    const bool fresh = index == (int32_t)(collector->places.size / sizeof(int64_t));
    collector->failed |= index < 0 || (fresh && !lc_buffer_append(&collector->places, &(int64_t){0},
                                                                  sizeof(int64_t)));
    if (collector->failed)
        return;
    int64_t *place = (int64_t *)collector->places.bytes + index;
    if (*place > collector->row_start) {
        ((double *)collector->values.bytes)[*place - 1] += value;
        return;
    }
    *place = ++collector->entries;
    collector->failed = !lc_buffer_append(&collector->indices, &index, sizeof index) ||
                        !lc_buffer_append(&collector->values, &value, sizeof value);
}

/* A line with a tab is cut at its tabs, so that a field may hold spaces. */
static bool add_line(reader_t *reader, const char *line, lc_token_t token)
{
    const char *separator = strchr(line, '\t') ? "\t" : " ";
    reader->has_tabs |= *separator == '\t';
    token.has_gap = strstr(line, "\t\t") != nullptr;
    token.first = (int64_t)(reader->fields.size / sizeof(int32_t));
    for (; *line; token.count++) {
        const size_t span = strcspn(line, separator);
        size_t length = span;
        while (line[length - 1] == ' ')
            length--;
        const int32_t number = lc_string_table_add(&reader->tokens.texts, line, length);
        if (number < 0 || !lc_buffer_append(&reader->fields, &number, sizeof number))
            return false;
        line += span + strspn(line + span, " \t");
    }
    return lc_buffer_append(&reader->rows, &token, sizeof token);
}

/* With `keeps_tab_lines`, a blank line that starts with a tab is a token without fields. */
static lc_status_t read_tokens(reader_t *reader, lc_input_t *input, bool keeps_tab_lines,
                               lc_error_t **error)
{
    for (bool opens = true;;) {
        char *line = nullptr;
        LC_TRY(lc_input_next_trimmed_line(input, &line, error));
        if (!line)
            break;
        const bool is_blank = !*line && !(keeps_tab_lines && input->indented);
        const lc_token_t token = {.line = input->line, .opens = opens, .indented = input->indented};
        if (!is_blank && !add_line(reader, line, token))
            return LC_FAIL_MEMORY(error);
        opens = is_blank;
    }
    reader->tokens.fields = (int32_t *)reader->fields.bytes;
    reader->tokens.rows = (lc_token_t *)reader->rows.bytes;
    reader->tokens.count = (int64_t)(reader->rows.size / sizeof(lc_token_t));
    return LC_OK;
}

/* Attributes are mostly written NAME=VALUE. Failing that, the labels are at whichever end of the
 * lines has fewer different texts. */
static lc_status_t guess_format(reader_t *reader, bool *conll, lc_error_t **error)
{
    const lc_tokens_t *tokens = &reader->tokens;
    bool *seen = LC_NEW(&reader->collector.arena, bool, 2L * tokens->texts.count);
    LC_TRY(lc_arena_check(&reader->collector.arena, error));
    int64_t marks = 0, distinct[2] = {0}, uneven = 0;
    for (const lc_token_t *row = tokens->rows; row < tokens->rows + tokens->count; row++) {
        if (lc_is_crfsuite_weight(tokens, row)) {
            *conll = false;
            return LC_OK;
        }
        for (int64_t field = 1; field < row->count; field++)
            marks += strpbrk(lc_token_field(tokens, row, field), "=:") ? 1 : -1;
        for (int end = 0; end < 2; end++) {
            bool *flag = &seen[2L * tokens->fields[row->first + end * (row->count - 1)] + end];
            distinct[end] += !*flag;
            *flag = true;
        }
        uneven += row > tokens->rows && row->count != row[-1].count;
    }
    *conll = marks <= 0 && (!reader->has_tabs || distinct[0] >= distinct[1]);
    if (!*conll && marks <= 0 && uneven == 0)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the labels might be the first fields or the last; give format=crfsuite or "
                       "format=conll");
    return LC_OK;
}

/* Layouts that could be meant, but are far more often a mistake. Naming the format accepts them. */
static lc_status_t refuse_oddities(const lc_tokens_t *tokens, const lc_dataset_t *dataset,
                                   lc_error_t **error)
{
    const int64_t rows = dataset->matrix.rows;
    const int32_t *codes = dataset->labels.codes;
    if (dataset->attributes.fields > 1 && rows > 1 &&
        strcmp(lc_token_field(tokens, tokens->rows, 0), "1") == 0 &&
        strcmp(lc_token_field(tokens, tokens->rows + 1, 0), "2") == 0)
        return LC_FAIL(
            error, LC_ERROR_FORMAT,
            "the first field numbers the rows, but they do not have CoNLL-U's 10 fields; keep only "
            "the word, any other fields, and the label last, as with cut -f 2,4");
    int64_t like_first = 0;
    for (int64_t row = 0; codes && row < rows; row++)
        like_first += codes[row] == codes[0];
    if (rows > MANY_ROWS && like_first == 1)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " looks like a header, since no other row has its label "
                       "'%.60s'; if it is a row, give the format",
                       tokens->rows->line, dataset->labels.classes.names[codes[0]]);
    if (rows > MANY_ROWS && (dataset->sequences == 1 || dataset->sequences == rows))
        return LC_FAIL(
            error, LC_ERROR_FORMAT,
            "a blank line ends a sequence, and this file has %s; if that is meant, give the format",
            dataset->sequences == 1 ? "none" : "one after every row");
    return LC_OK;
}

static lc_status_t build_dataset(lc_collector_t *collector, lc_error_t **error)
{
    lc_dataset_t *dataset = collector->dataset;
    if (collector->failed ||
        !lc_buffer_append(&collector->starts, &collector->entries, sizeof(int64_t)))
        return LC_FAIL_MEMORY(error);
    dataset->matrix =
        lc_sparse_matrix(collector->rows, dataset->attributes.names.count,
                         lc_buffer_move_to_arena(&collector->values, &dataset->arena),
                         lc_buffer_move_to_arena(&collector->indices, &dataset->arena),
                         lc_buffer_move_to_arena(&collector->starts, &dataset->arena));
    LC_TRY(lc_arena_check(&dataset->arena, error));
    LC_TRY(lc_matrix_check_values(&dataset->matrix, error));
    dataset->matrix.longest_row = 0;
    for (int64_t row = 0; row < collector->rows; row++)
        dataset->matrix.longest_row =
            lc_max(dataset->matrix.longest_row, lc_sparse_row(&dataset->matrix, row).count);
    LC_TRY(lc_dataset_adopt_sequences(dataset, &collector->sequence_starts, error));
    if (collector->weights)
        LC_TRY(lc_dataset_assign_weights(dataset, collector->weights, error));
    return lc_label_reader_count(&collector->labels) > 0
               ? lc_label_reader_finish_as_text(&collector->labels, &dataset->labels, error)
               : LC_OK;
}

static lc_status_t read_conllu(reader_t *reader, const lc_params_t *params, lc_error_t **error)
{
    int32_t *label_field = &reader->collector.dataset->attributes.conllu_label_field;
    const char *label = lc_params_is(params, LC_OPTION_LABEL, "none")
                            ? ""
                            : lc_params_text(params, LC_OPTION_LABEL);
    LC_TRY(lc_conllu_find_label_field(label, label_field, error));
    LC_TRY(lc_conllu_select_fields(&reader->tokens, *label_field, error));
    LC_TRY(lc_collect_conll(&reader->collector, &reader->tokens, 1, error));
    return build_dataset(&reader->collector, error);
}

/* The reader of a CoNLL-U model sets `label` and `fields`, and also takes a word on each line. */
static lc_status_t read_conll(reader_t *reader, const lc_params_t *params, int32_t fields,
                              lc_error_t **error)
{
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_LABEL,
                                      fields == 1 || lc_params_is(params, LC_OPTION_LABEL, "none"),
                                      "to a table or to CoNLL-U", error));
    LC_TRY(lc_conll_select_rows(&reader->tokens, &reader->collector.arena, error));
    return lc_collect_conll(&reader->collector, &reader->tokens, fields, error);
}

static lc_status_t read_crfsuite(reader_t *reader, const lc_params_t *params, lc_error_t **error)
{
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_LABEL,
                                      lc_params_is(params, LC_OPTION_LABEL, "none"),
                                      "to a table or to CoNLL-U", error));
    return lc_collect_crfsuite(&reader->collector, &reader->tokens, error);
}

static lc_status_t read_all(reader_t *reader, lc_input_t *input, const lc_params_t *params,
                            lc_error_t **error)
{
    const int32_t fields = (int32_t)lc_params_number_or(params, LC_OPTION_FIELDS, 0);
    const bool guessed = fields == 0 && lc_params_is(params, LC_OPTION_FORMAT, "sequences");
    bool conll = !lc_params_is(params, LC_OPTION_FORMAT, "crfsuite");
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_FIELDS, conll, "to CoNLL columns", error));
    LC_TRY(read_tokens(reader, input, !conll, error));
    if (reader->tokens.count == 0)
        return build_dataset(&reader->collector, error);
    if (conll && fields <= 1 && lc_is_conllu(&reader->tokens))
        return read_conllu(reader, params, error);
    if (guessed)
        LC_TRY(guess_format(reader, &conll, error));
    LC_TRY(conll ? read_conll(reader, params, fields, error)
                 : read_crfsuite(reader, params, error));
    LC_TRY(build_dataset(&reader->collector, error));
    return guessed ? refuse_oddities(&reader->tokens, reader->collector.dataset, error) : LC_OK;
}

/* Which lines are comments is judged from the whole file, which is therefore one batch. */
static lc_status_t next(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error)
{
    (void)quota;
    feed->ended = true;
    reader_t reader = {.collector.dataset = batch};
    const lc_status_t status = read_all(&reader, &feed->input, feed->params, error);
    lc_collector_t *collector = &reader.collector;
    lc_buffer_t *const buffers[] = {&reader.fields,      &reader.rows,
                                    &collector->indices, &collector->values,
                                    &collector->starts,  &collector->sequence_starts,
                                    &collector->places};
    for (int i = 0; i < LC_COUNT(buffers); i++)
        lc_buffer_release(buffers[i]);
    lc_label_reader_release(&collector->labels);
    lc_string_table_release(&reader.tokens.texts);
    lc_arena_release(&collector->arena);
    return status;
}

const lc_parser_t lc_sequence_parser = {.next = next};
