#include "opo/base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

struct arena_block {
    struct arena_block *older;
};

void *arena_take(struct arena *arena, size_t count, size_t size)
{
    /* calloc leaves untouched pages unmapped, which aligned_alloc and memset would not. */
    const size_t overhead = sizeof(struct arena_block) + ALIGNMENT;
    const bool fits = size == 0 || count <= (PTRDIFF_MAX - overhead) / size;
    struct arena_block *block = fits ? calloc(1, count * size + overhead) : NULL;
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    char *start = (char *)(block + 1);
    return start + ALIGNMENT - (uintptr_t)start % ALIGNMENT;
}

void *arena_grow(struct arena *arena, void *array, size_t count, size_t size)
{
    enum { FIRST = 16 };
    if (count > 0 && (count < FIRST || (count & (count - 1)))) /* full at each power of two */
        return array;
    void *larger = arena_take(arena, count ? 2 * count : FIRST, size);
    return !larger ? array : count ? memcpy(larger, array, count * size) : larger;
}

void *arena_copy(struct arena *arena, const void *source, size_t bytes)
{
    void *copy = arena_take(arena, bytes, 1);
    return copy && bytes ? memcpy(copy, source, bytes) : copy;
}

const char *arena_format(struct arena *arena, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    const char *copy = arena_copy_text(arena, text);
    return copy ? copy : "";
}

char *arena_copy_text(struct arena *arena, const char *text)
{
    const size_t size = strlen(text) + 1;
    char *copy = arena_take(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void arena_done(struct arena *arena)
{
    struct arena_block *block = arena->newest;
    *arena = (struct arena){0}; /* first, as the arena may live in one of its own blocks */
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}
