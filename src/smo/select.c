/* Chooses a block: the free variables that joined last, and then the worst violators each way. */
#include "smo/state.h"

#include <stdlib.h>

/* The most of a block that is kept for the next. Keeping too few lets two blocks undo each other.
 */
#define KEPT_SHARE 0.5

void lc_smo_survey(lc_smo_t *smo, int64_t rows)
{
    const lc_dual_t *dual = smo->dual;
    lc_survey_t survey = {.top = {-INFINITY, -INFINITY}, .bottom = {INFINITY, INFINITY}};
    double total = 0;
    for (int copy = 0; copy < dual->copies; copy++)
        for (int64_t i = 0; i < rows; i++) {
            const int64_t variable = copy * dual->rows + smo->order[i];
            const int group = lc_smo_group(smo, variable);
            const double violation = lc_smo_violation(smo, variable);
            const bool rises = lc_smo_may_rise(smo, variable),
                       falls = lc_smo_may_fall(smo, variable);
            if (rises & (violation > survey.top[group]))
                survey.top[group] = violation;
            if (falls & (violation < survey.bottom[group]))
                survey.bottom[group] = violation;
            survey.free += rises & falls;
            total += violation;
        }
    survey.gap = fmax(0, fmax(survey.top[0] - survey.bottom[0], survey.top[1] - survey.bottom[1]));
    if (!isfinite(total))
        survey.gap = NAN;
    smo->survey = survey;
}

/* The `capacity` candidates with the largest keys, as a heap with the smallest at its root. */
typedef struct best {
    lc_entry_t *items;
    int32_t capacity;
    double threshold;
} best_t;

static best_t best_above(double threshold, lc_entry_t *items, int32_t capacity)
{
    for (int32_t i = 0; i < capacity; i++)
        items[i] = (lc_entry_t){threshold, -1};
    return (best_t){items, capacity, threshold};
}

static void offer(best_t *best, lc_entry_t candidate)
{
    lc_entry_t *items = best->items;
    int32_t at = 0;
    for (int32_t child = 1; child < best->capacity; child = 2 * at + 1) {
        child += child + 1 < best->capacity && items[child + 1].value < items[child].value;
        if (items[child].value >= candidate.value)
            break;
        items[at] = items[child];
        at = child;
    }
    items[at] = candidate;
    best->threshold = items[0].value;
}

static void enlist(lc_smo_t *smo, int64_t variable, int64_t *list, int32_t *count)
{
    if (variable < 0 || smo->marks[variable])
        return;
    smo->marks[variable] = 1;
    list[(*count)++] = variable;
}

/* Only a variable that violates against the other extreme is a candidate. */
static int32_t enlist_violators(lc_smo_t *smo, int32_t room, int64_t *list)
{
    const lc_dual_t *dual = smo->dual;
    const int groups = lc_smo_group_count(smo);
    const int32_t each = room / (2 * groups);
    best_t risers[LC_MAX_GROUPS] = {0}, fallers[LC_MAX_GROUPS] = {0};
    for (int group = 0; group < groups; group++) {
        lc_entry_t *items = smo->block.heaps + 2 * group * each;
        risers[group] = best_above(smo->survey.bottom[group], items, each);
        fallers[group] = best_above(-smo->survey.top[group], items + each, each);
    }
    for (int copy = 0; copy < dual->copies; copy++)
        for (int64_t i = 0; i < smo->active; i++) {
            const int64_t variable = copy * dual->rows + smo->order[i];
            const int group = lc_smo_group(smo, variable);
            const double violation = lc_smo_violation(smo, variable);
            const bool absent = !smo->marks[variable] &
                                (smo->frugal_rounds == 0 || smo->cache.line_of[smo->order[i]] >= 0);
            if ((violation > risers[group].threshold) & lc_smo_may_rise(smo, variable) & absent)
                offer(&risers[group], (lc_entry_t){violation, variable});
            if ((-violation > fallers[group].threshold) & lc_smo_may_fall(smo, variable) & absent)
                offer(&fallers[group], (lc_entry_t){-violation, variable});
        }
    int32_t count = 0;
    for (int32_t i = 0; i < 2 * groups * each; i++)
        enlist(smo, smo->block.heaps[i].index, list, &count);
    return count;
}

static void choose_some(lc_smo_t *smo)
{
    lc_block_t *block = &smo->block;
    int64_t *kept = block->variables;
    int32_t kept_count = 0;
    const double most = KEPT_SHARE * block->capacity;
    for (int32_t i = 0; i < block->count && kept_count < most; i++) {
        const int64_t variable = block->recent[i];
        if (lc_smo_may_rise(smo, variable) && lc_smo_may_fall(smo, variable))
            enlist(smo, variable, kept, &kept_count);
    }
    block->count = enlist_violators(smo, block->capacity - kept_count, block->recent);
    LC_COPY(block->recent + block->count, kept, kept_count);
    block->count += kept_count;
    for (int32_t i = 0; i < block->count; i++)
        smo->marks[block->recent[i]] = 0;
}

static void arrange(lc_smo_t *smo)
{
    lc_block_t *block = &smo->block;
    const int64_t rows = smo->dual->rows;
    block->uncached = 0;
    for (int32_t i = 0; i < block->count; i++) {
        const int64_t row = lc_smo_row(smo, block->recent[i]);
        const bool cached = smo->cache.line_of[row] >= 0;
        block->uncached += !cached;
        block->variables[i] = 2 * (cached * rows + smo->positions[row]) + (block->recent[i] != row);
    }
    qsort(block->variables, (size_t)block->count, sizeof *block->variables, lc_compare_integers);
    for (int32_t i = 0; i < block->count; i++)
        block->variables[i] =
            block->variables[i] % 2 * rows + smo->order[block->variables[i] / 2 % rows];
}

void lc_smo_select(lc_smo_t *smo)
{
    const lc_dual_t *dual = smo->dual;
    lc_block_t *block = &smo->block;
    if (block->covers_all && block->is_current)
        return;
    block->is_current = false;
    block->covers_all = dual->copies * smo->active <= block->capacity;
    if (block->covers_all) {
        block->count = 0;
        for (int copy = 0; copy < dual->copies; copy++)
            for (int64_t i = 0; i < smo->active; i++)
                block->recent[block->count++] = copy * dual->rows + smo->order[i];
    } else {
        choose_some(smo);
    }
    arrange(smo);
}
