#include "trips_panels.h"

#include <math.h>

#include "../diagrams/diagram.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { EVERY_GROUP = -2, MOST_TRIPS_DRAWN = 12 };

static uint32_t group_ink(int group)
{
    return group < 0 ? COLOUR_BEST : series_ink(group);
}

static uint32_t group_glyph(int group)
{
    return group < 0 ? U'○' : series_glyph(group);
}

static const struct unexplained_trip *chosen_trip(const struct trips_frame *frame)
{
    return frame->unexplained < 0 ? NULL : &frame->picture->worst[frame->unexplained];
}

/* A large map scrolls to the middle of the chosen trip, or of the map's first. */
static struct tilemap place_tilemap(const struct trips_frame *frame, const struct panel *panel)
{
    const struct trip_evidence *evidence = frame->picture->evidence;
    const struct trip *trip = evidence->list + (chosen_trip(frame) ? chosen_trip(frame)->trip : 0);
    while (trip->map != frame->map)
        trip++;
    const struct grid grid = evidence->shape.grid;
    return panel_tilemap(panel, grid,
                         grid_tile(grid, evidence->steps[trip->first + trip->length / 2]));
}

/* A line with the group's glyph at both ends, or on every tile where a tile is one row high. */
static void draw_trip(const struct tilemap *tilemap, const struct trip_snapshot *picture,
                      int number)
{
    const struct trip *trip = &picture->evidence->list[number];
    const int *tiles = picture->evidence->steps + trip->first;
    const int group = picture->state->group_of[trip->traveller];
    if (tilemap->tile_height != 2)
        tilemap_walk(tilemap, tiles, trip->length, group_ink(group) | BOLD);
    for (int i = 0; i < trip->length; i++)
        if (i == 0 || i == trip->length - 1 || tilemap->tile_height >= 2)
            tilemap_mark(tilemap, grid_tile(tilemap->grid, tiles[i]), group_ink(group) | BOLD,
                         group_glyph(group));
    if (picture->excess[number] > TRIP_EXPLAINED)
        tilemap_mark(tilemap, grid_tile(tilemap->grid, tiles[trip->length / 2]),
                     INK_BAD | BOLD | REVERSE, '?');
}

/* Draws the map's trips of one group or all, or else the chosen trip alone; returns their number.
 */
static int draw_trips(const struct tilemap *tilemap, const struct trips_frame *frame, int group)
{
    const struct trip_snapshot *picture = frame->picture;
    const struct unexplained_trip *chosen = chosen_trip(frame);
    if (chosen && (group == EVERY_GROUP || group == chosen->group)) {
        tilemap_walk(tilemap, chosen->shortest, chosen->length, COLOUR_ROUTE | BOLD);
        draw_trip(tilemap, picture, chosen->trip);
        return 1;
    }
    int count = 0;
    for (int i = 0; !chosen && i < picture->evidence->count; i++) {
        const struct trip *trip = &picture->evidence->list[i];
        if (trip->map == frame->map &&
            (group == EVERY_GROUP || picture->state->group_of[trip->traveller] == group) &&
            count++ < MOST_TRIPS_DRAWN)
            draw_trip(tilemap, picture, i);
    }
    return count;
}

/* Terrain is dark, so that the groups' colours stand out on it. Among 256 colours, only the
 * saturated ones stay apart when dark. */
static uint32_t dimmed(uint32_t colour)
{
    enum { GREYISH = 24, DARKEST = 95 };
    int channels[3], least = 255, most = 0;
    for (int c = 0; c < 3; c++) {
        channels[c] = colour_channel(colour, c);
        least = MIN(least, channels[c]);
        most = MAX(most, channels[c]);
    }
    if (most - least < GREYISH)
        return colour_mix(colour, 0, 0.5);
    for (int c = 0; c < 3; c++)
        channels[c] = (channels[c] - least) * MAX(most * 7 / 10, DARKEST) / (most - least);
    return colour_from(channels[0], channels[1], channels[2]);
}

/* A colour for each class of a map. */
struct palette {
    const uint8_t *terrain;
    uint32_t colours[TRIP_MAX_CLASSES];
};

static uint32_t palette_colour(const void *context, struct half_cell at)
{
    const struct palette *palette = context;
    return palette->colours[palette->terrain[at.tile]];
}

/* How busy each arc is, or with a group what a length of it costs; and the chosen trip over that.
 */
