/* Search, against cold fits to copies of each fold's rows. */
#include "meta/folds.h"

#include "support.h"

static constexpr int FOLDS = 3;

static lc_search_t *search;

/* With one option of the search's own. */
static void begin_with(const lc_params_t *params, const char *name, const char *value)
{
    lc_params_t *options = nullptr;
    OK(lc_params_new_search(&options, &error));
    OK(lc_params_set(options, name, value, &error));
    lc_search_free(search);
    OK(lc_search_new(params, options, &search, &error));
    lc_params_free(options);
}

static void begin(const char *recipe, const char *metric)
{
    begin_with(params_of(recipe), "metric", metric);
}

#define AXIS(name, ...)                                                                            \
    OK(lc_search_add_axis(search, name, (const char *[]){__VA_ARGS__},                             \
                          COUNT(((const char *[]){__VA_ARGS__})), &error))

static const char *option_of(int32_t cell, const char *name)
{
    return lc_params_describe(lc_search_cell_params(search, cell), name, LC_FIELD_VALUE);
}

static bool is_held_out(int64_t row, int fold)
{
    return row / 7 % FOLDS == fold;
}

static void add_folds(int64_t rows)
{
    for (int fold = 0; fold < FOLDS; fold++) {
        int64_t *list = zeros(rows, sizeof *list), count = 0;
        for (int64_t row = 0; row < rows; row++)
            if (is_held_out(row, fold))
                list[count++] = row;
        OK(lc_search_add_fold(search, list, count, nullptr, 0, &error));
    }
}

static table_t part_of(table_t table, int fold, bool held_out)
{
    table_t part = table;
    part.rows = 0;
    part.x = zeros(table.rows * table.columns, sizeof(double));
    part.y = zeros(table.rows, sizeof(int64_t));
    part.weights = zeros(table.rows, sizeof(double));
    part.targets = table.targets ? zeros(table.rows, sizeof(double)) : nullptr;
    for (int64_t row = 0; row < table.rows; row++) {
        if (is_held_out(row, fold) != held_out)
            continue;
        memcpy(part.x + part.rows * table.columns, table.x + row * table.columns,
               (size_t)table.columns * sizeof(double));
        if (table.targets)
            part.targets[part.rows] = table.targets[row];
        part.y[part.rows] = table.y[row];
        part.weights[part.rows++] = table.weights[row];
    }
    return part;
}

static void compare_with_cold_fits(table_t table, lc_dataset_t *(*wrap)(table_t), double tolerance)
{
    lc_model_t *best = nullptr;
    add_folds(table.rows);
    OK(lc_search_run(search, wrap(table), &best, &error));
    const lc_params_t *chosen = lc_search_cell_params(search, lc_search_best(search));
    assert_true(same_bytes(keep_model(best), fit_with(wrap(table), chosen)));
    for (int32_t cell = 0; cell < lc_search_cells(search); cell++) {
        double sum = 0;
        for (int fold = 0; fold < FOLDS; fold++) {
            const lc_model_t *cold =
                fit_with(wrap(part_of(table, fold, false)), lc_search_cell_params(search, cell));
            const double score =
                metric_of(cold, wrap(part_of(table, fold, true)), lc_search_metric(search));
            NEAR(lc_search_score(search, cell, fold), score, tolerance);
            sum += score;
        }
        NEAR(lc_search_mean(search, cell), sum / FOLDS, tolerance);
    }
}

TEST(every_classifier_scores_as_its_cold_fits_do)
{
    const table_t table = weighted(blobs(90, 4, 3, 1.5));
    for (const char *const *recipe = learners; *recipe; recipe++) {
        begin(*recipe, "auc");
        const lc_params_t *params = params_of(*recipe);
        if (lc_params_describe(params, "C", LC_FIELD_VALUE) && !strstr(*recipe, "nu="))
            AXIS("C", "3", "0.3");
        else if (lc_params_describe(params, "alpha", LC_FIELD_VALUE))
            AXIS("alpha", "0.3", "3");
        else
            AXIS("seed", "1", "2");
        compare_with_cold_fits(table, dense, 0.01);
    }
}

