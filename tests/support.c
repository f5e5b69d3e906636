#include "support.h"

#include <ftw.h>

lc_error_t *error;

#define CLASSIFIERS                                                                                \
    "logistic", "logistic solver=lbfgs scale=standard", "logistic solver=newton multiclass=ovr",   \
        "logistic multiclass=ovo scale=minmax", "logistic l1_ratio=0.3", "probit",                 \
        "linear-svm scale=maxabs", "svm", "svm kernel=linear multiclass=ovr scale=standard",       \
        "svm kernel=laplacian nu=0.2 scale=maxabs", "ridge", "ridge solver=cg scale=standard",     \
        "kernel-ridge fit_intercept=true", "kernel-ridge solver=cg kernel=poly coef0=1"

#define LEARNERS                                                                                   \
    CLASSIFIERS, "linear-svm loss=hinge", "linear-svm multiclass=joint solver=newton",             \
        "probit solver=sgd max_iter=3", "svm landmarks=40", "kernel-ridge landmarks=40",           \
        "perceptron max_iter=3 scale=standard",                                                    \
        "perceptron max_iter=3 variant=plain multiclass=ovr scale=minmax",                         \
        "perceptron max_iter=3 variant=voted multiclass=ovo", "perceptron max_iter=3 kernel=rbf",  \
        "perceptron max_iter=3 variant=voted kernel=laplacian",                                    \
        "lvq rule=lvq1 max_iter=2 init=random", "lvq rule=olvq1 max_iter=2",                       \
        "lvq rule=lvq2 max_iter=2 scale=minmax", "lvq rule=lvq3 max_iter=2", "lvq max_iter=5",     \
        "lvq rule=grlvq distance=cosine max_iter=5", "lvq rule=gmlvq max_iter=5",                  \
        "lvq rule=lgmlvq rank=1 max_iter=5 scale=standard"

const char *const classifiers[] = {CLASSIFIERS, nullptr};
const char *const learners[] = {LEARNERS, nullptr};
const char *const every_recipe[] = {LEARNERS,
                                    "svm probability=true",
                                    "linear-svm probability=true",
                                    "svr",
                                    "svr nu=0.4 kernel=linear",
                                    "svr landmarks=40",
                                    "one-class",
                                    "ridge task=regress alpha=auto",
                                    "kernel-ridge task=regress",
                                    "tagger max_iter=3",
                                    nullptr};

const char *const kernel_machines[] = {"svm",
                                       "svm nu=0.3",
                                       "svm probability=true",
                                       "svm landmarks=30",
                                       "svr",
                                       "svr nu=0.5",
                                       "svr landmarks=30",
                                       "one-class",
                                       "kernel-ridge",
                                       "kernel-ridge solver=cg",
                                       "kernel-ridge landmarks=30",
                                       "perceptron",
                                       "perceptron variant=voted max_iter=3",
                                       nullptr};

typedef enum handle_kind { MEMORY, DATASET, MODEL, PARAMS } handle_kind_t;

static struct kept {
    struct kept *older;
    handle_kind_t kind;
    void *handle;
} *newest;

static char folder[64];
static unsigned short generator[3];

static void *keep(handle_kind_t kind, void *handle)
{
    struct kept *kept = malloc(sizeof *kept);
    if (!kept || !handle)
        abort();
    *kept = (struct kept){newest, kind, handle};
    newest = kept;
    return handle;
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
    (void)info, (void)type, (void)walk;
    return remove(path);
}

int release_everything(void **state)
{
    (void)state;
    while (newest) {
        struct kept *kept = newest;
        newest = kept->older;
        if (kept->kind == DATASET)
            lc_dataset_free(kept->handle);
        else if (kept->kind == MODEL)
            lc_model_free(kept->handle);
        else if (kept->kind == PARAMS)
            lc_params_free(kept->handle);
        else
            free(kept->handle);
        free(kept);
    }
    if (*folder)
        nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    *folder = '\0';
    seed(0);
    return 0;
}

