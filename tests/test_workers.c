/* Fits that workers share, here as threads, against the same fit alone; and checkpoints. */
#include "support.h"

#include <pthread.h>
#include <unistd.h>

enum { MOST_WORKERS = 4 };

typedef struct worker {
    int index;
    const lc_dataset_t *dataset;
    lc_params_t *params;
    int64_t calls, cancels_at;
    lc_cancel_t *cancel;
    double *values;
    int64_t count;
    lc_model_t *model;
    lc_error_t *error;
} worker_t;

static worker_t workers[MOST_WORKERS];
static int worker_count;
static pthread_barrier_t barrier;

/* It fails if the counts differ, which a real transport would answer by hanging. */
static int32_t sum(void *user, double *values, int64_t count)
{
    worker_t *self = user;
    self->values = values;
    self->count = count;
    if (++self->calls == self->cancels_at)
        lc_cancel_request(self->cancel);
    pthread_barrier_wait(&barrier);
    bool alike = true;
    for (int w = 0; w < worker_count; w++)
        alike &= workers[w].count == count;
    for (int64_t i = 0; alike && self->index == 0 && i < count; i++) {
        for (int w = 1; w < worker_count; w++)
            values[i] += workers[w].values[i];
        for (int w = 1; w < worker_count; w++)
            workers[w].values[i] = values[i];
    }
    pthread_barrier_wait(&barrier);
    return !alike;
}

static void *work(void *user)
{
    worker_t *self = user;
    lc_fit(self->dataset, self->params, &self->model, &self->error);
    return nullptr;
}

static void enlist(int count, const lc_dataset_t *const *datasets, const char *recipe)
{
    worker_count = count;
    for (int w = 0; w < count; w++) {
        workers[w] = (worker_t){w, datasets[w], .params = params_of(recipe)};
        OK(lc_params_set_workers(workers[w].params, w, count, sum, &workers[w], &error));
    }
}

/* The first worker's model; all must have it, or all the same error. */
static lc_status_t run_workers(lc_model_t **model)
{
    pthread_t threads[MOST_WORKERS];
    pthread_barrier_init(&barrier, nullptr, (unsigned)worker_count);
    for (int w = 0; w < worker_count; w++)
        assert_int_equal(pthread_create(&threads[w], nullptr, work, &workers[w]), 0);
    for (int w = 0; w < worker_count; w++)
        pthread_join(threads[w], nullptr);
    pthread_barrier_destroy(&barrier);
    for (int w = 1; w < worker_count; w++) {
        assert_string_equal(lc_error_message(workers[w].error), lc_error_message(workers->error));
        assert_true(!workers[w].model == !workers->model);
        if (workers->model)
            NEAR(lc_model_objective(keep_model(workers[w].model)),
                 lc_model_objective(workers->model), 0);
        lc_error_free(workers[w].error);
    }
    *model = workers->model ? keep_model(workers->model) : nullptr;
    error = workers->error;
    return lc_error_status(error);
}

static table_t rows_of(table_t table, int64_t first, int64_t end)
{
    table.rows = end - first;
    table.x += first * table.columns;
    table.y += first;
    table.weights = table.weights ? table.weights + first : nullptr;
    table.targets = table.targets ? table.targets + first * table.width : nullptr;
    return table;
}

/* Of four, the first has one row, and so lacks classes; and the third has none. */
static void share(table_t table, lc_dataset_t *(*wrap)(table_t), int count, const char *recipe)
{
    const int64_t n = table.rows, two[] = {0, n / 2, n}, four[] = {0, 1, n / 3, n / 3, n};
    const int64_t *cuts = count == 4 ? four : count == 2 ? two : (int64_t[]){0, n};
    const lc_dataset_t *datasets[MOST_WORKERS];
    for (int w = 0; w < count; w++) {
        lc_dataset_t *none = nullptr;
        OK(lc_dataset_concatenate(nullptr, 0, &none, &error));
        keep_dataset(none);
        datasets[w] = cuts[w] < cuts[w + 1] ? wrap(rows_of(table, cuts[w], cuts[w + 1])) : none;
    }
    enlist(count, datasets, recipe);
}

