#include "io/exchange/export.h"
#include "io/exchange/libsvm.h"

#include <stdlib.h>

/* Sorted by `index`, which must come first. */
typedef struct entry {
    int64_t index;
    double value;
} entry_t;

typedef struct writer {
    lc_export_t *export;
    const lc_model_t *model;
    bool has_classes;
    lc_kernel_t kernel;
    lc_view_t vectors; /* as the file has them */
    lc_matrix_t coefficients;
    const double *intercepts;

    double *table; /* vectors x (classes - 1): the coefficients of one class's vectors */
    bool *listed;  /* which vectors those are */
    const lc_tile_buffer_t *buffer;
    entry_t *entries;
} writer_t;

/* A linear function is the linear kernel with one vector, its weights. They include any scaling. */
static void take_weights(writer_t *writer)
{
    const lc_model_t *model = writer->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    lc_arena_t *arena = &writer->export->arena;
    double *ones = LC_NEW(arena, double, functions);
    int32_t *indices = LC_NEW(arena, int32_t, functions);
    int64_t *starts = LC_NEW(arena, int64_t, functions + 1);
    for (int64_t k = 0; !arena->failed && k < functions; k++) {
        ones[k] = 1;
        indices[k] = (int32_t)k;
        starts[k + 1] = k + 1;
    }
    writer->kernel.type = LC_KERNEL_LINEAR;
    writer->vectors = lc_view_of(&(lc_matrix_t){LC_BY_COLUMN, LC_F64, functions, model->columns,
                                                model->linear.weights, .stride = functions});
    writer->coefficients = lc_sparse_matrix(functions, functions, ones, indices, starts);
    writer->intercepts = model->linear.weights + model->columns * functions;
}

/* Distances ignore a shift, and gamma can take up a scale that all columns share. In a product the
 * vector can take up both rows' scales, but a shift would give each vector its own coef0. */
static lc_status_t fold_scaling(writer_t *writer, lc_error_t **error)
{
    lc_kernel_t *kernel = &writer->kernel;
    const int64_t columns = writer->model->columns;
    const bool rbf = kernel->type == LC_KERNEL_RBF;
    double *squares = LC_NEW(&writer->export->arena, double, columns);
    LC_TRY(lc_arena_check(&writer->export->arena, error));
    for (int64_t j = 0; j < columns; j++) {
        squares[j] = kernel->scale[j] * kernel->scale[j];
        if (rbf ? squares[j] != squares[0] : kernel->shift[j] != 0)
            return LC_REFUSE(error, writer->export,
                             "scale=%s, which this kernel cannot take up; scale the data first, "
                             "and train with scale=none",
                             lc_params_text(&writer->model->params, LC_OPTION_SCALE));
    }
    if (rbf) {
        kernel->gamma *= squares[0];
    } else {
        writer->vectors.shift = kernel->shift;
        writer->vectors.scale = squares;
    }
    return LC_OK;
}

static lc_status_t take_expansion(writer_t *writer, lc_error_t **error)
{
    const lc_expansion_t *expansion = &writer->model->expansion;
    const lc_kernel_type_t type = expansion->kernel.type;
    if (type == LC_KERNEL_LAPLACIAN || type == LC_KERNEL_CALLBACK)
        return LC_REFUSE(error, writer->export, "a %s kernel",
                         type == LC_KERNEL_CALLBACK ? "callback" : "Laplacian");
    writer->kernel = expansion->kernel;
    writer->vectors = lc_view_of(&expansion->vectors);
    if (writer->vectors.form == LC_FORM_F32)
        writer->vectors.form = LC_FORM_F64;
    writer->coefficients = expansion->coefficients;
    writer->intercepts = expansion->intercepts;
    return writer->kernel.scale ? fold_scaling(writer, error) : LC_OK;
}

/* Fills the table for the class at `place`, and returns its number of vectors. A term belongs to
 * the class that it speaks for. */
