#include "train/landmarks/basis.h"

#include "kernel/crew.h"
#include "linalg/cholesky.h"
#include "linalg/eigen.h"
#include "runtime/communicator.h"
#include "runtime/random.h"

#include <stdlib.h>

/* The diagonal is raised by a share that covers rounding. It grows by this factor until the matrix
 * is definite; past the most, which allows for values that were once floats, the kernel is not. */
#define JITTER_GROWTH 100.0
#define MOST_JITTER 1e-3

/* The squared pivot of a duplicate is twice the jitter. One within this many times is spanned. */
#define SPANNED 4.0

typedef struct setup {
    lc_basis_t *basis;
    lc_crew_t crew;
    double *diagonal, jitter;
} setup_t;

/* A landmark at the origin of the kernel's space gets a pivot that marks it as spanned. */
static lc_status_t fill(setup_t *setup, lc_error_t **error)
{
    const lc_basis_t *basis = setup->basis;
    const lc_pick_t all = lc_basis_pick(basis);
    /* Tiles of another shape round otherwise, so all ranks take the first one's values. */
    if (lc_get_rank(setup->crew.context) == 0)
        lc_crew_run(
            &setup->crew,
            &(lc_block_job_t){all, all, .store = {basis->root, all.count, nullptr}, .lower = true});
    else
        LC_ZERO(basis->root, all.count * all.count);
    lc_allreduce_sum_lower(setup->crew.context, basis->root, all.count);
    LC_TRY(lc_crew_check(&setup->crew, error));
    for (int64_t i = 0; i < all.count; i++) {
        double *line = basis->root + i * all.count;
        if (!lc_simd()->all_finite(line, LC_F64, i + 1))
            return LC_FAIL(error, LC_ERROR_RANGE, "the kernel gave values that are not finite");
        setup->diagonal[i] = fabs(line[i]) < DBL_MIN ? 1 : line[i];
        line[i] += setup->jitter * setup->diagonal[i];
    }
    return LC_OK;
}

static lc_status_t factor(setup_t *setup, lc_error_t **error)
{
    lc_basis_t *basis = setup->basis;
    const lc_context_t *context = setup->crew.context;
    while (setup->jitter < MOST_JITTER) {
        LC_TRY(fill(setup, error));
        if (lc_cholesky_factor(context, basis->root, basis->rank))
            return LC_OK;
        if (lc_is_deadline_exceeded(context) || lc_is_cancelled(context)) {
            basis->root = nullptr;
            return lc_check_cancellation(context, error);
        }
        setup->jitter *= JITTER_GROWTH;
    }
    return LC_FAIL(error, LC_ERROR_DATA,
                   "landmarks need a positive semidefinite kernel, and on these rows it is not");
}

/* Returns whether it dropped any. One always stays. */
static bool drop_spanned(const setup_t *setup)
{
    lc_basis_t *basis = setup->basis;
    const int64_t before = basis->rank;
    int64_t kept = 0;
    for (int64_t i = 0; i < before; i++) {
        const double pivot = basis->root[i * before + i];
        if (pivot * pivot > SPANNED * setup->jitter * setup->diagonal[i])
            basis->members[kept++] = basis->members[i];
    }
    basis->rank = lc_max(kept, 1);
    return basis->rank < before;
}

static lc_status_t build(lc_basis_t *basis, const lc_gram_t *gram, lc_context_t context,
                         lc_arena_t *scratch, lc_error_t **error)
{
    setup_t setup = {.basis = basis,
                     .diagonal = LC_NEW(scratch, double, basis->rank),
                     .jitter = lc_rounding_share(basis->rank)};
    LC_TRY(lc_crew_init(&setup.crew, gram, basis->rank, &context, scratch, error));
    LC_TRY(factor(&setup, error));
    return basis->root && drop_spanned(&setup) ? factor(&setup, error) : LC_OK;
}

lc_status_t lc_basis_init(lc_basis_t *basis, const lc_gram_t *gram, lc_pick_t drawn,
                          const lc_problem_t *problem, lc_context_t *context, lc_arena_t *arena,
                          lc_error_t **error)
{
    *basis = (lc_basis_t){.members = LC_NEW(arena, int64_t, drawn.count)};
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t j = 0; j < drawn.count; j++) {
        const int64_t row = lc_pick_at(drawn, j);
        if (!problem->members || bsearch(&row, problem->members, (size_t)problem->sample.view.rows,
                                         sizeof row, lc_compare_integers))
            basis->members[basis->rank++] = row;
    }
    /* The solver needs as much again, and more; a refusal should not wait for the factor. */
    const double bytes = (double)basis->rank * (double)basis->rank * sizeof(double);
    lc_context_t probe = *context;
    LC_TRY(lc_reserve_memory(&probe, 3 * bytes, "this many landmarks", error));
    context->available_bytes -= bytes;
    if (lc_is_deadline_exceeded(context))
        return LC_OK;
    basis->root = LC_NEW(arena, double, basis->rank * basis->rank);
    LC_TRY(lc_arena_check(arena, error));
    lc_arena_t scratch = {0};
    const lc_status_t status = build(basis, gram, *context, &scratch, error);
    lc_arena_release(&scratch);
    return status;
}

void lc_basis_probe(const lc_basis_t *basis, double *out)
{
    lc_random_t random = {0};
    for (int64_t j = 0; j < basis->rank; j++)
        out[j] = lc_random_bits(&random) % 2 ? 1 : -1;
    lc_root_solve(basis->root, basis->rank, false, out, 1);
}
