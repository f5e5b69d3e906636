/* Proximal Newton steps on the members of a working set (Yuan, Ho and Lin 2012).
 *
 * The variables of a step are the members that are not zero, and those that most violate
 * optimality. The line search works on the scores, and so reads no column. The intercepts here are
 * those of the centred columns. */
#include "linalg/vector.h"
#include "train/linear/solvers/working_set.h"

/* A member at zero is a candidate once its gradient is this fraction of the L1 weight. A step
 * admits as many as there are active variables, and at least this many. */
static constexpr double CANDIDATE_GRADIENT_RATIO = 0.95;
static constexpr int MIN_ENTERING_COUNT = 32;

/* The factor by which a subproblem's squared residual must fall, which falls with the decrement. */
static constexpr double MAX_FORCING = 0.03;
static constexpr double MIN_FORCING = 1e-4;

/* The fraction of the duality gap that the violations within a subproblem may cause. */
static constexpr double VIOLATION_GAP_FRACTION = 0.3;

static constexpr double SUFFICIENT_DECREASE = 0.01;
static constexpr int MAX_LINE_SEARCH_TRIALS = 40;
static constexpr int MAX_FAILED_STEPS = 4;

/* The vectors with a value for each score that the steps, and that a subproblem, allocate. */
static constexpr int NEWTON_VECTORS = 3;
static constexpr int SUBPROBLEM_VECTORS = 5;

typedef struct newton {
    lc_restricted_problem_t *problem;
    lc_risk_t *risk;
    const lc_context_t *context;
    double *scores, *score_changes, *slopes;
    double penalty;

    /* For each member; the variables of a step come first. */
    lc_lasso_variable_t *variables;
    lc_member_t *members;
    lc_candidate_t *candidates;
    double *gradients;
    int64_t variable_count;
    bool has_excluded_violator;

    /* Each subproblem's arena starts as this one, so its pages are faulted in only once. */
    lc_arena_t scratch;
} newton_t;

static double *get_weight(const lc_restricted_problem_t *problem, lc_member_t member)
{
    return problem->w + member.column * problem->stride + member.output;
}

static bool is_intercept(const newton_t *newton, lc_member_t member)
{
    return member.column == newton->risk->view->columns;
}

static void add_column(const newton_t *newton, lc_member_t member, double factor, double *scores)
{
    const lc_row_t column = newton->problem->columns[member.column];
    if (factor != 0)
        lc_simd()->add_row(column.values, column.indices, column.count, factor,
                           scores + member.output * newton->risk->view->rows, 1);
}

/* Converts the intercepts to those of centred columns, or with a `sign` of -1 back. */
static void shift_intercepts(const newton_t *newton, double sign)
{
    const lc_restricted_problem_t *problem = newton->problem;
    for (int64_t i = 0; newton->risk->has_intercept && i < problem->member_count; i++) {
        const lc_member_t member = problem->members[i];
        if (!is_intercept(newton, member))
            *get_weight(problem,
                        (lc_member_t){(int32_t)newton->risk->view->columns, member.output}) +=
                sign * lc_get_column_centre(problem->design, member.column, true) *
                *get_weight(problem, member);
    }
}

static double evaluate_weight_penalty(const lc_risk_t *risk, double weight)
{
    return risk->l1_weight * fabs(weight) + risk->l2_weight / 2 * weight * weight;
}

/* The loss at `length` along the step. It leaves the slopes and the curvature there. */
static double evaluate_loss(const newton_t *newton, double length)
{
    lc_combine(newton->context, lc_count_scores(newton->risk), newton->slopes, 1, newton->scores,
               length, newton->score_changes);
    return lc_evaluate_loss_gradient(newton->risk, 0, newton->risk->view->rows, newton->slopes);
}

static void evaluate_start(newton_t *newton)
{
    lc_restricted_problem_t *problem = newton->problem;
    shift_intercepts(newton, 1);
    for (int64_t i = 0; i < problem->member_count; i++) {
        const lc_member_t member = problem->members[i];
        const double weight = *get_weight(problem, member);
        add_column(newton, member, weight, newton->scores);
        newton->penalty +=
            is_intercept(newton, member) ? 0 : evaluate_weight_penalty(newton->risk, weight);
    }
    problem->value = evaluate_loss(newton, 0) + newton->penalty;
}

static lc_lasso_variable_t make_variable(const newton_t *newton, lc_member_t member,
                                         double gradient)
{
    const lc_risk_t *risk = newton->risk;
    const double weight = *get_weight(newton->problem, member);
    if (is_intercept(newton, member))
        return (lc_lasso_variable_t){weight, .gradient = gradient};
    return (lc_lasso_variable_t){weight, 0, gradient + risk->l2_weight * weight, risk->l1_weight,
                                 .is_nonnegative = risk->is_nonnegative};
}

