/* Small data sets and short ways to call the library. Everything that these functions return is
 * freed when the test ends, and any failure fails the test. */
#pragma once

#include <linclass.h>

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, release_everything)
#define RUN(...)                                                                                   \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, nullptr, nullptr);                                    \
    }

/* Calls under OK and FAILS pass &error. */
extern lc_error_t *error;
#define OK(call) check_status(call, LC_OK, "", __FILE__, __LINE__)
#define FAILS(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define NEAR(a, b, tolerance) check_near(a, b, tolerance, __FILE__, __LINE__)

void check_status(lc_status_t got, lc_status_t wanted, const char *words, const char *file,
                  int line);
void check_near(double a, double b, double tolerance, const char *file, int line);

int release_everything(void **state);
void *zeros(int64_t count, size_t size);
lc_dataset_t *keep_dataset(lc_dataset_t *dataset);
lc_model_t *keep_model(lc_model_t *model);
const char *text(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A path in a folder of the test's own; and a file there with the given contents. */
const char *scratch_path(const char *name);

/* Opens `path` for writing, or aborts the test program. */
FILE *create_file(const char *path);
const char *file_of_bytes(const void *bytes, size_t size);
const char *file_of(const char *contents);

void seed(uint64_t value);
double uniform(void);
double normal(void);

typedef struct table {
    int64_t rows, columns;
    double *x;
    int64_t *y;
    double *weights; /* may be nullptr */
    double *targets; /* rows x width, used instead of `y` if set */
    int32_t width;
    bool in_sequences;
} table_t;

/* Row i is in class i % classes: unit noise about a centre that is `distance` from the origin. */
table_t blobs(int64_t rows, int64_t columns, int classes, double distance);

/* Gives a table `width` targets: smooth functions of its rows, with some noise. */
table_t with_targets(table_t table, int32_t width);

/* Gives a table what the recipe needs: targets that follow its classes, or sequences. */
table_t suited(table_t table, const char *recipe);

/* Gives a table row weights from 1/4 to 5/4. */
table_t weighted(table_t table);

/* Zeroes all but a share `kept` of the values. */
table_t thinned(table_t table, double kept);
table_t table_of(int64_t rows, int64_t columns, const double *x, const int64_t *y);

/* Some of a table's rows, with their labels and weights, and not a copy. */
table_t some_rows(table_t table, int64_t first, int64_t rows);

typedef struct csr {
    double *values;
    int32_t *indices, *starts;
} csr_t;

csr_t to_csr(table_t table);
lc_dataset_t *labelled(lc_dataset_t *dataset, table_t table);
lc_dataset_t *dense(table_t table);
lc_dataset_t *narrow(table_t table);
lc_dataset_t *sparse(table_t table);
lc_dataset_t *read_path(const char *path, const char *options);

/* A recipe is a kind and its options: "logistic C=10 solver=newton". */
lc_params_t *params_of(const char *recipe);
lc_status_t try_fit(const lc_dataset_t *dataset, const char *recipe);
lc_model_t *fit_with(const lc_dataset_t *dataset, const lc_params_t *params);
lc_model_t *fit(const lc_dataset_t *dataset, const char *recipe);

/* Fits, and requires that the fit converged. */
lc_model_t *converge(const lc_dataset_t *dataset, const char *recipe);

/* One recipe for each route to a classifier that has a single optimum; those together with all
 * the other classifiers; and those with every other kind, for `suited` tables. Each ends with
 * nullptr.
 */
extern const char *const classifiers[], *const learners[], *const every_recipe[];

/* One for each route that takes a kernel, which they do not name. */
extern const char *const kernel_machines[];

typedef struct array {
    int64_t rows, columns;
    double *at;
} array_t;

array_t output_of(const lc_model_t *model, const lc_dataset_t *dataset, lc_output_t output);
array_t scores_of(const lc_model_t *model, const lc_dataset_t *dataset);
array_t array_of(const lc_model_t *model, const char *name);
double largest_difference(array_t a, array_t b);
double metric_of(const lc_model_t *model, const lc_dataset_t *dataset, const char *name);

unsigned char *bytes_of(const lc_model_t *model);
lc_model_t *reloaded(const lc_model_t *model);
bool same_bytes(const lc_model_t *a, const lc_model_t *b);
