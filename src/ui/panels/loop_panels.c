#include "loop_panels.h"

#include <math.h>

#include "../widgets/plot.h"
#include "opo/base/macros.h"

struct loop_picture loop_picture_of(const struct prediction *prediction,
                                    const struct table_placement *placed)
{
    const struct drawing *costs = &prediction->problem->drawing;
    struct items sensors = {*prediction->sensors, -1, HIT_SENSOR, .table = prediction->table};
    if (!prediction->table) {
        sensors.photos = prediction->photos;
        sensors.tile_size = prediction->shape->tile_size;
        sensors.walked = costs->kind == DRAWING_GRID;
        return (struct loop_picture){prediction, sensors, sensors, "tile"};
    }
    sensors.placement = &placed->sensors;
    sensors.readings = prediction->row.readings;
    return (struct loop_picture){prediction,
                                 sensors,
                                 {*costs, -1, HIT_COST, .table = prediction->table,
                                  .placement = &placed->costs,
                                  .readings = prediction->row.true_costs},
                                 costs->kind == DRAWING_GRAPH ? "arc" : "variable"};
}

bool cost_is_seen(const struct loop_picture *picture, int cost)
{
    const int sensor = picture->costs.table ? picture->costs.placement->counterparts[cost] : cost;
    return sensor >= 0 && picture->prediction->row.seen[sensor];
}

void draw_cost_scatter(struct panel panel, const struct loop_picture *picture)
{
    const struct row_result *row = &picture->prediction->row;
    const struct items *costs = &picture->costs;
    const int count = costs->drawing.count;
    struct plot plot = {.x = {.name = "true"}, .y = {.name = "predicted"}, .legend = panel.foot};
    for (int i = 0; i < count; i++) {
        axis_include(&plot.x, row->true_costs[i]);
        axis_include(&plot.y, row->true_costs[i]);
        axis_include(&plot.y, row->costs[i]);
    }
    plot_begin(&plot, panel.inside);
    plot_segment(&plot, plot.x.low, plot.x.low, plot.x.high, plot.x.high, INK_BORDER);
    const bool crowded = 4 * count > plot.field.width * plot.field.height;
    int seen_count = 0;
    for (int seen = 0; seen <= 1; seen++) {
        for (int i = 0; i < count; i++) {
            if (cost_is_seen(picture, i) != seen)
                continue;
            seen_count += seen;
            plot_point(&plot, row->true_costs[i], row->costs[i], seen ? INK_GOOD : series_ink(0),
                       seen      ? U'◆'
                       : crowded ? 0
                                 : U'•');
            area_set_hit(plot_cell(&plot, row->true_costs[i], row->costs[i]), costs->hit, i);
        }
    }
    if (costs->cursor >= 0) {
        const struct area cell =
            plot_cell(&plot, row->true_costs[costs->cursor], row->costs[costs->cursor]);
        area_set_hit(cell, costs->hit, costs->cursor);
        draw_glyph(plot.field, cell.x - plot.field.x - 1, cell.y - plot.field.y, INK_PLAIN | BOLD,
                   '[');
        draw_glyph(plot.field, cell.x - plot.field.x + 1, cell.y - plot.field.y, INK_PLAIN | BOLD,
                   ']');
    }
    if (seen_count > 0)
        plot_legend(&plot, INK_GOOD, "◆", costs->table ? "read" : "seen");
    plot_legend(&plot, series_ink(0), "•", "guessed");
    plot_legend(&plot, INK_BORDER, "╱", "equal");
}

struct diagram cost_diagram(const struct loop_picture *picture, const float *costs)
{
    return (struct diagram){.floats = costs,
                            .scale =
                                scale_fit_floats(RAMP_HEAT, picture->prediction->row.true_costs,
                                                 picture->costs.drawing.count)};
}

void note_objectives(struct area border, const struct row_result *row)
{
    if (border.width >= 32) {
        panel_note(&border, INK_PLAIN, "○ best %s", NUMBER(row->best_objective));
        panel_note(&border, INK_BAD, "● chosen %s", NUMBER(row->objective));
    } else {
        panel_note(&border, INK_PLAIN, "○ best");
        panel_note(&border, INK_BAD, "● chosen|●");
    }
}

static int count_sensors(const struct loop_picture *picture, const uint8_t *mask)
{
    int count = 0;
    for (int i = 0; mask && i < picture->sensors.drawing.count; i++)
        count += mask[i] != 0;
    return count;
}

static void draw_pi(struct panel panel, const struct loop_picture *picture)
{
    const double *pi = picture->prediction->pi;
    const struct scale scale = scale_fit(RAMP_VIRIDIS, pi, picture->sensors.drawing.count);
    const struct route *route = picture->prediction->table ? picture->prediction->route : NULL;
    diagram_draw(&panel, &picture->sensors, (struct diagram){.values = pi, .route = route});
    if (scale.low == scale.high && route)
        panel_note(&panel.head, INK_FAINT, "flat");
    else if (scale.low == scale.high)
        draw_text_centred(panel.inside, panel.inside.height / 2 - 1, COLOUR_FOG, "flat");
}

