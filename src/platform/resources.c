#include "platform/resources.h"

#include "platform/cgroup.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

/* Cached, because reading the files costs as much as a small fit. */
static pthread_once_t system_limits_once = PTHREAD_ONCE_INIT;
static lc_resources_t system_limits;

static void read_system_limits(void)
{
    const lc_cgroup_limits_t group = lc_read_cgroup_limits("");
    const double online_count = (double)sysconf(_SC_NPROCESSORS_ONLN);
    const double physical_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double memory_cpu_count =
        group.memory_bytes < physical_bytes ? group.memory_group_cpu_count : online_count;
    system_limits =
        (lc_resources_t){.cpu_count = (int)fmax(1, fmin(group.cpu_count, online_count)),
                         .memory_bytes = fmin(group.memory_bytes, physical_bytes),
                         .memory_cpu_count = (int)fmax(1, fmin(memory_cpu_count, online_count))};
}

int lc_get_cpu_count(void)
{
    pthread_once(&system_limits_once, read_system_limits);
    cpu_set_t affinity;
    if (sched_getaffinity(0, sizeof affinity, &affinity) != 0)
        return system_limits.cpu_count;
    return (int)fmin(CPU_COUNT(&affinity), system_limits.cpu_count);
}

double lc_get_address_space_limit(void)
{
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    struct rlimit data = address_space;
    getrlimit(RLIMIT_AS, &address_space);
    getrlimit(RLIMIT_DATA, &data);
    const rlim_t bytes =
        data.rlim_cur < address_space.rlim_cur ? data.rlim_cur : address_space.rlim_cur;
    return bytes == RLIM_INFINITY ? (double)INFINITY : (double)bytes;
}

double lc_get_memory_limit(void)
{
    pthread_once(&system_limits_once, read_system_limits);
    return fmin(system_limits.memory_bytes, lc_get_address_space_limit());
}

lc_resources_t lc_get_resources(void)
{
    pthread_once(&system_limits_once, read_system_limits);
    lc_resources_t resources = system_limits;
    resources.cpu_count = lc_get_cpu_count();
    resources.address_space_bytes = lc_get_address_space_limit();
    return resources;
}
