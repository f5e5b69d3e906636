/* The readers of svmlight text, NumPy arrays and label files. */
#include "rows.h"
#include "runtime/text.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static void check_labels(const lc_dataset_t *dataset, const char *wanted)
{
    const char *found = "";
    for (int64_t i = 0; i < lc_dataset_rows(dataset); i++)
        found = text("%s%s%s", found, i ? "|" : "",
                     dataset->labels.classes.names[dataset->labels.codes[i]]);
    assert_string_equal(found, wanted);
}

static lc_status_t try_read(const char *path, const char *labels)
{
    lc_params_t *params = nullptr;
    lc_dataset_t *dataset = nullptr;
    OK(lc_params_new_reader(&params, &error));
    OK(lc_params_set(params, "labels", labels, &error));
    const lc_status_t status = lc_dataset_read(path, params, &dataset, &error);
    assert_true((status == LC_OK) == (dataset != nullptr));
    lc_dataset_free(dataset);
    lc_params_free(params);
    return status;
}

TEST(numbers_are_read_as_strtod_reads_them)
{
    for (int i = 0; i < 20000; i++) {
        char written[64];
        snprintf(written, sizeof written, i % 3 ? "%.*f" : "%.*g", i % 21,
                 normal() * pow(10, i % 13 - 6));
        double value = 0;
        assert_true(lc_parse_real(written, &value));
        NEAR(value, strtod(written, nullptr), 0);
    }
    /* Digits at and beside the point halfway between two doubles, where rounding twice fails. */
    for (int i = 0; i < 200000; i++) {
        const double low = uniform() * pow(10, i % 61 - 30);
        char written[64];
        snprintf(written, sizeof written, "%.*Le", 15 + i % 5,
                 ((long double)low + nextafter(low, INFINITY)) / 2);
        double value = 0;
        assert_true(lc_parse_real(written, &value));
        NEAR(value, strtod(written, nullptr), 0);
    }
    const char *const odd[] = {"1e",
                               "1e+",
                               ".e1",
                               "5.e-0",
                               "0e99999",
                               "1e0005x",
                               "-",
                               "00000000000000000000.0000000000000000000001",
                               "0.000000000000000000000000",
                               "18446744073709551616"};
    for (int i = 0; i < COUNT(odd); i++) {
        char *end = nullptr;
        double value = 0;
        const double wanted = strtod(odd[i], &end);
        assert_ptr_equal(lc_scan_real(odd[i], &value), end);
        NEAR(value, wanted, 0);
    }
    int64_t integer = 0;
    assert_true(lc_parse_integer("9007199254740993", &integer) && integer == 9007199254740993);
    assert_false(lc_parse_integer("9223372036854775808", &integer) ||
                 lc_parse_integer("-", &integer) || lc_parse_integer("inf", &integer));
}

TEST(loosely_written_svmlight_loads)
{
    const char *const spellings[] = {
        "1 1:2 3:1\n-1\n1 2:0.5\n",
        "\uFEFF1 qid:12345678901234567 3:1 1:2 # note\r\n\r\n-1\r\n+1 2:.5\r\n\r\n",
        "# title\n  1.0\t1:+2\t3:1e0  \n \n-1 # nothing\n1e0 2:5E-1#tight",
        "1 1:2 3:1\r-1\r1 2:0.5\r"};
    for (int i = 0; i < COUNT(spellings); i++) {
        const lc_dataset_t *dataset = read_path(file_of(spellings[i]), "");
        check_rows(dataset, 3, 3, (double[]){2, 0, 1, 0, 0, 0, 0, 0.5, 0});
        check_labels(dataset, "1|-1|1");
    }
    check_labels(read_path(file_of("dog 1:1\ncat 1:2\n"), ""), "dog|cat");
}

