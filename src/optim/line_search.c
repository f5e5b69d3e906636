#include "optim/descent.h"

/* Armijo's fraction of the promised decrease, and Wolfe's of the first slope. */
static constexpr double SUFFICIENT_DECREASE = 1e-4;
static constexpr double WOLFE_C2 = 0.9;

/* A step has gone far past the line's minimum if the slope there would take this share off the
 * value on the way back. Under a penalty, such a point can be so flat in the loss that no curvature
 * is left to steer by. */
static constexpr double OVERSHOOT = 0.5;

/* Each trial is between a tenth and a half of the one before. */
static constexpr double MAX_STEP_RATIO = 0.5;
static constexpr double MIN_STEP_RATIO = 0.1;
static constexpr int MAX_TRIALS = 40;

double lc_get_directional_derivative(const lc_descent_t *descent)
{
    const lc_objective_t *objective = descent->objective;
    double growth = 0;
    for (int64_t i = 0;
         objective->l1_weight > 0 && i < descent->size - objective->curvature->output_count; i++)
        growth += fabs(descent->x[i] + descent->direction[i]) - fabs(descent->x[i]);
    return lc_descent_dot(descent, descent->gradient, descent->direction) +
           objective->l1_weight * growth;
}

/* The slope along the direction as it arrives at the trial point. */
static double get_trial_slope(const lc_descent_t *descent)
{
    const lc_objective_t *objective = descent->objective;
    double slope = lc_descent_dot(descent, descent->other_gradient, descent->direction);
    for (int64_t i = 0;
         objective->l1_weight > 0 && i < descent->size - objective->curvature->output_count; i++)
        slope += objective->l1_weight * (descent->other_x[i] * descent->direction[i] > 0 ? 1 : -1) *
                 fabs(descent->direction[i]);
    return slope;
}

/* Where the decrease is lost in rounding error, the slope decides (Hager and Zhang 2005). */
static bool is_acceptable(const lc_descent_t *descent, double slope, double step, double value)
{
    if (value < descent->value && value <= descent->value + SUFFICIENT_DECREASE * step * slope)
        return !descent->objective->is_regularized ||
               step * get_trial_slope(descent) <= OVERSHOOT * value;
    return value <= descent->value * (1 + descent->objective->relative_error) &&
           fabs(get_trial_slope(descent)) <= -WOLFE_C2 * slope;
}

bool lc_line_search(lc_descent_t *descent, double slope)
{
    const lc_objective_t *objective = descent->objective;
    double step = 1;
    for (int trial = 0; trial < MAX_TRIALS; trial++) {
        lc_combine(descent->context, descent->size, descent->other_x, 1, descent->x, step,
                   descent->direction);
        const double value =
            objective->evaluate(objective->self, descent->other_x, descent->other_gradient);
        if (lc_is_cancelled(descent->context))
            return false;
        if (is_acceptable(descent, slope, step, value)) {
            LC_SWAP(double *, descent->x, descent->other_x);
            LC_SWAP(double *, descent->gradient, descent->other_gradient);
            descent->value = value;
            return true;
        }
        if (-slope * step < DBL_EPSILON * descent->value ||
            lc_is_deadline_exceeded(descent->context))
            break;
        /* The minimum of the parabola through both values and the first slope. */
        const double shrink = -slope * step / (2 * (value - descent->value - slope * step));
        step *= fmin(MAX_STEP_RATIO, fmax(shrink, MIN_STEP_RATIO));
    }
    /* The objective's other hooks must again refer to x. */
    objective->evaluate(objective->self, descent->x, descent->gradient);
    return false;
}
