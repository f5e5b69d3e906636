/* Metrics, against counts worked out by hand and their naive definitions. */
#include "support.h"

/* A model that predicts class 1 where x > 0. */
static const lc_model_t *threshold(void)
{
    return fit(dense(table_of(2, 1, (double[]){-1, 1}, (int64_t[]){0, 1})),
               "logistic fit_intercept=false");
}

TEST(two_class_metrics_match_a_worked_example)
{
    const lc_model_t *model = threshold();
    table_t table = table_of(6, 1, (double[]){-2, -1, 1, -1, 2, 3}, (int64_t[]){0, 0, 0, 1, 1, 1});
    table.weights = (double[]){1, 1, 1, 1, 1, 3};
    const lc_dataset_t *dataset = dense(table);
    NEAR(metric_of(model, dataset, "accuracy"), 6.0 / 8, 1e-15);
    NEAR(metric_of(model, dataset, "balanced_accuracy"), (2.0 / 3 + 4.0 / 5) / 2, 1e-15);
    NEAR(metric_of(model, dataset, "f1"), 2 * 4.0 / (5 + 5), 1e-15);
    NEAR(metric_of(model, dataset, "auc"), (1.5 + 3 + 9) / (3 * 5), 1e-15);
    NEAR(metric_of(model, dataset, "mcc"), (4.0 * 2 - 1) / sqrt(5.0 * 5 * 3 * 3), 1e-15);
    double loss = 0;
    for (int i = 0; i < 6; i++)
        loss += table.weights[i] *
                log1p(exp((table.y[i] ? -1 : 1) * array_of(model, "weights").at[0] * table.x[i]));
    NEAR(metric_of(model, dataset, "log_loss"), loss / 8, 1e-14);
}

TEST(multiclass_auc_is_the_mean_over_classes_of_counted_pairs)
{
    const table_t table = blobs(90, 2, 3, 1);
    const lc_dataset_t *dataset = dense(table);
    const lc_model_t *model = fit(dataset, "logistic");
    const double *p = output_of(model, dataset, LC_OUTPUT_PROBABILITIES).at;
    double wins = 0;
    for (int64_t i = 0; i < 90; i++)
        for (int64_t j = 0; j < 90; j++)
            wins += table.y[j] != table.y[i] && p[3 * i + table.y[i]] > p[3 * j + table.y[i]];
    NEAR(metric_of(model, dataset, "auc"), wins / (3 * 30 * 60), 1e-14);
}

TEST(undefined_metrics_are_left_out_and_unknown_labels_are_wrong)
{
    const lc_model_t *model = threshold();
    assert_true(isnan(metric_of(model, read_path(file_of("1 1:1\n1 1:2\n"), ""), "auc")));
    const lc_dataset_t *stranger = read_path(file_of("1 1:1\n7 1:2\n"), "");
    NEAR(metric_of(model, stranger, "accuracy"), 0.5, 0);
    assert_true(isnan(metric_of(model, stranger, "log_loss")));
    lc_metrics_t *metrics = nullptr;
    FAILS(lc_evaluate(model, read_path(file_of("yes 1:1\n"), ""), 0, &metrics, &error),
          LC_ERROR_DATA, "no label matches");
}

TEST(each_class_has_its_figures_and_its_row_of_the_confusion_matrix)
{
    lc_metrics_t *metrics = nullptr;
    OK(lc_evaluate(threshold(), read_path(file_of("0 1:-1\n0 1:1\n0 1:2\n1 1:1\n7 1:2\n"), ""), 0,
                   &metrics, &error));
    assert_string_equal(lc_metrics_class_name(metrics, 2), "7");
    assert_null(lc_metrics_class_name(metrics, 3));
    const double counts[] = {1, 2, 0, 0, 1, 0, 0, 1, 0};
    for (int i = 0; i < 9; i++)
        NEAR(lc_metrics_confusion(metrics)[i], counts[i], 0);
    NEAR(lc_metrics_class_value(metrics, 1, "precision"), 0.25, 0);
    NEAR(lc_metrics_class_value(metrics, 0, "recall"), 1.0 / 3, 0);
    NEAR(lc_metrics_class_value(metrics, 0, "support"), 3, 0);
    assert_true(isnan(lc_metrics_class_value(metrics, 2, "precision")));
    NEAR(lc_metrics_value(metrics, "mcc"), (2 * 5 - 3 - 4) / sqrt((25 - 11) * (25 - 17)), 1e-15);
    lc_metrics_free(metrics);
}

RUN(CASE(two_class_metrics_match_a_worked_example),
    CASE(each_class_has_its_figures_and_its_row_of_the_confusion_matrix),
    CASE(multiclass_auc_is_the_mean_over_classes_of_counted_pairs),
    CASE(undefined_metrics_are_left_out_and_unknown_labels_are_wrong))
