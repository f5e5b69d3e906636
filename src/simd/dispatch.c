#include "simd/simd.h"

#include <stdatomic.h>
#include <stdlib.h>

static const lc_simd_t *choose(void)
{
    const lc_simd_t *usable[3] = {&lc_simd_baseline};
    int count = 1;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        usable[count++] = &lc_simd_avx2;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
        usable[count++] = &lc_simd_avx512;
#endif
    const char *wanted = getenv("LINCLASS_ISA");
    for (int i = 0; wanted && i < count; i++)
        if (strcmp(wanted, usable[i]->name) == 0)
            return usable[i];
    return usable[count - 1];
}

const lc_simd_t *lc_simd(void)
{
    /* Threads that race here all store the same pointer. */
    static const lc_simd_t *_Atomic chosen;
    if (!chosen)
        chosen = choose();
    return chosen;
}
