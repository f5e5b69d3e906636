#include "data/schema.h"

#include "linalg/matrix.h"
#include "runtime/text.h"

#include <stdlib.h>

/* Of a column's name, so much is repeated in the name of each of its indicators. */
enum { LONGEST_PREFIX = 200 };

lc_schema_t *lc_schema_create(void)
{
    return lc_schema_share(calloc(1, sizeof(lc_schema_t)));
}

lc_schema_t *lc_schema_share(lc_schema_t *schema)
{
    if (schema)
        schema->owners++;
    return schema;
}

void lc_schema_release(lc_schema_t *schema)
{
    if (!schema || --schema->owners > 0)
        return;
    lc_arena_release(&schema->arena);
    free(schema);
}

void lc_schema_measure(lc_schema_t *schema)
{
    for (lc_column_t *column = schema->columns; column < schema->columns + schema->count;
         column++) {
        column->first = (int32_t)lc_min(schema->width, LC_MAX_COLUMNS);
        schema->features += lc_role_is_feature(column->role);
        schema->width += column->role == LC_ROLE_NUMBER ? 1 : column->categories.count;
    }
}

static void name_indicators(const lc_column_t *column, const char **names, lc_arena_t *arena)
{
    const lc_classes_t *categories = &column->categories;
    const int prefix = lc_get_utf8_prefix_length(column->name, LONGEST_PREFIX);
    size_t room = 0;
    for (int32_t k = 0; k < categories->count; k++)
        room += (size_t)prefix + strlen(categories->names[k]) + sizeof "=";
    char *text = LC_NEW(arena, char, (int64_t)room);
    for (int32_t k = 0; text && k < categories->count; k++) {
        names[k] = text;
        text = mempcpy(text, column->name, (size_t)prefix);
        text = stpcpy(stpcpy(text, "="), categories->names[k]) + 1;
    }
}

lc_status_t lc_schema_complete(lc_schema_t *schema, lc_error_t **error)
{
    if (schema->width > LC_MAX_COLUMNS)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the categories make %" PRId64 " columns, and the limit is %d",
                       schema->width, LC_MAX_COLUMNS);
    schema->names = LC_NEW(&schema->arena, const char *, schema->width);
    for (int32_t j = 0; schema->names && j < schema->count; j++) {
        const lc_column_t *column = &schema->columns[j];
        if (column->role == LC_ROLE_NUMBER)
            schema->names[column->first] = column->name;
        else if (column->role == LC_ROLE_CATEGORY)
            name_indicators(column, schema->names + column->first, &schema->arena);
    }
    return lc_arena_check(&schema->arena, error);
}

const char *lc_role_name(lc_role_t role)
{
    static const char *const names[LC_ROLE_COUNT] = {"ignored", "number",  "category",
                                                     "label",   "weights", "groups"};
    return names[role];
}

static const lc_column_t *next_feature(const lc_column_t *column)
{
    while (!lc_role_is_feature(column->role))
        column++;
    return column;
}

bool lc_schemas_agree(const lc_schema_t *a, const lc_schema_t *b, bool in_fills)
{
    if (a == b)
        return true;
    bool same = a->features == b->features && a->width == b->width;
    const lc_column_t *x = a->columns, *y = b->columns;
    for (int32_t j = 0; same && j < a->features; j++, x++, y++) {
        x = next_feature(x);
        y = next_feature(y);
        same = x->role == y->role && x->first == y->first && (!in_fills || x->fill == y->fill);
    }
    for (int64_t j = 0; same && j < a->width; j++)
        same = strcmp(a->names[j], b->names[j]) == 0;
    return same;
}
