#include "io/exchange/exchange.h"
#include "io/exchange/import.h"
#include "io/exchange/libsvm.h"
#include "runtime/text.h"

#include <stdlib.h>

/* Sorted by `support`, which must come first. */
typedef struct vector {
    int64_t support, row;
    int32_t place; /* of its class in the file */
} vector_t;

typedef struct reader {
    lc_import_t *import;
    lc_model_t *model;
    int32_t classes; /* 2 if it has none */
    int32_t *ranks;
    int64_t count;
    bool precomputed;
    lc_buffer_t coefficients, values, indices, starts, vectors;
    int64_t lowest, highest, widest_line;
} reader_t;

static lc_status_t read_real_option(lc_import_t *import, lc_key_t key, const char *option,
                                    lc_error_t **error)
{
    double *value = nullptr;
    LC_TRY(lc_header_reals(import, key, 1, &value, error));
    if (key == LC_KEY_GAMMA && *value <= 0)
        return LC_FAIL_AT(error, import->header[key].line, "gamma is %g, but must be positive",
                          *value);
    return lc_params_assign(&import->model->params, option, import->header[key].text, error);
}

static lc_status_t read_kernel(lc_import_t *import, lc_error_t **error)
{
    enum { LINEAR, POLYNOMIAL, RBF, SIGMOID };
    static const char *const names[] = {"linear",  "polynomial",  "rbf",
                                        "sigmoid", "precomputed", nullptr};
    lc_params_t *params = &import->model->params;
    int type = 0;
    LC_TRY(lc_header_word(import, LC_KEY_KERNEL_TYPE, names, &type, error));
    LC_TRY(lc_params_assign(params, "kernel", type == POLYNOMIAL ? "poly" : names[type], error));
    if (type == POLYNOMIAL) {
        int64_t degree = 0;
        LC_TRY(lc_header_integer(import, LC_KEY_DEGREE, 0, LC_MAX_DEGREE, &degree, error));
        LC_TRY(read_real_option(import, LC_KEY_DEGREE, "degree", error));
    }
    if (type == POLYNOMIAL || type == SIGMOID)
        LC_TRY(read_real_option(import, LC_KEY_COEF0, "coef0", error));
    if (type == POLYNOMIAL || type == SIGMOID || type == RBF)
        LC_TRY(read_real_option(import, LC_KEY_GAMMA, "gamma", error));
    return lc_kernel_from_params(&import->model->expansion.kernel, params, error);
}

static lc_status_t read_entry(reader_t *reader, const char **at, int64_t *index, lc_error_t **error)
{
    const int64_t line = reader->import->input.line, previous = *index;
    const size_t digits = strspn(*at, "0123456789");
    double number = 0;
    lc_scan_real(*at, &number);
    if (digits == 0 || (*at)[digits] != ':' || strcspn(*at + digits + 1, " \t") == 0)
        return LC_FAIL_AT(error, line, "'%.*s' is not INDEX:VALUE",
                          (int)lc_min((int64_t)strcspn(*at, " \t"), 60), *at);
    if (number <= (double)previous || number >= LC_MAX_COLUMNS)
        return LC_FAIL_AT(error, line, "the index %.0f %s", number,
                          number <= (double)previous ? "does not rise"
                                                     : "is past the limit of 2,147,483,645");
    *index = (int64_t)number;
    *at += digits + 1;
    LC_TRY(lc_import_reals(reader->import, at, 1, &reader->values, error));
    return lc_buffer_append(&reader->indices, &(int32_t){(int32_t)number}, sizeof(int32_t))
               ? LC_OK
               : LC_FAIL_MEMORY(error);
}

