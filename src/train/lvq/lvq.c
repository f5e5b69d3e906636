/* The kind `lvq`: from options to a codebook, and from trained prototypes back to the data's units.
 */
#include "train/lvq/lvq.h"

#include "linalg/moments.h"
#include "linalg/vector.h"
#include "platform/resources.h"

/* A matrix of more rows costs more than it adds, unless it is asked for. */
enum { DEFAULT_RANK = 64 };

/* The size of the values is judged from this many rows. Larger ones later only make the search
 * slower. */
enum { SURVEYED_ROWS = 1024 };

/* Single precision needs the rows' mean square to stay this far inside its range. */
#define NARROW_RANGE 1e20

/* Sparse distances come from |x|^2 + |w|^2 - 2 x.w. If the mean's square is this many times the
 * variance, that would cancel, and rows are made dense a tile at a time. */
#define TOO_FAR_FOR_SPARSE 1e6

/* If Kohonen's rules diverge at the default rate, they start again at this share of it. */
#define RETRY_RATE_SHARE 0.1
static constexpr int MOST_RETRIES = 5;

/* The job's state: the scaled columns, without their shift. */
typedef struct survey {
    double offset, variance; /* the mean's square, and the summed variance */
    bool *constant;          /* per column: it cannot affect a distance */
} survey_t;

static lc_lvq_rule_t rule_of(const lc_params_t *params)
{
    return (lc_lvq_rule_t)lc_params_choice(params, LC_OPTION_RULE);
}

static lc_status_t check_options(const lc_params_t *params, lc_error_t **error)
{
    const lc_lvq_rule_t rule = rule_of(params);
    const bool chosen = !params->prototypes && !params->warm_start;
    const struct {
        lc_option_id_t option;
        bool applies;
        const char *when;
    } uses[] = {{LC_OPTION_LVQ_RATE, rule < LC_GLVQ, "to lvq1, olvq1, lvq2 and lvq3"},
                {LC_OPTION_SHUFFLE, rule < LC_GLVQ, "to lvq1, olvq1, lvq2 and lvq3"},
                {LC_OPTION_SCHEDULE, rule < LC_GLVQ && rule != LC_OLVQ1, "to lvq1, lvq2 and lvq3"},
                {LC_OPTION_WINDOW, rule == LC_LVQ2 || rule == LC_LVQ3, "to lvq2 and lvq3"},
                {LC_OPTION_LVQ_EPSILON, rule == LC_LVQ3, "to lvq3"},
                {LC_OPTION_STEEPNESS, rule >= LC_GLVQ, "to glvq, grlvq, gmlvq and lgmlvq"},
                {LC_OPTION_LVQ_TOL, rule >= LC_GLVQ, "to glvq, grlvq, gmlvq and lgmlvq"},
                {LC_OPTION_RANK, rule >= LC_GMLVQ, "to gmlvq and lgmlvq"},
                {LC_OPTION_LOCALITY, rule == LC_LGMLVQ, "to lgmlvq"},
                {LC_OPTION_PROTOTYPES, chosen, "when the prototypes are not given"},
                {LC_OPTION_INIT, chosen, "when the prototypes are not given"}};
    for (int i = 0; i < LC_COUNT(uses); i++)
        LC_TRY(lc_params_check_applicable(params, uses[i].option, uses[i].applies, uses[i].when,
                                          error));
    return LC_OK;
}

static lc_status_t define_metric(const lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    lc_model_t *model = job->model;
    lc_codebook_t *codebook = &model->prototypes.codebook;
    lc_metric_t *metric = &codebook->metric;
    const lc_lvq_rule_t rule = rule_of(params);
    if (rule == LC_GRLVQ)
        metric->roots = LC_NEW(&model->arena, double, model->columns);
    if (rule < LC_GMLVQ)
        return lc_arena_check(&model->arena, error);

    const int64_t inherited =
        job->initial_model ? job->initial_model->prototypes.codebook.metric.rank : 0;
    const bool each = lc_params_is(params, LC_OPTION_LOCALITY, "prototype");
    metric->rank = inherited
                       ? inherited
                       : (int64_t)lc_params_number_or(params, LC_OPTION_RANK,
                                                      fmin((double)model->columns, DEFAULT_RANK));
    metric->count = rule == LC_GMLVQ ? 1 : each ? codebook->count : model->decision.trained_count;
    if (metric->rank > model->columns)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "rank is %" PRId64 ", but the data has only %" PRId64 " columns",
                       metric->rank, model->columns);
    lc_context_t probe = *job->context;
    LC_TRY(lc_reserve_memory(
        &probe, (double)model->columns * (double)lc_metric_width(metric) * sizeof(double),
        "a metric of this rank", error));
    int64_t *starts = LC_NEW(&model->arena, int64_t, metric->count + 1);
    for (int64_t m = 1; starts && m <= metric->count; m++)
        starts[m] = m == metric->count ? codebook->count : each ? m : model->prototypes.starts[m];
    metric->starts = starts;
    metric->omega = LC_NEW(&model->arena, double, model->columns *lc_metric_width(metric));
    return lc_arena_check(&model->arena, error);
}

