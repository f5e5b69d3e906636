/* probability=true: against known posteriors, and on data that gives it nothing to go by. */
#include "support.h"

#include "model/coupling.h"

static const char *const recipes[] = {"svm",
                                      "svm multiclass=ovr nu=0.5",
                                      "svm landmarks=20",
                                      "linear-svm",
                                      "linear-svm multiclass=joint",
                                      "perceptron max_iter=10",
                                      "perceptron max_iter=3 variant=voted multiclass=ovo",
                                      "ridge scale=standard",
                                      "kernel-ridge",
                                      "lvq prototypes_per_class=1",
                                      "logistic multiclass=ovo",
                                      "probit multiclass=ovo"};

static lc_model_t *calibrate(const lc_dataset_t *dataset, const char *recipe)
{
    return fit(dataset, text("%s probability=true", recipe));
}

static array_t probabilities_of(const lc_model_t *model, const lc_dataset_t *dataset)
{
    return output_of(model, dataset, LC_OUTPUT_PROBABILITIES);
}

static double column_mean(array_t array, int64_t column)
{
    double sum = 0;
    for (int64_t i = 0; i < array.rows; i++)
        sum += array.at[i * array.columns + column];
    return sum / (double)array.rows;
}

static void check_coherence(const lc_model_t *model, const lc_dataset_t *dataset)
{
    const array_t p = probabilities_of(model, dataset), scores = scores_of(model, dataset),
                  labels = output_of(model, dataset, LC_OUTPUT_PREDICTION);
    for (int64_t i = 0; i < p.rows; i++) {
        const double *row = p.at + i * p.columns;
        double sum = 0;
        for (int64_t k = 0; k < p.columns; k++) {
            assert_true(row[k] >= 0 && row[k] <= row[(int)labels.at[i]]);
            sum += row[k];
            if (p.columns > 2)
                NEAR(exp(scores.at[i * p.columns + k]), row[k], 1e-14);
        }
        NEAR(sum, 1, 1e-14);
        if (p.columns == 2)
            NEAR(1 / (1 + exp(-scores.at[i])), row[1], 1e-14);
    }
    const array_t lines = array_of(model, "calibration");
    for (int64_t k = 0; k < lines.rows; k++)
        assert_true(lines.at[2 * k] >= 0);
}

/* Class k is unit noise about DISTANCE along axis k, so its posterior is a softmax of DISTANCE x.
 */
#define DISTANCE 1.8
static table_t on_axes(int64_t rows, int classes)
{
    const table_t table = blobs(rows, classes, classes, 0);
    for (int64_t i = 0; i < rows; i++)
        table.x[i * classes + table.y[i]] += DISTANCE;
    return table;
}

static double error_from_posterior(const lc_model_t *model, table_t table)
{
    const array_t p = probabilities_of(model, dense(table));
    double sum = 0;
    for (int64_t i = 0; i < p.rows * p.columns; i++) {
        double total = 0;
        for (int64_t k = 0; k < p.columns; k++)
            total += exp(DISTANCE * table.x[i - i % p.columns + k]);
        sum += fabs(p.at[i] - exp(DISTANCE * table.x[i]) / total);
    }
    return sum / (double)(p.rows * p.columns);
}

TEST(every_classifier_comes_near_the_true_posterior)
{
    for (int classes = 2; classes <= 4; classes += 2) {
        const table_t training = on_axes(600, classes), fresh = on_axes(300, classes);
        for (int i = 0; i < COUNT(recipes) - (classes == 2 ? 2 : 0); i++) {
            const lc_model_t *model = calibrate(dense(training), recipes[i]);
            check_coherence(model, dense(fresh));
            NEAR(error_from_posterior(model, fresh), 0,
                 strstr(recipes[i], "ridge s") ? 0.03 : 0.09);
        }
    }
}

/* This model gets every training row right, so only held-out rows can show that it knows nothing.
 */
TEST(noise_gives_the_shares_of_the_classes)
{
    for (int classes = 2; classes <= 3; classes++)
        for (int trial = 0; trial < 5; trial++) {
            const lc_dataset_t *noise = dense(blobs(240, 20, classes, 0)),
                               *fresh = dense(blobs(240, 20, classes, 0));
            const lc_model_t *model = calibrate(noise, "svm C=100");
            check_coherence(model, fresh);
            NEAR(metric_of(model, fresh, "log_loss"), log(classes), 0.06);
        }
}

