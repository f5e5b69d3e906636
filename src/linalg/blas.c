#include "linalg/blas.h"

#include "linalg/openblas.h"
#include "platform/resources.h"
#include "platform/virtual_memory.h"
#include "runtime/semaphore.h"

/* The maximum fraction of an address space limit for OpenBLAS's buffers. */
static constexpr double MAX_BUFFER_FRACTION = 0.25;

/* The address space that other threads might map between a probe and OpenBLAS's own mapping. */
static constexpr double SAFETY_MARGIN_BYTES = 512 * LC_MEGABYTE;

static struct {
    lc_semaphore_t permits;
    int max_permit_count;    /* by OpenBLAS's buffer table */
    atomic_int buffer_count; /* buffers that OpenBLAS is known to have mapped */
    pthread_mutex_t mutex;   /* guards the rest, and writes to `buffer_count` */
    int permit_count;        /* `buffer_count` under a limit, else the maximum; at least 1 */
    int active_thread_count; /* summed over the active contexts */
    int host_thread_count;   /* OpenBLAS's setting before the first active context */
} gate = {.mutex = PTHREAD_MUTEX_INITIALIZER};

static pthread_once_t gate_once = PTHREAD_ONCE_INIT;

/* The current thread's part of `active_thread_count`: the part that survives a fork. */
static thread_local int local_thread_count;

/* Waits for the routines in progress, so that a child inherits no lock or buffer in use. */
static void prepare_fork(void)
{
    pthread_mutex_lock(&gate.mutex);
    lc_semaphore_acquire(&gate.permits, gate.permit_count);
}

static void resume_parent(void)
{
    lc_semaphore_release(&gate.permits, gate.permit_count);
    pthread_mutex_unlock(&gate.mutex);
}

/* OpenBLAS's thread count is process-wide, so the first context saves it and the last restores it.
 */
static void set_active_thread_count(int thread_count)
{
    if (gate.active_thread_count == 0 && thread_count > 0)
        gate.host_thread_count = lc_openblas_disable_threads();
    else if (gate.active_thread_count > 0 && thread_count == 0)
        lc_openblas_restore_threads(gate.host_thread_count);
    gate.active_thread_count = thread_count;
}

static void resume_child(void)
{
    lc_semaphore_init(&gate.permits, gate.permit_count);
    set_active_thread_count(local_thread_count);
    pthread_mutex_unlock(&gate.mutex);
}

static void init_gate(void)
{
    gate.max_permit_count = lc_openblas_get_max_callers();
    gate.permit_count = 1;
    lc_semaphore_init(&gate.permits, gate.permit_count);
    pthread_atfork(prepare_fork, resume_parent, resume_child);
}

static void lock_gate(void)
{
    pthread_once(&gate_once, init_gate);
    pthread_mutex_lock(&gate.mutex);
}

static void set_permit_count(int permit_count)
{
    if (permit_count > gate.permit_count)
        lc_semaphore_release(&gate.permits, permit_count - gate.permit_count);
    else if (permit_count < gate.permit_count)
        lc_semaphore_acquire(&gate.permits, gate.permit_count - permit_count);
    gate.permit_count = permit_count;
}

static bool can_add_buffers(int added_count, double spare_bytes)
{
    return lc_can_map_memory((size_t)(added_count * LC_OPENBLAS_BUFFER_BYTES + spare_bytes));
}

/* Raises `buffer_count` towards `target_count`, as far as leaves `spare_bytes` of address space. */
static void add_buffers(int target_count, double spare_bytes)
{
    while (target_count > gate.buffer_count &&
           !can_add_buffers(target_count - gate.buffer_count, spare_bytes))
        target_count--;
    if (target_count <= gate.buffer_count)
        return;
    /* Other threads may allocate while the routines in progress finish, so probe again. */
    lc_semaphore_acquire(&gate.permits, gate.permit_count);
    if (can_add_buffers(target_count - gate.buffer_count, spare_bytes)) {
        lc_openblas_map_buffers(target_count);
        gate.buffer_count = target_count;
    }
    lc_semaphore_release(&gate.permits, gate.permit_count);
}

/* Under a limit OpenBLAS must never map a buffer itself, so there is a permit for each that it has.
 * Buffers are added only if the new context's memory budget still fits beside them. */
static void update_permits(double budget_bytes)
{
    const double limit_bytes = lc_get_address_space_limit();
    if (isinf(limit_bytes)) {
        set_permit_count(gate.max_permit_count);
        return;
    }
    const double affordable_count =
        MAX_BUFFER_FRACTION * limit_bytes / LC_OPENBLAS_BUFFER_BYTES - (gate.host_thread_count - 1);
    const double useful_count = fmin(gate.active_thread_count, gate.max_permit_count);
    add_buffers((int)fmin(affordable_count, useful_count),
                isfinite(budget_bytes) ? budget_bytes : SAFETY_MARGIN_BYTES);
    set_permit_count((int)lc_max(1, gate.buffer_count));
}

/* OpenBLAS hangs if another thread takes the space that the probe found. Threads that have just
 * started do that, with 64 MB for each malloc arena, so without a margin this waits for them. */
static void add_first_buffer(void)
{
    add_buffers(1, SAFETY_MARGIN_BYTES);
    if (gate.buffer_count == 0 && can_add_buffers(1, 0)) {
        lc_wait_for_stable_address_space();
        add_buffers(1, 0);
    }
}

lc_status_t lc_blas_reserve(lc_error_t **error)
{
    if (gate.buffer_count == 0) {
        lock_gate();
        add_first_buffer();
        pthread_mutex_unlock(&gate.mutex);
    }
    if (gate.buffer_count == 0)
        return LC_FAIL(error, LC_ERROR_MEMORY,
                       "out of memory: OpenBLAS reserves 128 MB, and the limit set by ulimit -d or "
                       "-v leaves less");
    return LC_OK;
}

static void add_active_threads(int thread_count)
{
    local_thread_count += thread_count;
    set_active_thread_count(gate.active_thread_count + thread_count);
}

lc_context_t lc_blas_context_begin(lc_call_state_t *call, int thread_count, double available_bytes)
{
    lc_context_t context = lc_context_begin(call, thread_count, available_bytes);
    lock_gate();
    add_active_threads(context.thread_count);
    update_permits(context.available_bytes);
    call->blas_thread_count = (int)lc_min(context.thread_count, gate.permit_count);
    add_active_threads(call->blas_thread_count - context.thread_count);
    pthread_mutex_unlock(&gate.mutex);
    context.thread_count = call->blas_thread_count;
    return context;
}

void lc_blas_context_end(lc_context_t *context)
{
    lc_context_end(context);
    lock_gate();
    add_active_threads(-context->call->blas_thread_count);
    pthread_mutex_unlock(&gate.mutex);
}

void lc_blas_enter(void)
{
    pthread_once(&gate_once, init_gate);
    lc_semaphore_acquire(&gate.permits, 1);
    lc_openblas_disable_openmp();
}

void lc_blas_leave(void)
{
    lc_openblas_restore_openmp();
    lc_semaphore_release(&gate.permits, 1);
}

const char *lc_blas_core_name(void)
{
    return lc_openblas_get_core_name();
}
