/* Prototypes, made ready for finding the nearest of them.
 *
 * Every distance here is a squared Euclidean one between embedded points. A row is embedded by
 * making it a unit vector, for the cosine distance, and then by its metric: a factor on each
 * column, or a matrix. Local metrics embed a row once each, and each measures the way to its own
 * prototypes. */
#pragma once

#include "linalg/weight_layout.h"

typedef struct lc_metric {
    bool cosine;
    const double *roots;   /* per column: the root of its relevance; or nullptr */
    const double *omega;   /* columns x (count x rank); or nullptr */
    int64_t count, rank;   /* of the matrices */
    const int64_t *starts; /* with several: each one's first prototype, and then the end */
} lc_metric_t;

typedef struct lc_codebook {
    /* Given. */
    lc_metric_t metric;
    int64_t count, columns;
    bool sparse;    /* rows are taken as they come, and not made dense */
    lc_type_t type; /* of the products that narrow the search; LC_F64 if sparse or local */

    lc_weight_layout_t layout; /* of the prototypes; it has no intercepts */
    lc_weight_layout_t bank;   /* of the points */
    double *points;            /* the embedded prototypes */
    void *quick;               /* the same in `type` */
    void *halves;              /* half of each one's square, in `type`; zero if local */
    double reach;              /* no point's square is larger */
} lc_codebook_t;

static inline bool lc_metric_is_local(const lc_metric_t *metric)
{
    return metric->count > 1;
}

static inline int64_t lc_metric_width(const lc_metric_t *metric)
{
    return metric->count * metric->rank;
}

/* Whether the points lie in the vector lanes, as suits sparse rows. */
static inline bool lc_codebook_is_by_column(const lc_codebook_t *codebook)
{
    return codebook->sparse && !codebook->metric.omega;
}

/* The metric that measures the way to a prototype. */
int64_t lc_metric_of(const lc_metric_t *metric, int64_t prototype);

double lc_codebook_bytes(const lc_codebook_t *codebook);

/* Sets the layouts of a codebook whose first members are given, and allocates. Failure is left in
 * the arena. */
void lc_codebook_init(lc_codebook_t *codebook, lc_arena_t *arena);

/* The first rows of a view as prototypes, in the codebook's layout. Failure is left in the arena.
 */
double *lc_codebook_lay_out(const lc_codebook_t *codebook, const lc_view_t *rows,
                            lc_arena_t *arena);

/* Embeds prototypes under the present metric. For the cosine distance they must be unit vectors.
 * Without a metric they are the points themselves, and must last. */
void lc_codebook_fill(lc_codebook_t *codebook, double *prototypes);

/* To be called after one point of a codebook that is not by column has moved. */
void lc_codebook_refresh(lc_codebook_t *codebook, int64_t prototype);
