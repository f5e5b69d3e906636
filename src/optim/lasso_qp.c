/* Reflections from the left keep the active columns of B, in the order of `active`, upper
 * triangular: R. The spare column holds u = B d, so that it is reflected with the rest. */
#include "optim/lasso_qp.h"

#include "simd/simd.h"

/* Rounding error could make the method cycle. */
static constexpr int PIVOTS_PER_VARIABLE = 8;

typedef struct search {
    const lc_lasso_qp_t *qp;
    const lc_simd_t *simd;
    int64_t width; /* of a row of the root */
    int32_t *active;
    int64_t active_count;
    double *signs;    /* of each variable; 0 if it is not active, and NaN if it may not become so */
    double *gradient; /* of each variable, at the minimum over the active ones */
    double *image;    /* R times the step to that minimum */
    double *step;
    double *reflection_sums;
} search_t;

static double *get_row(const search_t *search, int64_t row)
{
    return search->qp->root + row * search->width;
}

static void add_to_vector(const search_t *search, double *vector, double factor, const double *x)
{
    if (factor != 0)
        search->simd->add_row(x, nullptr, search->width, factor, vector, 1);
}

/* Zeroes a column in the rows after `first` and before `end`, by a Householder reflection. */
static void eliminate_column(const search_t *search, int64_t column, int64_t first, int64_t end)
{
    double *sums = search->reflection_sums, *top = get_row(search, first);
    LC_ZERO(sums, search->width);
    for (int64_t i = first + 1; i < end; i++)
        add_to_vector(search, sums, get_row(search, i)[column], get_row(search, i));
    if (!(sums[column] > 0))
        return;
    const double pivot = -copysign(sqrt(top[column] * top[column] + sums[column]), top[column]);
    const double head = top[column] - pivot, scale = 1 / (pivot * head);
    add_to_vector(search, sums, head, top);
    add_to_vector(search, top, scale * head, sums);
    top[column] = pivot;
    for (int64_t i = first + 1; i < end; i++) {
        double *row = get_row(search, i);
        add_to_vector(search, row, scale * row[column], sums);
        row[column] = 0;
    }
}

static void activate_variable(search_t *search, int64_t index, double sign)
{
    search->signs[index] = sign;
    search->active[search->active_count++] = (int32_t)index;
}

static void deactivate_variable(search_t *search, int64_t position)
{
    lc_lasso_variable_t *variable = &search->qp->variables[search->active[position]];
    variable->step = -variable->start;
    search->signs[search->active[position]] = 0;
    search->active_count--;
    for (int64_t i = position; i < search->active_count; i++) {
        search->active[i] = search->active[i + 1];
        eliminate_column(search, search->active[i], i, i + 2);
    }
}

/* Solves R'R step = -(gradient + l1_weight x sign + R'u) on the active variables. */
static void compute_step(const search_t *search)
{
    const lc_lasso_qp_t *qp = search->qp;
    for (int64_t j = 0; j < qp->variable_count; j++)
        search->gradient[j] = qp->variables[j].gradient;
    for (int64_t i = 0; i < search->active_count; i++) {
        const int64_t j = search->active[i];
        const double *row = get_row(search, i);
        const double multiple =
            (search->gradient[j] + qp->variables[j].l1_weight * search->signs[j]) / row[j];
        add_to_vector(search, search->gradient, -multiple, row);
        search->image[i] = -(multiple + row[qp->variable_count]);
    }
    for (int64_t i = search->active_count - 1; i >= 0; i--) {
        const double *row = get_row(search, i);
        double sum = 0;
        search->simd->row_product(search->step + i + 1, search->active + i + 1,
                                  search->active_count - i - 1, row, 1, &sum);
        search->step[i] = (search->image[i] - sum) / row[search->active[i]];
    }
}

