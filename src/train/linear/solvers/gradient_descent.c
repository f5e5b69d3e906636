/* Gradient descent with a fixed step, on all rows or on minibatches, from zero weights. */
#include "linalg/vector.h"
#include "train/linear/solvers/primal.h"
#include "train/linear/solvers/sgd.h"
#include "train/linear/solvers/solvers.h"
#include "train/online.h"

typedef struct descent {
    double rate;  /* along the mean gradient */
    lc_sgd_t sgd; /* zeroed for full batches */
} descent_t;

/* The row weights have mean 1, so their sum is the row count. */
static void take_step(void *self, int64_t iteration, const double *gradient, double *w)
{
    const lc_primal_t *primal = self;
    descent_t *descent = primal->step_state;
    if (descent->sgd.risk)
        lc_run_sgd_epoch(&descent->sgd,
                         descent->rate / sqrt(1 + descent->sgd.elapsed_epochs + (double)iteration),
                         w);
    else
        lc_axpy(primal->context, lc_count_parameters(primal->risk), w,
                -descent->rate / (double)lc_get_global_row_count(primal->risk->view), gradient);
}

/* Stands in for a certificate where there is no penalty. The minimiser's own estimate misses the
 * gap along a column that is far from zero, so this one centres the columns. */
static double estimate_centred_gap(void *self, const double *, const double *gradient, double value)
{
    lc_primal_t *primal = self;
    const lc_risk_t *risk = primal->risk;
    lc_preconditioner_t *preconditioner = &primal->preconditioner;
    const double *intercept_gradient = gradient + lc_count_weights(risk);
    lc_preconditioner_measure_columns(preconditioner);
    double gap = 0;
    for (int64_t j = 0; j < risk->view->columns; j++)
        for (int64_t k = 0; k < risk->output_count; k++) {
            const double slope = *gradient++ - preconditioner->centre[j] * intercept_gradient[k];
            const double curvature = preconditioner->totals[k] * preconditioner->variance[j];
            gap += curvature >= DBL_MIN ? slope * slope / curvature / 2 : 0;
        }
    return gap / fmax(lc_get_max_gap_bound(primal->solver, value),
                      lc_get_negligible_risk(primal->solver));
}

/* The inverse of a bound on the mean Hessian's largest eigenvalue, so that no step overshoots. */
static double compute_safe_rate(const lc_risk_t *risk, double mean_square)
{
    const double bound = risk->loss->max_second_derivative * (mean_square + risk->has_intercept) +
                         risk->l2_weight / (double)lc_get_global_row_count(risk->view);
    return bound >= DBL_MIN ? 1 / bound : 1;
}

/* Averages over all batches so far, so that one unusual batch does not change the rate much. */
static double update_mean_square(const lc_linear_solver_t *solver, double mean_square)
{
    const lc_job_t *job = solver->job;
    const double previous =
        job->initial_model ? job->initial_model->history.squares.values[solver->first_output] : 0;
    if (previous > 0)
        mean_square = previous + lc_get_batch_fraction(job) * (mean_square - previous);
    for (int32_t k = 0; k < solver->risk.output_count; k++)
        job->model->history.squares.values[solver->first_output + k] = mean_square;
    return mean_square;
}

lc_status_t lc_run_gradient_descent(lc_linear_solver_t *solver, double, lc_error_t **error)
{
    const lc_linear_config_t *config = solver->config;
    const lc_risk_t *risk = &solver->risk;
    const lc_plan_input_t input = lc_make_plan_input(solver);
    double mean_square = solver->problem->design.mean_square;
    descent_t descent = {};
    if (config->solver == LC_SOLVER_SGD) {
        mean_square = update_mean_square(solver, mean_square);
        LC_TRY(lc_sgd_init(&descent.sgd, risk, config->batch_size, solver->context, solver->arena,
                           error));
        if (solver->job->initial_model)
            lc_sgd_resume(&descent.sgd, solver->job, solver->first_output);
    }
    descent.rate =
        isnan(config->learning_rate) ? compute_safe_rate(risk, mean_square) : config->learning_rate;
    lc_primal_t primal;
    LC_TRY(lc_primal_init(&primal, solver, lc_make_primal_plan(&input), true, error));
    primal.step_state = &descent;
    lc_objective_t objective = lc_make_primal_objective(&primal);
    objective.step = take_step;
    objective.certify = lc_is_regularized(risk) ? objective.certify : estimate_centred_gap;
    LC_TRY(lc_minimise_primal(&primal, &objective, error));
    for (int32_t k = 0; descent.sgd.risk && k < risk->output_count; k++)
        solver->job->model->history.steps.values[solver->first_output + k] +=
            (double)solver->result.iterations * (double)risk->view->rows;
    return LC_OK;
}
