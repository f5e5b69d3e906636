/* The generalised perceptron learns to assign workers to jobs, one each, from past assignments.
 *
 * A worker has skills and a job has needs. How much each skill is worth to each need is hidden; all
 * that is seen is the best assignment. An output is a permutation, and its features are the
 * products of skill and need, summed over its pairs.
 *
 *     cc matching.c $(pkg-config --cflags --libs linclass) -o matching
 */
#include <linclass.h>

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WORKERS = 5, TRAITS = 3, FEATURES = TRAITS * TRAITS, TRAINING = 300, TESTING = 200 };

typedef struct assignment {
    int job_of[WORKERS];
} assignment_t;

typedef struct day {
    double skills[WORKERS][TRAITS], needs[WORKERS][TRAITS];
    assignment_t best;
} day_t;

typedef struct history {
    day_t days[TRAINING + TESTING];
    assignment_t decoded;
} history_t;

static double feature(const day_t *day, int worker, int job, int index)
{
    return day->skills[worker][index / TRAITS] * day->needs[job][index % TRAITS];
}

/* Dynamic programming over sets of jobs: a set of n jobs goes to the first n workers. */
static assignment_t assign(const day_t *day, const double *weights)
{
    double totals[1 << WORKERS] = {0};
    int sizes[1 << WORKERS] = {0}, last_jobs[1 << WORKERS] = {0};
    for (int set = 1; set < 1 << WORKERS; set++) {
        sizes[set] = sizes[set >> 1] + (set & 1);
        totals[set] = -INFINITY;
        for (int job = 0; job < WORKERS; job++) {
            if (!(set & 1 << job))
                continue;
            double total = totals[set ^ 1 << job];
            for (int index = 0; index < FEATURES; index++)
                total += weights[index] * feature(day, sizes[set] - 1, job, index);
            if (total > totals[set]) {
                totals[set] = total;
                last_jobs[set] = job;
            }
        }
    }
    assignment_t best;
    for (int worker = WORKERS - 1, set = (1 << WORKERS) - 1; worker >= 0; worker--) {
        best.job_of[worker] = last_jobs[set];
        set ^= 1 << last_jobs[set];
    }
    return best;
}

static int32_t decode(void *user, int64_t example, const double *weights, int32_t *wrong)
{
    history_t *history = user;
    history->decoded = assign(&history->days[example], weights);
    *wrong = memcmp(&history->decoded, &history->days[example].best, sizeof(assignment_t)) != 0;
    return 0;
}

static int32_t describe(void *user, int64_t example, int32_t truth, lc_features_t *phi)
{
    const history_t *history = user;
    const day_t *day = &history->days[example];
    const assignment_t *output = truth ? &day->best : &history->decoded;
    for (int worker = 0; worker < WORKERS; worker++)
        for (int index = 0; index < FEATURES; index++)
            lc_features_add(phi, index, feature(day, worker, output->job_of[worker], index));
    return 0;
}

static double draw(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state / 4294967296.0;
}

static void invent(history_t *history)
{
    const double hidden[FEATURES] = {3, 0, -1, 1, 2, 0, -2, 1, 4};
    uint32_t state = 1;
    for (day_t *day = history->days; day < history->days + TRAINING + TESTING; day++) {
        for (int i = 0; i < WORKERS * TRAITS; i++) {
            day->skills[i / TRAITS][i % TRAITS] = draw(&state);
            day->needs[i / TRAITS][i % TRAITS] = draw(&state);
        }
        day->best = assign(day, hidden);
    }
}

int main(void)
{
    static history_t history;
    invent(&history);

    double weights[FEATURES];
    lc_params_t *params = NULL;
    lc_model_t *model = NULL;
    lc_error_t *error = NULL;
    const int failed = lc_params_new("perceptron", &params, &error) ||
                       lc_fit_structured(NULL, TRAINING, FEATURES, decode, describe, &history,
                                         params, &model, &error) ||
                       lc_model_array(model, "weights", weights, FEATURES, &error);

    if (failed) {
        fprintf(stderr, "%s\n", lc_error_message(error));
    } else {
        int right = 0;
        for (int example = TRAINING; example < TRAINING + TESTING; example++) {
            int32_t wrong = 0;
            decode(&history, example, weights, &wrong);
            right += !wrong;
        }
        printf("%d of %d new days are assigned exactly as well as possible\n", right, TESTING);
    }
    lc_error_free(error);
    lc_model_free(model);
    lc_params_free(params);
    return failed;
}
