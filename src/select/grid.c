/* The cells of a search. */
#include "select/search.h"

#include <stdlib.h>

static lc_status_t check_size(int64_t cells, lc_error_t **error)
{
    if (cells > LC_MAX_CELLS)
        return LC_FAIL(error, LC_ERROR_OPTION,
                       "the grid would have %" PRId64 " cells, and the limit is %d", cells,
                       LC_MAX_CELLS);
    return LC_OK;
}

lc_status_t lc_grid_add(lc_grid_t *grid, const lc_params_t *params, lc_error_t **error)
{
    LC_TRY(check_size(grid->count + 1, error));
    lc_cell_t *cells = realloc(grid->cells, (size_t)(grid->count + 1) * sizeof *cells);
    if (!cells)
        return LC_FAIL_MEMORY(error);
    grid->cells = cells;
    lc_cell_t *cell = &cells[grid->count];
    *cell = (lc_cell_t){.mean = NAN};
    const lc_status_t status = lc_params_copy(&cell->params, params, error);
    if (status == LC_OK)
        grid->count++;
    else
        lc_params_release(&cell->params);
    return status;
}

void lc_grid_release(lc_grid_t *grid)
{
    for (int32_t i = 0; i < grid->count; i++) {
        lc_params_release(&grid->cells[i].params);
        lc_error_destroy(grid->cells[i].error);
    }
    free(grid->cells);
    *grid = (lc_grid_t){0};
}

static lc_status_t add_products(lc_grid_t *product, const lc_params_t *params, const char *name,
                                const char *const *values, int32_t count, lc_error_t **error)
{
    for (int32_t i = 0; i < count; i++) {
        LC_TRY(lc_grid_add(product, params, error));
        LC_TRY(
            lc_params_assign(&product->cells[product->count - 1].params, name, values[i], error));
    }
    return LC_OK;
}

lc_status_t lc_grid_multiply(lc_grid_t *grid, const lc_params_t *base, const char *name,
                             const char *const *values, int32_t count, lc_error_t **error)
{
    const int64_t cells = lc_max(grid->count, 1);
    LC_TRY(check_size(cells * count, error));
    lc_grid_t product = {0};
    lc_status_t status = LC_OK;
    for (int64_t i = 0; status == LC_OK && i < cells; i++)
        status = add_products(&product, grid->count ? &grid->cells[i].params : base, name, values,
                              count, error);
    if (status == LC_OK)
        LC_SWAP(lc_grid_t, *grid, product);
    lc_grid_release(&product);
    return status;
}

static bool is_among(const lc_params_t *params, const lc_cell_t *cells, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (lc_params_compare(params, &cells[i].params, LC_OPTION_END) == 0)
            return true;
    return false;
}

void lc_grid_prune(lc_grid_t *grid)
{
    static const lc_option_id_t dependent[] = {LC_OPTION_GAMMA, LC_OPTION_DEGREE, LC_OPTION_COEF0};
    for (int d = 0; d < LC_COUNT(dependent); d++) {
        int32_t takers = 0, kept = 0;
        for (int32_t i = 0; i < grid->count; i++)
            takers += lc_kernel_takes(&grid->cells[i].params, dependent[d]);
        for (int32_t i = 0; takers > 0 && i < grid->count; i++) {
            lc_params_t *params = &grid->cells[i].params;
            const bool idle =
                params->values[dependent[d]] && !lc_kernel_takes(params, dependent[d]);
            if (idle)
                lc_params_reset(params, dependent[d]);
            if (idle && is_among(params, grid->cells, kept))
                lc_params_release(params);
            else
                grid->cells[kept++] = grid->cells[i];
        }
        grid->count = takers > 0 ? kept : grid->count;
    }
}
