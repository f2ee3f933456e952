#include "map_panels.h"

#include "../widgets/widgets.h"

struct map_picture map_picture_of(const struct frame *frame, const struct outcome *outcome)
{
    return (struct map_picture){
        .shape = frame->shape,
        .cursor = frame->cursor,
        .pi = outcome->pi,
        .route = outcome->route,
        .range = frame->progress.range,
        .seen = outcome->seen,
        .closed = frame->closed,
        .photos = frame->map.photos,
        .costs = outcome->costs,
        .true_costs = frame->map.costs,
        .path = outcome->on_path,
        .best_path = frame->map.on_best_path,
        .cost = outcome->cost,
        .best_cost = frame->map.best_cost,
    };
}

static int count_tiles(const struct map_picture *picture, const uint8_t *mask)
{
    int count = 0;
    for (int i = 0; i < grid_size(picture->shape->grid); i++)
        count += mask[i] != 0;
    return count;
}

static void draw_pi(struct panel *panel, const struct tilemap *tilemap,
                    const struct map_picture *picture)
{
    const struct scale scale = scale_fit(RAMP_VIRIDIS, picture->pi, grid_size(tilemap->grid));
    tilemap_heat(tilemap, picture->pi, scale);
    if (scale.low == scale.high)
        draw_text_centred(tilemap->area, 1, COLOUR_FOG, "flat");
    draw_scale(panel->foot, scale);
}

static void mark_route(struct panel *panel, const struct tilemap *tilemap,
                       const struct map_picture *picture)
{
    const struct route *route = picture->route;
    tilemap_marks(tilemap, picture->closed, COLOUR_CLOSED, U'×');
    tilemap_route(tilemap, route);
    if (picture->closed && count_tiles(picture, picture->closed) > 0)
        panel_note(&panel->foot, INK_FAINT, "× no-fly");
    if (picture->range < 0) {
        const int count = count_tiles(picture, route->seen);
        panel_note(&panel->head, INK_FAINT, "%d tiles|%d", count, count);
        return;
    }
    const int moves = route->length > 0 ? route->length - 1 : 0;
    panel_note(&panel->head, INK_FAINT, "%d/%d moves|%d/%d", moves, picture->range, moves,
               picture->range);
}

static void draw_route(struct panel *panel, const struct tilemap *tilemap,
                       const struct map_picture *picture)
{
    tilemap_coverage(tilemap, picture->route->seen);
    mark_route(panel, tilemap, picture);
    panel_note(&panel->foot, INK_FAINT,
               picture->range < 0 ? "◆ chosen by π" : "B base  ━ flight|B base");
}

static void note_seen(struct panel *panel, const struct map_picture *picture)
{
    const int seen = count_tiles(picture, picture->seen), tiles = grid_size(picture->shape->grid);
    panel_note(&panel->foot, INK_FAINT,
               "%d of %d tiles seen, the rest is fog|%d of %d tiles seen|%d/%d seen", seen, tiles,
               seen, tiles, seen, tiles);
}

static void draw_photos(struct panel *panel, const struct tilemap *tilemap,
                        const struct map_picture *picture)
{
    tilemap_photos(tilemap, picture->photos, picture->shape->tile_size, picture->seen);
    note_seen(panel, picture);
}

static void draw_flight(struct panel *panel, const struct tilemap *tilemap,
                        const struct map_picture *picture)
{
    tilemap_photos(tilemap, picture->photos, picture->shape->tile_size, picture->seen);
    mark_route(panel, tilemap, picture);
    note_seen(panel, picture);
}

/* True and predicted costs share the true ones' scale, so that a colour means one cost. */
static void paint_costs(struct panel *panel, const struct tilemap *tilemap,
                        const struct map_picture *picture, const float *costs)
{
    const struct scale scale =
        scale_fit_floats(RAMP_HEAT, picture->true_costs, grid_size(tilemap->grid));
    tilemap_heat_floats(tilemap, costs, scale);
    draw_scale(panel->foot, scale);
}

static void draw_cost(struct panel *panel, const struct tilemap *tilemap,
                      const struct map_picture *picture)
{
    paint_costs(panel, tilemap, picture, picture->costs);
}

void note_path_costs(struct area border, double cost, double best_cost)
{
    if (border.width >= 32) {
        panel_note(&border, INK_PLAIN, "○ best %s", number_label(best_cost, 3).text);
        panel_note(&border, INK_BAD, "● chosen %s", number_label(cost, 3).text);
    } else {
        panel_note(&border, INK_PLAIN, "○ best");
        panel_note(&border, INK_BAD, "● chosen|●");
    }
}

static void draw_path(struct panel *panel, const struct tilemap *tilemap,
                      const struct map_picture *picture)
{
    tilemap_photos(tilemap, picture->photos, picture->shape->tile_size, NULL);
    tilemap_paths(tilemap, picture->path, picture->best_path);
    note_path_costs(panel->foot, picture->cost, picture->best_cost);
    const double excess = 100 * (picture->cost / picture->best_cost - 1);
    if (excess >= 0.05)
        panel_note(&panel->head, excess < 5 ? INK_PLAIN : INK_WARNING, "%.1f%% dearer|+%.1f%%",
                   excess, excess);
    else if (excess < 0.05)
        panel_note(&panel->head, INK_GOOD, "as cheap as the best|no regret|+0%%");
}

static void draw_best_path(struct panel *panel, const struct tilemap *tilemap,
                           const struct map_picture *picture)
{
    paint_costs(panel, tilemap, picture, picture->true_costs);
    tilemap_paths(tilemap, NULL, picture->best_path);
}

static const struct {
    const char *title;
    void (*draw)(struct panel *panel, const struct tilemap *tilemap,
                 const struct map_picture *picture);
} kinds[] = {
    [MAP_PI] = {"π: the worth of a look|π: worth", draw_pi},
    [MAP_ROUTE] = {"Route", draw_route},
    [MAP_PHOTOS] = {"Photos: all the model sees|Photos", draw_photos},
    [MAP_COST] = {"Cost, predicted|Cost", draw_cost},
    [MAP_PATH] = {"Path", draw_path},
    [MAP_BEST_PATH] = {"True cost, and the best path|True cost", draw_best_path},
    [MAP_FLIGHT] = {"Route", draw_flight},
};

void map_panel_draw(struct panels *panels, struct area area, const struct map_picture *picture,
                    enum map_panel which)
{
    const bool sensors = picture->range < 0 && (which == MAP_ROUTE || which == MAP_FLIGHT);
    struct panel panel =
        panel_open(panels, area, "%s", sensors ? "Route: sensors|Route" : kinds[which].title);
    if (area_empty(panel.inside))
        return;
    const struct tilemap tilemap = panel_tilemap(&panel, picture->shape->grid, picture->cursor);
    kinds[which].draw(&panel, &tilemap, picture);
    tilemap_cursor(&tilemap, picture->cursor);
}
