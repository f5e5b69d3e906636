#include "io/input.h"

#include "runtime/text.h"

#include <errno.h>
#include <iconv.h>

static constexpr size_t CHUNK_BYTES = 256 << 10;
static constexpr size_t MAX_HEAD_BYTES = 4 << 20;
static constexpr int64_t MAX_READ_BYTES = 1 << 30;

const char *lc_input_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

/* Reads `capacity` bytes, or fewer at the end. */
static lc_status_t read_chunk(lc_input_t *input, char *bytes, size_t capacity, size_t *size,
                              lc_error_t **error)
{
    LC_TRY(lc_byte_stream_read(&input->stream, bytes, capacity, size, error));
    input->ended = *size < capacity;
    input->total_bytes += (int64_t)*size;
    return LC_OK;
}

static lc_status_t report_encoding_error(int64_t line, const char *encoding, lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_FORMAT,
                   "line %" PRId64 " is not %.80s text; set the option encoding to the file's own, "
                   "such as windows-1252",
                   line, encoding);
}

/* Moves the raw bytes to the buffer as UTF-8, but for a last character that is still incomplete. */
static lc_status_t decode(lc_input_t *input, lc_error_t **error)
{
    constexpr size_t MAX_EXPANSION = 4; /* UTF-8 bytes per input byte */
    lc_buffer_t *buffer = &input->buffer, *raw = &input->raw;
    size_t capacity = MAX_EXPANSION * (raw->size + 1);
    if (!lc_buffer_reserve(buffer, capacity + 1))
        return LC_FAIL_MEMORY(error);
    char *in = raw->bytes, *out = buffer->bytes + buffer->size;
    const bool failed =
        (iconv(input->decoder, &in, &raw->size, &out, &capacity) == (size_t)-1 &&
         (errno != EINVAL || input->ended)) ||
        (input->ended && iconv(input->decoder, nullptr, nullptr, &out, &capacity) == (size_t)-1);
    memmove(raw->bytes, in, raw->size);
    *out = '\0';
    buffer->size = (size_t)(out - buffer->bytes);
    int64_t line = input->line + 1;
    for (size_t i = input->position; failed && i < buffer->size; i++)
        line += buffer->bytes[i] == '\n';
    return failed ? report_encoding_error(line, input->encoding, error) : LC_OK;
}

/* Drops the bytes that have been used and reads more. A zero byte always follows the last. */
static lc_status_t refill(lc_input_t *input, lc_error_t **error)
{
    lc_buffer_t *buffer = &input->buffer;
    if (input->position > 0) {
        buffer->size -= input->position;
        memmove(buffer->bytes, buffer->bytes + input->position, buffer->size);
        input->position = 0;
    }
    buffer = input->decoder ? &input->raw : buffer;
    if (!lc_buffer_reserve(buffer, CHUNK_BYTES + 1))
        return LC_FAIL_MEMORY(error);
    size_t read_size = 0;
    LC_TRY(read_chunk(input, buffer->bytes + buffer->size, CHUNK_BYTES, &read_size, error));
    buffer->size += read_size;
    buffer->bytes[buffer->size] = '\0';
    return input->decoder ? decode(input, error) : LC_OK;
}

lc_status_t lc_input_open(lc_input_t *input, const char *path, lc_error_t **error)
{
    *input = (lc_input_t){0};
    LC_TRY(lc_byte_stream_open(&input->stream, path, error));
    return refill(input, error);
}

void lc_input_close(lc_input_t *input)
{
    lc_byte_stream_close(&input->stream);
    if (input->checker)
        iconv_close(input->checker);
    if (input->decoder)
        iconv_close(input->decoder);
    lc_buffer_release(&input->raw);
    lc_buffer_release(&input->buffer);
}

bool lc_input_is_plain(const lc_input_t *input)
{
    return input->stream.file_size > 0 && !input->stream.inflater;
}

double lc_input_progress(const lc_input_t *input)
{
    const lc_byte_stream_t *stream = &input->stream;
    return stream->file_size > 0 ? fmin(1, (double)stream->file_offset / (double)stream->file_size)
                                 : 0;
}

bool lc_input_begins_with(const lc_input_t *input, const char *bytes, size_t count)
{
    return input->buffer.size >= count && memcmp(input->buffer.bytes, bytes, count) == 0;
}

bool lc_input_contains(const lc_input_t *input, const char *text)
{
    return strstr(input->buffer.bytes, text) != nullptr;
}

lc_status_t lc_input_read(lc_input_t *input, void *bytes, size_t count, lc_error_t **error)
{
    size_t done = (size_t)lc_min((int64_t)count, (int64_t)(input->buffer.size - input->position));
    memcpy(bytes, input->buffer.bytes + input->position, done);
    input->position += done;
    for (size_t read_size = 0; done < count && !input->ended; done += read_size)
        LC_TRY(read_chunk(input, (char *)bytes + done,
                          (size_t)lc_min((int64_t)(count - done), MAX_READ_BYTES), &read_size,
                          error));
    return done == count ? LC_OK : LC_FAIL(error, LC_ERROR_FORMAT, "the file is cut short");
}

lc_status_t lc_input_has_more(lc_input_t *input, bool *more, lc_error_t **error)
{
    while (input->position == input->buffer.size && !input->ended)
        LC_TRY(refill(input, error));
    *more = input->position < input->buffer.size;
    return LC_OK;
}

lc_status_t lc_input_read_all(lc_input_t *input, lc_error_t **error)
{
    while (!input->ended)
        LC_TRY(refill(input, error));
    return LC_OK;
}

/* Makes sure that the buffer holds a whole line and the byte after its end. The search starts at
 * `length` bytes past those that have been used, and moves it to the end. */
