#include "train/linear/hessian/preconditioner.h"

#include "linalg/gradient_pass.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "train/linear/tuning.h"

/* The first rebuild may cost this many passes; later ones, as many as the fit has made. */
static constexpr double FIRST_BUDGET = 12.0;

/* A rebuild is due after this share of its own cost in passes, and of all passes so far: curvature
 * changes quickly at first and then slowly. */
static constexpr double MIN_WAIT = 3.0;
static constexpr double WAIT_PER_COST = 0.5;
static constexpr double WAIT_PER_PASS = 1.0;

/* A good start counts as the passes that this many rebuilds take. */
static constexpr double SKIPPED_REBUILDS = 1.5;

/* A fit converges slowly once it has taken this many passes, and the time of this many rebuilds. If
 * few rows have any curvature, as near a hard margin, it then gets their exact Hessian at every
 * iteration. */
static constexpr double SLOW_FIT_PASSES = 20.0;
static constexpr double SLOW_FIT_REBUILDS = 5.0;

/* A proximal step may take as long as a pass, or this much arithmetic; and more as the
 * pass count grows. */
static constexpr double MIN_PROXIMAL_BUDGET = 1e7;

lc_status_t lc_preconditioner_init(lc_preconditioner_t *preconditioner, const lc_risk_t *risk,
                                   bool use_float32, lc_context_t *context, lc_arena_t *arena,
                                   lc_error_t **error)
{
    const int64_t rows = risk->view->rows, columns = risk->view->columns;
    LC_TRY(lc_reserve_memory(context, (double)(4 * rows + 3 * columns) * sizeof(double),
                             "the preconditioner", error));
    *preconditioner =
        (lc_preconditioner_t){.risk = risk,
                              .context = context,
                              .curvature_row_sums = LC_NEW(arena, double, rows),
                              .diagonal = LC_NEW(arena, double, rows),
                              .total_row_curvature = LC_NEW(arena, double, rows),
                              .leverages = LC_NEW(arena, double, rows),
                              .totals = LC_NEW(arena, double, risk->output_count),
                              .sampling_totals = LC_NEW(arena, double, risk->output_count),
                              .centre = LC_NEW(arena, double, columns),
                              .variance = LC_NEW(arena, double, columns),
                              .metric = LC_NEW(arena, double, columns)};
    if (risk->l1_weight > 0) {
        const int64_t size = (columns + 1) * risk->output_count;
        LC_TRY(lc_reserve_memory(context, 2.0 * (double)size * sizeof(double), "the preconditioner",
                                 error));
        preconditioner->curvature = (lc_curvature_t){columns + 1,
                                                     risk->output_count,
                                                     LC_NEW(arena, double, size),
                                                     LC_NEW(arena, double, size),
                                                     nullptr,
                                                     .coupled = risk->loss->is_multiclass_coupled};
    }
    LC_TRY(lc_moments_init(&preconditioner->moments, risk->view, context, arena, error));
    lc_factors_init(&preconditioner->factors, risk, use_float32, context, arena);
    return lc_arena_check(arena, error);
}

static double get_cost_in_passes(const lc_preconditioner_t *preconditioner, lc_coupling_t coupling)
{
    return coupling == LC_NO_FACTORS
               ? 0
               : lc_convert_cost_to_passes(preconditioner->risk,
                                           lc_factors_cost(&preconditioner->factors, coupling));
}

/* An incremental Hessian then gains little by waiting for rows to leave the margin. */
void lc_preconditioner_set_initial_pass_count(lc_preconditioner_t *preconditioner,
                                              double pass_count)
{
    const double min_count = preconditioner->factors.incremental_hessians ? FIRST_BUDGET / 2 : 0;
    const double skipped_count =
        SKIPPED_REBUILDS * get_cost_in_passes(preconditioner, LC_PER_OUTPUT);
    preconditioner->passes = fmax(pass_count, fmin(FIRST_BUDGET, fmax(min_count, skipped_count)));
}

bool lc_preconditioner_is_converging_slowly(const lc_preconditioner_t *preconditioner)
{
    return preconditioner->passes >
           SLOW_FIT_PASSES + SLOW_FIT_REBUILDS *
                                 get_cost_in_passes(preconditioner, preconditioner->factors.limit);
}

/* Sums the present curvature over the outputs, and over the rows. */
static void sum_curvature(lc_preconditioner_t *preconditioner, double *total_row_curvature,
                          double *totals)
{
    const lc_risk_t *risk = preconditioner->risk;
    const int64_t rows = risk->view->rows;
    double *diagonal = preconditioner->diagonal;
    if (risk->loss->is_multiclass_coupled)
        lc_sum_curvature_rows(risk, preconditioner->curvature_row_sums);
    for (int32_t k = 0; k < risk->output_count; k++) {
        lc_get_hessian_diagonal(risk, preconditioner->curvature_row_sums, k,
                                k == 0 ? total_row_curvature : diagonal);
        totals[k] = lc_sum(rows, k == 0 ? total_row_curvature : diagonal);
        if (k > 0)
            lc_axpy(preconditioner->context, rows, total_row_curvature, 1, diagonal);
    }
    lc_allreduce_sum_array(preconditioner->context, totals, risk->output_count);
}

