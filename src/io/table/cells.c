/* The cells of a table: each is a number, a text, or missing. */
#include "io/table/table.h"
#include "runtime/decimal.h"

/* Leaves room to weigh a number and to sum over any number of rows. */
#define LARGEST_NUMBER 1e150

enum { LONGEST_NUMBER = 64 }; /* with a decimal comma */

static const char *missing_option(const lc_table_t *table)
{
    const char *given = lc_params_text(table->params, LC_OPTION_MISSING);
    return *given || !table->known ? given : table->known->missing;
}

lc_status_t lc_table_set_notation(lc_table_t *table, lc_error_t **error)
{
    table->takes[LC_POINT] = !lc_params_is(table->params, LC_OPTION_DECIMAL, "comma");
    table->takes[LC_COMMA] = !lc_params_is(table->params, LC_OPTION_DECIMAL, "point");
    char *rest =
        lc_arena_copy_string(&table->arena, missing_option(table), strlen(missing_option(table)));
    LC_TRY(lc_arena_check(&table->arena, error));
    for (const char *word; (word = lc_next_item(&rest, ","));) {
        double number = 0;
        if (lc_string_table_add(&table->missing_words, word, strlen(word)) < 0 ||
            (lc_parse_real(word, &number) &&
             !lc_buffer_append(&table->missing_numbers, &number, sizeof number)))
            return LC_FAIL_MEMORY(error);
    }
    return LC_OK;
}

static bool parse_with_comma(const char *text, const char *comma, double *number)
{
    char copy[LONGEST_NUMBER];
    if (!comma[1] || !memccpy(copy, text, '\0', sizeof copy))
        return false;
    copy[comma - text] = '.';
    return lc_parse_real(copy, number);
}

bool lc_table_parse_number(const lc_table_t *table, const char *text, double *number)
{
    if ((*text < '0' || *text > '9') && *text != '-' && *text != '+' && *text != '.')
        return false;
    const char *end = lc_scan_real(text, number);
    const bool whole = *end == ',' ? table->takes[LC_COMMA] && parse_with_comma(text, end, number)
                                   : !*end && (table->takes[LC_POINT] || !strchr(text, '.'));
    return whole && fabs(*number) <= LARGEST_NUMBER;
}

bool lc_table_stands_for_missing(const lc_table_t *table, double number)
{
    const double *numbers = (const double *)table->missing_numbers.bytes;
    for (size_t i = 0; i < table->missing_numbers.size / sizeof *numbers; i++)
        if (number == numbers[i])
            return true;
    return false;
}

/* Missing in any column: empty, a spreadsheet's error value, or listed in the option `missing`. */
static bool is_always_missing(const lc_table_t *table, const char *text)
{
    return !*text || lc_is_equal_ignore_case(text, "#N/A") ||
           lc_string_table_find(&table->missing_words, text, strlen(text)) >= 0;
}

/* Conventionally missing, but also a possible category. */
static bool is_missing_marker(const char *text)
{
    static const char *const markers[] = {"?", "NA", "N/A", "NaN", "NULL"};
    for (int i = 0; i < LC_COUNT(markers) && strnlen(text, sizeof "NULL") < sizeof "NULL"; i++)
        if (lc_is_equal_ignore_case(text, markers[i]))
            return true;
    return false;
}

bool lc_table_is_missing(const lc_table_t *table, const char *text)
{
    return is_missing_marker(text) || is_always_missing(table, text);
}

/* A marker is a category in a column that was declared as categories when the schema was inferred.
 */
static bool is_marker_a_category(const lc_table_t *table, const lc_source_t *source,
                                 const char *marker)
{
    if (!table->known)
        return source->declared && source->as_text;
    if (source->role == LC_ROLE_LABEL)
        return table->known->has_declared_labels;
    return source->role == LC_ROLE_CATEGORY &&
           lc_classes_find(source->known_categories, marker) >= 0;
}

static bool is_missing_cell(const lc_table_t *table, const lc_source_t *source, const char *text)
{
    return is_always_missing(table, text) ||
           (is_missing_marker(text) && !is_marker_a_category(table, source, text));
}

/* As in 1,234 or -12.500, but not in 0,125 or 1234.567. */
static bool might_part_thousands(const char *text, const char *mark)
{
    text += *text == '-' || *text == '+';
    return mark > text && mark - text <= 3 && *text != '0' && strspn(mark + 1, LC_DIGITS) == 3 &&
           !mark[4];
}

static void record_mark(lc_source_t *source, const char *text, int64_t line)
{
    const char *at = text;
    while (*at && *at != '.' && *at != ',')
        at++;
    lc_mark_t *mark = &source->marks[*at == ',' ? LC_COMMA : LC_POINT];
    if (!*at || mark->certain)
        return;
    if (mark->line == 0) {
        mark->line = line;
        lc_format(mark->text, sizeof mark->text, "%s", text);
    }
    mark->certain = !might_part_thousands(text, at);
}

