/* The definitions are scikit-learn's. With more than two classes, f1 and auc are plain means over
 * the classes, each against the rest. */
#include "select/metrics.h"

#include "model/apply.h"
#include "select/chunks.h"

#include <stdlib.h>

static constexpr int ROWS_PER_CANCEL_CHECK = 1 << 18;
static constexpr int MAX_PARTITION_DEPTH = 40;

typedef struct evaluation {
    const lc_model_t *model;
    const lc_dataset_t *dataset;
    int threads;
    const lc_context_t *context; /* set, with the next two, to measure a fold */
    const int64_t *subset;       /* the dataset's row for each of these */
    const char *wanted;
    int64_t rows;
    int32_t classes; /* the model's */
    int32_t *truth;
    double *scores, *probabilities; /* for regression and tagging, the scores are the predictions */
    lc_metrics_t *metrics;
    lc_arena_t arena;
} evaluation_t;

void lc_metrics_record(lc_metrics_t *metrics, const char *name, double value)
{
    if (isnan(value))
        return;
    metrics->names[metrics->count] = name;
    metrics->values[metrics->count++] = value;
}

double lc_metrics_find(const lc_metrics_t *metrics, const char *name)
{
    for (int i = 0; i < metrics->count; i++)
        if (strcmp(metrics->names[i], name) == 0)
            return metrics->values[i];
    return NAN;
}

double lc_tally_value(lc_tally_t tally, const char *name)
{
    const lc_metrics_t own = {4,
                              {"precision", "recall", "f1", "support"},
                              .values = {tally.right / tally.predicted, tally.right / tally.actual,
                                         2 * tally.right / (tally.actual + tally.predicted),
                                         tally.actual}};
    return lc_metrics_find(&own, name);
}

bool lc_metric_is_a_loss(const char *name)
{
    return strcmp(name, "log_loss") == 0 || strcmp(name, "rmse") == 0 || strcmp(name, "mae") == 0;
}

lc_status_t lc_check_metric(const lc_model_t *model, const char *name, lc_error_t **error)
{
    const char *need = nullptr;
    const bool of_values =
        strcmp(name, "rmse") == 0 || strcmp(name, "mae") == 0 || strcmp(name, "r2") == 0;
    if (of_values != (model->decision.classes.count == 0))
        need = of_values ? "regression" : "classes";
    else if (strcmp(name, "auc") == 0 && lc_model_is_tagger(model))
        need = "scores";
    else if (strcmp(name, "log_loss") == 0 && !lc_output_width(model, LC_OUTPUT_PROBABILITIES))
        need = "probabilities, as from probability=true";
    else if ((strcmp(name, "sequence_accuracy") == 0 || strcmp(name, "chunk_f1") == 0) &&
             !lc_model_is_tagger(model))
        need = "a tagger";
    return need ? LC_FAIL(error, LC_ERROR_ARGUMENT, "the metric %s needs %s", name, need) : LC_OK;
}

static bool wants(const evaluation_t *job, const char *name)
{
    return !job->wanted || strcmp(job->wanted, name) == 0;
}

static int64_t source_of(const evaluation_t *job, int64_t row)
{
    return job->subset ? job->subset[row] : row;
}

static double weight_of(const evaluation_t *job, int64_t row)
{
    return lc_dataset_weight(job->dataset, source_of(job, row));
}

static lc_status_t match_labels(evaluation_t *job, lc_error_t **error)
{
    const lc_labels_t *labels = &job->dataset->labels;
    const lc_classes_t *known = &job->model->decision.classes;
    LC_TRY(lc_labels_require_known(labels, known, error));
    lc_metrics_t *metrics = job->metrics;
    int32_t *class_of = LC_NEW(&job->arena, int32_t, labels->classes.count);
    const char **names =
        LC_NEW(&job->arena, const char *, (int64_t)known->count + labels->classes.count);
    job->truth = LC_NEW(&job->arena, int32_t, job->rows);
    LC_TRY(lc_arena_check(&job->arena, error));
    LC_COPY(names, known->names, known->count);
    metrics->classes = known->count;
    for (int32_t k = 0; k < labels->classes.count; k++) {
        const int32_t found = lc_classes_find(known, labels->classes.names[k]);
        class_of[k] = found >= 0 ? found : metrics->classes++;
        if (found < 0)
            names[class_of[k]] = labels->classes.names[k];
    }
    for (int64_t i = 0; i < job->rows; i++)
        job->truth[i] = class_of[labels->codes[source_of(job, i)]];

    const int64_t count = metrics->classes;
    metrics->tallies = LC_NEW(&metrics->arena, lc_tally_t, count);
    if (!job->wanted)
        metrics->class_names =
            lc_classes_copy(&(lc_classes_t){metrics->classes, names, nullptr}, &metrics->arena)
                .names;
    if (!job->wanted && count <= LC_MAX_CONFUSED_CLASSES)
        metrics->confusion = LC_NEW(&metrics->arena, double, count *count);
    return lc_arena_check(&metrics->arena, error);
}

