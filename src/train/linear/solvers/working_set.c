/* An L1 penalty, or non-negative weights, on a working set (Massias, Gramfort and Salmon 2018).
 *
 * Most weights end at zero. So each round solves for a few of them, whose columns are contiguous.
 * One pass over the rows then gives both the duality gap and each other weight's violation of
 * optimality, by which the next working set is chosen. */
#include "train/linear/solvers/working_set.h"

#include "linalg/vector.h"
#include "train/linear/solvers/screening.h"
#include "train/linear/solvers/solvers.h"

/* A weight at zero is a candidate once its gradient is this fraction of the L1 weight. */
static constexpr double CANDIDATE_GRADIENT_RATIO = 0.7;

/* A round admits as many candidates as there are non-zero weights, and at least this many, or this
 * fraction of the columns. */
static constexpr int MIN_ENTERING_COUNT = 128;
static constexpr int ENTERING_COLUMN_RATIO = 32;

/* A working set that leaves out violators is solved only roughly: to this tolerance times its
 * fraction of the matrix's entries, since a small one is cheap to solve compared with a pass. */
static constexpr double ROUGH_TOLERANCE = 0.3;
static constexpr double MIN_ROUGH_TOLERANCE = 1e-3;

static constexpr int MAX_STAGNANT_ROUNDS = 10;
static constexpr double STAGNANT_GAP_RATIO = 0.9;

typedef struct task {
    lc_restricted_problem_t problem;
    int32_t first_output;
    bool has_new_violator; /* outside the last working set */
    bool is_rough;         /* the last working set left out violators */
    lc_arena_t arena;      /* of the members */
    bool is_out_of_memory;
} task_t;

typedef struct search {
    lc_linear_solver_t *solver;
    lc_gradient_pass_t pass;
    lc_certifier_t certifier;
    lc_screening_t screening; /* zeroed unless the planner chooses it */
    double *slopes;
    bool *is_member; /* laid out as w is */
    bool *is_column_needed;
    lc_candidate_t *candidates;
    task_t *tasks;
    int task_count, thread_count;
    lc_context_t task_context;
    double tolerance_scale; /* falls while the duality gap is too large without any violator */
    double lower_bound;
} search_t;

static bool *get_membership(const search_t *search, const task_t *task, lc_member_t member)
{
    return search->is_member + member.column * (int64_t)search->solver->risk.output_count +
           task->first_output + member.output;
}

static void add_member(const search_t *search, task_t *task, lc_member_t member)
{
    task->problem.members[task->problem.member_count++] = member;
    search->is_column_needed[member.column] = true;
    *get_membership(search, task, member) = true;
}

/* Lists the non-zero weights, with an infinite score, and the candidates. Returns their count. */
static int64_t list_candidates(const search_t *search, task_t *task, int64_t *nonzero_count,
                               int64_t *violator_count)
{
    const lc_linear_solver_t *solver = search->solver;
    const lc_risk_t *risk = &solver->risk;
    const double threshold = CANDIDATE_GRADIENT_RATIO * risk->l1_weight;
    int64_t count = 0;
    task->has_new_violator = false;
    for (int32_t j = 0; j < risk->view->columns; j++)
        for (int32_t k = 0; k < task->problem.risk.output_count; k++) {
            const int64_t at = (int64_t)j * risk->output_count + task->first_output + k;
            const double correlation = search->certifier.correlations[at];
            const double rate = risk->is_nonnegative ? -correlation : fabs(correlation);
            const bool is_nonzero = solver->w[at] != 0;
            if (!is_nonzero && !(rate > threshold))
                continue;
            *nonzero_count += is_nonzero;
            *violator_count += !is_nonzero && rate > risk->l1_weight;
            task->has_new_violator |=
                !search->is_member[at] && (is_nonzero || rate > risk->l1_weight);
            const double scale = lc_get_column_scale(&solver->problem->design, j);
            search->candidates[count++] =
                (lc_candidate_t){is_nonzero ? INFINITY : (rate - risk->l1_weight) / scale, {j, k}};
        }
    return count;
}

/* Returns whether the task has a new working set. Its last one stays if no other weight violates
 * optimality. */
