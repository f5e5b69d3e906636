/* linear-svr and elastic-net, against closed forms, optimality conditions and SMO. */
#include "support.h"

static double get_row_weight(table_t table, int64_t row)
{
    return table.weights ? table.weights[row] : 1;
}

static array_t predict_values(const lc_model_t *model, const lc_dataset_t *dataset)
{
    return output_of(model, dataset, LC_OUTPUT_PREDICTION);
}

/* The columns of a Hadamard matrix but its constant one, which are centred and orthogonal. */
static table_t make_orthogonal_table(int row_count)
{
    const table_t table = blobs(row_count, row_count - 1, 2, 0);
    for (int i = 0; i < row_count; i++)
        for (int j = 1; j < row_count; j++)
            table.x[i * table.columns + j - 1] = __builtin_parity((unsigned)(i & j)) ? -1 : 1;
    return with_targets(table, 1);
}

TEST(the_elastic_net_soft_thresholds_orthogonal_columns)
{
    constexpr double ALPHA = 0.03;
    const table_t table = make_orthogonal_table(32);
    for (int variant = 0; variant < 6; variant++) {
        const double l1_ratio = 0.5 * (variant % 3);
        const bool is_positive = variant >= 3;
        const array_t w = array_of(
            converge(dense(table), text("elastic-net alpha=%g l1_ratio=%g positive=%s tol=1e-12",
                                        ALPHA, l1_ratio, is_positive ? "true" : "false")),
            "weights");
        for (int64_t j = 0; j < table.columns; j++) {
            double correlation = 0;
            for (int64_t i = 0; i < table.rows; i++)
                correlation +=
                    table.x[i * table.columns + j] * table.targets[i] / (double)table.rows;
            const double magnitude =
                fmax(0, (is_positive ? correlation : fabs(correlation)) - ALPHA * l1_ratio);
            NEAR(w.at[j], copysign(magnitude, correlation) / (1 + ALPHA * (1 - l1_ratio)),
                 magnitude > 0 ? 1e-7 : 0);
        }
    }
}

/* The weighted mean of the residual times each column, and then times 1. */
static double *compute_correlations(table_t table, const lc_model_t *model, int32_t target)
{
    const array_t values = predict_values(model, dense(table));
    double *correlations = zeros(table.columns + 1, sizeof(double)), total_weight = 0;
    for (int64_t i = 0; i < table.rows; i++)
        total_weight += get_row_weight(table, i);
    for (int64_t i = 0; i < table.rows; i++) {
        const int64_t at = i * table.width + target;
        const double residual =
            get_row_weight(table, i) / total_weight * (table.targets[at] - values.at[at]);
        for (int64_t j = 0; j <= table.columns; j++)
            correlations[j] += residual * (j < table.columns ? table.x[i * table.columns + j] : 1);
    }
    return correlations;
}

static void check_lasso_optimality(table_t table, const lc_model_t *model, double alpha,
                                   bool is_positive)
{
    const array_t w = array_of(model, "weights");
    for (int32_t target = 0; target < table.width; target++) {
        const double *correlations = compute_correlations(table, model, target);
        for (int64_t j = 0; j < table.columns; j++) {
            const double weight = w.at[target * table.columns + j];
            assert_true(weight >= 0 || !is_positive);
            if (weight != 0)
                NEAR(correlations[j], copysign(alpha, weight), 1e-5);
            else
                assert_true((is_positive ? correlations[j] : fabs(correlations[j])) <=
                            alpha + 1e-5);
        }
        NEAR(correlations[table.columns], 0, 1e-5);
    }
}

TEST(the_lasso_meets_its_optimality_conditions_for_each_target)
{
    const table_t tables[] = {with_targets(weighted(blobs(500, 12, 2, 3)), 2),
                              with_targets(blobs(40, 400, 3, 5), 1),
                              with_targets(weighted(thinned(blobs(150, 300, 2, 3), 0.05)), 3)};
    for (int t = 0; t < COUNT(tables); t++)
        for (int variant = 0; variant < 4; variant++) {
            const double alpha = variant % 2 ? 0.05 : 0.002;
            const bool is_positive = variant >= 2;
            const char *recipe = text("elastic-net l1_ratio=1 alpha=%g positive=%s tol=1e-11",
                                      alpha, is_positive ? "true" : "false");
            check_lasso_optimality(tables[t],
                                   converge(t == 2 ? sparse(tables[t]) : dense(tables[t]), recipe),
                                   alpha, is_positive);
        }
}

