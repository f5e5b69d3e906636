/* A model is surer of its training rows than of new ones. So the map is fitted to the margins that
 * each row gets from a model that was trained without it, and then put on the model of all rows. */
#include "meta/calibrate.h"

#include "fit/training_set.h"
#include "meta/folds.h"
#include "meta/platt_scaling.h"
#include "platform/clock.h"
#include "runtime/random.h"
#include "train/landmarks/landmarks.h"

static constexpr int FOLDS = 5;

/* Of the progress: what the model of all rows and each fold's take. */
#define FULL_FIT_PROGRESS 0.24
#define FOLD_PROGRESS 0.15

/* Of a time limit: what the model of all rows may take. That leaves as much for the first fold. */
#define FULL_FIT_TIME_FRACTION 0.5

/* An SVM with this `tol` has margins that no longer depend on where it started. */
#define CLOSE_TOLERANCE 1e-3

/* Rows are predicted in batches of about this many margins. */
enum { BATCH_MARGINS = 1 << 20 };

/* The power is one number, but needs every pair's margin. So it is fitted to a sample of at most
 * this many rows. The sample and a batch each take at most this fraction of the memory. */
enum { POWER_ROWS = 2000 };
#define MEMORY_FRACTION 0.125

/* What is kept or needed for each row, beside its margins. */
static constexpr int BYTES_PER_ROW = 128;

typedef struct calibrator {
    lc_model_t *model;
    const lc_dataset_t *dataset;
    lc_params_t params; /* without `probability`; it owns nothing */
    lc_context_t context;
    lc_arena_t arena;

    lc_training_set_t sample; /* with class weights, so that the likeliest class still heeds them */
    int64_t *members;         /* each row's index in the sample, or -1 */
    int32_t classes;
    int64_t functions;
    bool pairs;

    /* With pairs, a row has a margin against each other class. */
    lc_calibration_data_t data;
    double *targets, *weights;
    double *batch;
    int64_t batch_rows;

    lc_random_t random;
    int64_t *chosen, chosen_capacity; /* for the power: rows of `data` */
    double *chosen_margins;           /* chosen x functions */
} calibrator_t;

/* Weighs the rows as the fit will, and finds out before it whether there is anything to do. */
static lc_status_t inspect_training_set(calibrator_t *job, bool *needed, lc_error_t **error)
{
    lc_params_t unscaled = job->params;
    unscaled.values[LC_OPTION_SCALE] = (char[]){"none"};
    lc_model_t outline = {0};
    lc_context_t context = job->context;
    lc_job_t weighing = {&unscaled, job->dataset, .model = &outline, .context = &context,
                         .arena = &job->arena};
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(job->params.kind_name, &kind, error));
    outline.decision.link = kind->link;
    const lc_status_t status = lc_preview_training_set(&weighing, error);
    lc_arena_merge(&job->arena, &outline.arena);
    LC_TRY(status);
    if (weighing.sample.target_type == LC_TARGET_REAL)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "probability=true applies only to classification, and this is a regression");
    *needed = !lc_link_suffices(&outline.decision);
    job->sample = weighing.sample;
    job->classes = outline.decision.trained_count;
    job->functions = lc_decision_functions(&outline.decision);
    job->pairs = outline.decision.scheme == LC_SCHEME_OVO;
    return LC_OK;
}

static lc_status_t allocate_buffers(calibrator_t *job, lc_error_t **error)
{
    const int64_t rows = job->sample.view.rows, all = job->dataset->matrix.rows;
    const int64_t width = job->pairs ? job->classes - 1 : job->functions;
    const double row_bytes = (double)job->functions * sizeof(double);
    const int64_t affordable =
        (int64_t)fmax(1, MEMORY_FRACTION * job->context.available_bytes / row_bytes);
    job->batch_rows = lc_min(lc_min(affordable, all), lc_divide_up(BATCH_MARGINS, job->functions));
    job->chosen_capacity = job->pairs ? lc_min(lc_min(affordable, rows), POWER_ROWS) : 0;
    LC_TRY(lc_reserve_memory(&job->context,
                             (double)all * BYTES_PER_ROW + (double)(rows * width) * sizeof(double) +
                                 (double)(job->batch_rows + job->chosen_capacity) * row_bytes,
                             "probability=true", error));
    lc_arena_t *arena = &job->arena;
    job->members = LC_NEW(arena, int64_t, all);
    job->targets = LC_NEW(arena, double, rows);
    job->weights = LC_NEW(arena, double, rows);
    job->data = (lc_calibration_data_t){0,    (int32_t)width, LC_NEW(arena, double, rows *width),
                                        rows, job->targets,   job->weights};
    job->batch = LC_NEW(arena, double, job->batch_rows * job->functions);
    job->chosen = LC_NEW(arena, int64_t, job->chosen_capacity);
    job->chosen_margins = LC_NEW(arena, double, job->chosen_capacity * job->functions);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t row = 0; row < all; row++)
        job->members[row] = -1;
    for (int64_t i = 0; i < rows; i++)
        job->members[lc_view_source(&job->sample.view, i)] = i;
    return LC_OK;
}

