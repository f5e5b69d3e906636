#include "linalg/cholesky.h"

#include "linalg/gated_blas.h"

/* LAPACK factors one diagonal block at a time, and the run's threads update the rest: one call on
 * a large matrix could be neither shared nor cancelled. */
enum { BLOCK = 192 };

typedef struct elimination {
    double *matrix;
    int64_t order, pivot; /* the first row of the block that has just been factored */
} elimination_t;

static double *at(const elimination_t *step, int64_t row, int64_t column)
{
    return step->matrix + row * step->order + column;
}

/* The bottom rows are the longest, so the first tasks take those. */
static int64_t first_row(const elimination_t *step, int64_t task)
{
    return (lc_divide_up(step->order, BLOCK) - 1 - task) * BLOCK;
}

static void solve_panel(void *closure, int64_t task, int worker)
{
    (void)worker;
    const elimination_t *step = closure;
    const int64_t row = first_row(step, task);
    const int order = (int)step->order, height = (int)lc_min(BLOCK, order - row);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, height, BLOCK, 1,
                at(step, step->pivot, step->pivot), order, at(step, row, step->pivot), order);
}

static void update_rest(void *closure, int64_t task, int worker)
{
    (void)worker;
    const elimination_t *step = closure;
    const int64_t row = first_row(step, task), next = step->pivot + BLOCK;
    const int order = (int)step->order, height = (int)lc_min(BLOCK, order - row);
    const double *panel = at(step, row, step->pivot);
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, height, (int)(row - next), BLOCK, -1,
                panel, order, at(step, next, step->pivot), order, 1, at(step, row, next), order);
    cblas_dsyrk(CblasRowMajor, CblasLower, CblasNoTrans, height, BLOCK, -1, panel, order, 1,
                at(step, row, row), order);
}

bool lc_cholesky_factor(const lc_context_t *context, double *matrix, int64_t order)
{
    elimination_t step = {.order = order};
    step.matrix = matrix;
    for (; step.pivot < order; step.pivot += BLOCK) {
        /* Lower by row is upper by column, which spares LAPACKE a transposed copy. */
        const int size = (int)lc_min(BLOCK, order - step.pivot);
        if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, at(&step, step.pivot, step.pivot),
                                (int)order) != 0)
            return false;
        const int64_t below = lc_divide_up(order - step.pivot, BLOCK) - 1;
        lc_parallel_for(context, context->thread_count, below, solve_panel, &step);
        lc_parallel_for(context, context->thread_count, below, update_rest, &step);
        if (lc_is_cancelled(context) || lc_is_deadline_exceeded(context))
            return false;
    }
    return isfinite(matrix[order * order - 1]);
}

void lc_root_solve(const double *factor, int64_t order, bool transposed, double *x, int64_t count)
{
    const int n = (int)order, m = (int)count;
    const CBLAS_TRANSPOSE op = transposed ? CblasTrans : CblasNoTrans;
    if (count == 1)
        cblas_dtrsv(CblasRowMajor, CblasLower, op, CblasNonUnit, n, factor, n, x, 1);
    else
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, op, CblasNonUnit, n, m, 1, factor, n, x,
                    m);
}

void lc_root_multiply(const double *factor, int64_t order, double *x, int64_t count)
{
    const int n = (int)order, m = (int)count;
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasTrans, CblasNonUnit, n, m, 1, factor, n,
                x, m);
}

void lc_cholesky_solve_many(const double *factor, int64_t order, double *x, int64_t count)
{
    lc_root_solve(factor, order, false, x, count);
    lc_root_solve(factor, order, true, x, count);
}

void lc_cholesky_solve(const double *factor, int64_t order, double *x)
{
    lc_cholesky_solve_many(factor, order, x, 1);
}

void lc_divide_by_root(void *rows, int64_t count, const void *factor, int64_t order, lc_type_t type)
{
    const int n = (int)order, m = (int)count;
    if (type == LC_F32)
        cblas_strsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, n, 1,
                    factor, n, rows, n);
    else
        cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, m, n, 1,
                    factor, n, rows, n);
}
