#include "deck.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "map_panels.h"
#include "opo/base/macros.h"

bool deck_init(struct deck *deck, struct ui *ui)
{
    const int tiles = grid_size(ui->frame->shape->grid);
    *deck = (struct deck){
        .ui = ui, .frame = ui->frame, .tiles = tiles, .values = calloc(tiles, sizeof(double))};
    return deck->values;
}

void deck_done(struct deck *deck)
{
    free(deck->values);
}

int deck_height(const struct deck *deck, int width, int count, int limit)
{
    return panel_tilemap_height(deck->frame->shape->grid, width / count, MAX(limit, 0));
}

void deck_lay(struct deck *deck, struct area row, int count)
{
    deck->row = row;
    deck->count = count;
    deck->dealt = 0;
}

struct area deck_next(struct deck *deck)
{
    return area_column_of(deck->row, deck->dealt++, deck->count);
}

struct card card_open(struct deck *deck, const char *title)
{
    struct card card = {.panel = panel_open(deck->ui->panels, deck_next(deck), "%s", title)};
    card.tilemap = panel_tilemap(&card.panel, deck->frame->shape->grid, deck->frame->cursor);
    return card;
}

struct card card_on_scale(struct deck *deck, const char *title, struct scale scale,
                          const double *values)
{
    struct card card = card_open(deck, title);
    tilemap_heat(&card.tilemap, values, scale);
    draw_scale(card.panel.foot, scale);
    const double here = values[grid_index(card.tilemap.grid, deck->frame->cursor)];
    if (!isnan(here))
        panel_note(&card.panel.head, INK_FAINT, "here %s", NUMBER(here));
    return card;
}

struct card card_heat(struct deck *deck, const char *title, enum ramp ramp, const double *values)
{
    return card_on_scale(deck, title, scale_fit(ramp, values, deck->tiles), values);
}

static const double *widen(const struct deck *deck, const float *values)
{
    for (int i = 0; i < deck->tiles; i++)
        deck->values[i] = values ? values[i] : NAN;
    return deck->values;
}

struct card card_heat_floats(struct deck *deck, const char *title, enum ramp ramp,
                             const float *values)
{
    return card_heat(deck, title, ramp, widen(deck, values));
}

struct card card_costs(struct deck *deck, const char *title, const float *costs)
{
    return card_on_scale(deck, title,
                         scale_fit_floats(RAMP_HEAT, deck->frame->map.costs, deck->tiles),
                         widen(deck, costs));
}

struct card card_photos(struct deck *deck, const char *title, const uint8_t *seen)
{
    struct card card = card_open(deck, title);
    tilemap_photos(&card.tilemap, deck->frame->map.photos, deck->frame->shape->tile_size, seen);
    return card;
}

struct card card_paths(struct deck *deck, const char *title, const struct outcome *outcome)
{
    struct card card = card_photos(deck, title, NULL);
    tilemap_paths(&card.tilemap, outcome->on_path, deck->frame->map.on_best_path);
    note_path_costs(card.panel.foot, outcome->cost, deck->frame->map.best_cost);
    return card;
}

void card_finish(const struct deck *deck, struct card card)
{
    tilemap_cursor(&card.tilemap, deck->frame->cursor);
}

struct tilemap thumbnail(const struct frame *frame, struct area area, uint32_t style,
                         const char *label)
{
    const struct area below = area_part(area, 1, 1, area.width - 2, area.height - 1);
    const struct tilemap tilemap = tilemap_place(below, frame->shape->grid, frame->cursor);
    draw_text_centred(area, tilemap.area.y - area.y - 1, style, "%s", label);
    return tilemap;
}

bool thumbnails_fit(const struct frame *frame, int height)
{
    return height >= (frame->shape->grid.rows + 1) / 2 + 3;
}

void draw_series(struct ui *ui, struct area area, const char *title, struct series series,
                 double top, const char *if_empty)
{
    if (area_empty(area))
        return;
    struct panel panel = panel_open(ui->panels, area, "%s", title);
    if (series.count == 0) {
        panel.inside = area_inset(panel.inside, 1, 0);
        draw_paragraph(&panel.inside, INK_FAINT, "%s", if_empty);
        return;
    }
    const double now = (double)ui->frame->progress.status.step;
    struct plot plot = {.x = {.whole = true}};
    axis_include_all(&plot.x, series.steps, series.count, 1);
    axis_include_all(&plot.y, series.values, series.count, 1);
    axis_include(&plot.y, 0);
    axis_include(&plot.y, top);
    plot_begin(&plot, panel.inside);
    if (now < series.steps[series.count - 1] && now >= series.steps[0])
        plot_moment(&plot, now, INK_FAINT);
    plot_line(&plot, series_points(series), series_ink(0));
    if (series.count == 1)
        plot_scatter(&plot, series_points(series), series_ink(0), U'●');
    plot_set_hits(&plot);
    panel_note(&panel.foot, INK_FAINT, "by step; click to go there|by step");
}

struct label percent_label(double share)
{
    struct label label = number_label(NAN, 1);
    if (isfinite(share))
        snprintf(label.text, sizeof label.text, fabs(share) < 0.9995 ? "%.1f%%" : "%.0f%%",
                 100 * share);
    return label;
}
