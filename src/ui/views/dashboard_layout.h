/* Where the dashboard's panels go. */
#pragma once

#include "../panels/loop_panels.h"

struct dashboard_layout {
    int map_count; /* 4, or all six of Figure 1 */
    struct area maps[FIGURE_1_PANELS];
    struct area training, inspector;
    struct area tile; /* empty in a narrow window */
};

struct dashboard_layout dashboard_layout(struct area area, struct grid grid);

bool dashboard_shows_all(const struct dashboard_layout *layout, struct grid grid);

/* The same, but without the charts if only that gives each tile a whole row. */
struct dashboard_layout dashboard_layout_for_grids(struct area area, struct grid grid);

/* Two by two, with the charts beside them. `inspecting` gives the inspector a place even where
 * that takes the numbers' own. */
struct dashboard_layout dashboard_layout_for_table(struct area area, bool inspecting);
