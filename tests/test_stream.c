/* Reading in batches, mapped arrays and streamed fits, against the same work on whole files. */
#include "rows.h"

#include <unistd.h>

/* With memory_mb=1, a file of this many rows is a dozen chunks. */
enum { ROWS = 24000, COLUMNS = 7 };

static lc_reader_t *reader;

static lc_reader_t *open_for(const lc_model_t *model, const char *path, const char *option,
                             const char *value)
{
    lc_params_t *params = nullptr;
    OK(model ? lc_params_new_reader_for(model, &params, &error)
             : lc_params_new_reader(&params, &error));
    if (option)
        OK(lc_params_set(params, option, value, &error));
    lc_reader_free(reader);
    OK(lc_reader_open(path, params, &reader, &error));
    lc_params_free(params);
    return reader;
}

static lc_dataset_t *next_batch(int64_t rows)
{
    lc_dataset_t *batch = nullptr;
    OK(lc_reader_next(reader, rows, 0, &batch, &error));
    return batch ? keep_dataset(batch) : nullptr;
}

static lc_status_t read_to_the_end(int64_t rows)
{
    for (lc_dataset_t *batch = nullptr;; lc_dataset_free(batch)) {
        const lc_status_t status = lc_reader_next(reader, rows, 0, &batch, &error);
        if (!batch)
            return status;
    }
}

static void check_batches(const lc_model_t *model, const lc_dataset_t *whole, int64_t rows)
{
    const array_t wanted = scores_of(model, whole);
    int64_t done = 0;
    for (const lc_dataset_t *batch; (batch = next_batch(rows));) {
        const array_t found = scores_of(model, batch);
        assert_in_range(found.rows, 0, rows);
        for (int64_t i = 0; i < found.rows; i++, done++) {
            NEAR(found.at[i], wanted.at[done], 1e-12);
            if (lc_dataset_label(whole, done))
                assert_string_equal(lc_dataset_label(batch, i), lc_dataset_label(whole, done));
        }
    }
    assert_int_equal(done, wanted.rows);
    assert_int_equal(lc_reader_rows(reader), done);
}

TEST(batches_of_text_are_the_rows_of_the_file)
{
    const char *path = file_of("a 2:1\n# note\nb 1:2 3:1\n\na\nb 0:3 9:1\na 3:-1\n");
    const lc_dataset_t *whole = read_path(path, "");
    const lc_model_t *models[] = {fit(whole, "logistic"),
                                  fit(dense(blobs(20, 10, 2, 1)), "logistic")};
    for (int i = 0; i < 2 * 6; i++) {
        open_for(models[i % 2], path, nullptr, nullptr);
        check_batches(models[i % 2], whole, 1 + i / 2);
    }
    open_for(nullptr, file_of("1 qid:1 1:1\n2 qid:1 1:1\n1 qid:1 1:1\n2 qid:2 1:1\n"), nullptr,
             nullptr);
    assert_int_equal(lc_dataset_sequence_length(next_batch(2), 0), 3);
    assert_int_equal(lc_dataset_sequence_length(next_batch(2), 0), 1);
    assert_null(next_batch(2));
}

TEST(faults_in_later_batches_name_their_line)
{
    open_for(nullptr, file_of("1 1:1\n2 1:1\n\nx 1:1\n"), nullptr, nullptr);
    FAILS(read_to_the_end(1), LC_ERROR_FORMAT, "line 4 has a label that is not a number");
    FAILS(read_to_the_end(1), LC_ERROR_ARGUMENT, "after a failure");
    open_for(nullptr, file_of("title\na 1:1\nb 1:1\n"), nullptr, nullptr);
    FAILS(read_to_the_end(1), LC_ERROR_FORMAT, "line 1 looks like a title");
    open_for(nullptr, file_of("1:1\n1:2\n1:3\n"), "labels", file_of("a\n"));
    FAILS(read_to_the_end(1), LC_ERROR_DATA, "1 labels for at least 2 rows");
    open_for(nullptr, file_of("1:1\n1:2\n"), "labels", file_of("a\nb\nc\nd\n"));
    FAILS(read_to_the_end(1), LC_ERROR_DATA, "4 labels for 2 rows");
    open_for(nullptr, npy("<f8", false, "(3, 1)", (double[]){1, 2, NAN}, 24), nullptr, nullptr);
    FAILS(read_to_the_end(2), LC_ERROR_DATA, "counting from row 2: ");
}

