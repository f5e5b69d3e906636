#include "kernel/operator.h"

#include "linalg/gradient_pass.h"
#include "linalg/product.h"
#include "linalg/vector.h"

struct lc_operator_lane {
    void *tile, *part; /* a tile that is not kept, and one tile's product */
    double *sum;
};

double lc_operator_cost(const lc_gram_t *gram, int32_t columns, double bytes)
{
    const lc_matrix_t whole =
        lc_dense_matrix(gram->view.rows, gram->view.rows, nullptr, gram->kernel.precision);
    const lc_view_t view = lc_view_of(&whole);
    const double values = (double)whole.rows * (double)whole.rows / 2;
    const double recomputed = fmax(0, values - bytes / (double)lc_type_size(whole.type));
    return lc_get_pass_cost(&view, columns) / 2 +
           recomputed * lc_kernel_cost(&gram->kernel, &gram->view);
}

lc_status_t lc_operator_init(lc_operator_t *op, lc_crew_t *crew, int32_t columns,
                             lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const int64_t rows = crew->gram->view.rows,
                  side = lc_min(crew->height, lc_max(crew->width, 4L * LC_PANEL_WIDTH));
    const int64_t bands = lc_divide_up(rows, side), tiles = bands * (bands + 1) / 2;
    const size_t size = lc_type_size(crew->gram->kernel.precision);
    const double tile_bytes = (double)(side * side) * (double)size,
                 vector_bytes = (double)(rows * columns) * sizeof(double);
    LC_TRY(lc_reserve_memory(context, crew->count * (tile_bytes + vector_bytes) + vector_bytes,
                             "products with the kernel", error));
    const int64_t kept = (int64_t)fmin((double)tiles, context->available_bytes / tile_bytes);
    context->available_bytes -= (double)kept * tile_bytes;
    *op = (lc_operator_t){.crew = crew,
                          .rows = rows,
                          .side = side,
                          .bands = bands,
                          .columns = columns,
                          .kept = kept,
                          .tiles = lc_arena_allocate_uninitialized(arena, kept * side * side, size),
                          .input = lc_arena_allocate(arena, rows * columns, size),
                          .lanes = LC_NEW(arena, struct lc_operator_lane, crew->count)};
    for (int i = 0; op->lanes && i < crew->count; i++)
        op->lanes[i] = (struct lc_operator_lane){
            lc_arena_allocate_uninitialized(arena, side * side, size),
            lc_arena_allocate(arena, side * columns, size), LC_NEW(arena, double, rows *columns)};
    return lc_arena_check(arena, error);
}

static void add_part(const lc_operator_t *op, const struct lc_operator_lane *lane, lc_pick_t rows)
{
    static const int32_t line = 0;
    static const double one = 1;
    lc_kernel_loops(&op->crew->gram->kernel)
        ->add_rows(lane->part, 0, &line, 0, &one, 1, rows.count * op->columns,
                   lane->sum + rows.first * op->columns);
}

static void apply_tile(const lc_operator_t *op, int lane_index, int64_t index, lc_pick_t side,
                       lc_pick_t top)
{
    const struct lc_operator_lane *lane = &op->lanes[lane_index];
    const lc_type_t type = op->crew->gram->kernel.precision;
    void *values =
        index < op->kept ? lc_element(op->tiles, type, index * op->side * op->side) : lane->tile;
    if (index >= op->kept || !op->filled)
        lc_crew_run_alone(op->crew, lane_index,
                          &(lc_block_job_t){side, top, .store = {values, top.count, nullptr}});
    const lc_matrix_t tile = lc_dense_matrix(side.count, top.count, values, type);
    lc_tile_multiply(&tile, lc_element(op->input, type, top.first * op->columns), op->columns,
                     lane->part);
    add_part(op, lane, side);
    if (side.first == top.first)
        return;
    memset(lane->part, 0, (size_t)(top.count * op->columns) * lc_type_size(type));
    lc_tile_accumulate(&tile, lc_element(op->input, type, side.first * op->columns), op->columns,
                       lane->part);
    add_part(op, lane, top);
}

/* The lanes take the tiles in turn, so each has its share of those that are computed again. */
static void apply_lane(void *closure, int64_t lane, int worker)
{
    (void)worker;
    const lc_operator_t *op = closure;
    const lc_pick_t all = {nullptr, 0, op->rows};
    LC_ZERO(op->lanes[lane].sum, op->rows * op->columns);
    for (int64_t i = 0, index = 0; i < op->bands; i++)
        for (int64_t j = 0; j <= i; j++, index++)
            if (index % op->crew->count == lane && !lc_is_interrupted(op->crew->context))
                apply_tile(op, (int)lane, index, lc_pick_part(all, i * op->side, op->side),
                           lc_pick_part(all, j * op->side, op->side));
}

bool lc_operator_apply(lc_operator_t *op, const double *v, double *out)
{
    const lc_crew_t *crew = op->crew;
    const int64_t size = op->rows * op->columns;
    /* Scaling keeps any vector within the range of single precision. */
    const double length = fmax(sqrt(lc_dot(crew->context, size, v, v) / (double)size), 1e-150);
    lc_simd()->convert(op->input, crew->gram->kernel.precision, v, LC_F64, size, nullptr, nullptr,
                       1 / length);
    lc_parallel_for(crew->context, crew->count, crew->count, apply_lane, op);
    if (lc_is_interrupted(crew->context))
        return false;
    op->filled = true;
    lc_set_scaled(crew->context, size, out, length, op->lanes[0].sum);
    for (int i = 1; i < crew->count; i++)
        lc_axpy(crew->context, size, out, length, op->lanes[i].sum);
    return true;
}
