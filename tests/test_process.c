/* The library as a guest in someone's process: threads, forks, the locale, progress and stopping.
 */
#include "support.h"

#include <cblas.h>
#include <locale.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLERS = 8 };

/* Large enough that a fit starts threads. */
static lc_dataset_t *busy_rows(const char *recipe)
{
    seed(0);
    return dense(suited(blobs(1200, 24, 4, 2), recipe));
}

typedef struct caller {
    pthread_t thread;
    const lc_dataset_t *dataset;
    const lc_params_t *params;
    const lc_model_t *shared;
    lc_model_t *model;
    array_t scores;
} caller_t;

static void *fit_and_predict(void *argument)
{
    caller_t *caller = argument;
    lc_fit(caller->dataset, caller->params, &caller->model, nullptr);
    lc_predict(caller->shared, caller->dataset, LC_OUTPUT_MARGINS, 2, caller->scores.at,
               caller->scores.rows * caller->scores.columns, nullptr);
    return nullptr;
}

TEST(calls_at_once_equal_calls_in_turn)
{
    openblas_set_num_threads(2);
    const int host_threads = openblas_get_num_threads();
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = busy_rows(*recipe);
        const lc_params_t *params = params_of(text("%s threads=2", *recipe));
        const lc_model_t *serial = fit_with(dataset, params);
        const array_t wanted = output_of(serial, dataset, LC_OUTPUT_MARGINS);
        caller_t callers[CALLERS];
        for (int i = 0; i < CALLERS; i++) {
            callers[i] = (caller_t){
                .dataset = dataset, .params = params, .shared = serial, .scores = wanted};
            callers[i].scores.at = zeros(wanted.rows * wanted.columns, sizeof(double));
            assert_int_equal(
                pthread_create(&callers[i].thread, nullptr, fit_and_predict, &callers[i]), 0);
        }
        for (int i = 0; i < CALLERS; i++)
            pthread_join(callers[i].thread, nullptr);
        for (int i = 0; i < CALLERS; i++) {
            assert_true(same_bytes(keep_model(callers[i].model), serial));
            NEAR(largest_difference(callers[i].scores, wanted), 0, 0);
        }
        const lc_model_t *alone = fit(dataset, text("%s threads=1", *recipe));
        NEAR(lc_model_objective(alone) / lc_model_objective(serial), 1, 1e-5);
    }
    assert_int_equal(openblas_get_num_threads(), host_threads);
}

TEST(parent_and_child_both_fit_after_a_fork)
{
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = busy_rows(*recipe);
        const lc_params_t *params = params_of(text("%s threads=2", *recipe));
        const lc_model_t *before = fit_with(dataset, params);
        const pid_t child = fork();
        assert_true(child >= 0);
        lc_model_t *after = nullptr;
        const bool same =
            lc_fit(dataset, params, &after, nullptr) == LC_OK && same_bytes(before, after);
        lc_model_free(after);
        if (child == 0)
            _exit(!same);
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(same && status == 0);
    }
}

/* Each step reads or writes numbers as text. */
static lc_model_t *fit_export_and_import(const char *path)
{
    lc_params_t *params = params_of("svm class_weight=1:1.5 probability=true");
    OK(lc_params_set_number(params, "gamma", 2.5, &error));
    const lc_model_t *model = reloaded(fit_with(read_path(path, ""), params));
    lc_model_t *imported = nullptr;
    OK(lc_model_export(model, scratch_path("model"), "libsvm", nullptr, &error));
    OK(lc_model_import(scratch_path("model"), 0, &imported, &error));
    return keep_model(imported);
}

static lc_model_t *fit_a_table(const char *path)
{
    return fit(read_path(path, ""), "logistic C=2.5");
}

static lc_model_t *search_the_usual_values(const char *path)
{
    lc_search_t *search = nullptr;
    lc_model_t *model = nullptr;
    OK(lc_search_new(params_of("svr"), nullptr, &search, &error));
    OK(lc_search_add_fold(search, (int64_t[]){0}, 1, nullptr, 0, &error));
    OK(lc_search_run(search, read_path(path, ""), &model, &error));
    lc_search_free(search);
    return keep_model(model);
}

static void check_under_a_decimal_comma(lc_model_t *(*job)(const char *), const char *contents)
{
    const lc_model_t *plain = job(file_of(contents));
    assert_non_null(setlocale(LC_ALL, "de_DE"));
    const lc_model_t *german = job(file_of(contents));
    const char *half = text("%.1f", 0.5);
    setlocale(LC_ALL, "C");
    assert_string_equal(half, "0,5");
    assert_true(same_bytes(plain, german));
}

