/* Commands that change only what is looked at: the tiles that are seen, and the terrain. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../session_state.h"
#include "opo/base/macros.h"
#include "opo/base/text.h"

enum { PALETTE_MAPS = 8 };

/* Makes the first `count` strokes the drawn route, if the drone could fly them and get home. */
static bool adopt_strokes(struct session *session, int count, struct error *err)
{
    struct selection *selection = &session->selection;
    const struct trainer_snapshot *snapshot = session->snapshot;
    const size_t bytes = route_size(selection->counts.sensors);
    const struct candidates tiles = {*session->frame->prediction.sensors,
                                     .closed = snapshot->closed};
    OWNED(free) struct route *route = checked(malloc(bytes), err);
    OWNED(acquirer_delete)
    struct acquirer *acquirer = acquirer_open(&snapshot->current.settings.acquire, &tiles, err);
    if (!route || !acquirer || !acquirer_adopt(acquirer, selection->strokes, count, route, err))
        return false;
    memcpy(selection->drawn, route, bytes);
    selection->stroke_count = count;
    selection_pick_sensor(selection, selection->strokes[count - 1]);
    selection->changes++;
    return true;
}

/* Along the column first, then the row. Returns the new count. */
static int add_strokes(struct selection *selection, int count, int tile)
{
    const struct grid grid = selection->shape->grid;
    const struct tile to = grid_tile(grid, tile);
    struct tile at = grid_tile(grid, selection->strokes[count - 1]);
    while (!tile_equal(at, to) && count <= ROUTE_MAX_RANGE) {
        if (at.row != to.row)
            at.row += at.row < to.row ? 1 : -1;
        else
            at.col += at.col < to.col ? 1 : -1;
        selection->strokes[count++] = grid_index(grid, at);
    }
    return count;
}

bool what_if_move_cursor(struct session *session, int to, struct error *err)
{
    struct selection *selection = &session->selection;
    const int count = selection->stroke_count;
    if (!selection->drawing) {
        selection_pick_sensor(selection, to);
        return true;
    }
    const bool retreats = count > 1 && selection->strokes[count - 2] == to;
    return adopt_strokes(session, retreats ? count - 1 : add_strokes(selection, count, to), err);
}

static bool draw_through(const struct verb_call *call, struct error *err)
{
    struct selection *selection = &call->session->selection;
    int32_t before[ROUTE_MAX_RANGE + 1];
    memcpy(before, selection->strokes, sizeof before);
    int count = 1;
    bool ok = true;
    for (int i = 0; ok && i < call->count; i++) {
        int stop;
        if ((ok = verb_read_sensor(call->session, call->words[i], &stop, err)))
            count = add_strokes(selection, count, stop);
    }
    if (ok && adopt_strokes(call->session, count, err))
        return true;
    memcpy(selection->strokes, before, sizeof before);
    return false;
}

static bool run_draw(const struct verb_call *call, struct error *err)
{
    struct session *session = call->session;
    struct selection *selection = &session->selection;
    const struct route *learnt = session->snapshot->current.policy.route;
    if (learnt->length == 0)
        return FAIL(err, "there is no drone to fly: choose with :flip, :reveal and :hide");
    selection->strokes[0] = learnt->walk[0];
    if (call->count > 0)
        return draw_through(call, err);
    if (!selection->drawing && !adopt_strokes(session, MAX(selection->stroke_count, 1), err) &&
        !adopt_strokes(session, 1, err))
        return false;
    selection->drawing = !selection->drawing;
    return true;
}

static bool override_seen(const struct verb_call *call, struct error *err)
{
    const bool flips = strcmp(call->name, "flip") == 0;
    const enum override wanted = strcmp(call->name, "reveal") == 0 ? REVEALED : HIDDEN;
    struct selection *selection = &call->session->selection;
    const struct route *route =
        selection->stroke_count ? selection->drawn : call->session->snapshot->current.policy.route;
    const bool all = call->count == 1 && strcmp(call->words[0], "all") == 0;
    selection->changes++;
    for (int i = 0; i < (all ? selection->counts.sensors : MAX(call->count, 1)); i++) {
        int tile = i;
        if (!all && !verb_read_sensor(call->session, call->words[i], &tile, err))
            return false;
        uint8_t *override = &selection->overrides[tile];
        const enum override opposite = route->seen[tile] ? HIDDEN : REVEALED;
        *override = !flips ? wanted : *override == opposite ? AS_CHOSEN : opposite;
    }
    return true;
}