void check_status(lc_status_t got, lc_status_t wanted, const char *words, const char *file,
                  int line)
{
    const bool right =
        got == wanted && lc_error_status(error) == got && strstr(lc_error_message(error), words);
    if (!right)
        print_error("wanted status %d with '%s', got %d: %s\n", wanted, words, got,
                    lc_error_message(error));
    lc_error_free(error);
    error = nullptr;
    if (!right)
        _fail(file, line);
}

void check_near(double a, double b, double tolerance, const char *file, int line)
{
    if (a == b || fabs(a - b) <= tolerance)
        return;
    print_error("%.17g is not within %g of %.17g\n", a, tolerance, b);
    _fail(file, line);
}

void *zeros(int64_t count, size_t size)
{
    return keep(MEMORY, calloc((size_t)(count > 0 ? count : 1), size));
}

lc_dataset_t *keep_dataset(lc_dataset_t *dataset)
{
    return keep(DATASET, dataset);
}

lc_model_t *keep_model(lc_model_t *model)
{
    return keep(MODEL, model);
}

const char *text(const char *format, ...)
{
    char *result = nullptr;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&result, format, arguments) >= 0);
    va_end(arguments);
    return keep(MEMORY, result);
}

const char *scratch_path(const char *name)
{
    if (!*folder) {
        snprintf(folder, sizeof folder, "scratch-XXXXXX");
        assert_non_null(mkdtemp(folder));
    }
    return text("%s/%s", folder, name);
}

FILE *create_file(const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file) {
        perror(path);
        abort();
    }
    return file;
}

const char *file_of_bytes(const void *bytes, size_t size)
{
    static int count;
    const char *path = scratch_path(text("file%d", count++));
    FILE *file = create_file(path);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
    return path;
}

const char *file_of(const char *contents)
{
    return file_of_bytes(contents, strlen(contents));
}

void seed(uint64_t value)
{
    for (int i = 0; i < 3; i++)
        generator[i] = (unsigned short)((value * 0x9e3779b97f4a7c15U) >> (16 * i + 8));
}

double uniform(void)
{
    return erand48(generator);
}

double normal(void)
{
    const double radius = sqrt(-2 * log1p(-uniform()));
    return radius * cos(2 * M_PI * uniform());
}

table_t blobs(int64_t rows, int64_t columns, int classes, double distance)
{
    table_t table = {rows, columns, zeros(rows * columns, sizeof(double)),
                     .y = zeros(rows, sizeof(int64_t))};
    double *centres = zeros(classes * columns, sizeof(double));
    for (int64_t i = 0; i < classes * columns; i++)
        centres[i] = distance * normal() / sqrt((double)columns);
    for (int64_t i = 0; i < rows; i++) {
        table.y[i] = i % classes;
        for (int64_t j = 0; j < columns; j++)
            table.x[i * columns + j] = centres[table.y[i] * columns + j] + normal();
    }
    return table;
}

table_t with_targets(table_t table, int32_t width)
{
    table.width = width;
    table.targets = zeros(table.rows * width, sizeof(double));
    for (int64_t i = 0; i < table.rows * width; i++) {
        const double *x = table.x + i / width * table.columns;
        table.targets[i] =
            3 + sin(x[0] + (double)(i % width)) + x[table.columns - 1] / 2 + 0.2 * normal();
    }
    return table;
}

table_t suited(table_t table, const char *recipe)
{
    if (strstr(recipe, "tagger"))
        table.in_sequences = true;
    if (!strstr(recipe, "svr") && !strstr(recipe, "task=regress"))
        return table;
    table.width = 1;
    table.targets = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = sqrt((double)table.y[i]);
    return table;
}

table_t weighted(table_t table)
{
    table.weights = zeros(table.rows, sizeof(double));
    for (int64_t i = 0; i < table.rows; i++)
        table.weights[i] = 0.25 + uniform();
    return table;
}

