/* The eigendecomposition of a symmetric tridiagonal matrix by divide and conquer (Cuppen 1981; Gu
 * and Eisenstat 1995).
 *
 * T is two tridiagonal blocks plus a rank-one term. In the basis of the blocks' eigenvectors it is
 * D + rho z z', whose eigenvalues are the roots of a secular equation. LAPACK solves the leaves,
 * deflates, and finds each root. The O(n^3) products run here, in interruptible parallel tasks. */
#include "linalg/gated_blas.h"
#include "linalg/tridiagonal.h"

static constexpr int MAX_LEAF_ORDER = 128;

/* The number of rows in one matrix product. */
static constexpr int PRODUCT_ROWS = 2048;

/* dlaed2 groups the basis vectors by the blocks in which they are nonzero. */
enum { UPPER_ONLY, BOTH_BLOCKS, LOWER_ONLY };

typedef struct merge {
    const lc_tridiagonal_t *tridiagonal;
    int order;
    int upper_order;
    double rho;
    double *values;
    double *vectors; /* with the leading dimension of the whole matrix */

    /* The problem that remains after deflation. */
    int root_count;
    double *poles;          /* D */
    double *weights;        /* z */
    double *exact_weights;  /* the z for which the computed roots are exact */
    double *basis;          /* the nonzero upper parts of the basis vectors, then the lower parts */
    const int *basis_order; /* the 1-based index of the pole of each basis vector */
    const int *group_sizes;
    atomic_bool has_failed;
} merge_t;

static double *get_vector(const merge_t *merge, int64_t index)
{
    return merge->vectors + index * merge->tridiagonal->order;
}

static int get_block_end(const merge_t *merge, int64_t block)
{
    return (int)lc_min((block + 1) * LC_TRIDIAGONAL_BLOCK_COLUMNS, merge->root_count);
}

/* Moves the eigenpairs that the rank-one term leaves unchanged to the end, in descending order. */
static void deflate(merge_t *merge, int *sorted_indices)
{
    const lc_tridiagonal_t *tridiagonal = merge->tridiagonal;
    const int64_t order = merge->order;
    double *z = tridiagonal->work;
    int *integers = tridiagonal->integer_work;
    for (int j = 0; j < order; j++)
        z[j] = get_vector(merge, j)[merge->upper_order - (j < merge->upper_order)];
    merge->exact_weights = z;
    merge->poles = z + order;
    merge->weights = z + 2 * order;
    merge->basis = z + 3 * order;
    merge->basis_order = integers + order;
    merge->group_sizes = integers + 3 * order;
    int info = 0;
    dlaed2_(&merge->root_count, &merge->order, &merge->upper_order, merge->values, merge->vectors,
            &tridiagonal->order, sorted_indices, &merge->rho, z, merge->poles, merge->weights,
            merge->basis, integers, integers + order, integers + 2 * order, integers + 3 * order,
            &info);
}

/* Sets values[j] to root j, and vector j to the differences between the poles and that root. With
 * one or two roots, dlaed4 gives the eigenvector instead. */
static void find_roots(void *closure, int64_t block, int)
{
    merge_t *merge = closure;
    for (int j = (int)block * LC_TRIDIAGONAL_BLOCK_COLUMNS; j < get_block_end(merge, block); j++) {
        const int root_number = j + 1;
        int info = 0;
        dlaed4_(&merge->root_count, &root_number, merge->poles, merge->weights,
                get_vector(merge, j), &merge->rho, &merge->values[j], &info);
        if (info != 0)
            merge->has_failed = true;
    }
}

/* Loewner's formula. Eigenvectors from these weights are orthogonal even if roots are clustered. */
static void compute_exact_weights(void *closure, int64_t block, int)
{
    const merge_t *merge = closure;
    const int first = (int)block * LC_TRIDIAGONAL_BLOCK_COLUMNS;
    const int end = get_block_end(merge, block);
    double *products = merge->exact_weights;
    for (int i = first; i < end; i++)
        products[i] = -get_vector(merge, i)[i];
    for (int j = 0; j < merge->root_count; j++) {
        const double *differences = get_vector(merge, j);
        for (int i = first; i < end; i++)
            products[i] *= i == j ? 1 : differences[i] / (merge->poles[i] - merge->poles[j]);
    }
    for (int i = first; i < end; i++)
        products[i] = copysign(sqrt(products[i]), merge->weights[i]);
}

/* Writes eigenvector `index` of D + rho z z', in the order of the basis vectors. */
static void compute_coordinates(const merge_t *merge, int index, double *coordinates)
{
    const double *differences = get_vector(merge, index);
    double squared_norm = 0;
    for (int i = 0; i < merge->root_count; i++) {
        const int pole = merge->basis_order[i] - 1;
        coordinates[i] = merge->root_count > 2 ? merge->exact_weights[pole] / differences[pole]
                                               : differences[pole];
        squared_norm += coordinates[i] * coordinates[i];
    }
    const double scale = 1 / sqrt(squared_norm);
    for (int i = 0; i < merge->root_count; i++)
        coordinates[i] *= scale;
}

/* output = basis coordinates, where `basis` is row_count x basis_size. */
static void multiply_basis(const merge_t *merge, const double *basis, int row_count, int basis_size,
                           const double *coordinates, int column_count, double *output)
{
    const lc_tridiagonal_t *tridiagonal = merge->tridiagonal;
    for (int row = 0; row < row_count && !lc_is_interrupted(tridiagonal->context);
         row += PRODUCT_ROWS)
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans,
                    (int)lc_min(PRODUCT_ROWS, row_count - row), column_count, basis_size, 1,
                    basis + row, row_count, coordinates, merge->root_count, 0, output + row,
                    tridiagonal->order);
}

