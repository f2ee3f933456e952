#include "panel.h"

#include <string.h>

#include "opo/base/macros.h"
#include "widgets.h"

enum { FORMS_SIZE = 512 };

/* True if one of the title's forms starts with `start`. */
static bool title_starts_with(const char *title, const char *start)
{
    for (const char *form = title; form; form = strchr(form, '|')) {
        form += *form == '|';
        if (*start && strncasecmp(form, start, strlen(start)) == 0)
            return true;
    }
    return false;
}

int panels_find(const struct panels *panels, const char *start)
{
    for (int i = 0; i < panels->count; i++)
        if (title_starts_with(panels->opened[i].title, start))
            return i;
    return -1;
}

struct panel panel_open(struct panels *panels, struct area area, const char *format, ...)
{
    char forms[FORMS_SIZE];
    FORMAT_INTO(forms, format);
    struct panel panel = {0};
    uint32_t border = INK_BORDER, title = INK_PLAIN | BOLD;
    if (panels && panels->count < MAX_PANELS && !area_empty(area)) {
        panel.focused = panels->count == panels->focus;
        if (panels->zoomed)
            area = panel.focused ? panels->body : area_part(area, 0, 0, 0, 0);
        panels->opened[panels->count].frame = area;
        snprintf(panels->opened[panels->count++].title, PANEL_TITLE_SIZE, "%s", forms);
    }
    if (panel.focused) {
        border = INK_ACCENT;
        title = INK_ACCENT | BOLD | UNDERLINE;
    }
    if (panels && title_starts_with(forms, panels->highlight)) {
        border = INK_WARNING | BOLD;
        title = INK_WARNING | BOLD | REVERSE;
    }
    draw_box(area, border);
    panel.inside = area_inset(area, 1, 1);
    panel.head = area_part(area, 1, 0, area.width - 2, 1);
    panel.foot = area_part(area, 1, MAX(area.height - 1, 1), area.width - 2, 1);

    const char *text = text_fitting(forms, panel.head.width - 2);
    const struct area place = area_cut_left(&panel.head, *text ? drawn_width(text) + 2 : 0);
    area_clear(place);
    draw_text(area_inset(place, 1, 0), 0, 0, title, "%s", text);
    if (panels && panels->zoomed)
        panel_note(&panel.head, INK_ACCENT, "z shows all panels");
    return panel;
}

void panel_note(struct area *border, uint32_t style, const char *format, ...)
{
    char forms[FORMS_SIZE];
    FORMAT_INTO(forms, format);
    const char *text = text_fitting(forms, border->width - 2);
    const int width = drawn_width(text) + 2;
    if (*text && width <= border->width)
        draw_text(area_cut_right(border, width), 0, 0, style, " %s ", text);
}

struct tilemap panel_tilemap(const struct panel *panel, struct grid grid, struct tile cursor)
{
    const struct tilemap map = tilemap_place(panel->inside, grid, cursor);
    if (area_empty(map.area))
        return map;
    const struct area in = panel->inside;
    const struct area sides = {in.canvas, in.x - 1, in.y, in.width + 2, in.height};
    const int right = sides.width - 1, middle = sides.height / 2;
    if (map.first.col > 0)
        draw_glyph(sides, 0, middle, INK_ACCENT, U'◀');
    if (map.first.col + map.shown.cols < grid.cols)
        draw_glyph(sides, right, middle, INK_ACCENT, U'▶');
    if (map.first.row > 0)
        draw_glyph(sides, right, 0, INK_ACCENT, U'▲');
    if (map.first.row + map.shown.rows < grid.rows)
        draw_glyph(sides, right, sides.height - 1, INK_ACCENT, U'▼');
    return map;
}

int panel_tilemap_height(struct grid grid, int width, int limit)
{
    const struct area inside = {.width = MAX(width - 2, 0), .height = MAX(limit - 2, 0)};
    return MIN(tilemap_place(inside, grid, (struct tile){0}).area.height + 2, limit);
}