static lc_status_t predict(evaluation_t *job, lc_output_t output, double **out, lc_error_t **error)
{
    const int64_t size = job->rows * lc_output_width(job->model, output);
    *out = LC_NEW(&job->arena, double, size);
    LC_TRY(lc_arena_check(&job->arena, error));
    if (job->subset)
        return lc_predict_rows(job->model, &job->dataset->matrix,
                               (lc_rows_t){job->subset, job->rows}, output, job->context, *out,
                               error);
    const lc_request_t request = {output, job->threads, *out, size};
    return lc_apply_model(job->model, job->dataset, &request, error);
}

static int32_t predicted_class(const evaluation_t *job, int64_t row)
{
    if (lc_model_is_tagger(job->model))
        return (int32_t)job->scores[row];
    if (job->classes == 2)
        return job->scores[row] > 0;
    return lc_first_largest(job->scores + row * job->classes, job->classes);
}

static void count_answers(const evaluation_t *job)
{
    const lc_metrics_t *metrics = job->metrics;
    for (int64_t i = 0; i < job->rows; i++) {
        const double weight = weight_of(job, i);
        const int64_t actual = job->truth[i], predicted = predicted_class(job, i);
        metrics->tallies[actual].actual += weight;
        metrics->tallies[predicted].predicted += weight;
        metrics->tallies[predicted].right += predicted == actual ? weight : 0;
        if (metrics->confusion)
            metrics->confusion[actual * metrics->classes + predicted] += weight;
    }
}

/* The plain mean over the classes for which it is defined. */
static double mean_over_classes(const lc_metrics_t *metrics, const char *name)
{
    double sum = 0, count = 0;
    for (int32_t k = 0; k < metrics->classes; k++) {
        const double value = lc_tally_value(metrics->tallies[k], name);
        sum += isnan(value) ? 0 : value;
        count += !isnan(value);
    }
    return sum / count;
}

/* mcc is Matthews's correlation, in Gorodkin's form for any number of classes. It is 0 if either
 * side has only one. */
static void record_counts(lc_metrics_t *metrics)
{
    const lc_tally_t *tallies = metrics->tallies;
    double total = 0, right = 0, chance = 0, actual_spread = 0, predicted_spread = 0;
    for (int32_t k = 0; k < metrics->classes; k++) {
        total += tallies[k].actual;
        right += tallies[k].right;
    }
    for (int32_t k = 0; k < metrics->classes; k++) {
        const double actual = tallies[k].actual / total, predicted = tallies[k].predicted / total;
        chance += actual * predicted;
        actual_spread += actual * (1 - actual);
        predicted_spread += predicted * (1 - predicted);
    }
    const double spread = sqrt(fmax(0, actual_spread * predicted_spread));
    lc_metrics_record(metrics, "accuracy", right / total);
    lc_metrics_record(metrics, "balanced_accuracy", mean_over_classes(metrics, "recall"));
    lc_metrics_record(metrics, "f1",
                      metrics->classes == 2 ? lc_tally_value(tallies[1], "f1")
                                            : mean_over_classes(metrics, "f1"));
    if (total > 0)
        lc_metrics_record(metrics, "mcc", spread > 0 ? (right / total - chance) / spread : 0);
}

typedef struct ranked {
    double score, weight;
} ranked_t;

static int compare_ranked(const void *a, const void *b)
{
    const double x = ((const ranked_t *)a)->score, y = ((const ranked_t *)b)->score;
    return (x > y) - (x < y);
}

/* The weight of the sorted rows that score below `score`, or also level with it. */
static double weight_below(const ranked_t *sorted, int64_t count, double score, bool or_level)
{
    int64_t low = 0;
    while (count > 0) {
        const int64_t half = count / 2;
        const bool below =
            or_level ? sorted[low + half].score <= score : sorted[low + half].score < score;
        low += below ? half + 1 : 0;
        count = below ? count - half - 1 : half;
    }
    return low > 0 ? sorted[low - 1].weight : 0;
}

