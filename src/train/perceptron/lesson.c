#include "train/perceptron/lesson.h"

/* A tie with a wrong class is a mistake, as a score of 0 is with two classes. */
static int judge_jointly(lc_lesson_t *lesson, int64_t position, const double *scores,
                         int64_t stride)
{
    const lc_problem_t *problem = lesson->problem;
    const int64_t row = lesson->epochs.order[position];
    const int32_t right = (int32_t)problem->sample.targets[row];
    int32_t rival = right == 0;
    double top = scores[rival * stride];
    for (int32_t k = rival + 1; k < problem->functions; k++) {
        const bool better = (scores[k * stride] > top) & (k != right);
        rival = better ? k : rival;
        top = better ? scores[k * stride] : top;
    }
    if (scores[right * stride] > top)
        return 0;
    lc_rule_t *rule = lesson->epochs.rules;
    const double weight = problem->sample.weights[row], step = rule->steps + (double)position;
    lesson->changes[0] = (lc_change_t){right, weight, step};
    lesson->changes[1] = (lc_change_t){rival, -weight, step};
    rule->mistakes++;
    return 2;
}

static int judge_each(lc_lesson_t *lesson, int64_t position, const double *scores, int64_t stride)
{
    const lc_problem_t *problem = lesson->problem;
    const int64_t row = lesson->epochs.order[position];
    int count = 0;
    for (int32_t k = 0; k < problem->functions; k++) {
        lc_rule_t *rule = &lesson->epochs.rules[k];
        const double y =
            2.0 * (problem->sample.targets[row] == (problem->functions == 1 ? 1 : k)) - 1;
        if (y * scores[k * stride] > 0 || rule->separated)
            continue;
        lesson->changes[count++] =
            (lc_change_t){k, y * problem->sample.weights[row], rule->steps + (double)position};
        rule->mistakes++;
    }
    return count;
}

static void change_expansion(lc_lesson_t *lesson, int64_t row, lc_change_t change)
{
    const int64_t first = change.function * (lesson->point_count + 1),
                  point = lesson->school->inherited + row;
    lc_weights_add(&lesson->coefficients, first + point, change.amount, change.step);
    if (lesson->school->has_intercept)
        lc_weights_add(&lesson->coefficients, first + lesson->point_count, change.amount,
                       change.step);
    const lc_update_t update = {(double)lesson->points[point],
                                (double)(lesson->problem->first_function + change.function),
                                change.amount, change.step};
    if (lesson->school->voted && !lc_buffer_append(&lesson->updates, &update, sizeof update))
        lesson->arena.failed = true;
}

int lc_lesson_judge(lc_lesson_t *lesson, int64_t position, const double *scores, int64_t stride)
{
    const int count = lesson->problem->joint ? judge_jointly(lesson, position, scores, stride)
                                             : judge_each(lesson, position, scores, stride);
    for (int i = 0; lesson->points && i < count; i++)
        change_expansion(lesson, lesson->epochs.order[position], lesson->changes[i]);
    return count;
}

lc_status_t lc_lesson_check(const lc_lesson_t *lesson, lc_error_t **error)
{
    lc_context_t probe = *lesson->context;
    LC_TRY(lc_reserve_memory(&probe, (double)lesson->updates.size, "the list of updates so far",
                             error));
    return lc_arena_check(&lesson->arena, error);
}

lc_status_t lc_lesson_run(lc_lesson_t *lesson, const lc_learner_t *learner, lc_error_t **error)
{
    LC_TRY(lc_arena_check(&lesson->arena, error));
    return lc_epochs_run(&lesson->epochs, learner, lesson->job, lesson->problem, lesson->context,
                         &lesson->school->records[lesson->problem->first_function].mistakes,
                         lesson->outcome, error);
}

double lc_lesson_steps_before(const lc_lesson_t *lesson, int64_t function)
{
    return lesson->job->initial_model->history.steps
        .values[lesson->problem->first_function + function];
}

