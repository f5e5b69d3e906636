/* Some rows at a time become the columns of a dense panel, by which the rows after are multiplied.
 */
#include "linalg/gram.h"

#include "linalg/gradient_pass.h"
#include "linalg/product.h"

static constexpr int PANEL_ROWS = 16;

static lc_view_t view_of_rows(const lc_view_t *view, const int64_t *sources, int64_t count)
{
    lc_view_t part = *view;
    part.subset = sources;
    part.rows = count;
    return part;
}

double lc_gram_bytes(const lc_view_t *view, int64_t count)
{
    return (double)lc_tile_entries(view, count) * (sizeof(double) + sizeof(int32_t)) +
           (double)(view->columns + count + 1) * (PANEL_ROWS + 2) * sizeof(double);
}

/* Half of the products, and half of a pass for each panel. */
double lc_gram_cost(const lc_view_t *view, int64_t count)
{
    const lc_view_t part = view_of_rows(view, nullptr, count);
    return lc_get_pass_cost(&part, PANEL_ROWS) * (double)count / PANEL_ROWS / 4;
}

/* Adding them again with the other sign leaves exact zeros. */
static void add_to_panel(const lc_matrix_t *tile, int64_t width, double sign, double *panel)
{
    for (int64_t k = 0; k < width; k++) {
        const lc_row_t row = lc_tile_row(tile, k);
        lc_simd()->add_row(row.values, row.indices, row.count, sign, panel + k, PANEL_ROWS);
    }
}

void lc_gram_of_rows(const lc_view_t *view, const int64_t *rows, int64_t count, double *out,
                     int64_t stride, const lc_context_t *context, lc_arena_t *arena)
{
    int64_t *sources = LC_NEW(arena, int64_t, count);
    const lc_view_t part = view_of_rows(view, sources, count);
    const lc_tile_buffer_t *buffer = lc_tile_buffers(&part, count, 1, arena);
    double *panel = LC_NEW(arena, double, view->columns *PANEL_ROWS),
           *products = LC_NEW(arena, double, count *PANEL_ROWS);
    if (arena->failed)
        return;
    for (int64_t i = 0; i < count; i++)
        sources[i] = lc_view_source(view, rows[i]);
    const lc_matrix_t all = lc_view_tile(&part, 0, count, buffer);
    for (int64_t first = 0; first < count && !lc_is_cancelled(context); first += PANEL_ROWS) {
        const lc_matrix_t rest = lc_matrix_slice(&all, first, count - first);
        const int64_t width = lc_min(PANEL_ROWS, rest.rows);
        add_to_panel(&rest, width, 1, panel);
        lc_tile_multiply(&rest, panel, PANEL_ROWS, products);
        add_to_panel(&rest, width, -1, panel);
        for (int64_t i = 0; i < rest.rows; i++)
            LC_COPY(out + (first + i) * stride + first, products + i * PANEL_ROWS, width);
    }
}
