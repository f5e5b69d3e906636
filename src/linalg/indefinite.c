/* The row-major lower triangle is LAPACK's column-major upper triangle. */
#include "linalg/indefinite.h"

#include "linalg/eigen.h"
#include "linalg/gated_blas.h"

static constexpr lapack_int PANEL_COLUMNS = 64;

/* dsytrf, one panel at a time so that it can be interrupted. `work` is order x PANEL_COLUMNS. */
static bool factor_matrix(const lc_context_t *context, double *matrix, lapack_int order,
                          lapack_int *pivots, double *work)
{
    lapack_int remaining_order = order;
    while (remaining_order > PANEL_COLUMNS) {
        lapack_int factored_count = 0;
        lapack_int info = 0;
        dlasyf_("U", &remaining_order, &PANEL_COLUMNS, &factored_count, matrix, &order, pivots,
                work, &order, &info, 1);
        if (info != 0 || lc_is_interrupted(context))
            return false;
        remaining_order -= factored_count;
    }
    return LAPACKE_dsytrf_work(LAPACK_COL_MAJOR, 'U', remaining_order, matrix, order, pivots, work,
                               PANEL_COLUMNS * order) == 0;
}

bool lc_indefinite_solve(const lc_context_t *context, double *matrix, int64_t order,
                         const double *right, double *x, int64_t count, lc_arena_t *arena)
{
    const lapack_int n = (lapack_int)order;
    double *work = LC_NEW(arena, double, (PANEL_COLUMNS * order));
    lapack_int *pivots = LC_NEW(arena, lapack_int, 2 * order);
    if (arena->failed)
        return false;
    const double norm = LAPACKE_dlansy_work(LAPACK_COL_MAJOR, '1', 'U', n, matrix, n, work);
    if (!isfinite(norm) || !factor_matrix(context, matrix, n, pivots, work))
        return false;
    double reciprocal_condition = 0;
    LAPACKE_dsycon_work(LAPACK_COL_MAJOR, 'U', n, matrix, n, pivots, norm, &reciprocal_condition,
                        work, pivots + order);
    if (!(reciprocal_condition > lc_rounding_share(order)))
        return false;
    for (int64_t k = 0; k < count; k++) {
        if (lc_is_interrupted(context))
            return false;
        for (int64_t i = 0; i < order; i++)
            work[i] = right[i * count + k];
        LAPACKE_dsytrs_work(LAPACK_COL_MAJOR, 'U', n, 1, matrix, n, pivots, work, n);
        for (int64_t i = 0; i < order; i++)
            x[i * count + k] = work[i];
    }
    return true;
}
