/* A set of option values, with the callbacks and borrowed handles of a fit. */
#pragma once

#include "runtime/error.h"
#include "runtime/options.h"

struct lc_params {
    const char *kind_name;         /* the model kind, or "reading" */
    const lc_option_id_t *options; /* the applicable options, terminated by LC_OPTION_END */
    char *values[LC_OPTION_COUNT]; /* nullptr selects the default */

    lc_progress_fn progress;
    void *user;
    double progress_interval;
    lc_kernel_fn kernel;
    void *kernel_user;
    const lc_cancel_t *cancel;
    const lc_model_t *warm_start;
    const lc_dataset_t *prototypes;
    const char *checkpoint;
    double checkpoint_seconds;

    lc_sum_fn sum; /* nullptr unless the fit is distributed */
    void *sum_user;
    int32_t rank;
    int32_t rank_count;
    struct lc_schema *schema; /* for a reader: a counted reference to a model's, or nullptr */
    bool by_position;         /* for a reader: match columns by position, not by index */
};

lc_status_t lc_params_assign(lc_params_t *params, const char *name, const char *value,
                             lc_error_t **error);

/* Copies only the option values. `to` must be released even after a failure. */
lc_status_t lc_params_copy(lc_params_t *to, const lc_params_t *from, lc_error_t **error);
void lc_params_release(lc_params_t *params);

/* A non-owning copy of `base` with the option values of `values`. */
lc_params_t lc_params_merge_shallow(const lc_params_t *base, const lc_params_t *values);

/* Resets an option to its default. */
void lc_params_reset(lc_params_t *params, lc_option_id_t id);

/* Compares the values of the same options as strings, ignoring the option `except`. */
int lc_params_compare(const lc_params_t *a, const lc_params_t *b, lc_option_id_t except);

/* Returns the id of the option `name`, or LC_OPTION_END if it is not applicable. */
lc_option_id_t lc_params_find(const lc_params_t *params, const char *name);
bool lc_params_has(const lc_params_t *params, lc_option_id_t id);

const char *lc_params_text(const lc_params_t *params, lc_option_id_t id);
bool lc_params_is(const lc_params_t *params, lc_option_id_t id, const char *word);

/* The numeric value; or NaN, or `fallback`, if the value is a keyword such as "auto". */
double lc_params_number(const lc_params_t *params, lc_option_id_t id);
double lc_params_number_or(const lc_params_t *params, lc_option_id_t id, double fallback);

/* For an option that accepts a list: its length, which is 1 for a single value. */
int64_t lc_params_count_values(const lc_params_t *params, lc_option_id_t id);

/* Writes the list, whose length must be `count`; or `count` copies of lc_params_number. */
void lc_params_get_numbers(const lc_params_t *params, lc_option_id_t id, int64_t count,
                           double *numbers);

/* The index of the value in the option's `choices`, or -1. */
int lc_params_choice(const lc_params_t *params, lc_option_id_t id);

/* Returns LC_ERROR_OPTION if the option has a non-default value and `applies` is false. */
lc_status_t lc_params_check_applicable(const lc_params_t *params, lc_option_id_t id, bool applies,
                                       const char *when, lc_error_t **error);
