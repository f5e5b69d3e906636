#include "model/decision.h"

#include "loss/loss.h"
#include "model/coupling.h"
#include "simd/simd.h"

int64_t lc_decision_functions(const lc_decision_t *decision)
{
    const int64_t count = decision->trained_count;
    if (decision->scheme == LC_SCHEME_VALUES)
        return decision->targets;
    if (decision->scheme == LC_SCHEME_BINARY)
        return 1;
    return decision->scheme == LC_SCHEME_OVO ? count * (count - 1) / 2 : count;
}

bool lc_link_suffices(const lc_decision_t *decision)
{
    return decision->link != LC_LINK_NONE && decision->scheme != LC_SCHEME_OVO;
}

int64_t lc_decision_width(const lc_decision_t *decision, lc_output_t output)
{
    const int64_t classes = decision->classes.count;
    switch (output) {
    case LC_OUTPUT_PREDICTION:
        return lc_max(1, decision->targets);
    case LC_OUTPUT_SCORES:
        if (decision->scheme == LC_SCHEME_CHAIN)
            return 0;
        return classes == 2 ? 1 : classes;
    case LC_OUTPUT_PROBABILITIES:
        return decision->calibration.map != LC_MAP_NONE || lc_link_suffices(decision) ? classes : 0;
    default:
        return 0;
    }
}

/* Two values per class; and to couple, the pairs' log-odds and their system. */
int64_t lc_decision_scratch(const lc_decision_t *decision)
{
    const int64_t count = decision->trained_count;
    const lc_map_t map = decision->calibration.map;
    const bool couples =
        map == LC_MAP_LIBSVM || (map == LC_MAP_FITTED && decision->scheme == LC_SCHEME_OVO);
    return 2 * count + (couples ? lc_decision_functions(decision) + lc_coupling_scratch(count) : 0);
}

/* Each class's votes, plus its summed margins squeezed into (-1/3, 1/3): they break a tie, and can
 * never outweigh a vote. */
static void count_votes(int32_t count, const double *margins, double *votes)
{
    double *sums = votes + count;
    LC_ZERO(votes, 2 * count);
    for (int32_t a = 0; a < count; a++) {
        double won = 0, sum = 0;
        for (int32_t b = a + 1; b < count; b++) {
            const double margin = *margins++, later_wins = margin > 0;
            votes[b] += later_wins;
            sums[b] += margin;
            won += 1 - later_wins;
            sum -= margin;
        }
        votes[a] += won;
        sums[a] += sum;
    }
    for (int32_t k = 0; k < count; k++)
        votes[k] += sums[k] / (3 * (fabs(sums[k]) + 1));
}

/* The winner of a tie is raised to the next double, so that it has the highest score. */
static void score_as_imported(const lc_decision_t *decision, const double *margins, double *scores)
{
    const int32_t count = decision->trained_count, *places = decision->places;
    if (decision->scheme == LC_SCHEME_BINARY) {
        scores[0] = 0;
        scores[1] = margins[0] == 0 && places[1] > places[0] ? DBL_MIN : margins[0];
        return;
    }
    if (decision->scheme == LC_SCHEME_OVO) {
        LC_ZERO(scores, count);
        for (int32_t a = 0; a < count; a++)
            for (int32_t b = a + 1; b < count; b++, margins++) {
                const bool later_wins = *margins == 0 ? places[b] > places[a] : *margins > 0;
                scores[later_wins ? b : a]++;
            }
    } else {
        LC_COPY(scores, margins, count);
    }
    const int32_t first = lc_first_largest(scores, count);
    int32_t winner = first;
    for (int32_t k = first + 1; k < count; k++)
        winner = scores[k] == scores[first] && places[k] < places[winner] ? k : winner;
    if (winner != first)
        scores[winner] = nextafter(scores[winner], INFINITY);
}

/* Log-probabilities, but for a constant. */
static void score_as_calibrated(const lc_decision_t *decision, const double *margins,
                                double *scratch)
{
    const lc_calibration_t *calibration = &decision->calibration;
    const int64_t count = decision->trained_count, functions = lc_decision_functions(decision);
    if (decision->scheme != LC_SCHEME_OVO) {
        scratch[0] = 0;
        lc_apply_lines(calibration, functions, margins, scratch + count - functions);
        return;
    }
    double *log_odds = scratch + count;
    lc_apply_lines(calibration, functions, margins, log_odds);
    lc_couple(decision->trained_count, log_odds, log_odds + functions, scratch);
    const double power = *lc_calibration_power(calibration, functions);
    for (int64_t k = 0; k < count; k++)
        scratch[k] = power * log(scratch[k]);
}

/* One score for each trained class. */
static const double *trained_scores(const lc_decision_t *decision, const double *margins,
                                    double *scratch)
{
    if (decision->calibration.map == LC_MAP_FITTED) {
        score_as_calibrated(decision, margins, scratch);
        return scratch;
    }
    if (decision->places) {
        score_as_imported(decision, margins, scratch);
        return scratch;
    }
    if (decision->scheme == LC_SCHEME_BINARY) {
        scratch[0] = 0;
        scratch[1] = margins[0];
        return scratch;
    }
    if (decision->scheme == LC_SCHEME_OVO) {
        count_votes(decision->trained_count, margins, scratch);
        return scratch;
    }
    return margins;
}

