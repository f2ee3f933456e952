#define LANES 4
#define KERNEL_TARGET
#define KERNEL_TABLE kernels_baseline
#include "kernels_table.h"

const struct kernels *kernels(void)
{
#ifdef __x86_64__
    if (vector_level() == VECTOR_AVX512)
        return &kernels_avx512;
    if (vector_level() == VECTOR_AVX2)
        return &kernels_avx2;
#endif
    return &kernels_baseline;
}