static void compare_with_one(table_t table, lc_dataset_t *(*wrap)(table_t), const char *recipe)
{
    const lc_model_t *alone = converge(wrap(table), recipe);
    const array_t wanted = output_of(alone, wrap(table), LC_OUTPUT_MARGINS);
    for (int count = 1; count <= MOST_WORKERS; count *= 2) {
        lc_model_t *model = nullptr;
        share(table, wrap, count, recipe);
        OK(run_workers(&model));
        assert_string_equal(lc_model_stop_reason(model), "converged");
        NEAR(lc_model_objective(model) / lc_model_objective(alone), 1, 1e-5);
        assert_int_equal(isnan(lc_model_gap_bound(model)), isnan(lc_model_gap_bound(alone)));
        assert_false(1 - lc_model_objective(alone) / lc_model_objective(model) >
                     lc_model_gap_bound(model) + 1e-6 * (wrap == narrow) + 1e-12);
        NEAR(largest_difference(output_of(model, wrap(table), LC_OUTPUT_MARGINS), wanted), 0, 0.1);
        assert_true(same_bytes(model, workers[count - 1].model));
        if (strstr(recipe, "landmarks"))
            NEAR(largest_difference(array_of(model, "support"), array_of(alone, "support")), 0, 0);
    }
}

static const char *const recipes[] = {
    "logistic class_weight=balanced scale=standard",
    "logistic solver=lbfgs fit_intercept=false scale=minmax",
    "logistic multiclass=ovo solver=newton",
    "probit scale=maxabs",
    "linear-svm",
    "linear-svm multiclass=ovo C=0.1",
    "ridge scale=standard",
    "ridge solver=cg",
    "svm landmarks=30 scale=standard",
    "svm landmarks=30 multiclass=ovr kernel=poly class_weight=balanced",
    "kernel-ridge landmarks=30 fit_intercept=true",
    nullptr};

TEST(one_two_and_four_workers_reach_the_optimum_of_one_process)
{
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        compare_with_one(weighted(blobs(120, 5, 2, 1)), dense, *recipe);
        compare_with_one(thinned(blobs(200, 60, 4, 3), 0.1), sparse, *recipe);
        compare_with_one(blobs(1500, 40, 3, 2), narrow, *recipe);
    }
    compare_with_one(blobs(60, 2, 3, 1), dense, "logistic solver=gd C=0.1");
    compare_with_one(with_targets(blobs(400, 3, 2, 1), 1), dense, "svr landmarks=50");
    compare_with_one(with_targets(blobs(20, 3, 2, 1), 2), sparse, "kernel-ridge landmarks=50");
    compare_with_one(blobs(6000, 4, 2, 3), narrow, "svm landmarks=60 C=10");
    compare_with_one(blobs(90, 30, 2, 3), dense, "linear-svm C=1000");
    compare_with_one(with_targets(weighted(blobs(200, 6, 2, 1)), 1), dense,
                     "linear-svr loss=squared_epsilon_insensitive");
    compare_with_one(with_targets(blobs(50, 80, 2, 1), 2), dense, "ridge");
    compare_with_one(with_targets(blobs(17000, 8, 2, 1), 1), dense, "ridge solver=cg");
}

TEST(a_constant_column_stays_constant_whatever_the_weights)
{
    table_t table = weighted(thinned(blobs(300, 30, 2, 3), 0.1));
    for (int64_t i = 0; i < table.rows; i++)
        table.x[i * table.columns] = 1e9 / 3;
    lc_model_t *model = nullptr;
    share(table, sparse, 4, "logistic scale=standard");
    OK(run_workers(&model));
    NEAR(array_of(model, "scale").at[0], 1, 0);
}

static lc_status_t fit_texts(const char *first, const char *second, const char *recipe,
                             lc_model_t **model)
{
    enlist(2,
           (const lc_dataset_t *[]){read_path(file_of(first), ""), read_path(file_of(second), "")},
           recipe);
    return run_workers(model);
}

