/* Blocked Householder tridiagonalisation and its back-transformation (Dongarra, Sorensen and
 * Hammarling 1989). */
#include "linalg/tridiagonal.h"

#include "linalg/gated_blas.h"

/* Each column of a panel reads the whole remaining matrix, so panels of a large matrix are
 * narrower. This many elements take about half a second to read. */
static constexpr int64_t MAX_PANEL_ELEMENTS = 1'600'000'000;
static constexpr int MIN_PANEL_COLUMNS = 4;
static constexpr int MAX_PANEL_COLUMNS = 32;

/* The leading submatrix of at most this order is reduced in one call. */
static constexpr int FINAL_ORDER = 128;

/* The number of reflectors that are applied together. */
static constexpr int BLOCK_REFLECTORS = 128;

/* Each thread gets at least this many columns, which bounds the size of `thread_work`. */
static constexpr int MIN_COLUMNS_PER_THREAD = 2 * LC_TRIDIAGONAL_BLOCK_COLUMNS;

void lc_tridiagonal_init(lc_tridiagonal_t *tridiagonal, const lc_context_t *context, double *matrix,
                         int order, lc_arena_t *arena)
{
    const int64_t n = order;
    const int64_t thread_count = lc_clamp(n / MIN_COLUMNS_PER_THREAD, 1, context->thread_count);
    *tridiagonal = (lc_tridiagonal_t){
        .context = context,
        .thread_count = (int)thread_count,
        .order = order,
        .reflector_scales = LC_NEW(arena, double, n),
        .diagonal = LC_NEW(arena, double, n),
        .off_diagonal = LC_NEW(arena, double, n),
        .vectors = LC_NEW(arena, double, (n * n)),
        .sorted_indices = LC_NEW(arena, int, n),
        .work = LC_NEW(arena, double, (n + 4) * n),
        .integer_work = LC_NEW(arena, int, 5 * n),
        .thread_work = LC_NEW(arena, double, (thread_count * n * LC_TRIDIAGONAL_BLOCK_COLUMNS))};
    tridiagonal->matrix = matrix;
}

static double *get_column(const lc_tridiagonal_t *tridiagonal, int64_t column)
{
    return tridiagonal->matrix + column * tridiagonal->order;
}

/* Reduces the last `width` of the leading `remaining_order` columns, and updates the others. */
static void reduce_panel(const lc_tridiagonal_t *tridiagonal, int remaining_order, int width)
{
    const int order = tridiagonal->order;
    const int first = remaining_order - width;
    dlatrd_("U", &remaining_order, &width, tridiagonal->matrix, &order, tridiagonal->off_diagonal,
            tridiagonal->reflector_scales, tridiagonal->work, &order, 1);
    cblas_dsyr2k(CblasColMajor, CblasUpper, CblasNoTrans, first, width, -1,
                 get_column(tridiagonal, first), order, tridiagonal->work, order, 1,
                 tridiagonal->matrix, order);
    for (int j = first; j < remaining_order; j++)
        tridiagonal->diagonal[j] = get_column(tridiagonal, j)[j];
}

bool lc_tridiagonal_reduce(const lc_tridiagonal_t *tridiagonal)
{
    int remaining_order = tridiagonal->order;
    while (remaining_order > FINAL_ORDER) {
        if (lc_is_interrupted(tridiagonal->context))
            return false;
        const int width = (int)lc_clamp(MAX_PANEL_ELEMENTS / remaining_order / remaining_order,
                                        MIN_PANEL_COLUMNS, MAX_PANEL_COLUMNS);
        reduce_panel(tridiagonal, remaining_order, width);
        remaining_order -= width;
    }
    return LAPACKE_dsytrd_work(LAPACK_COL_MAJOR, 'U', remaining_order, tridiagonal->matrix,
                               tridiagonal->order, tridiagonal->diagonal, tridiagonal->off_diagonal,
                               tridiagonal->reflector_scales, tridiagonal->work,
                               FINAL_ORDER * MAX_PANEL_COLUMNS) == 0;
}

/* The product I - V S V' of consecutive reflectors. The triangular S is in `work`. */
typedef struct block_reflector {
    const lc_tridiagonal_t *tridiagonal;
    const double *reflectors; /* V */
    int reflector_count;
    int row_count;
} block_reflector_t;

static void reflect_column_block(void *closure, int64_t block, int worker)
{
    const block_reflector_t *reflector = closure;
    const lc_tridiagonal_t *tridiagonal = reflector->tridiagonal;
    const int order = tridiagonal->order;
    const int64_t first = block * LC_TRIDIAGONAL_BLOCK_COLUMNS;
    const int column_count = (int)lc_min(LC_TRIDIAGONAL_BLOCK_COLUMNS, order - first);
    if (!lc_is_deadline_exceeded(tridiagonal->context))
        LAPACKE_dlarfb_work(LAPACK_COL_MAJOR, 'L', 'N', 'B', 'C', reflector->row_count,
                            column_count, reflector->reflector_count, reflector->reflectors, order,
                            tridiagonal->work, BLOCK_REFLECTORS,
                            tridiagonal->vectors + first * order, order,
                            lc_tridiagonal_get_thread_work(tridiagonal, worker), column_count);
}

/* Reflector i acts on rows 0 to i, and is stored in column i + 1. */
bool lc_tridiagonal_back_transform(const lc_tridiagonal_t *tridiagonal)
{
    const int order = tridiagonal->order;
    for (int first = 0; first < order - 1; first += BLOCK_REFLECTORS) {
        const int count = (int)lc_min(BLOCK_REFLECTORS, order - 1 - first);
        block_reflector_t reflector = {tridiagonal, get_column(tridiagonal, first + 1), count,
                                       first + count};
        LAPACKE_dlarft_work(LAPACK_COL_MAJOR, 'B', 'C', reflector.row_count, count,
                            reflector.reflectors, order, tridiagonal->reflector_scales + first,
                            tridiagonal->work, BLOCK_REFLECTORS);
        lc_parallel_for(tridiagonal->context, tridiagonal->thread_count,
                        lc_divide_up(order, LC_TRIDIAGONAL_BLOCK_COLUMNS), reflect_column_block,
                        &reflector);
        if (lc_is_interrupted(tridiagonal->context))
            return false;
    }
    return true;
}
