/* The rows of a table, a batch of lines at a time.
 *
 * Nearly every line is a plain row: no quote in it does more than enclose a cell. Threads draft
 * such lines in place. They change nothing that they share, and so leave a cell pending unless it
 * is a plain number or a text that is already known. One thread then goes through the lines in
 * order: it completes the drafts, and gives libcsv any record that starts on another line. So the
 * result, and the first error, are the same with any number of threads. */
#include "io/table/table.h"
#include "runtime/context.h"
#include "runtime/decimal.h"

/* A batch should stay in cache. The first is small, as few texts are known yet. */
static constexpr int BATCH_BYTES = 1 << 20;
static constexpr int BATCH_CELLS = 1 << 18;
static constexpr int BATCH_LINES = 1 << 14;
static constexpr int FIRST_LINES = 64;
static constexpr int TASKS = 16;
static constexpr int FLOPS_PER_BYTE = 50;
static constexpr int PLACE_BITS =
    25; /* for a pending cell's offset in its line, and again for its length */

/* A negative NaN, whose low bits say where the text is. */
#define PENDING 0xfff8000000000000U

typedef struct draft {
    bool plain, pending, ascii;
} draft_t;

/* What threads know of a column during a batch. */
typedef struct plan {
    const lc_string_table_t *texts;
    int32_t slot; /* or -1 if it is ignored */
    bool numeric;
    char mark;    /* the decimal mark that it is certain to have, or zero */
    double limit; /* numbers of this size are left pending */
} plan_t;

typedef struct batch {
    lc_table_t *table;
    lc_records_t records;
    lc_context_t context;

    int64_t count;
    lc_line_view_t *lines;
    draft_t *drafts;
    lc_value_t *cells; /* a row for each line */
    plan_t *plans;
    lc_source_t **counted; /* the sources that have texts, closed by NULL */
} batch_t;

typedef struct span {
    const char *start, *end;
} span_t;

/* Finds the text of the cell at `at`. Returns the cell's end, or NULL if it is not plain. */
static const char *find_text(const char *at, const char *line_end, char separator, span_t *text)
{
    const bool quoted = *at == '"';
    const char stop = (char)(quoted ? '"' : separator), *start = at + quoted, *end = start;
    while (end < line_end && *end != stop)
        end++;
    at = end + quoted;
    if (at > line_end || (at < line_end && *at != separator))
        return nullptr;
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    *text = (span_t){start, end};
    return start < end && (*start == '\t' || end[-1] == '\t') ? nullptr : at;
}

static draft_t draft_row(const batch_t *batch, const char *line, size_t length, lc_value_t *row)
{
    const lc_table_t *table = batch->table;
    const char separator = table->separator, *at = line, *const line_end = line + length;
    const bool has_codes = table->missing_numbers.size > 0;
    bool pending = false, filled = false;
    for (const plan_t *plan = batch->plans, *last = plan + table->count; plan < last;
         plan++, at++) {
        if (at > line_end)
            return (draft_t){0};
        while (*at == ' ')
            at++;
        double number = 0;
        const char *end = plan->numeric ? lc_scan_decimal(at, plan->mark, &number) : nullptr;
        if (end && (*end == separator || end == line_end) && fabs(number) < plan->limit &&
            !(has_codes && lc_table_stands_for_missing(table, number))) {
            row[plan->slot].number = number;
            filled = true;
            at = end;
            continue;
        }
        span_t text;
        at = find_text(at, line_end, separator, &text);
        if (!at)
            return (draft_t){0};
        const size_t size = (size_t)(text.end - text.start);
        filled |= size > 0;
        if (plan->slot < 0)
            continue;
        const int32_t code = lc_string_table_find(plan->texts, text.start, size);
        pending |= code < 0;
        row[plan->slot].bits = code >= 0
                                   ? lc_code_value(code).bits
                                   : PENDING | (uint64_t)(text.start - line) << PLACE_BITS | size;
    }
    return (draft_t){filled && at > line_end, pending, lc_is_ascii(line, length)};
}

static void draft_rows(void *closure, int64_t task, int worker)
{
    (void)worker;
    const batch_t *batch = closure;
    const int64_t end = lc_get_partition_offset(batch->count, TASKS, task + 1);
    for (int64_t i = lc_get_partition_offset(batch->count, TASKS, task); i < end; i++) {
        const lc_line_view_t line = batch->lines[i];
        /* Files that were joined have a byte order mark on a later line too. */
        const bool marked = strncmp(line.text, LC_BYTE_ORDER_MARK, strlen(LC_BYTE_ORDER_MARK)) == 0;
        batch->drafts[i] =
            marked || line.length >> PLACE_BITS
                ? (draft_t){0}
                : draft_row(batch, line.text, line.length, batch->cells + i * batch->table->slots);
    }
}

