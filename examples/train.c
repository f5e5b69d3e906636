/* Trains logistic regression on six rows and classifies a seventh.
 *
 *     cc train.c $(pkg-config --cflags --libs linclass) -o train
 */
#include <linclass.h>

#include <stdio.h>

int main(void)
{
    const double rows[6][2] = {{1, 1}, {2, 1}, {1, 2}, {5, 4}, {4, 6}, {6, 5}};
    const char *const labels[6] = {"small", "small", "small", "large", "large", "large"};
    const double new_row[2] = {5, 5};
    double probabilities[2];

    lc_dataset_t *data = NULL;
    lc_params_t *params = NULL;
    lc_model_t *model = NULL;
    lc_error_t *error = NULL;
    const int failed =
        lc_dataset_borrow_dense(rows, LC_F64, LC_ROW_MAJOR, 6, 2, 0, &data, &error) ||
        lc_dataset_set_string_labels(data, labels, 6, &error) ||
        lc_params_new("logistic", &params, &error) || lc_params_set(params, "C", "10", &error) ||
        lc_fit(data, params, &model, &error) ||
        lc_predict_dense(model, new_row, LC_F64, LC_ROW_MAJOR, 1, 2, 0, LC_OUTPUT_PROBABILITIES, 1,
                         probabilities, 2, &error);

    if (failed) {
        fprintf(stderr, "%s\n", lc_error_message(error));
    } else {
        const int32_t likelier = probabilities[1] > probabilities[0];
        printf("%s, with probability %.3f\n", lc_model_class_name(model, likelier),
               probabilities[likelier]);
    }
    lc_error_free(error);
    lc_model_free(model);
    lc_params_free(params);
    lc_dataset_free(data);
    return failed;
}
