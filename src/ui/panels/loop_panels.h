/* The panels that show one row going through optimise, predict, optimise: the paper's Figure 1. */
#pragma once

#include "../diagrams/diagram.h"
#include "opo/study/prediction.h"

/* A prediction, ready to be drawn. */
struct loop_picture {
    const struct prediction *prediction;
    struct items sensors, costs;
    const char *cost_noun; /* what has a cost: a tile, an arc or a variable */
};

/* With no cursors. `placed` counts only for a table. */
struct loop_picture loop_picture_of(const struct prediction *prediction,
                                    const struct table_placement *placed);

/* A text or format that is written for maps, in the words that suit the prediction's data and
 * decision: rows for maps, values for costs. It lasts to the end of the block. */
#define WORDS(prediction, text) reworded(prediction, text, (char[WORDS_SIZE]){""})

enum { WORDS_SIZE = 640 };
const char *reworded(const struct prediction *prediction, const char *text, char *words)
    __attribute__((format_arg(2)));

/* Whether a sensor that was read gives this cost. */
bool cost_is_seen(const struct loop_picture *picture, int cost);

/* A scatter plot of predicted against true costs, in an open panel. */
void draw_cost_scatter(struct panel panel, const struct loop_picture *picture);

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
