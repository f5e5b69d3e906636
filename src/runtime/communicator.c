#include "runtime/communicator.h"

#include "platform/clock.h"
#include "runtime/text.h"

/* Up to this many values are sent inside the status header, which saves an allreduce. */
static constexpr int INLINE_VALUE_COUNT = 4;

/* The maximum length of one allreduce, so that its count fits in 32 bits. */
static constexpr int CHUNK_LENGTH = 1 << 24;

/* The length of the stack buffer of collectives in which each rank writes separate slots. */
static constexpr int SLOT_COUNT = 2048;

/* The status header. The sums of COUNT and its SQUARE show whether all ranks passed one count. */
enum { FAILED, EXPIRED, COUNT, SQUARE, VALUES };
static constexpr int HEADER_LENGTH = VALUES + INLINE_VALUE_COUNT;

/* Counts are compared modulo this prime, which keeps the sum of their squares exact. */
static constexpr int COUNT_MODULUS = 65521;
static constexpr int FINAL_COUNT = -1;

static void set_failure(const lc_context_t *context, lc_status_t status, const char *message)
{
    lc_error_t *failure = &context->call->communicator->failure;
    if (failure->status == LC_OK) {
        failure->status = status;
        lc_format(failure->message, sizeof failure->message, "%s", message);
    }
    context->call->cancelled = true;
}

static bool call_sum(const lc_context_t *context, double *values, int64_t count)
{
    const lc_communicator_t *communicator = context->call->communicator;
    if (communicator->failure.status == LC_OK &&
        communicator->sum(communicator->user, values, count) != 0)
        set_failure(context, LC_ERROR_CALLBACK, "the sum across workers failed");
    return communicator->failure.status == LC_OK;
}

/* Finds the lowest failed rank by binary search. */
static int32_t find_first_failed_rank(const lc_context_t *context, bool failed)
{
    int32_t first = 0;
    for (int32_t half = LC_MAX_RANKS / 2; half > 0; half /= 2) {
        double failed_count = failed && lc_get_rank(context) < first + half;
        call_sum(context, &failed_count, 1);
        first += failed_count > 0 ? 0 : half;
    }
    return first;
}

