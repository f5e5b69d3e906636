/* The shape of a table, judged from its first lines: its separator, any title, and its header. */
#include "io/table/table.h"

enum {
    TELLING_ROWS = 20, /* from so many on, it means something that a value does not come again */
    COMPARED_NAMES = 64
};

/* In the order of the option's words. A tie goes to the earlier: beside another separator, commas
 * are decimal marks or part of the text. */
static const char separators[] = "\t;|,";
static const char *const separator_names[] = {"tabs", "semicolons", "bars", "commas"};

typedef struct sample {
    lc_table_t *table;
    lc_records_t cells;
    lc_record_t records[LC_HEAD_LINES]; /* those that are not blank */
    int count;
    int64_t width;   /* the most common number of cells */
    bool ends_empty; /* every record of that width does, but perhaps the first */
} sample_t;

/* The most common of the positive values, and of equally common ones the last. */
static int64_t most_common(const int64_t *values, int count, int *votes)
{
    int64_t best = 0;
    *votes = 0;
    for (int i = 0; i < count; i++) {
        int equal = 0;
        for (int k = 0; values[i] > 0 && k <= i; k++)
            equal += values[k] == values[i];
        if (equal > 0 && equal >= *votes) {
            *votes = equal;
            best = values[i];
        }
    }
    return best;
}

/* How many lines agree on their number of separators, outside quotes. */
static int count_agreeing_lines(const char *text, char separator)
{
    int64_t counts[LC_HEAD_LINES] = {0};
    int lines = 0, votes = 0;
    for (; *text && lines < LC_HEAD_LINES; lines++, text += strspn(text, "\r\n"))
        for (bool quoted = false; *text && *text != '\r' && *text != '\n'; text++) {
            quoted ^= *text == '"';
            counts[lines] += !quoted && *text == separator;
        }
    most_common(counts, lines, &votes);
    return votes;
}

char lc_guess_separator(const char *text)
{
    char best = '\0';
    int most = 0;
    for (const char *separator = separators; *separator; separator++) {
        const int votes = count_agreeing_lines(text, *separator);
        if (votes > most) {
            most = votes;
            best = *separator;
        }
    }
    return best;
}

static const char *cell(const sample_t *sample, int i, int64_t j)
{
    return lc_cell(&sample->cells, &sample->records[i], j);
}

static bool is_number(const sample_t *sample, int i, int64_t j)
{
    double number = 0;
    return lc_table_parse_number(sample->table, cell(sample, i, j), &number);
}

static bool is_text(const sample_t *sample, int i, int64_t j)
{
    return !is_number(sample, i, j) && !lc_table_is_missing(sample->table, cell(sample, i, j));
}

/* A malformed record only ends the sample: it may just be cut short, and it is read again. */
static lc_status_t draw(sample_t *sample, lc_error_t **error)
{
    int64_t widths[LC_HEAD_LINES] = {0};
    for (lc_record_t record; sample->count < LC_HEAD_LINES;) {
        const lc_status_t status =
            lc_records_next(&sample->cells, &record, sample->count ? nullptr : error);
        if (status != LC_OK && sample->count == 0)
            return status;
        if (status == LC_ERROR_MEMORY)
            return LC_FAIL_MEMORY(error);
        if (record.count == 0)
            break;
        widths[sample->count] = record.count;
        sample->records[sample->count] = record;
        sample->count += record.filled > 0;
    }
    if (sample->count == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "the table has no rows");
    int votes = 0;
    sample->width = most_common(widths, sample->count, &votes);
    sample->ends_empty = true;
    for (int i = 0; i < sample->count; i++)
        sample->ends_empty &= widths[i] != sample->width || !*cell(sample, i, sample->width - 1);
    return LC_OK;
}

/* A header and its rows may differ by a separator at the end of the line. */
static bool could_be_header(const sample_t *sample, int i)
{
    const int64_t count = sample->records[i].count, width = sample->width;
    return 2 * sample->records[i].filled >= width + (width > 2) &&
           (count == width || (count == width - 1 && sample->ends_empty) ||
            (count == width + 1 && !*cell(sample, i, width)));
}