TEST(every_classifier_is_coherent_on_two_rows_and_on_noise)
{
    const lc_dataset_t *datasets[] = {dense(blobs(2, 3, 2, 0)), dense(blobs(40, 3, 2, 0)),
                                      dense(blobs(60, 3, 3, 0))},
                       *fresh = dense(blobs(50, 3, 1, 0));
    for (const char *const *recipe = learners; *recipe; recipe++)
        for (int i = 0; i < COUNT(datasets); i++)
            if (lc_model_output_width(fit(datasets[i], *recipe), LC_OUTPUT_PROBABILITIES) == 0)
                check_coherence(calibrate(datasets[i], *recipe), fresh);
}

TEST(one_row_a_class_is_labelled_rightly_and_without_certainty)
{
    for (int classes = 2; classes <= 3; classes++) {
        const lc_dataset_t *dataset =
            dense(table_of(classes, 2, (double[]){0, 1, 2, 0, -1, -2}, (int64_t[]){0, 1, 2}));
        for (int i = 0; i < COUNT(recipes) - (classes == 2 ? 2 : 0); i++) {
            const lc_model_t *model = calibrate(dataset, recipes[i]);
            check_coherence(model, dataset);
            NEAR(metric_of(model, dataset, "accuracy"), 1, 0);
            assert_true(metric_of(model, dataset, "log_loss") > 0.05);
        }
    }
}

TEST(a_few_rows_keep_the_labels_of_the_plain_fit)
{
    for (int trial = 0; trial < 12; trial++) {
        const int classes = 2 + trial % 3;
        const lc_dataset_t *dataset = dense(blobs(classes * (2 + trial % 9L), 4, classes, 4));
        for (int i = 0; i < COUNT(recipes); i++) {
            const lc_model_t *plain = fit(dataset, recipes[i]),
                             *model = calibrate(dataset, recipes[i]);
            if (metric_of(plain, dataset, "accuracy") == 1)
                NEAR(metric_of(model, dataset, "accuracy"), 1, 0);
        }
    }
}

TEST(rare_and_weightless_classes_keep_their_columns)
{
    table_t table = weighted(blobs(60, 3, 2, 4));
    table.y[0] = 2;
    table.y[1] = table.y[2] = 3;
    table.y[3] = -1;
    table.weights[3] = 0;
    for (int i = 0; i < COUNT(recipes); i++) {
        const char *recipe = i == 1 ? "svm class_weight=2:0,3:0" : recipes[i];
        const lc_model_t *model = calibrate(dense(table), recipe);
        check_coherence(model, dense(table));
        NEAR(column_mean(probabilities_of(model, dense(table)), 0), 0, 0);
        assert_true(metric_of(model, dense(table), "accuracy") > 0.85);
    }
    check_coherence(calibrate(dense(table), "perceptron classes=-1,0,1,2,3,4 multiclass=ovo"),
                    dense(table));
}

TEST(rows_of_no_weight_and_the_unit_of_weight_change_nothing)
{
    table_t table = weighted(blobs(90, 3, 3, 2)), head = table;
    head.rows = 70;
    memset(table.weights + 70, 0, 20 * sizeof(double));
    const lc_dataset_t *all = dense(table);
    const array_t expected = probabilities_of(calibrate(dense(head), "ridge"), all);
    NEAR(largest_difference(probabilities_of(calibrate(all, "ridge"), all), expected), 0, 1e-9);
    for (int i = 0; i < 70; i++)
        table.weights[i] *= 1e-6;
    NEAR(largest_difference(probabilities_of(calibrate(dense(table), "ridge alpha=1e-6"), all),
                            expected),
         0, 1e-6);
}

TEST(weights_move_the_probabilities)
{
    table_t table = weighted(blobs(400, 2, 2, 0));
    for (int i = 0; i < 400; i++)
        table.weights[i] = table.y[i] ? 4 : 1;
    const lc_dataset_t *dataset = dense(table);
    NEAR(column_mean(probabilities_of(calibrate(dataset, "linear-svm"), dataset), 1), 0.8, 0.03);
    const lc_model_t *balanced = calibrate(dataset, "linear-svm class_weight=balanced");
    NEAR(column_mean(probabilities_of(balanced, dataset), 1), 0.5, 0.03);
}

