/* LVQ: the search and Kohonen's rules against naive ones, and the cost against finite differences.
 */
#include "train/lvq/cost.h"

#include "support.h"

static double distance_between(const double *a, const double *b, int64_t columns)
{
    double sum = 0;
    for (int64_t j = 0; j < columns; j++)
        sum += (a[j] - b[j]) * (a[j] - b[j]);
    return sum;
}

static int64_t nearest_of(table_t prototypes, const double *x, int64_t except)
{
    int64_t best = except == 0;
    for (int64_t p = 0; p < prototypes.rows; p++)
        if (p != except &&
            distance_between(x, prototypes.x + p * prototypes.columns, prototypes.columns) <
                distance_between(x, prototypes.x + best * prototypes.columns, prototypes.columns))
            best = p;
    return best;
}

static void normalise(double *x, int64_t columns)
{
    const double length = sqrt(distance_between(x, zeros(columns, sizeof *x), columns));
    for (int64_t j = 0; length > 0 && j < columns; j++)
        x[j] /= length;
}

static table_t on_the_sphere(table_t table)
{
    const table_t copy = table_of(table.rows, table.columns, table.x, table.y);
    for (int64_t i = 0; i < table.rows; i++)
        normalise(copy.x + i * table.columns, table.columns);
    return copy;
}

/* Prototypes that are not rows, sorted by class. */
static table_t start_for(table_t table, int classes, int each)
{
    const table_t start = blobs((int64_t)classes * each, table.columns, 1, 0);
    for (int64_t p = 0; p < start.rows; p++)
        start.y[p] = p / each;
    return start;
}

static lc_model_t *fit_from(table_t start, const lc_dataset_t *dataset, const char *recipe)
{
    lc_params_t *params = params_of(recipe);
    lc_params_borrow_prototypes(params, dense(start));
    return fit_with(dataset, params);
}

static void step(table_t prototypes, int64_t p, const double *x, double rate, bool cosine)
{
    double *w = prototypes.x + p * prototypes.columns;
    for (int64_t j = 0; j < prototypes.columns; j++)
        w[j] += rate * (x[j] - w[j]);
    if (cosine)
        normalise(w, prototypes.columns);
}

static const char *const online_rules[] = {"lvq1", "olvq1", "lvq2", "lvq3"};

static void learn_naively(int rule, table_t table, table_t prototypes, int epochs, bool cosine)
{
    double rates[256];
    for (int p = 0; p < COUNT(rates); p++)
        rates[p] = 0.3;
    for (int64_t t = 0; t < epochs * table.rows; t++) {
        const double *x = table.x + t % table.rows * table.columns,
                     rate = 0.03 * (1 - (double)t / (double)(epochs * table.rows));
        const int64_t a = nearest_of(prototypes, x, -1), b = nearest_of(prototypes, x, a),
                      y = table.y[t % table.rows];
        const double signs[] = {prototypes.y[a] == y ? 1 : -1, prototypes.y[b] == y ? 1 : -1};
        const double ratio =
            sqrt(distance_between(x, prototypes.x + a * table.columns, table.columns) /
                 distance_between(x, prototypes.x + b * table.columns, table.columns));
        if (rule < 2) {
            step(prototypes, a, x, signs[0] * (rule == 0 ? rate : rates[a]), cosine);
            rates[a] = fmin(0.3, rates[a] / (1 + signs[0] * rates[a]));
        } else if (ratio > 0.7 / 1.3 && (signs[0] != signs[1] || (rule == 3 && signs[0] > 0))) {
            const double share = signs[0] == signs[1] ? 0.1 : 1;
            step(prototypes, a, x, signs[0] * share * rate, cosine);
            step(prototypes, b, x, signs[1] * share * rate, cosine);
        }
    }
}

