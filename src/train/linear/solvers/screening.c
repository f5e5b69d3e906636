#include "train/linear/solvers/screening.h"

/* The roundings of a product beside those of its sum: of the factors, and of their shift and scale.
 */
static constexpr double EXTRA_ROUNDINGS = 8;

/* With errors above this fraction of the L1 weight, too many columns would seem to violate it. */
static constexpr double MAX_RELATIVE_ERROR = 0.02;

lc_status_t lc_screening_init(lc_screening_t *screening, const lc_linear_solver_t *solver,
                              lc_error_t **error)
{
    screening->problem = solver->problem;
    screening->view = lc_get_packed_rows(solver->problem, true, solver->context);
    LC_TRY(lc_arena_check(solver->problem->arena, error));
    return lc_gradient_pass_init(&screening->pass, &screening->view, solver->risk.output_count,
                                 solver->context, solver->arena, error);
}

/* The error of a correlation, per root mean square of its column. By Cauchy and Schwarz,
 * sum |x slope| is at most the root of sum(weight x^2) sum(slope^2 / weight). */
static double bound_rounding_error(const lc_risk_t *risk, const double *slopes)
{
    const int64_t row_count = risk->view->rows;
    double max_square = 0;
    for (int64_t k = 0; k < risk->output_count; k++, slopes += row_count) {
        double square = 0;
        for (int64_t i = 0; i < row_count; i++)
            square += slopes[i] * slopes[i] / fmax(risk->weights[i], DBL_MIN);
        max_square = fmax(max_square, square);
    }
    return ((double)row_count + EXTRA_ROUNDINGS) * FLT_EPSILON *
           sqrt((double)row_count * max_square);
}

static void correct_correlations(const lc_screening_t *screening, const lc_certifier_t *certifier,
                                 const double *slopes, double unit_error)
{
    const lc_risk_t *risk = certifier->risk;
    const lc_design_t *design = &screening->problem->design;
    double *correlation = certifier->correlations;
    for (int64_t j = 0; j < risk->view->columns; j++) {
        const lc_row_t column = screening->problem->columns[j];
        const double error =
            unit_error * sqrt(design->variance[j] + design->mean[j] * design->mean[j]);
        for (int64_t k = 0; k < risk->output_count; k++, correlation++) {
            *correlation += copysign(error, risk->is_nonnegative ? -1 : *correlation);
            if (column.values && fabs(*correlation) > risk->l1_weight)
                lc_simd()->row_product(column.values, nullptr, column.count,
                                       slopes + k * column.count, 1, correlation);
        }
    }
}

double lc_evaluate_screened_dual(const lc_screening_t *screening, const lc_certifier_t *certifier,
                                 double *slopes)
{
    if (!lc_make_dual_feasible(certifier, slopes))
        return lc_evaluate_dual(certifier, slopes);
    const double unit_error = bound_rounding_error(certifier->risk, slopes);
    if (!(unit_error * sqrt(screening->problem->design.largest_square) <
          MAX_RELATIVE_ERROR * certifier->risk->l1_weight))
        return lc_evaluate_dual(certifier, slopes);
    lc_certifier_t float32_certifier = *certifier;
    float32_certifier.pass = &screening->pass;
    lc_correlate_slopes(&float32_certifier, slopes);
    correct_correlations(screening, certifier, slopes, unit_error);
    return lc_evaluate_correlated_dual(certifier, slopes);
}
