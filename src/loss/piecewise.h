/* What the hinges and the epsilon-insensitive losses share. Each is the distance from the score to
 * an interval, or its square. */
#pragma once

#include "loss/elementwise.h"

/* The second derivative that a smoothed loss has for most of a fit. */
static constexpr double SMOOTHED_CURVATURE = 10;

static inline double get_mean_label(double positive_weight, double negative_weight)
{
    return (positive_weight - negative_weight) / (positive_weight + negative_weight);
}

/* lc_loss_t.take_dual_step for a loss that is zero where direction x (target - score) <= epsilon.
 * The coefficient is direction x alpha, with alpha >= 0. */
INLINE lc_dual_step_t take_one_sided_step(const lc_dual_row_t *row, double direction,
                                          double epsilon, bool is_squared)
{
    const double score = *row->scores, alpha = direction * *row->coefficients;
    const double excess = direction * (row->target - score) - epsilon;
    const double diagonal_shift = is_squared ? 0.5 / row->cost : 0;
    const double max_alpha = is_squared ? INFINITY : row->cost;
    double new_alpha =
        alpha + (excess - diagonal_shift * alpha) / (row->squared_norm + diagonal_shift);
    new_alpha = new_alpha < max_alpha ? new_alpha : max_alpha;
    new_alpha = new_alpha > 0 ? new_alpha : 0;
    *row->new_coefficients = direction * new_alpha;
    const double distance = excess > 0 ? excess : 0;
    const double loss = row->cost * distance * (is_squared ? distance : 1);
    return (lc_dual_step_t){.loss = loss,
                            .gap = loss + alpha * (diagonal_shift * alpha / 2 - excess),
                            .product = *row->coefficients * score,
                            .shrinking_margin =
                                (double)((alpha == max_alpha) - (alpha == 0)) * excess,
                            .size = fabs(new_alpha - alpha) * row->squared_norm};
}

/* The same for a loss that is zero within epsilon of the target. The step is on the side where the
 * optimal coefficient lies, even if the present one lies on the other. */
INLINE lc_dual_step_t take_two_sided_step(const lc_dual_row_t *row, bool is_squared)
{
    const double coefficient = *row->coefficients, residual = row->target - *row->scores;
    const double direction = copysign(1, row->squared_norm * coefficient + residual);
    lc_dual_step_t step = take_one_sided_step(row, direction, row->epsilon, is_squared);
    const double excess = fabs(residual) - row->epsilon, distance = excess > 0 ? excess : 0;
    step.loss = row->cost * distance * (is_squared ? distance : 1);
    step.gap = step.loss + row->epsilon * fabs(coefficient) +
               coefficient * ((is_squared ? coefficient / (4 * row->cost) : 0) - residual);
    return step;
}
