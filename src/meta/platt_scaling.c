/* Minimises the weighted cross-entropy of a_k f_k + b_k. With one output this is Platt's method
 * ("Probabilistic outputs for support vector machines", 1999), and with several it is vector
 * scaling (Guo, Pleiss, Sun and Weinberger, "On calibration of modern neural networks", 2017).
 *
 * As Platt does, it takes a row of a class of n to be right with probability (n + 1) / (n + 2), so
 * that a few rows never give certainty. And each slope pays
 *
 *   strength x (a / mode - log(a / mode))
 *
 * which keeps it positive, so that noise cannot turn the order of the margins round.
 *
 * A few rows cannot tell where a decision boundary belongs better than the model does. They get one
 * slope and no offset, which is temperature scaling, and leaves each label as it was. */
#include "meta/platt_scaling.h"

#include "linalg/vector.h"
#include "loss/loss.h"
#include "optim/minimise.h"
#include "runtime/arena.h"
#include "simd/simd.h"

typedef struct prior {
    double strength, mode;
} prior_t;

/* On margins of variance 1, this moves a slope by less than its standard error. A power starts from
 * probabilities that are already fitted, so it is held near 1 until many rows say otherwise. */
static const prior_t slope_prior = {0.5, 10}, power_prior = {2, 1};

enum { FEW_ROWS = 10 }; /* in the largest class */

/* Margins that differ by less than this fraction of their size are all the same. */
#define ROUNDING 1e-12

/* Keeps the step of an offset finite where its class has next to no probability. */
#define MIN_CURVATURE 1e-6

/* A fraction of the cross-entropy; far below its sampling error. */
#define TOLERANCE 1e-6
enum { MAX_ITERATIONS = 200, HISTORY = 8, TILE_VALUES = 2048 };

/* The Hessian of one map, without its coupling to the others. */
typedef struct block {
    double slope, cross, offset;
} block_t;

typedef struct problem {
    lc_calibration_data_t data;
    prior_t prior;
    bool shared; /* all outputs have one map, with no offset */
    int32_t maps;
    int64_t tile_rows;
    double *weights;      /* they sum to the effective number of rows */
    double *roots;        /* of the weights; a softmax gives its curvature as root x p */
    lc_line_t *smoothing; /* what the soft targets add to the gradient, which is constant */
    block_t *blocks;
    double *scores, *curvature;
    lc_arena_t arena;
} problem_t;

/* Adds the terms of one output of a tile, once the loss has replaced its scores by their slopes. */
static void add_derivatives(const problem_t *problem, int64_t first, int64_t count, int32_t output,
                            lc_line_t *gradient, block_t *block)
{
    const double *margins = problem->data.margins + output * problem->data.stride + first;
    const double *slopes = problem->scores + output * count,
                 *curvature = problem->curvature + output * count;
    const double *roots = problem->roots + first;
    const bool softmax = problem->data.outputs > 1;
    double by_slope = 0, by_offset = 0, squares = 0, cross = 0, sum = 0;
#pragma omp simd reduction(+ : by_slope, by_offset, squares, cross, sum)
    for (int64_t i = 0; i < count; i++) {
        const double second_derivative =
            softmax ? curvature[i] * (roots[i] - curvature[i]) : curvature[i];
        by_slope += slopes[i] * margins[i];
        by_offset += slopes[i];
        squares += second_derivative * margins[i] * margins[i];
        cross += second_derivative * margins[i];
        sum += second_derivative;
    }
    gradient->slope += by_slope;
    block->slope += squares;
    if (!problem->shared) {
        gradient->offset += by_offset;
        block->cross += cross;
        block->offset += sum;
    }
}

static double add_tile(const problem_t *problem, int64_t first, const lc_line_t *maps,
                       lc_line_t *gradient)
{
    const lc_calibration_data_t *data = &problem->data;
    const int64_t count = lc_min(problem->tile_rows, data->rows - first);
    for (int32_t k = 0; k < data->outputs; k++) {
        const lc_line_t map = maps[k % problem->maps];
        const double *margins = data->margins + k * data->stride + first;
        for (int64_t i = 0; i < count; i++)
            problem->scores[k * count + i] = map.slope * margins[i] + map.offset;
    }
    const lc_loss_tile_t tile = {
        count,           data->outputs,      data->targets + first, problem->weights + first,
        problem->scores, problem->curvature, .stride = count};
    const double loss =
        lc_get_loss(data->outputs > 1 ? LC_LOSS_SOFTMAX : LC_LOSS_LOGISTIC)->evaluate(&tile);
    for (int32_t k = 0; k < data->outputs; k++)
        add_derivatives(problem, first, count, k, &gradient[k % problem->maps],
                        &problem->blocks[k % problem->maps]);
    return loss;
}

