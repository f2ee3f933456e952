/* Lets another thread, or a signal handler, cut a long stage short. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

/* NULL never cancels. */
static inline bool cancelled(const atomic_bool *flag)
{
    return flag && atomic_load_explicit(flag, memory_order_relaxed);
}