/* Wide enough for the distances to be kept, whether for all folds or for each one's scaling. */
TEST(kernel_machines_that_share_distances_score_as_their_cold_fits_do)
{
    static const char *const recipes[] = {"svr tol=1e-6",         "svr tol=1e-6 scale=standard",
                                          "svr kernel=laplacian", "svr kernel=poly scale=minmax",
                                          "svr nu=0.4 threads=1", "svr memory_mb=8 threads=3"};
    const table_t table = weighted(with_targets(thinned(blobs(330, 150, 2, 2), 0.3), 1));
    for (int i = 0; i < COUNT(recipes); i++) {
        begin(recipes[i], "rmse");
        AXIS("gamma", "scale", "0.01");
        AXIS("C", "0.1", "1", "10", "100");
        compare_with_cold_fits(table, i % 2 ? sparse : dense, i < 2 ? 1e-5 : 2e-3);
    }
    for (int classes = 2; classes <= 4; classes += 2) {
        begin("svm", "auc");
        AXIS("gamma", "0.002", "0.02");
        AXIS("C", "0.1", "1", "10", "100");
        compare_with_cold_fits(weighted(blobs(400, 150, classes, 2)), narrow, 3e-3);
    }
}

TEST(a_search_gives_the_same_bits_each_time)
{
    const lc_dataset_t *dataset = dense(with_targets(blobs(300, 150, 2, 2), 1));
    double means[2][25];
    for (int round = 0; round < 2; round++) {
        begin("svr threads=4", "mae");
        OK(lc_search_run(search, dataset, nullptr, &error));
        assert_int_equal(lc_search_cells(search), 25);
        for (int32_t cell = 0; cell < 25; cell++) {
            means[round][cell] = lc_search_mean(search, cell);
            assert_true(means[round][cell] >= lc_search_mean(search, lc_search_best(search)));
        }
    }
    assert_memory_equal(means[0], means[1], sizeof means[0]);
}

TEST(a_precomputed_kernel_is_searched_like_its_own)
{
    const table_t table = blobs(60, 3, 2, 1);
    table_t gram = table_of(60, 60, zeros(3600, sizeof(double)), table.y);
    for (int i = 0; i < 3600; i++)
        for (int j = 0; j < 3; j++)
            gram.x[i] += table.x[i / 60 * 3 + j] * table.x[i % 60 * 3 + j];
    double means[2];
    for (int given = 0; given < 2; given++) {
        begin(given ? "svm kernel=precomputed tol=1e-9" : "svm kernel=linear tol=1e-9", "auc");
        AXIS("C", "0.1", "1");
        OK(lc_search_run(search, dense(given ? gram : table), nullptr, &error));
        means[given] = lc_search_mean(search, 1);
    }
    NEAR(means[0], means[1], 1e-12);
}

/* Each row's fold, or -1; and checks that no row is in two. */
static int *deal(const lc_dataset_t *dataset, int32_t wanted, uint64_t seed)
{
    lc_arena_t arena = {0};
    lc_folds_t folds;
    OK(lc_assign_folds(&folds, dataset, wanted, true, seed, &arena, &error));
    int *places = zeros(dataset->matrix.rows, sizeof *places);
    memset(places, -1, (size_t)dataset->matrix.rows * sizeof *places);
    for (int f = 0; f < folds.count; f++)
        for (int64_t i = 0; i < folds.each[f].held_out.count; i++) {
            assert_int_equal(places[folds.each[f].held_out.list[i]], -1);
            places[folds.each[f].held_out.list[i]] = f;
        }
    lc_arena_release(&arena);
    return places;
}

