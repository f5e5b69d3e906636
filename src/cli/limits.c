/* As it loads, OpenBLAS starts a thread for each CPU. The library never uses them, but each
 * reserves 128 MB, and if a resource limit refuses that it tries for ever. Only the environment
 * keeps them from starting. So under a limit the command starts again with that set, before any
 * library has. */
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define VARIABLE "OPENBLAS_NUM_THREADS="

static void forgo_blas_threads(int count, char **arguments, char **environment)
{
    (void)count;
    struct rlimit space = {0}, data = {0};
    getrlimit(RLIMIT_AS, &space);
    getrlimit(RLIMIT_DATA, &data);
    if (space.rlim_cur == RLIM_INFINITY && data.rlim_cur == RLIM_INFINITY)
        return;
    size_t size = 0;
    for (; environment[size]; size++)
        if (strncmp(environment[size], VARIABLE, strlen(VARIABLE)) == 0)
            return;
    char setting[] = VARIABLE "1", **longer = (char **)calloc(size + 2, sizeof *longer);
    if (!longer)
        return;
    longer[0] = setting;
    memcpy((void *)(longer + 1), (const void *)environment, size * sizeof *longer);
    execve("/proc/self/exe", arguments, longer);
    free((void *)longer);
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(
    int, char **, char **) = forgo_blas_threads;
