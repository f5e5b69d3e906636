#include "io/exchange/export.h"

#include "io/exchange/exchange.h"
#include "io/save.h"
#include "runtime/text.h"

void lc_export_print(lc_export_t *export, const char *format, ...)
{
    char text[4 * LC_NUMBER_SIZE];
    va_list arguments;
    va_start(arguments, format);
    lc_format_list(text, sizeof text, format, arguments);
    va_end(arguments);
    export->arena.failed |= !lc_buffer_append(&export->text, text, strlen(text));
}

/* Returns INT64_MAX for a text label, unless it is digits of the same length as the first class's:
 * such zero-padded labels are distinct as integers too. */
static int64_t get_integer_label(const lc_classes_t *classes, int32_t index)
{
    if (classes->integers)
        return classes->integers[index];
    const char *name = classes->names[index];
    int64_t label = 0;
    return !name[strspn(name, "0123456789")] && strlen(name) == strlen(classes->names[0]) &&
                   lc_parse_integer(name, &label)
               ? label
               : INT64_MAX;
}

void lc_export_labels(lc_export_t *export)
{
    const lc_decision_t *decision = &export->model->decision;
    lc_export_print(export, "label");
    for (int32_t place = 0; place < export->classes; place++)
        lc_export_print(
            export, " %" PRId64,
            get_integer_label(&decision->classes, decision->trained[export->ranks[place]]));
    lc_export_print(export, "\n");
}

bool lc_export_is_linear(const lc_model_t *model)
{
    return model->linear.weights && model->expansion.kernel.type != LC_KERNEL_PRECOMPUTED;
}

lc_line_t lc_export_line(const lc_model_t *model, int64_t function)
{
    const lc_calibration_t *calibration = &model->decision.calibration;
    return calibration->map == LC_MAP_FITTED ? lc_calibration_lines(calibration)[function]
                                             : (lc_line_t){1, 0};
}

bool lc_export_has_log_odds(const lc_model_t *model)
{
    const lc_decision_t *decision = &model->decision;
    return decision->scheme == LC_SCHEME_BINARY &&
           (decision->link == LC_LINK_LOGIT || decision->calibration.map == LC_MAP_FITTED);
}

int32_t *lc_file_order(const lc_decision_t *decision, lc_arena_t *arena)
{
    const int32_t count = (int32_t)lc_max(decision->trained_count, 2);
    int32_t *ranks = LC_NEW(arena, int32_t, count);
    for (int32_t k = 0; ranks && k < count; k++)
        ranks[decision->places ? decision->places[k] : count == 2 ? 1 - k : k] = k;
    return ranks;
}

static lc_status_t check_labels(const lc_export_t *export, lc_error_t **error)
{
    const lc_decision_t *decision = &export->model->decision;
    for (int32_t k = 0; k < decision->trained_count; k++) {
        const int32_t index = decision->trained[k];
        const int64_t label = get_integer_label(&decision->classes, index);
        if (label < INT32_MIN || label > INT32_MAX)
            return LC_REFUSE(error, export, "the %slabel '%.80s': its labels are 32-bit integers",
                             decision->classes.integers ? "" : "text ",
                             decision->classes.names[index]);
    }
    return LC_OK;
}

/* What neither format has a place for; or nullptr. */
static const char *find_obstacle(const lc_model_t *model)
{
    if (model->transitions)
        return "a tagger's transitions";
    if (model->prototypes.values)
        return "LVQ's prototypes";
    if (model->predictor_type == LC_PREDICTOR_VOTED)
        return "the votes of a perceptron; variant=averaged can be exported";
    if (model->attributes.names.count > 0)
        return "columns that are matched by name";
    for (int32_t j = 0; model->schema && j < model->schema->count; j++)
        if (model->schema->columns[j].role == LC_ROLE_CATEGORY)
            return "the encoding of a table's categories";
    return model->decision.targets > 1 ? "more than one target" : nullptr;
}

static lc_status_t compose(lc_export_t *export, const char *format, lc_error_t **error)
{
    const lc_model_t *model = export->model;
    const bool libsvm = strcmp(format, "libsvm") == 0;
    if (!libsvm && strcmp(format, "liblinear") != 0)
        return LC_FAIL(error, LC_ERROR_OPTION, "format must be libsvm or liblinear, not '%.80s'",
                       format);
    export->program = libsvm ? "LIBSVM" : "LIBLINEAR";
    const char *get_unsupported_reason = find_obstacle(model);
    if (get_unsupported_reason)
        return LC_REFUSE(error, export, "%s", get_unsupported_reason);
    LC_TRY(check_labels(export, error));
    export->base = model->numbering.open ? model->numbering.base : 1;
    export->classes = (int32_t)lc_max(model->decision.trained_count, 2);
    export->ranks = lc_file_order(&model->decision, &export->arena);
    LC_TRY(lc_arena_check(&export->arena, error));
    if (model->schema)
        export->caveat = "the file takes the table's features by their order, from index 1, and "
                         "a missing cell as 0";
    LC_TRY(libsvm ? lc_export_libsvm(export, error) : lc_export_liblinear(export, error));
    return lc_arena_check(&export->arena, error);
}

lc_status_t lc_export_file(const lc_model_t *model, const char *format, const char *path,
                           const char **caveat, lc_error_t **error)
{
    lc_export_t export = {.model = model};
    lc_status_t status = compose(&export, format, error);
    if (status == LC_OK)
        status = lc_save_bytes(path, export.text.bytes, export.text.size, error);
    if (status == LC_OK && caveat)
        *caveat = export.caveat;
    lc_buffer_release(&export.text);
    lc_arena_release(&export.arena);
    return status;
}