/* Each row has a twin. Split between folds, twins would make noise look learnable. */
TEST(groups_are_held_out_whole)
{
    const table_t table = blobs(200, 20, 2, 0);
    int64_t *groups = zeros(200, sizeof *groups);
    memcpy(table.x + 2000, table.x, 2000 * sizeof(double));
    for (int i = 0; i < 200; i++)
        groups[i] = i % 100;
    lc_dataset_t *dataset = dense(table);
    assert_true(metric_of(calibrate(dataset, "svm C=100"), dataset, "log_loss") < 0.2);
    OK(lc_dataset_set_groups(dataset, groups, 200, &error));
    assert_true(metric_of(calibrate(dataset, "svm C=100"), dataset, "log_loss") > 0.3);
    OK(lc_dataset_set_groups(dataset, zeros(200, sizeof *groups), 200, &error));
    FAILS(try_fit(dataset, "svm probability=true"), LC_ERROR_DATA, "only one");
}

static int32_t products(void *calls_left, const double *a, int64_t a_rows, const double *b,
                        int64_t b_rows, int64_t columns, double *out)
{
    for (int64_t i = 0; i < a_rows * b_rows; i++) {
        out[i] = 0;
        for (int64_t j = 0; j < columns; j++)
            out[i] += a[i / b_rows * columns + j] * b[i % b_rows * columns + j];
    }
    return calls_left && --*(int *)calls_left < 0;
}

TEST(supplied_kernels_agree_with_the_built_in_one)
{
    const table_t table = blobs(60, 3, 3, 2);
    double *gram = zeros(3600, sizeof *gram);
    products(nullptr, table.x, 60, table.x, 60, 3, gram);
    const lc_dataset_t *rows = dense(table), *values = dense(table_of(60, 60, gram, table.y));
    const array_t expected = probabilities_of(calibrate(rows, "svm kernel=linear tol=1e-9"), rows);
    const lc_model_t *precomputed = calibrate(values, "svm kernel=precomputed tol=1e-9");
    NEAR(largest_difference(probabilities_of(precomputed, values), expected), 0, 1e-5);

    lc_params_t *params = params_of("svm kernel=callback tol=1e-9 threads=1 probability=true");
    int calls_left = INT32_MAX;
    lc_params_set_kernel(params, products, &calls_left);
    lc_model_t *model = fit_with(rows, params);
    const int calls = INT32_MAX - calls_left;
    NEAR(largest_difference(probabilities_of(model, rows), expected), 0, 1e-5);
    calls_left = calls / 2;
    FAILS(lc_fit(rows, params, &model, &error), LC_ERROR_CALLBACK, "callback");
}

TEST(the_predictor_is_that_of_a_plain_fit_and_the_map_follows_the_seed)
{
    const lc_dataset_t *dataset = sparse(thinned(blobs(90, 6, 3, 3), 0.5));
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *model = calibrate(dataset, recipes[i]);
        NEAR(largest_difference(output_of(model, dataset, LC_OUTPUT_MARGINS),
                                output_of(fit(dataset, recipes[i]), dataset, LC_OUTPUT_MARGINS)),
             0, 0);
        assert_true(same_bytes(model, calibrate(dataset, recipes[i])));
        const lc_model_t *other = calibrate(dataset, text("%s seed=1", recipes[i]));
        assert_true(
            largest_difference(array_of(model, "calibration"), array_of(other, "calibration")) > 0);

        const lc_model_t *loaded = reloaded(model);
        NEAR(
            largest_difference(probabilities_of(loaded, dataset), probabilities_of(model, dataset)),
            0, 0);
        assert_string_equal(
            lc_params_describe(lc_model_params(loaded), "probability", LC_FIELD_VALUE), "true");
    }
}

TEST(it_is_harmless_where_not_needed_and_refused_where_it_has_no_meaning)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 3, 2));
    const lc_model_t *own = calibrate(dataset, "logistic solver=sgd");
    NEAR(largest_difference(scores_of(own, dataset),
                            scores_of(fit(dataset, "logistic solver=sgd"), dataset)),
         0, 0);
    lc_model_t *next = nullptr;
    OK(lc_fit_continue(own, dataset, nullptr, &next, &error));
    keep_model(next);

    const lc_model_t *learner = calibrate(dataset, "perceptron");
    FAILS(lc_fit_continue(learner, dataset, nullptr, &next, &error), LC_ERROR_OPTION,
          "probability=false");
    OK(lc_fit_continue(learner, dataset, params_of("perceptron"), &next, &error));
    assert_int_equal(lc_model_output_width(keep_model(next), LC_OUTPUT_PROBABILITIES), 0);
    FAILS(try_fit(dataset, "ridge task=regress probability=true"), LC_ERROR_OPTION, "a regression");
}

