/* The perceptron in its weights. */
#include "linalg/cursor.h"
#include "train/perceptron/lesson.h"

/* Values that are visited between looks at the clock. */
#define BATCH_VALUES 1e6

typedef struct primal {
    lc_lesson_t *lesson;
    lc_view_t view;
    lc_cursor_t cursor;
    int64_t functions;
    lc_weight_layout_t bank;
    lc_weights_t weights;
    double *scores;
} primal_t;

static void add_row(const primal_t *primal, lc_row_t row, lc_change_t change)
{
    lc_weights_add_row(&primal->weights, &primal->bank, change.function, &row,
                       primal->lesson->school->has_intercept, change.amount, change.step);
}

static lc_status_t visit(void *self, int64_t first, int64_t count, lc_error_t **error)
{
    const primal_t *primal = self;
    lc_lesson_t *lesson = primal->lesson;
    const int64_t *order = lesson->epochs.order;
    for (int64_t position = first; position < first + count; position++) {
        lc_cursor_prefetch(&primal->cursor, order + position, lesson->epochs.examples - position);
        const lc_row_t row = lc_cursor_row(&primal->cursor, order[position]);
        lc_layout_score_row(&primal->bank, primal->weights.latest, &row, primal->scores);
        const int changes = lc_lesson_judge(lesson, position, primal->scores, 1);
        for (int i = 0; i < changes; i++)
            add_row(primal, row, lesson->changes[i]);
    }
    return lc_lesson_check(lesson, error);
}

/* A model's weights are for rows as they are given, and the learner's for scaled ones. */
static void resume_weights(const primal_t *primal, int64_t function)
{
    const lc_model_t *initial_model = primal->lesson->job->initial_model;
    const lc_transform_t *transform = &primal->lesson->job->model->transform;
    const int64_t stride = lc_decision_functions(&initial_model->decision),
                  columns = initial_model->columns;
    const int64_t own = primal->lesson->problem->first_function + function;
    const double *results = initial_model->linear.weights + own;
    const double *latest =
        primal->weights.lag ? initial_model->history.latest.values + own : results;
    const double steps = lc_lesson_steps_before(primal->lesson, function);
    double latest_intercept = latest[columns * stride], intercept = results[columns * stride];
    for (int64_t j = 0; j < columns; j++) {
        const double scale = transform->scale ? transform->scale[j] : 1,
                     shift = transform->scale ? transform->shift[j] : 0;
        lc_weights_resume(&primal->weights, lc_get_weight_index(&primal->bank, j, function),
                          latest[j * stride] / scale, results[j * stride] / scale, steps);
        latest_intercept += latest[j * stride] * shift;
        intercept += results[j * stride] * shift;
    }
    if (primal->lesson->school->has_intercept)
        lc_weights_resume(&primal->weights, lc_get_weight_index(&primal->bank, columns, function),
                          latest_intercept, intercept, steps);
}

/* A voted model holds only its updates. */
static void resume_from_points(const primal_t *primal)
{
    lc_lesson_t *lesson = primal->lesson;
    lc_view_t points = lesson->school->points.sample.view;
    points.form = points.matrix.layout == LC_SPARSE && !lc_view_shifts(&points) ? LC_FORM_SPARSE
                                                                                : LC_FORM_F64;
    const lc_cursor_t cursor = lc_cursor_open(&points, &lesson->arena);
    for (int32_t k = 0; !lesson->arena.failed && k < primal->functions; k++)
        for (int64_t i = 0; i < lesson->school->inherited; i++) {
            const double amount = lesson->coefficients.latest[k * (lesson->point_count + 1) + i];
            if (amount != 0)
                add_row(primal, lc_cursor_row(&cursor, i), (lc_change_t){k, amount, 0});
        }
}

/* Each column is read before it is written, so the learner may be using the model's own weights. */
static void export_weights(const primal_t *primal)
{
    const lc_job_t *job = primal->lesson->job;
    const lc_problem_t *problem = primal->lesson->problem;
    const int64_t stride = lc_decision_functions(&job->model->decision);
    double *results = job->model->linear.weights + problem->first_function,
           *latest = job->model->history.latest.values;
    for (int64_t j = 0; j <= primal->view.columns; j++)
        for (int64_t k = 0; k < primal->functions; k++) {
            const int64_t place = lc_get_weight_index(&primal->bank, j, k);
            if (latest)
                latest[j * stride + problem->first_function + k] = primal->weights.latest[place];
            results[j * stride + k] =
                lc_weights_result(&primal->weights, place, lc_function_steps(job, problem, k));
        }
}

static lc_status_t open_primal(primal_t *primal, lc_error_t **error)
{
    lc_lesson_t *lesson = primal->lesson;
    const lc_model_t *model = lesson->job->model;
    lc_view_t *view = &primal->view;
    view->form =
        lc_view_prefers_dense(view, 1) || lc_view_shifts(view) ? LC_FORM_F64 : LC_FORM_SPARSE;
    primal->bank = lc_choose_weight_layout(view, primal->functions);
    if (primal->bank.function_stride == 1 &&
        primal->functions == lc_decision_functions(&model->decision))
        primal->weights.latest = model->linear.weights;
    primal->scores = LC_NEW(&lesson->arena, double, primal->functions);
    LC_TRY(lc_weights_init(&primal->weights, lc_get_layout_size(&primal->bank),
                           lesson->school->averaged, lesson->context, &lesson->arena, error));
    lc_cursor_prepare(view, lesson->context, &lesson->arena);
    primal->cursor = lc_cursor_open(view, &lesson->arena);
    return LC_OK;
}

lc_status_t lc_learn_primal(lc_lesson_t *lesson, lc_error_t **error)
{
    primal_t primal = {lesson, lesson->problem->sample.view,
                       .functions = lesson->problem->functions};
    LC_TRY(open_primal(&primal, error));
    if (lesson->points)
        resume_from_points(&primal);
    for (int32_t k = 0; !lesson->points && lesson->job->initial_model && k < primal.functions; k++)
        resume_weights(&primal, k);
    const double values = (lc_view_row_length(&primal.view) + 1) * (double)primal.functions;
    LC_TRY(lc_lesson_run(
        lesson, &(lc_learner_t){&primal, visit, 1 + (int64_t)(BATCH_VALUES / values)}, error));
    if (!lesson->points)
        export_weights(&primal);
    return LC_OK;
}
