/* Solves a ridge system whose matrix is stored. */
#include "linalg/cholesky.h"
#include "linalg/eigen.h"
#include "linalg/indefinite.h"
#include "linalg/product.h"
#include "linalg/vector.h"
#include "train/ridge/system.h"

/* Writes the matrix with alpha, and keeps its diagonal. */
static lc_status_t fill_penalised(const lc_ridge_t *ridge, const lc_direct_system_t *system,
                                  double *matrix, double *diagonal, lc_error_t **error)
{
    LC_TRY(system->fill(system->self, true, matrix, error));
    for (int64_t i = 0; i < system->order; i++)
        diagonal[i] = matrix[i * system->order + i] += ridge->alpha;
    return LC_OK;
}

/* By Cholesky's factor; or where a kernel is indefinite, by a pivoted one. It is not `solved` if
 * the system is singular, or time ran out. */
static lc_status_t solve_by_factors(const lc_ridge_t *ridge, lc_direct_system_t *system,
                                    double *matrix, double *x, bool *solved, lc_error_t **error)
{
    const int64_t order = system->order;
    double *diagonal = LC_NEW(ridge->arena, double, order);
    LC_TRY(lc_arena_check(ridge->arena, error));
    LC_TRY(fill_penalised(ridge, system, matrix, diagonal, error));
    const bool definite = *solved = lc_cholesky_factor(ridge->context, matrix, order);
    for (int64_t i = 0; *solved && i < order; i++)
        *solved =
            matrix[i * order + i] * matrix[i * order + i] > lc_rounding_share(order) * diagonal[i];
    if (*solved) {
        system->factor = matrix;
        LC_COPY(x, system->right_hand_side, order * ridge->target_count);
        lc_cholesky_solve_many(matrix, order, x, ridge->target_count);
    } else if (!definite && !system->read_rows && !lc_is_interrupted(ridge->context)) {
        LC_TRY(fill_penalised(ridge, system, matrix, diagonal, error));
        *solved = lc_indefinite_solve(ridge->context, matrix, order, system->right_hand_side, x,
                                      ridge->target_count, ridge->arena);
    }
    return lc_arena_check(ridge->arena, error);
}

/* The solution of least norm leaves out the directions whose eigenvalue is lost in rounding. The
 * result is that of the dual system, where a positive alpha would have let them be fitted. */
static lc_solver_result_t solve_by_components(const lc_ridge_t *ridge,
                                              const lc_spectrum_t *spectrum, double *x)
{
    lc_solver_result_t result = {.iterations = 1, .algorithms = LC_RIDGE_USED_EIGEN};
    for (int64_t j = 0; j < spectrum->vectors.rows; j++) {
        const double shifted = spectrum->values[j] + ridge->alpha;
        const bool lost = fabs(shifted) <= spectrum->errors[j];
        double *c = spectrum->components + j * ridge->target_count;
        const double square = lc_dot(ridge->context, ridge->target_count, c, c);
        result.objective += lost ? square : square * ridge->alpha / shifted;
        result.gap += lost && ridge->alpha > 0 ? square : 0;
        lc_set_scaled(ridge->context, ridge->target_count, c, lost ? 0 : 1 / shifted, c);
    }
    lc_tile_multiply(&spectrum->vectors, spectrum->components, ridge->target_count, x);
    result.stop = result.gap > ridge->tolerance * fabs(result.objective) ? LC_STOP_STALLED
                                                                         : LC_STOP_CONVERGED;
    return result;
}

/* Sets the range of alpha that is worth trying, and returns the diagonal's geometric mean. */
static double summarize_diagonal(const double *matrix, int64_t order, lc_spectrum_t *spectrum)
{
    double exponents = 0, count = 0;
    spectrum->min_diagonal = INFINITY;
    for (int64_t i = 0; i < order; i++) {
        const double value = matrix[i * order + i];
        if (value < DBL_MIN)
            continue;
        spectrum->min_diagonal = fmin(spectrum->min_diagonal, value);
        spectrum->trace += value;
        exponents += logb(value);
        count++;
    }
    if (count == 0)
        spectrum->min_diagonal = spectrum->trace = 1;
    return exp2(exponents / fmax(count, 1));
}

