/* From travellers' paths to a flight plan: a column for all the trips, and one for each group. */
#include <math.h>

#include "../panels/inspector_panel.h"
#include "../panels/trips_panels.h"
#include "opo/base/macros.h"

enum {
    COLUMN_WIDTH = 20,
    LEAST_COLUMNS = 3,
    COSTS_HEIGHT = 7,
    FIT_HEIGHT = 5,
    LEAST_TILEMAP_HEIGHT = 14
};

static struct trip_session *trips_of(const void *state)
{
    return *(struct trip_session *const *)state;
}

/* A graph has neither flights nor several maps. */
static bool on_grid(const struct ui *ui)
{
    const struct trip_snapshot *picture = trip_session_frame(trips_of(ui->state)).picture;
    return !picture || !trips_on_graph(picture->evidence);
}

static const struct action actions[] = {
    {"n", "trips step", "one iteration on", "step"},
    {"N", "trips back", "one iteration back", "step"},
    {"t", "trips train", "train the drone for the selected group", "train", on_grid},
    {"T", "trips train all", "train it for every group", NULL, on_grid},
    {"Left h", "trips group previous", "select the group before", "group"},
    {"Right l", "trips group next", "select the next group", "group"},
    {"u Down j", "trips unexplained", "the next trip that is not explained", "unexplained"},
    {"U Up k", "trips unexplained previous", "the one before", NULL},
    {"[", "trips map previous", "the map before", "map", on_grid},
    {"]", "trips map next", "the next map", "map", on_grid},
    {".", "trips step stage", "one stage on", "stage"},
    {",", "trips back stage", "one stage back", "stage"},
    {"i", "trips play", "play or pause", "play"},
    {"+ =", "trips set groups up", "more groups", "groups"},
    {"-", "trips set groups down", "fewer groups", "groups"},
    {"w", "trips set noise up", "more noise in the simulation", NULL},
    {"W", "trips set noise down", "less noise", NULL},
    {"Home r", "trips rewind", "back to iteration 0", NULL},
    {"End f", "trips finish", "run to the end", NULL},
    {"o", "trips open ", "open a data set or arcs, and a TRIPS.csv", "open"},
    {0},
};

static bool open_view(struct ui *ui, void *state, struct error *err)
{
    return (*(struct trip_session **)state = trip_session_new(ui->session, err));
}

static void close_view(void *state)
{
    trip_session_delete(trips_of(state));
}

static void show(struct ui *ui)
{
    struct error err;
    if (!trip_session_start(trips_of(ui->state), &err))
        session_say(ui->session, MESSAGE_FAILURE, "%s", err.message);
}

static void draw_headline(struct ui *ui, struct area line, struct area area)
{
    (void)area;
    const struct trips_frame frame = trip_session_frame(trips_of(ui->state));
    inspector_headline_draw(frame.inspector, line);
}

static void draw_fit(const struct trips_scene *scene, struct area area)
{
    const struct trip_snapshot *picture = scene->frame.picture;
    const struct trip_forecast *forecast = &picture->state->forecast;
    const struct panel panel = panel_open(scene->panels, area, "Fit");
    struct area inside = area_inset(panel.inside, 1, 0);
    if (inside.width >= 44 && inside.height >= 5) {
        inspector_chart_draw(scene->frame.inspector->snapshot->charts,
                             &(struct inspector_display){.axes = {AXES_DEFAULT, AXES_DEFAULT}},
                             area_cut_right(&inside, inside.width - 20), (struct area){0});
        area_cut_right(&inside, 2);
    }
    draw_field(&inside, "explained", INK_PLAIN | BOLD, "%.1f%%",
               100 - 100.0 * picture->score.unexplained / picture->score.trips);
    draw_field(&inside, "by length", INK_FAINT, "%.1f%%",
               100 - 100.0 * picture->baseline.unexplained / picture->baseline.trips);
    if (!isnan(picture->accuracy))
        draw_field(&inside, "right group", INK_GOOD, "%.0f%%", 100 * picture->accuracy);
    if (forecast->trips)
        draw_field(
            &inside, "held out", INK_GOOD, "%.0f%% retraced",
            100 * (forecast->corrected ? forecast->with_corrections : forecast->by_attributes));
    draw_field(&inside, "loss", INK_PLAIN, "%s", number_label(picture->state->loss, 4).text);
    draw_field(&inside, "travellers", INK_PLAIN, "%s",
               count_label(picture->evidence->travellers).text);
    draw_field(&inside, "trips", INK_PLAIN, "%s", count_label(picture->evidence->count).text);
}

