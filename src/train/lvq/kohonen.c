/* Kohonen's rules: LVQ1, OLVQ1, LVQ2.1 and LVQ3.
 *
 * Each row moves one or two prototypes, and the next row must see that. Dense rows are still
 * multiplied a block at a time: a prototype that moves becomes (1 - a) w + a x, so its products
 * with the rest of the block follow from the products of the rows with each other. For sparse rows
 * a prototype is kept as a scale times a vector, so that a step costs only the row's entries. */
#include "linalg/cursor.h"
#include "linalg/product.h"
#include "train/lvq/lvq.h"

#define DEFAULT_RATE 0.03
#define DEFAULT_OLVQ_RATE 0.3

/* lvq2 and lvq3 push prototypes apart for as long as they run. At the default rate they are safe
 * for about this many steps per prototype, so a longer default run gets a lower rate. */
#define STABLE_STEPS 300.0

/* The rate of a continued lvq1 model has halved after this many rows per prototype. */
static constexpr double HALF_RATE_ROWS = 200;

/* The exponential and inverse schedules end at this share of the first rate. */
#define LAST_SHARE 0.01

/* A block has a part for each thread, if a part is enough work. A longer one uses the matrix
 * product better, and has more to correct at each step. */
static constexpr int PART_ROWS = 48;
static constexpr int MOST_PARTS = 4;
static constexpr int ROWS_PER_LOOK = 256;
#define PART_FLOPS 3e6

/* A scale is multiplied in when it leaves this range. */
#define SCALE_RANGE 1e50

typedef enum schedule { LINEAR, EXPONENTIAL, INVERSE, CONSTANT } schedule_t;

typedef struct kohonen {
    lc_lvq_t *lvq;
    lc_codebook_t *codebook;
    lc_finder_t finder;
    int64_t block_rows, count; /* the most, and those at hand */
    int parts;                 /* threads that share a block */
    int64_t *order, *sources;
    int32_t *classes; /* of each prototype */
    void *gram;       /* of the block's rows */
    double *scales;   /* of each prototype, if the rows are sparse */

    schedule_t schedule;
    double first_rate, epsilon;
    double window; /* the least ratio of squared distances */
    double reach;  /* the squared distance beyond which a row is wild */
    double steps, planned_steps, mistakes;
    double row_count;       /* in one epoch */
    double prior_row_count; /* of the model that is continued, or 0 */
} kohonen_t;

static bool is_rate_continued(const kohonen_t *kohonen)
{
    return kohonen->prior_row_count > 0 && kohonen->schedule != CONSTANT;
}

/* A continued model has no last step to decay towards. Its rate is a function of the rows seen per
 * prototype, and so does not depend on how they were divided into batches. */
static double get_continued_rate(const kohonen_t *kohonen, double done)
{
    const double rows_seen = kohonen->prior_row_count + done * kohonen->row_count;
    const double decay = 1 + rows_seen / (HALF_RATE_ROWS * (double)kohonen->codebook->count);
    /* lvq2 and lvq3 push prototypes apart, so the sum of their rates must be bounded. */
    return kohonen->first_rate / (kohonen->lvq->rule >= LC_LVQ2 ? decay * decay : decay);
}

static double rate_now(const kohonen_t *kohonen)
{
    const double done = kohonen->steps / kohonen->planned_steps;
    if (is_rate_continued(kohonen))
        return get_continued_rate(kohonen, done);
    switch (kohonen->schedule) {
    case LINEAR:
        return kohonen->first_rate * (1 - done);
    case EXPONENTIAL:
        return kohonen->first_rate * pow(LAST_SHARE, done);
    case INVERSE:
        return kohonen->first_rate / (1 + done * (1 / LAST_SHARE - 1));
    default:
        return kohonen->first_rate;
    }
}

/* What makes a prototype of this square a unit vector again, under the cosine distance. */
static double unit_factor(const kohonen_t *kohonen, double square)
{
    return kohonen->codebook->metric.cosine && square >= DBL_MIN ? 1 / sqrt(square) : 1;
}

static void move_dense(kohonen_t *kohonen, int64_t i, int64_t prototype, double rate)
{
    lc_codebook_t *codebook = kohonen->codebook;
    lc_finder_t *finder = &kohonen->finder;
    const lc_simd_t *simd = codebook->bank.simd;
    const lc_row_t x = lc_finder_point(finder, i, prototype);
    double *point = codebook->points + prototype * x.count;
    const double factor = unit_factor(kohonen, simd->approach(point, x.values, x.count, rate));
    for (int64_t j = 0; factor != 1 && j < x.count; j++)
        point[j] *= factor;
    lc_codebook_refresh(codebook, prototype);
    const lc_type_t type = codebook->type;
    const double keep = factor * (1 - rate), take = factor * rate;
    for (int64_t later = i + 1; later < kohonen->count; later++) {
        const int64_t at = later * finder->stride + prototype;
        lc_set_real(finder->dots, type, at,
                    keep * lc_real_at(finder->dots, type, at) +
                        take * lc_real_at(kohonen->gram, type, later * kohonen->block_rows + i));
    }
}

