/* The linclass command. It sees only the library's public header. */
#pragma once

#include <linclass.h>

#include <stdio.h>

enum { EXIT_USAGE = 2 };

/* The command's own flags. All other options go to the library by name. */
typedef enum flag {
    FLAG_MODEL,
    FLAG_OUTPUT,
    FLAG_WARM_START,
    FLAG_CONTINUE,
    FLAG_CHECKPOINT,
    FLAG_STREAM,
    FLAG_PROTOTYPES,
    FLAG_QUIET,
    FLAG_PROBA,
    FLAG_SCORES,
    FLAG_DISTANCES,
    FLAG_CONFIDENCE,
    FLAG_WINNER,
    FLAG_PROJECTION,
    FLAG_N_BEST,
    FLAG_PIN,
    FLAG_BLANK_LINES,
    FLAG_LOSSES,
    FLAG_STEPS,
    FLAG_JSON,
    FLAG_HELP,
    FLAG_COUNT
} flag_t;

/* The values of a regularisation path, and a model for each. Both arrays are from malloc. */
typedef struct path {
    int32_t count;
    double *values;
    lc_model_t **models;
} path_t;

/* One run of a command: its arguments, and the handles that are freed when it ends. */
typedef struct call {
    const struct command *command;
    const char **operands;
    int operand_count;
    const char
        *flags[FLAG_COUNT]; /* the value, "" for a flag without one, or nullptr if not given */
    struct setting {
        char name[64];
        const char *value; /* nullptr if the arguments ended first */
    } *settings;
    int setting_count;
    int32_t threads;
    int64_t rows;  /* that the model is fitted to, or has predicted */
    int32_t notes; /* of the stream, that have been dealt with */

    lc_params_t *reader, *search_options, *params;
    lc_search_t *search;
    lc_reader_t *stream;
    lc_dataset_t *dataset, *prototypes;
    lc_model_t *model, *warm_start, *earlier;
    path_t path;
    lc_error_t *error;
} call_t;

/* `run` returns the exit status. If a library call failed, it leaves the error in the call. */
typedef struct command {
    const char *name, *summary, *usage, *details;
    int operand_count;
    bool takes_more;
    unsigned flags; /* a bit for each that it takes */
    bool reads_data;
    bool searches;
    bool fits_path;
    bool prints_results; /* to standard output */
    int (*run)(call_t *call);
} command_t;

extern const command_t train_command, tune_command, path_command, predict_command, eval_command,
    info_command, import_command, export_command;

/* dispatch.c: runs one of `commands`, which end with nullptr; and says and frees the call's error,
 * if it has one. Both return an exit status. */
extern const char *program_name;
int run_program(const char *name, const command_t *const *commands, int count, char **arguments);
int report_error(call_t *call, int status);

/* arguments.c: each returns an exit status, 0 if all is well. */
int parse_arguments(call_t *call, int count, char **arguments);
int apply_settings(call_t *call);
int parse_count(const char *name, const char *text, int32_t most, int32_t *count);

/* `params` may be nullptr. */
bool has_option(const lc_params_t *params, const char *name);
bool option_is(const lc_params_t *params, const char *name, const char *word);

/* train.c: the steps of a command that fits. Each returns an exit status. Only a process that
 * `writes` looks at the output, and saves. */
int require_kind_and_output(const call_t *call);
int prepare_options(call_t *call, bool writes);
int read_training_data(call_t *call);
int train_and_save(call_t *call, bool writes);

/* output.c: each `int` is an exit status. The checks reject two arguments that are one file if
 * using one would destroy the other, and an output that cannot be written. */
int check_inputs(const call_t *call);
int check_output(const call_t *call, const char *path);
int check_checkpoint(const call_t *call, const char *path);
void remove_checkpoint(const char *path);
int save_model(call_t *call);

/* summary.c: `took` goes after the size of the data. */
void summarise_model(const call_t *call, const char *took);

/* tune.c: whether a setting is an axis of the search. */
bool is_list(const call_t *call, const struct setting *setting);

/* path.c: whether a setting lists the values of a path. */
bool is_path_setting(const call_t *call, const struct setting *setting);
void free_path(path_t *path);

/* grid.c: returns an exit status. */
int print_search(const lc_search_t *search, bool as_json);

/* data.c: reads the call's dataset; or opens its stream, and replaces the dataset by the next batch
 * of at most `rows`, or by nullptr. They say how they read; if the call is quiet, only the
 * warnings.
 */
lc_status_t read_dataset(call_t *call, const char *path);
lc_status_t open_stream(call_t *call, const char *path);
lc_status_t read_batch(call_t *call, int64_t rows);
void say_stream_notes(call_t *call);

/* tag.c: for the batch at hand. Returns an exit status. */
int print_labellings(call_t *call);

/* info.c: a copy of a fitted array. */
typedef struct array {
    int64_t rows, columns;
    double *values; /* from malloc; nullptr if the model has no such array */
} array_t;

array_t array_of(const lc_model_t *model, const char *name);

/* prototypes.c: adds what an LVQ model holds to a report, or prints it as tables after one. */
struct json_t;
void add_prototypes(struct json_t *report, const lc_model_t *model, bool whole);
void print_prototypes(const lc_model_t *model);

/* classes.c: the same for the figures of each class. */
void add_classes(struct json_t *report, const lc_metrics_t *metrics);
void print_classes(const lc_metrics_t *metrics);

/* help.c */
void print_overview(FILE *stream, const command_t *const *commands);
int print_help(call_t *call);

/* print.c: text from users has its control characters escaped. */
void print_text(FILE *stream, const char *text);
void redirect_messages(FILE *stream);
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
int out_of_memory(void); /* says so, and returns an exit status */

/* To standard output: padded to a width as by printf; and an option as it is typed. */
int text_width(const char *text);
void print_padded(const char *text, int width);
void print_option_name(const char *name);

/* JSON has only null for what is not finite. */
struct json_t *json_number(double value);

/* Prints a JSON object, as JSON or as a table, and releases it. Returns an exit status. */
int print_report(struct json_t *report, bool as_json);

/* progress.c: fits with a progress line on a terminal, and stops at Ctrl-C. */
lc_status_t fit_in_view(call_t *call, lc_status_t (*fit)(call_t *call), double *seconds);
