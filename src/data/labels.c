#include "data/labels.h"

#include "runtime/text.h"

#include <stdlib.h>

/* Leaves room to square a target and to sum over any number of rows. */
#define LARGEST_TARGET 1e140

/* A distinct label, with its number in the order of first appearance. */
typedef struct seen {
    const char *name;
    int64_t integer;
    int32_t number;
} seen_t;

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_seen(const void *a, const void *b)
{
    const seen_t *x = a, *y = b;
    return x->name ? compare_names(&x->name, &y->name)
                   : lc_compare_integers(&x->integer, &y->integer);
}

static lc_status_t commit(lc_labels_t *labels, lc_labels_t *fresh, lc_error_t **error)
{
    const lc_status_t status = lc_arena_check(&fresh->arena, error);
    if (status == LC_OK)
        LC_SWAP(lc_labels_t, *labels, *fresh);
    lc_arena_release(&fresh->arena);
    return status;
}

static const int32_t *numbers_of(const lc_label_reader_t *reader)
{
    return (const int32_t *)reader->codes.bytes;
}

/* Sorts the distinct labels into classes. Text labels have a name; equal integers merge. */
static lc_status_t encode(const lc_label_reader_t *reader, seen_t *seen, bool integers,
                          lc_labels_t *labels, lc_error_t **error)
{
    const int32_t distinct = reader->distinct.count;
    const int64_t rows = lc_label_reader_count(reader);
    lc_labels_t fresh = {0};
    lc_arena_t *arena = &fresh.arena;
    lc_classes_t *classes = &fresh.classes;
    int32_t *class_of = LC_NEW(arena, int32_t, distinct);
    fresh.codes = LC_NEW(arena, int32_t, rows);
    if (integers)
        classes->integers = LC_NEW(arena, int64_t, distinct);
    else
        classes->names = LC_NEW(arena, const char *, distinct);
    if (arena->failed)
        return commit(labels, &fresh, error);

    qsort(seen, (size_t)distinct, sizeof *seen, compare_seen);
    for (int32_t i = 0; i < distinct; i++) {
        classes->count += i == 0 || compare_seen(&seen[i - 1], &seen[i]) != 0;
        class_of[seen[i].number] = classes->count - 1;
        if (integers)
            classes->integers[classes->count - 1] = seen[i].integer;
        else
            classes->names[classes->count - 1] =
                lc_arena_copy_string(arena, seen[i].name, strlen(seen[i].name));
    }
    for (int64_t row = 0; row < rows; row++)
        fresh.codes[row] = class_of[numbers_of(reader)[row]];
    if (integers)
        lc_classes_name_integers(classes, arena);
    return commit(labels, &fresh, error);
}

typedef enum key_kind { BINARY_INTEGERS, WRITTEN_INTEGERS, STRINGS } key_kind_t;

static lc_status_t make_classes(const lc_label_reader_t *reader, key_kind_t kind,
                                lc_labels_t *labels, lc_error_t **error)
{
    seen_t *seen = calloc((size_t)reader->distinct.count + 1, sizeof *seen);
    if (!seen)
        return LC_FAIL_MEMORY(error);
    for (int32_t i = 0; i < reader->distinct.count; i++) {
        const char *key = lc_string_table_get(&reader->distinct, i);
        seen[i].number = i;
        if (kind == BINARY_INTEGERS)
            memcpy(&seen[i].integer, key, sizeof(int64_t));
        else if (kind == WRITTEN_INTEGERS)
            lc_parse_integer(key, &seen[i].integer);
        else
            seen[i].name = key;
    }
    const lc_status_t status = encode(reader, seen, kind != STRINGS, labels, error);
    free(seen);
    return status;
}

lc_status_t lc_labels_from_integers(lc_labels_t *labels, const int64_t *values, int64_t count,
                                    lc_error_t **error)
{
    lc_label_reader_t reader = {0};
    lc_status_t status = LC_OK;
    for (int64_t i = 0; i < count && status == LC_OK; i++)
        status = lc_label_reader_add(&reader, &values[i], sizeof *values, error);
    if (status == LC_OK)
        status = make_classes(&reader, BINARY_INTEGERS, labels, error);
    lc_label_reader_release(&reader);
    return status;
}

