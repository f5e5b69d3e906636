/* The perceptron through a kernel.
 *
 * Every row's scores are kept, so an update costs one kernel value per row and a row that is right
 * costs nothing. Updates wait until there are enough for a matrix product. Until then, the block of
 * rows at hand adds them to its own copy of the scores. */
#include "kernel/crew.h"
#include "train/perceptron/lesson.h"

enum { BLOCK_ROWS = 64, MOST_WAITING = 192, SIDE_ROWS = MOST_WAITING + BLOCK_ROWS };

/* Waiting updates reach the scores of this many rows at a time. */
enum { CHUNK_ROWS = 2048 };

typedef struct dual {
    lc_lesson_t *lesson;
    lc_crew_t crew;
    int64_t rows, functions;
    double *scores;       /* functions x rows, without the intercepts and the waiting updates */
    double *block_scores; /* functions x BLOCK_ROWS */
    double *row_scores;   /* of one row, with the intercepts */
    void *values;         /* of the kernel: side x chunk */
    int64_t stride;

    int64_t waiting, side[SIDE_ROWS]; /* the points that wait, and then those of the block */
    int64_t *counts;                  /* per function: its waiting updates */
    int32_t *lines;                   /* functions x SIDE_ROWS: their places in `side` */
    double *amounts;
} dual_t;

static void postpone(dual_t *dual, int64_t function, double amount)
{
    const int64_t at = function * SIDE_ROWS + dual->counts[function]++;
    dual->lines[at] = (int32_t)dual->waiting;
    dual->amounts[at] = amount;
}

/* Works out the kernel between the first `height` points of the side and `top`, and adds the
 * waiting updates to each function's sums, which are `stride` apart. */
static void add_waiting(dual_t *dual, int64_t height, lc_pick_t top, double *sums, int64_t stride)
{
    lc_crew_run(&dual->crew, &(lc_block_job_t){{dual->side, 0, height},
                                               top,
                                               .store = {dual->values, dual->stride, nullptr}});
    for (int64_t k = 0; k < dual->functions; k++)
        lc_kernel_loops(&dual->crew.gram->kernel)
            ->add_rows(dual->values, dual->stride, dual->lines + k * SIDE_ROWS, 0,
                       dual->amounts + k * SIDE_ROWS, dual->counts[k], top.count,
                       sums + k * stride);
}

static void flush(dual_t *dual)
{
    const lc_pick_t all = {dual->lesson->points, dual->lesson->school->inherited, dual->rows};
    for (int64_t first = 0; dual->waiting > 0 && first < dual->rows; first += CHUNK_ROWS)
        add_waiting(dual, dual->waiting, lc_pick_part(all, first, CHUNK_ROWS), dual->scores + first,
                    dual->rows);
    dual->waiting = 0;
    LC_ZERO(dual->counts, dual->functions);
}

static void open_block(dual_t *dual, int64_t waiting, int64_t count)
{
    const lc_pick_t block = {dual->side, waiting, count};
    add_waiting(dual, waiting + count, block, dual->block_scores, BLOCK_ROWS);
}

/* With no update waiting, a block needs no kernel value before its first mistake. */
static void learn_block(dual_t *dual, int64_t first, int64_t count)
{
    lc_lesson_t *lesson = dual->lesson;
    const lc_kernel_t *kernel = &dual->crew.gram->kernel;
    const int64_t waiting = dual->waiting;
    if (waiting > 0)
        open_block(dual, waiting, count);
    for (int64_t i = 0; i < count; i++) {
        for (int64_t k = 0; k < dual->functions; k++)
            dual->row_scores[k] =
                dual->block_scores[k * BLOCK_ROWS + i] +
                lesson->coefficients.latest[(k + 1) * (lesson->point_count + 1) - 1];
        const int changes = lc_lesson_judge(lesson, first + i, dual->row_scores, 1);
        if (changes == 0)
            continue;
        if (dual->waiting == 0)
            open_block(dual, 0, count);
        for (const lc_change_t *change = lesson->changes; change < lesson->changes + changes;
             change++) {
            lc_kernel_loops(kernel)->add_rows(
                dual->values, dual->stride, &(int32_t){(int32_t)(waiting + i)}, 0, &change->amount,
                1, count, dual->block_scores + (int64_t)change->function * BLOCK_ROWS);
            postpone(dual, change->function, change->amount);
        }
        dual->side[dual->waiting++] = dual->side[waiting + i];
    }
}

