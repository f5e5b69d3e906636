#include "train/linear/solvers/dual_start.h"

#include "linalg/vector.h"

static constexpr double MIN_COSINE = 0.9;

bool lc_estimate_dual_start(const lc_certifier_t *certifier, const double *w, double *slopes)
{
    const lc_risk_t *risk = certifier->risk;
    const lc_context_t *context = certifier->context;
    const int64_t weight_count = lc_count_weights(risk);
    const double *correlations = certifier->correlations;
    lc_evaluate_primal(certifier, w, slopes);
    if (!lc_make_dual_feasible(certifier, slopes))
        return false;
    lc_correlate_slopes(certifier, slopes);
    const double product = -lc_dot(context, weight_count, w, correlations);
    const double square = lc_dot(context, weight_count, correlations, correlations);
    if (!(product > MIN_COSINE * sqrt(square) * sqrt(lc_dot(context, weight_count, w, w))))
        return false;
    lc_set_scaled(context, lc_count_scores(risk), slopes, risk->l2_weight * product / square,
                  slopes);
    return true;
}
