/* The state that the parts of the solver share.
 *
 * A variable's violation is -(K b + q). At the optimum of a group, none that may rise has a larger
 * violation than one that may fall. */
#pragma once

#include "kernel/cache.h"
#include "kernel/crew.h"
#include "smo/smo.h"

/* The extremes of the violations among the active variables. */
typedef struct lc_survey {
    double top[LC_MAX_GROUPS];    /* of those that may rise */
    double bottom[LC_MAX_GROUPS]; /* of those that may fall */
    double gap;                   /* the largest top - bottom */
    int64_t free;                 /* variables that may do both */
} lc_survey_t;

/* A number that belongs to a variable or to a row. */
typedef struct lc_entry {
    double value;
    int64_t index;
} lc_entry_t;

/* The variables that are optimised together: first those whose kernel row is not cached, and each
 * part in the order of the active rows. */
typedef struct lc_block {
    int32_t capacity, count, uncached;
    int64_t *variables;
    int64_t *recent; /* the same, newest first */
    bool covers_all; /* it holds every active variable */
    bool is_current; /* `matrix` is still that of these variables */
    int64_t stride;
    void *matrix, *diagonal, *violations;                      /* in the kernel's precision */
    void *rise_bars[LC_MAX_GROUPS], *fall_bars[LC_MAX_GROUPS]; /* each bars the other group too */
    double *before;                                            /* the variables at the start */
    lc_entry_t *heaps;
    int32_t *basis; /* this and the next two are for pivoting */
    double *factor, *rates;
} lc_block_t;

/* Rows leave the active set in stages. Each stage remembers the coefficients that its products
 * reflect, for the rows that stayed. */
enum { LC_MAX_STAGES = 64 };

typedef struct lc_stage {
    int64_t first, end; /* its rows, in `order` */
    int64_t saved;      /* where its `first` saved coefficients start */
} lc_stage_t;

typedef struct lc_smo {
    const lc_dual_t *dual;
    const lc_context_t *context;
    double *variables, *products;
    lc_crew_t crew;
    lc_cache_t cache;
    lc_survey_t survey;
    lc_block_t block;
    uint8_t *marks;    /* per variable, while a block is chosen */
    double *diagonals; /* per row that has been in a block: K(i, i) */

    int64_t active;             /* the first this many of `order` */
    int64_t *order, *positions; /* all rows, and each row's place among them */
    int64_t *points;            /* their rows in the Gram matrix, in that order */
    int stage_count;
    lc_stage_t stages[LC_MAX_STAGES];
    lc_entry_t *saved;  /* a row and its coefficient */
    uint8_t *evaluated; /* per row: its kernel row has been needed before */
    double waste;       /* work per column, since the last shrinking, that shrinking would save */

    double patience;   /* pairs left before a block is solved by pivoting */
    int frugal_rounds; /* rounds left in which only cached rows may join a block */

    /* Scratch, with room for every row or every variable of a block. */
    int64_t *picked, *places, *unknown_points;
    int32_t *lines;
    double *weights, *sums;
} lc_smo_t;

static inline int64_t lc_smo_row(const lc_smo_t *smo, int64_t variable)
{
    return variable < smo->dual->rows ? variable : variable - smo->dual->rows;
}

static inline int lc_smo_group(const lc_smo_t *smo, int64_t variable)
{
    return smo->dual->groups ? smo->dual->groups[variable] : 0;
}

static inline int lc_smo_group_count(const lc_smo_t *smo)
{
    return smo->dual->groups ? 2 : 1;
}

static inline double lc_smo_violation(const lc_smo_t *smo, int64_t variable)
{
    return -smo->products[lc_smo_row(smo, variable)] - smo->dual->linear[variable];
}

static inline bool lc_smo_may_rise(const lc_smo_t *smo, int64_t variable)
{
    return smo->variables[variable] < smo->dual->high[variable];
}

static inline bool lc_smo_may_fall(const lc_smo_t *smo, int64_t variable)
{
    return smo->variables[variable] > smo->dual->low[variable];
}

/* select.c: the survey of the first `rows` rows of `order`, and the next block. */
void lc_smo_survey(lc_smo_t *smo, int64_t rows);
void lc_smo_select(lc_smo_t *smo);

/* block.c: builds the block's matrix; and optimises its variables until their gap is `tolerance`,
 * returning the number of pairs that it moved. */
void lc_block_build(lc_smo_t *smo);
int64_t lc_block_solve(lc_smo_t *smo, double tolerance, int64_t max_iterations);

/* pivot.c: optimises the variables of a double-precision block by an active-set method. */
enum { LC_LARGEST_BASIS = 256 };

typedef struct lc_pivoting {
    bool moved;
    int64_t steps, basis;
    double passes; /* its work, in passes over the block */
} lc_pivoting_t;

void lc_pivoting_init(lc_block_t *block, lc_arena_t *arena);
lc_pivoting_t lc_block_pivot(lc_smo_t *smo, int64_t max_steps);

/* products.c: works out all products, from any that are given; and brings the active ones up to
 * date with the block, returning whether anything moved. */
void lc_smo_start_products(lc_smo_t *smo, const double *reflected);
bool lc_smo_update_products(lc_smo_t *smo);

/* shrink.c: sets aside the rows that are unlikely to move, if that pays. lc_smo_catch_up brings
 * their products up to date, surveys all rows, and takes back those that matter again. */
int64_t lc_smo_saved_size(int64_t rows);
void lc_smo_shrink(lc_smo_t *smo);
void lc_smo_catch_up(lc_smo_t *smo);