static bool choose_members(const search_t *search, task_t *task)
{
    const lc_risk_t *risk = &search->solver->risk;
    lc_restricted_problem_t *problem = &task->problem;
    int64_t nonzero_count = 0, violator_count = 0;
    const int64_t count = list_candidates(search, task, &nonzero_count, &violator_count);
    if (problem->members && !task->has_new_violator) {
        task->is_rough = false;
        return false;
    }
    const int64_t entering_count = lc_max(
        nonzero_count, lc_max(MIN_ENTERING_COUNT, risk->view->columns / ENTERING_COLUMN_RATIO));
    const int64_t selected_count = lc_min(count, nonzero_count + entering_count);
    lc_select_candidates(search->candidates, count, selected_count);
    task->is_rough = violator_count > entering_count;

    for (int64_t i = 0; problem->members && i < problem->member_count; i++)
        *get_membership(search, task, problem->members[i]) = false;
    problem->member_count = 0;
    lc_arena_release(&task->arena);
    problem->members =
        LC_NEW(&task->arena, lc_member_t, selected_count + problem->risk.output_count);
    task->is_out_of_memory |= task->arena.failed;
    for (int32_t k = 0; problem->members && risk->has_intercept && k < problem->risk.output_count;
         k++)
        add_member(search, task, (lc_member_t){(int32_t)risk->view->columns, k});
    for (int64_t i = 0; problem->members && i < selected_count; i++)
        add_member(search, task, search->candidates[i].member);
    return true;
}

/* A task whose `max_iterations` is 0 has nothing to do. */
static void solve_task(void *closure, int64_t index, int)
{
    const search_t *search = closure;
    task_t *task = &search->tasks[index];
    task->problem.iteration_count = 0;
    if (task->problem.max_iterations > 0 && !task->is_out_of_memory)
        task->is_out_of_memory =
            !lc_solve_restricted_problem(&task->problem, &search->task_context);
}

/* Returns whether any task has a violator outside its last working set. */
static bool choose_working_sets(search_t *search)
{
    const lc_linear_solver_t *solver = search->solver;
    bool has_new_violator = false;
    for (task_t *task = search->tasks; task < search->tasks + search->task_count; task++) {
        const bool was_rough = task->is_rough;
        const bool has_changed = choose_members(search, task) || was_rough;
        task->problem.max_iterations =
            has_changed ? lc_max(1, solver->max_iterations - solver->result.iterations) : 0;
        has_new_violator |= task->has_new_violator || was_rough;
    }
    return has_new_violator;
}

static void tighten_tolerances(search_t *search)
{
    const lc_linear_solver_t *solver = search->solver;
    search->tolerance_scale /= 10;
    for (task_t *task = search->tasks; task < search->tasks + search->task_count; task++)
        task->problem.max_iterations = solver->max_iterations - solver->result.iterations;
}

/* The subproblems copy the columns of their variables. */
static bool load_columns(search_t *search)
{
    lc_linear_solver_t *solver = search->solver;
    const lc_risk_t *risk = &solver->risk;
    if (!lc_load_columns(solver->problem, search->is_column_needed, risk->has_intercept,
                         solver->context))
        return false;
    double task_bytes = 0;
    for (task_t *task = search->tasks; task < search->tasks + search->task_count; task++) {
        task->problem.columns = solver->problem->columns;
        task_bytes = fmax(task_bytes, lc_get_restricted_problem_bytes(&task->problem));
    }
    const int max_by_work = lc_get_thread_count(
        solver->context, lc_get_pass_cost(risk->view, risk->output_count) * search->task_count);
    search->thread_count = (int)fmin(fmin(search->task_count, max_by_work),
                                     solver->context->available_bytes / task_bytes);
    search->task_context = *solver->context;
    search->task_context.thread_count =
        search->thread_count > 1 ? 1 : solver->context->thread_count;
    search->task_context.available_bytes =
        solver->context->available_bytes / fmax(1, search->thread_count) - task_bytes;
    return search->thread_count > 0;
}

