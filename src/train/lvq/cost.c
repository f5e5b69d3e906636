/* A row z pulls on a point v with the slope c of its cost in that distance. The gradient in v is
 * then 2 (sum c) v - 2 sum c z, which needs only the entries of z. The gradients in the prototypes
 * and the metric follow by the chain rule. */
#include "train/lvq/cost.h"

#include "linalg/product.h"
#include "linalg/vector.h"

struct lc_cost_lane {
    lc_finder_t finder;
    double value, spread;
    double *pulls;              /* per point: sum c z */
    double *slopes, *stiffness; /* per point: sum c, and sum |c| */
    double *metric;             /* the rows' part of the metric's gradient */
    double *shoves;             /* a tile's gradients in its projected rows */
};

typedef struct lc_cost_lane lane_t;

static int64_t point_size(const lc_codebook_t *codebook)
{
    return codebook->count * codebook->bank.columns;
}

lc_status_t lc_cost_init(lc_cost_t *cost, lc_lvq_t *lvq, lc_error_t **error)
{
    const lc_codebook_t *codebook = &lvq->codebook;
    lc_arena_t *arena = &lvq->arena;
    const int64_t count = codebook->count, metric_size = lc_lvq_metric_size(codebook),
                  shoves = lvq->tile_rows * lc_metric_width(&codebook->metric);
    const double lane_bytes =
        lc_finder_bytes(codebook, &lvq->view, lvq->tile_rows) +
        (double)(point_size(codebook) + metric_size + shoves) * sizeof(double);
    LC_TRY(lc_reserve_memory(lvq->context, lane_bytes, "a pass over the rows", error));
    const int lanes =
        (int)fmin(lc_get_thread_count(lvq->context, (double)lvq->view.rows *
                                                        lc_finder_cost(codebook, &lvq->view)),
                  1 + lvq->context->available_bytes / 4 / lane_bytes);
    lvq->context->available_bytes -= (lanes - 1) * lane_bytes;
    *cost = (lc_cost_t){.lvq = lvq,
                        .steepness = lc_params_number(lvq->job->params, LC_OPTION_STEEPNESS),
                        .prototype_size = count * codebook->columns,
                        .size = count * codebook->columns + metric_size,
                        .partition_count = lanes,
                        .lanes = LC_NEW(arena, lane_t, lanes),
                        .units = lvq->prototypes,
                        .factors = LC_NEW(arena, double, count),
                        .sums = LC_NEW(arena, double, count),
                        .others = LC_NEW(arena, double, count),
                        .traces = LC_NEW(arena, double, codebook->metric.count)};
    for (lane_t *lane = cost->lanes; lane && lane < cost->lanes + lanes; lane++) {
        *lane = (lane_t){.pulls = LC_NEW(arena, double, point_size(codebook)),
                         .slopes = LC_NEW(arena, double, count),
                         .stiffness = LC_NEW(arena, double, count),
                         .metric = LC_NEW(arena, double, metric_size),
                         .shoves = LC_NEW(arena, double, shoves)};
        lc_finder_init(&lane->finder, codebook, &lvq->view, lvq->tile_rows, arena);
    }
    return lc_arena_check(arena, error);
}

void lc_cost_read(const lc_cost_t *cost, double *x)
{
    const lc_lvq_t *lvq = cost->lvq;
    LC_COPY(x, lvq->prototypes, cost->prototype_size);
    for (int64_t at = 0; at < cost->size - cost->prototype_size; at++)
        x[cost->prototype_size + at] =
            lvq->codebook.metric.roots ? 2 * log(fmax(lvq->metric[at], DBL_MIN)) : lvq->metric[at];
}

static void set_relevances(const lc_lvq_t *lvq, const double *logarithms)
{
    const int64_t columns = lvq->codebook.columns;
    const double top = lc_vector_max(columns, logarithms);
    for (int64_t j = 0; j < columns; j++)
        lvq->metric[j] = exp((logarithms[j] - top) / 2);
    lc_set_scaled(lvq->context, columns, lvq->metric,
                  1 / sqrt(lc_dot(lvq->context, columns, lvq->metric, lvq->metric)), lvq->metric);
}

/* For each matrix, the sum of the products of its values in a and in b. */
static void matrix_products(const lc_codebook_t *codebook, const double *a, const double *b,
                            double *sums)
{
    const lc_metric_t *metric = &codebook->metric;
    LC_ZERO(sums, metric->count);
    for (int64_t j = 0; j < codebook->columns; j++)
        for (int64_t m = 0; m < metric->count; m++)
            for (int64_t r = 0; r < metric->rank; r++)
                sums[m] += *a++ * *b++;
}

