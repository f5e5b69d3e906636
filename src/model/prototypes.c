/* The prototype predictor. */
#include "model/model.h"
#include "nearest/finder.h"

/* Rows are centred if their mean's square is this many times their variance, since it adds to the
 * error of every product. */
#define FAR_FROM_ZERO 10.0

/* The origin is chosen from at most this many examples. */
enum { ORIGIN_EXAMPLES = 256 };

typedef struct scratch {
    lc_finder_t finder;
    lc_match_t *matches; /* per trained class */
} scratch_t;

static int64_t plan(const lc_model_t *model, lc_view_t *view, double *row_flops)
{
    const lc_prototypes_t *prototypes = &model->prototypes;
    view->shift = prototypes->origin.shift;
    view->scale = prototypes->origin.scale;
    const int64_t rows = lc_finder_plan(&prototypes->codebook, view);
    *row_flops = lc_finder_cost(&prototypes->codebook, view);
    return rows;
}

static void *open_scratch(const lc_model_t *model, const lc_view_t *view, int64_t tile_rows,
                          lc_arena_t *arena)
{
    scratch_t scratch = {.matches = LC_NEW(arena, lc_match_t, model->decision.trained_count)};
    lc_finder_init(&scratch.finder, &model->prototypes.codebook, view, tile_rows, arena);
    return LC_CLONE(arena, scratch_t, &scratch, 1);
}

static double contrast(double own, double other)
{
    return own == other && own < INFINITY ? 0 : (other - own) / (other + own);
}

/* Finds each class's nearest prototype, exactly for those that might win. Returns the winning
 * class, and sets the distance of the runner-up. */
static int32_t rank_classes(const lc_model_t *model, scratch_t *scratch, int64_t i, double *second)
{
    const int64_t *starts = model->prototypes.starts;
    const int32_t classes = model->decision.trained_count;
    lc_match_t *matches = scratch->matches;
    double least = INFINITY;
    for (int32_t k = 0; k < classes; k++) {
        matches[k] = lc_finder_nearest(&scratch->finder, i, starts[k], starts[k + 1]);
        least = matches[k].distance < least ? matches[k].distance : least;
    }
    const double bound = least + 2 * lc_finder_error(&scratch->finder, i);
    int32_t contenders = 0, best = 0;
    for (int32_t k = 0; k < classes; k++)
        contenders += matches[k].distance <= bound;
    for (int32_t k = 0; k < classes; k++) {
        if (contenders > 1 && matches[k].distance <= bound)
            matches[k].distance = lc_finder_distance(&scratch->finder, i, matches[k].prototype);
        best = matches[k].distance < matches[best].distance ? k : best;
    }
    *second = matches[best == 0].distance;
    for (int32_t k = 0; k < classes; k++)
        *second = k != best && matches[k].distance < *second ? matches[k].distance : *second;
    return best;
}

static bool margins(const lc_model_t *model, const lc_view_t *view, int64_t first, int64_t count,
                    void *memory, double *out)
{
    (void)view;
    scratch_t *scratch = memory;
    const int32_t classes = model->decision.trained_count;
    lc_finder_load(&scratch->finder, first, count);
    for (int64_t i = 0; i < count; i++) {
        double second = 0;
        const int32_t best = rank_classes(model, scratch, i, &second);
        for (int32_t k = classes == 2; k < classes; k++)
            *out++ = contrast(scratch->matches[k].distance,
                              k == best ? second : scratch->matches[best].distance);
    }
    return true;
}

static int64_t own_width(const lc_model_t *model, lc_output_t output)
{
    const lc_metric_t *metric = &model->prototypes.codebook.metric;
    if (output == LC_OUTPUT_PROJECTION)
        return metric->count == 1 ? metric->rank : 0;
    return output == LC_OUTPUT_CONFIDENCE || output == LC_OUTPUT_WINNER;
}

static void own_output(const lc_model_t *model, lc_output_t output, int64_t first, int64_t count,
                       void *memory, double *out)
{
    scratch_t *scratch = memory;
    lc_finder_load(&scratch->finder, first, count);
    for (int64_t i = 0; output == LC_OUTPUT_PROJECTION && i < count; i++) {
        const lc_row_t point = lc_finder_point(&scratch->finder, i, 0);
        for (int64_t j = 0; j < point.count; j++)
            *out++ = ((const double *)point.values)[j] - model->prototypes.centre[j];
    }
    for (int64_t i = 0; output != LC_OUTPUT_PROJECTION && i < count; i++) {
        double second = 0;
        const lc_match_t winner = scratch->matches[rank_classes(model, scratch, i, &second)];
        const double confidence = contrast(winner.distance, second);
        out[i] = output == LC_OUTPUT_WINNER && isfinite(confidence) ? (double)winner.prototype
                                                                    : confidence;
    }
}

