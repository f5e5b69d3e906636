/* Chunks are read from the labels as the CoNLL-2000 evaluation does. A label is O, or a letter and
 * a type: B begins a chunk, I continues it, E or L ends it, and S or U is a whole one. An I that
 * does not follow its own type begins a chunk too. */
#include "select/chunks.h"

typedef struct tag {
    char role;
    const char *type;
} tag_t;

static const tag_t outside = {'O', ""};

static tag_t tag_of(const char *label)
{
    if (!*label || !strchr("BIELSU", *label) || (label[1] && label[1] != '-' && label[1] != '_'))
        return outside;
    return (tag_t){*label, label + 1};
}

static bool continues(tag_t before, tag_t tag)
{
    return strchr("BI", before.role) && strchr("IEL", tag.role) &&
           strcmp(before.type, tag.type) == 0;
}

static bool names_chunks(const lc_classes_t *classes)
{
    int32_t others = 0, inner = 0;
    for (int32_t k = 0; k < classes->count; k++) {
        others += tag_of(classes->names[k]).role == 'O';
        inner += strchr("BI", tag_of(classes->names[k]).role) != nullptr;
    }
    return others <= 1 && inner > 0;
}

typedef struct counts {
    double actual, predicted, right; /* chunks */
    double sequences, right_sequences;
} counts_t;

static void count_sequence(const lc_classes_t *classes, const lc_dataset_t *dataset,
                           const double *predicted, int64_t index, counts_t *counts)
{
    const int64_t first = dataset->sequence_starts[index],
                  end = dataset->sequence_starts[index + 1];
    const double weight = first < end ? lc_dataset_weight(dataset, first) : 0;
    tag_t before[2] = {outside, outside};
    bool agreeing = false, all_right = true; /* the first: both are in a chunk that began alike */
    for (int64_t row = first; row <= end; row++) {
        const char *truth =
            row < end ? dataset->labels.classes.names[dataset->labels.codes[row]] : "";
        const char *guess = row < end ? classes->names[(int32_t)predicted[row]] : "";
        const tag_t tags[2] = {tag_of(truth), tag_of(guess)};
        const bool goes_on[2] = {continues(before[0], tags[0]), continues(before[1], tags[1])};
        const bool begins[2] = {tags[0].role != 'O' && !goes_on[0],
                                tags[1].role != 'O' && !goes_on[1]};
        counts->right += agreeing && !goes_on[0] && !goes_on[1] ? weight : 0;
        counts->actual += begins[0] ? weight : 0;
        counts->predicted += begins[1] ? weight : 0;
        agreeing = (agreeing && goes_on[0] && goes_on[1]) ||
                   (begins[0] && begins[1] && strcmp(tags[0].type, tags[1].type) == 0);
        all_right &= strcmp(truth, guess) == 0;
        LC_COPY(before, tags, 2);
    }
    counts->sequences += weight;
    counts->right_sequences += all_right ? weight : 0;
}

void lc_measure_sequences(const lc_classes_t *classes, const lc_dataset_t *dataset,
                          const double *predicted, lc_metrics_t *metrics)
{
    counts_t counts = {0};
    for (int64_t i = 0; i < dataset->sequences; i++)
        count_sequence(classes, dataset, predicted, i, &counts);
    lc_metrics_record(metrics, "sequence_accuracy", counts.right_sequences / counts.sequences);
    if (!names_chunks(classes))
        return;
    lc_metrics_record(metrics, "chunk_precision", counts.right / counts.predicted);
    lc_metrics_record(metrics, "chunk_recall", counts.right / counts.actual);
    lc_metrics_record(metrics, "chunk_f1", 2 * counts.right / (counts.actual + counts.predicted));
}
