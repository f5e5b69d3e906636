/* CoNLL-U, the format of Universal Dependencies (universaldependencies.org/format.html). Each word
 * line is reduced to the CoNLL columns FORM and label. */
#include "io/tokens.h"
#include "runtime/text.h"

#define DIGITS "0123456789"

enum { FIELD_ID, FIELD_FORM, FIELD_LEMMA, FIELD_UPOS };

static constexpr int FIELD_COUNT = LC_CONLLU_FIELD_COUNT;

static const char *const field_names[FIELD_COUNT] = {"ID",    "FORM", "LEMMA",  "UPOS", "XPOS",
                                                     "FEATS", "HEAD", "DEPREL", "DEPS", "MISC"};

typedef enum line_type {
    LINE_COMMENT,
    LINE_WORD,
    LINE_RANGE_OR_EMPTY_NODE,
    LINE_INVALID
} line_type_t;

static line_type_t classify_line(const lc_tokens_t *tokens, const lc_token_t *row)
{
    const char *id = lc_token_field(tokens, row, FIELD_ID);
    if (*id == '#')
        return LINE_COMMENT;
    const char *end = id + strspn(id, DIGITS);
    if (end == id || row->count != FIELD_COUNT || row->has_gap)
        return LINE_INVALID;
    if (!*end)
        return LINE_WORD;
    return (*end == '-' || *end == '.') && end[1] && !end[1 + strspn(end + 1, DIGITS)]
               ? LINE_RANGE_OR_EMPTY_NODE
               : LINE_INVALID;
}

/* The second word is checked too, since plain CoNLL columns may start with the word "1". */
bool lc_is_conllu(const lc_tokens_t *tokens)
{
    static const char *const expected_ids[] = {"1", "2"};
    int word_count = 0;
    for (int64_t i = 0; i < tokens->count && word_count < LC_COUNT(expected_ids); i++) {
        const lc_token_t *row = &tokens->rows[i];
        const line_type_t type = classify_line(tokens, row);
        if (word_count > 0 && row->opens)
            break;
        if (type == LINE_INVALID)
            return false;
        if (type == LINE_WORD &&
            strcmp(lc_token_field(tokens, row, FIELD_ID), expected_ids[word_count++]) != 0)
            return false;
    }
    return word_count > 0;
}

lc_status_t lc_conllu_find_label_field(const char *label, int32_t *number, lc_error_t **error)
{
    int64_t requested = *label ? 0 : FIELD_UPOS + 1;
    if (*label && !lc_parse_integer(label, &requested))
        for (int field = 0; field < FIELD_COUNT; field++)
            requested = lc_is_equal_ignore_case(label, field_names[field]) ? field + 1 : requested;
    if (requested <= FIELD_LEMMA || requested > FIELD_COUNT)
        return LC_FAIL(
            error, LC_ERROR_OPTION,
            "label must be a CoNLL-U field: LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS "
            "or MISC, or its number from 3 to 10; got '%.60s'",
            label);
    *number = (int32_t)requested;
    return LC_OK;
}

lc_status_t lc_conllu_select_fields(lc_tokens_t *tokens, int32_t label_number, lc_error_t **error)
{
    int64_t word_count = 0;
    bool opens = false;
    bool has_labels = false;
    for (int64_t i = 0; i < tokens->count; i++) {
        const lc_token_t row = tokens->rows[i];
        const line_type_t type = classify_line(tokens, &row);
        if (type == LINE_INVALID)
            return LC_FAIL(
                error, LC_ERROR_FORMAT,
                "line %" PRId64 " has %" PRId64 " fields and starts with '%.60s'; CoNLL-U "
                "needs %d non-empty fields, and an ID such as 1, 1-2 or 1.1",
                row.line, row.count, lc_token_field(tokens, &row, FIELD_ID), FIELD_COUNT);
        opens |= row.opens;
        if (type != LINE_WORD)
            continue;
        if (!opens && strcmp(lc_token_field(tokens, &row, FIELD_ID), "1") == 0)
            return LC_FAIL(error, LC_ERROR_FORMAT,
                           "line %" PRId64
                           " has the ID 1, but no blank line ends the sentence before it",
                           row.line);
        has_labels |= strcmp(lc_token_field(tokens, &row, label_number - 1), "_") != 0;
        int32_t *fields = tokens->fields + row.first;
        fields[0] = fields[FIELD_FORM];
        fields[1] = fields[label_number - 1];
        tokens->rows[word_count++] = (lc_token_t){row.first, 1, row.line, .opens = opens};
        opens = false;
    }
    tokens->count = word_count;
    for (int64_t i = 0; i < word_count; i++)
        tokens->rows[i].count += has_labels;
    return LC_OK;
}

static int count_tabs(const char *line, size_t length)
{
    int count = 0;
    for (size_t i = 0; i < length; i++)
        count += line[i] == '\t';
    return count;
}

/* A table of ten columns may number its rows too, but has no blank line before a second ID 1, and
 * no sentence comment. */
bool lc_has_conllu_sentences(const char *text)
{
    int sentence_count = 0;
    bool has_sentence_comment = false;
    text += strspn(text, LC_BYTE_ORDER_MARK);
    for (bool opens = true; *text;) {
        const size_t length = strcspn(text, "\r\n");
        if (*text == '#') {
            has_sentence_comment |= strncmp(text, "# sent_id", strlen("# sent_id")) == 0 ||
                                    strncmp(text, "# text =", strlen("# text =")) == 0;
        } else if (length > 0) {
            const bool is_first_id = strchr("01", text[0]) && strchr("\t-.", text[1]);
            if (count_tabs(text, length) != FIELD_COUNT - 1 || (opens && !is_first_id))
                return false;
            sentence_count += opens;
        }
        opens = length == 0 || (opens && *text == '#');
        text += length + lc_get_terminator_size(text + length);
    }
    return sentence_count + has_sentence_comment > 1;
}
