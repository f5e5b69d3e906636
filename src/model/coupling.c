#include "model/coupling.h"

#include "simd/simd.h"

/* No pair is taken to be surer than this. */
#define LEAST_PAIR_PROBABILITY 1e-7

/* Rounding could take a result to zero or below, where no exact one lies. */
#define LEAST_PROBABILITY 1e-12

#define LIBSVM_TOLERANCE 0.005
enum { LIBSVM_SWEEPS = 100 };

/* Replaces each pair's log-odds by the probability of its earlier class. */
static void take_sigmoids(int32_t count, double *log_odds)
{
    const int64_t pairs = (int64_t)count * (count - 1) / 2;
    const double least = LEAST_PAIR_PROBABILITY;
    lc_simd()->exp(log_odds, pairs);
    for (int64_t i = 0; i < pairs; i++) {
        const double r = 1 / (1 + log_odds[i]), floored = r > least ? r : least;
        log_odds[i] = floored < 1 - least ? floored : 1 - least;
    }
}

/* Writes the diagonal of Q apart, and the rest of its upper triangle plus `shift`. */
static void pose(int64_t count, const double *restrict r, double shift, double *restrict q,
                 double *restrict diagonal)
{
    LC_ZERO(diagonal, count);
    for (int64_t a = 0; a < count; r += count - a - 1, a++) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t b = a + 1; b < count; b++) {
            const double earlier = r[b - a - 1], later = 1 - earlier;
            q[a * count + b] = shift - earlier * later;
            diagonal[b] += earlier * earlier;
            sum += later * later;
        }
        diagonal[a] += sum;
    }
}

/* At the minimum Q p is the same in every class, and so is (Q + 1 1') p. Q is singular where the
 * pairs agree, but that sum is positive definite, so elimination needs no pivoting. LAPACK would
 * take a lock, and the heap, for each of these small systems. */
void lc_couple(int32_t count, double *log_odds, double *scratch, double *p)
{
    const int64_t order = count;
    double *q = scratch, *diagonal = scratch + order * order, total = 0;
    take_sigmoids(count, log_odds);
    pose(order, log_odds, 1, q, diagonal);
    for (int64_t a = 0; a < order; a++) {
        q[a * order + a] = diagonal[a] + 1;
        p[a] = 1;
    }
    for (int64_t a = 0; a < order; a++) {
        const double *restrict pivot = q + a * order;
        const double inverse = diagonal[a] = 1 / pivot[a];
        for (int64_t b = a + 1; b < order; b++) {
            double *restrict row = q + b * order;
            const double factor = pivot[b] * inverse;
            for (int64_t c = b; c < order; c++)
                row[c] -= factor * pivot[c];
            p[b] -= factor * p[a];
        }
    }
    for (int64_t a = order - 1; a >= 0; a--) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t b = a + 1; b < order; b++)
            sum += q[a * order + b] * p[b];
        total += p[a] = (p[a] - sum) * diagonal[a];
    }
    for (int64_t a = 0; a < order; a++)
        p[a] = p[a] / total > LEAST_PROBABILITY ? p[a] / total : LEAST_PROBABILITY;
}

/* Sets `image` to Q p and `value` to p' Q p, and returns how far apart they are. */
static double measure(int64_t count, const double *q, const double *p, double *image, double *value)
{
    double worst = 0;
    lc_simd()->row_product(p, nullptr, count, q, count, image);
    lc_simd()->row_product(p, nullptr, count, image, 1, value);
    for (int64_t a = 0; a < count; a++)
        worst = fmax(worst, fabs(image[a] - *value));
    return worst;
}

/* Each step moves one class until its entry of Q p is p' Q p, and then rescales p. */
void lc_couple_as_libsvm(int32_t count, const int32_t *places, double *log_odds, double *scratch,
                         double *p)
{
    const int64_t order = count;
    double *q = scratch, *image = q + order * order, *turns = image + order, value = 0;
    take_sigmoids(count, log_odds);
    if (count == 2) {
        p[0] = *log_odds;
        p[1] = 1 - *log_odds;
        return;
    }
    pose(order, log_odds, 0, q, image);
    for (int64_t a = 0; a < order; a++) {
        q[a * order + a] = image[a];
        for (int64_t b = 0; b < a; b++)
            q[a * order + b] = q[b * order + a];
        p[a] = 1.0 / count;
        turns[places[a]] = (double)a;
    }
    for (int64_t sweep = 0; sweep < lc_max(LIBSVM_SWEEPS, order); sweep++) {
        if (measure(order, q, p, image, &value) < LIBSVM_TOLERANCE / count)
            return;
        for (int64_t turn = 0; turn < order; turn++) {
            const int64_t a = (int64_t)turns[turn];
            const double *row = q + a * order;
            const double step = (value - image[a]) / row[a], shrink = 1 / (1 + step);
            value = (value + step * (step * row[a] + 2 * image[a])) * shrink * shrink;
            p[a] += step;
            for (int64_t b = 0; b < order; b++) {
                image[b] = (image[b] + step * row[b]) * shrink;
                p[b] *= shrink;
            }
        }
    }
}
