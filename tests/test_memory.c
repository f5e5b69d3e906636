/* Counts the library's allocations and makes them fail, through the linker's --wrap. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

static atomic_long live, made, fail_at = -1;
static bool threads_fail;

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
// NOLINTBEGIN(misc-use-internal-linkage): the linker calls the wrappers
#define WRAP(result, name, parameters)                                                             \
    result __real_##name parameters;                                                               \
    result __wrap_##name parameters;                                                               \
    result __wrap_##name parameters

static void *counted(void *memory)
{
    live += memory != nullptr;
    return memory;
}

WRAP(void *, malloc, (size_t size))
{
    return made++ == fail_at ? nullptr : counted(__real_malloc(size));
}

WRAP(void *, calloc, (size_t count, size_t size))
{
    return made++ == fail_at ? nullptr : counted(__real_calloc(count, size));
}

WRAP(void *, realloc, (void *memory, size_t size))
{
    if (!memory)
        return __wrap_malloc(size);
    return made++ == fail_at ? nullptr : __real_realloc(memory, size);
}

WRAP(void, free, (void *memory))
{
    live -= memory != nullptr;
    __real_free(memory);
}

WRAP(int, pthread_create,
     (pthread_t * thread, const pthread_attr_t *attributes, void *(*start)(void *), void *argument))
{
    return threads_fail ? 1 : __real_pthread_create(thread, attributes, start, argument);
}
// NOLINTEND(misc-use-internal-linkage)
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)

/* Through a file; or with no path through memory, which spares the wait for the disk. */
static lc_status_t save_and_load(const lc_model_t *model, const char *path, lc_model_t **loaded)
{
    static char bytes[1 << 16];
    const lc_status_t status = path ? lc_model_save(model, path, &error)
                                    : lc_model_to_bytes(model, bytes, sizeof bytes, &error);
    if (status != LC_OK)
        return status;
    return path ? lc_model_load(path, loaded, &error)
                : lc_model_from_bytes(bytes, lc_model_byte_count(model), loaded, &error);
}

/* From a file to metrics, by way of a saved model. */
static lc_status_t whole_job(const char *data, const lc_params_t *reader, const lc_params_t *params,
                             const char *saved)
{
    lc_dataset_t *dataset = nullptr;
    lc_model_t *model = nullptr, *loaded = nullptr;
    lc_metrics_t *metrics = nullptr;
    lc_status_t status = lc_dataset_read(data, reader, &dataset, &error);
    status = status ? status : lc_fit(dataset, params, &model, &error);
    status = status ? status : save_and_load(model, saved, &loaded);
    status = status ? status : lc_evaluate(loaded, dataset, 1, &metrics, &error);
    if (status == LC_OK && (strcmp(lc_model_kind(model), "perceptron") == 0 ||
                            strcmp(lc_model_kind(model), "lvq") == 0)) {
        lc_model_free(model);
        status = lc_fit_continue(loaded, dataset, nullptr, &model, &error);
    }
    lc_metrics_free(metrics);
    lc_model_free(loaded);
    lc_model_free(model);
    lc_dataset_free(dataset);
    return status;
}

static void fail_each_allocation(const char *data, const char *recipe)
{
    const lc_params_t *params = params_of(recipe);
    const char *saved = strcmp(recipe, "ridge") == 0 ? scratch_path("model.lcm") : nullptr;
    lc_params_t *reader = nullptr;
    OK(lc_params_new_reader(&reader, &error));
    OK(lc_params_set(reader, "format", strstr(recipe, "tagger") ? "sequences" : "auto", &error));
    const long before = live;
    made = 0;
    OK(whole_job(data, reader, params, saved));
    for (long count = made, failing = 0; failing < count; failing++) {
        made = 0;
        fail_at = failing;
        const lc_status_t status = whole_job(data, reader, params, saved);
        fail_at = -1;
        FAILS(status, LC_ERROR_MEMORY, "out of memory");
        assert_int_equal(live, before);
    }
    lc_params_free(reader);
}

static const char *file_of_collinear_rows(void)
{
    const char *contents = "";
    for (int i = 1; i <= 10; i++) {
        contents = text("%s\n%d", contents, i % 2);
        for (int j = 1; j <= 32; j++)
            contents = text("%s %d:%d", contents, j, i * j);
    }
    return file_of(contents);
}

