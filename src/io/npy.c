/* NumPy's .npy files, versions 1 to 3: a magic string, a Python dictionary, and the elements. */
#include "io/parser.h"
#include "io/scratch.h"
#include "platform/resources.h"
#include "runtime/context.h"
#include "runtime/text.h"

#include <iconv.h>

#define MAGIC "\x93NUMPY"

static constexpr int LONGEST_HEADER = 1 << 16;
static constexpr int LONGEST_STRING = 1 << 16;
static constexpr int PIECE_ELEMENTS = 1 << 16;

#define LARGEST_ARRAY 0x1p60

typedef struct array {
    char kind; /* NumPy's letter: b, i, u, f, S or U */
    bool big_endian, by_column;
    int64_t size;          /* of an element, in bytes */
    int64_t rows, columns; /* all axes after the first make up the columns */
    int axes;
    int64_t offset; /* of the elements in the file */
    unsigned char *bytes;
} array_t;

typedef struct reader {
    array_t array;
    lc_dataset_t *whole;       /* an array in Fortran order, from which batches are cut */
    lc_arena_t arena, scratch; /* the second lasts for one batch */
} reader_t;

bool lc_is_npy(const lc_input_t *input)
{
    return lc_input_begins_with(input, MAGIC, strlen(MAGIC));
}

static uint64_t unsigned_at(const unsigned char *bytes, int64_t size, bool big_endian)
{
    uint64_t bits = 0;
    for (int64_t i = 0; i < size; i++)
        bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    return bits;
}

/* The text of a key's value in the header, or "" if it is missing. */
static const char *value_of(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

static lc_status_t parse_type(array_t *array, const char *text, lc_error_t **error)
{
    double size = 0;
    if (text[0] && strchr("<>|", text[0]) && text[1])
        lc_scan_real(text + 2, &size);
    if (size >= 1 && size <= LONGEST_STRING) {
        array->big_endian = text[0] == '>';
        array->kind = text[1];
        array->size = (int64_t)size * (array->kind == 'U' ? 4 : 1);
        const bool wide = size == 4 || size == 8;
        if (strchr("SU", array->kind) || (array->kind == 'f' && wide) ||
            (strchr("biu", array->kind) && (wide || size == 1 || size == 2)))
            return LC_OK;
    }
    return LC_FAIL(error, LC_ERROR_FORMAT,
                   "the array's type '%.*s' is not float32, float64, an integer or a string; "
                   "convert it with astype",
                   (int)lc_min((int64_t)strcspn(text, "'\""), 20), text);
}

static lc_status_t parse_shape(array_t *array, const char *text, lc_error_t **error)
{
    double rows = 0, columns = 1;
    const char *at = text + (*text == '(');
    for (double extent = 0; *at >= '0' && *at <= '9'; at += strspn(at, "L, ")) {
        at = lc_scan_real(at, &extent);
        if (array->axes++ == 0)
            rows = extent;
        else
            columns *= extent;
    }
    if (*at != ')' || array->axes == 0)
        return LC_FAIL(error, LC_ERROR_FORMAT, "the array's header has no shape with rows");
    if (!(rows <= (double)LC_MAX_ROWS && columns <= LC_MAX_COLUMNS &&
          rows * columns * (double)array->size <= LARGEST_ARRAY))
        return LC_FAIL(error, LC_ERROR_FORMAT, "an array of %.0f x %.0f is past the limits", rows,
                       columns);
    array->rows = (int64_t)rows;
    array->columns = (int64_t)columns;
    return LC_OK;
}

static lc_status_t refuse_length(bool is_short, lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_FORMAT, "the file %s",
                   is_short ? "is cut short" : "goes on after its first array");
}

static lc_status_t read_header(lc_input_t *input, array_t *array, lc_arena_t *arena,
                               lc_error_t **error)
{
    unsigned char start[8], length_bytes[4];
    LC_TRY(lc_input_read(input, start, sizeof start, error));
    const int version = start[strlen(MAGIC)], length_size = version == 1 ? 2 : 4;
    LC_TRY(lc_input_read(input, length_bytes, (size_t)length_size, error));
    const uint64_t length = unsigned_at(length_bytes, length_size, false);
    if (version < 1 || version > 3 || length > LONGEST_HEADER)
        return LC_FAIL(error, LC_ERROR_FORMAT,
                       "the array's header is damaged, or of a version after 3");
    char *header = LC_NEW(arena, char, (int64_t)length + 1);
    LC_TRY(lc_arena_check(arena, error));
    LC_TRY(lc_input_read(input, header, length, error));

    *array = (array_t){.by_column = *value_of(header, "fortran_order") == 'T',
                       .offset = (int64_t)(sizeof start + length) + length_size};
    LC_TRY(parse_type(array, value_of(header, "descr"), error));
    LC_TRY(parse_shape(array, value_of(header, "shape"), error));
    if (array->by_column && array->axes > 2)
        return LC_FAIL(error, LC_ERROR_FORMAT, "an array in Fortran order may have only two axes");
    array->by_column &= array->columns > 1;
    const int64_t size = array->offset + array->rows * array->columns * array->size;
    return lc_input_is_plain(input) && input->stream.file_size != size
               ? refuse_length(input->stream.file_size < size, error)
               : LC_OK;
}

