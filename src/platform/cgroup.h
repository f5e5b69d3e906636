/* The resource limits of a Linux control group, version 1 or 2. */
#pragma once

/* Each is the minimum over the group and its ancestors, or INFINITY if none sets it. */
typedef struct lc_cgroup_limits {
    double memory_bytes;
    double cpu_count; /* the CPU quota, rounded up, or the size of the cpuset */
    /* `cpu_count` of the group that sets `memory_bytes`: the CPUs that share that memory. */
    double memory_group_cpu_count;
} lc_cgroup_limits_t;

/* Reads the limits of this process. `root` is prefixed to every path, and is "" outside tests. */
lc_cgroup_limits_t lc_read_cgroup_limits(const char *root);