TEST(each_online_rule_equals_its_naive_steps)
{
    const table_t tables[] = {blobs(301, 3, 3, 2), thinned(blobs(130, 60, 3, 9), 0.1),
                              blobs(110, 330, 3, 3)};
    for (int64_t i = 0; i < tables[1].rows; i++)
        tables[1].x[i * 60] += 1;
    for (int t = 0; t < COUNT(tables); t++)
        for (int rule = 0; rule < COUNT(online_rules); rule++)
            for (int cosine = 0; cosine < 2 - (t == 2); cosine++) {
                const table_t start = start_for(tables[t], 3, t == 2 ? 35 : 4);
                const lc_model_t *model =
                    fit_from(start, t == 1 ? sparse(tables[t]) : dense(tables[t]),
                             text("lvq rule=%s max_iter=2 shuffle=false threads=3 distance=%s "
                                  "learning_rate=%g",
                                  online_rules[rule], cosine ? "cosine" : "euclidean",
                                  rule == 1 ? 0.3 : 0.03));
                const table_t wanted = cosine ? on_the_sphere(start) : start;
                learn_naively(rule, cosine ? on_the_sphere(tables[t]) : tables[t], wanted, 2,
                              cosine);
                NEAR(largest_difference(array_of(model, "prototypes"),
                                        (array_t){wanted.rows, wanted.columns, wanted.x}),
                     0, 1e-9);
            }
}

/* A row at 1 and a prototype at 0: each step leaves 1 - rate of the way. */
TEST(rates_follow_their_schedule_and_the_weights)
{
    table_t table = table_of(2, 1, (double[]){1, 9}, (int64_t[]){0, 1});
    table.weights = (double[]){3, 1};
    const table_t start = table_of(2, 1, (double[]){0, 9}, (int64_t[]){0, 1});
    const char *const schedules[] = {"linear", "exponential", "inverse", "constant"};
    const double halfway[] = {0.5, 0.1, 1 / 50.5, 1};
    for (int s = 0; s < COUNT(schedules); s++) {
        const lc_model_t *model =
            fit_from(start, dense(table),
                     text("lvq rule=lvq1 learning_rate=0.2 max_iter=2 shuffle=false schedule=%s",
                          schedules[s]));
        NEAR(array_of(model, "prototypes").at[0], 1 - (1 - 0.3) * (1 - 0.3 * halfway[s]), 1e-15);
    }
}

static table_t prototypes_of(const lc_model_t *model)
{
    const array_t values = array_of(model, "prototypes");
    return (table_t){values.rows, values.columns, .x = values.at};
}

/* Rows on a grid tie often, and clusters far apart defeat single precision. */
TEST(the_blocked_search_gives_the_naive_winners)
{
    for (int trial = 0; trial < 4; trial++) {
        const table_t table = blobs(700, 19, 5, 1);
        for (int64_t at = 0; at < table.rows * 19; at++)
            table.x[at] = (trial % 2 ? round(table.x[at]) : table.x[at]) +
                          (trial >= 2 && at / 19 % 2 ? 1e6 : 0);
        const lc_model_t *model =
            fit(dense(table), "lvq rule=lvq1 init=random prototypes_per_class=21 time_limit=1e-9");
        const table_t prototypes = prototypes_of(model);
        const array_t winners = output_of(model, dense(table), LC_OUTPUT_WINNER),
                      labels = output_of(model, dense(table), LC_OUTPUT_PREDICTION);
        for (int64_t i = 0; i < table.rows; i++) {
            const double *x = table.x + i * 19;
            const int64_t wanted = nearest_of(prototypes, x, -1), found = (int64_t)winners.at[i];
            NEAR(distance_between(x, prototypes.x + found * 19, 19),
                 distance_between(x, prototypes.x + wanted * 19, 19), trial == 3 ? 1e-8 : 0);
            assert_true(trial == 3 || found == wanted);
            NEAR(labels.at[i], array_of(model, "prototype_classes").at[found], 0);
        }
    }
}

