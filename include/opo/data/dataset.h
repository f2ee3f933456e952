/* Past cases to learn from. A row has the readings of some sensors, and the true costs of a
 * decision. In a set of maps, a row is a map, and each tile is a sensor and has a cost. Any number
 * of threads may read one data set. */
#pragma once

#include "opo/base/option.h"
#include "opo/decide/decision.h"

enum split { SPLIT_TRAIN, SPLIT_VAL, SPLIT_TEST, SPLIT_COUNT };
extern const char *const split_names[]; /* ends with NULL */

/* TERRAIN_LAKE has no symmetry: its best paths skirt a lake, far from the diagonal.
 * TERRAIN_CLOUD is open land whose photos show nothing where most best paths run. */
enum terrain_style { TERRAIN_OPEN, TERRAIN_LAKE, TERRAIN_CLOUD };

struct data_settings {
    char folder[OPTION_TEXT_SIZE]; /* --data; empty for generated terrain */
    int size, maps, terrain_seed;  /* of generated terrain; `maps` counts training maps */
    int cols, held_out;            /* ... if not `size`; its validation and test maps, each */
    int terrain;                   /* enum terrain_style */
    int tile_size;                 /* OPTION_AUTO: the data set's own, or else 8 */
    char start_name[OPTION_TEXT_SIZE], goal_name[OPTION_TEXT_SIZE]; /* ROW,COL, a node, or "auto" */
    struct tile start, goal;      /* no options: unless OPTION_AUTO, they overrule those two */
    bool as_bytes;                /* no option: as in struct map_shape */
    char costs[OPTION_TEXT_SIZE]; /* inferred costs from `opo trips`, in place of true ones */
    int group;                    /* whose; OPTION_AUTO for the whole population */

    /* In place of maps; see table.h. */
    char table[OPTION_TEXT_SIZE], decision[OPTION_TEXT_SIZE];
    char catalogue[OPTION_TEXT_SIZE], nodes[OPTION_TEXT_SIZE];
};

/* All over struct data_settings; the first includes the other two. */
extern const struct option_row data_options[], terrain_options[], shape_options[];
void data_defaults(struct data_settings *settings);

/* Refuses settings that lack or exclude each other, as a usage error. */
bool data_check(const struct data_settings *settings, struct error *err);

/* Call it for each setting that a user gave: those of generated terrain do nothing to files. */
bool data_check_given(const struct data_settings *settings, const char *name, struct error *err);

/* What every map of a set has in common. */
struct map_shape {
    struct grid grid;
    int tile_size; /* pixels along a tile's side */
    struct tile start, goal;
    int white;     /* in files that are not 8-bit: 1, 255 or 65535; 0 if the set has none */
    bool as_bytes; /* such files have no white, and are rounded to whole numbers from 0 to 255 */
};

static inline int map_tile_bytes(const struct map_shape *shape)
{
    return shape->tile_size * shape->tile_size * 3;
}

struct dataset;

/* A further bit for `needed`: costs may be absent, and no training map is set aside to validate. */
enum { DATASET_FOR_TRIPS = 1 << SPLIT_COUNT };

/* `needed` has the bit 1 << split for each split that must exist; the others are opened if they
 * do. Without validation maps, the last training maps serve. Every check is made here, so the
 * readers below cannot fail. */
struct dataset *dataset_open(const struct data_settings *settings, unsigned needed,
                             struct error *err);
void dataset_close(struct dataset *data);
OWNABLE(dataset_close, struct dataset)

struct data_counts {
    int sensors, readings /* of the widest sensor */, costs;
};

const struct data_counts *dataset_counts(const struct dataset *data);
int dataset_count(const struct dataset *data, enum split split); /* of rows */

/* What the costs are for. It lasts as long as the data set. */
const struct decision_problem *dataset_problem(const struct dataset *data);

/* How many readings are this sensor's own. The rest are 0. */
int dataset_width(const struct dataset *data, int sensor);

/* readings (sensors, readings). Only sensors with `wanted` set are written; NULL wants all. A
 * tile's readings are (tile_size, tile_size, RGB), where black is 0 and white is 255. */
void dataset_readings(const struct dataset *data, enum split split, int row, const uint8_t *wanted,
                      float *readings);

/* costs (costs) */
void dataset_costs(const struct dataset *data, enum split split, int row, float *costs);

/* Tells data sets apart by all that training reads, wherever their files lie. The first call reads
 * every row. */
uint64_t dataset_identity(const struct dataset *data);

/* An identity that also covers this split. */
uint64_t dataset_add_split(const struct dataset *data, enum split split, uint64_t identity);

/* NULL unless the rows are maps. All that follows is for maps alone. */
const struct map_shape *dataset_shape(const struct dataset *data);

/* False only in a set opened with DATASET_FOR_TRIPS. */
bool dataset_has_costs(const struct dataset *data, enum split split);

/* What stands for an infinite or missing cost; infinite if the split has none. */
double dataset_barrier_cost(const struct dataset *data, enum split split);

/* The readings as bytes: exact if the set is 8-bit, and otherwise rounded, for drawing. */
void dataset_photos(const struct dataset *data, enum split split, int map, const uint8_t *wanted,
                    uint8_t *photos);

static inline bool dataset_is_8_bit(const struct dataset *data)
{
    return dataset_shape(data) && !dataset_shape(data)->white;
}

/* Generated terrain has classes, and so has a split with a _terrain.npy. See also classes.h. */
bool dataset_has_terrain(const struct dataset *data, enum split split);
int dataset_terrain_count(const struct dataset *data);

/* classes (tiles) */
void dataset_terrain(const struct dataset *data, enum split split, int map, uint8_t *classes);

/* Such as "forest"; NULL if the set does not name it. */
const char *dataset_terrain_name(const struct dataset *data, int terrain);

/* Reads the settings' no-fly file, if `path` is not empty, into closed (tiles). */
bool mask_read(const char *path, struct grid grid, uint8_t *closed, struct error *err);
