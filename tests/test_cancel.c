/* Cancellation of predictions and evaluations, time limits of direct solvers, and worker aborts. */
#include "support.h"

#include <pthread.h>
#include <unistd.h>

static lc_cancel_t *bind_new_flag(void)
{
    lc_cancel_t *cancel = nullptr;
    OK(lc_cancel_new(&cancel, &error));
    assert_null(lc_cancel_bind(cancel));
    return cancel;
}

static void unbind_and_free(lc_cancel_t *cancel)
{
    assert_ptr_equal(lc_cancel_bind(nullptr), cancel);
    lc_cancel_free(cancel);
}

static lc_status_t predict_into(const lc_model_t *model, const lc_dataset_t *dataset, array_t out)
{
    return lc_predict(model, dataset, LC_OUTPUT_PREDICTION, 1, out.at, out.rows * out.columns,
                      &error);
}

TEST(a_bound_flag_cancels_prediction_and_evaluation_of_every_kind)
{
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = dense(suited(blobs(60, 4, 2, 2), *recipe));
        lc_cancel_t *cancel = bind_new_flag();
        const lc_model_t *model = fit(dataset, *recipe);
        const array_t out = output_of(model, dataset, LC_OUTPUT_PREDICTION);
        lc_cancel_request(cancel);
        FAILS(predict_into(model, dataset, out), LC_ERROR_CANCELLED, "cancelled");
        lc_metrics_t *metrics = nullptr;
        if (!strstr(*recipe, "one-class"))
            FAILS(lc_evaluate(model, dataset, 0, &metrics, &error), LC_ERROR_CANCELLED,
                  "cancelled");
        assert_true(same_bytes(fit(dataset, *recipe), model));
        unbind_and_free(cancel);
        OK(predict_into(model, dataset, out));
    }
}

TEST(a_bound_flag_cancels_tagging_and_losses)
{
    const lc_dataset_t *dataset = dense(suited(blobs(60, 4, 2, 2), "tagger"));
    const lc_model_t *tagger = fit(dataset, "tagger");
    const lc_model_t *classifier = fit(dataset, "logistic");
    lc_cancel_t *cancel = bind_new_flag();
    lc_cancel_request(cancel);
    int32_t classes[60];
    FAILS(lc_tag(tagger, dataset, nullptr, 1, 0, classes, nullptr, COUNT(classes), &error),
          LC_ERROR_CANCELLED, "cancelled");
    lc_metrics_t *metrics = nullptr;
    FAILS(lc_evaluate_losses(classifier, dataset, 0, &metrics, &error), LC_ERROR_CANCELLED,
          "cancelled");
    unbind_and_free(cancel);
}

/* A linear kernel that first sleeps for `*user` microseconds. */
static int32_t compute_slow_kernel(void *user, const double *a, int64_t a_rows, const double *b,
                                   int64_t b_rows, int64_t columns, double *out)
{
    usleep(*(const useconds_t *)user);
    for (int64_t i = 0; i < a_rows * b_rows; i++)
        out[i] = a[i / b_rows * columns] * b[i % b_rows * columns];
    return 0;
}

static int32_t count_poll_and_cancel(void *user)
{
    return ++*(int *)user;
}

TEST(a_poll_function_cancels_a_running_prediction)
{
    useconds_t delay = 0;
    lc_params_t *params = params_of("svm kernel=callback");
    lc_params_set_kernel(params, compute_slow_kernel, &delay);
    const lc_model_t *model = fit_with(dense(blobs(40, 1, 2, 2)), params);
    const lc_dataset_t *dataset = dense(blobs(4000, 1, 2, 2));
    const array_t out = output_of(model, dataset, LC_OUTPUT_PREDICTION);
    lc_cancel_t *cancel = bind_new_flag();
    int poll_count = 0;
    lc_cancel_set_poll(cancel, count_poll_and_cancel, &poll_count);
    delay = 150'000;
    FAILS(predict_into(model, dataset, out), LC_ERROR_CANCELLED, "cancelled");
    assert_int_equal(poll_count, 1);
    unbind_and_free(cancel);
}

/* Above 2^18 rows in a class, the sort partitions its input so that it can be cancelled. */
TEST(auc_is_exact_on_many_rows_with_tied_scores)
{
    constexpr int VALUE_COUNT = 5;
    const lc_model_t *model =
        fit(dense(table_of(2, 1, (double[]){0, 1}, (int64_t[]){0, 1})), "logistic");
    const table_t table = blobs(1'200'000, 1, 2, 0);
    double counts[2][VALUE_COUNT] = {0};
    for (int64_t i = 0; i < table.rows; i++) {
        table.x[i] = floor((VALUE_COUNT - 1) * uniform()) + (double)table.y[i];
        counts[table.y[i]][(int)table.x[i]]++;
    }
    double pair_count = 0;
    for (int high = 0; high < VALUE_COUNT; high++)
        for (int low = 0; low <= high; low++)
            pair_count += counts[1][high] * counts[0][low] * (low == high ? 0.5 : 1);
    NEAR(metric_of(model, dense(table), "auc"), pair_count / 600'000 / 600'000, 1e-12);
}

