/* A perceptron on the rows of one class problem: what its primal and dual forms share.
 *
 * A model with a kernel, or a voted one, is an expansion over "points": the vectors of the model
 * that it continues, and then the job's rows. */
#pragma once

#include "train/machine.h"
#include "train/perceptron/epochs.h"
#include "train/perceptron/weights.h"

/* What one problem leaves for the model, under its first function. */
typedef struct lc_record {
    lc_series_t mistakes, updates;
} lc_record_t;

/* The job's state. */
typedef struct lc_school {
    bool averaged, voted, has_intercept;
    lc_record_t *records;

    lc_job_t points;    /* the job on the points, whose state is a machine; or zeroed if linear */
    int64_t inherited;  /* points that are the earlier model's vectors */
    lc_terms_t *latest; /* per function, if an expansion is averaged */
} lc_school_t;

typedef struct lc_change {
    int32_t function;
    double amount, step;
} lc_change_t;

typedef struct lc_lesson {
    const lc_job_t *job;
    const lc_school_t *school;
    const lc_problem_t *problem;
    lc_context_t *context;
    lc_solver_result_t *outcome;
    lc_arena_t arena;
    lc_epochs_t epochs;
    lc_change_t *changes; /* of the row at hand */

    /* Only for an expansion. Each function has a coefficient per point, and then its intercept. */
    int64_t point_count;
    int64_t *points; /* the inherited ones, and then the problem's rows */
    lc_weights_t coefficients;
    lc_buffer_t updates;
} lc_lesson_t;

/* Judges the row at a position in the epoch by its scores, which are `stride` apart. It lists the
 * changes that the row calls for, makes them to an expansion, and returns how many there are. */
int lc_lesson_judge(lc_lesson_t *lesson, int64_t position, const double *scores, int64_t stride);

/* Fails if the changes so far have run out of memory. */
lc_status_t lc_lesson_check(const lc_lesson_t *lesson, lc_error_t **error);

/* Runs the epochs with a visitor that calls lc_lesson_judge. */
lc_status_t lc_lesson_run(lc_lesson_t *lesson, const lc_learner_t *learner, lc_error_t **error);

/* The steps that a function had made before this batch. */
double lc_lesson_steps_before(const lc_lesson_t *lesson, int64_t function);

/* Set up a lesson whose first five members are given; and hand its expansion to the machine. */
lc_status_t lc_lesson_open(lc_lesson_t *lesson, lc_error_t **error);
lc_status_t lc_lesson_keep_terms(lc_lesson_t *lesson, lc_error_t **error);

/* The two forms: in the weights, and through a kernel. */
lc_status_t lc_learn_primal(lc_lesson_t *lesson, lc_error_t **error);
lc_status_t lc_learn_dual(lc_lesson_t *lesson, lc_error_t **error);