/* For a fold, cancellation comes from the search; otherwise from the thread's cancel flag. */
static bool is_cancelled(const evaluation_t *job)
{
    return job->context ? lc_is_cancelled(job->context) : lc_is_thread_cancelled();
}

static lc_status_t check_cancellation(const evaluation_t *job, lc_error_t **error)
{
    return job->context ? lc_check_cancellation(job->context, error)
                        : lc_check_thread_cancellation(error);
}

/* Hoare's partition about the middle element. Returns the size of the lower part, which is from 1
 * to count - 1. */
static int64_t partition_by_score(ranked_t *ranked, int64_t count)
{
    const double pivot = ranked[(count - 1) / 2].score;
    for (int64_t low = 0, high = count - 1;; low++, high--) {
        while (ranked[low].score < pivot)
            low++;
        while (ranked[high].score > pivot)
            high--;
        if (low >= high)
            return high + 1;
        LC_SWAP(ranked_t, ranked[low], ranked[high]);
    }
}

/* qsort cannot be cancelled, so a large array is first partitioned, at most `depth` times. */
// NOLINTNEXTLINE(misc-no-recursion): `depth` bounds the recursion
static void sort_by_score(const evaluation_t *job, ranked_t *ranked, int64_t count, int depth)
{
    if (count <= ROWS_PER_CANCEL_CHECK || depth == 0) {
        qsort(ranked, (size_t)count, sizeof *ranked, compare_ranked);
    } else if (!is_cancelled(job)) {
        const int64_t lower_count = partition_by_score(ranked, count);
        sort_by_score(job, ranked, lower_count, depth - 1);
        sort_by_score(job, ranked + lower_count, count - lower_count, depth - 1);
    }
}

/* The chance that a row of the class outscores a row of another, with ties counting half. Only the
 * class's own rows are sorted, so all classes together take one sort's time. */
static double area_under_curve(const evaluation_t *job, int32_t positive, const double *scores,
                               int64_t step, ranked_t *ranked)
{
    int64_t count = 0;
    for (int64_t i = 0; i < job->rows; i++)
        if (job->truth[i] == positive)
            ranked[count++] = (ranked_t){scores[i * step], weight_of(job, i)};
    sort_by_score(job, ranked, count, MAX_PARTITION_DEPTH);
    double inside = 0, outside = 0, losses = 0;
    for (int64_t i = 0; i < count; i++)
        inside = ranked[i].weight += inside;
    for (int64_t i = 0; i < job->rows; i++) {
        if (i % ROWS_PER_CANCEL_CHECK == 0 && is_cancelled(job))
            return NAN;
        if (job->truth[i] == positive)
            continue;
        const double weight = weight_of(job, i), score = scores[i * step];
        outside += weight;
        losses +=
            weight *
            (weight_below(ranked, count, score, false) + weight_below(ranked, count, score, true)) /
            2;
    }
    return 1 - losses / inside / outside;
}

static double mean_area(const evaluation_t *job, ranked_t *ranked)
{
    if (job->classes == 2)
        return area_under_curve(job, 1, job->scores, 1, ranked);
    const double *scores = job->probabilities ? job->probabilities : job->scores;
    double sum = 0, count = 0;
    for (int32_t k = 0; k < job->classes && !is_cancelled(job); k++) {
        const double area = area_under_curve(job, k, scores + k, job->classes, ranked);
        sum += isnan(area) ? 0 : area;
        count += !isnan(area);
    }
    return sum / count;
}

static double log_loss(const evaluation_t *job)
{
    double sum = 0, total = 0;
    for (int64_t i = 0; i < job->rows; i++) {
        const double weight = weight_of(job, i);
        sum -=
            weight * log(fmax(job->probabilities[i * job->classes + job->truth[i]], DBL_EPSILON));
        total += weight;
    }
    return sum / total;
}

