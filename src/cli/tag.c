/* `predict` for a tagger: the best labellings, with or without pinned labels. */
#include "cli.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int read_pins(const call_t *call, int32_t *pins)
{
    for (int64_t row = 0; row < lc_dataset_rows(call->dataset); row++) {
        const char *label = lc_dataset_label(call->dataset, row);
        if (!label) {
            say("--pin needs labels in the data, with ? for each that is not known");
            return EXIT_FAILURE;
        }
        pins[row] = lc_model_class_index(call->model, label);
        if (pins[row] < 0 && strcmp(label, "?") != 0 && strcmp(label, "_") != 0) {
            say("row %" PRId64
                " has the label '%s', which the model does not know; write ? to leave a row free",
                call->rows + row, label);
            return EXIT_FAILURE;
        }
    }
    return 0;
}

/* A sequence may have fewer labellings than were asked for. */
static void print_sequence(const call_t *call, int64_t length, int32_t paths, const int32_t *labels,
                           const double *scores)
{
    int32_t found = 0;
    while (found < paths && labels[found] >= 0)
        found++;
    if (call->flags[FLAG_N_BEST]) {
        putchar('#');
        for (int32_t rank = 0; rank < found; rank++)
            printf("%c%.17g", rank ? '\t' : ' ', scores[rank]);
        putchar('\n');
    }
    for (int64_t row = 0; row < length; row++)
        for (int32_t rank = 0; rank < found; rank++) {
            print_text(stdout, lc_model_class_name(call->model, labels[row * paths + rank]));
            putchar(rank + 1 < found ? '\t' : '\n');
        }
    if (call->flags[FLAG_N_BEST] || call->flags[FLAG_BLANK_LINES])
        putchar('\n');
}

static int tag_into(call_t *call, int32_t paths, int32_t *pins, int32_t *labels, double *scores)
{
    if (call->flags[FLAG_PIN] && read_pins(call, pins) != 0)
        return EXIT_FAILURE;
    if (lc_tag(call->model, call->dataset, call->flags[FLAG_PIN] ? pins : nullptr, paths,
               call->threads, labels, scores, lc_dataset_rows(call->dataset) * paths, &call->error))
        return EXIT_FAILURE;
    for (int64_t i = 0; i < lc_dataset_sequences(call->dataset) && !ferror(stdout); i++) {
        const int64_t length = lc_dataset_sequence_length(call->dataset, i);
        print_sequence(call, length, paths, labels, scores + i * paths);
        labels += length * paths;
    }
    return EXIT_SUCCESS;
}

int print_labellings(call_t *call)
{
    enum { MAX_PATHS = 1000 };
    int32_t paths = 1;
    if (call->flags[FLAG_N_BEST] &&
        parse_count("n-best", call->flags[FLAG_N_BEST], MAX_PATHS, &paths) != 0)
        return EXIT_USAGE;
    const size_t rows = (size_t)lc_dataset_rows(call->dataset) + 1;
    int32_t *pins = calloc(rows, sizeof *pins),
            *labels = calloc(rows * (size_t)paths, sizeof *labels);
    double *scores =
        calloc(((size_t)lc_dataset_sequences(call->dataset) + 1) * (size_t)paths, sizeof *scores);
    const int status =
        pins && labels && scores ? tag_into(call, paths, pins, labels, scores) : out_of_memory();
    free(scores);
    free(labels);
    free(pins);
    return status;
}
