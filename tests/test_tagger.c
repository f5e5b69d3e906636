/* The tagger: decoding against enumeration, training against callbacks, its files and its metrics.
 */
#include "select/chunks.h"
#include "support.h"

static lc_dataset_t *in_sequences(lc_dataset_t *dataset, int64_t length)
{
    const int64_t count = lc_dataset_rows(dataset) / length;
    int64_t *lengths = zeros(count, sizeof *lengths);
    for (int64_t i = 0; i < count; i++)
        lengths[i] = length;
    OK(lc_dataset_set_sequences(dataset, lengths, count, &error));
    return dataset;
}

static table_t noisy_chain(int64_t rows, int labels)
{
    const table_t table = blobs(rows, 3, labels, 1);
    for (int64_t i = labels; i < rows; i++)
        table.y[i] = uniform() < 0.3 ? (int64_t)(uniform() * labels) : table.y[i];
    return table;
}

static double path_score(array_t emissions, array_t transitions, const int32_t *path, int64_t step)
{
    const int64_t edge = emissions.columns;
    double score = transitions.at[(edge + 1) * path[(emissions.rows - 1) * step] + edge];
    for (int64_t i = 0; i < emissions.rows; i++)
        score += emissions.at[i * edge + path[i * step]] +
                 transitions.at[(edge + 1) * (i ? path[(i - 1) * step] : edge) + path[i * step]];
    return score;
}

/* Counts up in base `labels`; false after the last. */
static bool next_path(int32_t *path, int64_t length, int64_t labels)
{
    for (int64_t i = 0; i < length; i++) {
        path[i] = (int32_t)((path[i] + 1) % labels);
        if (path[i] > 0)
            return true;
    }
    return false;
}

