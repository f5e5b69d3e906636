/* Linear ridge by the normal equations, which dense rows yield in one pass.
 *
 * Let D hold the square roots of the diagonal of X' S S X + alpha. Forming and solving the
 * equations changes element (i, j) of A by at most a known fraction of D_i D_j (Higham, Accuracy
 * and Stability of Numerical Algorithms, chapter 10). That usually certifies the solution without
 * reading the rows again. Otherwise further passes measure it and refine it. */
#include "linalg/cholesky.h"
#include "linalg/gradient_pass.h"
#include "linalg/moments.h"
#include "linalg/scatter.h"
#include "linalg/vector.h"
#include "train/ridge/primal.h"

static constexpr int MAX_REFINEMENTS = 3;
static constexpr int INVERSE_BLOCK_COLUMNS = 64;

/* An objective that is derived from the equations may err by this fraction of the tolerance. */
static constexpr double OBJECTIVE_ERROR_FRACTION = 0.1;

typedef struct lc_normal_equations {
    double *gram;            /* the lower triangle of [X 1]' S S [X 1] */
    double *right_hand_side; /* X' S P S y, for all targets */
    double *means;
    double *norms;
    double relative_error; /* of an element of A, after the factorisation */
} normal_equations_t;

/* `products` receives [X 1]' S P S y. */
static lc_status_t accumulate_rows(const lc_ridge_t *ridge, double *gram, double *products,
                                   lc_error_t **error)
{
    const lc_view_t *view = &ridge->cache->design.view;
    lc_ridge_t all = *ridge->all_targets;
    if (view->form != LC_FORM_SPARSE) {
        const lc_scatter_targets_t targets = {all.y, all.target_count, products};
        return lc_scatter_with_targets(view, ridge->weights, targets, ridge->context, gram, error);
    }
    lc_gradient_pass_t pass;
    LC_TRY(lc_scatter_all(view, ridge->weights, false, ridge->context, gram, error));
    LC_TRY(
        lc_gradient_pass_init(&pass, view, all.target_count, ridge->context, ridge->arena, error));
    lc_run_gradient_pass(&pass, nullptr, lc_ridge_weigh_targets, &all, products);
    return LC_OK;
}

static lc_status_t summarize_columns(const lc_ridge_t *ridge, const normal_equations_t *equations,
                                     lc_error_t **error)
{
    const int64_t column_count = ridge->cache->design.view.columns;
    const int64_t target_count = ridge->all_targets->target_count;
    const double *column_sums = equations->gram + column_count * (column_count + 1);
    const double *target_sums = equations->right_hand_side + column_count * target_count;
    for (int64_t j = 0; j < column_count; j++) {
        const double square = equations->gram[j * (column_count + 2)];
        LC_TRY(lc_check_mean_square(j, square / ridge->total_weight, error));
        equations->norms[j] = sqrt(square);
        equations->means[j] = ridge->has_intercept ? column_sums[j] / ridge->total_weight : 0;
        lc_axpy(ridge->context, target_count, equations->right_hand_side + j * target_count,
                -equations->means[j], target_sums);
    }
    return LC_OK;
}

static lc_status_t build_equations(const lc_ridge_t *ridge, lc_error_t **error)
{
    lc_ridge_cache_t *cache = ridge->cache;
    const lc_view_t *view = &cache->design.view;
    const int64_t order = view->columns + 1;
    const int64_t size = order * ridge->all_targets->target_count;
    const double bytes = lc_get_matrix_bytes(order) + (double)size * sizeof(double);
    lc_context_t probe = *ridge->context;
    LC_TRY(lc_reserve_memory(&probe, bytes + lc_get_matrix_bytes(order) + lc_scatter_bytes(view),
                             "the normal equations", error));
    LC_TRY(lc_ridge_reserve_cache(ridge, bytes, "the normal equations", error));
    /* Centring triples the error of the sums. The factorisation and the two solves add 3 x order
     * roundings. */
    const normal_equations_t equations = {.gram = LC_NEW(cache->arena, double, order *order),
                                          .right_hand_side = LC_NEW(cache->arena, double, size),
                                          .means = LC_NEW(cache->arena, double, order),
                                          .norms = LC_NEW(cache->arena, double, order),
                                          .relative_error = 3 * (lc_get_scatter_error(view, false) +
                                                                 (double)order * DBL_EPSILON / 2)};
    LC_TRY(lc_arena_check(cache->arena, error));
    LC_TRY(accumulate_rows(ridge, equations.gram, equations.right_hand_side, error));
    LC_TRY(lc_check_cancellation(ridge->context, error));
    LC_TRY(summarize_columns(ridge, &equations, error));
    cache->normal_equations = LC_CLONE(cache->arena, normal_equations_t, &equations, 1);
    return lc_arena_check(cache->arena, error);
}

