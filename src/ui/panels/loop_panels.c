#include "loop_panels.h"

#include <ctype.h>

struct loop_picture loop_picture_of(const struct prediction *prediction, int cursor)
{
    const struct items sensors = {*prediction->sensors, cursor, .photos = prediction->photos,
                                  .tile_size = prediction->shape->tile_size};
    struct loop_picture picture = {prediction, sensors, sensors};
    picture.costs.walked = prediction->problem->drawing.kind == DRAWING_GRID;
    return picture;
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
    diagram_draw(&panel, &picture->sensors, (struct diagram){.values = pi});
    if (scale.low == scale.high)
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

static void draw_decision(struct panel panel, const struct loop_picture *picture)
{
    const struct row_result *row = &picture->prediction->row;
    diagram_draw(
        &panel, &picture->costs,
        (struct diagram){.readings = true, .chosen = row->decision, .best = row->best_decision});
    note_objectives(panel.foot, row);
    const double excess = 100 * row->regret;
    if (excess >= 0.05)
        panel_note(&panel.head, excess < 5 ? INK_PLAIN : INK_WARNING, "%.1f%% dearer|+%.1f%%",
                   excess, excess);
    else if (excess < 0.05)
        panel_note(&panel.head, INK_GOOD, "as cheap as the best|no regret|+0%%");
}

void loop_panel_draw(struct panels *panels, struct area area, const struct loop_picture *picture,
                     enum loop_panel which)
{
    const struct row_result *row = &picture->prediction->row;
    const char *noun = picture->prediction->problem->kind->noun;
    if (which == LOOP_PI) {
        draw_pi(panel_open(panels, area, "π: the worth of a look|π: worth"), picture);
    } else if (which == LOOP_COSTS) {
        const struct panel panel = panel_open(panels, area, "Cost, predicted|Cost");
        diagram_draw(&panel, &picture->costs, cost_diagram(picture, row->costs));
    } else if (which == LOOP_DECISION) {
        draw_decision(panel_open(panels, area, "%c%s", toupper(*noun), noun + 1), picture);
    } else if (which == LOOP_BEST_DECISION) {
        const struct panel panel =
            panel_open(panels, area, "True cost, and the best %s|True cost", noun);
        struct diagram diagram = cost_diagram(picture, row->true_costs);
        diagram.best = row->best_decision;
        diagram_draw(&panel, &picture->costs, diagram);
    } else {
        const char *title = which == LOOP_READINGS           ? "Photos: all the model sees|Photos"
                            : picture->prediction->range < 0 ? "Route: sensors|Route"
                                                             : "Route";
        draw_acquisition(panel_open(panels, area, "%s", title), picture, which);
    }
}
