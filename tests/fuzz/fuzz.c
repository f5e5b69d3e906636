#include "fuzz.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

/* Larger inputs are only read, so that a run stays quick. */
enum { ROWS = 3, MOST_COLUMNS = 256, MOST_ROWS = 64, MOST_VALUES = 1 << 14 };

static double values[MOST_VALUES];

void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: required %s\n", file, line, condition);
    abort();
}

const char *file_of(const void *bytes, size_t size)
{
    static struct file {
        int descriptor;
        char path[32];
    } files[2];
    static unsigned calls;
    struct file *file = &files[calls++ % 2];
    if (!*file->path) {
        file->descriptor = memfd_create("input", 0);
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
    }
    REQUIRE(ftruncate(file->descriptor, 0) == 0);
    REQUIRE(pwrite(file->descriptor, bytes, size, 0) == (ssize_t)size);
    return file->path;
}

lc_params_t *reader_of(const lc_model_t *model, const char *settings)
{
    lc_params_t *params = nullptr;
    REQUIRE((model ? lc_params_new_reader_for(model, &params, nullptr)
                   : lc_params_new_reader(&params, nullptr)) == LC_OK);
    char name[64], value[64];
    for (int used = 0; sscanf(settings, " %63[^=]=%63s%n", name, value, &used) == 2;
         settings += used)
        REQUIRE(lc_params_set(params, name, value, nullptr) == LC_OK);
    return params;
}

/* Reads all of a string, so that the sanitizer sees one that has no end. */
static bool look_at(const char *text)
{
    return text && strlen(text) < SIZE_MAX / 2;
}

static void predict(const lc_model_t *model, const lc_dataset_t *dataset)
{
    const int64_t rows = lc_dataset_rows(dataset);
    for (lc_output_t output = LC_OUTPUT_PREDICTION; output <= LC_OUTPUT_PROJECTION; output++) {
        const int64_t count = rows * lc_model_output_width(model, output);
        if (count == 0 || count > MOST_VALUES)
            continue;
        double *out = calloc((size_t)count, sizeof *out);
        const int32_t classes = lc_model_class_count(model);
        if (lc_predict(model, dataset, output, 1, out, count, nullptr) == LC_OK)
            for (int64_t i = 0; i < count; i++) {
                REQUIRE(!isnan(out[i]));
                if (output == LC_OUTPUT_PREDICTION && classes > 0)
                    REQUIRE(out[i] >= 0 && out[i] < classes);
                if (output == LC_OUTPUT_PROBABILITIES)
                    REQUIRE(out[i] >= 0 && out[i] <= 1);
            }
        free(out);
    }
    int32_t labels[2 * MOST_ROWS];
    lc_tag(model, dataset, nullptr, 2, 1, labels, nullptr, COUNT(labels), nullptr);
    lc_metrics_t *metrics = nullptr;
    lc_evaluate(model, dataset, 1, &metrics, nullptr);
    lc_metrics_free(metrics);
}

/* One short pass, whatever the options say. */
static lc_params_t *hurried(const char *kind, const lc_params_t *like)
{
    lc_params_t *params = nullptr;
    REQUIRE(lc_params_new(kind, &params, nullptr) == LC_OK);
    const char *name = nullptr;
    for (int32_t i = 0; like && (name = lc_params_name(like, i)); i++)
        REQUIRE(lc_params_set(params, name, lc_params_describe(like, name, LC_FIELD_VALUE),
                              nullptr) == LC_OK);
    const char *const limits[][2] = {{"max_iter", "1"}, {"threads", "1"}, {"memory_mb", "64"}};
    for (int i = 0; i < COUNT(limits); i++)
        lc_params_set(params, limits[i][0], limits[i][1], nullptr);
    return params;
}

