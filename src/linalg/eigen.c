/* LAPACK's dsyevd cannot be interrupted, so it gets only small matrices. For larger ones its three
 * stages run here in short steps: reduction to tridiagonal form, divide and conquer, and
 * back-transformation. */
#include "linalg/eigen.h"

#include "linalg/cholesky.h"
#include "linalg/gated_blas.h"
#include "linalg/tridiagonal.h"

/* dsyevd takes under 0.1 seconds up to this order. */
static constexpr int MAX_DIRECT_ORDER = 512;

/* The workspace beyond dsyevd's minimum, with which it uses blocked algorithms. */
static constexpr int WORK_PER_ROW = 128;

/* The number of right-hand sides in one task of a triangular solve. */
static constexpr int SOLVE_BLOCK_COLUMNS = 256;

/* Added to the diagonal, in units of its rounding error, so that a singular matrix has a factor. */
static constexpr double DAMPING = 16;

double lc_eigen_bytes(int64_t order, bool graded)
{
    return ((2.0 + graded) * (double)order + WORK_PER_ROW) * (double)order * sizeof(double);
}

static lc_status_t report_no_convergence(lc_error_t **error)
{
    return LC_FAIL(error, LC_ERROR_RANGE, "the eigendecomposition did not converge");
}

static void set_error_bounds(int64_t order, const double *values, double *errors)
{
    for (int64_t j = 0; j < order; j++)
        errors[j] = lc_rounding_share(order) * fmax(-values[0], values[order - 1]);
}

static lc_status_t solve_in_one_call(lc_eigen_problem_t *problem, lc_error_t **error)
{
    const int64_t order = problem->order;
    double *matrix = problem->matrix;
    const lapack_int n = (lapack_int)order;
    const lapack_int real_count = 1 + (2 * n + WORK_PER_ROW) * n;
    const lapack_int integer_count = 3 + 5 * n;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {0};
    double *reals = LC_NEW(&arena, double, real_count);
    lapack_int *integers = LC_NEW(&arena, lapack_int, integer_count);
    LC_TRY(lc_arena_check(&arena, error));
    if (LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'U', n, matrix, n, problem->values, reals,
                            real_count, integers, integer_count) != 0)
        return report_no_convergence(error);
    for (int64_t i = 0; i < order; i++)
        for (int64_t j = 0; j < i; j++)
            LC_SWAP(double, matrix[i * order + j], matrix[j * order + i]);
    set_error_bounds(order, problem->values, problem->errors);
    problem->is_complete = true;
    return LC_OK;
}

/* Copies the eigenpairs to `problem` in ascending order, and transposes the vectors. */
static bool store_eigenpairs(const lc_context_t *context, const lc_tridiagonal_t *tridiagonal,
                             const lc_eigen_problem_t *problem)
{
    constexpr int BLOCK_COLUMNS = 32;
    const int64_t order = problem->order;
    const int *indices = tridiagonal->sorted_indices;
    for (int64_t first = 0; first < order; first += BLOCK_COLUMNS) {
        if (lc_is_interrupted(context))
            return false;
        const int64_t end = lc_min(first + BLOCK_COLUMNS, order);
        for (int64_t i = 0; i < order; i++)
            for (int64_t j = first; j < end; j++)
                problem->matrix[i * order + j] = tridiagonal->vectors[(indices[j] - 1) * order + i];
    }
    for (int64_t j = 0; j < order; j++)
        problem->values[j] = tridiagonal->diagonal[indices[j] - 1];
    set_error_bounds(order, problem->values, problem->errors);
    return true;
}

static lc_status_t solve_in_stages(const lc_context_t *context, lc_eigen_problem_t *problem,
                                   lc_error_t **error)
{
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {0};
    lc_tridiagonal_t tridiagonal;
    lc_tridiagonal_init(&tridiagonal, context, problem->matrix, (int)problem->order, &arena);
    LC_TRY(lc_arena_check(&arena, error));
    problem->is_complete = lc_tridiagonal_reduce(&tridiagonal) &&
                           lc_tridiagonal_solve(&tridiagonal) &&
                           lc_tridiagonal_back_transform(&tridiagonal) &&
                           store_eigenpairs(context, &tridiagonal, problem);
    return problem->is_complete || lc_is_interrupted(context) ? LC_OK
                                                              : report_no_convergence(error);
}

lc_status_t lc_eigen_solve(const lc_context_t *context, lc_eigen_problem_t *problem,
                           lc_error_t **error)
{
    return problem->order > MAX_DIRECT_ORDER ? solve_in_stages(context, problem, error)
                                             : solve_in_one_call(problem, error);
}