TEST(shards_agree_on_their_indices_width_and_labels)
{
    static const char *const shards[][3] = {
        {"b 1:1 2:3\nb 2:-1\n", "a 0:2 1:1\nc 5:1\n", "logistic"},
        {"1 1:1\n+2 1:2\n", "3.5 2:1\n-4 3:2\n", "ridge"},
        {"10 1:1\n10 1:2\n", "2 2:1\n2 3:2\n", "ridge"},
        {"10 1:1\n30 1:2\n", "2 2:1\n2 3:2\n", "ridge"}};
    for (int i = 0; i < COUNT(shards); i++) {
        const char *const *shard = shards[i];
        const lc_dataset_t *whole = read_path(file_of(text("%s%s", shard[0], shard[1])), ""),
                           *parts[] = {read_path(file_of(shard[0]), ""),
                                       read_path(file_of(shard[1]), "")};
        lc_dataset_t *joined = nullptr;
        OK(lc_dataset_concatenate(parts, 2, &joined, &error));
        const lc_model_t *alone = fit(whole, shard[2]);
        assert_true(same_bytes(fit(keep_dataset(joined), shard[2]), alone));
        lc_model_t *model = nullptr;
        OK(fit_texts(shard[0], shard[1], shard[2], &model));
        assert_int_equal(lc_model_class_count(model), lc_model_class_count(alone));
        assert_int_equal(lc_model_index_base(model), lc_model_index_base(alone));
        NEAR(largest_difference(array_of(model, "weights"), array_of(alone, "weights")), 0, 1e-3);
    }
}

TEST(one_workers_error_is_that_of_all)
{
    lc_model_t *model = nullptr;
    FAILS(fit_texts("1 1:1\n2 1:2\n", "0.5 1:1\n", "logistic", &model), LC_ERROR_DATA,
          "worker 1: the labels are real numbers");
    FAILS(fit_texts("1 1:1\n", "1 1:2\n", "logistic", &model), LC_ERROR_DATA, "only one class");
    FAILS(fit_texts("1 1:1\n", "2 1:2\n", "svm", &model), LC_ERROR_OPTION, "across workers");
    FAILS(fit_texts("1 1:1\n", "2 1:2\n", "logistic penalty=l1", &model), LC_ERROR_OPTION, "L1");

    const table_t table = blobs(90000, 2, 3, 1);
    share(table, dense, 4, "logistic");
    OK(lc_params_set(workers[3].params, "memory_mb", "1", &error));
    FAILS(run_workers(&model), LC_ERROR_MEMORY, "worker 3: this many rows needs memory_mb");
    share(table, dense, 2, "logistic");
    OK(lc_params_set(workers[1].params, "C", "2", &error));
    FAILS(run_workers(&model), LC_ERROR_OPTION, "different options");
    enlist(2, (const lc_dataset_t *[]){dense(blobs(9, 2, 2, 1)), dense(blobs(9, 3, 2, 1))},
           "ridge");
    FAILS(run_workers(&model), LC_ERROR_DATA, "number of columns");
}

TEST(a_worker_that_is_cancelled_at_any_exchange_stops_them_all)
{
    const table_t table = thinned(blobs(60, 8, 3, 2), 0.2);
    for (const char *const *recipe = recipes; *recipe; recipe++) {
        lc_model_t *model = nullptr;
        share(table, sparse, 2, *recipe);
        OK(run_workers(&model));
        for (int64_t calls = workers[1].calls, at = 1; at < calls - 1; at += 1 + at / 8) {
            share(table, sparse, 2, *recipe);
            OK(lc_cancel_new(&workers[1].cancel, &error));
            lc_params_borrow_cancel(workers[1].params, workers[1].cancel);
            workers[1].cancels_at = at;
            FAILS(run_workers(&model), LC_ERROR_CANCELLED, "cancelled");
            lc_cancel_free(workers[1].cancel);
        }
    }
}