static void multiply_in(const kohonen_t *kohonen, int64_t prototype)
{
    const lc_weight_layout_t *bank = &kohonen->codebook->bank;
    for (int64_t j = 0; j < bank->columns; j++)
        kohonen->codebook->points[lc_get_weight_index(bank, j, prototype)] *=
            kohonen->scales[prototype];
    kohonen->scales[prototype] = 1;
}

static void move_sparse(kohonen_t *kohonen, int64_t prototype, double rate)
{
    const lc_codebook_t *codebook = kohonen->codebook;
    const lc_row_t x = lc_finder_point(&kohonen->finder, 0, prototype);
    double *half = (double *)codebook->halves + prototype, *scale = kohonen->scales + prototype;
    const double keep = 1 - rate, dot = ((const double *)kohonen->finder.dots)[prototype];
    const double square =
        2 * keep * (keep * *half + rate * dot) + rate * rate * kohonen->finder.squares[0];
    *scale *= keep;
    if (!(*scale > 1 / SCALE_RANGE && *scale < SCALE_RANGE))
        multiply_in(kohonen, prototype);
    lc_layout_add_row(&codebook->bank, codebook->points, prototype, &x, rate / *scale);
    const double factor = unit_factor(kohonen, square);
    *scale *= factor;
    *half = square * factor * factor / 2;
}

/* A positive rate attracts and a negative one repels. No step goes past the row. */
static void move(kohonen_t *kohonen, int64_t i, int64_t prototype, double rate)
{
    rate = rate > 1 ? 1 : rate < -1 ? -1 : rate;
    if (kohonen->scales)
        move_sparse(kohonen, prototype, rate);
    else
        move_dense(kohonen, i, prototype, rate);
}

static void move_pair(kohonen_t *kohonen, int64_t i, int64_t nearest, int32_t target, double rate)
{
    lc_finder_t *finder = &kohonen->finder;
    const int64_t second = lc_finder_nearest_outside(finder, i, nearest, nearest + 1).prototype;
    const bool rights[] = {kohonen->classes[nearest] == target, kohonen->classes[second] == target};
    const bool both = rights[0] && rights[1] && kohonen->lvq->rule == LC_LVQ3;
    if ((rights[0] == rights[1] && !both) ||
        !(lc_finder_distance(finder, i, nearest) >
          kohonen->window * lc_finder_distance(finder, i, second)))
        return;
    rate *= both ? kohonen->epsilon : 1;
    move(kohonen, i, nearest, rights[0] ? rate : -rate);
    move(kohonen, i, second, rights[1] ? rate : -rate);
}

/* A step is in proportion to the distance, so one from a wild row would lose its prototype. A row
 * near the origin is not wild, however far the prototypes have been pushed; but a later batch may
 * have an origin of its own. */
static bool is_wild(const kohonen_t *kohonen, int64_t i, lc_match_t winner)
{
    return !(winner.distance <= kohonen->reach) &&
           (kohonen->lvq->job->initial_model || kohonen->finder.squares[i] > kohonen->reach);
}

static void learn_row(kohonen_t *kohonen, int64_t i, int64_t row)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    const int32_t target = (int32_t)lvq->job->sample.targets[row];
    const double weight = lvq->job->sample.weights[row] / lvq->mean_weight;
    const lc_match_t winner = lc_finder_nearest(&kohonen->finder, i, 0, kohonen->codebook->count);
    const int64_t nearest = winner.prototype;
    const double sign = kohonen->classes[nearest] == target ? 1 : -1;
    kohonen->mistakes += sign < 0;
    if (is_wild(kohonen, i, winner))
        return;
    if (lvq->rule == LC_OLVQ1) {
        const double rate = lvq->memory[nearest], next = rate / (1 + sign * weight * rate);
        move(kohonen, i, nearest, sign * weight * rate);
        lvq->memory[nearest] = next > 0 && next < kohonen->first_rate ? next : kohonen->first_rate;
    } else if (lvq->rule == LC_LVQ1) {
        move(kohonen, i, nearest, sign * weight * rate_now(kohonen));
    } else {
        move_pair(kohonen, i, nearest, target, weight * rate_now(kohonen));
    }
}

