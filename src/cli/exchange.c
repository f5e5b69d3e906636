/* The commands that convert the model files of LIBSVM and LIBLINEAR: import and export. */
#include "cli.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Each command has one option of its own, which comes as a setting. `format` could not be a flag,
 * since other commands pass that name on to the reader. Returns an exit status. */
static int take_arguments(call_t *call, const char *option, const char **value)
{
    int others = 0;
    for (int i = 0; i < call->setting_count; i++) {
        const struct setting setting = call->settings[i];
        if (strcmp(setting.name, option) == 0)
            *value = setting.value ? setting.value : "";
        else
            call->settings[others++] = setting;
    }
    call->setting_count = others;
    const int status = apply_settings(call);
    if (status != 0)
        return status;
    const char *output = call->flags[FLAG_OUTPUT];
    if (output && *output)
        return check_output(call, output);
    say("usage: linclass %s %s", call->command->name, call->command->usage);
    return EXIT_USAGE;
}

static int import_model(call_t *call)
{
    const char *width = nullptr;
    const int status = take_arguments(call, "columns", &width);
    if (status != 0)
        return status;
    int32_t columns = 0;
    if (width && parse_count("columns", width, INT32_MAX - 1, &columns) != 0)
        return EXIT_USAGE;
    if (lc_model_import(call->operands[0], columns, &call->model, &call->error))
        return EXIT_FAILURE;
    return save_model(call);
}

static int export_model(call_t *call)
{
    const char *format = nullptr, *caveat = nullptr;
    const int status = take_arguments(call, "format", &format);
    if (status != 0)
        return status;
    if (!format) {
        say("export needs --format libsvm or --format liblinear");
        return EXIT_USAGE;
    }
    if (lc_model_load(call->operands[0], &call->model, &call->error))
        return EXIT_FAILURE;
    signal(SIGINT, SIG_IGN); /* so that Ctrl-C cannot leave a temporary file behind */
    if (lc_model_export(call->model, call->flags[FLAG_OUTPUT], format, &caveat, &call->error))
        return EXIT_FAILURE;
    if (caveat)
        say("warning: %s", caveat);
    return EXIT_SUCCESS;
}

const command_t import_command = {
    .name = "import",
    .summary = "convert a model of LIBSVM or LIBLINEAR",
    .usage = "FILE -o MODEL [--columns N]",
    .details = "Reads a model that svm-train or LIBLINEAR's train wrote, and saves one that gives\n"
               "the same answers. FILE may be gzipped, and - is standard input.\n\n"
               "  -o, --output MODEL   the file to write\n"
               "  --columns N          the width of the arrays that it will be given, if that is\n"
               "                       more than the highest index in FILE\n",
    .operand_count = 1,
    .flags = 1U << FLAG_OUTPUT,
    .run = import_model};

const command_t export_command = {
    .name = "export",
    .summary = "write a model for LIBSVM or LIBLINEAR",
    .usage = "MODEL --format libsvm|liblinear -o FILE",
    .details =
        "Writes a model for svm-predict or LIBLINEAR's predict, or says why the format\n"
        "cannot hold it. A warning says where their answers will differ from the model's.\n\n"
        "  --format libsvm|liblinear  the program that will read it\n"
        "  -o, --output FILE          the file to write\n",
    .operand_count = 1,
    .flags = 1U << FLAG_OUTPUT,
    .run = export_model};