/* Whether the record has names that the options or the model expect. */
static bool has_expected_names(const sample_t *sample, int i)
{
    const lc_table_t *table = sample->table;
    const lc_schema_t *known = table->known && table->known->has_header ? table->known : nullptr;
    const int64_t compared = lc_min(sample->width, COMPARED_NAMES);
    for (int64_t j = 0; j < sample->width; j++)
        if (is_text(sample, i, j) &&
            lc_params_is(table->params, LC_OPTION_LABEL, cell(sample, i, j)) &&
            strcmp(cell(sample, i, j), "none") != 0)
            return true;
    int64_t found = 0, in_place = 0;
    for (int64_t j = 0; known && j < compared; j++) {
        int32_t k = 0;
        while (k < known->count &&
               !lc_is_equal_ignore_case(cell(sample, i, j), known->columns[k].name))
            k++;
        found += k < known->count && is_text(sample, i, j);
        in_place += k == j || k == j + 1;
    }
    return known && (2 * found > lc_min(compared, known->features) || in_place == compared);
}

/* What one column says of a record. */
typedef enum verdict { SILENT, NAME, VALUE, NUMBER, STRANGER, VERDICT_COUNT } verdict_t;

static bool comes_again(const sample_t *sample, int first, int i, int64_t j)
{
    for (int other = first; other < sample->count; other++)
        if (other != i && strcmp(cell(sample, i, j), cell(sample, other, j)) == 0)
            return true;
    return false;
}

/* Text above numbers is a name, and text that comes again is a value. Text that does not is a
 * stranger if all the others do. */
static verdict_t judge_cell(const sample_t *sample, int i, int64_t j)
{
    if (!is_text(sample, i, j))
        return is_number(sample, i, j) ? NUMBER : SILENT;
    int lead = 0;
    for (int below = i + 1; below < sample->count; below++)
        lead += is_number(sample, below, j) - is_text(sample, below, j);
    if (lead > 0)
        return NAME;
    if (comes_again(sample, i, i, j))
        return VALUE;
    bool all_repeat = sample->count - i > TELLING_ROWS;
    for (int below = i + 1; all_repeat && below < sample->count; below++)
        all_repeat = comes_again(sample, i, below, j);
    return all_repeat ? STRANGER : SILENT;
}

/* As in the header that pandas writes for an array. */
static bool counts_from_zero(const sample_t *sample, int i)
{
    int64_t j = 0;
    for (int64_t number = 0; lc_parse_integer(cell(sample, i, j), &number) && number == j;)
        j++;
    return j == sample->width && j > 2 && sample->count - i > TELLING_ROWS;
}

static lc_status_t judge_record(const sample_t *sample, int i, bool *is_header, lc_error_t **error)
{
    const lc_params_t *params = sample->table->params;
    *is_header = lc_params_is(params, LC_OPTION_HEADER, "true");
    if (!lc_params_is(params, LC_OPTION_HEADER, "auto"))
        return LC_OK;
    *is_header = has_expected_names(sample, i);
    if (*is_header)
        return LC_OK;
    int64_t votes[VERDICT_COUNT] = {0}, witness = 0;
    for (int64_t j = 0; j < sample->width; j++) {
        const verdict_t verdict = judge_cell(sample, i, j);
        if (votes[NAME] == 0 && (verdict == NAME || verdict == STRANGER))
            witness = j;
        votes[verdict]++;
    }
    const bool like_a_row = votes[VALUE] > 0 || votes[NUMBER] > 0;
    const bool like_names = votes[NAME] > 0 || (votes[STRANGER] > 0 && votes[VALUE] == 0);
    *is_header = !like_a_row && (like_names || !sample->table->known);
    if ((like_a_row && like_names) || counts_from_zero(sample, i))
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 ", with '%.*s' in column %" PRId64
                       ", may be a header or a row; set header to true or false",
                       sample->records[i].line, LC_QUOTE(cell(sample, i, witness)), witness + 1);
    return LC_OK;
}

