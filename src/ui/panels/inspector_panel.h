/* The inspector's panels and charts. */
#pragma once

#include "../views/view.h"
#include "opo/session/inspector.h"

/* Opens its own panel; from 40 by 7 cells up. */
void inspector_panel_draw(struct ui *ui, struct area area);

/* A row for each unknown that fits: its name and value and, given room, its truth and a gauge. */
void inspector_unknowns_draw(const struct snapshot *snapshot, struct area area, bool heading);

/* The subject, the iteration and the activity, on one line. */
void inspector_headline_draw(const struct inspector_frame *frame, struct area line);

/* A panel that says what the last stage did, or at first what the subject is about. */
void inspector_stage_draw(struct panels *panels, const struct snapshot *snapshot, struct area area);

/* `legend` is a panel's border, or empty for none. */
void inspector_chart_draw(const struct chart *chart, const struct inspector_display *display,
                          struct area area, struct area legend);

/* The chart in a panel of its own. `panels` is NULL in a figure. */
struct panel inspector_chart_panel(struct panels *panels, const struct chart *chart,
                                   const struct inspector_display *display, struct area area);

/* The index of the chart that is shown large. */
int inspector_chosen_chart(const struct snapshot *snapshot,
                           const struct inspector_display *display);
