/* What each column of a file is for: as the options say, and as it was in a model's training. */
#include "io/table/table.h"

typedef struct casting {
    lc_table_t *table;
    lc_string_table_t names;
    int32_t *places; /* for each name: its source, or REPEATED */
} casting_t;

enum { REPEATED = -1 };

static const struct special {
    lc_option_id_t option;
    lc_role_t role;
} specials[] = {{LC_OPTION_LABEL, LC_ROLE_LABEL},
                {LC_OPTION_WEIGHTS, LC_ROLE_WEIGHTS},
                {LC_OPTION_GROUPS, LC_ROLE_GROUPS}};

static lc_status_t refuse_repeat(const casting_t *job, const char *name, lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_FORMAT, "line %" PRId64 ": two columns have the name '%.*s'",
                   job->table->first_line, LC_QUOTE(name));
}

static lc_status_t index_names(casting_t *job, lc_error_t **error)
{
    lc_table_t *table = job->table;
    job->places = LC_NEW(&table->arena, int32_t, table->count);
    LC_TRY(lc_arena_check(&table->arena, error));
    for (int32_t j = 0; j < table->count; j++) {
        const char *name = table->sources[j].name;
        const int32_t before = job->names.count,
                      number = lc_string_table_add(&job->names, name, strlen(name));
        if (number < 0)
            return LC_FAIL_MEMORY(error);
        job->places[number] = number < before ? REPEATED : j;
    }
    return LC_OK;
}

/* The source of this name, or else the only one that differs in case, or else NULL. */
static lc_status_t find_name(const casting_t *job, const char *name, lc_source_t **source,
                             lc_error_t **error)
{
    const lc_table_t *table = job->table;
    const int32_t number = lc_string_table_find(&job->names, name, strlen(name));
    if (number >= 0 && job->places[number] == REPEATED)
        return refuse_repeat(job, name, error);
    *source = number >= 0 ? &table->sources[job->places[number]] : nullptr;
    for (int32_t j = 0; number < 0 && j < table->count; j++) {
        if (!lc_is_equal_ignore_case(name, table->sources[j].name))
            continue;
        if (*source)
            return refuse_repeat(job, name, error);
        *source = &table->sources[j];
    }
    return LC_OK;
}

/* `option` is NULL if it is the model that names the column. */
static void explain_absence(const lc_table_t *table, lc_status_t status, const char *option,
                            const char *name, lc_error_t **error)
{
    char wanted_by[64] = "the model needs";
    if (option)
        lc_format(wanted_by, sizeof wanted_by, "the option %s names", option);
    lc_suggestion_t nearest = {.query = name};
    for (int32_t j = 0; j < table->count; j++)
        lc_suggestion_update(&nearest, table->sources[j].name);
    if (table->has_header)
        lc_error_set(error, status,
                     "%s the column '%.*s', which the header on line %" PRId64
                     " lacks; the nearest of its %d is '%.*s'",
                     wanted_by, LC_QUOTE(name), table->first_line, table->count,
                     LC_QUOTE(nearest.name));
    else
        lc_error_set(
            error, status,
            "%s the column '%.*s', but the table has no header, and its columns are 1 to %d",
            wanted_by, LC_QUOTE(name), table->count);
}

/* The source that an option means by a name, or else by a number from 1. */
static lc_status_t find_source(const casting_t *job, lc_option_id_t option, const char *word,
                               lc_source_t **source, lc_error_t **error)
{
    const lc_table_t *table = job->table;
    int64_t number = 0;
    LC_TRY(find_name(job, word, source, error));
    if (!*source && lc_parse_integer(word, &number) && number >= 1 && number <= table->count)
        *source = &table->sources[number - 1];
    if (*source)
        return LC_OK;
    explain_absence(table, LC_ERROR_OPTION, lc_option(option)->name, word, error);
    return LC_ERROR_OPTION;
}

/* An option may take a feature away only while the schema is still to be learnt. */
static lc_status_t recast(const lc_table_t *table, lc_source_t *source, lc_option_id_t option,
                          lc_role_t role, lc_error_t **error)
{
    const lc_role_t open = table->known ? LC_ROLE_IGNORED : LC_ROLE_NUMBER;
    if (source->role != open && source->role != role)
        return LC_FAIL(
            error, LC_ERROR_OPTION, "the option %s names the column '%.*s', which %s the role '%s'",
            lc_option(option)->name, LC_QUOTE(source->name),
            table->known ? "in the model has" : "already has", lc_role_name(source->role));
    source->role = role;
    return LC_OK;
}

static lc_status_t cast_special(const casting_t *job, struct special special, lc_error_t **error)
{
    const char *word = lc_params_text(job->table->params, special.option);
    if (!*word)
        return LC_OK;
    lc_source_t *source = lc_table_source(job->table, special.role);
    if (source)
        source->role = LC_ROLE_IGNORED;
    if (strcmp(word, "none") == 0)
        return LC_OK;
    LC_TRY(find_source(job, special.option, word, &source, error));
    return recast(job->table, source, special.option, special.role, error);
}

