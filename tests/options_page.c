/* Prints docs/options.md from the library's table. A test checks that the page is up to date. */
#include <linclass.h>

#include <stdio.h>
#include <string.h>

static void print_words(const char *words)
{
    while (*words) {
        const int length = (int)strcspn(words, "|");
        printf("`%.*s`%s", length, words, words[length] ? ", " : "");
        words += length + (words[length] == '|');
    }
}

static void print_row(const lc_params_t *params, const char *name)
{
    const char *type = lc_params_describe(params, name, LC_FIELD_TYPE);
    const char *words = lc_params_describe(params, name, LC_FIELD_WORDS);
    const char *range = lc_params_describe(params, name, LC_FIELD_RANGE);
    printf("| `%s` | ", name);
    print_words(lc_params_describe(params, name, LC_FIELD_DEFAULT));
    printf(" | ");
    print_words(words);
    if (*range || strcmp(type, "text") == 0)
        printf("%s%s%s%s", *words ? " or " : "", type, *range ? " in " : "", range);
    printf(" | %s |\n", lc_params_describe(params, name, LC_FIELD_HELP));
}

static void print_table(lc_params_t *params)
{
    puts("| Option | Default | Values | Meaning |\n|---|---|---|---|");
    for (int32_t i = 0; lc_params_name(params, i); i++)
        print_row(params, lc_params_name(params, i));
    lc_params_free(params);
}

int main(void)
{
    puts("# Options\n\n"
         "<!-- Generated: build/test/options_page > docs/options.md -->\n\n"
         "From C, set an option with `lc_params_set`. On the command line, `max_iter` is "
         "`--max-iter`.");
    lc_params_t *params = nullptr;
    for (int32_t i = 0; lc_kind_name(i); i++) {
        if (lc_params_new(lc_kind_name(i), &params, nullptr))
            return 1;
        printf("\n## `%s`\n\n", lc_kind_name(i));
        print_table(params);
    }
    if (lc_params_new_reader(&params, nullptr))
        return 1;
    puts("\n## Reading data\n");
    print_table(params);
    if (lc_params_new_search(&params, nullptr))
        return 1;
    puts("\n## Searching\n");
    print_table(params);
    return 0;
}
