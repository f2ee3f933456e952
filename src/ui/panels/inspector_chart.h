/* Draws the charts of the inspector's snapshots. */
#pragma once

#include "../widgets/panel.h"
#include "opo/session/inspector.h"

/* `legend` is a panel's border, or empty for none. */
void inspector_chart_draw(const struct chart *chart, const struct inspector_display *display,
                          struct area area, struct area legend);

/* The chart in a panel of its own. `panels` is NULL in a figure. */
struct panel inspector_chart_panel(struct panels *panels, const struct chart *chart,
                                   const struct inspector_display *display, struct area area);

/* The index of the chart that is shown large. */
int inspector_chosen_chart(const struct snapshot *snapshot,
                           const struct inspector_display *display);
