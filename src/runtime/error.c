#include "runtime/error.h"

#include "runtime/text.h"

#include <errno.h>
#include <stdlib.h>

/* Returned when an error object cannot be allocated. Never modified or freed. */
static lc_error_t out_of_memory = {LC_ERROR_MEMORY, "out of memory"};

void lc_error_set(lc_error_t **error, lc_status_t status, const char *format, ...)
{
    if (!error)
        return;
    lc_error_t *created = malloc(sizeof *created);
    *error = created ? created : &out_of_memory;
    if (!created)
        return;
    created->status = status;
    va_list arguments;
    va_start(arguments, format);
    lc_format_list(created->message, sizeof created->message, format, arguments);
    va_end(arguments);
}

lc_status_t lc_error_add_context(lc_status_t status, lc_error_t **error, const char *prefix)
{
    if (status != LC_OK && error && *error != &out_of_memory) {
        const lc_error_t cause = **error;
        lc_format((*error)->message, sizeof cause.message, "%.500s: %s", prefix, cause.message);
    }
    return status;
}

void lc_error_destroy(lc_error_t *error)
{
    if (error != &out_of_memory)
        free(error);
}

lc_status_t lc_error_copy(lc_error_t **error, const lc_error_t *source)
{
    return LC_FAIL(error, source->status, "%s", source->message);
}

lc_status_t lc_fail_system(lc_error_t **error, const char *action)
{
    char text[128];
    return LC_FAIL(error, LC_ERROR_IO, "cannot %s: %s", action,
                   strerror_r(errno, text, sizeof text));
}
