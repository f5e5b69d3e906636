/* Ridge in the coefficients, with the Gram matrix stored. */
#include "kernel/crew.h"
#include "linalg/eigen.h"
#include "linalg/vector.h"
#include "train/ridge/system.h"

typedef struct dual {
    const lc_ridge_t *ridge;
    lc_crew_t crew;
    double *image; /* S K S u */
} dual_t;

/* With p = A u, P A P = A - u p' - p u' + (u' p) u u'. */
static void centre_matrix(const dual_t *dual, bool definite, double *matrix)
{
    const lc_ridge_t *ridge = dual->ridge;
    const int64_t rows = ridge->row_count;
    const double *roots = ridge->roots, norm = sqrt(ridge->total_weight);
    double *p = dual->image, trace = 0;
    LC_ZERO(p, rows);
    for (int64_t i = 0; i < rows; i++) {
        const double *line = matrix + i * rows;
        p[i] += lc_dot(ridge->context, i + 1, line, roots) / norm;
        lc_axpy(ridge->context, i, p, roots[i] / norm, line);
        trace += line[i];
    }
    const double corner =
        lc_dot(ridge->context, rows, roots, p) / norm + (definite ? fabs(trace) / (double)rows : 0);
    for (int64_t i = 0; i < rows; i++) {
        const double u = roots[i] / norm, along_roots = (corner * u - p[i]) / norm;
        for (int64_t j = 0; j <= i; j++)
            matrix[i * rows + j] += along_roots * roots[j] - u * p[j];
    }
}

/* Writes the lower triangle of S K S. */
static lc_status_t compute_kernel_matrix(dual_t *dual, double *matrix, lc_error_t **error)
{
    const lc_ridge_t *ridge = dual->ridge;
    const lc_pick_t all = {nullptr, 0, ridge->row_count};
    lc_crew_run(&dual->crew,
                &(lc_block_job_t){all, all, .store = {matrix, all.count, nullptr}, .lower = true});
    LC_TRY(lc_crew_check(&dual->crew, error));
    for (int64_t i = 0; i < all.count; i++) {
        double *row = matrix + i * all.count;
        for (int64_t j = 0; j <= i; j++)
            row[j] *= ridge->roots[i] * ridge->roots[j];
        if (!lc_simd()->all_finite(row, LC_F64, i + 1))
            return LC_FAIL(error, LC_ERROR_RANGE, "the kernel gave values that are not finite");
    }
    return LC_OK;
}

/* Caches the matrix if further values of alpha follow, and an eigendecomposition would still fit.
 */
static lc_status_t cache_kernel_matrix(dual_t *dual, lc_error_t **error)
{
    const lc_ridge_t *ridge = dual->ridge;
    lc_ridge_cache_t *cache = ridge->cache;
    const int64_t order = ridge->row_count;
    const double bytes = lc_get_matrix_bytes(order);
    if (!cache->is_reused || cache->kernel_matrix ||
        2 * bytes + lc_eigen_bytes(order, false) > ridge->context->available_bytes)
        return LC_OK;
    LC_TRY(lc_ridge_reserve_cache(ridge, bytes, "the kernel matrix", error));
    double *matrix = LC_NEW(cache->arena, double, order *order);
    LC_TRY(lc_arena_check(cache->arena, error));
    LC_TRY(compute_kernel_matrix(dual, matrix, error));
    LC_TRY(lc_check_cancellation(ridge->context, error));
    cache->kernel_matrix = matrix;
    return LC_OK;
}

static lc_status_t fill_matrix(void *self, bool definite, double *matrix, lc_error_t **error)
{
    dual_t *dual = self;
    const lc_ridge_t *ridge = dual->ridge;
    const int64_t order = ridge->row_count;
    const double *cached = ridge->cache->kernel_matrix;
    for (int64_t i = 0; cached && i < order; i++)
        LC_COPY(matrix + i * order, cached + i * order, i + 1);
    if (!cached)
        LC_TRY(compute_kernel_matrix(dual, matrix, error));
    if (ridge->has_intercept)
        centre_matrix(dual, definite, matrix);
    return LC_OK;
}

static bool is_positive_semidefinite(const lc_kernel_t *kernel)
{
    return lc_kernel_is_of_distances(kernel) ||
           (kernel->type == LC_KERNEL_POLY && kernel->coef0 >= 0);
}

/* The duality gap is the squared residual of the system. The Cholesky solution z is exact for a
 * matrix whose elements have a known error, from the kernel, the centring and the factorisation.
 * Sets the gap bound if that proves convergence. */
static void bound_duality_gap(lc_ridge_t *ridge, const lc_gram_t *gram, const double *z)
{
    const double order = (double)ridge->row_count;
    const double kernel_error = gram->narrow_error * (DBL_EPSILON / FLT_EPSILON) *
                                (lc_view_row_length(&gram->view) + 4) * ridge->max_weight;
    const double max_element = 2 * gram->largest * ridge->max_weight + ridge->alpha;
    const double matrix_error = order * (kernel_error + 4 * order * DBL_EPSILON * max_element);
    const double bound = matrix_error * matrix_error *
                         lc_dot(ridge->context, ridge->row_count * ridge->target_count, z, z);
    if (bound <= lc_ridge_get_max_gap_bound(ridge) * ridge->result.objective) {
        ridge->result.has_gap_bound = true;
        ridge->result.gap_bound = bound;
    }
}

lc_status_t lc_ridge_solve_dual(lc_ridge_t *ridge, const lc_gram_t *gram, double *a,
                                double *intercepts, lc_error_t **error)
{
    dual_t dual = {.ridge = ridge, .image = LC_NEW(ridge->arena, double, ridge->row_count)};
    LC_TRY(lc_crew_init(&dual.crew, gram, ridge->row_count, ridge->context, ridge->arena, error));
    LC_TRY(cache_kernel_matrix(&dual, error));
    lc_direct_system_t system = {ridge->row_count, ridge->y, &dual, .fill = fill_matrix};
    LC_TRY(lc_ridge_solve_direct(ridge, &system, a, error));
    if (system.factor && ridge->alpha > 0 && is_positive_semidefinite(&gram->kernel))
        bound_duality_gap(ridge, gram, a);

    /* The intercept is the weighted mean of y - K a. */
    lc_ridge_project(ridge, a);
    lc_simd()->row_product(dual.image, nullptr, ridge->row_count, a, ridge->target_count,
                           intercepts);
    lc_combine(ridge->context, ridge->target_count, intercepts, 1, ridge->means,
               -1 / sqrt(ridge->total_weight), intercepts);
    lc_ridge_apply_weights(ridge, a, a);
    return LC_OK;
}
