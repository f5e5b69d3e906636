/* All the rows of a reader, kept on disk, and loaded again as datasets of bounded size. */
#pragma once

#include "io/read.h"
#include "io/spool.h"
#include "runtime/random.h"

/* It starts as zeros but for the first two. */
typedef struct lc_batch_store {
    bool shuffles;
    lc_random_t random;

    lc_spool_t spool; /* the rows of positive weight */
    lc_string_table_t names;
    lc_buffer_t totals; /* for each of those labels */
    bool has_integers;
    int32_t *class_indices; /* of each among the sorted classes */

    /* The rows that were loaded last, valid until the next load. It has all the classes. */
    lc_dataset_t batch;
    lc_buffer_t codes, weights;
} lc_batch_store_t;

typedef struct lc_class_totals {
    int64_t rows;
    double weight;
} lc_class_totals_t;

/* Adds one of a reader's batches; and, after the last, sorts the classes. */
lc_status_t lc_batch_store_add(lc_batch_store_t *store, const lc_dataset_t *chunk,
                               lc_error_t **error);
lc_status_t lc_batch_store_finish(lc_batch_store_t *store, lc_error_t **error);

static inline lc_class_totals_t *lc_batch_store_get_totals(const lc_batch_store_t *store,
                                                           int32_t label)
{
    return (lc_class_totals_t *)store->totals.bytes + label;
}

/* Loads about `rows` rows, equally many of each class that has so many. */
lc_status_t lc_batch_store_load_sample(lc_batch_store_t *store, int64_t rows, lc_error_t **error);

/* The smallest number of batches, at least `min_count`, that the rows can be cut into; and one of
 * them. Shuffled, each is a sample of the whole and differs from epoch to epoch. Otherwise they are
 * in the file's order. A batch may be empty. */
int64_t lc_batch_store_count_batches(const lc_batch_store_t *store, int64_t min_count);
lc_status_t lc_batch_store_load_batch(lc_batch_store_t *store, int64_t epoch, int64_t index,
                                      int64_t batches, lc_error_t **error);

void lc_batch_store_deinit(lc_batch_store_t *store);