lc_status_t lc_labels_from_strings(lc_labels_t *labels, const char *const *values, int64_t count,
                                   lc_error_t **error)
{
    lc_label_reader_t reader = {0};
    lc_status_t status = LC_OK;
    for (int64_t i = 0; i < count && status == LC_OK; i++)
        status = values[i]
                     ? lc_label_reader_add(&reader, values[i], strlen(values[i]), error)
                     : LC_FAIL(error, LC_ERROR_ARGUMENT, "the label of row %" PRId64 " is NULL", i);
    if (status == LC_OK)
        status = make_classes(&reader, STRINGS, labels, error);
    lc_label_reader_release(&reader);
    return status;
}

lc_status_t lc_labels_from_targets(lc_labels_t *labels, const double *values, int64_t count,
                                   int32_t width, lc_error_t **error)
{
    for (int64_t i = 0; i < count * width; i++)
        if (!(fabs(values[i]) <= LARGEST_TARGET))
            return LC_FAIL(error, LC_ERROR_DATA, "the label of row %" PRId64 " is %s", i / width,
                           isnan(values[i]) ? "NaN" : "infinite, or above 1e140");
    lc_labels_t fresh = {.width = width};
    fresh.targets = LC_CLONE(&fresh.arena, double, values, count *width);
    return commit(labels, &fresh, error);
}

int32_t lc_labels_width(const lc_labels_t *labels)
{
    return labels->targets ? labels->width : labels->classes.integers || labels->class_values;
}

double lc_labels_target(const lc_labels_t *labels, int64_t row, int32_t column)
{
    if (labels->class_values)
        return labels->class_values[labels->codes[row]];
    return labels->targets ? labels->targets[row * labels->width + column]
                           : (double)labels->classes.integers[labels->codes[row]];
}

lc_status_t lc_label_reader_add(lc_label_reader_t *reader, const void *label, size_t length,
                                lc_error_t **error)
{
    const int32_t number = lc_string_table_add(&reader->distinct, label, length);
    if (number < 0 || !lc_buffer_append(&reader->codes, &number, sizeof number))
        return LC_FAIL_MEMORY(error);
    return LC_OK;
}

int64_t lc_label_reader_count(const lc_label_reader_t *reader)
{
    return (int64_t)(reader->codes.size / sizeof(int32_t));
}

static lc_status_t make_targets(const lc_label_reader_t *reader, lc_labels_t *labels,
                                lc_error_t **error)
{
    const int64_t rows = lc_label_reader_count(reader);
    double *values = calloc((size_t)rows + 1, sizeof *values);
    if (!values)
        return LC_FAIL_MEMORY(error);
    for (int64_t row = 0; row < rows; row++)
        lc_parse_real(lc_string_table_get(&reader->distinct, numbers_of(reader)[row]),
                      &values[row]);
    const lc_status_t status = lc_labels_from_targets(labels, values, rows, 1, error);
    free(values);
    return status;
}

bool lc_is_zero_padded(const char *label)
{
    label += *label == '-' || *label == '+';
    return label[0] == '0' && label[1] && !label[strspn(label, "0123456789")];
}

lc_label_type_t lc_infer_label_type(const lc_string_table_t *labels)
{
    lc_label_type_t type = LC_LABELS_INTEGER;
    for (int32_t i = 0; i < labels->count; i++) {
        const char *label = lc_string_table_get(labels, i);
        if (type != LC_LABELS_REAL && lc_parse_integer(label, &(int64_t){0}))
            type = lc_is_zero_padded(label) ? LC_LABELS_ZERO_PADDED : type;
        else if (lc_parse_real(label, &(double){0}))
            type = LC_LABELS_REAL;
        else
            return LC_LABELS_TEXT;
    }
    return type;
}

/* Copies integer labels, with the canonical spelling for those that are not zero-padded. */
static lc_status_t normalize_unpadded(const lc_label_reader_t *reader,
                                      lc_label_reader_t *normalized, lc_error_t **error)
{
    for (int64_t row = 0; row < lc_label_reader_count(reader); row++) {
        const char *label = lc_string_table_get(&reader->distinct, numbers_of(reader)[row]);
        char canonical[LC_NUMBER_SIZE];
        int64_t integer = 0;
        if (label[strspn(label, "0123456789")] && !lc_is_zero_padded(label) &&
            lc_parse_integer(label, &integer)) {
            lc_format(canonical, sizeof canonical, "%" PRId64, integer);
            label = canonical;
        }
        LC_TRY(lc_label_reader_add(normalized, label, strlen(label), error));
    }
    return LC_OK;
}

