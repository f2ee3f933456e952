#include "dashboard_layout.h"

#include "opo/base/macros.h"

enum {
    LEAST_TILE_PANEL_WIDTH = 16,
    TILE_PANEL_WIDTH = 26,
    TILE_PANEL_HEIGHT = 11,
    LEAST_CHART_HEIGHT = 7,
    LEAST_SIDE_WIDTH = 60,
    LEAST_WIDTH_FOR_SIX = 150,
};

static struct tilemap tilemap_within(struct area panel, struct grid grid)
{
    return tilemap_place(area_inset(panel, 1, 1), grid, (struct tile){0});
}

/* The maps and the tile's numbers in a row, over the charts. */
static struct dashboard_layout in_one_row(struct area area, struct grid grid, int count)
{
    struct dashboard_layout layout = {.map_count = count};
    const int limit =
        MAX(MIN(area.height - LEAST_CHART_HEIGHT, area.height * 2 / 3), area.height / 2);
    const int tile_room = area.width >= 100 ? LEAST_TILE_PANEL_WIDTH : 0;
    const int widest = (area.width - tile_room) / count;
    const int height = MAX(panel_tilemap_height(grid, widest, limit),
                           MIN(limit, tile_room ? TILE_PANEL_HEIGHT : 8));
    struct area row = area_cut_top(&area, height);
    const int needed = tilemap_within(area_part(row, 0, 0, widest, height), grid).area.width + 2;
    if (tile_room)
        layout.tile = area_cut_right(&row, MIN(row.width - count * needed, TILE_PANEL_WIDTH));
    for (int i = 0; i < count; i++)
        layout.maps[i] = area_column_of(row, i, count);
    layout.training = area_cut_left(&area, area.width * (area.width >= 100 ? 9 : 10) / 20);
    layout.inspector = area;
    return layout;
}

/* The maps three by two, with the charts beside and below them. */
static struct dashboard_layout in_two_rows(struct area area, struct grid grid)
{
    struct dashboard_layout layout = {.map_count = FIGURE_1_PANELS};
    const struct area most =
        area_part(area, 0, 0, (area.width - LEAST_SIDE_WIDTH) / 3, area.height / 2);
    const struct area picture = tilemap_within(most, grid).area;
    const int width = MAX(picture.width + 2, TILE_PANEL_WIDTH);
    struct area left = area_cut_left(&area, 3 * width);
    const int spare = left.height - 2 * MAX(picture.height + 2, LEAST_CHART_HEIGHT);
    const struct area below = area_cut_bottom(&left, spare > LEAST_CHART_HEIGHT + 2 ? spare : 0);
    for (int i = 0; i < FIGURE_1_PANELS; i++)
        layout.maps[i] = area_column_of(area_row_of(left, i / 3, 2), i % 3, 3);
    struct area top = area_empty(below) ? area_cut_top(&area, area.height * 2 / 5) : below;
    layout.tile = area_cut_left(&top, TILE_PANEL_WIDTH);
    layout.training = top;
    layout.inspector = area;
    return layout;
}

/* The maps two by two, with the charts beside them. */
static struct dashboard_layout in_square(struct area area, struct grid grid)
{
    enum { LEAST_CHART_WIDTH = 44 };
    struct dashboard_layout layout = {.map_count = 4};
    const struct area most =
        area_part(area, 0, 0, (area.width - LEAST_CHART_WIDTH) / 2, area.height / 2);
    const struct area left =
        area_cut_left(&area, 2 * MAX(tilemap_within(most, grid).area.width + 2, TILE_PANEL_WIDTH));
    for (int i = 0; i < layout.map_count; i++)
        layout.maps[i] = area_column_of(area_row_of(left, i / 2, 2), i % 2, 2);
    layout.training = area_cut_top(&area, area.height / 2);
    layout.tile = area_cut_left(&layout.training, LEAST_TILE_PANEL_WIDTH + 2);
    layout.inspector = area;
    return layout;
}

bool dashboard_shows_all(const struct dashboard_layout *layout, struct grid grid)
{
    return grid_equal(tilemap_within(layout->maps[0], grid).shown, grid);
}

/* Seeing the whole grid counts most, then large tiles and more panels. */
static double merit(const struct dashboard_layout *layout, struct grid grid)
{
    const struct tilemap map = tilemap_within(layout->maps[0], grid);
    const double size = map.tile_height < 2 ? 0.5 : map.tile_width;
    return 1000.0 * grid_size(map.shown) + size * layout->map_count;
}

struct dashboard_layout dashboard_layout(struct area area, struct grid grid)
{
    struct dashboard_layout best = in_one_row(area, grid, 4);
    const struct dashboard_layout square = in_square(area, grid);
    if (area.width >= 100 && !dashboard_shows_all(&best, grid) &&
        dashboard_shows_all(&square, grid))
        best = square;
    if (area.width < LEAST_WIDTH_FOR_SIX)
        return best;
    const struct dashboard_layout others[] = {in_one_row(area, grid, FIGURE_1_PANELS),
                                              in_two_rows(area, grid)};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (others[i].training.height >= LEAST_CHART_HEIGHT &&
            merit(&others[i], grid) >= merit(&best, grid))
            best = others[i];
    return best;
}

struct dashboard_layout dashboard_layout_for_grids(struct area area, struct grid grid)
{
    const struct dashboard_layout usual = dashboard_layout(area, grid);
    struct dashboard_layout tall = {.map_count = 4};
    for (int i = 0; i < tall.map_count; i++)
        tall.maps[i] = area_column_of(area, i, tall.map_count);
    const bool gains = tilemap_within(usual.maps[0], grid).tile_height < 2 &&
                       tilemap_within(tall.maps[0], grid).tile_height >= 2;
    return gains ? tall : usual;
}

struct dashboard_layout dashboard_layout_for_table(struct area area, bool inspecting)
{
    enum { LEAST_HEIGHT_FOR_ALL = 44, NUMBERS_HEIGHT = 14 };
    struct dashboard_layout layout = {.map_count = 4};
    struct area side = area_cut_right(&area, MIN(area.width * 3 / 10 + 2, 56));
    for (int line = 0; line < 2; line++) {
        struct area row = area_row_of(area, line, 2);
        layout.maps[2 * line] = area_cut_left(&row, row.width * (row.width < 70 ? 10 : 9) / 20);
        layout.maps[2 * line + 1] = row;
    }
    const bool all = side.height >= LEAST_HEIGHT_FOR_ALL;
    layout.training = area_cut_top(&side, all ? (side.height - NUMBERS_HEIGHT) * 3 / 5
                                              : MAX(side.height / 2, side.height - NUMBERS_HEIGHT));
    layout.tile = area_cut_top(&side, all ? NUMBERS_HEIGHT : inspecting ? 0 : side.height);
    layout.inspector = side;
    return layout;
}