static void draw_network(const struct panel *panel, const struct trips_frame *frame, int group)
{
    const struct trip_snapshot *picture = frame->picture;
    const struct trip_evidence *evidence = picture->evidence;
    const struct unexplained_trip *chosen = chosen_trip(frame);
    struct items arcs = {evidence->drawing, .cursor = -1};
    const int count = arcs.drawing.count;
    SCOPED(arena_done) struct arena arena = {0};
    float *values = arena_take(&arena, count, 3 * sizeof *values);
    if (!values)
        return;
    float *taken = values + count, *cheaper = taken + count;
    struct diagram diagram = {.floats = values, .scale = {RAMP_HEAT}};
    double costs[TRIP_MAX_CLASSES];
    trip_model_costs(&picture->model, MAX(group, 0), costs);
    for (int arc = 0; arc < count; arc++)
        values[arc] =
            group < 0 ? picture->traffic[arc]
                      : (float)(trip_arc_cost(evidence, trip_corrections(picture->state, evidence),
                                              0, arc, costs) /
                                evidence->lengths[arc]);
    if (group >= 0)
        diagram.scale = (struct scale){RAMP_HEAT, 0.5, 2};
    if (chosen && chosen->length > 0 && (group < 0 || group == chosen->group)) {
        const struct trip *trip = &evidence->list[chosen->trip];
        for (int i = 0; i < trip->length; i++)
            taken[evidence->steps[trip->first + i]] = 1;
        for (int i = 0; i < chosen->length; i++)
            cheaper[chosen->shortest[i]] = 1;
        arcs.drawing.start = arcs.drawing.from[chosen->shortest[0]];
        arcs.drawing.goal = arcs.drawing.to[chosen->shortest[chosen->length - 1]];
        diagram.chosen = taken;
        diagram.best = cheaper;
    }
    const struct placement placement = graph_place(&arcs.drawing, &arena);
    arcs.placement = &placement;
    diagram_draw(panel, &arcs, diagram);
}

void trips_map_panel(const struct trips_scene *scene, struct area area)
{
    const struct trips_frame *frame = &scene->frame;
    const struct trip_evidence *evidence = frame->picture->evidence;
    if (trips_on_graph(evidence)) {
        struct panel panel = panel_open(scene->panels, area, "Trips on each arc|Trips");
        draw_network(&panel, frame, EVERY_GROUP);
        if (chosen_trip(frame))
            panel_note(&panel.head, INK_FAINT, "white is cheaper than the trip|white: cheaper");
        return;
    }
    struct panel panel =
        panel_open(scene->panels, area, "Trips on map %d|Trips %d", frame->map, frame->map);
    const struct tilemap tilemap = place_tilemap(frame, &panel);
    struct palette palette = {.terrain = evidence->terrain[frame->map]};
    for (int j = 0; j < evidence->classes; j++)
        palette.colours[j] = dimmed(evidence->legend[j].colour);
    tilemap_paint(&tilemap, palette_colour, &palette);
    const int count = draw_trips(&tilemap, frame, EVERY_GROUP);
    if (count > MOST_TRIPS_DRAWN)
        panel_note(&panel.head, INK_FAINT, "%d of %d", MOST_TRIPS_DRAWN, count);
    panel_note(&panel.foot, INK_FAINT,
               chosen_trip(frame) ? "the yellow dots are cheaper|yellow: cheaper"
                                  : "? marks an unexplained trip|? = unexplained");
}

/* All groups share one, so that a colour means one cost. */
static struct scale cost_scale(const struct trip_model *model)
{
    struct scale scale = {RAMP_HEAT, 0, 2};
    for (int group = 0; group < model->groups; group++) {
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(model, group, costs);
        scale.high =
            fmax(scale.high, scale_fit(RAMP_HEAT, costs, model->classes - model->attributes).high);
    }
    return scale;
}

/* Its title ends in the group's number and glyph. */
static struct panel open_for_group(const struct trips_scene *scene, int group, struct area area,
                                   const char *name)
{
    struct panel panel = panel_open(scene->panels, area, "%s %d", name, group);
    const bool selected = group == scene->frame.group;
    const struct area badge = area_cut_left(&panel.head, 3);
    const uint32_t style = series_ink(group) | BOLD | (selected ? REVERSE : 0);
    draw_text(badge, 0, 0, style, "   ");
    draw_glyph(badge, 1, 0, style, series_glyph(group));
    return panel;
}

