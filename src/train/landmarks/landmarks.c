#include "train/landmarks/landmarks.h"

#include "linalg/cholesky.h"
#include "linalg/vector.h"
#include "train/landmarks/draw.h"
#include "train/landmarks/share.h"
#include "train/machine.h"

/* The bound on a single-precision value's error is this many times its usual size. */
#define NARROW_SLACK 4.0

/* Single precision is tried if it would cost at most this many times the tolerance with only the
 * penalty to damp its errors. It is kept if it has cost at most this share. */
#define NARROW_TRIAL 1e3
#define NARROW_SHARE 0.5

/* It also needs the weights, the targets and the penalty to be this far inside its range. */
#define NARROW_RANGE 1e9

typedef struct state {
    lc_machine_t machine; /* first, so that this is a machine too */
    lc_pick_t drawn;
} state_t;

typedef struct fit {
    const lc_job_t *job;
    const lc_problem_t *problem;
    const lc_landmark_solver_t *solver;
    lc_basis_t basis;
    lc_problem_t landmarks; /* the problem, with only the landmarks for rows */
    double *w, *scratch;
    bool needs_double;
} fit_t;

lc_status_t lc_landmarks_begin(lc_job_t *job, const lc_kernel_t *kernel, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    if (kernel->type == LC_KERNEL_LINEAR)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "kernel=linear needs no landmarks: linear-svm and ridge are exact, and take "
                       "time linear in the rows");
    if (kernel->type == LC_KERNEL_SIGMOID)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "landmarks need a positive definite kernel, which sigmoid is not");
    const int32_t classes = job->model->decision.trained_count;
    const int64_t count = lc_min((int64_t)lc_params_number(params, LC_OPTION_LANDMARKS),
                                 lc_get_global_row_count(&job->sample.view));
    if (count < classes)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "each of the %d classes needs a landmark, but landmarks is %" PRId64,
                       classes, count);
    state_t *state = LC_NEW(job->arena, state_t, 1);
    int64_t *rows = LC_NEW(job->arena, int64_t, count);
    LC_TRY(lc_arena_check(job->arena, error));
    LC_TRY(lc_landmarks_draw(job, count, rows, error));
    const bool shared = job->sample.view.global_shape.is_distributed;
    if (shared)
        LC_TRY(lc_landmarks_share(job, rows, count, error));
    LC_TRY(lc_machine_begin(job, kernel, error));
    *state = (state_t){*(lc_machine_t *)job->state, {shared ? nullptr : rows, 0, count}};
    state->machine.origins = shared ? rows : nullptr;
    job->state = state;

    /* Converting a row costs little beside its values, so no copy of the rows is worth memory. */
    lc_context_t frugal = *job->context;
    frugal.available_bytes = 0;
    lc_machine_t *machine = &state->machine;
    machine->quick = lc_gram_quicken(&machine->exact, params, INFINITY, &frugal, job->arena);
    LC_TRY(lc_arena_check(job->arena, error));
    return lc_reserve_memory(job->context, sizeof(double) * (double)job->sample.view.rows,
                             "this many rows", error);
}

static double squared_error(const lc_gram_t *gram)
{
    return gram->kernel.precision == LC_F32 ? pow(gram->narrow_error / NARROW_SLACK, 2) : 0;
}

/* Independent errors e in the kernel's values move each score by e |a|, for the coefficients a. */
double lc_feature_space_blur(const lc_feature_space_t *space, const double *w, int64_t step)
{
    const lc_basis_t *basis = space->pass.basis;
    double *a = space->scratch;
    if (squared_error(space->crew.gram) == 0)
        return 0;
    for (int64_t j = 0; j < basis->rank; j++)
        a[j] = w[j * step];
    lc_root_solve(basis->root, basis->rank, true, a, 1);
    return squared_error(space->crew.gram) * space->solver->total *
           lc_dot(space->context, basis->rank, a, a);
}

