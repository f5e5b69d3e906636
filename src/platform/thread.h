/* Thread creation and scheduling. */
#pragma once

#include <pthread.h>

/* Starts a thread with every signal blocked, so that the host's handlers run only on the host's
 * threads. Returns false if the system refuses. */
[[nodiscard]] bool lc_thread_start(pthread_t *thread, void *(*function)(void *), void *argument);

void lc_thread_yield(void);

/* pthread_cond_wait with a timeout. */
void lc_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, long timeout_ns);
