/* OpenBLAS's buffers and threads. Resource limits cannot be undone and OpenBLAS never unmaps a
 * buffer, so each scenario runs in a new process: this program, with the scenario as its argument.
 */
#include "support.h"

#include "linalg/blas.h"

#include <cblas.h>
#include <dirent.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static constexpr int TIMEOUT_SECONDS = 240;
static constexpr int MAX_THREAD_COUNT = 400;
static constexpr int SMALL_STACK_BYTES = 512 << 10;

[[gnu::weak]] int omp_get_max_threads(void);
[[gnu::weak]] void omp_set_num_threads(int thread_count);

static struct {
    pthread_barrier_t barrier;
    const lc_dataset_t *dataset;
    lc_params_t *params;
    const lc_model_t *model;
    array_t expected;
    atomic_int success_count;
    atomic_int inside_count;
} shared;

/* Leaves `megabytes` of address space free. */
static void limit_address_space(int megabytes)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file)
        abort();
    assert_non_null(fgets(line, sizeof line, file));
    fclose(file);
    const rlim_t bytes =
        strtoul(line, nullptr, 10) * (rlim_t)getpagesize() + ((rlim_t)megabytes << 20);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes}), 0);
}

/* Each thread must start by waiting at `shared.barrier`. 0 megabytes is no limit. */
static void run_threads(int thread_count, void *(*function)(void *), int free_megabytes)
{
    pthread_t threads[MAX_THREAD_COUNT];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK_BYTES);
    pthread_barrier_init(&shared.barrier, nullptr, (unsigned)thread_count + 1);
    for (int i = 0; i < thread_count; i++)
        assert_int_equal(pthread_create(&threads[i], &attributes, function, nullptr), 0);
    if (free_megabytes > 0)
        limit_address_space(free_megabytes);
    pthread_barrier_wait(&shared.barrier);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], nullptr);
}

static void *hold_permit(void *)
{
    pthread_barrier_wait(&shared.barrier);
    lc_blas_enter();
    shared.success_count += ++shared.inside_count <= 64;
    usleep(20'000);
    shared.inside_count--;
    lc_blas_leave();
    return nullptr;
}

static void *predict_batch(void *)
{
    const int64_t count = shared.expected.rows * shared.expected.columns;
    double *margins = calloc((size_t)count, sizeof *margins);
    pthread_barrier_wait(&shared.barrier);
    shared.success_count +=
        lc_predict(shared.model, shared.dataset, LC_OUTPUT_MARGINS, 1, margins, count, nullptr) ==
            LC_OK &&
        memcmp(margins, shared.expected.at, (size_t)count * sizeof *margins) == 0;
    free(margins);
    return nullptr;
}

static void predict_from_many_threads(void)
{
    shared.dataset = dense(blobs(400, 300, 2, 1));
    shared.model = fit(shared.dataset, "svm");
    shared.expected = output_of(shared.model, shared.dataset, LC_OUTPUT_MARGINS);
    run_threads(MAX_THREAD_COUNT, predict_batch, 0);
    assert_int_equal(shared.success_count, MAX_THREAD_COUNT);
    if (!strstr(openblas_get_config(), "MAX_THREADS=64"))
        return;
    run_threads(MAX_THREAD_COUNT, hold_permit, 0);
    assert_int_equal(shared.success_count, 2 * MAX_THREAD_COUNT);
}

static void *fit_or_run_out_of_memory(void *)
{
    pthread_barrier_wait(&shared.barrier);
    lc_model_t *model = nullptr;
    const lc_status_t status = lc_fit(shared.dataset, shared.params, &model, nullptr);
    shared.success_count += status == LC_OK || status == LC_ERROR_MEMORY;
    lc_model_free(model);
    return nullptr;
}

static void fit_concurrently_under_limit(void)
{
    shared.dataset = dense(with_targets(blobs(900, 100, 2, 1), 1));
    shared.params = params_of("kernel-ridge solver=cholesky");
    run_threads(8, fit_or_run_out_of_memory, 300);
    assert_int_equal(shared.success_count, 8);
}

static int32_t predict_in_callback(void *, double, int64_t, double, double)
{
    shared.success_count++;
    return largest_difference(output_of(shared.model, shared.dataset, LC_OUTPUT_MARGINS),
                              shared.expected) != 0;
}

static void reenter_with_one_buffer(void)
{
    limit_address_space(200);
    shared.dataset = dense(blobs(200, 100, 2, 1));
    shared.model = fit(shared.dataset, "svm");
    shared.expected = output_of(shared.model, shared.dataset, LC_OUTPUT_MARGINS);
    lc_params_t *params = params_of("svm");
    lc_params_set_progress(params, predict_in_callback, nullptr);
    assert_true(same_bytes(fit_with(shared.dataset, params), shared.model));
    assert_true(shared.success_count > 0);
}

/* The sum over one worker, which also waits for another fit to reach the same collective. */
static int32_t sum_at_barrier(void *barrier, double *, int64_t)
{
    pthread_barrier_wait(barrier);
    return 0;
}

static void *fit_as_worker(void *params)
{
    lc_model_t *model = nullptr;
    shared.success_count += lc_fit(shared.dataset, params, &model, nullptr) == LC_OK;
    lc_model_free(model);
    return nullptr;
}

static void run_workers_with_one_buffer(void)
{
    shared.dataset = dense(with_targets(blobs(400, 100, 2, 1), 1));
    shared.params = params_of("ridge");
    pthread_barrier_init(&shared.barrier, nullptr, 2);
    OK(lc_params_set_workers(shared.params, 0, 1, sum_at_barrier, &shared.barrier, &error));
    limit_address_space(250);
    OK(lc_blas_reserve(&error));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, fit_as_worker, shared.params), 0);
    fit_as_worker(shared.params);
    pthread_join(thread, nullptr);
    assert_int_equal(shared.success_count, 2);
}

