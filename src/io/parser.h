/* What each data format supplies: the next batch of a file's rows. A whole file is one batch. */
#pragma once

#include "data/dataset.h"
#include "io/input.h"
#include "runtime/params.h"

/* A batch ends once it has so many rows, or takes about so many bytes. */
typedef struct lc_quota {
    int64_t rows, bytes;
} lc_quota_t;

#define LC_WHOLE_FILE ((lc_quota_t){INT64_MAX, INT64_MAX})

/* What a row takes beside its values: its start, its label and its weight. */
enum { LC_ROW_BYTES = 32 };

static inline int64_t lc_quota_rows(lc_quota_t quota, int64_t value_bytes)
{
    return lc_clamp(quota.bytes / (value_bytes + LC_ROW_BYTES), 1, quota.rows);
}

/* A file that is being read. */
typedef struct lc_feed {
    const char *path;
    const lc_params_t *params;
    lc_input_t input;
    const struct lc_parser *parser;
    void *state;  /* the parser's, which starts as zeros */
    int64_t rows; /* in the batches before this one */
    bool started; /* there was such a batch */
    bool ended;   /* set by the parser with the last */
    lc_string_table_t notes;
} lc_feed_t;

typedef struct lc_parser {
    size_t state_size;
    /* Fills an empty dataset, which after a failure only needs destroying. */
    lc_status_t (*next)(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error);
    void (*release)(void *state); /* or nullptr */
} lc_parser_t;

extern const lc_parser_t lc_svmlight_parser, lc_table_parser, lc_sequence_parser, lc_npy_parser;

/* These fill only the labels and the number of rows. */
extern const lc_parser_t lc_npy_label_parser, lc_text_label_parser;

/* Judge a file's first lines: whether most that are not comments have svmlight's pairs; and the
 * separator that most agree on, or zero. */
bool lc_has_pairs(const char *text);
char lc_guess_separator(const char *text);

/* Whether a file's first lines are CoNLL-U rather than a table. */
bool lc_has_conllu_sentences(const char *text);

bool lc_is_npy(const lc_input_t *input);