/* Eliminating the intercept from the Gram matrix of (x, 1) centres it. */
static lc_status_t fill_matrix(void *self, bool, double *matrix, lc_error_t **error)
{
    const lc_ridge_t *ridge = self;
    const normal_equations_t *equations = ridge->cache->normal_equations;
    const int64_t order = ridge->cache->design.view.columns;
    for (int64_t i = 0; i < order; i++)
        lc_combine(ridge->context, i + 1, matrix + i * order, 1, equations->gram + i * (order + 1),
                   -ridge->total_weight * equations->means[i], equations->means);
    return lc_check_cancellation(ridge->context, error);
}

static void read_centred_rows(void *self, int64_t first, int64_t count, double *out)
{
    const lc_ridge_t *ridge = self;
    const lc_view_t *view = &ridge->cache->design.view;
    for (int64_t i = first; i < first + count; i++, out += view->columns) {
        lc_view_read_row(view, i, ridge->roots[i], out, LC_F64);
        lc_axpy(ridge->context, view->columns, out, -ridge->roots[i],
                ridge->cache->normal_equations->means);
    }
}

/* Sets the result from the equations alone. False if that does not prove convergence. */
static bool certify_by_backward_error(lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix,
                                      const double *right_hand_side, const double *w)
{
    const double relative_error = ridge->cache->normal_equations->relative_error;
    const double order = (double)matrix->order;
    lc_solver_result_t result = {
        .iterations = 1, .has_gap_bound = true, .algorithms = ridge->result.algorithms};
    double *explained = ridge->scratch;
    lc_column_dots(matrix->order, ridge->target_count, w, right_hand_side, explained);
    for (int32_t k = 0; k < ridge->target_count; k++) {
        /* alpha |w|^2 is at most |P S y|^2, which bounds the part of D that alpha adds. */
        const double scale =
            lc_ridge_get_residual_scale(ridge, matrix, w, k) + sqrt(order * ridge->squares[k]);
        const double objective = ridge->squares[k] - explained[k];
        const double objective_error = relative_error * scale * scale;
        const double bound =
            2 * relative_error * objective_error * (matrix->sensitivity + order + 1);
        if (!(bound <= ridge->tolerance * objective &&
              objective_error <= OBJECTIVE_ERROR_FRACTION * ridge->tolerance * objective))
            return false;
        result.objective += objective;
        result.gap_bound += bound;
    }
    ridge->result = result;
    return true;
}

/* trace(D M^-1 D), whose reciprocal is a lower bound on the eigenvalues of D^-1 M D^-1. It is
 * infinite after an interruption. */
static double compute_inverse_trace(const lc_ridge_t *ridge, const lc_ridge_matrix_t *matrix,
                                    double *block)
{
    const int64_t order = matrix->order;
    double trace = 0;
    for (int64_t first = 0; first < order; first += INVERSE_BLOCK_COLUMNS) {
        if (lc_is_interrupted(ridge->context))
            return INFINITY;
        const int64_t count = lc_min(INVERSE_BLOCK_COLUMNS, order - first);
        LC_ZERO(block, order * count);
        for (int64_t j = 0; j < count; j++)
            block[(first + j) * count + j] = hypot(matrix->norms[first + j], sqrt(ridge->alpha));
        lc_root_solve(matrix->factor, order, false, block, count);
        trace += lc_dot(ridge->context, order * count, block, block);
    }
    return trace;
}

