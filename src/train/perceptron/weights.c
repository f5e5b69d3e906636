#include "train/perceptron/weights.h"

lc_status_t lc_weights_init(lc_weights_t *weights, int64_t count, bool averaged,
                            lc_context_t *context, lc_arena_t *arena, lc_error_t **error)
{
    LC_TRY(lc_reserve_memory(context,
                             (double)count * (!weights->latest + averaged) * sizeof(double),
                             "the perceptron's weights", error));
    weights->latest = weights->latest ? weights->latest : LC_NEW(arena, double, count);
    weights->lag = averaged ? LC_NEW(arena, double, count) : nullptr;
    return lc_arena_check(arena, error);
}

void lc_weights_add_row(const lc_weights_t *weights, const lc_weight_layout_t *bank,
                        int64_t function, const lc_row_t *row, bool constant, double amount,
                        double step)
{
    lc_layout_add_row(bank, weights->latest, function, row, amount);
    if (weights->lag)
        lc_layout_add_row(bank, weights->lag, function, row, step * amount);
    if (constant)
        lc_weights_add(weights, lc_get_weight_index(bank, bank->columns, function), amount, step);
}

void lc_weights_conclude(const lc_weights_t *weights, int64_t count, double steps)
{
    for (int64_t i = 0; weights->lag && i < count; i++)
        weights->latest[i] = lc_weights_result(weights, i, steps);
}

lc_status_t lc_weights_complete(lc_model_t *model, lc_error_t **error)
{
    LC_TRY(lc_linear_complete(model, error));
    for (int64_t k = 0; k < lc_decision_functions(&model->decision); k++)
        if (model->linear.margins[k] == 0)
            return LC_FAIL(error, LC_ERROR_RANGE,
                           "the values are too large: the limit is about 1e140");
    return LC_OK;
}