TEST(folds_share_out_each_class_and_keep_groups_and_sequences_whole)
{
    table_t table = weighted(blobs(103, 2, 2, 1));
    int64_t groups[103];
    for (int i = 0; i < 103; i++) {
        table.y[i] = i < 8 ? 0 : 1 + i % 2;
        groups[i] = -(i % 17);
    }
    table.weights[102] = 0;
    lc_dataset_t *dataset = dense(table);
    const int *places = deal(dataset, 4, 1);
    int counts[4][3] = {{0}};
    for (int i = 0; i < 102; i++)
        counts[places[i]][table.y[i]]++;
    assert_int_equal(places[102], -1);
    for (int f = 0; f < 4; f++) {
        assert_int_equal(counts[f][0], 2);
        assert_in_range(counts[f][1], 11, 12);
        assert_in_range(counts[f][0] + counts[f][1] + counts[f][2], 25, 26);
    }
    assert_memory_equal(places, deal(dataset, 4, 1), 103 * sizeof *places);
    assert_memory_not_equal(places, deal(dataset, 4, 2), 103 * sizeof *places);

    OK(lc_dataset_set_sequences(dataset, (int64_t[]){50, 0, 3, 50}, 4, &error));
    places = deal(dataset, 3, 1);
    for (int i = 1; i < 102; i++)
        assert_int_equal(places[i] != places[i - 1], i == 50 || i == 53);

    dataset = dense(table);
    OK(lc_dataset_set_groups(dataset, groups, 103, &error));
    places = deal(dataset, 4, 1);
    for (int i = 17; i < 102; i++)
        assert_int_equal(places[i], places[i - 17]);
    begin_with(params_of("logistic"), "folds", "18");
    FAILS(lc_search_run(search, dataset, nullptr, &error), LC_ERROR_DATA,
          "18 folds need as many groups");
}

TEST(every_kind_has_a_usual_grid)
{
    table_t table = blobs(60, 3, 2, 4);
    int64_t lengths[20];
    for (int i = 0; i < 60; i++) {
        table.y[i] = 2 * table.y[i] - 1;
        table.x[i * 3] *= 1000;
        lengths[i / 3] = 3;
    }
    lc_dataset_t *dataset = dense(table);
    OK(lc_dataset_set_sequences(dataset, lengths, 20, &error));
    for (int32_t i = 0; lc_kind_name(i); i++) {
        const bool tags = strcmp(lc_kind_name(i), "tagger") == 0;
        begin(lc_kind_name(i), "auto");
        OK(lc_search_run(search, dataset, nullptr, &error));
        assert_in_range(lc_search_cells(search), 3, 25);
        if (!tags)
            assert_string_equal(option_of(0, "scale"), "standard");
        const double best = lc_search_mean(search, lc_search_best(search));
        if (strcmp(lc_search_metric(search), "rmse") == 0)
            assert_true(best < 0.7);
        else if (!tags && strcmp(lc_kind_name(i), "one-class") != 0)
            assert_true(best > 0.9);
    }
    begin("svm gamma=0.5", "auto");
    OK(lc_search_run(search, dataset, nullptr, &error));
    assert_int_equal(lc_search_cells(search), 5);
    assert_string_not_equal(option_of(4, "scale"), "standard");
}

TEST(the_usual_kernel_ridge_has_an_intercept_unless_that_is_refused)
{
    const table_t table = with_targets(blobs(80, 2, 2, 1), 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] += 1000;
    begin("kernel-ridge", "r2");
    OK(lc_search_run(search, dense(table), nullptr, &error));
    assert_true(lc_search_mean(search, lc_search_best(search)) > 0.5);
    begin("kernel-ridge fit_intercept=false", "r2");
    OK(lc_search_run(search, dense(table), nullptr, &error));
    assert_string_equal(option_of(0, "fit_intercept"), "false");
}

TEST(a_cell_that_fails_or_runs_out_of_time_does_not_stop_the_others)
{
    table_t table = blobs(150, 4, 3, 1);
    for (int i = 0; i < 100; i++)
        table.y[i] = 0;
    begin("svm", "auto");
    AXIS("nu", "0.9", "0.2");
    OK(lc_search_run(search, dense(table), nullptr, &error));
    assert_non_null(strstr(lc_search_failure(search, 0), "infeasible"));
    assert_true(isnan(lc_search_mean(search, 0)) && !lc_search_stop_reason(search, 0));
    assert_int_equal(lc_search_best(search), 1);
    begin("svm", "auto");
    AXIS("nu", "0.9", "0.8");
    FAILS(lc_search_run(search, dense(table), nullptr, &error), LC_ERROR_OPTION, "nu=0.9");

    begin_with(params_of("perceptron"), "cell_time_limit", "0.5");
    AXIS("max_iter", "1e7", "1");
    OK(lc_search_run(search, dense(table), nullptr, &error));
    assert_string_equal(lc_search_stop_reason(search, 0), "time_limit");
    assert_int_equal(lc_search_best(search), 1);
}