static double evaluate(void *self, const double *x, double *gradient)
{
    const problem_t *problem = self;
    const prior_t prior = problem->prior;
    const lc_line_t *maps = (const lc_line_t *)x, *smoothing = problem->smoothing;
    lc_line_t *derivatives = (lc_line_t *)gradient;
    double value = 0;
    for (int32_t k = 0; k < problem->maps; k++) {
        const double slope = maps[k].slope, ratio = slope / prior.mode;
        if (!(slope > 0))
            return INFINITY;
        value += prior.strength * (ratio - log(ratio)) + smoothing[k].slope * slope +
                 smoothing[k].offset * maps[k].offset;
        derivatives[k] = smoothing[k];
        derivatives[k].slope += prior.strength * (ratio - 1) / slope;
        problem->blocks[k] = (block_t){prior.strength / (slope * slope), 0, MIN_CURVATURE};
    }
    for (int64_t first = 0; first < problem->data.rows; first += problem->tile_rows)
        value += add_tile(problem, first, maps, derivatives);
    return value;
}

static void precondition(void *self, const double *v, double *out)
{
    const problem_t *problem = self;
    for (int32_t k = 0; k < problem->maps; k++, v += 2, out += 2) {
        const block_t block = problem->blocks[k];
        const double centre = block.cross / block.offset;
        const double slope = (v[0] - centre * v[1]) / (block.slope - centre * block.cross);
        out[1] = v[1] / block.offset - centre * slope;
        out[0] = slope;
    }
}

/* Each evaluation rebuilds the blocks. */
static bool refresh(void *self, bool force)
{
    (void)self;
    return force;
}

static bool is_exact(const void *self)
{
    return ((const problem_t *)self)->data.outputs == 1;
}

/* Kish's effective number of rows, (sum of w)^2 / sum of w^2, does not depend on the weights' unit
 * and is not raised by rows of next to no weight. */
typedef struct weight_sums {
    double sum, squares;
} weight_sums_t;

static double count_effective_rows(weight_sums_t weight_sums)
{
    return weight_sums.squares > 0 ? weight_sums.sum * weight_sums.sum / weight_sums.squares : 0;
}

static lc_status_t init_problem(problem_t *problem, lc_error_t **error)
{
    const lc_calibration_data_t *data = &problem->data;
    lc_arena_t *arena = &problem->arena;
    problem->maps = problem->shared ? 1 : data->outputs;
    problem->tile_rows = lc_round_up(TILE_VALUES / data->outputs + 1, LC_DOUBLES_PER_LINE);
    problem->weights = LC_NEW(arena, double, data->rows);
    problem->roots = LC_NEW(arena, double, data->rows);
    problem->smoothing = LC_NEW(arena, lc_line_t, problem->maps);
    problem->blocks = LC_NEW(arena, block_t, problem->maps);
    problem->scores = LC_NEW(arena, double, problem->tile_rows * data->outputs);
    problem->curvature = LC_NEW(arena, double, problem->tile_rows * data->outputs);
    LC_TRY(lc_arena_check(arena, error));

    const double max_weight = lc_vector_max(data->rows, data->weights);
    weight_sums_t all = {0};
    for (int64_t i = 0; i < data->rows; i++) {
        const double weight = problem->weights[i] = data->weights[i] / max_weight;
        all = (weight_sums_t){all.sum + weight, all.squares + weight * weight};
    }
    for (int64_t i = 0; i < data->rows; i++) {
        problem->weights[i] *= count_effective_rows(all) / all.sum;
        problem->roots[i] = sqrt(problem->weights[i]);
    }
    return LC_OK;
}

static lc_status_t minimise(problem_t *problem, const lc_context_t *context, lc_line_t *maps,
                            lc_error_t **error)
{
    const lc_objective_t objective = {.size = 2 * (int64_t)problem->maps,
                                      .self = problem,
                                      .evaluate = evaluate,
                                      .precondition = precondition,
                                      .refresh = refresh,
                                      .is_exact = is_exact,
                                      .relative_error = ROUNDING,
                                      .objective_scale = 1};
    for (int32_t k = 0; k < problem->maps; k++)
        maps[k] = (lc_line_t){1, 0};
    lc_solver_result_t outcome;
    return lc_minimise(&(lc_minimiser_t){LC_METHOD_LBFGS, HISTORY, TOLERANCE, MAX_ITERATIONS},
                       &objective, (double *)maps, context, &outcome, error);
}

/* Brings one output's margins to mean 0 and variance 1, and returns the map that did so. */
static lc_line_t standardise(const problem_t *problem, double *margins)
{
    const int64_t rows = problem->data.rows;
    double size = DBL_MIN, mean = 0, variance = 0;
    for (int64_t i = 0; i < rows; i++)
        size = fabs(margins[i]) > size ? fabs(margins[i]) : size;
    const double unit = 1 / size;
    for (int64_t i = 0; i < rows; i++)
        mean += margins[i] * unit;
    mean /= (double)rows;
    for (int64_t i = 0; i < rows; i++)
        variance += (margins[i] * unit - mean) * (margins[i] * unit - mean) / (double)rows;
    const double factor =
        sqrt(variance) > ROUNDING && size > sqrt(DBL_MIN) ? 1 / sqrt(variance) : 0;
    for (int64_t i = 0; i < rows; i++)
        margins[i] = (margins[i] * unit - mean) * factor;
    return (lc_line_t){unit * factor, -mean * factor};
}

