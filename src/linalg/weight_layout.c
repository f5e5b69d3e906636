#include "linalg/weight_layout.h"

void lc_layout_compute_dots(const lc_weight_layout_t *layout, const double *a, const double *b,
                            double *sums)
{
    const int64_t functions = layout->functions;
    if (layout->column_stride == 1) {
        for (int64_t k = 0; k < functions; k++)
            layout->simd->row_product(a + k * layout->function_stride, nullptr, layout->columns,
                                      b + k * layout->function_stride, 1, &sums[k]);
        return;
    }
    LC_ZERO(sums, functions);
    for (int64_t j = 0; j < layout->columns; j++, a += functions, b += functions)
        for (int64_t k = 0; k < functions; k++)
            sums[k] += a[k] * b[k];
}

void lc_layout_combine(const lc_weight_layout_t *layout, double *out, const double *factors,
                       const double *a, const double *others, const double *b)
{
    for (int64_t k = 0; layout->column_stride == 1 && k < layout->functions; k++) {
        const double factor = factors[k], other = others ? others[k] : 0;
        for (int64_t at = k * layout->function_stride, end = at + layout->columns; at < end; at++)
            out[at] = factor * a[at] + (others ? other * b[at] : 0);
    }
    for (int64_t first = 0;
         layout->column_stride > 1 && first < layout->columns * layout->functions;
         first += layout->functions)
        for (int64_t k = 0; k < layout->functions; k++)
            out[first + k] = factors[k] * a[first + k] + (others ? others[k] * b[first + k] : 0);
}

void lc_layout_normalise(const lc_weight_layout_t *layout, const double *weights, double *factors,
                         double *out)
{
    lc_layout_compute_dots(layout, weights, weights, factors);
    for (int64_t k = 0; k < layout->functions; k++)
        factors[k] = factors[k] >= DBL_MIN ? 1 / sqrt(factors[k]) : 0;
    lc_layout_combine(layout, out, factors, weights, nullptr, nullptr);
}
