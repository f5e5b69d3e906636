#include "train/linear/hessian/factors.h"

#include "linalg/cholesky.h"
#include "linalg/gradient_pass.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "runtime/random.h"

/* An output's sample has at least this many rows per column, and more while drawing all samples
 * costs under this many passes. More rows save iterations and cost time in each rebuild. */
static constexpr double ROWS_PER_COLUMN = 5.0;
static constexpr double SAMPLE_PASSES = 1.0;

/* A pass counts as at least this much work, so that small problems get exact Hessians. */
static constexpr double MIN_PASS_FLOPS = 5e5;

/* Work below this is too small to be worth estimating or sampling. */
static constexpr double TRIVIAL_FLOPS = 1e6;

/* Factors that cost more passes than this are never built. */
static constexpr double MAX_PASSES = 2000.0;

/* Per row and term, the cost of weighing and drawing it. */
static constexpr double DRAW_FLOPS = 60.0;

/* Added to the diagonal, relative to it: enough to cover the rounding error of the sums. */
static constexpr double FLOAT32_DAMPING = 1e-5;
static constexpr double FLOAT64_DAMPING = 1e-13;

/* The fraction of the penalty that the rounding error of an incremental Hessian may reach. */
static constexpr double DRIFT_FRACTION = 0.01;

/* Curvatures within this of a common ratio can share one scatter matrix. */
static constexpr double PROPORTIONALITY_TOLERANCE = 1e-3;

/* The rows that are sampled between checks of the deadline. */
static constexpr int ROWS_PER_POLL = 4096;

struct lc_factor_worker {
    lc_scatter_t scatter;
    double *weights; /* of the rows in the term at hand */
    double *block;
};

typedef struct build {
    lc_factors_t *factors;
    const double *curvature_row_sums, *leverages, *totals;
    int parts;                 /* row ranges per term, when there are fewer terms than threads */
    lc_context_t task_context; /* of one factorisation */
    atomic_bool failed;
} build_t;

static int64_t get_order(const lc_factors_t *factors)
{
    return factors->risk->view->columns + 1;
}

static double *get_factor(const lc_factors_t *factors, int64_t output)
{
    return factors->matrices + output * get_order(factors) * get_order(factors);
}

/* All ranks have the sums, and divide the work of factoring and solving. */
static bool is_owned_by_rank(const lc_factors_t *factors, int64_t output)
{
    return output % lc_get_rank_count(factors->context) == lc_get_rank(factors->context);
}

static double count_matrix_entries(const lc_factors_t *factors, lc_coupling_t coupling)
{
    const double order = (double)get_order(factors), output_count = factors->risk->output_count;
    return order * order * output_count * (coupling == LC_ALL_OUTPUTS ? output_count : 1);
}

static double count_terms(const lc_factors_t *factors, lc_coupling_t coupling)
{
    const double output_count = factors->risk->output_count;
    return coupling == LC_ALL_OUTPUTS ? output_count * (output_count - 1) / 2 : output_count;
}

/* The rows of one output's sample, or of all the pairs that it is part of. */
static bool uses_all_rows(const lc_factors_t *factors, lc_coupling_t coupling)
{
    return factors->use_all_rows || (double)factors->sample_rows * factors->risk->output_count >=
                                        (double)lc_get_global_row_count(factors->risk->view) *
                                            count_terms(factors, coupling);
}

bool lc_factors_can_use_all_rows(const lc_factors_t *factors)
{
    const lc_risk_t *risk = factors->risk;
    int64_t curved = 0;
    for (int64_t i = 0;
         factors->limit != LC_NO_FACTORS && i < risk->view->rows * risk->output_count; i++)
        curved += risk->curvature[i] > 0;
    return factors->limit != LC_NO_FACTORS &&
           lc_allreduce_sum(factors->context, (double)curved) <=
               (double)(factors->sample_rows * risk->output_count);
}

static lc_coupling_t get_full_coupling(const lc_risk_t *risk)
{
    return risk->loss->is_multiclass_coupled ? LC_ALL_OUTPUTS : LC_PER_OUTPUT;
}