static lc_status_t make_zero_padded_classes(const lc_label_reader_t *reader, lc_labels_t *labels,
                                            lc_error_t **error)
{
    lc_label_reader_t normalized = {};
    lc_status_t status = normalize_unpadded(reader, &normalized, error);
    if (status == LC_OK)
        status = make_classes(&normalized, STRINGS, labels, error);
    lc_label_reader_release(&normalized);
    LC_TRY(status);
    labels->class_values = LC_NEW(&labels->arena, double, labels->classes.count);
    for (int32_t k = 0; labels->class_values && k < labels->classes.count; k++)
        lc_parse_real(labels->classes.names[k], &labels->class_values[k]);
    return lc_arena_check(&labels->arena, error);
}

lc_status_t lc_label_reader_finish(const lc_label_reader_t *reader, lc_labels_t *labels,
                                   lc_error_t **error)
{
    const lc_label_type_t type = lc_infer_label_type(&reader->distinct);
    if (type == LC_LABELS_REAL)
        return make_targets(reader, labels, error);
    if (type == LC_LABELS_ZERO_PADDED)
        return make_zero_padded_classes(reader, labels, error);
    return make_classes(reader, type == LC_LABELS_INTEGER ? WRITTEN_INTEGERS : STRINGS, labels,
                        error);
}

lc_status_t lc_label_reader_finish_as_text(const lc_label_reader_t *reader, lc_labels_t *labels,
                                           lc_error_t **error)
{
    return make_classes(reader, STRINGS, labels, error);
}

void lc_label_reader_release(lc_label_reader_t *reader)
{
    lc_string_table_release(&reader->distinct);
    lc_buffer_release(&reader->codes);
}

void lc_classes_name_integers(lc_classes_t *classes, lc_arena_t *arena)
{
    char *text = LC_NEW(arena, char, (int64_t)classes->count *LC_NUMBER_SIZE);
    classes->names = LC_NEW(arena, const char *, classes->count);
    for (int32_t i = 0; !arena->failed && i < classes->count; i++, text += LC_NUMBER_SIZE) {
        lc_format(text, LC_NUMBER_SIZE, "%" PRId64, classes->integers[i]);
        classes->names[i] = text;
    }
}

lc_classes_t lc_classes_copy(const lc_classes_t *classes, lc_arena_t *arena)
{
    lc_classes_t copy = {.count = classes->count,
                         .names = LC_NEW(arena, const char *, classes->count)};
    if (classes->integers)
        copy.integers = LC_CLONE(arena, int64_t, classes->integers, classes->count);
    for (int32_t i = 0; copy.names && i < classes->count; i++)
        copy.names[i] = lc_arena_copy_string(arena, classes->names[i], strlen(classes->names[i]));
    return copy;
}

int32_t lc_classes_find(const lc_classes_t *classes, const char *name)
{
    const size_t count = (size_t)classes->count;
    if (!classes->integers) {
        const char **found = bsearch(&name, classes->names, count, sizeof name, compare_names);
        return found ? (int32_t)(found - classes->names) : -1;
    }
    int64_t integer = 0;
    if (!lc_parse_integer(name, &integer))
        return -1;
    const int64_t *found =
        bsearch(&integer, classes->integers, count, sizeof integer, lc_compare_integers);
    return found ? (int32_t)(found - classes->integers) : -1;
}

lc_status_t lc_labels_require_known(const lc_labels_t *labels, const lc_classes_t *known,
                                    lc_error_t **error)
{
    for (int32_t k = 0; k < labels->classes.count; k++)
        if (lc_classes_find(known, labels->classes.names[k]) >= 0)
            return LC_OK;
    lc_suggestion_t nearest = {.query = labels->classes.names[labels->codes[0]]};
    for (int32_t k = 0; k < known->count; k++)
        lc_suggestion_update(&nearest, known->names[k]);
    char place[2 * LC_NUMBER_SIZE] = "the data";
    if (labels->first_line > 0)
        lc_format(place, sizeof place, "line %" PRId64, labels->first_line);
    return LC_FAIL(error, LC_ERROR_DATA,
                   "no label matches a class of the model: %s has '%.80s' where the model has "
                   "'%.80s'",
                   place, nearest.query, nearest.name);
}

void lc_group_by_target(const double *targets, int64_t rows, int32_t classes, int64_t *list,
                        int64_t *starts)
{
    for (int64_t i = 0; i < rows; i++)
        starts[(int64_t)targets[i] + 2]++;
    for (int32_t k = 0; k < classes; k++)
        starts[k + 2] += starts[k + 1];
    for (int64_t i = 0; i < rows; i++)
        list[starts[(int64_t)targets[i] + 1]++] = i;
}
