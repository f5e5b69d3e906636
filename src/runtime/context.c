#include "runtime/context.h"

#include "platform/clock.h"
#include "platform/resources.h"
#include "runtime/communicator.h"

static constexpr double DEFAULT_PROGRESS_INTERVAL_SECONDS = 0.1;

/* The minimum work for each thread: about 30 microseconds of dense arithmetic. */
static constexpr double FLOPS_PER_THREAD = 1e6;

static bool is_calling_thread(const lc_call_state_t *call)
{
    return pthread_equal(pthread_self(), call->caller);
}

static void invoke_progress_callback(lc_call_state_t *call)
{
    if (!call->progress || call->cancelled)
        return;
    const lc_solver_result_t *latest_result = &call->latest_result;
    if (call->progress(call->user, call->fraction, latest_result->iterations,
                       latest_result->objective, lc_get_relative_gap(latest_result)))
        call->cancelled = true;
    call->next_progress_time =
        lc_get_monotonic_time() +
        (call->progress_interval > 0 ? call->progress_interval : DEFAULT_PROGRESS_INTERVAL_SECONDS);
}

static void poll_callbacks(void *closure)
{
    lc_call_state_t *call = closure;
    if (call->cancel && call->cancel->requested)
        call->cancelled = true;
    if (call->progress && is_calling_thread(call) &&
        lc_get_monotonic_time() >= call->next_progress_time)
        invoke_progress_callback(call);
}

lc_context_t lc_context_begin(lc_call_state_t *call, int thread_count, double available_bytes)
{
    *call = (lc_call_state_t){.caller = pthread_self(),
                              .latest_result = {.objective = NAN, .gap = NAN}};
    lc_thread_pool_init(&call->pool);
    call->pool.poll = poll_callbacks;
    call->pool.poll_closure = call;
    if (available_bytes == 0) {
        const lc_resources_t resources = lc_get_resources();
        thread_count = thread_count ? thread_count : resources.cpu_count;
        available_bytes = lc_compute_memory_budget(&resources, thread_count);
    } else if (thread_count == 0) {
        thread_count = lc_get_cpu_count();
    }
    return (lc_context_t){.call = call,
                          .thread_count = (int)lc_min(thread_count, LC_MAX_THREADS),
                          .available_bytes = available_bytes,
                          .memory_limit_bytes = available_bytes,
                          .deadline = INFINITY,
                          .progress_scale = 1};
}

void lc_context_end(lc_context_t *context)
{
    lc_thread_pool_deinit(&context->call->pool);
}

static int32_t poll_thread_cancel(void *, double, int64_t, double, double)
{
    return lc_is_thread_cancelled();
}

void lc_context_use_thread_cancel(const lc_context_t *context)
{
    const lc_cancel_t *cancel = lc_get_thread_cancel();
    context->call->cancel = cancel;
    if (cancel && cancel->poll)
        context->call->progress = poll_thread_cancel;
}

int lc_get_thread_count(const lc_context_t *context, double flops)
{
    return (int)fmax(1, fmin(context->thread_count, flops / FLOPS_PER_THREAD));
}

typedef struct parallel_loop {
    const lc_context_t *context;
    lc_task_fn task;
    void *closure;
} parallel_loop_t;

static void run_unless_cancelled(void *closure, int64_t task, int worker)
{
    const parallel_loop_t *loop = closure;
    if (!lc_is_cancelled(loop->context))
        loop->task(loop->closure, task, worker);
}

void lc_parallel_for(const lc_context_t *context, int thread_count, int64_t count, lc_task_fn task,
                     void *closure)
{
    parallel_loop_t loop = {context, task, closure};
    thread_count = (int)lc_min(lc_min(thread_count, context->thread_count), count);
    if (thread_count > 1) {
        lc_thread_pool_run(&context->call->pool, thread_count, count, run_unless_cancelled, &loop);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        run_unless_cancelled(&loop, i, 0);
}

bool lc_is_cancelled(const lc_context_t *context)
{
    poll_callbacks(context->call);
    return context->call->cancelled;
}

bool lc_is_deadline_exceeded(const lc_context_t *context)
{
    if (context->call->communicator)
        return context->call->communicator->is_deadline_exceeded;
    return context->deadline < INFINITY && lc_get_monotonic_time() >= context->deadline;
}

bool lc_is_interrupted(const lc_context_t *context)
{
    return lc_is_deadline_exceeded(context) || lc_is_cancelled(context);
}

lc_status_t lc_check_cancellation(const lc_context_t *context, lc_error_t **error)
{
    if (!lc_is_cancelled(context))
        return LC_OK;
    const lc_solver_result_t *latest_result = &context->call->latest_result;
    if (!is_calling_thread(context->call) || isnan(latest_result->objective))
        return LC_FAIL(error, LC_ERROR_CANCELLED, "cancelled");
    return LC_FAIL(error, LC_ERROR_CANCELLED,
                   "cancelled at iteration %" PRId64 ", with objective %.8g and gap %.2g",
                   latest_result->iterations, latest_result->objective,
                   lc_get_relative_gap(latest_result));
}

void lc_report_progress(const lc_context_t *context, double fraction,
                        const lc_solver_result_t *result)
{
    lc_call_state_t *call = context->call;
    if (!is_calling_thread(call))
        return;
    call->fraction = fmin(1, fmax(call->fraction, context->progress_offset +
                                                      context->progress_scale * fmin(fraction, 1)));
    call->latest_result = *result;
    if (call->progress_interval == 0 || lc_get_monotonic_time() >= call->next_progress_time)
        invoke_progress_callback(call);
}

lc_status_t lc_reserve_memory(lc_context_t *context, double bytes, const char *purpose,
                              lc_error_t **error)
{
    if (bytes > context->available_bytes)
        return LC_FAIL(
            error, LC_ERROR_MEMORY, "%s needs memory_mb of at least %.0f, but it is %.0f", purpose,
            ceil((context->memory_limit_bytes - context->available_bytes + bytes) / LC_MEGABYTE),
            context->memory_limit_bytes / LC_MEGABYTE);
    context->available_bytes -= bytes;
    return LC_OK;
}

const char *lc_get_stop_reason_name(lc_stop_reason_t stop)
{
    static const char *const names[LC_STOP_COUNT] = {"converged",       "separated",  "stalled",
                                                     "iteration_limit", "time_limit", "imported"};
    return names[stop];
}

double lc_get_relative_gap(const lc_solver_result_t *result)
{
    return result->gap == 0 ? 0 : result->gap / fmax(fabs(result->objective), DBL_MIN);
}

void lc_solver_result_add(lc_solver_result_t *sum, const lc_solver_result_t *part)
{
    sum->stop = part->stop > sum->stop ? part->stop : sum->stop;
    sum->iterations += part->iterations;
    sum->objective += part->objective;
    sum->gap += part->gap;
    sum->has_gap_bound |= part->has_gap_bound;
    sum->gap_bound += part->gap_bound;
    sum->algorithms |= part->algorithms;
}
