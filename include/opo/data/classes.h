/* Terrain classes of tiles, and what each class costs to groups of travellers. */
#pragma once

#include <jansson.h>

#include "opo/data/dataset.h"

/* A tile's features are its mean red, green and blue, and its roughness. */
enum { CLASS_MAX = 256, CLASS_FEATURES = 4, CLASS_MAX_GROUPS = 64, CLASS_DEFAULT_CLUSTERS = 8 };

struct classifier {
    int count;
    bool from_photos; /* by the nearest centroid, and not by the set's own terrain */
    double centroids[CLASS_MAX][CLASS_FEATURES];
};

/* With OPTION_AUTO, takes the training split's own terrain if it has any. Otherwise clusters a
 * sample of its tile photos, into `clusters` or CLASS_DEFAULT_CLUSTERS classes. */
bool classifier_init(struct classifier *classifier, const struct dataset *data, int clusters,
                     struct error *err);

/* classes (tiles). Unless `from_photos`, the split must have terrain. Safe in any thread. */
void classifier_apply(const struct classifier *classifier, const struct dataset *data,
                      enum split split, int map, uint8_t *classes);

/* What --costs reads. At 140 kB, it belongs on the heap. */
struct class_costs {
    struct classifier classifier;
    int tile_size, groups;
    double shares[CLASS_MAX_GROUPS]; /* of the population; they sum to 1 */
    double costs[CLASS_MAX_GROUPS][CLASS_MAX];
};

/* The stored form, for json_file_save(): {"format", "version", "tile_size", "centroids" if any,
 * "groups": [{"share", "costs"}]}. A caller may add keys at either level; loading ignores them. */
json_t *class_costs_to_json(const struct class_costs *table);
bool class_costs_load(struct class_costs *table, const char *path, struct error *err);

/* As dataset_open(), with `table` in place of the file that settings->costs names. */
struct dataset *dataset_open_with_costs(const struct data_settings *settings,
                                        const struct class_costs *table, unsigned needed,
                                        struct error *err);

/* costs (classes) of one group or, for OPTION_AUTO, the population's mean. Groups count from 0. */
void class_costs_of_group(const struct class_costs *table, int group, float *costs);
