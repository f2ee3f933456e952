/* The panels that show one map going through optimise, predict, optimise: the paper's Figure 1. */
#pragma once

#include "../widgets/panel.h"
#include "opo/session/frame.h"

/* Arrays are (tiles). */
struct map_picture {
    const struct map_shape *shape;
    struct tile cursor; /* {-1, -1} in a figure */

    const double *pi;
    const struct route *route;
    int range;             /* -1 if there is no drone */
    const uint8_t *seen;   /* the route's tiles, unless some were revealed or hidden */
    const uint8_t *closed; /* no-fly tiles; may be NULL */
    const uint8_t *photos; /* of all tiles */
    const float *costs, *true_costs;
    const uint8_t *path, *best_path;
    double cost, best_cost; /* of those paths, under the true costs */
};

/* The frame's map under an outcome, which may be another branch's. */
struct map_picture map_picture_of(const struct frame *frame, const struct outcome *outcome);

enum map_panel {
    /* The six of Figure 1. */
    MAP_PI,
    MAP_ROUTE,
    MAP_PHOTOS,
    MAP_COST,
    MAP_PATH,
    MAP_BEST_PATH,
    /* MAP_ROUTE over MAP_PHOTOS, for where there is room for four. */
    MAP_FLIGHT,
};

enum { FIGURE_1_PANELS = MAP_BEST_PATH + 1 };

/* Opens the panel and draws all of it. `panels` is NULL in a figure. */
void map_panel_draw(struct panels *panels, struct area area, const struct map_picture *picture,
                    enum map_panel which);

/* The legend of tilemap_paths(), with the cost of each path if there is room. */
void note_path_costs(struct area border, double cost, double best_cost);
