/* Diagrams side by side, of which the debugger's views are made. */
#pragma once

#include "../views/view.h"

struct panel_row {
    struct ui *ui;
    struct area area;
    int count, next;
};

/* The height of a row of `count` diagrams in this width. */
int row_height(const struct ui *ui, int width, int count, int limit);

/* The next panel's area. */
struct area row_next(struct panel_row *row);

/* These open the next panel and draw in it, with the value at the cursor on its head. Titles are as
 * for panel_open(). */
struct panel row_sensors(struct panel_row *row, const char *title, struct diagram diagram);
struct panel row_costs(struct panel_row *row, const char *title, struct diagram diagram);

/* Costs, with decisions that may be NULL. */
void row_cost_map(struct panel_row *row, const char *title, const float *costs, const float *chosen,
                  const float *best);

/* What the sensors `seen` read, under a route that may be NULL. */
struct panel row_readings(struct panel_row *row, const char *title, const uint8_t *seen,
                          const struct route *route);

/* The chosen decision against the best. */
struct panel row_decisions(struct panel_row *row, const char *title,
                           const struct row_result *result);

/* Whether a panel of this height shows thumbnails whole. */
bool thumbnails_fit(const struct ui *ui, int height);