TEST(each_failed_allocation_is_an_error_and_leaks_nothing)
{
    const char *small = file_of("1 qid:1 2:1 1:2\n2 qid:1 1:-1\n3 qid:2 2:3\n1 qid:2 1:1\n"),
               *wide = file_of("1 qid:1 1:1\n2 qid:2 90:1\n3 qid:3 50:2\n");
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        fail_each_allocation(small, *recipe);
        fail_each_allocation(wide, *recipe);
    }
    fail_each_allocation(file_of_collinear_rows(), "logistic");
    fail_each_allocation(small, "ridge task=classify probability=true");
    fail_each_allocation(small, "logistic solver=sgd class_weight=1:2 classes=1,2,3,4");
    fail_each_allocation(file_of("a 1:9\nb 2000:9\n"), "logistic penalty=l1");
    fail_each_allocation(file_of("x;kind;y\n1,5;a;u\n;b;v\n3;7;\n4;a;v\n"), "perceptron");
    fail_each_allocation(file_of("a x B\nb y I\n\nb y B\n"), "tagger");
    fail_each_allocation(file_of("B\tw=a\nI\tw=b:2\n"), "tagger");
}

static lc_status_t stream(const char *path, const lc_params_t *params)
{
    lc_reader_t *reader = nullptr;
    lc_model_t *model = nullptr;
    lc_status_t status = lc_reader_open(path, nullptr, &reader, &error);
    status = status ? status : lc_fit_stream(nullptr, reader, params, &model, &error);
    lc_model_free(model);
    lc_reader_free(reader);
    return status;
}

TEST(a_streamed_fit_leaks_nothing_whichever_allocation_fails)
{
    const char *path = scratch_path("rows");
    FILE *file = create_file(path);
    for (int row = 0; row < 6500; row++)
        fprintf(file, "%d 1:%d\n", row % 2, row % 7);
    assert_int_equal(fclose(file), 0);
    const lc_params_t *params = params_of("perceptron memory_mb=1 max_iter=1 scale=maxabs");
    const long before = live;
    made = 0;
    OK(stream(path, params));
    for (long count = made, failing = 0; failing < count; failing++) {
        made = 0;
        fail_at = failing;
        const lc_status_t status = stream(path, params);
        fail_at = -1;
        FAILS(status, LC_ERROR_MEMORY, "out of memory");
        assert_int_equal(live, before);
    }
}

static lc_status_t round_trip(const lc_model_t *model, const char *format, const char *path)
{
    lc_model_t *imported = nullptr;
    lc_status_t status = lc_model_export(model, path, format, nullptr, &error);
    status = status ? status : lc_model_import(path, 0, &imported, &error);
    lc_model_free(imported);
    return status;
}

TEST(export_and_import_leak_nothing_whichever_allocation_fails)
{
    const lc_dataset_t *dataset = dense(blobs(12, 2, 3, 3));
    const lc_model_t *models[] = {fit(dataset, "svm probability=true"), fit(dataset, "logistic")};
    const char *formats[] = {"libsvm", "liblinear"}, *path = scratch_path("model");
    const long before = live;
    for (int i = 0; i < COUNT(models); i++) {
        made = 0;
        OK(round_trip(models[i], formats[i], path));
        for (long count = made, failing = 0; failing < count; failing++) {
            made = 0;
            fail_at = failing;
            const lc_status_t status = round_trip(models[i], formats[i], path);
            fail_at = -1;
            FAILS(status, LC_ERROR_MEMORY, "out of memory");
            assert_int_equal(live, before);
        }
    }
}

static lc_status_t whole_search(const lc_dataset_t *dataset, const lc_params_t *params, bool usual)
{
    lc_search_t *search = nullptr;
    lc_model_t *model = nullptr;
    lc_status_t status = lc_search_new(params, nullptr, &search, &error);
    if (status == LC_OK && !usual)
        status = lc_search_add_axis(search, "nu", (const char *[]){"1", "0.5"}, 2, &error);
    if (status == LC_OK)
        status = lc_search_add_fold(search, (int64_t[]){0, 1}, 2, nullptr, 0, &error);
    status = status ? status : lc_search_run(search, dataset, &model, &error);
    lc_model_free(model);
    lc_search_free(search);
    return status;
}

/* A search tries a fit again that ran out of memory beside others, and so may yet succeed. */
TEST(a_search_leaks_nothing_whichever_allocation_fails)
{
    const lc_dataset_t *dataset = dense(blobs(11, 2, 2, 3));
    const lc_params_t *params[] = {params_of("svm"), params_of("svm gamma=1")};
    const long before = live;
    for (int usual = 0; usual < 2; usual++) {
        made = 0;
        OK(whole_search(dataset, params[usual], usual));
        for (long count = made, failing = 0; failing < count; failing++) {
            made = 0;
            fail_at = failing;
            const lc_status_t status = whole_search(dataset, params[usual], usual);
            fail_at = -1;
            FAILS(status, status ? LC_ERROR_MEMORY : LC_OK, status ? "out of memory" : "");
            assert_int_equal(live, before);
        }
    }
}