/* Leaves `solved` false if the eigendecomposition is interrupted. */
static lc_status_t solve_by_eigenvalues(lc_ridge_t *ridge, const lc_direct_system_t *system,
                                        double *matrix, double *x, bool *solved, lc_error_t **error)
{
    const int64_t order = system->order;
    lc_spectrum_t spectrum = {lc_dense_matrix(order, order, matrix, LC_F64),
                              .values = LC_NEW(ridge->arena, double, order),
                              .errors = LC_NEW(ridge->arena, double, order),
                              .components =
                                  LC_NEW(ridge->arena, double, order * ridge->target_count)};
    LC_TRY(lc_arena_check(ridge->arena, error));
    LC_TRY(system->fill(system->self, false, matrix, error));
    const double typical = summarize_diagonal(matrix, order, &spectrum);
    const double shift = isnan(ridge->alpha) ? typical : fmax(ridge->alpha, spectrum.min_diagonal);
    lc_eigen_problem_t problem = {order, matrix, spectrum.values, .errors = spectrum.errors};
    LC_TRY(system->read_rows ? lc_eigen_solve_graded(ridge->context, &problem, shift, error)
                             : lc_eigen_solve(ridge->context, &problem, error));
    *solved = problem.is_complete;
    if (!*solved)
        return LC_OK;
    lc_tile_accumulate(&spectrum.vectors, system->right_hand_side, ridge->target_count,
                       spectrum.components);
    if (isnan(ridge->alpha))
        LC_TRY(lc_ridge_choose_alpha(ridge, system, &spectrum, error));
    const bool is_alpha_approximate = ridge->result.stop == LC_STOP_TIME_LIMIT;
    ridge->result = solve_by_components(ridge, &spectrum, x);
    if (is_alpha_approximate)
        ridge->result.stop = LC_STOP_TIME_LIMIT;
    return LC_OK;
}

static lc_status_t reserve_eigenvalues(const lc_ridge_t *ridge, const lc_direct_system_t *system,
                                       double more, lc_error_t **error)
{
    const char *purpose = isnan(ridge->alpha) ? "choosing alpha by leave-one-out"
                                              : "solving a system that may be singular";
    if (system->order > LC_MAX_EIGEN_ORDER)
        return LC_FAIL(error, LC_ERROR_MEMORY, "%s takes an order of at most %d, not %" PRId64,
                       purpose, LC_MAX_EIGEN_ORDER, system->order);
    lc_context_t probe = *ridge->context;
    return lc_reserve_memory(&probe, more + lc_eigen_bytes(system->order, system->read_rows),
                             purpose, error);
}

lc_status_t lc_ridge_solve_direct(lc_ridge_t *ridge, lc_direct_system_t *system, double *x,
                                  lc_error_t **error)
{
    const int64_t order = system->order, size = order * ridge->target_count;
    if (!(ridge->alpha > 0))
        LC_TRY(reserve_eigenvalues(ridge, system, lc_get_matrix_bytes(order), error));
    LC_TRY(lc_reserve_memory(ridge->context, lc_get_matrix_bytes(order), "the Cholesky factor",
                             error));
    double *matrix = LC_NEW(ridge->arena, double, order *order);
    LC_TRY(lc_arena_check(ridge->arena, error));
    ridge->result = (lc_solver_result_t){.iterations = 1, .algorithms = LC_RIDGE_USED_CHOLESKY};

    bool solved = false;
    if (!isnan(ridge->alpha))
        LC_TRY(solve_by_factors(ridge, system, matrix, x, &solved, error));
    if (solved) {
        ridge->result.objective =
            ridge->alpha * lc_dot(ridge->context, size, x, system->right_hand_side);
    } else if (!lc_is_interrupted(ridge->context)) {
        LC_TRY(reserve_eigenvalues(ridge, system, 0, error));
        LC_TRY(solve_by_eigenvalues(ridge, system, matrix, x, &solved, error));
    }
    if (!solved) {
        LC_ZERO(x, size);
        ridge->result = lc_ridge_make_timeout_result(ridge);
    } else if (system->read_rows) {
        const double explained = lc_dot(ridge->context, size, x, system->right_hand_side);
        ridge->result.objective = fmax(0, lc_sum(ridge->target_count, ridge->squares) - explained);
        ridge->result.gap = 0;
        if (ridge->result.stop == LC_STOP_STALLED)
            ridge->result.stop = LC_STOP_CONVERGED;
    }
    return lc_check_cancellation(ridge->context, error);
}
