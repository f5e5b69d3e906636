/* A table on its way from text to a dataset. Each step is a file, and they run in this order. */
#pragma once

#include "io/parser.h"
#include "io/table/records.h"
#include "runtime/text.h"

/* How much of a name or a cell a message quotes, as the arguments for "%.*s". */
#define LC_QUOTE(text) lc_get_utf8_prefix_length(text, 60), text

#define LC_DIGITS "0123456789"
#define LC_SMALL_LETTERS "abcdefghijklmnopqrstuvwxyz"
#define LC_LETTERS LC_SMALL_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

typedef enum lc_decimal { LC_POINT, LC_COMMA, LC_DECIMAL_COUNT } lc_decimal_t;

/* The first number of a column that has a decimal mark. */
typedef struct lc_mark {
    int64_t line; /* 0 if there is none */
    char text[LC_NUMBER_SIZE];
    bool certain; /* some number shows that the mark does not part thousands */
} lc_mark_t;

/* Cells of some kind in all batches so far, for a note after the last. */
typedef struct lc_tally {
    int64_t count, line; /* the line of an example */
    char example[64];
} lc_tally_t;

/* A column of the file. */
typedef struct lc_source {
    const char *name;
    bool named; /* by the header */
    lc_role_t role;
    bool declared; /* by the option `numbers` or `categories`, so nothing is guessed */
    bool as_text;  /* its cells are kept as text even if they are numbers */
    bool has_zero_padded_labels;
    int32_t slot; /* among a row's cells, unless it is ignored from the start */

    const lc_classes_t *known_categories; /* the model's for this column, or nullptr */

    lc_mark_t marks[LC_DECIMAL_COUNT];
    lc_tally_t gaps, strangers; /* missing cells, and categories that the model does not know */

    /* Of the batch at hand. */
    lc_string_table_t texts;
    lc_buffer_t counts; /* of int64_t: the cells that have each text */
    int64_t missing;
} lc_source_t;

/* A cell is a number, or else a NaN whose low bits hold a text's code or LC_MISSING. */
typedef union lc_value {
    double number;
    uint64_t bits;
} lc_value_t;

enum { LC_MISSING = -1 };

typedef struct lc_table {
    lc_feed_t *feed;
    lc_input_t *input;
    const lc_params_t *params;
    lc_dataset_t *dataset;    /* the batch at hand */
    const lc_schema_t *known; /* a model's, or NULL if one is to be learnt */

    char separator;
    bool takes[LC_DECIMAL_COUNT];
    lc_string_table_t missing_words;
    lc_buffer_t missing_numbers;

    bool has_header;
    bool has_title;
    int64_t first_line;  /* of the rows */
    int32_t count, last; /* the columns, and the last that is not a mere trailing separator */
    lc_source_t *sources;
    lc_source_t **origins; /* for each column of the schema: its source, or NULL */

    int64_t rows;       /* of the batch */
    int64_t empty_rows; /* in all batches; rows only if `known`, and otherwise skipped */
    int32_t slots;
    lc_buffer_t cells; /* rows x slots */
    lc_buffer_t lines; /* of int64_t: where each row starts */
    bool has_decimal_comma;

    lc_arena_t arena;  /* for one batch */
    lc_arena_t layout; /* what that held once the roles were assigned */
} lc_table_t;

/* layout.c: finds the separator, the header and the first row, and makes the sources. */
lc_status_t lc_table_find_layout(lc_table_t *table, lc_error_t **error);

/* roles.c: gives each source its role, from the options and the known schema. */
lc_status_t lc_table_assign_roles(lc_table_t *table, lc_error_t **error);

/* rows.c: reads rows into `cells`, up to `limit.rows` or until their texts exceed `limit.bytes`. */
lc_status_t lc_table_read_rows(lc_table_t *table, lc_quota_t limit, lc_error_t **error);

/* types.c: settles which sources hold numbers and which text. */
lc_status_t lc_table_settle_types(lc_table_t *table, lc_error_t **error);

/* learn.c: makes a schema of them. */
lc_status_t lc_table_learn_schema(lc_table_t *table, lc_error_t **error);

/* encode.c: fills the dataset. */
lc_status_t lc_table_encode(lc_table_t *table, lc_error_t **error);

/* ---- Cells ---------------------------------------------------------------------------------- */

