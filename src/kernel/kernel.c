#include "kernel/kernel.h"

#include "kernel/tile.h"
#include "linalg/moments.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "runtime/random.h"

/* Per value: the nonlinearity and its use; a stored entry of a sparse row against a panel; and a
 * column of a dense row that goes through differences instead of a matrix product. */
#define SHAPE_FLOPS 40.0
#define SPARSE_ENTRY_FLOPS 6.0
#define DIFFERENCE_FLOPS 6.0

/* A callback's cost is unknown, so it is taken to be well worth caching. */
#define CALLBACK_FLOPS 2000.0

/* The most error in an RBF value that the expanded square may cause in double precision. */
#define WIDE_ERROR 1e-10

/* Rows are not centred while gamma |mean|^2 is below this. */
#define HARMLESS_OFFSET 2.0

/* Single precision needs gamma and the rows' squares to stay this far inside its range. */
#define NARROW_RANGE 1e15

/* A whole Gram matrix that costs less than this is not worth narrowing doubles for. */
#define SMALL_GRAM_FLOPS 1e7

/* The converted rows may take this share of the memory; the rest is for kernel values. */
#define SETTLED_SHARE 0.4

/* Entries of a precomputed matrix that are compared with their mirror images. */
enum { SYMMETRY_PROBES = 4096 };
#define ASYMMETRY 1e-4

/* gamma=scale and gamma=auto, until the rows are known. */
#define GAMMA_SCALE (-1.0)
#define GAMMA_AUTO (-2.0)

void lc_kernel_adapt(const lc_kernel_t *kernel, lc_view_t *view)
{
    view->shift = kernel->shift;
    view->scale = kernel->scale;
    if (kernel->sparse && view->matrix.layout == LC_SPARSE)
        view->form = LC_FORM_SPARSE;
    else
        view->form = kernel->precision == LC_F32 ? LC_FORM_F32 : LC_FORM_F64;
}

double lc_kernel_cost(const lc_kernel_t *kernel, const lc_view_t *view)
{
    if (kernel->type == LC_KERNEL_CALLBACK)
        return CALLBACK_FLOPS;
    const bool product = kernel->type != LC_KERNEL_LAPLACIAN && !kernel->by_differences;
    const double per_entry = kernel->sparse ? SPARSE_ENTRY_FLOPS : product ? 2 : DIFFERENCE_FLOPS;
    const double entries = kernel->type == LC_KERNEL_PRECOMPUTED ? 0 : lc_view_row_length(view);
    return (SHAPE_FLOPS + per_entry * entries) * (kernel->precision == LC_F32 ? 1 : 2);
}

static lc_kernel_type_t type_of(const lc_params_t *params)
{
    const lc_option_id_t id = lc_params_find(params, "kernel");
    return id ? (lc_kernel_type_t)lc_params_choice(params, id) : LC_KERNEL_LINEAR;
}

bool lc_kernel_takes(const lc_params_t *params, lc_option_id_t id)
{
    const lc_kernel_type_t type = type_of(params);
    if (id == LC_OPTION_DEGREE || id == LC_OPTION_COEF0)
        return type == LC_KERNEL_POLY || (type == LC_KERNEL_SIGMOID && id == LC_OPTION_COEF0);
    return id != LC_OPTION_GAMMA || lc_kernel_has_gamma(&(lc_kernel_t){.type = type});
}

