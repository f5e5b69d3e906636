/* A rough fit to a subsample of the rows, as the start of the fit to all of them.
 *
 * The first steps from zero only locate the curvature, and the preconditioners built for them are
 * soon useless. A subsample locates it for a fraction of the cost. It keeps the whole penalty,
 * which stops it from fitting its own noise. */
#include "train/linear/solvers/primal.h"
#include "train/linear/solvers/solvers.h"
#include "train/linear/tuning.h"

/* The subsample's optimum is itself further than this from that of all rows. */
static constexpr double TOLERANCE = 1e-2;
static constexpr int MAX_ITERATIONS = 60;

/* Takes each class's rows at a fixed interval, so that no class is missed. */
static void sample_rows(lc_risk_t *risk, lc_view_t *view, lc_arena_t *arena)
{
    const int64_t stratum_count =
        risk->loss->target_type == LC_TARGET_CLASS ? risk->output_count + 2L : 1;
    const int64_t capacity = view->rows / LC_SUBSAMPLE_INTERVAL + stratum_count;
    int64_t *subset = LC_NEW(arena, int64_t, capacity), count = 0;
    int64_t *seen_counts = LC_NEW(arena, int64_t, stratum_count);
    double *targets = LC_NEW(arena, double, capacity), *weights = LC_NEW(arena, double, capacity);
    for (int64_t i = 0; !arena->failed && i < view->rows; i++) {
        const int64_t stratum =
            stratum_count > 1 ? lc_clamp((int64_t)risk->targets[i] + 1, 0, stratum_count - 1) : 0;
        if (seen_counts[stratum]++ % LC_SUBSAMPLE_INTERVAL > 0)
            continue;
        subset[count] = lc_view_source(view, i);
        targets[count] = risk->targets[i];
        weights[count++] = risk->weights[i];
    }
    view->subset = subset;
    view->rows = count;
    risk->view = view;
    risk->targets = targets;
    risk->weights = weights;
}

lc_status_t lc_init_from_subsample(lc_linear_solver_t *solver, double, lc_error_t **error)
{
    lc_ensure_start(solver);
    lc_linear_solver_t child = *solver;
    lc_view_t view = *solver->risk.view;
    sample_rows(&child.risk, &view, child.arena);
    LC_TRY(lc_arena_check(child.arena, error));
    child.context->progress_scale = 0;
    child.has_start = false;
    child.objective_scale *= LC_SUBSAMPLE_INTERVAL;
    child.tolerance = TOLERANCE;
    child.max_iterations = lc_min(MAX_ITERATIONS, solver->max_iterations);

    const lc_plan_input_t input = lc_make_plan_input(&child);
    lc_primal_t primal;
    LC_TRY(lc_primal_init(&primal, &child, lc_make_primal_plan(&input), false, error));
    lc_objective_t objective = lc_make_primal_objective(&primal);
    objective.certify = nullptr;
    return lc_minimise_primal(&primal, &objective, error);
}
