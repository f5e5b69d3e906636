#include "train/landmarks/features.h"

#include "linalg/cholesky.h"
#include "linalg/product.h"
#include "linalg/vector.h"
#include "runtime/communicator.h"

/* A tile should stay in the second-level cache for both of its products. But each reads all the
 * landmarks, so it has at least one row for this many operations in a kernel value. */
#define TILE_BYTES (512.0 * 1024)
#define FLOPS_PER_BAND_ROW 6.0

/* Touching fresh memory costs as much as several passes over values as cheap as this, so those are
 * kept only if most of them can be. */
#define CHEAP_VALUE_FLOPS 120.0

/* The store has room for this many times the tiles. What no selection uses is never touched. */
#define ROOM_FOR_SELECTION 1.5

struct lc_feature_lane {
    void *tile;            /* for one that is not kept */
    void *by_row, *part;   /* a band's scores or slopes, and its share of the sums */
    double *scores, *sums; /* outputs x band, and (rank + 1) x outputs */
    double value;
};

typedef struct visit {
    const lc_feature_pass_t *pass;
    const double *intercepts;
    lc_loss_callback_fn link;
    void *closure;
} visit_t;

static lc_type_t type_of(const lc_feature_pass_t *pass)
{
    return pass->crew->gram->kernel.precision;
}

lc_status_t lc_feature_pass_init(lc_feature_pass_t *pass, lc_crew_t *crew, const lc_basis_t *basis,
                                 lc_pick_t rows, int32_t outputs, double spared,
                                 lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const lc_gram_t *gram = crew->gram;
    const size_t size = lc_type_size(gram->kernel.precision);
    const int64_t rank = basis->rank;
    const double wanted =
        fmax(TILE_BYTES / (double)size / (double)rank, crew->cost / FLOPS_PER_BAND_ROW);
    const int64_t width =
        lc_min(crew->width, LC_PANEL_WIDTH * lc_max(1, (int64_t)wanted / LC_PANEL_WIDTH));
    const int64_t bands = lc_divide_up(rows.count, width),
                  tile_size = rank * lc_round_up(width, LC_PANEL_WIDTH);
    const double tile_bytes = (double)tile_size * (double)size + sizeof(lc_matrix_t),
                 vector_bytes = (double)((rank + 1 + width) * outputs) * sizeof(double);
    LC_TRY(lc_reserve_memory(context,
                             lc_edge_bytes(&gram->kernel, &gram->view, rank, false) +
                                 3 * vector_bytes + crew->count * (tile_bytes + 2 * vector_bytes) +
                                 spared,
                             "this many landmarks", error));
    const int64_t fitting =
        (int64_t)fmin(ROOM_FOR_SELECTION * (double)bands, context->available_bytes / tile_bytes);
    const int64_t kept = crew->cost < CHEAP_VALUE_FLOPS && 2 * fitting < bands ? 0 : fitting;
    context->available_bytes += spared - (double)kept * tile_bytes;

    *pass = (lc_feature_pass_t){.crew = crew,
                                .basis = basis,
                                .all = rows,
                                .rows = rows,
                                .outputs = outputs,
                                .width = width,
                                .bands = bands,
                                .tile_size = tile_size,
                                .kept = kept,
                                .tiles = LC_NEW(arena, lc_matrix_t, kept),
                                .store = lc_arena_allocate(arena, kept * tile_size, size),
                                .coefficients = LC_NEW(arena, double, rank *outputs),
                                .rounded = lc_arena_allocate(arena, rank * outputs, size),
                                .sequence = LC_NEW(arena, int32_t, rank),
                                .lanes = LC_NEW(arena, struct lc_feature_lane, crew->count)};
    for (int i = 0; pass->lanes && i < crew->count; i++)
        pass->lanes[i] =
            (struct lc_feature_lane){.tile = lc_arena_allocate(arena, tile_size, size),
                                     .by_row = lc_arena_allocate(arena, width * outputs, size),
                                     .part = lc_arena_allocate(arena, rank * outputs, size),
                                     .scores = LC_NEW(arena, double, width *outputs),
                                     .sums = LC_NEW(arena, double, (rank + 1) * outputs)};
    lc_edge_init(&pass->landmarks, gram, rank, false, arena);
    LC_TRY(lc_arena_check(arena, error));
    for (int32_t j = 0; j < rank; j++)
        pass->sequence[j] = j;
    lc_edge_load(&pass->landmarks, lc_basis_pick(basis));
    return LC_OK;
}

double lc_feature_pass_cost(const lc_feature_pass_t *pass)
{
    const lc_matrix_t all =
        lc_dense_matrix(pass->rows.count, pass->basis->rank, nullptr, type_of(pass));
    const lc_view_t view = lc_view_of(&all);
    const double recomputed =
        (double)(lc_max(0, pass->bands - pass->kept) * pass->width * all.columns);
    return lc_allreduce_sum(pass->crew->context,
                            lc_get_pass_cost(&view, pass->outputs) + recomputed * pass->crew->cost);
}

static int64_t slot_of(const lc_feature_pass_t *pass, int64_t band)
{
    return pass->rows.count < pass->all.count ? pass->kept - 1 - band : band;
}

