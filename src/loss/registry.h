/* The losses of the instruction set that is being compiled. */
#pragma once

#include "loss/loss.h"
#include "simd/functions.h"

extern const lc_loss_t PER_ISA(lc_logistic_loss), PER_ISA(lc_probit_loss), PER_ISA(lc_softmax_loss),
    PER_ISA(lc_hinge_loss), PER_ISA(lc_squared_hinge_loss), PER_ISA(lc_crammer_singer_loss),
    PER_ISA(lc_squared_error_loss), PER_ISA(lc_epsilon_insensitive_loss),
    PER_ISA(lc_squared_epsilon_insensitive_loss);
