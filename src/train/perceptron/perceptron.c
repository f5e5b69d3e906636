/* The kind `perceptron`: from options to a form, and from the class problems to one model. */
#include "linalg/stack.h"
#include "train/linear/design.h"
#include "train/perceptron/lesson.h"

/* An error this large in a kernel value changes only a step that was all but a tie. */
#define TOLERABLE_ERROR 1e-5

static bool has_kernel(const lc_job_t *job)
{
    return !lc_params_is(job->params, LC_OPTION_PERCEPTRON_KERNEL, "linear");
}

static lc_status_t inherit_points(lc_job_t *job, lc_school_t *school, lc_error_t **error)
{
    const lc_matrix_t *vectors = &job->initial_model->expansion.vectors;
    lc_matrix_t stacked;
    lc_view_t parts[] = {lc_view_of(vectors), job->sample.view};

    parts[1].shift = parts[1].scale = nullptr;
    LC_TRY(lc_stack(parts, 2, &stacked, job->context, job->arena, error));
    double *weights = LC_NEW(job->arena, double, stacked.rows);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int64_t i = 0; i < stacked.rows; i++)
        weights[i] = 1;
    school->inherited = vectors->rows;
    school->points.row_weights = weights;
    school->points.sample.view = lc_view_of(&stacked);
    school->points.sample.view.shift = job->sample.view.shift;
    school->points.sample.view.scale = job->sample.view.scale;
    return LC_OK;
}

static lc_status_t begin_expansion(lc_job_t *job, lc_school_t *school, lc_kernel_t kernel,
                                   lc_error_t **error)
{
    school->points = *job;
    if (job->initial_model) {
        LC_TRY(inherit_points(job, school, error));
        kernel.gamma = job->initial_model->expansion.kernel.gamma;
    }
    LC_TRY(lc_machine_begin(&school->points, &kernel, error));
    lc_machine_t *machine = school->points.state;
    machine->quick = has_kernel(job) ? lc_gram_quicken(&machine->exact, job->params,
                                                       TOLERABLE_ERROR * machine->exact.largest,
                                                       job->context, job->arena)
                                     : machine->exact;
    school->latest = LC_NEW(job->arena, lc_terms_t, lc_decision_functions(&job->model->decision));
    return lc_arena_check(job->arena, error);
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    lc_model_t *model = job->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    lc_kernel_t kernel;
    LC_TRY(lc_kernel_from_params(&kernel, params, error));
    LC_TRY(lc_params_check_applicable(
        params, LC_OPTION_PRECISION,
        has_kernel(job) || lc_params_is(params, LC_OPTION_PRECISION, "f64"),
        "with a kernel; a linear perceptron works in double precision", error));
    LC_TRY(lc_epochs_begin(job, job->dataset->matrix.rows, error));
    const lc_school_t initial = {.averaged = lc_params_is(params, LC_OPTION_VARIANT, "averaged"),
                                 .voted = lc_params_is(params, LC_OPTION_VARIANT, "voted"),
                                 .has_intercept =
                                     lc_params_is(params, LC_OPTION_FIT_INTERCEPT, "true"),
                                 .records = LC_NEW(job->arena, lc_record_t, functions)};
    lc_school_t *school = job->state = LC_CLONE(job->arena, lc_school_t, &initial, 1);
    LC_TRY(lc_arena_check(job->arena, error));
    if (has_kernel(job) || school->voted)
        return begin_expansion(job, school, kernel, error);
    LC_TRY(lc_linear_allocate(model, error));
    if (school->averaged)
        model->history.latest = lc_series_new(model, (model->columns + 1) * functions, nullptr);
    return lc_arena_check(&model->arena, error);
}

static lc_status_t learn(lc_lesson_t *lesson, lc_error_t **error)
{
    LC_TRY(lc_lesson_open(lesson, error));
    LC_TRY(has_kernel(lesson->job) ? lc_learn_dual(lesson, error) : lc_learn_primal(lesson, error));
    return lesson->points ? lc_lesson_keep_terms(lesson, error) : LC_OK;
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *outcome, lc_error_t **error)
{
    lc_lesson_t lesson = {.job = job,
                          .school = job->state,
                          .problem = problem,
                          .context = context,
                          .outcome = outcome};
    const lc_status_t status = learn(&lesson, error);
    lc_buffer_release(&lesson.updates);
    lc_arena_release(&lesson.arena);
    return status;
}