/* The option is `ignore`, `numbers` or `categories`. Labels may be declared categories too. */
static lc_status_t cast_listed(const casting_t *job, lc_option_id_t option, lc_role_t role,
                               lc_error_t **error)
{
    lc_table_t *table = job->table;
    const char *list = lc_params_text(table->params, option);
    const bool one_name = lc_string_table_find(&job->names, list, strlen(list)) >= 0;
    char *rest = lc_arena_copy_string(&table->arena, list, strlen(list));
    LC_TRY(lc_arena_check(&table->arena, error));
    for (const char *word; (word = lc_next_item(&rest, one_name ? "" : ","));) {
        lc_source_t *source = nullptr;
        LC_TRY(find_source(job, option, word, &source, error));
        source->declared = role != LC_ROLE_IGNORED;
        if (role != LC_ROLE_CATEGORY ||
            (source->role != LC_ROLE_LABEL && source->role != LC_ROLE_IGNORED))
            LC_TRY(recast(table, source, option, role, error));
    }
    return LC_OK;
}

/* The label is the last column that is not spoken for. */
static void cast_default_label(lc_table_t *table)
{
    if (table->known || *lc_params_text(table->params, LC_OPTION_LABEL) ||
        *lc_params_text(table->params, LC_OPTION_LABELS))
        return;
    int32_t j = table->last;
    while (j > 0 && table->sources[j].role != LC_ROLE_NUMBER)
        j--;
    if (table->sources[j].role == LC_ROLE_NUMBER)
        table->sources[j].role = LC_ROLE_LABEL;
    if (!table->has_header && table->last < table->count - 1)
        lc_table_note(table, "warning: the last column is empty, so the label is column %d", j + 1);
}

/* Groups matter only to cross-validation, which learns its own schema. */
static void link_source(lc_table_t *table, int32_t column, lc_source_t *source)
{
    const lc_role_t role = table->known->columns[column].role;
    table->origins[column] = source;
    source->known_categories = &table->known->columns[column].categories;
    source->role = role == LC_ROLE_GROUPS ? LC_ROLE_IGNORED : role;
}

static lc_status_t match_names(const casting_t *job, lc_error_t **error)
{
    lc_table_t *table = job->table;
    for (int32_t k = 0; k < table->known->count; k++) {
        const lc_column_t *column = &table->known->columns[k];
        lc_source_t *source = nullptr;
        if (column->role != LC_ROLE_IGNORED)
            LC_TRY(find_name(job, column->name, &source, error));
        if (source && source->role != LC_ROLE_IGNORED)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "the column '%.*s' would stand for two of the model's, whose names "
                           "differ only in case",
                           LC_QUOTE(source->name));
        if (!source && lc_role_is_feature(column->role)) {
            explain_absence(table, LC_ERROR_DATA, nullptr, column->name, error);
            return LC_ERROR_DATA;
        }
        if (source)
            link_source(table, k, source);
    }
    return LC_OK;
}

/* The table has all of the training columns, all but the label, or the features alone. */
static lc_status_t match_places(lc_table_t *table, lc_error_t **error)
{
    const lc_schema_t *known = table->known;
    const int32_t count =
        table->last < known->count && table->count > known->count ? known->count : table->count;
    bool has_label = false;
    for (int32_t k = 0; k < known->count; k++)
        has_label |= known->columns[k].role == LC_ROLE_LABEL;
    if (count != known->count && count != known->count - has_label && count != known->features)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "line %" PRId64 " has %d cells, but the model's table had %d%s; without "
                       "names in both, columns are matched by position",
                       table->first_line, count, known->count, has_label ? " with its label" : "");
    for (int32_t k = 0, j = 0; k < known->count; k++) {
        const lc_role_t role = known->columns[k].role;
        if (count == known->count || lc_role_is_feature(role) ||
            (count > known->features && role != LC_ROLE_LABEL))
            link_source(table, k, &table->sources[j++]);
    }
    if (table->has_header || known->has_header)
        lc_table_note(table, "%smatched columns by position, as %s table has no header",
                      table->has_header ? "warning: " : "",
                      table->has_header ? "the model's" : "this");
    return LC_OK;
}

static lc_status_t assign(casting_t *job, lc_error_t **error)
{
    lc_table_t *table = job->table;
    const lc_schema_t *known = table->known;
    table->origins = LC_NEW(&table->arena, lc_source_t *, known ? known->count : table->count);
    LC_TRY(index_names(job, error));
    for (int32_t j = 0; !known && j < table->count; j++) {
        table->origins[j] = &table->sources[j];
        table->sources[j].role = LC_ROLE_NUMBER;
    }
    if (known)
        LC_TRY(known->has_header && table->has_header ? match_names(job, error)
                                                      : match_places(table, error));
    for (int i = 0; i < LC_COUNT(specials); i++)
        LC_TRY(cast_special(job, specials[i], error));
    LC_TRY(cast_listed(job, LC_OPTION_IGNORE, LC_ROLE_IGNORED, error));
    cast_default_label(table);
    LC_TRY(cast_listed(job, LC_OPTION_CATEGORIES, LC_ROLE_CATEGORY, error));
    LC_TRY(cast_listed(job, LC_OPTION_NUMBERS, LC_ROLE_NUMBER, error));
    for (int32_t j = 0; j < table->count; j++) {
        lc_source_t *source = &table->sources[j], *same = nullptr;
        if (source->role == LC_ROLE_IGNORED)
            continue;
        if (!known) /* a model must be able to find the column again */
            LC_TRY(find_name(job, source->name, &same, error));
        source->slot = table->slots++;
        source->as_text = lc_role_starts_as_text(source->role);
    }
    return LC_OK;
}

lc_status_t lc_table_assign_roles(lc_table_t *table, lc_error_t **error)
{
    casting_t job = {.table = table};
    const lc_status_t status = assign(&job, error);
    lc_string_table_release(&job.names);
    return status;
}