/* A row needs its products only with those before it. */
static void compare_part(void *closure, int64_t part, int worker)
{
    (void)worker;
    const kohonen_t *kohonen = closure;
    const lc_matrix_t *block = &kohonen->finder.quick;
    const int64_t first = lc_get_partition_offset(block->rows, kohonen->parts, part),
                  end = lc_get_partition_offset(block->rows, kohonen->parts, part + 1);
    const lc_matrix_t rows = lc_matrix_slice(block, first, end - first),
                      before = lc_matrix_slice(block, 0, end);
    if (first == end)
        return;
    lc_finder_compare(&kohonen->finder, first, end - first);
    lc_tile_products(&rows, &before,
                     lc_element(kohonen->gram, block->type, first * kohonen->block_rows),
                     kohonen->block_rows);
}

static void load_block(kohonen_t *kohonen, int64_t first)
{
    lc_finder_t *finder = &kohonen->finder;
    kohonen->count = lc_min(kohonen->block_rows, finder->view.rows - first);
    lc_finder_take(finder, first, kohonen->count);
    if (!kohonen->scales) {
        lc_parallel_for(kohonen->lvq->context, kohonen->parts, kohonen->parts, compare_part,
                        kohonen);
        return;
    }
    lc_finder_compare(finder, 0, 1);
    for (int64_t p = 0; p < kohonen->codebook->count; p++)
        ((double *)finder->dots)[p] *= kohonen->scales[p];
}

/* False if the run has ended first. */
static bool run_epoch(kohonen_t *kohonen)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    for (int64_t i = 0; i < lvq->view.rows; i++)
        kohonen->sources[i] = lc_view_source(&lvq->view, kohonen->order[i]);
    kohonen->mistakes = 0;
    for (int64_t first = 0; first < lvq->view.rows; first += kohonen->count) {
        if (first % ROWS_PER_LOOK < kohonen->block_rows &&
            (lc_is_cancelled(lvq->context) || lc_is_deadline_exceeded(lvq->context)))
            return false;
        load_block(kohonen, first);
        for (int64_t i = 0; i < kohonen->count; i++) {
            const int64_t ahead = lc_min(first + i + kohonen->block_rows, lvq->view.rows - 1);
            lc_prefetch_row(&lvq->view.matrix, kohonen->sources[ahead]);
            learn_row(kohonen, i, kohonen->order[first + i]);
            kohonen->steps++;
        }
    }
    return true;
}

/* The batches of a streamed fit share one schedule. */
static void read_options(kohonen_t *kohonen, int64_t epochs)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    const lc_params_t *params = lvq->job->params;
    const lc_stream_state_t *stream_state = lvq->job->hints.stream_state;
    const double window = lc_params_number(params, LC_OPTION_WINDOW),
                 rows = stream_state ? stream_state->own_rows : (double)lvq->view.rows;
    kohonen->steps = stream_state ? stream_state->visited : 0;
    kohonen->planned_steps = (stream_state ? stream_state->epochs : (double)epochs) * rows;
    kohonen->schedule = (schedule_t)lc_params_choice(params, LC_OPTION_SCHEDULE);
    kohonen->first_rate =
        lc_params_number_or(params, LC_OPTION_LVQ_RATE,
                            lvq->rule == LC_OLVQ1 ? DEFAULT_OLVQ_RATE : DEFAULT_RATE) *
        lvq->restraint;
    kohonen->row_count = rows;
    kohonen->prior_row_count = lvq->job->model->history.rows - rows;
    if (lvq->rule >= LC_LVQ2 && !is_rate_continued(kohonen) &&
        lc_params_is(params, LC_OPTION_LVQ_RATE, "auto") &&
        lc_params_is(params, LC_OPTION_LVQ_EPOCHS, "auto"))
        kohonen->first_rate *=
            fmin(1, STABLE_STEPS * (double)lvq->codebook.count / kohonen->planned_steps);
    kohonen->epsilon = lc_params_number(params, LC_OPTION_LVQ_EPSILON);
    kohonen->window = pow((1 - window) / (1 + window), 2);
}

/* The usual distance from a row to the nearest prototype of another class takes in both the
 * classes' spread and the way between them. */
static double measure_usual_distance(kohonen_t *kohonen)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    const int64_t count = lc_min(lvq->view.rows, LC_MOST_GAUGED);
    double squares[LC_MOST_GAUGED];
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = lc_get_partition_offset(lvq->view.rows, count, i),
                      *own = lvq->starts + (int64_t)lvq->job->sample.targets[row];
        kohonen->sources[0] = lc_view_source(&lvq->view, row);
        lc_finder_load(&kohonen->finder, 0, 1);
        squares[i] =
            fmin(lc_finder_nearest_outside(&kohonen->finder, 0, own[0], own[1]).distance, DBL_MAX);
    }
    return lc_lvq_usual_square(squares, count);
}