static void compute_vectors(void *closure, int64_t block, int worker)
{
    const merge_t *merge = closure;
    const int first = (int)block * LC_TRIDIAGONAL_BLOCK_COLUMNS;
    const int column_count = get_block_end(merge, block) - first;
    double *coordinates = lc_tridiagonal_get_thread_work(merge->tridiagonal, worker);
    for (int j = 0; j < column_count; j++)
        compute_coordinates(merge, first + j, coordinates + (int64_t)j * merge->root_count);

    const int *sizes = merge->group_sizes;
    const int upper_size = sizes[UPPER_ONLY] + sizes[BOTH_BLOCKS];
    double *output = get_vector(merge, first);
    multiply_basis(merge, merge->basis, merge->upper_order, upper_size, coordinates, column_count,
                   output);
    multiply_basis(merge, merge->basis + (int64_t)merge->upper_order * upper_size,
                   merge->order - merge->upper_order, sizes[BOTH_BLOCKS] + sizes[LOWER_ONLY],
                   coordinates + sizes[UPPER_ONLY], column_count, output + merge->upper_order);
}

typedef struct merge_step {
    merge_t *merge;
    lc_task_fn task;
} merge_step_t;

static void run_before_deadline(void *closure, int64_t block, int worker)
{
    const merge_step_t *step = closure;
    if (!lc_is_deadline_exceeded(step->merge->tridiagonal->context))
        step->task(step->merge, block, worker);
}

/* Runs `task` on each block of roots. Returns false if it was interrupted or failed. */
static bool run_step(merge_t *merge, lc_task_fn task)
{
    const lc_tridiagonal_t *tridiagonal = merge->tridiagonal;
    lc_parallel_for(tridiagonal->context, tridiagonal->thread_count,
                    lc_divide_up(merge->root_count, LC_TRIDIAGONAL_BLOCK_COLUMNS),
                    run_before_deadline, &(merge_step_t){merge, task});
    return !merge->has_failed && !lc_is_interrupted(tridiagonal->context);
}

static void set_identity_permutation(int *indices, int count)
{
    for (int i = 0; i < count; i++)
        indices[i] = i + 1;
}

static bool merge_blocks(merge_t *merge, int *sorted_indices)
{
    deflate(merge, sorted_indices);
    if (merge->root_count == 0) { /* dlaed2 has sorted everything in ascending order */
        set_identity_permutation(sorted_indices, merge->order);
        return true;
    }
    if (!run_step(merge, find_roots) ||
        (merge->root_count > 2 && !run_step(merge, compute_exact_weights)) ||
        !run_step(merge, compute_vectors))
        return false;
    const int deflated_count = merge->order - merge->root_count;
    const int ascending = 1;
    const int descending = -1;
    dlamrg_(&merge->root_count, &deflated_count, merge->values, &ascending, &descending,
            sorted_indices);
    return true;
}

/* Solves the diagonal block of `order` rows that starts at row `first`. */
// NOLINTNEXTLINE(misc-no-recursion): the depth is logarithmic in the order
static bool solve_block(const lc_tridiagonal_t *tridiagonal, int first, int order)
{
    double *values = tridiagonal->diagonal + first;
    double *vectors = tridiagonal->vectors + (int64_t)first * (tridiagonal->order + 1);
    int *sorted_indices = tridiagonal->sorted_indices + first;
    if (order <= MAX_LEAF_ORDER) {
        set_identity_permutation(sorted_indices, order);
        return LAPACKE_dstedc_work(LAPACK_COL_MAJOR, 'I', order, values,
                                   tridiagonal->off_diagonal + first, vectors, tridiagonal->order,
                                   tridiagonal->work, 1 + (4 + order) * order,
                                   tridiagonal->integer_work, 3 + 5 * order) == 0;
    }
    const int upper_order = order / 2;
    const double rho = tridiagonal->off_diagonal[first + upper_order - 1];
    values[upper_order - 1] -= fabs(rho);
    values[upper_order] -= fabs(rho);
    return solve_block(tridiagonal, first, upper_order) &&
           solve_block(tridiagonal, first + upper_order, order - upper_order) &&
           merge_blocks(
               &(merge_t){tridiagonal, order, upper_order, rho, values, .vectors = vectors},
               sorted_indices);
}

static void scale_values(double *values, int count, int exponent)
{
    for (int i = 0; i < count; i++)
        values[i] = ldexp(values[i], exponent);
}

/* The deflation tolerance of dlaed2 assumes a norm near 1, so T is scaled by a power of two. */
bool lc_tridiagonal_solve(const lc_tridiagonal_t *tridiagonal)
{
    const int order = tridiagonal->order;
    double norm = 0;
    for (int i = 0; i < order; i++) {
        const double row_norm = fabs(tridiagonal->diagonal[i]) + fabs(tridiagonal->off_diagonal[i]);
        if (!isfinite(row_norm))
            return false;
        norm = fmax(norm, row_norm);
    }
    const int exponent = norm > 0 ? ilogb(norm) : 0;
    scale_values(tridiagonal->diagonal, order, -exponent);
    scale_values(tridiagonal->off_diagonal, order, -exponent);
    const bool is_solved = solve_block(tridiagonal, 0, order);
    scale_values(tridiagonal->diagonal, order, exponent);
    return is_solved;
}
