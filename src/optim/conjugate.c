#include "optim/conjugate.h"

#include "linalg/vector.h"

/* A squared residual this far below the right-hand side's is rounding error, as is a step's
 * decrease this far below that of all steps. */
static constexpr double MIN_RELATIVE_RESIDUAL = DBL_EPSILON * DBL_EPSILON;

typedef struct solver {
    const lc_linear_system_t *system;
    const lc_context_t *context;
    double *x, *residual, *direction, *image, *preconditioned;

    /* For each column. */
    double *curvatures, *steps, *dots, *squares, *preconditioned_squares, *initial_squares;
    double *total_decreases;
    bool *is_finished;
} solver_t;

static void compute_dots(const solver_t *solver, const double *a, const double *b, double *dots)
{
    lc_column_dots(solver->system->row_count, solver->system->column_count, a, b, dots);
}

static void precondition_residual(const solver_t *solver)
{
    solver->system->precondition(solver->system->self, solver->residual, solver->preconditioned);
    compute_dots(solver, solver->residual, solver->preconditioned, solver->preconditioned_squares);
}

static bool needs_preconditioned_norm(const lc_linear_system_t *system)
{
    return !system->bound_gap || system->uses_preconditioned_norm;
}

static lc_solver_result_t assess_column(const solver_t *solver, int32_t k)
{
    const lc_linear_system_t *system = solver->system;
    lc_solver_result_t result = {.objective = solver->initial_squares[k],
                                 .gap = solver->preconditioned_squares[k]};
    if (system->bound_gap) {
        result =
            system->bound_gap(system->self, k, solver->dots[k],
                              system->uses_preconditioned_norm ? result.gap : solver->squares[k]);
        solver->is_finished[k] |=
            !(solver->squares[k] > MIN_RELATIVE_RESIDUAL * solver->initial_squares[k]);
    }
    const bool has_converged = result.gap <= system->tolerance * result.objective;
    solver->is_finished[k] |= has_converged;
    result.stop = has_converged            ? LC_STOP_CONVERGED
                  : solver->is_finished[k] ? LC_STOP_STALLED
                                           : LC_STOP_ITERATION_LIMIT;
    return result;
}

/* Sums the columns' results. While any column continues, the stop reason is the iteration limit. */
static lc_solver_result_t assess_columns(const solver_t *solver, int64_t iteration_count)
{
    const lc_linear_system_t *system = solver->system;
    if (system->bound_gap) {
        lc_combine(solver->context, system->row_count * system->column_count,
                   solver->preconditioned, 1, system->right_hand_side, 1, solver->residual);
        compute_dots(solver, solver->x, solver->preconditioned, solver->dots);
        compute_dots(solver, solver->residual, solver->residual, solver->squares);
    }
    if (needs_preconditioned_norm(system))
        precondition_residual(solver);
    lc_solver_result_t total = {};
    for (int32_t k = 0; k < system->column_count; k++) {
        const lc_solver_result_t result = assess_column(solver, k);
        lc_solver_result_add(&total, &result);
    }
    total.iterations = iteration_count;
    return total;
}

/* The new direction is made conjugate to the previous one explicitly, which tolerates a
 * preconditioner with rounding error (Notay 2000). */
static void update_direction(const solver_t *solver)
{
    const lc_linear_system_t *system = solver->system;
    compute_dots(solver, solver->preconditioned, solver->image, solver->dots);
    for (int32_t k = 0; k < system->column_count; k++)
        solver->dots[k] = solver->steps[k] == 0 ? 0 : -solver->dots[k] / solver->curvatures[k];
    lc_combine_columns(system->row_count, system->column_count, solver->direction,
                       solver->preconditioned, solver->dots, solver->direction);
}