static void draw_acquisition(struct panel panel, const struct loop_picture *picture,
                             enum loop_panel which)
{
    const struct prediction *prediction = picture->prediction;
    const struct route *route = which == LOOP_READINGS ? NULL : prediction->route;
    const struct diagram diagram = {.readings = which != LOOP_ROUTE,
                                    .seen =
                                        which == LOOP_ROUTE ? route->seen : prediction->row.seen,
                                    .route = route,
                                    .closed = route ? prediction->closed : NULL};
    diagram_draw(&panel, &picture->sensors, diagram);
    const int seen = count_sensors(picture, diagram.seen), all = picture->sensors.drawing.count;
    if (count_sensors(picture, diagram.closed) > 0)
        panel_note(&panel.foot, INK_FAINT, "× no-fly");
    if (diagram.readings)
        panel_note(&panel.foot, INK_FAINT,
                   "%d of %d tiles seen, the rest is fog|%d of %d tiles seen|%d/%d seen", seen, all,
                   seen, all, seen, all);
    else
        panel_note(&panel.foot, INK_FAINT,
                   prediction->range < 0 ? "◆ chosen by π" : "B base  ━ flight|B base");
    if (route && prediction->range < 0) {
        const int count = count_sensors(picture, route->seen);
        panel_note(&panel.head, INK_FAINT, "%d tiles|%d", count, count);
    } else if (route) {
        const int moves = route->length > 0 ? route->length - 1 : 0;
        panel_note(&panel.head, INK_FAINT, "%d/%d moves|%d/%d", moves, prediction->range, moves,
                   prediction->range);
    }
}

/* A picture, and beside it the names where there is room for both. */
static void draw_named(struct panel panel, const struct items *items, struct diagram diagram)
{
    enum { LEAST_WIDTH_FOR_BOTH = 64 };
    if (items->table && items->placement->segments && !items->bars &&
        panel.inside.width >= LEAST_WIDTH_FOR_BOTH) {
        struct items listed = *items;
        listed.bars = true;
        const struct area list = area_cut_right(&panel.inside, MIN(panel.inside.width * 2 / 5, 44));
        diagram_draw(&(struct panel){.inside = area_part(list, 1, 0, list.width, list.height)},
                     &listed, diagram);
    }
    diagram_draw(&panel, items, diagram);
}

static void draw_purchase(struct panel panel, const struct loop_picture *picture)
{
    const struct prediction *prediction = picture->prediction;
    const double *prices = prediction->table->prices;
    int bought = 0, priced = 0;
    double spent = 0;
    for (int i = 0; i < prediction->sensors->count; i++) {
        priced += prices[i] > 0;
        bought += prices[i] > 0 && prediction->row.seen[i];
        spent += prediction->row.seen[i] ? prices[i] : 0;
    }
    const int free = prediction->sensors->count - priced;
    draw_named(panel, &picture->sensors,
               (struct diagram){.readings = true, .seen = prediction->row.seen});
    panel_note(&panel.head, INK_PLAIN, "%d of %s sensors|%d of %s", bought,
               count_label(priced).text, bought, count_label(priced).text);
    if (spent != bought)
        panel_note(&panel.foot, INK_PLAIN, "%.6g spent", spent);
    if (free > 0)
        panel_note(&panel.foot, INK_FAINT, "%d more are free|%d free", free, free);
    panel_note(&panel.foot, INK_GOOD, "◆ bought");
}

static void draw_decision(struct panel panel, const struct loop_picture *picture)
{
    const struct row_result *row = &picture->prediction->row;
    draw_named(
        panel, &picture->costs,
        (struct diagram){.readings = true, .chosen = row->decision, .best = row->best_decision});
    note_objectives(panel.foot, row);
    const double excess = 100 * row->regret;
    if (excess >= 0.05)
        panel_note(&panel.head, excess < 5 ? INK_PLAIN : INK_WARNING,
                   WORDS(picture->prediction, "%.1f%% dearer|+%.1f%%"), excess, excess);
    else if (excess < 0.05)
        panel_note(&panel.head, INK_GOOD,
                   WORDS(picture->prediction, "as cheap as the best|no regret|+0%%"));
}

void loop_panel_draw(struct panels *panels, struct area area, const struct loop_picture *picture,
                     enum loop_panel which)
{
    static const char *const titles[][2] = {
        /* on maps, and on a table */
        [LOOP_PI] = {"π: the worth of a look|π: worth", "π: the worth of each sensor|π by sensor"},
        [LOOP_ROUTE] = {"Route", "Bought"},
        [LOOP_READINGS] = {"Photos: all the model sees|Photos", "Bought"},
        [LOOP_COSTS] = {"Cost, predicted|Cost",
                        "Cost: predicted against true|Cost, predicted|Cost"},
        [LOOP_DECISION] = {"Path", "Path"},
        [LOOP_BEST_DECISION] = {"True cost, and the best path|True cost", "True cost"},
        [LOOP_ROUTE_AND_READINGS] = {"Route", "Bought"},
    };
    const struct prediction *prediction = picture->prediction;
    const struct row_result *row = &prediction->row;
    const bool table = prediction->table;
    const bool no_drone = !table && prediction->range < 0 &&
                          (which == LOOP_ROUTE || which == LOOP_ROUTE_AND_READINGS);
    const struct panel panel =
        panel_open(panels, area, "%s",
                   WORDS(prediction, no_drone ? "Route: sensors|Route" : titles[which][table]));
    if (which == LOOP_PI) {
        draw_pi(panel, picture);
    } else if (which == LOOP_DECISION) {
        draw_decision(panel, picture);
    } else if (which == LOOP_COSTS && table) {
        draw_cost_scatter(panel, picture);
    } else if (which == LOOP_COSTS || which == LOOP_BEST_DECISION) {
        struct diagram diagram =
            cost_diagram(picture, which == LOOP_COSTS ? row->costs : row->true_costs);
        diagram.best = which == LOOP_COSTS ? NULL : row->best_decision;
        diagram_draw(&panel, &picture->costs, diagram);
    } else if (table) {
        draw_purchase(panel, picture);
    } else {
        draw_acquisition(panel, picture, which);
    }
}
