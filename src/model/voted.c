/* The voted perceptron's predictor (Freund and Schapire 1999).
 *
 * It replays the updates on a tile of rows, keeping each function's running value. Every set of
 * weights votes once for each step that it lasted: with its sign, or in a joint model for its best
 * class. A margin is the sum of the votes over the number of steps. */
#include "model/expansion.h"

/* A tile keeps the kernel values of all vectors, so it is narrowed to hold about this many. */
enum { TILE_VALUES = 1 << 22, NARROWEST_TILE = 16, WIDEST_TILE = 128 };

typedef struct ballot {
    void *inner;    /* the expansion predictor's scratch, or one row of a precomputed kernel */
    double *values; /* vectors x width */
    int64_t width, functions;
    bool joint;
    double *running, *votes; /* functions x width */
    double *since;           /* per function: the step up to which its votes have been counted */
    double *top, *winner;    /* per row */
} ballot_t;

static bool is_precomputed(const lc_model_t *model)
{
    return model->expansion.kernel.type == LC_KERNEL_PRECOMPUTED;
}

static int64_t plan(const lc_model_t *model, lc_view_t *view, double *row_flops)
{
    const int64_t rows = lc_expansion_predictor.plan(model, view, row_flops);
    const int64_t per_row =
        model->expansion.coefficients.columns + model->expansion.coefficients.rows;
    *row_flops += (double)model->history.updates.count;
    return lc_min(rows, lc_clamp(TILE_VALUES / per_row, NARROWEST_TILE, WIDEST_TILE));
}

static void *open_ballot(const lc_model_t *model, const lc_view_t *view, int64_t tile_rows,
                         lc_arena_t *arena)
{
    const int64_t functions = model->expansion.coefficients.rows;
    const ballot_t ballot = {
        .inner = is_precomputed(model) ? LC_NEW(arena, double, model->columns)
                                       : lc_expansion_predictor.open(model, view, tile_rows, arena),
        .values = LC_NEW(arena, double, model->expansion.coefficients.columns *tile_rows),
        .functions = functions,
        .joint = model->decision.scheme == LC_SCHEME_JOINT,
        .running = LC_NEW(arena, double, functions *tile_rows),
        .votes = LC_NEW(arena, double, functions *tile_rows),
        .since = LC_NEW(arena, double, functions),
        .top = LC_NEW(arena, double, tile_rows),
        .winner = LC_NEW(arena, double, tile_rows)};
    return LC_CLONE(arena, ballot_t, &ballot, 1);
}

static void look_up_values(const lc_model_t *model, const lc_view_t *view, int64_t first,
                           const ballot_t *ballot)
{
    const lc_expansion_t *expansion = &model->expansion;
    double *row = ballot->inner;
    for (int64_t i = 0; i < ballot->width; i++) {
        lc_view_read_row(view, first + i, 1, row, LC_F64);
        const bool finite = lc_simd()->all_finite(row, LC_F64, model->columns);
        for (int64_t vector = 0; vector < expansion->coefficients.columns; vector++)
            ballot->values[vector * ballot->width + i] =
                finite ? row[(int64_t)expansion->support[vector]] : (double)NAN;
    }
}

static void vote_for_best(const ballot_t *ballot, double steps)
{
    const int64_t width = ballot->width;
    double *restrict top = ballot->top, *restrict winner = ballot->winner;
    LC_COPY(top, ballot->running, width);
    LC_ZERO(winner, width);
    for (int64_t k = 1; k < ballot->functions; k++) {
        const double *restrict running = ballot->running + k * width;
        for (int64_t i = 0; i < width; i++) {
            winner[i] = running[i] > top[i] ? (double)k : winner[i];
            top[i] = running[i] > top[i] ? running[i] : top[i];
        }
    }
    for (int64_t i = 0; i < width; i++)
        ballot->votes[(int64_t)winner[i] * width + i] += steps;
}

/* Counts the votes of a function's present weights, which last until `step`. */
static void vote_until(const ballot_t *ballot, int64_t function, double step)
{
    double *since = &ballot->since[ballot->joint ? 0 : function];
    const double steps = step - *since, *running = ballot->running + function * ballot->width;
    double *votes = ballot->votes + function * ballot->width;
    *since = step;
    if (ballot->joint && steps > 0)
        vote_for_best(ballot, steps);
    for (int64_t i = 0; !ballot->joint && i < ballot->width; i++)
        votes[i] += (running[i] > 0 ? steps : 0) - (running[i] < 0 ? steps : 0);
}

static void replay(const lc_model_t *model, const ballot_t *ballot)
{
    const lc_update_t *updates = (const lc_update_t *)model->history.updates.values;
    const double constant = lc_params_is(&model->params, LC_OPTION_FIT_INTERCEPT, "true");
    const int64_t width = ballot->width;
    LC_ZERO(ballot->running, ballot->functions * width);
    LC_ZERO(ballot->votes, ballot->functions * width);
    LC_ZERO(ballot->since, ballot->functions);
    for (int64_t at = 0; at < model->history.updates.count / LC_UPDATE_FIELDS; at++) {
        const lc_update_t update = updates[at];
        const double *values = ballot->values + (int64_t)update.vector * width;
        double *running = ballot->running + (int64_t)update.function * width;
        vote_until(ballot, (int64_t)update.function, update.step);
        for (int64_t i = 0; i < width; i++)
            running[i] += update.amount * (values[i] + constant);
    }
}

static bool margins(const lc_model_t *model, const lc_view_t *view, int64_t first, int64_t count,
                    void *scratch, double *out)
{
    ballot_t *ballot = scratch;
    ballot->width = count;
    if (is_precomputed(model))
        look_up_values(model, view, first, ballot);
    else if (!lc_expansion_values(model, view, first, count, ballot->inner, ballot->values))
        return false;
    replay(model, ballot);
    for (int64_t k = 0; k < ballot->functions; k++) {
        const double steps = model->history.steps.values[k];
        vote_until(ballot, k, steps);
        for (int64_t i = 0; i < count; i++) {
            const int64_t at = k * count + i;
            out[i * ballot->functions + k] =
                isfinite(ballot->running[at]) ? ballot->votes[at] / fmax(steps, 1) : (double)NAN;
        }
    }
    return true;
}

const lc_predictor_t lc_voted_predictor = {plan, open_ballot, .margins = margins};
