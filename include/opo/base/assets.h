/* Files of assets/ that are built into the binary. */
#pragma once

#include <stddef.h>

struct asset {
    const char *name; /* the path below assets/ */
    const char *text; /* followed by a zero byte */
    size_t size;
};

/* Ends with a NULL name. */
extern const struct asset assets[];

const struct asset *asset_find(const char *name);
