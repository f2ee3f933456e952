/* PNG pictures. */
#pragma once

#include "opo/io/npy.h"

enum { PICTURE_MAX_PIXELS = 1 << 27 };

/* (height, width, RGB) of 8 bits, or of 16 if the file has them. Transparency is ignored. */
bool picture_read(struct npy *array, const char *path, struct error *err);

/* (height, width): what each pixel stores, be it a grey level, a palette index or 0xRRGGBB.
 * `colours` tells whether it is the last. */
bool picture_read_values(struct npy *array, const char *path, bool *colours, struct error *err);

/* rgb (height, width, RGB), atomically. */
bool picture_write(const char *path, const uint8_t *rgb, int width, int height, struct error *err);
