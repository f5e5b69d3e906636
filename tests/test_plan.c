/* Every algorithm of the linear core on the same problems, whatever the planner would choose. */
#include "api/handle.h"
#include "meta/dispatch.h"
#include "support.h"
#include "train/linear/plan.h"

typedef enum objective_class {
    SMOOTH,
    PIECEWISE,
    NONSMOOTH,
    L1,
    PIECEWISE_L1,
    LASSO
} objective_class_t;

static const struct {
    const char *recipe;
    objective_class_t objective_class;
} objectives[] = {{"logistic", SMOOTH},
                  {"logistic multiclass=ovr fit_intercept=false C=0.1", SMOOTH},
                  {"probit", SMOOTH},
                  {"elastic-net l1_ratio=0 alpha=0.1", SMOOTH},
                  {"linear-svm C=0.3", PIECEWISE},
                  {"linear-svr loss=squared_epsilon_insensitive C=0.3", PIECEWISE},
                  {"linear-svm loss=hinge C=0.3", NONSMOOTH},
                  {"linear-svm multiclass=joint C=0.3", NONSMOOTH},
                  {"linear-svr C=0.3", NONSMOOTH},
                  {"logistic penalty=l1", L1},
                  {"probit l1_ratio=0.5", L1},
                  {"linear-svm penalty=l1 C=0.3", PIECEWISE_L1},
                  {"elastic-net l1_ratio=1 alpha=0.03", LASSO},
                  {"elastic-net alpha=0.03 fit_intercept=false", LASSO}};

typedef enum shape { TALL, WIDE, WIDE_SPARSE, SHAPE_COUNT } shape_t;

static bool is_applicable(lc_algorithm_t algorithm, objective_class_t objective_class,
                          shape_t shape)
{
    const bool is_differentiable = objective_class == SMOOTH || objective_class == PIECEWISE;
    switch (algorithm) {
    case LC_ALGORITHM_LBFGS:
    case LC_ALGORITHM_NEWTON:
    case LC_ALGORITHM_EXACT_NEWTON:
        return is_differentiable;
    case LC_ALGORITHM_ROW_SPACE:
        return is_differentiable && shape == WIDE_SPARSE;
    case LC_ALGORITHM_SPAN:
        return objective_class < L1 && shape != TALL;
    case LC_ALGORITHM_DUAL_CD:
        return objective_class == PIECEWISE || objective_class == NONSMOOTH;
    case LC_ALGORITHM_MULTIPLIERS:
        return objective_class == NONSMOOTH;
    case LC_ALGORITHM_PROXIMAL:
    case LC_ALGORITHM_WORKING_SET:
        return objective_class >= L1;
    case LC_ALGORITHM_GRAM:
        return objective_class == LASSO && shape == TALL;
    case LC_ALGORITHM_CONTINUATION:
        return objective_class == PIECEWISE || objective_class == PIECEWISE_L1;
    default:
        return false;
    }
}

static const lc_dataset_t *make_dataset(shape_t shape, const char *recipe, int class_count)
{
    table_t table = weighted(shape == TALL ? blobs(400, 5, class_count, 1.5)
                                           : blobs(45, shape == WIDE ? 70 : 300, class_count, 3));
    if (shape == WIDE_SPARSE)
        table = thinned(table, 0.1);
    if (strstr(recipe, "svr") || strstr(recipe, "elastic-net"))
        table = with_targets(table, 1);
    return shape == WIDE_SPARSE ? sparse(table) : dense(table);
}

static const lc_model_t *fit_with_plan(const lc_dataset_t *dataset, const char *recipe,
                                       const lc_plan_t *plan)
{
    lc_model_t *model = nullptr;
    OK(lc_start_model(&model, &error));
    OK(lc_fit_model(keep_model(model),
                    &(lc_fit_input_t){.dataset = dataset, .hints.forced_plan = plan},
                    params_of(recipe), &error));
    return model;
}

static double get_lower_bound(const lc_model_t *model)
{
    return lc_model_objective(model) * (1 - lc_model_gap_bound(model));
}

/* The objective of each fit must be above the other's lower bound. */
static void check_bounds_agree(const lc_model_t *model, const lc_model_t *reference)
{
    if (get_lower_bound(model) > lc_model_objective(reference) * (1 + 1e-12) ||
        get_lower_bound(reference) > lc_model_objective(model) * (1 + 1e-12))
        fail_msg("%s by %s reached %.15g with a gap of %g, and the reference %.15g with one of %g",
                 lc_model_kind(model), lc_model_plan(model), lc_model_objective(model),
                 lc_model_gap_bound(model), lc_model_objective(reference),
                 lc_model_gap_bound(reference));
}

