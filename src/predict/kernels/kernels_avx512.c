#include "kernels.h"

#ifdef __x86_64__
#define LANES 16
#define KERNEL_TARGET TARGET_AVX512
#define KERNEL_TABLE kernels_avx512
#include "kernels_table.h"
#endif
