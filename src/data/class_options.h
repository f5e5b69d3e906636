/* The options that name classes: `class_weight`, `classes` and `prototypes_per_class`. */
#pragma once

#include "data/labels.h"
#include "runtime/params.h"

/* Writes each class's factor, given each class's total row weight. */
lc_status_t lc_class_factors(const lc_params_t *params, const lc_classes_t *classes,
                             const double *totals, double *factors, lc_arena_t *arena,
                             lc_error_t **error);

/* Reads the option `classes` into `declared`. They are text if the data's classes are. */
lc_status_t lc_classes_declared(const lc_params_t *params, const lc_classes_t *in_data,
                                lc_classes_t *declared, lc_arena_t *arena, lc_error_t **error);

/* Replaces the counts that the option `prototypes_per_class` gives, one for each class. */
lc_status_t lc_class_counts(const lc_params_t *params, const lc_classes_t *classes, double *counts,
                            lc_arena_t *arena, lc_error_t **error);
