/* A search's scores, as a shaded table or as JSON. The last option that varies runs across the
 * table, and the others down it. */
#include "cli.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = 32, SCORE_WIDTH = 10, SHOWN_FAILURES = 3 };

typedef struct grid {
    const lc_search_t *search;
    int32_t cells;
    const char *axes[MOST_AXES];
    int widths[MOST_AXES], axis_count;
} grid_t;

static const char *value_of(const grid_t *grid, int32_t cell, const char *option)
{
    return lc_params_describe(lc_search_cell_params(grid->search, cell), option, LC_FIELD_VALUE);
}

static grid_t survey(const lc_search_t *search)
{
    grid_t grid = {search, .cells = lc_search_cells(search)};
    const lc_params_t *first = lc_search_cell_params(search, 0);
    for (int32_t i = 0; lc_params_name(first, i) && grid.axis_count < MOST_AXES; i++) {
        const char *name = lc_params_name(first, i);
        size_t width = strlen(name);
        bool varies = false;
        for (int32_t cell = 0; cell < grid.cells; cell++) {
            const char *value = value_of(&grid, cell, name);
            varies |= strcmp(value, value_of(&grid, 0, name)) != 0;
            width = strlen(value) > width ? strlen(value) : width;
        }
        grid.widths[grid.axis_count] = (int)width;
        grid.axes[grid.axis_count] = name;
        grid.axis_count += varies;
    }
    return grid;
}

/* Whether two cells agree on the axes from `first` up to `end`. */
static bool agree(const grid_t *grid, int32_t a, int32_t b, int first, int end)
{
    while (first < end &&
           strcmp(value_of(grid, a, grid->axes[first]), value_of(grid, b, grid->axes[first])) == 0)
        first++;
    return first == end;
}

/* Lists one cell for each distinct setting of those axes. */
static int32_t list_distinct(const grid_t *grid, int first, int end, int32_t *list)
{
    int32_t count = 0;
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        int32_t seen = 0;
        while (seen < count && !agree(grid, list[seen], cell, first, end))
            seen++;
        if (seen == count)
            list[count++] = cell;
    }
    return count;
}

/* By rank, since one hopeless cell would otherwise make all the others look alike. */
static const char *shade_of(const grid_t *grid, int32_t cell)
{
    static const char *const shades[] = {"█", "▓", "▓", "▒", "▒", "▒", "░", "░", "░", " "};
    const double best = lc_search_mean(grid->search, lc_search_best(grid->search)),
                 distance = fabs(lc_search_mean(grid->search, cell) - best);
    size_t nearer = 0;
    for (int32_t other = 0; other < grid->cells; other++)
        nearer += fabs(lc_search_mean(grid->search, other) - best) < distance;
    return shades[nearer * (sizeof shades / sizeof *shades) / (size_t)grid->cells];
}

static bool is_unfinished(const lc_search_t *search, int32_t cell)
{
    const char *stop = lc_search_stop_reason(search, cell);
    return stop && strcmp(stop, "time_limit") == 0;
}

static void print_score(const grid_t *grid, int32_t cell, int width)
{
    if (cell == grid->cells || lc_search_failure(grid->search, cell)) {
        printf("  %*s ", width, cell == grid->cells ? "" : "failed");
        return;
    }
    char score[32];
    const char *shade = shade_of(grid, cell);
    const int length = snprintf(score, sizeof score, "%#.4g", lc_search_mean(grid->search, cell));
    printf("  %*s%s%s %s%c", width - length - 3 > 0 ? width - length - 3 : 0, "", shade, shade,
           score,
           is_unfinished(grid->search, cell)      ? '?'
           : cell == lc_search_best(grid->search) ? '*'
                                                  : ' ');
}

static void print_table(const grid_t *grid, int32_t *rows, int32_t *columns)
{
    const int down = grid->axis_count > 1 ? grid->axis_count - 1 : grid->axis_count;
    const bool across = down < grid->axis_count;
    const int32_t height = list_distinct(grid, 0, down, rows),
                  count = list_distinct(grid, down, grid->axis_count, columns);
    const int width = across && grid->widths[down] > SCORE_WIDTH ? grid->widths[down] : SCORE_WIDTH;
    int indent = 0;
    for (int axis = 0; axis < down; axis++)
        indent += grid->widths[axis] + 2;
    if (across)
        printf("%*s  %*s\n", indent, "", width, grid->axes[down]);
    for (int axis = 0; axis < down; axis++)
        printf("%-*s  ", grid->widths[axis], grid->axes[axis]);
    for (int32_t j = 0; across && j < count; j++) {
        fputs("  ", stdout);
        print_padded(value_of(grid, columns[j], grid->axes[down]), width);
        putchar(' ');
    }
    for (int32_t i = 0; i < height; i++) {
        putchar('\n');
        for (int axis = 0; axis < down; axis++)
            print_padded(value_of(grid, rows[i], grid->axes[axis]), -grid->widths[axis] - 2);
        for (int32_t j = 0; j < count; j++) {
            int32_t cell = rows[i];
            while (cell < grid->cells && !(agree(grid, cell, rows[i], 0, down) &&
                                           agree(grid, cell, columns[j], down, grid->axis_count)))
                cell++;
            print_score(grid, cell, width);
        }
    }
    puts("\n");
}

