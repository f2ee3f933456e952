/* Measurements over the steps of training. */
#pragma once

#include "../views/view.h"

/* The curves of regret and loss. */
void training_panel_draw(struct ui *ui, struct area area);

/* One curve, and a line at the present step. Its axis reaches from 0 to `top` at least, or with NaN
 * is stretched to show late gains. A click gives a step. */
void draw_series(struct ui *ui, struct area area, const char *title, struct series series,
                 double top, const char *if_empty);
