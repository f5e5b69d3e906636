#include "kernel/pairings.h"

#include "kernel/crew.h"

/* A fit is expected to need this share of all the values, counting those it needs again. */
#define NEEDED_SHARE 0.2

/* Storing a value in fresh memory costs this much arithmetic. */
#define STORE_FLOPS 150.0

static lc_status_t measure(lc_pairings_t *pairings, const lc_params_t *params,
                           const lc_view_t *view, int64_t fits, lc_context_t *context,
                           lc_arena_t *arena, lc_arena_t *scratch, lc_error_t **error)
{
    lc_kernel_t kernel;
    lc_gram_t exact;
    LC_TRY(lc_kernel_from_params(&kernel, params, error));
    double *weights = LC_NEW(scratch, double, view->rows);
    LC_TRY(lc_arena_check(scratch, error));
    for (int64_t i = 0; i < view->rows; i++)
        weights[i] = 1;
    LC_TRY(lc_gram_init(&exact, &kernel, view, weights, context, scratch, error));
    lc_gram_t gram = lc_gram_quicken(&exact, params, INFINITY, context, scratch);
    LC_TRY(lc_arena_check(scratch, error));
    const double cost = lc_kernel_cost(&gram.kernel, &gram.view);
    if (gram.kernel.precision != LC_F32 ||
        NEEDED_SHARE * (double)fits * (cost - LC_LOOKUP_FLOPS) < cost + STORE_FLOPS)
        return LC_OK;

    gram.kernel.unshaped = true;
    float *values = lc_arena_allocate_uninitialized(arena, view->rows * view->rows, sizeof *values);
    LC_TRY(lc_arena_check(arena, error));
    lc_crew_t crew;
    LC_TRY(lc_crew_init(&crew, &gram, view->rows, context, scratch, error));
    const lc_pick_t all = {nullptr, 0, view->rows};
    lc_crew_run(&crew, &(lc_block_job_t){all, all, .store = {values, view->rows, nullptr}});
    *pairings = (lc_pairings_t){values, view->rows, gram.kernel.gamma, gram.narrow_error};
    return lc_crew_check(&crew, error);
}

lc_status_t lc_pairings_measure(lc_pairings_t *pairings, const lc_params_t *params,
                                const lc_view_t *view, int64_t fits, lc_context_t context,
                                lc_arena_t *arena, lc_error_t **error)
{
    *pairings = (lc_pairings_t){0};
    lc_arena_t scratch = {0};
    const lc_status_t status =
        measure(pairings, params, view, fits, &context, arena, &scratch, error);
    lc_arena_release(&scratch);
    return status;
}

/* A distance was measured from an origin that suited another gamma, and its error grows with gamma.
 */
void lc_gram_use_pairings(lc_gram_t *gram, const lc_pairings_t *pairings)
{
    gram->pairings = pairings;
    gram->paired_rows = gram->view.subset;
    if (lc_kernel_is_of_distances(&gram->kernel)) {
        const double growth = gram->kernel.gamma / pairings->gamma;
        gram->narrow_error =
            fmax(gram->narrow_error, FLT_EPSILON + (pairings->error - FLT_EPSILON) * growth);
    }
}
