/* Data files, whole or a batch at a time. */
#pragma once

#include "io/parser.h"

struct lc_reader {
    lc_params_t params;
    lc_feed_t data, labels;
    bool failed;
    lc_arena_t arena;
};

/* The options of a reader, at their defaults. */
lc_params_t lc_reader_params(void);

/* Sets the options that would make these attributes again, or this schema if it is not nullptr. */
lc_status_t lc_reader_match(lc_params_t *params, const lc_attributes_t *attributes,
                            lc_schema_t *schema, lc_error_t **error);

/* A reader stays where it began, and needs ending even after a failure. */
lc_status_t lc_reader_begin(lc_reader_t *reader, const char *path, const lc_params_t *params,
                            lc_error_t **error);
void lc_reader_end(lc_reader_t *reader);

/* Makes the next batch, or nullptr after the last. There is always a first, if only of no rows. */
lc_status_t lc_reader_batch(lc_reader_t *reader, lc_quota_t quota, lc_dataset_t **batch,
                            lc_error_t **error);

/* All rows as one batch, which also gets the notes. */
lc_status_t lc_read_dataset(const char *path, const lc_params_t *params, lc_dataset_t **dataset,
                            lc_error_t **error);
