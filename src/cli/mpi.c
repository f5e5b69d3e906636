/* linclass-mpi: train, with the rows shared among the ranks of an MPI job.
 *
 * Every rank runs the same command, and most mistakes are the same on all. So a rank holds its
 * messages back until the ranks know which of them should speak. */
#include "cli.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;
static FILE *holder;
static char *held;
static size_t held_size;

static void release_messages(bool speaks)
{
    fflush(holder);
    if (speaks)
        fwrite(held, 1, held_size, stderr);
    fseek(holder, 0, SEEK_SET);
}

/* Gives every rank the exit status of the first that failed, which alone says why. */
static int settle(call_t *call, int status)
{
    status = report_error(call, status);
    int first = status != 0 ? rank : ranks;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first < ranks)
        MPI_Bcast(&status, 1, MPI_INT, first, MPI_COMM_WORLD);
    release_messages(first == ranks || first == rank);
    return status;
}

static int32_t sum(void *user, double *values, int64_t count)
{
    (void)user;
    return MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static bool is_labels(const struct setting *setting)
{
    return strcmp(setting->name, "labels") == 0;
}

static int count_labels(const call_t *call)
{
    int count = 0;
    for (int i = 0; i < call->setting_count; i++)
        count += is_labels(&call->settings[i]);
    return count;
}

/* The n-th --labels goes with the n-th shard. */
static lc_status_t read_shard(call_t *call, int shard)
{
    lc_status_t status = LC_OK;
    for (int i = 0, seen = 0; i < call->setting_count; i++)
        if (is_labels(&call->settings[i]) && seen++ == shard)
            status = lc_params_set(call->reader, "labels", call->settings[i].value, &call->error);
    return status ? status : read_dataset(call, call->operands[shard]);
}

/* A rank takes a run of neighbouring shards, so the rows keep their order however many ranks there
 * are. */
static int read_shards(call_t *call)
{
    const int first = (int)((int64_t)call->operand_count * rank / ranks),
              count = (int)((int64_t)call->operand_count * (rank + 1) / ranks) - first;
    if (count == 1)
        return read_shard(call, first) ? EXIT_FAILURE : 0;
    lc_dataset_t **parts = calloc((size_t)count + 1, sizeof(lc_dataset_t *));
    if (!parts)
        return out_of_memory();
    lc_status_t status = LC_OK;
    for (int i = 0; status == LC_OK && i < count; i++) {
        status = read_shard(call, first + i);
        parts[i] = call->dataset;
        call->dataset = nullptr;
    }
    if (status == LC_OK)
        status = lc_dataset_concatenate((const lc_dataset_t *const *)parts, count, &call->dataset,
                                        &call->error);
    for (int i = 0; i < count; i++)
        lc_dataset_free(parts[i]);
    free(parts);
    return status ? EXIT_FAILURE : 0;
}

static int prepare(call_t *call)
{
    const int labels = count_labels(call);
    if (labels != 0 && labels != call->operand_count) {
        say("give --labels once for each shard, in their order: there are %d for %d", labels,
            call->operand_count);
        return EXIT_USAGE;
    }
    int status = require_kind_and_output(call);
    if (status == 0)
        status = prepare_options(call, rank == 0);
    if (status == 0 && lc_params_set_workers(call->params, rank, ranks, sum, nullptr, &call->error))
        status = EXIT_FAILURE;
    return status;
}

static int train(call_t *call)
{
    int status = settle(call, prepare(call));
    if (status == 0)
        status = settle(call, read_shards(call));
    if (status != 0)
        return status;
    call->rows = lc_dataset_rows(call->dataset);
    MPI_Allreduce(MPI_IN_PLACE, &call->rows, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);

    /* From here on the library gives every rank the same news. */
    call->flags[FLAG_QUIET] = rank > 0 ? "" : call->flags[FLAG_QUIET];
    redirect_messages(rank == 0 ? stderr : holder);
    return settle(call, train_and_save(call, rank == 0));
}

static const command_t train_shards_command = {
    .name = "train",
    .summary = "fit one model to the rows of many files, shared among the ranks",
    .usage = "SHARD... -m KIND -o MODEL [--OPTION VALUE ...]",
    .details =
        "Run it under mpirun. Each rank reads its share of the shards, and the first saves the\n"
        "model. The kinds are logistic, probit, linear-svm and ridge; and with --landmarks,\n"
        "svm, svr and kernel-ridge. Give --labels once for each shard, or not at all.\n\n"
        "  -m, --model KIND     the kind of model\n"
        "  -o, --output MODEL   the file to write\n"
        "  --checkpoint FILE    save the fit here as it goes, and go on from it if it is there\n"
        "  --warm-start MODEL   start from an earlier model of the same shape\n"
        "  -q, --quiet          print only warnings and errors\n",
    .operand_count = 1,
    .takes_more = true,
    .flags = 1U << FLAG_MODEL | 1U << FLAG_OUTPUT | 1U << FLAG_CHECKPOINT | 1U << FLAG_WARM_START |
             1U << FLAG_QUIET,
    .reads_data = true,
    .run = train};

int main(int count, char **arguments)
{
    static const command_t *const commands[] = {&train_shards_command, nullptr};
    int provided = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    holder = open_memstream(&held, &held_size);
    if (!holder || (rank > 0 && !freopen("/dev/null", "w", stdout))) {
        perror("linclass-mpi");
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
        return EXIT_FAILURE;
    }
    redirect_messages(holder);
    const int status = run_program("linclass-mpi", commands, count, arguments);
    release_messages(rank == 0);
    fclose(holder);
    free(held);
    MPI_Finalize();
    return status;
}
