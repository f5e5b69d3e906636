/* Messages, and reports as tables or JSON. */
#include "cli.h"

#include <jansson.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_WIDTH = 20, DELETE = 0x7f };

/* The bytes of the control character at `text`: one in ASCII, or two for UTF-8's C1 block. */
static int control_length(const unsigned char *text)
{
    if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] < 0xa0)
        return 2;
    return text[0] < ' ' || text[0] == DELETE;
}

void print_text(FILE *stream, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        const int length = control_length(at);
        if (length == 0) {
            putc_unlocked(*at, stream);
            continue;
        }
        at += length - 1;
        fprintf(stream, "\\x%02x", *at);
    }
}

/* A character of UTF-8 is taken to fill one place. */
int text_width(const char *text)
{
    int width = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        width += control_length(at) ? (int)strlen("\\x00") : (*at & 0xc0) != 0x80;
    return width;
}

void print_padded(const char *text, int width)
{
    const int spare = abs(width) > text_width(text) ? abs(width) - text_width(text) : 0;
    printf("%*s", width > 0 ? spare : 0, "");
    print_text(stdout, text);
    printf("%*s", width < 0 ? spare : 0, "");
}

void print_option_name(const char *name)
{
    fputs("--", stdout);
    for (; *name; name++)
        putchar(*name == '_' ? '-' : *name);
}

json_t *json_number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static FILE *messages;

void redirect_messages(FILE *stream)
{
    messages = stream;
}

void say(const char *format, ...)
{
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    FILE *stream = messages ? messages : stderr;
    fprintf(stream, "%s: ", program_name);
    print_text(stream, message);
    fputc('\n', stream);
}

int out_of_memory(void)
{
    say("out of memory");
    return EXIT_FAILURE;
}

static void print_scalar(const json_t *value)
{
    if (json_is_string(value))
        print_text(stdout, json_string_value(value));
    else if (json_is_integer(value))
        printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        printf("%.8g", json_real_value(value));
    else if (json_is_boolean(value))
        fputs(json_is_true(value) ? "true" : "false", stdout);
}

static void print_line(int indent, const char *key, const json_t *value)
{
    printf("%*s%-*s", indent, "", KEY_WIDTH - indent, key);
    print_scalar(value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i ? " " : "", stdout);
        print_scalar(json_array_get(value, i));
    }
    putchar('\n');
}

static void print_table(json_t *report)
{
    for (void *item = json_object_iter(report); item; item = json_object_iter_next(report, item)) {
        json_t *value = json_object_iter_value(item);
        if (json_is_object(value))
            puts(json_object_iter_key(item));
        else
            print_line(0, json_object_iter_key(item), value);
        for (void *part = json_object_iter(value); part; part = json_object_iter_next(value, part))
            print_line(2, json_object_iter_key(part), json_object_iter_value(part));
    }
}

int print_report(json_t *report, bool as_json)
{
    if (!report)
        return out_of_memory();
    char *text = as_json ? json_dumps(report, JSON_INDENT(2) | JSON_ENSURE_ASCII) : nullptr;
    const bool failed = as_json && !text;
    if (failed)
        say("JSON cannot hold a name that is not UTF-8");
    else if (text)
        puts(text);
    else
        print_table(report);
    free(text);
    json_decref(report);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
