/* Support vector machines over landmarks, in the primal. Each function minimises
 *
 *     |w|^2 / 2 + C sum_i s_i r_i^2,
 *
 * where r is how far a row's score lies outside its interval: from 1 up or from -1 down for a
 * class, and within epsilon of the target for regression. These are the squares of the exact
 * machines' losses. They are smooth, so L-BFGS needs only tens of passes.
 *
 * The optimiser sees that objective over 2 C. Only the rows outside their interval, the active
 * ones, have curvature, so the preconditioner is built again as they change. Near the end the
 * passes leave out the rows that are far from active, and a last pass over all of them checks that.
 */
#include "linalg/vector.h"
#include "loss/loss.h"
#include "optim/minimise.h"
#include "runtime/communicator.h"
#include "train/landmarks/landmarks.h"
#include "train/machine.h"
#include "train/svr_defaults.h"

static constexpr int DEFAULT_ITERATIONS = 10000;
static constexpr int HISTORY = 20;
static constexpr int LOSS_TILE_ROWS = 128;

/* The preconditioner may cost this many passes. */
static constexpr double SETUP_PASSES = 1.0;

/* It is rebuilt once the passes since have cost as much as it did, times this fraction over that of
 * the active rows which have changed. */
static constexpr double DRIFT = 0.5;

/* With this fraction of its curvature gone, it would understate the gap. */
static constexpr double STALE_FRACTION = 0.05;

/* Rows are set aside once an iteration gains less than this fraction of the objective, if they are
 * this far inside their interval, as a fraction of the margin or of epsilon. The search goes on if
 * they turn out to hold this fraction of the tolerance. */
static constexpr double SHRINKING_DECREASE_THRESHOLD = 0.01;
static constexpr double SLACK = 0.3;
static constexpr double MISSED_FRACTION = 0.1;

/* The relative error of the objective, which is a sum of sums that cancel. */
static constexpr double NOISE = 1e-12;

/* However coarse single precision looks, it is used to come this near the optimum. */
static constexpr double COARSEST_GAP = 1e-4;

typedef struct machine {
    const lc_problem_t *problem;
    const lc_loss_t *loss;
    lc_minimiser_t minimiser;
    double c, epsilon, mean;  /* epsilon is NaN for classes */
    double initial_objective; /* the objective of a function that is still 0 */
    double positive;          /* the target of the class at hand */
    double *x, *gradient;

    lc_feature_space_t *space;
    lc_objective_t objective;
    double *curvatures; /* per row, at the last point */
    bool *built;        /* per row: whether the preconditioner took it for active */
    double spent;       /* on passes since it was built */
    lc_status_t status; /* of building it */
    lc_error_t *failure;

    double value, previous; /* at the last point, and at the iteration before */
    double slack;           /* a row this far inside its interval may be set aside */
    bool *is_nearly_active; /* per row: whether it is not that far */
    int64_t *row_indices,
        *members;           /* the rows that remain: in the problem, and in the job's sample */
    double since_shrinking; /* spent on passes */
} machine_t;

/* Weights of the rows: those that the preconditioner took for active, those that no longer are,
 * and those that have become so. */
typedef struct drift {
    double built, lost, gained;
} drift_t;

/* A row's target as the loss takes it: a centred number, or 1 for the positive class. */
static double get_target(const machine_t *machine, int64_t row)
{
    const double target = machine->problem->sample.targets[row];
    return machine->loss->target_type == LC_TARGET_REAL ? target - machine->mean
                                                        : target == machine->positive;
}

/* Whether a score is outside its interval, or less than `slack` inside it. */
static bool is_nearly_active(const machine_t *machine, double target, double score)
{
    if (machine->loss->target_type == LC_TARGET_REAL)
        return fabs(score - target) > machine->epsilon - machine->slack;
    return (2 * target - 1) * score < 1 + machine->slack;
}