static void set_matrices(const lc_cost_t *cost, const double *raw)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    const lc_metric_t *metric = &codebook->metric;
    matrix_products(codebook, raw, raw, cost->traces);
    for (int64_t m = 0; m < metric->count; m++)
        cost->traces[m] = cost->traces[m] >= DBL_MIN ? 1 / sqrt(cost->traces[m]) : 0;
    double *omega = cost->lvq->metric;
    for (int64_t j = 0; j < codebook->columns; j++)
        for (int64_t m = 0; m < metric->count; m++)
            for (int64_t r = 0; r < metric->rank; r++)
                *omega++ = *raw++ * cost->traces[m];
}

const double *lc_cost_apply(lc_cost_t *cost, const double *x)
{
    lc_codebook_t *codebook = &cost->lvq->codebook;
    if (codebook->metric.roots)
        set_relevances(cost->lvq, x + cost->prototype_size);
    if (codebook->metric.omega)
        set_matrices(cost, x + cost->prototype_size);
    if (codebook->metric.cosine)
        lc_layout_normalise(&codebook->layout, x, cost->factors, cost->units);
    double *prototypes = codebook->metric.cosine ? cost->units : (double *)x;
    lc_codebook_fill(codebook, prototypes);
    return prototypes;
}

static void pull(const lc_codebook_t *codebook, lane_t *lane, int64_t i, int64_t prototype,
                 double slope)
{
    const lc_metric_t *metric = &codebook->metric;
    const lc_row_t z = lc_finder_point(&lane->finder, i, prototype);
    const double *values = z.values;
    lc_layout_add_row(&codebook->bank, lane->pulls, prototype, &z, slope);
    lane->slopes[prototype] += slope;
    lane->stiffness[prototype] += 2 * fabs(slope);
    for (int64_t at = 0; metric->roots && at < z.count; at++)
        lane->metric[z.indices ? z.indices[at] : at] += slope * values[at] * values[at];
    if (!metric->omega)
        return;
    double *shove =
        lane->shoves + (i * metric->count + lc_metric_of(metric, prototype)) * metric->rank;
    codebook->bank.simd->add_row(values, nullptr, z.count, 2 * slope, shove, 1);
    codebook->bank.simd->add_row(codebook->points + prototype * z.count, nullptr, z.count,
                                 -2 * slope, shove, 1);
}

static void add_row(const lc_cost_t *cost, lane_t *lane, int64_t i, int64_t row)
{
    const lc_lvq_t *lvq = cost->lvq;
    const int64_t *own = lvq->starts + (int64_t)lvq->job->sample.targets[row];
    const int64_t right = lc_finder_nearest(&lane->finder, i, own[0], own[1]).prototype;
    const int64_t wrong = lc_finder_nearest_outside(&lane->finder, i, own[0], own[1]).prototype;
    const double near = lc_finder_distance(&lane->finder, i, right),
                 far = lc_finder_distance(&lane->finder, i, wrong);
    const double sum = near + far, mu = sum < DBL_MIN ? 0 : (near - far) / sum,
                 weight = lvq->job->sample.weights[row] / lvq->mean_weight;
    const double g = cost->steepness > 0 ? 1 / (1 + exp(-cost->steepness * mu)) : (1 + mu) / 2;
    const double slope = weight * (cost->steepness > 0 ? cost->steepness * g * (1 - g) : 0.5);
    lane->value += weight * g;
    if (sum < DBL_MIN / DBL_EPSILON)
        return;
    pull(&lvq->codebook, lane, i, right, slope * (1 - mu) / sum);
    pull(&lvq->codebook, lane, i, wrong, -slope * (1 + mu) / sum);
    lane->spread += 2 * slope * (1 - mu * mu);
}

static void run_lane(void *closure, int64_t index, int worker)
{
    (void)worker;
    const lc_cost_t *cost = closure;
    const lc_lvq_t *lvq = cost->lvq;
    const lc_codebook_t *codebook = &lvq->codebook;
    const int64_t width = lc_metric_width(&codebook->metric),
                  end = lc_view_part_start(&lvq->view, cost->partition_count, index + 1);
    lane_t lane = cost->lanes[index];
    lane.value = lane.spread = 0;
    LC_ZERO(lane.pulls, point_size(codebook));
    LC_ZERO(lane.slopes, codebook->count);
    LC_ZERO(lane.stiffness, codebook->count);
    LC_ZERO(lane.metric, lc_lvq_metric_size(codebook));
    for (int64_t first = lc_view_part_start(&lvq->view, cost->partition_count, index);
         first < end && !lc_is_cancelled(lvq->context); first += lvq->tile_rows) {
        const int64_t count = lc_min(lvq->tile_rows, end - first);
        lc_finder_load(&lane.finder, first, count);
        LC_ZERO(lane.shoves, count * width);
        for (int64_t i = 0; i < count; i++)
            add_row(cost, &lane, i, first + i);
        if (width > 0)
            lc_tile_accumulate(&lane.finder.rows, lane.shoves, width, lane.metric);
    }
    cost->lanes[index] = lane;
}

