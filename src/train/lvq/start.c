/* How many prototypes each class gets, and where they start. */
#include "data/class_options.h"
#include "linalg/cursor.h"
#include "linalg/stack.h"
#include "model/predict.h"
#include "train/lvq/lvq.h"

#include <stdlib.h>

/* By default a class gets this share of the root of its rows, up to a limit; and the prototypes
 * together hold no more values than the rows have other than zero. */
#define ROOT_SHARE 0.5
#define MOST_BY_DEFAULT 20.0
enum { DENSITY_ROWS = 256 };

/* k-means only has to find a start, so it looks at this many rows for each centre, this many times.
 */
enum { ROWS_PER_CENTRE = 40, FEWEST_ROWS = 1000, KMEANS_ROUNDS = 8 };

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double lc_lvq_usual_square(double *squares, int64_t count)
{
    qsort(squares, (size_t)count, sizeof *squares, compare_reals);
    return squares[(count - 1) * 9 / 10];
}

int64_t lc_lvq_set_outliers_aside(lc_view_t view, int64_t *rows, int64_t count, lc_arena_t *arena)
{
    view.form = view.form == LC_FORM_SPARSE ? LC_FORM_SPARSE : LC_FORM_F64;
    const lc_tile_buffer_t *buffer = lc_tile_buffers(&view, 1, 1, arena);
    double *squares = LC_NEW(arena, double, count), *sorted = LC_NEW(arena, double, count);
    if (arena->failed)
        return count;
    for (int64_t i = 0; i < count; i++) {
        const lc_matrix_t tile = lc_view_tile(&view, rows[i], 1, buffer);
        const lc_row_t row = lc_tile_row(&tile, 0);
        lc_simd()->row_product(row.values, nullptr, row.count, row.values, 1, &squares[i]);
        sorted[i] = squares[i];
    }
    const double usual = lc_lvq_usual_square(sorted, count);
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++)
        if (usual == 0 || squares[i] <= LC_WILD_RATIO * usual) {
            LC_SWAP(int64_t, rows[kept], rows[i]);
            kept++;
        }
    return kept;
}

static int32_t trained_place(const lc_decision_t *decision, const char *label)
{
    const int32_t place = lc_classes_find(&decision->classes, label);
    int32_t k = 0;
    while (k < decision->trained_count && decision->trained[k] != place)
        k++;
    return k < decision->trained_count ? k : -1;
}

/* The place among the trained classes of each given prototype. */
static lc_status_t place_given(const lc_job_t *job, double **places, lc_error_t **error)
{
    const lc_dataset_t *given = job->params->prototypes;
    LC_TRY(lc_error_add_context(lc_dataset_require_classes(given, error), error, "the prototypes"));
    if (given->attributes.names.count > 0 || job->dataset->attributes.names.count > 0)
        return LC_FAIL(error, LC_ERROR_DATA, "prototypes cannot be given for named attributes");
    const int64_t columns = given->matrix.columns + lc_column_offset(job->model, given->numbering);
    if (given->numbering.open ? columns > job->model->columns : columns != job->model->columns)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the prototypes have %" PRId64 " columns, but the data has %" PRId64,
                       columns, job->model->columns);
    *places = LC_NEW(job->arena, double, given->matrix.rows);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int64_t i = 0; i < given->matrix.rows; i++) {
        const char *label = given->labels.classes.names[given->labels.codes[i]];
        (*places)[i] = trained_place(&job->model->decision, label);
        if ((*places)[i] < 0)
            return LC_FAIL(error, LC_ERROR_DATA,
                           "a prototype has the label '%.80s', which no row of the data has",
                           label);
    }
    return LC_OK;
}

/* A stream starts from a sample, in which a class has fewer rows than it has in all. */
static double all_rows_of(const lc_job_t *job, int32_t k, int64_t present)
{
    const lc_decision_t *decision = &job->model->decision;
    const lc_stream_state_t *stream_state = job->hints.stream_state;
    if (!stream_state || present == 0)
        return (double)present;
    const char *name = decision->classes.names[decision->trained[k]];
    return (double)stream_state->class_rows[lc_classes_find(&job->dataset->labels.classes, name)];
}