static double get_rough_tolerance(const lc_restricted_problem_t *problem)
{
    const lc_view_t *view = problem->risk.view;
    const double entry_count = lc_view_row_length(view) * (double)lc_count_scores(&problem->risk);
    return fmax(MIN_ROUGH_TOLERANCE,
                ROUGH_TOLERANCE * (double)lc_count_member_entries(problem) / fmax(1, entry_count));
}

/* Solves the working sets, and records the result. */
static lc_status_t run_round(search_t *search, lc_error_t **error)
{
    lc_linear_solver_t *solver = search->solver;
    const task_t *end = search->tasks + search->task_count;
    for (task_t *task = search->tasks; task < end; task++) {
        const double scale = search->tolerance_scale;
        task->problem.tolerance = fmax(scale * solver->tolerance,
                                       task->is_rough ? get_rough_tolerance(&task->problem) : 0);
        task->problem.max_relative_gap =
            task->is_rough ? 1 : scale * lc_get_max_gap_bound(solver, 1);
    }
    lc_parallel_for(solver->context, search->thread_count, search->task_count, solve_task, search);
    double value = 0, decrement = 0;
    int64_t iteration_count = 0;
    for (const task_t *task = search->tasks; task < end; task++) {
        if (task->is_out_of_memory)
            return LC_FAIL_MEMORY(error);
        value += task->problem.value;
        decrement += task->problem.decrement;
        iteration_count = lc_max(iteration_count, task->problem.iteration_count);
    }
    /* The certifier modifies its slopes, which a task that rests in the next round must keep. */
    double *slopes = solver->risk.curvature;
    LC_COPY(slopes, search->slopes, lc_count_scores(&solver->risk));
    const double lower_bound =
        search->screening.problem
            ? lc_evaluate_screened_dual(&search->screening, &search->certifier, slopes)
            : lc_evaluate_dual(&search->certifier, slopes);
    search->lower_bound = fmax(search->lower_bound, lower_bound);
    lc_record_certificate(solver, value, search->lower_bound);
    solver->result.gap = solver->objective_scale * decrement;
    solver->result.iterations += iteration_count;
    return lc_check_cancellation(solver->context, error);
}

static lc_status_t run_rounds(search_t *search, lc_error_t **error)
{
    lc_linear_solver_t *solver = search->solver;
    lc_solver_result_t *result = &solver->result;
    double min_gap = INFINITY;
    choose_working_sets(search);
    for (int stagnant_count = 0; stagnant_count < MAX_STAGNANT_ROUNDS && load_columns(search);) {
        const double previous_objective = result->objective;
        LC_TRY(run_round(search, error));
        const bool has_new_violator = choose_working_sets(search);
        if (has_new_violator)
            result->gap = result->gap_bound;
        lc_report_progress(solver->context,
                           log(result->gap_bound / result->objective) / log(solver->tolerance),
                           result);
        result->stop = lc_has_converged(solver) ? LC_STOP_CONVERGED : LC_STOP_STALLED;
        if (result->stop == LC_STOP_CONVERGED || lc_is_limit_reached(solver, result->iterations))
            break;
        if (!has_new_violator)
            tighten_tolerances(search);
        const bool has_progressed =
            result->gap_bound < STAGNANT_GAP_RATIO * min_gap ||
            result->objective < previous_objective * (1 - solver->tolerance);
        stagnant_count = has_progressed ? 0 : stagnant_count + 1;
        min_gap = fmin(min_gap, result->gap_bound);
    }
    return LC_OK;
}

/* One output of several against the rest becomes a risk of its own. */
static void init_task(const search_t *search, task_t *task, int32_t first_output)
{
    const lc_linear_solver_t *solver = search->solver;
    const lc_risk_t *risk = &solver->risk;
    const int64_t row_count = risk->view->rows;
    *task = (task_t){.problem = {.risk = *risk,
                                 .design = &solver->problem->design,
                                 .w = solver->w + first_output,
                                 .stride = risk->output_count,
                                 .slopes = search->slopes + first_output * row_count},
                     .first_output = first_output};
    task->problem.risk.output_count = lc_count_coupled_outputs(risk);
    task->problem.risk.curvature += first_output * row_count;
    if (search->task_count == 1)
        return;
    double *targets = LC_NEW(solver->arena, double, row_count);
    for (int64_t i = 0; targets && i < row_count; i++)
        targets[i] = lc_is_in_class(risk, i, first_output);
    task->problem.risk.targets = targets;
}

