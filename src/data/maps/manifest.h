/* dataset.json: what the Warcraft layout has no place for. A set need not have one. */
#pragma once

#include "opo/data/classes.h"

enum { CLASS_NAME_SIZE = 48 };

struct manifest {
    int tile_size; /* these three may be OPTION_AUTO */
    struct tile start, goal;
    int class_count;
    char class_names[CLASS_MAX][CLASS_NAME_SIZE];
};

void manifest_defaults(struct manifest *manifest);
bool manifest_load(struct manifest *manifest, const char *folder, struct error *err);

/* Stores the class names, and the rest from `shape`. */
bool manifest_save(const struct manifest *manifest, const struct map_shape *shape,
                   const char *folder, struct error *err);

/* Sets the shape's start and goal to those given, or else to the manifest's, or else to the top
 * left and bottom right corners. */
bool manifest_place_ends(const struct manifest *manifest, const struct data_settings *given,
                         struct map_shape *shape, struct error *err);

/* How many of `maps` to hold out, for validation or for testing. */
int held_out_count(int maps);
