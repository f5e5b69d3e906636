#include "reference.h"

typedef long double real;

typedef struct problem {
    table_t table;
    int classes, functions;
    double c;
    int64_t width, size; /* of one function with its intercept, and of all */
} problem_t;

static problem_t pose(table_t table, int classes, double c)
{
    const int functions = classes == 2 ? 1 : classes;
    return (problem_t){table, classes,           functions,
                       c,     table.columns + 1, functions * (table.columns + 1)};
}

static real feature(const problem_t *problem, int64_t row, int64_t j)
{
    return j < problem->table.columns ? problem->table.x[row * problem->table.columns + j] : 1;
}

static real row_weight(const problem_t *problem, int64_t row)
{
    return (isinf(problem->c) ? 1 : problem->c) *
           (problem->table.weights ? problem->table.weights[row] : 1);
}

/* Returns the row's loss. With two classes the first has the score 0. */
static real probabilities(const problem_t *problem, const real *w, int64_t row, real *p)
{
    const int skipped = problem->classes - problem->functions;
    real top = -INFINITY, sum = 0;
    for (int k = 0; k < problem->classes; k++) {
        p[k] = 0;
        for (int64_t j = 0; k >= skipped && j < problem->width; j++)
            p[k] += w[(k - skipped) * problem->width + j] * feature(problem, row, j);
        top = fmaxl(top, p[k]);
    }
    const real right = p[problem->table.y[row]] - top;
    for (int k = 0; k < problem->classes; k++)
        sum += p[k] = expl(p[k] - top);
    for (int k = 0; k < problem->classes; k++)
        p[k] /= sum;
    return logl(sum) - right;
}

static bool is_penalised(const problem_t *problem, int64_t i)
{
    return !isinf(problem->c) && i % problem->width < problem->table.columns;
}

static real objective(const problem_t *problem, const real *w)
{
    real sum = 0, p[64] = {0};
    for (int64_t i = 0; i < problem->size; i++)
        sum += is_penalised(problem, i) ? w[i] * w[i] / 2 : 0;
    for (int64_t row = 0; row < problem->table.rows; row++)
        sum += row_weight(problem, row) * probabilities(problem, w, row, p);
    return sum;
}

double logistic_objective(table_t table, int classes, double c, const lc_model_t *model)
{
    const problem_t problem = pose(table, classes, c);
    const array_t weights = array_of(model, "weights"), intercepts = array_of(model, "intercepts");
    real *w = zeros(problem.size, sizeof *w);
    for (int64_t k = 0; k < problem.functions; k++)
        for (int64_t j = 0; j < problem.width; j++)
            w[k * problem.width + j] =
                j < table.columns ? weights.at[k * table.columns + j] : intercepts.at[k];
    return (double)objective(&problem, w);
}

/* The Hessian, with the gradient as a last column. */
static void differentiate(const problem_t *problem, const real *w, real *system)
{
    const int64_t size = problem->size, width = problem->width,
                  skipped = problem->classes - problem->functions;
    memset(system, 0, (size_t)(size * (size + 1)) * sizeof *system);
    for (int64_t row = 0; row < problem->table.rows; row++) {
        real p[64] = {0};
        probabilities(problem, w, row, p);
        for (int64_t a = 0; a < size; a++) {
            const int64_t k = a / width + skipped;
            const real x = row_weight(problem, row) * feature(problem, row, a % width);
            system[a * (size + 1) + size] += x * (p[k] - (problem->table.y[row] == k));
            for (int64_t l = skipped; x != 0 && l < problem->classes; l++)
                for (int64_t j = 0; j < width; j++)
                    system[a * (size + 1) + (l - skipped) * width + j] +=
                        x * p[k] * ((k == l) - p[l]) * feature(problem, row, j);
        }
    }
    for (int64_t a = 0; a < size; a++) {
        system[a * (size + 1) + a] =
            system[a * (size + 1) + a] * (1 + 1e-17L) + is_penalised(problem, a);
        system[a * (size + 1) + size] += is_penalised(problem, a) * w[a];
    }
}

/* Softmax has a free offset, which is fixed by leaving out the last class's unpenalised weights. */
static bool is_fixed(const problem_t *problem, int64_t i, bool intercept)
{
    return (!intercept && i % problem->width == problem->table.columns) ||
           (problem->functions > 1 && i >= problem->size - problem->width &&
            !is_penalised(problem, i));
}

static void eliminate(const problem_t *problem, bool intercept, real *system, real *step)
{
    const int64_t size = problem->size, line = size + 1;
    for (int64_t a = 0; a < size; a++)
        for (int64_t b = 0; b < size && !is_fixed(problem, a, intercept); b++) {
            const real factor = b == a ? 0 : system[b * line + a] / system[a * line + a];
            for (int64_t j = a; j < line; j++)
                system[b * line + j] -= factor * system[a * line + j];
        }
    for (int64_t a = 0; a < size; a++)
        step[a] =
            is_fixed(problem, a, intercept) ? 0 : system[a * line + size] / system[a * line + a];
}

double logistic_optimum(table_t table, int classes, double c, bool intercept)
{
    const problem_t problem = pose(table, classes, c);
    const int64_t size = problem.size;
    real *w = zeros(size, sizeof *w), *trial = zeros(size, sizeof *w),
         *step = zeros(size, sizeof *w);
    real *system = zeros(size * (size + 1), sizeof *system);
    real value = objective(&problem, w), before = INFINITY;
    while (value < before * (1 - 1e-16L)) {
        differentiate(&problem, w, system);
        eliminate(&problem, intercept, system, step);
        before = value;
        for (int halvings = 0; halvings < 40 && !(value < before); halvings++) {
            for (int64_t i = 0; i < size; i++)
                trial[i] = w[i] - ldexpl(step[i], -halvings);
            value = fminl(before, objective(&problem, trial));
        }
        memcpy(w, trial, (size_t)size * sizeof *w);
    }
    return (double)value;
}