static void resume_expansion(const lc_lesson_t *lesson, int64_t function)
{
    const lc_model_t *initial_model = lesson->job->initial_model;
    const lc_matrix_t *terms = &initial_model->expansion.coefficients;
    const int64_t own = lesson->problem->first_function + function,
                  first = function * (lesson->point_count + 1);
    const double *results = terms->values, *latest = lesson->school->averaged
                                                         ? initial_model->history.latest.values
                                                         : results;
    const double steps = lc_lesson_steps_before(lesson, function),
                 intercept = initial_model->expansion.intercepts[own];
    for (int64_t at = lc_row_start(terms, own); at < lc_row_start(terms, own + 1); at++)
        lc_weights_resume(&lesson->coefficients, first + ((const int32_t *)terms->indices)[at],
                          latest[at], results[at], steps);
    lc_weights_resume(&lesson->coefficients, first + lesson->point_count,
                      lesson->school->averaged ? latest[lc_matrix_entries(terms) + own] : intercept,
                      intercept, steps);
}

lc_status_t lc_lesson_open(lc_lesson_t *lesson, lc_error_t **error)
{
    const lc_problem_t *problem = lesson->problem;
    const int64_t rows = problem->sample.view.rows, inherited = lesson->school->inherited;
    LC_TRY(lc_epochs_init(&lesson->epochs, lesson->job, problem, rows, lesson->context,
                          &lesson->arena, error));
    lesson->changes = LC_NEW(&lesson->arena, lc_change_t, problem->functions);
    if (!lesson->school->points.state)
        return lc_arena_check(&lesson->arena, error);

    lesson->point_count = inherited + rows;
    lesson->points = LC_NEW(&lesson->arena, int64_t, lesson->point_count);
    LC_TRY(lc_weights_init(&lesson->coefficients, problem->functions * (lesson->point_count + 1),
                           lesson->school->averaged, lesson->context, &lesson->arena, error));
    for (int64_t i = 0; i < lesson->point_count; i++)
        lesson->points[i] =
            i < inherited ? i : inherited + lc_problem_member(problem, i - inherited);
    for (int32_t k = 0; lesson->job->initial_model && k < problem->functions; k++)
        resume_expansion(lesson, k);
    return LC_OK;
}

/* A point's changes to one function all have one sign, so the latest and the mean coefficients are
 * zero for the same points. */
static lc_status_t keep_function(lc_lesson_t *lesson, const lc_problem_t *on_points,
                                 int64_t function, lc_error_t **error)
{
    const int64_t own = on_points->first_function + function,
                  first = function * (lesson->point_count + 1);
    const double *latest = lesson->coefficients.latest + first,
                 steps = lc_function_steps(lesson->job, on_points, function);
    lc_terms_t *terms = &((lc_machine_t *)lesson->school->points.state)->terms[own];
    LC_TRY(lc_terms_keep(terms, on_points, latest, 1, error));
    terms->intercept = latest[lesson->point_count];
    if (!lesson->school->averaged)
        return LC_OK;
    lesson->school->latest[own] = *terms;
    terms->coefficients = LC_NEW(on_points->results, double, terms->count);
    LC_TRY(lc_arena_check(on_points->results, error));
    for (int64_t i = 0, at = 0; i < lesson->point_count; i++)
        if (latest[i] != 0)
            terms->coefficients[at++] = lc_weights_result(&lesson->coefficients, first + i, steps);
    terms->intercept = lc_weights_result(&lesson->coefficients, first + lesson->point_count, steps);
    return LC_OK;
}

lc_status_t lc_lesson_keep_terms(lc_lesson_t *lesson, lc_error_t **error)
{
    lc_problem_t on_points = *lesson->problem;
    on_points.sample.view.rows = lesson->point_count;
    on_points.members = lesson->points;
    for (int32_t k = 0; k < on_points.functions; k++)
        LC_TRY(keep_function(lesson, &on_points, k, error));
    lc_series_t *updates = &lesson->school->records[on_points.first_function].updates;
    updates->count = (int64_t)(lesson->updates.size / sizeof(double));
    updates->values = lc_buffer_move_to_arena(&lesson->updates, on_points.results);
    return lc_arena_check(on_points.results, error);
}
