/* The kind `tagger`: the generalised perceptron on a first-order chain, decoded by Viterbi. */
#include "linalg/product.h"
#include "model/chain.h"
#include "train/perceptron/epochs.h"
#include "train/perceptron/weights.h"

/* In training a true label loses this share of one update from its score. So a tie is a mistake, as
 * for any perceptron: the mean of the weights might break it the other way. */
#define HANDICAP 0x1p-20

typedef struct tagger {
    const lc_job_t *job;
    const lc_training_set_t *sample;
    lc_view_t view;
    lc_tile_buffer_t *buffer;
    int32_t labels;
    int64_t *starts; /* of the sample's sequences */
    int64_t sequences, longest;
    lc_epochs_t epochs;
    lc_weights_t emissions, transitions;
    double *scores;
    int32_t *path;
} tagger_t;

/* Sequences that are empty or have no weight are left out, as their rows have been. */
static lc_status_t list_sequences(tagger_t *tagger, lc_arena_t *arena, lc_error_t **error)
{
    const lc_dataset_t *dataset = tagger->job->dataset;
    tagger->starts = LC_NEW(arena, int64_t, dataset->sequences + 1);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < dataset->sequences; i++) {
        const int64_t first = dataset->sequence_starts[i], end = dataset->sequence_starts[i + 1];
        for (int64_t row = first + 1; row < end; row++)
            if (lc_dataset_weight(dataset, row) != lc_dataset_weight(dataset, first))
                return LC_FAIL(
                    error, LC_ERROR_DATA,
                    "the rows of a sequence must have one weight, and those of sequence %" PRId64
                    " differ",
                    i);
        if (first == end || lc_dataset_weight(dataset, first) == 0)
            continue;
        tagger->starts[tagger->sequences + 1] = tagger->starts[tagger->sequences] + end - first;
        tagger->sequences++;
        tagger->longest = lc_max(tagger->longest, end - first);
    }
    return LC_OK;
}

static bool decode(const tagger_t *tagger, const lc_matrix_t *rows, const double *truth,
                   double amount)
{
    const int64_t labels = tagger->labels;
    const double *w = tagger->emissions.latest, *intercepts = w + tagger->view.columns * labels;
    lc_tile_multiply(rows, w, labels, tagger->scores);
    for (int64_t i = 0; i < rows->rows; i++) {
        for (int64_t k = 0; k < labels; k++)
            tagger->scores[i * labels + k] += intercepts[k];
        tagger->scores[i * labels + (int64_t)truth[i]] -= HANDICAP * amount;
    }
    lc_detour_t best;
    return lc_best_paths(&(lc_trellis_t){tagger->transitions.latest, tagger->labels, rows->rows,
                                         tagger->scores, tagger->job->context},
                         1, tagger->path, &best);
}

static void add_emission(const tagger_t *tagger, lc_row_t row, int64_t label, double amount,
                         double step)
{
    const lc_weight_layout_t bank = lc_make_layout_by_column(tagger->view.columns, tagger->labels);
    lc_weights_add_row(&tagger->emissions, &bank, label, &row, true, amount, step);
}

/* Adds the features of the true labels and takes away those of the decoded ones, where they differ.
 * Returns whether they do. */
static bool correct(const tagger_t *tagger, const lc_matrix_t *rows, const double *truth,
                    double amount, double step)
{
    const int64_t edge = tagger->labels;
    bool wrong = false;
    for (int64_t i = 0, right_before = edge, found_before = edge; i <= rows->rows; i++) {
        const int64_t right = i < rows->rows ? (int64_t)truth[i] : edge,
                      found = i < rows->rows ? tagger->path[i] : edge;
        if (right != found) {
            add_emission(tagger, lc_tile_row(rows, i), right, amount, step);
            add_emission(tagger, lc_tile_row(rows, i), found, -amount, step);
            wrong = true;
        }
        if (right != found || right_before != found_before) {
            lc_weights_add(&tagger->transitions, right_before * (edge + 1) + right, amount, step);
            lc_weights_add(&tagger->transitions, found_before * (edge + 1) + found, -amount, step);
        }
        right_before = right;
        found_before = found;
    }
    return wrong;
}

static lc_status_t visit(void *self, int64_t first, int64_t count, lc_error_t **error)
{
    (void)error;
    const tagger_t *tagger = self;
    lc_rule_t *rule = tagger->epochs.rules;
    for (int64_t position = first; position < first + count; position++) {
        const int64_t *start = tagger->starts + tagger->epochs.order[position];
        const lc_matrix_t rows =
            lc_view_tile(&tagger->view, start[0], start[1] - start[0], tagger->buffer);
        const double *truth = tagger->sample->targets + *start,
                     amount = tagger->sample->weights[*start];
        rule->mistakes += !decode(tagger, &rows, truth, amount) ||
                          correct(tagger, &rows, truth, amount, rule->steps + (double)position);
    }
    return LC_OK;
}

