#include "io/exchange/import.h"

#include "io/exchange/exchange.h"
#include "linalg/blas.h"
#include "runtime/text.h"
#include "train/kind.h"

#include <stdlib.h>

#define SPACES " \t"

/* A width is the one size that a few bytes of a file can make huge. It is taken to need this much
 * for each column, beside the weights. */
static constexpr int BYTES_PER_COLUMN = 64;

static const char *const keys[LC_KEY_COUNT] = {
    [LC_KEY_SVM_TYPE] = "svm_type",
    [LC_KEY_KERNEL_TYPE] = "kernel_type",
    [LC_KEY_DEGREE] = "degree",
    [LC_KEY_GAMMA] = "gamma",
    [LC_KEY_COEF0] = "coef0",
    [LC_KEY_TOTAL_SV] = "total_sv",
    [LC_KEY_NR_SV] = "nr_sv",
    [LC_KEY_PROB_A] = "probA",
    [LC_KEY_PROB_B] = "probB",
    [LC_KEY_DENSITY_MARKS] = "prob_density_marks",
    [LC_KEY_SV] = "SV",
    [LC_KEY_NR_CLASS] = "nr_class",
    [LC_KEY_LABEL] = "label",
    [LC_KEY_RHO] = "rho",
    [LC_KEY_SOLVER_TYPE] = "solver_type",
    [LC_KEY_NR_FEATURE] = "nr_feature",
    [LC_KEY_BIAS] = "bias",
    [LC_KEY_W] = "w",
};

/* How much of a word a message quotes. */
static int quoted(const char *word)
{
    return (int)lc_min((int64_t)strcspn(word, SPACES), 60);
}

static lc_status_t require_key(const lc_import_t *import, lc_key_t key, lc_error_t **error)
{
    const int64_t last = lc_max(import->header[LC_KEY_SV].line, import->header[LC_KEY_W].line);
    return import->header[key].text
               ? LC_OK
               : LC_FAIL_AT(error, last, "the header ends without %s", keys[key]);
}

lc_status_t lc_header_word(const lc_import_t *import, lc_key_t key, const char *const *words,
                           int *place, lc_error_t **error)
{
    LC_TRY(require_key(import, key, error));
    for (*place = 0; words[*place]; ++*place)
        if (strcmp(words[*place], import->header[key].text) == 0)
            return LC_OK;
    return LC_FAIL_AT(error, import->header[key].line, "'%.60s' is not a known %s",
                      import->header[key].text, keys[key]);
}

static lc_status_t scan_real(int64_t line, const char **at, double *value, lc_error_t **error)
{
    const char *word = *at, *end = lc_scan_real(word, value);
    if (end == word || strcspn(end, SPACES) > 0 || !isfinite(*value))
        return LC_FAIL_AT(error, line, "'%.*s' is not a finite number such as 1.5", quoted(word),
                          word);
    *at = end + strspn(end, SPACES);
    return LC_OK;
}

lc_status_t lc_header_reals(lc_import_t *import, lc_key_t key, int64_t count, double **values,
                            lc_error_t **error)
{
    LC_TRY(require_key(import, key, error));
    const char *text = import->header[key].text;
    int64_t found = 0;
    for (const char *at = text; *at; at += strspn(at, SPACES), found++)
        at += strcspn(at, SPACES);
    if (found != count)
        return LC_FAIL_AT(error, import->header[key].line,
                          "%s has %" PRId64 " numbers, but needs %" PRId64, keys[key], found,
                          count);
    *values = LC_NEW(&import->arena, double, count);
    LC_TRY(lc_arena_check(&import->arena, error));
    for (int64_t i = 0; i < count; i++)
        LC_TRY(scan_real(import->header[key].line, &text, *values + i, error));
    return LC_OK;
}

lc_status_t lc_header_integers(lc_import_t *import, lc_key_t key, int64_t count, int64_t low,
                               int64_t high, int64_t **values, lc_error_t **error)
{
    double *reals = nullptr;
    LC_TRY(lc_header_reals(import, key, count, &reals, error));
    *values = LC_NEW(&import->arena, int64_t, count);
    LC_TRY(lc_arena_check(&import->arena, error));
    for (int64_t i = 0; i < count; i++) {
        if (reals[i] != floor(reals[i]) || reals[i] < (double)low || reals[i] > (double)high)
            return LC_FAIL_AT(error, import->header[key].line,
                              "%s takes integers from %" PRId64 " to %" PRId64 ", not %.17g",
                              keys[key], low, high, reals[i]);
        (*values)[i] = (int64_t)reals[i];
    }
    return LC_OK;
}