static void train_on(const lc_model_t *model, const lc_dataset_t *dataset)
{
    lc_params_t *params = hurried(lc_model_kind(model), lc_model_params(model));
    lc_model_t *next = nullptr;
    if (lc_fit_continue(model, dataset, params, &next, nullptr) != LC_OK) {
        lc_params_borrow_warm_start(params, model);
        lc_fit(dataset, params, &next, nullptr);
    }
    if (next)
        predict(next, dataset);
    lc_model_free(next);
    lc_params_free(params);
}

/* Gives the rows the model's own classes in turn, and uses and frees them. */
static void use_rows(const lc_model_t *model, lc_dataset_t *dataset)
{
    const int32_t classes = lc_model_class_count(model);
    const int64_t *integers = lc_model_class_integers(model);
    const char *names[ROWS];
    int64_t labels[ROWS];
    for (int32_t i = 0; classes > 0 && i < ROWS; i++) {
        names[i] = lc_model_class_name(model, i % classes);
        labels[i] = integers ? integers[i % classes] : 0;
    }
    if (classes == 0)
        lc_dataset_set_targets(dataset, (double[ROWS]){1, 2}, ROWS, 1, nullptr);
    else if (integers)
        lc_dataset_set_integer_labels(dataset, labels, ROWS, nullptr);
    else
        lc_dataset_set_string_labels(dataset, names, ROWS, nullptr);
    if (strcmp(lc_model_kind(model), "tagger") == 0)
        lc_dataset_set_sequences(dataset, (int64_t[]){ROWS}, 1, nullptr);
    predict(model, dataset);
    train_on(model, dataset);
    lc_dataset_free(dataset);
}

static void use_on_made_rows(const lc_model_t *model)
{
    const int64_t columns = lc_model_columns(model);
    if (columns > MOST_COLUMNS)
        return;
    for (int64_t i = 0; i < ROWS * columns; i++)
        values[i] = (double)(i % 5) - 1.5;
    lc_dataset_t *dataset = nullptr;
    REQUIRE(lc_dataset_copy_dense(values, LC_F64, LC_ROW_MAJOR, ROWS, columns, 0, &dataset,
                                  nullptr) == LC_OK);
    use_rows(model, dataset);
    const int64_t indices[] = {0, columns - 1}, starts[ROWS + 1] = {0, 1, 1, 2};
    REQUIRE(lc_dataset_copy_csr((float[]){1, -2}, LC_F32, indices, starts, LC_I64, ROWS, columns,
                                &dataset, nullptr) == LC_OK);
    use_rows(model, dataset);
}

/* Returns the rows of all batches, or -1 after an error. */
static int64_t read_in_batches(const char *path, const lc_params_t *params)
{
    lc_reader_t *reader = nullptr;
    lc_status_t status = lc_reader_open(path, params, &reader, nullptr);
    int64_t rows = 0;
    for (bool more = true; more && status == LC_OK;) {
        lc_dataset_t *batch = nullptr;
        status = lc_reader_next(reader, 1 + rows, 0, &batch, nullptr);
        more = batch != nullptr;
        rows += more ? lc_dataset_rows(batch) : 0;
        lc_dataset_free(batch);
    }
    lc_reader_free(reader);
    return status == LC_OK ? rows : -1;
}

static void use_on_file(const lc_model_t *model, const char *path, const char *settings)
{
    lc_params_t *reader = reader_of(model, settings);
    lc_dataset_t *dataset = nullptr;
    const int64_t batched = read_in_batches(path, reader);
    if (lc_dataset_read(path, reader, &dataset, nullptr) == LC_OK) {
        REQUIRE(batched == -1 || batched == lc_dataset_rows(dataset));
        predict(model, dataset);
    }
    lc_dataset_free(dataset);
    lc_params_free(reader);
}

static void look_at_model(const lc_model_t *model)
{
    for (int32_t i = 0; lc_model_array_name(model, i); i++)
        lc_model_array(model, lc_model_array_name(model, i), values, MOST_VALUES, nullptr);
    for (int32_t k = 0; k < lc_model_class_count(model); k++)
        REQUIRE(lc_model_class_index(model, lc_model_class_name(model, k)) == k);
    for (int64_t j = 0; j < MOST_COLUMNS; j++)
        look_at(lc_model_column_name(model, j));
    for (int32_t j = 0; look_at(lc_model_table_column(model, j)); j++)
        REQUIRE(look_at(lc_model_table_role(model, j)));
    REQUIRE(look_at(lc_model_stop_reason(model)));
}