void trips_group_panel(const struct trips_scene *scene, int group, struct area area)
{
    const struct trips_frame *frame = &scene->frame;
    const struct trip_snapshot *picture = frame->picture;
    struct panel panel = open_for_group(scene, group, area, "Group");
    if (trips_on_graph(picture->evidence)) {
        draw_network(&panel, frame, group);
    } else {
        const struct tilemap tilemap = place_tilemap(frame, &panel);
        const struct scale scale = cost_scale(&picture->model);
        struct palette palette = {.terrain = picture->evidence->terrain[frame->map]};
        double costs[TRIP_MAX_CLASSES];
        trip_model_costs(&picture->model, group, costs);
        for (int j = 0; j < picture->model.classes; j++)
            palette.colours[j] = scale_colour(scale, costs[j]);
        tilemap_paint(&tilemap, palette_colour, &palette);
        draw_trips(&tilemap, frame, group);
        draw_scale(panel.foot, scale);
    }
    const int size = picture->state->sizes[group];
    panel_note(&panel.head, INK_PLAIN,
               size == 1 ? "%d traveller|%d person|%d" : "%d travellers|%d people|%d", size, size,
               size);
    area_set_hit(panel.inside, HIT_ITEM, group);
}

void trips_costs_panel(const struct trips_scene *scene, int group, struct area area)
{
    enum { NUMBER_WIDTH = 5, ROOM_FOR_TRUTH = 24 };
    const struct trip_snapshot *picture = scene->frame.picture;
    const struct trip_model *model = &picture->model;
    const struct unknown_row *rows =
        scene->frame.inspector->snapshot->unknowns + group * model->classes;
    struct panel panel = open_for_group(scene, group, area, "Costs");
    struct area bars = area_inset(panel.inside, panel.inside.width >= ROOM_FOR_TRUTH, 0);
    const bool truths = !isnan(rows->truth) && bars.width >= ROOM_FOR_TRUTH;
    int name_width = 0;
    for (int j = 0; j < model->classes; j++)
        name_width = MAX(name_width, drawn_width(picture->evidence->legend[j].name));
    const struct area swatches = area_cut_left(&bars, trips_on_graph(picture->evidence) ? 0 : 2);
    const struct area names = area_cut_left(&bars, MIN(name_width, 2 * bars.width / 3));
    const struct area values = area_cut_left(&bars, NUMBER_WIDTH);
    const struct area true_values = area_cut_right(&bars, truths ? NUMBER_WIDTH : 0);
    area_cut_left(&bars, 1);
    const int spacing = bars.height > 2 * model->classes ? 2 : 1;
    const int shown = model->classes <= bars.height ? model->classes : bars.height - 1;
    const double highest = cost_scale(model).high;
    for (int j = 0, y = spacing - 1; j < shown; j++, y += spacing) {
        const struct trip_class *class = &picture->evidence->legend[j];
        draw_pixels(swatches, 0, y, dimmed(class->colour), dimmed(class->colour));
        draw_text(names, 0, y, INK_PLAIN, "%s", class->name);
        draw_text_right(values, y, INK_PLAIN | BOLD, "%.*f",
                        rows[j].value >= 10 || rows[j].value <= -10 ? 0
                        : rows[j].value < 0                         ? 1
                                                                    : 2,
                        rows[j].value);
        draw_text_right(true_values, y, INK_GOOD, "%.2f", rows[j].truth);
        if (j < model->classes - model->attributes)
            draw_meter(area_row(bars, y), rows[j].value / highest, series_ink(group));
    }
    if (shown < model->classes)
        draw_text(panel.inside, 1, shown, INK_FAINT, "and %d more", model->classes - shown);
    if (truths)
        panel_note(&panel.head, INK_GOOD, "true");
    char weights[256] = "";
    for (int m = 0; model->objectives < model->groups && m < model->objectives; m++)
        text_append(weights, sizeof weights, "%s%.0f", m ? ":" : "",
                    100 * model->weights[group][m]);
    if (*weights && !isnan(picture->state->loss))
        panel_note(&panel.foot, INK_FAINT, "weights %s", weights);
    area_set_hit(panel.inside, HIT_ITEM, group);
}

struct flight_picture {
    const struct trips_frame *frame;
    int group;
};

