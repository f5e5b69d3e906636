/* Each row has a coefficient for each output, and w = sum of coefficient x (row - centre).
 *
 * A free intercept needs each output's coefficients to sum to zero, which no step on one row can
 * keep. So the intercept is base + intercept_penalty x sum, as if the rows had one more, constant
 * column, and after every epoch the base moves up to it. That is the method of multipliers, and
 * drives the sum to zero. The centre is never subtracted from a row, so sparse rows stay sparse. */
#include "train/linear/solvers/dual_cd.h"

#include "linalg/cursor.h"
#include "linalg/gradient_pass.h"
#include "linalg/gram.h"
#include "linalg/vector.h"
#include "linalg/weight_layout.h"
#include "optim/box_qp.h"
#include "runtime/random.h"

/* Over the rows' mean square. A larger one moves the intercept sooner, and the weights later. */
static constexpr double INTERCEPT_PENALTY_RATIO = 0.02;

/* A row's squared norm counts as at least this over its cost, so that a step does not lose its
 * coefficients in rounding error. That only shortens the step. */
static constexpr double MIN_SQUARED_NORM = 1e-4;

static constexpr double INITIAL_SHRINKING_THRESHOLD = 0.5;

/* A row joins the priority set if its step is this many times the typical one. Those rows, such as
 * near duplicates, get epochs of their own while they gain this fraction of an average row's gain.
 */
static constexpr double PRIORITY_STEP_RATIO = 1.5;
static constexpr double PRIORITY_GAIN_RATIO = 0.5;

/* All rows are examined again when the active rows' gap has fallen to this fraction, or after the
 * time of this many passes. */
static constexpr double ROUND_GAP_RATIO = 0.1;
static constexpr double ROUND_PASSES = 10;

/* The convergence rate is not assessed before this fraction of the budget is spent. */
static constexpr double TRIAL_BUDGET_FRACTION = 0.04;

/* The cost of a pivot of the box QP, for each pair of rows and for each row. */
static constexpr double PIVOT_FLOPS_PER_PAIR = 2.5;
static constexpr double PIVOT_FLOPS_PER_ROW = 800;
static constexpr double PIVOTS_PER_ROW = 2;

static constexpr int ROWS_PER_POLL = 4096;

struct lc_dual_cd_row {
    double target, cost;
    double centre_product; /* x . centre */
    double squared_norm;   /* |x - centre|^2 + intercept_penalty */
};

typedef struct row_list {
    int64_t *rows, count;
} row_list_t;

typedef struct state {
    const lc_dual_cd_t *dual;
    const lc_risk_t *risk;
    const lc_context_t *context;
    int32_t output;
    bool has_sign_targets; /* one output of a classifier */
    lc_weight_layout_t layout;
    lc_cursor_t cursor;
    lc_random_t random;
    double *weights; /* sum of coefficient x row; the intercepts hold all else that is constant */
    double *sums;    /* of each output's coefficients */
    double *coefficients; /* rows x outputs */
    double *scores, *new_coefficients;
    row_list_t active_set, priority_set;
    double shrinking_threshold, priority_threshold;
    double pass_count;   /* rows visited, over all rows */
    double relative_gap; /* at the last pass over all rows */
    bool is_out_of_memory;
} state_t;

typedef struct epoch_stats {
    double loss, gap, squared_steps, step_count;
    double product; /* of the coefficients and the scores */
} epoch_stats_t;

static double get_target(const state_t *state, const struct lc_dual_cd_row *row)
{
    const double positive_class = state->risk->output_count == 1 ? 1 : state->output;
    return state->has_sign_targets ? 2.0 * (row->target == positive_class) - 1 : row->target;
}

/* Replaces a row's coefficients by `new_coefficients`. */
static void update_weights(const state_t *state, const lc_row_t *x, double centre_product,
                           double *coefficients)
{
    const lc_weight_layout_t *layout = &state->layout;
    for (int64_t k = 0; k < layout->functions; k++) {
        const double change = state->new_coefficients[k] - coefficients[k];
        if (change == 0)
            continue;
        coefficients[k] = state->new_coefficients[k];
        lc_layout_add_row(layout, state->weights, k, x, change);
        state->sums[k] += change;
        state->weights[lc_get_weight_index(layout, layout->columns, k)] +=
            change * (state->dual->centre_square + state->dual->intercept_penalty - centre_product);
    }
}