static void broadcast_failure(const lc_context_t *context, const lc_error_t *local,
                              bool is_common_to_all)
{
    constexpr int LENGTH = sizeof local->message;
    const int32_t first = find_first_failed_rank(context, local != nullptr);
    double encoded[LENGTH + 1] = {0};
    if (local && first == lc_get_rank(context)) {
        for (int i = 0; local->message[i]; i++)
            encoded[i] = (unsigned char)local->message[i];
        encoded[LENGTH] = local->status;
    }
    if (!call_sum(context, encoded, LENGTH + 1))
        return;
    char cause[LENGTH];
    char message[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        cause[i] = (char)(unsigned char)encoded[i];
    lc_format(message, sizeof message, "worker %d: %.990s", first, cause);
    set_failure(context, (lc_status_t)encoded[LENGTH], is_common_to_all ? cause : message);
}

/* Returns whether no rank has failed and all are about to reduce `count` values. */
static bool exchange_status(const lc_context_t *context, const lc_error_t *local, int64_t count,
                            double *inline_values)
{
    lc_communicator_t *communicator = context->call->communicator;
    const double checksum = (double)(count % COUNT_MODULUS);
    double header[HEADER_LENGTH] = {local != nullptr, lc_get_monotonic_time() >= context->deadline,
                                    checksum, checksum * checksum};
    if (inline_values)
        LC_COPY(header + VALUES, inline_values, count);
    if (!call_sum(context, header, HEADER_LENGTH))
        return false;
    communicator->is_deadline_exceeded = header[EXPIRED] > 0;
    if (header[FAILED] > 0)
        broadcast_failure(context, local, header[FAILED] == communicator->size);
    else if (header[COUNT] != checksum * communicator->size ||
             header[SQUARE] != checksum * checksum * communicator->size)
        set_failure(context, LC_ERROR_CALLBACK,
                    "the workers are out of step: sum must return identical bits on every rank");
    else if (inline_values)
        LC_COPY(inline_values, header + VALUES, count);
    return communicator->failure.status == LC_OK;
}

void lc_allreduce_sum_array(const lc_context_t *context, double *values, int64_t count)
{
    static const lc_error_t cancelled = {LC_ERROR_CANCELLED, "cancelled"};
    if (!context->call->communicator ||
        !exchange_status(context, context->call->cancelled ? &cancelled : nullptr, count,
                         count <= INLINE_VALUE_COUNT ? values : nullptr) ||
        count <= INLINE_VALUE_COUNT)
        return;
    for (int64_t first = 0; first < count; first += CHUNK_LENGTH)
        call_sum(context, values + first, lc_min(CHUNK_LENGTH, count - first));
}

void lc_allreduce_sum_lower(const lc_context_t *context, double *matrix, int64_t order)
{
    if (!context->call->communicator)
        return;
    for (int64_t i = 0; i < order; i++)
        memmove(matrix + i * (i + 1) / 2, matrix + i * order, (size_t)(i + 1) * sizeof *matrix);
    lc_allreduce_sum_array(context, matrix, order * (order + 1) / 2);
    for (int64_t i = order - 1; i >= 0; i--)
        memmove(matrix + i * order, matrix + i * (i + 1) / 2, (size_t)(i + 1) * sizeof *matrix);
}

typedef void (*reduce_fn)(double *result, int32_t rank, int32_t local_rank, double value);

/* Folds the values of all ranks with `reduce`, in rank order. `results` may alias `values`. */
static void reduce_in_rank_order(const lc_context_t *context, const double *values, int64_t count,
                                 reduce_fn reduce, double *results)
{
    const int64_t size = lc_get_rank_count(context), rank = lc_get_rank(context);
    double slots[SLOT_COUNT], local = 0;
    for (int64_t first = 0; first < count * size; first += SLOT_COUNT) {
        const int64_t end = lc_min(first + SLOT_COUNT, count * size);
        for (int64_t index = first; index < end; index++) {
            local = index % size == 0 ? values[index / size] : local;
            slots[index - first] = index % size == rank ? local : 0;
        }
        lc_allreduce_sum_array(context, slots, end - first);
        if (context->call->cancelled)
            return;
        for (int64_t index = first; index < end; index++)
            reduce(&results[index / size], (int32_t)(index % size), (int32_t)rank,
                   slots[index - first]);
    }
}

static void reduce_min(double *result, int32_t, int32_t, double value)
{
    *result = value < *result ? value : *result;
}

static void reduce_prefix_sum(double *result, int32_t rank, int32_t local_rank, double value)
{
    *result += rank < local_rank ? value : 0;
}

void lc_allreduce_min_array(const lc_context_t *context, double *values, int64_t count)
{
    if (context->call->communicator)
        reduce_in_rank_order(context, values, count, reduce_min, values);
}

double lc_exclusive_scan(const lc_context_t *context, double value)
{
    double sum = 0;
    if (context->call->communicator)
        reduce_in_rank_order(context, &value, 1, reduce_prefix_sum, &sum);
    return sum;
}

/* Each double carries a 32-bit word. Each rank zeroes the bytes that it does not own, so the sum of
 * a word that spans several ranks is their concatenation. */
lc_status_t lc_allgather(const lc_context_t *context, const void **bytes, int64_t *size,
                         lc_arena_t *arena, lc_error_t **error)
{
    if (!context->call->communicator)
        return LC_OK;
    const int64_t first = (int64_t)lc_exclusive_scan(context, (double)*size),
                  total = (int64_t)lc_allreduce_sum(context, (double)*size),
                  count = lc_divide_up(total, sizeof(uint32_t));
    LC_TRY(lc_check_cancellation(context, error));
    uint32_t *words = LC_NEW(arena, uint32_t, count);
    LC_TRY(lc_arena_check(arena, error));
    if (*size > 0)
        memcpy((char *)words + first, *bytes, (size_t)*size);
    double slots[SLOT_COUNT];
    for (int64_t index = 0; index < count; index += SLOT_COUNT) {
        const int64_t length = lc_min(SLOT_COUNT, count - index);
        for (int64_t i = 0; i < length; i++)
            slots[i] = words[index + i];
        lc_allreduce_sum_array(context, slots, length);
        LC_TRY(lc_check_cancellation(context, error));
        for (int64_t i = 0; i < length; i++)
            words[index + i] = (uint32_t)slots[i];
    }
    *bytes = words;
    *size = total;
    return LC_OK;
}

lc_status_t lc_communicator_finalize(const lc_context_t *context, const lc_error_t *local,
                                     lc_error_t **error)
{
    return exchange_status(context, local, FINAL_COUNT, nullptr)
               ? LC_OK
               : lc_error_copy(error, &context->call->communicator->failure);
}

lc_status_t lc_communicator_abort(lc_communicator_t *communicator, lc_status_t status,
                                  const char *message, lc_error_t **error)
{
    lc_error_t local = {.status = status};
    lc_format(local.message, sizeof local.message, "%s", message);
    lc_call_state_t call = {.communicator = communicator};
    return lc_communicator_finalize(&(lc_context_t){.call = &call, .deadline = INFINITY}, &local,
                                    error);
}
