#include "runtime/params.h"

#include "runtime/text.h"

#include <stdlib.h>

/* The index of `word` in the '|'-separated `choices`, or -1. */
static int find_choice_index(const char *choices, const char *word)
{
    const size_t length = strlen(word);
    for (int index = 0; *choices; index++) {
        const size_t span = strcspn(choices, "|");
        if (span == length && strncmp(choices, word, length) == 0)
            return index;
        choices += span + (choices[span] == '|');
    }
    return -1;
}

static bool is_in_range(const char *range, double value)
{
    double low = 0;
    double high = 0;
    const char *comma = lc_scan_real(range + 1, &low);
    const char *close = lc_scan_real(comma + strlen(", "), &high);
    return (range[0] == '[' ? value >= low : value > low) &&
           (*close == ']' ? value <= high : value < high);
}

/* Parses an element of a comma-separated list. Returns its end, or nullptr if it is not a number.
 */
static const char *scan_element(const char *text, double *number)
{
    const char *end = lc_scan_real(text, number);
    return end != text && (*end == ',' || *end == '\0') ? end : nullptr;
}

static bool is_list_in_range(const char *range, const char *list)
{
    for (double number = 0;; list++) {
        list = scan_element(list, &number);
        if (!list || !is_in_range(range, number))
            return false;
        if (*list == '\0')
            return true;
    }
}

/* The canonical form of `value`, or nullptr if it is invalid for `option`. */
static const char *normalize_value(const lc_option_t *option, const char *value)
{
    if (option->type == LC_TEXT || find_choice_index(option->choices, value) >= 0)
        return value;
    if (option->type == LC_REAL_LIST && strchr(value, ','))
        return is_list_in_range(option->range, value) ? value : nullptr;
    double number = 0;
    if (!lc_parse_real(value, &number))
        return nullptr;
    if (option->type == LC_BOOLEAN && (number == 0 || number == 1))
        return number == 1 ? "true" : "false";
    if (!*option->range || !is_in_range(option->range, number))
        return nullptr;
    return option->type != LC_INTEGER || number == floor(number) ? value : nullptr;
}

static lc_status_t reject_value(const lc_option_t *option, const char *value, lc_error_t **error)
{
    if (!*option->range)
        return LC_FAIL(error, LC_ERROR_OPTION, "%s must be one of %s, not '%.80s'", option->name,
                       option->choices, value);
    return LC_FAIL(error, LC_ERROR_OPTION, "%s must be %s%s%s in %s, not '%.80s'", option->name,
                   option->choices, *option->choices ? " or " : "",
                   option->type == LC_INTEGER ? "an integer" : "a number", option->range, value);
}

/* The command accepts model, search and reader options together, so `name` may be a misspelling of
 * a search or reader option. */
static lc_status_t reject_name(const lc_params_t *params, const char *name, lc_error_t **error)
{
    constexpr int MAX_TYPO_DISTANCE = 2;
    lc_suggestion_t own = {.query = name};
    lc_suggestion_t other = own;
    for (const lc_option_id_t *id = params->options; *id; id++)
        lc_suggestion_update(&own, lc_option(*id)->name);
    const char *kind_name = nullptr;
    for (lc_option_id_t id = LC_OPTION_FOLDS; id < LC_OPTION_COUNT; id++)
        if (lc_suggestion_update(&other, lc_option(id)->name))
            kind_name = id < LC_OPTION_LABELS ? "a search" : "a reader";
    if (other.edit_distance < own.edit_distance && other.edit_distance <= MAX_TYPO_DISTANCE)
        return LC_FAIL(error, LC_ERROR_OPTION, "%s has no option '%.80s'; %s has '%s'",
                       params->kind_name, name, kind_name, other.name);
    return LC_FAIL(error, LC_ERROR_OPTION, "%s has no option '%.80s'; the nearest is '%s'",
                   params->kind_name, name, own.name);
}

static lc_status_t store_value(lc_params_t *params, lc_option_id_t id, const char *value,
                               lc_error_t **error)
{
    const size_t size = strlen(value) + 1;
    char *copy = malloc(size);
    if (!copy)
        return LC_FAIL_MEMORY(error);
    memcpy(copy, value, size);
    free(params->values[id]);
    params->values[id] = copy;
    return LC_OK;
}

