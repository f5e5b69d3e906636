/* The section of a model file that holds the schema of its table. */
#include "io/sections.h"

/* A column takes at least its name's length and its role. */
enum { SMALLEST_COLUMN = 2 * sizeof(int64_t) };

/* A schema is shared, so a writer works on copies of its parts. */
static lc_column_t transfer_column(lc_archive_t *archive, lc_column_t column)
{
    column.name = lc_archive_text(archive, column.name);
    column.role = (lc_role_t)lc_archive_integer(archive, column.role, 0, LC_ROLE_COUNT - 1);
    if (column.role == LC_ROLE_NUMBER) {
        column.fill = lc_archive_real(archive, column.fill);
        lc_archive_require(archive, isfinite(column.fill));
    } else if (column.role == LC_ROLE_CATEGORY) {
        lc_transfer_classes(archive, &column.categories);
        lc_archive_require(archive, column.categories.count > 0 && !column.categories.integers);
    }
    return column;
}

static void transfer_flag(lc_archive_t *archive, bool *flag)
{
    const bool value = lc_archive_integer(archive, *flag, 0, 1);
    if (archive->source)
        *flag = value;
}

static void serialize_label_type(lc_archive_t *archive, lc_schema_t *schema)
{
    enum { NUMBERS, TEXT, DECLARED_TEXT };
    const int64_t type = lc_archive_integer(
        archive, schema->has_declared_labels ? DECLARED_TEXT : schema->has_text_labels, NUMBERS,
        DECLARED_TEXT);
    if (archive->source) {
        schema->has_text_labels = type != NUMBERS;
        schema->has_declared_labels = type == DECLARED_TEXT;
    }
}

static void transfer_schema(lc_archive_t *archive, lc_schema_t *schema)
{
    const size_t section = lc_archive_open_section(archive, "TABL");
    transfer_flag(archive, &schema->has_header);
    transfer_flag(archive, &schema->has_decimal_comma);
    serialize_label_type(archive, schema);
    const char *missing = lc_archive_text(archive, schema->missing);
    const int64_t most = lc_min(LC_MAX_COLUMNS, lc_archive_room(archive, SMALLEST_COLUMN));
    const int32_t count = (int32_t)lc_archive_integer(archive, schema->count, 1, most);
    if (archive->source) {
        schema->missing = missing;
        schema->count = count;
        schema->columns = LC_NEW(archive->arena, lc_column_t, count);
    }
    int64_t roles[LC_ROLE_COUNT] = {0};
    for (int32_t j = 0; j < count && lc_archive_require(archive, schema->columns); j++) {
        const lc_column_t column = transfer_column(archive, schema->columns[j]);
        lc_archive_require(archive, roles[column.role]++ == 0 || column.role < LC_ROLE_LABEL);
        if (archive->source)
            schema->columns[j] = column;
    }
    lc_archive_close_section(archive, section);
}

lc_status_t lc_transfer_schema(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    if (!archive->source) {
        transfer_schema(archive, model->schema);
        return LC_OK;
    }
    lc_schema_t *schema = model->schema = lc_schema_create();
    if (!schema)
        return LC_FAIL_MEMORY(error);
    lc_arena_t *own = archive->arena;
    archive->arena = &schema->arena;
    transfer_schema(archive, schema);
    archive->arena = own;
    LC_TRY(lc_arena_check(&schema->arena, error));
    if (archive->failed)
        return LC_OK;
    lc_schema_measure(schema);
    return lc_archive_require(archive, schema->width == model->columns)
               ? lc_schema_complete(schema, error)
               : LC_OK;
}