lc_status_t lc_header_integer(lc_import_t *import, lc_key_t key, int64_t low, int64_t high,
                              int64_t *value, lc_error_t **error)
{
    int64_t *list = nullptr;
    LC_TRY(lc_header_integers(import, key, 1, low, high, &list, error));
    *value = *list;
    return LC_OK;
}

lc_status_t lc_import_row(lc_import_t *import, int64_t done, int64_t rows, const char **row,
                          lc_error_t **error)
{
    char *line = nullptr;
    LC_TRY(lc_input_next_line(&import->input, &line, error));
    *row = line;
    return line ? LC_OK
                : LC_FAIL_AT(error, import->input.line,
                             "the file is cut short after %" PRId64 " of its %" PRId64 " rows",
                             done, rows);
}

lc_status_t lc_import_end(lc_import_t *import, int64_t rows, lc_error_t **error)
{
    char *line = nullptr;
    LC_TRY(lc_input_next_line(&import->input, &line, error));
    if (line)
        return LC_FAIL_AT(error, import->input.line,
                          "the header gives %" PRId64 " rows, but there are more", rows);
    /* Both programs terminate every row. Without the terminator, digits or entries may be lost. */
    if (rows > 0 && import->input.is_unterminated)
        return LC_FAIL_AT(error, import->input.line, "%s",
                          "the file seems cut short; if it is whole, end its last line");
    return LC_OK;
}

lc_status_t lc_import_reals(const lc_import_t *import, const char **at, int64_t count,
                            lc_buffer_t *values, lc_error_t **error)
{
    for (int64_t i = 0; i < count; i++) {
        double value = 0;
        if (**at == '\0')
            return LC_FAIL_AT(error, import->input.line,
                              "the row has %" PRId64 " numbers, but needs %" PRId64, i, count);
        LC_TRY(scan_real(import->input.line, at, &value, error));
        if (!lc_buffer_append(values, &value, sizeof value))
            return LC_FAIL_MEMORY(error);
    }
    return LC_OK;
}

/* The model's classes are sorted, and remember their places in the file. */
static lc_status_t sort_labels(lc_import_t *import, const int64_t *labels, int32_t count,
                               lc_error_t **error)
{
    lc_decision_t *decision = &import->model->decision;
    lc_arena_t *arena = &import->model->arena;
    decision->trained_count = count;
    int64_t *sorted = LC_CLONE(arena, int64_t, labels, count);
    decision->trained = LC_NEW(arena, int32_t, count);
    decision->places = LC_NEW(arena, int32_t, count);
    LC_TRY(lc_arena_check(arena, error));
    qsort(sorted, (size_t)count, sizeof *sorted, lc_compare_integers);
    for (int32_t k = 0; k < count; k++) {
        if (k > 0 && sorted[k] == sorted[k - 1])
            return LC_FAIL_AT(error, import->header[LC_KEY_LABEL].line,
                              "the label %" PRId64 " is repeated", sorted[k]);
        const int64_t *found =
            bsearch(&labels[k], sorted, (size_t)count, sizeof *sorted, lc_compare_integers);
        decision->places[found - sorted] = k;
        decision->trained[k] = k;
    }
    decision->classes = (lc_classes_t){count, nullptr, sorted};
    lc_classes_name_integers(&decision->classes, arena);
    return lc_arena_check(arena, error);
}

static lc_status_t read_classes(lc_import_t *import, lc_scheme_t multiclass, lc_error_t **error)
{
    lc_decision_t *decision = &import->model->decision;
    int64_t count = 0, *labels = nullptr;
    LC_TRY(lc_header_integer(import, LC_KEY_NR_CLASS, 1, INT32_MAX, &count, error));
    if (count == 1)
        return LC_FAIL_AT(error, import->header[LC_KEY_NR_CLASS].line, "%s",
                          "the model was trained on one class, and a classifier needs two");
    LC_TRY(lc_header_integers(import, LC_KEY_LABEL, count, INT32_MIN, INT32_MAX, &labels, error));
    decision->scheme = count == 2 ? LC_SCHEME_BINARY : multiclass;
    return sort_labels(import, labels, (int32_t)count, error);
}

