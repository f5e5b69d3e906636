/* Bad arguments, options and data get an error that says what and where. */
#include "support.h"

static lc_status_t try_dense(const double *x, lc_order_t order, int64_t rows, int64_t columns,
                             int64_t stride)
{
    lc_dataset_t *dataset = nullptr;
    const lc_status_t status =
        lc_dataset_borrow_dense(x, LC_F64, order, rows, columns, stride, &dataset, &error);
    lc_dataset_free(dataset);
    return status;
}

static lc_status_t try_csr(const double *values, const int32_t *indices, const int32_t *starts)
{
    lc_dataset_t *dataset = nullptr;
    const lc_status_t status =
        lc_dataset_borrow_csr(values, LC_F64, indices, starts, LC_I32, 2, 4, &dataset, &error);
    lc_dataset_free(dataset);
    return status;
}

TEST(bad_matrices_are_refused)
{
    const double x[] = {1, 2, 3, 4, 5, NAN}, good[] = {1, 2, 3};
    FAILS(try_dense(x, LC_ROW_MAJOR, 2, 3, 0), LC_ERROR_DATA, "row 1, column 2 is NaN");
    FAILS(try_dense(x, LC_COLUMN_MAJOR, 3, 2, 0), LC_ERROR_DATA, "row 2, column 1 is NaN");
    FAILS(try_dense(x, LC_ROW_MAJOR, 2, 3, 2), LC_ERROR_ARGUMENT, "stride of 2");
    FAILS(try_dense(x, LC_ROW_MAJOR, 2, 3, INT64_MAX), LC_ERROR_ARGUMENT, "stride");
    FAILS(try_dense(x, LC_ROW_MAJOR, -1, 3, 0), LC_ERROR_ARGUMENT, "-1 rows");
    FAILS(try_dense(x, LC_ROW_MAJOR, 1, 1L << 31, 0), LC_ERROR_ARGUMENT, "2147483648 columns");
    FAILS(try_dense(x, 0, 1, 1, 0), LC_ERROR_ARGUMENT, "order");
    FAILS(try_dense(nullptr, LC_ROW_MAJOR, 1, 1, 0), LC_ERROR_ARGUMENT, "NULL");
    const int32_t starts[] = {0, 1, 3};
    FAILS(try_csr((double[]){1, 2, INFINITY}, (int32_t[]){0, 1, 3}, starts), LC_ERROR_DATA,
          "row 1, column 3 is infinite");
    FAILS(try_csr(good, (int32_t[]){0, 1, 4}, starts), LC_ERROR_DATA, "row 1 has the index 4");
    FAILS(try_csr(good, (int32_t[]){-1, 1, 2}, starts), LC_ERROR_DATA, "row 0 has the index -1");
    FAILS(try_csr(good, (int32_t[]){0, 2, 2}, starts), LC_ERROR_DATA, "index 2 twice");
    FAILS(try_csr(good, (int32_t[]){0, 1, 2}, (int32_t[]){0, 4, 3}), LC_ERROR_DATA,
          "row 1 runs from entry 4");
}

TEST(a_refused_setter_leaves_the_dataset_as_it_was)
{
    lc_dataset_t *dataset = dense(blobs(4, 2, 2, 1));
    const lc_model_t *before = fit(dataset, "logistic");
    FAILS(lc_dataset_set_integer_labels(dataset, (int64_t[]){1, 2, 3}, 3, &error),
          LC_ERROR_ARGUMENT, "3 labels for 4 rows");
    FAILS(
        lc_dataset_set_string_labels(dataset, (const char *[]){"a", "b", nullptr, "c"}, 4, &error),
        LC_ERROR_ARGUMENT, "row 2");
    FAILS(lc_dataset_set_weights(dataset, (double[]){5, -1, 1, 1}, 4, &error), LC_ERROR_DATA,
          "weight of row 1");
    FAILS(lc_dataset_set_weights(dataset, (double[]){5, 1, 1, NAN}, 4, &error), LC_ERROR_DATA,
          "weight of row 3");
    assert_true(same_bytes(before, fit(dataset, "logistic")));
}

