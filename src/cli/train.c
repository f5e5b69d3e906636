/* The command that fits a model, and the steps that tune and linclass-mpi share with it. */
#include "cli.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A model that is continued lends its kind and its options. */
static lc_status_t make_params(call_t *call)
{
    const char *kind = call->flags[FLAG_MODEL], *path = call->flags[FLAG_CONTINUE];
    const lc_status_t status = path ? lc_model_load(path, &call->earlier, &call->error) : LC_OK;
    if (status != LC_OK)
        return status;
    if (path && (!kind || strcmp(kind, lc_model_kind(call->earlier)) == 0))
        return lc_params_new_copy(lc_model_params(call->earlier), &call->params, &call->error);
    return lc_params_new(kind, &call->params, &call->error);
}

int read_training_data(call_t *call)
{
    const char *kind = call->flags[FLAG_MODEL];
    const bool tags =
        kind && strcmp(kind, "tagger") == 0 && option_is(call->reader, "format", "auto");
    if ((tags && lc_params_set(call->reader, "format", "sequences", &call->error)) ||
        read_dataset(call, call->operands[0]))
        return EXIT_FAILURE;
    call->rows = lc_dataset_rows(call->dataset);
    return 0;
}

int prepare_options(call_t *call, bool writes)
{
    const char *output = call->flags[FLAG_OUTPUT], *warm_start = call->flags[FLAG_WARM_START];
    if (output && !*output) {
        say("-o needs the name of a file");
        return EXIT_USAGE;
    }
    if (make_params(call))
        return EXIT_FAILURE;
    int status = apply_settings(call);
    if (status == 0 && output && writes)
        status = check_output(call, output);
    if (status == 0 && call->flags[FLAG_CHECKPOINT] && writes)
        status = check_checkpoint(call, call->flags[FLAG_CHECKPOINT]);
    lc_params_borrow_checkpoint(call->params, call->flags[FLAG_CHECKPOINT], 0);
    if (status != 0)
        return status;
    if (warm_start && lc_model_load(warm_start, &call->warm_start, &call->error))
        return EXIT_FAILURE;
    lc_params_borrow_warm_start(call->params, call->warm_start);

    if (call->flags[FLAG_PROTOTYPES] &&
        lc_dataset_read(call->flags[FLAG_PROTOTYPES], nullptr, &call->prototypes, &call->error))
        return EXIT_FAILURE;
    lc_params_borrow_prototypes(call->params, call->prototypes);
    return 0;
}

static lc_status_t fit(call_t *call)
{
    if (call->stream)
        return lc_fit_stream(call->earlier, call->stream, call->params, &call->model, &call->error);
    return call->earlier ? lc_fit_continue(call->earlier, call->dataset, call->params, &call->model,
                                           &call->error)
                         : lc_fit(call->dataset, call->params, &call->model, &call->error);
}

int require_kind_and_output(const call_t *call)
{
    const bool has_kind = call->flags[FLAG_MODEL] || call->flags[FLAG_CONTINUE];
    if (has_kind && call->flags[FLAG_OUTPUT])
        return 0;
    say("train needs %s; see %s train --help", has_kind ? "-o MODEL" : "-m KIND", program_name);
    return EXIT_USAGE;
}

/* The library rejects a checkpoint file that belongs to another fit, so after a successful fit it
 * can be removed. A fit that reached `time_limit` keeps it for the next run. */
int train_and_save(call_t *call, bool writes)
{
    const char *checkpoint = call->flags[FLAG_CHECKPOINT];
    if (writes && checkpoint && access(checkpoint, F_OK) == 0 && !call->flags[FLAG_QUIET])
        say("going on from %s", checkpoint);
    double seconds = 0;
    const lc_status_t status = fit_in_view(call, fit, &seconds);
    if (call->stream) {
        say_stream_notes(call);
        call->rows = lc_reader_rows(call->stream);
    }
    if (status != LC_OK || (writes && save_model(call)))
        return EXIT_FAILURE;
    if (!writes)
        return EXIT_SUCCESS;
    if (checkpoint && strcmp(lc_model_stop_reason(call->model), "time_limit") != 0)
        remove_checkpoint(checkpoint);
    char took[32];
    snprintf(took, sizeof took, " in %.3f s", seconds);
    summarise_model(call, took);
    return EXIT_SUCCESS;
}

/* A one-class model learns from no labels, so a table's last column is a feature like the rest. */
static lc_status_t expect_no_label(call_t *call)
{
    const char *kind = call->flags[FLAG_MODEL];
    if (!kind || strcmp(kind, "one-class") != 0 ||
        *lc_params_describe(call->reader, "label", LC_FIELD_VALUE))
        return LC_OK;
    return lc_params_set(call->reader, "label", "none", &call->error);
}

static int train(call_t *call)
{
    int status = require_kind_and_output(call);
    if (status == 0)
        status = prepare_options(call, true);
    if (status == 0 && expect_no_label(call))
        status = EXIT_FAILURE;
    if (status == 0 && call->flags[FLAG_STREAM])
        status = open_stream(call, call->operands[0]) ? EXIT_FAILURE : 0;
    else if (status == 0)
        status = read_training_data(call);
    return status ? status : train_and_save(call, true);
}

const command_t train_command = {
    .name = "train",
    .summary = "fit a model to labelled rows and save it",
    .usage = "DATA -m KIND -o MODEL [--OPTION VALUE ...]",
    .details =
        "Fits a model and saves it. An earlier MODEL is replaced only by a whole new one.\n\n"
        "  -m, --model KIND     the kind of model\n"
        "  -o, --output MODEL   the file to write\n"
        "  --warm-start MODEL   start from an earlier model of the same shape\n"
        "  --checkpoint FILE    save the fit here as it goes, and go on from it if it is there\n"
        "  --continue MODEL     go on training a perceptron, LVQ or sgd model, with its options\n"
        "  --stream             train one of those in constant memory, by way of a file in TMPDIR\n"
        "  --prototypes FILE    for lvq, start from these labelled rows of svmlight text\n"
        "  -q, --quiet          print only warnings and errors\n",
    .operand_count = 1,
    .flags = 1U << FLAG_MODEL | 1U << FLAG_OUTPUT | 1U << FLAG_WARM_START | 1U << FLAG_CONTINUE |
             1U << FLAG_CHECKPOINT | 1U << FLAG_STREAM | 1U << FLAG_PROTOTYPES | 1U << FLAG_QUIET,
    .reads_data = true,
    .run = train};