static lc_status_t measure_classifier(evaluation_t *job, lc_error_t **error)
{
    LC_TRY(lc_dataset_require_classes(job->dataset, error));
    LC_TRY(match_labels(job, error));
    LC_TRY(predict(job, lc_model_is_tagger(job->model) ? LC_OUTPUT_PREDICTION : LC_OUTPUT_SCORES,
                   &job->scores, error));
    if (lc_output_width(job->model, LC_OUTPUT_PROBABILITIES) > 0 &&
        (wants(job, "log_loss") || wants(job, "auc")))
        LC_TRY(predict(job, LC_OUTPUT_PROBABILITIES, &job->probabilities, error));
    ranked_t *ranked = LC_NEW(&job->arena, ranked_t, job->rows);
    LC_TRY(lc_arena_check(&job->arena, error));
    count_answers(job);
    record_counts(job->metrics);
    if (lc_model_is_tagger(job->model))
        lc_measure_sequences(&job->model->decision.classes, job->dataset, job->scores,
                             job->metrics);
    else if (wants(job, "auc"))
        lc_metrics_record(job->metrics, "auc", mean_area(job, ranked));
    if (job->probabilities && job->metrics->classes == job->classes)
        lc_metrics_record(job->metrics, "log_loss", log_loss(job));
    return check_cancellation(job, error);
}

/* With several targets, the errors are pooled and r2 is their plain mean. */
static lc_status_t measure_regressor(evaluation_t *job, lc_error_t **error)
{
    const lc_labels_t *labels = &job->dataset->labels;
    const int32_t width = job->model->decision.targets;
    LC_TRY(lc_dataset_require_targets(job->dataset, error));
    if (lc_labels_width(labels) != width)
        return LC_FAIL(error, LC_ERROR_DATA, "the data has %d targets, but the model has %d",
                       lc_labels_width(labels), width);
    LC_TRY(predict(job, LC_OUTPUT_PREDICTION, &job->scores, error));
    double squared = 0, absolute = 0, explained = 0;
    for (int32_t k = 0; k < width; k++) {
        LC_TRY(check_cancellation(job, error));
        double total = 0, mean = 0, spread = 0, squares = 0, sizes = 0;
        for (int64_t i = 0; i < job->rows; i++) {
            const double weight = weight_of(job, i),
                         target = lc_labels_target(labels, source_of(job, i), k);
            const double miss = job->scores[i * width + k] - target, offset = target - mean;
            total += weight;
            mean += weight > 0 ? weight / total * offset : 0;
            spread += weight * offset * (target - mean);
            squares += weight * miss * miss;
            sizes += weight * fabs(miss);
        }
        squared += squares / total;
        absolute += sizes / total;
        explained += spread > 0 ? 1 - squares / spread : (double)NAN;
    }
    lc_metrics_record(job->metrics, "rmse", sqrt(squared / width));
    lc_metrics_record(job->metrics, "mae", absolute / width);
    lc_metrics_record(job->metrics, "r2", explained / width);
    return LC_OK;
}

static lc_status_t measure(evaluation_t *job, lc_error_t **error)
{
    job->classes = job->model->decision.classes.count;
    const lc_status_t status =
        job->classes > 0 ? measure_classifier(job, error) : measure_regressor(job, error);
    lc_arena_release(&job->arena);
    return status;
}

lc_status_t lc_measure_model(const lc_model_t *model, const lc_dataset_t *dataset, int threads,
                             lc_metrics_t *metrics, lc_error_t **error)
{
    return measure(
        &(evaluation_t){model, dataset, threads, .rows = dataset->matrix.rows, .metrics = metrics},
        error);
}

lc_status_t lc_measure_rows(const lc_model_t *model, const lc_dataset_t *dataset, lc_rows_t rows,
                            const char *name, const lc_context_t *context, double *value,
                            lc_error_t **error)
{
    lc_metrics_t metrics = {0};
    lc_dataset_t held_out = *dataset;
    evaluation_t job = {model, &held_out,  context->thread_count, context, rows.list,
                        name,  rows.count, .metrics = &metrics};
    /* A tagger needs its sequences whole, so it labels them all, and only some count. */
    if (lc_model_is_tagger(model)) {
        job.subset = nullptr;
        job.rows = dataset->matrix.rows;
        held_out.weights = LC_NEW(&metrics.arena, double, job.rows);
        LC_TRY(lc_arena_check(&metrics.arena, error));
        for (int64_t i = 0; i < rows.count; i++)
            held_out.weights[rows.list[i]] += lc_dataset_weight(dataset, rows.list[i]);
    }
    const lc_status_t status = measure(&job, error);
    *value = lc_metrics_find(&metrics, name);
    lc_arena_release(&metrics.arena);
    return status;
}