/* A metric needs to know the constant columns, and so all rows. */
static lc_status_t measure_columns(const lc_job_t *job, survey_t *survey, lc_arena_t *arena,
                                   lc_error_t **error)
{
    const double *scale = job->sample.view.scale;
    const bool cosine = job->model->prototypes.codebook.metric.cosine;
    lc_context_t context = *job->context;
    lc_moments_t moments;
    lc_view_t raw = job->sample.view;
    raw.shift = raw.scale = nullptr;
    if (rule_of(job->params) < LC_GRLVQ)
        raw.rows = lc_min(raw.rows, SURVEYED_ROWS);
    LC_TRY(lc_moments_init(&moments, &raw, &context, arena, error));
    lc_moments_measure(&moments, job->sample.weights);
    LC_TRY(lc_moments_check(&moments, error));
    double largest = 0;
    for (int64_t j = 0; j < raw.columns; j++) {
        const double factor = scale ? scale[j] : 1, mean = moments.mean[j] * factor;
        survey->offset += mean * mean;
        survey->variance += moments.variance[j] * factor * factor;
        survey->constant[j] = moments.variance[j] == 0 && (!cosine || mean == 0);
        largest = fmax(largest, fabs(mean));
    }
    if (largest > 0 && survey->offset + survey->variance < DBL_MIN / DBL_EPSILON)
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "values of about %.0e are too small to square; use scale=maxabs", largest);
    return LC_OK;
}

static lc_status_t choose_form(lc_job_t *job, lc_error_t **error)
{
    lc_codebook_t *codebook = &job->model->prototypes.codebook;
    const lc_view_t *view = &job->sample.view;
    survey_t *survey = job->state = LC_CLONE(
        job->arena, survey_t, &(survey_t){.constant = LC_NEW(job->arena, bool, view->columns)}, 1);
    LC_TRY(lc_arena_check(job->arena, error));
    lc_arena_t arena = {0};
    const lc_status_t status = measure_columns(job, survey, &arena, error);
    lc_arena_release(&arena);
    const bool near = job->initial_model ? job->initial_model->prototypes.codebook.sparse
                                         : survey->offset <= TOO_FAR_FOR_SPARSE * survey->variance;
    codebook->sparse = near && !lc_view_prefers_dense(view, 2) &&
                       !(codebook->metric.cosine && lc_view_shifts(view));
    return status;
}

/* The winners are the same in either precision, so single is taken wherever it can hold the values.
 */
static void choose_precision(const lc_job_t *job)
{
    lc_codebook_t *codebook = &job->model->prototypes.codebook;
    const survey_t *survey = job->state;
    const double square = survey->variance + survey->offset;
    const bool narrows =
        !lc_params_is(job->params, LC_OPTION_PRECISION, "f64") &&
        !lc_codebook_is_by_column(codebook) && !lc_metric_is_local(&codebook->metric) &&
        (codebook->metric.cosine || (square < NARROW_RANGE && square > 1 / NARROW_RANGE));
    codebook->type = narrows ? LC_F32 : LC_F64;
}

/* The earlier model may have fewer columns, or no watch. */
static void begin_watch(const lc_job_t *job)
{
    lc_model_t *model = job->model;
    const lc_series_t watch = model->history.squares =
        lc_series_new(model, LC_WATCH_MEAN + model->columns, nullptr);
    const lc_series_t before =
        job->initial_model ? job->initial_model->history.squares : (lc_series_t){0};
    if (watch.values && before.count > 0)
        LC_COPY(watch.values, before.values, lc_min(before.count, watch.count));
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    lc_codebook_t *codebook = &model->prototypes.codebook;
    const lc_view_t *view = &job->sample.view;
    LC_TRY(check_options(job->params, error));
    if (job->params->prototypes && lc_lvq_forerunner(job))
        return LC_FAIL(error, LC_ERROR_ARGUMENT,
                       "a fit starts from a model or from prototypes, not from both");
    codebook->columns = model->columns;
    codebook->metric.cosine = lc_params_is(job->params, LC_OPTION_DISTANCE, "cosine");
    LC_TRY(choose_form(job, error));
    LC_TRY(lc_lvq_count(job, error));
    const double bytes = 2.0 * (double)codebook->count * (double)model->columns * sizeof(double);
    if (bytes > lc_get_memory_limit())
        return LC_FAIL(error, LC_ERROR_MEMORY,
                       "%" PRId64 " prototypes of %" PRId64
                       " columns take %.0f MB, which is more than this process may use",
                       codebook->count, model->columns, bytes / LC_MEGABYTE);
    LC_TRY(define_metric(job, error));
    choose_precision(job);
    LC_TRY(lc_history_begin(job, view->rows, lc_sum(view->rows, job->sample.weights), error));
    model->history.latest =
        lc_series_new(model, codebook->count + 1,
                      job->initial_model ? job->initial_model->history.latest.values : nullptr);
    if (rule_of(job->params) < LC_GLVQ)
        begin_watch(job);
    model->prototypes.values = LC_NEW(&model->arena, double, codebook->count * model->columns);
    return lc_arena_check(&model->arena, error);
}