int32_t lc_first_largest(const double *scores, int32_t count)
{
    int32_t best = 0;
    double top = scores[0];
    for (int32_t k = 1; k < count; k++) {
        best = scores[k] > top ? k : best;
        top = scores[k] > top ? scores[k] : top;
    }
    return best;
}

static void spread(const lc_decision_t *decision, const double *scores, double absent, double *out)
{
    for (int32_t k = 0; k < decision->classes.count; k++)
        out[k] = absent;
    for (int32_t k = 0; k < decision->trained_count; k++)
        out[decision->trained[k]] = scores[k];
}

/* Each class's own log-probability is minus its loss. */
static void take_logarithms(lc_link_t link, int32_t count, double *scores)
{
    lc_get_loss(link == LC_LINK_PROBIT ? LC_LOSS_PROBIT : LC_LOSS_LOGISTIC)
        ->evaluate_margins(scores, count);
    for (int32_t k = 0; k < count; k++)
        scores[k] = -fmin(scores[k], DBL_MAX);
}

/* Writes exp(score - the highest), and returns their sum. `out` may be `scores`. */
static double exponentiate(const double *scores, int32_t count, double *out)
{
    const double top = scores[lc_first_largest(scores, count)];
    for (int32_t k = 0; k < count; k++)
        out[k] = scores[k] - top;
    lc_simd()->exp(out, count);
    double sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += out[k];
    return sum;
}

/* A softmax of the scores. But under a link, one-vs-rest gives each class its own probability, and
 * these are then normalised. */
static void find_probabilities(const lc_decision_t *decision, const double *margins,
                               double *scratch)
{
    const int32_t count = decision->trained_count;
    const double *scores = trained_scores(decision, margins, scratch);
    if (decision->calibration.map == LC_MAP_NONE &&
        (decision->scheme == LC_SCHEME_OVR || decision->link == LC_LINK_PROBIT)) {
        if (decision->scheme == LC_SCHEME_BINARY)
            scratch[0] = -scratch[1];
        else if (scores != scratch)
            LC_COPY(scratch, scores, count);
        take_logarithms(decision->link, count, scratch);
        scores = scratch;
    }
    const double sum = exponentiate(scores, count, scratch);
    for (int32_t k = 0; k < count; k++)
        scratch[k] /= sum;
}

static void write_probabilities(const lc_decision_t *decision, const double *margins,
                                double *scratch, double *out)
{
    const lc_calibration_t *calibration = &decision->calibration;
    if (calibration->map == LC_MAP_MARKS) {
        scratch[1] = lc_apply_marks(calibration, *margins);
        scratch[0] = 1 - scratch[1];
    } else if (calibration->map == LC_MAP_LIBSVM) {
        const int64_t functions = lc_decision_functions(decision);
        double *log_odds = scratch + decision->trained_count;
        lc_apply_lines(calibration, functions, margins, log_odds);
        lc_couple_as_libsvm(decision->trained_count, decision->places, log_odds,
                            log_odds + functions, scratch);
    } else {
        find_probabilities(decision, margins, scratch);
    }
    spread(decision, scratch, 0, out);
}

static void write_scores(const lc_decision_t *decision, const double *margins, double *scratch,
                         double *out)
{
    const int32_t count = decision->trained_count;
    const double *scores = trained_scores(decision, margins, scratch);
    if (decision->classes.count == 2) {
        *out = scores[1];
        return;
    }
    if (decision->calibration.map == LC_MAP_FITTED) {
        const double top = scores[lc_first_largest(scores, count)];
        const double excess = log(exponentiate(scores, count, scratch + count));
        for (int32_t k = 0; k < count; k++)
            scratch[k] = scores[k] - top - excess;
    }
    spread(decision, scores, -INFINITY, out);
}

/* Where the margins are the scores, a batch needs no work for each row but the choice. */
static void pick_by_margins(const lc_decision_t *decision, int64_t rows, int64_t functions,
                            const double *margins, double *out)
{
    const int32_t *classes = decision->trained;
    if (decision->scheme == LC_SCHEME_BINARY)
        for (int64_t i = 0; i < rows; i++)
            out[i] = classes[margins[i] > 0];
    else
        for (int64_t i = 0; i < rows; i++)
            out[i] = classes[lc_first_largest(margins + i * functions, (int32_t)functions)];
}

void lc_decide(const lc_decision_t *decision, lc_output_t output, int64_t rows,
               const double *margins, double *scratch, double *out)
{
    const int64_t functions = lc_decision_functions(decision);
    const int64_t width = lc_decision_width(decision, output);
    if (decision->scheme == LC_SCHEME_VALUES) {
        LC_COPY(out, margins, rows * width);
        return;
    }
    if (output == LC_OUTPUT_PREDICTION && decision->scheme != LC_SCHEME_OVO && !decision->places &&
        decision->calibration.map == LC_MAP_NONE) {
        pick_by_margins(decision, rows, functions, margins, out);
        return;
    }
    for (int64_t i = 0; i < rows; i++, margins += functions, out += width) {
        if (output == LC_OUTPUT_PREDICTION)
            *out = decision->trained[lc_first_largest(trained_scores(decision, margins, scratch),
                                                      decision->trained_count)];
        else if (output == LC_OUTPUT_PROBABILITIES)
            write_probabilities(decision, margins, scratch, out);
        else
            write_scores(decision, margins, scratch, out);
    }
}