/* Given room, costs and flights have a row each; otherwise a flight takes the place of its costs.
 */
static void draw(struct ui *ui, struct area area)
{
    const struct trips_scene scene = {ui->panels, trip_session_frame(trips_of(ui->state))};
    const struct trip_snapshot *picture = scene.frame.picture;
    if (!picture) {
        const struct panel panel = panel_open(ui->panels, area, "Trips");
        draw_text_centred(panel.inside, panel.inside.height / 2, INK_FAINT, "opening…");
        return;
    }
    const bool graph = trips_on_graph(picture->evidence);
    const int groups = picture->model.groups;
    const int shown = MIN(groups, MIN(area.width / COLUMN_WIDTH, MAX_PANELS / 3 - 1) - 1);
    const int first = CLAMP(scene.frame.group - shown / 2, 0, groups - shown);
    const int columns = MAX(shown + 1, LEAST_COLUMNS - graph), width = area.width / columns;
    struct area words = area_cut_bottom(&area, area.height < 18 ? 0 : area.width < 140 ? 5 : 4);
    const bool three_rows = !graph && area.height >= 2 * LEAST_TILEMAP_HEIGHT + COSTS_HEIGHT;
    const int tilemap_height =
        graph ? area.height - CLAMP(area.height / 3, COSTS_HEIGHT - 1, 2 * COSTS_HEIGHT)
              : panel_tilemap_height(picture->evidence->shape.grid, width,
                                     (area.height - three_rows * COSTS_HEIGHT + !three_rows) / 2);
    const struct area top = area_cut_top(&area, tilemap_height);
    const struct area middle = area_cut_top(&area, three_rows ? area.height - tilemap_height : 0);

    trips_map_panel(&scene, area_column_of(top, 0, columns));
    for (int i = 0; i < shown; i++)
        trips_group_panel(&scene, first + i, area_column_of(top, 1 + i, columns));
    struct area list = area_column_of(area, 0, columns);
    const struct area fit = three_rows                      ? area_column_of(middle, 0, columns)
                            : list.height >= 2 * FIT_HEIGHT ? area_cut_top(&list, FIT_HEIGHT)
                                                            : area_cut_left(&words, width);
    draw_fit(&scene, fit);
    trips_unexplained_panel(&scene, list);
    for (int i = 0; i < shown; i++) {
        const bool flying = three_rows || scene.frame.flights[first + i].ordered;
        const struct area lower = area_column_of(area, 1 + i, columns);
        if (three_rows || !flying)
            trips_costs_panel(&scene, first + i,
                              three_rows ? area_column_of(middle, 1 + i, columns) : lower);
        if (flying)
            trips_flight_panel(&scene, first + i, lower);
    }
    inspector_stage_draw(ui->panels, scene.frame.inspector->snapshot, words);
}

static void click(struct ui *ui, int item)
{
    if (item < ITEM_UNEXPLAINED)
        ui_do(ui, "trips group %d", item);
    else
        ui_do(ui, "trips unexplained %d", item - ITEM_UNEXPLAINED);
}

const struct view trips_view = {
    .name = "trips",
    .summary = "From travellers' paths to what terrain costs them, and a flight for each group.",
    .table_summary = "From trips to what terrain or roads cost each group of people.",
    .state_size = sizeof(struct trip_session *),
    .actions = actions,
    .open = open_view,
    .close = close_view,
    .show = show,
    .draw = draw,
    .headline = draw_headline,
    .click = click,
};
