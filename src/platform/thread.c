#include "platform/thread.h"

#include <sched.h>
#include <signal.h>
#include <time.h>

static constexpr long NS_PER_SECOND = 1'000'000'000;

bool lc_thread_start(pthread_t *thread, void *(*function)(void *), void *argument)
{
    sigset_t all_signals;
    sigset_t caller_mask;
    sigfillset(&all_signals);
    pthread_sigmask(SIG_SETMASK, &all_signals, &caller_mask);
    const bool is_started = pthread_create(thread, nullptr, function, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &caller_mask, nullptr);
    return is_started;
}

void lc_thread_yield(void)
{
    sched_yield();
}

void lc_condition_wait(pthread_cond_t *condition, pthread_mutex_t *mutex, long timeout_ns)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + timeout_ns) / NS_PER_SECOND;
    deadline.tv_nsec = (deadline.tv_nsec + timeout_ns) % NS_PER_SECOND;
    pthread_cond_timedwait(condition, mutex, &deadline);
}
