#include "kernels.h"

#ifdef __x86_64__
#define LANES 8
#define KERNEL_TARGET TARGET_AVX2
#define KERNEL_TABLE kernels_avx2
#include "kernels_table.h"
#endif