/* Each fit takes far longer than its limit. */
TEST(a_time_limit_ends_direct_solvers_with_a_usable_model)
{
    const char *const recipes[] = {"kernel-ridge alpha=auto", "ridge alpha=auto",
                                   "kernel-ridge kernel=sigmoid gamma=1 solver=cholesky",
                                   "kernel-ridge landmarks=2000"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const int64_t column_count = strstr(recipes[i], "kernel") ? 10 : 1500;
        const lc_dataset_t *dataset = dense(with_targets(blobs(4000, column_count, 2, 1), 1));
        const lc_model_t *model = reloaded(fit(dataset, text("%s time_limit=0.1", recipes[i])));
        assert_string_equal(lc_model_stop_reason(model), "time_limit");
        assert_true(isfinite(output_of(model, dataset, LC_OUTPUT_PREDICTION).at[0]));
    }
}

typedef struct worker {
    pthread_barrier_t *barrier;
    const struct worker *peer;
    const double *values;
    lc_params_t *params;
    const lc_dataset_t *dataset;
    lc_error_t *error;
} worker_t;

static int32_t sum_with_peer(void *user, double *values, int64_t count)
{
    worker_t *worker = user;
    double copy[2048];
    if (count > COUNT(copy))
        return 1;
    worker->values = memcpy(copy, values, (size_t)count * sizeof *values);
    pthread_barrier_wait(worker->barrier);
    for (int64_t i = 0; i < count; i++)
        values[i] += worker->peer->values[i];
    pthread_barrier_wait(worker->barrier);
    worker->values = nullptr;
    return 0;
}

static void *run_worker(void *argument)
{
    worker_t *worker = argument;
    lc_model_t *model = nullptr;
    lc_fit(worker->dataset, worker->params, &model, &worker->error);
    return model;
}

static void assert_peer_gets_error(void (*fail_early)(worker_t *), lc_status_t expected_status,
                                   const char *expected_message)
{
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 2);
    worker_t workers[2];
    for (int rank = 0; rank < 2; rank++) {
        workers[rank] = (worker_t){&barrier, &workers[1 - rank], .params = params_of("logistic")};
        OK(lc_params_set_workers(workers[rank].params, rank, 2, sum_with_peer, &workers[rank],
                                 &error));
    }
    workers[0].dataset = dense(blobs(20, 2, 2, 1));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, run_worker, &workers[0]), 0);
    fail_early(&workers[1]);
    pthread_join(thread, nullptr);
    for (int rank = 0; rank < 2; rank++) {
        assert_int_equal(lc_error_status(workers[rank].error), expected_status);
        assert_string_equal(lc_error_message(workers[rank].error), expected_message);
        lc_error_free(workers[rank].error);
    }
    pthread_barrier_destroy(&barrier);
}

static void abort_with_io_error(worker_t *worker)
{
    lc_workers_abort(1, 2, sum_with_peer, worker, LC_ERROR_IO, "no shard", &worker->error);
}

static void fit_without_dataset(worker_t *worker)
{
    assert_null(run_worker(worker));
}

TEST(a_failure_before_the_fit_reaches_every_worker)
{
    assert_peer_gets_error(abort_with_io_error, LC_ERROR_IO, "worker 1: no shard");
    assert_peer_gets_error(fit_without_dataset, LC_ERROR_ARGUMENT,
                           "worker 1: lc_fit: `dataset` is NULL");
    FAILS(lc_workers_abort(2, 2, sum_with_peer, nullptr, LC_ERROR_IO, "", &error),
          LC_ERROR_ARGUMENT, "no worker 2 of 2");
    FAILS(lc_workers_abort(0, 2, sum_with_peer, nullptr, LC_OK, "", &error), LC_ERROR_ARGUMENT,
          "status is LC_OK");
}

RUN(CASE(a_bound_flag_cancels_prediction_and_evaluation_of_every_kind),
    CASE(a_bound_flag_cancels_tagging_and_losses),
    CASE(a_poll_function_cancels_a_running_prediction),
    CASE(auc_is_exact_on_many_rows_with_tied_scores),
    CASE(a_time_limit_ends_direct_solvers_with_a_usable_model),
    CASE(a_failure_before_the_fit_reaches_every_worker))