static void check_gradient(const lc_dataset_t *dataset, lc_metric_t metric, bool is_sparse,
                           const char *recipe)
{
    static const int64_t starts[] = {0, 2, 3, 5};
    const int64_t rows = lc_dataset_rows(dataset), columns = lc_dataset_columns(dataset);
    double *targets = zeros(rows, sizeof *targets), *values = zeros(columns * 8, sizeof *values);
    for (int64_t i = 0; i < rows; i++)
        targets[i] = dataset->labels.codes[i];
    metric.starts = starts;
    metric.roots = metric.roots ? values : nullptr;
    metric.omega = metric.count ? values : nullptr;
    lc_call_state_t call;
    lc_context_t context = lc_context_begin(&call, 1, 0);
    const lc_job_t job = {.params = params_of(recipe),
                          .sample = {.targets = targets, .weights = dataset->weights}};
    lc_lvq_t lvq = {.job = &job,
                    .context = &context,
                    .view = lc_view_of(&dataset->matrix),
                    .mean_weight = 1,
                    .starts = starts,
                    .codebook = {metric, 5, columns, is_sparse, .type = LC_F64},
                    .prototypes = zeros(5 * columns, sizeof(double)),
                    .metric = values};
    lvq.tile_rows = lc_finder_plan(&lvq.codebook, &lvq.view) / 2;
    lc_codebook_init(&lvq.codebook, &lvq.arena);
    lc_cost_t cost;
    OK(lc_cost_init(&cost, &lvq, &error));
    double *x = blobs(1, cost.size, 1, 0).x, *gradient = zeros(cost.size, sizeof *x),
           *ignored = zeros(cost.size, sizeof *x);
    lc_cost_evaluate(&cost, x, gradient);
    for (int64_t at = 0; at < cost.size; at++) {
        const double h = 1e-6, here = x[at];
        x[at] = here + h;
        const double above = lc_cost_evaluate(&cost, x, ignored);
        x[at] = here - h;
        NEAR(gradient[at], (above - lc_cost_evaluate(&cost, x, ignored)) / (2 * h), 1e-6);
        x[at] = here;
    }
    lc_arena_release(&lvq.arena);
    lc_context_end(&context);
}

TEST(gradients_match_finite_differences)
{
    const table_t table = weighted(thinned(blobs(40, 9, 3, 2), 0.6));
    const lc_metric_t metrics[] = {
        {0}, {.roots = table.x}, {.count = 1, .rank = 8}, {.count = 3, .rank = 2}};
    for (int m = 0; m < COUNT(metrics); m++)
        for (int form = 0; form < 4; form++) {
            lc_metric_t metric = metrics[m];
            metric.cosine = form / 2;
            check_gradient(form % 2 ? sparse(table) : dense(table), metric, form % 2,
                           (m + form) % 2 ? "lvq steepness=4" : "lvq steepness=0");
        }
}

/* Column 0 tells the classes apart, and the others are louder noise. */
static table_t one_useful_column(int64_t rows)
{
    const table_t table = blobs(rows, 4, 2, 0);
    for (int64_t at = 0; at < 4 * rows; at++) {
        const int64_t row = at / 4;
        table.x[at] = at % 4 ? 1000 + 3 * table.x[at] : 4 * (double)table.y[row] + table.x[at];
    }
    return table;
}

static double measured(array_t omega, int64_t first, int64_t rank, const double *scale,
                       const double *x, const double *w)
{
    double sum = 0;
    for (int64_t r = first; r < first + rank; r++) {
        double coordinate = 0;
        for (int64_t j = 0; j < omega.columns; j++)
            coordinate += omega.at[r * omega.columns + j] * (x[j] - w[j]) * scale[j];
        sum += coordinate * coordinate;
    }
    return sum;
}

