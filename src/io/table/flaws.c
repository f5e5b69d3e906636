/* Columns that say which row is which, or when it was written. A model would learn from them the
 * order of its training file, which is often that of the labels, and new rows do not share it. */
#include "io/table/table.h"

#define KEPT_BY_NUMBERS "; the option numbers keeps it"

/* As in id, ID_client, order_id and PassengerId, but not in grid or IDLE. */
static bool has_the_word_id(const char *name)
{
    if (lc_has_prefix_ignore_case(name, "id", 2) && !strspn(name + 2, LC_LETTERS))
        return true;
    const size_t length = strlen(name);
    if (length < 3 || !lc_is_equal_ignore_case(name + length - 2, "id"))
        return false;
    const char *before = name + length - 3;
    return strchr("_-. ", *before) || (before[1] == 'I' && strchr(LC_SMALL_LETTERS, *before));
}

/* pandas and R write the rows' numbers first, under no name; and pandas reads that as this one. */
static bool is_named_as_identifier(const lc_table_t *table, const lc_source_t *source)
{
    if (!source->named)
        return table->has_header && source == table->sources;
    return has_the_word_id(source->name) || strcmp(source->name, "Unnamed: 0") == 0;
}

bool lc_table_may_identify(const lc_table_t *table, const lc_source_t *source)
{
    return !table->known && source->role == LC_ROLE_NUMBER && !source->declared &&
           is_named_as_identifier(table, source);
}

static bool spells_numbers(const lc_table_t *table, const lc_source_t *source)
{
    double number = 0;
    for (int32_t code = 0; code < source->texts.count; code++)
        if (!lc_table_parse_number(table, lc_source_text(source, code), &number))
            return false;
    return true;
}

bool lc_table_holds_identifiers(const lc_table_t *table, const lc_source_t *source)
{
    if (!lc_table_may_identify(table, source))
        return false;
    if (source->texts.count > 0) /* some may have been too long for a double */
        return spells_numbers(table, source);
    for (int64_t row = 0; row < table->rows; row++) {
        const double number = lc_table_cell(table, row, source)->number;
        if (number > floor(number))
            return false;
    }
    return true;
}

static bool is_month(const char *word)
{
    const char *month = "janfebmaraprmayjunjulaugsepoctnovdec";
    while (*month && !lc_has_prefix_ignore_case(word, month, 3))
        month += 3;
    return *month;
}

/* In a form, Y is four digits, y is two, d is one or two, and M is a month's name. A time may
 * follow. */
static bool has_form(const char *text, const char *form)
{
    for (; *form; form++) {
        const size_t length = *form == 'M'           ? strspn(text, LC_LETTERS)
                              : strchr("Yyd", *form) ? strspn(text, LC_DIGITS)
                                                     : *text == *form;
        if (length == 0 || (*form == 'Y' && length != 4) || (*form == 'y' && length != 2) ||
            (*form == 'd' && length > 2) || (*form == 'M' && !is_month(text)))
            return false;
        text += length;
    }
    return !*text || *text == ' ' || *text == 'T';
}

static bool is_date(const char *text)
{
    static const char *const forms[] = {"Y-d-d", "Y/d/d", "Y.d.d", "d-d-Y", "d/d/Y", "d.d.Y",
                                        "d.d.y", "d/d/d", "d-M-Y", "d-M-d", "d M Y", "M d, Y"};
    for (int i = 0; i < LC_COUNT(forms); i++)
        if (has_form(text, forms[i]))
            return true;
    return false;
}

bool lc_table_holds_dates(const lc_table_t *table, const lc_source_t *source)
{
    int64_t dates = 0;
    for (int32_t code = 0; code < source->texts.count; code++)
        dates += is_date(lc_source_text(source, code)) ? lc_source_count(source, code) : 0;
    return 2 * dates > table->rows - source->missing;
}

/* A few values that recur are categories, even if they look like dates, as 20/10/5 does. */
bool lc_table_holds_many_dates(const lc_table_t *table, const lc_source_t *source)
{
    const int64_t different = source->texts.count;
    return (different > LC_MANY_VALUES || 2 * different > table->rows - source->missing) &&
           lc_table_holds_dates(table, source);
}

bool lc_table_counts_rows(const lc_table_t *table, const lc_source_t *source)
{
    const double first = lc_table_cell(table, 0, source)->number;
    int64_t row = 1;
    while (row < table->rows && lc_table_cell(table, row, source)->number == first + (double)row)
        row++;
    return !source->declared && row == table->rows && row > LC_MANY_VALUES;
}

static bool is_named_as_row_number(const lc_source_t *source)
{
    static const char *const names[] = {
        "#",     "index",  "idx",       "no",         "no.",        "nr",      "row",
        "rowid", "row_no", "rownumber", "row_number", "row number", "rownames"};
    for (int i = 0; i < LC_COUNT(names); i++)
        if (lc_is_equal_ignore_case(source->name, names[i]))
            return true;
    return false;
}

/* A count under another name, elsewhere, from another number, or alone, may well be a time. */
static bool holds_row_numbers(const lc_table_t *table, const lc_source_t *source)
{
    const double first = lc_table_cell(table, 0, source)->number;
    if (source != table->sources || !is_named_as_row_number(source) || (first != 0 && first != 1) ||
        !lc_table_counts_rows(table, source))
        return false;
    for (int32_t j = 1; j < table->count; j++)
        if (lc_role_is_feature(table->sources[j].role) && table->sources[j].missing < table->rows)
            return true;
    return false;
}

const char *lc_table_find_flaw(const lc_table_t *table, const lc_source_t *source)
{
    const int64_t present = table->rows - source->missing, different = source->texts.count;
    if (present == 0)
        return "empty";
    if (source->role == LC_ROLE_NUMBER)
        return holds_row_numbers(table, source) ? "row numbers" KEPT_BY_NUMBERS : nullptr;
    if (source->declared)
        return nullptr;
    if (lc_table_holds_many_dates(table, source))
        return "dates";
    const bool named = is_named_as_identifier(table, source);
    if (2 * different <= present)
        return nullptr;
    if (named)
        return spells_numbers(table, source) ? "identifiers" KEPT_BY_NUMBERS : "identifiers";
    return different > LC_MANY_VALUES ? "identifiers or free text" : nullptr;
}
