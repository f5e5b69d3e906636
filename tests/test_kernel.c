/* The kernel layer and the expansion predictor, against kernels computed from their definitions. */
#include "naive_kernel.h"

static void check_predictions(naive_kernel_t kernel, table_t table, const lc_model_t *model,
                              table_t probe, double tolerance)
{
    const array_t intercepts = array_of(model, "intercepts");
    const array_t batches[] = {output_of(model, dense(probe), LC_OUTPUT_MARGINS),
                               output_of(model, sparse(probe), LC_OUTPUT_MARGINS)};
    for (int64_t k = 0; k < intercepts.columns; k++) {
        const double *coefficients = coefficients_of(model, k, table.rows);
        for (int64_t i = 0; i < probe.rows; i += 7) {
            const double *x = probe.x + i * probe.columns;
            const double wanted = expansion_at(kernel, table, coefficients, x) + intercepts.at[k];
            double one[8];
            OK(lc_predict_dense(model, x, LC_F64, LC_ROW_MAJOR, 1, probe.columns, 0,
                                LC_OUTPUT_MARGINS, 1, one, 8, &error));
            NEAR(one[k], wanted, tolerance);
            for (int b = 0; b < COUNT(batches); b++)
                NEAR(batches[b].at[i * intercepts.columns + k], wanted, tolerance);
        }
    }
}

TEST(every_kernel_predicts_its_definition_by_every_route)
{
    for (int k = 0; k < KERNEL_COUNT; k++)
        for (int thin = 0; thin < 2; thin++) {
            const table_t table = thinned(blobs(700, 37, 3, 2), thin ? 0.1 : 1),
                          probe = thinned(blobs(300, 37, 3, 2), 0.3);
            const lc_dataset_t *dataset = thin ? sparse(table) : dense(table);
            const char *recipe = text("svm %s", kernel_options(kernels[k]));
            check_predictions(kernels[k], table,
                              converge(dataset, text("%s precision=f64", recipe)), probe, 1e-11);
            check_predictions(kernels[k], table,
                              converge(dataset, text("%s precision=f32", recipe)), probe, 5e-5);
        }
}

TEST(gamma_scale_is_the_inverse_of_columns_times_the_weighted_variance)
{
    table_t table = thinned(blobs(50, 12, 2, 5), 0.2);
    table.weights = zeros(50, sizeof(double));
    double total = 0, sum = 0, squares = 0;
    for (int64_t i = 0; i < 50L * 12; i++) {
        const double weight = table.weights[i / 12] = (double)(i / 12 % 4);
        total += weight;
        sum += weight * table.x[i];
        squares += weight * table.x[i] * table.x[i];
    }
    const double wanted = 1 / (12 * (squares / total - pow(sum / total, 2)));
    NEAR(array_of(fit(dense(table), "svm"), "gamma").at[0], wanted, 1e-13);
    NEAR(array_of(fit(sparse(table), "svm class_weight=0:5"), "gamma").at[0], wanted, 1e-13);
    NEAR(array_of(fit(dense(table), "svm scale=standard"), "gamma").at[0], 1.0 / 12, 1e-13);
    NEAR(array_of(fit(dense(table), "svm gamma=auto"), "gamma").at[0], 1.0 / 12, 0);
}

/* 513 points over a unit interval; every other one moves a further `gap` away. */
static array_t scores_at(double offset, double gap, const char *recipe)
{
    const table_t table = blobs(513, 1, 2, 0);
    for (int64_t i = 0; i < 513; i++) {
        table.x[i] = offset + (double)i / 512 + gap * (double)(i % 2);
        table.y[i] = i > 150 && i < 400;
    }
    return scores_of(converge(dense(table), text("%s gamma=0.5", recipe)), dense(table));
}

