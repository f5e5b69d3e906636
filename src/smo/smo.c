/* The outer loop: choose a block, solve it, update the products, and know when to stop. */
#include "smo/state.h"

/* A block holds this share of the variables, within these bounds. A larger one takes fewer rounds,
 * but costs more to build and more for each pair. */
#define BLOCK_SHARE 0.0625
enum { SMALLEST_BLOCK = 256, LARGEST_BLOCK = 1024 };

/* A block is solved to this share of the gap; or further if it holds every active variable, as far
 * as its working copy of the violations can be trusted. */
#define BLOCK_GAP_SHARE 0.1
#define WHOLE_GAP_SHARE 0.003
enum { PAIRS_PER_VARIABLE = 4, WHOLE_BLOCK_PAIRS = 100000 };

/* SMO ordinarily takes a few pairs for each variable. Past this many, pivoting gets as much time as
 * SMO does; or far less, if its basis is so large that the block must lack free variables. */
static constexpr int PATIENCE_PER_VARIABLE = 100;
#define PASSES_PER_PAIR 8.0
#define CROWDED_WAIT 20.0

/* The hard margin is 1. Rounding error of this size leaves in doubt whether there is one. */
#define MARGIN_NOISE 0.25

/* Values that cost less than this are cheaper to compute again than to write out and read back. */
#define CACHING_FLOPS 200.0

/* The rows that were set aside are first looked at this far from the tolerance. */
#define FIRST_LOOK 10.0

/* The rounding error of a product, in units of eps times the root of its terms' summed squares. */
#define NOISE_FACTOR 4.0

/* Checks that take a pass over all variables are made once in this many rounds. */
enum { AUDIT_ROUNDS = 16 };

/* A stretch multiplies the products' rounding error too, so a small one is not worth it. */
#define LEAST_STRETCH 2.0
#define MOST_STRETCH 1e3

/* The arrays of the solver and of the cache. */
static constexpr int BYTES_PER_ROW = 192;

void lc_dual_make_feasible(const lc_dual_t *dual, const double totals[LC_MAX_GROUPS],
                           double *variables)
{
    const int64_t count = dual->copies * dual->rows;
    double missing[LC_MAX_GROUPS] = {totals[0], totals[1]};
    for (int64_t i = 0; i < count; i++) {
        variables[i] = fmax(dual->low[i], fmin(variables[i], dual->high[i]));
        missing[dual->groups ? dual->groups[i] : 0] -= variables[i];
    }
    /* First towards zero, which makes no new support vectors; then up to the bounds. */
    for (int pass = 0; pass < 2; pass++)
        for (int64_t i = 0; i < count; i++) {
            double *rest = &missing[dual->groups ? dual->groups[i] : 0];
            const double low = pass ? dual->low[i] : fmin(variables[i], 0);
            const double high = pass ? dual->high[i] : fmax(variables[i], 0);
            const double wanted = variables[i] + *rest, moved = fmax(low, fmin(wanted, high));
            *rest = moved == wanted ? 0 : *rest - (moved - variables[i]);
            variables[i] = moved;
        }
}

