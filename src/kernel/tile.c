#include "kernel/tile.h"

#include "linalg/product.h"

/* With few columns a tile should stay in the second-level cache. With many, the product dominates,
 * and a larger tile spreads the cost of packing its edges. */
enum {
    SMALL_SIDE = 256,
    LARGE_SIDE = 512,
    MANY_COLUMNS = 192,
    PANEL_HEIGHT = 1024,
    LEAST_SIDE = 16
};

/* The most values in the dense rows of one edge. */
static constexpr int EDGE_VALUES = 1 << 20;

static bool is_supplied(const lc_kernel_t *kernel)
{
    return kernel->type == LC_KERNEL_PRECOMPUTED || kernel->type == LC_KERNEL_CALLBACK;
}

static lc_pairing_t pairing_of(const lc_kernel_t *kernel, bool by_differences)
{
    if (kernel->type == LC_KERNEL_LAPLACIAN)
        return LC_PAIR_L1;
    return kernel->type == LC_KERNEL_RBF && by_differences ? LC_PAIR_L2 : LC_PAIR_DOT;
}

static bool needs_panel(const lc_kernel_t *kernel)
{
    return kernel->sparse || pairing_of(kernel, kernel->by_differences) != LC_PAIR_DOT;
}

static bool needs_norms(const lc_kernel_t *kernel)
{
    return kernel->type == LC_KERNEL_RBF ? !kernel->by_differences
                                         : kernel->type == LC_KERNEL_LAPLACIAN && kernel->sparse;
}

int64_t lc_tile_height(const lc_kernel_t *kernel, const lc_view_t *view)
{
    if (kernel->type == LC_KERNEL_PRECOMPUTED)
        return SMALL_SIDE;
    const int64_t side = view->columns < MANY_COLUMNS ? SMALL_SIDE : LARGE_SIDE;
    const int64_t fitting =
        (int64_t)(EDGE_VALUES / (1 + lc_view_row_length(view))) / LEAST_SIDE * LEAST_SIDE;
    return lc_clamp(fitting, LEAST_SIDE, needs_panel(kernel) ? PANEL_HEIGHT : side);
}

int64_t lc_tile_width(const lc_kernel_t *kernel, const lc_view_t *view)
{
    return needs_panel(kernel) ? LC_PANEL_WIDTH : lc_tile_height(kernel, view);
}

static int64_t panel_lines(const lc_view_t *view)
{
    const int64_t used =
        view->form == LC_FORM_SPARSE ? LC_PANEL_WIDTH * view->matrix.longest_row : view->columns;
    return 1 + lc_min(used, view->columns);
}

static lc_view_t picking(const lc_view_t *view, const int64_t *sources)
{
    lc_view_t picked = *view;
    picked.subset = sources;
    picked.repeats = true;
    return picked;
}

double lc_edge_bytes(const lc_kernel_t *kernel, const lc_view_t *view, int64_t capacity, bool top)
{
    const lc_view_t picked = picking(view, &capacity);
    double bytes = 2.0 * sizeof(double) * (double)capacity;
    if (kernel->type != LC_KERNEL_PRECOMPUTED)
        bytes += lc_tile_buffer_bytes(&picked, capacity);
    if (top && needs_panel(kernel))
        bytes +=
            (double)panel_lines(view) * LC_PANEL_WIDTH * (double)lc_type_size(kernel->precision) +
            (double)view->columns * sizeof(int32_t);
    return bytes;
}

void lc_edge_init(lc_edge_t *edge, const lc_gram_t *gram, int64_t capacity, bool top,
                  lc_arena_t *arena)
{
    const lc_kernel_t *kernel = &gram->kernel;
    const lc_view_t *view = &gram->view;
    const size_t size = lc_type_size(kernel->precision);
    *edge =
        (lc_edge_t){.kernel = kernel,
                    .view = *view,
                    .known_norms = gram->norms,
                    .pairings = lc_gram_looks_up(gram) ? gram->pairings : nullptr,
                    .paired_rows = gram->paired_rows,
                    .sources = LC_NEW(arena, int64_t, capacity),
                    .norms = lc_arena_allocate(arena, lc_round_up(capacity, LC_PANEL_WIDTH), size)};
    if (edge->pairings)
        return;
    const lc_view_t picked = picking(view, edge->sources);
    if (kernel->type != LC_KERNEL_PRECOMPUTED)
        edge->buffer = lc_tile_buffers(&picked, capacity, 1, arena);
    if (top && needs_panel(kernel)) {
        edge->panel =
            lc_arena_allocate_uninitialized(arena, panel_lines(view) * LC_PANEL_WIDTH, size);
        edge->lines = LC_NEW(arena, int32_t, view->columns);
        edge->columns = lc_arena_allocate_uninitialized(arena, panel_lines(view), sizeof(int32_t));
    }
}