static lc_status_t open_tagger(tagger_t *tagger, const lc_problem_t *problem, lc_context_t *context,
                               lc_arena_t *arena, lc_error_t **error)
{
    const int64_t labels = tagger->labels;
    const bool averaged = lc_params_is(tagger->job->params, LC_OPTION_TAGGER_VARIANT, "averaged");
    LC_TRY(list_sequences(tagger, arena, error));
    LC_TRY(lc_epochs_init(&tagger->epochs, tagger->job, problem, tagger->sequences, context, arena,
                          error));
    LC_TRY(lc_weights_init(&tagger->emissions, (tagger->view.columns + 1) * labels, averaged,
                           context, arena, error));
    LC_TRY(lc_weights_init(&tagger->transitions, (labels + 1) * (labels + 1), averaged, context,
                           arena, error));
    if (tagger->view.form != LC_FORM_SPARSE)
        tagger->view.form = LC_FORM_F64;
    LC_TRY(lc_reserve_memory(context,
                             lc_tile_buffer_bytes(&tagger->view, tagger->longest) +
                                 (double)tagger->longest * (double)(labels + 1) * sizeof(double),
                             "the longest sequence", error));
    tagger->buffer = lc_tile_buffers(&tagger->view, tagger->longest, 1, arena);
    tagger->scores = LC_NEW(arena, double, tagger->longest *labels);
    tagger->path = LC_NEW(arena, int32_t, tagger->longest);
    return lc_arena_check(arena, error);
}

static lc_status_t learn(tagger_t *tagger, const lc_problem_t *problem, lc_context_t *context,
                         lc_arena_t *arena, lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_job_t *job = tagger->job;
    const int64_t labels = tagger->labels;
    LC_TRY(open_tagger(tagger, problem, context, arena, error));
    LC_TRY(lc_epochs_run(&tagger->epochs, &(lc_learner_t){tagger, visit, 1}, job, problem, context,
                         &job->model->history.mistakes, outcome, error));
    lc_weights_conclude(&tagger->emissions, (tagger->view.columns + 1) * labels,
                        tagger->epochs.rules->steps);
    lc_weights_conclude(&tagger->transitions, (labels + 1) * (labels + 1),
                        tagger->epochs.rules->steps);
    return LC_OK;
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *outcome, lc_error_t **error)
{
    tagger_t tagger = {.job = job,
                       .sample = &problem->sample,
                       .view = problem->sample.view,
                       .labels = problem->functions,
                       .emissions.latest = job->model->linear.weights,
                       .transitions.latest = job->model->transitions};
    lc_arena_t arena = {0};
    const lc_status_t status = learn(&tagger, problem, context, &arena, outcome, error);
    lc_arena_release(&arena);
    return status;
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    const int64_t order = model->decision.trained_count + 1;
    LC_TRY(lc_dataset_require_sequences(job->dataset, error));
    LC_TRY(lc_epochs_begin(job, job->dataset->matrix.rows, error));
    model->transitions = LC_NEW(&model->arena, double, order *order);
    return lc_linear_allocate(model, error);
}

/* Most attributes are never part of a mistake. Named ones can be forgotten; one is always kept. */
static lc_status_t keep_used_attributes(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    const int64_t labels = model->decision.trained_count, columns = model->columns;
    double *weights = model->linear.weights;
    bool *used = LC_NEW(job->arena, bool, columns + 1);
    LC_TRY(lc_arena_check(job->arena, error));
    used[0] = used[columns] = true;
    int64_t kept = 0;
    for (int64_t j = 0; j <= columns; j++) {
        for (int64_t k = 0; k < labels; k++)
            used[j] |= weights[j * labels + k] != 0;
        if (used[j])
            memmove(weights + labels * kept++, weights + j * labels,
                    (size_t)labels * sizeof *weights);
    }
    model->columns = kept - 1;
    return lc_attributes_keep(&model->attributes, &job->dataset->attributes, used, error);
}

static lc_status_t finish(lc_job_t *job, lc_error_t **error)
{
    lc_model_t *model = job->model;
    model->history.mistakes =
        lc_series_new(model, model->history.mistakes.count, model->history.mistakes.values);
    if (job->dataset->attributes.names.count > 0)
        LC_TRY(keep_used_attributes(job, error));
    return lc_weights_complete(model, error);
}

const lc_trainer_t lc_tagger_trainer = {1, begin, solve, .finish = finish};
