/* Shrinking (Joachims 1999). A row whose variables sit at a bound, and violate against no other, is
 * set aside: its product is not updated until the rest have converged. */
#include "smo/state.h"

/* A stage keeps no more than this share of the active rows. It bounds the stages' number, and the
 * cost of repacking the cache. */
#define KEPT_SHARE 0.75

/* Catching up will cost a kernel value per column for each free variable, or more. Shrinking waits
 * until this share of that has been wasted. */
#define PATIENCE 0.5

int64_t lc_smo_saved_size(int64_t rows)
{
    return (int64_t)((double)rows / (1 - KEPT_SHARE)) + 1;
}

static bool matters(const lc_smo_t *smo, int64_t row)
{
    bool found = false;
    for (int copy = 0; copy < smo->dual->copies; copy++) {
        const int64_t variable = copy * smo->dual->rows + row;
        const int group = lc_smo_group(smo, variable);
        const double violation = lc_smo_violation(smo, variable);
        found |= (lc_smo_may_rise(smo, variable) & (violation >= smo->survey.bottom[group]));
        found |= (lc_smo_may_fall(smo, variable) & (violation <= smo->survey.top[group]));
    }
    return found;
}

/* Writes the places of the active rows that matter into `picked`, and returns how many. */
static int64_t find_those_that_matter(const lc_smo_t *smo)
{
    int64_t count = 0;
    for (int64_t i = 0; i < smo->active; i++) {
        smo->picked[count] = i;
        count += matters(smo, smo->order[i]);
    }
    return count;
}

static void index_order(lc_smo_t *smo, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        smo->positions[smo->order[i]] = i;
        smo->points[i] = smo->dual->members[smo->order[i]];
    }
}

/* The rows from `first` to `end` of the order now reflect the present coefficients. */
static void open_stage(lc_smo_t *smo, int64_t first, int64_t end)
{
    const lc_stage_t *last = smo->stage_count > 0 ? &smo->stages[smo->stage_count - 1] : nullptr;
    const lc_stage_t stage = {first, end, last ? last->saved + last->first : 0};
    smo->stages[smo->stage_count++] = stage;
    for (int64_t i = 0; i < first; i++)
        smo->saved[stage.saved + i] = (lc_entry_t){
            lc_dual_coefficient(smo->dual, smo->variables, smo->order[i]), smo->order[i]};
}

/* Keeps the `count` rows at the places in `picked`, and the order of both parts. */
static void set_aside_the_rest(lc_smo_t *smo, int64_t count)
{
    const int64_t before = smo->active;
    int64_t *rest = smo->points, rest_count = 0;
    for (int64_t i = 0, kept = 0; i < before; i++)
        if (kept < count && smo->picked[kept] == i)
            smo->order[kept++] = smo->order[i];
        else
            rest[rest_count++] = smo->order[i];
    LC_COPY(smo->order + count, rest, rest_count);
    index_order(smo, before);
    smo->active = count;
    open_stage(smo, count, before);
    lc_cache_narrow(&smo->cache, smo->picked, count, smo->positions);
    smo->block.is_current = false;
}

void lc_smo_shrink(lc_smo_t *smo)
{
    if (smo->block.covers_all || smo->stage_count == LC_MAX_STAGES ||
        smo->waste <= PATIENCE * (double)smo->survey.free * smo->crew.cost)
        return;
    const int64_t count = find_those_that_matter(smo);
    if ((double)count > KEPT_SHARE * (double)smo->active)
        return;
    set_aside_the_rest(smo, count);
    smo->waste = 0;
}

static void catch_up_stage(lc_smo_t *smo, const lc_stage_t *stage)
{
    int64_t count = 0;
    for (const lc_entry_t *saved = smo->saved + stage->saved;
         saved < smo->saved + stage->saved + stage->first; saved++) {
        smo->picked[count] = smo->dual->members[saved->index];
        smo->weights[count] =
            lc_dual_coefficient(smo->dual, smo->variables, saved->index) - saved->value;
        count += smo->weights[count] != 0;
    }
    const lc_pick_t rows = {smo->points, stage->first, stage->end - stage->first};
    LC_ZERO(smo->sums, rows.count);
    lc_crew_run(&smo->crew,
                &(lc_block_job_t){
                    {smo->picked, 0, count}, rows, .weights = smo->weights, .sums = smo->sums});
    for (int64_t i = 0; i < rows.count; i++)
        smo->products[smo->order[stage->first + i]] += smo->sums[i];
}

void lc_smo_catch_up(lc_smo_t *smo)
{
    const int64_t rows = smo->dual->rows;
    if (smo->stage_count == 0)
        return;
    for (int i = 0; i < smo->stage_count; i++)
        catch_up_stage(smo, &smo->stages[i]);
    smo->stage_count = 0;
    lc_smo_survey(smo, rows);

    bool returns = false;
    for (int64_t i = smo->active; i < rows && !returns; i++)
        returns = matters(smo, smo->order[i]);
    if (!returns) {
        open_stage(smo, smo->active, rows);
        return;
    }
    for (int64_t i = 0; i < rows; i++)
        smo->order[i] = i;
    index_order(smo, rows);
    smo->active = rows;
    lc_cache_reset(&smo->cache, rows);
    smo->block.covers_all = smo->block.is_current = false;
    smo->waste = INFINITY;
}
