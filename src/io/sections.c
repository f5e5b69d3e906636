#include "io/sections.h"

#include "train/kind.h"

double *lc_transfer_finite(lc_archive_t *archive, const double *given, int64_t count)
{
    double *values = lc_archive_array(archive, given, count, sizeof *values);
    if (archive->source && values)
        lc_archive_require(archive, lc_simd()->all_finite(values, LC_F64, count));
    return values;
}

/* Every option is stored, so that a model does not change with a default. */
static lc_status_t transfer_kind(lc_archive_t *archive, lc_params_t *params, lc_error_t **error)
{
    const size_t section = lc_archive_open_section(archive, "KIND");
    const char *name = lc_archive_text(archive, params->kind_name);
    if (archive->failed)
        return LC_OK;
    const lc_kind_t *kind = nullptr;
    LC_TRY(lc_kind_find(name, &kind, error));
    params->kind_name = kind->name;
    params->options = kind->options;
    int64_t count = 0;
    while (kind->options[count])
        count++;
    count = lc_archive_integer(archive, count, 0, count);
    for (int64_t i = 0; i < count; i++) {
        const char *option = lc_archive_text(archive, lc_option(kind->options[i])->name);
        const char *value = lc_archive_text(archive, lc_params_text(params, kind->options[i]));
        if (archive->source && !archive->failed)
            LC_TRY(lc_params_assign(params, option, value, error));
    }
    lc_archive_close_section(archive, section);
    return LC_OK;
}

static lc_stop_reason_t serialize_stop_reason(lc_archive_t *archive, lc_stop_reason_t stop)
{
    static const lc_stop_reason_t by_stored_value[LC_STOP_COUNT] = {
        LC_STOP_CONVERGED,  LC_STOP_STALLED,  LC_STOP_ITERATION_LIMIT,
        LC_STOP_TIME_LIMIT, LC_STOP_IMPORTED, LC_STOP_SEPARATED};
    int64_t value = 0;
    while (by_stored_value[value] != stop)
        value++;
    return by_stored_value[lc_archive_integer(archive, value, 0, LC_STOP_COUNT - 1)];
}

/* The algorithms are stored by name, since their numbers may change. */
static void serialize_certificate(lc_archive_t *archive, lc_model_t *model)
{
    lc_solver_result_t *outcome = &model->outcome;
    const size_t section = lc_archive_open_section(archive, "CERT");
    model->plan = lc_archive_text(archive, model->plan);
    outcome->has_gap_bound = lc_archive_integer(archive, outcome->has_gap_bound, 0, 1);
    outcome->gap_bound = lc_archive_real(archive, outcome->gap_bound);
    lc_archive_close_section(archive, section);
}

static void transfer_outcome(lc_archive_t *archive, lc_model_t *model)
{
    lc_solver_result_t *outcome = &model->outcome;
    const size_t section = lc_archive_open_section(archive, "STOP");
    outcome->stop = serialize_stop_reason(archive, outcome->stop);
    outcome->iterations = lc_archive_integer(archive, outcome->iterations, 0, INT64_MAX);
    outcome->objective = lc_archive_real(archive, outcome->objective);
    outcome->gap = lc_archive_real(archive, outcome->gap);
    model->alpha = lc_archive_real(archive, model->alpha);
    lc_archive_close_section(archive, section);
}

static void transfer_columns(lc_archive_t *archive, lc_model_t *model)
{
    const size_t section = lc_archive_open_section(archive, "COLS");
    model->columns = lc_archive_integer(archive, model->columns, 1, LC_MAX_COLUMNS);
    model->numbering.open = lc_archive_integer(archive, model->numbering.open, 0, 1);
    model->numbering.base = (int32_t)lc_archive_integer(archive, model->numbering.base, 0, 1);
    lc_transform_t *transform = &model->transform;
    if (lc_archive_integer(archive, transform->scale != nullptr, 0, 1)) {
        transform->shift = lc_transfer_finite(archive, transform->shift, model->columns);
        transform->scale = lc_transfer_finite(archive, transform->scale, model->columns);
    }
    lc_archive_close_section(archive, section);
}

static lc_status_t transfer_attributes(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    lc_attributes_t *attributes = &model->attributes;
    const size_t section = lc_archive_open_section(archive, "ATTR");
    attributes->fields = (int32_t)lc_archive_integer(archive, attributes->fields, 0, LC_MAX_FIELDS);
    const char *names = attributes->names.keys.bytes;
    const int64_t size =
        lc_archive_integer(archive, (int64_t)attributes->names.keys.size, 1, INT64_MAX);
    names = lc_archive_array(archive, names, size, 1);
    lc_archive_close_section(archive, section);
    if (!archive->source || archive->failed ||
        !lc_archive_require(archive, names[size - 1] == '\0'))
        return LC_OK;
    for (const char *name = names; name < names + size; name += strlen(name) + 1)
        if (lc_string_table_add(&attributes->names, name, strlen(name)) < 0)
            return LC_FAIL_MEMORY(error);
    lc_archive_require(archive, attributes->names.count == model->columns);
    return LC_OK;
}

