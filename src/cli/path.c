/* The command that fits a regularisation path. */
#include "cli.h"

#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static constexpr int32_t DEFAULT_STEP_COUNT = 20;
static constexpr int32_t MAX_STEP_COUNT = 10000;
static constexpr int COLUMN_WIDTH = 16;

static const char *get_path_option(const call_t *call)
{
    return has_option(call->params, "C") ? "C" : "alpha";
}

bool is_path_setting(const call_t *call, const struct setting *setting)
{
    return call->command->fits_path && setting->value && has_option(call->params, setting->name) &&
           strcmp(setting->name, get_path_option(call)) == 0;
}

/* The last list of values on the command line, or nullptr. */
static const char *find_value_list(const call_t *call)
{
    for (int i = call->setting_count - 1; i >= 0; i--)
        if (is_path_setting(call, &call->settings[i]))
            return call->settings[i].value;
    return nullptr;
}

static int allocate_path(path_t *path, int32_t count)
{
    path->values = calloc((size_t)count, sizeof *path->values);
    path->models = (lc_model_t **)calloc((size_t)count, sizeof *path->models);
    if (!path->values || !path->models)
        return out_of_memory();
    path->count = count;
    return 0;
}

void free_path(path_t *path)
{
    for (int32_t i = 0; i < path->count; i++)
        lc_model_free(path->models[i]);
    free((void *)path->models);
    free(path->values);
}

static int parse_values(call_t *call, const char *list)
{
    int32_t count = 1;
    for (const char *comma = strchr(list, ','); comma; comma = strchr(comma + 1, ','))
        count++;
    const int status = allocate_path(&call->path, count);
    const char *item = list;
    for (int32_t i = 0; status == 0 && i < count; i++) {
        char *end = nullptr;
        call->path.values[i] = strtod(item, &end);
        if (end == item || (*end != ',' && *end != '\0')) {
            say("%s must be numbers joined by commas, not '%s'", get_path_option(call), list);
            return EXIT_USAGE;
        }
        item = end + 1;
    }
    return status;
}

/* Without a list, the values are computed once the data has been read. */
static int prepare_values(call_t *call)
{
    const char *list = find_value_list(call);
    const char *steps = call->flags[FLAG_STEPS];
    if (list && steps) {
        say("--steps applies only without a list of values for %s", get_path_option(call));
        return EXIT_USAGE;
    }
    if (list)
        return parse_values(call, list);
    int32_t count = DEFAULT_STEP_COUNT;
    const int status = steps ? parse_count("--steps", steps, MAX_STEP_COUNT, &count) : 0;
    return status ? status : allocate_path(&call->path, count);
}

static const char *get_test_file(const call_t *call)
{
    return call->operand_count > 1 ? call->operands[1] : nullptr;
}

/* The test file is read after the fits, since a model says how to encode a table. */
static int check_test_file(const call_t *call)
{
    const char *file = get_test_file(call);
    if (call->operand_count > 2) {
        say("unexpected argument '%s'; see linclass path --help", call->operands[2]);
        return EXIT_USAGE;
    }
    if (file && !option_is(call->reader, "labels", "")) {
        say("--labels cannot be used with TEST, which would have no labels");
        return EXIT_USAGE;
    }
    if (file && strcmp(file, "-") != 0 && access(file, R_OK) != 0) {
        say("%s: cannot open: %s", file, strerror(errno));
        return EXIT_FAILURE;
    }
    return 0;
}

/* Replaces the call's dataset by the test rows. */
static lc_status_t read_test_file(call_t *call)
{
    lc_dataset_free(call->dataset);
    call->dataset = nullptr;
    lc_params_free(call->reader);
    const lc_status_t status =
        lc_params_new_reader_for(call->path.models[0], &call->reader, &call->error);
    return status ? status : read_dataset(call, get_test_file(call));
}

static lc_status_t fit_path(call_t *call)
{
    const path_t *path = &call->path;
    lc_status_t status = LC_OK;
    if (!find_value_list(call))
        status = lc_path_get_default_values(call->dataset, call->params, path->values, path->count,
                                            &call->error);
    return status ? status
                  : lc_path_fit(call->dataset, call->params, path->values, path->count,
                                path->models, &call->error);
}

static const char *get_metric(const lc_model_t *model)
{
    return lc_model_class_count(model) > 0 ? "accuracy" : "rmse";
}

/* Adds the number of non-zero weights, or for a kernel model that of support vectors. */
static void add_model_size(json_t *row, const lc_model_t *model)
{
    const array_t weights = array_of(model, "weights");
    int64_t row_count = 0;
    int64_t count = 0;
    for (int64_t i = 0; weights.values && i < weights.rows * weights.columns; i++)
        count += weights.values[i] != 0;
    if (weights.values)
        json_object_set_new(row, "nonzero_weights", json_integer(count));
    else if (lc_model_array_shape(model, "support", &row_count, &count, nullptr) == LC_OK)
        json_object_set_new(row, "support_vectors", json_integer(count));
    free(weights.values);
}

