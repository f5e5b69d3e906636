#include "data/class_options.h"

#include "runtime/text.h"

#define LARGEST_FACTOR 1e100
#define LARGEST_COUNT 1e6

static void balance(int32_t count, const double *totals, double *factors)
{
    double sum = 0, present = 0;
    for (int32_t k = 0; k < count; k++) {
        sum += totals[k];
        present += totals[k] > 0;
    }
    for (int32_t k = 0; k < count; k++)
        factors[k] = totals[k] > 0 ? sum / present / totals[k] : 0;
}

/* Copies the text up to the next bare comma, without its escapes, and returns the rest or nullptr.
 */
static const char *take_item(const char *text, char *item)
{
    for (; *text && *text != ','; text++) {
        text += text[0] == '\\' && text[1];
        *item++ = *text;
    }
    *item = '\0';
    return *text ? text + 1 : nullptr;
}

/* An option that gives classes a number each. */
typedef struct numbering {
    lc_option_id_t option;
    const char *forms; /* for a message */
    double least, most;
    bool counts; /* they are whole, and may also be listed without labels */
} numbering_t;

static lc_status_t find_class(const numbering_t *numbering, const lc_classes_t *classes,
                              const char *label, int32_t *place, lc_error_t **error)
{
    *place = lc_classes_find(classes, label);
    if (*place >= 0)
        return LC_OK;
    lc_suggestion_t nearest = {.query = label};
    for (int32_t k = 0; k < classes->count; k++)
        lc_suggestion_update(&nearest, classes->names[k]);
    return LC_FAIL(error, LC_ERROR_OPTION,
                   "%s names '%.80s', which is not a class; the nearest is '%.80s'",
                   lc_option(numbering->option)->name, label, nearest.name);
}

static lc_status_t read_numbers(const numbering_t *numbering, const lc_params_t *params,
                                const lc_classes_t *classes, double *numbers, lc_arena_t *arena,
                                lc_error_t **error)
{
    const char *text = lc_params_text(params, numbering->option),
               *name = lc_option(numbering->option)->name;
    const bool labelled = !numbering->counts || strchr(text, ':');
    char *item = LC_NEW(arena, char, (int64_t)strlen(text) + 1);
    LC_TRY(lc_arena_check(arena, error));
    int32_t listed = 0;
    for (; text; listed++) {
        text = take_item(text, item);
        char *colon = strrchr(item, ':');
        double number = 0;
        if (labelled != (colon != nullptr) || !lc_parse_real(colon ? colon + 1 : item, &number) ||
            !(number >= numbering->least && number <= numbering->most) ||
            (numbering->counts && number != floor(number)))
            return LC_FAIL(error, LC_ERROR_OPTION, "%s must be %s in [%g, %g], not '%.80s'", name,
                           numbering->forms, numbering->least, numbering->most, item);
        int32_t place = (int32_t)lc_min(listed, classes->count - 1);
        if (colon) {
            *colon = '\0';
            LC_TRY(find_class(numbering, classes, item, &place, error));
        }
        numbers[place] = number;
    }
    for (int32_t k = 1; !labelled && listed == 1 && k < classes->count; k++)
        numbers[k] = numbers[0];
    if (!labelled && listed != 1 && listed != classes->count)
        return LC_FAIL(error, LC_ERROR_OPTION, "%s lists %d numbers for %d classes", name, listed,
                       classes->count);
    return LC_OK;
}

lc_status_t lc_class_factors(const lc_params_t *params, const lc_classes_t *classes,
                             const double *totals, double *factors, lc_arena_t *arena,
                             lc_error_t **error)
{
    static const numbering_t numbering = {LC_OPTION_CLASS_WEIGHT,
                                          "none, balanced or LABEL:FACTOR,... with factors", 0,
                                          LARGEST_FACTOR, false};
    if (lc_params_is(params, LC_OPTION_CLASS_WEIGHT, "balanced")) {
        balance(classes->count, totals, factors);
        return LC_OK;
    }
    for (int32_t k = 0; k < classes->count; k++)
        factors[k] = 1;
    return lc_params_is(params, LC_OPTION_CLASS_WEIGHT, "none")
               ? LC_OK
               : read_numbers(&numbering, params, classes, factors, arena, error);
}

lc_status_t lc_class_counts(const lc_params_t *params, const lc_classes_t *classes, double *counts,
                            lc_arena_t *arena, lc_error_t **error)
{
    static const numbering_t numbering = {
        LC_OPTION_PROTOTYPES, "auto, NUMBER, NUMBER,... or LABEL:NUMBER,... with whole numbers", 1,
        LARGEST_COUNT, true};
    return lc_params_is(params, LC_OPTION_PROTOTYPES, "auto")
               ? LC_OK
               : read_numbers(&numbering, params, classes, counts, arena, error);
}

lc_status_t lc_classes_declared(const lc_params_t *params, const lc_classes_t *in_data,
                                lc_classes_t *declared, lc_arena_t *arena, lc_error_t **error)
{
    const char *text = lc_params_text(params, LC_OPTION_CLASSES);
    const int64_t size = (int64_t)strlen(text) + 1;
    char *item = LC_NEW(arena, char, size);
    const char **names = LC_NEW(arena, const char *, size);
    int64_t *integers = LC_NEW(arena, int64_t, size), count = 0;
    LC_TRY(lc_arena_check(arena, error));
    bool whole = in_data->integers != nullptr;
    for (; text; item += strlen(item) + 1) {
        text = take_item(text + strspn(text, " "), item);
        if (!*item)
            return LC_FAIL(error, LC_ERROR_OPTION,
                           "classes must be auto or LABEL,LABEL,... with no label empty");
        whole = whole && !lc_is_zero_padded(item) && lc_parse_integer(item, &integers[count]);
        names[count++] = item;
    }
    lc_labels_t labels = {0};
    LC_TRY(whole ? lc_labels_from_integers(&labels, integers, count, error)
                 : lc_labels_from_strings(&labels, names, count, error));
    *declared = labels.classes;
    lc_arena_merge(arena, &labels.arena);
    return LC_OK;
}