TEST(a_malformed_line_is_named)
{
    const char *const cases[][2] = {
        {"1 1:1\r\n\r\n1 2:1 1:1 2:3\r\n", "line 3: the index 2 is repeated"},
        {"1 1:1\n1 2:abc\n", "line 2: '2:abc' does not have a number"},
        {"1 1:1,5\n", "line 1: '1:1,5'"},
        {"1 1: 5\n", "line 1: '1:'"},
        {"1 1:nan\n", "NaN or infinite"},
        {"1 1:1e999\n", "NaN or infinite"},
        {"nan 1:1\n", "not a finite label"},
        {"1 -3:1\n", "'-3:1' is not INDEX:VALUE"},
        {"1 99999999999999999999:1\n", "past the limit"},
        {"1,2 1:1\n", "is not one label"},
        {"My data\n1 1:1\n", "a title or a comment must start with #"},
        {"Letters\nA 1:1\nB 1:2\n", "line 1 looks like a title"},
        {"1 1:1\nl 1:2\n", "line 2 has a label that is not a number ('l'), but line 1"},
        {"1 1:1\n1:2\n", "line 2 has no label"}};
    for (int i = 0; i < COUNT(cases); i++)
        FAILS(try_read(file_of(cases[i][0]), ""), LC_ERROR_FORMAT, cases[i][1]);
    FAILS(try_read(file_of_bytes("1\0 \0", 4), ""), LC_ERROR_FORMAT, "not UTF-8 text");
    FAILS(try_read(scratch_path("missing"), ""), LC_ERROR_IO, "missing: cannot open");
    FAILS(try_read(scratch_path(""), ""), LC_ERROR_IO, "cannot read");
}

TEST(gzip_is_read_and_a_cut_stream_is_refused)
{
    const char *path = scratch_path("rows.gz");
    gzFile file = gzopen(path, "wb");
    enum { COLUMNS = 60000 }; /* a line that is longer than the reader's buffer */
    double *wanted = zeros(2L * COLUMNS, sizeof *wanted);
    for (int i = 0; i < 2 * COLUMNS; i++) {
        wanted[i] = floor(1 + 1000 * uniform());
        gzprintf(file, "%s %d:%g", i % COLUMNS ? "" : "\r\n5", i % COLUMNS + 1, wanted[i]);
    }
    gzclose(file);
    check_rows(read_path(path, ""), 2, COLUMNS, wanted);
    assert_int_equal(truncate(path, 300000), 0);
    FAILS(try_read(path, ""), LC_ERROR_FORMAT, "cut short");
}

static double score_of(const lc_model_t *model, const char *line, const char *options)
{
    return scores_of(model, read_path(file_of(line), options)).at[0];
}

TEST(columns_stay_aligned_whatever_indices_a_file_uses)
{
    for (const char *const *recipe = classifiers; *recipe; recipe++) {
        const lc_model_t *from_zero =
            fit(read_path(file_of("0 0:1 1:2\n1 1:-1 2:3\n1 0:1 4:1\n"), ""), *recipe);
        const lc_model_t *from_one =
            fit(read_path(file_of("0 1:1 2:2\n1 2:-1 3:3\n1 1:1 5:1\n"), ""), *recipe);
        const double wanted =
            scores_of(from_zero, dense(table_of(1, 5, (double[]){0, 4, 5, 0, 0}, nullptr))).at[0];
        NEAR(score_of(from_zero, "1 1:4 2:5", ""), wanted, 1e-9);
        NEAR(score_of(from_one, "1 2:4 3:5", ""), wanted, 1e-9);
        NEAR(score_of(from_one, "1 0:0 2:4 3:5 7:0", ""), wanted, 1e-9);
        NEAR(score_of(from_one, "1 1:4 2:5", "index_base=0"), wanted, 1e-9);
    }
    const lc_model_t *linear = fit(read_path(file_of("0 1:1\n1 2:1\n"), ""), "logistic");
    NEAR(score_of(linear, "1 0:9 2:1 7:9", ""), score_of(linear, "1 2:1", ""), 0);
}

TEST(numpy_arrays_load_in_any_type_and_order)
{
    const double wanted[] = {1, -2, 3, 4};
    check_rows(read_path(npy("<f8", false, "(2, 2)", wanted, 32), ""), 2, 2, wanted);
    check_rows(read_path(npy("<f4", true, "(2, 2)", (float[]){1, 3, -2, 4}, 16), ""), 2, 2, wanted);
    check_rows(read_path(npy("<i8", false, "(1, 2, 2)", (int64_t[]){1, -2, 3, 4}, 32), ""), 1, 4,
               wanted);
    check_rows(read_path(npy(">i2", false, "(4,)", "\0\1\xff\xfe\0\3\0\4", 8), ""), 4, 1, wanted);
    check_rows(read_path(npy(">f4", false, "(1, 1)", "\x3f\x80\0\0", 4), ""), 1, 1, wanted);
    check_rows(read_path(npy("|u1", false, "(1, 1)", "\xff", 1), ""), 1, 1, (double[]){255});
}