/* Divides all margins by their mean size, and returns the map that did so. */
static lc_line_t normalise(const lc_calibration_data_t *data)
{
    double size = 0;
    for (int32_t k = 0; k < data->outputs; k++)
        size += lc_asum(data->rows, data->margins + k * data->stride);
    const double factor = size > sqrt(DBL_MIN) ? (double)(data->rows * data->outputs) / size : 0;
    for (int32_t k = 0; k < data->outputs; k++)
        for (int64_t i = 0; i < data->rows; i++)
            data->margins[k * data->stride + i] *= factor;
    return (lc_line_t){factor, 0};
}

/* A row gives up the fraction 1 / (n + 2) of its target, in equal parts to the other classes. The
 * cross-entropy is linear in the targets, so this adds a term that is linear in the maps. */
static lc_status_t smooth_labels(problem_t *problem, lc_error_t **error)
{
    const lc_calibration_data_t *data = &problem->data;
    const int32_t classes = (int32_t)lc_max(data->outputs, 2);
    weight_sums_t *class_sums = LC_NEW(&problem->arena, weight_sums_t, classes);
    double *label_smoothing = LC_NEW(&problem->arena, double, data->rows);
    LC_TRY(lc_arena_check(&problem->arena, error));
    for (int64_t i = 0; i < data->rows; i++) {
        weight_sums_t *weight_sums = &class_sums[(int32_t)data->targets[i]];
        weight_sums->sum += problem->weights[i];
        weight_sums->squares += problem->weights[i] * problem->weights[i];
    }
    for (int64_t i = 0; i < data->rows; i++)
        label_smoothing[i] =
            problem->weights[i] / (count_effective_rows(class_sums[(int32_t)data->targets[i]]) + 2);
    for (int32_t k = 0; k < data->outputs; k++) {
        const double own = k + classes - data->outputs, other = -1.0 / (classes - 1);
        const double *margins = data->margins + k * data->stride;
        lc_line_t sums = {0};
        for (int64_t i = 0; i < data->rows; i++) {
            const double lost = label_smoothing[i] * (data->targets[i] == own ? 1 : other);
            sums = (lc_line_t){sums.slope + lost * margins[i], sums.offset + lost};
        }
        problem->smoothing[k % problem->maps].slope += sums.slope;
        problem->smoothing[k % problem->maps].offset = problem->shared ? 0 : sums.offset;
    }
    return LC_OK;
}

static lc_status_t fit_affine_maps(problem_t *problem, const lc_context_t *context, lc_line_t *maps,
                                   lc_error_t **error)
{
    const lc_calibration_data_t *data = &problem->data;
    lc_line_t *inner = LC_NEW(&problem->arena, lc_line_t, data->outputs);
    LC_TRY(init_problem(problem, error));
    for (int32_t k = 0; k < problem->maps; k++)
        inner[k] = problem->shared ? normalise(data)
                                   : standardise(problem, data->margins + k * data->stride);
    LC_TRY(smooth_labels(problem, error));
    LC_TRY(minimise(problem, context, maps, error));
    for (int32_t k = 0; k < problem->maps; k++)
        maps[k] = (lc_line_t){maps[k].slope * inner[k].slope,
                              maps[k].slope * inner[k].offset + maps[k].offset};
    for (int32_t k = problem->maps; k < data->outputs; k++)
        maps[k] = maps[0];
    return LC_OK;
}

static bool has_few_rows(const lc_calibration_data_t *data)
{
    for (int32_t k = 0; k < lc_max(data->outputs, 2); k++)
        for (int64_t i = 0, count = 0; i < data->rows; i++)
            if (data->targets[i] == k && ++count > FEW_ROWS)
                return false;
    return true;
}

lc_status_t lc_fit_platt_scaling(const lc_calibration_data_t *data, const lc_context_t *context,
                                 lc_line_t *maps, lc_error_t **error)
{
    problem_t problem = {*data, slope_prior, .shared = has_few_rows(data)};
    const lc_status_t status =
        data->rows > 0 ? fit_affine_maps(&problem, context, maps, error) : LC_OK;
    lc_arena_release(&problem.arena);
    return status;
}

lc_status_t lc_fit_power(const lc_calibration_data_t *data, const lc_context_t *context,
                         double *power, lc_error_t **error)
{
    problem_t problem = {*data, power_prior, .shared = true};
    lc_line_t map = {1, 0};
    lc_status_t status = init_problem(&problem, error);
    if (status == LC_OK && data->rows > 0)
        status = minimise(&problem, context, &map, error);
    *power = map.slope;
    lc_arena_release(&problem.arena);
    return status;
}