static lc_status_t read_vector(reader_t *reader, vector_t vector, lc_error_t **error)
{
    const char *at = nullptr;
    LC_TRY(lc_import_row(reader->import, vector.row, reader->count, &at, error));
    LC_TRY(lc_import_reals(reader->import, &at, reader->classes - 1, &reader->coefficients, error));
    int64_t index = -1;
    while (*at) {
        LC_TRY(read_entry(reader, &at, &index, error));
        reader->lowest = lc_min(reader->lowest, index);
    }
    const int64_t line = reader->import->input.line,
                  end = (int64_t)(reader->values.size / sizeof(double));
    if (reader->precomputed) {
        const double serial = index == 0 ? ((const double *)reader->values.bytes)[end - 1] : 0;
        if (serial < 1 || serial >= LC_MAX_COLUMNS || serial != floor(serial))
            return LC_FAIL_AT(error, line, "%s",
                              "a vector of a precomputed kernel is 0:SERIAL, counting from 1");
        index = (int64_t)serial;
        vector.support = index - 1;
    }
    if (index > reader->highest) {
        reader->highest = index;
        reader->widest_line = line;
    }
    return lc_buffer_append(&reader->starts, &end, sizeof end) &&
                   lc_buffer_append(&reader->vectors, &vector, sizeof vector)
               ? LC_OK
               : LC_FAIL_MEMORY(error);
}

static lc_status_t read_vectors(reader_t *reader, bool has_classes, lc_error_t **error)
{
    lc_import_t *import = reader->import;
    LC_TRY(lc_header_integer(import, LC_KEY_TOTAL_SV, 0, INT32_MAX, &reader->count, error));
    int64_t *sizes = &reader->count, total = 0;
    const int32_t groups = has_classes ? reader->classes : 1;
    if (has_classes)
        LC_TRY(lc_header_integers(import, LC_KEY_NR_SV, groups, 0, INT32_MAX, &sizes, error));
    for (int32_t place = 0; place < groups; place++)
        total += sizes[place];
    if (total != reader->count)
        return LC_FAIL_AT(error, import->header[LC_KEY_NR_SV].line,
                          "nr_sv adds up to %" PRId64 ", but total_sv is %" PRId64, total,
                          reader->count);
    if (!lc_buffer_append(&reader->starts, &(int64_t){0}, sizeof(int64_t)))
        return LC_FAIL_MEMORY(error);
    int64_t row = 0;
    for (int32_t place = 0; place < groups; place++)
        for (int64_t i = 0; i < sizes[place]; i++, row++)
            LC_TRY(read_vector(reader, (vector_t){row, row, place}, error));
    return lc_import_end(import, reader->count, error);
}

static lc_status_t number_vectors(reader_t *reader, lc_error_t **error)
{
    vector_t *vectors = (vector_t *)reader->vectors.bytes;
    double *support = reader->model->expansion.support =
        LC_NEW(&reader->model->arena, double, reader->count);
    LC_TRY(lc_arena_check(&reader->model->arena, error));
    if (reader->precomputed && reader->count > 0)
        qsort(vectors, (size_t)reader->count, sizeof *vectors, lc_compare_integers);
    for (int64_t i = 0; i < reader->count; i++) {
        support[i] = (double)vectors[i].support;
        if (i > 0 && support[i] == support[i - 1])
            return LC_FAIL_AT(error, reader->import->header[LC_KEY_SV].line,
                              "two of the vectors have the serial number %.0f", support[i] + 1);
    }
    return LC_OK;
}

/* Puts each coefficient at its function's cursor, or without `values` only moves the cursor. */
static void deal_coefficients(const reader_t *reader, int64_t *cursors, int32_t *indices,
                              double *values)
{
    const vector_t *vectors = (const vector_t *)reader->vectors.bytes;
    for (int64_t i = 0; i < reader->count; i++) {
        const int32_t own = vectors[i].place;
        const double *row =
            (const double *)reader->coefficients.bytes + vectors[i].row * (reader->classes - 1);
        for (int32_t other = 0; other < reader->classes; other++) {
            if (other == own || row[lc_libsvm_slot(own, other)] == 0)
                continue;
            const lc_libsvm_pair_t pair =
                lc_libsvm_pair(reader->ranks, reader->classes, own, other);
            const int64_t at = cursors[pair.function]++;
            if (values) {
                indices[at] = (int32_t)i;
                values[at] = pair.sign * row[lc_libsvm_slot(own, other)];
            }
        }
    }
}