static void serialize_conllu_layout(lc_archive_t *archive, lc_attributes_t *attributes)
{
    const size_t section = lc_archive_open_section(archive, "CNLU");
    attributes->conllu_label_field = (int32_t)lc_archive_integer(
        archive, attributes->conllu_label_field, 1, LC_CONLLU_FIELD_COUNT);
    lc_archive_close_section(archive, section);
}

void lc_transfer_classes(lc_archive_t *archive, lc_classes_t *classes)
{
    const int64_t most = lc_min(INT32_MAX, lc_archive_room(archive, sizeof(int64_t)));
    classes->count = (int32_t)lc_archive_integer(archive, classes->count, 0, most);
    if (lc_archive_integer(archive, classes->integers != nullptr, 0, 1)) {
        classes->integers =
            lc_archive_array(archive, classes->integers, classes->count, sizeof(int64_t));
        if (archive->source && classes->integers)
            lc_classes_name_integers(classes, archive->arena);
    } else {
        if (archive->source)
            classes->names = LC_NEW(archive->arena, const char *, classes->count);
        for (int32_t k = 0; classes->names && k < classes->count; k++) {
            const char *name = lc_archive_text(archive, classes->names[k]);
            if (archive->source)
                classes->names[k] = name;
        }
    }
    for (int32_t k = 1; classes->names && !archive->failed && k < classes->count; k++)
        lc_archive_require(archive, classes->integers
                                        ? classes->integers[k - 1] < classes->integers[k]
                                        : strcmp(classes->names[k - 1], classes->names[k]) < 0);
}

static void transfer_trained(lc_archive_t *archive, lc_decision_t *decision)
{
    const int32_t count = decision->trained_count =
        (int32_t)lc_archive_integer(archive, decision->trained_count, 2, decision->classes.count);
    lc_archive_require(archive, decision->scheme == LC_SCHEME_CHAIN ||
                                    (count == 2) == (decision->scheme == LC_SCHEME_BINARY));
    const int32_t *trained = decision->trained =
        lc_archive_array(archive, decision->trained, count, sizeof(int32_t));
    for (int32_t k = 0; trained && k < count; k++)
        lc_archive_require(archive, trained[k] > (k ? trained[k - 1] : -1) &&
                                        trained[k] < decision->classes.count);
}

static void transfer_decision(lc_archive_t *archive, lc_decision_t *decision)
{
    const size_t section = lc_archive_open_section(archive, "RULE");
    decision->scheme =
        (lc_scheme_t)lc_archive_integer(archive, decision->scheme, 0, LC_SCHEME_COUNT - 1);
    if (decision->scheme == LC_SCHEME_VALUES) {
        decision->targets = (int32_t)lc_archive_integer(archive, decision->targets, 1, INT32_MAX);
    } else {
        decision->link =
            (lc_link_t)lc_archive_integer(archive, decision->link, 0, LC_LINK_COUNT - 1);
        lc_transfer_classes(archive, &decision->classes);
        transfer_trained(archive, decision);
    }
    lc_archive_close_section(archive, section);
}

static void transfer_history(lc_archive_t *archive, lc_history_t *history)
{
    const size_t section = lc_archive_open_section(archive, "HIST");
    history->rows = lc_archive_real(archive, history->rows);
    history->weight = lc_archive_real(archive, history->weight);
    lc_archive_require(archive, history->rows > 0 && history->rows < (double)INT64_MAX &&
                                    history->weight > 0);
    lc_series_t *const all[] = {&history->steps, &history->squares, &history->latest,
                                &history->updates, &history->mistakes};
    for (int i = 0; i < LC_COUNT(all); i++) {
        all[i]->count = lc_archive_integer(archive, all[i]->count, 0, INT64_MAX);
        all[i]->values = lc_transfer_finite(archive, all[i]->values, all[i]->count);
    }
    lc_archive_close_section(archive, section);
}

lc_status_t lc_transfer_sections(lc_archive_t *archive, lc_model_t *model, lc_error_t **error)
{
    LC_TRY(transfer_kind(archive, &model->params, error));
    transfer_outcome(archive, model);
    if (lc_has_section(archive, "CERT", model->plan))
        serialize_certificate(archive, model);
    transfer_columns(archive, model);
    if (lc_has_section(archive, "ATTR", model->attributes.names.count > 0))
        LC_TRY(transfer_attributes(archive, model, error));
    if (lc_has_section(archive, "CNLU", model->attributes.conllu_label_field > 0))
        serialize_conllu_layout(archive, &model->attributes);
    if (lc_has_section(archive, "TABL", model->schema))
        LC_TRY(lc_transfer_schema(archive, model, error));
    transfer_decision(archive, &model->decision);
    lc_transfer_calibration(archive, &model->decision);
    if (lc_has_section(archive, "HIST", model->history.rows > 0))
        transfer_history(archive, &model->history);
    return lc_transfer_predictor(archive, model, error);
}
