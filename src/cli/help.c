/* Help text. Kinds and options come from the library's own tables. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

enum { INDENT = 6, WIDTH = 80 };

static void print_kinds(FILE *stream)
{
    fputs("\nModel kinds (linclass train -m KIND --help lists their options):\n", stream);
    for (int32_t i = 0; lc_kind_name(i); i++)
        fprintf(stream, "  %-14s%s\n", lc_kind_name(i), lc_kind_help(i));
}

void print_overview(FILE *stream, const command_t *const *commands)
{
    fprintf(stream, "usage: %s COMMAND [--help] ...\n       %s --version\n\nCommands:\n",
            program_name, program_name);
    for (; *commands; commands++)
        fprintf(stream, "  %-14s%s\n", (*commands)->name, (*commands)->summary);
    print_kinds(stream);
}

static void print_wrapped(const char *text)
{
    while (*text) {
        size_t length = strlen(text);
        if (length > WIDTH - INDENT)
            for (length = WIDTH - INDENT; length > 1 && text[length] != ' ';)
                length--;
        printf("%*s%.*s\n", INDENT, "", (int)length, text);
        text += length + (text[length] == ' ');
    }
}

static void print_option(const lc_params_t *params, const char *name)
{
    const char *type = lc_params_describe(params, name, LC_FIELD_TYPE);
    const char *words = lc_params_describe(params, name, LC_FIELD_WORDS);
    const char *range = lc_params_describe(params, name, LC_FIELD_RANGE);
    const char *initial = lc_params_describe(params, name, LC_FIELD_DEFAULT);
    fputs("  ", stdout);
    print_option_name(name);
    printf(" %s", words);
    if (*range)
        printf("%s%s in %s", *words ? " or " : "", type, range);
    else if (strcmp(type, "text") == 0)
        printf("%sTEXT", *words ? " or " : "");
    if (*initial)
        printf("  (default: %s)", initial);
    putchar('\n');
    print_wrapped(lc_params_describe(params, name, LC_FIELD_HELP));
}

static void print_options(const char *subject, const lc_params_t *params)
{
    printf("\nOptions for %s:\n", subject);
    for (int32_t i = 0; lc_params_name(params, i); i++)
        print_option(params, lc_params_name(params, i));
}

int print_help(call_t *call)
{
    const command_t *command = call->command;
    const char *kind = call->flags[FLAG_MODEL];
    if ((kind && lc_params_new(kind, &call->params, &call->error)) ||
        (command->reads_data && lc_params_new_reader(&call->reader, &call->error)))
        return EXIT_FAILURE;
    printf("usage: %s %s %s\n\n%s", program_name, command->name, command->usage, command->details);
    if (command->reads_data) {
        puts("\nDATA is a table (CSV or TSV), svmlight text or a NumPy .npy array; for a tagger,\n"
             "CoNLL columns or CRFsuite attributes. It may be gzipped, and - is standard input.");
        print_options("reading DATA", call->reader);
    }
    if (call->search_options)
        print_options("the search", call->search_options);
    if (kind)
        print_options(kind, call->params);
    else if (command->flags & 1U << FLAG_MODEL)
        print_kinds(stdout);
    return EXIT_SUCCESS;
}