static void add_variable(newton_t *newton, int64_t index)
{
    const lc_member_t member = newton->problem->members[index];
    newton->members[newton->variable_count] = member;
    newton->variables[newton->variable_count++] =
        make_variable(newton, member, newton->gradients[index]);
}

/* A candidate's `member.column` holds its index among the members. */
static void choose_variables(newton_t *newton)
{
    const lc_restricted_problem_t *problem = newton->problem;
    const int64_t row_count = newton->risk->view->rows;
    int64_t candidate_count = 0, violator_count = 0;
    newton->variable_count = 0;
    for (int64_t i = 0; i < problem->member_count; i++) {
        const lc_member_t member = problem->members[i];
        const lc_row_t column = problem->columns[member.column];
        lc_simd()->row_product(column.values, column.indices, column.count,
                               newton->slopes + member.output * row_count, 1,
                               &newton->gradients[i]);
        const lc_lasso_variable_t variable = make_variable(newton, member, newton->gradients[i]);
        const double violation = lc_get_kkt_violation(&variable, variable.gradient);
        if (lc_is_lasso_variable_active(&variable)) {
            add_variable(newton, i);
        } else if (violation > (CANDIDATE_GRADIENT_RATIO - 1) * variable.l1_weight) {
            violator_count += violation > 0;
            newton->candidates[candidate_count++] = (lc_candidate_t){
                violation / lc_get_column_scale(problem->design, member.column), {(int32_t)i, 0}};
        }
    }
    const int64_t entering_count =
        lc_min(candidate_count, lc_max(MIN_ENTERING_COUNT, newton->variable_count));
    lc_select_candidates(newton->candidates, candidate_count, entering_count);
    for (int64_t i = 0; i < entering_count; i++)
        add_variable(newton, newton->candidates[i].member.column);
    newton->has_excluded_violator = violator_count > entering_count;
}

/* The violation in each variable that would cause an acceptable duality gap. */
static double get_max_violation(const newton_t *newton)
{
    const lc_restricted_problem_t *problem = newton->problem;
    const double relative_gap = VIOLATION_GAP_FRACTION * problem->max_relative_gap;
    return fmax(relative_gap * newton->risk->l1_weight,
                sqrt(2 * newton->risk->l2_weight * relative_gap * problem->value /
                     (double)newton->variable_count));
}

static bool solve_subproblem(newton_t *newton)
{
    lc_restricted_problem_t *problem = newton->problem;
    const lc_risk_t *risk = newton->risk;
    const double forcing = sqrt(problem->decrement / problem->value);
    const lc_subproblem_t subproblem = {.risk = risk,
                                        .columns = problem->columns,
                                        .variable_count = newton->variable_count,
                                        .members = newton->members,
                                        .variables = newton->variables,
                                        .forcing = fmax(MIN_FORCING, fmin(MAX_FORCING, forcing)),
                                        .max_decrement = problem->tolerance * problem->value,
                                        .max_violation = get_max_violation(newton),
                                        .history = &problem->history};
    lc_arena_t arena = newton->scratch;
    if (newton->variable_count > 0)
        lc_solve_subproblem(&subproblem, newton->context, &arena);
    const bool has_failed = arena.failed;
    lc_arena_release(&arena);
    return !has_failed;
}

/* The change in the penalty at `length` along the step. */
static double compute_penalty_change(const newton_t *newton, double length)
{
    const lc_risk_t *risk = newton->risk;
    double change = 0;
    for (int64_t v = 0; v < newton->variable_count; v++) {
        const double start = newton->variables[v].start;
        const double step = length * newton->variables[v].step;
        if (!is_intercept(newton, newton->members[v]))
            change += risk->l1_weight * (fabs(start + step) - fabs(start)) +
                      risk->l2_weight * step * (start + step / 2);
    }
    return change;
}

/* Computes the step's score changes, and the slopes that the model predicts at its end, which are
 * the dual point. Returns the first-order change of the risk. */
static double predict_step(const newton_t *newton)
{
    const lc_risk_t *risk = newton->risk;
    const int64_t score_count = lc_count_scores(risk);
    double *dual = newton->problem->slopes, change = 0;
    LC_ZERO(newton->score_changes, score_count);
    for (int64_t v = 0; v < newton->variable_count; v++) {
        const lc_lasso_variable_t *variable = &newton->variables[v];
        add_column(newton, newton->members[v], variable->step, newton->score_changes);
        change +=
            variable->gradient * variable->step +
            variable->l1_weight * (fabs(lc_get_lasso_value(variable)) - fabs(variable->start));
    }
    LC_COPY(dual, newton->score_changes, score_count);
    lc_multiply_loss_hessian(newton->risk, 0, risk->view->rows, dual);
    lc_axpy(newton->context, score_count, dual, 1, newton->slopes);
    return change;
}