static void make_plans(const batch_t *batch)
{
    const lc_table_t *table = batch->table;
    lc_source_t **counted = batch->counted;
    for (int32_t j = 0; j < table->count; j++) {
        lc_source_t *source = &table->sources[j];
        const bool ignored = source->role == LC_ROLE_IGNORED;
        plan_t *plan = &batch->plans[j];
        *plan = (plan_t){&source->texts, ignored ? -1 : source->slot, !ignored && !source->as_text,
                         0, lc_table_may_identify(table, source) ? LC_EXACT_INTEGERS : INFINITY};
        if (source->marks[LC_POINT].certain)
            plan->mark = '.';
        else if (source->marks[LC_COMMA].certain && table->separator != ',')
            plan->mark = ',';
        if (source->texts.count > 0)
            *counted++ = source;
    }
    *counted = nullptr;
}

static lc_status_t complete_cells(lc_table_t *table, char *line, lc_value_t *row,
                                  lc_error_t **error)
{
    const uint64_t mask = (1U << PLACE_BITS) - 1;
    for (lc_source_t *source = table->sources; source < table->sources + table->count; source++) {
        if (source->role == LC_ROLE_IGNORED || (row[source->slot].bits & PENDING) != PENDING)
            continue;
        char *text = line + (row[source->slot].bits >> PLACE_BITS & mask);
        text[row[source->slot].bits & mask] = '\0';
        LC_TRY(lc_table_store_cell(table, source, text, table->input->line, &row[source->slot],
                                   error));
    }
    return LC_OK;
}

static lc_value_t *next_row(const lc_table_t *table)
{
    return (lc_value_t *)table->cells.bytes + table->rows * table->slots;
}

/* There is room for a row from each line of the batch. */
static void keep_row(lc_table_t *table, int64_t line)
{
    ((int64_t *)table->lines.bytes)[table->rows++] = line;
    table->lines.size += sizeof line;
    table->cells.size += (size_t)table->slots * sizeof(lc_value_t);
}

static lc_status_t take_draft(const batch_t *batch, int64_t i, lc_error_t **error)
{
    lc_table_t *table = batch->table;
    char *line = lc_input_take_line(table->input, &batch->lines[i]);
    lc_value_t *row = next_row(table);
    if (row != batch->cells + i * table->slots)
        LC_COPY(row, batch->cells + i * table->slots, table->slots);
    if (!batch->drafts[i].ascii)
        LC_TRY(lc_input_require_utf8(table->input, line, batch->lines[i].length, error));
    for (lc_source_t **source = batch->counted; *source; source++) {
        const lc_value_t value = row[(*source)->slot];
        if (isnan(value.number) && !signbit(value.number))
            ((int64_t *)(*source)->counts.bytes)[lc_value_code(value)]++;
    }
    if (batch->drafts[i].pending)
        LC_TRY(complete_cells(table, line, row, error));
    keep_row(table, table->input->line);
    return LC_OK;
}

/* With a model, a record of empty cells is a row, so that predictions align with the input. A blank
 * line is such a record only in a table of one column, and not as the last line. */
static lc_status_t classify_empty_record(const lc_table_t *table, const lc_record_t *record,
                                         bool *is_row, lc_error_t **error)
{
    *is_row = table->known && (!record->is_blank_line || table->count == 1);
    return *is_row && record->is_blank_line ? lc_input_has_more(table->input, is_row, error)
                                            : LC_OK;
}

static lc_status_t store_record(const batch_t *batch, const lc_record_t *record, lc_error_t **error)
{
    lc_table_t *table = batch->table;
    for (int32_t j = 0; j < table->count; j++) {
        lc_source_t *source = &table->sources[j];
        if (source->role != LC_ROLE_IGNORED)
            LC_TRY(lc_table_store_cell(table, source, lc_cell(&batch->records, record, j),
                                       record->line, next_row(table) + source->slot, error));
    }
    keep_row(table, record->line);
    return LC_OK;
}

static lc_status_t take_empty_record(const batch_t *batch, const lc_record_t *record,
                                     lc_error_t **error)
{
    lc_table_t *table = batch->table;
    bool is_row = false;
    LC_TRY(classify_empty_record(table, record, &is_row, error));
    table->empty_rows += table->known ? is_row : record->count == table->count;
    return is_row ? store_record(batch, record, error) : LC_OK;
}