/* They also move the gradient by e |s r| times the probe, and the Hessian tells what that costs. */
double lc_feature_space_audit(lc_feature_space_t *space, const double *w, int64_t step,
                              double objective)
{
    const lc_basis_t *basis = space->pass.basis;
    double *image = space->scratch, *probe = image + basis->rank + 1;
    lc_basis_probe(basis, probe);
    lc_hessian_solve(&space->hessian, probe, 1, image);
    double gap = squared_error(space->crew.gram) * space->solver->heaviest * objective *
                 lc_dot(space->context, basis->rank, probe, image);
    gap += lc_feature_space_blur(space, w, step);
    space->too_coarse |= gap > NARROW_SHARE * space->solver->tolerance * objective;
    return gap;
}

static bool is_moderate(double value)
{
    return value < NARROW_RANGE && value > 1 / NARROW_RANGE;
}

static bool tries_single(const fit_t *fit, const lc_context_t *context)
{
    const lc_gram_t *gram = &((const lc_machine_t *)fit->job->state)->quick;
    const lc_landmark_solver_t *solver = fit->solver;
    if (gram->kernel.precision == LC_F64 || !is_moderate(solver->heaviest) ||
        !is_moderate(solver->size) || !is_moderate(solver->alpha))
        return false;
    lc_basis_probe(&fit->basis, fit->scratch);
    const double noise =
        squared_error(gram) * lc_dot(context, fit->basis.rank, fit->scratch, fit->scratch);
    return lc_params_is(fit->job->params, LC_OPTION_PRECISION, "f32") ||
           noise * solver->heaviest / solver->alpha < NARROW_TRIAL * solver->tolerance;
}

static lc_status_t open_space(lc_feature_space_t *space, const fit_t *fit, const lc_gram_t *gram,
                              lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const lc_landmark_solver_t *solver = fit->solver;
    const lc_pick_t rows = {fit->problem->members, 0, fit->problem->sample.view.rows};
    const int64_t order = fit->basis.rank + 1;
    *space = (lc_feature_space_t){
        .solver = solver,
        .context = context,
        .hessian = {&space->crew, &fit->basis, rows, solver->alpha, solver->has_intercept,
                    .seed = (uint64_t)lc_params_number(fit->job->params, LC_OPTION_SEED)},
        .scratch = LC_NEW(arena, double, 2 * order)};
    LC_TRY(lc_crew_init(&space->crew, gram, rows.count, context, arena, error));
    LC_TRY(lc_hessian_init(&space->hessian, context, arena, error));
    return lc_feature_pass_init(&space->pass, &space->crew, &fit->basis, rows, solver->outputs,
                                lc_hessian_scratch_bytes(&space->hessian), context, arena, error);
}

/* Adds its iterations to those of the outcome. `settled` tells whether the result stands. */
static lc_status_t solve_by(const fit_t *fit, const lc_gram_t *gram, lc_context_t context,
                            lc_solver_result_t *outcome, bool *settled, lc_error_t **error)
{
    const int64_t before = outcome->iterations;
    lc_arena_t arena = {0};
    lc_feature_space_t space;
    lc_status_t status = open_space(&space, fit, gram, &context, &arena, error);
    if (status == LC_OK)
        status = fit->solver->solve(fit->solver->self, &space, fit->w, outcome, error);
    outcome->iterations += before;
    *settled = outcome->stop > LC_STOP_STALLED ||
               (outcome->stop == LC_STOP_CONVERGED && !space.too_coarse);
    if (outcome->stop == LC_STOP_CONVERGED && space.too_coarse)
        outcome->stop = LC_STOP_STALLED;
    lc_arena_release(&arena);
    return status;
}

static double mean_of(const fit_t *fit, int32_t function)
{
    return fit->solver->means ? fit->solver->means[function] : 0;
}

