/* Each loss against its definition, finite differences and the Fenchel-Young equality. */
#include "loss/loss.h"
#include "support.h"

enum { MAX_OUTPUTS = 5, MAX_ROWS = 17 };

static constexpr double EPSILON = 0.4;

typedef struct loss_case {
    lc_loss_id_t id;
    int output_count;
} loss_case_t;

static const loss_case_t cases[] = {{LC_LOSS_LOGISTIC, 1},
                                    {LC_LOSS_LOGISTIC, 3},
                                    {LC_LOSS_PROBIT, 2},
                                    {LC_LOSS_SOFTMAX, 5},
                                    {LC_LOSS_HINGE, 1},
                                    {LC_LOSS_HINGE, 3},
                                    {LC_LOSS_SQUARED_HINGE, 1},
                                    {LC_LOSS_CRAMMER_SINGER, 5},
                                    {LC_LOSS_SQUARED_ERROR, 1},
                                    {LC_LOSS_EPSILON_INSENSITIVE, 1},
                                    {LC_LOSS_SQUARED_EPSILON_INSENSITIVE, 1}};

static long double compute_probit_loss(long double margin)
{
    const long double tail = erfcl(fabsl(margin) / sqrtl(2)) / 2;
    return margin < 0 ? -logl(tail) : -log1pl(-tail);
}

static long double compute_elementwise_loss(lc_loss_id_t id, long double score, double target)
{
    const long double margin = target * score;
    const long double excess = fmaxl(0, fabsl(score - target) - EPSILON);
    switch (id) {
    case LC_LOSS_LOGISTIC:
        return log1pl(expl(-margin));
    case LC_LOSS_PROBIT:
        return compute_probit_loss(margin);
    case LC_LOSS_HINGE:
        return fmaxl(0, 1 - margin);
    case LC_LOSS_SQUARED_HINGE:
        return powl(fmaxl(0, 1 - margin), 2);
    case LC_LOSS_SQUARED_ERROR:
        return powl(score - target, 2);
    case LC_LOSS_EPSILON_INSENSITIVE:
        return excess;
    default:
        return excess * excess;
    }
}

/* The weighted loss of one row of a tile, from its definition. */
static long double compute_row_loss(lc_loss_id_t id, const lc_loss_tile_t *tile, int64_t row)
{
    const lc_loss_t *loss = lc_get_loss(id);
    const double *scores = tile->scores + row, target = tile->targets[row];
    long double total = 0;
    for (int64_t k = 0; k < tile->output_count; k++) {
        const long double score = scores[k * tile->row_count];
        const double sign = target == (double)(tile->output_count == 1 ? 1 : k) ? 1 : -1;
        if (!loss->is_multiclass_coupled) {
            total += compute_elementwise_loss(id, score,
                                              loss->target_type == LC_TARGET_REAL ? target : sign);
        } else if (sign < 0) {
            const long double excess = score - scores[(int64_t)target * tile->row_count];
            total = id == LC_LOSS_SOFTMAX ? total + expl(excess) : fmaxl(total, 1 + excess);
        }
    }
    return tile->weights[row] * (id == LC_LOSS_SOFTMAX ? log1pl(total) : total);
}

static lc_loss_tile_t make_random_tile(loss_case_t loss_case, int64_t row_count)
{
    const int64_t score_count = row_count * loss_case.output_count;
    const bool is_real = lc_get_loss(loss_case.id)->target_type == LC_TARGET_REAL;
    double *targets = zeros(row_count, sizeof(double)), *weights = zeros(row_count, sizeof(double));
    double *scores = zeros(score_count, sizeof(double));
    for (int64_t i = 0; i < row_count; i++) {
        targets[i] = is_real ? normal() : floor(uniform() * fmax(loss_case.output_count, 2));
        weights[i] = 0.5 + uniform();
    }
    for (int64_t at = 0; at < score_count; at++)
        scores[at] = 2 * normal();
    return (lc_loss_tile_t){.row_count = row_count,
                            .output_count = loss_case.output_count,
                            .targets = targets,
                            .weights = weights,
                            .scores = scores,
                            .curvature = zeros(score_count, sizeof(double)),
                            .stride = row_count,
                            .epsilon = EPSILON,
                            .multipliers = zeros(score_count, sizeof(double)),
                            .smoothing = lc_loss_is_smoothed(lc_get_loss(loss_case.id)) ? 0.7 : 0};
}

typedef struct evaluation {
    double value;
    double slopes[MAX_OUTPUTS * MAX_ROWS], curvature[MAX_OUTPUTS * MAX_ROWS];
} evaluation_t;

/* Evaluates the loss with `shift` added to the score at `index`. */
static evaluation_t evaluate_shifted(const lc_loss_t *loss, lc_loss_tile_t tile, int64_t index,
                                     double shift)
{
    evaluation_t evaluation = {};
    memcpy(evaluation.slopes, tile.scores,
           (size_t)(tile.row_count * tile.output_count) * sizeof(double));
    evaluation.slopes[index] += shift;
    tile.scores = evaluation.slopes;
    tile.curvature = evaluation.curvature;
    evaluation.value = loss->evaluate(&tile);
    return evaluation;
}