/* Moves along the step until a variable reaches zero. Returns its position in `active`, or -1. */
static int64_t take_step(const search_t *search, double *length)
{
    int64_t blocking = -1;
    *length = 1;
    for (int64_t i = 0; i < search->active_count; i++) {
        const lc_lasso_variable_t *variable = &search->qp->variables[search->active[i]];
        const double sign = search->signs[search->active[i]];
        if ((variable->l1_weight > 0 || variable->is_nonnegative) &&
            sign * (lc_get_lasso_value(variable) + *length * search->step[i]) < 0) {
            *length = fmax(0, -lc_get_lasso_value(variable) / search->step[i]);
            blocking = i;
        }
    }
    for (int64_t i = 0; i < search->active_count; i++) {
        search->qp->variables[search->active[i]].step += *length * search->step[i];
        get_row(search, i)[search->qp->variable_count] += *length * search->image[i];
    }
    return blocking;
}

/* At the minimum over the active variables: the one that most violates optimality, or -1. */
static int64_t find_entering_variable(const search_t *search)
{
    const lc_lasso_qp_t *qp = search->qp;
    for (int64_t i = search->active_count; i < qp->variable_count; i++)
        add_to_vector(search, search->gradient, get_row(search, i)[qp->variable_count],
                      get_row(search, i));
    int64_t entering = -1;
    double max_score = 0;
    for (int64_t j = 0; j < qp->variable_count; j++) {
        const double violation = lc_get_kkt_violation(&qp->variables[j], search->gradient[j]);
        const double score = violation / sqrt(qp->variables[j].curvature);
        if (search->signs[j] == 0 && score > max_score) {
            max_score = score;
            entering = j;
        }
    }
    return entering;
}

static void start_search(search_t *search, const lc_context_t *context)
{
    const lc_lasso_qp_t *qp = search->qp;
    for (int64_t j = 0; !qp->is_triangular && j < qp->variable_count && !lc_is_interrupted(context);
         j++)
        eliminate_column(search, j, j, qp->row_count);
    for (int64_t j = 0; j < qp->variable_count; j++) {
        const lc_lasso_variable_t *variable = &qp->variables[j];
        search->step[j] = variable->step;
        if (lc_is_lasso_variable_active(variable))
            activate_variable(search, j, copysign(1, lc_get_lasso_value(variable)));
    }
    for (int64_t i = 0; i < qp->variable_count; i++)
        search->simd->row_product(search->step, nullptr, qp->variable_count, get_row(search, i), 1,
                                  get_row(search, i) + qp->variable_count);
}

static void run_pivots(search_t *search, const lc_context_t *context)
{
    const int64_t variable_count = search->qp->variable_count;
    for (int64_t pivot = 0;
         pivot < PIVOTS_PER_VARIABLE * variable_count && !lc_is_interrupted(context); pivot++) {
        compute_step(search);
        if (!search->simd->all_finite(search->step, LC_F64, search->active_count))
            return;
        double length = 0;
        const int64_t blocking = take_step(search, &length);
        if (blocking >= 0) {
            const int64_t index = search->active[blocking];
            deactivate_variable(search, blocking);
            /* It has just entered, and only rounding error makes it leave at once. */
            if (length == 0)
                search->signs[index] = NAN;
            continue;
        }
        const int64_t entering = find_entering_variable(search);
        if (entering < 0)
            return;
        eliminate_column(search, entering, search->active_count, variable_count);
        activate_variable(search, entering, -copysign(1, search->gradient[entering]));
    }
}

void lc_solve_lasso_qp(const lc_lasso_qp_t *qp, const lc_context_t *context, lc_arena_t *arena)
{
    const int64_t width = qp->variable_count + 1;
    search_t search = {.qp = qp,
                       .simd = lc_simd(),
                       .width = width,
                       .active = LC_NEW(arena, int32_t, width),
                       .signs = LC_NEW(arena, double, width),
                       .gradient = LC_NEW(arena, double, width),
                       .image = LC_NEW(arena, double, width),
                       .step = LC_NEW(arena, double, width),
                       .reflection_sums = LC_NEW(arena, double, width)};
    if (arena->failed)
        return;
    start_search(&search, context);
    run_pivots(&search, context);
}