static void save_and_load(const lc_model_t *model)
{
    const int64_t count = lc_model_byte_count(model);
    char *first = malloc((size_t)count), *second = malloc((size_t)count);
    lc_model_t *loaded = nullptr;
    REQUIRE(lc_model_to_bytes(model, first, count, nullptr) == LC_OK);
    REQUIRE(lc_model_from_bytes(first, count, &loaded, nullptr) == LC_OK);
    REQUIRE(lc_model_to_bytes(loaded, second, count, nullptr) == LC_OK);
    REQUIRE(memcmp(first, second, (size_t)count) == 0);
    lc_model_free(loaded);
    free(second);
    free(first);
}

void use_model(const lc_model_t *model)
{
    if (!model)
        return;
    look_at_model(model);
    use_on_made_rows(model);
    const char *text = lc_model_table_column(model, 0)  ? "size,kind,y\n1,a,u\n,c,v\n"
                       : lc_model_column_name(model, 0) ? "a\tx\tB\nb\ty\tI\n"
                                                        : "1 1:1 2:-1\n2 0:1 300:2\n";
    if (lc_model_columns(model) <= MOST_COLUMNS) {
        use_on_file(model, file_of(text, strlen(text)), "");
        lc_model_export(model, "/dev/null", "libsvm", nullptr, nullptr);
        lc_model_export(model, "/dev/null", "liblinear", nullptr, nullptr);
    }
    save_and_load(model);
}

static void look_at_dataset(const lc_dataset_t *dataset)
{
    static int32_t indices[MOST_VALUES];
    static int64_t starts[MOST_VALUES + 1];
    const int64_t rows = lc_dataset_rows(dataset), columns = lc_dataset_columns(dataset);
    for (int32_t i = 0; look_at(lc_dataset_note(dataset, i));)
        i++;
    for (int64_t j = 0; j < MOST_COLUMNS; j++)
        look_at(lc_dataset_column_name(dataset, j));
    if (rows > MOST_VALUES)
        return;
    for (int64_t row = 0; row < rows; row++)
        look_at(lc_dataset_label(dataset, row));
    int64_t covered = 0;
    for (int64_t i = 0; i < lc_dataset_sequences(dataset); i++)
        covered += lc_dataset_sequence_length(dataset, i);
    REQUIRE(covered == 0 || covered == rows);
    lc_dataset_export_targets(dataset, values, MOST_VALUES, nullptr);
    if (lc_dataset_export_csr(dataset, values, indices, starts, MOST_VALUES, nullptr) == LC_OK)
        for (int64_t i = 0; i < starts[rows]; i++)
            REQUIRE(isfinite(values[i]) && indices[i] >= 0 && indices[i] < columns);
}

void use_file(const char *path, const char *settings, const char *kind)
{
    lc_params_t *reader = reader_of(nullptr, settings), *params = hurried(kind, nullptr);
    lc_dataset_t *dataset = nullptr;
    lc_model_t *model = nullptr;
    lc_error_t *error = nullptr;
    read_in_batches(path, reader);
    if (lc_dataset_read(path, reader, &dataset, &error) != LC_OK) {
        REQUIRE(!dataset && *lc_error_message(error));
    } else {
        look_at_dataset(dataset);
        if (lc_dataset_rows(dataset) <= MOST_ROWS && lc_dataset_columns(dataset) <= MOST_COLUMNS)
            lc_fit(dataset, params, &model, nullptr);
    }
    if (model) {
        save_and_load(model);
        use_on_file(model, path, "");
    }
    lc_error_free(error);
    lc_model_free(model);
    lc_dataset_free(dataset);
    lc_params_free(params);
    lc_params_free(reader);
}