static lc_status_t append_row(call_t *call, int32_t index, json_t *rows)
{
    const lc_model_t *model = call->path.models[index];
    lc_metrics_t *metrics = nullptr;
    const lc_status_t status =
        lc_evaluate(model, call->dataset, call->threads, &metrics, &call->error);
    if (status != LC_OK)
        return status;
    json_t *row = json_object();
    json_t *value = json_real(call->path.values[index]);
    json_object_set_new(row, get_path_option(call), value ? value : json_string("inf"));
    add_model_size(row, model);
    json_object_set_new(row, "objective", json_number(lc_model_objective(model)));
    json_object_set_new(row, "gap_bound", json_number(lc_model_gap_bound(model)));
    json_object_set_new(row, "stop_reason", json_string(lc_model_stop_reason(model)));
    json_object_set_new(row, get_metric(model),
                        json_number(lc_metrics_value(metrics, get_metric(model))));
    json_array_append_new(rows, row);
    lc_metrics_free(metrics);
    return LC_OK;
}

static void print_cell(const json_t *value, int width)
{
    if (json_is_real(value))
        printf("%-*.6g", width, json_real_value(value));
    else if (json_is_integer(value))
        printf("%-*" JSON_INTEGER_FORMAT, width, json_integer_value(value));
    else
        printf("%-*s", width, json_is_string(value) ? json_string_value(value) : "-");
}

/* Prints the values of `row`, or its keys, in columns. */
static void print_row(json_t *row, bool is_header)
{
    for (void *item = json_object_iter(row); item;) {
        void *next = json_object_iter_next(row, item);
        const int width = next ? COLUMN_WIDTH : 0;
        if (is_header)
            printf("%-*s", width, json_object_iter_key(item));
        else
            print_cell(json_object_iter_value(item), width);
        item = next;
    }
    putchar('\n');
}

static void release_json(json_t **value)
{
    json_decref(*value);
}

static int print_path(call_t *call)
{
    [[gnu::cleanup(release_json)]] json_t *rows = json_array();
    for (int32_t i = 0; i < call->path.count; i++)
        if (append_row(call, i, rows))
            return EXIT_FAILURE;
    if (json_array_size(rows) != (size_t)call->path.count)
        return out_of_memory();
    if (call->flags[FLAG_JSON])
        return print_report(json_pack("{ss ss ss sO}", "option", get_path_option(call), "metric",
                                      get_metric(call->path.models[0]), "scored_on",
                                      get_test_file(call) ? "test" : "training", "models", rows),
                            true);
    print_row(json_array_get(rows, 0), true);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(json_array_get(rows, i), false);
    return EXIT_SUCCESS;
}

static int run_path(call_t *call)
{
    if (!call->flags[FLAG_MODEL]) {
        say("path needs -m KIND; see linclass path --help");
        return EXIT_USAGE;
    }
    int status = prepare_options(call, false);
    if (status == 0)
        status = check_test_file(call);
    if (status == 0)
        status = prepare_values(call);
    if (status == 0)
        status = read_training_data(call);
    if (status != 0)
        return status;
    double seconds = 0;
    if (fit_in_view(call, fit_path, &seconds) || (get_test_file(call) && read_test_file(call)))
        return EXIT_FAILURE;
    status = print_path(call);
    fflush(stdout);
    if (status == 0 && !call->flags[FLAG_QUIET])
        say("fitted %d models in %.3f s; %s is on the %s rows", call->path.count, seconds,
            get_metric(call->path.models[0]), get_test_file(call) ? "test" : "training");
    return status;
}

const command_t path_command = {
    .name = "path",
    .summary = "fit a regularisation path, and print a line for each value",
    .usage = "DATA [TEST] -m KIND [-C V1,V2,... | --alpha V1,V2,...] [--json]",
    .details =
        "Fits a model for each value of C, or else alpha, each from the solution before it.\n"
        "Prints its non-zero weights, objective, gap bound and stop reason, and its accuracy or\n"
        "rmse on TEST, or else on DATA. With no list, the values are a geometric sequence, which\n"
        "with an L1 penalty starts where every weight is zero.\n\n"
        "  -m, --model KIND     the kind of model\n"
        "  --steps N            the number of values, with no list; by default 20\n"
        "  --json               print JSON\n"
        "  -q, --quiet          print only the path, warnings and errors\n",
    .operand_count = 1,
    .takes_more = true,
    .flags = 1U << FLAG_MODEL | 1U << FLAG_STEPS | 1U << FLAG_JSON | 1U << FLAG_QUIET,
    .reads_data = true,
    .fits_path = true,
    .prints_results = true,
    .run = run_path};