/* The share of values that are not zero, however they are stored. Failure is left in the arena. */
static double density_of(lc_view_t view, lc_arena_t *arena)
{
    view.shift = view.scale = nullptr;
    const lc_cursor_t cursor = lc_cursor_open(&view, arena);
    const int64_t count = lc_min(view.rows, DENSITY_ROWS);
    double present = 0;
    for (int64_t i = 0; !arena->failed && i < count; i++) {
        const lc_row_t row = lc_cursor_row(&cursor, lc_get_partition_offset(view.rows, count, i));
        for (int64_t at = 0; at < row.count; at++)
            present += lc_real_at(row.values, lc_form_type(view.form), at) != 0;
    }
    return present / (double)lc_max(1, count * view.columns);
}

static lc_status_t count_by_option(const lc_job_t *job, int64_t *counts, lc_error_t **error)
{
    const lc_decision_t *decision = &job->model->decision;
    const lc_view_t *view = &job->sample.view;
    double *wanted = LC_NEW(job->arena, double, decision->classes.count);
    const double density = density_of(*view, job->arena);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int64_t i = 0; i < view->rows; i++)
        counts[(int64_t)job->sample.targets[i]]++;
    for (int32_t k = 0; k < decision->trained_count; k++) {
        const double rows = all_rows_of(job, k, counts[k]);
        wanted[decision->trained[k]] =
            fmax(1, fmin(fmin(ROOT_SHARE * sqrt(rows), MOST_BY_DEFAULT), density * rows));
    }
    LC_TRY(lc_class_counts(job->params, &decision->classes, wanted, job->arena, error));
    for (int32_t k = 0; k < decision->trained_count; k++) {
        const int64_t count =
            (int64_t)fmin(wanted[decision->trained[k]], all_rows_of(job, k, counts[k]));
        if (count > counts[k])
            return LC_FAIL(
                error, LC_ERROR_OPTION,
                "a streamed fit has sampled only %" PRId64
                " rows of the class '%.80s' for its %" PRId64
                " prototypes; raise memory_mb, lower prototypes_per_class, or give the prototypes",
                counts[k], decision->classes.names[decision->trained[k]], count);
        counts[k] = count;
    }
    return LC_OK;
}

lc_status_t lc_lvq_count(const lc_job_t *job, lc_error_t **error)
{
    const lc_decision_t *decision = &job->model->decision;
    const lc_model_t *forerunner = lc_lvq_forerunner(job);
    int64_t *starts = LC_NEW(&job->model->arena, int64_t, decision->trained_count + 1),
            *counts = starts + 1;
    LC_TRY(lc_arena_check(&job->model->arena, error));
    if (forerunner && !forerunner->prototypes.values)
        return LC_FAIL(error, LC_ERROR_ARGUMENT, "the warm start has no prototypes");
    for (int32_t k = 0; forerunner && k < decision->trained_count; k++)
        counts[k] = forerunner->prototypes.starts[k + 1] - forerunner->prototypes.starts[k];
    double *places = nullptr;
    if (!forerunner)
        LC_TRY(job->params->prototypes ? place_given(job, &places, error)
                                       : count_by_option(job, counts, error));
    for (int64_t i = 0; places && i < job->params->prototypes->matrix.rows; i++)
        counts[(int64_t)places[i]]++;
    for (int32_t k = 0; k < decision->trained_count; k++) {
        if (counts[k] == 0)
            return LC_FAIL(error, LC_ERROR_DATA, "no prototype is given for the class '%.80s'",
                           decision->classes.names[decision->trained[k]]);
        starts[k + 1] += starts[k];
    }
    job->model->prototypes.starts = starts;
    job->model->prototypes.codebook.count = starts[decision->trained_count];
    return starts[decision->trained_count] <= INT32_MAX
               ? LC_OK
               : LC_FAIL(error, LC_ERROR_OPTION, "there are more than %d prototypes", INT32_MAX);
}

