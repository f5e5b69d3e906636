/* Locale-independent number formatting and parsing, string helpers, and spelling suggestions. */
#pragma once

#include "runtime/common.h"

#include <stdarg.h>

static constexpr int LC_NUMBER_SIZE = 32; /* the buffer size for any formatted number */

void lc_format(char *text, size_t size, const char *format, ...) LC_PRINTF(3, 4);
void lc_format_list(char *text, size_t size, const char *format, va_list arguments) LC_PRINTF(3, 0);

/* Formats `value` with the first of 15, 16 or 17 significant digits that round-trips. */
void lc_format_real(char text[LC_NUMBER_SIZE], double value);

/* Parses the number at the start of `text`, correctly rounded, without skipping whitespace. Returns
 * the end of the number, or `text` if there is none. */
const char *lc_scan_real(const char *text, double *value);

/* Each requires all of `text` to be a number. Integers have 64 bits, and include "7.0" and "1e3".
 */
bool lc_parse_real(const char *text, double *value);
bool lc_parse_integer(const char *text, int64_t *value);

bool lc_is_ascii(const char *text, size_t length);

/* The length of the longest prefix of at most `max_bytes` that ends at a UTF-8 character boundary.
 */
int lc_get_utf8_prefix_length(const char *text, int max_bytes);

/* Compare two strings, or their first `length` bytes, ignoring the case of ASCII letters. */
bool lc_is_equal_ignore_case(const char *a, const char *b);
bool lc_has_prefix_ignore_case(const char *a, const char *b, size_t length);

/* Splits the next non-empty item from `*list` and trims its spaces. Returns nullptr at the end. */
char *lc_next_item(char **list, const char *separators);

/* The candidate `name` with the smallest edit distance from `query` so far. */
typedef struct lc_suggestion {
    const char *query;
    const char *name;
    int edit_distance;
} lc_suggestion_t;

/* Considers `name` as a candidate, and returns whether it became the suggestion. */
bool lc_suggestion_update(lc_suggestion_t *suggestion, const char *name);
