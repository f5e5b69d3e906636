/* Support vector machines, as the dual programs of Chang and Lin, "LIBSVM: a library for support
 * vector machines" (2011), with each row's bound multiplied by its weight s:
 *
 *   C-SVC        b in [0, C s] or [-C s, 0] by class  q = -y         sum b = 0
 *   nu-SVC       the same with C = 1                  q = 0          a class sums to +-nu S / 2
 *   epsilon-SVR  one copy in each of those ranges     q = -y +- eps  sum b = 0
 *   nu-SVR       the same                             q = -y         a copy sums to +-C nu S / 2
 *   one-class    b in [0, s]                          q = 0          sum b = nu S
 *
 * where S is the total weight. */
#include "kernel/crew.h"
#include "linalg/vector.h"
#include "smo/smo.h"
#include "train/machine.h"
#include "train/svr_defaults.h"

enum { DEFAULT_PAIRS = 20 * 1000 * 1000, DEFAULT_PAIRS_PER_ROW = 1000 };

/* Single precision is tried if one coefficient at its bound would err by less than this many times
 * `tol`; it is kept if the products of PROBES rows are within this share of `tol`. */
#define NARROW_TRIAL 2.0
#define NARROW_SHARE 0.5
enum { PROBES = 16 };

/* nu-SVC divides by rho, so its program is solved until the tolerance is this share of rho. A rho
 * that is this small against the sum of the weights is taken for zero. */
#define RHO_SHARE 0.01
#define ZERO_RHO 1e-11

/* That may take this many times the steps of the first solution, and this many more. */
enum { RHO_EFFORT = 10, RHO_PAIRS = 200000 };

/* A one-class intercept rises by this share, so that the rows on the boundary are inliers whichever
 * way their scores round. */
#define BOUNDARY_SHARE 1e-10

static constexpr int BYTES_PER_VARIABLE = 56;

typedef enum machine_kind { CLASSIFIER, REGRESSOR, ONE_CLASS } machine_kind_t;

typedef struct program {
    const lc_job_t *job;
    const lc_problem_t *problem;
    lc_context_t *context;
    lc_arena_t arena;
    machine_kind_t kind;
    double c, nu; /* nu is NaN for the forms without it */
    double totals[LC_MAX_GROUPS];
    lc_dual_t dual;
    lc_dual_solution_t solution;
} program_t;

static machine_kind_t kind_of(const lc_job_t *job)
{
    if (lc_params_has(job->params, LC_OPTION_OUTLIER_NU))
        return ONE_CLASS;
    return job->model->decision.scheme == LC_SCHEME_VALUES ? REGRESSOR : CLASSIFIER;
}

/* nu-SVC and the one-class SVM have no C. */
static double c_of(const lc_job_t *job)
{
    return isnan(lc_model_get_option(job->model, "nu")) || kind_of(job) == REGRESSOR
               ? lc_model_get_option(job->model, "C")
               : 1;
}

static lc_status_t begin(lc_job_t *job, lc_error_t **error)
{
    const lc_params_t *params = job->params;
    const bool has_nu = !isnan(lc_model_get_option(job->model, "nu"));
    LC_TRY(kind_of(job) == REGRESSOR
               ? lc_svr_resolve_options(job, error)
               : lc_params_check_applicable(params, LC_OPTION_C, !has_nu, "without nu", error));
    lc_kernel_t kernel;
    LC_TRY(lc_kernel_from_params(&kernel, params, error));
    /* Where the coefficients sum to zero, the intercept absorbs a shift of the rows. */
    kernel.ignores_shift |= kernel.type == LC_KERNEL_LINEAR && kind_of(job) != ONE_CLASS;
    LC_TRY(lc_machine_begin(job, &kernel, error));

    lc_machine_t *machine = job->state;
    const double bound = c_of(job) * lc_vector_max(job->sample.view.rows, job->sample.weights);
    const double tolerable = NARROW_TRIAL * lc_model_get_option(job->model, "tol") / bound;
    machine->quick = lc_gram_quicken(&machine->exact, params, tolerable, job->context, job->arena);
    return lc_arena_check(job->arena, error);
}