static void take_step(const solver_t *solver)
{
    const lc_linear_system_t *system = solver->system;
    const int64_t row_count = system->row_count, column_count = system->column_count;
    system->multiply(system->self, solver->direction, solver->image);
    compute_dots(solver, solver->direction, solver->image, solver->curvatures);
    compute_dots(solver, solver->direction, solver->residual, solver->dots);
    for (int64_t k = 0; k < column_count; k++) {
        const double step = solver->dots[k] / solver->curvatures[k];
        const double decrease = step * solver->dots[k];
        solver->is_finished[k] |= !(solver->curvatures[k] > 0 && isfinite(step)) ||
                                  decrease < MIN_RELATIVE_RESIDUAL * solver->total_decreases[k];
        solver->total_decreases[k] += decrease;
        solver->steps[k] = solver->is_finished[k] ? 0 : step;
    }
    lc_combine_columns(row_count, column_count, solver->x, solver->x, solver->steps,
                       solver->direction);
    lc_set_scaled(solver->context, column_count, solver->dots, -1, solver->steps);
    lc_combine_columns(row_count, column_count, solver->residual, solver->residual, solver->dots,
                       solver->image);
}

static void start_iteration(const solver_t *solver)
{
    const lc_linear_system_t *system = solver->system;
    const int64_t size = system->row_count * system->column_count;
    LC_COPY(solver->residual, system->right_hand_side, size);
    if (lc_dot(solver->context, size, solver->x, solver->x) > 0) {
        system->multiply(system->self, solver->x, solver->image);
        lc_axpy(solver->context, size, solver->residual, -1, solver->image);
    }
    precondition_residual(solver);
    LC_COPY(solver->direction, solver->preconditioned, size);
    if (system->bound_gap)
        compute_dots(solver, system->right_hand_side, system->right_hand_side,
                     solver->initial_squares);
    else
        LC_COPY(solver->initial_squares, solver->preconditioned_squares, system->column_count);
}

/* The first step is always taken: under a strong penalty, zero is already within the tolerance. */
static lc_solver_result_t run_iterations(const solver_t *solver)
{
    const lc_linear_system_t *system = solver->system;
    start_iteration(solver);
    for (int64_t iteration = 1;; iteration++) {
        take_step(solver);
        lc_solver_result_t result = assess_columns(solver, iteration);
        if (system->bound_gap)
            lc_report_progress(solver->context,
                               log(lc_get_relative_gap(&result)) / log(system->tolerance), &result);
        if (system->after_step && !system->after_step(system->self, solver->steps, &result) &&
            result.stop == LC_STOP_ITERATION_LIMIT && iteration < system->max_iterations)
            result.stop = LC_STOP_STALLED;
        if (result.stop != LC_STOP_ITERATION_LIMIT || iteration >= system->max_iterations ||
            lc_is_cancelled(solver->context))
            return result;
        result.stop = LC_STOP_TIME_LIMIT;
        if (lc_is_deadline_exceeded(solver->context))
            return result;
        if (!needs_preconditioned_norm(system))
            system->precondition(system->self, solver->residual, solver->preconditioned);
        update_direction(solver);
    }
}

lc_status_t lc_conjugate_gradients(const lc_linear_system_t *system, double *x,
                                   const lc_context_t *context, lc_solver_result_t *result,
                                   lc_error_t **error)
{
    const int64_t column_count = system->column_count;
    alignas(64) char stack[1024];
    lc_arena_t arena = {.initial_buffer = stack, .initial_buffer_size = sizeof stack};
    double *vectors[LC_CONJUGATE_VECTORS];
    for (int i = 0; i < LC_CONJUGATE_VECTORS; i++)
        vectors[i] = system->workspace[i] ? system->workspace[i]
                                          : LC_NEW(&arena, double, system->row_count *column_count);
    solver_t solver = {.system = system,
                       .context = context,
                       .residual = vectors[0],
                       .direction = vectors[1],
                       .image = vectors[2],
                       .preconditioned = vectors[3],
                       .curvatures = LC_NEW(&arena, double, column_count),
                       .steps = LC_NEW(&arena, double, column_count),
                       .dots = LC_NEW(&arena, double, column_count),
                       .squares = LC_NEW(&arena, double, column_count),
                       .preconditioned_squares = LC_NEW(&arena, double, column_count),
                       .initial_squares = LC_NEW(&arena, double, column_count),
                       .total_decreases = LC_NEW(&arena, double, column_count),
                       .is_finished = LC_NEW(&arena, bool, column_count)};
    solver.x = x;
    const lc_status_t status = lc_arena_check(&arena, error);
    if (status == LC_OK)
        *result = run_iterations(&solver);
    lc_arena_release(&arena);
    return status == LC_OK ? lc_check_cancellation(context, error) : status;
}
