/* The variables that are held at their optimum are the swept ones of a tableau. Its column for any
 * other then says how the held ones move with that, and how the gradients of the rest do.
 *
 * The sum is kept by the method of multipliers. The multiplier is one more variable, the last,
 * whose gradient is the excess. */
#include "optim/box_qp.h"

#include "linalg/tableau.h"

/* The weight of the squared excess, against the mean of the diagonal. More needs fewer moves of the
 * multiplier, and loses digits. */
static constexpr double PENALTY_WEIGHT = 10.0;

/* Curvature below this share of the mean of the diagonal is taken for rounding error. */
static constexpr double MIN_CURVATURE_RATIO = 1e-10;

/* Rounding error could make it cycle. */
static constexpr int STEPS_PER_VARIABLE = 6;
static constexpr int SPARE_STEPS = 30;

typedef struct search {
    lc_box_qp_t *box;
    lc_tableau_t tableau;
    double *column;
    double penalty_weight, min_curvature;
} search_t;

static double get_distance_to_bound(const lc_box_variable_t *variable, bool rising)
{
    return rising ? variable->upper - variable->value : variable->value - variable->lower;
}

/* The variable whose step promises most, or -1 if the gap is within the goal. */
static int64_t choose_variable(const search_t *search)
{
    const lc_box_qp_t *box = search->box;
    int64_t best = -1;
    double gap = 0, max_gain = 0;
    for (int64_t i = 0; i < box->count; i++) {
        const lc_box_variable_t *variable = &box->variables[i];
        const double up = variable->gradient * (variable->value - variable->upper),
                     down = variable->gradient * (variable->value - variable->lower);
        const double linear = up > down ? up : down,
                     curvature = fabs(search->tableau.diagonal[i]) + search->min_curvature,
                     curved = variable->gradient * variable->gradient / curvature;
        const double gain = linear < curved ? linear : curved;
        gap += linear;
        if (gain > max_gain) {
            max_gain = gain;
            best = i;
        }
    }
    return gap > box->gap_tolerance / 2 ? best : -1;
}

/* Shortens a change to what keeps the held variables within their bounds. Returns the one that
 * stops it, or -1. */
static int64_t find_blocker(const search_t *search, double *change)
{
    const lc_box_qp_t *box = search->box;
    int64_t blocker = -1;
    for (int64_t i = 0; i < box->count; i++) {
        const lc_box_variable_t *variable = &box->variables[i];
        const double rate = -search->column[i] * search->tableau.swept[i],
                     moved = variable->value + rate * *change;
        if (rate * rate > MIN_CURVATURE_RATIO * MIN_CURVATURE_RATIO &&
            (moved > variable->upper || moved < variable->lower)) {
            *change = copysign(
                fmax(0, get_distance_to_bound(variable, moved > variable->upper)) / rate, *change);
            blocker = i;
        }
    }
    return blocker;
}

static void pivot(search_t *search, int64_t index)
{
    lc_tableau_pivot(&search->tableau, index, search->column);
    search->box->variables[index].gradient = 0;
    search->box->pivots++;
}

/* Moves a variable that is not held, whose column has been read. If a held one reaches a bound
 * first, it stops there, lets that one go, and returns false. */
static bool move_variable(search_t *search, int64_t index, double change)
{
    lc_box_variable_t *variables = search->box->variables;
    const int64_t blocker = find_blocker(search, &change);
    for (int64_t i = 0; i < search->tableau.order; i++) {
        const double effect = search->column[i] * change, held = search->tableau.swept[i] * effect;
        variables[i].value -= held;
        variables[i].gradient += effect - held;
    }
    variables[index].value += change;
    if (blocker < 0)
        return true;
    lc_box_variable_t *stopped = &variables[blocker];
    stopped->value = get_distance_to_bound(stopped, true) < get_distance_to_bound(stopped, false)
                         ? stopped->upper
                         : stopped->lower;
    lc_tableau_read(&search->tableau, blocker, search->column);
    pivot(search, blocker);
    return false;
}

/* Takes a variable to its optimum, where it is held, or to a bound. */
static void optimise_variable(search_t *search, int64_t index)
{
    lc_box_variable_t *variable = &search->box->variables[index];
    const bool rising = variable->gradient < 0;
    for (bool arrived = false; !arrived;) {
        lc_tableau_read(&search->tableau, index, search->column);
        const double curvature = search->column[index],
                     distance = get_distance_to_bound(variable, rising),
                     length = fabs(variable->gradient) / fmax(curvature, search->min_curvature);
        arrived = move_variable(search, index, (rising ? 1 : -1) * fmin(length, distance));
        if (arrived && distance <= length)
            variable->value = rising ? variable->upper : variable->lower;
        else if (arrived && curvature > search->min_curvature)
            pivot(search, index);
    }
}

/* Adds the squared excess and the multiplier to the problem. */
static void add_sum_constraint(search_t *search)
{
    lc_box_qp_t *box = search->box;
    const int64_t count = box->count, order = count + 1;
    double mean = DBL_MIN / MIN_CURVATURE_RATIO;
    for (int64_t i = 0; i < count; i++)
        mean += fabs(box->matrix[i * order + i]) / (double)count;
    search->min_curvature = MIN_CURVATURE_RATIO * mean;
    search->penalty_weight = box->has_sum_constraint ? PENALTY_WEIGHT * mean : 0;
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j <= i; j++)
            box->matrix[i * order + j] += search->penalty_weight;
        box->matrix[count * order + i] = 1;
        box->variables[i].gradient += search->penalty_weight * box->excess;
    }
    box->matrix[count * order + count] = 0;
    box->variables[count] = (lc_box_variable_t){.gradient = box->excess};
}

double lc_get_box_qp_bytes(int64_t count)
{
    return lc_tableau_bytes(count + 1) +
           (double)(count + 1) * (sizeof(lc_box_variable_t) + sizeof(double));
}

void lc_solve_box_qp(lc_box_qp_t *box, const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t count = box->count;
    const lc_box_variable_t *multiplier = &box->variables[count];
    search_t search = {box, .column = LC_NEW(arena, double, count + 1)};
    add_sum_constraint(&search);
    lc_tableau_init(&search.tableau, box->matrix, count + 1, arena);
    for (int64_t steps = STEPS_PER_VARIABLE * count + SPARE_STEPS;
         steps > 0 && !arena->failed && !lc_is_cancelled(context) &&
         !lc_is_deadline_exceeded(context);
         steps--) {
        const int64_t index = choose_variable(&search);
        if (index >= 0) {
            optimise_variable(&search, index);
        } else if (box->has_sum_constraint && fabs(multiplier->gradient) > box->gap_tolerance / 2) {
            lc_tableau_read(&search.tableau, count, search.column);
            move_variable(&search, count, search.penalty_weight * multiplier->gradient);
        } else {
            box->multiplier = search.penalty_weight * multiplier->gradient;
            break;
        }
    }
    box->multiplier += multiplier->value;
    for (lc_box_variable_t *variable = box->variables; variable < multiplier; variable++)
        variable->value = fmin(variable->upper, fmax(variable->lower, variable->value));
}
