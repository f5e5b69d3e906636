#include "data/attributes.h"

#include "linalg/view.h"

/* So many attributes, and not one that is known, mean the wrong file. */
enum { MANY_NAMES = 10 };

lc_status_t lc_attributes_keep(lc_attributes_t *to, const lc_attributes_t *from, const bool *wanted,
                               lc_error_t **error)
{
    to->fields = from->fields;
    to->conllu_label_field = from->conllu_label_field;
    for (int32_t j = 0; j < from->names.count; j++) {
        const char *name = lc_string_table_get(&from->names, j);
        if ((!wanted || wanted[j]) && lc_string_table_add(&to->names, name, strlen(name)) < 0)
            return LC_FAIL_MEMORY(error);
    }
    return LC_OK;
}

static lc_status_t check_sources(const lc_attributes_t *known, const lc_attributes_t *given,
                                 lc_error_t **error)
{
    if (known->names.count == 0)
        return LC_FAIL(
            error, LC_ERROR_DATA,
            "the rows have named attributes, but the model was trained on numbered columns");
    if (given->names.count == 0)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the model was trained on named attributes, and the rows have none");
    if (known->fields == given->fields)
        return LC_OK;
    if (known->fields == 0 || given->fields == 0)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the model was trained on a file of another format, %s",
                       known->fields ? "conll" : "crfsuite");
    return LC_FAIL(error, LC_ERROR_DATA,
                   "the rows have %d fields before the label, but the model was trained on %d",
                   given->fields, known->fields);
}

lc_status_t lc_attributes_match(const lc_attributes_t *known, const lc_attributes_t *given,
                                lc_matrix_t *rows, lc_arena_t *arena, lc_error_t **error)
{
    if (rows->rows == 0 || (known->names.count == 0 && given->names.count == 0))
        return LC_OK;
    LC_TRY(check_sources(known, given, error));
    int32_t *columns = LC_NEW(arena, int32_t, given->names.count),
            *indices = LC_NEW(arena, int32_t, lc_matrix_entries(rows));
    double *values = LC_NEW(arena, double, lc_matrix_entries(rows));
    int64_t *starts = LC_NEW(arena, int64_t, rows->rows + 1), count = 0;
    LC_TRY(lc_arena_check(arena, error));
    for (int32_t j = 0; j < given->names.count; j++) {
        const char *name = lc_string_table_get(&given->names, j);
        columns[j] = lc_string_table_find(&known->names, name, strlen(name));
    }
    for (int64_t i = 0; i < rows->rows; i++) {
        const lc_sparse_row_t row = lc_sparse_row(rows, i);
        for (int64_t at = 0; at < row.count; at++) {
            indices[count] = columns[row.indices[at]];
            values[count] = row.values[at];
            count += indices[count] >= 0;
        }
        starts[i + 1] = count;
    }
    if (count == 0 && given->names.count > MANY_NAMES)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the model knows none of the attributes of these rows, such as '%.80s'",
                       lc_string_table_get(&given->names, 0));
    const int64_t longest = rows->longest_row;
    *rows = lc_sparse_matrix(rows->rows, known->names.count, values, indices, starts);
    rows->longest_row = longest;
    return LC_OK;
}