static int falling(const void *a, const void *b)
{
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

static void check_paths(const lc_model_t *model, int64_t length, const int32_t *pins)
{
    enum { PATHS = 30 };
    const lc_dataset_t *dataset = in_sequences(dense(blobs(length, 3, 1, 0)), length);
    const array_t emissions = output_of(model, dataset, LC_OUTPUT_MARGINS),
                  transitions = array_of(model, "transitions");
    double *all = zeros((int64_t)pow((double)emissions.columns, (double)length), sizeof *all),
           scores[PATHS];
    int32_t path[4] = {0}, labels[4 * PATHS];
    size_t count = 0;
    do
        if (!pins || path[0] == pins[0])
            all[count++] = path_score(emissions, transitions, path, 1);
    while (next_path(path, length, emissions.columns));
    qsort(all, count, sizeof *all, falling);

    OK(lc_tag(model, dataset, pins, PATHS, 0, labels, scores, length * PATHS, &error));
    for (size_t rank = 0; rank < PATHS; rank++) {
        NEAR(scores[rank], rank < count ? all[rank] : -INFINITY, 1e-9);
        if (rank < count)
            NEAR(path_score(emissions, transitions, labels + rank, PATHS), all[rank], 1e-9);
        else
            assert_int_equal(labels[rank], -1);
    }
    const array_t predicted = output_of(model, dataset, LC_OUTPUT_PREDICTION);
    for (int64_t i = 0; !pins && i < length; i++)
        NEAR(predicted.at[i], labels[i * PATHS], 0);
}

TEST(viterbi_and_the_next_best_equal_enumeration)
{
    const int counts[] = {2, 3, 4, 8, 9, 17};
    for (int i = 0; i < COUNT(counts); i++) {
        const lc_model_t *model =
            fit(in_sequences(dense(noisy_chain(200, counts[i])), 5), "tagger max_iter=3");
        for (int64_t length = 1; length <= 4; length++) {
            check_paths(model, length, nullptr);
            check_paths(model, length, (int32_t[]){1, -1, -1, -1});
        }
    }
}

/* The same chain through callbacks, decoded by enumeration: weights by label, then transitions. */
enum { LABELS = 3, LENGTH = 4, WIDTH = 4, TRANSITIONS = LABELS * WIDTH };

typedef struct chain {
    table_t table;
    int32_t decoded[LENGTH];
} chain_t;

static int32_t decode(void *user, int64_t example, const double *weights, int32_t *wrong)
{
    chain_t *chain = user;
    double emissions[LENGTH * LABELS] = {0}, best = -INFINITY;
    for (int64_t at = 0; at < (int64_t)LENGTH * TRANSITIONS; at++)
        emissions[at / WIDTH] +=
            weights[at % TRANSITIONS] *
            (at % WIDTH < 3 ? chain->table.x[(example * LENGTH + at / TRANSITIONS) * 3 + at % WIDTH]
                            : 1);
    for (int64_t i = 0; i < LENGTH; i++) /* so that a tie is a mistake */
        emissions[i * LABELS + chain->table.y[example * LENGTH + i]] -= 0x1p-20;
    int32_t path[LENGTH] = {0};
    do {
        const double score = path_score((array_t){LENGTH, LABELS, emissions},
                                        (array_t){.at = (double *)weights + TRANSITIONS}, path, 1);
        if (score > best)
            memcpy(chain->decoded, path, sizeof path);
        best = fmax(best, score);
    } while (next_path(path, LENGTH, LABELS));
    for (int i = 0; i < LENGTH; i++)
        *wrong |= chain->decoded[i] != chain->table.y[example * LENGTH + i];
    return 0;
}

static int32_t describe(void *user, int64_t example, int32_t truth, lc_features_t *phi)
{
    const chain_t *chain = user;
    for (int64_t i = 0, before = LABELS; i <= LENGTH; i++) {
        const int64_t row = example * LENGTH + i, label = i == LENGTH ? LABELS
                                                          : truth     ? chain->table.y[row]
                                                                      : chain->decoded[i];
        for (int j = 0; i < LENGTH && j < WIDTH; j++)
            lc_features_add(phi, label * WIDTH + j, j < 3 ? chain->table.x[row * 3 + j] : 1);
        lc_features_add(phi, TRANSITIONS + before * (LABELS + 1) + label, 1);
        before = label;
    }
    return 0;
}

TEST(the_tagger_is_the_generalised_perceptron_on_a_chain)
{
    chain_t chain = {.table = noisy_chain(80, LABELS)};
    lc_model_t *general = nullptr;
    OK(lc_fit_structured(nullptr, 20, TRANSITIONS + (LABELS + 1) * (LABELS + 1), decode, describe,
                         &chain, params_of("perceptron max_iter=4"), &general, &error));
    const double *wanted = array_of(keep_model(general), "weights").at;
    for (int form = 0; form < 2; form++) {
        const lc_model_t *model =
            fit(in_sequences((form ? sparse : dense)(chain.table), LENGTH), "tagger max_iter=4");
        NEAR(largest_difference(array_of(model, "transitions"),
                                (array_t){LABELS + 1, LABELS + 1, (double *)wanted + TRANSITIONS}),
             0, 1e-9);
        for (int at = 0; at < TRANSITIONS; at++)
            NEAR(at % WIDTH < 3 ? array_of(model, "weights").at[at / WIDTH * 3 + at % WIDTH]
                                : array_of(model, "intercepts").at[at / WIDTH],
                 wanted[at], 1e-9);
    }
}

/* Each row is one of a few words, which decides its label. */
TEST(a_tiny_corpus_is_tagged_as_it_was_taught)
{
    for (int trial = 0; trial < 100; trial++) {
        const int64_t rows = 3 * (1 + trial % 4L);
        const table_t table = thinned(blobs(rows, 6, 1, 0), 0);
        for (int64_t i = 0; i < rows; i++) {
            const int64_t word = i < 2 ? i : (int64_t)(6 * uniform());
            table.x[6 * i + word] = 1;
            table.y[i] = word % 3;
        }
        const lc_dataset_t *dataset = in_sequences(sparse(table), 3);
        NEAR(metric_of(converge(dataset, "tagger"), dataset, "accuracy"), 1, 0);
    }
}

#define CORPUS                                                                                     \
    "the D B-NP\ndog N I-NP\nruns V B-VP\n. . O\n\n# # B-NP\n5 C I-NP\nfell V B-VP\n\na D "        \
    "B-NP\ncat N I-NP\n"

static lc_status_t try_read(const char *contents, const lc_model_t *model, lc_dataset_t **dataset)
{
    lc_params_t *params = nullptr;
    OK(model ? lc_params_new_reader_for(model, &params, &error)
             : lc_params_new_reader(&params, &error));
    if (!model)
        OK(lc_params_set(params, "format", "sequences", &error));
    const lc_status_t status = lc_dataset_read(file_of(contents), params, dataset, &error);
    lc_params_free(params);
    return status;
}

static lc_dataset_t *read_text(const char *contents, const lc_model_t *model)
{
    lc_dataset_t *dataset = nullptr;
    OK(try_read(contents, model, &dataset));
    return keep_dataset(dataset);
}

static const char *tags_of(const lc_model_t *model, const char *contents)
{
    const array_t labels = output_of(model, read_text(contents, model), LC_OUTPUT_PREDICTION);
    const char *found = "";
    for (int64_t i = 0; i < labels.rows; i++)
        found = text("%s%s ", found, lc_model_class_name(model, (int32_t)labels.at[i]));
    return found;
}

TEST(conll_columns_are_read_as_people_save_them)
{
    const lc_model_t *wanted = converge(read_text(CORPUS, nullptr), "tagger");
    const char *messy =
        "\xEF\xBB\xBF# a title of many words\r\n-DOCSTART- -X- O\r\n\r\nthe\tD\tB-NP\r\ndog  N  "
        "I-NP \r\nruns \t V\tB-VP\r\n. . O\r\n \t\r\n\r\n"
        "# sent 2\r\n# # B-NP\r\n5 C I-NP\r\nfell V B-VP\r\n\r\na D B-NP\r\ncat N I-NP";
    assert_true(same_bytes(converge(read_text(messy, nullptr), "tagger"), wanted));
    const lc_model_t *loaded = reloaded(wanted);
    assert_true(same_bytes(loaded, wanted));
    assert_string_equal(tags_of(loaded, "the D\nzebra N\nruns V\n. .\n"), "B-NP I-NP B-VP O ");
    assert_string_equal(tags_of(loaded, "the D O\nzebra N O\nruns V O\n. . O\n"),
                        "B-NP I-NP B-VP O ");

    lc_dataset_t *dataset = nullptr;
    FAILS(try_read("a D B\nb I\n", nullptr, &dataset), LC_ERROR_FORMAT,
          "line 2 has 2 fields, but line 1 has 3");
    FAILS(try_read("a D B\n#b I\n", nullptr, &dataset), LC_ERROR_FORMAT, "line 2 has 2 fields");
    FAILS(try_read("a\t\tB\n", loaded, &dataset), LC_ERROR_FORMAT, "an empty field");
    FAILS(try_read("1 a D\n2 b N\n", nullptr, &dataset), LC_ERROR_FORMAT, "CoNLL-U's 10 fields");
    FAILS(try_read("a,D,B\n", nullptr, &dataset), LC_ERROR_FORMAT, "with spaces or tabs between");
    FAILS(try_read("the\n", loaded, &dataset), LC_ERROR_FORMAT, "where 2 are expected");
    FAILS(try_read("x\ta\nx\tb\n", nullptr, &dataset), LC_ERROR_FORMAT,
          "give format=crfsuite or format=conll");
    const char *headed = "word pos tag\n";
    for (int i = 0; i < 9; i++)
        headed = text("%s\n%s", headed, CORPUS);
    FAILS(try_read(headed, nullptr, &dataset), LC_ERROR_FORMAT, "line 1 looks like a header");
}

TEST(attribute_files_have_values_escapes_and_repeats)
{
    const lc_dataset_t *dataset =
        read_text("A\tw=x\\:1:2.5\tw=:\tw=:\nB\tw=a b:-1\n\nB\n", nullptr);
    assert_true(lc_dataset_sequences(dataset) == 2 && lc_dataset_sequence_length(dataset, 0) == 2);
    assert_memory_equal(dataset->matrix.values, ((double[]){2.5, 2, -1}), 3 * sizeof(double));
    const lc_model_t *model = converge(dataset, "logistic C=100");
    assert_string_equal(text("%s|%s|%s", lc_model_column_name(model, 0),
                             lc_model_column_name(model, 1), lc_model_column_name(model, 2)),
                        "w=x:1|w=:|w=a b");
    assert_string_equal(tags_of(model, "\tnew=1\tw=a b:-3\n\tw=x\\:1:9\n"), "B A ");
    double out[4];
    FAILS(lc_predict(model, dense(blobs(1, 3, 1, 0)), LC_OUTPUT_PREDICTION, 0, out, 4, &error),
          LC_ERROR_DATA, "named attributes");
}

TEST(qid_marks_the_sequences_of_svmlight_text)
{
    const lc_dataset_t *dataset =
        read_text("1 qid:7 1:1\n2 qid:7 2:1\n2 qid:10 2:1\n1 qid:7 1:1\n", nullptr);
    assert_true(lc_dataset_sequences(dataset) == 3 && lc_dataset_sequence_length(dataset, 0) == 2);
    NEAR(metric_of(converge(dataset, "tagger variant=plain"), dataset, "accuracy"), 1, 0);
}

TEST(a_tag_that_training_never_saw_counts_as_wrong)
{
    const lc_model_t *model = converge(read_text(CORPUS, nullptr), "tagger variant=plain");
    const lc_dataset_t *test =
        read_text("the D B-NP\ndog N I-NP\nruns V B-LST\n. . O\n\na D B-NP\ncat N I-NP\n", model);
    NEAR(metric_of(model, test, "accuracy"), 5.0 / 6, 1e-15);
    NEAR(metric_of(model, test, "sequence_accuracy"), 0.5, 0);
    NEAR(metric_of(model, test, "chunk_f1"), 2.0 / 3, 1e-15);
}

/* True chunks: X 0-1, X 2, Y 3-4, Y 6, and Y 7 in a new sequence. Found: X 0-2, Y 3-4, Y 6, Y 7. */
TEST(chunks_are_counted_as_conll_does)
{
    const char *truth[] = {"B-X", "I-X", "B-X", "I-Y", "I-Y", "O", "S-Y", "I-Y"};
    const lc_classes_t classes = {5, (const char *[]){"B-X", "B-Y", "E-Y", "I-X", "O"}, nullptr};
    lc_dataset_t *dataset = dense(blobs(8, 1, 1, 0));
    OK(lc_dataset_set_string_labels(dataset, truth, 8, &error));
    OK(lc_dataset_set_sequences(dataset, (int64_t[]){7, 0, 1}, 3, &error));
    lc_metrics_t metrics = {0};
    lc_measure_sequences(&classes, dataset, (double[]){0, 3, 3, 1, 2, 4, 1, 2}, &metrics);
    NEAR(lc_metrics_value(&metrics, "chunk_precision"), 3.0 / 4, 0);
    NEAR(lc_metrics_value(&metrics, "chunk_recall"), 3.0 / 5, 0);
}

TEST(bad_sequences_and_requests_are_refused)
{
    lc_dataset_t *dataset = dense(blobs(6, 3, 2, 1));
    FAILS(try_fit(dataset, "tagger"), LC_ERROR_DATA, "needs sequences");
    FAILS(lc_dataset_set_sequences(dataset, (int64_t[]){2, 3}, 2, &error), LC_ERROR_ARGUMENT,
          "add up to 5");
    FAILS(lc_dataset_set_sequences(dataset, (int64_t[]){7, -1}, 2, &error), LC_ERROR_ARGUMENT,
          "sequence 0 has the length 7");
    const lc_model_t *model = fit(in_sequences(dataset, 3), "tagger");
    int32_t labels[6];
    FAILS(lc_tag(model, dataset, (int32_t[]){-1, 2, 0, 0, 0, 0}, 1, 0, labels, nullptr, 6, &error),
          LC_ERROR_ARGUMENT, "row 1 is pinned to 2");
    FAILS(lc_tag(model, dataset, nullptr, 2, 0, labels, nullptr, 6, &error), LC_ERROR_ARGUMENT,
          "needs 6 x 2");
    FAILS(lc_tag(fit(dataset, "logistic"), dataset, nullptr, 1, 0, labels, nullptr, 6, &error),
          LC_ERROR_ARGUMENT, "not a tagger");
    OK(lc_dataset_set_weights(dataset, (double[]){1, 1, 1, 0, 1, 1}, 6, &error));
    FAILS(try_fit(dataset, "tagger"), LC_ERROR_DATA, "those of sequence 1 differ");
}

RUN(CASE(viterbi_and_the_next_best_equal_enumeration),
    CASE(a_tiny_corpus_is_tagged_as_it_was_taught),
    CASE(the_tagger_is_the_generalised_perceptron_on_a_chain),
    CASE(conll_columns_are_read_as_people_save_them),
    CASE(attribute_files_have_values_escapes_and_repeats),
    CASE(qid_marks_the_sequences_of_svmlight_text),
    CASE(a_tag_that_training_never_saw_counts_as_wrong), CASE(chunks_are_counted_as_conll_does),
    CASE(bad_sequences_and_requests_are_refused))
