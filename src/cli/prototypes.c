/* `info` for LVQ: the prototypes, and the columns that matter most. */
#include "cli.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>

enum { SHOWN_COLUMNS = 8, RANKED_COLUMNS = 10, NAME_SIZE = 24 };

/* A column without a name goes by its index in the training file. */
static const char *name_of(const lc_model_t *model, int64_t column, char number[NAME_SIZE])
{
    snprintf(number, NAME_SIZE, "%" PRId64, column + lc_model_index_base(model));
    return lc_model_column_name(model, column) ? lc_model_column_name(model, column) : number;
}

static json_t *json_of(const lc_model_t *model, const char *name)
{
    const array_t array = array_of(model, name);
    json_t *rows = array.values ? json_array() : nullptr;
    for (int64_t i = 0; rows && i < array.rows; i++) {
        json_t *row = json_array();
        for (int64_t j = 0; j < array.columns; j++)
            json_array_append_new(row, json_real(array.values[i * array.columns + j]));
        json_array_append_new(rows, row);
    }
    free(array.values);
    return rows;
}

void add_prototypes(json_t *report, const lc_model_t *model, bool whole)
{
    const array_t classes = array_of(model, "prototype_classes");
    if (classes.values && !whole)
        json_object_set_new(report, "prototypes", json_integer(classes.columns));
    if (classes.values && whole) {
        json_t *names = json_array(), *labels = json_array();
        for (int64_t j = 0; j < lc_model_columns(model); j++)
            json_array_append_new(names,
                                  json_string_nocheck(name_of(model, j, (char[NAME_SIZE]){0})));
        for (int64_t p = 0; p < classes.columns; p++)
            json_array_append(labels, json_array_get(json_object_get(report, "classes"),
                                                     (size_t)classes.values[p]));
        json_object_set_new(report, "column_names", names);
        json_object_set_new(report, "prototype_classes", labels);
        json_object_set_new(report, "prototypes", json_of(model, "prototypes"));
        json_object_set_new(report, "relevances", json_of(model, "relevances"));
        json_object_set_new(report, "omega", json_of(model, "omega"));
        json_object_set_new(report, "shift", json_of(model, "shift"));
        json_object_set_new(report, "scale", json_of(model, "scale"));
    }
    free(classes.values);
}

/* Each column's mean relevance; or without a metric, its share of the prototypes' scaled variance.
 */
static void weigh_columns(array_t prototypes, array_t relevances, array_t scale, double *shares)
{
    const array_t source = relevances.values ? relevances : prototypes;
    double total = 0;
    for (int64_t j = 0; j < source.columns; j++) {
        double mean = 0, squares = 0;
        for (int64_t i = 0; i < source.rows; i++) {
            const double value = source.values[i * source.columns + j], offset = value - mean;
            mean += offset / (double)(i + 1);
            squares += offset * (value - mean);
        }
        total += shares[j] =
            relevances.values ? mean : squares * (scale.values ? pow(scale.values[j], 2) : 1);
    }
    for (int64_t j = 0; total > 0 && j < source.columns; j++)
        shares[j] /= total;
}

static int rank_columns(const double *shares, int64_t columns, int64_t best[RANKED_COLUMNS])
{
    int count = 0;
    for (int64_t j = 0; j < columns; j++) {
        int place = count < RANKED_COLUMNS ? count++ : count;
        for (; place > 0 && shares[j] > shares[best[place - 1]]; place--)
            if (place < RANKED_COLUMNS)
                best[place] = best[place - 1];
        if (place < RANKED_COLUMNS)
            best[place] = j;
    }
    return count;
}

static void print_tables(const lc_model_t *model, array_t prototypes, const double *classes,
                         const double *shares, bool learned)
{
    char number[NAME_SIZE];
    int64_t best[RANKED_COLUMNS] = {0};
    const int ranked = rank_columns(shares, prototypes.columns, best),
              shown = ranked < SHOWN_COLUMNS ? ranked : SHOWN_COLUMNS;
    printf("\ncolumn\t%s\n", learned ? "relevance" : "share of the prototypes' variance");
    for (int i = 0; i < ranked; i++) {
        print_text(stdout, name_of(model, best[i], number));
        printf("\t%.4f\n", shares[best[i]]);
    }
    fputs("\nnumber\tclass", stdout);
    for (int i = 0; i < shown; i++) {
        putchar('\t');
        print_text(stdout, name_of(model, best[i], number));
    }
    for (int64_t p = 0; p < prototypes.rows; p++) {
        printf("\n%" PRId64 "\t", p);
        print_text(stdout, lc_model_class_name(model, (int32_t)classes[p]));
        for (int i = 0; i < shown; i++)
            printf("\t%.4g", prototypes.values[p * prototypes.columns + best[i]]);
    }
    puts(shown < prototypes.columns ? "\n(--json has every column)" : "");
}

void print_prototypes(const lc_model_t *model)
{
    const array_t prototypes = array_of(model, "prototypes"),
                  classes = array_of(model, "prototype_classes");
    const array_t relevances = array_of(model, "relevances"), scale = array_of(model, "scale");
    double *shares = prototypes.values && classes.values
                         ? calloc((size_t)lc_model_columns(model), sizeof *shares)
                         : nullptr;
    if (shares) {
        weigh_columns(prototypes, relevances, scale, shares);
        print_tables(model, prototypes, classes.values, shares, relevances.values != nullptr);
    }
    free(shares);
    free(scale.values);
    free(relevances.values);
    free(classes.values);
    free(prototypes.values);
}
