/* What holds for every classifier: labels, weights, schemes and scaling. */
#include "model/decision.h"
#include "support.h"

#define CLOSE 1e-4

static lc_model_t *fit_closely(const lc_dataset_t *dataset, const char *recipe)
{
    return converge(dataset, text("%s tol=1e-12", recipe));
}

static double disagreement(const lc_model_t *a, const lc_model_t *b, const lc_dataset_t *dataset)
{
    return largest_difference(output_of(a, dataset, LC_OUTPUT_MARGINS),
                              output_of(b, dataset, LC_OUTPUT_MARGINS));
}

TEST(row_order_and_label_values_do_not_flip_a_sign)
{
    const int64_t pairs[][2] = {{0, 1}, {-1, 1}, {7, 3}};
    const lc_dataset_t *probe = dense(table_of(1, 1, (double[]){3}, nullptr));
    for (const char *const *recipe = learners; *recipe; recipe++)
        for (int reversed = 0; reversed < 2; reversed++) {
            const double *x = reversed ? (double[]){3, 2, -2, -3} : (double[]){-3, -2, 2, 3};
            for (int i = 0; i < COUNT(pairs); i++) {
                const int64_t first = pairs[i][reversed], last = pairs[i][!reversed];
                const lc_model_t *model =
                    fit(dense(table_of(4, 1, x, (int64_t[]){first, first, last, last})), *recipe);
                const int64_t *classes = lc_model_class_integers(model);
                assert_true(classes[0] < classes[1]);
                assert_int_equal(classes[scores_of(model, probe).at[0] > 0], pairs[i][1]);
            }
            lc_dataset_t *named = dense(table_of(4, 1, x, nullptr));
            const char *const names[] = {"b", "b", "a", "a", "b", "b"};
            OK(lc_dataset_set_string_labels(named, names + 2L * reversed, 4, &error));
            const lc_model_t *model = fit(named, *recipe);
            assert_string_equal(lc_model_class_name(model, 0), "a");
            assert_null(lc_model_class_integers(model));
            assert_true(scores_of(model, probe).at[0] < 0);
        }
}

TEST(a_tagger_sorts_its_labels_and_never_gives_one_of_no_weight)
{
    for (int reversed = 0; reversed < 2; reversed++) {
        table_t table =
            reversed ? table_of(5, 1, (double[]){3, 2, -2, -3, 0}, (int64_t[]){3, 3, 7, 7, 5})
                     : table_of(5, 1, (double[]){-3, -2, 2, 3, 0}, (int64_t[]){7, 7, 3, 3, 5});
        table.weights = (double[]){1, 1, 1, 1, 0};
        const lc_dataset_t *dataset = dense(suited(table, "tagger"));
        const lc_model_t *model = converge(dataset, "tagger");
        assert_memory_equal(lc_model_class_integers(model), ((int64_t[]){3, 5, 7}),
                            3 * sizeof(int64_t));
        NEAR(metric_of(model, dataset, "accuracy"), 1, 0);
        assert_true(output_of(model, dataset, LC_OUTPUT_PREDICTION).at[4] != 1);
    }
}

TEST(a_class_of_zero_weight_keeps_its_column)
{
    table_t table = blobs(60, 3, 3, 2), without = table_of(60, 3, table.x, table.y);
    table.weights = zeros(60, sizeof(double));
    without.rows = 0;
    for (int64_t i = 0; i < 60; i++) {
        table.weights[i] = table.y[i] != 1;
        memcpy(without.x + 3 * without.rows, table.x + 3 * i, 3 * sizeof(double));
        without.y[without.rows] = table.y[i];
        without.rows += table.y[i] != 1;
    }
    const lc_dataset_t *dataset = dense(table);
    for (const char *const *recipe = classifiers; *recipe; recipe++) {
        const lc_model_t *model = fit_closely(dataset, *recipe);
        NEAR(disagreement(model, fit_closely(dense(without), *recipe), dataset), 0, CLOSE);
        const array_t scores = scores_of(model, dataset),
                      labels = output_of(model, dataset, LC_OUTPUT_PREDICTION);
        assert_int_equal(scores.columns, 3);
        for (int64_t i = 0; i < 60; i++)
            assert_true(scores.at[3 * i + 1] == -INFINITY && labels.at[i] != 1);
    }
    for (const char *const *recipe = learners; *recipe; recipe++) {
        const lc_model_t *model = fit(dataset, text("%s probability=true", *recipe));
        const array_t p = output_of(model, dataset, LC_OUTPUT_PROBABILITIES);
        assert_true(p.columns == 3 && p.at[1] == 0 && fabs(p.at[0] + p.at[2] - 1) < 1e-15);
    }
}