static inline void compute_scores(const state_t *state, const lc_row_t *x, double centre_product)
{
    const lc_weight_layout_t *layout = &state->layout;
    lc_layout_score_row(layout, state->weights, x, state->scores);
    if (layout->functions == 1)
        *state->scores -= *state->sums * centre_product;
    else
        layout->simd->add_row(state->sums, nullptr, layout->functions, -centre_product,
                              state->scores, 1);
}

static inline lc_dual_step_t visit_row(const state_t *state, int64_t index, bool updates_weights)
{
    const struct lc_dual_cd_row *row = &state->dual->rows[index];
    double *coefficients = state->coefficients + index * state->layout.functions;
    const lc_row_t x = lc_cursor_row(&state->cursor, index);
    compute_scores(state, &x, row->centre_product);
    const lc_dual_step_t step = state->risk->loss->take_dual_step(&(lc_dual_row_t){
        state->scores, coefficients, state->layout.functions, get_target(state, row), row->cost,
        row->squared_norm, state->risk->epsilon, state->new_coefficients});
    if (updates_weights && step.size > 0)
        update_weights(state, &x, row->centre_product, coefficients);
    return step;
}

/* An epoch over `active_set` also removes the rows whose shrinking margin exceeds the threshold,
 * and refills `priority_set`. Unless it `updates_weights`, its statistics are exact. */
static epoch_stats_t run_epoch(state_t *state, row_list_t *list, bool updates_weights)
{
    const int64_t count = list->count, output_count = state->layout.functions;
    const bool is_active_set = list == &state->active_set;
    int64_t *rows = list->rows, active_count = 0, priority_count = 0;
    epoch_stats_t stats = {};
    if (updates_weights)
        lc_random_shuffle(&state->random, rows, count);
    for (int64_t i = 0; i < count && ((i + 1) % ROWS_PER_POLL || !lc_is_cancelled(state->context));
         i++) {
        const int64_t row = rows[i], upcoming = rows[lc_min(i + LC_ROWS_AHEAD, count - 1)];
        lc_cursor_prefetch(&state->cursor, rows + i, count - i);
        __builtin_prefetch(state->dual->rows + upcoming);
        lc_prefetch_array(state->coefficients, LC_F64, upcoming * output_count, output_count - 1);
        const lc_dual_step_t step = visit_row(state, row, updates_weights);
        stats = (epoch_stats_t){stats.loss + step.loss, stats.gap + step.gap,
                                stats.squared_steps + step.size * step.size,
                                stats.step_count + (step.size > 0), stats.product + step.product};
        if (is_active_set) {
            state->priority_set.rows[priority_count] = rows[active_count] = row;
            priority_count += step.size > state->priority_threshold;
            active_count += !(step.shrinking_margin > state->shrinking_threshold);
        }
    }
    state->pass_count += (double)(count + 1) / (double)state->risk->view->rows;
    if (is_active_set) {
        state->active_set.count = active_count;
        state->priority_set.count = priority_count;
    }
    /* An intercept that is wrong by less than 1 costs no more than the sum. */
    for (int64_t k = 0; state->risk->has_intercept && k < output_count; k++) {
        stats.gap += fabs(state->sums[k]);
        if (updates_weights && is_active_set)
            state->weights[lc_get_weight_index(&state->layout, state->layout.columns, k)] +=
                state->dual->intercept_penalty * state->sums[k];
    }
    return stats;
}

static void update_thresholds(state_t *state, epoch_stats_t stats)
{
    state->shrinking_threshold = sqrt(stats.squared_steps / fmax(1, stats.step_count));
    state->priority_threshold = PRIORITY_STEP_RATIO * state->shrinking_threshold;
}

static epoch_stats_t run_full_epoch(state_t *state, bool updates_weights)
{
    state->active_set.count = state->risk->view->rows;
    for (int64_t i = 0; i < state->active_set.count; i++)
        state->active_set.rows[i] = i;
    return run_epoch(state, &state->active_set, updates_weights);
}

/* The dual of the active rows, with the intercept as the multiplier of their sum. The coefficient
 * for a real target keeps its sign, within which the dual is quadratic. */