/* A cell's options that vary, or that are not at their default. */
static json_t *options_of(const grid_t *grid, int32_t cell)
{
    const lc_params_t *params = lc_search_cell_params(grid->search, cell);
    json_t *options = json_object();
    for (int32_t i = 0, axis = 0; lc_params_name(params, i); i++) {
        const char *name = lc_params_name(params, i), *value = value_of(grid, cell, name);
        const bool varies = axis < grid->axis_count && name == grid->axes[axis];
        axis += varies;
        if (varies || strcmp(value, lc_params_describe(params, name, LC_FIELD_DEFAULT)) != 0)
            json_object_set_new(options, name, json_string_nocheck(value));
    }
    return options;
}

static void print_best(const grid_t *grid)
{
    const lc_search_t *search = grid->search;
    const int32_t best = lc_search_best(search);
    double low = NAN, high = NAN;
    for (int32_t fold = 0; fold < lc_search_folds(search); fold++) {
        low = fmin(low, lc_search_score(search, best, fold));
        high = fmax(high, lc_search_score(search, best, fold));
    }
    printf("%s%s %#.4g (%#.4g to %#.4g over %d folds)", grid->axis_count ? "* best: " : "",
           lc_search_metric(search), lc_search_mean(search, best), low, high,
           lc_search_folds(search));
    json_t *options = options_of(grid, best), *value = nullptr;
    const char *name = nullptr;
    fputs(json_object_size(options) ? " with" : "", stdout);
    json_object_foreach(options, name, value)
    {
        putchar(' ');
        print_option_name(name);
        putchar(' ');
        print_text(stdout, json_string_value(value));
    }
    putchar('\n');
    json_decref(options);
}

static void warn_of_cells(const lc_search_t *search)
{
    int32_t failed = 0, unfinished = 0, shown = 0;
    for (int32_t cell = 0, last = -1; cell < lc_search_cells(search); cell++) {
        const char *failure = lc_search_failure(search, cell);
        unfinished += is_unfinished(search, cell);
        failed += failure != nullptr;
        if (failure && (last < 0 || strcmp(failure, lc_search_failure(search, last)) != 0) &&
            shown++ < SHOWN_FAILURES)
            say("warning: a cell failed: %s", failure);
        last = failure ? cell : last;
    }
    if (failed > SHOWN_FAILURES)
        say("warning: %d cells failed in all", failed);
    if (unfinished > 0)
        say("warning: %d of the cells, marked ?, ran out of time; see --cell-time-limit",
            unfinished);
}

static json_t *report_of(const grid_t *grid)
{
    const lc_search_t *search = grid->search;
    json_t *cells = json_array();
    for (int32_t cell = 0; cell < grid->cells; cell++) {
        json_t *scores = json_array();
        for (int32_t fold = 0; fold < lc_search_folds(search); fold++)
            json_array_append_new(scores, json_number(lc_search_score(search, cell, fold)));
        json_array_append_new(cells,
                              json_pack("{so so so sf ss* ss*}", "options", options_of(grid, cell),
                                        "mean", json_number(lc_search_mean(search, cell)), "scores",
                                        scores, "seconds", lc_search_seconds(search, cell),
                                        "stop_reason", lc_search_stop_reason(search, cell),
                                        "failure", lc_search_failure(search, cell)));
    }
    return json_pack("{ss si si so}", "metric", lc_search_metric(search), "folds",
                     lc_search_folds(search), "best", lc_search_best(search), "cells", cells);
}

int print_search(const lc_search_t *search, bool as_json)
{
    const grid_t grid = survey(search);
    warn_of_cells(search);
    if (as_json)
        return print_report(report_of(&grid), true);
    int32_t *lists = calloc(2 * (size_t)grid.cells, sizeof *lists);
    if (!lists)
        return out_of_memory();
    if (grid.axis_count > 0)
        print_table(&grid, lists, lists + grid.cells);
    print_best(&grid);
    free(lists);
    return EXIT_SUCCESS;
}