static lc_status_t take_record(batch_t *batch, lc_error_t **error)
{
    lc_table_t *table = batch->table;
    lc_record_t record;
    lc_records_forget(&batch->records);
    LC_TRY(lc_records_next(&batch->records, &record, error));
    if ((table->has_header || table->has_title) &&
        record.line < table->first_line + table->has_header)
        return LC_OK;
    if (record.filled == 0)
        return take_empty_record(batch, &record, error);
    if (record.count != table->count)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "line %" PRId64 " has %" PRId64 " cell%s, but the table has %d columns: %s",
                       record.line, record.count, lc_plural(record.count), table->count,
                       record.count < table->count
                           ? "a separator is missing, or the line is not a row"
                           : "a cell that holds the separator needs quotes");
    return store_record(batch, &record, error);
}

/* The first row goes to libcsv too, which passes over any header. */
static lc_status_t read_batch(batch_t *batch, lc_error_t **error)
{
    lc_table_t *table = batch->table;
    const size_t count = (size_t)batch->count;
    if (!lc_buffer_reserve(&table->cells, count * (size_t)table->slots * sizeof(lc_value_t)) ||
        !lc_buffer_reserve(&table->lines, count * sizeof(int64_t)))
        return LC_FAIL_MEMORY(error);
    batch->cells = next_row(table);
    make_plans(batch);
    const double bytes = (double)(batch->lines[count - 1].text - batch->lines[0].text);
    lc_parallel_for(&batch->context, lc_get_thread_count(&batch->context, FLOPS_PER_BYTE * bytes),
                    TASKS, draft_rows, batch);
    for (const int64_t before = table->input->line; table->input->line - before < batch->count;) {
        const int64_t i = table->input->line - before;
        LC_TRY(batch->drafts[i].plain && table->rows > 0 ? take_draft(batch, i, error)
                                                         : take_record(batch, error));
    }
    return LC_OK;
}

/* The distinct texts of a batch are kept until it is encoded, so they count towards its size. */
static int64_t count_text_bytes(const lc_table_t *table)
{
    size_t size = 0;
    for (int32_t j = 0; j < table->count; j++)
        size += table->sources[j].texts.keys.size;
    return (int64_t)size;
}

static lc_status_t read_batches(batch_t *batch, lc_quota_t limit, lc_error_t **error)
{
    lc_table_t *table = batch->table;
    const int64_t most = lc_clamp(BATCH_CELLS / table->count, FIRST_LINES, BATCH_LINES);
    batch->lines = LC_NEW(&table->arena, lc_line_view_t, most);
    batch->drafts = LC_NEW(&table->arena, draft_t, most);
    batch->plans = LC_NEW(&table->arena, plan_t, table->count);
    batch->counted = LC_NEW(&table->arena, lc_source_t *, table->count + 1);
    LC_TRY(lc_arena_check(&table->arena, error));
    bool more = true;
    for (int64_t wanted = FIRST_LINES;
         more && table->rows < limit.rows && count_text_bytes(table) <= limit.bytes;
         wanted = lc_min(2 * wanted, most)) {
        batch->count = lc_min(wanted, limit.rows - table->rows);
        LC_TRY(lc_input_look_ahead(table->input, BATCH_BYTES, batch->lines, &batch->count, error));
        if (batch->count > 0)
            LC_TRY(read_batch(batch, error));
        LC_TRY(lc_input_has_more(table->input, &more, error));
    }
    table->feed->ended = !more;
    if (!more && table->empty_rows > 0)
        lc_table_note(table, "%s %" PRId64 " row%s of empty cells",
                      table->known ? "warning: every value is missing in" : "skipped",
                      table->empty_rows, lc_plural(table->empty_rows));
    return table->rows > 0 || table->known
               ? LC_OK
               : LC_FAIL(error, LC_ERROR_DATA, "the table has no rows below its header");
}

lc_status_t lc_table_read_rows(lc_table_t *table, lc_quota_t limit, lc_error_t **error)
{
    lc_call_state_t call;
    batch_t batch = {.table = table,
                     .context = lc_context_begin(
                         &call, (int)lc_params_number_or(table->params, LC_OPTION_THREADS, 0), 0)};
    lc_records_open(&batch.records, table->input, table->separator);
    const lc_status_t status = read_batches(&batch, limit, error);
    lc_records_close(&batch.records);
    lc_context_end(&batch.context);
    return status;
}