TEST(the_arrays_give_the_scores_and_the_cost)
{
    const table_t table = weighted(one_useful_column(200));
    const char *const recipes[] = {"rule=gmlvq", "rule=gmlvq rank=2", "rule=lgmlvq rank=3",
                                   "rule=lgmlvq locality=prototype"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const lc_model_t *model = converge(
            dense(table),
            text("lvq %s prototypes_per_class=2 scale=standard precision=f64", recipes[r]));
        const array_t omega = array_of(model, "omega"), relevances = array_of(model, "relevances"),
                      w = array_of(model, "prototypes"), scale = array_of(model, "scale");
        const array_t scores = scores_of(model, dense(table)),
                      confidences = output_of(model, dense(table), LC_OUTPUT_CONFIDENCE);
        const int64_t rank = omega.rows / relevances.rows;
        double cost = 0;
        for (int64_t i = 0; i < table.rows; i++) {
            double nearest[] = {INFINITY, INFINITY};
            for (int64_t p = 0; p < 4; p++)
                nearest[p / 2] =
                    fmin(nearest[p / 2], measured(omega, p * relevances.rows / 4 * rank, rank,
                                                  scale.at, table.x + 4 * i, w.at + 4 * p));
            NEAR(scores.at[i], (nearest[0] - nearest[1]) / (nearest[0] + nearest[1]), 1e-7);
            NEAR(confidences.at[i], fabs(scores.at[i]), 0);
            cost += table.weights[i] / (1 + exp(25 * (double)(2 * table.y[i] - 1) * scores.at[i]));
        }
        NEAR(lc_model_objective(model), cost, 1e-6);
        for (int64_t m = 0; m < relevances.rows; m++)
            NEAR(relevances.at[4 * m] + relevances.at[4 * m + 1] + relevances.at[4 * m + 2] +
                     relevances.at[4 * m + 3],
                 1, 1e-12);
    }
}

static const char *const all_rules[] = {"lvq1", "olvq1", "lvq2",  "lvq3",
                                        "glvq", "grlvq", "gmlvq", "lgmlvq"};

TEST(one_wild_value_spoils_no_rule)
{
    const double values[] = {999, -1e12, 1e30};
    for (int64_t rows = 24; rows < 400; rows *= 10) {
        const table_t clean = blobs(rows, 12, 4, 6), wild = table_of(rows, 12, clean.x, clean.y);
        for (int r = 0; r <= COUNT(all_rules); r++) {
            const char *recipe = text("lvq prototypes_per_class=1 rule=%s",
                                      r < COUNT(all_rules) ? all_rules[r] : "gmlvq rank=3");
            const double wanted = metric_of(fit(dense(clean), recipe), dense(clean), "accuracy");
            for (int v = 0; v < COUNT(values); v++) {
                wild.x[0] = values[v];
                NEAR(metric_of(fit(dense(wild), recipe), dense(clean), "accuracy"), wanted, 0.05);
            }
        }
    }
}

TEST(a_later_batch_of_one_wild_row_moves_no_prototype)
{
    const table_t clean = thinned(blobs(120, 40, 3, 12), 0.1),
                  wild = table_of(1, 40, clean.x, clean.y);
    wild.x[0] = 1e4;
    for (int r = 0; r < COUNT(online_rules); r++) {
        lc_dataset_t *(*form)(table_t) = r % 2 ? sparse : dense;
        lc_model_t *first = reloaded(fit(form(clean), text("lvq rule=%s", online_rules[r]))),
                   *next = nullptr;
        OK(lc_fit_continue(first, form(wild), nullptr, &next, &error));
        NEAR(largest_difference(array_of(keep_model(next), "prototypes"),
                                array_of(first, "prototypes")),
             0, 1e-9);
    }
}

TEST(a_first_batch_of_two_close_rows_does_not_make_later_ones_wild)
{
    lc_model_t *first = fit(dense(table_of(2, 1, (double[]){0, 1e-3}, (int64_t[]){0, 1})),
                            "lvq rule=olvq1"),
               *next = nullptr;
    OK(lc_fit_continue(first, dense(table_of(1, 1, (double[]){5}, (int64_t[]){1})), nullptr, &next,
                       &error));
    assert_true(array_of(keep_model(next), "prototypes").at[1] > 0.1);
}