table_t thinned(table_t table, double kept)
{
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        table.x[i] = uniform() < kept ? table.x[i] : 0;
    return table;
}

table_t table_of(int64_t rows, int64_t columns, const double *x, const int64_t *y)
{
    table_t table = {rows, columns, zeros(rows * columns, sizeof *x), .y = zeros(rows, sizeof *y)};
    memcpy(table.x, x, (size_t)(rows * columns) * sizeof *x);
    if (y)
        memcpy(table.y, y, (size_t)rows * sizeof *y);
    return table;
}

table_t some_rows(table_t table, int64_t first, int64_t rows)
{
    return (table_t){rows, table.columns, table.x + first * table.columns, table.y + first,
                     .weights = table.weights ? table.weights + first : nullptr};
}

csr_t to_csr(table_t table)
{
    const int64_t size = table.rows * table.columns;
    csr_t csr = {zeros(size, sizeof(double)), zeros(size, sizeof(int32_t)),
                 zeros(table.rows + 1, sizeof(int32_t))};
    int32_t count = 0;
    for (int64_t i = 0; i < size; i++) {
        if (table.x[i] != 0) {
            csr.values[count] = table.x[i];
            csr.indices[count++] = (int32_t)(i % table.columns);
        }
        csr.starts[i / table.columns + 1] = count;
    }
    return csr;
}

/* A sequence ends after five rows, or where the weight changes. */
static void cut_into_sequences(lc_dataset_t *dataset, table_t table)
{
    int64_t *lengths = zeros(table.rows, sizeof *lengths), count = 0;
    for (int64_t i = 0; i < table.rows; i++) {
        count += i % 5 == 0 || (table.weights && table.weights[i] != table.weights[i - 1]);
        lengths[count - 1]++;
    }
    OK(lc_dataset_set_sequences(dataset, lengths, count, &error));
}

lc_dataset_t *labelled(lc_dataset_t *dataset, table_t table)
{
    keep_dataset(dataset);
    if (table.targets)
        OK(lc_dataset_set_targets(dataset, table.targets, table.rows, table.width, &error));
    else
        OK(lc_dataset_set_integer_labels(dataset, table.y, table.rows, &error));
    if (table.weights)
        OK(lc_dataset_set_weights(dataset, table.weights, table.rows, &error));
    if (table.in_sequences)
        cut_into_sequences(dataset, table);
    return dataset;
}

lc_dataset_t *dense(table_t table)
{
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_copy_dense(table.x, LC_F64, LC_ROW_MAJOR, table.rows, table.columns, 0, &dataset,
                             &error));
    return labelled(dataset, table);
}

lc_dataset_t *narrow(table_t table)
{
    float *values = zeros(table.rows * table.columns, sizeof *values);
    for (int64_t i = 0; i < table.rows * table.columns; i++)
        values[i] = (float)table.x[i];
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_borrow_dense(values, LC_F32, LC_ROW_MAJOR, table.rows, table.columns, 0, &dataset,
                               &error));
    return labelled(dataset, table);
}

lc_dataset_t *sparse(table_t table)
{
    const csr_t csr = to_csr(table);
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_borrow_csr(csr.values, LC_F64, csr.indices, csr.starts, LC_I32, table.rows,
                             table.columns, &dataset, &error));
    return labelled(dataset, table);
}

static lc_params_t *with_options(lc_params_t *params, const char *options)
{
    keep(PARAMS, params);
    char name[64], value[256];
    for (int used = 0; sscanf(options, " %63[^=]=%255s%n", name, value, &used) == 2;
         options += used)
        OK(lc_params_set(params, name, value, &error));
    assert_int_equal(strspn(options, " "), strlen(options));
    return params;
}

lc_dataset_t *read_path(const char *path, const char *options)
{
    lc_params_t *params = nullptr;
    lc_dataset_t *dataset = nullptr;
    OK(lc_params_new_reader(&params, &error));
    OK(lc_dataset_read(path, with_options(params, options), &dataset, &error));
    return keep_dataset(dataset);
}