lc_status_t lc_import_kind(lc_import_t *import, const char *name, lc_scheme_t multiclass,
                           lc_error_t **error)
{
    lc_model_t *model = import->model;
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(name, &kind, error));
    model->params = (lc_params_t){.kind_name = kind->name, .options = kind->options};
    model->decision.link = kind->link;
    if (kind->task == LC_TASK_CLASSIFY)
        return read_classes(import, multiclass, error);
    int64_t two = 0;
    LC_TRY(lc_header_integer(import, LC_KEY_NR_CLASS, 2, 2, &two, error));
    if (kind->task == LC_TASK_DETECT)
        return sort_labels(import, (const int64_t[]){1, -1}, 2, error);
    model->decision.scheme = LC_SCHEME_VALUES;
    model->decision.targets = 1;
    return LC_OK;
}

lc_status_t lc_import_columns(lc_import_t *import, int64_t used, int64_t weights, int64_t line,
                              lc_error_t **error)
{
    const int64_t wanted = import->wanted_columns;
    if (wanted > 0 && wanted < used)
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "line %" PRId64 ": the model has %" PRId64 " columns, not %" PRId64, line,
                       used, wanted);
    const int64_t columns = import->model->columns = lc_max(lc_max(used, wanted), 1);
    const double bytes = (double)columns * (BYTES_PER_COLUMN + (double)weights * sizeof(double));
    if (columns > import->input.total_bytes && bytes > import->context.available_bytes)
        return LC_FAIL(
            error, LC_ERROR_MEMORY,
            "line %" PRId64 ": %" PRId64 " columns would take %.0f MB, and the limit is %.0f", line,
            columns, bytes / LC_MEGABYTE, import->context.available_bytes / LC_MEGABYTE);
    return LC_OK;
}

static lc_status_t keep_line(lc_import_t *import, const char *line, lc_error_t **error)
{
    const size_t length = strcspn(line, SPACES);
    int key = 0;
    while (key < LC_KEY_COUNT && (strncmp(keys[key], line, length) != 0 || keys[key][length]))
        key++;
    if (key == LC_KEY_COUNT)
        return LC_FAIL_AT(error, import->input.line,
                          "'%.*s' is not a key in the header of a LIBSVM or LIBLINEAR model",
                          quoted(line), line);
    if (import->header[key].text)
        return LC_FAIL_AT(error, import->input.line, "%s is repeated", keys[key]);
    line += length + strspn(line + length, SPACES);
    import->header[key].text = lc_arena_copy_string(&import->arena, line, strlen(line));
    import->header[key].line = import->input.line;
    return lc_arena_check(&import->arena, error);
}

static lc_status_t read_header(lc_import_t *import, lc_error_t **error)
{
    if (lc_input_begins_with(&import->input, "\x89LCM", 4))
        return LC_FAIL(error, LC_ERROR_FORMAT, "this is a linclass model already");
    if (import->input.buffer.size == 0)
        return LC_FAIL(error, LC_ERROR_FORMAT, "the file is empty");
    while (!import->header[LC_KEY_SV].text && !import->header[LC_KEY_W].text) {
        char *line = nullptr;
        LC_TRY(lc_input_next_line(&import->input, &line, error));
        if (!line)
            return LC_FAIL_AT(
                error, import->input.line, "%s",
                "the file ends before the line SV or w of a LIBSVM or LIBLINEAR model");
        LC_TRY(keep_line(import, line, error));
    }
    return LC_OK;
}

static lc_status_t read_model(lc_import_t *import, const char *path, lc_error_t **error)
{
    LC_TRY(lc_input_open(&import->input, path, error));
    LC_TRY(read_header(import, error));

    import->model->outcome = (lc_solver_result_t){LC_STOP_IMPORTED, .objective = NAN, .gap = NAN};
    import->model->numbering = (lc_numbering_t){.open = true, .base = 1};
    return import->header[LC_KEY_SV].text ? lc_import_libsvm(import, error)
                                          : lc_import_liblinear(import, error);
}

lc_status_t lc_import_file(lc_model_t *model, const char *path, int64_t columns, lc_error_t **error)
{
    lc_call_state_t call;
    lc_import_t import = {.wanted_columns = columns,
                          .model = model,
                          .context = lc_blas_context_begin(&call, 1, lc_get_min_memory_budget())};
    const lc_status_t status = read_model(&import, path, error);
    lc_input_close(&import.input);
    lc_arena_release(&import.arena);
    lc_blas_context_end(&import.context);
    return lc_error_add_context(status, error, lc_input_name(path));
}