static lc_status_t find_line_end(lc_input_t *input, int64_t line, size_t *length,
                                 lc_error_t **error)
{
    for (const size_t line_start = *length;;) {
        const char *start = input->buffer.bytes + input->position;
        const size_t left = input->buffer.size - input->position;
        *length += strcspn(start + *length, "\r\n");
        if (*length < left && start[*length] == '\0')
            return LC_FAIL(error, LC_ERROR_FORMAT,
                           "line %" PRId64 " has a zero byte: this is not UTF-8 text, nor a NumPy "
                           "array; for UTF-16, set the option encoding",
                           line);
        if (*length - line_start > LC_MAX_LINE_BYTES)
            return LC_FAIL(error, LC_ERROR_FORMAT,
                           "line %" PRId64 " is longer than the limit of %zu MiB", line,
                           LC_MAX_LINE_BYTES >> 20);
        if (*length + 1 < left || input->ended)
            return LC_OK;
        LC_TRY(refill(input, error));
    }
}

lc_status_t lc_input_next_whole_line(lc_input_t *input, char **line, size_t *length,
                                     lc_error_t **error)
{
    *length = 0;
    LC_TRY(find_line_end(input, input->line + 1, length, error));
    *line = nullptr;
    if (input->position == input->buffer.size)
        return LC_OK;
    *line = input->buffer.bytes + input->position;
    input->position += *length + lc_get_terminator_size(*line + *length);
    input->line++;
    input->is_unterminated = (*line)[*length] == '\0';
    input->indented = **line == '\t';
    if (strncmp(*line, LC_BYTE_ORDER_MARK, strlen(LC_BYTE_ORDER_MARK)) == 0) {
        *line += strlen(LC_BYTE_ORDER_MARK);
        *length -= strlen(LC_BYTE_ORDER_MARK);
    }
    return LC_OK;
}

lc_status_t lc_input_next_trimmed_line(lc_input_t *input, char **line, lc_error_t **error)
{
    size_t length = 0;
    LC_TRY(lc_input_next_whole_line(input, line, &length, error));
    if (!*line)
        return LC_OK;
    while (length > 0 && ((*line)[length - 1] == ' ' || (*line)[length - 1] == '\t'))
        length--;
    (*line)[length] = '\0';
    *line += strspn(*line, " \t");
    return LC_OK;
}

lc_status_t lc_input_next_line(lc_input_t *input, char **line, lc_error_t **error)
{
    do
        LC_TRY(lc_input_next_trimmed_line(input, line, error));
    while (*line && **line == '\0');
    return LC_OK;
}

lc_status_t lc_input_look_ahead(lc_input_t *input, size_t bytes, lc_line_view_t *lines,
                                int64_t *count, lc_error_t **error)
{
    const int64_t max_count = *count;
    size_t done = 0;
    for (*count = 0; *count < max_count && done < bytes; done += lines[(*count)++].size) {
        size_t end = done;
        LC_TRY(find_line_end(input, input->line + *count + 1, &end, error));
        if (input->position + done == input->buffer.size)
            break;
        const size_t ending = lc_get_terminator_size(input->buffer.bytes + input->position + end);
        lines[*count] = (lc_line_view_t){nullptr, end - done, end - done + ending};
    }
    const char *text = input->buffer.bytes + input->position;
    for (int64_t i = 0; i < *count; text += lines[i++].size)
        lines[i].text = text;
    return LC_OK;
}

lc_status_t lc_input_copy_head(lc_input_t *input, lc_input_t *head, lc_error_t **error)
{
    *head = (lc_input_t){.ended = true};
    lc_line_view_t lines[LC_HEAD_LINES];
    int64_t count = LC_HEAD_LINES;
    LC_TRY(lc_input_look_ahead(input, MAX_HEAD_BYTES, lines, &count, error));
    size_t size = 0;
    for (int64_t i = 0; i < count; i++)
        size += lines[i].size;
    if (!lc_buffer_reserve(&head->buffer, size + 1))
        return LC_FAIL_MEMORY(error);
    *(char *)mempcpy(head->buffer.bytes, input->buffer.bytes, size) = '\0';
    head->buffer.size = size;
    return LC_OK;
}

static lc_status_t open_converter(const char *encoding, iconv_t *converter, lc_error_t **error)
{
    iconv_t opened = iconv_open("UTF-8", encoding);
    if ((intptr_t)opened == -1)
        return errno == EINVAL
                   ? LC_FAIL(error, LC_ERROR_OPTION,
                             "there is no encoding '%.80s'; iconv -l lists them", encoding)
                   : LC_FAIL_MEMORY(error);
    *converter = opened;
    return LC_OK;
}

lc_status_t lc_input_require_utf8(lc_input_t *input, char *line, size_t length, lc_error_t **error)
{
    if (lc_is_ascii(line, length))
        return LC_OK;
    if (!input->checker)
        LC_TRY(open_converter("UTF-8", &input->checker, error));
    while (length > 0) {
        char scratch[1024], *out = scratch;
        size_t capacity = sizeof scratch;
        if (iconv(input->checker, &line, &length, &out, &capacity) == (size_t)-1 && errno != E2BIG)
            return report_encoding_error(input->line, "UTF-8", error);
    }
    return LC_OK;
}

lc_status_t lc_input_decode(lc_input_t *input, const char *encoding, lc_error_t **error)
{
    if (strcmp(encoding, "utf-8") == 0)
        return LC_OK;
    LC_TRY(open_converter(encoding, &input->decoder, error));
    input->encoding = encoding;
    LC_SWAP(lc_buffer_t, input->raw, input->buffer);
    return decode(input, error);
}
