/* The grid that is searched when none is given. */
#include "fit/training_set.h"
#include "runtime/text.h"
#include "select/search.h"
#include "train/svr_defaults.h"

enum { MAX_VALUES = 8 };

/* What the values of an axis are multiples of. */
typedef enum unit { ONE, GAMMA, SVR_C, SVR_EPSILON, UNIT_COUNT } unit_t;

typedef struct axis {
    const char *kind, *kernel; /* nullptr for any */
    const char *option;
    unit_t unit;
    double values[MAX_VALUES]; /* closed by a zero */
} axis_t;

/* Of the rows for an option, the first that fits counts. Simpler models come first, and so win a
 * tie. */
static const axis_t axes[] = {
    {"svm", "linear", "C", ONE, {0x1p-8, 0x1p-6, 0x1p-4, 0.25, 1, 4}},
    {"svr", "linear", "C", SVR_C, {0x1p-8, 0x1p-6, 0x1p-4, 0.25, 1, 4}},
    {"svm", nullptr, "C", ONE, {0.25, 1, 4, 16, 64}},
    {"svr", nullptr, "C", SVR_C, {0.25, 1, 4, 16, 64}},
    {"linear-svm", nullptr, "C", ONE, {1e-4, 1e-3, 0.01, 0.1, 1, 10}},
    {"linear-svr", nullptr, "C", SVR_C, {1e-4, 1e-3, 0.01, 0.1, 1, 10}},
    {nullptr, nullptr, "C", ONE, {1e-3, 0.01, 0.1, 1, 10, 100, 1000}},
    {"svr", nullptr, "epsilon", SVR_EPSILON, {1}},
    {"linear-svr", nullptr, "epsilon", SVR_EPSILON, {1}},
    {"one-class", nullptr, "nu", ONE, {0.01, 0.05, 0.1, 0.2, 0.5}},
    {"kernel-ridge", nullptr, "alpha", ONE, {10, 1, 0.1, 0.01}},
    {"ridge", nullptr, "alpha", ONE, {1e4, 1000, 100, 10, 1, 0.1, 0.01, 1e-3}},
    {"perceptron", nullptr, "max_iter", ONE, {5, 20, 80}},
    {"tagger", nullptr, "max_iter", ONE, {5, 10, 20}},
    {"lvq", nullptr, "prototypes_per_class", ONE, {1, 2, 4, 8, 16, 32}},
    {nullptr, "poly", "gamma", GAMMA, {1}},
    {nullptr, "sigmoid", "gamma", GAMMA, {0x1p-6, 0x1p-4, 0.25, 1}},
    {nullptr, nullptr, "gamma", GAMMA, {0x1p-6, 0x1p-4, 0.25, 1, 4}},
    {nullptr, "poly", "degree", ONE, {2, 3, 4}},
};

static bool is_unset(const lc_params_t *params, const char *name)
{
    const lc_option_id_t id = lc_params_find(params, name);
    if (id == LC_OPTION_END || params->values[id])
        return false;
    const lc_option_id_t replaced_by_nu =
        lc_get_kind(params)->task == LC_TASK_REGRESS ? LC_OPTION_EPSILON : LC_OPTION_C;
    if (id == replaced_by_nu && !lc_params_is(params, LC_OPTION_NU, "none"))
        return false;
    if (id == LC_OPTION_C)
        return !lc_params_is(params, LC_OPTION_PENALTY, "none");
    return id == LC_OPTION_PROTOTYPES ? !params->prototypes : lc_kernel_takes(params, id);
}

static bool is_axis_applicable(const axis_t *axis, const lc_params_t *params)
{
    const lc_option_id_t kernel = lc_params_find(params, "kernel");
    return (!axis->kind || strcmp(axis->kind, params->kind_name) == 0) &&
           (!axis->kernel || (kernel && lc_params_is(params, kernel, axis->kernel)));
}

