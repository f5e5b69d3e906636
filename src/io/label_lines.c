/* A file with a label on each line. */
#include "io/parser.h"

static lc_status_t collect_lines(lc_feed_t *feed, int64_t most, lc_label_reader_t *reader,
                                 lc_error_t **error)
{
    while (!feed->ended && lc_label_reader_count(reader) < most) {
        char *line = nullptr;
        LC_TRY(lc_input_next_line(&feed->input, &line, error));
        feed->ended = !line;
        if (line)
            LC_TRY(lc_label_reader_add(reader, line, strlen(line), error));
    }
    return LC_OK;
}

static lc_status_t next(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error)
{
    lc_label_reader_t reader = {0};
    lc_status_t status = collect_lines(feed, quota.rows, &reader, error);
    if (status == LC_OK)
        status = lc_label_reader_finish(&reader, &batch->labels, error);
    batch->matrix.rows = lc_label_reader_count(&reader);
    lc_label_reader_release(&reader);
    return status;
}

const lc_parser_t lc_text_label_parser = {.next = next};
