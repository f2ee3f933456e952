/* One split of a data set in the Warcraft layout. */
#pragma once

#include "opo/io/grids.h"
#include "photo_array.h"

enum { MAX_PARTS = 64 };

/* An array may come in parts: NAME_part0.npy, NAME_part1.npy and so on. */
struct grid_parts {
    int parts, count;
    struct grid_stack part[MAX_PARTS];
    char path[PATH_SIZE]; /* of the first, or of the file that was looked for */
};

struct split_files {
    int parts, count;
    struct photo_array photos[MAX_PARTS];
    char path[PATH_SIZE];
    struct grid_parts costs, terrain;
    int terrain_count; /* the highest class, plus 1 */
};

/* `source` is a folder or a .npz file. Opens and checks whichever of the split's files exist.
 * Call split_files_done() also after a failure. */
bool split_files_init(struct split_files *files, const char *source, enum split split,
                      struct error *err);
void split_files_done(struct split_files *files);

/* The grid that the costs or the terrain have; NULL without either. */
const struct grid *split_files_grid(const struct split_files *files);

/* Holds all files to the shape of the set. The first split that is not 8-bit sets its `white`. */
bool split_files_check(struct split_files *files, struct map_shape *shape, struct error *err);

/* The part that holds a map, whose number becomes the one within it. */
const struct photo_array *split_files_part(const struct split_files *files, int *map);
void split_files_costs(const struct split_files *files, int map, float *costs);
void split_files_terrain(const struct split_files *files, int map, uint8_t *classes);

/* Squared errors of larger costs could overflow single precision. */
#define MAX_COST 1e12

/* Refuses negative and huge costs, and adds the others to `sum`. Messages name no file. */
bool costs_check(const struct grid_stack *stack, double *sum, struct error *err);