TEST(data_that_cannot_be_fitted_is_refused)
{
    table_t weightless = blobs(6, 2, 2, 1), unique = blobs(47000, 1, 47000, 1);
    weightless.weights = zeros(6, sizeof(double));
    for (const char *const *recipe = learners; *recipe; recipe++) {
        FAILS(try_fit(dense(blobs(0, 2, 2, 1)), *recipe), LC_ERROR_DATA, "no rows");
        FAILS(try_fit(dense(blobs(4, 0, 2, 1)), *recipe), LC_ERROR_DATA, "no columns");
        FAILS(try_fit(dense(blobs(5, 2, 1, 1)), *recipe), LC_ERROR_DATA, "only one class, '0'");
        FAILS(try_fit(dense(weightless), *recipe), LC_ERROR_DATA, "weight zero");
        if (strstr(*recipe, "ridge"))
            continue; /* it can take these for targets */
        FAILS(try_fit(dense(unique), *recipe), LC_ERROR_DATA, "regression");
        FAILS(try_fit(read_path(file_of("0.5 1:1\n2 1:2\n"), ""), *recipe), LC_ERROR_DATA,
              "regression");
        FAILS(try_fit(read_path(file_of("1:1\n1:2\n"), ""), *recipe), LC_ERROR_DATA, "no labels");
    }
}

TEST(wrong_options_name_what_would_be_right)
{
    lc_params_t *params = params_of("logistic C=3"), *none = params;
    FAILS(lc_params_new("logistc", &none, &error), LC_ERROR_OPTION, "the nearest is 'logistic'");
    assert_null(none);
    FAILS(lc_params_set(params, "max_iters", "5", &error), LC_ERROR_OPTION,
          "the nearest is 'max_iter'");
    FAILS(lc_params_set(params, "c", "5", &error), LC_ERROR_OPTION, "the nearest is 'C'");
    FAILS(lc_params_set(params, "index_base", "1", &error), LC_ERROR_OPTION,
          "logistic has no option 'index_base'");
    FAILS(lc_params_set(params, "solver", "new", &error), LC_ERROR_OPTION, "auto|newton|lbfgs");
    FAILS(lc_params_set(params, "max_iter", "1.5", &error), LC_ERROR_OPTION,
          "auto or an integer in [1, 1e15]");
    const char *const not_c[] = {"0", "-1", "nan", "", " 1", "1,5", "1x"};
    for (int i = 0; i < COUNT(not_c); i++)
        FAILS(lc_params_set(params, "C", not_c[i], &error), LC_ERROR_OPTION,
              "C must be a number in");
    assert_string_equal(lc_params_describe(params, "C", LC_FIELD_VALUE), "3");
    FAILS(try_fit(dense(blobs(4, 2, 2, 1)), "logistic penalty=l2 l1_ratio=0.5"), LC_ERROR_OPTION,
          "contradicts");
    FAILS(try_fit(dense(blobs(4, 2, 2, 1)), "logistic learning_rate=0.1"), LC_ERROR_OPTION,
          "only with solver=gd");
    FAILS(try_fit(dense(blobs(4, 2, 2, 1)), "logistic solver=gd batch_size=2"), LC_ERROR_OPTION,
          "only with solver=sgd");
}

TEST(every_option_takes_its_own_default)
{
    for (int32_t kind = 0; lc_kind_name(kind); kind++) {
        lc_params_t *params = params_of(lc_kind_name(kind));
        for (int32_t i = 0; lc_params_name(params, i); i++) {
            const char *name = lc_params_name(params, i);
            OK(lc_params_set(params, name, lc_params_describe(params, name, LC_FIELD_DEFAULT),
                             &error));
            assert_true(strlen(lc_params_describe(params, name, LC_FIELD_HELP)) > 0);
        }
        OK(lc_params_set_number(params, "time_limit", 1.0 / 3, &error));
        NEAR(strtod(lc_params_describe(params, "time_limit", LC_FIELD_VALUE), nullptr), 1.0 / 3, 0);
    }
}

static int32_t refuse_to_go_on(void *user, double fraction, int64_t iteration, double objective,
                               double gap)
{
    (void)user, (void)fraction, (void)iteration, (void)objective, (void)gap;
    return 1;
}

