/* What the user has chosen to look at, and the frame that shows it. All of this runs on the
 * screen's thread, at the cost of one map's prediction, so it never waits for training. */
#pragma once

#include "evaluator.h"

enum { MAX_PAINTS = 5 };

/* A kind of terrain, as one of the validation maps shows it. */
struct paint {
    float cost;
    int map, tile;
};

enum override { AS_FLOWN, REVEALED, HIDDEN };

/* Arrays are (tiles) unless noted. */
struct selection {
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
    struct predictor_cache cache, compared_cache;
    struct arena arena;
};

bool selection_init(struct selection *selection, const struct dataset *data, struct error *err);
void selection_done(struct selection *selection);

/* Loses the repainting. */
void selection_show_map(struct selection *selection, enum split split, int map);

/* Whether a drawn route, or a revealed or hidden tile, is in force. */
bool selection_changes_tiles(const struct selection *selection);

/* seen (tiles): the drawn route or else `learnt`, with tiles revealed and hidden. */
void selection_seen(const struct selection *selection, const struct route *learnt, uint8_t *seen);

/* A block that holds the snapshot, and points into the selection and `analysis` (may be NULL). */
struct frame *selection_frame(struct selection *selection, const struct trainer_snapshot *snapshot,
                              const struct analysis *analysis, unsigned wanted, struct error *err);

/* tensor_list.c: lists the tensors. With a model, the layers' and the probe's too. */
void list_tensors(struct frame_details *details, const struct frame *frame,
                  const struct trainer_snapshot *snapshot, const struct model *model,
                  struct arena *arena);
