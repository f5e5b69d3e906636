#include "train/ridge/nystrom.h"

#include "kernel/whiten.h"
#include "linalg/cholesky.h"
#include "linalg/scatter.h"
#include "linalg/vector.h"
#include "runtime/random.h"

/* Added to the landmarks' diagonal, and the least shift, in units of eps times a trace. */
#define JITTER 4.0
#define MIN_SHIFT 10.0

enum { BAND_ROWS = 512, RANK_STEP = 16 };

/* Square matrices of the rank's order that are alive at once. */
#define SQUARE_MATRICES 4.0

typedef struct setup {
    lc_nystrom_t *nystrom;
    lc_crew_t *crew;
    lc_pick_t landmarks;
    void *values; /* of L */
} setup_t;

int64_t lc_nystrom_choose_rank(const lc_gram_t *gram, double flops, double bytes)
{
    const double rows = (double)gram->view.rows,
                 size = (double)lc_type_size(gram->kernel.precision);
    const double value_cost = lc_kernel_cost(&gram->kernel, &gram->view);
    int64_t rank = 0;
    for (int64_t next = RANK_STEP; next <= gram->view.rows / 2; rank = next, next += RANK_STEP) {
        const double r = (double)next;
        if (rows * r * (value_cost + r * size / 2) + 2 * lc_get_cholesky_cost(next) > flops ||
            rows * r * size + SQUARE_MATRICES * lc_get_matrix_bytes(next + BAND_ROWS) > bytes)
            break;
    }
    return rank;
}

/* L = S K(rows, landmarks) root^-T. */
static void fill_factor(const setup_t *setup, const void *root)
{
    const lc_ridge_t *ridge = setup->nystrom->ridge;
    const int64_t rank = setup->landmarks.count;
    const lc_type_t type = setup->crew->gram->kernel.precision;
    lc_whiten(setup->crew, (lc_pick_t){nullptr, 0, ridge->row_count}, setup->landmarks, root,
              setup->values);
    for (int64_t i = 0; i < ridge->row_count; i++)
        for (int64_t at = i * rank; ridge->roots[i] != 1 && at < (i + 1) * rank; at++)
            lc_set_real(setup->values, type, at,
                        lc_real_at(setup->values, type, at) * ridge->roots[i]);
}

static double compute_trace(const double *matrix, int64_t order)
{
    double trace = 0;
    for (int64_t i = 0; i < order; i++)
        trace += matrix[i * order + i];
    return trace;
}

static void add_to_diagonal(double *matrix, int64_t order, double amount)
{
    for (int64_t i = 0; i < order; i++)
        matrix[i * order + i] += amount;
}

/* Factors the landmarks' Gram matrix into `root`. False if it is not positive definite. */
static bool factor_landmarks(const setup_t *setup, double epsilon, void *root)
{
    const lc_nystrom_t *nystrom = setup->nystrom;
    const int64_t rank = setup->landmarks.count;
    const lc_type_t type = setup->crew->gram->kernel.precision;
    double *gram = nystrom->inner;
    lc_crew_run(setup->crew, &(lc_block_job_t){setup->landmarks, setup->landmarks,
                                               .store = {root, rank, nullptr}, .lower = true});
    lc_simd()->convert(gram, LC_F64, root, type, rank * rank, nullptr, nullptr, 1);
    add_to_diagonal(gram, rank, JITTER * epsilon * compute_trace(gram, rank));
    if (!lc_cholesky_factor(nystrom->ridge->context, gram, rank))
        return false;
    lc_simd()->convert(root, type, gram, LC_F64, rank * rank, nullptr, nullptr, 1);
    return true;
}

