/* The sections that hold a predictor. */
#include "io/sections.h"
#include "train/kind.h"

static void transfer_chain(lc_archive_t *archive, lc_model_t *model)
{
    const int64_t order = lc_decision_functions(&model->decision) + 1;
    const size_t section = lc_archive_open_section(archive, "CHAN");
    model->transitions = lc_transfer_finite(archive, model->transitions, order * order);
    lc_archive_close_section(archive, section);
}

static lc_status_t transfer_linear(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    const size_t section = lc_archive_open_section(archive, "LINE");
    int64_t count = 0;
    lc_archive_require(
        archive, !ckd_mul(&count, model->columns + 1, lc_decision_functions(&model->decision)));
    model->linear.weights = lc_transfer_finite(archive, model->linear.weights, count);
    lc_archive_close_section(archive, section);
    return archive->source && !archive->failed ? lc_linear_complete(model, error) : LC_OK;
}

/* The matrix is a settled view's, so its arrays are contiguous and start at 0. */
static void transfer_matrix(lc_archive_t *archive, lc_matrix_t *matrix, bool sparse, int64_t rows,
                            int64_t columns)
{
    if (!sparse) {
        const lc_type_t type = (lc_type_t)lc_archive_integer(archive, matrix->type, LC_F32, LC_F64);
        *matrix = lc_dense_matrix(
            rows, columns,
            lc_archive_array(archive, matrix->values, rows * columns, lc_type_size(type)), type);
    } else {
        const int64_t *starts = lc_archive_array(archive, matrix->starts, rows + 1, sizeof *starts);
        const int64_t count =
            starts && lc_archive_require(archive, starts[0] == 0) ? starts[rows] : 0;
        const int32_t *indices = lc_archive_array(archive, matrix->indices, count, sizeof *indices);
        *matrix = lc_sparse_matrix(rows, columns,
                                   lc_archive_array(archive, matrix->values, count, sizeof(double)),
                                   indices, starts);
    }
    if (archive->source && !archive->failed)
        lc_archive_require(archive,
                           (!sparse || lc_matrix_check_structure(matrix, nullptr) == LC_OK) &&
                               lc_matrix_check_values(matrix, nullptr) == LC_OK);
}

static void transfer_kernel(lc_archive_t *archive, lc_kernel_t *kernel, int64_t columns)
{
    const size_t section = lc_archive_open_section(archive, "KERN");
    kernel->type =
        (lc_kernel_type_t)lc_archive_integer(archive, kernel->type, 0, LC_KERNEL_COUNT - 1);
    kernel->gamma = lc_archive_real(archive, kernel->gamma);
    kernel->coef0 = lc_archive_real(archive, kernel->coef0);
    kernel->degree = (int)lc_archive_integer(archive, kernel->degree, 0, LC_MAX_DEGREE);
    const bool supplied =
        kernel->type == LC_KERNEL_PRECOMPUTED || kernel->type == LC_KERNEL_CALLBACK;
    const bool wide = supplied || kernel->type == LC_KERNEL_LINEAR;
    kernel->precision =
        (lc_type_t)lc_archive_integer(archive, kernel->precision, wide ? LC_F64 : LC_F32, LC_F64);
    kernel->sparse = lc_archive_integer(archive, kernel->sparse, 0, !supplied);
    kernel->by_differences =
        lc_archive_integer(archive, kernel->by_differences, 0, !kernel->sparse);
    if (lc_archive_integer(archive, kernel->scale != nullptr, 0,
                           kernel->type != LC_KERNEL_PRECOMPUTED)) {
        kernel->shift = lc_transfer_finite(archive, kernel->shift, columns);
        kernel->scale = lc_transfer_finite(archive, kernel->scale, columns);
    }
    lc_archive_close_section(archive, section);
}

/* Prediction relies on both kinds of index rising, and a precomputed kernel on their range. */
static void check_order(lc_archive_t *archive, const lc_model_t *model)
{
    const lc_expansion_t *expansion = &model->expansion;
    const double *support = expansion->support;
    const double end = expansion->kernel.type == LC_KERNEL_PRECOMPUTED ? (double)model->columns
                                                                       : (double)LC_MAX_ROWS;
    for (int64_t i = 0; i < expansion->coefficients.columns; i++)
        lc_archive_require(archive, support[i] >= (i ? support[i - 1] + 1 : 0) && support[i] < end);
    for (int64_t k = 0; k < expansion->coefficients.rows; k++) {
        const lc_sparse_row_t row = lc_sparse_row(&expansion->coefficients, k);
        for (int64_t i = 1; i < row.count; i++)
            lc_archive_require(archive, row.indices[i] > row.indices[i - 1]);
    }
}

static void check_updates(lc_archive_t *archive, const lc_model_t *model)
{
    const lc_matrix_t *coefficients = &model->expansion.coefficients;
    const lc_series_t *list = &model->history.updates;
    const lc_update_t *updates = (const lc_update_t *)list->values;
    lc_archive_require(archive,
                       list->count % LC_UPDATE_FIELDS == 0 &&
                           (list->count == 0 || model->history.steps.count == coefficients->rows));
    for (int64_t i = 0; i < list->count / LC_UPDATE_FIELDS; i++)
        lc_archive_require(archive, updates[i].vector >= 0 &&
                                        updates[i].vector < (double)coefficients->columns &&
                                        updates[i].function >= 0 &&
                                        updates[i].function < (double)coefficients->rows);
}