/* One text alone. In rows to predict, that may be a row with much missing. */
static bool is_title(const sample_t *sample, int i)
{
    const lc_record_t *record = &sample->records[i];
    const bool may_be_row =
        record->count == sample->width && (sample->table->known || sample->width <= 2);
    return !may_be_row && is_text(sample, i, 0) &&
           (record->filled == 1 || (*cell(sample, i, 0) == '#' && record->count != sample->width));
}

static bool has_numbers(const sample_t *sample, int i)
{
    int64_t j = 0;
    while (j < sample->width && !is_number(sample, i, j))
        j++;
    return j < sample->width;
}

/* Finds the header, or else the first row. Anything may stand above a header of words. Otherwise
 * only titles are skipped, for the rest might be damaged rows. */
static lc_status_t find_top(const sample_t *sample, int *top, lc_error_t **error)
{
    *top = 0;
    while (*top + 1 < sample->count && is_title(sample, *top))
        ++*top;
    int header = *top;
    while (header < sample->count && !could_be_header(sample, header))
        header++;
    if (header == sample->count || has_numbers(sample, header))
        header = *top;
    LC_TRY(judge_record(sample, header, &sample->table->has_header, error));
    *top = sample->table->has_header ? header : *top;
    return LC_OK;
}

static bool is_empty_column(const sample_t *sample, int top, int64_t j)
{
    while (top < sample->count && !*cell(sample, top, j))
        top++;
    return top == sample->count;
}

static lc_status_t make_sources(const sample_t *sample, int top, lc_error_t **error)
{
    lc_table_t *table = sample->table;
    table->sources = LC_NEW(&table->arena, lc_source_t, sample->width);
    LC_TRY(lc_arena_check(&table->arena, error));
    table->count = (int32_t)sample->width;
    for (int32_t j = 0; j < table->count; j++) {
        char number[LC_NUMBER_SIZE];
        lc_format(number, sizeof number, "%d", j + 1);
        table->sources[j].named = table->has_header && *cell(sample, top, j);
        const char *name = table->sources[j].named ? cell(sample, top, j) : number;
        table->sources[j].name = lc_arena_copy_string(&table->arena, name, strlen(name));
    }
    table->last = table->count - 1;
    while (table->last > 0 && is_empty_column(sample, top, table->last))
        table->last--;
    return lc_arena_check(&table->arena, error);
}

static lc_status_t lay_out(sample_t *sample, lc_error_t **error)
{
    lc_table_t *table = sample->table;
    int top = 0;
    LC_TRY(draw(sample, error));
    LC_TRY(find_top(sample, &top, error));
    table->first_line = sample->records[top].line;
    table->has_title = top > 0;
    if (table->has_header && !could_be_header(sample, top) &&
        sample->records[top].count != sample->width)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the header on line %" PRId64 " has %" PRId64
                       " cells, but the rows have %" PRId64,
                       table->first_line, sample->records[top].count, sample->width);
    if (!table->known)
        lc_table_note(table, "read a table of %" PRId64 " columns, separated by %s, with %s header",
                      sample->width,
                      separator_names[strchr(separators, table->separator) - separators],
                      table->has_header ? "a" : "no");
    if (top > 0)
        lc_table_note(table, "skipped the title above line %" PRId64 ", which starts '%.*s'",
                      table->first_line, LC_QUOTE(cell(sample, 0, 0)));
    return make_sources(sample, top, error);
}

lc_status_t lc_table_find_layout(lc_table_t *table, lc_error_t **error)
{
    sample_t *sample = LC_NEW(&table->arena, sample_t, 1);
    LC_TRY(lc_arena_check(&table->arena, error));
    lc_input_t head;
    lc_status_t status = lc_input_copy_head(table->input, &head, error);
    if (status == LC_OK) {
        const int choice = lc_params_choice(table->params, LC_OPTION_SEPARATOR);
        table->separator = lc_guess_separator(head.buffer.bytes);
        if (choice > 0 || !table->separator)
            table->separator = separators[choice > 0 ? (size_t)choice - 1 : strlen(separators) - 1];
        sample->table = table;
        lc_records_open(&sample->cells, &head, table->separator);
        status = lay_out(sample, error);
        lc_records_close(&sample->cells);
    }
    lc_input_close(&head);
    return status;
}
