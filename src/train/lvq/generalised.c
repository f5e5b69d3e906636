/* The glvq family: its cost, minimised by L-BFGS.
 *
 * Each prototype, and the metric, has a stiffness: roughly the cost's second derivative in it. That
 * is the preconditioner, and it is also how a model remembers earlier batches. When it is
 * continued, springs of their stiffness hold the variables to where those batches left them. */
#include "linalg/vector.h"
#include "optim/minimise.h"
#include "train/lvq/cost.h"

enum { DEFAULT_EPOCHS = 1000, SHORTEST_HISTORY = 2, LONGEST_HISTORY = 10 };

/* L-BFGS keeps as many pairs as it can walk through in the time of one pass. */
#define PAIR_FLOPS_PER_VARIABLE 400.0

/* A prototype that hardly any row pulls on is given this share of the mean stiffness. */
#define LEAST_STIFFNESS 0.2

/* The bound on the metric's stiffness is seldom reached. This share of it took the fewest
 * iterations. */
#define METRIC_SHARE 0.3

/* The weights of the proximal term, as multiples of the stiffness. A prototype's stiffness is an
 * upper bound, which would underfit later batches; the metric overfits a small batch unless its
 * weight is higher. Both were chosen by test accuracy after batches of 10 and 100 rows. */
static constexpr double PROTOTYPE_PROXIMAL_FACTOR = 0.5;
static constexpr double METRIC_PROXIMAL_FACTOR = 3;

/* The starts put the borders between classes as if these weighed the same, and a steep cost feels
 * only the rows near a border. So if one class's rows weigh this many times another's, a second
 * descent first lets a gentle cost move the borders. That can also drive a light class out for
 * good, so the lower of the two minima is kept. */
#define UNEVEN_WEIGHTS 2.0
#define GENTLE_STEEPNESS 2.0

typedef struct training {
    lc_cost_t cost;
    lc_minimiser_t minimiser;
    double *rest; /* where the springs are slack; nullptr for a first batch */
    double *stretch;
    double *compliances; /* per prototype, and then for the metric */
} training_t;

/* A metric of trace 1 weighs a direction by 1 / rank on average. */
static double stiffness_of(const lc_cost_t *cost, int64_t index)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    const lc_metric_t *metric = &codebook->metric;
    const double directions =
        metric->roots ? (double)codebook->columns : fmax(1, (double)metric->rank);
    if (index < codebook->count)
        return cost->stiffness[index] / directions;
    return METRIC_SHARE * cost->spread /
           (metric->roots ? directions : fmax(1, (double)metric->count));
}

static void multiply(const lc_cost_t *cost, const double *factors, const double *v, double *out)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    lc_layout_combine(&codebook->layout, out, factors, v, nullptr, nullptr);
    lc_set_scaled(cost->lvq->context, cost->size - cost->prototype_size, out + cost->prototype_size,
                  factors[codebook->count], v + cost->prototype_size);
}

static double evaluate(void *self, const double *x, double *gradient)
{
    training_t *training = self;
    lc_cost_t *cost = &training->cost;
    const lc_context_t *context = cost->lvq->context;
    double value = lc_cost_evaluate(cost, x, gradient);
    if (!training->rest)
        return value;
    lc_combine(context, cost->size, training->stretch, 1, x, -1, training->rest);
    multiply(cost, cost->lvq->memory, training->stretch, training->stretch);
    lc_axpy(context, cost->size, gradient, 1, training->stretch);
    return value + fmax(0, lc_dot(context, cost->size, training->stretch, x) -
                               lc_dot(context, cost->size, training->stretch, training->rest)) /
                       2;
}

static void precondition(void *self, const double *v, double *out)
{
    const training_t *training = self;
    multiply(&training->cost, training->compliances, v, out);
}

static bool refresh(void *self, bool force)
{
    const training_t *training = self;
    const lc_cost_t *cost = &training->cost;
    const int64_t count = cost->lvq->codebook.count;
    if (!force)
        return false;
    double mean = 0;
    for (int64_t p = 0; p < count; p++)
        mean += stiffness_of(cost, p) / (double)count;
    for (int64_t index = 0; index <= count; index++) {
        const double stiffness = cost->lvq->memory[index] + stiffness_of(cost, index) +
                                 (index < count ? LEAST_STIFFNESS * mean : 0);
        training->compliances[index] = stiffness >= DBL_MIN ? 1 / stiffness : 0;
    }
    return true;
}

static lc_status_t plan(lc_lvq_t *lvq, int64_t size, lc_minimiser_t *minimiser, lc_error_t **error)
{
    const lc_params_t *params = lvq->job->params;
    const double vector_bytes = (double)size * sizeof(double),
                 pass = (double)lvq->view.rows * lc_finder_cost(&lvq->codebook, &lvq->view);
    const double affordable = fmin(fmax(pass, 1e8) / (PAIR_FLOPS_PER_VARIABLE * (double)size),
                                   lvq->context->available_bytes / 4 / vector_bytes);
    *minimiser = (lc_minimiser_t){
        LC_METHOD_LBFGS, (int)fmax(SHORTEST_HISTORY, fmin(affordable, LONGEST_HISTORY)),
        lc_params_number(params, LC_OPTION_LVQ_TOL),
        (int64_t)lc_params_number_or(params, LC_OPTION_LVQ_EPOCHS, DEFAULT_EPOCHS)};
    return lc_reserve_memory(
        lvq->context,
        (lc_count_minimiser_vectors(minimiser) + (lvq->job->initial_model ? 3 : 2)) * vector_bytes,
        "the solver", error);
}