TEST(a_kernel_goes_without_the_options_that_it_lacks)
{
    begin("svm", "auto");
    AXIS("gamma", "0.1", "1");
    AXIS("degree", "2", "4");
    AXIS("kernel", "linear", "rbf", "poly");
    OK(lc_search_run(search, dense(blobs(30, 2, 2, 1)), nullptr, &error));
    assert_int_equal(lc_search_cells(search), 1 + 2 + 4);
    for (int32_t cell = 0; cell < 7; cell++)
        assert_null(lc_search_failure(search, cell));
}

static int32_t stop_half_way(void *user, double fraction, int64_t iteration, double objective,
                             double gap)
{
    (void)iteration, (void)objective, (void)gap;
    assert_true(fraction >= *(double *)user);
    *(double *)user = fraction;
    return fraction > 0.5;
}

TEST(wrong_calls_are_refused_and_a_search_can_be_cancelled)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 2, 1));
    begin("svm", "rmse");
    FAILS(lc_search_run(search, dataset, nullptr, &error), LC_ERROR_ARGUMENT, "needs regression");
    begin("logistic", "auto");
    FAILS(lc_search_add_axis(search, "C", (const char *[]){"1", "-1"}, 2, &error), LC_ERROR_OPTION,
          "'-1'");
    FAILS(lc_search_add_cell(search, params_of("svm"), &error), LC_ERROR_ARGUMENT, "kind");
    OK(lc_search_add_fold(search, (int64_t[]){30}, 1, nullptr, 0, &error));
    FAILS(lc_search_run(search, dataset, nullptr, &error), LC_ERROR_ARGUMENT, "names the row 30");
    assert_int_equal(lc_search_best(search), -1);

    double reached = 0;
    lc_params_t *params = params_of("svm threads=1");
    lc_params_set_progress(params, stop_half_way, &reached);
    begin_with(params, "folds", "3");
    lc_model_t *model = nullptr;
    FAILS(lc_search_run(search, dataset, &model, &error), LC_ERROR_CANCELLED, "cancelled");
    assert_true(!model && reached < 0.6);
}

TEST(the_default_svr_grid_does_not_depend_on_the_units_of_the_target)
{
    const char *const recipes[] = {"svr gamma=0.3", "svr gamma=0.3 nu=0.5",
                                   "svr gamma=0.3 landmarks=30"};
    const double factors[] = {0x1p-20, 0x1p50};
    for (int r = 0; r < COUNT(recipes); r++) {
        const table_t table = with_targets(blobs(100, 2, 1, 0), 1);
        begin(recipes[r], "r2");
        OK(lc_search_run(search, dense(table), nullptr, &error));
        const double expected = lc_search_mean(search, 0);
        for (int f = 0; f < COUNT(factors); f++) {
            for (int64_t i = 0; i < table.rows; i++)
                table.targets[i] *= factors[f];
            begin(recipes[r], "r2");
            OK(lc_search_run(search, dense(table), nullptr, &error));
            NEAR(lc_search_mean(search, 0), expected, 0.005);
        }
    }
}

RUN(CASE(every_classifier_scores_as_its_cold_fits_do),
    CASE(kernel_machines_that_share_distances_score_as_their_cold_fits_do),
    CASE(a_search_gives_the_same_bits_each_time),
    CASE(a_precomputed_kernel_is_searched_like_its_own),
    CASE(folds_share_out_each_class_and_keep_groups_and_sequences_whole),
    CASE(every_kind_has_a_usual_grid),
    CASE(the_usual_kernel_ridge_has_an_intercept_unless_that_is_refused),
    CASE(a_cell_that_fails_or_runs_out_of_time_does_not_stop_the_others),
    CASE(a_kernel_goes_without_the_options_that_it_lacks),
    CASE(wrong_calls_are_refused_and_a_search_can_be_cancelled),
    CASE(the_default_svr_grid_does_not_depend_on_the_units_of_the_target))
