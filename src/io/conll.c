/* CoNLL columns: a word, any further fields, and the label last. A row's attributes come from a
 * window of two rows on either side. They are saved with a model by name, so they cannot change. */
#include "io/tokens.h"
#include "runtime/text.h"

/* The runs of rows whose fields are joined into one attribute. */
static const struct span {
    int first, last;
    bool for_words; /* longer runs of words are too rare to learn from */
} spans[] = {{-2, -2, true}, {-1, -1, true}, {0, 0, true},   {1, 1, true},
             {2, 2, true},   {-1, 0, true},  {0, 1, true},   {-2, -1, false},
             {1, 2, false},  {-2, 0, false}, {-1, 1, false}, {0, 2, false}};

enum { LONGEST_SPAN = 3, LONGEST_SUFFIX = 3, PREFIX_SIZE = 32 };

typedef struct window {
    lc_collector_t *collector;
    const lc_tokens_t *tokens;
    const lc_token_t *begin, *end; /* of the sequence */
    char *name;
    char (*prefixes)[PREFIX_SIZE]; /* per field and span, such as "2[-1,0]=" */
} window_t;

/* A row outside the sequence has empty fields. */
static void add_span(const window_t *window, const lc_token_t *row, int32_t field, int index)
{
    char *end = stpcpy(window->name, window->prefixes[field * LC_COUNT(spans) + index]);
    for (int offset = spans[index].first; offset <= spans[index].last; offset++) {
        if (offset >= window->begin - row && offset < window->end - row)
            end = stpcpy(end, lc_token_field(window->tokens, row + offset, field));
        *end++ = ' ';
    }
    lc_collect_attribute(window->collector, window->name, (size_t)(end - 1 - window->name), 1);
}

static char shape_of(char letter)
{
    if (letter >= 'A' && letter <= 'Z')
        return 'A';
    if (letter >= '0' && letter <= '9')
        return '0';
    return (char)((letter >= 'a' && letter <= 'z') || letter & 0x80 ? 'a' : letter);
}

/* Its last letters, and its pattern of capitals, digits and punctuation, stand in for a word that
 * training never saw. */
static void add_spelling(const window_t *window, const char *word)
{
    const char *suffix = word + strlen(word);
    for (int letters = 0; letters < LONGEST_SUFFIX && suffix > word; letters++) {
        do
            suffix--;
        while (suffix > word && (*suffix & 0xc0) == 0x80);
        const char *end = stpcpy(stpcpy(window->name, "suffix="), suffix);
        lc_collect_attribute(window->collector, window->name, (size_t)(end - window->name), 1);
    }
    char *end = stpcpy(window->name, "shape=");
    for (const char *letter = word; *letter; letter++)
        if (letter == word || shape_of(*letter) != end[-1])
            *end++ = shape_of(*letter);
    lc_collect_attribute(window->collector, window->name, (size_t)(end - window->name), 1);
}

static void add_sequence(const window_t *window, int32_t fields)
{
    for (const lc_token_t *row = window->begin; row < window->end; row++) {
        lc_collect_row(window->collector, row->opens,
                       row->count > fields ? lc_token_field(window->tokens, row, fields) : nullptr);
        for (int32_t field = 0; field < fields; field++)
            for (int index = 0; index < LC_COUNT(spans); index++)
                if (field > 0 || spans[index].for_words)
                    add_span(window, row, field, index);
        add_spelling(window, lc_token_field(window->tokens, row, 0));
    }
}

static bool starts_with_hash(const lc_tokens_t *tokens, const lc_token_t *row)
{
    return *lc_token_field(tokens, row, 0) == '#';
}

static bool is_document_start(const lc_tokens_t *tokens, const lc_token_t *row)
{
    return strcmp(lc_token_field(tokens, row, 0), "-DOCSTART-") == 0;
}

/* A line before a sequence that starts with a lone # is a comment, unless it could be a row, since
 * # is also a word: it has a row's fields, and ends in # or as some other row does. */
