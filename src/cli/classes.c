/* What eval says of each class: its precision and recall, and what it is confused with. */
#include "cli.h"

#include <jansson.h>
#include <math.h>

/* A wider matrix would wrap in a terminal. */
enum { SHOWN_CLASSES = 30, FIGURE_WIDTH = 11 };

static const char *const figures[] = {"precision", "recall", "f1", "support", nullptr};

static int32_t count_classes(const lc_metrics_t *metrics)
{
    int32_t count = 0;
    while (lc_metrics_class_name(metrics, count))
        count++;
    return count;
}

void add_classes(json_t *report, const lc_metrics_t *metrics)
{
    const int32_t count = count_classes(metrics);
    const double *weights = lc_metrics_confusion(metrics);
    if (count == 0)
        return;
    json_t *classes = json_array(), *matrix = weights ? json_array() : json_null();
    for (int32_t k = 0; k < count; k++) {
        json_t *one =
            json_pack("{so}", "class", json_string_nocheck(lc_metrics_class_name(metrics, k)));
        for (const char *const *name = figures; *name; name++)
            json_object_set_new(one, *name, json_number(lc_metrics_class_value(metrics, k, *name)));
        json_array_append_new(classes, one);
        if (weights)
            json_array_append_new(matrix, json_array());
        for (int32_t j = 0; weights && j < count; j++)
            json_array_append_new(json_array_get(matrix, (size_t)k),
                                  json_number(weights[k * count + j]));
    }
    json_object_set_new(report, "classes", classes);
    json_object_set_new(report, "confusion", matrix);
}

static int column_width(const lc_metrics_t *metrics, int32_t predicted, int32_t count)
{
    const double *weights = lc_metrics_confusion(metrics);
    int width = text_width(lc_metrics_class_name(metrics, predicted));
    for (int32_t k = 0; k < count; k++) {
        const int digits = snprintf(nullptr, 0, "%.9g", weights[k * count + predicted]);
        width = digits > width ? digits : width;
    }
    return width;
}

static void print_matrix(const lc_metrics_t *metrics, int32_t count, int margin)
{
    int widths[SHOWN_CLASSES];
    printf("\n%*s predicted\n%-*s", margin, "", margin, "actual");
    for (int32_t j = 0; j < count; j++) {
        widths[j] = 1 + column_width(metrics, j, count);
        print_padded(lc_metrics_class_name(metrics, j), widths[j]);
    }
    for (int32_t k = 0; k < count; k++) {
        putchar('\n');
        print_padded(lc_metrics_class_name(metrics, k), -margin);
        for (int32_t j = 0; j < count; j++)
            printf("%*.9g", widths[j], lc_metrics_confusion(metrics)[k * count + j]);
    }
    putchar('\n');
}

void print_classes(const lc_metrics_t *metrics)
{
    const int32_t count = count_classes(metrics);
    if (count == 0)
        return;
    int margin = text_width("actual");
    for (int32_t k = 0; k < count; k++)
        if (text_width(lc_metrics_class_name(metrics, k)) > margin)
            margin = text_width(lc_metrics_class_name(metrics, k));
    printf("\n%-*s", margin, "class");
    for (const char *const *name = figures; *name; name++)
        printf("%*s", FIGURE_WIDTH, *name);
    for (int32_t k = 0; k < count; k++) {
        putchar('\n');
        print_padded(lc_metrics_class_name(metrics, k), -margin);
        for (const char *const *name = figures; *name; name++) {
            const double value = lc_metrics_class_value(metrics, k, *name);
            if (isnan(value))
                printf("%*s", FIGURE_WIDTH, "-");
            else
                printf(name[1] ? "%*.4f" : "%*.9g", FIGURE_WIDTH, value);
        }
    }
    putchar('\n');
    if (count <= SHOWN_CLASSES)
        print_matrix(metrics, count, margin);
    else if (lc_metrics_confusion(metrics))
        puts("\n(--json has the confusion matrix)");
}