TEST(a_learned_metric_finds_the_useful_column)
{
    const table_t table = one_useful_column(600);
    assert_true(
        array_of(converge(dense(table), "lvq rule=grlvq prototypes_per_class=1 steepness=15"),
                 "relevances")
            .at[0] > 0.8);
    const lc_model_t *model =
        converge(dense(table), "lvq rule=gmlvq prototypes_per_class=1 steepness=15");
    const array_t omega = array_of(model, "omega"), w = array_of(model, "prototypes"),
                  projection = output_of(model, dense(table), LC_OUTPUT_PROJECTION);
    assert_true(fabs(omega.at[0]) > 0.85);
    for (int64_t r = 0; r < 4; r++) {
        double wanted = 0, product = 0;
        for (int64_t j = 0; j < 4; j++) {
            wanted += omega.at[4 * r + j] * (table.x[j] - (w.at[j] + w.at[4 + j]) / 2);
            product += omega.at[4 * r + j] * omega.at[4 * ((r + 1) % 4) + j];
        }
        NEAR(projection.at[r], wanted, 1e-9);
        NEAR(product, 0, 1e-12);
    }
}

/* Two classes from one distribution: the best rule is to name the heavier one everywhere. */
TEST(class_weights_move_the_borders)
{
    for (int trial = 0; trial < 10; trial++) {
        const table_t table = blobs(60 + trial, 2, 2, 0);
        const lc_dataset_t *dataset = dense(table);
        const lc_model_t *model = fit(dataset, text("lvq class_weight=1:1e4 seed=%d", trial));
        const array_t scores = scores_of(model, dataset);
        double cost = 0;
        for (int64_t i = 0; i < table.rows; i++) {
            assert_true(table.y[i] == 0 || scores.at[i] > 0);
            cost +=
                table.y[i] ? 1e4 / (1 + exp(25 * scores.at[i])) : 1 / (1 + exp(-25 * scores.at[i]));
        }
        NEAR(lc_model_objective(model), cost, 1e-4 * cost);
        assert_true(lc_model_iterations(fit(dataset, text("lvq class_weight=1:1e4 max_iter=%d",
                                                          1 + 2 * trial))) <= 1 + 2 * trial);
    }
}

TEST(sparse_and_shifted_rows_give_the_same_model)
{
    const table_t table = thinned(blobs(90, 40, 3, 12), 0.1),
                  shifted = table_of(90, 40, table.x, table.y);
    for (int64_t at = 0; at < 3600; at++)
        shifted.x[at] += 1e5;
    const table_t stamped = table_of(90, 40, table.x, table.y);
    for (int64_t i = 0; i < 90; i++)
        stamped.x[40 * i] += 1e8;
    for (int r = 0; r < COUNT(all_rules); r++) {
        const char *recipe =
            text("lvq rule=%s prototypes_per_class=2 max_iter=3 precision=f64", all_rules[r]);
        const array_t wanted = scores_of(fit(dense(table), recipe), sparse(table));
        NEAR(largest_difference(scores_of(fit(sparse(table), recipe), dense(table)), wanted), 0,
             1e-7);
        NEAR(largest_difference(scores_of(fit(dense(shifted), recipe), dense(shifted)), wanted), 0,
             1e-5);
        NEAR(largest_difference(scores_of(fit(sparse(stamped), recipe), sparse(stamped)), wanted),
             0, 1e-5);
    }
}

TEST(degenerate_data_gives_a_sensible_model)
{
    const table_t table =
        table_of(7, 3, (double[]){0, 5, 0, 0, 5, 0, 0, 5, 0, 0, 5, 0, 4, 5, 0, 4, 5, 0, 9, 5, 0},
                 (int64_t[]){0, 0, 0, 0, 1, 1, 2});
    const lc_dataset_t *same =
        dense(table_of(4, 2, zeros(8, sizeof(double)), (int64_t[]){0, 1, 0, 1}));
    for (int r = 0; r < COUNT(all_rules); r++) {
        const lc_model_t *model =
            converge(dense(table), text("lvq rule=%s prototypes_per_class=3", all_rules[r]));
        NEAR(largest_difference(array_of(model, "prototype_classes"),
                                (array_t){1, 6, (double[]){0, 0, 0, 1, 1, 2}}),
             0, 0);
        NEAR(metric_of(model, dense(table), "accuracy"), 1, 0);
        if (r > 4)
            NEAR(array_of(model, "relevances").at[0], 1, 1e-12);
        NEAR(scores_of(converge(same, text("lvq rule=%s distance=%s", all_rules[r],
                                           r % 2 ? "cosine" : "euclidean")),
                       same)
                 .at[0],
             0, 0);
    }
}