static lc_status_t set_totals(program_t *program, const double side_weights[2], lc_error_t **error)
{
    const double weight = lc_sum(program->dual.rows, program->problem->sample.weights);
    if (isnan(program->nu))
        return LC_OK;
    program->totals[0] = program->nu * weight * (program->kind == ONE_CLASS ? 1 : program->c / 2);
    program->totals[1] = program->kind == ONE_CLASS ? 0 : -program->totals[0];
    /* The one-class products are no larger than the total, which could be below the tolerance. */
    if (program->kind == ONE_CLASS)
        program->dual.tolerance *= fmin(1, program->totals[0]);
    const double most = 2 * fmin(side_weights[0], side_weights[1]) / weight;
    if (program->kind == CLASSIFIER && program->nu > most * (1 + 4 * DBL_EPSILON))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "nu=%g is infeasible: where the smaller side has %.4g%% of the weight, nu "
                       "can be at most %.4g",
                       program->nu, 50 * most, most);
    return LC_OK;
}

static lc_status_t pose(program_t *program, lc_error_t **error)
{
    const lc_params_t *params = program->job->params;
    const lc_training_set_t *sample = &program->problem->sample;
    lc_arena_t *arena = &program->arena;
    const int copies = program->kind == REGRESSOR ? 2 : 1;
    const int64_t rows = sample->view.rows, count = copies * rows;
    LC_TRY(lc_reserve_memory(program->context, BYTES_PER_VARIABLE * (double)count, "this many rows",
                             error));
    double *linear = LC_NEW(arena, double, count), *low = LC_NEW(arena, double, count),
           *high = LC_NEW(arena, double, count);
    uint8_t *sides = LC_NEW(arena, uint8_t, count);
    int64_t *members = LC_NEW(arena, int64_t, rows);
    program->solution.variables = LC_NEW(arena, double, count);
    program->solution.products = LC_NEW(arena, double, rows);
    LC_TRY(lc_arena_check(arena, error));

    const bool has_nu = !isnan(program->nu);
    const double epsilon = has_nu ? 0 : lc_model_get_option(program->job->model, "epsilon");
    /* A bound far above the total binds nothing, but would inflate the duality gap. */
    const double reach =
        has_nu ? 2 * program->c * program->nu * lc_sum(rows, sample->weights) : INFINITY;
    double side_weights[2] = {0};
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = i % rows;
        sides[i] = program->kind == CLASSIFIER ? sample->targets[row] == 0 : i >= rows;
        const double sign = sides[i] ? -1 : 1;
        (sides[i] ? low : high)[i] = sign * fmin(program->c * sample->weights[row], reach);
        if (program->kind == REGRESSOR)
            linear[i] = sign * epsilon - sample->targets[row];
        else
            linear[i] = has_nu ? 0 : -sign;
        side_weights[sides[i]] += sample->weights[row];
        members[row] = lc_problem_member(program->problem, row);
    }
    const double pairs = (double)lc_max(DEFAULT_PAIRS, DEFAULT_PAIRS_PER_ROW * rows);
    program->dual = (lc_dual_t){
        .rows = rows,
        .members = members,
        .copies = copies,
        .linear = linear,
        .low = low,
        .high = high,
        .groups = has_nu && program->kind != ONE_CLASS ? sides : nullptr,
        .is_cone = isinf(program->c),
        .tolerance = lc_model_get_option(program->job->model, "tol"),
        .max_iterations = (int64_t)lc_params_number_or(params, LC_OPTION_MAX_PAIRS, pairs)};
    return set_totals(program, side_weights, error);
}

/* The fit before this one on a path has left its products, which spares a pass over the kernel. */
static lc_status_t recall_products(program_t *program, double factor, lc_error_t **error)
{
    const lc_products_t *known = program->job->params->warm_start->expansion.products;
    lc_dual_solution_t *solution = &program->solution;
    known = known ? known + program->problem->first_function : nullptr;
    if (!known || known->precision != program->dual.gram->kernel.precision)
        return LC_OK;
    for (int64_t row = 0; row < known->count; row++)
        solution->products[row] = factor * known->values[row];
    solution->reflected = LC_CLONE(&program->arena, double, solution->variables, known->count);
    return lc_arena_check(&program->arena, error);
}

/* An earlier solution is scaled to the new totals; or by the change in C, so that a coefficient at
 * its bound stays there. Where most are free, a larger C would hardly move them, and nor does this.
 */
static double recalled_factor(const program_t *program)
{
    const double initial_model = lc_model_get_option(program->job->params->warm_start, "C");
    const double *variables = program->solution.variables;
    double positive = 0;
    int64_t used = 0, bounded = 0;
    for (int64_t row = 0; row < program->dual.rows; row++) {
        positive += fmax(variables[row], 0);
        used += variables[row] != 0;
        bounded += fabs(variables[row]) == initial_model * program->problem->sample.weights[row];
    }
    double factor = isnan(program->nu) ? program->c / initial_model : program->totals[0] / positive;
    if (isnan(program->nu) && 2 * bounded <= used)
        factor = fmin(factor, 1);
    return isnormal(factor) ? factor : 1;
}

