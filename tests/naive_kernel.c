#include "naive_kernel.h"

const naive_kernel_t kernels[KERNEL_COUNT] = {{GAUSSIAN, 0.15, 0, 0},
                                              {LINEAR, 0, 0, 0},
                                              {POLYNOMIAL, 0.1, 0.7, 3},
                                              {LAPLACIAN, 0.1, 0, 0},
                                              {SIGMOID, 0.02, -0.3, 0}};

const char *kernel_options(naive_kernel_t kernel)
{
    const char *const names[] = {"rbf", "linear", "poly", "laplacian", "sigmoid"};
    return text("kernel=%s %s coef0=%g degree=%g", names[kernel.shape],
                kernel.gamma > 0 ? text("gamma=%.17g", kernel.gamma) : "", kernel.coef0,
                kernel.degree > 0 ? kernel.degree : 3);
}

double kernel_value(naive_kernel_t kernel, const double *x, const double *z, int64_t columns)
{
    double dot = 0, l1 = 0, l2 = 0;
    for (int64_t j = 0; j < columns; j++) {
        dot += x[j] * z[j];
        l1 += fabs(x[j] - z[j]);
        l2 += (x[j] - z[j]) * (x[j] - z[j]);
    }
    if (kernel.shape == GAUSSIAN || kernel.shape == LAPLACIAN)
        return exp(-kernel.gamma * (kernel.shape == GAUSSIAN ? l2 : l1));
    if (kernel.shape == POLYNOMIAL)
        return pow(kernel.gamma * dot + kernel.coef0, kernel.degree);
    return kernel.shape == SIGMOID ? tanh(kernel.gamma * dot + kernel.coef0) : dot;
}

table_t gram_of(naive_kernel_t kernel, table_t a, table_t b)
{
    table_t gram = a;
    gram.columns = b.rows;
    gram.x = zeros(a.rows * b.rows, sizeof(double));
    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < b.rows; j++)
            gram.x[i * b.rows + j] =
                kernel_value(kernel, a.x + i * a.columns, b.x + j * a.columns, a.columns);
    return gram;
}

double *coefficients_of(const lc_model_t *model, int64_t function, int64_t rows)
{
    const array_t support = array_of(model, "support"), values = array_of(model, "dual_coef");
    double *all = zeros(rows, sizeof *all);
    for (int64_t i = 0; i < support.columns; i++)
        all[(int64_t)support.at[i]] = values.at[function * support.columns + i];
    return all;
}

double expansion_at(naive_kernel_t kernel, table_t table, const double *coefficients,
                    const double *x)
{
    double sum = 0;
    for (int64_t i = 0; i < table.rows; i++)
        if (coefficients[i] != 0)
            sum += coefficients[i] *
                   kernel_value(kernel, table.x + i * table.columns, x, table.columns);
    return sum;
}
