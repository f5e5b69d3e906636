#include "runtime/thread_pool.h"

#include "platform/clock.h"
#include "platform/thread.h"

/* A waiting thread yields for this long before it blocks. Solvers start loops microseconds apart,
 * and waking a blocked thread can take 100 microseconds. */
static constexpr double SPIN_SECONDS = 1e-3;

/* Under load a yield costs a whole time slice, so the owner first busy-waits for this long. */
static constexpr double BUSY_WAIT_SECONDS = 1e-4;

/* The maximum time for which the owner blocks between calls of `poll`. */
static constexpr long WAIT_TIMEOUT_NS = 50'000'000;

void lc_thread_pool_init(lc_thread_pool_t *pool)
{
    *pool = (lc_thread_pool_t){.lock = PTHREAD_MUTEX_INITIALIZER,
                               .posted = PTHREAD_COND_INITIALIZER,
                               .finished = PTHREAD_COND_INITIALIZER};
}

static void run_tasks(lc_thread_pool_t *pool, int worker)
{
    for (int64_t index = pool->next_task++; index < pool->task_count; index = pool->next_task++)
        pool->task(pool->closure, index, worker);
}

static void wait_for_generation(lc_thread_pool_t *pool, long long last_generation)
{
    const double deadline = lc_get_monotonic_time() + SPIN_SECONDS;
    while (pool->generation == last_generation && lc_get_monotonic_time() < deadline)
        lc_thread_yield();
    if (pool->generation != last_generation)
        return;
    pthread_mutex_lock(&pool->lock);
    while (pool->generation == last_generation)
        pthread_cond_wait(&pool->posted, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

/* A worker increments `busy_count` before it reads `is_open`, and the owner clears `is_open` before
 * it reads `busy_count`. So either the owner waits for the worker, or the worker skips the loop. */
static void join_loop(lc_thread_pool_t *pool)
{
    pool->busy_count++;
    if (pool->is_open) {
        const int worker_index = pool->next_worker_index++;
        if (worker_index < pool->worker_count)
            run_tasks(pool, worker_index);
    }
    if (--pool->busy_count == 0) {
        pthread_mutex_lock(&pool->lock);
        pthread_cond_signal(&pool->finished);
        pthread_mutex_unlock(&pool->lock);
    }
}

static void *run_worker(void *argument)
{
    lc_thread_pool_t *pool = argument;
    for (long long generation = pool->generation; !pool->is_shut_down;
         generation = pool->generation) {
        join_loop(pool);
        wait_for_generation(pool, generation);
    }
    return nullptr;
}

static void start_threads(lc_thread_pool_t *pool, int requested_count)
{
    while (pool->started_count < requested_count &&
           lc_thread_start(&pool->threads[pool->started_count], run_worker, pool))
        pool->started_count++;
}

static void publish_generation(lc_thread_pool_t *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->generation++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
}

static void wait_with_timeout(lc_thread_pool_t *pool)
{
    pthread_mutex_lock(&pool->lock);
    if (pool->busy_count > 0)
        lc_condition_wait(&pool->finished, &pool->lock, WAIT_TIMEOUT_NS);
    pthread_mutex_unlock(&pool->lock);
}

static void wait_for_workers(lc_thread_pool_t *pool)
{
    const double start = lc_get_monotonic_time();
    while (pool->busy_count > 0 && lc_get_monotonic_time() < start + SPIN_SECONDS)
        if (lc_get_monotonic_time() > start + BUSY_WAIT_SECONDS)
            lc_thread_yield();
    while (pool->busy_count > 0) {
        wait_with_timeout(pool);
        if (pool->poll)
            pool->poll(pool->poll_closure);
    }
}

void lc_thread_pool_run(lc_thread_pool_t *pool, int thread_count, int64_t count, lc_task_fn task,
                        void *closure)
{
    pool->task = task;
    pool->closure = closure;
    pool->task_count = count;
    pool->worker_count = thread_count;
    pool->next_task = 0;
    pool->next_worker_index = 1;
    pool->is_open = true;
    publish_generation(pool);
    if (pool->started_count < thread_count - 1)
        start_threads(pool, thread_count - 1);
    run_tasks(pool, 0);
    pool->is_open = false;
    wait_for_workers(pool);
}

void lc_thread_pool_deinit(lc_thread_pool_t *pool)
{
    pool->is_shut_down = true;
    publish_generation(pool);
    for (int i = 0; i < pool->started_count; i++)
        pthread_join(pool->threads[i], nullptr);
    pthread_cond_destroy(&pool->posted);
    pthread_cond_destroy(&pool->finished);
    pthread_mutex_destroy(&pool->lock);
}