/* Without an intercept the columns cannot be centred, and their means count as spread. */
static double get_second_moment(const lc_preconditioner_t *preconditioner, int64_t column)
{
    const double mean =
        preconditioner->risk->has_intercept ? 0 : preconditioner->moments.mean[column];
    return preconditioner->moments.variance[column] + mean * mean;
}

void lc_preconditioner_measure_columns(lc_preconditioner_t *preconditioner)
{
    const lc_risk_t *risk = preconditioner->risk;
    if (preconditioner->has_column_moments)
        return;
    lc_moments_measure(&preconditioner->moments, preconditioner->total_row_curvature);
    preconditioner->total = preconditioner->moments.total;
    preconditioner->has_column_moments = true;
    for (int64_t j = 0; j < risk->view->columns; j++) {
        preconditioner->centre[j] = risk->has_intercept ? preconditioner->moments.mean[j] : 0;
        preconditioner->variance[j] = get_second_moment(preconditioner, j);
    }
}

/* The diagonal of the Hessian for an average output. */
static double compute_pivot(const lc_risk_t *risk, double total, double variance)
{
    return risk->l2_weight + total / risk->output_count * variance;
}

/* A row's leverage is estimated by its squared distance from the centre, in units of the diagonal.
 * Rows with rare or extreme values are then sure to be drawn. */
static void estimate_leverages(lc_preconditioner_t *preconditioner)
{
    const lc_risk_t *risk = preconditioner->risk;
    const int64_t rows = risk->view->rows;
    lc_preconditioner_measure_columns(preconditioner);
    preconditioner->has_leverages = true;
    for (int64_t j = 0; j < risk->view->columns; j++) {
        const double pivot =
            compute_pivot(risk, preconditioner->total, preconditioner->variance[j]);
        preconditioner->metric[j] =
            pivot >= DBL_MIN ? preconditioner->total / risk->output_count / pivot : 0;
    }
    lc_moments_distances(&preconditioner->moments, preconditioner->metric,
                         preconditioner->leverages);
    for (int64_t i = 0; i < rows; i++)
        preconditioner->leverages[i] += 1;
}

/* Leverages change slowly, so a cheap rebuild keeps the old ones unless `from_scratch`. */
static void prepare_sampling(lc_preconditioner_t *preconditioner, bool from_scratch)
{
    const lc_risk_t *risk = preconditioner->risk;
    if (from_scratch || !preconditioner->has_leverages)
        estimate_leverages(preconditioner);
    for (int32_t k = 0; k < risk->output_count; k++) {
        lc_get_hessian_diagonal(risk, preconditioner->curvature_row_sums, k,
                                preconditioner->diagonal);
        preconditioner->sampling_totals[k] =
            lc_dot(preconditioner->context, risk->view->rows, preconditioner->diagonal,
                   preconditioner->leverages);
    }
    lc_allreduce_sum_array(preconditioner->context, preconditioner->sampling_totals,
                           risk->output_count);
}

/* Centring the columns is eliminating the intercept, which is last. It also fills the upper
 * triangle. */
static void centre_block(const lc_curvature_t *curvature, int64_t output, double *block)
{
    const int64_t order = curvature->order, output_count = curvature->output_count;
    double *last = block + (order - 1) * order;
    for (int64_t i = 0; i + 1 < order; i++) {
        const double centre = curvature->centres[i * output_count + output] =
                         last[i] / last[order - 1],
                     whole = block[i * order + i];
        for (int64_t j = 0; j <= i; j++)
            block[j * order + i] = block[i * order + j] -= centre * last[j];
        block[i * order + i] = fmax(block[i * order + i], DBL_EPSILON * whole);
    }
    LC_ZERO(last, order - 1);
    for (int64_t i = 0; i < order; i++)
        curvature->pivots[i * output_count + output] = block[i * order + i];
}

static void export_curvature(lc_preconditioner_t *preconditioner)
{
    lc_curvature_t *curvature = &preconditioner->curvature;
    const int64_t order = curvature->order, output_count = curvature->output_count;
    double *blocks =
        preconditioner->factors.built == LC_NO_FACTORS ? nullptr : preconditioner->factors.matrices;
    curvature->blocks = blocks;
    for (int64_t k = 0; blocks && k < output_count; k++)
        centre_block(curvature, k, blocks + k * order * order);
    for (int64_t j = 0; !blocks && j < order; j++)
        for (int64_t k = 0; k < output_count; k++) {
            const double total = preconditioner->totals[k];
            const double pivot = j + 1 < order ? preconditioner->risk->l2_weight +
                                                     total * preconditioner->variance[j]
                                               : total;
            curvature->centres[j * output_count + k] =
                j + 1 < order ? preconditioner->centre[j] : 0;
            curvature->pivots[j * output_count + k] = pivot >= DBL_MIN ? pivot : 1;
        }
}

