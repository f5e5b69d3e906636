#include "runtime/memory_budget.h"

#include <math.h>

static constexpr double BUDGET_FRACTION = 1.0 / 3;
static constexpr double MIN_BUDGET_FRACTION = 0.25;
static constexpr double MIN_BUDGET_BYTES = 2000 * LC_MEGABYTE;

static double compute_min_budget(const lc_resources_t *resources)
{
    const double usable_bytes = fmin(resources->memory_bytes, resources->address_space_bytes);
    return fmin(MIN_BUDGET_BYTES, MIN_BUDGET_FRACTION * usable_bytes);
}

double lc_compute_memory_budget(const lc_resources_t *resources, int thread_count)
{
    /* Other processes share the memory, but only this one's threads share its address space. */
    const double bytes_per_cpu = fmin(resources->memory_bytes / resources->memory_cpu_count,
                                      resources->address_space_bytes / resources->cpu_count);
    const double used_cpu_count = fmin(thread_count, resources->cpu_count);
    return fmax(compute_min_budget(resources), BUDGET_FRACTION * bytes_per_cpu * used_cpu_count);
}

double lc_get_min_memory_budget(void)
{
    const lc_resources_t resources = lc_get_resources();
    return compute_min_budget(&resources);
}