static void export_prototypes(const lc_lvq_t *lvq, lc_transform_t origin)
{
    const lc_weight_layout_t *layout = &lvq->codebook.layout;
    double *values = lvq->job->model->prototypes.values;
    for (int64_t first = 0; first < layout->functions; first += LC_DOUBLES_PER_LINE)
        for (int64_t j = 0; j < layout->columns; j++)
            for (int64_t p = first; p < lc_min(first + LC_DOUBLES_PER_LINE, layout->functions);
                 p++) {
                const double value = lvq->prototypes[lc_get_weight_index(layout, j, p)];
                values[p * layout->columns + j] =
                    origin.scale ? value / origin.scale[j] + origin.shift[j] : value;
            }
}

static lc_status_t learn(lc_lvq_t *lvq, lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_job_t *job = lvq->job;
    const lc_transform_t origin = lc_choose_origin(job->model, &lvq->view, &lvq->arena);
    LC_TRY(lc_arena_check(&lvq->arena, error));
    lvq->view.shift = origin.shift;
    lvq->view.scale = origin.scale;

    lvq->codebook = job->model->prototypes.codebook;
    lvq->metric = (double *)(lvq->codebook.metric.roots ? lvq->codebook.metric.roots
                                                        : lvq->codebook.metric.omega);
    lvq->tile_rows = lc_finder_plan(&lvq->codebook, &lvq->view);
    LC_TRY(lc_reserve_memory(lvq->context,
                             lc_codebook_bytes(&lvq->codebook) + (double)lvq->codebook.count *
                                                                     (double)lvq->codebook.columns *
                                                                     sizeof(double),
                             "a working copy of the prototypes", error));
    lc_codebook_init(&lvq->codebook, &lvq->arena);
    LC_TRY(lc_lvq_start_prototypes(lvq, error));
    if (lvq->metric)
        LC_TRY(lc_lvq_start_metric(lvq, ((const survey_t *)job->state)->constant, error));
    LC_TRY(lvq->rule < LC_GLVQ ? lc_lvq_kohonen(lvq, outcome, error)
                               : lc_lvq_generalised(lvq, outcome, error));
    export_prototypes(lvq, origin);
    return lvq->codebook.metric.omega ? lc_lvq_align_metric(lvq, error) : LC_OK;
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_history_t *history = &job->model->history;
    double *watch = history->squares.values;
    const bool guarded = watch && lc_params_is(job->params, LC_OPTION_LVQ_RATE, "auto");
    const bool watched = guarded && !job->model->prototypes.codebook.metric.cosine; /* or bounded */
    const double cuts = guarded ? fmin(fmax(watch[LC_WATCH_CUTS], 0), MOST_RETRIES) : 0;
    if (watched)
        LC_TRY(lc_lvq_watch_rows(job, error));
    for (int attempt = 0;; attempt++) {
        lc_context_t child_context = *context;
        lc_lvq_t lvq = {.job = job,
                        .rule = rule_of(job->params),
                        .context = &child_context,
                        .view = problem->sample.view,
                        .mean_weight = history->weight / history->rows,
                        .starts = job->model->prototypes.starts,
                        .memory = history->latest.values,
                        .restraint = pow(RETRY_RATE_SHARE, cuts + attempt),
                        .setback = pow(RETRY_RATE_SHARE, attempt),
                        .may_give_up = guarded && cuts + attempt < MOST_RETRIES};
        const lc_status_t status = learn(&lvq, outcome, error);
        lc_arena_release(&lvq.arena);
        const bool strayed = status == LC_OK && watched && lvq.may_give_up &&
                             lc_lvq_has_strayed(job, outcome->objective);
        if (status != LC_OK || !guarded || !(strayed || lvq.diverged))
            return status;
        /* A small batch may seem to diverge by chance, which must not slow the later ones. */
        if (strayed || lvq.view.rows >= LC_MOST_GAUGED)
            watch[LC_WATCH_CUTS]++;
    }
}

static lc_status_t finish(lc_job_t *job, lc_error_t **error)
{
    return lc_prototypes_complete(job->model, error);
}

const lc_trainer_t lc_lvq_trainer = {1, begin, solve, .finish = finish};
