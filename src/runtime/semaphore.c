#include "runtime/semaphore.h"

static pthread_cond_t *get_bucket(lc_semaphore_t *semaphore, long long ticket)
{
    return &semaphore->buckets[ticket % LC_SEMAPHORE_BUCKET_COUNT];
}

void lc_semaphore_init(lc_semaphore_t *semaphore, int permit_count)
{
    *semaphore =
        (lc_semaphore_t){.granted_count = permit_count, .mutex = PTHREAD_MUTEX_INITIALIZER};
    for (int i = 0; i < LC_SEMAPHORE_BUCKET_COUNT; i++)
        semaphore->buckets[i] = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
}

void lc_semaphore_acquire(lc_semaphore_t *semaphore, int permit_count)
{
    const long long ticket = semaphore->requested_count += permit_count;
    if (ticket <= semaphore->granted_count)
        return;
    pthread_mutex_lock(&semaphore->mutex);
    while (ticket > semaphore->granted_count)
        pthread_cond_wait(get_bucket(semaphore, ticket), &semaphore->mutex);
    pthread_mutex_unlock(&semaphore->mutex);
}

void lc_semaphore_release(lc_semaphore_t *semaphore, int permit_count)
{
    const long long last_ticket = semaphore->granted_count += permit_count;
    const long long first_ticket = last_ticket - permit_count + 1;
    if (first_ticket > semaphore->requested_count)
        return;
    pthread_mutex_lock(&semaphore->mutex);
    for (long long ticket = first_ticket; ticket <= last_ticket; ticket++)
        pthread_cond_broadcast(get_bucket(semaphore, ticket));
    pthread_mutex_unlock(&semaphore->mutex);
}
