/* Learning vector quantisation: what the starts and the two families of rules share. */
#pragma once

#include "nearest/finder.h"
#include "train/online.h"

/* In the order of the option's words. */
typedef enum lc_lvq_rule {
    LC_LVQ1,
    LC_OLVQ1,
    LC_LVQ2,
    LC_LVQ3,
    LC_GLVQ,
    LC_GRLVQ,
    LC_GMLVQ,
    LC_LGMLVQ
} lc_lvq_rule_t;

enum { LC_KOHONEN_EPOCHS = 10 }; /* by default */

/* A row is wild if a square that measures it is this many times that of nine rows in ten. */
#define LC_WILD_RATIO 256.0

/* Rows, for the usual distance. */
static constexpr int LC_FEWEST_GAUGED = 10;
static constexpr int LC_MOST_GAUGED = 200;

/* Prototypes that are wrong more often than right push each other out without end. An epoch with
 * this share of mistakes has diverged if the usual squared distance has grown by this factor. */
#define LC_SUSPECT_MISTAKES 0.4
#define LC_DIVERGED_GROWTH 2.0

/* What Kohonen's rules keep in the history's squares: how often the rate has been lowered for good,
 * and the recent rows' number, summed variance after scaling, and mean in each column. */
enum { LC_WATCH_CUTS, LC_WATCH_ROWS, LC_WATCH_VARIANCE, LC_WATCH_MEAN };

typedef struct lc_lvq {
    const lc_job_t *job;
    lc_lvq_rule_t rule;
    lc_context_t *context;
    lc_arena_t arena;
    lc_view_t view; /* the job's rows, as the codebook sees them */
    int64_t tile_rows;
    double mean_weight; /* over all batches */

    const int64_t *starts; /* each trained class's first prototype, and then the end */
    lc_codebook_t codebook;
    double *prototypes; /* in its layout */
    double *metric;     /* its roots or its omega, or nullptr */
    double *memory;     /* the history's: per prototype, and then one more that the rule uses */

    double restraint; /* multiplies Kohonen's rate */
    double setback;   /* the factor in that which is new in this batch */
    bool may_give_up, diverged;
} lc_lvq_t;

static inline int64_t lc_lvq_metric_size(const lc_codebook_t *codebook)
{
    return codebook->columns * (codebook->metric.roots ? 1 : lc_metric_width(&codebook->metric));
}

/* Sets the model's starts and its number of prototypes. */
lc_status_t lc_lvq_count(const lc_job_t *job, lc_error_t **error);

/* Sets the first prototypes, and the first metric, which gives the constant columns no weight. */
lc_status_t lc_lvq_start_prototypes(lc_lvq_t *lvq, lc_error_t **error);
lc_status_t lc_lvq_start_metric(lc_lvq_t *lvq, const bool *constant, lc_error_t **error);

/* The least of some squares that nine in ten do not exceed, and never the one largest. It sorts
 * them.
 */
double lc_lvq_usual_square(double *squares, int64_t count);

/* One wild value would drag a mean or a principal direction along. This reorders some of the view's
 * rows to put any such last, and returns the number before them. Failure is left in the arena. */
int64_t lc_lvq_set_outliers_aside(lc_view_t view, int64_t *rows, int64_t count, lc_arena_t *arena);

/* Writes the matrices with their rows along their own principal directions, the leading one first.
 */
lc_status_t lc_lvq_align_metric(const lc_lvq_t *lvq, lc_error_t **error);

/* The model whose prototypes and metric are the start, or nullptr. */
static inline const lc_model_t *lc_lvq_forerunner(const lc_job_t *job)
{
    return job->initial_model ? job->initial_model : job->params->warm_start;
}

/* Adds a sample of the batch to the recent rows. */
lc_status_t lc_lvq_watch_rows(const lc_job_t *job, lc_error_t **error);

/* Whether a later batch, with so many mistakes in its last epoch, has pushed all of the model's
 * prototypes out of the recent rows. */
bool lc_lvq_has_strayed(const lc_job_t *job, double mistakes);

lc_status_t lc_lvq_kohonen(lc_lvq_t *lvq, lc_solver_result_t *outcome, lc_error_t **error);
lc_status_t lc_lvq_generalised(lc_lvq_t *lvq, lc_solver_result_t *outcome, lc_error_t **error);