TEST(k_means_finds_weighted_centres_and_counts_are_by_class)
{
    table_t table =
        table_of(6, 1, (double[]){0, 1, 100, 101, 50, 54}, (int64_t[]){3, 3, 3, 3, 8, 8});
    table.weights = (double[]){1, 3, 1, 1, 3, 1};
    const char *const counts[] = {"2,1", "3:2"};
    for (int c = 0; c < COUNT(counts); c++) {
        const array_t w = array_of(
            fit(dense(table), text("lvq rule=lvq2 window=1e-9 prototypes_per_class=%s", counts[c])),
            "prototypes");
        assert_true(w.rows == 3 && fmin(w.at[0], w.at[1]) == 0.75 &&
                    fmax(w.at[0], w.at[1]) == 100.5 && w.at[2] == 51);
    }
}

TEST(lvq2_does_not_drive_few_prototypes_away)
{
    const table_t table = blobs(6000, 2, 2, 1);
    for (int64_t i = 0; i < table.rows; i += 4)
        table.y[i] = 1;
    const array_t w =
        array_of(converge(dense(table), "lvq rule=lvq2 prototypes_per_class=1"), "prototypes");
    assert_true(largest_difference(w, (array_t){2, 2, zeros(4, sizeof(double))}) < 10);
}

/* Three labels in five are random, so even the best prototypes are wrong about as often as right.
 */
TEST(noisy_labels_do_not_make_an_online_rule_diverge)
{
    const table_t clean = thinned(blobs(4000, 60, 6, 8), 0.1);
    table_t noisy = clean;
    noisy.y = zeros(clean.rows, sizeof *noisy.y);
    for (int64_t i = 0; i < clean.rows; i++)
        noisy.y[i] = uniform() < 0.6 ? (int64_t)(6 * uniform()) : clean.y[i];
    for (int i = 0; i < 4; i++) {
        const lc_model_t *model =
            fit((i % 2 ? sparse : dense)(noisy),
                text("lvq rule=%s prototypes_per_class=2", i < 2 ? "olvq1" : "lvq1"));
        const array_t prototypes = array_of(model, "prototypes");
        for (int64_t at = 0; at < prototypes.rows * prototypes.columns; at++)
            assert_true(fabs(prototypes.at[at]) < 20);
    }
}

static lc_model_t *in_batches(table_t table, const char *recipe, int64_t rows, int passes)
{
    lc_model_t *model = fit(dense(some_rows(table, 0, 60)), recipe);
    for (int64_t done = 0; done < passes * table.rows; done += rows) {
        OK(lc_fit_continue(model, dense(some_rows(table, done % table.rows, rows)), nullptr, &model,
                           &error));
        model = done % table.rows ? keep_model(model) : reloaded(keep_model(model));
    }
    return model;
}

TEST(noisy_labels_do_not_make_a_run_of_batches_diverge)
{
    const table_t table = blobs(3000, 8, 6, 2);
    for (int64_t i = 0; i < table.rows; i++)
        table.y[i] = uniform() < 0.7 ? (int64_t)(6 * uniform()) : table.y[i];
    const array_t origin = {6, 8, zeros(48, sizeof(double))};
    for (int i = 0; i < 4; i++) {
        const char *recipe =
            text("lvq prototypes_per_class=1 rule=%s", i < 2 ? "olvq1" : "lvq1 schedule=constant");
        const lc_model_t *model = in_batches(table, recipe, i % 2 ? 4 : 100, 2);
        assert_true(largest_difference(array_of(model, "prototypes"), origin) < 15);
        /* A rate that the user gives is never lowered. */
        model = in_batches(table, text("%s learning_rate=%g", recipe, i < 2 ? 0.3 : 0.03), 100, 2);
        assert_true(largest_difference(array_of(model, "prototypes"), origin) > 100);
    }
}

