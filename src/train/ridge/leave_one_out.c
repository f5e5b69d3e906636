/* Exact leave-one-out errors for a whole range of alpha, from one eigendecomposition (Rifkin and
 * Lippert 2007). The fit is H y for a hat matrix H = u u' + Z diag(f) Z', and without row i its
 * residual would be (y - H y)_i / (1 - H_ii).
 *
 * In the dual, Z = V and f = lambda / (lambda + alpha). In the primal, Z = P S X V and
 * f = 1 / (lambda + alpha). */
#include "linalg/product.h"
#include "linalg/vector.h"
#include "train/ridge/system.h"

/* The candidates are the powers 10^(k / 4), from this many decades above the trace down to this
 * many below the smallest value on the diagonal, but not into the dual's rounding error. */
static constexpr int STEPS_PER_DECADE = 4;
static constexpr int DECADES_ABOVE = 3;
static constexpr int DECADES_BELOW = 6;
static constexpr int MAX_CANDIDATES = 40 * STEPS_PER_DECADE;
#define MIN_ALPHA_OVER_ERROR 10.0

enum { TILE_ROWS = 64 };

typedef struct search {
    const lc_ridge_t *ridge;
    const lc_direct_system_t *system;
    const lc_matrix_t *vectors;
    double *factors, *solutions; /* order x candidates, and order x candidates x targets */
    double *rows, *z, *leverages, *fits;
    int64_t candidates;
    double errors[MAX_CANDIDATES];
} search_t;

static void add_errors(search_t *search, int64_t first, int64_t count)
{
    const lc_ridge_t *ridge = search->ridge;
    const int64_t order = search->system->order, targets = ridge->target_count,
                  candidates = search->candidates;
    if (search->system->read_rows) {
        search->system->read_rows(search->system->self, first, count, search->rows);
        const lc_matrix_t rows = lc_dense_matrix(count, order, search->rows, LC_F64);
        lc_tile_multiply(&rows, search->vectors->values, order, search->z);
    } else {
        LC_COPY(search->z, lc_dense_row(search->vectors, first), count * order);
    }
    const lc_matrix_t z = lc_dense_matrix(count, order, search->z, LC_F64);
    lc_tile_multiply(&z, search->solutions, candidates * targets, search->fits);
    for (int64_t i = 0; i < count * order; i++)
        search->z[i] *= search->z[i];
    lc_tile_multiply(&z, search->factors, candidates, search->leverages);

    for (int64_t i = 0; i < count; i++)
        for (int c = 0; c < candidates; c++) {
            const double own =
                ridge->has_intercept ? ridge->weights[first + i] / ridge->total_weight : 0;
            const double rest = 1 - own - search->leverages[i * candidates + c];
            for (int64_t k = 0; k < targets; k++) {
                const double residual = (ridge->y[(first + i) * targets + k] -
                                         search->fits[(i * candidates + c) * targets + k]) /
                                        rest;
                search->errors[c] += residual * residual;
            }
        }
}

/* After an interruption the errors cover only the leading rows, and `result` has the stop reason.
 */
static void add_all_errors(search_t *search, lc_solver_result_t *result)
{
    const lc_ridge_t *ridge = search->ridge;
    for (int64_t first = 0; first < ridge->row_count; first += TILE_ROWS) {
        if (first > 0 && lc_is_interrupted(ridge->context)) {
            result->stop = LC_STOP_TIME_LIMIT;
            return;
        }
        add_errors(search, first, lc_min(TILE_ROWS, ridge->row_count - first));
    }
}

lc_status_t lc_ridge_choose_alpha(lc_ridge_t *ridge, const lc_direct_system_t *system,
                                  const lc_spectrum_t *spectrum, lc_error_t **error)
{
    const int64_t order = system->order, targets = ridge->target_count;
    const double *values = spectrum->values, *components = spectrum->components;
    const double lowest = fmax(spectrum->min_diagonal * pow(10, -DECADES_BELOW),
                               system->read_rows ? 0 : MIN_ALPHA_OVER_ERROR * spectrum->errors[0]);
    const double top = ceil(STEPS_PER_DECADE * (log10(spectrum->trace) + DECADES_ABOVE));
    const int64_t candidates =
        (int64_t)fmax(1, fmin(MAX_CANDIDATES, top - STEPS_PER_DECADE * log10(lowest)));
    LC_TRY(lc_reserve_memory(
        ridge->context,
        (double)((order + TILE_ROWS) * (candidates * (targets + 1) + 2L * TILE_ROWS)) *
            sizeof(double),
        "choosing alpha by leave-one-out", error));
    search_t search = {ridge,
                       system,
                       &spectrum->vectors,
                       .candidates = candidates,
                       .factors = LC_NEW(ridge->arena, double, order *candidates),
                       .solutions = LC_NEW(ridge->arena, double, order * candidates * targets),
                       .rows = LC_NEW(ridge->arena, double, TILE_ROWS *order),
                       .z = LC_NEW(ridge->arena, double, TILE_ROWS *order),
                       .leverages = LC_NEW(ridge->arena, double, TILE_ROWS *candidates),
                       .fits = LC_NEW(ridge->arena, double, TILE_ROWS * candidates * targets)};
    LC_TRY(lc_arena_check(ridge->arena, error));

    double alphas[MAX_CANDIDATES] = {0};
    for (int c = 0; c < candidates; c++) {
        alphas[c] = pow(10, (top - c) / STEPS_PER_DECADE);
        for (int64_t j = 0; j < order; j++) {
            const double factor = search.factors[j * candidates + c] =
                (system->read_rows ? 1 : values[j]) / (values[j] + alphas[c]);
            for (int64_t k = 0; k < targets; k++)
                search.solutions[(j * candidates + c) * targets + k] =
                    factor * components[j * targets + k];
        }
    }
    add_all_errors(&search, &ridge->result);
    int best = 0;
    for (int c = 1; c < candidates; c++)
        best = search.errors[c] < search.errors[best] ? c : best;
    ridge->alpha = alphas[best];
    return LC_OK;
}