static bool is_within_unit_range(const lc_matrix_t *matrix)
{
    const bool sparse = matrix->layout == LC_SPARSE;
    for (int64_t i = 0; i < matrix->rows; i++) {
        const int64_t first = sparse ? lc_row_start(matrix, i) : 0,
                      end = sparse ? lc_row_start(matrix, i + 1) : matrix->columns;
        for (int64_t at = first; at < end; at++)
            if (fabs(sparse ? lc_real_at(matrix->values, matrix->type, at)
                            : lc_dense_at(matrix, i, at)) > 1)
                return false;
    }
    return true;
}

/* Rows within [-1, 1] are taken to be scaled already. A gamma that is given is meant for the rows
 * as they are, and so is a kernel of the caller's own. A table is scaled by default. */
static lc_status_t choose_scale(lc_params_t *params, const lc_dataset_t *dataset,
                                lc_error_t **error)
{
    const lc_option_id_t kernel = lc_params_find(params, "kernel");
    const bool supplied = kernel && (lc_params_is(params, kernel, "precomputed") ||
                                     lc_params_is(params, kernel, "callback"));
    if (!is_unset(params, "scale") || dataset->schema || supplied ||
        params->values[LC_OPTION_GAMMA] || is_within_unit_range(&dataset->matrix))
        return LC_OK;
    const lc_view_t view = lc_view_of(&dataset->matrix);
    return lc_params_assign(params, "scale",
                            lc_view_prefers_dense(&view, 1) ? "standard" : "maxabs", error);
}

static double nearest_power_of_two(double value)
{
    return exp2(round(log2(value)));
}

static void measure_target_units(const lc_job_t *job, double units[UNIT_COUNT])
{
    if (lc_get_kind(job->params)->path_option == LC_OPTION_SVR_C &&
        job->model->decision.targets == 1) {
        const lc_svr_defaults_t defaults = lc_svr_compute_defaults(job);
        units[SVR_C] = defaults.c;
        units[SVR_EPSILON] = defaults.epsilon;
    }
}

/* What gamma=scale comes to on all rows, and svr's default C and epsilon. */
static lc_status_t measure_units(lc_job_t *job, double units[UNIT_COUNT], lc_error_t **error)
{
    LC_TRY(lc_preview_training_set(job, error));
    measure_target_units(job, units);
    if (!is_unset(job->params, "gamma"))
        return LC_OK;
    lc_kernel_t kernel;
    lc_gram_t gram;
    LC_TRY(lc_kernel_from_params(&kernel, job->params, error));
    LC_TRY(lc_gram_init(&gram, &kernel, &job->sample.view, job->row_weights, job->context,
                        job->arena, error));
    /* The Laplacian's distance grows as the root of the one that gamma=scale is made for. */
    const double gamma = gram.kernel.gamma;
    units[GAMMA] = nearest_power_of_two(
        kernel.type == LC_KERNEL_LAPLACIAN ? sqrt(gamma / (double)gram.view.columns) : gamma);
    return LC_OK;
}

static lc_status_t add_axis(lc_grid_t *grid, const axis_t *axis, double unit, lc_error_t **error)
{
    char texts[MAX_VALUES][LC_NUMBER_SIZE];
    const char *values[MAX_VALUES];
    int32_t count = 0;
    for (; count < MAX_VALUES && axis->values[count] > 0; count++) {
        lc_format_real(texts[count], axis->values[count] * unit);
        values[count] = texts[count];
    }
    return lc_grid_multiply(grid, nullptr, axis->option, values, count, error);
}

/* Fills `values` with a geometric sequence between the ends of `range`. */
static void interpolate_range(lc_penalty_range_t range, double *values, int32_t count)
{
    const double ratio = range.weakest / range.strongest;
    values[0] = range.strongest;
    for (int32_t i = 1; i < count; i++)
        values[i] =
            i == count - 1 ? range.weakest : range.strongest * pow(ratio, i / (count - 1.0));
}

static const axis_t *find_axis(const lc_params_t *params, lc_option_id_t option)
{
    for (const axis_t *axis = axes; axis < axes + LC_COUNT(axes); axis++)
        if (strcmp(axis->option, lc_option(option)->name) == 0 && is_axis_applicable(axis, params))
            return axis;
    return nullptr;
}