static bool is_comment(const lc_tokens_t *tokens, const lc_token_t *row, int64_t count,
                       const bool *endings)
{
    const bool lone = strcmp(lc_token_field(tokens, row, 0), "#") == 0;
    if (row->count != count)
        return lone || (tokens->count == 0 && starts_with_hash(tokens, row));
    return lone && !endings[tokens->fields[row->first + count - 1]] &&
           strcmp(lc_token_field(tokens, row, count - 1), "#") != 0;
}

static lc_status_t check_row(const lc_token_t *row, const lc_token_t *model, bool follows_one,
                             lc_error_t **error)
{
    if (row->has_gap)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has an empty field between two tabs; write _ for it",
                       row->line);
    if (row->count != model->count)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %" PRId64 " fields, but line %" PRId64 " has %" PRId64
                       "%s",
                       row->line, row->count, model->line, model->count,
                       follows_one ? "; a title must start with #" : "");
    return LC_OK;
}

lc_status_t lc_conll_select_rows(lc_tokens_t *tokens, lc_arena_t *arena, lc_error_t **error)
{
    bool *endings = LC_NEW(arena, bool, tokens->texts.count);
    LC_TRY(lc_arena_check(arena, error));
    const lc_token_t *end = tokens->rows + tokens->count;
    lc_token_t model = end[-1];
    for (int64_t i = tokens->count - 1; i >= 0; i--)
        if (!starts_with_hash(tokens, &tokens->rows[i]) &&
            !is_document_start(tokens, &tokens->rows[i])) {
            model = tokens->rows[i];
            endings[tokens->fields[model.first + model.count - 1]] = true;
        }
    bool opens = false;
    tokens->count = 0;
    for (const lc_token_t *row = tokens->rows; row < end; row++) {
        opens |= row->opens;
        if (is_document_start(tokens, row) ||
            (opens && is_comment(tokens, row, model.count, endings)))
            continue;
        LC_TRY(check_row(row, &model, tokens->count == 1, error));
        tokens->rows[tokens->count] = *row;
        tokens->rows[tokens->count++].opens = opens;
        opens = false;
    }
    return LC_OK;
}

static lc_status_t check_width(const lc_token_t *row, int32_t fields, lc_error_t **error)
{
    if (fields == 0 && (row->count < 2 || row->count > LC_MAX_FIELDS + 1))
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %" PRId64
                       " fields; CoNLL columns are from 1 to %d fields and a label, with spaces or "
                       "tabs between",
                       row->line, row->count, LC_MAX_FIELDS);
    if (fields > 0 && row->count != fields && row->count != fields + 1)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %" PRId64
                       " fields, where %d are expected and then perhaps a label",
                       row->line, row->count, fields);
    return LC_OK;
}

lc_status_t lc_collect_conll(lc_collector_t *collector, const lc_tokens_t *tokens, int32_t fields,
                             lc_error_t **error)
{
    if (tokens->count == 0)
        return LC_OK;
    LC_TRY(check_width(tokens->rows, fields, error));
    fields = collector->dataset->attributes.fields =
        fields > 0 ? fields : (int32_t)tokens->rows->count - 1;

    lc_arena_t *arena = &collector->arena;
    window_t window = {
        collector, tokens, .end = tokens->rows,
        .name = lc_arena_allocate_uninitialized(
            arena, PREFIX_SIZE + LONGEST_SPAN * (int64_t)tokens->texts.keys.size, 1),
        .prefixes = lc_arena_allocate(arena, (int64_t)fields * LC_COUNT(spans), PREFIX_SIZE)};
    collector->failed = arena->failed;
    for (int i = 0; !arena->failed && i < fields * LC_COUNT(spans); i++) {
        const struct span span = spans[i % LC_COUNT(spans)];
        lc_format(window.prefixes[i], PREFIX_SIZE, "%d[%d,%d]=", i / LC_COUNT(spans) + 1,
                  span.first, span.last);
    }
    while (!collector->failed && window.end < tokens->rows + tokens->count) {
        window.begin = window.end++;
        while (window.end < tokens->rows + tokens->count && !window.end->opens)
            window.end++;
        add_sequence(&window, fields);
    }

    return LC_OK;
}
