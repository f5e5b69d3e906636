/* From a command line to a command, and back to an exit status. */
#include "cli.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

const char *program_name;

int report_error(call_t *call, int status)
{
    if (!call->error)
        return status;
    say("%s", lc_error_message(call->error));
    status = lc_error_status(call->error) == LC_ERROR_OPTION ? EXIT_USAGE : EXIT_FAILURE;
    lc_error_free(call->error);
    call->error = nullptr;
    return status;
}

static int run(call_t *call, int count, char **arguments)
{
    int status = parse_arguments(call, count, arguments);
    if (status == 0 && call->command->searches &&
        lc_params_new_search(&call->search_options, &call->error))
        status = EXIT_FAILURE;
    if (status == 0 && !call->flags[FLAG_HELP])
        status = check_inputs(call);
    if (status == 0)
        status = call->flags[FLAG_HELP] ? print_help(call) : call->command->run(call);
    status = report_error(call, status);
    free_path(&call->path);
    lc_model_free(call->earlier);
    lc_model_free(call->warm_start);
    lc_model_free(call->model);
    lc_dataset_free(call->prototypes);
    lc_dataset_free(call->dataset);
    lc_reader_free(call->stream);
    lc_search_free(call->search);
    lc_params_free(call->search_options);
    lc_params_free(call->params);
    lc_params_free(call->reader);
    free(call->settings);
    free((void *)call->operands);
    return status;
}

static int dispatch(const command_t *const *commands, int count, char **arguments)
{
    if (count < 2) {
        print_overview(stderr, commands);
        return EXIT_USAGE;
    }
    const char *name = arguments[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        print_overview(stdout, commands);
        return EXIT_SUCCESS;
    }
    if (strcmp(name, "--version") == 0) {
        printf("linclass %s (vector loops: %s; OpenBLAS core: %s)\n", lc_version(),
               lc_instruction_set(), lc_blas_core());
        return EXIT_SUCCESS;
    }
    for (const command_t *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return run(&(call_t){.command = *command}, count - 1, arguments + 1);
    say("there is no command '%s'; see %s --help", name, program_name);
    return EXIT_USAGE;
}

int run_program(const char *name, const command_t *const *commands, int count, char **arguments)
{
    program_name = name;
    const int status = dispatch(commands, count, arguments);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
}
