/* From the words of a command line to flags, operands and settings. */
#include "cli.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { OPERAND = 1, LONG_ONLY = 256 };

static const struct option flags[FLAG_COUNT] = {
    [FLAG_MODEL] = {"model", required_argument, nullptr, 'm'},
    [FLAG_OUTPUT] = {"output", required_argument, nullptr, 'o'},
    [FLAG_WARM_START] = {"warm-start", required_argument, nullptr, LONG_ONLY + FLAG_WARM_START},
    [FLAG_CONTINUE] = {"continue", required_argument, nullptr, LONG_ONLY + FLAG_CONTINUE},
    [FLAG_CHECKPOINT] = {"checkpoint", required_argument, nullptr, LONG_ONLY + FLAG_CHECKPOINT},
    [FLAG_STREAM] = {"stream", no_argument, nullptr, LONG_ONLY + FLAG_STREAM},
    [FLAG_PROTOTYPES] = {"prototypes", required_argument, nullptr, LONG_ONLY + FLAG_PROTOTYPES},
    [FLAG_QUIET] = {"quiet", no_argument, nullptr, 'q'},
    [FLAG_PROBA] = {"proba", no_argument, nullptr, LONG_ONLY + FLAG_PROBA},
    [FLAG_SCORES] = {"scores", no_argument, nullptr, LONG_ONLY + FLAG_SCORES},
    [FLAG_DISTANCES] = {"distances", no_argument, nullptr, LONG_ONLY + FLAG_DISTANCES},
    [FLAG_CONFIDENCE] = {"confidence", no_argument, nullptr, LONG_ONLY + FLAG_CONFIDENCE},
    [FLAG_WINNER] = {"winner", no_argument, nullptr, LONG_ONLY + FLAG_WINNER},
    [FLAG_PROJECTION] = {"projection", no_argument, nullptr, LONG_ONLY + FLAG_PROJECTION},
    [FLAG_N_BEST] = {"n-best", required_argument, nullptr, LONG_ONLY + FLAG_N_BEST},
    [FLAG_PIN] = {"pin", no_argument, nullptr, LONG_ONLY + FLAG_PIN},
    [FLAG_BLANK_LINES] = {"blank-lines", no_argument, nullptr, LONG_ONLY + FLAG_BLANK_LINES},
    [FLAG_LOSSES] = {"losses", no_argument, nullptr, LONG_ONLY + FLAG_LOSSES},
    [FLAG_STEPS] = {"steps", required_argument, nullptr, LONG_ONLY + FLAG_STEPS},
    [FLAG_JSON] = {"json", no_argument, nullptr, LONG_ONLY + FLAG_JSON},
    [FLAG_HELP] = {"help", no_argument, nullptr, 'h'},
};

static int refuse(const call_t *call, const char *cause, const char *word)
{
    say("%s '%s'; see %s %s --help", cause, word, program_name, call->command->name);
    return EXIT_USAGE;
}

static int add_setting(call_t *call, const char *name, const char *value)
{
    struct setting *setting = &call->settings[call->setting_count++];
    snprintf(setting->name, sizeof setting->name, "%.*s", (int)strcspn(name, "="), name);
    for (char *dash = strchr(setting->name, '-'); dash; dash = strchr(dash, '-'))
        *dash = '_';
    setting->value = value;
    return 0;
}

/* A long option that getopt does not know is the library's, as --NAME VALUE or --NAME=VALUE. */
static int take_unknown(call_t *call, int count, char **arguments)
{
    const char *word = arguments[optind - 1], *equals = strchr(word, '=');
    if (optopt != 0)
        return refuse(call, "unknown option",
                      optopt < LONG_ONLY ? (char[]){'-', (char)optopt, '\0'} : word);
    const char *value = equals ? equals + 1 : nullptr;
    if (!value && optind < count && strncmp(arguments[optind], "--", 2) != 0)
        value = arguments[optind++];
    return add_setting(call, word + 2, value);
}

static int take_flag(call_t *call, int code)
{
    int flag = 0;
    while (flags[flag].val != code)
        flag++;
    if (flag != FLAG_HELP && !(call->command->flags & 1U << flag))
        return refuse(call, "this command has no option", flags[flag].name);
    call->flags[flag] = optarg ? optarg : "";
    return 0;
}

