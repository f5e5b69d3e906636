/* The schema of a table: which columns are worth keeping, and their categories. */
#include "io/table/table.h"

#include <stdlib.h>

enum {
    /* Of more categories, the most common are kept. Some trainers make the indicators dense. */
    MOST_CATEGORIES = 1000,
    /* Where values come so many times on average, one that comes once may be mistyped. */
    COMMON = 10
};

typedef struct findings {
    lc_list_t numbers, categories, trimmed, counters, left_out, twins, singles;
} findings_t;

typedef struct category {
    const char *name;
    int64_t count;
} category_t;

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const category_t *)a)->name, ((const category_t *)b)->name);
}

static int compare_counts(const void *a, const void *b)
{
    const int order =
        lc_compare_integers(&((const category_t *)b)->count, &((const category_t *)a)->count);
    return order ? order : compare_names(a, b);
}

static void list_categories(lc_table_t *table, const lc_source_t *source, lc_column_t *column,
                            findings_t *found)
{
    category_t *all = LC_NEW(&table->arena, category_t, source->texts.count + 1);
    if (!all)
        return;
    int32_t count = 0;
    for (int32_t code = source->missing ? LC_MISSING : 0; code < source->texts.count; code++)
        all[count++] = (category_t){lc_source_text(source, code), lc_source_count(source, code)};
    if (count > MOST_CATEGORIES && !source->declared) {
        qsort(all, (size_t)count, sizeof *all, compare_counts);
        lc_list_add(&found->trimmed, "%.*s (of %d)", LC_QUOTE(source->name), count);
        count = MOST_CATEGORIES;
    }
    qsort(all, (size_t)count, sizeof *all, compare_names);
    const lc_classes_t sorted = {count, LC_NEW(&table->arena, const char *, count), nullptr};
    if (!sorted.names)
        return;
    for (int32_t k = 0; k < count; k++)
        sorted.names[k] = all[k].name;
    column->categories = lc_classes_copy(&sorted, &table->dataset->schema->arena);
    lc_list_add(&found->categories, "%.*s (%d)", LC_QUOTE(source->name), count);
}

static bool differ_by_a_slip(const char *a, const char *b)
{
    size_t length = strlen(a), other = strlen(b);
    length -= length > 1 && a[length - 1] == '.';
    other -= other > 1 && b[other - 1] == '.';
    return length == other && length > 1 && lc_has_prefix_ignore_case(a, b, length);
}

/* Two texts that differ only in case or by a full stop may be one, mistyped. */
static void find_twins(const lc_table_t *table, const lc_source_t *source, lc_list_t *twins)
{
    const int32_t count = (int32_t)lc_min(source->texts.count, MOST_CATEGORIES);
    for (int32_t a = 0; a < count; a++)
        for (int32_t b = 0; b < a; b++) {
            if (!differ_by_a_slip(lc_source_text(source, a), lc_source_text(source, b)))
                continue;
            const int32_t rare = lc_source_count(source, a) <= lc_source_count(source, b) ? a : b;
            lc_list_add(twins, "'%.*s' (line %" PRId64 ") and '%.*s' in %.*s",
                        LC_QUOTE(lc_source_text(source, rare)),
                        lc_table_line_of(table, source, rare),
                        LC_QUOTE(lc_source_text(source, a + b - rare)), LC_QUOTE(source->name));
            return;
        }
}

static void find_single(const lc_table_t *table, const lc_source_t *source, lc_list_t *singles)
{
    const int32_t count = source->texts.count;
    int32_t code = 0;
    while (code < count && lc_source_count(source, code) > 1)
        code++;
    if (code < count && count <= LC_MANY_VALUES &&
        table->rows - source->missing >= (int64_t)COMMON * count)
        lc_list_add(singles, "'%.*s' (line %" PRId64 ") in %.*s",
                    LC_QUOTE(lc_source_text(source, code)), lc_table_line_of(table, source, code),
                    LC_QUOTE(source->name));
}