/* The first update may cost as much as the fit has so far. Later ones are less work, so only a new
 * minimisation asks again. */
static bool can_update_incrementally(const lc_preconditioner_t *preconditioner, bool force)
{
    const lc_factors_t *factors = &preconditioner->factors;
    if (!force && (preconditioner->updates_incrementally ||
                   preconditioner->passes < preconditioner->next_rebuild))
        return preconditioner->updates_incrementally;
    return get_cost_in_passes(preconditioner, factors->limit) <= FIRST_BUDGET &&
           lc_convert_cost_to_passes(preconditioner->risk, lc_factors_update_cost(factors)) <=
               fmax(LC_CHEAP_HESSIAN_PASSES, preconditioner->passes);
}

static void rebuild(lc_preconditioner_t *preconditioner, lc_coupling_t coupling, bool force)
{
    lc_factors_t *factors = &preconditioner->factors;
    sum_curvature(preconditioner, preconditioner->total_row_curvature, preconditioner->totals);
    preconditioner->has_column_moments = false;
    if (coupling != LC_NO_FACTORS && !lc_factors_would_be_exact(factors, coupling))
        prepare_sampling(preconditioner, force || get_cost_in_passes(preconditioner, coupling) >
                                                      LC_CHEAP_HESSIAN_PASSES);
    lc_factors_build(factors, coupling, preconditioner->curvature_row_sums,
                     preconditioner->leverages, preconditioner->sampling_totals);
    if (factors->built == LC_NO_FACTORS)
        lc_preconditioner_measure_columns(preconditioner);
}

bool lc_preconditioner_refresh(lc_preconditioner_t *preconditioner, bool force)
{
    const lc_risk_t *risk = preconditioner->risk;
    lc_factors_t *factors = &preconditioner->factors;
    preconditioner->updates_incrementally = can_update_incrementally(preconditioner, force);
    factors->use_all_rows = preconditioner->updates_incrementally ||
                            (preconditioner->prefers_exact_hessian &&
                             lc_get_exact_hessian_passes(risk, false) <= preconditioner->passes) ||
                            (risk->loss->is_piecewise_quadratic &&
                             lc_preconditioner_is_converging_slowly(preconditioner) &&
                             lc_factors_can_use_all_rows(factors));
    preconditioner->curvature.budget =
        fmax(lc_get_pass_cost(risk->view, risk->output_count), MIN_PROXIMAL_BUDGET) *
        fmax(1, preconditioner->passes / SLOW_FIT_PASSES);
    if (!force && !preconditioner->rebuild_every_iteration && !factors->use_all_rows &&
        preconditioner->passes < preconditioner->next_rebuild)
        return false;
    lc_coupling_t coupling = factors->limit;
    while (get_cost_in_passes(preconditioner, coupling) >
           fmax(FIRST_BUDGET, preconditioner->passes))
        coupling--;
    rebuild(preconditioner, coupling, force);
    if (risk->l1_weight > 0)
        export_curvature(preconditioner);
    preconditioner->next_rebuild =
        preconditioner->passes +
        fmax(MIN_WAIT, fmax(WAIT_PER_COST * get_cost_in_passes(preconditioner, coupling),
                            WAIT_PER_PASS * preconditioner->passes));
    return true;
}

/* In centred columns the intercept is independent of the weights, and output k has the diagonal
 * penalty + totals[k] x variance. */
static void apply_diagonal(const lc_preconditioner_t *preconditioner, const double *v, double *out)
{
    const lc_risk_t *risk = preconditioner->risk;
    const int64_t columns = risk->view->columns, output_count = risk->output_count;
    const double *totals = preconditioner->totals, *last = v + columns * output_count;
    double *intercepts = out + columns * output_count;
    for (int64_t k = 0; k < output_count; k++) {
        const double pivot = totals[k] + lc_get_intercept_damping(risk);
        intercepts[k] = last[k] / (pivot >= DBL_MIN ? pivot : 1);
    }
    for (int64_t j = 0; j < columns; j++) {
        const double centre = preconditioner->centre[j], variance = preconditioner->variance[j];
        for (int64_t k = 0; k < output_count; k++) {
            const double pivot = risk->l2_weight + totals[k] * variance;
            out[j * output_count + k] =
                (v[j * output_count + k] - centre * last[k]) / (pivot >= DBL_MIN ? pivot : 1);
            intercepts[k] -= centre * out[j * output_count + k];
        }
    }
}

void lc_preconditioner_apply(const lc_preconditioner_t *preconditioner, const double *v,
                             double *out)
{
    const lc_risk_t *risk = preconditioner->risk;
    if (preconditioner->factors.built == LC_NO_FACTORS)
        apply_diagonal(preconditioner, v, out);
    else
        lc_factors_solve(&preconditioner->factors, v, out);
    /* At the optimum the outputs' weights sum to zero, and only the penalty would pull them back.
     */
    for (int64_t j = 0; risk->loss->is_multiclass_coupled && j <= risk->view->columns; j++)
        lc_remove_mean(out + j * risk->output_count, risk->output_count);
}
