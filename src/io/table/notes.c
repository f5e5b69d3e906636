/* What the reader tells its user. */
#include "io/table/table.h"

enum { LONGEST_NOTE = 1024, FULL_LIST = 120 };

void lc_table_note(lc_table_t *table, const char *format, ...)
{
    char note[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    lc_format_list(note, sizeof note, format, arguments);
    va_end(arguments);
    table->arena.failed |= lc_string_table_add(&table->feed->notes, note, strlen(note)) < 0;
}

void lc_tally_add(lc_tally_t *tally, const lc_table_t *table, const lc_source_t *source,
                  int32_t code)
{
    const int64_t count = lc_source_count(source, code);
    /* Texts are added in order of first appearance, and missing cells after them. */
    if (count > 0 && (tally->count == 0 || (code == LC_MISSING &&
                                            lc_table_line_of(table, source, code) < tally->line))) {
        tally->line = lc_table_line_of(table, source, code);
        lc_format(tally->example, sizeof tally->example, "%.*s",
                  LC_QUOTE(lc_source_text(source, code)));
    }
    tally->count += count;
}

void lc_list_add(lc_list_t *list, const char *format, ...)
{
    char *end = list->text + strlen(list->text);
    list->count++;
    if (end - list->text >= FULL_LIST)
        return;
    end = stpcpy(end, list->shown++ ? ", " : "");
    va_list arguments;
    va_start(arguments, format);
    lc_format_list(end, (size_t)(list->text + sizeof list->text - end), format, arguments);
    va_end(arguments);
}

void lc_table_note_list(lc_table_t *table, const char *heading, const lc_list_t *list)
{
    if (list->count > list->shown)
        lc_table_note(table, "%s: %s and %" PRId64 " more", heading, list->text,
                      list->count - list->shown);
    else if (list->count > 0)
        lc_table_note(table, "%s: %s", heading, list->text);
}