bool lc_factors_would_be_exact(const lc_factors_t *factors, lc_coupling_t coupling)
{
    return coupling == get_full_coupling(factors->risk) && uses_all_rows(factors, coupling);
}

/* `sampled_count` rows are scattered. A proximal step on a block takes about as long as factoring
 * it. */
static double compute_build_cost(const lc_factors_t *factors, lc_coupling_t coupling,
                                 double sampled_count)
{
    const lc_risk_t *risk = factors->risk;
    const double order =
        (double)get_order(factors) * (coupling == LC_ALL_OUTPUTS ? risk->output_count : 1);
    return DRAW_FLOPS * (double)lc_get_global_row_count(risk->view) *
               count_terms(factors, coupling) +
           sampled_count * lc_scatter_cost(risk->view, factors->use_float32) +
           count_matrix_entries(factors, coupling) * (order + DRAW_FLOPS);
}

double lc_factors_cost(const lc_factors_t *factors, lc_coupling_t coupling)
{
    const lc_risk_t *risk = factors->risk;
    return compute_build_cost(
        factors, coupling,
        fmin((double)lc_get_global_row_count(risk->view) * count_terms(factors, coupling),
             (double)factors->sample_rows * risk->output_count));
}

double lc_factors_update_cost(const lc_factors_t *factors)
{
    const lc_risk_t *risk = factors->risk;
    if (!factors->incremental_hessians)
        return INFINITY;
    double work = 0;
    for (int task = 0; task < risk->output_count * factors->parts; task++)
        work += lc_incremental_hessian_count_updates(&factors->incremental_hessians[task],
                                                     risk->curvature +
                                                         task / factors->parts * risk->view->rows);
    return compute_build_cost(factors, LC_PER_OUTPUT, lc_allreduce_sum(factors->context, work));
}

static bool reserve(lc_factors_t *factors, lc_coupling_t coupling, lc_context_t *context)
{
    const lc_risk_t *risk = factors->risk;
    const double pass = fmax(lc_get_pass_cost(risk->view, risk->output_count), TRIVIAL_FLOPS);
    const double order = (double)get_order(factors), cost = lc_factors_cost(factors, coupling);
    const double shared =
        (count_matrix_entries(factors, coupling) + order * risk->output_count) * sizeof(double);
    const double each =
        lc_scatter_bytes(risk->view) + (order * order + (double)risk->view->rows) * sizeof(double);
    const double workers =
        fmin(lc_get_thread_count(context, cost), floor((context->available_bytes - shared) / each));
    if (cost > MAX_PASSES * pass || lc_allreduce_or(context, workers < 1))
        return false;
    context->available_bytes -= shared + workers * each;
    factors->worker_count = (int)workers;
    factors->limit = coupling;
    return true;
}

static void init_incremental_hessians(lc_factors_t *factors, lc_context_t *context,
                                      lc_arena_t *arena)
{
    const lc_view_t *view = factors->risk->view;
    const int output_count = factors->risk->output_count;
    const int parts = factors->parts = (int)lc_max(1, factors->worker_count / output_count);
    const double bytes =
        output_count * ((double)view->rows * sizeof(double) + parts * lc_scatter_bytes(view));
    if (lc_allreduce_or(context, 2 * bytes > context->available_bytes))
        return;
    context->available_bytes -= bytes;
    factors->incremental_hessians =
        LC_NEW(arena, lc_incremental_hessian_t, (int64_t)output_count * parts);
    for (int task = 0; factors->incremental_hessians && task < output_count * parts; task++)
        lc_incremental_hessian_init(&factors->incremental_hessians[task], view,
                                    lc_view_part_start(view, parts, task % parts),
                                    lc_view_part_start(view, parts, task % parts + 1),
                                    factors->use_float32, arena);
}