/* The sum of x^2 for the RBF kernel, and of |x| for the Laplacian. */
static double norm_of(const lc_kernel_t *kernel, lc_row_t row)
{
    if (!row.indices && kernel->type == LC_KERNEL_RBF)
        return lc_kernel_loops(kernel)->pair(LC_PAIR_DOT, &row, row.values);
    const lc_type_t type = row.indices ? LC_F64 : kernel->precision;
    double sum = 0;
    for (int64_t i = 0; i < row.count; i++) {
        const double x = lc_real_at(row.values, type, i);
        sum += kernel->type == LC_KERNEL_RBF ? x * x : fabs(x);
    }
    return sum;
}

/* Puts one value of top row i into the panel, giving its column a line if it has none. */
static inline void place(lc_edge_t *edge, lc_type_t type, int64_t i, int32_t column, double value)
{
    int32_t line = edge->lines[column];
    if (line == 0) {
        line = edge->lines[column] = ++edge->line_count;
        edge->columns[line] = column;
        memset(lc_element(edge->panel, type, (int64_t)line * LC_PANEL_WIDTH), 0,
               LC_PANEL_WIDTH * lc_type_size(type));
    }
    lc_set_real(edge->panel, type, (int64_t)line * LC_PANEL_WIDTH + i, value);
}

static void fill_panel(lc_edge_t *edge)
{
    const lc_type_t type = edge->kernel->precision;
    const lc_matrix_t rows = edge->rows;
    for (; edge->line_count > 0; edge->line_count--)
        edge->lines[edge->columns[edge->line_count]] = 0;
    memset(edge->panel, 0, LC_PANEL_WIDTH * lc_type_size(type));
    for (int64_t i = 0; i < rows.rows; i++) {
        const lc_row_t row = lc_tile_row(&rows, i);
        for (int32_t at = 0; row.indices && at < row.count; at++)
            place(edge, type, i, row.indices[at], ((const double *)row.values)[at]);
        for (int32_t at = 0; !row.indices && at < row.count; at++)
            if (lc_real_at(row.values, type, at) != 0)
                place(edge, type, i, at, lc_real_at(row.values, type, at));
    }
}

static bool is_consecutive(lc_pick_t pick)
{
    for (int64_t i = 1; pick.list && i < pick.count; i++)
        if (lc_pick_at(pick, i) != lc_pick_at(pick, 0) + i)
            return false;
    return true;
}

void lc_edge_load(lc_edge_t *edge, lc_pick_t pick)
{
    const lc_kernel_t *kernel = edge->kernel;
    const int64_t *rows = edge->pairings ? edge->paired_rows : edge->view.subset;
    for (int64_t i = 0; i < pick.count; i++)
        edge->sources[i] = rows ? rows[lc_pick_at(pick, i)] : lc_pick_at(pick, i);
    edge->rows.rows = pick.count;
    if (kernel->type == LC_KERNEL_PRECOMPUTED || edge->pairings)
        return;

    const bool in_place =
        pick.count > 0 && is_consecutive(pick) && kernel->type != LC_KERNEL_CALLBACK;
    const lc_view_t picked = in_place ? edge->view : picking(&edge->view, edge->sources);
    edge->rows =
        lc_view_tile(&picked, in_place ? lc_pick_at(pick, 0) : 0, pick.count, edge->buffer);
    if (edge->panel)
        fill_panel(edge);
    if (!needs_norms(kernel) || (kernel->type == LC_KERNEL_LAPLACIAN && !edge->panel))
        return;
    for (int64_t i = 0; i < pick.count; i++)
        lc_set_real(edge->norms, kernel->precision, i,
                    edge->known_norms ? edge->known_norms[lc_pick_at(pick, i)]
                                      : norm_of(kernel, lc_tile_row(&edge->rows, i)));
}

const double *lc_kernel_norms(const lc_kernel_t *kernel, const lc_view_t *view, lc_arena_t *arena)
{
    double *norms = needs_norms(kernel) && lc_view_is_direct(view)
                        ? LC_NEW(arena, double, view->rows)
                        : nullptr;
    for (int64_t i = 0; norms && i < view->rows; i++)
        norms[i] = norm_of(kernel, lc_tile_row(&view->matrix, i));
    return norms;
}

int64_t lc_tile_stride(const lc_edge_t *top)
{
    if (top->kernel->type == LC_KERNEL_CALLBACK)
        return top->rows.rows;
    return top->panel ? LC_PANEL_WIDTH : lc_round_up(top->rows.rows, LC_TILE_PADDING);
}

