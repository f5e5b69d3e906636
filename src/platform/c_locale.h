/* Number conversions of the C library in the "C" locale, whichever locale the host has set. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

[[gnu::format(printf, 3, 0)]] void lc_c_vsnprintf(char *text, size_t size, const char *format,
                                                  va_list arguments);
double lc_c_strtod(const char *text, char **end);
long long lc_c_strtoll(const char *text, char **end);
bool lc_c_isspace(char character);