/* Without any memory. */
static lc_factors_t make_factors(const lc_risk_t *risk, bool use_float32)
{
    const lc_view_t *view = risk->view;
    const double affordable_rows =
        fmax(SAMPLE_PASSES * lc_get_pass_cost(view, risk->output_count), TRIVIAL_FLOPS) /
        (lc_scatter_cost(view, use_float32) * risk->output_count);
    return (lc_factors_t){.risk = risk,
                          .use_float32 = use_float32 && view->form != LC_FORM_SPARSE,
                          .sample_rows = (int64_t)fmax(
                              ROWS_PER_COLUMN * (double)(view->columns + 1), affordable_rows)};
}

double lc_convert_cost_to_passes(const lc_risk_t *risk, double cost)
{
    return cost / fmax(lc_get_pass_cost(risk->view, risk->output_count), MIN_PASS_FLOPS);
}

double lc_get_exact_hessian_passes(const lc_risk_t *risk, bool use_float32)
{
    const lc_factors_t factors = make_factors(risk, use_float32);
    const lc_coupling_t coupling = get_full_coupling(risk);
    const double row_count =
        (double)lc_get_global_row_count(risk->view) * count_terms(&factors, coupling);
    return lc_convert_cost_to_passes(risk, compute_build_cost(&factors, coupling, row_count));
}

void lc_factors_init(lc_factors_t *factors, const lc_risk_t *risk, bool use_float32,
                     lc_context_t *context, lc_arena_t *arena)
{
    const lc_view_t *view = risk->view;
    const int64_t order = view->columns + 1;
    *factors = make_factors(risk, use_float32);
    factors->context = context;
    if (!(risk->loss->is_multiclass_coupled && risk->l1_weight == 0 &&
          reserve(factors, LC_ALL_OUTPUTS, context)) &&
        !reserve(factors, LC_PER_OUTPUT, context))
        return;
    factors->matrices =
        LC_NEW(arena, double, (int64_t)count_matrix_entries(factors, factors->limit));
    factors->vector = LC_NEW(arena, double, order * risk->output_count);
    factors->workers = LC_NEW(arena, struct lc_factor_worker, factors->worker_count);
    for (int i = 0; factors->workers && i < factors->worker_count; i++) {
        struct lc_factor_worker *worker = &factors->workers[i];
        lc_scatter_init(&worker->scatter, view, use_float32, arena);
        worker->weights = LC_NEW(arena, double, view->rows);
        worker->block = LC_NEW(arena, double, order *order);
    }
    if (risk->loss->is_piecewise_quadratic && !risk->loss->is_multiclass_coupled)
        init_incremental_hessians(factors, context, arena);
}

static double get_damping(const lc_factors_t *factors)
{
    return factors->use_float32 ? FLOAT32_DAMPING : FLOAT64_DAMPING;
}

/* Adds an unbiased estimate of one term's scatter to `block`. Systematic sampling: a row is taken
 * whenever the running sum of the chances passes a whole number. `total` is the sum of weight times
 * leverage that one output's sample is spread over. */
static void sample_weighted_gram(build_t *build, struct lc_factor_worker *worker, int64_t term,
                                 int part, double total, double *block)
{
    const lc_factors_t *factors = build->factors;
    const int64_t rows = factors->risk->view->rows,
                  end = lc_get_partition_offset(rows, build->parts, part + 1);
    lc_random_t random = lc_random_stream(factors->risk->seed + (factors->builds << 53),
                                          (uint64_t)(term * build->parts + part) +
                                              ((uint64_t)lc_get_rank(factors->context) << 40));
    const double least = uses_all_rows(factors, factors->built) ? 1 : 0;
    const double rate = (double)factors->sample_rows / fmax(total, DBL_MIN / DBL_EPSILON);
    double position = lc_random_unit(&random);
    lc_scatter_clear(&worker->scatter);
    for (int64_t first = lc_get_partition_offset(rows, build->parts, part);
         first < end && !build->failed; first += ROWS_PER_POLL) {
        for (int64_t i = first; i < lc_min(end, first + ROWS_PER_POLL); i++) {
            const double weight = worker->weights[i],
                         share = least + rate * weight * build->leverages[i];
            const double chance = share < 1 ? share : 1;
            position += chance;
            if (position < 1)
                continue;
            position -= 1;
            if (weight > 0)
                lc_scatter_add(&worker->scatter, i, weight / chance);
        }
        if (lc_is_interrupted(factors->context))
            build->failed = true;
    }
    lc_scatter_finish(&worker->scatter);
    lc_scatter_read(&worker->scatter, block);
}