/* The column of `data` in which a row of the class `own` has its margin against `other`. */
static double *get_pair_margins(const calibrator_t *job, int32_t own, int32_t other)
{
    return job->data.margins + (other - (other > own)) * job->data.stride;
}

/* Reservoir sampling: each row so far is as likely as any other to be among the chosen. */
static void consider_for_power(calibrator_t *job, int64_t row, const double *margins)
{
    const int64_t index = row < job->chosen_capacity ? row : lc_random_below(&job->random, row + 1);
    if (index < job->chosen_capacity) {
        job->chosen[index] = row;
        LC_COPY(job->chosen_margins + index * job->functions, margins, job->functions);
    }
}

static void record_margins(calibrator_t *job, int64_t member, const double *margins)
{
    const int64_t row = job->data.rows++;
    const int32_t own = (int32_t)job->sample.targets[member];
    job->targets[row] = own;
    job->weights[row] = job->sample.weights[member];
    if (!job->pairs) {
        for (int64_t k = 0; k < job->functions; k++)
            job->data.margins[k * job->data.stride + row] = margins[k];
        return;
    }
    for (int32_t other = 0; other < job->classes; other++)
        if (other != own)
            get_pair_margins(job, own, other)[row] =
                margins[lc_pair_index(job->classes, own, other)];
    consider_for_power(job, row, margins);
}

static lc_status_t score_rows(calibrator_t *job, const lc_model_t *model, const lc_matrix_t *matrix,
                              lc_rows_t rows, lc_error_t **error)
{
    for (int64_t first = 0; first < rows.count; first += job->batch_rows) {
        const lc_rows_t batch = {rows.list + first, lc_min(job->batch_rows, rows.count - first)};
        LC_TRY(lc_predict_rows(model, matrix, batch, LC_OUTPUT_MARGINS, &job->context, job->batch,
                               error));
        for (int64_t i = 0; i < batch.count; i++)
            if (job->members[batch.list[i]] >= 0)
                record_margins(job, job->members[batch.list[i]], job->batch + i * job->functions);
    }
    return LC_OK;
}

/* A class of one row, or of one group, is not held out: the fold's model would have no function for
 * it. The soft targets keep such a class from looking certain. */
static lc_status_t build_fold(const calibrator_t *job, const lc_fold_t *fold,
                              lc_dataset_t *training, lc_arena_t *arena, lc_error_t **error)
{
    const lc_labels_t *labels = &job->dataset->labels;
    bool *remains = LC_NEW(arena, bool, labels->classes.count);
    LC_TRY(lc_build_training_fold(training, job->dataset, fold, arena, error));
    for (int64_t row = 0; row < training->matrix.rows; row++)
        remains[labels->codes[row]] |= training->weights[row] > 0;
    for (int64_t i = 0; i < fold->held_out.count; i++) {
        const int64_t row = fold->held_out.list[i];
        if (!remains[labels->codes[row]])
            training->weights[row] = lc_dataset_weight(job->dataset, row);
    }
    return LC_OK;
}

/* These options fitted all rows, so only the loss of some can have made them fail here, as it can
 * make nu infeasible. Then the model of all rows stands in. */
static lc_status_t fit_fold(calibrator_t *job, lc_model_t *model, const lc_dataset_t *training,
                            lc_context_t context, bool *fitted, lc_error_t **error)
{
    lc_error_t *failure = nullptr;
    lc_status_t status =
        lc_fit_once(model, &(lc_fit_input_t){.dataset = training}, &job->params, context, &failure);
    *fitted = status == LC_OK;
    status = *fitted || lc_is_recoverable_error(status) ? LC_OK : lc_error_copy(error, failure);
    lc_error_destroy(failure);
    return status;
}

