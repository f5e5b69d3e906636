/* The default of `memory_mb`. */
#pragma once

#include "platform/resources.h"

#define LC_MEGABYTE 1048576.0

/* The default budget in bytes of a call with `thread_count` threads: a third of the memory, times
 * the call's fraction of the CPUs that share it, so that parallel calls together use a third. It is
 * never below 2000 MiB or a quarter of what the process may use, whichever is less. */
double lc_compute_memory_budget(const lc_resources_t *resources, int thread_count);

/* That lower bound for this process. It limits allocations that a larger budget would not speed up,
 * such as the copy of a file that could be mapped. */
double lc_get_min_memory_budget(void);