static lc_status_t visit(void *self, int64_t first, int64_t count, lc_error_t **error)
{
    dual_t *dual = self;
    lc_lesson_t *lesson = dual->lesson;
    if (first == 0 || dual->waiting > MOST_WAITING)
        flush(dual);
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = lesson->epochs.order[first + i];
        dual->side[dual->waiting + i] = lesson->points[lesson->school->inherited + row];
        for (int64_t k = 0; k < dual->functions; k++)
            dual->block_scores[k * BLOCK_ROWS + i] = dual->scores[k * dual->rows + row];
    }
    learn_block(dual, first, count);
    LC_TRY(lc_crew_check(&dual->crew, error));
    if (!lc_simd()->all_finite(dual->block_scores, LC_F64, dual->functions * BLOCK_ROWS))
        return LC_FAIL(error, LC_ERROR_RANGE,
                       "the kernel gave values that are not finite, or too large to sum");
    return lc_lesson_check(lesson, error);
}

/* The earlier model's coefficients are so many updates. */
static void resume(dual_t *dual)
{
    const lc_lesson_t *lesson = dual->lesson;
    for (int64_t point = 0; point < lesson->school->inherited; point++) {
        bool used = false;
        for (int64_t k = 0; k < dual->functions; k++) {
            const double amount =
                lesson->coefficients.latest[k * (lesson->point_count + 1) + point];
            if (amount != 0)
                postpone(dual, k, amount);
            used |= amount != 0;
        }
        dual->side[dual->waiting] = point;
        dual->waiting += used;
        if (dual->waiting == SIDE_ROWS)
            flush(dual);
    }
}

lc_status_t lc_learn_dual(lc_lesson_t *lesson, lc_error_t **error)
{
    const lc_gram_t *gram = &((const lc_machine_t *)lesson->school->points.state)->quick;
    const int64_t rows = lesson->problem->sample.view.rows, functions = lesson->problem->functions;
    const int64_t stride = lc_round_up(lc_min(rows, CHUNK_ROWS), LC_TILE_PADDING) | LC_TILE_PADDING;
    const size_t size = lc_type_size(gram->kernel.precision);
    lc_arena_t *arena = &lesson->arena;
    LC_TRY(lc_reserve_memory(lesson->context,
                             (double)(rows + 2L * SIDE_ROWS) * (double)functions * sizeof(double) +
                                 (double)(SIDE_ROWS * stride) * (double)size,
                             "the scores of these rows", error));
    dual_t dual = {.lesson = lesson,
                   .rows = rows,
                   .functions = functions,
                   .scores = LC_NEW(arena, double, functions *rows),
                   .block_scores = LC_NEW(arena, double, functions *BLOCK_ROWS),
                   .row_scores = LC_NEW(arena, double, functions),
                   .values = lc_arena_allocate(arena, SIDE_ROWS * stride, size),
                   .stride = stride,
                   .counts = LC_NEW(arena, int64_t, functions),
                   .lines = LC_NEW(arena, int32_t, functions *SIDE_ROWS),
                   .amounts = LC_NEW(arena, double, functions *SIDE_ROWS)};
    LC_TRY(lc_crew_init(&dual.crew, gram, lc_max(1, lesson->point_count), lesson->context, arena,
                        error));
    resume(&dual);
    return lc_lesson_run(lesson, &(lc_learner_t){&dual, visit, BLOCK_ROWS}, error);
}