lc_params_t *params_of(const char *recipe)
{
    const int length = (int)strcspn(recipe, " ");
    lc_params_t *params = nullptr;
    OK(lc_params_new(text("%.*s", length, recipe), &params, &error));
    return with_options(params, recipe + length);
}

lc_status_t try_fit(const lc_dataset_t *dataset, const char *recipe)
{
    lc_model_t *model = nullptr;
    const lc_status_t status = lc_fit(dataset, params_of(recipe), &model, &error);
    assert_true((status == LC_OK) == (model != nullptr));
    lc_model_free(model);
    return status;
}

lc_model_t *fit_with(const lc_dataset_t *dataset, const lc_params_t *params)
{
    lc_model_t *model = nullptr;
    OK(lc_fit(dataset, params, &model, &error));
    return keep_model(model);
}

lc_model_t *fit(const lc_dataset_t *dataset, const char *recipe)
{
    return fit_with(dataset, params_of(recipe));
}

lc_model_t *converge(const lc_dataset_t *dataset, const char *recipe)
{
    lc_model_t *model = fit(dataset, recipe);
    if (strcmp(lc_model_stop_reason(model), "converged") != 0)
        fail_msg("%s ended with %s, gap %g", recipe, lc_model_stop_reason(model),
                 lc_model_gap(model));
    return model;
}

array_t output_of(const lc_model_t *model, const lc_dataset_t *dataset, lc_output_t output)
{
    array_t array = {lc_dataset_rows(dataset), lc_model_output_width(model, output), nullptr};
    array.at = zeros(array.rows * array.columns, sizeof(double));
    OK(lc_predict(model, dataset, output, 0, array.at, array.rows * array.columns, &error));
    return array;
}

array_t scores_of(const lc_model_t *model, const lc_dataset_t *dataset)
{
    return output_of(model, dataset, LC_OUTPUT_SCORES);
}

array_t array_of(const lc_model_t *model, const char *name)
{
    array_t array = {0};
    OK(lc_model_array_shape(model, name, &array.rows, &array.columns, &error));
    array.at = zeros(array.rows * array.columns, sizeof(double));
    OK(lc_model_array(model, name, array.at, array.rows * array.columns, &error));
    return array;
}

double largest_difference(array_t a, array_t b)
{
    assert_int_equal(a.rows, b.rows);
    assert_int_equal(a.columns, b.columns);
    double largest = 0;
    for (int64_t i = 0; i < a.rows * a.columns; i++) {
        assert_false(isnan(a.at[i]) || isnan(b.at[i]));
        largest = fmax(largest, a.at[i] == b.at[i] ? 0 : fabs(a.at[i] - b.at[i]));
    }
    return largest;
}

double metric_of(const lc_model_t *model, const lc_dataset_t *dataset, const char *name)
{
    lc_metrics_t *metrics = nullptr;
    OK(lc_evaluate(model, dataset, 0, &metrics, &error));
    const double value = lc_metrics_value(metrics, name);
    lc_metrics_free(metrics);
    return value;
}

unsigned char *bytes_of(const lc_model_t *model)
{
    unsigned char *bytes = zeros(lc_model_byte_count(model), 1);
    OK(lc_model_to_bytes(model, bytes, lc_model_byte_count(model), &error));
    return bytes;
}

lc_model_t *reloaded(const lc_model_t *model)
{
    lc_model_t *loaded = nullptr;
    OK(lc_model_from_bytes(bytes_of(model), lc_model_byte_count(model), &loaded, &error));
    return keep_model(loaded);
}

bool same_bytes(const lc_model_t *a, const lc_model_t *b)
{
    return lc_model_byte_count(a) == lc_model_byte_count(b) &&
           memcmp(bytes_of(a), bytes_of(b), (size_t)lc_model_byte_count(a)) == 0;
}
