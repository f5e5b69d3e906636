/* Prints the least seconds for a fit and for a prediction of the same rows. The Rust and Go
 * examples of this name do the same. */
#include <linclass.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REPEAT_SECONDS 0.25

typedef struct job {
    lc_dataset_t *rows;
    lc_params_t *params;
    lc_model_t *model;
    double *out;
    lc_error_t *error;
} job_t;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static lc_status_t fit(job_t *job)
{
    lc_model_free(job->model);
    return lc_fit(job->rows, job->params, &job->model, &job->error);
}

static lc_status_t predict(job_t *job)
{
    return lc_predict(job->model, job->rows, LC_OUTPUT_PREDICTION, 0, job->out,
                      lc_dataset_rows(job->rows), &job->error);
}

static lc_status_t print_least_seconds(lc_status_t (*work)(job_t *), job_t *job)
{
    double least = 0, spent = 0;
    lc_status_t status = LC_OK;
    while (status == LC_OK && spent < REPEAT_SECONDS) {
        const double start = now();
        status = work(job);
        const double seconds = now() - start;
        least = spent == 0 || seconds < least ? seconds : least;
        spent += seconds;
    }
    printf("%g\n", least);
    return status;
}

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: timing KIND FILE\n", stderr);
        return 2;
    }
    job_t job = {0};
    const int failed = lc_params_new(arguments[1], &job.params, &job.error) ||
                       lc_dataset_read(arguments[2], NULL, &job.rows, &job.error) ||
                       !(job.out = calloc((size_t)lc_dataset_rows(job.rows), sizeof *job.out)) ||
                       print_least_seconds(fit, &job) || print_least_seconds(predict, &job);
    if (failed)
        fprintf(stderr, "%s\n", job.error ? lc_error_message(job.error) : "out of memory");
    lc_error_free(job.error);
    lc_model_free(job.model);
    lc_params_free(job.params);
    lc_dataset_free(job.rows);
    free(job.out);
    return failed;
}