TEST(batches_of_a_table_have_the_notes_of_the_whole)
{
    const lc_model_t *model =
        fit(read_path(file_of("x,k,y\n1,a,0\n2,b,1\n3,a,1\n0,b,0\n"), ""), "logistic");
    const char *path = file_of("x,k,y\n1,a,0\n,c,1\n,,\n2,\"b\nb\",\n,b,\n4,c,1\n\n");
    open_for(model, path, nullptr, nullptr);
    const lc_dataset_t *whole = next_batch(0);
    for (int64_t rows = 1; rows <= 6; rows++) {
        open_for(model, path, nullptr, nullptr);
        check_batches(model, whole, rows);
        const char *const notes[] = {"missing in 1 row", "no label in 3 rows, from line 4", "x (3)",
                                     "k (4 cells, such as 'c' on line 3)"};
        for (int i = 0; i < COUNT(notes); i++)
            assert_non_null(strstr(lc_reader_note(reader, i), notes[i]));
        assert_null(lc_reader_note(reader, COUNT(notes)));
    }
    open_for(model, file_of("x,k,y\n1,a,0\n2,a,0\n3,a,0\nfour,a,0\n"), nullptr, nullptr);
    FAILS(read_to_the_end(2), LC_ERROR_FORMAT, "line 5: 'four'");
    open_for(nullptr, path, nullptr, nullptr);
    FAILS(read_to_the_end(2), LC_ERROR_DATA, "train a model on a random sample");
}

TEST(a_character_may_straddle_two_reads)
{
    const char *line = "\xA4\xA2\xA4\xA2 1:1\n"; /* two hiragana in EUC-JP */
    const int64_t rows = 100000, length = (int64_t)strlen(line);
    char *bytes = zeros(rows * length + 1, 1);
    for (int64_t i = 0; i < rows; i++)
        memcpy(bytes + i * length, line, (size_t)length + 1);
    const lc_dataset_t *dataset = read_path(file_of(bytes), "encoding=euc-jp");
    assert_int_equal(dataset->labels.classes.count, 1);
    assert_string_equal(lc_dataset_label(dataset, rows - 1), "ああ");
    bytes[90000 * length + 1] = ' ';
    open_for(nullptr, file_of(bytes), "encoding", "euc-jp");
    FAILS(read_to_the_end(1000), LC_ERROR_FORMAT, "line 90001 is not euc-jp");
}

TEST(batches_of_arrays_come_in_any_type_and_order)
{
    const char *paths[] = {npy("<f8", false, "(3, 2)", (double[]){1, 2, 3, 4, 5, 6}, 48),
                           npy("<f4", true, "(3, 2)", (float[]){1, 3, 5, 2, 4, 6}, 24),
                           npy("|u1", false, "(3, 2)", "\1\2\3\4\5\6", 6)};
    for (int i = 0; i < COUNT(paths); i++) {
        open_for(nullptr, paths[i], "labels", paths[(i + 1) % COUNT(paths)]);
        check_rows(next_batch(2), 2, 2, (double[]){1, 2, 3, 4});
        const lc_dataset_t *last = next_batch(2);
        check_rows(last, 1, 2, (double[]){5, 6});
        assert_memory_equal(last->labels.targets, ((double[]){5, 6}), 2 * sizeof(double));
        assert_null(next_batch(2));
    }
}

TEST(a_mapped_array_outlives_its_name_but_not_a_change)
{
    const table_t table = blobs(2000, 2, 2, 2);
    for (int cut = 0; cut < 2; cut++) {
        /* The spaces align the elements. */
        const char *path = npy("<f8", false, "(2000, 2)       ", table.x, 4000 * sizeof(double));
        assert_null(read_path(path, "")->mapping.bytes);
        lc_dataset_t *mapped = read_path(path, "mmap=true");
        OK(lc_dataset_set_integer_labels(mapped, table.y, table.rows, &error));
        assert_non_null(mapped->mapping.bytes);
        assert_int_equal(cut ? truncate(path, 0) : rename(file_of("other"), path), 0);
        if (cut)
            FAILS(try_fit(mapped, "logistic"), LC_ERROR_IO, "changed while it was mapped");
        else
            NEAR(lc_model_objective(fit(mapped, "logistic")),
                 lc_model_objective(fit(dense(table), "logistic")), 1e-9);
    }
}

/* Sorted by class, of which the last is rare. Index 0 and the last column come only with that. */
static const char *awkward_file(void)
{
    const table_t table = blobs(3 * ROWS, COLUMNS, 3, 2);
    const char *path = scratch_path("sorted");
    FILE *file = create_file(path);
    for (int64_t row = 0; row < ROWS; row++) {
        const int label = row < ROWS / 2 ? 0 : row < ROWS - 300 ? 1 : 2;
        fprintf(file, "%d", label);
        for (int j = label < 2; j < COLUMNS - (label < 2); j++)
            fprintf(file, " %d:%.4f", j, table.x[(3 * row + label) * COLUMNS + j] * (1 + j % 2));
        fputc('\n', file);
    }
    assert_int_equal(fclose(file), 0);
    return path;
}

static lc_status_t try_stream(const lc_model_t *earlier, const char *path, const char *recipe,
                              lc_model_t **model)
{
    return lc_fit_stream(earlier, open_for(earlier, path, nullptr, nullptr),
                         params_of(text("%s memory_mb=1", recipe)), model, &error);
}

