#include "panel_row.h"

#include <math.h>

int row_height(const struct ui *ui, int width, int count, int limit)
{
    return diagram_height(&ui->picture.costs, width / count, limit);
}

struct area row_next(struct panel_row *row)
{
    return area_column_of(row->area, row->next++, row->count);
}

static struct panel show(struct panel_row *row, const char *title, const struct items *items,
                         struct diagram diagram)
{
    struct panel panel = panel_open(row->ui->panels, row_next(row), "%s", UI_WORDS(row->ui, title));
    diagram_draw(&panel, items, diagram);
    const double here = diagram_value(&diagram, items->cursor);
    if (!isnan(here) && !diagram.signs)
        panel_note(&panel.head, INK_FAINT, "here %s", NUMBER(here));
    return panel;
}

struct panel row_sensors(struct panel_row *row, const char *title, struct diagram diagram)
{
    return show(row, title, &row->ui->picture.sensors, diagram);
}

struct panel row_costs(struct panel_row *row, const char *title, struct diagram diagram)
{
    return show(row, title, &row->ui->picture.costs, diagram);
}

void row_cost_map(struct panel_row *row, const char *title, const float *costs, const float *chosen,
                  const float *best)
{
    struct diagram diagram = cost_diagram(&row->ui->picture, costs);
    diagram.chosen = chosen;
    diagram.best = best;
    row_costs(row, title, diagram);
}

struct panel row_readings(struct panel_row *row, const char *title, const uint8_t *seen,
                          const struct route *route)
{
    return row_sensors(row, title,
                       (struct diagram){.readings = true, .seen = seen, .route = route});
}

struct panel row_decisions(struct panel_row *row, const char *title,
                           const struct row_result *result)
{
    const struct diagram diagram = {
        .readings = true, .chosen = result->decision, .best = result->best_decision};
    const struct panel panel = row_costs(row, title, diagram);
    note_objectives(panel.foot, result);
    return panel;
}

bool thumbnails_fit(const struct ui *ui, int height)
{
    return height >= thumbnail_size(&ui->picture.sensors).rows + 2;
}