/* Adds the penalty and damping to one output's block on the diagonal of a matrix, and cuts off an
 * intercept that is not fitted. A column that no row uses has no gradient, so any pivot will do. */
static void regularise(const lc_factors_t *factors, double *matrix, int64_t stride, int64_t first)
{
    const lc_risk_t *risk = factors->risk;
    const int64_t last = first + risk->view->columns;
    for (int64_t i = first; i <= last; i++) {
        double *pivot = &matrix[i * stride + i];
        *pivot = *pivot * (1 + get_damping(factors)) +
                 (i < last ? risk->l2_weight : lc_get_intercept_damping(risk));
        if (*pivot < DBL_MIN)
            *pivot = 1;
    }
    if (risk->has_intercept)
        return;
    for (int64_t i = 0; i < stride; i++)
        matrix[lc_max(i, last) * stride + lc_min(i, last)] = i == last;
}

/* One term's scatter. If it is cut into parts, each has a worker to itself, and all but the first
 * leave their sum in its block. */
static void sample_output(void *closure, int64_t task, int worker_index)
{
    build_t *build = closure;
    const lc_factors_t *factors = build->factors;
    const int32_t output = (int32_t)(task / build->parts);
    const int part = (int)(task % build->parts);
    struct lc_factor_worker *worker = &factors->workers[build->parts > 1 ? task : worker_index];
    double *block = part > 0 ? worker->block : get_factor(factors, output);
    LC_ZERO(block, get_order(factors) * get_order(factors));
    lc_get_hessian_diagonal(factors->risk, build->curvature_row_sums, output, worker->weights);
    sample_weighted_gram(build, worker, output, part, build->totals[output], block);
}

static void factor_output(void *closure, int64_t output, int worker)
{
    (void)worker;
    build_t *build = closure;
    double *block = get_factor(build->factors, output);
    regularise(build->factors, block, get_order(build->factors), 0);
    if (!build->failed && build->factors->risk->l1_weight == 0 &&
        is_owned_by_rank(build->factors, output) &&
        !lc_cholesky_factor(&build->task_context, block, get_order(build->factors)))
        build->failed = true;
}

/* While all weights are zero, the outputs' curvatures differ only by a factor. */
static bool are_outputs_proportional(const build_t *build)
{
    const lc_risk_t *risk = build->factors->risk;
    const int64_t rows = risk->view->rows;
    const double *first = risk->curvature;
    for (const double *other = first + rows; other < first + risk->output_count * rows;
         other += rows)
        for (int64_t i = 0; i < rows; i++)
            if (!(fabs(other[i] * first[0] - first[i] * other[0]) <
                  PROPORTIONALITY_TOLERANCE * first[i] * other[0]))
                return false;
    return true;
}

static void update_incremental_hessian(void *closure, int64_t task, int worker)
{
    (void)worker;
    build_t *build = closure;
    const lc_factors_t *factors = build->factors;
    const lc_risk_t *risk = factors->risk;
    if (!lc_incremental_hessian_update(&factors->incremental_hessians[task],
                                       risk->curvature + task / factors->parts * risk->view->rows,
                                       DRIFT_FRACTION * risk->l2_weight / get_damping(factors),
                                       factors->context))
        build->failed = true;
}

static void copy_incremental_hessians(void *closure, int64_t output, int worker)
{
    (void)worker;
    const lc_factors_t *factors = closure;
    double *block = get_factor(factors, output);
    LC_ZERO(block, get_order(factors) * get_order(factors));
    for (int part = 0; part < factors->parts; part++)
        lc_scatter_read(&factors->incremental_hessians[output * factors->parts + part].scatter,
                        block);
}