/* Returns half the loss of at most LOSS_TILE_ROWS rows, and replaces their scores by its slopes. */
static double evaluate_rows(const machine_t *machine, const int64_t *rows, int64_t count,
                            double *scores)
{
    double targets[LOSS_TILE_ROWS];
    double weights[LOSS_TILE_ROWS];
    double curvatures[LOSS_TILE_ROWS];
    for (int64_t i = 0; i < count; i++) {
        targets[i] = get_target(machine, rows[i]);
        weights[i] = machine->problem->sample.weights[rows[i]] / 2;
        machine->is_nearly_active[rows[i]] = is_nearly_active(machine, targets[i], scores[i]);
    }
    const double loss = machine->loss->evaluate(&(lc_loss_tile_t){.row_count = count,
                                                                  .output_count = 1,
                                                                  .targets = targets,
                                                                  .weights = weights,
                                                                  .scores = scores,
                                                                  .curvature = curvatures,
                                                                  .epsilon = machine->epsilon});
    for (int64_t i = 0; i < count; i++)
        machine->curvatures[rows[i]] = curvatures[i];
    return loss;
}

/* The weighted loss of the function 0, over this rank's rows. */
static double compute_initial_loss(const machine_t *machine)
{
    const int64_t row_count = machine->problem->sample.view.rows;
    double loss = 0;
    for (int64_t first = 0; first < row_count; first += LOSS_TILE_ROWS) {
        const int64_t count = lc_min(LOSS_TILE_ROWS, row_count - first);
        int64_t rows[LOSS_TILE_ROWS];
        double scores[LOSS_TILE_ROWS] = {};
        for (int64_t i = 0; i < count; i++)
            rows[i] = first + i;
        loss += 2 * evaluate_rows(machine, rows, count, scores);
    }
    return loss;
}

/* The problem's row that a pass visits i-th. */
static int64_t get_row_index(const machine_t *machine, int64_t i)
{
    const lc_feature_pass_t *pass = &machine->space->pass;
    return pass->rows.count < pass->all.count ? machine->row_indices[i] : i;
}

static double evaluate_loss(void *closure, int64_t first, int64_t count, double *scores)
{
    const machine_t *machine = closure;
    double loss = 0;
    for (int64_t offset = 0; offset < count; offset += LOSS_TILE_ROWS) {
        const int64_t tile_rows = lc_min(LOSS_TILE_ROWS, count - offset);
        int64_t rows[LOSS_TILE_ROWS];
        for (int64_t i = 0; i < tile_rows; i++)
            rows[i] = get_row_index(machine, first + offset + i);
        loss += evaluate_rows(machine, rows, tile_rows, scores + offset);
    }
    return loss;
}

/* Rounding errors grow with the coefficients, and there is no use in closing the gap further than
 * they let it. */
static void allow_for_rounding(machine_t *machine, const double *x, double value)
{
    const lc_landmark_solver_t *solver = machine->space->solver;
    const double fraction = lc_feature_space_blur(machine->space, x, 1) / (2 * value);
    machine->objective.tolerance_scale =
        fraction > solver->tolerance
            ? value * fmin(fraction, COARSEST_GAP) / fmax(solver->tolerance, DBL_EPSILON)
            : 0;
}

/* After a failure the objective is flat, which ends the search. */
static double evaluate(void *self, const double *x, double *gradient)
{
    machine_t *machine = self;
    const lc_feature_space_t *space = machine->space;
    const int64_t rank = space->pass.basis->rank;
    const double alpha = space->solver->alpha;
    const double loss = lc_feature_pass(&space->pass, x, evaluate_loss, machine, gradient);
    if (space->crew.failed || machine->status != LC_OK) {
        LC_ZERO(gradient, rank + 1);
        return 0;
    }
    const double cost = lc_feature_pass_cost(&space->pass);
    machine->spent += cost;
    machine->since_shrinking += cost;
    lc_axpy(space->context, rank, gradient, alpha, x);
    machine->value = loss + alpha * lc_dot(space->context, rank, x, x) / 2;
    allow_for_rounding(machine, x, machine->value);
    return machine->value;
}

