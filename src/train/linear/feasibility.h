/* Repairs slopes so that they are a feasible point of a risk's dual. */
#pragma once

#include "train/linear/risk.h"

/* In doubles. */
int64_t lc_get_feasibility_workspace_size(const lc_risk_t *risk);

/* Moves the slopes into the range that the loss can have, and with an intercept makes each output's
 * add up to zero. The change is proportional to the violation. False if it fails. */
bool lc_repair_slopes(const lc_risk_t *risk, const lc_context_t *context, double *slopes,
                      double *workspace);