static void build_box_qp(const state_t *state, lc_box_qp_t *box)
{
    const lc_dual_cd_t *dual = state->dual;
    const int64_t *rows = state->active_set.rows;
    for (int64_t i = 0; i < box->count; i++) {
        const struct lc_dual_cd_row *row = &dual->rows[rows[i]];
        const lc_row_t x = lc_cursor_row(&state->cursor, rows[i]);
        compute_scores(state, &x, row->centre_product);
        const double target = get_target(state, row), coefficient = state->coefficients[rows[i]];
        const double sign = copysign(1, state->has_sign_targets ? target
                                        : coefficient != 0      ? coefficient
                                                                : target - *state->scores);
        box->variables[i] =
            (lc_box_variable_t){coefficient, fmin(0, sign * row->cost), fmax(0, sign * row->cost),
                                *state->scores - target + sign * state->risk->epsilon};
        for (int64_t j = 0; j <= i; j++)
            box->matrix[i * (box->count + 1) + j] +=
                dual->centre_square - row->centre_product - dual->rows[rows[j]].centre_product;
    }
}

static void apply_box_solution(const state_t *state, const lc_box_qp_t *box)
{
    for (int64_t i = 0; i < box->count; i++) {
        const int64_t row = state->active_set.rows[i];
        const lc_row_t x = lc_cursor_row(&state->cursor, row);
        *state->new_coefficients = box->variables[i].value;
        update_weights(state, &x, state->dual->rows[row].centre_product, state->coefficients + row);
    }
    state->weights[state->layout.columns] +=
        box->multiplier - state->dual->intercept_penalty * (*state->sums - box->excess);
}

static double get_box_qp_passes(const state_t *state, double pivot_count)
{
    const double count = (double)state->active_set.count;
    return (lc_gram_cost(state->risk->view, state->active_set.count) +
            pivot_count * count * (PIVOT_FLOPS_PER_PAIR * count + PIVOT_FLOPS_PER_ROW)) /
           lc_get_pass_cost(state->risk->view, 1);
}

/* Whether it costs no more than the epochs so far, or than those that are predicted to remain. */
static bool is_box_qp_applicable(const state_t *state)
{
    const lc_dual_cd_t *dual = state->dual;
    const lc_loss_t *loss = state->risk->loss;
    const int64_t count = state->active_set.count;
    const double remaining_ratio =
        state->relative_gap < 1 ? log(dual->tolerance) / log(state->relative_gap) - 1 : 1;
    return lc_loss_is_smoothed(loss) && !loss->is_multiclass_coupled && count > 0 &&
           get_box_qp_passes(state, PIVOTS_PER_ROW * (double)count) <=
               fmin(state->pass_count * fmin(1, remaining_ratio),
                    (double)dual->max_passes - 1 - state->pass_count) &&
           lc_get_box_qp_bytes(count) + lc_gram_bytes(state->risk->view, count) <=
               state->context->available_bytes;
}

/* Solves for all the active rows at once. Single steps are slow once about as many rows are on the
 * margin as there are columns, and this is not. */
static void solve_box_qp(state_t *state, double gap_tolerance)
{
    const int64_t count = state->active_set.count;
    lc_arena_t arena = {};
    lc_box_qp_t box = {count,
                       LC_NEW(&arena, lc_box_variable_t, count + 1),
                       LC_NEW(&arena, double, (count + 1) * (count + 1)),
                       state->risk->has_intercept,
                       *state->sums,
                       .gap_tolerance = gap_tolerance};
    lc_gram_of_rows(state->risk->view, state->active_set.rows, count, box.matrix, count + 1,
                    state->context, &arena);
    if (!arena.failed) {
        build_box_qp(state, &box);
        lc_solve_box_qp(&box, state->context, &arena);
    }
    state->is_out_of_memory = arena.failed;
    if (!arena.failed)
        apply_box_solution(state, &box);
    state->pass_count += get_box_qp_passes(state, (double)box.pivots);
    lc_arena_release(&arena);
}

/* Runs epochs until the active rows' gap is at most `gap_tolerance`, or the box QP applies. */
static void run_round(state_t *state, double gap_tolerance)
{
    const double end = fmin(state->pass_count + ROUND_PASSES, (double)state->dual->max_passes - 1);
    row_list_t *priority_set = &state->priority_set;
    for (double gap = INFINITY;
         gap > gap_tolerance && state->pass_count < end && !is_box_qp_applicable(state);) {
        const int64_t count = state->active_set.count;
        const epoch_stats_t stats = run_epoch(state, &state->active_set, true);
        gap = lc_is_interrupted(state->context) ? 0 : stats.gap;
        update_thresholds(state, stats);
        for (int64_t visited = 0; priority_set->count > 1 && visited < count;
             visited += priority_set->count)
            if (run_epoch(state, priority_set, true).squared_steps * (double)count <
                PRIORITY_GAIN_RATIO * stats.squared_steps * (double)priority_set->count)
                break;
    }
}

