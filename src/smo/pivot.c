/* An active-set method on one block, for where SMO zigzags (Scheinberg, "An efficient
 * implementation of an active set method for SVMs", 2006).
 *
 * A pair's step is the inverse of its curvature. If the kernel is far stiffer in a few directions
 * than in the rest, as a linear one is on columns with different units, every pair is stiff and SMO
 * takes millions of steps. Here a basis of free variables moves along with the one that is chosen,
 * so that their violations stay equal. That cancels the stiff directions, whatever their scale.
 *
 * Each group has an anchor, which takes up the change in the group's sum. So the variable i stands
 * for the direction e_i - e_anchor, and H is the kernel on those directions. */
#include "simd/simd.h"
#include "smo/state.h"

/* A call takes at most this many steps for each variable, which also ends a degenerate cycle. */
enum { STEPS_PER_VARIABLE = 8, NONE = -1 };

/* A step passes over the block this many times, beside once for each variable that it moves. */
enum { PASSES_PER_STEP = 16 };

typedef struct simplex {
    const lc_smo_t *smo;
    const lc_block_t *block;
    int32_t anchors[LC_MAX_GROUPS];
    int32_t size; /* of the basis, without the anchors */
    int32_t *members;
    double *factor;     /* H = L L' on the basis, with L packed by row */
    double *violations; /* of the block's variables */

    /* A direction: the basis, the chosen variable, and then the anchors. */
    double *rates;
    int32_t length;

    double work; /* values that have been read */
} simplex_t;

void lc_pivoting_init(lc_block_t *block, lc_arena_t *arena)
{
    const int64_t room = lc_min(block->capacity, LC_LARGEST_BASIS) + 1;
    block->basis = LC_NEW(arena, int32_t, room + LC_MAX_GROUPS);
    block->factor = lc_arena_allocate_uninitialized(arena, room * (room + 1) / 2, sizeof(double));
    block->rates = LC_NEW(arena, double, room + LC_MAX_GROUPS);
}

static const double *kernel_row(const simplex_t *simplex, int32_t i)
{
    return (const double *)simplex->block->matrix + i * simplex->block->stride;
}

static double *factor_row(const simplex_t *simplex, int64_t k)
{
    return simplex->factor + k * (k + 1) / 2;
}

static int group_of(const simplex_t *simplex, int32_t i)
{
    return lc_smo_group(simplex->smo, simplex->block->variables[i]);
}

static int32_t anchor_of(const simplex_t *simplex, int32_t i)
{
    return simplex->anchors[group_of(simplex, i)];
}

/* Writes the row that i would add to L, and returns the square of its diagonal: the curvature that
 * i has left once the basis moves with it. */
static double eliminate(simplex_t *simplex, int32_t i)
{
    const double *own = kernel_row(simplex, i),
                 *anchor = kernel_row(simplex, anchor_of(simplex, i));
    double *row = factor_row(simplex, simplex->size), known = 0;
    simplex->members[simplex->size] = i;
    for (int32_t k = 0; k <= simplex->size; k++) {
        const int32_t j = simplex->members[k], other = anchor_of(simplex, j);
        lc_simd()->row_product(row, nullptr, k, factor_row(simplex, k), 1, &known);
        row[k] = (own[j] - anchor[j]) - (own[other] - anchor[other]) - known;
        if (k < simplex->size)
            row[k] /= factor_row(simplex, k)[k];
    }
    simplex->work += (double)simplex->size * (simplex->size + PASSES_PER_STEP);
    return row[simplex->size];
}

/* Keeps the row that `eliminate` wrote. */
static void admit(simplex_t *simplex, double curvature)
{
    factor_row(simplex, simplex->size)[simplex->size] = sqrt(curvature);
    simplex->size++;
}

/* Takes i out of the basis or of the anchors, and factors again what came after it. */
static void expel(simplex_t *simplex, int32_t i)
{
    const int32_t end = simplex->size;
    int32_t *anchor = &simplex->anchors[group_of(simplex, i)], kept = 0;
    if (*anchor == i)
        *anchor = NONE;
    else
        while (simplex->members[kept] != i)
            kept++;
    simplex->size = kept;
    for (int32_t k = kept; k < end; k++) {
        const int32_t j = simplex->members[k];
        if (anchor_of(simplex, j) == NONE) {
            *anchor = j;
        } else if (j != i) {
            const double curvature = eliminate(simplex, j);
            if (curvature > 0)
                admit(simplex, curvature);
        }
    }
}

/* After `eliminate`: the direction in which the chosen variable moves at the rate `sign`. */
static void aim(simplex_t *simplex, double sign)
{
    const int32_t size = simplex->size;
    double *rates = simplex->rates, sums[LC_MAX_GROUPS] = {0};
    LC_ZERO(rates, size);
    rates[size] = sign;
    for (int32_t k = size; k >= 0; k--) {
        if (k < size)
            rates[k] /= -factor_row(simplex, k)[k];
        lc_simd()->row_update(factor_row(simplex, k), nullptr, k, &rates[k], 1, rates);
        sums[group_of(simplex, simplex->members[k])] += rates[k];
    }
    simplex->length = size + 1;
    for (int group = 0; group < LC_MAX_GROUPS; group++)
        if (simplex->anchors[group] != NONE) {
            simplex->members[simplex->length] = simplex->anchors[group];
            rates[simplex->length++] = -sums[group];
        }
}