static lc_status_t open_block(lc_smo_t *smo, lc_context_t *context, lc_arena_t *arena,
                              lc_error_t **error)
{
    const int64_t variables = smo->dual->copies * smo->dual->rows;
    const int64_t capacity = lc_min(variables, lc_clamp((int64_t)(BLOCK_SHARE * (double)variables),
                                                        SMALLEST_BLOCK, LARGEST_BLOCK));
    const int64_t values = capacity * (capacity + 2L * LC_TILE_PADDING);
    const size_t size = lc_type_size(smo->dual->gram->kernel.precision);
    const bool pivots = size == sizeof(double);
    const int64_t basis = pivots ? lc_min(capacity, LC_LARGEST_BASIS) : 0,
                  factor = basis * basis / 2;
    LC_TRY(lc_reserve_memory(context, (double)(values + factor) * (double)size,
                             "a block of the kernel", error));
    smo->block = (lc_block_t){.capacity = (int32_t)capacity,
                              .variables = LC_NEW(arena, int64_t, capacity),
                              .recent = LC_NEW(arena, int64_t, capacity),
                              .matrix = lc_arena_allocate_uninitialized(arena, values, size),
                              .diagonal = lc_arena_allocate(arena, capacity, size),
                              .violations = lc_arena_allocate(arena, capacity, size),
                              .before = LC_NEW(arena, double, capacity),
                              .heaps = LC_NEW(arena, lc_entry_t, capacity)};
    for (int group = 0; group < lc_smo_group_count(smo); group++) {
        smo->block.rise_bars[group] = lc_arena_allocate(arena, capacity, size);
        smo->block.fall_bars[group] = lc_arena_allocate(arena, capacity, size);
    }
    smo->patience = pivots ? PATIENCE_PER_VARIABLE * (double)variables : INFINITY;
    if (pivots)
        lc_pivoting_init(&smo->block, arena);
    return LC_OK;
}

static lc_status_t open_solver(lc_smo_t *smo, lc_context_t *context, lc_arena_t *arena,
                               lc_error_t **error)
{
    const lc_dual_t *dual = smo->dual;
    const int64_t rows = dual->rows;
    LC_TRY(lc_reserve_memory(context, BYTES_PER_ROW * (double)rows, "this many rows", error));
    LC_TRY(open_block(smo, context, arena, error));
    LC_TRY(lc_crew_init(&smo->crew, dual->gram, lc_max(rows, smo->block.capacity), context, arena,
                        error));
    const int64_t scratch = lc_max(rows, smo->block.capacity) + 1;
    smo->marks = LC_NEW(arena, uint8_t, dual->copies *rows);
    smo->evaluated = LC_NEW(arena, uint8_t, rows);
    smo->diagonals = LC_NEW(arena, double, rows);
    smo->order = LC_NEW(arena, int64_t, rows);
    smo->positions = LC_NEW(arena, int64_t, rows);
    smo->points = LC_CLONE(arena, int64_t, dual->members, rows);
    smo->saved =
        lc_arena_allocate_uninitialized(arena, lc_smo_saved_size(rows), sizeof(lc_entry_t));
    smo->picked = LC_NEW(arena, int64_t, scratch);
    smo->places = LC_NEW(arena, int64_t, scratch);
    smo->unknown_points = LC_NEW(arena, int64_t, scratch);
    smo->lines = LC_NEW(arena, int32_t, scratch);
    smo->weights = LC_NEW(arena, double, scratch);
    smo->sums = LC_NEW(arena, double, scratch);
    const bool caches = smo->crew.cost > CACHING_FLOPS &&
                        dual->gram->kernel.type != LC_KERNEL_LINEAR &&
                        dual->copies * rows > smo->block.capacity;
    lc_cache_init(&smo->cache, dual->gram->kernel.precision, rows,
                  caches ? context->available_bytes : 0, arena);
    LC_TRY(lc_arena_check(arena, error));
    smo->active = rows;
    for (int64_t row = 0; row < rows; row++)
        smo->order[row] = smo->positions[row] = row;
    return LC_OK;
}

/* The mean violation of the free variables, or with none the middle of the interval left open. */
static void find_offsets(const lc_smo_t *smo, double offsets[LC_MAX_GROUPS])
{
    double sums[LC_MAX_GROUPS] = {0}, counts[LC_MAX_GROUPS] = {0};
    for (int64_t i = 0; i < smo->dual->copies * smo->dual->rows; i++)
        if (lc_smo_may_rise(smo, i) && lc_smo_may_fall(smo, i)) {
            sums[lc_smo_group(smo, i)] += lc_smo_violation(smo, i);
            counts[lc_smo_group(smo, i)]++;
        }
    for (int group = 0; group < LC_MAX_GROUPS; group++) {
        const double top = smo->survey.top[group], bottom = smo->survey.bottom[group];
        const double end = isfinite(top) ? top : bottom, other = isfinite(bottom) ? bottom : top;
        offsets[group] = counts[group] > 0 ? sums[group] / counts[group] : (end + other) / 2;
    }
}