static lc_status_t recall(program_t *program, lc_error_t **error)
{
    const lc_dual_t *dual = &program->dual;
    double *variables = program->solution.variables;
    lc_machine_recall(program->job, program->problem, program->problem->first_function, variables,
                      1);
    const double factor = recalled_factor(program);
    for (int64_t i = dual->copies * dual->rows - 1; i >= 0; i--)
        variables[i] = variables[i % dual->rows] * factor;
    return program->job->hints.on_path ? recall_products(program, factor, error) : LC_OK;
}

/* The largest error in the products of some rows, spread evenly among those that have coefficients;
 * or a bound on it, if that is already small enough. */
static lc_status_t measure_error(program_t *program, const lc_gram_t *exact, double *worst,
                                 lc_arena_t *arena, lc_error_t **error)
{
    const lc_dual_t *dual = &program->dual;
    int64_t *rows = LC_NEW(arena, int64_t, dual->rows),
            *points = LC_NEW(arena, int64_t, dual->rows), count = 0;
    double *coefficients = LC_NEW(arena, double, dual->rows);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t row = 0; row < dual->rows; row++) {
        rows[count] = row;
        points[count] = dual->members[row];
        coefficients[count] = lc_dual_coefficient(dual, program->solution.variables, row);
        count += coefficients[count] != 0;
    }
    *worst = dual->gram->narrow_error *
             sqrt(lc_dot(program->context, count, coefficients, coefficients));
    if (*worst <= NARROW_SHARE * dual->tolerance)
        return LC_OK;

    const int64_t probe_count = lc_min(PROBES, count);
    int64_t probes[PROBES];
    double sums[PROBES] = {0};
    for (int64_t i = 0; i < probe_count; i++)
        probes[i] = points[i * count / probe_count];
    lc_context_t context = *program->context;
    lc_crew_t crew;
    LC_TRY(lc_crew_init(&crew, exact, LC_PANEL_WIDTH, &context, arena, error));
    lc_crew_run(&crew, &(lc_block_job_t){{points, 0, count},
                                         {probes, 0, probe_count},
                                         .weights = coefficients,
                                         .sums = sums});
    *worst = 0;
    for (int64_t i = 0; i < probe_count; i++)
        *worst =
            fmax(*worst, fabs(sums[i] - program->solution.products[rows[i * count / probe_count]]));
    return lc_crew_check(&crew, error);
}

/* Solves by the quick route, and goes on in double precision if that turns out too coarse. */
static lc_status_t solve_accurately(program_t *program, lc_error_t **error)
{
    const lc_machine_t *machine = program->job->state;
    lc_dual_t *dual = &program->dual;
    LC_TRY(lc_smo_solve(dual, &program->solution, *program->context, error));
    if (dual->gram->kernel.precision == LC_F64 ||
        program->solution.outcome.stop > LC_STOP_STALLED ||
        !lc_params_is(program->job->params, LC_OPTION_PRECISION, "auto"))
        return LC_OK;
    double worst = 0;
    lc_arena_t scratch = {0};
    const lc_status_t status = measure_error(program, &machine->exact, &worst, &scratch, error);
    lc_arena_release(&scratch);
    if (status != LC_OK || (worst <= NARROW_SHARE * dual->tolerance &&
                            program->solution.outcome.stop == LC_STOP_CONVERGED))
        return status;
    dual->gram = &machine->exact;
    return lc_smo_solve(dual, &program->solution, *program->context, error);
}

/* The free vectors of the two classes have the products rho - b and -rho - b. */
static double rho_of(const program_t *program)
{
    return (program->solution.offsets[1] - program->solution.offsets[0]) / 2;
}

