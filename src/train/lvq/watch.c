/* Kohonen's rules may push the prototypes out so slowly that no one batch shows it. So a model
 * keeps the mean and the variance of its recent rows, which do not drift with the prototypes. Among
 * the centres of any clusters of those rows, one is within a standard deviation of the mean. */
#include "linalg/moments.h"
#include "train/lvq/lvq.h"

/* Older rows fade, so that the data may change. */
#define REMEMBERED_ROWS 2000.0

/* Adds a batch's moments to those that are kept. */
static void pool(const lc_job_t *job, const lc_moments_t *moments, double rows)
{
    const double *scale = job->sample.view.scale;
    double *watch = job->model->history.squares.values, *mean = watch + LC_WATCH_MEAN;
    watch[LC_WATCH_ROWS] = fmin(fmax(watch[LC_WATCH_ROWS], 0) + rows, REMEMBERED_ROWS);
    const double share = rows / watch[LC_WATCH_ROWS];
    double variance = (1 - share) * watch[LC_WATCH_VARIANCE];
    for (int64_t j = 0; j < job->sample.view.columns; j++) {
        const double factor = scale ? scale[j] : 1, step = moments->mean[j] - mean[j];
        variance += share * (moments->variance[j] + (1 - share) * step * step) * factor * factor;
        mean[j] += share * step;
    }
    watch[LC_WATCH_VARIANCE] = fmin(variance, DBL_MAX);
}

static lc_status_t gauge(const lc_job_t *job, lc_arena_t *arena, lc_error_t **error)
{
    const lc_view_t *view = &job->sample.view;
    const int64_t count = lc_min(view->rows, LC_MOST_GAUGED);
    int64_t rows[LC_MOST_GAUGED];
    double weights[LC_MOST_GAUGED];
    for (int64_t i = 0; i < count; i++)
        rows[i] = lc_get_partition_offset(view->rows, count, i);
    lc_view_t raw = *view;
    raw.rows = lc_lvq_set_outliers_aside(*view, rows, count, arena);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < raw.rows; i++) {
        rows[i] = lc_view_source(view, rows[i]);
        weights[i] = 1;
    }
    raw.subset = rows;
    raw.shift = raw.scale = nullptr;
    lc_context_t context = *job->context;
    lc_moments_t moments;
    LC_TRY(lc_moments_init(&moments, &raw, &context, arena, error));
    lc_moments_measure(&moments, weights);
    if (lc_moments_check(&moments, nullptr) == LC_OK) /* or else these rows are wild */
        pool(job, &moments, (double)raw.rows);
    return LC_OK;
}

lc_status_t lc_lvq_watch_rows(const lc_job_t *job, lc_error_t **error)
{
    lc_arena_t arena = {0};
    const lc_status_t status = gauge(job, &arena, error);
    lc_arena_release(&arena);
    return status;
}

/* The squared distance from the rows' mean to the nearest of a model's prototypes. */
static double measure_gap(const lc_job_t *job, const lc_model_t *model)
{
    const double *scale = job->sample.view.scale,
                 *mean = job->model->history.squares.values + LC_WATCH_MEAN;
    const int64_t columns = model->prototypes.codebook.columns;
    double least = INFINITY;
    for (int64_t p = 0; p < model->prototypes.codebook.count; p++) {
        const double *prototype = model->prototypes.values + p * columns;
        double square = 0;
        for (int64_t j = 0; j < job->sample.view.columns; j++) {
            const double step =
                ((j < columns ? prototype[j] : 0) - mean[j]) * (scale ? scale[j] : 1);
            square += step * step;
        }
        least = fmin(least, square);
    }
    return least;
}

/* Prototypes that are on their way to rows in a new place have not strayed. */
bool lc_lvq_has_strayed(const lc_job_t *job, double mistakes)
{
    const double *watch = job->model->history.squares.values;
    if (!job->initial_model || watch[LC_WATCH_ROWS] < LC_FEWEST_GAUGED ||
        !(mistakes >= LC_SUSPECT_MISTAKES * (double)job->sample.view.rows))
        return false;
    const double gap = measure_gap(job, job->model);
    return gap > LC_DIVERGED_GROWTH * watch[LC_WATCH_VARIANCE] &&
           gap > measure_gap(job, job->initial_model);
}