static int64_t tabulate(const writer_t *writer, int32_t place)
{
    const lc_export_t *export = writer->export;
    const int64_t width = export->classes - 1;
    int64_t count = 0;
    LC_ZERO(writer->listed, writer->coefficients.columns);
    for (int32_t other = 0; other < export->classes; other++) {
        if (other == place)
            continue;
        const lc_libsvm_pair_t pair = lc_libsvm_pair(export->ranks, export->classes, place, other);
        const lc_sparse_row_t terms = lc_sparse_row(&writer->coefficients, pair.function);
        const double factor = pair.sign * lc_export_line(writer->model, pair.function).slope;
        for (int64_t i = 0; i < terms.count; i++) {
            const double coefficient = factor * terms.values[i];
            const int32_t vector = terms.indices[i];
            if (writer->has_classes ? (coefficient > 0) != (place < other) : place > 0)
                continue;
            if (!writer->listed[vector]) {
                LC_ZERO(writer->table + vector * width, width);
                writer->listed[vector] = true;
                count++;
            }
            writer->table[vector * width + lc_libsvm_slot(place, other)] = coefficient;
        }
    }
    return count;
}

static void print_entries(const writer_t *writer, int64_t vector)
{
    if (writer->kernel.type == LC_KERNEL_PRECOMPUTED) {
        lc_export_print(writer->export, "0:%.0f ", writer->model->expansion.support[vector] + 1);
        return;
    }
    const lc_matrix_t tile = lc_view_tile(&writer->vectors, vector, 1, writer->buffer);
    const lc_row_t row = lc_tile_row(&tile, 0);
    size_t count = 0;
    for (int64_t i = 0; i < row.count; i++) {
        writer->entries[count] =
            (entry_t){row.indices ? row.indices[i] : i, ((const double *)row.values)[i]};
        count += writer->entries[count].value != 0;
    }
    if (row.indices)
        qsort(writer->entries, count, sizeof(entry_t), lc_compare_integers);
    for (size_t i = 0; i < count; i++)
        lc_export_print(writer->export, "%" PRId64 ":%.17g ",
                        writer->entries[i].index + writer->export->base, writer->entries[i].value);
}

static void print_vectors(const writer_t *writer, int32_t place)
{
    lc_export_t *export = writer->export;
    const int64_t width = export->classes - 1;
    tabulate(writer, place);
    for (int64_t vector = 0; vector < writer->coefficients.columns; vector++) {
        if (!writer->listed[vector] || export->arena.failed)
            continue;
        for (int64_t slot = 0; slot < width; slot++)
            lc_export_print(export, "%.17g ", writer->table[vector * width + slot]);
        print_entries(writer, vector);
        lc_export_print(export, "\n");
    }
}

static void print_types(const writer_t *writer)
{
    static const char *const names[LC_KERNEL_COUNT] = {[LC_KERNEL_RBF] = "rbf",
                                                       [LC_KERNEL_LINEAR] = "linear",
                                                       [LC_KERNEL_POLY] = "polynomial",
                                                       [LC_KERNEL_SIGMOID] = "sigmoid",
                                                       [LC_KERNEL_PRECOMPUTED] = "precomputed"};
    const lc_kernel_t *kernel = &writer->kernel;
    const bool nu = !isnan(lc_params_number(&writer->model->params, LC_OPTION_NU));
    const char *type = nu ? "nu_svc" : "c_svc";
    if (writer->model->decision.scheme == LC_SCHEME_VALUES)
        type = nu ? "nu_svr" : "epsilon_svr";
    else if (!writer->has_classes)
        type = "one_class";
    lc_export_print(writer->export, "svm_type %s\nkernel_type %s\n", type, names[kernel->type]);
    if (kernel->type == LC_KERNEL_POLY)
        lc_export_print(writer->export, "degree %d\n", kernel->degree);
    if (lc_kernel_has_gamma(kernel))
        lc_export_print(writer->export, "gamma %.17g\n", kernel->gamma);
    if (kernel->type == LC_KERNEL_POLY || kernel->type == LC_KERNEL_SIGMOID)
        lc_export_print(writer->export, "coef0 %.17g\n", kernel->coef0);
}

typedef double (*pair_fn)(const writer_t *writer, lc_libsvm_pair_t pair);

static double rho_of(const writer_t *writer, lc_libsvm_pair_t pair)
{
    const lc_line_t line = lc_export_line(writer->model, pair.function);
    return -pair.sign * (line.slope * writer->intercepts[pair.function] + line.offset);
}

/* From the file's function to its log-odds. Unless it was imported, it is one already. */
static lc_line_t log_odds_of(const writer_t *writer, lc_libsvm_pair_t pair)
{
    const lc_calibration_t *calibration = &writer->model->decision.calibration;
    return calibration->map == LC_MAP_LIBSVM ? lc_calibration_lines(calibration)[pair.function]
                                             : (lc_line_t){1, 0};
}

static double a_of(const writer_t *writer, lc_libsvm_pair_t pair)
{
    return -log_odds_of(writer, pair).slope;
}

