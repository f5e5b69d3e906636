#include "train/landmarks/share.h"

#include "linalg/stack.h"
#include "runtime/communicator.h"

/* What goes with a row: these, and then its targets. */
enum { ORIGIN, LENGTH, WEIGHT, ROW_WEIGHT, TARGETS };

typedef struct sharing {
    lc_job_t *job;
    int64_t width;   /* of the targets */
    int64_t *places; /* in the sample: this rank's landmarks, and then its other rows */
    int64_t own;
    lc_view_t parts[2]; /* the landmarks, and the others */
    double *records;    /* per landmark */
    lc_arena_t scratch;
} sharing_t;

static lc_status_t part_rows(sharing_t *share, const int64_t *drawn, int64_t count,
                             lc_error_t **error)
{
    const lc_view_t *view = &share->job->sample.view;
    const int64_t first = (int64_t)lc_exclusive_scan(share->job->context, (double)view->rows);
    int64_t *sources = LC_NEW(&share->scratch, int64_t, view->rows);
    share->places = LC_NEW(&share->scratch, int64_t, view->rows);
    LC_TRY(lc_arena_check(&share->scratch, error));
    for (int64_t j = 0; j < count; j++)
        if (drawn[j] >= first && drawn[j] < first + view->rows)
            share->places[share->own++] = drawn[j] - first;
    for (int64_t row = 0, passed = 0; row < view->rows; row++)
        if (passed < share->own && share->places[passed] == row)
            passed++;
        else
            share->places[share->own + row - passed] = row;
    for (int64_t i = 0; i < view->rows; i++)
        sources[i] = lc_view_source(view, share->places[i]);
    for (int part = 0; part < 2; part++) {
        share->parts[part] = *view;
        share->parts[part].shift = share->parts[part].scale = nullptr;
        share->parts[part].subset = sources + (part ? share->own : 0);
        share->parts[part].rows = part ? view->rows - share->own : share->own;
    }
    return LC_OK;
}

static lc_status_t gather(sharing_t *share, const void **values, int64_t count, size_t size,
                          lc_error_t **error)
{
    int64_t bytes = count * (int64_t)size;
    return lc_allgather(share->job->context, values, &bytes, &share->scratch, error);
}

static lc_status_t gather_records(sharing_t *share, const lc_matrix_t *own, lc_error_t **error)
{
    const lc_job_t *job = share->job;
    const int64_t size = TARGETS + share->width;
    const double first = lc_exclusive_scan(job->context, (double)job->dataset->matrix.rows);
    double *record = LC_NEW(&share->scratch, double, share->own *size);
    LC_TRY(lc_arena_check(&share->scratch, error));
    const void *records = record;
    for (int64_t i = 0; i < share->own; i++, record += size) {
        const int64_t row = share->places[i];
        record[ORIGIN] = first + (double)share->parts->subset[i];
        record[LENGTH] = (double)lc_tile_row(own, i).count;
        record[WEIGHT] = job->sample.weights[row] / lc_get_rank_count(job->context);
        record[ROW_WEIGHT] = job->row_weights[row] / lc_get_rank_count(job->context);
        LC_COPY(record + TARGETS, job->sample.targets + row * share->width, share->width);
    }
    LC_TRY(gather(share, &records, share->own * size, sizeof(double), error));
    share->records = (double *)records;
    return LC_OK;
}

static lc_status_t gather_landmarks(sharing_t *share, int64_t count, lc_error_t **error)
{
    lc_matrix_t rows;
    lc_context_t probe = *share->job->context;
    LC_TRY(lc_stack(share->parts, 1, &rows, &probe, &share->scratch, error));
    LC_TRY(gather_records(share, &rows, error));
    const int64_t entries = lc_matrix_entries(&rows);
    LC_TRY(gather(share, &rows.values, entries, lc_type_size(rows.type), error));
    rows.rows = count;
    if (rows.layout == LC_SPARSE) {
        LC_TRY(gather(share, &rows.indices, entries, sizeof(int32_t), error));
        int64_t *starts = LC_NEW(&share->scratch, int64_t, count + 1);
        LC_TRY(lc_arena_check(&share->scratch, error));
        for (int64_t j = 0; j < count; j++)
            starts[j + 1] =
                starts[j] + (int64_t)share->records[j * (TARGETS + share->width) + LENGTH];
        rows = lc_sparse_matrix(count, rows.columns, rows.values, rows.indices, starts);
    }
    share->parts[0] = lc_view_of(&rows);
    return LC_OK;
}

static lc_status_t replace_sample(sharing_t *share, int64_t *drawn, int64_t count,
                                  lc_error_t **error)
{
    lc_job_t *job = share->job;
    const int64_t width = share->width;
    lc_matrix_t rows;
    LC_TRY(lc_stack(share->parts, 2, &rows, job->context, job->arena, error));
    double *targets = LC_NEW(job->arena, double, rows.rows *width),
           *weights = LC_NEW(job->arena, double, rows.rows),
           *row_weights = LC_NEW(job->arena, double, rows.rows);
    LC_TRY(lc_arena_check(job->arena, error));
    for (int64_t i = 0; i < count; i++) {
        const double *record = share->records + i * (TARGETS + width);
        drawn[i] = (int64_t)record[ORIGIN];
        weights[i] = record[WEIGHT];
        row_weights[i] = record[ROW_WEIGHT];
        LC_COPY(targets + i * width, record + TARGETS, width);
    }
    for (int64_t i = count; i < rows.rows; i++) {
        const int64_t row = share->places[share->own + i - count];
        weights[i] = job->sample.weights[row];
        row_weights[i] = job->row_weights[row];
        LC_COPY(targets + i * width, job->sample.targets + row * width, width);
    }
    lc_view_t view = lc_view_of(&rows);
    view.shift = job->sample.view.shift;
    view.scale = job->sample.view.scale;
    lc_view_set_global_shape(&view, job->context);
    job->sample = (lc_training_set_t){view, targets, weights, job->sample.target_type};
    job->row_weights = row_weights;
    return LC_OK;
}

lc_status_t lc_landmarks_share(lc_job_t *job, int64_t *drawn, int64_t count, lc_error_t **error)
{
    sharing_t share = {job, .width = lc_max(1, job->model->decision.targets)};
    lc_status_t status = part_rows(&share, drawn, count, error);
    if (status == LC_OK)
        status = gather_landmarks(&share, count, error);
    if (status == LC_OK)
        status = replace_sample(&share, drawn, count, error);
    lc_arena_release(&share.scratch);
    return status;
}
