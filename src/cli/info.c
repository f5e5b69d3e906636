/* The command that shows what a model holds. */
#include "cli.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

array_t array_of(const lc_model_t *model, const char *name)
{
    array_t array = {0};
    if (lc_model_array_shape(model, name, &array.rows, &array.columns, nullptr) == LC_OK)
        array.values = calloc((size_t)(array.rows * array.columns), sizeof(double));
    if (array.values)
        lc_model_array(model, name, array.values, array.rows * array.columns, nullptr);
    return array;
}

/* Numbers and booleans keep their type. JSON has no infinity, so that stays a word. */
static json_t *option_value(const lc_params_t *params, const char *name)
{
    const char *text = lc_params_describe(params, name, LC_FIELD_VALUE);
    const char *type = lc_params_describe(params, name, LC_FIELD_TYPE);
    if (strcmp(type, "boolean") == 0)
        return json_boolean(strcmp(text, "true") == 0);
    char *end = nullptr;
    const double number = strtod(text, &end);
    if (!*lc_params_describe(params, name, LC_FIELD_RANGE) || *end || !isfinite(number))
        return json_string_nocheck(text);
    return strcmp(type, "integer") == 0 ? json_integer((json_int_t)number) : json_real(number);
}

static json_t *options_of(const lc_params_t *params)
{
    json_t *options = json_object();
    for (int32_t i = 0; lc_params_name(params, i); i++)
        json_object_set_new(options, lc_params_name(params, i),
                            option_value(params, lc_params_name(params, i)));
    return options;
}

static json_t *classes_of(const lc_model_t *model)
{
    const int64_t *integers = lc_model_class_integers(model);
    json_t *classes = json_array();
    for (int32_t k = 0; k < lc_model_class_count(model); k++)
        json_array_append_new(classes, integers
                                           ? json_integer(integers[k])
                                           : json_string_nocheck(lc_model_class_name(model, k)));
    return classes;
}

/* Adds a fitted array that is a single number, if the model has it. */
static void add_number(json_t *report, const lc_model_t *model, const char *name)
{
    double value = 0;
    if (lc_model_array(model, name, &value, 1, nullptr) == LC_OK)
        json_object_set_new(report, name, json_real(value));
}

static void add_mistakes(json_t *report, const lc_model_t *model)
{
    const array_t counts = array_of(model, "mistakes");
    if (!counts.values)
        return;
    json_t *mistakes = json_array();
    for (int64_t i = 0; i < counts.columns; i++)
        json_array_append_new(mistakes, json_integer((json_int_t)counts.values[i]));
    json_object_set_new(report, "separated",
                        json_boolean(strcmp(lc_model_stop_reason(model), "converged") == 0));
    json_object_set_new(report, "mistakes", mistakes);
    free(counts.values);
}

static void add_fitted(json_t *report, const lc_model_t *model)
{
    int64_t rows = 0, vectors = 0;
    if (lc_model_class_count(model) > 0)
        json_object_set_new(report, "classes", classes_of(model));
    else
        json_object_set_new(report, "targets",
                            json_integer(lc_model_output_width(model, LC_OUTPUT_PREDICTION)));
    if (lc_model_array_shape(model, "support", &rows, &vectors, nullptr) == LC_OK)
        json_object_set_new(report, "support_vectors", json_integer(vectors));
    add_number(report, model, "gamma");
    add_number(report, model, "alpha");
    add_number(report, model, "margin");
    add_mistakes(report, model);
}

/* A table's columns by their role; and, for programs, the names that they have once encoded. */
static void add_table(json_t *report, const lc_model_t *model, bool whole)
{
    if (!lc_model_table_column(model, 0))
        return;
    json_t *table = json_object();
    for (int32_t j = 0; lc_model_table_column(model, j); j++) {
        const char *role = lc_model_table_role(model, j);
        if (!json_object_get(table, role))
            json_object_set_new(table, role, json_array());
        json_array_append_new(json_object_get(table, role),
                              json_string_nocheck(lc_model_table_column(model, j)));
    }
    json_object_set_new(report, "table", table);
    if (!whole)
        return;
    json_t *names = json_array();
    for (int64_t j = 0; j < lc_model_columns(model); j++)
        json_array_append_new(names, json_string_nocheck(lc_model_column_name(model, j)));
    json_object_set_new(report, "column_names", names);
}

static int info(call_t *call)
{
    const int status = apply_settings(call);
    if (status != 0)
        return status;
    if (lc_model_load(call->operands[0], &call->model, &call->error))
        return EXIT_FAILURE;
    const lc_model_t *model = call->model;
    json_t *report = json_object();
    json_object_set_new(report, "kind", json_string(lc_model_kind(model)));
    json_object_set_new(report, "columns", json_integer(lc_model_columns(model)));
    add_table(report, model, call->flags[FLAG_JSON]);
    add_fitted(report, model);
    add_prototypes(report, model, call->flags[FLAG_JSON]);
    json_object_set_new(report, "stop_reason", json_string(lc_model_stop_reason(model)));
    json_object_set_new(report, "iterations", json_integer(lc_model_iterations(model)));
    json_object_set_new(report, "objective", json_real(lc_model_objective(model)));
    json_object_set_new(report, "gap", json_real(lc_model_gap(model)));
    json_object_set_new(report, "gap_bound", json_real(lc_model_gap_bound(model)));
    json_object_set_new(report, "plan", json_string(lc_model_plan(model)));
    json_object_set_new(report, "options", options_of(lc_model_params(model)));
    const int printed = print_report(report, call->flags[FLAG_JSON]);
    if (!call->flags[FLAG_JSON])
        print_prototypes(model);
    return printed;
}

const command_t info_command = {
    .name = "info",
    .summary = "show what a model holds and how its fit ended",
    .usage = "MODEL [--json]",
    .details =
        "Prints a model's kind, classes and options, and how its fit ended; for a table, its\n"
        "columns; for LVQ, its prototypes and its most relevant columns.\n\n"
        "  --json         print JSON\n",
    .operand_count = 1,
    .flags = 1U << FLAG_JSON,
    .prints_results = true,
    .run = info};