/* Extrapolates the relative gap, which has fallen from 1, at its rate so far. */
static bool can_converge_within_budget(const state_t *state)
{
    const lc_dual_cd_t *dual = state->dual;
    const double gap = state->relative_gap;
    return !isnan(gap) && (state->pass_count < TRIAL_BUDGET_FRACTION * dual->budget ||
                           state->pass_count * log(dual->tolerance) > dual->budget * log(gap));
}

static lc_solver_result_t run_rounds(state_t *state)
{
    const lc_dual_cd_t *dual = state->dual;
    const double scale = dual->objective_scale * state->risk->l2_weight;
    epoch_stats_t stats = run_full_epoch(state, true);
    for (double objective = stats.loss + fmax(0, stats.product / 2);;) {
        update_thresholds(state, stats);
        const double gap_tolerance = dual->tolerance * objective / 2;
        run_round(state, fmax(ROUND_GAP_RATIO * stats.gap, gap_tolerance));
        if (is_box_qp_applicable(state))
            solve_box_qp(state, gap_tolerance);
        stats = run_full_epoch(state, false);
        stats.gap = fabs(stats.gap);
        objective = stats.loss + fmax(0, stats.product / 2);
        state->relative_gap = stats.gap / objective;
        lc_solver_result_t result = {LC_STOP_CONVERGED,
                                     lc_min((int64_t)state->pass_count, dual->max_passes),
                                     scale * objective, .gap = scale * fmin(stats.gap, objective)};
        lc_report_progress(state->context, log(state->relative_gap) / log(dual->tolerance),
                           &result);
        if (stats.gap <= dual->tolerance * objective)
            return result;
        result.stop = LC_STOP_STALLED;
        if (result.iterations >= dual->max_passes || lc_is_interrupted(state->context) ||
            state->is_out_of_memory || !can_converge_within_budget(state))
            return result;
    }
}

/* The weights are zero until then. */
static void read_start(const state_t *state, const double *intercepts)
{
    const lc_risk_t *risk = state->risk;
    const lc_weight_layout_t *layout = &state->layout;
    const int64_t row_count = risk->view->rows;
    const double *slopes = state->dual->slopes + state->output * row_count;
    const double factor = -1 / risk->l2_weight;
    for (int64_t i = 0; i < row_count; i++) {
        bool is_nonzero = false;
        for (int64_t k = 0; k < layout->functions; k++) {
            state->new_coefficients[k] = factor * slopes[k * row_count + i];
            is_nonzero |= state->new_coefficients[k] != 0;
        }
        if (is_nonzero) {
            const lc_row_t x = lc_cursor_row(&state->cursor, i);
            update_weights(state, &x, state->dual->rows[i].centre_product,
                           state->coefficients + i * layout->functions);
        }
    }
    for (int64_t k = 0; k < layout->functions; k++)
        state->weights[lc_get_weight_index(layout, layout->columns, k)] = intercepts[k];
}

/* Writes the weights and intercepts for rows that are not centred, and the slopes. */
static void write_solution(const state_t *state)
{
    const lc_dual_cd_t *dual = state->dual;
    const lc_risk_t *risk = state->risk;
    const lc_weight_layout_t *layout = &state->layout;
    const int64_t row_count = risk->view->rows;
    for (int64_t j = 0; j <= layout->columns; j++)
        for (int64_t k = 0; k < layout->functions; k++)
            dual->w[j * risk->output_count + state->output + k] =
                state->weights[lc_get_weight_index(layout, j, k)] -
                state->sums[k] * dual->centre[j];
    for (int64_t i = 0; i < row_count; i++)
        for (int64_t k = 0; k < layout->functions; k++)
            dual->slopes[(state->output + k) * row_count + i] =
                -risk->l2_weight * state->coefficients[i * layout->functions + k];
}

