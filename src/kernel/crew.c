#include "kernel/crew.h"

#include "linalg/product.h"

/* The hands may take this share of the run's memory. */
#define HANDS_SHARE 0.25

/* Tiles are narrowed until each thread has this many, so that none waits long for the last. */
enum { TASKS_PER_THREAD = 4 };

/* Pairings are read fastest along whole lines. */
enum { LOOKUP_HEIGHT = 32, LOOKUP_WIDTH = 2048 };

/* Reading a row for the linear kernel costs as much as this many of its values. */
#define LINEAR_ROW_VALUES 16.0

typedef struct pass {
    lc_crew_t *crew;
    const lc_block_job_t *job;
    const lc_edge_t *side;
    int64_t side_first, width;
} pass_t;

lc_status_t lc_crew_init(lc_crew_t *crew, const lc_gram_t *gram, int64_t rows,
                         lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    const lc_kernel_t *kernel = &gram->kernel;
    const bool looks_up = lc_gram_looks_up(gram);
    const int64_t height =
        lc_min(looks_up ? LOOKUP_HEIGHT : lc_tile_height(kernel, &gram->view), rows);
    const int64_t width =
        lc_min(looks_up ? LOOKUP_WIDTH : lc_tile_width(kernel, &gram->view), rows);
    const int64_t tile_size = height * lc_round_up(width, LC_PANEL_WIDTH);
    const size_t size = lc_type_size(kernel->precision);
    const double cost = looks_up ? LC_LOOKUP_FLOPS : lc_kernel_cost(kernel, &gram->view);
    const double bytes = lc_edge_bytes(kernel, &gram->view, height, false) +
                         lc_edge_bytes(kernel, &gram->view, width, true) +
                         (double)tile_size * (double)size;
    const int count = (int)fmin(lc_get_thread_count(context, (double)rows * (double)height * cost),
                                1 + HANDS_SHARE * context->available_bytes / bytes);
    LC_TRY(lc_reserve_memory(context, count * bytes, "a tile of the kernel", error));

    *crew = (lc_crew_t){.gram = gram,
                        .context = context,
                        .height = height,
                        .width = width,
                        .cost = cost,
                        .count = count,
                        .hands = LC_NEW(arena, lc_hand_t, count),
                        .sequence = LC_NEW(arena, int32_t, height)};
    if (kernel->type == LC_KERNEL_LINEAR)
        crew->direction = LC_NEW(arena, double, gram->view.columns);
    for (int i = 0; crew->hands && i < count; i++) {
        lc_edge_init(&crew->hands[i].side, gram, height, false, arena);
        lc_edge_init(&crew->hands[i].top, gram, width, true, arena);
        crew->hands[i].tile = lc_arena_allocate(arena, tile_size, size);
    }
    for (int32_t i = 0; crew->sequence && i < height; i++)
        crew->sequence[i] = i;
    return lc_arena_check(arena, error);
}

lc_status_t lc_crew_check(const lc_crew_t *crew, lc_error_t **error)
{
    return crew->failed ? LC_FAIL(error, LC_ERROR_CALLBACK, "the kernel callback failed")
                        : lc_check_cancellation(crew->context, error);
}

static void run_tile(void *closure, int64_t task, int worker)
{
    const pass_t *pass = closure;
    lc_crew_t *crew = pass->crew;
    const lc_block_job_t *job = pass->job;
    const lc_kernel_t *kernel = &crew->gram->kernel;
    lc_hand_t *hand = &crew->hands[worker];
    const int64_t first = task * pass->width;
    const int64_t skipped = job->lower ? lc_max(0, first - pass->side_first) : 0;
    const int64_t side_first = pass->side_first + skipped, height = pass->side->rows.rows - skipped;
    const lc_pick_t top = lc_pick_part(job->top, first, pass->width);
    if (crew->failed)
        return;
    lc_edge_load(&hand->top, top);
    if (!lc_kernel_tile(pass->side, skipped, height, &hand->top, hand->tile))
        crew->failed = true;

    const int64_t stride = lc_tile_stride(&hand->top);
    if (job->weights)
        lc_kernel_loops(kernel)->add_rows(hand->tile, stride, crew->sequence, 0,
                                          job->weights + side_first, height, top.count,
                                          job->sums + first);
    for (int64_t i = 0; job->store.values && i < height; i++) {
        const int64_t line = job->store.lines ? job->store.lines[side_first + i] : side_first + i;
        memcpy(lc_element(job->store.values, kernel->precision, line * job->store.stride + first),
               lc_element(hand->tile, kernel->precision, i * stride),
               (size_t)top.count * lc_type_size(kernel->precision));
    }
}

