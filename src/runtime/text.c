#include "runtime/text.h"

#include "platform/c_locale.h"
#include "runtime/decimal.h"

#include <errno.h>

void lc_format_list(char *text, size_t size, const char *format, va_list arguments)
{
    lc_c_vsnprintf(text, size, format, arguments);
}

void lc_format(char *text, size_t size, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lc_format_list(text, size, format, arguments);
    va_end(arguments);
}

void lc_format_real(char text[LC_NUMBER_SIZE], double value)
{
    double parsed = NAN;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG && parsed != value; digits++) {
        lc_format(text, LC_NUMBER_SIZE, "%.*g", digits, value);
        lc_scan_real(text, &parsed);
    }
}

const char *lc_scan_real(const char *text, double *value)
{
    const char *end = lc_scan_decimal(text, '.', value);
    if (end)
        return end;
    if (lc_c_isspace(*text))
        return text;
    char *number_end = nullptr;
    *value = lc_c_strtod(text, &number_end);
    return number_end;
}

bool lc_parse_real(const char *text, double *value)
{
    const char *end = lc_scan_real(text, value);
    return end != text && *end == '\0';
}

bool lc_parse_integer(const char *text, int64_t *value)
{
    double real = 0;
    if (!lc_parse_real(text, &real) || real != floor(real))
        return false;
    if (fabs(real) < LC_EXACT_INTEGERS) {
        *value = (int64_t)real;
        return true;
    }
    char *end = nullptr;
    errno = 0;
    *value = lc_c_strtoll(text, &end);
    return errno == 0 && *end == '\0';
}

bool lc_is_ascii(const char *text, size_t length)
{
    unsigned char combined_bits = 0;
    for (size_t i = 0; i < length; i++)
        combined_bits |= (unsigned char)text[i];
    return combined_bits < 0x80;
}

int lc_get_utf8_prefix_length(const char *text, int max_bytes)
{
    int length = (int)strnlen(text, (size_t)max_bytes);
    while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

bool lc_is_equal_ignore_case(const char *a, const char *b)
{
    return lc_has_prefix_ignore_case(a, b, SIZE_MAX);
}

static int to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool lc_has_prefix_ignore_case(const char *a, const char *b, size_t length)
{
    size_t i = 0;
    while (i < length && a[i] && to_lower(a[i]) == to_lower(b[i]))
        i++;
    return i == length || a[i] == b[i];
}

char *lc_next_item(char **list, const char *separators)
{
    for (char *item; (item = strsep(list, separators));) {
        item += strspn(item, " ");
        for (char *end = item + strlen(item); end > item && end[-1] == ' ';)
            *--end = '\0';
        if (*item)
            return item;
    }
    return nullptr;
}

/* The case-insensitive Levenshtein distance between the first MAX_LENGTH bytes of two names. */
static int compute_edit_distance(const char *a, const char *b)
{
    constexpr int MAX_LENGTH = 40;
    const int length = (int)strnlen(b, MAX_LENGTH);
    int row[MAX_LENGTH + 1];
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < MAX_LENGTH && a[i]; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < length; j++) {
            const int substitution_cost = diagonal + (to_lower(a[i]) != to_lower(b[j]));
            diagonal = row[j + 1];
            row[j + 1] = (int)lc_min(substitution_cost, lc_min(row[j], row[j + 1]) + 1);
        }
    }
    return row[length];
}

bool lc_suggestion_update(lc_suggestion_t *suggestion, const char *name)
{
    const int edit_distance = compute_edit_distance(suggestion->query, name);
    if (suggestion->name && edit_distance >= suggestion->edit_distance)
        return false;
    suggestion->name = name;
    suggestion->edit_distance = edit_distance;
    return true;
}
