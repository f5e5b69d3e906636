/* The commands that apply a model to data: predict and eval. */
#include "cli.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

#define COMMON_HELP                                                                                \
    "  --threads N    most threads to use (default: every CPU)\n"                                  \
    "  -q, --quiet    print only warnings and errors\n"

/* A batch's results are at most this many numbers. */
enum { BATCH_RESULTS = 1 << 21 };

static int load_model(call_t *call)
{
    /* The settings are checked before any file is opened, and then laid over the model's own. */
    const int status = apply_settings(call);
    if (status != 0)
        return status;
    if (lc_model_load(call->operands[0], &call->model, &call->error) || apply_settings(call) != 0)
        return EXIT_FAILURE;
    return 0;
}

static void print_rows(const call_t *call, lc_output_t output, const double *values)
{
    const int64_t width = lc_model_output_width(call->model, output);
    for (int64_t row = 0; row < lc_dataset_rows(call->dataset) && !ferror(stdout); row++) {
        if (output == LC_OUTPUT_PREDICTION && lc_model_class_count(call->model) > 0)
            print_text(stdout, lc_model_class_name(call->model, (int32_t)values[row]));
        else
            for (int64_t k = 0; k < width; k++)
                printf("%s%.17g", k ? "\t" : "", values[row * width + k]);
        putchar('\n');
    }
}

static int print_predictions(call_t *call, lc_output_t output)
{
    const int64_t count =
        lc_dataset_rows(call->dataset) * lc_model_output_width(call->model, output);
    double *values = calloc((size_t)count + 1, sizeof *values);
    if (!values)
        return out_of_memory();
    if (!lc_predict(call->model, call->dataset, output, call->threads, values, count, &call->error))
        print_rows(call, output, values);
    free(values);
    return call->error ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int print_batches(call_t *call, lc_output_t output, bool tags)
{
    const int64_t rows = 1 + BATCH_RESULTS / (1 + lc_model_output_width(call->model, output));
    int status = open_stream(call, call->operands[1]) ? EXIT_FAILURE : 0;
    while (status == 0 && !ferror(stdout)) {
        if (read_batch(call, rows))
            status = EXIT_FAILURE;
        if (!call->dataset)
            break;
        status = tags ? print_labellings(call) : print_predictions(call, output);
        call->rows += status == 0 ? lc_dataset_rows(call->dataset) : 0;
    }
    if (status == 0 || call->rows == 0)
        return status;
    fflush(stdout);
    status = report_error(call, status);
    say("the output is incomplete: it ends after %" PRId64 " rows", call->rows);
    return status;
}

static int predict(call_t *call)
{
    static const lc_output_t outputs[FLAG_COUNT] = {
        [FLAG_PROBA] = LC_OUTPUT_PROBABILITIES, [FLAG_SCORES] = LC_OUTPUT_SCORES,
        [FLAG_DISTANCES] = LC_OUTPUT_DISTANCES, [FLAG_CONFIDENCE] = LC_OUTPUT_CONFIDENCE,
        [FLAG_WINNER] = LC_OUTPUT_WINNER,       [FLAG_PROJECTION] = LC_OUTPUT_PROJECTION};
    const bool tags =
        call->flags[FLAG_N_BEST] || call->flags[FLAG_PIN] || call->flags[FLAG_BLANK_LINES];
    lc_output_t output = LC_OUTPUT_PREDICTION;
    for (int flag = 0; flag < FLAG_COUNT; flag++) {
        if (!call->flags[flag] || outputs[flag] == LC_OUTPUT_PREDICTION)
            continue;
        if (output != LC_OUTPUT_PREDICTION || tags) {
            say("give only one of the flags that choose what is printed, such as --proba and "
                "--scores");
            return EXIT_USAGE;
        }
        output = outputs[flag];
    }
    const int status = load_model(call);
    return status ? status : print_batches(call, output, tags);
}

static void add_metrics(json_t *report, const lc_metrics_t *metrics)
{
    for (int32_t i = 0; lc_metrics_name(metrics, i); i++) {
        const char *name = lc_metrics_name(metrics, i);
        json_object_set_new(report, name, json_real(lc_metrics_value(metrics, name)));
    }
}

static int evaluate(call_t *call)
{
    const int status = load_model(call);
    if (status != 0)
        return status;
    if (read_dataset(call, call->operands[1]))
        return EXIT_FAILURE;
    lc_metrics_t *metrics = nullptr, *losses = nullptr;
    if (lc_evaluate(call->model, call->dataset, call->threads, &metrics, &call->error) ||
        (call->flags[FLAG_LOSSES] &&
         lc_evaluate_losses(call->model, call->dataset, call->threads, &losses, &call->error))) {
        lc_metrics_free(metrics);
        return EXIT_FAILURE;
    }
    json_t *report = json_pack("{sI}", "rows", (json_int_t)lc_dataset_rows(call->dataset));
    add_metrics(report, metrics);
    add_metrics(report, losses);
    if (call->flags[FLAG_JSON])
        add_classes(report, metrics);
    const int printed = print_report(report, call->flags[FLAG_JSON]);
    if (!call->flags[FLAG_JSON])
        print_classes(metrics);
    lc_metrics_free(losses);
    lc_metrics_free(metrics);
    return printed;
}

const command_t predict_command = {
    .name = "predict",
    .summary = "print a model's answer for each row",
    .usage = "MODEL DATA [--proba | --scores | --distances]",
    .details =
        "Prints one line per row: its label, or tab-separated numbers with the classes in\n"
        "the order that linclass info shows. DATA is read a batch at a time.\n\n"
        "  --proba        each class's probability\n"
        "  --scores       each class's score; for two classes, one that favours the later\n"
        "  --distances    the signed distance to each hyperplane\n" COMMON_HELP "\nFor LVQ:\n"
        "  --confidence   from 0 on a border between classes to 1 at a prototype\n"
        "  --winner       the number of the nearest prototype, as linclass info shows it\n"
        "  --projection   for gmlvq, the coordinates along the metric's directions\n"
        "\nFor a tagger:\n"
        "  --n-best N     the N best labellings of each sequence, side by side under a line\n"
        "                 of their scores\n"
        "  --pin          keep the labels that DATA has, and choose only those written ?\n"
        "  --blank-lines  print a blank line after each sequence\n",
    .operand_count = 2,
    .flags = 1U << FLAG_PROBA | 1U << FLAG_SCORES | 1U << FLAG_DISTANCES | 1U << FLAG_CONFIDENCE |
             1U << FLAG_WINNER | 1U << FLAG_PROJECTION | 1U << FLAG_N_BEST | 1U << FLAG_PIN |
             1U << FLAG_BLANK_LINES | 1U << FLAG_QUIET,
    .reads_data = true,
    .prints_results = true,
    .run = predict};

const command_t eval_command = {
    .name = "eval",
    .summary = "measure a model on labelled rows",
    .usage = "MODEL DATA [--losses] [--json]",
    .details =
        "Prints accuracy, balanced_accuracy, f1, mcc, auc and log_loss, where they are defined,\n"
        "with each class's precision and recall and the confusion matrix; for regression, rmse,\n"
        "mae and r2; for a tagger, also the scores of whole sequences and chunks.\n\n"
        "  --losses       for two classes, add the mean of each loss\n"
        "  --json         print JSON\n" COMMON_HELP,
    .operand_count = 2,
    .flags = 1U << FLAG_LOSSES | 1U << FLAG_JSON | 1U << FLAG_QUIET,
    .reads_data = true,
    .prints_results = true,
    .run = evaluate};