static void precondition(void *self, const double *v, double *out)
{
    lc_hessian_solve(&((machine_t *)self)->space->hessian, v, 1, out);
}

static drift_t measure_drift(const machine_t *machine)
{
    const lc_training_set_t *sample = &machine->problem->sample;
    drift_t drift = {0};
    for (int64_t i = 0; i < sample->view.rows; i++) {
        const double built = machine->built[i] ? sample->weights[i] : 0,
                     change = machine->curvatures[i] - built;
        drift.built += built;
        drift.lost += change < 0 ? -change : 0;
        drift.gained += change > 0 ? change : 0;
    }
    double sums[] = {drift.built, drift.lost, drift.gained};
    lc_allreduce_sum_array(machine->space->context, sums, LC_COUNT(sums));
    return (drift_t){sums[0], sums[1], sums[2]};
}

/* Sets aside the rows that are well inside their interval. That changes nothing at this point. */
static void shrink(machine_t *machine)
{
    lc_feature_pass_t *pass = &machine->space->pass;
    const bool is_slowing =
        machine->previous - machine->value < SHRINKING_DECREASE_THRESHOLD * machine->value;
    machine->previous = machine->value;
    int64_t count = 0;
    for (int64_t i = 0; is_slowing && i < pass->rows.count; i++)
        count += machine->is_nearly_active[get_row_index(machine, i)];
    const lc_context_t *context = machine->space->context;
    const double cost =
        lc_allreduce_sum(context, (double)(count * pass->basis->rank) * pass->crew->cost);
    if (lc_allreduce_or(context, count == 0 || 2 * count > pass->rows.count) ||
        machine->since_shrinking < cost)
        return;
    for (int64_t i = 0, kept = 0; kept < count; i++) {
        const int64_t row = get_row_index(machine, i);
        machine->row_indices[kept] = row;
        machine->members[kept] = lc_pick_at(pass->all, row);
        kept += machine->is_nearly_active[row];
    }
    lc_feature_pass_select(pass, (lc_pick_t){machine->members, 0, count});
    machine->since_shrinking = 0;
}

static bool refresh(void *self, bool force)
{
    machine_t *machine = self;
    lc_feature_space_t *space = machine->space;
    lc_hessian_t *hessian = &space->hessian;
    shrink(machine);
    const drift_t drift = measure_drift(machine);
    const double changed = drift.lost + drift.gained;
    if (machine->status != LC_OK || (hessian->factored && changed == 0))
        return force;
    if (!force && changed * machine->spent < DRIFT * drift.built * hessian->cost)
        return false;
    for (int64_t i = 0; i < machine->problem->sample.view.rows; i++)
        machine->built[i] = machine->curvatures[i] > 0;
    machine->spent = 0;
    machine->status =
        lc_hessian_build(hessian, machine->curvatures,
                         SETUP_PASSES * lc_feature_pass_cost(&space->pass), &machine->failure);
    return true;
}

static bool is_stale(void *self)
{
    const drift_t drift = measure_drift(self);
    return drift.lost > STALE_FRACTION * drift.built;
}

/* A hook cannot return the failure of a build, so it waits in the machine. */
static lc_status_t run_lbfgs(machine_t *machine, const lc_minimiser_t *minimiser,
                             const lc_context_t *context, lc_solver_result_t *result,
                             lc_error_t **error)
{
    machine->previous = INFINITY;
    machine->since_shrinking = 0;
    const lc_status_t status =
        lc_minimise(minimiser, &machine->objective, machine->x, context, result, error);
    if (status == LC_OK && machine->failure && error)
        LC_SWAP(lc_error_t *, *error, machine->failure);
    lc_error_destroy(machine->failure);
    machine->failure = nullptr;
    return status == LC_OK ? machine->status : status;
}

