/* CRFsuite's attribute files: `LABEL <tab> NAME[:VALUE] <tab> ...`. A backslash escapes a colon or
 * a backslash in a label or a name. `@weight:VALUE` before a label sets the weight of its sequence.
 */
#include "io/tokens.h"
#include "runtime/text.h"

static constexpr char WEIGHT_DIRECTIVE[] = "@weight:";

typedef struct crfsuite_parser {
    lc_collector_t *collector;
    const lc_tokens_t *tokens;
    const lc_token_t *first_row; /* that has a label or an attribute */
    char *name;                  /* scratch for an unescaped field */
    double *weights;             /* for each row */
    bool has_weights;
} crfsuite_parser_t;

/* Copies `field` to `name` without its escapes, and returns the length. Unless `value` is nullptr,
 * a colon that a number follows ends the name; the value is that number, or else 1. */
static size_t parse_field(const char *field, char *name, double *value)
{
    size_t length = 0;
    for (; *field; field++) {
        if (*field == ':' && value && lc_parse_real(field + 1, value))
            return length;
        field += field[0] == '\\' && (field[1] == ':' || field[1] == '\\');
        name[length++] = *field;
    }
    if (value)
        *value = 1;
    return length;
}

bool lc_is_crfsuite_weight(const lc_tokens_t *tokens, const lc_token_t *row)
{
    if (row->count == 0 || row->indented)
        return false;
    const char *field = lc_token_field(tokens, row, 0);
    return strncmp(field, WEIGHT_DIRECTIVE, strlen(WEIGHT_DIRECTIVE)) == 0;
}

static lc_status_t parse_weight(const lc_tokens_t *tokens, const lc_token_t *row, double *weight,
                                lc_error_t **error)
{
    const char *field = lc_token_field(tokens, row, 0);
    if (lc_parse_real(field + strlen(WEIGHT_DIRECTIVE), weight) && isfinite(*weight) &&
        *weight >= 0)
        return LC_OK;
    return LC_FAIL(error, LC_ERROR_FORMAT,
                   "line %" PRId64 ": the weight in '%.60s' must be a finite number >= 0",
                   row->line, field);
}

/* A label may start with @, so a directive is recognised by its unescaped colon. */
static lc_status_t collect_label(const crfsuite_parser_t *parser, const lc_token_t *row, bool opens,
                                 lc_error_t **error)
{
    const char *label = lc_token_field(parser->tokens, row, 0);
    const char *colon = strchr(label, ':');
    if (*label == '@' && colon && colon[-1] != '\\')
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 ": unknown directive '%.60s'; expected @weight:NUMBER, or a "
                       "label whose colon is escaped with a backslash",
                       row->line, label);
    parser->name[parse_field(label, parser->name, nullptr)] = '\0';
    lc_collect_row(parser->collector, opens, parser->name);
    return LC_OK;
}

static lc_status_t collect_row(const crfsuite_parser_t *parser, const lc_token_t *row, bool opens,
                               lc_error_t **error)
{
    if (row->indented != parser->first_row->indented)
        return LC_FAIL(error, LC_ERROR_FORMAT, "line %" PRId64 " has %s, unlike line %" PRId64,
                       row->line, row->indented ? "a tab where its label would be" : "a label",
                       parser->first_row->line);
    if (row->indented)
        lc_collect_row(parser->collector, opens, nullptr);
    else
        LC_TRY(collect_label(parser, row, opens, error));
    for (int64_t index = !row->indented; index < row->count; index++) {
        const char *field = lc_token_field(parser->tokens, row, index);
        double value = 1;
        const size_t length = parse_field(field, parser->name, &value);
        if (!isfinite(value))
            return LC_FAIL(error, LC_ERROR_FORMAT,
                           "line %" PRId64 ": '%.60s' has a value that is NaN or infinite",
                           row->line, field);
        lc_collect_attribute(parser->collector, parser->name, length, value);
    }
    return LC_OK;
}

/* A line of tabs alone is a row without attributes if rows have no labels, and otherwise blank. */
static bool is_separator(const crfsuite_parser_t *parser, const lc_token_t *row)
{
    return row->count == 0 && !parser->first_row->indented;
}

/* Collects the sequence that starts at `*index`, and advances `*index` past it. */
static lc_status_t collect_sequence(crfsuite_parser_t *parser, int64_t *index, lc_error_t **error)
{
    const lc_tokens_t *tokens = parser->tokens;
    const int64_t start = parser->collector->rows;
    const int64_t first_line = tokens->rows[*index].line;
    double weight = 1;
    do {
        lc_token_t row = tokens->rows[(*index)++];
        if (lc_is_crfsuite_weight(tokens, &row)) {
            LC_TRY(parse_weight(tokens, &row, &weight, error));
            parser->has_weights = true;
            row.first++;
            if (--row.count == 0)
                continue;
        }
        LC_TRY(collect_row(parser, &row, parser->collector->rows == start, error));
    } while (*index < tokens->count && !tokens->rows[*index].opens &&
             !is_separator(parser, &tokens->rows[*index]));
    if (parser->collector->rows == start)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64
                       ": @weight is in a sequence with no rows; remove the blank line next to it",
                       first_line);
    for (int64_t row = start; row < parser->collector->rows; row++)
        parser->weights[row] = weight;
    return LC_OK;
}

static const lc_token_t *find_first_row(const lc_tokens_t *tokens)
{
    for (const lc_token_t *row = tokens->rows; row < tokens->rows + tokens->count; row++)
        if (row->count > lc_is_crfsuite_weight(tokens, row))
            return row;
    return tokens->rows;
}

lc_status_t lc_collect_crfsuite(lc_collector_t *collector, const lc_tokens_t *tokens,
                                lc_error_t **error)
{
    lc_arena_t *arena = &collector->arena;
    crfsuite_parser_t parser = {
        collector, tokens, find_first_row(tokens),
        .name = lc_arena_allocate_uninitialized(arena, (int64_t)tokens->texts.keys.size, 1),
        .weights = LC_NEW(arena, double, tokens->count)};
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t index = 0; index < tokens->count;)
        if (is_separator(&parser, &tokens->rows[index]))
            index++;
        else
            LC_TRY(collect_sequence(&parser, &index, error));
    collector->weights = parser.has_weights ? parser.weights : nullptr;
    return LC_OK;
}