static lc_model_t *streamed(const lc_model_t *earlier, const char *path, const char *recipe)
{
    lc_model_t *model = nullptr;
    OK(try_stream(earlier, path, recipe, &model));
    return keep_model(model);
}

TEST(in_the_files_order_a_stream_is_the_fit_in_memory)
{
    const char *path = awkward_file();
    const lc_dataset_t *whole = read_path(path, "");
    const char *const options[] = {"", "scale=standard class_weight=balanced", "scale=minmax",
                                   "scale=maxabs variant=plain", "class_weight=1:0 scale=standard"};
    for (int i = 0; i < COUNT(options); i++) {
        const char *recipe = text("perceptron shuffle=false max_iter=2 %s", options[i]);
        const lc_model_t *found = streamed(nullptr, path, recipe), *wanted = fit(whole, recipe);
        NEAR(largest_difference(array_of(found, "weights"), array_of(wanted, "weights")), 0, 1e-7);
        NEAR(largest_difference(array_of(found, "mistakes"), array_of(wanted, "mistakes")), 0, 0);
        assert_int_equal(lc_model_index_base(found), 0);
    }
    const char *once = "perceptron shuffle=false max_iter=1";
    NEAR(largest_difference(array_of(streamed(fit(whole, once), path, once), "weights"),
                            array_of(fit(whole, "perceptron shuffle=false max_iter=2"), "weights")),
         0, 1e-7);
}

TEST(a_sorted_file_streams_as_well_as_it_fits_in_memory)
{
    const char *path = awkward_file();
    const lc_dataset_t *whole = read_path(path, "");
    const char *const recipes[] = {"perceptron", "lvq rule=lvq1", "lvq rule=olvq1 scale=standard",
                                   "lvq rule=lvq3", "linear-svm solver=sgd multiclass=ovo"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const char *recipe = text("%s max_iter=3", recipes[i]);
        const lc_model_t *model = streamed(nullptr, path, recipe);
        NEAR(metric_of(model, whole, "accuracy"), metric_of(fit(whole, recipe), whole, "accuracy"),
             0.015);
        assert_true(same_bytes(model, streamed(nullptr, path, recipe)));
    }
    const char *objective = "logistic C=0.01 class_weight=balanced";
    const double optimum = lc_model_objective(converge(whole, objective));
    const double found =
        lc_model_objective(streamed(nullptr, path, text("%s solver=sgd max_iter=20", objective)));
    assert_true(found >= optimum && found < 1.03 * optimum);
}

static int32_t stop_half_way(void *user, double fraction, int64_t iteration, double objective,
                             double gap)
{
    (void)objective;
    (void)gap;
    *(int64_t *)user = iteration;
    return fraction > 0.65;
}

TEST(a_stream_ends_when_it_is_told_to)
{
    const char *path = awkward_file();
    assert_string_equal(lc_model_stop_reason(streamed(nullptr, path, "perceptron time_limit=1e-9")),
                        "time_limit");
    lc_params_t *params = params_of("perceptron memory_mb=1 max_iter=9");
    int64_t epochs = 0;
    lc_model_t *model = nullptr;
    lc_params_set_progress(params, stop_half_way, &epochs);
    FAILS(lc_fit_stream(nullptr, open_for(nullptr, path, nullptr, nullptr), params, &model, &error),
          LC_ERROR_CANCELLED, "");
    assert_int_equal(epochs, 4);
}

TEST(what_cannot_be_streamed_is_refused)
{
    const char *path = awkward_file();
    lc_model_t *model = nullptr;
    const char *const cases[][2] = {{"logistic", "solver=sgd"},
                                    {"svm", "a perceptron, lvq"},
                                    {"lvq", "Kohonen"},
                                    {"lvq rule=lvq1 prototypes_per_class=3000", "sampled only"},
                                    {"perceptron kernel=rbf", "keep rows"},
                                    {"perceptron probability=true", "probability"}};
    for (int i = 0; i < COUNT(cases); i++)
        FAILS(try_stream(nullptr, path, cases[i][0], &model), LC_ERROR_OPTION, cases[i][1]);
    const lc_model_t *earlier = fit(read_path(file_of("0 0:1\n1 1:1\n"), ""), "perceptron");
    FAILS(try_stream(earlier, path, "perceptron", &model), LC_ERROR_DATA, "the label '2'");
}

RUN(CASE(batches_of_text_are_the_rows_of_the_file), CASE(faults_in_later_batches_name_their_line),
    CASE(batches_of_a_table_have_the_notes_of_the_whole), CASE(a_character_may_straddle_two_reads),
    CASE(batches_of_arrays_come_in_any_type_and_order),
    CASE(a_mapped_array_outlives_its_name_but_not_a_change),
    CASE(in_the_files_order_a_stream_is_the_fit_in_memory),
    CASE(a_sorted_file_streams_as_well_as_it_fits_in_memory),
    CASE(a_stream_ends_when_it_is_told_to), CASE(what_cannot_be_streamed_is_refused))
