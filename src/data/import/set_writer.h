/* Streams maps into the files of a new data set. */
#pragma once

#include "../maps/manifest.h"
#include "opo/data/import.h"
#include "opo/io/file.h"

/* A map to be written. */
struct map_record {
    uint8_t *picture; /* (height, width, RGB) */
    uint8_t *photos;  /* as much room again, for a source that has tiles */
    float *costs;
    uint8_t *classes;
};

struct map_source {
    struct map_shape shape;
    struct manifest manifest; /* for the class names */
    int counts[SPLIT_COUNT];
    bool has_terrain[SPLIT_COUNT];
    bool (*make)(void *context, enum split split, int map, const struct map_record *record,
                 struct error *err);
    void *context;
};

bool set_write(const struct map_source *source, const struct destination *to, struct error *err);

/* Makes sure of an empty folder. */
bool destination_prepare(const struct destination *to, bool *created, struct error *err);

/* Removes the files that a set can have, and the folder if it was `created`. */
void destination_undo(const struct destination *to, bool created);

/* Fails if the user has interrupted. */
bool destination_report(const struct destination *to, double fraction, struct error *err);

/* Refuses at once what the disk has no room for. */
bool destination_has_room(const struct destination *to, double bytes, struct error *err);

/* Whether a file of this name belongs in a data set, as train_maps_part0.npy does. */
bool is_set_array_name(const char *name);

/* Lays the photos of a map's tiles out as one picture, whose rows are `stride` bytes apart. */
void photos_join(const struct map_shape *shape, const uint8_t *photos, uint8_t *picture,
                 size_t stride);
