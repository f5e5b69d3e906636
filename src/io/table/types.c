/* Whether a column holds numbers or text. A column that is nearly one of numbers is refused: as
 * categories it would train without complaint, and badly. */
#include "io/table/table.h"

enum {
    FEW_TEXTS = 10,          /* so many different ones among numbers may all be mistakes */
    NUMBERS_PER_MISTAKE = 9, /* or any texts that are this rare */
    LONGEST_DRESS = 8        /* bytes of a currency sign or a unit */
};

/* Counts of a column's cells, and of the different ones among them. */
typedef struct survey {
    int64_t numbers, texts;
    int32_t different_numbers, different_texts;
    int32_t first_text;
    bool all_dressed, all_grouped;
} survey_t;

#define GROUPED_DIGITS LC_DIGITS ".,' \xC2\xA0\xE2\x80\xAF" /* and the two no-break spaces */

/* As in 1,234.5 or 12 000. */
static bool is_grouped_number(const char *text)
{
    text += *text == '-';
    return strspn(text, LC_DIGITS) > 0 && !text[strspn(text, GROUPED_DIGITS)];
}

/* As in $12, 3.5 kg or 40%. */
static bool is_dressed_number(const char *text)
{
    const size_t sign = strcspn(text, LC_DIGITS LC_LETTERS);
    const char *unit = text + sign + strspn(text + sign, GROUPED_DIGITS);
    return sign <= LONGEST_DRESS && strspn(text + sign, LC_DIGITS) > 0 &&
           strlen(unit) <= LONGEST_DRESS && !strpbrk(unit, LC_DIGITS);
}

static survey_t survey_texts(const lc_table_t *table, const lc_source_t *source)
{
    survey_t survey = {.all_dressed = true, .all_grouped = true};
    for (int32_t code = 0; code < source->texts.count; code++) {
        const char *text = lc_source_text(source, code);
        double number = 0;
        if (lc_table_parse_number(table, text, &number)) {
            survey.numbers += lc_source_count(source, code);
            survey.different_numbers++;
            continue;
        }
        survey.first_text = survey.different_texts++ ? survey.first_text : code;
        survey.texts += lc_source_count(source, code);
        survey.all_dressed = survey.all_dressed && is_dressed_number(text);
        survey.all_grouped = survey.all_grouped && is_grouped_number(text);
    }
    return survey;
}

static bool is_nearly_numbers(const survey_t *survey)
{
    if (survey->all_grouped || survey->numbers >= NUMBERS_PER_MISTAKE * survey->texts)
        return true;
    if (survey->different_texts > FEW_TEXTS)
        return survey->all_dressed;
    return survey->numbers > survey->texts || survey->different_numbers > survey->different_texts;
}

static lc_status_t refuse_text(const lc_table_t *table, const lc_source_t *source, int32_t code,
                               lc_error_t **error)
{
    const char *remedy = "; correct it, or list it in the option missing";
    if (!table->known && source->role == LC_ROLE_NUMBER)
        remedy = "; correct it, list it in the option missing, or list the column in categories or "
                 "ignore";
    else if (!table->known && source->role == LC_ROLE_LABEL)
        remedy = "; correct it, list it in the option missing, or list the column in categories";
    return LC_FAIL(error, LC_ERROR_FORMAT,
                   "line %" PRId64 ": '%.*s' in the column '%.*s' is not a plain number%s",
                   lc_table_line_of(table, source, code), LC_QUOTE(lc_source_text(source, code)),
                   LC_QUOTE(source->name), remedy);
}

/* A spreadsheet's last row may sum the others. In rows to predict it spoils no other. */
static lc_status_t check_total(lc_table_t *table, const lc_source_t *source, lc_error_t **error)
{
    static const char *const words[] = {"total", "totals", "total:", "grand total", "sum"};
    const lc_value_t last = *lc_table_cell(table, table->rows - 1, source);
    if (!table->feed->ended || !isnan(last.number) ||
        lc_source_count(source, lc_value_code(last)) > 1)
        return LC_OK;
    const char *text = lc_source_text(source, lc_value_code(last));
    const int64_t line = lc_table_line(table, table->rows - 1);
    for (int i = 0; i < LC_COUNT(words); i++) {
        if (!lc_is_equal_ignore_case(text, words[i]))
            continue;
        if (!table->known)
            return LC_FAIL(error, LC_ERROR_FORMAT,
                           "line %" PRId64 ", with '%s', looks like a row of totals; remove it, or "
                           "list the column '%.*s' in the option categories",
                           line, text, LC_QUOTE(source->name));
        lc_table_note(table, "warning: line %" PRId64 " looks like a row of totals", line);
    }
    return LC_OK;
}

static lc_status_t settle_label(lc_table_t *table, lc_source_t *source, lc_error_t **error)
{
    if (table->known && table->known->has_text_labels)
        return LC_OK;
    const survey_t survey = survey_texts(table, source);
    source->has_zero_padded_labels = lc_infer_label_type(&source->texts) == LC_LABELS_ZERO_PADDED;
    if (source->has_zero_padded_labels)
        return LC_OK;
    if (survey.texts == 0)
        lc_table_parse_texts(table, source);
    else if (survey.numbers > 0 && (table->known || is_nearly_numbers(&survey)))
        return refuse_text(table, source, survey.first_text, error);
    return LC_OK;
}

static lc_status_t settle(lc_table_t *table, lc_source_t *source, lc_error_t **error)
{
    if (lc_table_holds_identifiers(table, source)) {
        source->role = LC_ROLE_CATEGORY;
        return lc_table_spell_numbers(table, source, error);
    }
    if (source->texts.count == 0 || (source->declared && source->as_text))
        return LC_OK;
    LC_TRY(check_total(table, source, error));
    if (source->role == LC_ROLE_LABEL)
        return settle_label(table, source, error);
    if (source->as_text)
        return LC_OK;
    if (table->known || source->declared || source->role == LC_ROLE_WEIGHTS)
        return refuse_text(table, source, 0, error);
    LC_TRY(lc_table_spell_numbers(table, source, error));
    const survey_t survey = survey_texts(table, source);
    if (is_nearly_numbers(&survey) && !lc_table_holds_dates(table, source))
        return refuse_text(table, source, survey.first_text, error);
    source->role = LC_ROLE_CATEGORY;
    return LC_OK;
}

lc_status_t lc_table_settle_types(lc_table_t *table, lc_error_t **error)
{
    for (int32_t j = 0; j < table->count; j++)
        LC_TRY(settle(table, &table->sources[j], error));
    return LC_OK;
}