/* Row numbers, class by class, and each class's first. */
typedef struct groups {
    int64_t *rows, *starts;
} groups_t;

static groups_t group_rows(const double *classes, int64_t rows, int32_t count, lc_arena_t *arena)
{
    const groups_t groups = {LC_NEW(arena, int64_t, rows), LC_NEW(arena, int64_t, count + 2)};
    if (!arena->failed)
        lc_group_by_target(classes, rows, count, groups.rows, groups.starts);
    return groups;
}

typedef struct clustering {
    const lc_lvq_t *lvq;
    groups_t groups; /* shuffled within each class */
    atomic_bool failed;
} clustering_t;

typedef struct cluster {
    lc_codebook_t codebook;
    lc_finder_t finder;
    int64_t *members;
    double *centres, *sums, *masses, *keeps;
} cluster_t;

/* A centre that wins no row stays where it is. */
static void move_centres(cluster_t *cluster, const double *weights, int64_t tile_rows)
{
    lc_codebook_t *codebook = &cluster->codebook;
    const int64_t rows = cluster->finder.view.rows;
    lc_codebook_fill(codebook, cluster->centres);
    LC_ZERO(cluster->sums, codebook->count * codebook->columns);
    LC_ZERO(cluster->masses, codebook->count);
    for (int64_t first = 0; first < rows; first += tile_rows) {
        lc_finder_load(&cluster->finder, first, lc_min(tile_rows, rows - first));
        for (int64_t i = 0; i < lc_min(tile_rows, rows - first); i++) {
            const int64_t nearest =
                lc_finder_nearest(&cluster->finder, i, 0, codebook->count).prototype;
            const lc_row_t point = lc_finder_point(&cluster->finder, i, nearest);
            lc_layout_add_row(&codebook->layout, cluster->sums, nearest, &point,
                              weights[cluster->members[first + i]]);
            cluster->masses[nearest] += weights[cluster->members[first + i]];
        }
    }
    for (int64_t p = 0; p < codebook->count; p++) {
        cluster->keeps[p] = cluster->masses[p] < DBL_MIN;
        cluster->masses[p] = cluster->masses[p] < DBL_MIN ? 0 : 1 / cluster->masses[p];
    }
    lc_layout_combine(&codebook->layout, cluster->centres, cluster->masses, cluster->sums,
                      cluster->keeps, cluster->centres);
    if (codebook->metric.cosine)
        lc_layout_normalise(&codebook->layout, cluster->centres, cluster->masses, cluster->centres);
}

/* The first rows of the class are its first centres. */
static void cluster_class(void *closure, int64_t k, int worker)
{
    (void)worker;
    clustering_t *job = closure;
    const lc_lvq_t *lvq = job->lvq;
    const int64_t count = lvq->starts[k + 1] - lvq->starts[k], columns = lvq->codebook.columns;
    const bool moves = lc_params_is(lvq->job->params, LC_OPTION_INIT, "kmeans");
    lc_arena_t arena = {0};
    cluster_t cluster = {.codebook = {{.cosine = lvq->codebook.metric.cosine},
                                      count,
                                      columns,
                                      lvq->codebook.sparse,
                                      .type = lvq->codebook.sparse ? LC_F64 : lvq->codebook.type},
                         .members = job->groups.rows + job->groups.starts[k],
                         .sums = LC_NEW(&arena, double, count *columns),
                         .masses = LC_NEW(&arena, double, count),
                         .keeps = LC_NEW(&arena, double, count)};
    lc_view_t view = lvq->view;
    view.rows = lc_min(job->groups.starts[k + 1] - job->groups.starts[k],
                       lc_max(FEWEST_ROWS, ROWS_PER_CENTRE * count));
    view.rows =
        lc_max(count, lc_lvq_set_outliers_aside(lvq->view, cluster.members, view.rows, &arena));
    int64_t *subset = LC_NEW(&arena, int64_t, view.rows);
    for (int64_t i = 0; subset && i < view.rows; i++)
        subset[i] = lc_view_source(&lvq->view, cluster.members[i]);
    view.subset = subset;
    const int64_t tile_rows = lc_finder_plan(&cluster.codebook, &view);
    lc_codebook_init(&cluster.codebook, &arena);
    lc_finder_init(&cluster.finder, &cluster.codebook, &view, tile_rows, &arena);
    cluster.centres = lc_codebook_lay_out(&cluster.codebook, &view, &arena);

    for (int round = 0; !arena.failed && moves && round < (count > 1 ? KMEANS_ROUNDS : 1) &&
                        !lc_is_cancelled(lvq->context) && !lc_is_deadline_exceeded(lvq->context);
         round++)
        move_centres(&cluster, lvq->job->sample.weights, tile_rows);
    for (int64_t p = 0; !arena.failed && p < count; p++)
        for (int64_t j = 0; j < columns; j++)
            if (cluster.centres[lc_get_weight_index(&cluster.codebook.layout, j, p)] != 0)
                lvq->prototypes[lc_get_weight_index(&lvq->codebook.layout, j, lvq->starts[k] + p)] =
                    cluster.centres[lc_get_weight_index(&cluster.codebook.layout, j, p)];
    if (arena.failed)
        job->failed = true;
    lc_arena_release(&arena);
}