/* A small batch may be all wild, so it goes by the last that was not small, if there was one. */
static void set_reach(kohonen_t *kohonen)
{
    double *kept = kohonen->lvq->memory + kohonen->codebook->count;
    if (kohonen->lvq->view.rows >= LC_FEWEST_GAUGED)
        *kept = measure_usual_distance(kohonen);
    const double usual = *kept > 0 ? *kept : measure_usual_distance(kohonen);
    kohonen->reach = usual > 0 ? LC_WILD_RATIO * usual : INFINITY;
}

static void multiply_all_in(const kohonen_t *kohonen)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    if (!kohonen->scales)
        return;
    lc_layout_combine(&lvq->codebook.layout, lvq->prototypes, kohonen->scales, lvq->prototypes,
                      nullptr, nullptr);
    for (int64_t p = 0; p < lvq->codebook.count; p++)
        kohonen->scales[p] = 1;
}

static bool has_diverged(kohonen_t *kohonen)
{
    const lc_lvq_t *lvq = kohonen->lvq;
    if (lvq->view.rows < LC_FEWEST_GAUGED ||
        kohonen->mistakes < LC_SUSPECT_MISTAKES * (double)lvq->view.rows)
        return false;
    multiply_all_in(kohonen);
    return measure_usual_distance(kohonen) > LC_DIVERGED_GROWTH * kohonen->reach / LC_WILD_RATIO;
}

static lc_status_t open_kohonen(kohonen_t *kohonen, lc_error_t **error)
{
    lc_lvq_t *lvq = kohonen->lvq;
    lc_arena_t *arena = &lvq->arena;
    const int64_t rows = lvq->view.rows, count = lvq->codebook.count;
    const bool sparse = lvq->codebook.sparse;
    const double flops = PART_ROWS * lc_finder_cost(&lvq->codebook, &lvq->view);
    kohonen->parts = flops > PART_FLOPS ? (int)lc_min(lvq->context->thread_count, MOST_PARTS) : 1;
    kohonen->block_rows = sparse ? 1 : (int64_t)PART_ROWS * kohonen->parts;
    LC_TRY(lc_reserve_memory(lvq->context, 2.0 * (double)rows * sizeof(int64_t),
                             "the order of the rows", error));
    lc_cursor_prepare(&lvq->view, lvq->context, arena);
    lc_view_t shuffled = lvq->view;
    shuffled.subset = kohonen->sources = LC_NEW(arena, int64_t, rows);
    kohonen->order = LC_NEW(arena, int64_t, rows);
    kohonen->classes = LC_NEW(arena, int32_t, count);
    kohonen->gram = LC_NEW(arena, double, kohonen->block_rows * kohonen->block_rows);
    kohonen->scales = sparse ? LC_NEW(arena, double, count) : nullptr;
    lc_finder_init(&kohonen->finder, &lvq->codebook, &shuffled, kohonen->block_rows, arena);
    LC_TRY(lc_arena_check(arena, error));
    for (int64_t i = 0; i < rows; i++)
        kohonen->order[i] = i;
    for (int32_t p = 0, k = 0; p < count; p++) {
        kohonen->classes[p] = k += p == lvq->starts[k + 1];
        lvq->memory[p] = lvq->job->initial_model
                             ? lvq->setback * lvq->job->initial_model->history.latest.values[p]
                             : kohonen->first_rate;
        if (sparse)
            kohonen->scales[p] = 1;
    }
    lc_codebook_fill(&lvq->codebook, lvq->prototypes);
    set_reach(kohonen);
    return LC_OK;
}

lc_status_t lc_lvq_kohonen(lc_lvq_t *lvq, lc_solver_result_t *outcome, lc_error_t **error)
{
    const lc_params_t *params = lvq->job->params;
    const int64_t epochs = lc_pass_limit(lvq->job, LC_OPTION_LVQ_EPOCHS, LC_KOHONEN_EPOCHS);
    kohonen_t kohonen = {.lvq = lvq, .codebook = &lvq->codebook};
    read_options(&kohonen, epochs);
    LC_TRY(open_kohonen(&kohonen, error));
    lc_random_t random = lc_batch_random(lvq->job);
    *outcome = (lc_solver_result_t){.stop = LC_STOP_CONVERGED, .objective = NAN, .gap = NAN};
    while (outcome->iterations < epochs && !lvq->diverged) {
        if (lc_params_is(params, LC_OPTION_SHUFFLE, "true"))
            lc_random_shuffle(&random, kohonen.order, lvq->view.rows);
        if (!run_epoch(&kohonen)) {
            outcome->stop = LC_STOP_TIME_LIMIT;
            break;
        }
        outcome->objective = kohonen.mistakes;
        outcome->iterations++;
        lvq->diverged = lvq->may_give_up && has_diverged(&kohonen);
        lc_report_progress(lvq->context, (double)outcome->iterations / (double)epochs, outcome);
    }
    multiply_all_in(&kohonen);
    return lc_check_cancellation(lvq->context, error);
}