TEST(batches_that_do_not_diverge_keep_their_rate)
{
    const table_t table = blobs(1200, 4, 3, 1.5);
    for (int64_t at = table.rows * table.columns / 2; at < table.rows * table.columns; at++)
        table.x[at] *= 3;
    NEAR(largest_difference(
             array_of(in_batches(table, "lvq rule=lvq1", 3, 1), "prototypes"),
             array_of(in_batches(table, "lvq rule=lvq1 learning_rate=0.03", 3, 1), "prototypes")),
         0, 0);
}

TEST(further_batches_add_to_a_model_without_undoing_it)
{
    const table_t table = blobs(900, 6, 3, 3), start = start_for(table, 3, 2);
    for (int r = 0; r < COUNT(all_rules); r++) {
        const char *recipe =
            text("lvq rule=%s %s", all_rules[r], r < 4 ? "shuffle=false max_iter=1" : "");
        lc_model_t *model = r == 1 ? fit_from(start, dense(some_rows(table, 0, 300)), recipe)
                                   : fit(dense(some_rows(table, 0, 300)), recipe);
        const double before = metric_of(model, dense(table), "accuracy");
        for (int64_t first = 300; first < 900; first += 4) {
            OK(lc_fit_continue(reloaded(model), dense(some_rows(table, first, 4)), nullptr, &model,
                               &error));
            keep_model(model);
        }
        assert_true(metric_of(model, dense(table), "accuracy") > before - 0.01);
        if (r == 1)
            NEAR(largest_difference(array_of(model, "prototypes"),
                                    array_of(fit_from(start, dense(table), recipe), "prototypes")),
                 0, 1e-12);
    }
    lc_model_t *wider = nullptr;
    OK(lc_fit_continue(fit(read_path(file_of("a 1:1\nb 2:1\n"), ""), "lvq rule=gmlvq"),
                       read_path(file_of("a 1:1 40:1\n"), ""), nullptr, &wider, &error));
    assert_int_equal(array_of(keep_model(wider), "omega").columns, 40);
}

TEST(options_out_of_range_or_out_of_place_are_refused)
{
    const lc_dataset_t *dataset = dense(blobs(30, 2, 3, 2));
    lc_params_t *params = params_of("lvq");
    FAILS(lc_params_set(params, "window", "1", &error), LC_ERROR_OPTION, "(0, 1)");
    FAILS(lc_params_set(params, "learning_rate", "1.5", &error), LC_ERROR_OPTION, "(0, 1)");
    FAILS(try_fit(dataset, "lvq window=0.2"), LC_ERROR_OPTION, "only to lvq2 and lvq3");
    FAILS(try_fit(dataset, "lvq rule=gmlvq rank=3"), LC_ERROR_OPTION, "only 2 columns");
    FAILS(try_fit(dataset, "lvq prototypes_per_class=0"), LC_ERROR_OPTION, "whole numbers");
    FAILS(try_fit(dataset, "lvq prototypes_per_class=1,2"), LC_ERROR_OPTION,
          "2 numbers for 3 classes");
    lc_model_t *model = nullptr;
    lc_params_borrow_prototypes(params, dense(blobs(2, 2, 2, 1)));
    FAILS(lc_fit(dataset, params, &model, &error), LC_ERROR_DATA,
          "no prototype is given for the class '2'");
    lc_params_borrow_prototypes(params, dense(blobs(3, 4, 3, 1)));
    FAILS(lc_fit(dataset, params, &model, &error), LC_ERROR_DATA, "have 4 columns");
    double out[3];
    FAILS(lc_predict_dense(fit(dataset, "lvq"), (double[]){NAN, 1}, LC_F64, LC_ROW_MAJOR, 1, 2, 0,
                           LC_OUTPUT_WINNER, 1, out, 3, &error),
          LC_ERROR_DATA, "NaN");
}

