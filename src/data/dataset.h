/* Rows, with their labels, weights and sequences. */
#pragma once

#include "data/attributes.h"
#include "data/mapping.h"
#include "data/schema.h"
#include "linalg/view.h"

/* How the columns were numbered in the file that the rows came from. */
typedef struct lc_numbering {
    bool open;    /* the file had indices but no width, so its columns end where it last used one */
    bool guessed; /* nobody said what `base` is */
    int32_t base; /* the index of column 0 */
} lc_numbering_t;

struct lc_dataset {
    lc_matrix_t matrix;
    lc_mapping_t mapping; /* of the file that has its values, if any */
    lc_numbering_t numbering;
    lc_attributes_t attributes;
    lc_labels_t labels;
    double *weights; /* from malloc, or nullptr for all 1 */
    int64_t *groups; /* from malloc, or nullptr; rows with equal ones stay in one fold */
    int64_t sequences;
    int64_t *sequence_starts; /* from malloc: each one's first row, then the end; or nullptr */

    lc_schema_t *schema; /* of a table, or nullptr */
    int64_t *holes;      /* where a table's matrix has a fill for a missing number */
    int64_t hole_count;
    lc_string_table_t notes; /* on how a file was read */
    lc_arena_t arena;
};

/* An empty dataset, or nullptr. */
lc_dataset_t *lc_dataset_create(void);
void lc_dataset_destroy(lc_dataset_t *dataset);

lc_status_t lc_dataset_assign_weights(lc_dataset_t *dataset, const double *weights,
                                      lc_error_t **error);

lc_status_t lc_dataset_assign_groups(lc_dataset_t *dataset, const int64_t *groups,
                                     lc_error_t **error);

/* For a shallow copy of a table: learns what fills its missing numbers again, from the rows of
 * positive weight, and points its matrix at a copy in `arena` that has those. It leaves any other
 * dataset as it is. */
lc_status_t lc_dataset_refill(lc_dataset_t *fold, lc_arena_t *arena, lc_error_t **error);

lc_status_t lc_dataset_assign_sequences(lc_dataset_t *dataset, const int64_t *lengths,
                                        int64_t count, lc_error_t **error);

/* Makes the rows in a buffer of int64_t the first ones of the sequences, and empties it. */
lc_status_t lc_dataset_adopt_sequences(lc_dataset_t *dataset, lc_buffer_t *starts,
                                       lc_error_t **error);

static inline double lc_dataset_weight(const lc_dataset_t *dataset, int64_t row)
{
    if (lc_label_is_absent(&dataset->labels, row))
        return 0;
    return dataset->weights ? dataset->weights[row] : 1;
}

/* A column's name, by a table's schema or else by the attributes; or nullptr if it has none. */
const char *lc_column_name(const lc_schema_t *schema, const lc_attributes_t *attributes,
                           int64_t index);

/* Refuses rows whose columns may not mean what they did to a model, which has this schema or
 * nullptr. Rows that are not from a file with indices or names are taken as already encoded. */
lc_status_t lc_dataset_require_schema(const lc_dataset_t *dataset, const lc_schema_t *schema,
                                      lc_error_t **error);

/* Refuses a dataset with no rows, or whose labels are missing or are not classes. */
lc_status_t lc_dataset_require_classes(const lc_dataset_t *dataset, lc_error_t **error);

/* The same for numbers. */
lc_status_t lc_dataset_require_targets(const lc_dataset_t *dataset, lc_error_t **error);

lc_status_t lc_dataset_require_sequences(const lc_dataset_t *dataset, lc_error_t **error);