lc_status_t lc_params_assign(lc_params_t *params, const char *name, const char *value,
                             lc_error_t **error)
{
    const lc_option_id_t id = lc_params_find(params, name);
    if (id == LC_OPTION_END)
        return reject_name(params, name, error);
    const char *accepted = normalize_value(lc_option(id), value);
    return accepted ? store_value(params, id, accepted, error)
                    : reject_value(lc_option(id), value, error);
}

lc_status_t lc_params_copy(lc_params_t *to, const lc_params_t *from, lc_error_t **error)
{
    *to = (lc_params_t){.kind_name = from->kind_name, .options = from->options};
    for (const lc_option_id_t *id = from->options; *id; id++)
        if (from->values[*id])
            LC_TRY(store_value(to, *id, from->values[*id], error));
    return LC_OK;
}

void lc_params_release(lc_params_t *params)
{
    for (int id = 0; id < LC_OPTION_COUNT; id++)
        free(params->values[id]);
    *params = (lc_params_t){0};
}

lc_params_t lc_params_merge_shallow(const lc_params_t *base, const lc_params_t *values)
{
    lc_params_t params = *base;
    LC_COPY(params.values, values->values, LC_OPTION_COUNT);
    return params;
}

void lc_params_reset(lc_params_t *params, lc_option_id_t id)
{
    free(params->values[id]);
    params->values[id] = nullptr;
}

int lc_params_compare(const lc_params_t *a, const lc_params_t *b, lc_option_id_t except)
{
    int order = 0;
    for (const lc_option_id_t *id = a->options; order == 0 && *id; id++)
        order = *id == except ? 0 : strcmp(lc_params_text(a, *id), lc_params_text(b, *id));
    return order;
}

lc_option_id_t lc_params_find(const lc_params_t *params, const char *name)
{
    const lc_option_id_t *id = params->options;
    while (*id && strcmp(lc_option(*id)->name, name) != 0)
        id++;
    return *id;
}

bool lc_params_has(const lc_params_t *params, lc_option_id_t id)
{
    return lc_params_find(params, lc_option(id)->name) == id;
}

const char *lc_params_text(const lc_params_t *params, lc_option_id_t id)
{
    return params->values[id] ? params->values[id] : lc_option(id)->default_value;
}

bool lc_params_is(const lc_params_t *params, lc_option_id_t id, const char *word)
{
    return strcmp(lc_params_text(params, id), word) == 0;
}

double lc_params_number_or(const lc_params_t *params, lc_option_id_t id, double fallback)
{
    double number = 0;
    return lc_parse_real(lc_params_text(params, id), &number) ? number : fallback;
}

double lc_params_number(const lc_params_t *params, lc_option_id_t id)
{
    return lc_params_number_or(params, id, NAN);
}

int64_t lc_params_count_values(const lc_params_t *params, lc_option_id_t id)
{
    int64_t count = 1;
    for (const char *text = lc_params_text(params, id); *text; text++)
        count += *text == ',';
    return count;
}

void lc_params_get_numbers(const lc_params_t *params, lc_option_id_t id, int64_t count,
                           double *numbers)
{
    const char *text = lc_params_text(params, id);
    const bool is_list = strchr(text, ',') != nullptr;
    const double number = lc_params_number(params, id);
    for (int64_t i = 0; i < count; i++) {
        numbers[i] = number;
        if (is_list)
            text = scan_element(text, &numbers[i]) + 1;
    }
}

int lc_params_choice(const lc_params_t *params, lc_option_id_t id)
{
    return find_choice_index(lc_option(id)->choices, lc_params_text(params, id));
}

lc_status_t lc_params_check_applicable(const lc_params_t *params, lc_option_id_t id, bool applies,
                                       const char *when, lc_error_t **error)
{
    const lc_option_t *option = lc_option(id);
    double default_value = NAN;
    if (applies || lc_params_is(params, id, option->default_value) ||
        (lc_parse_real(option->default_value, &default_value) &&
         lc_params_number(params, id) == default_value))
        return LC_OK;
    return LC_FAIL(error, LC_ERROR_OPTION, "%s applies only %s", option->name, when);
}
