/* Saving and loading, and files that are not what was saved. */
#include "support.h"

#include <dirent.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

static lc_model_t *load(const char *path)
{
    lc_model_t *model = nullptr;
    OK(lc_model_load(path, &model, &error));
    return keep_model(model);
}

static lc_dataset_t *named_rows(void)
{
    lc_dataset_t *dataset = dense(blobs(6, 2, 3, 2));
    OK(lc_dataset_set_string_labels(dataset, (const char *[]){"b", "", "a\n", "b", "", "a\n"}, 6,
                                    &error));
    return dataset;
}

TEST(a_loaded_model_scores_bit_for_bit)
{
    const lc_dataset_t *datasets[] = {named_rows(), sparse(thinned(blobs(40, 30, 2, 3), 0.1))};
    for (const char *const *recipe = learners; *recipe; recipe++)
        for (int i = 0; i < COUNT(datasets); i++) {
            lc_params_t *params = params_of(*recipe);
            OK(lc_params_set_number(params, "time_limit", 1e3 / 3, &error));
            const lc_model_t *model = fit_with(datasets[i], params);
            OK(lc_model_save(model, scratch_path("model.lcm"), &error));
            const lc_model_t *loaded = load(scratch_path("model.lcm"));
            assert_true(same_bytes(model, loaded));
            assert_true(same_bytes(
                model, load(file_of_bytes(bytes_of(model), (size_t)lc_model_byte_count(model)))));
            NEAR(largest_difference(scores_of(model, datasets[i]), scores_of(loaded, datasets[i])),
                 0, 0);
        }
}

static lc_status_t try_bytes(const unsigned char *bytes, int64_t count, const lc_dataset_t *dataset)
{
    lc_model_t *model = nullptr;
    const lc_status_t status = lc_model_from_bytes(bytes, count, &model, nullptr);
    double out[256];
    for (lc_output_t output = LC_OUTPUT_PREDICTION; model && output <= LC_OUTPUT_PROBABILITIES;
         output++)
        lc_predict(model, dataset, output, 1, out, COUNT(out), nullptr);
    lc_model_free(model);
    return status;
}

TEST(every_truncation_and_changed_byte_is_refused)
{
    const lc_dataset_t *dataset = named_rows();
    const lc_model_t *model = fit(dataset, "logistic scale=standard");
    const int64_t count = lc_model_byte_count(model);
    unsigned char *bytes = bytes_of(model);
    for (int64_t i = 0; i < count; i++) {
        assert_int_equal(try_bytes(bytes, i, dataset), LC_ERROR_FORMAT);
        for (int change = 1; change <= 256; change++) {
            bytes[i]++;
            assert_int_equal(try_bytes(bytes, count, dataset),
                             change < 256 ? LC_ERROR_FORMAT : LC_OK);
        }
    }
}

static void restore_checksum(unsigned char *bytes, int64_t count)
{
    const uint64_t sum = crc32_z(0, bytes, (size_t)count - 8);
    for (int i = 0; i < 8; i++)
        bytes[count - 8 + i] = (unsigned char)(sum >> (8 * i));
}

/* Whatever such a file claims, it is refused or is safe to use, and never asks for much memory. */
static void try_wrong_counts(const lc_model_t *model, const lc_dataset_t *dataset)
{
    const int32_t counts[] = {INT32_MAX, -1, 0, 1, 2, 4};
    const int64_t count = lc_model_byte_count(model);
    const unsigned char *original = bytes_of(model);
    unsigned char *bytes = bytes_of(model);
    for (int64_t at = 0; at < count - 8; at++)
        for (int i = 0; i < COUNT(counts); i++) {
            memcpy(bytes, original, (size_t)count);
            memcpy(bytes + at, &counts[i], sizeof *counts);
            restore_checksum(bytes, count);
            const lc_status_t status = try_bytes(bytes, count, dataset);
            assert_true(status == LC_OK || status == LC_ERROR_FORMAT);
        }
}

/* One model's kind and options, and the rest of another's. */
static lc_status_t try_spliced(const lc_model_t *head, const lc_model_t *tail)
{
    const unsigned char *first = bytes_of(head), *second = bytes_of(tail),
                        *end = memmem(first, (size_t)lc_model_byte_count(head), "STOP", 4),
                        *start = memmem(second, (size_t)lc_model_byte_count(tail), "STOP", 4);
    const int64_t kept = end - first, added = lc_model_byte_count(tail) - (start - second);
    unsigned char *bytes = zeros(kept + added, 1);
    memcpy(mempcpy(bytes, first, (size_t)kept), start, (size_t)added);
    restore_checksum(bytes, kept + added);
    lc_model_t *model = nullptr;
    return lc_model_from_bytes(bytes, kept + added, &model, &error);
}

