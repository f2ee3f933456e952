#include "opo/base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "opo/base/text.h"

void error_set(struct error *err, const char *format, ...)
{
    struct error fresh = {0}; /* an argument may be the old message */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    text_make_printable(fresh.message);
    *err = fresh;
}

void error_locate(struct error *err, const char *format, ...)
{
    char place[sizeof err->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    const bool usage = err->usage;
    error_set(err, "%s: %s", place, err->message);
    err->usage = usage;
}

/* Out of line, as static analysis would otherwise take each owned pointer for a leak. */
void *checked(void *memory, struct error *err)
{
    return memory ? memory : FAIL_NULL(err, "out of memory");
}