static lc_status_t gather_coefficients(const reader_t *reader, lc_error_t **error)
{
    lc_model_t *model = reader->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    int64_t *starts = LC_NEW(&model->arena, int64_t, functions + 2);
    LC_TRY(lc_arena_check(&model->arena, error));
    deal_coefficients(reader, starts + 2, nullptr, nullptr);
    for (int64_t k = 1; k < functions; k++)
        starts[k + 2] += starts[k + 1];
    int32_t *indices = LC_NEW(&model->arena, int32_t, starts[functions + 1]);
    double *values = LC_NEW(&model->arena, double, starts[functions + 1]);
    LC_TRY(lc_arena_check(&model->arena, error));
    deal_coefficients(reader, starts + 1, indices, values);
    model->expansion.coefficients =
        lc_sparse_matrix(functions, reader->count, values, indices, starts);
    return LC_OK;
}

/* rho, and for classes with probabilities probA and probB, have a number for each pair. */
static lc_status_t read_pairs(const reader_t *reader, bool sigmoids, lc_error_t **error)
{
    lc_model_t *model = reader->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    double *rho = nullptr, *a = nullptr, *b = nullptr;
    LC_TRY(lc_header_reals(reader->import, LC_KEY_RHO, functions, &rho, error));
    lc_line_t *lines = nullptr;
    if (sigmoids) {
        LC_TRY(lc_header_reals(reader->import, LC_KEY_PROB_A, functions, &a, error));
        LC_TRY(lc_header_reals(reader->import, LC_KEY_PROB_B, functions, &b, error));
        LC_TRY(lc_params_assign(&model->params, "probability", "true", error));
        lines = LC_NEW(&model->arena, lc_line_t, functions);
        model->decision.calibration = (lc_calibration_t){LC_MAP_LIBSVM, (double *)lines};
    }
    model->expansion.intercepts = LC_NEW(&model->arena, double, functions);
    LC_TRY(lc_arena_check(&model->arena, error));
    int64_t at = 0;
    for (int32_t i = 0; i < reader->classes; i++)
        for (int32_t j = i + 1; j < reader->classes; j++, at++) {
            const lc_libsvm_pair_t pair = lc_libsvm_pair(reader->ranks, reader->classes, i, j);
            model->expansion.intercepts[pair.function] = -pair.sign * rho[at];
            if (lines)
                lines[pair.function] = (lc_line_t){-a[at], -pair.sign * b[at]};
        }
    return LC_OK;
}

/* The probability models of regression and of the one-class SVM are kept as they are. */
static lc_status_t keep_map(lc_import_t *import, lc_key_t key, lc_map_t map, lc_error_t **error)
{
    lc_model_t *model = import->model;
    if (!import->header[key].text)
        return LC_OK;
    double *values = nullptr;
    const int64_t count = lc_map_size(map, 1);
    LC_TRY(lc_header_reals(import, key, count, &values, error));
    model->decision.calibration =
        (lc_calibration_t){map, LC_CLONE(&model->arena, double, values, count)};
    return lc_arena_check(&model->arena, error);
}

/* The route to the kernel's values is chosen as for training rows. */
static lc_status_t choose_route(reader_t *reader, lc_view_t *view, lc_error_t **error)
{
    lc_model_t *model = reader->model;
    lc_arena_t *scratch = &reader->import->arena;
    double *weights = LC_NEW(scratch, double, reader->count);
    LC_TRY(lc_arena_check(scratch, error));
    for (int64_t i = 0; i < reader->count; i++)
        weights[i] = 1;
    lc_gram_t gram;
    lc_context_t context = reader->import->context;
    context.available_bytes = INFINITY;
    LC_TRY(lc_gram_init(&gram, &model->expansion.kernel, view, weights, &context, &model->arena,
                        error));
    model->expansion.kernel = gram.kernel;
    if (gram.kernel.sparse)
        return LC_OK;
    view->form = LC_FORM_F64;
    if (!lc_view_prefers_dense(view, 1))
        LC_TRY(lc_reserve_memory(&reader->import->context, lc_tile_buffer_bytes(view, view->rows),
                                 "centring the support vectors", error));
    lc_view_materialize(view, &context, &model->arena);
    return lc_arena_check(&model->arena, error);
}