/* The parent has saved the models in the working directory. */
static void predict_rows_without_buffer(void)
{
    limit_address_space(60);
    const table_t table = blobs(2, 200, 2, 1);
    for (int i = 0; every_recipe[i]; i++) {
        lc_model_t *model = nullptr;
        double out[8];
        OK(lc_model_load(text("%d.lcm", i), &model, &error));
        OK(lc_predict_dense(keep_model(model), table.x, LC_F64, LC_ROW_MAJOR, 1, table.columns, 0,
                            LC_OUTPUT_PREDICTION, 0, out, COUNT(out), &error));
        FAILS(lc_predict(model, dense(table), LC_OUTPUT_MARGINS, 0, out, COUNT(out), &error),
              LC_ERROR_MEMORY, "OpenBLAS");
    }
}

static int count_threads(void)
{
    DIR *directory = opendir("/proc/self/task");
    if (!directory)
        abort();
    int thread_count = 0;
    for (const struct dirent *entry; (entry = readdir(directory));)
        thread_count += entry->d_name[0] != '.';
    closedir(directory);
    return thread_count;
}

static void assert_child_succeeds(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* RLIMIT_NPROC does not bind root, so this also checks that no thread was started. */
static void fit_after_fork_without_threads(void)
{
    openblas_set_num_threads(2);
    const int host_thread_count = openblas_get_num_threads();
    const pid_t child = fork();
    if (child != 0) {
        assert_child_succeeds(child);
        return;
    }
    assert_int_equal(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}), 0);
    const int initial_thread_count = count_threads();
    fit(dense(blobs(200, 100, 2, 1)), "svm threads=1");
    assert_int_equal(count_threads(), initial_thread_count);
    assert_int_equal(openblas_get_num_threads(), host_thread_count);
}

static void *hold_permit_in_context(void *)
{
    lc_call_state_t call;
    lc_context_t context = lc_blas_context_begin(&call, 1, 0);
    hold_permit(nullptr);
    pthread_barrier_wait(&shared.barrier);
    lc_blas_context_end(&context);
    return nullptr;
}

static void fork_while_the_only_permit_is_held(void)
{
    OK(lc_blas_reserve(&error));
    openblas_set_num_threads(2);
    const int host_thread_count = openblas_get_num_threads();
    limit_address_space(300);
    pthread_barrier_init(&shared.barrier, nullptr, 2);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, hold_permit_in_context, nullptr), 0);
    pthread_barrier_wait(&shared.barrier);
    while (shared.success_count == 0)
        usleep(100);
    const pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        fit(dense(blobs(200, 100, 2, 1)), "svm");
        _exit(openblas_get_num_threads() != host_thread_count);
    }
    pthread_barrier_wait(&shared.barrier);
    pthread_join(thread, nullptr);
    assert_child_succeeds(child);
}