static lc_status_t init_search(search_t *search, lc_error_t **error)
{
    lc_linear_solver_t *solver = search->solver;
    lc_risk_t *risk = &solver->risk;
    lc_arena_t *arena = solver->arena;
    const int64_t coupled_count = lc_count_coupled_outputs(risk);
    LC_TRY(lc_gradient_pass_init(&search->pass, risk->view, risk->output_count, solver->context,
                                 arena, error));
    LC_TRY(
        lc_certifier_init(&search->certifier, risk, &search->pass, solver->context, arena, error));
    const lc_plan_input_t input = lc_make_plan_input(solver);
    if (lc_should_screen_in_float32(&input))
        LC_TRY(lc_screening_init(&search->screening, solver, error));
    search->task_count = (int)(risk->output_count / coupled_count);
    search->slopes = LC_NEW(arena, double, lc_count_scores(risk));
    search->is_member = LC_NEW(arena, bool, lc_count_parameters(risk));
    search->is_column_needed = LC_NEW(arena, bool, risk->view->columns + 1);
    search->candidates = lc_arena_allocate_uninitialized(arena, risk->view->columns * coupled_count,
                                                         sizeof(lc_candidate_t));
    search->tasks = LC_NEW(arena, task_t, search->task_count);
    for (int k = 0; !arena->failed && k < search->task_count; k++)
        init_task(search, &search->tasks[k], k);
    return lc_arena_check(arena, error);
}

/* The slopes of the intercepts alone, which need no product with the rows. */
static double evaluate_intercepts(void *closure, int64_t first, int64_t count, double *scores)
{
    lc_linear_solver_t *solver = closure;
    const double *intercepts = solver->w + lc_count_weights(&solver->risk);
    for (int64_t k = 0; k < solver->risk.output_count; k++)
        for (int64_t i = 0; i < count; i++)
            scores[k * count + i] = intercepts[k];
    return lc_evaluate_loss_gradient(&solver->risk, first, count, scores);
}

/* On a path, the correlations of the previous solution choose the first working set. */
static void correlate_start(search_t *search)
{
    lc_linear_solver_t *solver = search->solver;
    lc_prepared_problem_t *problem = solver->problem;
    const bool has_start = solver->has_start, has_correlations = problem->correlations != nullptr;
    const int64_t count = lc_count_parameters(&solver->risk);
    lc_ensure_start(solver);
    if (!problem->correlations &&
        lc_reserve_problem_memory(problem, (double)count * sizeof(double), solver->context))
        problem->correlations =
            lc_arena_allocate_uninitialized(problem->arena, count, sizeof(double));
    if (problem->correlations)
        search->certifier.correlations = problem->correlations;
    if (!has_start)
        lc_run_gradient_pass(&search->pass, nullptr, evaluate_intercepts, solver,
                             search->certifier.correlations);
    else if (!has_correlations)
        lc_run_gradient_pass(&search->pass, solver->w, lc_evaluate_loss_gradient, &solver->risk,
                             search->certifier.correlations);
}

lc_status_t lc_run_working_set(lc_linear_solver_t *solver, double budget, lc_error_t **error)
{
    solver->max_iterations = lc_get_iteration_budget(solver, budget);
    const lc_risk_t *risk = &solver->risk;
    const double bytes =
        2.0 * (double)lc_count_scores(risk) * sizeof(double) + (double)lc_count_parameters(risk) +
        (double)(risk->view->columns * lc_count_coupled_outputs(risk)) * sizeof(lc_candidate_t);
    if (risk->view->rows > INT32_MAX ||
        lc_reserve_memory(solver->context, bytes, "", nullptr) != LC_OK)
        return LC_OK;
    search_t search = {.solver = solver, .tolerance_scale = 1};
    LC_TRY(init_search(&search, error));
    correlate_start(&search);
    const lc_status_t status = run_rounds(&search, error);
    for (int k = 0; k < search.task_count; k++)
        lc_arena_release(&search.tasks[k].arena);
    return status;
}