/* Takes back the rows that were set aside. Their loss adds to the gap, since the optimum is no
 * lower with them than without. */
static void unshrink(machine_t *machine, lc_solver_result_t *result)
{
    lc_feature_pass_t *pass = &machine->space->pass;
    if (pass->rows.count == pass->all.count)
        return;
    lc_feature_pass_select(pass, pass->all);
    const double whole =
        machine->objective.objective_scale * evaluate(machine, machine->x, machine->gradient);
    result->gap += fmax(0, whole - result->objective);
    result->objective = whole;
}

static lc_status_t minimise(machine_t *machine, const lc_context_t *context,
                            lc_solver_result_t *result, lc_error_t **error)
{
    lc_feature_space_t *space = machine->space;
    lc_minimiser_t minimiser = machine->minimiser;
    machine->slack = SLACK * (isnan(machine->epsilon) ? 1 : machine->epsilon);
    for (bool again = true; again;) {
        LC_TRY(run_lbfgs(machine, &minimiser, context, result, error));
        const lc_solver_result_t shrunk = *result;
        unshrink(machine, result);
        LC_TRY(lc_crew_check(&space->crew, error));
        machine->slack *= 2;
        minimiser.max_iterations -= result->iterations;
        again = result->stop <= LC_STOP_STALLED &&
                result->gap > shrunk.gap + MISSED_FRACTION * minimiser.tolerance * shrunk.objective;
        if (again && minimiser.max_iterations == 0) {
            result->stop = LC_STOP_ITERATION_LIMIT;
            break;
        }
    }
    result->iterations = machine->minimiser.max_iterations - minimiser.max_iterations;
    if (!space->hessian.factored) {
        result->stop = LC_STOP_TIME_LIMIT;
        result->gap = result->objective;
    }
    const double rounding =
        lc_feature_space_audit(space, machine->x, 1, result->objective / machine->c);
    result->gap = fmax(result->gap, machine->c * rounding);
    return LC_OK;
}

/* The functions of one-vs-rest take turns, and share the tiles that are kept. */
static lc_status_t solve_functions(void *self, lc_feature_space_t *space, double *w,
                                   lc_solver_result_t *result, lc_error_t **error)
{
    machine_t *machine = self;
    const int32_t functions = machine->problem->functions;
    const int64_t order = space->pass.basis->rank + 1;
    lc_context_t child_context = *space->context;
    child_context.progress_scale /= functions;
    machine->space = space;
    machine->objective = (lc_objective_t){.size = order,
                                          .self = machine,
                                          .evaluate = evaluate,
                                          .precondition = precondition,
                                          .refresh = refresh,
                                          .is_stale = is_stale,
                                          .is_piecewise_quadratic = true,
                                          .relative_error = NOISE,
                                          .objective_scale = 2 * machine->c};
    *result = (lc_solver_result_t){0};
    for (int32_t k = 0; k < functions; k++) {
        lc_solver_result_t part = {LC_STOP_TIME_LIMIT, 0, machine->initial_objective,
                                   .gap = machine->initial_objective};
        machine->positive = functions == 1 ? 1 : k;
        for (int64_t j = 0; j < order; j++)
            machine->x[j] = w[j * functions + k];
        if (!lc_is_deadline_exceeded(&child_context) || lc_asum(order, machine->x) > 0)
            LC_TRY(minimise(machine, &child_context, &part, error));
        for (int64_t j = 0; j < order; j++)
            w[j * functions + k] = machine->x[j];
        lc_solver_result_add(result, &part);
        child_context.progress_offset += child_context.progress_scale;
    }
    return LC_OK;
}

