/* The losses of linear models. Each is one file of this directory and one row of registry.c.
 *
 * These files are compiled once per instruction set, like simd/loops.c. */
#pragma once

#include "simd/simd.h"

typedef enum lc_loss_id {
    LC_LOSS_LOGISTIC,
    LC_LOSS_PROBIT,
    LC_LOSS_SOFTMAX,
    LC_LOSS_HINGE,
    LC_LOSS_SQUARED_HINGE,
    LC_LOSS_CRAMMER_SINGER,
    LC_LOSS_SQUARED_ERROR,
    LC_LOSS_EPSILON_INSENSITIVE,
    LC_LOSS_SQUARED_EPSILON_INSENSITIVE,
    LC_LOSS_COUNT
} lc_loss_id_t;

typedef enum lc_target_type {
    /* A class index. With one output, 1 is the positive class; with several, output k is class k.
     */
    LC_TARGET_CLASS,
    LC_TARGET_REAL /* with one output */
} lc_target_type_t;

/* Consecutive rows. Each matrix holds one output after another. */
typedef struct lc_loss_tile {
    int64_t row_count;
    int32_t output_count;
    const double *targets, *weights;
    double *scores; /* output_count x row_count */

    /* weight x the second derivative. For a coupled loss it is q, where the row's Hessian is
     * sum(q) diag(q) - q q'. */
    double *curvature;
    int64_t stride; /* between the outputs of `curvature`, `multipliers` and a tile of `slopes` */

    double epsilon;            /* of an epsilon-insensitive loss */
    const double *multipliers; /* of a smoothed loss */
    double smoothing;
} lc_loss_tile_t;

/* One row of the dual problem, in which w = sum of coefficient x row. The arrays are padded by a
 * cache line. */
typedef struct lc_dual_row {
    const double *scores, *coefficients;
    int64_t output_count;
    double target;       /* for one output of a classifier, 1 or -1 */
    double cost;         /* the row's weight over the L2 weight */
    double squared_norm; /* of the row */
    double epsilon;
    double *new_coefficients; /* receives the optimum, unless the step's size is 0 */
} lc_dual_row_t;

typedef struct lc_dual_step {
    double loss;
    double gap;              /* over all rows, these add up to the duality gap */
    double product;          /* of the coefficients and the scores */
    double shrinking_margin; /* if positive, the change of score that would move it off its bound */
    double size;             /* the change of the row's own score */
} lc_dual_step_t;

typedef struct lc_loss {
    lc_target_type_t target_type;
    double max_slope; /* the largest magnitude of the derivative, which may be infinite */
    double max_second_derivative;
    int degree; /* for real targets: scaling the residual by t scales it by t^degree */
    bool is_multiclass_coupled;  /* it depends on the differences between a row's scores */
    bool is_piecewise_quadratic; /* its second derivative jumps */
    bool is_quadratic;
    bool is_strictly_positive; /* so separable rows have no minimum without a penalty */

    /* Returns the weighted sum of the losses, replaces the scores by weight x the derivative, and
     * writes the curvature. */
    double (*evaluate)(const lc_loss_tile_t *tile);

    /* Only for a loss with no derivative, max over slopes b of b f - conjugate(b). Returns its
     * weighted sum. `evaluate` is then that of the smoothed loss
     *
     *     max over b of  b (f + smoothing x multiplier) - conjugate(b) - smoothing / 2 |b|^2. */
    double (*evaluate_unsmoothed)(const lc_loss_tile_t *tile);

    /* Returns the sum of weight x conjugate(slope / weight), for slopes that the loss can have. */
    double (*evaluate_conjugate)(const lc_loss_tile_t *tile, const double *slopes);

    /* Minimises the dual over one row's coefficients; or nullptr if that has no closed form. */
    lc_dual_step_t (*take_dual_step)(const lc_dual_row_t *row);

    /* A good constant score, given the total weight inside and outside the class; or nullptr for
     * 0. Real targets are centred. */
    double (*get_initial_intercept)(double positive_weight, double negative_weight);

    /* Replaces each margin y f(x) by its loss. Only for the logistic, probit and squared hinge. */
    void (*evaluate_margins)(double *margins, int64_t count);
} lc_loss_t;

/* In the instruction set of lc_simd. */
const lc_loss_t *lc_get_loss(lc_loss_id_t id);

static inline bool lc_loss_is_smoothed(const lc_loss_t *loss)
{
    return loss->evaluate_unsmoothed != nullptr;
}

/* The registry of each instruction set. Only the baseline exists outside x86-64. */
extern const lc_loss_t *const lc_losses_baseline[], *const lc_losses_avx2[],
                                                        *const lc_losses_avx512[];