static int cheapest_first(const void *first, const void *second)
{
    const struct paint *a = first, *b = second;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->map != b->map ? a->map - b->map : a->tile - b->tile;
}

/* Any data set has a palette: its distinct costs if they are few, and else an even choice. */
static bool mix_paints(struct selection *selection, struct error *err)
{
    const int maps = MIN(PALETTE_MAPS, dataset_count(selection->data, SPLIT_VAL));
    SCOPED(arena_done) struct arena arena = {0};
    struct paint *tiles =
        ARENA_ARRAY(&arena, struct paint, (size_t)maps * selection->counts.sensors);
    float *costs = ARENA_ARRAY(&arena, float, selection->counts.sensors);
    if (arena.failed)
        return FAIL_MEMORY(err);
    int count = 0, distinct = 0;
    for (int map = 0; map < maps; map++) {
        dataset_costs(selection->data, SPLIT_VAL, map, costs);
        for (int tile = 0; tile < selection->counts.sensors; tile++)
            tiles[count++] = (struct paint){costs[tile], map, tile};
    }
    qsort(tiles, (size_t)count, sizeof *tiles, cheapest_first);
    for (int i = 0; i < count; i++)
        if (distinct == 0 || tiles[i].cost != tiles[distinct - 1].cost)
            tiles[distinct++] = tiles[i];
    selection->paint_count = MIN(distinct, MAX_PAINTS);
    for (int i = 0; i < selection->paint_count; i++)
        selection->paints[i] =
            tiles[(int64_t)i * (distinct - 1) / MAX(selection->paint_count - 1, 1)];
    return true;
}

static int nearest_paint(const struct selection *selection, double cost)
{
    int nearest = 0;
    for (int i = 1; i < selection->paint_count; i++)
        if (fabs(selection->paints[i].cost - cost) < fabs(selection->paints[nearest].cost - cost))
            nearest = i;
    return nearest;
}

static bool run_paint(const struct verb_call *call, struct error *err)
{
    struct selection *selection = &call->session->selection;
    const size_t width = (size_t)selection->counts.readings, bytes = width * sizeof(float);
    double cost = 0;
    int tile;
    if (selection->table)
        return FAIL(err, "a table has no terrain to paint: try :flip, or another :row");
    if (call->count > 0 && !text_to_real(call->words[0], &cost))
        return FAIL(err, "the cost must be a number, not '%s'", call->words[0]);
    if (!verb_read_sensor(call->session, call->count ? call->words[1] : NULL, &tile, err) ||
        (!selection->paint_count && !mix_paints(selection, err)))
        return false;
    const int following =
        (nearest_paint(selection, selection->costs[tile]) + 1) % MAX(selection->paint_count, 1);
    const struct paint paint =
        selection->paints[call->count ? nearest_paint(selection, cost) : following];
    OWNED(free) float *photos = checked(calloc((size_t)selection->counts.sensors, bytes), err);
    if (!photos)
        return false;
    dataset_readings(selection->data, SPLIT_VAL, paint.map, NULL, photos);
    memcpy(selection->readings + tile * width, photos + paint.tile * width, bytes);
    selection->costs[tile] = paint.cost;
    selection->painted[tile] = 1;
    return true;
}

static bool run_reset(const struct verb_call *call, struct error *err)
{
    (void)err;
    struct selection *selection = &call->session->selection;
    selection_reset_seen(selection);
    selection_show_row(selection, selection->split, selection->row);
    return true;
}

const struct verb what_if_verbs[] = {
    {"draw", "[ROW,COL]...", "draw a route with the cursor, or through these tiles", 0,
     VERB_MAX_WORDS, run_draw, NULL},
    {"flip", "[SENSOR]...", "reveal a hidden tile or sensor, or hide a seen one", 0, VERB_MAX_WORDS,
     override_seen, complete_sensors},
    {"reveal", "[SENSOR...|all]", "show tiles or sensors to the model", 0, VERB_MAX_WORDS,
     override_seen, complete_sensors},
    {"hide", "[SENSOR...|all]", "hide them from it", 0, VERB_MAX_WORDS, override_seen,
     complete_sensors},
    {"paint", "[COST [ROW,COL]]", "repaint a tile with the next terrain, or that nearest a cost", 0,
     2, run_paint, NULL},
    {"reset", "", "drop the drawn route, flipped tiles and paint", 0, 0, run_reset, NULL},
    {0},
};