static void forget_selection(const lc_feature_pass_t *pass)
{
    for (int64_t band = 0;
         pass->rows.count < pass->all.count && band < lc_min(pass->bands, pass->kept); band++)
        pass->tiles[slot_of(pass, band)].rows = 0;
}

void lc_feature_pass_select(lc_feature_pass_t *pass, lc_pick_t rows)
{
    forget_selection(pass);
    pass->rows = rows;
    pass->bands = lc_divide_up(rows.count, pass->width);
    forget_selection(pass);
}

/* Landmarks x the band's rows. */
static lc_matrix_t tile_of(const lc_feature_pass_t *pass, int64_t lane, int64_t band)
{
    const bool is_kept = band < pass->kept;
    const int64_t slot = slot_of(pass, band);
    if (is_kept && pass->tiles[slot].rows > 0)
        return pass->tiles[slot];
    lc_edge_t *top = &pass->crew->hands[lane].top;
    void *values = is_kept ? lc_element(pass->store, type_of(pass), slot * pass->tile_size)
                           : pass->lanes[lane].tile;
    lc_edge_load(top, lc_pick_part(pass->rows, band * pass->width, pass->width));
    if (!lc_kernel_tile(&pass->landmarks, 0, pass->basis->rank, top, values))
        pass->crew->failed = true;
    lc_matrix_t tile = lc_dense_matrix(pass->basis->rank, top->rows.rows, values, type_of(pass));
    tile.stride = lc_tile_stride(top);
    if (is_kept)
        pass->tiles[slot] = tile;
    return tile;
}

/* One function is summed in double. Its loss is then smooth in the weights even where the kernel's
 * values are rounded, as a line search needs. */
static void score(const visit_t *visit, const struct lc_feature_lane *lane, const lc_matrix_t *tile)
{
    const lc_feature_pass_t *pass = visit->pass;
    const int64_t count = tile->columns, outputs = pass->outputs;
    if (outputs == 1) {
        for (int64_t i = 0; i < count; i++)
            lane->scores[i] = *visit->intercepts;
        lc_kernel_loops(&pass->crew->gram->kernel)
            ->add_rows(tile->values, tile->stride, pass->sequence, 0, pass->coefficients,
                       tile->rows, count, lane->scores);
        return;
    }
    memset(lane->by_row, 0, (size_t)(count * outputs) * lc_type_size(tile->type));
    lc_tile_accumulate(tile, pass->rounded, outputs, lane->by_row);
    lc_scores_by_output(lane->by_row, tile->type, count, outputs, visit->intercepts, lane->scores);
}

static double visit_band(const visit_t *visit, int64_t lane_index, int64_t band)
{
    static const double one = 1;
    const lc_feature_pass_t *pass = visit->pass;
    const struct lc_feature_lane *lane = &pass->lanes[lane_index];
    const lc_matrix_t tile = tile_of(pass, lane_index, band);
    const int64_t count = tile.columns, outputs = pass->outputs, size = tile.rows * outputs;

    score(visit, lane, &tile);
    const double value = visit->link(visit->closure, band * pass->width, count, lane->scores);
    lc_slopes_by_row(lane->scores, count, outputs, lane->sums + size, lane->by_row, tile.type);
    lc_tile_multiply(&tile, lane->by_row, outputs, lane->part);
    lc_kernel_loops(&pass->crew->gram->kernel)
        ->add_rows(lane->part, 0, pass->sequence, 0, &one, 1, size, lane->sums);
    return value;
}

/* The lanes take the bands in turn, so each has its share of those that are computed again. */
static void visit_lane(void *closure, int64_t lane, int worker)
{
    (void)worker;
    const visit_t *visit = closure;
    const lc_feature_pass_t *pass = visit->pass;
    const lc_crew_t *crew = pass->crew;
    double value = 0;
    LC_ZERO(pass->lanes[lane].sums, (pass->basis->rank + 1) * pass->outputs);
    for (int64_t band = lane;
         band < pass->bands && !crew->failed && !lc_is_cancelled(crew->context);
         band += crew->count)
        value += visit_band(visit, lane, band);
    pass->lanes[lane].value = value;
}

double lc_feature_pass(const lc_feature_pass_t *pass, const double *w, lc_loss_callback_fn link,
                       void *closure, double *out)
{
    const lc_crew_t *crew = pass->crew;
    const lc_basis_t *basis = pass->basis;
    const int64_t size = basis->rank * pass->outputs;
    LC_COPY(pass->coefficients, w, size);
    lc_root_solve(basis->root, basis->rank, true, pass->coefficients, pass->outputs);
    lc_simd()->convert(pass->rounded, type_of(pass), pass->coefficients, LC_F64, size, nullptr,
                       nullptr, 1);

    visit_t visit = {pass, w + size, link, closure};
    lc_parallel_for(crew->context, crew->count, crew->count, visit_lane, &visit);
    double value = 0;
    LC_ZERO(out, size + pass->outputs);
    for (int i = 0; i < crew->count; i++) {
        value += pass->lanes[i].value;
        lc_axpy(crew->context, size + pass->outputs, out, 1, pass->lanes[i].sums);
    }
    lc_allreduce_sum_array(crew->context, out, size + pass->outputs);
    lc_root_solve(basis->root, basis->rank, false, out, pass->outputs);
    return lc_allreduce_sum(crew->context, value);
}
