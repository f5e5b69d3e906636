/* The Newton step, by preconditioned conjugate gradients on Hessian-vector products. */
#include "optim/conjugate.h"
#include "optim/descent.h"

/* After this many products the step is taken, so that the preconditioner can be rebuilt. */
static constexpr int MAX_PRODUCTS = 200;

void lc_compute_newton_direction(lc_descent_t *descent, double forcing,
                                 double *workspace[LC_NEWTON_VECTORS])
{
    const lc_objective_t *objective = descent->objective;
    lc_solver_result_t result = {};
    if (!objective->is_exact || !objective->is_exact(objective->self)) {
        const lc_linear_system_t system = {
            .row_count = descent->size,
            .column_count = 1,
            .right_hand_side = descent->gradient,
            .self = objective->self,
            .multiply = objective->multiply_hessian,
            .precondition = objective->precondition,
            .tolerance = forcing * forcing,
            .max_iterations = MAX_PRODUCTS,
            .workspace = {descent->other_x, descent->other_gradient, workspace[0], workspace[1]}};
        LC_ZERO(descent->direction, descent->size);
        /* With one column and a workspace it allocates nothing, and so cannot fail. */
        (void)lc_conjugate_gradients(&system, descent->direction, descent->context, &result,
                                     nullptr);
    }
    if (result.iterations == 0 ||
        !(lc_descent_dot(descent, descent->gradient, descent->direction) > 0))
        objective->precondition(objective->self, descent->gradient, descent->direction);
    lc_set_scaled(descent->context, descent->size, descent->direction, -1, descent->direction);
}