static constexpr int64_t FIRST_BATCH_ROWS = 200;
static constexpr int64_t TRAINING_ROWS = 4200;

/* Trains on a first batch and then on batches of `batch_rows`, and tests on the remaining rows. */
static double measure_continued_accuracy(table_t table, const char *recipe, int64_t batch_rows)
{
    lc_model_t *model = fit(dense(some_rows(table, 0, FIRST_BATCH_ROWS)), recipe);
    for (int64_t first = FIRST_BATCH_ROWS; first < TRAINING_ROWS; first += batch_rows) {
        OK(lc_fit_continue(model, dense(some_rows(table, first, batch_rows)), nullptr, &model,
                           &error));
        keep_model(model);
    }
    return metric_of(model, dense(some_rows(table, TRAINING_ROWS, table.rows - TRAINING_ROWS)),
                     "accuracy");
}

TEST(online_rules_learn_as_much_from_small_batches_as_from_one)
{
    for (int noisy = 0; noisy < 2; noisy++) {
        const table_t table = blobs(TRAINING_ROWS + 4000, 20, 10, 3);
        for (int64_t i = 0; noisy && i < TRAINING_ROWS; i++)
            table.y[i] = uniform() < 0.2 ? (int64_t)(10 * uniform()) : table.y[i];
        for (int r = 0; r < COUNT(online_rules); r++) {
            const char *recipe = text("lvq rule=%s", online_rules[r]);
            const double expected =
                measure_continued_accuracy(table, recipe, TRAINING_ROWS - FIRST_BATCH_ROWS);
            NEAR(measure_continued_accuracy(table, recipe, 100), expected, 0.02);
            NEAR(measure_continued_accuracy(table, recipe, 10), expected, 0.02);
        }
    }
}

TEST(batch_boundaries_do_not_change_the_steps_of_an_online_rule)
{
    const table_t table = blobs(1200, 5, 3, 2);
    for (int r = 0; r < COUNT(online_rules); r++) {
        const char *recipe = text("lvq rule=%s shuffle=false", online_rules[r]);
        NEAR(largest_difference(array_of(in_batches(table, recipe, 10, 1), "prototypes"),
                                array_of(in_batches(table, recipe, table.rows, 1), "prototypes")),
             0, 1e-9);
    }
}

RUN(CASE(each_online_rule_equals_its_naive_steps),
    CASE(rates_follow_their_schedule_and_the_weights),
    CASE(the_blocked_search_gives_the_naive_winners), CASE(gradients_match_finite_differences),
    CASE(the_arrays_give_the_scores_and_the_cost), CASE(one_wild_value_spoils_no_rule),
    CASE(a_later_batch_of_one_wild_row_moves_no_prototype),
    CASE(a_first_batch_of_two_close_rows_does_not_make_later_ones_wild),
    CASE(a_learned_metric_finds_the_useful_column), CASE(class_weights_move_the_borders),
    CASE(sparse_and_shifted_rows_give_the_same_model), CASE(degenerate_data_gives_a_sensible_model),
    CASE(k_means_finds_weighted_centres_and_counts_are_by_class),
    CASE(lvq2_does_not_drive_few_prototypes_away),
    CASE(noisy_labels_do_not_make_an_online_rule_diverge),
    CASE(noisy_labels_do_not_make_a_run_of_batches_diverge),
    CASE(batches_that_do_not_diverge_keep_their_rate),
    CASE(further_batches_add_to_a_model_without_undoing_it),
    CASE(options_out_of_range_or_out_of_place_are_refused),
    CASE(online_rules_learn_as_much_from_small_batches_as_from_one),
    CASE(batch_boundaries_do_not_change_the_steps_of_an_online_rule))