static void sum_incrementally(build_t *build)
{
    lc_factors_t *factors = build->factors;
    const int32_t output_count = factors->risk->output_count;
    lc_parallel_for(factors->context, factors->worker_count, (int64_t)output_count * factors->parts,
                    update_incremental_hessian, build);
    lc_parallel_for(factors->context, factors->worker_count, output_count,
                    copy_incremental_hessians, factors);
    for (int32_t k = 0; k < output_count; k++)
        lc_allreduce_sum_lower(factors->context, get_factor(factors, k), get_order(factors));
}

static void sum_samples(build_t *build)
{
    const lc_factors_t *factors = build->factors;
    const lc_context_t *context = factors->context;
    const int64_t size = get_order(factors) * get_order(factors);
    const int32_t output_count = factors->risk->output_count;
    const int32_t sampled_count =
        !uses_all_rows(factors, LC_PER_OUTPUT) &&
                !lc_allreduce_or(context, !are_outputs_proportional(build))
            ? 1
            : output_count;
    build->parts = (int)lc_max(1, factors->worker_count / sampled_count);
    lc_parallel_for(context, factors->worker_count, (int64_t)sampled_count * build->parts,
                    sample_output, build);
    for (int task = 0; build->parts > 1 && task < sampled_count * build->parts; task++)
        if (task % build->parts > 0)
            lc_axpy(context, size, get_factor(factors, task / build->parts), 1,
                    factors->workers[task].block);
    for (int32_t k = 0; k < sampled_count; k++)
        lc_allreduce_sum_lower(context, get_factor(factors, k), get_order(factors));
    for (int32_t k = sampled_count; k < output_count; k++)
        lc_set_scaled(context, size, get_factor(factors, k), build->totals[k] / build->totals[0],
                      factors->matrices);
}

static void build_per_output(build_t *build)
{
    const lc_factors_t *factors = build->factors;
    const lc_context_t *context = factors->context;
    const int32_t output_count = factors->risk->output_count;
    if (factors->incremental_hessians && uses_all_rows(factors, LC_PER_OUTPUT))
        sum_incrementally(build);
    else
        sum_samples(build);
    const bool is_parallel_over_outputs = output_count >= factors->worker_count;
    build->task_context = *context;
    build->task_context.thread_count = is_parallel_over_outputs ? 1 : factors->worker_count;
    lc_parallel_for(context, is_parallel_over_outputs ? factors->worker_count : 1, output_count,
                    factor_output, build);
}

/* The block of outputs (k, l) in the matrix for all outputs. */
static double *get_block(const lc_factors_t *factors, int64_t k, int64_t l)
{
    const int64_t order = get_order(factors);
    return factors->matrices + (k * order * factors->risk->output_count + l) * order;
}

/* Fills the blocks to the left of the diagonal for one output, the longest rows first. */
static void sample_class_pairs(void *closure, int64_t task, int worker_index)
{
    build_t *build = closure;
    const lc_factors_t *factors = build->factors;
    const lc_risk_t *risk = factors->risk;
    struct lc_factor_worker *worker = &factors->workers[worker_index];
    const int64_t k = risk->output_count - 1 - task, rows = risk->view->rows;
    const int64_t order = get_order(factors), stride = order * risk->output_count;
    for (int64_t l = 0; l < k; l++) {
        for (int64_t i = 0; i < rows; i++)
            worker->weights[i] = risk->curvature[k * rows + i] * risk->curvature[l * rows + i];
        LC_ZERO(worker->block, order * order);
        sample_weighted_gram(build, worker, k * risk->output_count + l, 0,
                             fmin(build->totals[k], build->totals[l]), worker->block);
        double *block = get_block(factors, k, l);
        for (int64_t i = 0; i < order; i++)
            for (int64_t j = 0; j <= i; j++)
                block[i * stride + j] = block[j * stride + i] = -worker->block[i * order + j];
    }
}

