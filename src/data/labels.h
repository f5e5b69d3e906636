/* What each row is labelled with: a class, a number, or both if the labels are integers. */
#pragma once

#include "runtime/string_table.h"

/* Distinct labels, sorted. */
typedef struct lc_classes {
    int32_t count;
    const char **names;
    int64_t *integers; /* nullptr if the labels are text */
} lc_classes_t;

typedef struct lc_labels {
    lc_classes_t classes;
    int32_t *codes;  /* each row's class, or nullptr */
    double *targets; /* rows x width numbers, or nullptr; set only where there are no classes */
    int32_t width;
    bool guessed;       /* they come from a file, whose whole numbers might be amounts */
    bool *absent;       /* the rows of a table that have none, and hold a stand-in; or nullptr */
    int64_t first_line; /* of the first row that has one, in a table; otherwise 0 */
    double
        *class_values; /* for regression on zero-padded integers: each class's value; or nullptr */
    lc_arena_t arena;
} lc_labels_t;

static inline bool lc_label_is_absent(const lc_labels_t *labels, int64_t row)
{
    return labels->absent && labels->absent[row];
}

/* Each replaces `labels` on success, and leaves it alone on failure. */
lc_status_t lc_labels_from_integers(lc_labels_t *labels, const int64_t *values, int64_t count,
                                    lc_error_t **error);
lc_status_t lc_labels_from_strings(lc_labels_t *labels, const char *const *values, int64_t count,
                                   lc_error_t **error);
lc_status_t lc_labels_from_targets(lc_labels_t *labels, const double *values, int64_t count,
                                   int32_t width, lc_error_t **error);

/* The numbers per row, of targets or of integer labels; and one of them. */
int32_t lc_labels_width(const lc_labels_t *labels);
double lc_labels_target(const lc_labels_t *labels, int64_t row, int32_t column);

typedef enum lc_label_type {
    LC_LABELS_INTEGER,
    LC_LABELS_ZERO_PADDED, /* integers, of which at least one is like 007 */
    LC_LABELS_REAL,
    LC_LABELS_TEXT
} lc_label_type_t;

bool lc_is_zero_padded(const char *label);
lc_label_type_t lc_infer_label_type(const lc_string_table_t *labels);

/* Collects the labels of a file. A zeroed one is ready. */
typedef struct lc_label_reader {
    lc_string_table_t distinct;
    lc_buffer_t codes;
} lc_label_reader_t;

lc_status_t lc_label_reader_add(lc_label_reader_t *reader, const void *label, size_t length,
                                lc_error_t **error);
int64_t lc_label_reader_count(const lc_label_reader_t *reader);

/* Integers become integer classes, so "+1" and "1.0" are one. If any is zero-padded they become
 * text classes instead, in which "007" and "7" differ. Reals become targets, and text becomes
 * classes. */
lc_status_t lc_label_reader_finish(const lc_label_reader_t *reader, lc_labels_t *labels,
                                   lc_error_t **error);
lc_status_t lc_label_reader_finish_as_text(const lc_label_reader_t *reader, lc_labels_t *labels,
                                           lc_error_t **error);
void lc_label_reader_release(lc_label_reader_t *reader);

/* Names integer classes; and copies any classes. Both leave failure in the arena. */
void lc_classes_name_integers(lc_classes_t *classes, lc_arena_t *arena);
lc_classes_t lc_classes_copy(const lc_classes_t *classes, lc_arena_t *arena);

/* The class of this name, or -1. */
int32_t lc_classes_find(const lc_classes_t *classes, const char *name);

/* Refuses labels, of at least one row, if none is among a model's classes. */
lc_status_t lc_labels_require_known(const lc_labels_t *labels, const lc_classes_t *known,
                                    lc_error_t **error);

/* Lists the rows class by class, each class in their own order. `starts` has room for classes + 2
 * zeros, and receives each class's first place in the list, and then the end. */
void lc_group_by_target(const double *targets, int64_t rows, int32_t classes, int64_t *list,
                        int64_t *starts);