TEST(distances_do_not_cancel_far_from_the_origin)
{
    const char *const recipes[] = {"svm C=100", "svm C=100 kernel=laplacian",
                                   "kernel-ridge alpha=0.01"};
    for (int i = 0; i < COUNT(recipes); i++) {
        const array_t near = scores_at(0, 0, recipes[i]), apart = scores_at(0, 128, recipes[i]);
        NEAR(largest_difference(scores_at(500, 0, recipes[i]), near), 0, 5e-3);
        NEAR(largest_difference(scores_at(1e8, 0, recipes[i]), near), 0, 5e-3);
        NEAR(largest_difference(scores_at(0, 1e4, recipes[i]), apart), 0, 5e-3);
        NEAR(largest_difference(scores_at(0, 1e8, recipes[i]), apart), 0, 5e-3);
    }
}

TEST(a_row_too_large_for_single_precision_is_just_far_away)
{
    const lc_model_t *model = converge(dense(blobs(100, 2, 2, 2)), "svm precision=f32");
    const array_t scores =
        scores_of(model, dense(table_of(2, 2, (double[]){3e38, -3e38, 1e60, 1}, nullptr)));
    NEAR(scores.at[0], array_of(model, "intercepts").at[0], 1e-20);
    NEAR(scores.at[1], scores.at[0], 1e-20);
}

TEST(columns_that_training_never_saw_count_in_distances)
{
    const table_t table =
        table_of(2, 7, (double[]){1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2, 0, 0}, nullptr);
    const lc_dataset_t *train = read_path(file_of("0 1:1\n1 5:2\n"), "");
    for (int k = 0; k < KERNEL_COUNT; k++) {
        const lc_model_t *model = converge(train, text("svm %s", kernel_options(kernels[k])));
        const double *coefficients = coefficients_of(model, 0, 2),
                     b = array_of(model, "intercepts").at[0];
        const double wider =
            expansion_at(kernels[k], table, coefficients, (double[]){1, 0, 0, 0, 1, 0, -3}) + b;
        const double shorter =
            expansion_at(kernels[k], table, coefficients, (double[]){0, 0, 4, 0, 0, 0, 0}) + b;
        NEAR(scores_of(model, read_path(file_of("1 1:1 5:1 7:-3\n"), "")).at[0], wider, 1e-12);
        NEAR(scores_of(model, read_path(file_of("1 3:4\n1 1:1 5:1 7:-3\n"), "")).at[1], wider,
             1e-12);
        NEAR(scores_of(model, read_path(file_of("1 3:4\n"), "")).at[0], shorter, 1e-12);
    }
}

TEST(wide_text_stays_sparse)
{
    const char *lines = "";
    for (int i = 0; i < 400; i++)
        lines = text("%s%d %d:1 %d:0.5\n", lines, i % 2, 1 + i % 2, 50000 - 100 * i);
    const lc_dataset_t *dataset = read_path(file_of(lines), "");
    const lc_model_t *model = converge(dataset, "svm gamma=0.5 scale=maxabs memory_mb=8");
    NEAR(metric_of(model, dataset, "accuracy"), 1, 0);
    assert_true(lc_model_byte_count(model) < 2000000);
}

static int32_t gaussian(void *user, const double *a, int64_t a_rows, const double *b,
                        int64_t b_rows, int64_t columns, double *out)
{
    for (int64_t i = 0; i < a_rows; i++)
        for (int64_t j = 0; j < b_rows; j++)
            out[i * b_rows + j] =
                user ? *(const double *)user
                     : kernel_value(kernels[0], a + i * columns, b + j * columns, columns);
    return user && *(const double *)user == 0;
}

static lc_params_t *with_callback(const char *kind, const double *constant)
{
    lc_params_t *params = params_of(text("%s kernel=callback", kind));
    lc_params_set_kernel(params, gaussian, (void *)constant);
    return params;
}

