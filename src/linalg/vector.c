#include "linalg/vector.h"

#include "simd/simd.h"

/* An element streamed from memory takes as long as this much dense arithmetic. */
#define FLOPS_PER_ELEMENT 16.0

typedef struct operation {
    int64_t count;
    int parts;
    double a, b;
    const double *x, *y;
    double *out;
} operation_t;

static void dot_part(void *closure, int64_t part, int worker)
{
    (void)worker;
    const operation_t *op = closure;
    const int64_t first = lc_get_partition_offset(op->count, op->parts, part);
    const int64_t count = lc_get_partition_offset(op->count, op->parts, part + 1) - first;
    lc_simd()->row_product(op->x + first, nullptr, count, op->y + first, 1, &op->out[part]);
}

static void combine_part(void *closure, int64_t part, int worker)
{
    (void)worker;
    const operation_t op = *(const operation_t *)closure;
    const int64_t end = lc_get_partition_offset(op.count, op.parts, part + 1);
    for (int64_t i = lc_get_partition_offset(op.count, op.parts, part); i < end; i++)
        op.out[i] = op.a * op.x[i] + op.b * op.y[i];
}

static void run_parts(const lc_context_t *context, operation_t *op, lc_task_fn task)
{
    op->parts = lc_get_thread_count(context, FLOPS_PER_ELEMENT * (double)op->count);
    if (op->parts == 1)
        task(op, 0, 0);
    else
        lc_parallel_for(context, op->parts, op->parts, task, op);
}

double lc_dot(const lc_context_t *context, int64_t count, const double *x, const double *y)
{
    double sums[LC_MAX_THREADS] = {0};
    operation_t op = {.count = count, .x = x, .y = y, .out = sums};
    run_parts(context, &op, dot_part);
    return lc_sum(op.parts, sums);
}

void lc_combine(const lc_context_t *context, int64_t count, double *out, double a, const double *x,
                double b, const double *y)
{
    operation_t op = {.count = count, .a = a, .b = b, .x = x, .y = y};
    op.out = out;
    run_parts(context, &op, combine_part);
}

double lc_sum(int64_t count, const double *x)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += x[i];
    return sum;
}

double lc_asum(int64_t count, const double *x)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += fabs(x[i]);
    return sum;
}

double lc_vector_max(int64_t count, const double *x)
{
    double largest = -INFINITY;
    for (int64_t i = 0; i < count; i++)
        largest = x[i] > largest ? x[i] : largest;
    return largest;
}

/* A lone column goes through the vector lanes, rather than one chain of additions. */
void lc_column_dots(int64_t rows, int64_t columns, const double *a, const double *b, double *dots)
{
    if (columns == 1) {
        lc_simd()->row_product(a, nullptr, rows, b, 1, dots);
        return;
    }
    LC_ZERO(dots, columns);
    for (int64_t i = 0; i < rows * columns; i += columns)
#pragma omp simd
        for (int64_t k = 0; k < columns; k++)
            dots[k] += a[i + k] * b[i + k];
}

void lc_combine_columns(int64_t rows, int64_t columns, double *out, const double *x,
                        const double *factors, const double *y)
{
    if (columns == 1) {
        combine_part(&(operation_t){rows, 1, 1, *factors, x, y, out}, 0, 0);
        return;
    }
    for (int64_t i = 0; i < rows * columns; i += columns)
#pragma omp simd
        for (int64_t k = 0; k < columns; k++)
            out[i + k] = x[i + k] + factors[k] * y[i + k];
}