static void shape(const lc_kernel_t *kernel, lc_pairing_t pairing, void *values, int64_t count,
                  double a, const void *b)
{
    lc_shaping_t shaping = {LC_SHAPE_DECAY, kernel->gamma, kernel->coef0,
                            pairing == LC_PAIR_DOT ? -2 : 1, kernel->degree};
    if (!lc_kernel_is_of_distances(kernel))
        shaping.shape = kernel->type == LC_KERNEL_POLY ? LC_SHAPE_POWER : LC_SHAPE_TANH;
    if (kernel->unshaped)
        shaping.shape = LC_SHAPE_DISTANCE;
    if (kernel->unshaped ? lc_kernel_is_of_distances(kernel) : kernel->type != LC_KERNEL_LINEAR)
        lc_kernel_loops(kernel)->shape(&shaping, values, count, a, b);
}

static bool supplied_tile(const lc_edge_t *side, int64_t first, int64_t count, const lc_edge_t *top,
                          double *out)
{
    const lc_kernel_t *kernel = side->kernel;
    if (kernel->type == LC_KERNEL_CALLBACK)
        return kernel->callback(kernel->user, lc_dense_row(&side->rows, first), count,
                                top->rows.values, top->rows.rows, top->rows.columns, out) == 0;
    /* The matrix is symmetric, so it is read along whichever way it is stored. */
    const lc_matrix_t *matrix = &side->view.matrix;
    for (int64_t i = 0; i < count; i++, out += lc_tile_stride(top)) {
        const void *line = lc_dense_row(matrix, side->sources[first + i]);
        for (int64_t j = 0; j < top->rows.rows; j++)
            out[j] = lc_real_at(line, matrix->type, top->sources[j]);
    }
    return true;
}

/* The norms are in the pairings already, and the edge's are zeros. A line is too short and too
 * patchily read for the CPU to fetch it ahead unasked. */
static void look_up_tile(const lc_edge_t *side, int64_t first, int64_t count, const lc_edge_t *top,
                         float *restrict out)
{
    enum { AHEAD = 2, STEP = 4 };
    const lc_pairings_t *pairings = side->pairings;
    const int64_t *lines = side->sources + first, *places = top->sources, width = top->rows.rows;
    for (int64_t i = 0; i < count; i++, out += lc_tile_stride(top)) {
        const float *line = pairings->values + lines[i] * pairings->rows,
                    *later =
                        pairings->values + lines[lc_min(i + AHEAD, count - 1)] * pairings->rows;
        int64_t j = 0;
        for (; j + STEP <= width; j += STEP) {
            __builtin_prefetch(later + places[j]);
            for (int k = 0; k < STEP; k++)
                out[j + k] = line[places[j + k]];
        }
        for (; j < width; j++)
            out[j] = line[places[j]];
        shape(side->kernel, LC_PAIR_L2, out, width, 0, top->norms);
    }
}

bool lc_kernel_tile(const lc_edge_t *side, int64_t first, int64_t count, const lc_edge_t *top,
                    void *out)
{
    const lc_kernel_t *kernel = side->kernel;
    if (is_supplied(kernel))
        return supplied_tile(side, first, count, top, out);
    if (side->pairings) {
        look_up_tile(side, first, count, top, out);
        return true;
    }
    const lc_pairing_t pairing = pairing_of(kernel, kernel->by_differences);
    const int64_t stride = lc_tile_stride(top);
    if (!top->panel) {
        const lc_matrix_t part = lc_matrix_slice(&side->rows, first, count);
        lc_tile_products(&part, &top->rows, out, stride);
    }
    for (int64_t i = 0; i < count; i++) {
        void *values = lc_element(out, kernel->precision, i * stride);
        if (top->panel) {
            const lc_row_t row = lc_tile_row(&side->rows, first + i);
            lc_kernel_loops(kernel)->pair_panel(pairing, &row, top->lines, top->panel, values);
        }
        shape(kernel, pairing, values, top->rows.rows,
              lc_real_at(side->norms, kernel->precision, first + i), top->norms);
    }
    return true;
}

bool lc_kernel_column(const lc_kernel_t *kernel, const lc_matrix_t *rows, const void *z, void *out)
{
    static const char zeros[LC_COLUMN_BYTES] __attribute__((aligned(sizeof(double))));
    if (kernel->type == LC_KERNEL_CALLBACK)
        return kernel->callback(kernel->user, rows->values, rows->rows, z, 1, rows->columns, out) ==
               0;
    const lc_pairing_t pairing = pairing_of(kernel, true);
    const lc_kernel_loops_t *loops = lc_kernel_loops(kernel);
    if (rows->layout != LC_SPARSE)
        loops->pair_rows(pairing, rows->values, rows->rows, rows->columns, z, out);
    for (int64_t i = 0; rows->layout == LC_SPARSE && i < rows->rows; i++) {
        const lc_row_t row = lc_tile_row(rows, i);
        lc_set_real(out, kernel->precision, i, loops->pair(pairing, &row, z));
    }
    const bool omits = rows->layout == LC_SPARSE && pairing != LC_PAIR_DOT;
    shape(kernel, pairing, out, rows->rows,
          omits ? norm_of(kernel, (lc_row_t){z, nullptr, rows->columns}) : 0, zeros);
    return true;
}