/* A warm start gives its coefficients on those rows that are landmarks here too. */
static void recall(const fit_t *fit, const lc_model_t *start)
{
    const int64_t rank = fit->basis.rank, functions = fit->problem->functions;
    for (int32_t k = 0; k < functions; k++) {
        const int64_t function = fit->problem->first_function + k;
        lc_machine_recall(fit->job, &fit->landmarks, function, fit->w + k, functions);
        if (fit->solver->has_intercept)
            fit->w[rank * functions + k] = start->expansion.intercepts[function] - mean_of(fit, k);
    }
    lc_root_multiply(fit->basis.root, rank, fit->w, functions);
}

static lc_status_t keep(const fit_t *fit, lc_error_t **error)
{
    const int64_t rank = fit->basis.rank;
    const int32_t functions = fit->problem->functions;
    lc_terms_t *terms = ((lc_machine_t *)fit->job->state)->terms + fit->problem->first_function;
    lc_column_dots(rank, functions, fit->w, fit->w, fit->scratch);
    if (fit->basis.root)
        lc_root_solve(fit->basis.root, rank, true, fit->w, functions);
    if (!lc_simd()->all_finite(fit->w, LC_F64, (rank + 1) * functions))
        return LC_FAIL(error, LC_ERROR_RANGE, "the coefficients overflowed");
    for (int32_t k = 0; k < functions; k++) {
        terms[k].intercept = fit->w[rank * functions + k] + mean_of(fit, k);
        terms[k].margin = fit->solver->has_margin ? 1 / sqrt(fmax(fit->scratch[k], DBL_MIN)) : 0;
        terms[k].needs_double = fit->needs_double;
        LC_TRY(lc_terms_keep(&terms[k], &fit->landmarks, fit->w + k, functions, error));
    }
    return LC_OK;
}

static lc_status_t prepare(fit_t *fit, lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const state_t *state = fit->job->state;
    const int64_t functions = fit->problem->functions;
    LC_TRY(lc_basis_init(&fit->basis, &state->machine.exact, state->drawn, fit->problem, context,
                         arena, error));
    const int64_t rank = fit->basis.rank;
    const double vectors = (double)functions + (double)fit->solver->vectors * fit->solver->outputs;
    LC_TRY(lc_reserve_memory(context, vectors * (double)(rank + 1) * sizeof(double),
                             "this many landmarks", error));
    int64_t *sources = LC_NEW(arena, int64_t, rank);
    fit->w = LC_NEW(arena, double, (rank + 1) * functions);
    fit->scratch = LC_NEW(arena, double, lc_max(rank, functions));
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t j = 0; j < rank; j++)
        sources[j] = lc_machine_origin(
            &state->machine, lc_view_source(&fit->job->sample.view, fit->basis.members[j]));
    fit->landmarks = (lc_problem_t){.sample.view = {.rows = rank, .subset = sources},
                                    .members = fit->basis.members,
                                    .results = fit->problem->results};
    return LC_OK;
}

static lc_status_t run_fit(fit_t *fit, lc_context_t context, lc_arena_t *arena,
                           lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_machine_t *machine = fit->job->state;
    const lc_model_t *start = fit->job->params->warm_start;
    LC_TRY(prepare(fit, &context, arena, error));
    if (!fit->basis.root)
        return keep(fit, error);
    if (start && start->expansion.intercepts)
        recall(fit, start);
    bool settled = false;
    if (tries_single(fit, &context)) {
        LC_TRY(solve_by(fit, &machine->quick, context, outcome, &settled, error));
        settled |= lc_params_is(fit->job->params, LC_OPTION_PRECISION, "f32");
    }
    fit->needs_double = !settled;
    if (!settled)
        LC_TRY(solve_by(fit, &machine->exact, context, outcome, &settled, error));
    return keep(fit, error);
}

lc_status_t lc_landmarks_solve(const lc_job_t *job, const lc_problem_t *problem,
                               const lc_landmark_solver_t *solver, lc_context_t *context,
                               lc_solver_result_t *outcome, lc_error_t **error)
{
    fit_t fit = {.job = job, .problem = problem, .solver = solver};
    lc_arena_t arena = {0};
    const lc_status_t status = run_fit(&fit, *context, &arena, outcome, error);
    lc_arena_release(&arena);
    return status;
}
