/* The panels that show one row going through optimise, predict, optimise: the paper's Figure 1. */
#pragma once

#include "../widgets/diagram.h"
#include "opo/study/prediction.h"

/* A prediction, ready to be drawn. */
struct loop_picture {
    const struct prediction *prediction;
    struct items sensors, costs;
};

/* `cursor` is a sensor, or -1. */
struct loop_picture loop_picture_of(const struct prediction *prediction, int cursor);

/* Costs on the scale of the row's true ones, so that a colour means one cost. */
struct diagram cost_diagram(const struct loop_picture *picture, const float *costs);

/* The legend of two decisions, with the objective of each if there is room. */
void note_objectives(struct area border, const struct row_result *row);

enum loop_panel {
    /* The six of Figure 1. */
    LOOP_PI,
    LOOP_ROUTE,
    LOOP_READINGS,
    LOOP_COSTS,
    LOOP_DECISION,
    LOOP_BEST_DECISION,
    /* LOOP_ROUTE over LOOP_READINGS, for where there is room for four. */
    LOOP_ROUTE_AND_READINGS,
};

enum { FIGURE_1_PANELS = LOOP_BEST_DECISION + 1 };

/* Opens the panel and draws all of it. `panels` is NULL in a figure. */
void loop_panel_draw(struct panels *panels, struct area area, const struct loop_picture *picture,
                     enum loop_panel which);
