#include "platform/c_locale.h"

#include <ctype.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* glibc and musl return a static object, so this cannot fail and needs no freelocale. */
static locale_t get_c_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

void lc_c_vsnprintf(char *text, size_t size, const char *format, va_list arguments)
{
    const locale_t host_locale = uselocale(get_c_locale());
    (void)vsnprintf(text, size, format, arguments);
    uselocale(host_locale);
}

double lc_c_strtod(const char *text, char **end)
{
    return strtod_l(text, end, get_c_locale());
}

long long lc_c_strtoll(const char *text, char **end)
{
    return strtoll_l(text, end, 10, get_c_locale());
}

bool lc_c_isspace(char character)
{
    return isspace_l((unsigned char)character, get_c_locale());
}
