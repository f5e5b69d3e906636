/* Collective operations for a distributed fit, built on the caller's allreduce-sum callback.
 *
 * Every rank must execute the same sequence of collectives, so control flow may depend only on
 * their results, never on one rank's rows, memory or clock. Each collective starts with a
 * fixed-size allreduce of status flags, in which a failed rank still participates. That prevents
 * deadlock: after a failure the call is cancelled on every rank, and collectives do nothing.
 *
 * Only the calling thread may use a collective. Without a communicator, each behaves as for a
 * single rank. */
#pragma once

#include "runtime/arena.h"
#include "runtime/context.h"

static constexpr int LC_MAX_RANKS = 1 << 16;

typedef struct lc_communicator {
    int32_t rank;
    int32_t size;
    lc_sum_fn sum;
    void *user;
    bool is_deadline_exceeded; /* on any rank, at the last status exchange */
    lc_error_t failure;        /* the first error of any rank */
} lc_communicator_t;

static inline int32_t lc_get_rank(const lc_context_t *context)
{
    return context->call->communicator ? context->call->communicator->rank : 0;
}

static inline int32_t lc_get_rank_count(const lc_context_t *context)
{
    return context->call->communicator ? context->call->communicator->size : 1;
}

/* Each replaces its values by their sums, or minima, over all ranks. The second sums the lower
 * triangle of `matrix` and overwrites the upper one. */
void lc_allreduce_sum_array(const lc_context_t *context, double *values, int64_t count);
void lc_allreduce_sum_lower(const lc_context_t *context, double *matrix, int64_t order);
void lc_allreduce_min_array(const lc_context_t *context, double *values, int64_t count);

static inline double lc_allreduce_sum(const lc_context_t *context, double value)
{
    lc_allreduce_sum_array(context, &value, 1);
    return value;
}

static inline double lc_allreduce_min(const lc_context_t *context, double value)
{
    lc_allreduce_min_array(context, &value, 1);
    return value;
}

static inline double lc_allreduce_max(const lc_context_t *context, double value)
{
    return -lc_allreduce_min(context, -value);
}

static inline bool lc_allreduce_or(const lc_context_t *context, bool condition)
{
    return lc_allreduce_sum(context, condition) > 0;
}

/* The sum of `value` over all lower ranks. */
double lc_exclusive_scan(const lc_context_t *context, double value);

/* Replaces `*bytes` and `*size` by the concatenation over all ranks, in rank order. */
lc_status_t lc_allgather(const lc_context_t *context, const void **bytes, int64_t *size,
                         lc_arena_t *arena, lc_error_t **error);

/* The last collective. `local` is this rank's error or nullptr. Every rank gets the same result. */
lc_status_t lc_communicator_finalize(const lc_context_t *context, const lc_error_t *local,
                                     lc_error_t **error);

/* The only collective of a rank that failed before its fit. Returns the error that all ranks get.
 */
lc_status_t lc_communicator_abort(lc_communicator_t *communicator, lc_status_t status,
                                  const char *message, lc_error_t **error);