/* Goes through the side rows a band at a time, sharing its tiles among the threads. The bands are
 * of nearly equal height, since a thin one would use the matrix product poorly. */
static void run_bands(pass_t *pass, int worker, int threads)
{
    lc_crew_t *crew = pass->crew;
    const lc_block_job_t *job = pass->job;
    lc_edge_t *side = &crew->hands[worker].side;
    const int64_t bands = lc_divide_up(job->side.count, crew->height);
    pass->side = side;
    for (int64_t band = 0; band < bands && !lc_is_cancelled(crew->context); band++) {
        const int64_t end = lc_get_partition_offset(job->side.count, bands, band + 1);
        pass->side_first = lc_get_partition_offset(job->side.count, bands, band);
        lc_edge_load(side, lc_pick_part(job->side, pass->side_first, end - pass->side_first));
        const int64_t tiles = lc_divide_up(job->lower ? end : job->top.count, pass->width);
        if (threads > 1)
            lc_parallel_for(crew->context, threads, tiles, run_tile, pass);
        for (int64_t tile = 0; threads == 1 && tile < tiles && !lc_is_cancelled(crew->context);
             tile++)
            run_tile(pass, tile, worker);
    }
}

static void project_tile(void *closure, int64_t task, int worker)
{
    const pass_t *pass = closure;
    lc_hand_t *hand = &pass->crew->hands[worker];
    const lc_pick_t top = lc_pick_part(pass->job->top, task * pass->width, pass->width);
    lc_edge_load(&hand->side, top);
    lc_tile_multiply(&hand->side.rows, pass->crew->direction, 1, hand->tile);
    for (int64_t i = 0; i < top.count; i++)
        pass->job->sums[task * pass->width + i] += ((const double *)hand->tile)[i];
}

/* With the linear kernel the weighted side rows collapse to one direction. */
static void run_linear(lc_crew_t *crew, const lc_block_job_t *job)
{
    lc_edge_t *side = &crew->hands[0].side;
    LC_ZERO(crew->direction, crew->gram->view.columns);
    for (int64_t first = 0; first < job->side.count; first += crew->height) {
        lc_edge_load(side, lc_pick_part(job->side, first, crew->height));
        lc_tile_accumulate(&side->rows, job->weights + first, 1, crew->direction);
    }
    pass_t pass = {.crew = crew, .job = job, .width = crew->height};
    const int threads =
        lc_get_thread_count(crew->context, LINEAR_ROW_VALUES * crew->cost * (double)job->top.count);
    lc_parallel_for(crew->context, (int)lc_min(threads, crew->count),
                    lc_divide_up(job->top.count, pass.width), project_tile, &pass);
}

void lc_crew_run(lc_crew_t *crew, const lc_block_job_t *job)
{
    if (job->side.count == 0 || job->top.count == 0)
        return;
    if (crew->direction && !job->store.values) {
        run_linear(crew, job);
        return;
    }
    const double band_cost =
        crew->cost * (double)lc_min(job->side.count, crew->height) * (double)job->top.count;
    const int threads = (int)lc_min(lc_get_thread_count(crew->context, band_cost), crew->count);
    const int64_t share = lc_round_up(
        lc_divide_up(job->top.count, (int64_t)TASKS_PER_THREAD * threads), LC_PANEL_WIDTH);
    pass_t pass = {.crew = crew,
                   .job = job,
                   .width = threads > 1 || job->lower ? lc_min(share, crew->width) : crew->width};
    run_bands(&pass, 0, threads);
}

void lc_crew_run_alone(lc_crew_t *crew, int worker, const lc_block_job_t *job)
{
    pass_t pass = {.crew = crew, .job = job, .width = crew->width};
    run_bands(&pass, worker, 1);
}
