/* A counting semaphore that admits threads in order of arrival, so that none starves. Without
 * contention each operation is one atomic addition. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

static constexpr int LC_SEMAPHORE_BUCKET_COUNT = 64;

typedef struct lc_semaphore {
    atomic_llong requested_count; /* permits ever requested; a request's ticket is the new total */
    atomic_llong granted_count;   /* the initial permits, plus all that were ever released */
    pthread_mutex_t mutex;
    pthread_cond_t
        buckets[LC_SEMAPHORE_BUCKET_COUNT]; /* by ticket, so a release wakes few threads */
} lc_semaphore_t;

/* Also resets a semaphore in the child of a fork. */
void lc_semaphore_init(lc_semaphore_t *semaphore, int permit_count);

void lc_semaphore_acquire(lc_semaphore_t *semaphore, int permit_count);
void lc_semaphore_release(lc_semaphore_t *semaphore, int permit_count);
