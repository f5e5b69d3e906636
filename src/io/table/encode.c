/* From cells to a dataset. The cells become the matrix's values where they lie, one for each
 * feature; if there are categories the matrix is sparse, and the indices say which. */
#include "data/fill.h"
#include "io/table/table.h"
#include "runtime/decimal.h"

typedef struct feature {
    lc_column_t *column;
    lc_source_t *source;
    int32_t *places; /* for categories: each text's indicator, or -1; from LC_MISSING on */
} feature_t;

static bool is_missing(const lc_table_t *table, int64_t row, const lc_source_t *source)
{
    const lc_value_t value = *lc_table_cell(table, row, source);
    return isnan(value.number) && lc_value_code(value) == LC_MISSING;
}

/* Whether the column has been empty in all batches so far. */
static bool is_empty(const lc_table_t *table, const lc_source_t *source)
{
    return source->gaps.count == table->feed->rows + table->rows;
}

/* A row with no label gets that of row `stand_in`. */
static lc_value_t label_of(const lc_table_t *table, const lc_source_t *source, int64_t row,
                           int64_t stand_in)
{
    return *lc_table_cell(table, is_missing(table, row, source) ? stand_in : row, source);
}

static lc_status_t copy_texts(lc_table_t *table, const lc_source_t *source, int64_t stand_in,
                              lc_error_t **error)
{
    int32_t *codes = LC_NEW(&table->arena, int32_t, table->rows);
    LC_TRY(lc_arena_check(&table->arena, error));
    for (int64_t row = 0; row < table->rows; row++)
        codes[row] = lc_value_code(label_of(table, source, row, stand_in));
    const lc_label_reader_t reader = {source->texts,
                                      {(char *)codes, (size_t)table->rows * sizeof *codes, 0}};
    lc_labels_t *labels = &table->dataset->labels;
    return source->has_zero_padded_labels ? lc_label_reader_finish(&reader, labels, error)
                                          : lc_label_reader_finish_as_text(&reader, labels, error);
}

static lc_status_t copy_numbers(lc_table_t *table, const lc_source_t *source, int64_t stand_in,
                                lc_error_t **error)
{
    lc_labels_t *labels = &table->dataset->labels;
    double *numbers = LC_NEW(&table->arena, double, table->rows);
    int64_t *integers = LC_NEW(&table->arena, int64_t, table->rows);
    LC_TRY(lc_arena_check(&table->arena, error));
    bool whole = true;
    for (int64_t row = 0; row < table->rows; row++) {
        numbers[row] = label_of(table, source, row, stand_in).number;
        whole =
            whole && fabs(numbers[row]) < LC_EXACT_INTEGERS && numbers[row] == floor(numbers[row]);
        if (whole)
            integers[row] = (int64_t)numbers[row];
    }
    return whole ? lc_labels_from_integers(labels, integers, table->rows, error)
                 : lc_labels_from_targets(labels, numbers, table->rows, 1, error);
}

static lc_status_t take_labels(lc_table_t *table, lc_error_t **error)
{
    const lc_source_t *source = lc_table_source(table, LC_ROLE_LABEL);
    lc_labels_t *labels = &table->dataset->labels;
    if (source && table->feed->ended && source->gaps.count > 0 && !is_empty(table, source))
        lc_table_note(table,
                      "warning: no label in %" PRId64 " row%s, from line %" PRId64
                      "; such rows count in neither fits nor metrics",
                      source->gaps.count, lc_plural(source->gaps.count), source->gaps.line);
    if (!source || source->missing == table->rows)
        return LC_OK;
    int64_t first = 0;
    while (is_missing(table, first, source))
        first++;
    LC_TRY(source->as_text ? copy_texts(table, source, first, error)
                           : copy_numbers(table, source, first, error));
    labels->first_line = lc_table_line(table, first);
    if (source->missing == 0)
        return LC_OK;
    labels->absent = LC_NEW(&labels->arena, bool, table->rows);
    for (int64_t row = 0; labels->absent && row < table->rows; row++)
        labels->absent[row] = is_missing(table, row, source);
    return lc_arena_check(&labels->arena, error);
}