/* Reading on to the end also makes zlib verify its checksum. */
static lc_status_t require_end(lc_input_t *input, lc_error_t **error)
{
    bool more = false;
    LC_TRY(lc_input_has_more(input, &more, error));
    return more ? refuse_length(false, error) : LC_OK;
}

static lc_status_t require_memory(const array_t *array, int64_t bytes, lc_error_t **error)
{
    if ((double)bytes <= lc_get_memory_limit())
        return LC_OK;
    return LC_FAIL(error, LC_ERROR_MEMORY,
                   "an array of %" PRId64 " x %" PRId64 " does not fit in memory", array->rows,
                   array->columns);
}

static bool is_text(const array_t *array)
{
    return array->kind == 'S' || array->kind == 'U';
}

static uint64_t bits_at(const array_t *array, int64_t i)
{
    return unsigned_at(array->bytes + i * array->size, array->size, array->big_endian);
}

static int64_t integer_at(const array_t *array, int64_t i)
{
    const uint64_t sign = array->kind == 'i' ? (uint64_t)1 << (8 * array->size - 1) : 0;
    return (int64_t)((bits_at(array, i) ^ sign) - sign);
}

static double real_at(const array_t *array, int64_t i)
{
    if (array->kind != 'f')
        return array->kind == 'i' ? (double)integer_at(array, i) : (double)bits_at(array, i);
    const union {
        uint64_t bits;
        double value;
    } wide = {bits_at(array, i)};
    const union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)wide.bits};
    return array->size == 8 ? wide.value : (double)narrow.value;
}

/* The smallest type that holds the elements. */
static lc_type_t matrix_type(const array_t *array)
{
    return array->size <= (array->kind == 'f' ? 4 : 2) ? LC_F32 : LC_F64;
}