TEST(a_worker_that_could_not_get_its_rows_stops_them_all)
{
    lc_model_t *model = nullptr;
    lc_dataset_t *none = nullptr;
    lc_cancel_t *cancel = nullptr;
    OK(lc_dataset_concatenate(nullptr, 0, &none, &error));
    OK(lc_cancel_new(&cancel, &error));
    lc_cancel_request(cancel);
    enlist(2, (const lc_dataset_t *[]){dense(blobs(20, 2, 2, 1)), keep_dataset(none)}, "logistic");
    lc_params_borrow_cancel(workers[1].params, cancel);
    FAILS(run_workers(&model), LC_ERROR_CANCELLED, "worker 1: cancelled");
    lc_cancel_free(cancel);
}

TEST(one_workers_time_limit_is_that_of_all)
{
    lc_model_t *model = nullptr;
    share(blobs(300, 5, 3, 1), dense, 4, "logistic solver=gd tol=0 max_iter=1e9");
    OK(lc_params_set(workers[2].params, "time_limit", "0.05", &error));
    OK(run_workers(&model));
    assert_string_equal(lc_model_stop_reason(model), "time_limit");
}

TEST(a_fit_goes_on_from_its_checkpoint_to_the_same_optimum)
{
    static const char *const staged[] = {"logistic", "linear-svm multiclass=ovo", "ridge", "svm",
                                         "svm landmarks=40"};
    const table_t table = blobs(600, 6, 3, 2);
    const char *path = scratch_path("checkpoint.lcm");
    for (int i = 0; i < COUNT(staged); i++) {
        const double optimum = lc_model_objective(converge(dense(table), staged[i]));
        unlink(path);
        lc_params_t *brief = params_of(text("%s time_limit=1e-9", staged[i])),
                    *whole = params_of(staged[i]);
        lc_params_borrow_checkpoint(brief, path, 0);
        lc_params_borrow_checkpoint(whole, path, 1e-5);
        const lc_model_t *first = fit_with(dense(table), brief);
        lc_model_t *saved = nullptr, *model = nullptr;
        OK(lc_model_load(path, &saved, &error));
        assert_true(same_bytes(keep_model(saved), first));
        if (strcmp(staged[i], "svm") != 0) {
            share(table, dense, 4, staged[i]);
            for (int w = 0; w < 4; w++)
                lc_params_borrow_checkpoint(workers[w].params, w ? "unused" : path, 1e-3);
            OK(run_workers(&model));
            NEAR(lc_model_objective(model) / optimum, 1, 1e-5);
        }
        model = fit_with(dense(table), whole);
        assert_string_equal(lc_model_stop_reason(model), "converged");
        assert_true(lc_model_iterations(model) > lc_model_iterations(first));
        NEAR(lc_model_objective(model) / optimum, 1, 1e-5);
    }
    lc_model_t *model = nullptr;
    lc_params_t *params = params_of("logistic");
    lc_params_borrow_checkpoint(params, file_of("precious"), 0);
    FAILS(lc_fit(dense(table), params, &model, &error), LC_ERROR_FORMAT, "not a linclass model");
}

TEST(default_alpha_is_that_of_all_rows)
{
    const char *recipe = "elastic-net l1_ratio=0";
    const table_t table = with_targets(weighted(blobs(120, 4, 2, 1)), 1);
    const lc_params_t *expected = lc_model_params(fit(dense(table), recipe));
    lc_model_t *model = nullptr;
    share(table, dense, 4, recipe);
    OK(run_workers(&model));
    NEAR(strtod(lc_params_describe(lc_model_params(model), "alpha", LC_FIELD_VALUE), nullptr),
         strtod(lc_params_describe(expected, "alpha", LC_FIELD_VALUE), nullptr), 1e-12);
}

RUN(CASE(default_alpha_is_that_of_all_rows),
    CASE(one_two_and_four_workers_reach_the_optimum_of_one_process),
    CASE(a_constant_column_stays_constant_whatever_the_weights),
    CASE(shards_agree_on_their_indices_width_and_labels), CASE(one_workers_error_is_that_of_all),
    CASE(a_worker_that_is_cancelled_at_any_exchange_stops_them_all),
    CASE(a_worker_that_could_not_get_its_rows_stops_them_all),
    CASE(one_workers_time_limit_is_that_of_all),
    CASE(a_fit_goes_on_from_its_checkpoint_to_the_same_optimum))