/* Each row of blocks sums to zero. That leaves no curvature in the directions that move all
 * outputs alike. The gradient has no part in those, so they are given the mean of the others'. */
static void complete_all_outputs(const lc_factors_t *factors)
{
    const int64_t output_count = factors->risk->output_count, order = get_order(factors),
                  stride = order * output_count;
    double *mean = factors->vector;
    LC_ZERO(mean, order);
    for (int64_t k = 0; k < output_count; k++)
        for (int64_t i = 0; i < order; i++) {
            double *line = get_block(factors, k, k) + i * stride;
            LC_ZERO(line, i + 1);
            for (int64_t l = 0; l < output_count; l++)
                for (int64_t j = 0; l != k && j <= i; j++)
                    line[j] -= get_block(factors, lc_max(k, l), lc_min(k, l))[i * stride + j];
            mean[i] += line[i] / (double)(output_count * output_count);
        }
    for (int64_t k = 0; k < output_count; k++)
        for (int64_t l = 0; l <= k; l++)
            for (int64_t i = 0; i < order; i++)
                get_block(factors, k, l)[i * stride + i] += mean[i];
    for (int64_t k = 0; k < output_count; k++)
        regularise(factors, factors->matrices, stride, k * order);
}

static void build_all_outputs(build_t *build)
{
    const lc_factors_t *factors = build->factors;
    const int32_t output_count = factors->risk->output_count;
    lc_parallel_for(factors->context, factors->worker_count, output_count - 1, sample_class_pairs,
                    build);
    lc_allreduce_sum_lower(factors->context, factors->matrices, get_order(factors) * output_count);
    complete_all_outputs(factors);
    if (!build->failed && is_owned_by_rank(factors, 0) &&
        !lc_cholesky_factor(factors->context, factors->matrices, get_order(factors) * output_count))
        build->failed = true;
}

void lc_factors_build(lc_factors_t *factors, lc_coupling_t coupling,
                      const double *curvature_row_sums, const double *leverages,
                      const double *totals)
{
    build_t build = {.factors = factors,
                     .curvature_row_sums = curvature_row_sums,
                     .leverages = leverages,
                     .totals = totals,
                     .parts = 1};
    factors->built = coupling;
    factors->builds++;
    if (coupling == LC_PER_OUTPUT)
        build_per_output(&build);
    else if (coupling == LC_ALL_OUTPUTS)
        build_all_outputs(&build);
    if (lc_allreduce_or(factors->context, build.failed))
        factors->built = LC_NO_FACTORS;
    factors->exact = lc_factors_would_be_exact(factors, factors->built);
}

static void solve_output(void *closure, int64_t output, int worker)
{
    (void)worker;
    const lc_factors_t *factors = closure;
    const int64_t order = get_order(factors);
    if (is_owned_by_rank(factors, output))
        lc_cholesky_solve(get_factor(factors, output), order, factors->vector + output * order);
}

void lc_factors_solve(const lc_factors_t *factors, const double *v, double *out)
{
    const int64_t order = get_order(factors), output_count = factors->risk->output_count;
    for (int64_t j = 0; j < order; j++)
        for (int64_t k = 0; k < output_count; k++)
            factors->vector[k * order + j] = v[j * output_count + k];
    if (factors->built == LC_ALL_OUTPUTS) {
        if (is_owned_by_rank(factors, 0))
            lc_cholesky_solve(factors->matrices, order * output_count, factors->vector);
    } else {
        const double flops = DRAW_FLOPS * count_matrix_entries(factors, LC_PER_OUTPUT);
        lc_parallel_for(factors->context, lc_get_thread_count(factors->context, flops),
                        output_count, solve_output, (void *)factors);
    }
    for (int64_t k = 0; k < output_count; k++) {
        const bool solved = is_owned_by_rank(factors, factors->built == LC_ALL_OUTPUTS ? 0 : k);
        for (int64_t j = 0; j < order; j++)
            out[j * output_count + k] = solved ? factors->vector[k * order + j] : 0;
    }
    lc_allreduce_sum_array(factors->context, out, order * output_count);
}
