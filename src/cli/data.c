/* Reading DATA, whole or in batches. */
#include "cli.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Large enough to keep all threads busy, and small enough for the allocator to reuse. */
enum { BATCH_BYTES = 16 << 20 };

static void on_lost_page(int number)
{
    static const char message[] = "linclass: a mapped array was cut short, or cannot be read; "
                                  "--mmap false reads a copy\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_FAILURE);
}

/* Unlike the library, the command can answer for the signal that a mapping may raise. So it maps
 * every array that it can. */
static lc_status_t prefer_mapping(call_t *call)
{
    sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_lost_page}, nullptr);
    if (!option_is(call->reader, "mmap", "auto"))
        return LC_OK;
    return lc_params_set(call->reader, "mmap", "true", &call->error);
}

static void say_note(const call_t *call, const char *note)
{
    if (!call->flags[FLAG_QUIET] || strncmp(note, "warning: ", strlen("warning: ")) == 0)
        say("%s", note);
}

lc_status_t read_dataset(call_t *call, const char *path)
{
    lc_status_t status = prefer_mapping(call);
    if (status == LC_OK)
        status = lc_dataset_read(path, call->reader, &call->dataset, &call->error);
    for (int32_t i = 0; lc_dataset_note(call->dataset, i); i++)
        say_note(call, lc_dataset_note(call->dataset, i));
    return status;
}

lc_status_t open_stream(call_t *call, const char *path)
{
    const lc_status_t status = prefer_mapping(call);
    return status ? status : lc_reader_open(path, call->reader, &call->stream, &call->error);
}

void say_stream_notes(call_t *call)
{
    for (; lc_reader_note(call->stream, call->notes); call->notes++)
        say_note(call, lc_reader_note(call->stream, call->notes));
}

lc_status_t read_batch(call_t *call, int64_t rows)
{
    lc_dataset_free(call->dataset);
    const lc_status_t status =
        lc_reader_next(call->stream, rows, BATCH_BYTES, &call->dataset, &call->error);
    if (status == LC_OK)
        say_stream_notes(call);
    return status;
}