static uint32_t flight_colour(const void *context, struct half_cell at)
{
    enum { SHARED = 0x005f5f, OWN = 0x00afaf };
    const struct flight_picture *shown = context;
    const struct flight *flights = shown->frame->flights;
    if (!flights[shown->group].route->seen[at.tile])
        return tilemap_fog(at.map->grid, at.tile);
    for (int other = 0; other < shown->frame->picture->model.groups; other++)
        if (flights[other].route && !flights[other].route->seen[at.tile])
            return OWN;
    return SHARED;
}

void trips_flight_panel(const struct trips_scene *scene, int group, struct area area)
{
    const struct trips_frame *frame = &scene->frame;
    const struct flight *flight = &frame->flights[group];
    const struct grid grid = frame->picture->evidence->shape.grid;
    struct panel panel = open_for_group(scene, group, area, "Flight");
    if (!flight->route) {
        const char *hint = flight->ordered         ? "waiting to train…"
                           : group == frame->group ? "t trains the drone for this group"
                                                   : "T trains it for every group";
        draw_text_centred(panel.inside, panel.inside.height / 2, INK_FAINT, "%s", hint);
        area_set_hit(panel.inside, HIT_ITEM, group);
        return;
    }
    const struct route *route = flight->route;
    const struct tilemap tilemap = panel_tilemap(&panel, grid, grid_tile(grid, route->walk[0]));
    tilemap_paint(&tilemap, flight_colour, &(struct flight_picture){frame, group});
    tilemap_route(&tilemap, route);
    area_set_hit(panel.inside, HIT_ITEM, group);
    if (flight->finished)
        panel_note(&panel.foot, INK_PLAIN,
                   "regret %.3f, without a drone %.3f|regret %.3f, blind %.3f|regret %.3f",
                   flight->regret, flight->blind_regret, flight->regret, flight->blind_regret,
                   flight->regret);
    else
        panel_note(&panel.foot, INK_ACCENT, "training %.0f%%", 100 * flight->fraction);
    const int differing = flights_differing(flight, &frame->flights[frame->group], grid);
    if (flight->iteration != frame->picture->state->iteration)
        panel_note(&panel.head, INK_WARNING, "of iteration %d|old", flight->iteration);
    else if (differing > 0)
        panel_note(&panel.head, INK_FAINT, "%d tiles differ from flight %d|%d differ", differing,
                   frame->group, differing);
}

static uint32_t unexplained_cell(const void *context, int row, int column, char *text, size_t size)
{
    const struct trip_snapshot *picture = context;
    const struct unexplained_trip *entry = &picture->worst[row];
    const struct trip *trip = &picture->evidence->list[entry->trip];
    if (column == 0)
        snprintf(text, size, "%s", picture->evidence->ids[trip->traveller]);
    else if (column == 2)
        snprintf(text, size, "%d", trip->map);
    else if (picture->excess[entry->trip] >= 10)
        snprintf(text, size, "×%.0f", 1.0 + picture->excess[entry->trip]);
    else
        snprintf(text, size, "+%.0f%%", 100.0 * picture->excess[entry->trip]);
    return column == 0 && entry->group >= 0 ? series_ink(entry->group) : INK_PLAIN;
}

void trips_unexplained_panel(const struct trips_scene *scene, struct area area)
{
    const struct trip_snapshot *picture = scene->frame.picture;
    struct panel panel = panel_open(scene->panels, area, "Not explained");
    static const struct text_column columns[] = {
        {"traveller", 0, false}, {"cost", 5, true}, {"map", 5, true}};
    if (picture->listed == 0)
        draw_text_centred(panel.inside, panel.inside.height / 2, INK_GOOD, "none");
    else
        draw_table(panel.inside, &(struct text_table){
                                     columns, COUNT_OF(columns) - trips_on_graph(picture->evidence),
                                     picture->listed, scene->frame.unexplained, unexplained_cell,
                                     picture, ITEM_UNEXPLAINED});
    const struct label some = count_label(picture->score.unexplained),
                       all = count_label(picture->score.trips);
    panel_note(&panel.foot, INK_PLAIN | BOLD,
               "%s of %s trips cost over %g%% more|%s of %s trips|%s of %s", some.text, all.text,
               100 * TRIP_EXPLAINED, some.text, all.text, some.text, all.text);
}