TEST(bad_numpy_arrays_are_refused)
{
    const double x[] = {1, NAN};
    FAILS(try_read(npy("<f8", false, "(1, 2)", x, 16), ""), LC_ERROR_DATA,
          "row 0, column 1 is NaN");
    FAILS(try_read(npy("<f8", false, "(2, 2)", x, 16), ""), LC_ERROR_FORMAT, "cut short");
    FAILS(try_read(npy("<f8", false, "(1, 1)", x, 16), ""), LC_ERROR_FORMAT, "goes on after");
    FAILS(try_read(npy("<c16", false, "(1, 1)", x, 16), ""), LC_ERROR_FORMAT, "'<c16'");
    FAILS(try_read(npy("|O", false, "(1,)", x, 16), ""), LC_ERROR_FORMAT, "'|O'");
    FAILS(try_read(npy("<f8", false, "()", x, 8), ""), LC_ERROR_FORMAT, "no shape");
    FAILS(try_read(npy("<f8", false, "(99999999999, 99999999)", x, 8), ""), LC_ERROR_FORMAT,
          "past the limits");
}

TEST(labels_come_from_text_or_arrays)
{
    const char *rows = npy("<f8", false, "(2, 1)", (double[]){1, 2}, 16);
    const char *const cases[][2] = {
        {file_of("\uFEFFankle boot \r\n\r\n7\r\n"), "ankle boot|7"},
        {file_of("1.000000000000000000e+01\n2\n"), "10|2"},
        {npy("<i8", false, "(2,)", (int64_t[]){INT64_MAX, -1}, 16), "9223372036854775807|-1"},
        {npy("<f4", false, "(2, 1)", (float[]){3, 0}, 8), "3|0"},
        {npy("<U2", false, "(2,)", (uint32_t[]){0xe9, 0, 'a', 'b'}, 16), "\xc3\xa9|ab"},
        {npy("|S2", false, "(2,)", "a\0bc", 4), "a|bc"}};
    for (int i = 0; i < COUNT(cases); i++)
        check_labels(read_path(rows, text("labels=%s", cases[i][0])), cases[i][1]);
    FAILS(try_read(rows, file_of("label\n1\n2\n")), LC_ERROR_DATA,
          "3 labels for 2 rows; is the first a header?");
    FAILS(try_read(rows, file_of("1\nnan\n")), LC_ERROR_DATA, "row 1 is NaN");
    const lc_dataset_t *several =
        read_path(rows, text("labels=%s", npy("|u1", true, "(2, 2)", "\1\2\3\4", 4)));
    assert_memory_equal(several->labels.targets, ((double[]){1, 3, 2, 4}), 4 * sizeof(double));
    FAILS(try_fit(several, "logistic"), LC_ERROR_DATA, "2 columns");
}

typedef struct fifo_writer {
    pthread_t reader_thread;
    const char *path;
} fifo_writer_t;

static void handle_signal([[maybe_unused]] int number)
{
}

static void interrupt_thread(pthread_t thread)
{
    for (int i = 0; i < 10; i++) {
        usleep(2000);
        pthread_kill(thread, SIGUSR1);
    }
}

/* Signals the reader while it blocks in open, and again while it blocks in read. */
static void *write_with_interrupts(void *argument)
{
    static constexpr char rows[] = "a 1:1\nb 1:2\n";
    const fifo_writer_t *writer = argument;
    interrupt_thread(writer->reader_thread);
    const int descriptor = open(writer->path, O_WRONLY);
    interrupt_thread(writer->reader_thread);
    (void)!write(descriptor, rows, strlen(rows));
    close(descriptor);
    return nullptr;
}

TEST(interrupted_open_and_read_are_retried)
{
    fifo_writer_t writer = {pthread_self(), scratch_path("fifo")};
    assert_int_equal(mkfifo(writer.path, S_IRUSR | S_IWUSR), 0);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle_signal}, nullptr);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, write_with_interrupts, &writer), 0);
    check_labels(read_path(writer.path, ""), "a|b");
    pthread_join(thread, nullptr);
}

RUN(CASE(interrupted_open_and_read_are_retried), CASE(numbers_are_read_as_strtod_reads_them),
    CASE(loosely_written_svmlight_loads), CASE(a_malformed_line_is_named),
    CASE(gzip_is_read_and_a_cut_stream_is_refused),
    CASE(columns_stay_aligned_whatever_indices_a_file_uses),
    CASE(numpy_arrays_load_in_any_type_and_order), CASE(bad_numpy_arrays_are_refused),
    CASE(labels_come_from_text_or_arrays))
