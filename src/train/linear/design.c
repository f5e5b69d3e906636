#include "train/linear/design.h"

#include "linalg/moments.h"
#include "runtime/text.h"
#include "train/linear/solver.h"

/* A column is shifted when its mean is this many standard deviations from zero. One outlier cannot
 * cause that, so it cannot make the other rows lose precision. */
static constexpr double MAX_STANDARDIZED_MEAN = 4;

/* `raw` describes the columns before any transform. */
static void choose_shift(lc_design_t *design, const lc_moments_t *raw, bool may_shift,
                         double *shift, double *scale)
{
    lc_view_t *view = &design->view;
    bool changed_count = false;
    double exponents = 0, used = 0;
    for (int64_t j = 0; j < view->columns; j++) {
        const double mean = raw->mean[j], variance = raw->variance[j];
        const bool is_far =
            mean * mean > MAX_STANDARDIZED_MEAN * MAX_STANDARDIZED_MEAN * variance &&
            (view->form != LC_FORM_SPARSE || lc_moments_is_full(raw, j));
        if (may_shift)
            shift[j] = is_far ? mean : 0;
        else
            shift[j] = view->shift ? view->shift[j] : 0;
        scale[j] = view->scale ? view->scale[j] : 1;
        changed_count |= shift[j] != 0 || scale[j] != 1;

        design->mean[j] = (mean - shift[j]) * scale[j];
        design->variance[j] = variance * scale[j] * scale[j];
        const double square = design->variance[j] + design->mean[j] * design->mean[j];
        design->mean_square += square;
        design->largest_square = fmax(design->largest_square, square);
        exponents += square > 0 ? logb(square) : 0;
        used += square > 0;
    }
    design->typical_square = exp2(exponents / fmax(used, 1));
    view->shift = design->shift = changed_count ? shift : nullptr;
    view->scale = design->scale = changed_count ? scale : nullptr;
}

lc_status_t lc_design_init(lc_design_t *design, const lc_training_set_t *sample,
                           int64_t output_count, bool may_shift, lc_context_t *context,
                           lc_arena_t *arena, lc_error_t **error)
{
    const lc_view_t *view = &sample->view;
    const bool dense =
        lc_view_prefers_dense(view, output_count) || (!may_shift && lc_view_shifts(view));
    *design = (lc_design_t){.view = *view};
    design->view.form = dense ? LC_FORM_F64 : LC_FORM_SPARSE;
    LC_TRY(lc_reserve_memory(context, 4.0 * sizeof(double) * (double)view->columns,
                             "this many columns", error));
    double *shift = LC_NEW(arena, double, view->columns),
           *scale = LC_NEW(arena, double, view->columns);
    design->mean = LC_NEW(arena, double, view->columns);
    design->variance = LC_NEW(arena, double, view->columns);
    LC_TRY(lc_arena_check(arena, error));

    lc_view_t raw = *view;
    raw.shift = raw.scale = nullptr;
    lc_context_t child_context = *context;
    lc_arena_t scratch = {0};
    lc_moments_t moments;
    lc_status_t status = lc_moments_init(&moments, &raw, &child_context, &scratch, error);
    if (status == LC_OK) {
        lc_moments_measure(&moments, sample->weights);
        choose_shift(design, &moments, may_shift, shift, scale);
        status = lc_moments_check(&moments, error);
    }
    lc_arena_release(&scratch);
    return status;
}

lc_status_t lc_allocate_solver_weights(const lc_problem_t *problem, const lc_model_t *model,
                                       double **w, lc_context_t *context, lc_arena_t *arena,
                                       lc_error_t **error)
{
    const int64_t size = (model->columns + 1) * problem->functions;
    *w = model->linear.weights;
    if (problem->functions == lc_decision_functions(&model->decision))
        return LC_OK;
    LC_TRY(
        lc_reserve_memory(context, (double)size * sizeof(double), "the solver's weights", error));
    *w = LC_NEW(arena, double, size);
    return lc_arena_check(arena, error);
}

void lc_import_weights(const lc_design_t *design, const lc_problem_t *problem,
                       const lc_model_t *model, double *w)
{
    const int64_t columns = model->columns, count = problem->functions;
    const int64_t stride = lc_decision_functions(&model->decision);
    const double *weights = model->linear.weights + problem->first_function;
    for (int64_t j = 0; j <= columns; j++)
        LC_COPY(w + j * count, weights + j * stride, count);
    for (int64_t j = 0; design->scale && j < columns; j++)
        for (int64_t k = 0; k < count; k++) {
            w[columns * count + k] += w[j * count + k] * design->shift[j];
            w[j * count + k] /= design->scale[j];
        }
}

void lc_export_weights(const lc_design_t *design, const lc_problem_t *problem, const double *w,
                       lc_model_t *model)
{
    const int64_t columns = model->columns, count = problem->functions;
    const int64_t stride = lc_decision_functions(&model->decision);
    double *weights = model->linear.weights + problem->first_function;
    for (int64_t j = 0; weights != w && j <= columns; j++)
        LC_COPY(weights + j * stride, w + j * count, count);
    lc_fold_transform((lc_transform_t){design->shift, design->scale}, columns, count, stride,
                      weights);
}

static lc_status_t describe_plan(lc_model_t *model, lc_error_t **error)
{
    char names[256] = "";
    for (lc_algorithm_t algorithm = 0; algorithm < LC_ALGORITHM_COUNT; algorithm++) {
        const size_t length = strlen(names);
        if (model->outcome.algorithms >> algorithm & 1)
            lc_format(names + length, sizeof names - length, "%s%s", length ? "+" : "",
                      lc_get_algorithm_name(algorithm));
    }
    model->plan = *names ? lc_arena_copy_string(&model->arena, names, strlen(names)) : nullptr;
    return lc_arena_check(&model->arena, error);
}

lc_status_t lc_linear_finish(lc_job_t *job, lc_error_t **error)
{
    LC_TRY(describe_plan(job->model, error));
    return lc_linear_complete(job->model, error);
}