TEST(precomputed_and_callback_kernels_equal_the_built_in_one)
{
    const char *const kinds[] = {"svm tol=1e-9", "one-class tol=1e-9", "kernel-ridge",
                                 "kernel-ridge solver=cg tol=1e-20"};
    table_t table = blobs(600, 5, 3, 2);
    const table_t probe = blobs(70, 5, 1, 0);
    table.weights = zeros(600, sizeof(double));
    for (int i = 0; i < 600; i++)
        table.weights[i] = i % 5 > 0;
    const table_t gram = gram_of(kernels[0], table, table);
    const lc_dataset_t *rows = dense(probe), *values = dense(gram_of(kernels[0], probe, table));
    for (int i = 0; i < COUNT(kinds); i++) {
        const array_t wanted = output_of(converge(dense(table), text("%s gamma=0.15", kinds[i])),
                                         rows, LC_OUTPUT_MARGINS);
        const lc_model_t *looked_up =
            converge(i % 2 ? sparse(gram) : dense(gram), text("%s kernel=precomputed", kinds[i]));
        NEAR(largest_difference(output_of(looked_up, values, LC_OUTPUT_MARGINS), wanted), 0, 1e-6);

        const lc_model_t *called = fit_with(sparse(table), with_callback(kinds[i], nullptr));
        NEAR(largest_difference(output_of(called, rows, LC_OUTPUT_MARGINS), wanted), 0, 1e-6);
        lc_model_t *loaded = nullptr;
        double out[3];
        OK(lc_model_from_bytes(bytes_of(called), lc_model_byte_count(called), &loaded, &error));
        keep_model(loaded);
        FAILS(lc_predict_dense(loaded, probe.x, LC_F64, LC_ROW_MAJOR, 1, 5, 0, LC_OUTPUT_MARGINS, 1,
                               out, 3, &error),
              LC_ERROR_ARGUMENT, "set it again");
        OK(lc_model_set_kernel(loaded, gaussian, nullptr, &error));
        OK(lc_predict_dense(loaded, probe.x, LC_F64, LC_ROW_MAJOR, 1, 5, 0, LC_OUTPUT_MARGINS, 1,
                            out, 3, &error));
        NEAR(out[0], wanted.at[0], 1e-6);
    }
}

TEST(bad_kernels_are_refused)
{
    const char *const kinds[] = {"svm", "svr", "one-class", "kernel-ridge",
                                 "kernel-ridge solver=cg"};
    const lc_dataset_t *oblong = dense(blobs(9, 4, 2, 1)), *square = dense(blobs(9, 9, 2, 1));
    for (int i = 0; i < COUNT(kinds); i++) {
        FAILS(try_fit(oblong, text("%s kernel=precomputed", kinds[i])), LC_ERROR_DATA,
              "must be square, not 9 x 4");
        FAILS(try_fit(square, text("%s kernel=precomputed", kinds[i])), LC_ERROR_DATA,
              "not symmetric");
        FAILS(try_fit(oblong, text("%s kernel=poly degree=100 gamma=1e6", kinds[i])),
              LC_ERROR_RANGE, "the kernel overflows");
        FAILS(try_fit(oblong, text("%s degree=2", kinds[i])), LC_ERROR_OPTION,
              "degree applies only with kernel=poly");
        FAILS(try_fit(oblong, text("%s kernel=callback", kinds[i])), LC_ERROR_OPTION,
              "kernel function");
        lc_model_t *model = nullptr;
        FAILS(lc_fit(oblong, with_callback(kinds[i], &(double){0}), &model, &error),
              LC_ERROR_CALLBACK, "callback failed");
        FAILS(lc_fit(oblong, with_callback(kinds[i], &(double){NAN}), &model, &error),
              LC_ERROR_RANGE, "not finite");
    }
    double out = 0;
    FAILS(lc_predict_dense(fit(oblong, "svm"), (double[]){0, 0, INFINITY, 0}, LC_F64, LC_ROW_MAJOR,
                           1, 4, 0, LC_OUTPUT_SCORES, 1, &out, 1, &error),
          LC_ERROR_DATA, "column 2 is infinite");
}

RUN(CASE(every_kernel_predicts_its_definition_by_every_route),
    CASE(gamma_scale_is_the_inverse_of_columns_times_the_weighted_variance),
    CASE(distances_do_not_cancel_far_from_the_origin),
    CASE(a_row_too_large_for_single_precision_is_just_far_away),
    CASE(columns_that_training_never_saw_count_in_distances), CASE(wide_text_stays_sparse),
    CASE(precomputed_and_callback_kernels_equal_the_built_in_one), CASE(bad_kernels_are_refused))