static void accept_step(newton_t *newton, double length, double value)
{
    newton->problem->value = value;
    newton->penalty += compute_penalty_change(newton, length);
    lc_axpy(newton->context, lc_count_scores(newton->risk), newton->scores, length,
            newton->score_changes);
    for (int64_t v = 0; v < newton->variable_count; v++) {
        const lc_lasso_variable_t *variable = &newton->variables[v];
        *get_weight(newton->problem, newton->members[v]) =
            variable->start + length * variable->step;
    }
}

/* Backtracking. It takes no step if none lowers the risk. */
static void search_line(newton_t *newton, double predicted_change)
{
    const double start_value = newton->problem->value;
    double length = 1;
    for (int trial = 0; trial < MAX_LINE_SEARCH_TRIALS && predicted_change < 0; trial++) {
        const double value = evaluate_loss(newton, length) + newton->penalty +
                             compute_penalty_change(newton, length);
        if (value <= start_value * (1 + LC_SUMMATION_ERROR) +
                         SUFFICIENT_DECREASE * length * predicted_change) {
            accept_step(newton, length, value);
            return;
        }
        length /= 2;
    }
    evaluate_loss(newton, 0);
}

static bool run_iterations(newton_t *newton)
{
    lc_restricted_problem_t *problem = newton->problem;
    for (int failure_count = 0; failure_count < MAX_FAILED_STEPS;) {
        choose_variables(newton);
        if (!solve_subproblem(newton))
            return false;
        const double previous_value = problem->value, predicted_change = predict_step(newton);
        search_line(newton, predicted_change);
        problem->decrement = fabs(predicted_change);
        problem->iteration_count++;
        const bool is_small = problem->decrement <= problem->tolerance * problem->value;
        if ((is_small && !newton->has_excluded_violator) ||
            problem->iteration_count >= problem->max_iterations ||
            lc_is_interrupted(newton->context))
            break;
        failure_count += !(problem->value < previous_value);
    }
    return true;
}

int64_t lc_count_member_entries(const lc_restricted_problem_t *problem)
{
    int64_t count = 0;
    for (int64_t i = 0; i < problem->member_count; i++)
        count += problem->columns[problem->members[i].column].count;
    return count;
}

/* For the scaled columns of every member, and the vectors of coordinate descent. */
static size_t get_scratch_bytes(const lc_restricted_problem_t *problem)
{
    const lc_risk_t *risk = &problem->risk;
    const int64_t entry_count = lc_count_member_entries(problem);
    const size_t entry_bytes =
        sizeof(double) + (risk->view->form == LC_FORM_SPARSE ? sizeof(int32_t) : 0);
    return (size_t)((1 + risk->loss->is_multiclass_coupled) * entry_count) * entry_bytes +
           (size_t)(SUBPROBLEM_VECTORS * lc_count_scores(risk)) * sizeof(double);
}

double lc_get_restricted_problem_bytes(const lc_restricted_problem_t *problem)
{
    return (double)get_scratch_bytes(problem) +
           (double)(NEWTON_VECTORS * lc_count_scores(&problem->risk)) * sizeof(double);
}

bool lc_solve_restricted_problem(lc_restricted_problem_t *problem, const lc_context_t *context)
{
    const int64_t score_count = lc_count_scores(&problem->risk), count = problem->member_count;
    lc_arena_t arena = {};
    newton_t newton = {.problem = problem,
                       .risk = &problem->risk,
                       .context = context,
                       .scores = LC_NEW(&arena, double, score_count),
                       .score_changes = LC_NEW(&arena, double, score_count),
                       .slopes = LC_NEW(&arena, double, score_count),
                       .variables = LC_NEW(&arena, lc_lasso_variable_t, count),
                       .members = LC_NEW(&arena, lc_member_t, count),
                       .candidates = LC_NEW(&arena, lc_candidate_t, count),
                       .gradients = LC_NEW(&arena, double, count)};
    newton.scratch.initial_buffer_size = get_scratch_bytes(problem);
    newton.scratch.initial_buffer =
        lc_arena_allocate_uninitialized(&arena, 1, newton.scratch.initial_buffer_size);
    bool has_memory = !arena.failed;
    if (has_memory) {
        evaluate_start(&newton);
        problem->decrement = problem->value;
        problem->iteration_count = 0;
        has_memory = run_iterations(&newton);
        shift_intercepts(&newton, -1);
    }
    lc_arena_release(&arena);
    return has_memory;
}