/* Takes in the options that say how cells are written. */
lc_status_t lc_table_set_notation(lc_table_t *table, lc_error_t **error);

/* Refuses numbers whose decimal marks conflict, or might part thousands. */
lc_status_t lc_table_check_marks(lc_table_t *table, lc_error_t **error);

lc_status_t lc_table_store_cell(const lc_table_t *table, lc_source_t *source, const char *text,
                                int64_t line, lc_value_t *value, lc_error_t **error);

bool lc_table_stands_for_missing(const lc_table_t *table, double number);
bool lc_table_parse_number(const lc_table_t *table, const char *text, double *number);
bool lc_table_is_missing(const lc_table_t *table, const char *text);

/* Turn all of a source's cells into texts; or, if its texts are all numbers, into those. */
lc_status_t lc_table_spell_numbers(lc_table_t *table, lc_source_t *source, lc_error_t **error);
void lc_table_parse_texts(lc_table_t *table, lc_source_t *source);

static inline lc_value_t *lc_table_cell(const lc_table_t *table, int64_t row,
                                        const lc_source_t *source)
{
    return (lc_value_t *)table->cells.bytes + row * table->slots + source->slot;
}

static inline lc_value_t lc_code_value(int32_t code)
{
    return (lc_value_t){.bits = 0x7ff8000000000000U | (uint32_t)(code + 1)};
}

static inline int32_t lc_value_code(lc_value_t value)
{
    return (int32_t)(value.bits & UINT32_MAX) - 1;
}

static inline const char *lc_source_text(const lc_source_t *source, int32_t code)
{
    return code == LC_MISSING ? "" : lc_string_table_get(&source->texts, code);
}

static inline int64_t lc_source_count(const lc_source_t *source, int32_t code)
{
    return code == LC_MISSING ? source->missing : ((const int64_t *)source->counts.bytes)[code];
}

static inline int64_t lc_table_line(const lc_table_t *table, int64_t row)
{
    return ((const int64_t *)table->lines.bytes)[row];
}

/* The first line where a source has a text, which must occur. */
int64_t lc_table_line_of(const lc_table_t *table, const lc_source_t *source, int32_t code);

/* Until its cells show that they are all numbers, or all texts. */
static inline bool lc_role_starts_as_text(lc_role_t role)
{
    return role != LC_ROLE_NUMBER && role != LC_ROLE_WEIGHTS;
}

/* The source with a role that only one can have, or NULL. */
lc_source_t *lc_table_source(const lc_table_t *table, lc_role_t role);

/* ---- Columns that are no features ----------------------------------------------------------- */

/* Past so many values, a column where most are different holds identifiers or free text. */
enum { LC_MANY_VALUES = 20 };

/* Whether a source's role is still to be guessed, and it has the name of an identifier. */
bool lc_table_may_identify(const lc_table_t *table, const lc_source_t *source);

/* Whether a source of numbers has whole ones under the name of an identifier; whether they rise by
 * one from row to row; and whether a source of texts has mostly dates, and too many different ones
 * to be categories. */
bool lc_table_holds_identifiers(const lc_table_t *table, const lc_source_t *source);
bool lc_table_counts_rows(const lc_table_t *table, const lc_source_t *source);
bool lc_table_holds_dates(const lc_table_t *table, const lc_source_t *source);
bool lc_table_holds_many_dates(const lc_table_t *table, const lc_source_t *source);

/* Why a would-be feature is of no use, or NULL. */
const char *lc_table_find_flaw(const lc_table_t *table, const lc_source_t *source);

/* ---- Notes ---------------------------------------------------------------------------------- */

/* Failure is left in the table's arena. */
void lc_table_note(lc_table_t *table, const char *format, ...) LC_PRINTF(2, 3);

/* Adds the batch's cells that have this text, or are missing. */
void lc_tally_add(lc_tally_t *tally, const lc_table_t *table, const lc_source_t *source,
                  int32_t code);

/* The first few of some items, for a note that is made only if there are any. */
typedef struct lc_list {
    char text[400];
    int64_t count, shown;
} lc_list_t;

void lc_list_add(lc_list_t *list, const char *format, ...) LC_PRINTF(2, 3);
void lc_table_note_list(lc_table_t *table, const char *heading, const lc_list_t *list);

static inline const char *lc_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