static lc_status_t define_and_solve(const lc_job_t *job, const lc_problem_t *problem,
                                    lc_context_t *context, lc_arena_t *arena,
                                    lc_solver_result_t *result, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    const lc_training_set_t *sample = &problem->sample;
    const int64_t rows = sample->view.rows;
    const bool is_regression = job->model->decision.scheme == LC_SCHEME_VALUES;
    const double total = lc_allreduce_sum(context, lc_sum(rows, sample->weights)),
                 tolerance = pow(lc_model_get_option(job->model, "tol"), 2),
                 landmarks = fmin((double)rows, lc_params_number(params, LC_OPTION_LANDMARKS));
    LC_TRY(lc_reserve_memory(context,
                             (double)rows * (sizeof(double) + sizeof(int64_t) + 2 * sizeof(bool)),
                             "this many rows", error));
    machine_t machine = {
        .problem = problem,
        .loss = lc_get_loss(is_regression ? LC_LOSS_SQUARED_EPSILON_INSENSITIVE
                                          : LC_LOSS_SQUARED_HINGE),
        .minimiser = {LC_METHOD_LBFGS, HISTORY, tolerance,
                      (int64_t)lc_params_number_or(params, LC_OPTION_MAX_PAIRS,
                                                   DEFAULT_ITERATIONS)},
        .c = lc_model_get_option(job->model, "C"),
        .epsilon = lc_model_get_option(job->model, "epsilon"),
        .mean = is_regression ? lc_allreduce_sum(context, lc_dot(context, rows, sample->weights,
                                                                 sample->targets)) /
                                    total
                              : 0,
        .x = LC_NEW(arena, double, (int64_t)landmarks + 1),
        .gradient = LC_NEW(arena, double, (int64_t)landmarks + 1),
        .is_nearly_active = LC_NEW(arena, bool, rows),
        .row_indices = LC_NEW(arena, int64_t, rows / 2),
        .members = LC_NEW(arena, int64_t, rows / 2),
        .curvatures = LC_NEW(arena, double, rows),
        .built = LC_NEW(arena, bool, rows)};
    LC_TRY(lc_arena_check(arena, error));

    const double squares = lc_allreduce_sum(context, compute_initial_loss(&machine));
    machine.initial_objective = machine.c * squares;
    const double start = machine.initial_objective * problem->functions;
    if (!isfinite(start))
        return LC_FAIL(error, LC_ERROR_RANGE, "C times the weighted losses overflows");
    *result = (lc_solver_result_t){LC_STOP_TIME_LIMIT, 0, start, .gap = start};
    const lc_landmark_solver_t solver = {
        .self = &machine,
        .solve = solve_functions,
        .outputs = 1,
        .vectors = lc_count_minimiser_vectors(&machine.minimiser) + 2,
        .has_intercept = true,
        .has_margin = !is_regression,
        .alpha = 1 / (2 * machine.c),
        .tolerance = tolerance,
        .total = total,
        .heaviest = lc_allreduce_max(context, lc_vector_max(rows, sample->weights)),
        .means = is_regression ? &machine.mean : nullptr,
        .size = sqrt(squares / total)};
    return lc_landmarks_solve(job, problem, &solver, context, result, error);
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *result, lc_error_t **error)
{
    lc_arena_t arena = {0};
    const lc_status_t status = define_and_solve(job, problem, context, &arena, result, error);
    lc_arena_release(&arena);
    return status;
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_NU, false, "without landmarks", error));
    if (isinf(lc_model_get_option(job->model, "C")))
        return LC_FAIL(error, LC_ERROR_OPTION, "landmarks need a finite C");
    if (job->model->decision.scheme == LC_SCHEME_VALUES)
        LC_TRY(lc_svr_resolve_options(job, error));
    lc_kernel_t kernel;
    LC_TRY(lc_kernel_from_params(&kernel, params, error));
    return lc_landmarks_begin(job, &kernel, error);
}

const lc_trainer_t lc_landmark_svm_trainer = {INT32_MAX, begin, solve, .finish = lc_machine_finish};
