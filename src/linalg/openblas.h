/* OpenBLAS's threads and buffers, for its POSIX threads, OpenMP and serial builds. Only the gate in
 * linalg/blas.c uses these. */
#pragma once

/* An upper bound on the address space of one buffer: 128 MiB and padding. */
static constexpr double LC_OPENBLAS_BUFFER_BYTES = 129 << 20;

/* The number of concurrent callers for which the buffer table has entries. */
int lc_openblas_get_max_callers(void);

/* Makes OpenBLAS map `buffer_count` buffers, if it has fewer free ones. It keeps them until exit.
 * Does not return while the address space is insufficient. */
void lc_openblas_map_buffers(int buffer_count);

/* Sets the process-wide thread count to 1 and returns the previous one; and restores that. */
int lc_openblas_disable_threads(void);
void lc_openblas_restore_threads(int thread_count);

/* The same for the current thread's OpenMP thread count, which an OpenMP build uses instead. */
void lc_openblas_disable_openmp(void);
void lc_openblas_restore_openmp(void);

const char *lc_openblas_get_core_name(void);
