/* The thread, memory and time budget of one library call, with its progress and cancellation. */
#pragma once

#include "runtime/cancel.h"
#include "runtime/error.h"
#include "runtime/memory_budget.h"
#include "runtime/thread_pool.h"

/* In increasing order of severity. */
typedef enum lc_stop_reason {
    LC_STOP_CONVERGED,
    LC_STOP_SEPARATED, /* there is no optimum, since a hyperplane separates the classes */
    LC_STOP_STALLED,
    LC_STOP_ITERATION_LIMIT,
    LC_STOP_TIME_LIMIT,
    LC_STOP_IMPORTED, /* fitted by another program */
    LC_STOP_COUNT
} lc_stop_reason_t;

/* The current or final state of a solver. */
typedef struct lc_solver_result {
    lc_stop_reason_t stop;
    int64_t iterations;
    double objective;
    double gap; /* the estimated absolute distance from the optimal objective */

    /* Only the linear models set these. */
    bool has_gap_bound;
    double gap_bound;    /* a duality gap, which that distance cannot exceed */
    uint32_t algorithms; /* a bit for each lc_algorithm_t that ran */
} lc_solver_result_t;

/* The state that all threads of a call share. */
typedef struct lc_call_state {
    lc_thread_pool_t pool;
    lc_progress_fn progress;
    void *user;
    double progress_interval; /* seconds between calls of `progress`; 0 is every iteration */
    const lc_cancel_t *cancel;
    int blas_thread_count;                /* the threads that lc_blas_context_begin registered */
    struct lc_communicator *communicator; /* nullptr unless the fit is distributed */

    atomic_bool cancelled;

    pthread_t caller;
    /* Only `caller` accesses the rest. */
    lc_solver_result_t latest_result;
    double fraction;
    double next_progress_time;
} lc_call_state_t;

/* The budget of a call or of a subtask. Code that runs inside a parallel task gets a copy with
 * `thread_count` 1. Byte counts are doubles, so that size calculations cannot overflow. */
typedef struct lc_context {
    lc_call_state_t *call;
    int thread_count;
    double available_bytes;    /* not yet reserved */
    double memory_limit_bytes; /* the budget of the whole call */
    double deadline;           /* on the monotonic clock */
    /* Progress p of this context is progress_offset + progress_scale * p of the call. */
    double progress_offset;
    double progress_scale;
} lc_context_t;

/* Initialises `call` and returns its root context, which has no deadline or callbacks. 0 selects
 * the default for `thread_count` or `available_bytes`. lc_context_end joins the call's threads. */
lc_context_t lc_context_begin(lc_call_state_t *call, int thread_count, double available_bytes);
void lc_context_end(lc_context_t *context);

/* Makes the call observe the cancel flag that is bound to the current thread, if there is one. */
void lc_context_use_thread_cancel(const lc_context_t *context);

/* The number of threads for which `flops` of work outweighs the wake-up cost. */
int lc_get_thread_count(const lc_context_t *context, double flops);

/* Runs tasks 0 to count - 1 on up to `thread_count` threads. Cancellation skips the remaining
 * tasks, so the caller must check for it before using the results. */
void lc_parallel_for(const lc_context_t *context, int thread_count, int64_t count, lc_task_fn task,
                     void *closure);

/* The offset of partition `index` when `count` items are divided into nearly equal partitions. */
static inline int64_t lc_get_partition_offset(int64_t count, int64_t partition_count, int64_t index)
{
    return count / partition_count * index + lc_min(index, count % partition_count);
}

/* Fast enough to call for every tile. On the calling thread it also invokes the progress callback
 * when that is due. */
bool lc_is_cancelled(const lc_context_t *context);
bool lc_is_deadline_exceeded(const lc_context_t *context);

/* Whether either of those two is true. Once true, it stays true. */
bool lc_is_interrupted(const lc_context_t *context);

/* Returns LC_ERROR_CANCELLED if the call was cancelled. */
lc_status_t lc_check_cancellation(const lc_context_t *context, lc_error_t **error);

/* Reports an iteration to the progress callback. `fraction` is relative to `context`. */
void lc_report_progress(const lc_context_t *context, double fraction,
                        const lc_solver_result_t *result);

/* Subtracts `bytes` from `available_bytes`, or fails with the `memory_mb` that `purpose` needs. */
lc_status_t lc_reserve_memory(lc_context_t *context, double bytes, const char *purpose,
                              lc_error_t **error);

const char *lc_get_stop_reason_name(lc_stop_reason_t stop);

/* Accumulates the result of one subproblem. `sum->stop` becomes the more severe stop reason. */
void lc_solver_result_add(lc_solver_result_t *sum, const lc_solver_result_t *part);

/* The gap divided by the magnitude of the objective. */
double lc_get_relative_gap(const lc_solver_result_t *result);
