/* The gate through which every call to OpenBLAS passes. It prevents three failures:
 *
 * - OpenBLAS takes a buffer from a fixed table for each concurrent call, and crashes past its end.
 * - It retries for ever if RLIMIT_AS or RLIMIT_DATA prevents it from mapping a buffer.
 * - Its threads would compete with the library's, which call it on small tiles.
 *
 * A thread holds a permit only during one BLAS or LAPACK routine, never during a callback or a
 * collective. So nested calls and workers that wait for each other cannot deadlock, and a thread
 * waits only for the routines that were queued before its own. */
#pragma once

#include "runtime/context.h"

/* Ensures that OpenBLAS has a buffer, or returns LC_ERROR_MEMORY. Required before using BLAS. */
lc_status_t lc_blas_reserve(lc_error_t **error);

/* lc_context_begin and lc_context_end for a call that uses BLAS. OpenBLAS is single-threaded in
 * between. The context has no more threads than there are permits. */
lc_context_t lc_blas_context_begin(lc_call_state_t *call, int thread_count, double available_bytes);
void lc_blas_context_end(lc_context_t *context);

/* Acquire and release a permit. The macros of linalg/gated_blas.h put them around each routine. */
void lc_blas_enter(void);
void lc_blas_leave(void);

const char *lc_blas_core_name(void);
