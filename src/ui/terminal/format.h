#pragma once

#include <stdarg.h>
#include <stdio.h>

/* In a function whose last parameters are `format, ...`: prints them into an array. */
#define FORMAT_INTO(array, format)                                                                 \
    do {                                                                                           \
        va_list arguments_;                                                                        \
        va_start(arguments_, format);                                                              \
        vsnprintf(array, sizeof(array), format, arguments_);                                       \
        va_end(arguments_);                                                                        \
    } while (0)