lc_status_t lc_kernel_from_params(lc_kernel_t *kernel, const lc_params_t *params,
                                  lc_error_t **error)
{
    const double word = lc_params_is(params, LC_OPTION_GAMMA, "auto") ? GAMMA_AUTO : GAMMA_SCALE;
    const lc_kernel_type_t type = type_of(params);
    *kernel = (lc_kernel_t){.type = type,
                            .gamma = lc_params_number_or(params, LC_OPTION_GAMMA, word),
                            .coef0 = lc_params_number(params, LC_OPTION_COEF0),
                            .degree = (int)lc_params_number(params, LC_OPTION_DEGREE),
                            .callback = params->kernel,
                            .user = params->kernel_user};
    kernel->ignores_shift = lc_kernel_is_of_distances(kernel);
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_DEGREE,
                                      lc_kernel_takes(params, LC_OPTION_DEGREE), "with kernel=poly",
                                      error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_COEF0,
                                      lc_kernel_takes(params, LC_OPTION_COEF0),
                                      "with kernel=poly or sigmoid", error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_GAMMA, lc_kernel_has_gamma(kernel),
                                      "with kernel=rbf, poly, laplacian or sigmoid", error));
    LC_TRY(lc_params_check_applicable(params, LC_OPTION_SCALE,
                                      type != LC_KERNEL_PRECOMPUTED ||
                                          lc_params_is(params, LC_OPTION_SCALE, "none"),
                                      "to rows, not to a precomputed kernel", error));
    if ((type == LC_KERNEL_CALLBACK) != (params->kernel != nullptr))
        return LC_FAIL(error, LC_ERROR_OPTION,
                       params->kernel
                           ? "a kernel function is set, but the option kernel is not callback"
                           : "kernel=callback needs a kernel function, which a program sets");
    return LC_OK;
}

static lc_status_t check_symmetry(const lc_view_t *view, lc_error_t **error)
{
    lc_random_t random = {0};
    for (int probe = 0; probe < lc_min(SYMMETRY_PROBES, 8 * view->rows); probe++) {
        const int64_t i = lc_view_source(view, lc_random_below(&random, view->rows));
        const int64_t j = lc_view_source(view, lc_random_below(&random, view->rows));
        const double size =
            fabs(lc_dense_at(&view->matrix, i, i)) + fabs(lc_dense_at(&view->matrix, j, j));
        const double value = lc_dense_at(&view->matrix, i, j);
        if (fabs(value - lc_dense_at(&view->matrix, j, i)) > ASYMMETRY * (size + fabs(value)))
            return LC_FAIL(error, LC_ERROR_DATA,
                           "the precomputed kernel is not symmetric: see row %" PRId64
                           ", column %" PRId64,
                           i, j);
    }
    return LC_OK;
}

/* Values are looked up by row and column, so a sparse matrix is expanded. */
static lc_status_t init_precomputed(lc_gram_t *gram, lc_context_t *context, lc_arena_t *arena,
                                    lc_error_t **error)
{
    lc_matrix_t *matrix = &gram->view.matrix;
    if (matrix->rows != matrix->columns)
        return LC_FAIL(error, LC_ERROR_DATA,
                       "a precomputed kernel must be square, not %" PRId64 " x %" PRId64 "%s",
                       matrix->rows, matrix->columns,
                       matrix->columns == matrix->rows + 1
                           ? "; leave out LIBSVM's serial numbers at index 0"
                           : "");
    if (matrix->layout == LC_SPARSE) {
        lc_view_t whole = lc_view_of(matrix);
        whole.form = LC_FORM_F64;
        lc_context_t probe = *context;
        LC_TRY(lc_reserve_memory(&probe, lc_tile_buffer_bytes(&whole, whole.rows),
                                 "expanding the precomputed kernel", error));
        lc_view_materialize(&whole, context, arena);
        LC_TRY(lc_arena_check(arena, error));
        LC_TRY(lc_check_cancellation(context, error));
        *matrix = whole.matrix;
    }
    return check_symmetry(&gram->view, error);
}

/* 1 / (columns x the variance of all entries), from the moments of the columns before `view`'s
 * transform. */
static double scaled_gamma(const lc_view_t *view, const lc_moments_t *raw)
{
    double mean = 0, squares = 0;
    for (int pass = 0; pass < 2; pass++)
        for (int64_t j = 0; j < view->columns; j++) {
            const double scale = view->scale ? view->scale[j] : 1;
            const double centre = (raw->mean[j] - (view->shift ? view->shift[j] : 0)) * scale;
            if (pass == 0)
                mean += centre / (double)view->columns;
            else
                squares += raw->variance[j] * scale * scale + (centre - mean) * (centre - mean);
        }
    return squares >= DBL_MIN ? 1 / squares : 1;
}