/* The duality gap is each variable's violation of its offset times the room that it has left to
 * move that way. Returns the rounding error of the products. */
static double audit(const lc_smo_t *smo, lc_dual_solution_t *solution)
{
    const lc_dual_t *dual = smo->dual;
    find_offsets(smo, solution->offsets);
    double quadratic = 0, linear = 0, gap = 0, squares = 0, largest = 0;
    for (int64_t i = 0; i < dual->copies * dual->rows; i++) {
        const double variable = smo->variables[i], own = smo->diagonals[lc_smo_row(smo, i)];
        const double excess = lc_smo_violation(smo, i) - solution->offsets[lc_smo_group(smo, i)];
        const double bound = excess > 0 ? dual->high[i] : dual->low[i];
        gap += isfinite(bound) ? excess * (bound - variable) : fabs(excess * variable);
        quadratic += variable * smo->products[lc_smo_row(smo, i)];
        linear += variable * dual->linear[i];
        squares += variable * variable * own;
        largest = own > largest ? own : largest;
    }
    solution->quadratic = quadratic;
    solution->outcome.objective = quadratic / 2 + linear;
    solution->outcome.gap = gap;
    return DBL_MIN + NOISE_FACTOR * DBL_EPSILON * sqrt(squares) * sqrt(largest);
}

/* On a cone, the best multiple of the variables is free to take. If the minimum is infinite, that
 * makes them grow geometrically instead of by a step at a time. */
static void stretch(lc_smo_t *smo, const lc_dual_solution_t *solution)
{
    const double linear = solution->outcome.objective - solution->quadratic / 2;
    const double factor =
        solution->quadratic > 0 ? fmin(-linear / solution->quadratic, MOST_STRETCH) : MOST_STRETCH;
    if (factor < LEAST_STRETCH)
        return;
    for (int64_t row = 0; row < smo->dual->rows; row++) {
        smo->variables[row] *= factor;
        smo->products[row] *= factor;
    }
    lc_smo_survey(smo, smo->active);
}

/* The variables of a cone have grown until rounding error hides whether they would ever stop.
 * Those of rows that are zero add no noise, but no curvature either. */
static bool is_unbounded(const lc_dual_t *dual, const lc_dual_solution_t *solution, double noise)
{
    return dual->is_cone &&
           (noise > fmax(dual->tolerance, MARGIN_NOISE) ||
            fabs(solution->quadratic) < -DBL_EPSILON * solution->outcome.objective);
}

/* Returns the steps that it took. */
static int64_t solve_block(lc_smo_t *smo, int64_t max_steps)
{
    const lc_dual_t *dual = smo->dual;
    const bool whole = smo->block.covers_all;
    if (smo->patience <= 0) {
        const lc_pivoting_t done = lc_block_pivot(smo, max_steps);
        const bool crowded = !whole && done.basis >= lc_min(smo->block.count / 2, LC_LARGEST_BASIS);
        smo->patience = 1 + done.passes / PASSES_PER_PAIR * (crowded ? CROWDED_WAIT : 1);
        if (done.moved)
            return done.steps;
    }
    const double tolerance =
        fmax(dual->tolerance / 2, smo->survey.gap * (whole ? WHOLE_GAP_SHARE : BLOCK_GAP_SHARE));
    const double pairs =
        whole && !dual->is_cone ? WHOLE_BLOCK_PAIRS : PAIRS_PER_VARIABLE * smo->block.capacity;
    const int64_t steps = lc_block_solve(
        smo, tolerance, lc_min((int64_t)fmin(pairs, ceil(smo->patience)), max_steps));
    smo->patience -= (double)steps;
    return steps;
}