TEST(the_elastic_net_without_its_l1_term_is_ridge)
{
    const lc_dataset_t *dataset = dense(with_targets(blobs(80, 6, 2, 2), 2));
    NEAR(largest_difference(
             predict_values(converge(dataset, "elastic-net l1_ratio=0 alpha=0.25 tol=1e-12"),
                            dataset),
             predict_values(converge(dataset, "ridge alpha=20"), dataset)),
         0, 1e-6);
}

TEST(linear_svr_agrees_with_smo_on_a_linear_kernel)
{
    const table_t tables[] = {with_targets(weighted(blobs(200, 6, 2, 1)), 1),
                              with_targets(thinned(blobs(90, 150, 2, 1), 0.1), 1)};
    for (int t = 0; t < COUNT(tables); t++)
        for (int power = -2; power <= 1; power++) {
            const lc_dataset_t *dataset = t == 1 ? sparse(tables[t]) : dense(tables[t]);
            const char *options = text("C=%g epsilon=0.15", pow(10, power));
            const double optimum = -lc_model_objective(
                converge(dense(tables[t]), text("svr kernel=linear tol=1e-9 %s", options)));
            const lc_model_t *model = converge(dataset, text("linear-svr %s", options));
            const double excess = 1 - optimum / lc_model_objective(model);
            assert_true(excess >= -1e-7 && excess <= lc_model_gap_bound(model) + 1e-7);
            assert_true(lc_model_gap_bound(model) <= 1e-4);
        }
}

TEST(squared_linear_svr_with_no_tube_is_ridge)
{
    const lc_dataset_t *dataset = dense(with_targets(weighted(blobs(120, 9, 2, 2)), 1));
    const lc_model_t *model =
        converge(dataset, "linear-svr loss=squared_epsilon_insensitive epsilon=0 C=0.1 tol=1e-12");
    NEAR(largest_difference(predict_values(model, dataset),
                            predict_values(converge(dataset, "ridge alpha=5"), dataset)),
         0, 1e-6);
}

TEST(default_fits_follow_the_units_of_the_target)
{
    const char *const recipes[] = {"linear-svr", "linear-svr loss=squared_epsilon_insensitive",
                                   "elastic-net l1_ratio=1"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const table_t table = with_targets(blobs(150, 4, 2, 1), 1);
        const array_t expected = predict_values(converge(dense(table), recipes[r]), dense(table));
        for (int64_t i = 0; i < table.rows; i++)
            table.targets[i] = 0x1p20 * table.targets[i] + 1e9;
        const array_t values = predict_values(converge(dense(table), recipes[r]), dense(table));
        for (int64_t i = 0; i < table.rows; i++)
            NEAR((values.at[i] - 1e9) / 0x1p20, expected.at[i], 0.01);
    }
}

TEST(a_constant_target_gives_a_constant_model)
{
    const table_t table = with_targets(blobs(30, 3, 2, 1), 1);
    for (int64_t i = 0; i < table.rows; i++)
        table.targets[i] = 7;
    const char *const recipes[] = {"linear-svr", "elastic-net",
                                   "elastic-net alpha=1 positive=true"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const array_t values = predict_values(converge(dense(table), recipes[r]), dense(table));
        for (int64_t i = 0; i < table.rows; i++)
            NEAR(values.at[i], 7, 1e-12);
    }
}

RUN(CASE(the_elastic_net_soft_thresholds_orthogonal_columns),
    CASE(the_lasso_meets_its_optimality_conditions_for_each_target),
    CASE(the_elastic_net_without_its_l1_term_is_ridge),
    CASE(linear_svr_agrees_with_smo_on_a_linear_kernel),
    CASE(squared_linear_svr_with_no_tube_is_ridge),
    CASE(default_fits_follow_the_units_of_the_target),
    CASE(a_constant_target_gives_a_constant_model))
