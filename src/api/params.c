/* Options by name. */
#include "api/check.h"
#include "io/read.h"
#include "linalg/blas.h"
#include "runtime/text.h"
#include "select/search.h"
#include "train/kind.h"

#include <stdlib.h>

static lc_status_t new_params(lc_params_t initial, lc_params_t **params, lc_error_t **error)
{
    *params = malloc(sizeof **params);
    if (!*params)
        return LC_FAIL_MEMORY(error);
    **params = initial;
    return LC_OK;
}

/* Hands over options if all went well, and frees them if not. */
static lc_status_t deliver(lc_status_t status, lc_params_t **params)
{
    if (status != LC_OK) {
        lc_params_free(*params);
        *params = nullptr;
    }
    return status;
}

lc_status_t lc_params_new(const char *kind, lc_params_t **params, lc_error_t **error)
{
    LC_REQUIRE_RESULT(params);
    LC_REQUIRE(kind);
    const lc_kind_t *found = nullptr;
    LC_TRY(lc_kind_find(kind, &found, error));
    /* A fit will follow. Mapping OpenBLAS's buffer now precedes the threads that may run it. */
    (void)lc_blas_reserve(nullptr);
    return new_params((lc_params_t){.kind_name = found->name, .options = found->options}, params,
                      error);
}

lc_status_t lc_params_new_reader(lc_params_t **params, lc_error_t **error)
{
    LC_REQUIRE_RESULT(params);
    return new_params(lc_reader_params(), params, error);
}

lc_status_t lc_params_new_reader_for(const lc_model_t *model, lc_params_t **params,
                                     lc_error_t **error)
{
    LC_REQUIRE_RESULT(params);
    LC_REQUIRE(model);
    LC_TRY(lc_params_new_reader(params, error));
    (*params)->by_position = !model->numbering.open;
    return deliver(lc_reader_match(*params, &model->attributes, model->schema, error), params);
}

lc_status_t lc_params_new_search(lc_params_t **params, lc_error_t **error)
{
    LC_REQUIRE_RESULT(params);
    return new_params(lc_search_options(), params, error);
}

lc_status_t lc_params_new_copy(const lc_params_t *original, lc_params_t **params,
                               lc_error_t **error)
{
    LC_REQUIRE_RESULT(params);
    LC_REQUIRE(original);
    LC_TRY(new_params((lc_params_t){0}, params, error));
    LC_TRY(deliver(lc_params_copy(*params, original, error), params));
    (*params)->schema = lc_schema_share(original->schema);
    (*params)->by_position = original->by_position;
    return LC_OK;
}

void lc_params_free(lc_params_t *params)
{
    if (!params)
        return;
    lc_schema_release(params->schema);
    lc_params_release(params);
    free(params);
}

lc_status_t lc_params_set(lc_params_t *params, const char *name, const char *value,
                          lc_error_t **error)
{
    LC_REQUIRE(params);
    LC_REQUIRE(name);
    LC_REQUIRE(value);
    return lc_params_assign(params, name, value, error);
}

lc_status_t lc_params_set_number(lc_params_t *params, const char *name, double value,
                                 lc_error_t **error)
{
    char text[LC_NUMBER_SIZE];
    lc_format_real(text, value);
    return lc_params_set(params, name, text, error);
}

const char *lc_params_name(const lc_params_t *params, int32_t index)
{
    for (int32_t i = 0; params && params->options[i]; i++)
        if (i == index)
            return lc_option(params->options[i])->name;
    return nullptr;
}

const char *lc_params_describe(const lc_params_t *params, const char *name, lc_field_t field)
{
    const lc_option_id_t id = params && name ? lc_params_find(params, name) : LC_OPTION_END;
    if (id == LC_OPTION_END)
        return nullptr;
    const lc_option_t *option = lc_option(id);
    const char *const fields[] = {[LC_FIELD_VALUE] = lc_params_text(params, id),
                                  [LC_FIELD_DEFAULT] = option->default_value,
                                  [LC_FIELD_TYPE] = lc_option_type_name(option->type),
                                  [LC_FIELD_WORDS] = option->choices,
                                  [LC_FIELD_RANGE] = option->range,
                                  [LC_FIELD_HELP] = option->help};
    return field >= 0 && field < LC_COUNT(fields) ? fields[field] : nullptr;
}
