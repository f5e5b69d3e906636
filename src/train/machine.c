#include "train/machine.h"

#include "kernel/pairings.h"

lc_status_t lc_machine_begin(lc_job_t *job, const lc_kernel_t *kernel, lc_error_t **error)
{
    if (job->sample.view.rows > INT32_MAX)
        return LC_FAIL(error, LC_ERROR_DATA, "a kernel machine takes at most %d rows", INT32_MAX);
    lc_machine_t *machine = job->state = LC_NEW(job->arena, lc_machine_t, 1);
    lc_terms_t *terms =
        LC_NEW(job->arena, lc_terms_t, lc_decision_functions(&job->model->decision));
    LC_TRY(lc_arena_check(job->arena, error));
    machine->terms = terms;
    LC_TRY(lc_gram_init(&machine->exact, kernel, &job->sample.view, job->row_weights, job->context,
                        job->arena, error));
    if (job->hints.pairings)
        lc_gram_use_pairings(&machine->exact, job->hints.pairings);
    return LC_OK;
}

lc_status_t lc_terms_keep(lc_terms_t *terms, const lc_problem_t *problem,
                          const double *coefficients, int64_t step, lc_error_t **error)
{
    const int64_t rows = problem->sample.view.rows;
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++)
        count += coefficients[i * step] != 0;
    terms->rows = LC_NEW(problem->results, int64_t, count);
    terms->coefficients = LC_NEW(problem->results, double, count);
    LC_TRY(lc_arena_check(problem->results, error));
    terms->count = 0;
    for (int64_t i = 0; i < rows; i++)
        if (coefficients[i * step] != 0) {
            terms->rows[terms->count] = lc_problem_member(problem, i);
            terms->coefficients[terms->count++] = coefficients[i * step];
        }
    return LC_OK;
}

/* Numbers the rows that any function uses, and writes their rows in the dataset to `sources`. */
static int64_t unite(const lc_job_t *job, int64_t functions, int32_t *numbers, int64_t *sources)
{
    const lc_machine_t *machine = job->state;
    for (int64_t k = 0; k < functions; k++)
        for (int64_t i = 0; i < machine->terms[k].count; i++)
            numbers[machine->terms[k].rows[i]] = 1;
    int32_t count = 0;
    for (int64_t row = 0; row < job->sample.view.rows; row++)
        if (numbers[row]) {
            sources[count] = lc_view_source(&job->sample.view, row);
            numbers[row] = count++;
        }
    return count;
}

static void gather_terms(const lc_job_t *job, int64_t functions, int64_t vectors,
                         const int32_t *numbers)
{
    const lc_terms_t *terms = ((const lc_machine_t *)job->state)->terms;
    lc_expansion_t *expansion = &job->model->expansion;
    lc_arena_t *arena = &job->model->arena;
    int64_t *starts = LC_NEW(arena, int64_t, functions + 1), total = 0;
    for (int64_t k = 0; k < functions; k++)
        total += terms[k].count;
    int32_t *indices = LC_NEW(arena, int32_t, total);
    double *values = LC_NEW(arena, double, total);
    expansion->intercepts = LC_NEW(arena, double, functions);
    expansion->margins = terms[0].margin > 0 ? LC_NEW(arena, double, functions) : nullptr;
    for (int64_t k = 0; !arena->failed && k < functions; k++) {
        starts[k + 1] = starts[k] + terms[k].count;
        LC_COPY(values + starts[k], terms[k].coefficients, terms[k].count);
        for (int64_t i = 0; i < terms[k].count; i++)
            indices[starts[k] + i] = numbers[terms[k].rows[i]];
        expansion->intercepts[k] = terms[k].intercept;
        if (expansion->margins)
            expansion->margins[k] = terms[k].margin;
        if (terms[k].needs_double)
            expansion->kernel.precision = LC_F64;
    }
    expansion->coefficients = lc_sparse_matrix(functions, vectors, values, indices, starts);
}

/* The vectors are kept as they were given, so that they can be read back. */
static void copy_vectors(const lc_job_t *job, const int64_t *sources, int64_t count)
{
    lc_model_t *model = job->model;
    lc_expansion_t *expansion = &model->expansion;
    lc_kernel_t *kernel = &expansion->kernel;
    expansion->support = LC_NEW(&model->arena, double, count);
    for (int64_t i = 0; expansion->support && i < count; i++)
        expansion->support[i] = (double)lc_machine_origin(job->state, sources[i]);
    if (kernel->scale) {
        kernel->shift = LC_CLONE(&model->arena, double, kernel->shift, model->columns);
        kernel->scale = LC_CLONE(&model->arena, double, kernel->scale, model->columns);
    }
    lc_view_t view = lc_view_of(&job->sample.view.matrix);
    view.subset = sources;
    view.rows = kernel->type == LC_KERNEL_PRECOMPUTED ? 0 : count;
    if (view.form == LC_FORM_SPARSE && !kernel->sparse)
        view.form = LC_FORM_F64;
    lc_context_t context = *job->context;
    context.available_bytes = INFINITY;
    lc_view_materialize(&view, &context, &model->arena);
    expansion->vectors = view.matrix;
}

static void keep_products(const lc_job_t *job, int64_t functions)
{
    const lc_terms_t *terms = ((const lc_machine_t *)job->state)->terms;
    lc_arena_t *arena = &job->model->arena;
    lc_products_t *kept = job->model->expansion.products = LC_NEW(arena, lc_products_t, functions);
    for (int64_t k = 0; kept && k < functions; k++) {
        kept[k] = terms[k].products;
        kept[k].values = LC_CLONE(arena, double, kept[k].values, kept[k].count);
    }
}

lc_status_t lc_machine_finish(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    lc_machine_t *machine = job->state;
    int32_t *numbers = machine->numbers = LC_NEW(job->arena, int32_t, job->sample.view.rows);
    int64_t *sources = LC_NEW(job->arena, int64_t, job->sample.view.rows);
    LC_TRY(lc_arena_check(job->arena, error));
    const int64_t count = unite(job, functions, numbers, sources);
    model->expansion.kernel = machine->quick.kernel;
    gather_terms(job, functions, count, numbers);
    copy_vectors(job, sources, count);
    if (job->hints.on_path)
        keep_products(job, functions);
    LC_TRY(lc_arena_check(&model->arena, error));
    LC_TRY(lc_check_cancellation(job->context, error));
    return lc_expansion_complete(model, error);
}

/* Both lists of rows rise, so one merge matches them. */
void lc_machine_recall(const lc_job_t *job, const lc_problem_t *problem, int64_t function,
                       double *coefficients, int64_t step)
{
    if (!job->params->warm_start || !job->params->warm_start->expansion.intercepts)
        return;
    const lc_expansion_t *start = &job->params->warm_start->expansion;
    const lc_sparse_row_t terms = lc_sparse_row(&start->coefficients, function);
    for (int64_t i = 0, at = 0; i < problem->sample.view.rows; i++) {
        const double source = (double)lc_view_source(&problem->sample.view, i);
        while (at < terms.count && start->support[terms.indices[at]] < source)
            at++;
        coefficients[i * step] =
            at < terms.count && start->support[terms.indices[at]] == source ? terms.values[at] : 0;
    }
}
