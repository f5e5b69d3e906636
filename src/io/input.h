/* A file or standard input, gzipped or not, read as bytes or as lines. */
#pragma once

#include "io/byte_stream.h"
#include "runtime/arena.h"

#define LC_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Bounds the memory that one line, or one record of a table, can take. */
static constexpr size_t LC_MAX_LINE_BYTES = 128 << 20;

typedef struct lc_input {
    lc_byte_stream_t stream;
    int64_t total_bytes; /* read from `stream` */

    const char *encoding;
    void *decoder;   /* an iconv_t from that to UTF-8, or nullptr */
    lc_buffer_t raw; /* what it has not yet decoded */

    void *checker; /* an iconv_t from UTF-8 to itself, once it has been needed */
    lc_buffer_t buffer;
    size_t position; /* of the first byte in the buffer that has not been used */
    bool ended;
    int64_t line;         /* the number of the line that was returned last */
    bool indented;        /* and whether it began with a tab */
    bool is_unterminated; /* and whether the input ended before its line terminator */
} lc_input_t;

/* The path "-" is standard input. `input` needs closing even after a failure. */
lc_status_t lc_input_open(lc_input_t *input, const char *path, lc_error_t **error);
void lc_input_close(lc_input_t *input);

/* How messages refer to a path. */
const char *lc_input_name(const char *path);

/* Whether the input, of which nothing has been used yet, begins with these few bytes. */
bool lc_input_begins_with(const lc_input_t *input, const char *bytes, size_t count);

/* Whether this text occurs in its first few thousand lines. */
bool lc_input_contains(const lc_input_t *input, const char *text);

enum { LC_HEAD_LINES = 500 };

/* Makes another input of the first lines of one of which nothing has been used yet: at most
 * LC_HEAD_LINES, and fewer if they are long. `head` needs closing even after a failure. */
lc_status_t lc_input_copy_head(lc_input_t *input, lc_input_t *head, lc_error_t **error);

/* Turns all text into UTF-8 from an encoding that iconv knows, whose name must last. Nothing may
 * have been used yet. */
lc_status_t lc_input_decode(lc_input_t *input, const char *encoding, lc_error_t **error);

/* Whether the bytes lie in a file as they are read, so that it can be mapped. */
bool lc_input_is_plain(const lc_input_t *input);

/* The share of the file that has been read, or 0 if its size is not known. */
double lc_input_progress(const lc_input_t *input);

/* Reads exactly `count` bytes. */
lc_status_t lc_input_read(lc_input_t *input, void *bytes, size_t count, lc_error_t **error);

/* Whether any byte is left. */
lc_status_t lc_input_has_more(lc_input_t *input, bool *more, lc_error_t **error);

/* Reads everything into the buffer. */
lc_status_t lc_input_read_all(lc_input_t *input, lc_error_t **error);

/* The next line that is not blank, without the space at its ends; or nullptr after the last. It
 * lasts until the next call. A line ends with LF, CRLF or CR, and a byte order mark is dropped. */
lc_status_t lc_input_next_line(lc_input_t *input, char **line, lc_error_t **error);

/* The same, but a blank line is returned as an empty string. */
lc_status_t lc_input_next_trimmed_line(lc_input_t *input, char **line, lc_error_t **error);

/* The same for any line, as it is. The byte after it may be overwritten, and need not be zero. */
lc_status_t lc_input_next_whole_line(lc_input_t *input, char **line, size_t *length,
                                     lc_error_t **error);

/* The bytes of the LF, CRLF or CR at `end`, or 0 at the end of the text. */
static inline size_t lc_get_terminator_size(const char *end)
{
    return (size_t)(end[0] != '\0') + (end[0] == '\r' && end[1] == '\n');
}

/* Refuses the latest line unless it is UTF-8. */
lc_status_t lc_input_require_utf8(lc_input_t *input, char *line, size_t length, lc_error_t **error);

typedef struct lc_line_view {
    const char *text;    /* until the input is next used */
    size_t length, size; /* without its end, and with it */
} lc_line_view_t;

/* Lists the coming lines, at most `*count` of them and about `bytes` long, without using them. */
lc_status_t lc_input_look_ahead(lc_input_t *input, size_t bytes, lc_line_view_t *lines,
                                int64_t *count, lc_error_t **error);

/* Uses the next line, which was listed, and returns where it now is. */
static inline char *lc_input_take_line(lc_input_t *input, const lc_line_view_t *line)
{
    input->line++;
    input->position += line->size;
    return input->buffer.bytes + input->position - line->size;
}
