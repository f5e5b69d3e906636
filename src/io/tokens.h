/* Files of sequences: a line of fields for each row, and a blank line after each sequence. */
#pragma once

#include "io/parser.h"

typedef struct lc_token {
    int64_t first, count; /* of its fields */
    int64_t line;
    bool opens;    /* it is the first of a sequence */
    bool indented; /* by a tab, which in an attribute file is an empty label */
    bool has_gap;  /* two tabs in a row */
} lc_token_t;

/* The whole file. Each field is the number of its text. */
typedef struct lc_tokens {
    lc_string_table_t texts;
    int32_t *fields;
    lc_token_t *rows;
    int64_t count;
} lc_tokens_t;

static inline const char *lc_token_field(const lc_tokens_t *tokens, const lc_token_t *row,
                                         int64_t field)
{
    return lc_string_table_get(&tokens->texts, tokens->fields[row->first + field]);
}

/* Collects a dataset of named attributes, a row at a time. Running out of memory is sticky. */
typedef struct lc_collector {
    lc_dataset_t *dataset;
    lc_buffer_t indices, values, starts, sequence_starts;
    lc_buffer_t places; /* per attribute: one past its latest entry */
    lc_label_reader_t labels;
    int64_t rows, entries, row_start;
    const double *weights; /* for each row, in `arena`; or nullptr */
    bool failed;
    lc_arena_t arena; /* for scratch */
} lc_collector_t;

/* `label` is nullptr for none. An attribute that a row repeats has its values added up. */
void lc_collect_row(lc_collector_t *collector, bool opens, const char *label);
void lc_collect_attribute(lc_collector_t *collector, const char *name, size_t length, double value);

/* Removes comments and document markers from CoNLL columns, and checks the rows' field counts. */
lc_status_t lc_conll_select_rows(lc_tokens_t *tokens, lc_arena_t *arena, lc_error_t **error);

/* Takes selected rows. `fields` is the count before the label, or 0 for all but the last. */
lc_status_t lc_collect_conll(lc_collector_t *collector, const lc_tokens_t *tokens, int32_t fields,
                             lc_error_t **error);

bool lc_is_conllu(const lc_tokens_t *tokens);

/* Finds the field, numbered from 1, that the option `label` names. The default is UPOS. */
lc_status_t lc_conllu_find_label_field(const char *label, int32_t *number, lc_error_t **error);

/* Leaves a row for each word, with FORM and then the label, unless every label is "_". */
lc_status_t lc_conllu_select_fields(lc_tokens_t *tokens, int32_t label_number, lc_error_t **error);

/* Whether the row starts with CRFsuite's directive @weight. */
bool lc_is_crfsuite_weight(const lc_tokens_t *tokens, const lc_token_t *row);
lc_status_t lc_collect_crfsuite(lc_collector_t *collector, const lc_tokens_t *tokens,
                                lc_error_t **error);