static double bound_ahead(const simplex_t *simplex, int32_t k)
{
    const lc_dual_t *dual = simplex->smo->dual;
    return (simplex->rates[k] > 0 ? dual->high
                                  : dual->low)[simplex->block->variables[simplex->members[k]]];
}

static double *variable_at(const simplex_t *simplex, int32_t k)
{
    return &simplex->smo->variables[simplex->block->variables[simplex->members[k]]];
}

/* Goes `step` along the direction, or as far as the bounds allow. Returns the variable that reached
 * its bound, or NONE. */
static int32_t advance(simplex_t *simplex, double step)
{
    int32_t blocker = NONE;
    for (int32_t k = 0; k < simplex->length; k++) {
        const double room = fabs(bound_ahead(simplex, k) - *variable_at(simplex, k));
        if (room < step * fabs(simplex->rates[k])) {
            step = room / fabs(simplex->rates[k]);
            blocker = k;
        }
    }
    for (int32_t k = 0; k < simplex->length; k++) {
        double *variable = variable_at(simplex, k);
        const double before = *variable, bound = bound_ahead(simplex, k),
                     change = step * simplex->rates[k];
        *variable = k == blocker || fabs(change) >= fabs(bound - before) ? bound : before + change;
        const double fall = before - *variable;
        lc_simd()->row_update(kernel_row(simplex, simplex->members[k]), nullptr,
                              simplex->block->count, &fall, 1, simplex->violations);
    }
    simplex->work += (double)simplex->block->count * (simplex->length + PASSES_PER_STEP);
    return blocker == NONE ? NONE : simplex->members[blocker];
}

static double excess_of(const simplex_t *simplex, int32_t i)
{
    return simplex->violations[i] - simplex->violations[anchor_of(simplex, i)];
}

/* The worst violator against its anchor. Only rounding error sets the basis apart, so a violation
 * has to be clear of that. */
static int32_t choose(simplex_t *simplex, double tolerance)
{
    for (int32_t k = 0; k < simplex->size; k++)
        tolerance = fmax(tolerance, 2 * fabs(excess_of(simplex, simplex->members[k])));
    int32_t worst = NONE;
    for (int32_t i = 0; i < simplex->block->count; i++) {
        if (anchor_of(simplex, i) == NONE)
            simplex->anchors[group_of(simplex, i)] = i;
        const int64_t variable = simplex->block->variables[i];
        const double excess = excess_of(simplex, i);
        if (fabs(excess) > tolerance && (excess > 0 ? lc_smo_may_rise(simplex->smo, variable)
                                                    : lc_smo_may_fall(simplex->smo, variable))) {
            tolerance = fabs(excess);
            worst = i;
        }
    }
    return worst;
}

/* Moves i until it is level with the basis, and joins it, or is at a bound. False if rounding error
 * hides the way. */
static bool settle(simplex_t *simplex, int32_t i, int64_t *steps)
{
    while (anchor_of(simplex, i) != NONE) {
        const double curvature = eliminate(simplex, i);
        aim(simplex, excess_of(simplex, i) > 0 ? 1 : -1);
        double slope = 0, noise = 0;
        for (int32_t k = 0; k < simplex->length; k++) {
            const int32_t j = simplex->members[k];
            const double rate = simplex->rates[k];
            slope += rate * simplex->violations[j];
            noise += DBL_EPSILON * rate * rate * fabs(kernel_row(simplex, j)[j]);
        }
        const double step = slope / fmax(curvature, noise);
        if (!(step > 0 && step < INFINITY))
            return false;
        const int32_t blocker = advance(simplex, step);
        ++*steps;
        if (blocker == i)
            return true;
        if (blocker == NONE) {
            if (curvature > noise)
                admit(simplex, curvature);
            return curvature > noise;
        }
        expel(simplex, blocker);
    }
    simplex->anchors[group_of(simplex, i)] = i;
    return true;
}

lc_pivoting_t lc_block_pivot(lc_smo_t *smo, int64_t max_steps)
{
    const lc_block_t *block = &smo->block;
    simplex_t simplex = {smo,          block,         {NONE, NONE},      0,
                         block->basis, block->factor, block->violations, .rates = block->rates};
    for (int32_t i = 0; i < block->count; i++) {
        simplex.violations[i] = lc_smo_violation(smo, block->variables[i]);
        block->before[i] = smo->variables[block->variables[i]];
    }
    int64_t steps = 0;
    const int64_t limit = lc_min(max_steps, (int64_t)STEPS_PER_VARIABLE * block->count);
    while (steps < limit && simplex.size < LC_LARGEST_BASIS && !lc_is_cancelled(smo->context)) {
        const int32_t chosen = choose(&simplex, smo->dual->tolerance / 2);
        if (chosen == NONE || !settle(&simplex, chosen, &steps))
            break;
    }
    bool moved = false;
    for (int32_t i = 0; i < block->count; i++)
        moved |= block->before[i] != smo->variables[block->variables[i]];
    return (lc_pivoting_t){moved, lc_min(steps, max_steps), simplex.size,
                           simplex.work / block->count};
}