static int32_t stop_at_once(void *user, double fraction, int64_t iteration, double objective,
                            double gap)
{
    (void)user, (void)fraction, (void)objective, (void)gap;
    return iteration > 0;
}

TEST(ten_thousand_short_fits_leave_nothing_behind)
{
    const lc_dataset_t *dataset = dense(blobs(8, 2, 2, 1));
    lc_params_t *params[] = {params_of("logistic"), params_of("logistic"),
                             params_of("logistic class_weight=9:1")};
    const lc_status_t wanted[] = {LC_OK, LC_ERROR_CANCELLED, LC_ERROR_OPTION};
    lc_params_set_progress(params[1], stop_at_once, nullptr);
    const long before = live;
    for (int i = 0; i < 10000; i++) {
        lc_model_t *model = nullptr;
        FAILS(lc_fit(dataset, params[i % 3], &model, &error), wanted[i % 3], "");
        lc_model_free(model);
    }
    assert_int_equal(live, before);
}

static int32_t count_down(void *user, double fraction, int64_t iteration, double objective,
                          double gap)
{
    (void)fraction, (void)iteration, (void)objective, (void)gap;
    return --*(int *)user == 0;
}

TEST(a_fit_of_any_kind_leaks_nothing_wherever_it_is_cancelled)
{
    const table_t table = blobs(24, 2, 3, 2);
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = dense(suited(table, *recipe));
        lc_params_t *params = params_of(*recipe);
        const long before = live;
        for (int calls = 1, left = 0; left == 0; calls += 1 + calls / 8) {
            left = calls;
            lc_params_set_progress(params, count_down, &left);
            lc_model_t *model = nullptr;
            const lc_status_t status = lc_fit(dataset, params, &model, &error);
            FAILS(status, left == 0 ? LC_ERROR_CANCELLED : LC_OK, "");
            lc_model_free(model);
            assert_int_equal(live, before);
        }
    }
}

TEST(predicting_one_row_allocates_nothing)
{
    const table_t table = thinned(blobs(40, 2000, 4, 9), 0.02);
    const csr_t csr = to_csr(table);
    static const float row[2000] = {1, 2};
    for (const char *const *recipe = classifiers; *recipe; recipe++) {
        const lc_model_t *model = fit(sparse(table), *recipe);
        double out[4];
        made = 0;
        OK(lc_predict_dense(model, row, LC_F32, LC_ROW_MAJOR, 1, 2000, 0, LC_OUTPUT_PREDICTION, 0,
                            out, 1, &error));
        OK(lc_predict_csr(model, csr.values, LC_F64, csr.indices, csr.starts, LC_I32, 1, 2000,
                          LC_OUTPUT_SCORES, 0, out, 4, &error));
        assert_int_equal(made, 0);
    }
}

TEST(a_fit_is_the_same_when_no_thread_can_start)
{
    const table_t table = blobs(1200, 24, 4, 3);
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = dense(suited(table, *recipe));
        const lc_model_t *threaded = fit(dataset, text("%s threads=4", *recipe));
        threads_fail = true;
        const lc_model_t *alone = fit(dataset, text("%s threads=4", *recipe));
        threads_fail = false;
        assert_true(same_bytes(threaded, alone));
    }
}

TEST(one_row_of_coupled_probabilities_needs_no_heap)
{
    enum { CLASSES = 40 };
    const table_t table = blobs(3 * (int64_t)CLASSES, 4, CLASSES, 5);
    const lc_model_t *model = fit(dense(table), "svm probability=true");
    double out[CLASSES];
    made = 0;
    OK(lc_predict_dense(model, table.x, LC_F64, LC_ROW_MAJOR, 1, 4, 0, LC_OUTPUT_PROBABILITIES, 0,
                        out, CLASSES, &error));
    assert_int_equal(made, 0);
}

RUN(CASE(one_row_of_coupled_probabilities_needs_no_heap),
    CASE(each_failed_allocation_is_an_error_and_leaks_nothing),
    CASE(a_streamed_fit_leaks_nothing_whichever_allocation_fails),
    CASE(export_and_import_leak_nothing_whichever_allocation_fails),
    CASE(a_search_leaks_nothing_whichever_allocation_fails),
    CASE(ten_thousand_short_fits_leave_nothing_behind),
    CASE(a_fit_of_any_kind_leaks_nothing_wherever_it_is_cancelled),
    CASE(predicting_one_row_allocates_nothing), CASE(a_fit_is_the_same_when_no_thread_can_start))
