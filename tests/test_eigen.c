/* The interruptible eigendecomposition and indefinite solve, checked by their residuals. */
#include "linalg/blas.h"
#include "linalg/eigen.h"
#include "linalg/indefinite.h"

#include "support.h"

#include <cblas.h>

/* Large enough for the staged algorithm on two threads, and not a multiple of any block size. */
static constexpr int ORDER = 1031;

typedef double (*element_fn)(int row, int column);

static double get_random(int, int)
{
    return normal();
}

static double get_tiny_random(int, int)
{
    return 1e-120 * normal();
}

/* Most eigenvalues are near zero. */
static double get_gaussian_kernel(int row, int column)
{
    return exp(-1e-4 * (row - column) * (row - column));
}

/* One eigenvalue has multiplicity ORDER - 1. */
static double get_rank_one_update(int row, int column)
{
    return 1 + (row == column);
}

/* Every merge deflates completely. */
static double get_diagonal(int row, int column)
{
    return row == column ? row % 7 - 3 : 0;
}

/* Wilkinson's matrix has pairs of nearly equal eigenvalues. */
static double get_wilkinson(int row, int column)
{
    return row == column ? abs(row - ORDER / 2) : row == column + 1;
}

/* The last merge has only two roots. */
static double get_one_coupling(int row, int column)
{
    return row == column ? row : row == ORDER / 2 && column == row - 1;
}

static double *make_symmetric(element_fn get_element)
{
    double *matrix = zeros((int64_t)ORDER * ORDER, sizeof(double));
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j <= i; j++)
            matrix[i * ORDER + j] = matrix[j * ORDER + i] = get_element(i, j);
    return matrix;
}

static double *copy_lower_triangle(const double *matrix)
{
    double *copy = zeros((int64_t)ORDER * ORDER, sizeof(double));
    for (int i = 0; i < ORDER * ORDER; i++)
        copy[i] = i % ORDER <= i / ORDER ? matrix[i] : (double)NAN;
    return copy;
}

static double *multiply(CBLAS_TRANSPOSE operation, const double *a, const double *b, int columns)
{
    double *product = zeros((int64_t)ORDER * columns, sizeof(double));
    cblas_dgemm(CblasRowMajor, operation, CblasNoTrans, ORDER, columns, ORDER, 1, a, ORDER, b,
                columns, 0, product, columns);
    return product;
}

static lc_eigen_problem_t solve(const double *matrix, int thread_count, double deadline,
                                bool is_graded)
{
    lc_eigen_problem_t problem = {ORDER, copy_lower_triangle(matrix), zeros(ORDER, sizeof(double)),
                                  .errors = zeros(ORDER, sizeof(double))};
    lc_call_state_t call;
    lc_context_t context = lc_blas_context_begin(&call, thread_count, 0);
    context.deadline = deadline;
    OK(is_graded ? lc_eigen_solve_graded(&context, &problem, 1, &error)
                 : lc_eigen_solve(&context, &problem, &error));
    lc_blas_context_end(&context);
    return problem;
}

static void assert_eigenpairs(const double *matrix, lc_eigen_problem_t problem, double tolerance)
{
    assert_true(problem.is_complete);
    const double norm = fmax(fabs(problem.values[0]), fabs(problem.values[ORDER - 1]));
    const double *image = multiply(CblasNoTrans, matrix, problem.matrix, ORDER);
    const double *gram = multiply(CblasTrans, problem.matrix, problem.matrix, ORDER);
    for (int i = 0; i < ORDER * ORDER; i++) {
        NEAR((image[i] - problem.matrix[i] * problem.values[i % ORDER]) / norm, 0, tolerance);
        NEAR(gram[i], i % ORDER == i / ORDER, tolerance);
    }
}

TEST(eigenpairs_are_accurate_orthonormal_and_sorted)
{
    const element_fn matrices[] = {get_random,      get_tiny_random, get_gaussian_kernel,
                                   get_diagonal,    get_wilkinson,   get_rank_one_update,
                                   get_one_coupling};
    for (int k = 0; k < COUNT(matrices); k++) {
        const double *matrix = make_symmetric(matrices[k]);
        const lc_eigen_problem_t problem = solve(matrix, 2, INFINITY, false);
        assert_eigenpairs(matrix, problem, 1e-12);
        for (int j = 1; j < ORDER; j++)
            assert_true(problem.values[j - 1] <= problem.values[j]);
    }
}

TEST(eigenvectors_do_not_depend_on_the_thread_count)
{
    const double *matrix = make_symmetric(get_random);
    assert_memory_equal(solve(matrix, 1, INFINITY, false).matrix,
                        solve(matrix, 2, INFINITY, false).matrix, sizeof(double) * ORDER * ORDER);
}

TEST(graded_eigenpairs_are_accurate)
{
    const double *matrix = make_symmetric(get_gaussian_kernel);
    assert_eigenpairs(matrix, solve(matrix, 2, INFINITY, true), 1e-9);
}

TEST(the_deadline_interrupts_an_eigendecomposition)
{
    const double *matrix = make_symmetric(get_gaussian_kernel);
    assert_false(solve(matrix, 2, 0, false).is_complete);
    assert_false(solve(matrix, 2, 0, true).is_complete);
}

TEST(the_indefinite_solve_is_accurate_and_interruptible)
{
    const double *matrix = make_symmetric(get_random);
    const double *right = matrix;
    double *x = zeros(2L * ORDER, sizeof(double));
    lc_arena_t arena = {0};
    lc_call_state_t call;
    lc_context_t context = lc_blas_context_begin(&call, 1, 0);
    assert_true(
        lc_indefinite_solve(&context, copy_lower_triangle(matrix), ORDER, right, x, 2, &arena));
    const double *image = multiply(CblasNoTrans, matrix, x, 2);
    for (int i = 0; i < 2 * ORDER; i++)
        NEAR(image[i], right[i], 1e-8);
    context.deadline = 0;
    assert_false(
        lc_indefinite_solve(&context, copy_lower_triangle(matrix), ORDER, right, x, 2, &arena));
    lc_blas_context_end(&context);
    lc_arena_release(&arena);
}

RUN(CASE(eigenpairs_are_accurate_orthonormal_and_sorted),
    CASE(eigenvectors_do_not_depend_on_the_thread_count), CASE(graded_eigenpairs_are_accurate),
    CASE(the_deadline_interrupts_an_eigendecomposition),
    CASE(the_indefinite_solve_is_accurate_and_interruptible))