static int32_t check_openmp_thread_count(void *, double, int64_t, double, double)
{
    return omp_get_max_threads() != 3;
}

static void fit_with_openmp_host(void)
{
    omp_set_num_threads(3);
    lc_params_t *params = params_of("svm threads=1");
    lc_params_set_progress(params, check_openmp_thread_count, nullptr);
    const int initial_thread_count = count_threads();
    fit_with(dense(blobs(600, 300, 2, 1)), params);
    assert_int_equal(omp_get_max_threads(), 3);
    assert_int_equal(count_threads(), initial_thread_count);
}

static void (*const scenarios[])(void) = {predict_from_many_threads,
                                          fit_concurrently_under_limit,
                                          reenter_with_one_buffer,
                                          run_workers_with_one_buffer,
                                          predict_rows_without_buffer,
                                          fit_after_fork_without_threads,
                                          fork_while_the_only_permit_is_held,
                                          fit_with_openmp_host};

static void run_scenario(void (*scenario)(void))
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    /* A sanitizer's own mappings fail under a limit, and it has threads of its own. */
    if (scenario != predict_from_many_threads)
        skip();
#endif
    int index = 0;
    while (scenarios[index] != scenario)
        index++;
    const char *argument = text("%d", index);
    const char *directory = scratch_path("");
    const pid_t child = fork();
    if (child == 0) {
        alarm(TIMEOUT_SECONDS);
        setenv("CMOCKA_TEST_ABORT", "1", true);
        /* OpenBLAS's own threads would map their buffers at an unpredictable time. */
        setenv("OPENBLAS_NUM_THREADS", "1", true);
        if (chdir(directory) == 0)
            execl("/proc/self/exe", "test_blas_gate", argument, nullptr);
        _exit(EXIT_FAILURE);
    }
    assert_child_succeeds(child);
}

TEST(callers_beyond_the_buffer_table_wait)
{
    run_scenario(predict_from_many_threads);
}

TEST(concurrent_fits_under_a_limit_finish_or_fail)
{
    run_scenario(fit_concurrently_under_limit);
}

TEST(callbacks_and_collectives_hold_no_permit)
{
    run_scenario(reenter_with_one_buffer);
    run_scenario(run_workers_with_one_buffer);
}

TEST(loading_and_single_row_prediction_need_no_buffer)
{
    for (int i = 0; every_recipe[i]; i++) {
        const table_t table = suited(blobs(60, 200, 2, 1), every_recipe[i]);
        OK(lc_model_save(fit(dense(table), every_recipe[i]), scratch_path(text("%d.lcm", i)),
                         &error));
    }
    run_scenario(predict_rows_without_buffer);
}

TEST(a_fit_after_fork_starts_no_blas_threads)
{
    run_scenario(fit_after_fork_without_threads);
}

TEST(a_forked_child_inherits_an_idle_gate)
{
    run_scenario(fork_while_the_only_permit_is_held);
}

/* Runs if LD_LIBRARY_PATH or the system selects an OpenMP build of OpenBLAS. */
TEST(the_openmp_thread_count_is_unchanged)
{
    if (!omp_set_num_threads)
        skip();
    run_scenario(fit_with_openmp_host);
}

int main(int argument_count, char **arguments)
{
    if (argument_count == 2) {
        scenarios[strtol(arguments[1], nullptr, 10)]();
        return release_everything(nullptr);
    }
    const struct CMUnitTest tests[] = {CASE(callers_beyond_the_buffer_table_wait),
                                       CASE(concurrent_fits_under_a_limit_finish_or_fail),
                                       CASE(callbacks_and_collectives_hold_no_permit),
                                       CASE(loading_and_single_row_prediction_need_no_buffer),
                                       CASE(a_fit_after_fork_starts_no_blas_threads),
                                       CASE(a_forked_child_inherits_an_idle_gate),
                                       CASE(the_openmp_thread_count_is_unchanged)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