/* The caller checks the arena. */
static bool weighs_unevenly(lc_lvq_t *lvq)
{
    const lc_training_set_t *sample = &lvq->job->sample;
    const int32_t classes = lvq->job->model->decision.trained_count;
    double *totals = LC_NEW(&lvq->arena, double, classes),
           *rows = LC_NEW(&lvq->arena, double, classes);
    if (lvq->arena.failed)
        return false;
    for (int64_t i = 0; i < lvq->view.rows; i++) {
        totals[(int64_t)sample->targets[i]] += sample->weights[i];
        rows[(int64_t)sample->targets[i]]++;
    }
    double lightest = INFINITY, heaviest = 0;
    for (int32_t k = 0; k < classes; k++) {
        lightest = fmin(lightest, totals[k] / rows[k]);
        heaviest = fmax(heaviest, totals[k] / rows[k]);
    }
    return heaviest >= UNEVEN_WEIGHTS * lightest;
}

/* Takes its iterations from those that are left, and `share` of the progress that is. */
static lc_status_t descend(training_t *training, double *x, double share,
                           lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_lvq_t *lvq = training->cost.lvq;
    const lc_objective_t objective = {.size = training->cost.size,
                                      .self = training,
                                      .evaluate = evaluate,
                                      .precondition = precondition,
                                      .refresh = refresh,
                                      .tolerance_scale = (double)lvq->view.rows,
                                      .objective_scale = lvq->mean_weight};
    lc_context_t part = *lvq->context;
    part.progress_scale *= share;
    lvq->context->progress_offset += part.progress_scale;
    lvq->context->progress_scale -= part.progress_scale;
    LC_TRY(lc_minimise(&training->minimiser, &objective, x, &part, outcome, error));
    training->minimiser.max_iterations -= outcome->iterations;
    return LC_OK;
}

static bool may_go_on(const training_t *training)
{
    return training->minimiser.max_iterations > 0 &&
           !lc_is_deadline_exceeded(training->cost.lvq->context);
}

/* Goes from `start` by way of the gentle cost, and replaces x if that ends lower. */
static lc_status_t descend_again(training_t *training, double *start, double *x,
                                 lc_solver_result_t *outcome, lc_error_t **error)
{
    lc_cost_t *cost = &training->cost;
    const double steepness = cost->steepness;
    lc_solver_result_t gentle, steep = {.objective = INFINITY};
    cost->steepness = GENTLE_STEEPNESS;
    LC_TRY(descend(training, start, 0.5, &gentle, error));
    cost->steepness = steepness;
    if (may_go_on(training))
        LC_TRY(descend(training, start, 1, &steep, error));
    const int64_t iterations = outcome->iterations + gentle.iterations + steep.iterations;
    if (steep.objective < outcome->objective) {
        LC_COPY(x, start, cost->size);
        *outcome = steep;
    } else {
        lc_cost_evaluate(cost, x, start); /* for the stiffness at x */
    }
    outcome->iterations = iterations;
    return lc_check_cancellation(cost->lvq->context, error);
}

lc_status_t lc_lvq_generalised(lc_lvq_t *lvq, lc_solver_result_t *outcome, lc_error_t **error)
{
    const int64_t count = lvq->codebook.count,
                  size = count * lvq->codebook.columns + lc_lvq_metric_size(&lvq->codebook);
    training_t training = {.compliances = LC_NEW(&lvq->arena, double, count + 1)};
    LC_TRY(plan(lvq, size, &training.minimiser, error));
    lc_context_t half = *lvq->context;
    half.available_bytes /= 2;
    lc_view_materialize(&lvq->view, &half, &lvq->arena);
    lvq->context->available_bytes = lvq->context->available_bytes / 2 + half.available_bytes;
    double *x = LC_NEW(&lvq->arena, double, size);
    LC_TRY(lc_cost_init(&training.cost, lvq, error));
    lc_cost_read(&training.cost, x);
    if (lvq->job->initial_model) {
        training.rest = LC_CLONE(&lvq->arena, double, x, size);
        training.stretch = LC_NEW(&lvq->arena, double, size);
    }
    const bool twice = !lc_lvq_forerunner(lvq->job) && training.cost.steepness > GENTLE_STEEPNESS &&
                       weighs_unevenly(lvq);
    double *start = twice ? LC_CLONE(&lvq->arena, double, x, size) : nullptr;
    LC_TRY(lc_arena_check(&lvq->arena, error));
    LC_TRY(descend(&training, x, twice ? 1.0 / 3 : 1, outcome, error));
    if (twice && may_go_on(&training))
        LC_TRY(descend_again(&training, start, x, outcome, error));
    for (int64_t index = 0; index <= count; index++)
        lvq->memory[index] += stiffness_of(&training.cost, index) *
                              (index < count ? PROTOTYPE_PROXIMAL_FACTOR : METRIC_PROXIMAL_FACTOR);
    lvq->prototypes = (double *)lc_cost_apply(&training.cost, x);
    return LC_OK;
}
