/* Travellers' trips together with the terrain that they crossed. It is immutable once gathered. */
#pragma once

#include "opo/data/trips.h"

enum { TRIP_MAX_CLASSES = 64 };

struct trip_class {
    int number; /* the classifier's */
    const char *name;
    uint32_t colour; /* the mean of some of its photos, as 0xRRGGBB */
    double share;    /* of all tiles walked */
};

struct trip_evidence {
    struct map_shape shape;
    struct classifier classifier;
    int classes; /* those that occur on the trips' maps; everything below counts only these */
    struct trip_class legend[TRIP_MAX_CLASSES];

    int maps;
    const uint8_t *const *terrain; /* per map: (tiles) classes, or NULL if no trip crosses it */

    int travellers, count;
    const char **ids;
    int *first_trip;   /* (travellers + 1) */
    struct trip *list; /* by traveller, and then in the order given */
    const int *tiles;
    int straightened; /* trips that lost a loop or a corner, which no costs could explain */
};

/* `clusters` is as for classifier_init(). The result lies in `arena`, and needs neither `trips` nor
 * `data` afterwards. */
const struct trip_evidence *trip_evidence_gather(const struct trips *trips,
                                                 const struct dataset *data, int clusters,
                                                 struct arena *arena, struct error *err);

/* The same from files: the data set that `settings` names, and a TRIPS.csv. */
const struct trip_evidence *trip_evidence_load(const struct data_settings *settings,
                                               const char *path, int clusters, struct arena *arena,
                                               struct error *err);