/* A path option that has no row in `axes` takes its values from the data. The strongest penalty is
 * left out, since its model is constant. */
static lc_status_t add_measured_axis(lc_grid_t *grid, const lc_job_t *job, lc_error_t **error)
{
    const lc_kind_t *kind = lc_get_kind(job->params);
    if (!kind->compute_penalty_range)
        return LC_OK;
    const char *option = lc_option(kind->path_option)->name;
    if (!is_unset(job->params, option))
        return LC_OK;
    lc_penalty_range_t range;
    LC_TRY(kind->compute_penalty_range(job, &range, error));
    double values[MAX_VALUES + 1];
    interpolate_range(range, values, LC_COUNT(values));
    axis_t axis = {.option = option};
    LC_COPY(axis.values, values + 1, MAX_VALUES);
    return add_axis(grid, &axis, 1, error);
}

/* The first cell stands for them all: an option is unset until an axis has set it there. */
static lc_status_t fill_grid(lc_grid_t *grid, const lc_params_t *base, lc_job_t *job,
                             lc_error_t **error)
{
    LC_TRY(lc_grid_add(grid, base, error));
    LC_TRY(choose_scale(&grid->cells->params, job->dataset, error));
    lc_params_t first = lc_params_merge_shallow(base, &grid->cells->params);
    double units[UNIT_COUNT] = {1, 1, 1, 1};
    job->params = &first;
    LC_TRY(measure_units(job, units, error));
    for (const axis_t *axis = axes; axis < axes + LC_COUNT(axes); axis++) {
        first = lc_params_merge_shallow(base, &grid->cells->params);
        if (is_axis_applicable(axis, &first) && is_unset(&first, axis->option))
            LC_TRY(add_axis(grid, axis, units[axis->unit], error));
    }
    first = lc_params_merge_shallow(base, &grid->cells->params);
    return add_measured_axis(grid, job, error);
}

lc_status_t lc_build_default_grid(lc_grid_t *grid, const lc_params_t *base,
                                  const lc_dataset_t *dataset, const lc_context_t *context,
                                  lc_error_t **error)
{
    lc_arena_t arena = {0};
    lc_context_t child_context = *context;
    lc_job_t job = {
        .dataset = dataset, .model = lc_model_create(), .context = &child_context, .arena = &arena};
    const lc_status_t status =
        job.model ? fill_grid(grid, base, &job, error) : LC_FAIL_MEMORY(error);
    if (status != LC_OK)
        lc_grid_release(grid);
    lc_model_destroy(job.model);
    lc_arena_release(&arena);
    return status;
}

/* The ends of the default grid's axis for the path option, which every such option has unless the
 * data determines its range. */
static lc_penalty_range_t get_axis_range(const lc_job_t *job, lc_option_id_t option)
{
    const axis_t *axis = find_axis(job->params, option);
    double units[UNIT_COUNT] = {1, 1, 1, 1};
    measure_target_units(job, units);
    int last = MAX_VALUES - 1;
    while (axis->values[last] == 0)
        last--;
    return (lc_penalty_range_t){axis->values[0] * units[axis->unit],
                                axis->values[last] * units[axis->unit]};
}

lc_status_t lc_build_default_path(double *values, int32_t count, const lc_params_t *params,
                                  const lc_dataset_t *dataset, lc_context_t context,
                                  lc_error_t **error)
{
    const lc_kind_t *kind = lc_get_kind(params);
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {};
    [[gnu::cleanup(lc_model_clear)]] lc_model_t model = {};
    lc_job_t job = {.params = params,
                    .dataset = dataset,
                    .model = &model,
                    .context = &context,
                    .arena = &arena};
    LC_TRY(lc_mapping_check(&dataset->mapping, error));
    LC_TRY(lc_preview_training_set(&job, error));
    lc_penalty_range_t range = {};
    if (kind->compute_penalty_range)
        LC_TRY(kind->compute_penalty_range(&job, &range, error));
    interpolate_range(range.strongest > 0 ? range : get_axis_range(&job, kind->path_option), values,
                      count);
    return LC_OK;
}
