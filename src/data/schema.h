/* How the columns of a table become the columns of a matrix.
 *
 * A schema does not change once it is complete, so datasets, models and readers share one. */
#pragma once

#include "data/labels.h"

#include <stdatomic.h>

typedef enum lc_role {
    LC_ROLE_IGNORED,
    LC_ROLE_NUMBER,
    LC_ROLE_CATEGORY,
    LC_ROLE_LABEL,
    LC_ROLE_WEIGHTS,
    LC_ROLE_GROUPS,
    LC_ROLE_COUNT
} lc_role_t;

typedef struct lc_column {
    const char *name; /* from the header, or else its number from 1 */
    lc_role_t role;
    double fill;             /* for a number: what stands in for a missing one */
    lc_classes_t categories; /* each has an indicator; the empty one is that of missing cells */
    int32_t first;           /* of its columns in the matrix */
} lc_column_t;

typedef struct lc_schema {
    int32_t count;
    lc_column_t *columns;
    bool has_header, has_decimal_comma, has_text_labels;
    bool has_declared_labels; /* the label column was declared as categories, so NA is a class */
    const char *missing;      /* the value of that option */

    int32_t features; /* the columns of numbers or categories */
    int64_t width;    /* of the matrix */
    const char **names;

    atomic_llong owners;
    lc_arena_t arena;
} lc_schema_t;

/* An empty schema with one owner, or nullptr. The other two accept nullptr. */
lc_schema_t *lc_schema_create(void);
lc_schema_t *lc_schema_share(lc_schema_t *schema);
void lc_schema_release(lc_schema_t *schema);

/* Once the columns are filled in: lays out the matrix's columns; and then names them. */
void lc_schema_measure(lc_schema_t *schema);
lc_status_t lc_schema_complete(lc_schema_t *schema, lc_error_t **error);

const char *lc_role_name(lc_role_t role);

static inline bool lc_role_is_feature(lc_role_t role)
{
    return role == LC_ROLE_NUMBER || role == LC_ROLE_CATEGORY;
}

/* Whether two schemas give the matrix the same columns; and, if asked, the same fills. */
bool lc_schemas_agree(const lc_schema_t *a, const lc_schema_t *b, bool in_fills);