static lc_status_t start_from_rows(lc_lvq_t *lvq, lc_error_t **error)
{
    const int32_t classes = lvq->job->model->decision.trained_count;
    clustering_t job = {
        lvq, .groups = group_rows(lvq->job->sample.targets, lvq->view.rows, classes, &lvq->arena)};
    lvq->prototypes = LC_NEW(&lvq->arena, double, lvq->codebook.count * lvq->codebook.columns);
    LC_TRY(lc_arena_check(&lvq->arena, error));
    lc_random_t random =
        lc_random_stream((uint64_t)lc_params_number(lvq->job->params, LC_OPTION_SEED), 1);
    for (int32_t k = 0; k < classes; k++)
        lc_random_shuffle(&random, job.groups.rows + job.groups.starts[k],
                          job.groups.starts[k + 1] - job.groups.starts[k]);
    lc_parallel_for(
        lvq->context,
        lc_get_thread_count(lvq->context,
                            (double)lvq->view.rows * lc_finder_cost(&lvq->codebook, &lvq->view)),
        classes, cluster_class, &job);
    return job.failed ? LC_FAIL_MEMORY(error) : lc_check_cancellation(lvq->context, error);
}

lc_status_t lc_lvq_start_prototypes(lc_lvq_t *lvq, lc_error_t **error)
{
    const lc_job_t *job = lvq->job;
    const lc_dataset_t *given = job->params->prototypes;
    const lc_model_t *forerunner = lc_lvq_forerunner(job);
    if (!given && !forerunner)
        return start_from_rows(lvq, error);
    const lc_matrix_t matrix =
        given ? given->matrix
              : lc_dense_matrix(lvq->codebook.count, forerunner->prototypes.codebook.columns,
                                forerunner->prototypes.values, LC_F64);
    lc_view_t view = lc_view_of(&matrix);
    if (given) {
        double *places = nullptr;
        LC_TRY(place_given(job, &places, error));
        view.subset =
            group_rows(places, matrix.rows, job->model->decision.trained_count, &lvq->arena).rows;
        view.index_offset = lc_column_offset(job->model, given->numbering);
    } else if (matrix.columns < job->model->columns) {
        const lc_view_t parts[] = {view, {.columns = job->model->columns}};
        LC_TRY(lc_stack(parts, 2, &view.matrix, lvq->context, &lvq->arena, error));
    }
    view.columns = job->model->columns;
    view.shift = lvq->view.shift;
    view.scale = lvq->view.scale;
    lvq->prototypes = lc_codebook_lay_out(&lvq->codebook, &view, &lvq->arena);
    return lc_arena_check(&lvq->arena, error);
}