/* A fold that ran out of time is used only if there is no other. */
static lc_status_t use_fold(calibrator_t *job, const lc_fold_t *fold, lc_model_t *model,
                            lc_context_t context, lc_error_t **error)
{
    lc_dataset_t training;
    bool fitted = false;
    LC_TRY(build_fold(job, fold, &training, &model->arena, error));
    LC_TRY(fit_fold(job, model, &training, context, &fitted, error));
    if (fitted ? model->outcome.stop == LC_STOP_TIME_LIMIT : lc_is_deadline_exceeded(&context)) {
        job->model->outcome.stop = LC_STOP_TIME_LIMIT;
        if (job->data.rows > 0)
            return LC_OK;
    }
    return fitted ? score_rows(job, model, &training.matrix, fold->held_out, error)
                  : score_rows(job, job->model, &job->dataset->matrix, fold->held_out, error);
}

static lc_status_t collect_margins(calibrator_t *job, const lc_folds_t *folds, lc_error_t **error)
{
    for (int32_t f = 0; f < folds->count; f++) {
        if (f > 0 && lc_is_deadline_exceeded(&job->context)) {
            job->model->outcome.stop = LC_STOP_TIME_LIMIT;
            break;
        }
        lc_context_t context = job->context;
        context.progress_offset += context.progress_scale * (FULL_FIT_PROGRESS + FOLD_PROGRESS * f);
        context.progress_scale *= FOLD_PROGRESS;
        lc_model_t *model = lc_model_create();
        const lc_status_t status =
            model ? use_fold(job, &folds->each[f], model, context, error) : LC_FAIL_MEMORY(error);
        lc_model_destroy(model);
        LC_TRY(status);
    }
    return LC_OK;
}

static lc_status_t fit_pairs(calibrator_t *job, lc_line_t *maps, lc_error_t **error)
{
    const int64_t rows = job->data.rows;
    int64_t *list = LC_NEW(&job->arena, int64_t, rows),
            *starts = LC_NEW(&job->arena, int64_t, job->classes + 2);
    double *margins = LC_NEW(&job->arena, double, rows),
           *targets = LC_NEW(&job->arena, double, rows),
           *weights = LC_NEW(&job->arena, double, rows);
    LC_TRY(lc_arena_check(&job->arena, error));
    lc_group_by_target(job->targets, rows, job->classes, list, starts);
    for (int32_t a = 0; a < job->classes; a++)
        for (int32_t b = a + 1; b < job->classes; b++) {
            lc_calibration_data_t pair = {0, 1, margins, rows, targets, weights};
            for (int is_positive = 0; is_positive < 2; is_positive++) {
                const int32_t own = is_positive ? b : a;
                for (int64_t i = starts[own]; i < starts[own + 1]; i++, pair.rows++) {
                    margins[pair.rows] = get_pair_margins(job, own, a + b - own)[list[i]];
                    targets[pair.rows] = is_positive;
                    weights[pair.rows] = job->weights[list[i]];
                }
            }
            LC_TRY(lc_fit_platt_scaling(&pair, &job->context, maps++, error));
        }
    return LC_OK;
}

/* Coupling takes each pair's doubt at face value, though most pairs never saw a row's class. With
 * many classes that leaves the probabilities too flat, which a power above 1 corrects. */
static lc_status_t fit_power(calibrator_t *job, double *power, lc_error_t **error)
{
    const lc_decision_t *decision = &job->model->decision;
    const int64_t rows = lc_min(job->chosen_capacity, job->data.rows);
    double *scratch = LC_NEW(&job->arena, double, lc_decision_scratch(decision)),
           *scores = LC_NEW(&job->arena, double, decision->classes.count),
           *targets = LC_NEW(&job->arena, double, rows),
           *weights = LC_NEW(&job->arena, double, rows);
    const lc_calibration_data_t coupled = {
        rows, job->classes, LC_NEW(&job->arena, double, rows * job->classes),
        rows, targets,      weights};
    LC_TRY(lc_arena_check(&job->arena, error));
    for (int64_t i = 0; i < rows && !lc_is_cancelled(&job->context); i++) {
        lc_decide(decision, LC_OUTPUT_SCORES, 1, job->chosen_margins + i * job->functions, scratch,
                  scores);
        for (int32_t k = 0; k < job->classes; k++)
            coupled.margins[k * rows + i] = scores[decision->trained[k]];
        targets[i] = job->targets[job->chosen[i]];
        weights[i] = job->weights[job->chosen[i]];
    }
    LC_TRY(lc_check_cancellation(&job->context, error));
    return lc_fit_power(&coupled, &job->context, power, error);
}