/* What the choice of a route works with. */
typedef struct survey {
    lc_moments_t raw;
    double *shift, *scale, *metric, *distances;
} survey_t;

/* The largest |x|^2 after the survey's shift and scale. */
static double largest_square(const survey_t *survey)
{
    lc_moments_t about = survey->raw;
    about.mean = survey->shift;
    lc_moments_distances(&about, survey->metric, survey->distances);
    return lc_allreduce_max(about.context, lc_vector_max(about.view->rows, survey->distances));
}

/* An RBF value's error is about eps gamma |x|^2. Centring lowers that, but costs a copy of the
 * rows, makes sparse ones dense, and cannot help clusters that are far apart. Returns the largest
 * |x|^2 on the chosen route. */
static double choose_shift(lc_kernel_t *kernel, const survey_t *survey)
{
    const int64_t columns = survey->raw.view->columns;
    const double offset =
        lc_simd()->distance(survey->raw.mean, LC_F64, columns, survey->shift, survey->metric);
    /* The linear kernel has no scale of its own, so the rows' spread stands in. */
    double gamma = kernel->gamma, spread = 0;
    lc_simd()->row_product(survey->raw.variance, nullptr, columns, survey->metric, 1, &spread);
    if (kernel->type == LC_KERNEL_LINEAR && spread >= DBL_MIN)
        gamma = 1 / spread;
    if (kernel->sparse || gamma * offset < HARMLESS_OFFSET) {
        const double square = largest_square(survey);
        if (DBL_EPSILON * gamma * square < WIDE_ERROR)
            return square;
    }
    kernel->sparse = false;
    LC_COPY(survey->shift, survey->raw.mean, columns);
    const double square = largest_square(survey);
    kernel->by_differences =
        lc_kernel_is_of_distances(kernel) && !(DBL_EPSILON * kernel->gamma * square < WIDE_ERROR);
    if (kernel->by_differences)
        LC_ZERO(survey->shift, columns);
    return square;
}

static lc_status_t bound_values(lc_gram_t *gram, double square, lc_error_t **error)
{
    const lc_kernel_t *kernel = &gram->kernel;
    const double reach = kernel->gamma * square;
    double amplification = 1 + reach;
    gram->largest = 1;
    if (kernel->type == LC_KERNEL_LINEAR) {
        gram->largest = square;
    } else if (kernel->type == LC_KERNEL_POLY) {
        gram->largest = pow(reach + fabs(kernel->coef0), kernel->degree);
        amplification = 1 + kernel->degree;
    } else if (kernel->type == LC_KERNEL_LAPLACIAN) {
        amplification = 1 + kernel->gamma * sqrt(square * lc_view_row_length(&gram->view));
    }
    if (!(gram->largest < sqrt(DBL_MAX)))
        return LC_FAIL(
            error, LC_ERROR_RANGE,
            "the kernel overflows: its values reach %.3g; scale the data, or lower gamma or degree",
            gram->largest);
    const double extent = fmax(fmax(square, gram->largest),
                               fmax(kernel->gamma, fmax(1 / kernel->gamma, 1 / gram->largest)));
    if (kernel->type != LC_KERNEL_LINEAR && !kernel->by_differences && extent < NARROW_RANGE)
        gram->narrow_error = FLT_EPSILON * amplification * gram->largest;
    return LC_OK;
}