static double b_of(const writer_t *writer, lc_libsvm_pair_t pair)
{
    return -pair.sign * log_odds_of(writer, pair).offset;
}

static void print_pairs(const writer_t *writer, const char *key, pair_fn value)
{
    lc_export_t *export = writer->export;
    lc_export_print(export, "%s", key);
    for (int32_t i = 0; i < export->classes; i++)
        for (int32_t j = i + 1; j < export->classes; j++)
            lc_export_print(export, " %.17g",
                            value(writer, lc_libsvm_pair(export->ranks, export->classes, i, j)));
    lc_export_print(export, "\n");
}

static void print_probabilities(const writer_t *writer)
{
    lc_export_t *export = writer->export;
    const lc_decision_t *decision = &writer->model->decision;
    const lc_map_t map = decision->calibration.map;
    if (map == LC_MAP_LAPLACE || map == LC_MAP_MARKS) {
        lc_export_print(export, map == LC_MAP_MARKS ? "prob_density_marks" : "probA");
        for (int64_t i = 0; i < lc_map_size(map, 1); i++)
            lc_export_print(export, " %.17g", decision->calibration.values[i]);
        lc_export_print(export, "\n");
    } else if (map != LC_MAP_NONE || lc_export_has_log_odds(writer->model)) {
        print_pairs(writer, "probA", a_of);
        print_pairs(writer, "probB", b_of);
    } else if (lc_decision_width(decision, LC_OUTPUT_PROBABILITIES) > 0) {
        export->caveat = "the file gives the model's labels, but LIBSVM has no form for its "
                         "probabilities";
    }
    if (decision->scheme == LC_SCHEME_OVO && !decision->places)
        export->caveat =
            map == LC_MAP_FITTED
                ? "LIBSVM has its own way from pairs to classes, so its probabilities will differ, "
                  "and so will its labels on close calls"
                : "where votes are tied LIBSVM takes the lowest label, and the model the one with "
                  "the largest margins";
}

static lc_status_t print_model(writer_t *writer, lc_error_t **error)
{
    lc_export_t *export = writer->export;
    const int64_t vectors = writer->coefficients.columns;
    int64_t *sizes = LC_NEW(&export->arena, int64_t, export->classes), total = 0;
    writer->table = LC_NEW(&export->arena, double, (export->classes - 1) * vectors);
    writer->listed = LC_NEW(&export->arena, bool, vectors);
    writer->buffer = lc_tile_buffers(&writer->vectors, 1, 1, &export->arena);
    writer->entries = LC_NEW(&export->arena, entry_t, lc_tile_entries(&writer->vectors, 1));
    LC_TRY(lc_arena_check(&export->arena, error));
    for (int32_t place = 0; place < export->classes; place++)
        total += sizes[place] = tabulate(writer, place);

    print_types(writer);
    lc_export_print(export, "nr_class %d\ntotal_sv %" PRId64 "\n", export->classes, total);
    print_pairs(writer, "rho", rho_of);
    if (writer->has_classes)
        lc_export_labels(export);
    print_probabilities(writer);
    for (int32_t place = 0; writer->has_classes && place < export->classes; place++)
        lc_export_print(export, "%s %" PRId64 "%s", place == 0 ? "nr_sv" : "", sizes[place],
                        place == export->classes - 1 ? "\n" : "");
    lc_export_print(export, "SV\n");
    for (int32_t place = 0; place < export->classes; place++)
        print_vectors(writer, place);
    return LC_OK;
}

lc_status_t lc_export_libsvm(lc_export_t *export, lc_error_t **error)
{
    const lc_model_t *model = export->model;
    const lc_scheme_t scheme = model->decision.scheme;
    if (scheme == LC_SCHEME_JOINT || scheme == LC_SCHEME_OVR)
        return LC_REFUSE(error, export, "a function for each class, only for each pair%s",
                         lc_export_is_linear(model) ? "; try the format liblinear"
                         : lc_params_find(&model->params, "multiclass")
                             ? "; train with multiclass=ovo"
                             : "");
    writer_t writer = {export, model,
                       .has_classes = scheme != LC_SCHEME_VALUES &&
                                      !lc_params_has(&model->params, LC_OPTION_OUTLIER_NU)};
    if (lc_export_is_linear(model))
        take_weights(&writer);
    else
        LC_TRY(take_expansion(&writer, error));
    return print_model(&writer, error);
}