/* A solution in the span of the rows is certified on the rows themselves, by the next stage. */
static lc_plan_t make_plan(lc_algorithm_t algorithm, objective_class_t objective_class)
{
    const lc_algorithm_t next =
        objective_class == NONSMOOTH ? LC_ALGORITHM_MULTIPLIERS : LC_ALGORITHM_EXACT_NEWTON;
    return (lc_plan_t){{{algorithm, INFINITY}, {next, 5}}, 1 + (algorithm == LC_ALGORITHM_SPAN)};
}

static void check_plan(const lc_dataset_t *dataset, const char *recipe, const lc_plan_t *plan,
                       const lc_model_t *reference)
{
    const lc_model_t *model = fit_with_plan(dataset, recipe, plan);
    if (strcmp(lc_model_stop_reason(model), "converged") != 0)
        fail_msg("%s by %s stopped with %s at a gap of %g", recipe, lc_model_plan(model),
                 lc_model_stop_reason(model), lc_model_gap_bound(model));
    assert_true(lc_model_gap_bound(model) <= 1e-4);
    check_bounds_agree(model, reference);
    check_bounds_agree(fit_with_plan(dataset, text("%s max_iter=2", recipe), plan), reference);
}

TEST(every_algorithm_proves_the_same_optimum)
{
    for (int i = 0; i < COUNT(objectives); i++)
        for (int variant = 0; variant < 2 * SHAPE_COUNT; variant++) {
            const char *recipe = objectives[i].recipe;
            const shape_t shape = (shape_t)(variant / 2);
            const lc_dataset_t *dataset = make_dataset(shape, recipe, 2 + variant % 2);
            const lc_model_t *reference = converge(dataset, text("%s tol=1e-9", recipe));
            for (lc_algorithm_t algorithm = 0; algorithm < LC_ALGORITHM_COUNT; algorithm++)
                if (is_applicable(algorithm, objectives[i].objective_class, shape)) {
                    const lc_plan_t plan = make_plan(algorithm, objectives[i].objective_class);
                    check_plan(dataset, recipe, &plan, reference);
                }
        }
}

TEST(a_stage_that_spends_its_budget_hands_over_to_the_next)
{
    const lc_dataset_t *dataset = make_dataset(TALL, "linear-svm", 3);
    const lc_plan_t plan = {{{LC_ALGORITHM_SUBSAMPLE, INFINITY},
                             {LC_ALGORITHM_DUAL_CD, 1},
                             {LC_ALGORITHM_LBFGS, 1},
                             {LC_ALGORITHM_EXACT_NEWTON, INFINITY}},
                            4};
    const lc_model_t *model = fit_with_plan(dataset, "linear-svm C=10", &plan);
    assert_string_equal(lc_model_plan(model), "subsample+dual_cd+lbfgs+exact_newton");
    assert_string_equal(lc_model_stop_reason(model), "converged");
    check_bounds_agree(model, converge(dataset, "linear-svm C=10 tol=1e-9"));
}

/* Wide float32 rows are screened in their own precision. */
TEST(a_screened_duality_gap_is_a_bound)
{
    const char *const recipes[] = {"logistic penalty=l1", "linear-svm l1_ratio=0.5 C=0.1",
                                   "elastic-net l1_ratio=1 alpha=0.02 positive=true"};
    for (int r = 0; r < COUNT(recipes); r++) {
        const table_t table = weighted(blobs(60, 2000, 3, 6));
        const lc_dataset_t *dataset = narrow(r == 2 ? with_targets(table, 1) : table);
        const lc_model_t *reference =
            converge(dataset, text("%s precision=f64 tol=1e-12", recipes[r]));
        check_bounds_agree(converge(dataset, text("%s tol=1e-12", recipes[r])), reference);
        check_bounds_agree(fit(dataset, text("%s max_iter=3", recipes[r])), reference);
    }
}

TEST(a_warm_start_keeps_the_fast_algorithms)
{
    const lc_dataset_t *dataset = sparse(thinned(blobs(300, 4000, 3, 3), 0.01));
    const char *const kinds[] = {"logistic", "linear-svm", "linear-svm loss=hinge"};
    for (int k = 0; k < COUNT(kinds); k++) {
        lc_params_t *params = params_of(kinds[k]);
        lc_params_borrow_warm_start(params, converge(dataset, text("%s C=0.1", kinds[k])));
        assert_string_equal(lc_model_plan(fit_with(dataset, params)),
                            lc_model_plan(converge(dataset, kinds[k])));
    }
}

RUN(CASE(every_algorithm_proves_the_same_optimum),
    CASE(a_stage_that_spends_its_budget_hands_over_to_the_next),
    CASE(a_screened_duality_gap_is_a_bound), CASE(a_warm_start_keeps_the_fast_algorithms))