static lc_status_t keep_vectors(reader_t *reader, lc_error_t **error)
{
    lc_model_t *model = reader->model;
    lc_kernel_t *kernel = &model->expansion.kernel;
    const int32_t base = model->numbering.base = reader->precomputed || reader->lowest > 0;
    const bool collapses = reader->precomputed || kernel->type == LC_KERNEL_LINEAR;
    LC_TRY(lc_import_columns(reader->import, reader->highest + 1 - base,
                             collapses ? lc_decision_functions(&model->decision) : 0,
                             reader->widest_line, error));
    kernel->precision = LC_F64;
    kernel->sparse = !reader->precomputed;
    if (reader->precomputed) {
        model->expansion.vectors = lc_dense_matrix(0, model->columns, nullptr, LC_F64);
        return LC_OK;
    }
    int32_t *indices = (int32_t *)reader->indices.bytes;
    for (size_t i = 0; i < reader->indices.size / sizeof *indices; i++)
        indices[i] -= base;
    const lc_matrix_t rows = lc_sparse_matrix(
        reader->count, model->columns, lc_buffer_move_to_arena(&reader->values, &model->arena),
        lc_buffer_move_to_arena(&reader->indices, &model->arena),
        lc_buffer_move_to_arena(&reader->starts, &model->arena));
    LC_TRY(lc_arena_check(&model->arena, error));
    lc_view_t view = lc_view_of(&rows);
    if (reader->count > 0 && !collapses)
        LC_TRY(choose_route(reader, &view, error));
    model->expansion.vectors = view.matrix;
    return LC_OK;
}

static lc_status_t read_machine(reader_t *reader, lc_error_t **error)
{
    static const char *const types[] = {"c_svc",       "nu_svc", "one_class",
                                        "epsilon_svr", "nu_svr", nullptr};
    static const char *const kinds[] = {"svm", "svm", "one-class", "svr", "svr"};
    lc_import_t *import = reader->import;
    lc_model_t *model = reader->model;
    int type = 0;
    LC_TRY(lc_header_word(import, LC_KEY_SVM_TYPE, types, &type, error));
    LC_TRY(lc_import_kind(import, kinds[type], LC_SCHEME_OVO, error));
    LC_TRY(read_kernel(import, error));
    reader->precomputed = model->expansion.kernel.type == LC_KERNEL_PRECOMPUTED;
    reader->classes = (int32_t)lc_max(model->decision.trained_count, 2);
    reader->ranks = lc_file_order(&model->decision, &import->arena);
    LC_TRY(lc_arena_check(&import->arena, error));

    const bool has_classes = strcmp(kinds[type], "svm") == 0;
    const bool sigmoids = import->header[LC_KEY_PROB_A].text || import->header[LC_KEY_PROB_B].text;
    LC_TRY(read_pairs(reader, has_classes && sigmoids, error));
    if (model->decision.scheme == LC_SCHEME_VALUES)
        LC_TRY(keep_map(import, LC_KEY_PROB_A, LC_MAP_LAPLACE, error));
    else if (!has_classes)
        LC_TRY(keep_map(import, LC_KEY_DENSITY_MARKS, LC_MAP_MARKS, error));

    LC_TRY(read_vectors(reader, has_classes, error));
    LC_TRY(number_vectors(reader, error));
    LC_TRY(gather_coefficients(reader, error));
    LC_TRY(keep_vectors(reader, error));
    LC_TRY(lc_expansion_complete(model, error));
    if (model->expansion.kernel.type == LC_KERNEL_LINEAR &&
        lc_simd()->all_finite(model->linear.margins, LC_F64, model->expansion.coefficients.rows))
        model->expansion.margins = model->linear.margins;
    return LC_OK;
}

lc_status_t lc_import_libsvm(lc_import_t *import, lc_error_t **error)
{
    reader_t reader = {import, import->model, .lowest = 1, .highest = -1,
                       .widest_line = import->input.line};
    const lc_status_t status = read_machine(&reader, error);
    lc_buffer_release(&reader.coefficients);
    lc_buffer_release(&reader.values);
    lc_buffer_release(&reader.indices);
    lc_buffer_release(&reader.starts);
    lc_buffer_release(&reader.vectors);
    return status;
}
