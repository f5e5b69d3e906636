/* The sections of a model file. Each function describes some of them, for reading and writing
 * alike. A writer works on a shallow copy of the model, so assigning a value back changes nothing
 * that is shared. */
#pragma once

#include "io/archive.h"
#include "model/model.h"

/* All of them; and those of the predictor, which a reader then completes. */
lc_status_t lc_transfer_sections(lc_archive_t *archive, lc_model_t *model, lc_error_t **error);
lc_status_t lc_transfer_predictor(lc_archive_t *archive, lc_model_t *model, lc_error_t **error);

/* Those that follow the decision rule, if the model has them. */
void lc_transfer_calibration(lc_archive_t *archive, lc_decision_t *decision);

lc_status_t lc_transfer_schema(lc_archive_t *archive, lc_model_t *model, lc_error_t **error);
void lc_transfer_classes(lc_archive_t *archive, lc_classes_t *classes);

/* An array that a reader refuses unless all of it is finite. */
double *lc_transfer_finite(lc_archive_t *archive, const double *given, int64_t count);

/* Whether a section that not every model has comes next. */
static inline bool lc_has_section(const lc_archive_t *archive, const char tag[4], bool in_model)
{
    return archive->source ? lc_archive_next_is(archive, tag) : in_model;
}
