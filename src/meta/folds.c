/* Row groups (rows, sequences or groups) are assigned largest first and otherwise in a random
 * order. Each goes to the fold where it least raises the sum of the squared fractions that the
 * folds have of each class. */
#include "meta/folds.h"

#include "runtime/random.h"

#include <stdlib.h>

typedef struct member {
    int64_t key, row;
} member_t;

typedef struct group {
    const member_t *members;
    int64_t size;
    uint64_t random_key;
} row_group_t;

typedef struct assignment {
    const int32_t *codes; /* nullptr unless stratified */
    int32_t folds;
    double *totals; /* per class */
    double *loads;  /* classes x folds */
    double *costs;  /* per fold, of the current group */
} fold_assignment_t;

static int compare_units(const void *a, const void *b)
{
    const row_group_t *x = a, *y = b;
    return x->size != y->size ? lc_compare_integers(&y->size, &x->size)
                              : (x->random_key > y->random_key) - (x->random_key < y->random_key);
}

/* The rows of positive weight, with those of one group adjacent. */
static int64_t list_members(const lc_dataset_t *dataset, member_t *members)
{
    const int64_t *starts = dataset->sequence_starts;
    int64_t count = 0;
    for (int64_t row = 0, sequence = 0; row < dataset->matrix.rows; row++) {
        while (starts && starts[sequence + 1] <= row)
            sequence++;
        const int64_t first = starts ? starts[sequence] : row;
        members[count] = (member_t){dataset->groups ? dataset->groups[first] : first, row};
        count += lc_dataset_weight(dataset, row) > 0;
    }
    if (dataset->groups)
        qsort(members, (size_t)count, sizeof *members, lc_compare_integers);
    return count;
}

static int64_t list_units(const member_t *members, int64_t rows, uint64_t seed, row_group_t *groups)
{
    lc_random_t random = lc_random_stream(seed, 0);
    int64_t count = 0;
    for (int64_t i = 0; i < rows; i++) {
        if (i == 0 || members[i].key != members[i - 1].key)
            groups[count++] = (row_group_t){members + i, 0, lc_random_bits(&random)};
        groups[count - 1].size++;
    }
    qsort(groups, (size_t)count, sizeof *groups, compare_units);
    return count;
}

static int64_t class_of(const fold_assignment_t *assignment, int64_t row)
{
    return assignment->codes ? assignment->codes[row] : 0;
}

static int32_t place_unit(const fold_assignment_t *assignment, const row_group_t *group,
                          lc_fold_t *folds)
{
    LC_ZERO(assignment->costs, assignment->folds);
    for (int64_t i = 0; i < group->size; i++) {
        const int64_t k = class_of(assignment, group->members[i].row);
        for (int32_t f = 0; f < assignment->folds; f++)
            assignment->costs[f] += assignment->loads[k * assignment->folds + f] /
                                    assignment->totals[k] / assignment->totals[k];
    }
    int32_t best = 0;
    for (int32_t f = 1; f < assignment->folds; f++)
        if (assignment->costs[f] != assignment->costs[best]
                ? assignment->costs[f] < assignment->costs[best]
                : folds[f].held_out.count < folds[best].held_out.count)
            best = f;
    for (int64_t i = 0; i < group->size; i++)
        assignment->loads[class_of(assignment, group->members[i].row) * assignment->folds + best]++;
    folds[best].held_out.count += group->size;
    return best;
}

/* `fold_numbers` has each row's fold plus one, or 0. */
static void list_held_out(const lc_folds_t *folds, const int32_t *fold_numbers, int64_t rows,
                          int64_t *list)
{
    int64_t first = 0;
    for (int32_t f = 0; f < folds->count; f++) {
        const int64_t count = folds->each[f].held_out.count;
        folds->each[f].held_out = (lc_rows_t){list + first, 0};
        first += count;
    }
    for (int64_t row = 0; row < rows; row++)
        if (fold_numbers[row] > 0) {
            lc_rows_t *held_out = &folds->each[fold_numbers[row] - 1].held_out;
            list[held_out->list - list + held_out->count++] = row;
        }
}

static lc_status_t draw(lc_folds_t *folds, const lc_dataset_t *dataset, bool stratified,
                        uint64_t seed, int64_t *list, lc_arena_t *scratch, lc_error_t **error)
{
    const int64_t rows = dataset->matrix.rows;
    const int64_t classes = stratified ? dataset->labels.classes.count : 1;
    member_t *members = LC_NEW(scratch, member_t, rows);
    row_group_t *groups = LC_NEW(scratch, row_group_t, rows);
    int32_t *fold_numbers = LC_NEW(scratch, int32_t, rows);
    fold_assignment_t assignment = {.codes = stratified ? dataset->labels.codes : nullptr,
                                    .totals = LC_NEW(scratch, double, classes),
                                    .loads = LC_NEW(scratch, double, classes * folds->count),
                                    .costs = LC_NEW(scratch, double, folds->count)};
    LC_TRY(lc_arena_check(scratch, error));

    const int64_t weighted = list_members(dataset, members);
    const int64_t count = list_units(members, weighted, seed, groups);
    assignment.folds = folds->count = (int32_t)lc_min(folds->count, count);
    for (int64_t i = 0; i < weighted; i++)
        assignment.totals[class_of(&assignment, members[i].row)]++;
    for (const row_group_t *group = groups; group < groups + count; group++) {
        const int32_t fold = place_unit(&assignment, group, folds->each);
        for (int64_t i = 0; i < group->size; i++)
            fold_numbers[group->members[i].row] = fold + 1;
    }
    list_held_out(folds, fold_numbers, rows, list);
    return LC_OK;
}

lc_status_t lc_assign_folds(lc_folds_t *folds, const lc_dataset_t *dataset, int32_t requested_count,
                            bool stratified, uint64_t seed, lc_arena_t *arena, lc_error_t **error)
{
    *folds = (lc_folds_t){LC_NEW(arena, lc_fold_t, requested_count), requested_count};
    int64_t *list = LC_NEW(arena, int64_t, dataset->matrix.rows);
    LC_TRY(lc_arena_check(arena, error));
    lc_arena_t scratch = {0};
    const lc_status_t status = draw(folds, dataset, stratified, seed, list, &scratch, error);
    lc_arena_release(&scratch);
    return status;
}

lc_status_t lc_build_training_fold(lc_dataset_t *training, const lc_dataset_t *whole,
                                   const lc_fold_t *fold, lc_arena_t *arena, lc_error_t **error)
{
    *training = *whole;
    double *weights = training->weights = LC_NEW(arena, double, whole->matrix.rows);
    LC_TRY(lc_arena_check(arena, error));
    if (fold->training.list) {
        for (int64_t i = 0; i < fold->training.count; i++)
            weights[fold->training.list[i]] += lc_dataset_weight(whole, fold->training.list[i]);
    } else {
        for (int64_t row = 0; row < whole->matrix.rows; row++)
            weights[row] = lc_dataset_weight(whole, row);
        for (int64_t i = 0; i < fold->held_out.count; i++)
            weights[fold->held_out.list[i]] = 0;
    }
    return lc_dataset_refill(training, arena, error);
}