/* Under a strong penalty, the best constant for seven positive rows and three negative ones. */
TEST(no_intercept_is_shrunk)
{
    const struct {
        const char *recipe;
        double intercept;
    } cases[] = {{"logistic C=1e-7", log(7.0 / 3)},
                 {"logistic C=1e-7 penalty=l1", log(7.0 / 3)},
                 {"probit C=1e-7", 0.5244005},
                 {"linear-svm C=1e-7", 0.4},
                 {"linear-svm C=1e-7 loss=hinge", 1},
                 {"svm C=1e-7", 1},
                 {"svm C=1e-7 landmarks=5", 0.4},
                 {"ridge alpha=1e7", 0.4},
                 {"kernel-ridge alpha=1e7 fit_intercept=true", 0.4},
                 {"kernel-ridge alpha=1e7 fit_intercept=true landmarks=5", 0.4}};
    const table_t table = blobs(10, 2, 1, 0);
    for (int64_t i = 0; i < 10; i++)
        table.y[i] = i < 7;
    for (int i = 0; i < COUNT(cases); i++)
        NEAR(array_of(converge(dense(table), cases[i].recipe), "intercepts").at[0],
             cases[i].intercept, 1e-3);
}

TEST(class_weights_multiply_row_weights)
{
    table_t table = blobs(40, 2, 2, 1);
    for (int64_t i = 0; i < 40; i++)
        table.y[i] = i % 4 == 0;
    lc_dataset_t *plain = dense(table);
    table.weights = zeros(40, sizeof(double));
    const char *names[40];
    for (int64_t i = 0; i < 40; i++) {
        table.weights[i] = table.y[i] ? 40 / (2 * 10.0) : 40 / (2 * 30.0);
        names[i] = table.y[i] ? "b,c:d" : "a";
    }
    const lc_model_t *wanted = fit_closely(dense(table), "logistic");
    NEAR(disagreement(fit_closely(plain, "logistic class_weight=balanced"), wanted, plain), 0,
         1e-9);
    NEAR(disagreement(fit_closely(plain, "logistic class_weight=+1:2,0:0.666666666667"), wanted,
                      plain),
         0, 1e-9);
    OK(lc_dataset_set_string_labels(plain, names, 40, &error));
    NEAR(disagreement(fit_closely(plain, "logistic class_weight=b\\,c:d:2,a:0.666666666667"),
                      wanted, plain),
         0, 1e-9);
    FAILS(try_fit(plain, "logistic class_weight=A:2"), LC_ERROR_OPTION, "the nearest is 'a'");
    FAILS(try_fit(plain, "logistic class_weight=a:-1"), LC_ERROR_OPTION, "LABEL:FACTOR");
    FAILS(try_fit(plain, "logistic class_weight=a:0"), LC_ERROR_DATA,
          "of positive weight have only one class");
}

/* A two-class fit of `positive` against `negative`, or against the rest if that is -1. */
static const lc_model_t *fit_alone(table_t table, int64_t negative, int64_t positive)
{
    table_t pair = table_of(table.rows, table.columns, table.x, nullptr);
    pair.weights = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++) {
        pair.y[i] = table.y[i] == positive;
        pair.weights[i] = negative < 0 || pair.y[i] || table.y[i] == negative;
    }
    return fit_closely(dense(pair), "logistic");
}

static void check_function(array_t margins, int64_t function, const lc_model_t *alone,
                           const lc_dataset_t *dataset)
{
    const array_t wanted = scores_of(alone, dataset);
    for (int64_t i = 0; i < wanted.rows; i++)
        NEAR(margins.at[i * margins.columns + function], wanted.at[i], CLOSE);
}

TEST(ovr_and_ovo_equal_separate_two_class_fits)
{
    enum { CLASSES = 19 }; /* more than one block of outputs */
    const table_t table = blobs(400, 5, CLASSES, 2);
    const lc_dataset_t *dataset = dense(table);
    const array_t rest =
        output_of(fit_closely(dataset, "logistic multiclass=ovr"), dataset, LC_OUTPUT_MARGINS);
    const array_t pairs = output_of(fit_closely(dataset, "logistic multiclass=ovo threads=3"),
                                    dataset, LC_OUTPUT_MARGINS);
    for (int64_t a = 0, pair = 0; a < CLASSES; a++) {
        check_function(rest, a, fit_alone(table, -1, a), dataset);
        for (int64_t b = a + 1; b < CLASSES; b++)
            check_function(pairs, pair++, fit_alone(table, a, b), dataset);
    }
}

TEST(the_label_has_the_highest_score_and_probability)
{
    const lc_dataset_t *noise = dense(blobs(120, 3, 4, 0)), *probe = dense(blobs(500, 3, 1, 0));
    for (const char *const *recipe = learners; *recipe; recipe++) {
        const lc_model_t *model = fit(noise, *recipe);
        const array_t labels = output_of(model, probe, LC_OUTPUT_PREDICTION);
        for (lc_output_t output = LC_OUTPUT_SCORES; output <= LC_OUTPUT_PROBABILITIES; output++) {
            if (lc_model_output_width(model, output) == 0)
                continue;
            const array_t values = output_of(model, probe, output);
            for (int64_t i = 0; i < values.rows; i++) {
                const double *row = values.at + 4 * i;
                NEAR(row[(int)labels.at[i]], fmax(fmax(row[0], row[1]), fmax(row[2], row[3])), 0);
                if (output == LC_OUTPUT_PROBABILITIES)
                    NEAR(row[0] + row[1] + row[2] + row[3], 1, 1e-15);
            }
        }
    }
}