bool lc_dual_cd_solve(const lc_dual_cd_t *dual, int32_t output, const lc_context_t *context,
                      lc_solver_result_t *result)
{
    const lc_risk_t *risk = dual->risk;
    const int64_t row_count = risk->view->rows, output_count = lc_count_coupled_outputs(risk);
    const lc_weight_layout_t layout = lc_choose_weight_layout(risk->view, output_count);
    const bool is_in_place = output_count == risk->output_count && layout.function_stride == 1;
    lc_arena_t arena = {};
    state_t state = {
        .dual = dual,
        .risk = risk,
        .context = context,
        .output = output,
        .has_sign_targets = risk->loss->target_type == LC_TARGET_CLASS && output_count == 1,
        .layout = layout,
        .cursor = lc_cursor_open(risk->view, &arena),
        .random = lc_random_stream(risk->seed, 0),
        .weights = is_in_place ? dual->w : LC_NEW(&arena, double, lc_get_layout_size(&layout)),
        .sums = LC_NEW(&arena, double, output_count),
        .coefficients = LC_NEW(&arena, double, row_count *output_count + LC_DOUBLES_PER_LINE),
        .scores = LC_NEW(&arena, double, output_count + LC_DOUBLES_PER_LINE),
        .new_coefficients = LC_NEW(&arena, double, output_count + LC_DOUBLES_PER_LINE),
        .active_set.rows = LC_NEW(&arena, int64_t, row_count),
        .priority_set.rows = LC_NEW(&arena, int64_t, row_count),
        .relative_gap = 1,
        .shrinking_threshold = INITIAL_SHRINKING_THRESHOLD,
        .priority_threshold = INFINITY};
    double *intercepts =
        LC_CLONE(&arena, double, dual->w + lc_count_weights(risk) + output, output_count);
    state.is_out_of_memory = arena.failed;
    if (!arena.failed) {
        read_start(&state, intercepts);
        *result = run_rounds(&state);
        write_solution(&state);
    }
    lc_arena_release(&arena);
    return !state.is_out_of_memory;
}

double lc_get_dual_cd_bytes(const lc_risk_t *risk)
{
    const double output_count = lc_count_coupled_outputs(risk);
    return ((double)risk->view->rows * (output_count + 2) +
            (double)(risk->view->columns + LC_DOUBLES_PER_LINE) * output_count) *
               sizeof(double) +
           lc_tile_buffer_bytes(risk->view, 1);
}

double lc_get_dual_cd_shared_bytes(const lc_risk_t *risk)
{
    return (double)risk->view->rows * sizeof(struct lc_dual_cd_row) +
           (double)risk->view->columns * sizeof(double);
}

lc_status_t lc_dual_cd_prepare(lc_dual_cd_t *dual, const lc_context_t *context, lc_arena_t *arena,
                               lc_error_t **error)
{
    const lc_risk_t *risk = dual->risk;
    const lc_simd_t *simd = lc_simd();
    const int64_t row_count = risk->view->rows;
    const lc_cursor_t cursor = lc_cursor_open(risk->view, arena);
    dual->rows = LC_NEW(arena, struct lc_dual_cd_row, row_count);
    LC_TRY(lc_arena_check(arena, error));
    dual->centre_square = lc_dot(context, risk->view->columns, dual->centre, dual->centre);
    double mean_square = 0;
    for (int64_t i = 0; i < row_count; i++) {
        const lc_row_t x = lc_cursor_row(&cursor, i);
        struct lc_dual_cd_row *row = &dual->rows[i];
        *row = (struct lc_dual_cd_row){.target = risk->targets[i],
                                       .cost = fmax(risk->weights[i] / risk->l2_weight, DBL_MIN)};
        simd->row_product(x.values, x.indices, x.count, dual->centre, 1, &row->centre_product);
        simd->row_product(x.values, nullptr, x.count, x.values, 1, &row->squared_norm);
        row->squared_norm =
            fmax(0, row->squared_norm - 2 * row->centre_product + dual->centre_square);
        mean_square += row->squared_norm / (double)row_count;
    }
    /* Under a strong penalty the sum is at most rows / l2_weight, and must still be able to move
     * the intercept by 1. */
    dual->intercept_penalty = risk->has_intercept ? INTERCEPT_PENALTY_RATIO * mean_square +
                                                        risk->l2_weight / (double)row_count
                                                  : 0;
    for (int64_t i = 0; i < row_count; i++)
        dual->rows[i].squared_norm = fmax(dual->rows[i].squared_norm + dual->intercept_penalty,
                                          MIN_SQUARED_NORM / dual->rows[i].cost);
    return LC_OK;
}
