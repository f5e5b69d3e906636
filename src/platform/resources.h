/* The CPUs and memory that this process may use. */
#pragma once

typedef struct lc_resources {
    int cpu_count;              /* by the affinity mask and the control group */
    double address_space_bytes; /* by RLIMIT_AS and RLIMIT_DATA, or INFINITY */
    double memory_bytes;        /* physical memory, or the control group's limit if that is less */
    int memory_cpu_count;       /* the CPUs of the machine or group that has `memory_bytes` */
} lc_resources_t;

/* The control group is read once; the affinity mask and the resource limits on every call. */
lc_resources_t lc_get_resources(void);

/* These return one field of lc_get_resources, with fewer system calls. */
int lc_get_cpu_count(void);
double lc_get_address_space_limit(void);

/* The smaller of `memory_bytes` and `address_space_bytes`. */
double lc_get_memory_limit(void);
