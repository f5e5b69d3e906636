#include "loss/registry.h"

const lc_loss_t *const PER_ISA(lc_losses)[LC_LOSS_COUNT] = {
    [LC_LOSS_LOGISTIC] = &PER_ISA(lc_logistic_loss),
    [LC_LOSS_PROBIT] = &PER_ISA(lc_probit_loss),
    [LC_LOSS_SOFTMAX] = &PER_ISA(lc_softmax_loss),
    [LC_LOSS_HINGE] = &PER_ISA(lc_hinge_loss),
    [LC_LOSS_SQUARED_HINGE] = &PER_ISA(lc_squared_hinge_loss),
    [LC_LOSS_CRAMMER_SINGER] = &PER_ISA(lc_crammer_singer_loss),
    [LC_LOSS_SQUARED_ERROR] = &PER_ISA(lc_squared_error_loss),
    [LC_LOSS_EPSILON_INSENSITIVE] = &PER_ISA(lc_epsilon_insensitive_loss),
    [LC_LOSS_SQUARED_EPSILON_INSENSITIVE] = &PER_ISA(lc_squared_epsilon_insensitive_loss),
};