static lc_status_t take_weights(lc_table_t *table, lc_error_t **error)
{
    const lc_source_t *source = lc_table_source(table, LC_ROLE_WEIGHTS);
    if (!source || (table->known && is_empty(table, source)))
        return LC_OK;
    if (source->gaps.count > (table->known ? table->empty_rows : 0))
        return LC_FAIL(error, LC_ERROR_DATA, "line %" PRId64 ": the weight in '%.*s' is missing",
                       source->gaps.line, LC_QUOTE(source->name));
    double *weights = LC_NEW(&table->arena, double, table->rows);
    LC_TRY(lc_arena_check(&table->arena, error));
    for (int64_t row = 0; row < table->rows; row++) {
        weights[row] =
            is_missing(table, row, source) ? 0 : lc_table_cell(table, row, source)->number;
        if (weights[row] < 0)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "line %" PRId64 ": the weight in '%.*s' is negative",
                           lc_table_line(table, row), LC_QUOTE(source->name));
    }
    return lc_dataset_assign_weights(table->dataset, weights, error);
}

static lc_status_t take_groups(lc_table_t *table, lc_error_t **error)
{
    const lc_source_t *source = lc_table_source(table, LC_ROLE_GROUPS);
    if (!source)
        return LC_OK;
    if (source->missing > 0)
        return LC_FAIL(error, LC_ERROR_DATA, "line %" PRId64 ": the group in '%.*s' is missing",
                       lc_table_line_of(table, source, LC_MISSING), LC_QUOTE(source->name));
    int64_t *groups = LC_NEW(&table->arena, int64_t, table->rows);
    LC_TRY(lc_arena_check(&table->arena, error));
    for (int64_t row = 0; row < table->rows; row++)
        groups[row] = lc_value_code(*lc_table_cell(table, row, source));
    return lc_dataset_assign_groups(table->dataset, groups, error);
}

/* The one word among a few categories that differs only in case, or -1. */
static int32_t find_in_another_case(const lc_classes_t *categories, const char *text)
{
    int32_t place = -1, found = 0;
    for (int32_t k = 0; categories->count <= LC_MANY_VALUES && k < categories->count; k++)
        if (lc_is_equal_ignore_case(categories->names[k], text)) {
            place = k;
            found++;
        }
    return found == 1 && strlen(text) > 1 ? place : -1;
}

/* Programs spell one value in different ways, so 1.0 also finds 1, and TRUE finds True. */
static int32_t find_category(const lc_table_t *table, const lc_classes_t *categories,
                             const char *text)
{
    const int32_t place = lc_classes_find(categories, text);
    double number = 0;
    if (place >= 0 || !table->known)
        return place;
    if (!lc_table_parse_number(table, text, &number))
        return find_in_another_case(categories, text);
    char shortest[LC_NUMBER_SIZE];
    lc_format_real(shortest, number);
    return lc_classes_find(categories, shortest);
}

static void place_categories(lc_table_t *table, feature_t *feature, lc_list_t *unknown)
{
    lc_source_t *source = feature->source;
    int32_t *places = LC_NEW(&table->arena, int32_t, source->texts.count + 1);
    if (!places)
        return;
    feature->places = places - LC_MISSING;
    for (int32_t i = 0; i <= source->texts.count; i++) {
        const int32_t code = i < source->texts.count ? i : LC_MISSING;
        feature->places[code] =
            find_category(table, &feature->column->categories, lc_source_text(source, code));
        if (feature->places[code] < 0 && table->known)
            lc_tally_add(&source->strangers, table, source, code);
    }
    const lc_tally_t *tally = &source->strangers;
    if (tally->count > 0)
        lc_list_add(unknown, "%.*s (%" PRId64 " cell%s, such as '%s' on line %" PRId64 ")",
                    LC_QUOTE(source->name), tally->count, lc_plural(tally->count), tally->example,
                    tally->line);
}