TEST(a_cycle_of_votes_is_decided_by_the_margins)
{
    const lc_decision_t rule = {.scheme = LC_SCHEME_OVO,
                                .classes.count = 3,
                                .trained_count = 3,
                                .trained = (int32_t[]){0, 1, 2}};
    const double margins[] = {1, -2, 5}; /* 1 beats 0, 0 beats 2, 2 beats 1 */
    double scratch[6], scores[3], label = -1;
    lc_decide(&rule, LC_OUTPUT_SCORES, 1, margins, scratch, scores);
    lc_decide(&rule, LC_OUTPUT_PREDICTION, 1, margins, scratch, &label);
    NEAR(scores[0], 1 + 1.0 / 6, 1e-15);
    NEAR(scores[1], 1 - 4.0 / 15, 1e-15);
    NEAR(scores[2], 1 + 3.0 / 12, 1e-15);
    NEAR(label, 2, 0);
}

static table_t scaled_by_hand(table_t table, const char *scale)
{
    const table_t out = table_of(table.rows, table.columns, table.x, table.y);
    for (int64_t j = 0; j < table.columns; j++) {
        double low = INFINITY, high = -INFINITY, mean = 0, square = 0;
        for (int64_t i = 0; i < table.rows; i++) {
            const double x = table.x[i * table.columns + j];
            low = fmin(low, x);
            high = fmax(high, x);
            mean += x / (double)table.rows;
            square += x * x / (double)table.rows;
        }
        double shift = 0, spread = fmax(high, -low);
        if (strcmp(scale, "maxabs") != 0) {
            shift = strcmp(scale, "minmax") == 0 ? low : mean;
            spread = strcmp(scale, "minmax") == 0 ? high - low : sqrt(square - mean * mean);
        }
        for (int64_t i = 0; i < table.rows; i++)
            out.x[i * table.columns + j] =
                (table.x[i * table.columns + j] - shift) / (spread > 0 ? spread : 1);
    }
    return out;
}

TEST(stored_scaling_equals_scaling_by_hand)
{
    const char *const scales[] = {"standard", "minmax", "maxabs"};
    const char *const recipes[] = {"logistic", "logistic fit_intercept=false"};
    const table_t table = thinned(blobs(120, 25, 3, 4), 0.1);
    for (int64_t i = 0; i < table.rows; i++) {
        table.x[i * 25] = 50 + 9 * normal();
        table.x[i * 25 + 1] = 0;
    }
    for (int s = 0; s < COUNT(scales); s++)
        for (int r = 0; r < COUNT(recipes); r++) {
            const lc_dataset_t *by_hand = dense(scaled_by_hand(table, scales[s]));
            const array_t wanted = scores_of(fit_closely(by_hand, recipes[r]), by_hand);
            const char *recipe = text("%s scale=%s", recipes[r], scales[s]);
            NEAR(largest_difference(scores_of(fit_closely(dense(table), recipe), sparse(table)),
                                    wanted),
                 0, CLOSE);
            NEAR(largest_difference(scores_of(fit_closely(sparse(table), recipe), dense(table)),
                                    wanted),
                 0, CLOSE);
        }
}

TEST(one_row_predicts_as_it_does_in_a_batch)
{
    const table_t table = thinned(blobs(3000, 30, 5, 4), 0.3);
    const csr_t csr = to_csr(table);
    for (const char *const *recipe = learners; *recipe; recipe++) {
        const lc_model_t *model =
            fit(dense(table_of(200, 30, table.x, table.y)), text("%s precision=f64", *recipe));
        const array_t batch = scores_of(model, dense(table));
        for (int64_t i = 0; i < table.rows; i += 97) {
            double a[5], b[5];
            OK(lc_predict_dense(model, table.x + 30 * i, LC_F64, LC_ROW_MAJOR, 1, 30, 0,
                                LC_OUTPUT_SCORES, 0, a, 5, &error));
            OK(lc_predict_csr(model, csr.values, LC_F64, csr.indices, csr.starts + i, LC_I32, 1, 30,
                              LC_OUTPUT_SCORES, 0, b, 5, &error));
            for (int k = 0; k < 5; k++) {
                NEAR(a[k], batch.at[5 * i + k], 1e-9);
                NEAR(b[k], batch.at[5 * i + k], 1e-9);
            }
        }
    }
}

RUN(CASE(row_order_and_label_values_do_not_flip_a_sign),
    CASE(a_tagger_sorts_its_labels_and_never_gives_one_of_no_weight),
    CASE(a_class_of_zero_weight_keeps_its_column), CASE(no_intercept_is_shrunk),
    CASE(class_weights_multiply_row_weights), CASE(ovr_and_ovo_equal_separate_two_class_fits),
    CASE(the_label_has_the_highest_score_and_probability),
    CASE(a_cycle_of_votes_is_decided_by_the_margins), CASE(stored_scaling_equals_scaling_by_hand),
    CASE(one_row_predicts_as_it_does_in_a_batch))