static void add_up_mistakes(lc_model_t *model, const lc_record_t *records, int64_t count)
{
    int64_t epochs = 0;
    for (int64_t k = 0; k < count; k++)
        epochs = lc_max(epochs, records[k].mistakes.count);
    const lc_series_t sums = model->history.mistakes = lc_series_new(model, epochs, nullptr);
    for (int64_t k = 0; sums.values && k < count; k++)
        for (int64_t epoch = 0; epoch < records[k].mistakes.count; epoch++)
            sums.values[epoch] += records[k].mistakes.values[epoch];
    model->outcome.iterations = epochs;
}

/* In the layout of the coefficients, with the intercepts last. */
static void gather_latest(lc_model_t *model, const lc_terms_t *terms, int64_t functions)
{
    int64_t entries = 0;
    for (int64_t k = 0; k < functions; k++)
        entries += terms[k].count;
    model->history.latest = lc_series_new(model, entries + functions, nullptr);
    double *values = model->history.latest.values;
    for (int64_t k = 0, at = 0; values && k < functions; at += terms[k++].count) {
        LC_COPY(values + at, terms[k].coefficients, terms[k].count);
        values[entries + k] = terms[k].intercept;
    }
}

static void gather_updates(const lc_job_t *job, const lc_record_t *records, int64_t functions)
{
    const lc_series_t before =
        job->initial_model ? job->initial_model->history.updates : (lc_series_t){0};
    int64_t count = before.count;
    for (int64_t k = 0; k < functions; k++)
        count += records[k].updates.count;
    job->model->history.updates = lc_series_new(job->model, count, nullptr);
    double *values = job->model->history.updates.values;
    for (int64_t k = -1; values && k < functions; k++) {
        const lc_series_t part = k < 0 ? before : records[k].updates;
        if (part.count > 0)
            LC_COPY(values, part.values, part.count);
        values += part.count;
    }
}

/* Updates name points, and the support names rows of the points' matrix. The model wants its own
 * vectors for the first, and for the second the rows of all batches, counted on from one to the
 * next. */
static void renumber(const lc_job_t *job, const lc_school_t *school)
{
    const lc_model_t *model = job->model;
    const lc_machine_t *machine = school->points.state;
    lc_update_t *updates = (lc_update_t *)model->history.updates.values;
    for (int64_t i = 0; i < model->history.updates.count / LC_UPDATE_FIELDS; i++)
        updates[i].vector = machine->numbers[(int64_t)updates[i].vector];
    double *support = model->expansion.support;
    for (int64_t i = 0; job->initial_model && i < model->expansion.coefficients.columns; i++) {
        const int64_t point = (int64_t)support[i], row = point - school->inherited;
        support[i] = row < 0 ? job->initial_model->expansion.support[point]
                             : job->initial_model->history.rows +
                                   (double)lc_view_source(&job->sample.view, row);
    }
}

static lc_status_t finish(lc_job_t *job, lc_error_t **error)
{
    lc_school_t *school = job->state;
    lc_model_t *model = job->model;
    const int64_t functions = lc_decision_functions(&model->decision);
    add_up_mistakes(model, school->records, functions);
    if (!school->points.state) {
        lc_fold_transform(model->transform, model->columns, functions, functions,
                          model->linear.weights);
        if (school->averaged)
            lc_fold_transform(model->transform, model->columns, functions, functions,
                              model->history.latest.values);
        return lc_weights_complete(model, error);
    }
    if (school->averaged)
        gather_latest(model, school->latest, functions);
    if (school->voted)
        gather_updates(job, school->records, functions);
    LC_TRY(lc_machine_finish(&school->points, error));
    renumber(job, school);
    return LC_OK;
}

const lc_trainer_t lc_perceptron_trainer = {LC_LINEAR_BLOCK, begin, solve, .finish = finish};
