/* Newton's method on the slope along the step, kept inside a bracket. */
#include "train/linear/solvers/exact_line_search.h"

#include "runtime/communicator.h"

static constexpr int TILE_ROWS = 256;
static constexpr int MAX_TRIALS = 40;

/* A length is good enough once it is known to within this share. */
static constexpr double ACCURACY = 1e-3;

struct lc_line_search_bracket {
    double low, high, length;
    double slope, curvature; /* at `length` */
};

typedef struct lc_line_search_bracket bracket_t;

void lc_exact_line_search_init(lc_exact_line_search_t *search, const lc_risk_t *risk,
                               const lc_gradient_pass_t *pass, lc_context_t *context,
                               lc_arena_t *arena)
{
    const int64_t scores = risk->view->rows * risk->output_count,
                  tile = (int64_t)TILE_ROWS * risk->output_count;
    *search = (lc_exact_line_search_t){0};
    const double bytes = (double)(2 * scores + 2 * tile) * sizeof(double);
    if (lc_allreduce_or(context, bytes > context->available_bytes))
        return;
    context->available_bytes -= bytes;
    *search = (lc_exact_line_search_t){risk,
                                       pass,
                                       LC_NEW(arena, double, scores),
                                       LC_NEW(arena, double, scores),
                                       LC_NEW(arena, double, tile),
                                       LC_NEW(arena, double, tile),
                                       LC_NEW(arena, bracket_t, risk->output_count)};
}

static bracket_t *get_bracket(const lc_exact_line_search_t *search, int64_t output)
{
    return &search->brackets[search->risk->loss->is_multiclass_coupled ? 0 : output];
}

static void add_penalty(const lc_exact_line_search_t *search, const double *w, const double *step)
{
    const lc_risk_t *risk = search->risk;
    for (int64_t j = 0; j < risk->view->columns; j++)
        for (int64_t k = 0; k < risk->output_count; k++, w++, step++) {
            bracket_t *bracket = get_bracket(search, k);
            const double moved = *w + bracket->length * *step;
            bracket->slope += risk->l2_weight * moved * *step +
                              risk->l1_weight * (moved * *step > 0 ? 1 : -1) * fabs(*step);
            bracket->curvature += risk->l2_weight * *step * *step;
        }
}

/* Adds the loss of a tile of rows. This overwrites their curvature, as the next evaluation will. */
static void add_rows(const lc_exact_line_search_t *search, int64_t first, int64_t count)
{
    lc_risk_t risk = *search->risk;
    const int64_t output_count = risk.output_count;
    const double *scores = search->scores + first * output_count,
                 *changes = search->changes + first * output_count;
    for (int64_t k = 0; k < output_count; k++)
        for (int64_t i = 0; i < count; i++) {
            search->curvature[k * count + i] = changes[i * output_count + k];
            search->tile[k * count + i] =
                scores[i * output_count + k] +
                get_bracket(search, k)->length * changes[i * output_count + k];
        }
    lc_evaluate_loss_gradient(&risk, first, count, search->tile);
    lc_multiply_loss_hessian(&risk, first, count, search->curvature);
    for (int64_t k = 0; k < output_count; k++) {
        double slope = 0, curvature = 0;
#pragma omp simd reduction(+ : slope, curvature)
        for (int64_t i = 0; i < count; i++) {
            slope += search->tile[k * count + i] * changes[i * output_count + k];
            curvature += search->curvature[k * count + i] * changes[i * output_count + k];
        }
        get_bracket(search, k)->slope += slope;
        get_bracket(search, k)->curvature += curvature;
    }
}

/* Moves to the next length to try, and returns whether that is worth another trial. */
static bool shrink_bracket(bracket_t *bracket)
{
    const double length = bracket->length;
    if (bracket->slope == 0 || bracket->low == bracket->high)
        return false;
    *(bracket->slope < 0 ? &bracket->low : &bracket->high) = length;
    double next = length - bracket->slope / bracket->curvature;
    if (!(next >= bracket->low && next <= bracket->high && next > 0 && next < INFINITY))
        next = isinf(bracket->high) ? 2 * length : (bracket->low + bracket->high) / 2;
    bracket->length = next;
    return fabs(next - length) > ACCURACY * length;
}

void lc_exact_line_search_scale_step(const lc_exact_line_search_t *search, const double *w,
                                     double *step)
{
    const lc_risk_t *risk = search->risk;
    const int64_t rows = risk->view->rows, output_count = risk->output_count,
                  count = risk->loss->is_multiclass_coupled ? 1 : output_count;
    lc_compute_scores(search->pass, w, search->scores);
    lc_compute_scores(search->pass, step, search->changes);
    for (int64_t k = 0; k < count; k++)
        search->brackets[k] = (bracket_t){.high = risk->l1_weight > 0 ? 1 : INFINITY, .length = 1};
    bool is_open = true;
    for (int trial = 0; is_open && trial < MAX_TRIALS && !lc_is_cancelled(search->pass->context);
         trial++) {
        for (int64_t k = 0; k < count; k++)
            search->brackets[k].slope = search->brackets[k].curvature = 0;
        for (int64_t first = 0; first < rows; first += TILE_ROWS)
            add_rows(search, first, lc_min(TILE_ROWS, rows - first));
        for (int64_t k = 0; k < count; k++) {
            bracket_t *bracket = &search->brackets[k];
            bracket->slope = lc_allreduce_sum(search->pass->context, bracket->slope);
            bracket->curvature = lc_allreduce_sum(search->pass->context, bracket->curvature);
        }
        add_penalty(search, w, step);
        is_open = false;
        for (int64_t k = 0; k < count; k++)
            is_open |= shrink_bracket(&search->brackets[k]);
    }
    for (int64_t j = 0; j <= risk->view->columns; j++)
        for (int64_t k = 0; k < output_count; k++)
            step[j * output_count + k] *= get_bracket(search, k)->length;
}
