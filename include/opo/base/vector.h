/* One portable binary: vector code is chosen when it runs. */
#pragma once

enum vector_level { VECTOR_BASELINE, VECTOR_AVX2, VECTOR_AVX512 };

/* The widest that this processor has; OPO_VECTOR=baseline or avx2 lowers it. */
enum vector_level vector_level(void);

#ifdef __x86_64__
#define TARGET_AVX2 __attribute__((target("avx2,fma,bmi,bmi2,popcnt")))
#define TARGET_AVX512                                                                              \
    __attribute__((target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512vl,avx512bw,avx512dq")))
#else
#define TARGET_AVX2
#define TARGET_AVX512
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Defines `void name parameters`, which runs the ALWAYS_INLINE function name_body compiled for
 * this processor. Put `static` before it for a private function. */
#define VECTOR_FUNCTION(name, parameters, arguments)                                               \
    void name parameters;                                                                          \
    TARGET_AVX512 static void name##_avx512 parameters                                             \
    {                                                                                              \
        name##_body arguments;                                                                     \
    }                                                                                              \
    TARGET_AVX2 static void name##_avx2 parameters                                                 \
    {                                                                                              \
        name##_body arguments;                                                                     \
    }                                                                                              \
    void name parameters                                                                           \
    {                                                                                              \
        const enum vector_level level = vector_level();                                            \
        if (level == VECTOR_AVX512)                                                                \
            name##_avx512 arguments;                                                               \
        else if (level == VECTOR_AVX2)                                                             \
            name##_avx2 arguments;                                                                 \
        else                                                                                       \
            name##_body arguments;                                                                 \
    }
