/* Errors travel upwards as one line of text; only cli/ and ui/ print them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "opo/base/scoped.h"

struct error {
    char message[1024];
    bool usage; /* the command line was wrong, not the input */
};

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* Control characters in the result are replaced, so a user's text is safe to quote. */
void error_set(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "PLACE: " before the message. */
void error_locate(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* These are false, for `return FAIL(err, ...)`. */
#define FAIL(err, ...) (error_set(err, __VA_ARGS__), error_false())
#define FAIL_AT(err, ...) (error_locate(err, __VA_ARGS__), error_false())
#define FAIL_USAGE(err, ...) (error_set(err, __VA_ARGS__), (err)->usage = true, error_false())
#define FAIL_MEMORY(err) FAIL(err, "out of memory")
#define FAIL_NULL(err, ...) (error_set(err, __VA_ARGS__), NULL)

/* Passes a new allocation on, and explains one that is NULL. */
void *checked(void *memory, struct error *err);

static inline bool error_false(void)
{
    return false;
}
