/* Each row waits for an exponential time, at the rate of its weight, and the first to arrive are
 * drawn. A row's time depends only on the seed and its place, so any number of ranks draw the same.
 */
#include "train/landmarks/draw.h"

#include "runtime/communicator.h"
#include "runtime/random.h"

#include <stdlib.h>

typedef struct arrival {
    double time; /* its logarithm, which no weight can overflow */
    int64_t row;
} arrival_t;

typedef struct draw {
    const lc_training_set_t *sample;
    const lc_context_t *context;
    uint64_t seed;
    int64_t before; /* the rows of the earlier ranks */
    int32_t classes;
    arrival_t *firsts; /* per class */
    lc_arena_t arena;
} draw_t;

static arrival_t arrival_of(const draw_t *draw, int64_t row)
{
    lc_random_t random = lc_random_stream(draw->seed, (uint64_t)(draw->before + row));
    return (arrival_t){log(DBL_MIN - log1p(-lc_random_unit(&random))) -
                           log(draw->sample->weights[row]),
                       draw->before + row};
}

static int compare_arrivals(const void *first, const void *second)
{
    const arrival_t *a = first, *b = second;
    return a->time != b->time ? (a->time > b->time) - (a->time < b->time)
                              : lc_compare_integers(&a->row, &b->row);
}

/* Replaces a rank's arrivals by those of all. */
static lc_status_t gather(draw_t *draw, arrival_t **arrivals, int64_t *count, lc_error_t **error)
{
    const void *bytes = *arrivals;
    int64_t size = *count * (int64_t)sizeof **arrivals;
    LC_TRY(lc_allgather(draw->context, &bytes, &size, &draw->arena, error));
    *arrivals = (arrival_t *)bytes;
    *count = size / (int64_t)sizeof **arrivals;
    return LC_OK;
}

static lc_status_t find_firsts(draw_t *draw, lc_error_t **error)
{
    const lc_training_set_t *sample = draw->sample;
    int64_t count = draw->classes;
    for (int32_t k = 0; k < draw->classes; k++)
        draw->firsts[k].time = INFINITY;
    for (int64_t row = 0; draw->classes > 0 && row < sample->view.rows; row++) {
        const arrival_t arrival = arrival_of(draw, row);
        arrival_t *first = &draw->firsts[(int32_t)sample->targets[row]];
        *first = arrival.time < first->time ? arrival : *first;
    }
    LC_TRY(gather(draw, &draw->firsts, &count, error));
    for (int64_t i = draw->classes; i < count; i++)
        if (draw->firsts[i].time < draw->firsts[i % draw->classes].time)
            draw->firsts[i % draw->classes] = draw->firsts[i];
    return LC_OK;
}

/* The queue has room for twice the count, and drops its later half whenever it is full. Returns its
 * length. */
static int64_t find_earliest(const draw_t *draw, int64_t count, arrival_t *queue)
{
    const lc_training_set_t *sample = draw->sample;
    int64_t length = 0;
    double latest = INFINITY;
    for (int64_t row = 0; row < sample->view.rows; row++) {
        queue[length] = arrival_of(draw, row);
        if (draw->classes > 0 &&
            draw->firsts[(int32_t)sample->targets[row]].row == queue[length].row)
            queue[length].time = -INFINITY;
        length += queue[length].time < latest;
        if (length == 2 * count) {
            qsort(queue, (size_t)length, sizeof *queue, compare_arrivals);
            length = count;
            latest = queue[count - 1].time;
        }
    }
    return length;
}

static lc_status_t draw_rows(draw_t *draw, int64_t count, int64_t *rows, lc_error_t **error)
{
    draw->firsts = LC_NEW(&draw->arena, arrival_t, draw->classes);
    arrival_t *queue = LC_NEW(&draw->arena, arrival_t, 2 * count);
    LC_TRY(lc_arena_check(&draw->arena, error));
    LC_TRY(find_firsts(draw, error));
    int64_t length = find_earliest(draw, count, queue);
    LC_TRY(gather(draw, &queue, &length, error));
    qsort(queue, (size_t)length, sizeof *queue, compare_arrivals);
    for (int64_t j = 0; j < count; j++)
        rows[j] = queue[j].row;
    qsort(rows, (size_t)count, sizeof *rows, lc_compare_integers);
    return LC_OK;
}

lc_status_t lc_landmarks_draw(const lc_job_t *job, int64_t count, int64_t *rows, lc_error_t **error)
{
    draw_t draw = {&job->sample, job->context,
                   (uint64_t)lc_params_number(job->params, LC_OPTION_SEED),
                   (int64_t)lc_exclusive_scan(job->context, (double)job->sample.view.rows),
                   .classes = job->model->decision.trained_count};
    const lc_status_t status = draw_rows(&draw, count, rows, error);
    lc_arena_release(&draw.arena);
    return status;
}
