/* PNG pictures. */
#pragma once

#include <stdint.h>

#include "opo/base/error.h"

enum { PICTURE_MAX_PIXELS = 1 << 27 };

/* These read every colour type and depth; free() the result.
 * (height, width, RGB). Transparency is ignored. */
uint8_t *picture_read(const char *path, int *width, int *height, struct error *err);

/* (height, width): what each pixel stores, be it a grey level, a palette index or 0xRRGGBB.
 * `colours` tells whether it is the last. */
uint32_t *picture_read_values(const char *path, int *width, int *height, bool *colours,
                              struct error *err);

/* rgb (height, width, RGB), atomically. */
bool picture_write(const char *path, const uint8_t *rgb, int width, int height, struct error *err);