static lc_status_t store_text(const lc_table_t *table, lc_source_t *source, const char *text,
                              lc_value_t *value, lc_error_t **error)
{
    const size_t length = strlen(text);
    int32_t code = lc_string_table_find(&source->texts, text, length);
    if (code < 0 && is_missing_cell(table, source, text)) {
        source->missing++;
        *value = lc_code_value(LC_MISSING);
        return LC_OK;
    }
    if (code < 0) {
        code = lc_string_table_add(&source->texts, text, length);
        if (code < 0 || !lc_buffer_append(&source->counts, &(int64_t){0}, sizeof(int64_t)))
            return LC_FAIL_MEMORY(error);
    }
    ((int64_t *)source->counts.bytes)[code]++;
    *value = lc_code_value(code);
    return LC_OK;
}

lc_status_t lc_table_store_cell(const lc_table_t *table, lc_source_t *source, const char *text,
                                int64_t line, lc_value_t *value, lc_error_t **error)
{
    if (source->as_text || !lc_table_parse_number(table, text, &value->number))
        return store_text(table, source, text, value, error);
    if (lc_table_stands_for_missing(table, value->number))
        return store_text(table, source, "", value, error);
    /* Long identifiers that differ may round to the same double. */
    if (fabs(value->number) >= LC_EXACT_INTEGERS && !strpbrk(text, "eE") &&
        lc_table_may_identify(table, source))
        return store_text(table, source, text, value, error);
    record_mark(source, text, line);
    return LC_OK;
}

lc_status_t lc_table_spell_numbers(lc_table_t *table, lc_source_t *source, lc_error_t **error)
{
    int64_t numbers = table->rows;
    for (int32_t code = LC_MISSING; code < source->texts.count; code++)
        numbers -= lc_source_count(source, code);
    for (int64_t row = 0; numbers > 0 && row < table->rows; row++) {
        lc_value_t *value = lc_table_cell(table, row, source);
        if (isnan(value->number))
            continue;
        char text[LC_NUMBER_SIZE];
        lc_format_real(text, value->number);
        char *point = table->takes[LC_POINT] ? nullptr : strchr(text, '.');
        if (point)
            *point = ',';
        LC_TRY(store_text(table, source, text, value, error));
    }
    source->as_text = true;
    return LC_OK;
}

void lc_table_parse_texts(lc_table_t *table, lc_source_t *source)
{
    for (int64_t row = 0; row < table->rows; row++) {
        lc_value_t *value = lc_table_cell(table, row, source);
        const char *text = lc_source_text(source, lc_value_code(*value));
        if (lc_table_parse_number(table, text, &value->number))
            record_mark(source, text, lc_table_line(table, row));
    }
    source->as_text = false;
}

int64_t lc_table_line_of(const lc_table_t *table, const lc_source_t *source, int32_t code)
{
    int64_t row = 0;
    while (lc_table_cell(table, row, source)->bits != lc_code_value(code).bits)
        row++;
    return lc_table_line(table, row);
}

/* The earliest number with a mark in any column, which is certain if any column's is. */
static lc_mark_t first_mark(const lc_table_t *table, lc_decimal_t decimal)
{
    lc_mark_t first = {0};
    bool certain = false;
    for (int32_t j = 0; j < table->count; j++) {
        const lc_mark_t *mark = &table->sources[j].marks[decimal];
        if (table->sources[j].as_text || mark->line == 0)
            continue;
        certain |= mark->certain;
        first = first.line == 0 || mark->line < first.line ? *mark : first;
    }
    first.certain = certain;
    return first;
}

lc_status_t lc_table_check_marks(lc_table_t *table, lc_error_t **error)
{
    const lc_mark_t point = first_mark(table, LC_POINT), comma = first_mark(table, LC_COMMA);
    if (point.line && comma.line)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has '%s' and line %" PRId64
                       " has '%s': write numbers with one decimal mark, and none between thousands",
                       comma.line, comma.text, point.line, point.text);
    table->has_decimal_comma = comma.line > 0;
    const lc_mark_t *mark = comma.line ? &comma : &point;
    const bool expected = table->known ? table->known->has_decimal_comma == (comma.line > 0)
                                       : !comma.line && table->separator != ';';
    if (mark->line && !mark->certain && !expected &&
        lc_params_is(table->params, LC_OPTION_DECIMAL, "auto"))
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 ": the mark in '%s' may part thousands or decimals; remove "
                       "it if thousands, or else set decimal to %s",
                       mark->line, mark->text, comma.line ? "comma" : "point");
    if (comma.line && !table->known)
        lc_table_note(table, "read commas in numbers as decimal marks, as in '%s'", comma.text);
    return LC_OK;
}