TEST(a_decimal_comma_in_the_locale_changes_nothing)
{
    const char *rows = "1 1:0.5 2:1.25e-1\n0 1:-1.5 2:0.12345678901234567890\n1 1:2\n0 2:1\n";
    check_under_a_decimal_comma(fit_export_and_import, rows);
    check_under_a_decimal_comma(search_the_usual_values, rows);
    check_under_a_decimal_comma(fit_a_table, "x,y\n0.5,a\n-0.12345678901234567890,b\n,a\n");
    check_under_a_decimal_comma(fit_a_table, "x;y\n0,5;a\n-0,12345678901234567890;b\n;a\n");
}

TEST(no_kind_heeds_the_locale)
{
    const char *path =
        file_of("1 qid:1 1:0.5 2:1.25\n0 qid:1 1:-1.5\n1 qid:2 1:2.5\n0 qid:2 2:0.1\n");
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_model_t *plain = fit(read_path(path, ""), *recipe);
        assert_non_null(setlocale(LC_ALL, "de_DE"));
        const lc_model_t *german = reloaded(fit(read_path(path, ""), *recipe));
        setlocale(LC_ALL, "C");
        assert_true(same_bytes(plain, german));
    }
}

typedef struct watcher {
    pthread_t thread;
    int calls, stop_at;
    double fraction, interval;
    bool orderly;
    lc_cancel_t *cancel;
} watcher_t;

static int32_t watch(void *user, double fraction, int64_t iteration, double objective, double gap)
{
    (void)iteration, (void)objective, (void)gap;
    watcher_t *watcher = user;
    watcher->orderly &= pthread_equal(pthread_self(), watcher->thread) &&
                        fraction >= watcher->fraction && fraction <= 1;
    watcher->fraction = fraction;
    if (++watcher->calls != watcher->stop_at)
        return 0;
    lc_cancel_request(watcher->cancel);
    return !watcher->cancel;
}

static lc_status_t fit_watched(const lc_dataset_t *dataset, const char *recipe, watcher_t *watcher)
{
    lc_params_t *params = params_of(text("%s threads=2", recipe));
    watcher->thread = pthread_self();
    watcher->orderly = true;
    lc_params_set_progress(params, watch, watcher);
    lc_params_set_progress_interval(params, watcher->interval);
    lc_params_borrow_cancel(params, watcher->cancel);
    lc_model_t *model = nullptr;
    const lc_status_t status = lc_fit(dataset, params, &model, &error);
    assert_true(watcher->orderly && (status == LC_OK) == (model != nullptr));
    lc_model_free(model);
    return status;
}

TEST(progress_rises_on_the_calling_thread_and_can_cancel)
{
    for (const char *const *recipe = every_recipe; *recipe; recipe++) {
        const lc_dataset_t *dataset = busy_rows(*recipe);
        watcher_t patient = {0}, impatient = {.stop_at = 2}, flagging = {.stop_at = 1};
        OK(fit_watched(dataset, *recipe, &patient));
        NEAR(patient.fraction, 1, 0);
        FAILS(fit_watched(dataset, *recipe, &impatient), LC_ERROR_CANCELLED, "cancelled");
        assert_int_equal(impatient.calls, 2);
        OK(lc_cancel_new(&flagging.cancel, &error));
        FAILS(fit_watched(dataset, *recipe, &flagging), LC_ERROR_CANCELLED, "cancelled");
        lc_cancel_free(flagging.cancel);
        watcher_t seldom = {.stop_at = 1, .interval = 1e6},
                  often = {.stop_at = 1, .interval = 1e-9};
        OK(fit_watched(dataset, *recipe, &seldom));
        FAILS(fit_watched(dataset, *recipe, &often), LC_ERROR_CANCELLED, "cancelled");
    }
}

TEST(a_limit_gives_a_usable_model_and_says_so)
{
    const lc_dataset_t *dataset = busy_rows(*classifiers);
    for (const char *const *recipe = classifiers; *recipe; recipe++) {
        if (strstr(*recipe, "ridge") && !strstr(*recipe, "cg"))
            continue; /* a direct solution takes one step */
        const lc_model_t *hurried = fit(dataset, text("%s time_limit=1e-9", *recipe));
        const lc_model_t *counted = fit(dataset, text("%s max_iter=1", *recipe));
        assert_string_equal(lc_model_stop_reason(hurried), "time_limit");
        assert_string_equal(lc_model_stop_reason(counted), "iteration_limit");
        assert_true(isfinite(scores_of(hurried, dataset).at[0]) && lc_model_gap(counted) > 1e-3);
        const char *exact = lc_model_stop_reason(fit(dataset, text("%s tol=0", *recipe)));
        if (strcmp(exact, "stalled") != 0 && strcmp(exact, "converged") != 0)
            fail_msg("%s tol=0 stopped with %s", *recipe, exact);
    }
}

RUN(CASE(calls_at_once_equal_calls_in_turn), CASE(parent_and_child_both_fit_after_a_fork),
    CASE(a_decimal_comma_in_the_locale_changes_nothing), CASE(no_kind_heeds_the_locale),
    CASE(progress_rises_on_the_calling_thread_and_can_cancel),
    CASE(a_limit_gives_a_usable_model_and_says_so))
