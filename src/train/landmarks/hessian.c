#include "train/landmarks/hessian.h"

#include "kernel/whiten.h"
#include "linalg/cholesky.h"
#include "linalg/scatter.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"
#include "runtime/random.h"

/* Fewer would cost more in passes than they save. */
#define LEAST_ROWS_PER_LANDMARK 4.0

/* Each batch adds a whole matrix to the sum, so it should be long. It may take this share of the
 * spare memory, and so may the threads' own sums. */
enum { BATCH_ROWS_PER_THREAD = 2048, LEAST_BATCH_ROWS = 64 };
#define MEMORY_SHARE 0.2

/* The diagonal is raised by this many rounding errors; and while that fails, by this factor more.
 */
#define JITTER 4.0
#define JITTER_GROWTH 30.0

static lc_type_t type_of(const lc_hessian_t *hessian)
{
    return hessian->crew->gram->kernel.precision;
}

static lc_view_t batch_view(const lc_hessian_t *hessian, int64_t count)
{
    const lc_matrix_t batch =
        lc_dense_matrix(count, hessian->basis->rank, hessian->features, type_of(hessian));
    return lc_view_of(&batch);
}

lc_status_t lc_hessian_init(lc_hessian_t *hessian, lc_context_t *context, lc_arena_t *arena,
                            lc_error_t **error)
{
    const int64_t rank = hessian->basis->rank, order = rank + 1;
    const bool narrow = type_of(hessian) == LC_F32;
    const size_t size = lc_type_size(type_of(hessian));
    const double row_bytes = (double)rank * (double)size + 2 * sizeof(double);
    const lc_view_t view = batch_view(hessian, 0);
    const double matrices = (double)(order * order) *
                            (double)(sizeof(double) + (narrow ? sizeof(float) : 0)),
                 scratch = lc_scatter_bytes(&view);
    const int64_t capacity = hessian->capacity = lc_clamp(
        (int64_t)(MEMORY_SHARE * (context->available_bytes - matrices - scratch) / row_bytes),
        LEAST_BATCH_ROWS,
        lc_min(hessian->rows.count, (int64_t)BATCH_ROWS_PER_THREAD * context->thread_count));
    LC_TRY(lc_reserve_memory(context, matrices + scratch + (double)capacity * row_bytes,
                             "this many landmarks", error));
    context->available_bytes += scratch;
    float *root = narrow ? LC_NEW(arena, float, rank *rank) : nullptr;
    hessian->factor = LC_NEW(arena, double, order *order);
    hessian->diagonal = LC_NEW(arena, double, order);
    hessian->members = LC_NEW(arena, int64_t, capacity);
    hessian->weights = LC_NEW(arena, double, capacity);
    hessian->features = lc_arena_allocate(arena, capacity * rank, size);
    LC_TRY(lc_arena_check(arena, error));
    if (narrow)
        lc_simd()->convert(root, LC_F32, hessian->basis->root, LC_F64, rank * rank, nullptr,
                           nullptr, 1);
    hessian->root = narrow ? (const void *)root : hessian->basis->root;
    return LC_OK;
}

double lc_hessian_scratch_bytes(const lc_hessian_t *hessian)
{
    const lc_view_t view = batch_view(hessian, 0);
    const lc_context_t *context = hessian->crew->context;
    const double lane = lc_scatter_bytes(&view);
    return lane *
           fmin(context->thread_count, 1 + floor(MEMORY_SHARE * context->available_bytes / lane));
}

static lc_status_t add_batch(lc_hessian_t *hessian, int64_t count, lc_error_t **error)
{
    if (lc_is_deadline_exceeded(hessian->crew->context))
        return LC_OK;
    lc_whiten(hessian->crew, (lc_pick_t){hessian->members, 0, count}, lc_basis_pick(hessian->basis),
              hessian->root, hessian->features);
    LC_TRY(lc_crew_check(hessian->crew, error));
    const lc_view_t view = batch_view(hessian, count);
    return lc_scatter_all(&view, hessian->weights, type_of(hessian) == LC_F32,
                          hessian->crew->context, hessian->factor, error);
}

/* A row is taken with the chance `rate` times its curvature. The landmarks always are: one that
 * lies far from the other rows is alone in giving its feature any curvature. */
