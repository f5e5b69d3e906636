/* A parallel-for on POSIX threads.
 *
 * A pool belongs to one library call and ends with it, so a forked child inherits none. Threads
 * start on first use. If one fails to start or is scheduled late, the others run its tasks: results
 * depend on the division into tasks, never on which thread runs them. */
#pragma once

#include "runtime/common.h"

#include <pthread.h>
#include <stdatomic.h>

static constexpr int LC_MAX_THREADS = 64; /* the usual MAX_THREADS of OpenBLAS */

/* `worker` is less than the loop's `thread_count`, and unique among concurrent tasks. */
typedef void (*lc_task_fn)(void *closure, int64_t task, int worker);

typedef struct lc_thread_pool {
    void (*poll)(void *closure); /* called by the owner while it waits for the workers */
    void *poll_closure;

    pthread_t threads[LC_MAX_THREADS];
    int started_count;
    pthread_mutex_t lock;
    pthread_cond_t posted;
    pthread_cond_t finished;

    /* The current loop. Incrementing `generation` publishes it; workers join while `is_open`. */
    lc_task_fn task;
    void *closure;
    int64_t task_count;
    int worker_count;
    atomic_llong generation;
    atomic_llong next_task;
    atomic_int next_worker_index;
    atomic_int busy_count;
    atomic_bool is_open;
    atomic_bool is_shut_down;
} lc_thread_pool_t;

void lc_thread_pool_init(lc_thread_pool_t *pool);

/* Runs tasks 0 to count - 1 on up to `thread_count` threads, of which the caller is worker 0. */
void lc_thread_pool_run(lc_thread_pool_t *pool, int thread_count, int64_t count, lc_task_fn task,
                        void *closure);

void lc_thread_pool_deinit(lc_thread_pool_t *pool);