TEST(a_copy_of_options_has_their_values_but_not_their_callbacks)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 3, 3));
    lc_params_t *original = params_of("logistic C=2 scale=maxabs"), *copy = nullptr;
    lc_params_set_progress(original, refuse_to_go_on, nullptr);
    OK(lc_params_new_copy(original, &copy, &error));
    OK(lc_params_set(original, "C", "3", &error));
    assert_true(same_bytes(fit_with(dataset, copy), fit(dataset, "logistic C=2 scale=maxabs")));
    lc_params_free(copy);
}

TEST(a_copy_of_a_models_reading_options_encodes_a_table_as_the_model_does)
{
    const lc_model_t *model = fit(read_path(file_of("k,y\na,0\nb,1\nc,1\na,0\n"), ""), "logistic");
    lc_params_t *original = nullptr, *copy = nullptr;
    lc_dataset_t *rows = nullptr;
    OK(lc_params_new_reader_for(model, &original, &error));
    OK(lc_params_new_copy(original, &copy, &error));
    lc_params_free(original);
    OK(lc_dataset_read(file_of("k,y\nb,1\n"), copy, &rows, &error));
    lc_params_free(copy);
    assert_int_equal(lc_dataset_columns(keep_dataset(rows)), 3);
}

TEST(bad_requests_for_predictions_are_refused)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 3, 3));
    const lc_model_t *model = fit(dataset, "logistic multiclass=ovo");
    double out[90];
    FAILS(lc_predict(model, dense(blobs(2, 3, 1, 1)), LC_OUTPUT_SCORES, 0, out, 90, &error),
          LC_ERROR_DATA, "3 columns, but the model was trained on 2");
    FAILS(lc_predict(model, dataset, LC_OUTPUT_SCORES, 0, out, 89, &error), LC_ERROR_ARGUMENT,
          "needs 30 x 3");
    FAILS(lc_predict(model, dataset, LC_OUTPUT_PROBABILITIES, 0, out, 90, &error),
          LC_ERROR_ARGUMENT, "probability=true");
    FAILS(lc_predict(model, dataset, 99, 0, out, 90, &error), LC_ERROR_ARGUMENT,
          "99 is not an output");
    FAILS(lc_predict(nullptr, dataset, LC_OUTPUT_SCORES, 0, out, 90, &error), LC_ERROR_ARGUMENT,
          "`model` is NULL");
    FAILS(lc_predict_dense(model, (double[]){1, NAN}, LC_F64, LC_ROW_MAJOR, 1, 2, 0,
                           LC_OUTPUT_SCORES, 0, out, 3, &error),
          LC_ERROR_DATA, "column 1 is NaN");
    FAILS(
        lc_predict(model,
                   dense(table_of(2, 2, (double[]){DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX}, nullptr)),
                   LC_OUTPUT_SCORES, 0, out, 6, &error),
        LC_ERROR_RANGE, "overflowed");
    FAILS(lc_model_array(model, "weight", out, 90, &error), LC_ERROR_ARGUMENT,
          "the nearest is 'weights'");
    FAILS(lc_model_array(model, "weights", out, 5, &error), LC_ERROR_ARGUMENT, "needs 3 x 2");
    OK(lc_predict(model, dense(blobs(0, 2, 1, 1)), LC_OUTPUT_SCORES, 0, nullptr, 0, &error));
    assert_int_equal(lc_predict(model, nullptr, LC_OUTPUT_SCORES, 0, out, 90, nullptr),
                     LC_ERROR_ARGUMENT);
}

RUN(CASE(bad_matrices_are_refused), CASE(a_refused_setter_leaves_the_dataset_as_it_was),
    CASE(data_that_cannot_be_fitted_is_refused), CASE(wrong_options_name_what_would_be_right),
    CASE(every_option_takes_its_own_default),
    CASE(a_copy_of_options_has_their_values_but_not_their_callbacks),
    CASE(a_copy_of_a_models_reading_options_encodes_a_table_as_the_model_does),
    CASE(bad_requests_for_predictions_are_refused))
