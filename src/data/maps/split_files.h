/* One split of a data set in the Warcraft layout. */
#pragma once

#include "opo/io/grids.h"
#include "photo_array.h"

enum { MAX_PARTS = 64 };

/* Squared errors of larger costs could overflow single precision. */
#define MAX_COST 1e12

/* A folder holds this file from before the first of a new set is written until after the last. */
#define UNFINISHED_MARK "UNFINISHED"

enum grid_content { GRID_COSTS, GRID_CLASSES };

struct grid_tally {
    double most;
    bool has_barriers;
};

/* Refuses values that are out of range, and tallies the others. Messages name no file. */
bool grids_check(const struct grid_stack *stack, enum grid_content content,
                 struct grid_tally *tally, struct error *err);

/* An array may come in parts: NAME_part0.npy, NAME_part1.npy and so on. */
struct grid_parts {
    int parts, count;
    struct grid_stack part[MAX_PARTS];
    struct grid_tally tally;
    char path[PATH_SIZE]; /* of the first, or of the file that was looked for */
};

struct split_files {
    int parts, count;
    struct photo_array photos[MAX_PARTS];
    char path[PATH_SIZE];
    struct grid_parts costs, terrain;
    float barrier_cost; /* infinite if there are no barriers */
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

/* Training needs finite costs, so a barrier costs twice the dearest best path, and no less than
 * `least`: no best path crosses one. Fails if barriers close a map. */
bool split_files_price_barriers(struct split_files *files, const struct map_shape *shape,
                                double least, struct error *err);

/* Whether a name is that of a set's array, as train_maps_part0.npy is, or of any of its files. */
bool is_set_array_name(const char *name);
bool is_set_file_name(const char *name);
