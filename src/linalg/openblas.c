#include "linalg/openblas.h"

#include "runtime/common.h"

#include <cblas.h>
#include <stdlib.h>

/* OpenBLAS exports these without declaring them. A serial build may lack the thread count. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);
[[gnu::weak]] extern int blas_cpu_number;

/* Defined only if OpenBLAS or the host links an OpenMP runtime. */
[[gnu::weak]] int omp_get_max_threads(void);
[[gnu::weak]] void omp_set_num_threads(int thread_count);

/* The table has max(50, 2 * MAX_THREADS) entries. Half are left for OpenBLAS's own threads. */
static constexpr int MIN_CALLER_COUNT = 25;
static constexpr int MAX_CALLER_COUNT = 512;

static thread_local int host_openmp_thread_count;

int lc_openblas_get_max_callers(void)
{
    /* A serial build may lack the locks that concurrent callers need. */
    if (openblas_get_parallel() == OPENBLAS_SEQUENTIAL)
        return 1;
    static const char key[] = "MAX_THREADS=";
    const char *setting = strstr(openblas_get_config(), key);
    const long max_thread_count = setting ? strtol(setting + strlen(key), nullptr, 10) : 0;
    return (int)lc_clamp(max_thread_count, MIN_CALLER_COUNT, MAX_CALLER_COUNT);
}

void lc_openblas_map_buffers(int buffer_count)
{
    void *buffers[MAX_CALLER_COUNT];
    for (int i = 0; i < buffer_count; i++)
        buffers[i] = blas_memory_alloc(0);
    for (int i = 0; i < buffer_count; i++)
        blas_memory_free(buffers[i]);
}

static bool uses_openmp(void)
{
    return omp_set_num_threads && openblas_get_parallel() == OPENBLAS_OPENMP;
}

/* openblas_set_num_threads also restarts the thread pool that a fork has stopped, and raises SIGINT
 * if a thread cannot start. Assigning the variable leaves that to the host's next parallel call. */
static void set_thread_count(int thread_count)
{
    if (uses_openmp())
        return;
    if (&blas_cpu_number && openblas_get_parallel() == OPENBLAS_THREAD)
        blas_cpu_number = thread_count;
    else
        openblas_set_num_threads(thread_count);
}

int lc_openblas_disable_threads(void)
{
    const int thread_count = openblas_get_num_threads();
    set_thread_count(1);
    return thread_count;
}

void lc_openblas_restore_threads(int thread_count)
{
    /* Any other value was set by the host in the meantime. */
    if (openblas_get_num_threads() == 1)
        set_thread_count(thread_count);
}

void lc_openblas_disable_openmp(void)
{
    if (uses_openmp()) {
        host_openmp_thread_count = omp_get_max_threads();
        omp_set_num_threads(1);
    }
}

void lc_openblas_restore_openmp(void)
{
    if (uses_openmp())
        omp_set_num_threads(host_openmp_thread_count);
}

const char *lc_openblas_get_core_name(void)
{
    return openblas_get_corename();
}