/* False if no progress is possible. */
static bool run_round(lc_smo_t *smo, lc_solver_result_t *outcome)
{
    const lc_dual_t *dual = smo->dual;
    /* Stretching needs all products to be up to date. */
    if (!dual->is_cone)
        lc_smo_shrink(smo);
    lc_smo_select(smo);
    lc_block_build(smo);
    if (smo->crew.failed || lc_is_cancelled(smo->context))
        return false;
    outcome->iterations += solve_block(smo, dual->max_iterations - outcome->iterations);
    const bool frugal = smo->frugal_rounds > 0, moved = lc_smo_update_products(smo);
    if (!moved)
        smo->frugal_rounds = 0;
    lc_smo_survey(smo, smo->active);
    return moved || frugal;
}

static void report(const lc_smo_t *smo, const lc_solver_result_t *outcome, double first_gap)
{
    lc_report_progress(smo->context,
                       log(first_gap / smo->survey.gap) / log(first_gap / smo->dual->tolerance),
                       outcome);
}

static lc_stop_reason_t iterate(lc_smo_t *smo, lc_dual_solution_t *solution)
{
    const lc_dual_t *dual = smo->dual;
    lc_solver_result_t *outcome = &solution->outcome;
    const double first_gap = smo->survey.gap;
    double look = FIRST_LOOK * dual->tolerance, noise = 0;
    for (int64_t round = 0; !isnan(smo->survey.gap); round++) {
        if (smo->survey.gap < fmax(look, noise)) {
            lc_smo_catch_up(smo);
            look = dual->tolerance;
            if (smo->survey.gap < fmax(dual->tolerance, noise))
                return LC_STOP_CONVERGED;
        }
        if (outcome->iterations >= dual->max_iterations)
            return LC_STOP_ITERATION_LIMIT;
        if (round > 0 && lc_is_deadline_exceeded(smo->context))
            return LC_STOP_TIME_LIMIT;
        if (!run_round(smo, outcome))
            break;
        if (round % AUDIT_ROUNDS == 0 || smo->block.covers_all || dual->is_cone)
            noise = audit(smo, solution);
        report(smo, outcome, first_gap);
        if (is_unbounded(dual, solution, noise))
            break;
        if (dual->is_cone)
            stretch(smo, solution);
    }
    return LC_STOP_STALLED;
}

static lc_status_t solve(lc_smo_t *smo, lc_dual_solution_t *solution, lc_error_t **error)
{
    const lc_dual_t *dual = smo->dual;
    lc_smo_start_products(smo, solution->reflected);
    solution->reflected = nullptr;
    lc_smo_survey(smo, smo->active);
    lc_stop_reason_t stop = iterate(smo, solution);
    if (stop != LC_STOP_CONVERGED)
        lc_smo_catch_up(smo);
    LC_TRY(lc_crew_check(&smo->crew, error));
    const double noise = audit(smo, solution);
    if (isnan(smo->survey.gap) || !isfinite(solution->outcome.objective + noise))
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "the kernel gave values that are not finite, or too large to sum");
    if (is_unbounded(dual, solution, noise))
        return LC_FAIL(error, LC_ERROR_DATA,
                       "the classes cannot be separated with this kernel, or only within rounding "
                       "error, so there is no hard margin; give C a finite value");
    if (stop == LC_STOP_CONVERGED && noise > dual->tolerance)
        stop = LC_STOP_STALLED;
    solution->outcome.stop = stop;
    return LC_OK;
}

lc_status_t lc_smo_solve(const lc_dual_t *dual, lc_dual_solution_t *solution, lc_context_t context,
                         lc_error_t **error)
{
    lc_arena_t arena = {0};
    lc_smo_t smo = {.dual = dual,
                    .context = &context,
                    .variables = solution->variables,
                    .products = solution->products};
    lc_status_t status = open_solver(&smo, &context, &arena, error);
    if (status == LC_OK)
        status = solve(&smo, solution, error);
    lc_arena_release(&arena);
    return status;
}