/* This takes little time, and a model is no use without it, so no time limit applies. */
static lc_status_t fit_map(calibrator_t *job, lc_error_t **error)
{
    lc_calibration_t *calibration = &job->model->decision.calibration;
    *calibration =
        (lc_calibration_t){LC_MAP_FITTED, LC_NEW(&job->model->arena, double,
                                                 lc_map_size(LC_MAP_FITTED, job->functions))};
    LC_TRY(lc_arena_check(&job->model->arena, error));
    double *power = lc_calibration_power(calibration, job->functions);
    *power = 1;
    job->context.deadline = INFINITY;
    job->context.progress_offset +=
        job->context.progress_scale * (FULL_FIT_PROGRESS + FOLD_PROGRESS * FOLDS);
    job->context.progress_scale = 0;
    if (!job->pairs)
        return lc_fit_platt_scaling(&job->data, &job->context, lc_calibration_lines(calibration),
                                    error);
    LC_TRY(fit_pairs(job, lc_calibration_lines(calibration), error));
    return fit_power(job, power, error);
}

/* A fold can start from the model of all rows only if it will end with no trace of the held-out
 * ones: an exact and convex SVM, solved closely. That saves a fifth to a third of the time. */
static bool can_warm_start_folds(const lc_model_t *model)
{
    return lc_kind_has(lc_get_kind(&model->params), LC_KIND_CAN_WARM_START_FOLDS) &&
           !lc_has_landmarks(&model->params) &&
           lc_params_number(&model->params, LC_OPTION_DUAL_TOL) <= CLOSE_TOLERANCE &&
           lc_params_is(&model->params, LC_OPTION_MAX_PAIRS, "auto") &&
           model->expansion.kernel.type != LC_KERNEL_SIGMOID &&
           model->outcome.stop == LC_STOP_CONVERGED;
}

static lc_status_t calibrate(calibrator_t *job, lc_error_t **error)
{
    const uint64_t seed = (uint64_t)lc_params_number(&job->params, LC_OPTION_SEED);
    job->random = lc_random_stream(seed, 1);
    lc_folds_t folds;
    LC_TRY(allocate_buffers(job, error));
    LC_TRY(lc_assign_folds(&folds, job->dataset, FOLDS, true, seed, &job->arena, error));
    if (folds.count < 2)
        return LC_FAIL(
            error, LC_ERROR_DATA,
            "probability=true holds out some groups or sequences, but there is only one");

    lc_context_t context = job->context;
    const double now = lc_get_monotonic_time();
    context.deadline = now + FULL_FIT_TIME_FRACTION * (context.deadline - now);
    context.progress_scale *= FULL_FIT_PROGRESS;
    LC_TRY(lc_fit_once(job->model, &(lc_fit_input_t){.dataset = job->dataset}, &job->params,
                       context, error));
    if (can_warm_start_folds(job->model))
        job->params.warm_start = job->model;
    LC_TRY(collect_margins(job, &folds, error));
    return fit_map(job, error);
}

static lc_status_t fit_if_needed(calibrator_t *job, const lc_fit_input_t *fit_input,
                                 lc_error_t **error)
{
    if (fit_input->structure)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "probability=true applies only to classification, not to a structure");
    if (fit_input->initial_model && !lc_link_suffices(&fit_input->initial_model->decision))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "probability=true needs all the rows at once; continue the model with "
                       "probability=false");
    bool needed = false;
    if (!fit_input->initial_model)
        LC_TRY(inspect_training_set(job, &needed, error));
    if (needed)
        return calibrate(job, error);
    lc_arena_release(&job->arena);
    return lc_fit_once(job->model, fit_input, &job->params, job->context, error);
}

lc_status_t lc_fit_calibrated(lc_model_t *model, const lc_fit_input_t *fit_input,
                              const lc_params_t *params, lc_context_t context, lc_error_t **error)
{
    lc_apply_time_limit(&context, params);
    calibrator_t job = {model, fit_input->dataset, *params, .context = context};
    job.params.values[LC_OPTION_PROBABILITY] = nullptr;
    const lc_status_t status = fit_if_needed(&job, fit_input, error);
    lc_arena_release(&job.arena);
    LC_TRY(status);
    LC_TRY(lc_params_assign(&model->params, "probability", "true", error));
    lc_report_progress(&context, 1, &model->outcome);
    return lc_check_cancellation(&context, error);
}
