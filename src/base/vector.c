#include "opo/base/vector.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static enum vector_level detect_level(void)
{
#ifdef __x86_64__
    const char *limit = getenv("OPO_VECTOR");
    if ((limit && strcmp(limit, "baseline") == 0) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return VECTOR_BASELINE;
    if ((limit && strcmp(limit, "avx2") == 0) || !__builtin_cpu_supports("avx512vl") ||
        !__builtin_cpu_supports("avx512bw") || !__builtin_cpu_supports("avx512dq"))
        return VECTOR_AVX2;
    return VECTOR_AVX512;
#else
    return VECTOR_BASELINE;
#endif
}

enum vector_level vector_level(void)
{
    static atomic_int known = -1;
    int level = atomic_load_explicit(&known, memory_order_relaxed);
    if (level < 0) {
        level = (int)detect_level();
        atomic_store_explicit(&known, level, memory_order_relaxed);
    }
    return (enum vector_level)level;
}
