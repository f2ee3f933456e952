#pragma once

#include "opo/base/macros.h"

/* More readings never hurt, so no sensor becomes one to avoid. */
static inline double lowered_pi(double pi, double change)
{
    return MAX(pi - change, MIN(pi, 0.05));
}