static bool is_native(const array_t *array)
{
    return array->kind == 'f' && array->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

/* Reads the next `count` elements, in the matrix's type. `bytes` has room for a piece. */
static lc_status_t read_values(lc_input_t *input, const array_t *array, int64_t count, void *values,
                               lc_error_t **error)
{
    if (is_native(array))
        return lc_input_read(input, values, (size_t)(count * array->size), error);
    const lc_type_t type = matrix_type(array);
    for (int64_t first = 0; first < count; first += PIECE_ELEMENTS) {
        const int64_t piece = lc_min(PIECE_ELEMENTS, count - first);
        LC_TRY(lc_input_read(input, array->bytes, (size_t)(piece * array->size), error));
        for (int64_t i = 0; i < piece; i++)
            lc_set_real(values, type, first + i, real_at(array, i));
    }
    return LC_OK;
}

static lc_status_t spill(lc_input_t *input, reader_t *reader, int file, lc_mapping_t *mapping,
                         lc_error_t **error)
{
    const array_t *array = &reader->array;
    const int64_t count = array->rows * array->columns,
                  size = (int64_t)lc_type_size(matrix_type(array));
    double *values = LC_NEW(&reader->scratch, double, PIECE_ELEMENTS);
    LC_TRY(lc_arena_check(&reader->scratch, error));
    for (int64_t first = 0; first < count; first += PIECE_ELEMENTS) {
        const int64_t piece = lc_min(PIECE_ELEMENTS, count - first);
        LC_TRY(read_values(input, array, piece, values, error));
        LC_TRY(lc_scratch_write(file, first * size, values, piece * size, error));
    }
    return lc_mapping_open(mapping, file, count * size, error);
}

/* Finds a place for the next rows. A copy is the safest, and is made unless it would take more than
 * a fit's working memory. Past that the file is mapped: as it is if it has floats in the host's
 * order, and otherwise by way of a converted scratch file. */
static lc_status_t place_rows(lc_feed_t *feed, int64_t rows, lc_dataset_t *batch, void **values,
                              lc_error_t **error)
{
    reader_t *reader = feed->state;
    const array_t *array = &reader->array;
    lc_input_t *input = &feed->input;
    const int64_t count = rows * array->columns,
                  bytes = count * (int64_t)lc_type_size(matrix_type(array));
    const bool may_map =
                   rows == array->rows && !lc_params_is(feed->params, LC_OPTION_MMAP, "false"),
               large = (double)bytes > lc_get_min_memory_budget();
    if (may_map && (large || lc_params_is(feed->params, LC_OPTION_MMAP, "true")) &&
        is_native(array) && lc_input_is_plain(input) && array->offset % array->size == 0) {
        LC_TRY(lc_mapping_open(&batch->mapping, input->stream.descriptor, input->stream.file_size,
                               error));
        *values = batch->mapping.bytes + array->offset;
        return LC_OK;
    }
    if (may_map && large) {
        int file = -1;
        lc_status_t status = lc_scratch_open(&file, error);
        if (status == LC_OK)
            status = spill(input, reader, file, &batch->mapping, error);
        lc_file_close(file);
        LC_TRY(status);
        *values = batch->mapping.bytes;
    } else {
        LC_TRY(require_memory(array, bytes, error));
        *values = lc_arena_allocate_uninitialized(&batch->arena, bytes, 1);
        LC_TRY(lc_arena_check(&batch->arena, error));
        LC_TRY(read_values(input, array, count, *values, error));
    }
    return feed->rows + rows == array->rows ? require_end(input, error) : LC_OK;
}

static lc_status_t read_rows(lc_feed_t *feed, int64_t rows, lc_dataset_t *batch, lc_error_t **error)
{
    const array_t *array = &((const reader_t *)feed->state)->array;
    void *values = nullptr;
    LC_TRY(place_rows(feed, rows, batch, &values, error));
    LC_TRY(lc_matrix_dense(&batch->matrix, values, matrix_type(array),
                           array->by_column ? LC_COLUMN_MAJOR : LC_ROW_MAJOR, rows, array->columns,
                           0, error));
    return lc_matrix_check_values(&batch->matrix, error);
}

/* In Fortran order a row is spread over the whole file. */
static lc_status_t cut_rows(lc_feed_t *feed, int64_t rows, lc_dataset_t *batch, lc_error_t **error)
{
    reader_t *reader = feed->state;
    if (!reader->whole) {
        reader->whole = lc_dataset_create();
        if (!reader->whole)
            return LC_FAIL_MEMORY(error);
        LC_TRY(read_rows(feed, reader->array.rows, reader->whole, error));
    }
    LC_TRY(lc_mapping_check(&reader->whole->mapping, error));
    batch->matrix = lc_matrix_slice(&reader->whole->matrix, feed->rows, rows);
    return lc_matrix_detach(&batch->matrix, &batch->arena, error);
}

/* Messages count rows from the start of a batch. */
static lc_status_t locate(lc_status_t status, const lc_feed_t *feed, lc_error_t **error)
{
    char place[2 * LC_NUMBER_SIZE];
    lc_format(place, sizeof place, "counting from row %" PRId64, feed->rows);
    return feed->rows > 0 ? lc_error_add_context(status, error, place) : status;
}

static lc_status_t next(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch, lc_error_t **error)
{
    reader_t *reader = feed->state;
    array_t *array = &reader->array;
    if (!feed->started) {
        LC_TRY(read_header(&feed->input, array, &reader->arena, error));
        if (is_text(array))
            return LC_FAIL(error, LC_ERROR_FORMAT, "the array holds strings, not numbers");
        array->bytes =
            lc_arena_allocate_uninitialized(&reader->arena, PIECE_ELEMENTS, (size_t)array->size);
        LC_TRY(lc_arena_check(&reader->arena, error));
    }
    const int64_t row_bytes = array->columns * (int64_t)lc_type_size(matrix_type(array));
    const int64_t rows = lc_min(array->rows - feed->rows, lc_quota_rows(quota, row_bytes));
    feed->ended = feed->rows + rows == array->rows;
    return array->by_column && rows < array->rows
               ? cut_rows(feed, rows, batch, error)
               : locate(read_rows(feed, rows, batch, error), feed, error);
}

/* Strings are padded with zeros, and so is their conversion, which is never longer. */
static lc_status_t make_string_labels(const array_t *array, lc_arena_t *arena, lc_labels_t *labels,
                                      lc_error_t **error)
{
    const char **names = LC_NEW(arena, const char *, array->rows);
    char *text = LC_NEW(arena, char, array->rows *(array->size + 1));
    LC_TRY(lc_arena_check(arena, error));
    const char *wide = array->big_endian ? "UTF-32BE" : "UTF-32LE";
    iconv_t converter = iconv_open("UTF-8", array->kind == 'U' ? wide : "UTF-8");
    if ((intptr_t)converter == -1)
        return lc_fail_system(error, "convert the labels to UTF-8");
    int64_t row = 0;
    for (; row < array->rows; row++) {
        char *from = (char *)array->bytes + row * array->size, *to = text + row * (array->size + 1);
        size_t from_left = (size_t)array->size, to_left = from_left;
        names[row] = to;
        if (iconv(converter, &from, &from_left, &to, &to_left) == (size_t)-1)
            break;
    }
    iconv_close(converter);
    if (row < array->rows)
        return LC_FAIL(error, LC_ERROR_FORMAT, "the label of row %" PRId64 " is not valid Unicode",
                       row);
    return lc_labels_from_strings(labels, names, array->rows, error);
}

/* Floats that are all whole numbers are classes, as they are in text. Several columns are targets.
 */
static lc_status_t make_number_labels(const array_t *array, int64_t stride, lc_arena_t *arena,
                                      lc_labels_t *labels, lc_error_t **error)
{
    const int64_t count = array->rows * array->columns;
    int64_t *integers = LC_NEW(arena, int64_t, count);
    double *reals = LC_NEW(arena, double, count);
    LC_TRY(lc_arena_check(arena, error));
    bool whole = array->columns == 1;
    for (int64_t i = 0; i < count; i++) {
        reals[i] =
            real_at(array, array->by_column ? i % array->columns * stride + i / array->columns : i);
        whole = whole &&
                (array->kind == 'i' || (reals[i] == floor(reals[i]) && fabs(reals[i]) < 0x1p63));
        if (whole)
            integers[i] = array->kind == 'f' ? (int64_t)reals[i] : integer_at(array, i);
    }
    return whole
               ? lc_labels_from_integers(labels, integers, array->rows, error)
               : lc_labels_from_targets(labels, reals, array->rows, (int32_t)array->columns, error);
}

static lc_status_t read_bytes(lc_input_t *input, array_t *array, lc_arena_t *arena,
                              lc_error_t **error)
{
    const int64_t size = array->rows * array->columns * array->size;
    LC_TRY(require_memory(array, size, error));
    array->bytes = lc_arena_allocate_uninitialized(arena, size, 1);
    LC_TRY(lc_arena_check(arena, error));
    return lc_input_read(input, array->bytes, (size_t)size, error);
}

static lc_status_t open_labels(lc_input_t *input, reader_t *reader, lc_error_t **error)
{
    array_t *array = &reader->array;
    LC_TRY(read_header(input, array, &reader->arena, error));
    if (array->columns == 0 || (array->columns > 1 && is_text(array)))
        return LC_FAIL(error, LC_ERROR_DATA, "the labels have %" PRId64 " columns instead of one",
                       array->columns);
    return array->by_column ? read_bytes(input, array, &reader->arena, error) : LC_OK;
}

static lc_status_t next_labels(lc_feed_t *feed, lc_quota_t quota, lc_dataset_t *batch,
                               lc_error_t **error)
{
    reader_t *reader = feed->state;
    lc_arena_t *scratch = &reader->scratch;
    lc_arena_release(scratch);
    if (!feed->started)
        LC_TRY(open_labels(&feed->input, reader, error));
    array_t part = reader->array;
    batch->matrix.rows = part.rows = lc_min(part.rows - feed->rows, quota.rows);
    feed->ended = feed->rows + part.rows == reader->array.rows;
    if (part.by_column)
        part.bytes += feed->rows * part.size;
    else
        LC_TRY(read_bytes(&feed->input, &part, scratch, error));
    if (feed->ended)
        LC_TRY(require_end(&feed->input, error));
    return locate(is_text(&part) ? make_string_labels(&part, scratch, &batch->labels, error)
                                 : make_number_labels(&part, reader->array.rows, scratch,
                                                      &batch->labels, error),
                  feed, error);
}

static void release(void *state)
{
    reader_t *reader = state;
    lc_dataset_destroy(reader->whole);
    lc_arena_release(&reader->scratch);
    lc_arena_release(&reader->arena);
}

const lc_parser_t lc_npy_parser = {sizeof(reader_t), next, release},
                  lc_npy_label_parser = {sizeof(reader_t), next_labels, release};
