#include "io/table/records.h"

enum { CELL_GROWTH = 64 * 1024 }; /* libcsv enlarges its buffer by a fixed step */

void lc_records_open(lc_records_t *records, lc_input_t *input, char separator)
{
    *records = (lc_records_t){.input = input};
    csv_init(&records->parser, 0);
    csv_set_delim(&records->parser, (unsigned char)separator);
    csv_set_blk_size(&records->parser, CELL_GROWTH);
}

void lc_records_close(lc_records_t *records)
{
    csv_free(&records->parser);
    lc_buffer_release(&records->text);
    lc_buffer_release(&records->starts);
}

/* There is room for every cell of a line before libcsv sees it. */
static void take_cell(void *bytes, size_t length, void *closure)
{
    lc_records_t *records = closure;
    if (++records->latest.count > LC_MAX_RECORD_CELLS)
        return;
    const char *cell = bytes;
    for (; length > 0 && cell[0] == ' '; length--)
        cell++;
    while (length > 0 && cell[length - 1] == ' ')
        length--;
    *(size_t *)(records->starts.bytes + records->starts.size) = records->text.size;
    records->starts.size += sizeof(size_t);
    *(char *)mempcpy(records->text.bytes + records->text.size, cell, length) = '\0';
    records->text.size += length + 1;
    records->latest.filled += length > 0;
}

static void end_record(int terminator, void *closure)
{
    (void)terminator;
    ((lc_records_t *)closure)->complete = true;
}

static lc_status_t refuse_quote(const lc_records_t *records, lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_FORMAT,
                   "line %" PRId64 " opens a quote that is not closed at the end of a cell",
                   records->latest.line);
}

/* A stray quote, as in 5'10", is harmless within a line. But one that swallows a line end could
 * swallow whole rows, so the rest of such a record must be strictly well formed. */
static lc_status_t parse_line(lc_records_t *records, char *line, size_t length, size_t earlier,
                              lc_error_t **error)
{
    if (earlier + length > LC_MAX_LINE_BYTES)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64
                       " opens a quote that is not closed within the limit of %zu MiB for a row",
                       records->latest.line, LC_MAX_LINE_BYTES >> 20);
    LC_TRY(lc_input_require_utf8(records->input, line, length, error));
    line[length++] = '\n';
    const size_t max_cell_count = (size_t)lc_min((int64_t)length, LC_MAX_RECORD_CELLS);
    if (!lc_buffer_reserve(&records->text, earlier + length) ||
        !lc_buffer_reserve(&records->starts, max_cell_count * sizeof(size_t)))
        return LC_FAIL_MEMORY(error);
    csv_set_opts(&records->parser, CSV_REPALL_NL | (earlier > 0 ? CSV_STRICT : 0));
    if (csv_parse(&records->parser, line, length, take_cell, end_record, records) == length)
        return LC_OK;
    return csv_error(&records->parser) == CSV_EPARSE ? refuse_quote(records, error)
                                                     : LC_FAIL_MEMORY(error);
}

lc_status_t lc_records_next(lc_records_t *records, lc_record_t *record, lc_error_t **error)
{
    *record = records->latest =
        (lc_record_t){.line = records->input->line + 1,
                      .first = (int64_t)(records->starts.size / sizeof(size_t))};
    records->complete = false;
    for (size_t parsed = 0, length = 0; !records->complete; parsed += length + 1) {
        char *line = nullptr;
        LC_TRY(lc_input_next_whole_line(records->input, &line, &length, error));
        if (!line)
            return parsed > 0 ? refuse_quote(records, error) : LC_OK;
        LC_TRY(parse_line(records, line, length, parsed, error));
    }
    if (records->latest.count > LC_MAX_RECORD_CELLS)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %" PRId64 " cells; the limit is %" PRId64,
                       records->latest.line, records->latest.count, LC_MAX_RECORD_CELLS);
    records->latest.is_blank_line = records->latest.count == 0;
    if (records->latest.is_blank_line)
        take_cell("", 0, records);
    *record = records->latest;
    return LC_OK;
}
