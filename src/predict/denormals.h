/* Floats below 1e-38 mean nothing to a network, and some processors take a hundred times as long
 * over them. Between these two calls this thread treats them as 0. */
#pragma once

#ifdef __x86_64__
#include <pmmintrin.h>

static inline unsigned denormals_flush(void)
{
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
    return mode;
}

static inline void denormals_restore(unsigned mode)
{
    _mm_setcsr(mode);
}
#else
static inline unsigned denormals_flush(void)
{
    return 0;
}

static inline void denormals_restore(unsigned mode)
{
    (void)mode;
}
#endif