static lc_status_t build(setup_t *setup, lc_arena_t *scratch, lc_error_t **error)
{
    lc_nystrom_t *nystrom = setup->nystrom;
    const lc_ridge_t *ridge = nystrom->ridge;
    const int64_t rank = setup->landmarks.count;
    const lc_type_t type = setup->crew->gram->kernel.precision;
    const double epsilon = type == LC_F32 ? FLT_EPSILON : DBL_EPSILON;
    int64_t *order = LC_NEW(scratch, int64_t, ridge->row_count);
    double *ones = LC_NEW(scratch, double, ridge->row_count);
    void *root = lc_arena_allocate(scratch, rank * rank, lc_type_size(type));
    LC_TRY(lc_arena_check(scratch, error));
    for (int64_t i = 0; i < ridge->row_count; i++) {
        order[i] = i;
        ones[i] = 1;
    }
    lc_random_t random =
        lc_random_stream((uint64_t)lc_params_number(ridge->params, LC_OPTION_SEED), 0);
    lc_random_shuffle(&random, order, ridge->row_count);
    setup->landmarks.list = order;

    if (!factor_landmarks(setup, epsilon, root))
        return LC_OK;
    fill_factor(setup, root);
    if (lc_is_interrupted(ridge->context))
        return LC_OK;
    /* The scatter matrix has a last row and column for an intercept, which are dropped. */
    double *inner = nystrom->inner;
    LC_ZERO(inner, (rank + 1) * (rank + 1));
    LC_TRY(lc_scatter_all(&nystrom->factor, ones, type == LC_F32, ridge->context, inner, error));
    for (int64_t i = 1; i < rank; i++)
        memmove(inner + i * rank, inner + i * (rank + 1), (size_t)(i + 1) * sizeof *inner);

    add_to_diagonal(inner, rank,
                    fmax(ridge->alpha, MIN_SHIFT * epsilon * compute_trace(inner, rank)));
    nystrom->rank = lc_cholesky_factor(ridge->context, inner, rank) ? rank : 0;
    return LC_OK;
}

lc_status_t lc_nystrom_init(lc_nystrom_t *nystrom, const lc_ridge_t *ridge, lc_crew_t *crew,
                            int64_t rank, lc_error_t **error)
{
    *nystrom = (lc_nystrom_t){.ridge = ridge};
    if (rank == 0)
        return LC_OK;
    const lc_type_t type = crew->gram->kernel.precision;
    LC_TRY(lc_reserve_memory(ridge->context,
                             (double)(ridge->row_count * rank) * (double)lc_type_size(type) +
                                 lc_get_matrix_bytes(rank + 1),
                             "the preconditioner", error));
    setup_t setup = {
        nystrom,
        crew,
        {nullptr, 0, rank},
        lc_arena_allocate_uninitialized(ridge->arena, ridge->row_count * rank, lc_type_size(type))};
    const lc_matrix_t factor = lc_dense_matrix(ridge->row_count, rank, setup.values, type);
    nystrom->factor = lc_view_of(&factor);
    nystrom->inner = LC_NEW(ridge->arena, double, (rank + 1) * (rank + 1));
    nystrom->reduced = LC_NEW(ridge->arena, double, (rank + 1) * ridge->target_count);
    LC_TRY(lc_gradient_pass_init(&nystrom->pass, &nystrom->factor, ridge->target_count,
                                 ridge->context, ridge->arena, error));
    lc_arena_t scratch = {0};
    const lc_status_t status = build(&setup, &scratch, error);
    lc_arena_release(&scratch);
    return status;
}

/* By Woodbury's identity, shift (L L' + shift)^-1 = I - L (L' L + shift)^-1 L'. */
void lc_nystrom_apply(const lc_nystrom_t *nystrom, const double *v, double *out)
{
    const lc_ridge_t *ridge = nystrom->ridge;
    const int64_t size = ridge->row_count * ridge->target_count;
    if (nystrom->rank == 0) {
        LC_COPY(out, v, size);
        return;
    }
    lc_multiply_transposed(&nystrom->pass, v, nystrom->reduced);
    lc_cholesky_solve_many(nystrom->inner, nystrom->rank, nystrom->reduced, ridge->target_count);
    LC_ZERO(nystrom->reduced + nystrom->rank * ridge->target_count, ridge->target_count);
    lc_compute_scores(&nystrom->pass, nystrom->reduced, out);
    lc_combine(ridge->context, size, out, 1, v, -1, out);
}