static int take_operand(call_t *call, const char *operand)
{
    if (call->operand_count == call->command->operand_count && !call->command->takes_more)
        return refuse(call, "unexpected argument", operand);
    call->operands[call->operand_count++] = operand;
    return 0;
}

/* getopt takes the start of a flag for the flag, and so would take the option --loss for --losses.
 * It is shown a flag only where the next argument spells that out. */
static int next_option(int count, char **arguments)
{
    struct option exact[2] = {{0}};
    const char *word =
        optind < count && strncmp(arguments[optind], "--", 2) == 0 ? arguments[optind] + 2 : "";
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        if (strcspn(word, "=") == strlen(flags[flag].name) &&
            strncmp(word, flags[flag].name, strlen(flags[flag].name)) == 0)
            exact[0] = flags[flag];
    /* The leading '-' keeps the arguments in order, so a value stays next to its option. */
    return getopt_long(count, arguments, "-:m:o:C:qh", exact, nullptr);
}

int parse_arguments(call_t *call, int count, char **arguments)
{
    call->operands = (const char **)calloc((size_t)count, sizeof *call->operands);
    call->settings = calloc((size_t)count, sizeof *call->settings);
    if (!call->operands || !call->settings)
        return out_of_memory();
    int status = 0, code = 0;
    while (status == 0 && (code = next_option(count, arguments)) != -1) {
        if (code == OPERAND)
            status = take_operand(call, optarg);
        else if (code == 'C')
            status = add_setting(call, "C", optarg);
        else if (code == ':')
            status = refuse(call, "a value must follow", arguments[optind - 1]);
        else
            status = code == '?' ? take_unknown(call, count, arguments) : take_flag(call, code);
    }
    while (status == 0 && optind < count)
        status = take_operand(call, arguments[optind++]);
    if (status == 0 && !call->flags[FLAG_HELP] &&
        call->operand_count < call->command->operand_count) {
        say("usage: %s %s %s", program_name, call->command->name, call->command->usage);
        return EXIT_USAGE;
    }
    return status;
}

int parse_count(const char *name, const char *text, int32_t most, int32_t *count)
{
    char *end = nullptr;
    const long long value = strtoll(text, &end, 10);
    if (*end || value < 1 || value > most) {
        say("%s must be a positive integer, at most %" PRId32 ", not '%s'", name, most, text);
        return EXIT_USAGE;
    }
    *count = (int32_t)value;
    return 0;
}

bool has_option(const lc_params_t *params, const char *name)
{
    return lc_params_describe(params, name, LC_FIELD_VALUE) != nullptr;
}

bool option_is(const lc_params_t *params, const char *name, const char *word)
{
    const char *value = lc_params_describe(params, name, LC_FIELD_VALUE);
    return value && strcmp(value, word) == 0;
}

/* The reader takes `threads` too, but does not keep it from the rest of the command. */
static int set_threads(call_t *call, const char *value)
{
    if (lc_params_set(call->reader, "threads", value, &call->error) ||
        (call->params && lc_params_set(call->params, "threads", value, &call->error)))
        return EXIT_USAGE;
    call->threads = (int32_t)strtod(value, nullptr); /* auto is 0 */
    return 0;
}

static int apply_setting(call_t *call, const struct setting *setting)
{
    const char *name = setting->name, *value = setting->value;
    if (is_list(call, setting) || is_path_setting(call, setting))
        return 0;
    lc_params_t *owner = has_option(call->reader, name)           ? call->reader
                         : has_option(call->search_options, name) ? call->search_options
                                                                  : call->params;
    if (!owner)
        return refuse(call, "this command has no option", name);
    if (!value && has_option(owner, name))
        return refuse(call, "a value must follow", name);
    if (value && strcmp(name, "threads") == 0)
        return set_threads(call, value);
    return lc_params_set(owner, name, value ? value : "", &call->error) ? EXIT_USAGE : 0;
}

int apply_settings(call_t *call)
{
    const lc_model_t *model = call->model ? call->model : call->earlier;
    lc_params_free(call->reader);
    if (call->command->reads_data &&
        (model ? lc_params_new_reader_for(model, &call->reader, &call->error)
               : lc_params_new_reader(&call->reader, &call->error)))
        return EXIT_FAILURE;
    int status = 0;
    for (int i = 0; status == 0 && i < call->setting_count; i++)
        status = apply_setting(call, &call->settings[i]);
    return status;
}
