/* Cuts text into records of cells, through libcsv. */
#pragma once

#include "io/input.h"

#include <csv.h>

/* Bounds the memory of a table's per-column state. */
static constexpr int64_t LC_MAX_RECORD_CELLS = 1 << 22;

typedef struct lc_record {
    int64_t line;         /* where it starts */
    int64_t first, count; /* of its cells; none after the last record */
    int64_t filled;       /* the cells that are not empty */
    bool is_blank_line;
} lc_record_t;

typedef struct lc_records {
    lc_input_t *input;
    struct csv_parser parser;
    lc_buffer_t text;   /* the cells, without the space round them, each followed by a zero byte */
    lc_buffer_t starts; /* of size_t: where each cell is */
    lc_record_t latest;
    bool complete;
} lc_records_t;

void lc_records_open(lc_records_t *records, lc_input_t *input, char separator);
void lc_records_close(lc_records_t *records);

/* The next record, which for a blank line is one empty cell. The cells of earlier records stay
 * until they are forgotten. */
lc_status_t lc_records_next(lc_records_t *records, lc_record_t *record, lc_error_t **error);

static inline void lc_records_forget(lc_records_t *records)
{
    records->text.size = records->starts.size = 0;
}

/* A cell's text, which is empty past the record's end. */
static inline const char *lc_cell(const lc_records_t *records, const lc_record_t *record, int64_t j)
{
    const size_t *starts = (const size_t *)records->starts.bytes + record->first;
    return j < record->count ? records->text.bytes + starts[j] : "";
}
