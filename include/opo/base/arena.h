/* Allocations that are freed together. Take a group, then test `failed` once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "opo/base/error.h"

/* Starts as {0}. */
struct arena {
    struct arena_block *newest;
    bool failed;
};

/* Zeroed and aligned for any vector; NULL, with `failed` set, if there is no room. */
void *arena_take(struct arena *arena, size_t count, size_t size);
#define ARENA_ARRAY(arena, type, count) ((type *)arena_take(arena, (size_t)(count), sizeof(type)))

/* An array of `count` that only this call has grown, with room for one more. It starts as NULL, and
 * stays as it was if there is no room. */
void *arena_grow(struct arena *arena, void *array, size_t count, size_t size);

void *arena_copy(struct arena *arena, const void *source, size_t bytes);
char *arena_copy_text(struct arena *arena, const char *text);

/* Up to a kilobyte; "" if there is no room. */
const char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Frees everything and leaves the arena ready for reuse. */
void arena_done(struct arena *arena);