static lc_status_t resolve_rho(program_t *program, lc_error_t **error)
{
    const lc_machine_t *machine = program->job->state;
    const double zero =
        ZERO_RHO * program->totals[0] * (machine->exact.largest > 0 ? machine->exact.largest : 1);
    lc_dual_t *dual = &program->dual;
    lc_solver_result_t *outcome = &program->solution.outcome;
    const int64_t limit = dual->max_iterations;
    dual->max_iterations = lc_min(limit, RHO_EFFORT * outcome->iterations + RHO_PAIRS);
    while (dual->tolerance > RHO_SHARE * rho_of(program) && dual->tolerance > zero &&
           outcome->stop == LC_STOP_CONVERGED) {
        dual->tolerance *= RHO_SHARE;
        if (dual->gram->kernel.precision == LC_F32 && dual->gram->narrow_error > dual->tolerance)
            dual->gram = &machine->exact;
        LC_TRY(solve_accurately(program, error));
    }
    if (outcome->stop == LC_STOP_ITERATION_LIMIT && outcome->iterations < limit)
        outcome->stop = LC_STOP_STALLED;
    if (rho_of(program) > zero)
        return LC_OK;
    if (outcome->stop > LC_STOP_STALLED)
        return LC_FAIL(error, LC_ERROR_RANGE, "nu-SVC reached its %s before it found a margin",
                       lc_get_stop_reason_name(outcome->stop));
    return LC_FAIL(
        error, LC_ERROR_DATA,
        "with nu=%g the margin is zero, because the classes overlap more than that; raise nu",
        program->nu);
}

/* Within the tolerance, rows below their bound lie on either side of the boundary. This intercept
 * takes them all in, so that at most the share nu is outside. */
static double enclosing_intercept(const program_t *program)
{
    const lc_dual_t *dual = &program->dual;
    const lc_dual_solution_t *solution = &program->solution;
    double intercept = solution->offsets[0];
    for (int64_t row = 0; row < dual->rows; row++)
        if (solution->variables[row] < dual->high[row])
            intercept = fmax(intercept, -solution->products[row]);
    if (dual->gram->kernel.precision == LC_F32)
        intercept +=
            dual->gram->narrow_error *
            sqrt(lc_dot(program->context, dual->rows, solution->variables, solution->variables));
    return fmin(intercept, solution->offsets[0] + dual->tolerance) +
           BOUNDARY_SHARE * fabs(intercept);
}

static lc_status_t keep_solution(program_t *program, double scale, lc_solver_result_t *outcome,
                                 lc_error_t **error)
{
    const lc_machine_t *machine = program->job->state;
    const lc_dual_solution_t *solution = &program->solution;
    lc_terms_t *terms = &machine->terms[program->problem->first_function];
    if (!isfinite(scale * scale))
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "the margin is too small to divide by; scale the data or the weights up");
    const int64_t kept = program->job->hints.on_path && scale == 1 ? program->dual.rows : 0;
    if (kept > 0)
        terms->products =
            (lc_products_t){LC_CLONE(program->problem->results, double, solution->products, kept),
                            kept, program->dual.gram->kernel.precision};
    terms->intercept =
        scale * (program->dual.groups ? (solution->offsets[0] + solution->offsets[1]) / 2
                                      : solution->offsets[0]);
    if (program->kind == ONE_CLASS)
        terms->intercept = enclosing_intercept(program);
    double *coefficients = solution->products;
    for (int64_t row = 0; row < program->dual.rows; row++)
        coefficients[row] = scale * lc_dual_coefficient(&program->dual, solution->variables, row);
    terms->margin =
        program->kind == REGRESSOR ? 0 : 1 / (scale * sqrt(fmax(solution->quadratic, DBL_MIN)));
    terms->needs_double = program->dual.gram == &machine->exact;
    *outcome = solution->outcome;
    outcome->objective *= scale * scale;
    outcome->gap *= scale * scale;
    return lc_terms_keep(terms, program->problem, coefficients, 1, error);
}

static lc_status_t run_program(program_t *program, lc_solver_result_t *outcome, lc_error_t **error)
{
    LC_TRY(pose(program, error));
    program->dual.gram = &((const lc_machine_t *)program->job->state)->quick;
    if (program->job->params->warm_start)
        LC_TRY(recall(program, error));
    lc_dual_make_feasible(&program->dual, program->totals, program->solution.variables);
    LC_TRY(solve_accurately(program, error));
    if (program->kind != CLASSIFIER || isnan(program->nu))
        return keep_solution(program, 1, outcome, error);
    LC_TRY(resolve_rho(program, error));
    return keep_solution(program, 1 / rho_of(program), outcome, error);
}

static lc_status_t solve(const lc_job_t *job, const lc_problem_t *problem, lc_context_t *context,
                         lc_solver_result_t *outcome, lc_error_t **error)
{
    program_t program = {.job = job,
                         .problem = problem,
                         .context = context,
                         .kind = kind_of(job),
                         .c = c_of(job),
                         .nu = lc_model_get_option(job->model, "nu")};
    const lc_status_t status = run_program(&program, outcome, error);
    lc_arena_release(&program.arena);
    return status;
}

const lc_trainer_t lc_svm_trainer = {1, begin, solve, .finish = lc_machine_finish};
