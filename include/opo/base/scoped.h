/* Local variables that are released on every way out of their scope, so that a function can return
 * at its first failure. Not for GLPK jobs, which may be left by longjmp(). */
#pragma once

#include <stdlib.h>

/* For a struct with a _done function: `SCOPED(arena_done) struct arena arena = {0};` */
#define SCOPED(done) __attribute__((cleanup(done), unused))

/* For a pointer, which may be NULL: `OWNED(pool_delete) struct pool *pool = pool_new(...);`
 * OWNABLE(pool_delete, struct pool) stands beside the declaration of pool_delete(). */
#define OWNED(delete) SCOPED(delete##_owned)
#define OWNABLE(delete, type)                                                                      \
    static inline __attribute__((unused)) void delete##_owned(__typeof__(type) **pointer)          \
    {                                                                                              \
        delete (*pointer);                                                                         \
    }

/* Hands an owned pointer on: `return TAKE(pool);` */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken_ = (pointer);                                                    \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline void free_owned(void *pointer)
{
    free(*(void **)pointer);
}