TEST(a_predictor_of_another_kind_is_refused)
{
    const char *const pairs[][2] = {{"logistic", "svm"},
                                    {"logistic", "lvq"},
                                    {"perceptron", "tagger"},
                                    {"lvq", "logistic"},
                                    {"tagger", "logistic"}};
    const table_t table = blobs(6, 2, 2, 2);
    for (int i = 0; i < COUNT(pairs); i++) {
        const lc_model_t *head = fit(dense(suited(table, pairs[i][0])), pairs[i][0]),
                         *tail = fit(dense(suited(table, pairs[i][1])), pairs[i][1]);
        FAILS(try_spliced(head, tail), LC_ERROR_FORMAT, "malformed");
    }
}

static lc_model_t *import(const char *path)
{
    lc_model_t *model = nullptr;
    OK(lc_model_import(path, 0, &model, &error));
    return keep_model(model);
}

static const char libsvm_model[] = "svm_type nu_svc\nkernel_type rbf\ngamma 0.5\nnr_class 3\n"
                                   "total_sv 3\nrho 0.1 0.2 -1\nlabel 3 1 2\nprobA -1 -2 -3\n"
                                   "probB 0 0.5 1\nnr_sv 1 1 1\nSV\n"
                                   "1 1 1:1\n-1 0.5 1:-1 2:1\n-1 -0.5 2:3\n";

TEST(a_wrong_count_under_a_right_checksum_is_harmless)
{
    const lc_dataset_t *dataset = named_rows();
    for (const char *const *recipe = every_recipe; *recipe; recipe++)
        try_wrong_counts(fit(dense(suited(blobs(6, 2, 3, 2), *recipe)), *recipe), dataset);
    try_wrong_counts(import(file_of(libsvm_model)), dataset);
}

TEST(a_cut_import_is_refused_and_a_changed_one_is_harmless)
{
    const lc_dataset_t *dataset = named_rows();
    char changed[sizeof libsvm_model];
    for (size_t at = 0; at < strlen(libsvm_model); at++) {
        lc_model_t *model = nullptr;
        FAILS(lc_model_import(file_of_bytes(libsvm_model, at), 0, &model, &error), LC_ERROR_FORMAT,
              at ? "line " : "empty");
        for (const char *letter = "09 \n:-e"; *letter; letter++) {
            memcpy(changed, libsvm_model, sizeof changed);
            changed[at] = *letter;
            const lc_status_t status = lc_model_import(file_of(changed), 0, &model, nullptr);
            assert_true(status == LC_OK || status == LC_ERROR_FORMAT);
            if (model)
                assert_int_equal(
                    try_bytes(bytes_of(keep_model(model)), lc_model_byte_count(model), dataset),
                    LC_OK);
        }
    }
}

/* LIBSVM needs indices that rise, and a caller's rows need not. */
TEST(an_export_sorts_indices_and_counts_an_array_from_one)
{
    const double values[] = {1, 2, -1, 0.5, 3, -2};
    const int32_t indices[] = {39, 0, 20, 3, 39, 20}, starts[] = {0, 2, 4, 6};
    lc_dataset_t *dataset = nullptr;
    OK(lc_dataset_borrow_csr(values, LC_F64, indices, starts, LC_I32, 3, 40, &dataset, &error));
    OK(lc_dataset_set_integer_labels(keep_dataset(dataset), (int64_t[]){4, 8, 4}, 3, &error));
    const lc_model_t *model = fit(dataset, "svm");
    const char *caveat = "";
    OK(lc_model_export(model, scratch_path("model"), "libsvm", &caveat, &error));
    assert_null(caveat);
    const lc_model_t *back = import(scratch_path("model"));
    NEAR(largest_difference(scores_of(model, dataset), scores_of(back, dataset)), 0, 1e-14);
}

