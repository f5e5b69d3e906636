/* Columns that have names, as those from a file of sequences do. */
#pragma once

#include "linalg/matrix.h"
#include "runtime/string_table.h"

enum { LC_MAX_FIELDS = 64, LC_CONLLU_FIELD_COUNT = 10 };

typedef struct lc_attributes {
    lc_string_table_t names; /* one for each column, or none */
    int32_t fields; /* the CoNLL columns that they were made from; 0 if the file listed them */
    int32_t conllu_label_field; /* from 1; or 0 if the file was not CoNLL-U */
} lc_attributes_t;

/* Fills an empty `to` with the names that are `wanted`, or with all if that is nullptr. */
lc_status_t lc_attributes_keep(lc_attributes_t *to, const lc_attributes_t *from, const bool *wanted,
                               lc_error_t **error);

/* Replaces sparse rows whose columns are `given` by rows whose columns are `known`. Attributes that
 * are not known are dropped. */
lc_status_t lc_attributes_match(const lc_attributes_t *known, const lc_attributes_t *given,
                                lc_matrix_t *rows, lc_arena_t *arena, lc_error_t **error);