static lc_status_t add_sample(lc_hessian_t *hessian, const double *curvatures, double rate,
                              int64_t *taken, lc_error_t **error)
{
    const lc_basis_t *basis = hessian->basis;
    lc_random_t random =
        lc_random_stream(hessian->seed, UINT64_MAX - (uint64_t)lc_get_rank(hessian->crew->context));
    int64_t count = 0, next = 0;
    for (int64_t i = 0; i < hessian->rows.count; i++) {
        const int64_t member = lc_pick_at(hessian->rows, i);
        const bool is_landmark = next < basis->rank && basis->members[next] == member;
        const double chance = is_landmark ? 1 : fmin(1, rate * curvatures[i]);
        next += is_landmark;
        if (!(lc_random_unit(&random) < chance && curvatures[i] > 0))
            continue;
        hessian->members[count] = member;
        hessian->weights[count++] = curvatures[i] / chance;
        ++*taken;
        if (count < hessian->capacity)
            continue;
        LC_TRY(add_batch(hessian, count, error));
        count = 0;
    }
    return count > 0 ? add_batch(hessian, count, error) : LC_OK;
}

/* Copies the strict lower triangle above the diagonal, where factoring leaves it alone; or back. */
static void mirror(double *matrix, int64_t order, bool back)
{
    enum { BLOCK = 16 };
    for (int64_t first = 0; first < order; first += BLOCK)
        for (int64_t j = 0; j < first + BLOCK; j++)
            for (int64_t i = lc_max(first, j + 1); i < lc_min(first + BLOCK, order); i++)
                matrix[back ? i * order + j : j * order + i] =
                    matrix[back ? j * order + i : i * order + j];
}

static lc_status_t factor(lc_hessian_t *hessian, lc_error_t **error)
{
    const lc_context_t *context = hessian->crew->context;
    const int64_t rank = hessian->basis->rank, order = rank + 1;
    double *matrix = hessian->factor;
    if (!hessian->has_intercept)
        LC_ZERO(matrix + rank * order, order);
    for (int64_t i = 0; i < order; i++) {
        const double sum = matrix[i * order + i];
        hessian->diagonal[i] = i < rank || sum == 0 ? sum + hessian->alpha : sum;
    }
    mirror(matrix, order, false);
    double jitter = JITTER * (type_of(hessian) == LC_F32 ? FLT_EPSILON : DBL_EPSILON);
    while (!lc_is_deadline_exceeded(context) && !lc_is_cancelled(context)) {
        for (int64_t i = 0; i < order; i++)
            matrix[i * order + i] = (1 + jitter) * hessian->diagonal[i];
        hessian->factored = lc_cholesky_factor(context, matrix, order);
        if (hessian->factored)
            break;
        jitter *= JITTER_GROWTH;
        if (jitter > 1)
            return LC_FAIL(error, LC_ERROR_RANGE,
                           "the weighted kernel values are not finite, or their squares overflow");
        mirror(matrix, order, true);
    }
    return lc_check_cancellation(context, error);
}

lc_status_t lc_hessian_build(lc_hessian_t *hessian, const double *curvatures, double budget,
                             lc_error_t **error)
{
    const int64_t rank = hessian->basis->rank, order = rank + 1;
    const lc_view_t view = batch_view(hessian, 0);
    const double row_cost =
        2 * lc_scatter_cost(&view, type_of(hessian) == LC_F32) + (double)rank * hessian->crew->cost;
    const double wanted = fmax(budget / row_cost, LEAST_ROWS_PER_LANDMARK * (double)rank);
    double total = 0;
    int64_t curved = 0, taken = 0;
    for (int64_t i = 0; i < hessian->rows.count; i++) {
        total += curvatures[i];
        curved += curvatures[i] > 0;
    }
    const lc_context_t *context = hessian->crew->context;
    total = lc_allreduce_sum(context, total);
    hessian->sampled = lc_allreduce_sum(context, (double)curved) > wanted;
    hessian->factored = false;
    LC_ZERO(hessian->factor, order * order);
    LC_TRY(add_sample(hessian, curvatures, hessian->sampled ? wanted / total : INFINITY, &taken,
                      error));
    lc_allreduce_sum_lower(context, hessian->factor, order);
    hessian->cost = lc_allreduce_sum(context, (double)taken) * row_cost + pow((double)order, 3);
    return factor(hessian, error);
}

void lc_hessian_solve(const lc_hessian_t *hessian, const double *v, int32_t outputs, double *out)
{
    const int64_t order = hessian->basis->rank + 1;
    if (!hessian->factored) {
        LC_ZERO(out, order * outputs);
        return;
    }
    memmove(out, v, (size_t)(order * outputs) * sizeof *out);
    lc_cholesky_solve_many(hessian->factor, order, out, outputs);
}