static lc_status_t choose_route(lc_gram_t *gram, survey_t *survey, lc_error_t **error)
{
    lc_kernel_t *kernel = &gram->kernel;
    const lc_view_t *view = &gram->view;
    const bool free_shift = kernel->ignores_shift;
    if (kernel->gamma < 0)
        kernel->gamma = kernel->gamma == GAMMA_AUTO ? 1 / (double)view->columns
                                                    : scaled_gamma(view, &survey->raw);
    kernel->sparse = !lc_view_prefers_dense(view, 1) && kernel->type != LC_KERNEL_CALLBACK &&
                     (free_shift || !lc_view_shifts(view));
    for (int64_t j = 0; j < view->columns; j++) {
        survey->shift[j] = view->shift && !free_shift ? view->shift[j] : 0;
        survey->scale[j] = view->scale ? view->scale[j] : 1;
        survey->metric[j] = survey->scale[j] * survey->scale[j];
    }
    const double square = free_shift ? choose_shift(kernel, survey) : largest_square(survey);
    if (view->scale ||
        lc_view_shifts(&(lc_view_t){.columns = view->columns, .shift = survey->shift})) {
        kernel->shift = survey->shift;
        kernel->scale = survey->scale;
    }
    lc_kernel_adapt(kernel, &gram->view);
    return kernel->type == LC_KERNEL_CALLBACK ? LC_OK : bound_values(gram, square, error);
}

static lc_status_t survey_and_route(lc_gram_t *gram, survey_t *survey, const double *weights,
                                    lc_context_t context, lc_arena_t *scratch, lc_error_t **error)
{
    lc_view_t raw = gram->view;
    raw.shift = raw.scale = nullptr;
    LC_TRY(lc_moments_init(&survey->raw, &raw, &context, scratch, error));
    survey->metric = LC_NEW(scratch, double, raw.columns);
    survey->distances = LC_NEW(scratch, double, raw.rows);
    LC_TRY(lc_arena_check(scratch, error));
    lc_moments_measure(&survey->raw, weights);
    LC_TRY(lc_moments_check(&survey->raw, error));
    return choose_route(gram, survey, error);
}

lc_status_t lc_gram_init(lc_gram_t *gram, const lc_kernel_t *kernel, const lc_view_t *view,
                         const double *weights, lc_context_t *context, lc_arena_t *arena,
                         lc_error_t **error)
{
    *gram = (lc_gram_t){.kernel = *kernel, .view = *view, .narrow_error = INFINITY};
    gram->kernel.precision = LC_F64;
    if (kernel->type == LC_KERNEL_PRECOMPUTED) {
        gram->kernel.gamma = 1;
        return init_precomputed(gram, context, arena, error);
    }
    LC_TRY(lc_reserve_memory(context, 3.0 * sizeof(double) * (double)view->columns,
                             "this many columns", error));
    survey_t survey = {.shift = LC_NEW(arena, double, view->columns),
                       .scale = LC_NEW(arena, double, view->columns)};
    LC_TRY(lc_arena_check(arena, error));
    lc_arena_t scratch = {0};
    const lc_status_t status = survey_and_route(gram, &survey, weights, *context, &scratch, error);
    lc_arena_release(&scratch);
    return status;
}

lc_gram_t lc_gram_quicken(const lc_gram_t *gram, const lc_params_t *params, double tolerable,
                          lc_context_t *context, lc_arena_t *arena)
{
    lc_gram_t quick = *gram;
    if (gram->kernel.type == LC_KERNEL_PRECOMPUTED)
        return quick;
    const double rows = (double)lc_get_global_row_count(&gram->view);
    const bool pays = rows * rows * lc_kernel_cost(&gram->kernel, &gram->view) > SMALL_GRAM_FLOPS;
    if (lc_params_is(params, LC_OPTION_PRECISION, "auto")
            ? pays && gram->narrow_error < tolerable
            : lc_params_is(params, LC_OPTION_PRECISION, "f32") && gram->narrow_error < INFINITY)
        quick.kernel.precision = LC_F32;
    lc_kernel_adapt(&quick.kernel, &quick.view);
    if (lc_gram_looks_up(&quick))
        return quick;
    if (lc_tile_buffer_bytes(&quick.view, quick.view.rows) <
        SETTLED_SHARE * context->available_bytes)
        lc_view_materialize(&quick.view, context, arena);
    if (!arena->failed && !lc_is_cancelled(context))
        quick.norms = lc_kernel_norms(&quick.kernel, &quick.view, arena);
    return quick;
}