static void add_up_lanes(const lc_cost_t *cost)
{
    const lc_context_t *context = cost->lvq->context;
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    lane_t *sum = cost->lanes;
    for (const lane_t *lane = sum + 1; lane < sum + cost->partition_count; lane++) {
        sum->value += lane->value;
        sum->spread += lane->spread;
        lc_axpy(context, point_size(codebook), sum->pulls, 1, lane->pulls);
        lc_axpy(context, codebook->count, sum->slopes, 1, lane->slopes);
        lc_axpy(context, codebook->count, sum->stiffness, 1, lane->stiffness);
        lc_axpy(context, lc_lvq_metric_size(codebook), sum->metric, 1, lane->metric);
    }
}

/* In a column's logarithm the gradient is sum c (z - v)^2. Scaling all relevances changes no mu, so
 * their sum needs no term. */
static void through_relevances(const lc_cost_t *cost, double *gradient)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    const lane_t *sum = cost->lanes;
    for (int64_t j = 0; j < codebook->columns; j++) {
        double total = sum->metric[j];
        for (int64_t p = 0; p < codebook->count; p++) {
            const int64_t at = lc_get_weight_index(&codebook->bank, j, p);
            total += codebook->points[at] * (gradient[at] / 2 - sum->pulls[at]);
            gradient[at] *= codebook->metric.roots[j];
        }
        gradient[cost->prototype_size + j] = total;
    }
}

/* `pulls` has the gradient in the points. The last step leaves out what would only change a trace.
 */
static void through_matrices(const lc_cost_t *cost, const double *prototypes, double *gradient)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    const lc_metric_t *metric = &codebook->metric;
    const lane_t *sum = cost->lanes;
    const int64_t rank = metric->rank, columns = codebook->columns;
    for (int64_t p = 0; p < codebook->count; p++) {
        const int64_t first = lc_metric_of(metric, p) * rank;
        codebook->bank.simd->row_dots(sum->pulls + p * rank, rank, metric->omega + first,
                                      lc_metric_width(metric), columns, gradient + p * columns);
        for (int64_t j = 0; j < columns; j++)
            codebook->bank.simd->add_row(sum->pulls + p * rank, nullptr, rank,
                                         prototypes[p * columns + j],
                                         sum->metric + j * lc_metric_width(metric) + first, 1);
    }
    matrix_products(codebook, metric->omega, sum->metric, cost->sums);
    for (int64_t j = 0, at = 0; j < columns; j++)
        for (int64_t m = 0; m < metric->count; m++)
            for (int64_t r = 0; r < rank; r++, at++)
                gradient[cost->prototype_size + at] =
                    cost->traces[m] * (sum->metric[at] - cost->sums[m] * metric->omega[at]);
}

/* The same for what would only change a prototype's length. */
static void through_units(const lc_cost_t *cost, double *gradient)
{
    const lc_weight_layout_t *layout = &cost->lvq->codebook.layout;
    lc_layout_compute_dots(layout, cost->units, gradient, cost->sums);
    for (int64_t p = 0; p < layout->functions; p++)
        cost->sums[p] *= -cost->factors[p];
    lc_layout_combine(layout, gradient, cost->factors, gradient, cost->sums, cost->units);
}

double lc_cost_evaluate(lc_cost_t *cost, const double *x, double *gradient)
{
    const lc_codebook_t *codebook = &cost->lvq->codebook;
    const double *prototypes = lc_cost_apply(cost, x);
    lc_parallel_for(cost->lvq->context, cost->partition_count, cost->partition_count, run_lane,
                    cost);
    add_up_lanes(cost);
    const lane_t *sum = cost->lanes;
    cost->stiffness = sum->stiffness;
    cost->spread = sum->spread;
    for (int64_t p = 0; p < codebook->count; p++) {
        cost->sums[p] = 2 * sum->slopes[p];
        cost->others[p] = -2;
    }
    lc_layout_combine(&codebook->bank, codebook->metric.omega ? sum->pulls : gradient, cost->sums,
                      codebook->points, cost->others, sum->pulls);
    if (codebook->metric.roots)
        through_relevances(cost, gradient);
    if (codebook->metric.omega)
        through_matrices(cost, prototypes, gradient);
    if (codebook->metric.cosine)
        through_units(cost, gradient);
    return sum->value;
}