typedef struct triangular_solve {
    const lc_context_t *context;
    const lc_eigen_problem_t *problem;
    const double *factor;
    CBLAS_TRANSPOSE operation;
} triangular_solve_t;

static void solve_column_block(void *closure, int64_t block, int)
{
    const triangular_solve_t *solve = closure;
    const int order = (int)solve->problem->order;
    const int64_t first = block * SOLVE_BLOCK_COLUMNS;
    if (!lc_is_deadline_exceeded(solve->context))
        cblas_dtrsm(CblasRowMajor, CblasLeft, CblasLower, solve->operation, CblasNonUnit, order,
                    (int)lc_min(SOLVE_BLOCK_COLUMNS, order - first), 1, solve->factor, order,
                    solve->problem->matrix + first, order);
}

/* matrix = operation(factor)^-1 matrix. Returns false if interrupted. */
static bool solve_triangular(const lc_context_t *context, const lc_eigen_problem_t *problem,
                             const double *factor, CBLAS_TRANSPOSE operation)
{
    lc_parallel_for(context, context->thread_count,
                    lc_divide_up(problem->order, SOLVE_BLOCK_COLUMNS), solve_column_block,
                    &(triangular_solve_t){context, problem, factor, operation});
    return !lc_is_interrupted(context);
}

/* Moves the damped and shifted matrix to `factor`, saves its diagonal, and leaves the identity. */
static void prepare_inversion(const lc_eigen_problem_t *problem, double shift, double *factor,
                              double *diagonal)
{
    const int64_t order = problem->order;
    const double damping = DAMPING * lc_rounding_share(order);
    LC_COPY(factor, problem->matrix, order * order);
    LC_ZERO(problem->matrix, order * order);
    for (int64_t i = 0; i < order; i++) {
        diagonal[i] = fabs(factor[i * order + i]);
        factor[i * order + i] = diagonal[i] * (1 + damping) + shift;
        problem->matrix[i * order + i] = 1;
    }
}

/* Converts M and L^-T Q to the eigenpairs of A. `norms` is a workspace of `order` values. */
static void invert_spectrum(const lc_eigen_problem_t *problem, double shift, const double *diagonal,
                            double *norms)
{
    const int64_t order = problem->order;
    for (int64_t j = 0; j < order; j++) {
        const double inverse = fmax(problem->values[j], DBL_EPSILON * problem->errors[j]);
        norms[j] = sqrt(inverse);
        problem->values[j] = fmax(0, 1 / inverse - shift);
        problem->errors[j] = shift;
    }
    for (int64_t i = 0; i < order; i++) {
        double *row = problem->matrix + i * order;
        for (int64_t j = 0; j < order; j++) {
            row[j] /= norms[j];
            problem->errors[j] += row[j] * row[j] * diagonal[i];
        }
    }
    for (int64_t j = 0; j < order; j++)
        problem->errors[j] *= 2 * DAMPING * lc_rounding_share(order);
}

/* With A + shift = L L' and L^-1 L^-T = Q M Q', the vectors are L^-T Q M^-1/2 and the values are
 * 1 / M - shift. The errors of a Cholesky factor are relative to the scale of each row. */
lc_status_t lc_eigen_solve_graded(const lc_context_t *context, lc_eigen_problem_t *problem,
                                  double shift, lc_error_t **error)
{
    const int64_t order = problem->order;
    [[gnu::cleanup(lc_arena_release)]] lc_arena_t arena = {0};
    double *factor = LC_NEW(&arena, double, (order * order));
    double *diagonal = LC_NEW(&arena, double, order);
    double *norms = LC_NEW(&arena, double, order);
    LC_TRY(lc_arena_check(&arena, error));
    problem->is_complete = false;
    prepare_inversion(problem, shift, factor, diagonal);
    if (!lc_cholesky_factor(context, factor, order) && !lc_is_interrupted(context))
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "the columns are too badly scaled to be solved for; set scale=standard");
    if (!solve_triangular(context, problem, factor, CblasTrans) ||
        !solve_triangular(context, problem, factor, CblasNoTrans))
        return LC_OK;
    LC_TRY(lc_eigen_solve(context, problem, error));
    problem->is_complete =
        problem->is_complete && solve_triangular(context, problem, factor, CblasTrans);
    if (problem->is_complete)
        invert_spectrum(problem, shift, diagonal, norms);
    return LC_OK;
}
