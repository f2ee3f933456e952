/* What the user has chosen to look at, and the frame that shows it. All of this runs on the
 * screen's thread, at the cost of one map's prediction, so it never waits for training. */
#pragma once

#include "analyst.h"

enum { MAX_PAINTS = 5 };

/* A kind of terrain, as one of the validation maps shows it. */
struct paint {
    float cost;
    int map, tile;
};

enum override { AS_FLOWN, REVEALED, HIDDEN };

/* Arrays are (tiles) unless noted. */
struct scene {
    const struct dataset *data;
    const struct map_shape *shape;
    int tiles;
    struct tile cursor;

    enum split split;
    int map;
    uint8_t *photos; /* (tiles, tile bytes) */
    float *costs;
    uint8_t *painted;
    struct paint paints[MAX_PAINTS]; /* cheapest first */
    int paint_count;

    uint8_t *overrides; /* of enum override */
    bool drawing;
    int32_t *strokes; /* (ROUTE_MAX_RANGE + 1): the drawn walk, without the way home */
    int stroke_count;
    struct route *drawn;
    int64_t changes; /* to which tiles are seen */

    struct path_solver *solver;
    struct lens lens, rival_lens;
    struct arena arena;
};

bool scene_init(struct scene *scene, const struct dataset *data, struct error *err);
void scene_done(struct scene *scene);

/* Loses the repainting. */
void scene_show_map(struct scene *scene, enum split split, int map);

/* Whether a drawn route, or a revealed or hidden tile, is in force. */
bool scene_changes_tiles(const struct scene *scene);

/* seen (tiles): the drawn route or else `learnt`, with tiles revealed and hidden. */
void scene_seen(const struct scene *scene, const struct route *learnt, uint8_t *seen);

/* A parcel that holds the bulletin, and points into the scene and `analysis` (may be NULL). */
struct frame *scene_frame(struct scene *scene, const struct bulletin *bulletin,
                          const struct analysis *analysis, unsigned details, struct error *err);

/* catalogue.c: lists the tensors. With a model, the layers' and the probe's too. */
void catalogue_tensors(struct insight *insight, const struct frame *frame,
                       const struct bulletin *bulletin, const struct model *model,
                       struct arena *arena);
