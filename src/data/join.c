#include "data/join.h"

#include "linalg/stack.h"

typedef struct joining {
    lc_dataset_t *whole;
    const lc_dataset_t **parts; /* those that have rows */
    int32_t count;
    lc_arena_t scratch;
} joining_t;

static lc_status_t check_part(const lc_dataset_t *part, const lc_dataset_t *first, int32_t index,
                              lc_error_t **error)
{
    const char *fault = nullptr;
    if (part->schema || part->attributes.names.count > 0)
        fault = "has named columns, which may be encoded otherwise in each";
    else if (part->numbering.open != first->numbering.open)
        fault = "is of another format than the first";
    else if (!part->numbering.open && part->matrix.columns != first->matrix.columns)
        fault = "has another number of columns than the first";
    else if (!(part->labels.codes || part->labels.targets) !=
                 !(first->labels.codes || first->labels.targets) ||
             lc_max(1, part->labels.width) != lc_max(1, first->labels.width))
        fault = "has another number of labels in a row than the first";
    return fault ? LC_FAIL(error, LC_ERROR_DATA, "part %d %s", index, fault) : LC_OK;
}

/* Files of svmlight text are aligned by their indices. */
static lc_status_t join_rows(joining_t *job, lc_error_t **error)
{
    lc_dataset_t *whole = job->whole;
    lc_view_t *views = LC_NEW(&job->scratch, lc_view_t, job->count);
    LC_TRY(lc_arena_check(&job->scratch, error));
    whole->numbering = job->parts[0]->numbering;
    for (int32_t i = 0; i < job->count; i++)
        whole->numbering.base =
            (int32_t)lc_min(whole->numbering.base, job->parts[i]->numbering.base);
    for (int32_t i = 0; i < job->count; i++) {
        views[i] = lc_view_of(&job->parts[i]->matrix);
        views[i].index_offset = job->parts[i]->numbering.base - whole->numbering.base;
        views[i].columns += views[i].index_offset;
    }
    return lc_stack(views, job->count, &whole->matrix, &(lc_context_t){.available_bytes = INFINITY},
                    &whole->arena, error);
}

static lc_status_t join_targets(joining_t *job, int32_t width, lc_error_t **error)
{
    double *targets = LC_NEW(&job->scratch, double, job->whole->matrix.rows *width), *at = targets;
    LC_TRY(lc_arena_check(&job->scratch, error));
    for (int32_t i = 0; i < job->count; i++) {
        const lc_dataset_t *part = job->parts[i];
        LC_TRY(lc_dataset_require_targets(part, error));
        for (int64_t k = 0; k < part->matrix.rows * width; k++)
            *at++ = lc_labels_target(&part->labels, k / width, (int32_t)(k % width));
    }
    return lc_labels_from_targets(&job->whole->labels, targets, job->whole->matrix.rows, width,
                                  error);
}

static lc_status_t join_classes(const joining_t *job, lc_label_reader_t *reader, lc_error_t **error)
{
    bool text = false;
    for (int32_t i = 0; i < job->count; i++) {
        const lc_labels_t *labels = &job->parts[i]->labels;
        text |= !labels->classes.integers;
        for (int64_t row = 0; row < job->parts[i]->matrix.rows; row++) {
            const char *name = labels->classes.names[labels->codes[row]];
            LC_TRY(lc_label_reader_add(reader, name, strlen(name), error));
        }
    }
    return text ? lc_label_reader_finish_as_text(reader, &job->whole->labels, error)
                : lc_label_reader_finish(reader, &job->whole->labels, error);
}

static lc_status_t join_labels(joining_t *job, lc_error_t **error)
{
    for (int32_t i = 0; i < job->count; i++)
        if (job->parts[i]->labels.targets)
            return join_targets(job, job->parts[i]->labels.width, error);
    lc_label_reader_t reader = {0};
    const lc_status_t status =
        job->parts[0]->labels.codes ? join_classes(job, &reader, error) : LC_OK;
    lc_label_reader_release(&reader);
    job->whole->labels.guessed = job->parts[0]->labels.guessed;
    return status;
}

static lc_status_t join_weights(joining_t *job, lc_error_t **error)
{
    double *weights = LC_NEW(&job->scratch, double, job->whole->matrix.rows), *at = weights;
    LC_TRY(lc_arena_check(&job->scratch, error));
    bool weighted = false;
    for (int32_t i = 0; i < job->count; i++) {
        weighted |= job->parts[i]->weights != nullptr;
        for (int64_t row = 0; row < job->parts[i]->matrix.rows; row++)
            *at++ = lc_dataset_weight(job->parts[i], row);
    }
    return weighted ? lc_dataset_assign_weights(job->whole, weights, error) : LC_OK;
}

static lc_status_t join(joining_t *job, const lc_dataset_t *const *parts, int32_t count,
                        lc_error_t **error)
{
    job->parts = LC_NEW(&job->scratch, const lc_dataset_t *, count);
    LC_TRY(lc_arena_check(&job->scratch, error));
    for (int32_t i = 0; i < count; i++)
        if (parts[i]->matrix.rows > 0) {
            job->parts[job->count++] = parts[i];
            LC_TRY(check_part(parts[i], job->parts[0], i, error));
        }
    if (job->count == 0)
        return LC_OK;
    LC_TRY(join_rows(job, error));
    LC_TRY(join_labels(job, error));
    return join_weights(job, error);
}

lc_status_t lc_dataset_join(lc_dataset_t *whole, const lc_dataset_t *const *parts, int32_t count,
                            lc_error_t **error)
{
    joining_t job = {.whole = whole};
    const lc_status_t status = join(&job, parts, count, error);
    lc_arena_release(&job.scratch);
    return status;
}
