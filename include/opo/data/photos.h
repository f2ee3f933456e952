/* Maps to predict for, of which only the photographed tiles need hold anything. */
#pragma once

#include "opo/data/dataset.h"

struct map_file;

/* One map or many from .npy or .npz, or one from .png. `seen` (tiles) marks the tiles that are
 * checked and read; it must outlast the result. */
struct map_file *map_file_open(const char *path, const struct map_shape *shape, const uint8_t *seen,
                               struct error *err);
void map_file_close(struct map_file *maps);
OWNABLE(map_file_close, struct map_file)

int map_file_count(const struct map_file *maps);

/* As dataset_readings(), on the shape's scale, for the seen tiles. Safe in any thread. */
void map_file_readings(const struct map_file *maps, int map, float *readings);