static lc_status_t transfer_expansion(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    lc_expansion_t *expansion = &model->expansion;
    const int64_t functions = lc_decision_functions(&model->decision);
    transfer_kernel(archive, &expansion->kernel, model->columns);
    const size_t section = lc_archive_open_section(archive, "EXPN");
    /* No array here need be as long as the width, so nothing else would expose a wrong one. */
    lc_archive_integer(archive, model->columns, model->columns, model->columns);
    const int64_t count =
        lc_archive_integer(archive, expansion->coefficients.columns, 0, INT32_MAX);
    expansion->support = lc_transfer_finite(archive, expansion->support, count);
    transfer_matrix(archive, &expansion->vectors, expansion->kernel.sparse,
                    expansion->kernel.type == LC_KERNEL_PRECOMPUTED ? 0 : count, model->columns);
    transfer_matrix(archive, &expansion->coefficients, true, functions, count);
    expansion->intercepts = lc_transfer_finite(archive, expansion->intercepts, functions);
    if (lc_archive_integer(archive, expansion->margins != nullptr, 0, 1))
        expansion->margins = lc_transfer_finite(archive, expansion->margins, functions);
    lc_archive_close_section(archive, section);
    if (!archive->source || archive->failed || !expansion->coefficients.starts)
        return LC_OK;
    check_order(archive, model);
    check_updates(archive, model);
    return archive->failed ? LC_OK : lc_expansion_complete(model, error);
}

/* Every group has at least one. */
static const int64_t *transfer_starts(lc_archive_t *archive, const int64_t *given, int64_t groups,
                                      int64_t count)
{
    const int64_t *starts = lc_archive_array(archive, given, groups + 1, sizeof *starts);
    for (int64_t k = 0; starts && k < groups; k++)
        lc_archive_require(archive,
                           starts[0] == 0 && starts[k] < starts[k + 1] && starts[groups] == count);
    return starts;
}

static lc_status_t transfer_prototypes(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    lc_prototypes_t *prototypes = &model->prototypes;
    lc_codebook_t *codebook = &prototypes->codebook;
    lc_metric_t *metric = &codebook->metric;
    const size_t section = lc_archive_open_section(archive, "PROT");
    const int64_t columns = codebook->columns = model->columns,
                  count = codebook->count =
                      lc_archive_integer(archive, codebook->count, 2, INT32_MAX);
    lc_archive_require(archive, model->decision.scheme == LC_SCHEME_BINARY ||
                                    model->decision.scheme == LC_SCHEME_JOINT);
    prototypes->starts =
        transfer_starts(archive, prototypes->starts, model->decision.trained_count, count);
    prototypes->values = lc_transfer_finite(archive, prototypes->values, count * columns);
    metric->cosine = lc_archive_integer(archive, metric->cosine, 0, 1);
    metric->count = lc_archive_integer(archive, metric->count, 0, count);
    if (metric->count > 0) {
        metric->rank = lc_archive_integer(archive, metric->rank, 1,
                                          lc_min(columns, INT32_MAX / metric->count));
        metric->starts = transfer_starts(archive, metric->starts, metric->count, count);
        metric->omega =
            lc_transfer_finite(archive, metric->omega, columns * lc_metric_width(metric));
    } else if (lc_archive_integer(archive, metric->roots != nullptr, 0, 1)) {
        metric->roots = lc_transfer_finite(archive, metric->roots, columns);
    }
    codebook->sparse = lc_archive_integer(archive, codebook->sparse, 0, 1);
    const bool wide = lc_codebook_is_by_column(codebook) || lc_metric_is_local(metric);
    codebook->type =
        (lc_type_t)lc_archive_integer(archive, codebook->type, wide ? LC_F64 : LC_F32, LC_F64);
    lc_archive_close_section(archive, section);
    return archive->source && !archive->failed ? lc_prototypes_complete(model, error) : LC_OK;
}

/* A trainer that starts from a model of its own kind relies on finding its own predictor there. */
static bool suits_kind(const lc_archive_t *archive, const lc_model_t *model)
{
    const lc_kind_t *kind = lc_get_kind(&model->params);
    return (model->decision.scheme == LC_SCHEME_CHAIN) == (kind->task == LC_TASK_TAG) &&
           lc_archive_next_is(archive, "PROT") == lc_kind_has(kind, LC_KIND_HAS_PROTOTYPES) &&
           (!lc_archive_next_is(archive, "KERN") || lc_kind_has(kind, LC_KIND_HAS_KERNEL));
}

lc_status_t lc_transfer_predictor(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    if (archive->source && !archive->failed)
        lc_archive_require(archive, suits_kind(archive, model));
    if (model->decision.scheme == LC_SCHEME_CHAIN)
        transfer_chain(archive, model);
    else if (lc_has_section(archive, "PROT", model->predictor_type == LC_PREDICTOR_PROTOTYPES))
        return transfer_prototypes(archive, model, error);
    else if (lc_has_section(archive, "KERN", lc_model_has_expansion(model)))
        return transfer_expansion(archive, model, error);
    return transfer_linear(archive, model, error);
}