/* Tightens the bounds that follow from alpha alone, if the factor proves that A is at least M / 2.
 */
static lc_status_t bound_by_factor(const lc_ridge_t *ridge, lc_ridge_matrix_t *matrix,
                                   lc_error_t **error)
{
    double *block = LC_NEW(ridge->arena, double, matrix->order *INVERSE_BLOCK_COLUMNS);
    LC_TRY(lc_arena_check(ridge->arena, error));
    const double sensitivity =
        2 * (double)matrix->order * compute_inverse_trace(ridge, matrix, block);
    if (sensitivity * ridge->cache->normal_equations->relative_error <= 1) {
        matrix->sensitivity = fmin(matrix->sensitivity, sensitivity);
        matrix->max_ratio = 2;
    }
    return LC_OK;
}

/* Iterative refinement, for as long as it lowers the gap bound. */
static lc_status_t certify_and_refine(lc_ridge_t *ridge, lc_ridge_matrix_t *matrix, double *w,
                                      double *step, lc_error_t **error)
{
    LC_TRY(lc_ridge_certify(ridge, matrix, w, step, error));
    if (ridge->result.stop == LC_STOP_CONVERGED || !matrix->factor)
        return LC_OK;
    LC_TRY(bound_by_factor(ridge, matrix, error));
    double previous_bound = INFINITY;
    for (int i = 0; i < MAX_REFINEMENTS && ridge->result.stop != LC_STOP_CONVERGED &&
                    ridge->result.gap_bound < previous_bound;
         i++) {
        previous_bound = ridge->result.gap_bound;
        lc_axpy(ridge->context, matrix->order * ridge->target_count, w, -1, step);
        lc_ridge_set_intercepts(ridge, matrix, w);
        LC_TRY(lc_ridge_certify(ridge, matrix, w, step, error));
    }
    return LC_OK;
}

lc_status_t lc_ridge_solve_normal_equations(lc_ridge_t *ridge, double *w, lc_error_t **error)
{
    if (!ridge->cache->normal_equations)
        LC_TRY(build_equations(ridge, error));
    const normal_equations_t *equations = ridge->cache->normal_equations;
    const int64_t order = ridge->cache->design.view.columns;
    const int64_t size = (order + 1) * ridge->target_count;
    LC_TRY(lc_reserve_memory(ridge->context, 2.0 * (double)size * sizeof(double),
                             "this many targets", error));
    double *right_hand_side = LC_NEW(ridge->arena, double, size);
    double *solution = LC_NEW(ridge->arena, double, size);
    LC_TRY(lc_arena_check(ridge->arena, error));
    lc_ridge_copy_columns(ridge, order, equations->right_hand_side, right_hand_side);
    lc_direct_system_t system = {order, right_hand_side, ridge, fill_matrix,
                                 .read_rows = read_centred_rows};
    LC_TRY(lc_ridge_solve_direct(ridge, &system, solution, error));
    if (ridge->result.iterations == 0)
        return LC_OK;

    const double trace = lc_dot(ridge->context, order, equations->norms, equations->norms);
    lc_ridge_matrix_t matrix = {.means = equations->means,
                                .norms = equations->norms,
                                .sensitivity = trace / ridge->alpha,
                                .factor = system.factor,
                                .order = order,
                                .max_ratio = INFINITY};
    LC_COPY(w, solution, size);
    lc_ridge_set_intercepts(ridge, &matrix, w);
    if (ridge->alpha == 0 || ridge->result.stop == LC_STOP_TIME_LIMIT ||
        (matrix.factor && certify_by_backward_error(ridge, &matrix, right_hand_side, w)))
        return LC_OK;
    return certify_and_refine(ridge, &matrix, w, solution, error);
}
