#include "kernel/whiten.h"

#include "linalg/cholesky.h"

/* Each band reads the whole factor. */
enum { BAND_ROWS = 512 };

typedef struct whitening {
    lc_crew_t *crew;
    lc_pick_t rows, landmarks;
    const void *root;
    void *out;
    int64_t bands;
} whitening_t;

static void whiten_band(void *closure, int64_t band, int worker)
{
    const whitening_t *job = closure;
    const lc_type_t type = job->crew->gram->kernel.precision;
    const int64_t rank = job->landmarks.count,
                  first = lc_get_partition_offset(job->rows.count, job->bands, band),
                  count = lc_get_partition_offset(job->rows.count, job->bands, band + 1) - first;
    void *values = lc_element(job->out, type, first * rank);
    /* The features serve only preconditioners, which no iteration uses after the deadline. */
    if (lc_is_deadline_exceeded(job->crew->context)) {
        memset(values, 0, (size_t)(count * rank) * lc_type_size(type));
        return;
    }
    lc_crew_run_alone(job->crew, worker,
                      &(lc_block_job_t){lc_pick_part(job->rows, first, count), job->landmarks,
                                        .store = {values, rank, nullptr}});
    lc_divide_by_root(values, count, job->root, rank, type);
}

void lc_whiten(lc_crew_t *crew, lc_pick_t rows, lc_pick_t landmarks, const void *root, void *out)
{
    const int64_t bands = lc_divide_up(rows.count, BAND_ROWS);
    whitening_t job = {crew, rows, landmarks,
                       root, out,  bands > 1 ? lc_round_up(bands, crew->count) : bands};
    lc_parallel_for(crew->context, crew->count, job.bands, whiten_band, &job);
}