TEST(other_files_are_named_for_what_they_are)
{
    lc_model_t *loaded = nullptr;
    FAILS(lc_model_load(file_of("1 1:1\n"), &loaded, &error), LC_ERROR_FORMAT,
          "not a linclass model");
    const lc_model_t *model = fit(named_rows(), "logistic");
    unsigned char *bytes = bytes_of(model);
    bytes[8] = 3;
    restore_checksum(bytes, lc_model_byte_count(model));
    FAILS(lc_model_from_bytes(bytes, lc_model_byte_count(model), &loaded, &error), LC_ERROR_FORMAT,
          "needs a newer linclass");
}

static int count_files(void)
{
    DIR *folder = opendir(scratch_path(""));
    int count = -2;
    while (folder && readdir(folder))
        count++;
    if (folder)
        closedir(folder);
    return count;
}

TEST(a_failed_save_leaves_the_earlier_file_whole)
{
    const lc_model_t *earlier = fit(named_rows(), "logistic"),
                     *later = fit(named_rows(), "logistic C=2");
    const char *path = scratch_path("model.lcm");
    OK(lc_model_save(earlier, path, &error));
    struct rlimit roomy;
    getrlimit(RLIMIT_FSIZE, &roomy);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, roomy.rlim_max});
    const lc_status_t status = lc_model_save(later, path, &error);
    setrlimit(RLIMIT_FSIZE, &roomy);
    FAILS(status, LC_ERROR_IO, "model.lcm: cannot write");
    assert_true(same_bytes(load(path), earlier));
    assert_int_equal(count_files(), 1);
    FAILS(lc_model_save(later, scratch_path("no/such.lcm"), &error), LC_ERROR_IO, "cannot create");
}

TEST(a_full_device_fails_a_save_and_an_export)
{
    const lc_model_t *model = fit(dense(blobs(6, 2, 3, 2)), "svm");
    FAILS(lc_model_save(model, "/dev/full", &error), LC_ERROR_IO, "No space left");
    FAILS(lc_model_export(model, "/dev/full", "libsvm", nullptr, &error), LC_ERROR_IO,
          "No space left");
}

static void die(int signal_number)
{
    (void)signal_number;
    raise(SIGKILL);
}

/* The limit on a file's size places the kill at an exact byte. */
static void save_until_killed(const lc_model_t *model, const char *path, int64_t bytes)
{
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)bytes, (rlim_t)bytes});
        _exit(lc_model_save(model, path, nullptr));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

TEST(a_process_that_is_killed_while_it_saves_leaves_the_earlier_file_whole)
{
    const lc_model_t *earlier = fit(named_rows(), "logistic"), *later = fit(named_rows(), "svm");
    const char *path = scratch_path("model.lcm");
    const int64_t count = lc_model_byte_count(later), places[] = {0, count / 2, count - 1};
    save_until_killed(later, path, count / 2);
    assert_int_equal(access(path, F_OK), -1);
    OK(lc_model_save(earlier, path, &error));
    for (int i = 0; i < COUNT(places); i++) {
        save_until_killed(later, path, places[i]);
        assert_true(same_bytes(load(path), earlier));
    }
    OK(lc_model_save(later, path, &error));
    assert_true(same_bytes(load(path), later));
}

TEST(saving_keeps_links_and_permissions)
{
    const char *path = file_of("old"), *link = scratch_path("link");
    assert_int_equal(chmod(path, 0600), 0);
    assert_int_equal(symlink(strrchr(path, '/') + 1, link), 0);
    const lc_model_t *model = fit(named_rows(), "logistic");
    OK(lc_model_save(model, link, &error));
    struct stat file;
    assert_true(lstat(link, &file) == 0 && S_ISLNK(file.st_mode));
    assert_true(stat(path, &file) == 0 && (file.st_mode & 0777) == 0600);
    assert_true(same_bytes(load(path), model));
}

RUN(CASE(a_loaded_model_scores_bit_for_bit), CASE(every_truncation_and_changed_byte_is_refused),
    CASE(a_wrong_count_under_a_right_checksum_is_harmless),
    CASE(a_predictor_of_another_kind_is_refused),
    CASE(a_cut_import_is_refused_and_a_changed_one_is_harmless),
    CASE(an_export_sorts_indices_and_counts_an_array_from_one),
    CASE(other_files_are_named_for_what_they_are),
    CASE(a_failed_save_leaves_the_earlier_file_whole),
    CASE(a_full_device_fails_a_save_and_an_export),
    CASE(a_process_that_is_killed_while_it_saves_leaves_the_earlier_file_whole),
    CASE(saving_keeps_links_and_permissions))