static void list_features(lc_table_t *table, feature_t *feature)
{
    const lc_schema_t *schema = table->dataset->schema;
    lc_list_t unknown = {0}, filled = {0};
    for (int32_t k = 0; k < schema->count; k++) {
        if (!lc_role_is_feature(schema->columns[k].role))
            continue;
        lc_source_t *source = table->origins[k];
        *feature = (feature_t){&schema->columns[k], source, nullptr};
        if (source->role == LC_ROLE_CATEGORY) {
            place_categories(table, feature, &unknown);
        } else if (source->gaps.count > 0) {
            lc_list_add(&filled, "%.*s (%" PRId64 ")", LC_QUOTE(source->name), source->gaps.count);
            table->dataset->hole_count += source->missing;
        }
        feature++;
    }
    if (!table->feed->ended)
        return;
    lc_table_note_list(table, "missing numbers, filled with the training mean", &filled);
    lc_table_note_list(
        table, "warning: categories that the model does not know, encoded as all zeros", &unknown);
}

/* `row` is scratch for one row's cells, which the values would overwrite. */
static void pack(const lc_table_t *table, const feature_t *features, lc_value_t *row,
                 int32_t *indices, int64_t *holes)
{
    const int32_t count = table->dataset->schema->features;
    lc_value_t *cells = (lc_value_t *)table->cells.bytes;
    for (int64_t i = 0, entry = 0; i < table->rows; i++) {
        LC_COPY(row, cells + i * table->slots, table->slots);
        for (const feature_t *feature = features; feature < features + count; feature++, entry++) {
            const lc_value_t value = row[feature->source->slot];
            const int32_t place = feature->places ? feature->places[lc_value_code(value)] : 0;
            cells[entry].number = feature->places ? place >= 0 : value.number;
            if (indices)
                indices[entry] = feature->column->first + (place > 0 ? place : 0);
            if (isnan(cells[entry].number))
                *holes++ = entry;
        }
    }
}

static lc_status_t fill(lc_table_t *table, const feature_t *features, double *values,
                        lc_error_t **error)
{
    const lc_dataset_t *dataset = table->dataset;
    const int32_t count = dataset->schema->features;
    double *fills = table->known ? LC_NEW(&table->arena, double, count)
                                 : lc_feature_means(dataset, values, &table->arena);
    LC_TRY(lc_arena_check(&table->arena, error));
    for (int32_t j = 0; j < count; j++) {
        if (table->known)
            fills[j] = features[j].column->fill;
        else if (!features[j].places)
            features[j].column->fill = fills[j];
    }
    lc_fill_holes(dataset, fills, values);
    return LC_OK;
}

static lc_status_t make_matrix(lc_table_t *table, lc_error_t **error)
{
    lc_dataset_t *dataset = table->dataset;
    lc_arena_t *arena = &dataset->arena;
    const int64_t rows = table->rows, count = dataset->schema->features,
                  width = dataset->schema->width;
    feature_t *features = LC_NEW(&table->arena, feature_t, count);
    lc_value_t *row = LC_NEW(&table->arena, lc_value_t, table->slots);
    if (!table->arena.failed)
        list_features(table, features);
    LC_TRY(lc_arena_check(&table->arena, error));
    int32_t *indices = width > count ? LC_NEW(arena, int32_t, rows *count) : nullptr;
    int64_t *starts = indices ? LC_NEW(arena, int64_t, rows + 1) : nullptr;
    dataset->holes = LC_NEW(arena, int64_t, dataset->hole_count);
    LC_TRY(lc_arena_check(arena, error));

    pack(table, features, row, indices, dataset->holes);
    for (int64_t i = 0; starts && i <= rows; i++)
        starts[i] = i * count;
    double *values = lc_buffer_move_to_arena(&table->cells, arena);
    LC_TRY(lc_arena_check(arena, error));
    dataset->matrix = indices ? lc_sparse_matrix(rows, width, values, indices, starts)
                              : lc_dense_matrix(rows, width, values, LC_F64);
    dataset->matrix.longest_row = count;
    return fill(table, features, values, error);
}

lc_status_t lc_table_encode(lc_table_t *table, lc_error_t **error)
{
    table->dataset->matrix.rows = table->rows;
    for (lc_source_t *source = table->sources; source < table->sources + table->count; source++)
        lc_tally_add(&source->gaps, table, source, LC_MISSING);
    LC_TRY(take_labels(table, error));
    LC_TRY(take_weights(table, error));
    LC_TRY(take_groups(table, error));
    return make_matrix(table, error);
}