static void for_each_tile(void (*check)(lc_loss_id_t id, const lc_loss_tile_t *tile))
{
    for (int i = 0; i < COUNT(cases); i++)
        for (int64_t row_count = 1; row_count <= MAX_ROWS; row_count++) {
            const lc_loss_tile_t tile = make_random_tile(cases[i], row_count);
            check(cases[i].id, &tile);
        }
}

static void check_value(lc_loss_id_t id, const lc_loss_tile_t *tile)
{
    const lc_loss_t *loss = lc_get_loss(id);
    long double expected = 0;
    for (int64_t i = 0; i < tile->row_count; i++)
        expected += compute_row_loss(id, tile, i);
    NEAR(lc_loss_is_smoothed(loss) ? loss->evaluate_unsmoothed(tile)
                                   : evaluate_shifted(loss, *tile, 0, 0).value,
         (double)expected, 1e-14 * (double)expected);
}

TEST(values_match_the_definitions)
{
    for_each_tile(check_value);
}

static void check_derivatives(lc_loss_id_t id, const lc_loss_tile_t *tile)
{
    constexpr double STEP = 0x1p-20;
    const lc_loss_t *loss = lc_get_loss(id);
    const evaluation_t centre = evaluate_shifted(loss, *tile, 0, 0);
    for (int64_t at = 0; at < tile->row_count * tile->output_count; at++) {
        const evaluation_t above = evaluate_shifted(loss, *tile, at, STEP);
        const evaluation_t below = evaluate_shifted(loss, *tile, at, -STEP);
        double row_sum = 0;
        for (int64_t k = 0; k < tile->output_count; k++)
            row_sum += centre.curvature[k * tile->stride + at % tile->row_count];
        const double q = centre.curvature[at];
        NEAR(centre.slopes[at], (above.value - below.value) / (2 * STEP), 1e-7);
        NEAR(loss->is_multiclass_coupled ? q * (row_sum - q) : q,
             (above.slopes[at] - below.slopes[at]) / (2 * STEP), 1e-7);
    }
}

TEST(derivatives_match_finite_differences)
{
    for_each_tile(check_derivatives);
}

/* loss(f) + conjugate(b) = b f where b is the slope at f. */
static void check_conjugate(lc_loss_id_t id, const lc_loss_tile_t *tile)
{
    const lc_loss_t *loss = lc_get_loss(id);
    const evaluation_t evaluation = evaluate_shifted(loss, *tile, 0, 0);
    double product = 0;
    for (int64_t at = 0; at < tile->row_count * tile->output_count; at++) {
        const double slope = evaluation.slopes[at], weight = tile->weights[at % tile->row_count];
        product += slope * (tile->scores[at] - tile->smoothing / 2 * slope / weight);
    }
    /* Probit's conjugate has no closed form, and is rounded up so that a duality gap is a bound. */
    const double excess =
        evaluation.value + loss->evaluate_conjugate(tile, evaluation.slopes) - product;
    assert_true(excess > -1e-12 && excess < (id == LC_LOSS_PROBIT ? 1e-11 : 1e-12));
}

TEST(conjugates_meet_the_fenchel_young_equality)
{
    for_each_tile(check_conjugate);
}

static double evaluate_one_row(lc_loss_id_t id, int output_count, double *scores, double *curvature)
{
    const double one = 1;
    lc_loss_tile_t tile = {1, output_count, &one, &one, .stride = 1};
    tile.scores = scores;
    tile.curvature = curvature;
    return lc_get_loss(id)->evaluate(&tile);
}

TEST(logistic_losses_keep_their_relative_accuracy_in_the_tails)
{
    for (int margin = -700; margin <= 700; margin += 7) {
        double curvature[2], score = margin, scores[] = {0, margin};
        const double expected = (double)log1pl(expl(-margin));
        const double slope = (double)(-1 / (1 + expl(margin)));
        NEAR(evaluate_one_row(LC_LOSS_LOGISTIC, 1, &score, curvature) / expected, 1, 1e-15);
        NEAR(evaluate_one_row(LC_LOSS_SOFTMAX, 2, scores, curvature) / expected, 1, 1e-15);
        NEAR(score / slope, 1, 1e-15);
        NEAR(scores[1] / slope, 1, 1e-15);
    }
}

TEST(probit_keeps_its_relative_accuracy_in_the_tails)
{
    for (int quarters = -560; quarters <= 148; quarters++) {
        const long double margin = quarters / 4.0L, expected = compute_probit_loss(margin);
        const long double ratio = expl(expected - margin * margin / 2) / sqrtl(2 * M_PIl);
        double curvature = 0, score = (double)margin;
        NEAR((double)(evaluate_one_row(LC_LOSS_PROBIT, 1, &score, &curvature) / expected), 1,
             4e-15);
        NEAR((double)(score / -ratio), 1, 4e-15);
        NEAR((double)(curvature / (ratio * (ratio + margin))), 1, 1e-10);
    }
}

RUN(CASE(values_match_the_definitions), CASE(derivatives_match_finite_differences),
    CASE(conjugates_meet_the_fenchel_young_equality),
    CASE(logistic_losses_keep_their_relative_accuracy_in_the_tails),
    CASE(probit_keeps_its_relative_accuracy_in_the_tails))
