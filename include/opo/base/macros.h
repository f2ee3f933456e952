#pragma once

#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define CLAMP(value, low, high) MAX(low, MIN(value, high))