const lc_predictor_t lc_prototype_predictor = {plan, open_scratch, margins, own_width, own_output};

/* Leaves the mean of some of the examples in `mean`, and returns whether it is far from zero. */
static bool lies_far(const lc_view_t *examples, const double *scale, double *mean, double *row)
{
    const int64_t count = lc_min(examples->rows, ORIGIN_EXAMPLES);
    double square = 0, mean_square = 0;
    for (int64_t i = 0; i < count; i++) {
        lc_view_read_row(examples, lc_get_partition_offset(examples->rows, count, i), 1, row,
                         LC_F64);
        for (int64_t j = 0; j < examples->columns; j++) {
            mean[j] += row[j] / (double)count;
            square += row[j] * scale[j] * row[j] * scale[j] / (double)count;
        }
    }
    for (int64_t j = 0; j < examples->columns; j++)
        mean_square += mean[j] * scale[j] * mean[j] * scale[j];
    return mean_square > FAR_FROM_ZERO * (square - mean_square);
}

lc_transform_t lc_choose_origin(const lc_model_t *model, const lc_view_t *examples,
                                lc_arena_t *arena)
{
    const lc_codebook_t *codebook = &model->prototypes.codebook;
    if (codebook->metric.cosine)
        return model->transform;
    const lc_transform_t origin = {LC_NEW(arena, double, model->columns),
                                   LC_NEW(arena, double, model->columns)};
    double *row = LC_NEW(arena, double, model->columns);
    if (arena->failed)
        return model->transform;
    for (int64_t j = 0; j < model->columns; j++)
        origin.scale[j] = model->transform.scale ? model->transform.scale[j] : 1;
    lc_view_t raw = *examples;
    raw.shift = raw.scale = nullptr;
    if (!codebook->sparse && lies_far(&raw, origin.scale, origin.shift, row))
        return origin;
    LC_ZERO(origin.shift, model->columns);
    return model->transform.scale ? origin : model->transform;
}

static void describe_metric(lc_prototypes_t *prototypes, lc_arena_t *arena)
{
    const lc_codebook_t *codebook = &prototypes->codebook;
    const lc_metric_t *metric = &codebook->metric;
    const int64_t columns = codebook->columns, width = lc_metric_width(metric);
    double *relevances = prototypes->relevances =
        LC_NEW(arena, double, lc_max(1, metric->count) * columns);
    double *centre = prototypes->centre = LC_NEW(arena, double, metric->rank);
    for (int64_t j = 0; !arena->failed && j < columns; j++) {
        if (metric->roots)
            relevances[j] = metric->roots[j] * metric->roots[j];
        for (int64_t at = 0; at < width; at++)
            relevances[at / metric->rank * columns + j] +=
                metric->omega[j * width + at] * metric->omega[j * width + at];
    }
    for (int64_t at = 0; !arena->failed && at < codebook->count * metric->rank; at++)
        centre[at % metric->rank] += codebook->points[at] / (double)codebook->count;
}

lc_status_t lc_prototypes_complete(lc_model_t *model, lc_error_t **error)
{
    lc_prototypes_t *prototypes = &model->prototypes;
    lc_codebook_t *codebook = &prototypes->codebook;
    lc_arena_t *arena = &model->arena;
    const lc_matrix_t matrix =
        lc_dense_matrix(codebook->count, model->columns, prototypes->values, LC_F64);
    if (lc_matrix_check_values(&matrix, nullptr) != LC_OK)
        return LC_FAIL(error, LC_ERROR_RANGE, "the prototypes are not finite");
    lc_view_t view = lc_view_of(&matrix);
    prototypes->origin = lc_choose_origin(model, &view, arena);
    view.shift = prototypes->origin.shift;
    view.scale = prototypes->origin.scale;
    lc_codebook_init(codebook, arena);
    double *laid_out = lc_codebook_lay_out(codebook, &view, arena);
    prototypes->classes = LC_NEW(arena, double, codebook->count);
    LC_TRY(lc_arena_check(arena, error));
    lc_codebook_fill(codebook, laid_out);
    for (int32_t k = 0; k < model->decision.trained_count; k++)
        for (int64_t p = prototypes->starts[k]; p < prototypes->starts[k + 1]; p++)
            prototypes->classes[p] = model->decision.trained[k];
    if (codebook->metric.roots || codebook->metric.omega)
        describe_metric(prototypes, arena);
    model->predictor_type = LC_PREDICTOR_PROTOTYPES;
    return lc_arena_check(arena, error);
}