/* With 3 and 3 rows nu may be 1, but no fold that holds one of them out allows it. */
TEST(a_fold_that_cannot_be_fitted_does_not_fail_the_fit)
{
    const lc_dataset_t *dataset = dense(blobs(6, 2, 2, 9));
    NEAR(metric_of(calibrate(dataset, "svm nu=1"), dataset, "accuracy"), 1, 0);
}

typedef struct watcher {
    double fraction, stop_at;
} watcher_t;

static int32_t watch(void *user, double fraction, int64_t iteration, double objective, double gap)
{
    (void)iteration, (void)objective, (void)gap;
    watcher_t *watcher = user;
    assert_true(fraction >= watcher->fraction && watcher->fraction <= watcher->stop_at);
    watcher->fraction = fraction;
    return fraction > watcher->stop_at;
}

TEST(progress_cancelling_and_limits_cover_the_folds)
{
    const lc_dataset_t *dataset = dense(blobs(300, 4, 3, 2));
    lc_params_t *params = params_of("svm probability=true");
    watcher_t watcher = {0, 1};
    lc_params_set_progress(params, watch, &watcher);
    fit_with(dataset, params);
    NEAR(watcher.fraction, 1, 0);
    for (int tenths = 1; tenths < 10; tenths += 2) {
        lc_model_t *model = nullptr;
        watcher = (watcher_t){0, tenths / 10.0};
        FAILS(lc_fit(dataset, params, &model, &error), LC_ERROR_CANCELLED, "cancelled");
        assert_true(watcher.fraction < watcher.stop_at + 0.2);
    }
    for (int i = 0; i < COUNT(recipes); i++) {
        const lc_model_t *hurried =
            calibrate(dataset, text("%s time_limit=1e-9", i == 1 ? "svm" : recipes[i]));
        assert_string_equal(lc_model_stop_reason(hurried), "time_limit");
        check_coherence(hurried, dataset);
    }
    FAILS(try_fit(dense(blobs(5000, 2, 40, 2)), "ridge probability=true memory_mb=1"),
          LC_ERROR_MEMORY, "probability=true needs memory_mb");
}

/* At the minimum, the gradient of the sum of (r_ba p_a - r_ab p_b)^2 is the same in every class. */
TEST(coupling_is_optimal_and_recovers_pairs_that_agree)
{
    enum { CLASSES = 7, PAIRS = 21 };
    for (int disagreement = 0; disagreement < 4; disagreement++) {
        double logs[CLASSES], odds[PAIRS], p[CLASSES], gradient[CLASSES] = {0}, r[CLASSES][CLASSES];
        for (int a = 0; a < CLASSES; a++)
            logs[a] = 2 * normal();
        for (int a = 0, pair = 0; a < CLASSES; a++)
            for (int b = a + 1; b < CLASSES; b++, pair++) {
                odds[pair] = logs[b] - logs[a] + disagreement * normal();
                r[a][b] = 1 / (1 + exp(odds[pair]));
                r[b][a] = 1 - r[a][b];
            }
        lc_couple(CLASSES, odds, zeros(lc_coupling_scratch(CLASSES), sizeof(double)), p);
        for (int a = 0; a < CLASSES; a++) {
            for (int b = 0; b < CLASSES; b++)
                gradient[a] += a == b ? 0 : r[b][a] * (r[b][a] * p[a] - r[a][b] * p[b]);
            NEAR(gradient[a], gradient[0], 1e-13);
            if (disagreement == 0)
                NEAR(log(p[a] / p[0]), logs[a] - logs[0], 1e-9);
        }
    }
}

RUN(CASE(every_classifier_comes_near_the_true_posterior),
    CASE(noise_gives_the_shares_of_the_classes),
    CASE(every_classifier_is_coherent_on_two_rows_and_on_noise),
    CASE(one_row_a_class_is_labelled_rightly_and_without_certainty),
    CASE(a_few_rows_keep_the_labels_of_the_plain_fit),
    CASE(rare_and_weightless_classes_keep_their_columns),
    CASE(rows_of_no_weight_and_the_unit_of_weight_change_nothing),
    CASE(weights_move_the_probabilities), CASE(groups_are_held_out_whole),
    CASE(supplied_kernels_agree_with_the_built_in_one),
    CASE(the_predictor_is_that_of_a_plain_fit_and_the_map_follows_the_seed),
    CASE(it_is_harmless_where_not_needed_and_refused_where_it_has_no_meaning),
    CASE(a_fold_that_cannot_be_fitted_does_not_fail_the_fit),
    CASE(progress_cancelling_and_limits_cover_the_folds),
    CASE(coupling_is_optimal_and_recovers_pairs_that_agree))
