/* The command that searches a grid of options. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>

/* The commas of LABEL:NUMBER,... and of the option `classes` are within one value. */
bool is_list(const call_t *call, const struct setting *setting)
{
    return call->search_options && setting->value && strchr(setting->value, ',') &&
           !strchr(setting->value, ':') && strcmp(setting->name, "classes") != 0 &&
           has_option(call->params, setting->name);
}

static lc_status_t add_axis(call_t *call, const struct setting *setting)
{
    char *text = strdup(setting->value);
    const char **values = calloc(strlen(setting->value) + 1, sizeof *values);
    int32_t count = 0;
    for (char *rest = values ? text : nullptr; rest;)
        values[count++] = strsep(&rest, ",");
    const lc_status_t status =
        count ? lc_search_add_axis(call->search, setting->name, values, count, &call->error)
              : LC_ERROR_MEMORY;
    if (count == 0)
        out_of_memory();
    free(values);
    free(text);
    return status;
}

static lc_status_t search(call_t *call)
{
    lc_status_t status =
        lc_search_new(call->params, call->search_options, &call->search, &call->error);
    for (int i = 0; status == LC_OK && i < call->setting_count; i++)
        if (is_list(call, &call->settings[i]))
            status = add_axis(call, &call->settings[i]);
    lc_model_t **best = call->flags[FLAG_OUTPUT] ? &call->model : nullptr;
    return status ? status : lc_search_run(call->search, call->dataset, best, &call->error);
}

static int tune(call_t *call)
{
    if (!call->flags[FLAG_MODEL]) {
        say("tune needs -m KIND; see linclass tune --help");
        return EXIT_USAGE;
    }
    int status = prepare_options(call, true);
    if (status == 0)
        status = read_training_data(call);
    double seconds = 0;
    if (status != 0 || fit_in_view(call, search, &seconds))
        return status ? status : EXIT_FAILURE;
    const int saved = call->model ? save_model(call) : 0;
    status = print_search(call->search, call->flags[FLAG_JSON]);
    fflush(stdout);
    if (!call->flags[FLAG_QUIET])
        say("tried %d settings on %d folds in %.3f s", lc_search_cells(call->search),
            lc_search_folds(call->search), seconds);
    if (call->model && saved == 0)
        summarise_model(call, "");
    return saved ? saved : status;
}

const command_t tune_command = {
    .name = "tune",
    .summary = "choose options by cross-validation, and save the best model",
    .usage = "DATA -m KIND [-o MODEL] [--OPTION V1,V2,... ...]",
    .details = "Cross-validates every combination of the values that are listed, and prints the\n"
               "scores. With no list, it tries the default grid of the kind's main options, other\n"
               "than those that are given, and scales rows that are not within [-1, 1].\n\n"
               "  -m, --model KIND     the kind of model\n"
               "  -o, --output MODEL   fit the best combination to all rows, and write it here\n"
               "  --prototypes FILE    for lvq, start from these labelled rows of svmlight text\n"
               "  --json               print JSON, with the score of each fold\n"
               "  -q, --quiet          print only the scores, warnings and errors\n",
    .operand_count = 1,
    .flags = 1U << FLAG_MODEL | 1U << FLAG_OUTPUT | 1U << FLAG_PROTOTYPES | 1U << FLAG_JSON |
             1U << FLAG_QUIET,
    .reads_data = true,
    .searches = true,
    .prints_results = true,
    .run = tune};