static void describe(lc_table_t *table, lc_source_t *source, lc_column_t *column, findings_t *found)
{
    const char *flaw =
        lc_role_is_feature(source->role) ? lc_table_find_flaw(table, source) : nullptr;
    if (flaw) {
        lc_list_add(&found->left_out, "%.*s (%s)", LC_QUOTE(source->name), flaw);
        source->role = LC_ROLE_IGNORED;
    }
    column->role = source->role;
    column->name =
        lc_arena_copy_string(&table->dataset->schema->arena, source->name, strlen(source->name));
    if (source->role == LC_ROLE_NUMBER)
        lc_list_add(&found->numbers, "%.*s", LC_QUOTE(source->name));
    if (source->role == LC_ROLE_NUMBER && lc_table_counts_rows(table, source))
        lc_list_add(&found->counters, "%.*s", LC_QUOTE(source->name));
    if (source->role == LC_ROLE_CATEGORY)
        list_categories(table, source, column, found);
    if (source->role == LC_ROLE_CATEGORY || (source->role == LC_ROLE_LABEL && source->as_text)) {
        find_twins(table, source, &found->twins);
        find_single(table, source, &found->singles);
    }
}

/* Exports often end with a date, which is seldom what is to be predicted. */
static void check_default_label(lc_table_t *table)
{
    const lc_source_t *label = lc_table_source(table, LC_ROLE_LABEL);
    if (label && !label->declared && !*lc_params_text(table->params, LC_OPTION_LABEL) &&
        lc_table_holds_dates(table, label))
        lc_table_note(table,
                      "warning: the column '%.*s' holds dates, and is the label only because it "
                      "comes last (see the option label)",
                      LC_QUOTE(label->name));
}

static void report(lc_table_t *table, const findings_t *found)
{
    for (lc_role_t role = LC_ROLE_LABEL; role < LC_ROLE_COUNT; role++) {
        const lc_source_t *source = lc_table_source(table, role);
        if (source)
            lc_table_note(table, "%s: %s%.*s", lc_role_name(role), source->named ? "" : "column ",
                          LC_QUOTE(source->name));
    }
    check_default_label(table);
    lc_table_note_list(table, "numbers, which scale=auto standardises", &found->numbers);
    lc_table_note_list(table, "categories, with an indicator for each value", &found->categories);
    lc_table_note_list(table, "cut to the 1,000 most common values", &found->trimmed);
    lc_table_note_list(table, "left out", &found->left_out);
    lc_table_note_list(
        table,
        "warning: used, though they only count the rows (see the options ignore and numbers)",
        &found->counters);
    lc_table_note_list(table, "warning: kept apart, though they differ only in case or a full stop",
                       &found->twins);
    lc_table_note_list(table, "warning: values that come only once, and may be mistyped",
                       &found->singles);
}

lc_status_t lc_table_learn_schema(lc_table_t *table, lc_error_t **error)
{
    lc_schema_t *schema = table->dataset->schema = lc_schema_create();
    if (!schema)
        return LC_FAIL_MEMORY(error);
    const lc_source_t *label = lc_table_source(table, LC_ROLE_LABEL);
    const char *missing = lc_params_text(table->params, LC_OPTION_MISSING);
    schema->has_header = table->has_header;
    schema->has_decimal_comma = table->has_decimal_comma;
    schema->has_text_labels = label && label->as_text && !label->has_zero_padded_labels;
    schema->has_declared_labels = schema->has_text_labels && label->declared;
    schema->missing = lc_arena_copy_string(&schema->arena, missing, strlen(missing));
    schema->count = table->count;
    while (schema->count > table->last + 1 &&
           table->sources[schema->count - 1].missing == table->rows)
        schema->count--;
    schema->columns = LC_NEW(&schema->arena, lc_column_t, schema->count);
    LC_TRY(lc_arena_check(&schema->arena, error));

    findings_t found = {0};
    for (int32_t j = 0; j < schema->count; j++)
        describe(table, &table->sources[j], &schema->columns[j], &found);
    report(table, &found);
    LC_TRY(lc_arena_check(&table->arena, error));
    LC_TRY(lc_arena_check(&schema->arena, error));
    lc_schema_measure(schema);
    if (schema->features == 0)
        return LC_FAIL(error, LC_ERROR_DATA, "the table has no column to learn from%s%s",
                       found.left_out.count ? "; left out: " : "", found.left_out.text);
    return lc_schema_complete(schema, error);
}
